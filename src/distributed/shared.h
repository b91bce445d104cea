/* What the workers and the clients share. */
#ifndef NF_DISTRIBUTED_SHARED_H
#define NF_DISTRIBUTED_SHARED_H

#include "core/result.h"
#include "distributed/partial.h"

/* The whole body of a worker's call, whose `work` fills `*result`. Only the driver warns. */
#define NF_RETURN_PARTIAL(context, result, work)                                                   \
    NF_TRY(nf_result_call_begin(context, result));                                                 \
    const nf_status nf_worked = (work);                                                            \
    nf_clear_message(&(context)->warning);                                                         \
    return nf_result_call_end(context, result, nf_worked)

static inline nf_array nf_vector_of(const double *values, int64_t count) {
    return nf_array_1d(values, NF_FLOAT64, count);
}

#endif
