/* The operation behind nf_soft_dtw. The CPU and the CUDA module each fill this table.
 *
 * The forward pass keeps, for each cell, the shares that its soft minimum gives to the cells above
 * it and to its left; the diagonal has the rest. The backward pass starts with 1 in the last cell,
 * and each cell passes what it has back by those shares. What reaches a cell is E[i, j], the
 * derivative of the loss by its cost, so the gradient by x[i] is the sum of 2 E[i, j] (x[i] -
 * y[j]).
 */
#ifndef NF_JOBS_SOFT_DTW_OPS_H
#define NF_JOBS_SOFT_DTW_OPS_H

#include "engines/elastic/band.h"

NF_BEGIN_C

/* Buffers are contiguous, of the working type, and on the device that computes. */
typedef struct nf_soft_batch {
    nf_dtype dtype;
    int64_t count, n, m, channels;
    nf_band band;
    double parameters[NF_MOST_RULE_PARAMETERS];
    const void *x, *y;
    void *losses;
    void *x_gradient, *y_gradient; /* either may be NULL */
    bool is_resident;              /* the caller's arrays all lie on that device */
} nf_soft_batch;

typedef struct nf_soft_dtw_ops {
    /* It counts progress, in pairs. */
    nf_status (*run)(nf_context *context, const nf_soft_batch *batch);
} nf_soft_dtw_ops;

extern const nf_soft_dtw_ops nf_soft_dtw_cpu_ops;

NF_END_C

#endif
