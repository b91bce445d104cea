/* nf_partial and nf_partial_neighbors. */
#include <string.h>

#include "distributed/steps.h"
#include "engines/pairs/neighbors.h"

static nf_status run_step(nf_context *context, const char *name, const nf_array *const *arrays,
                          nf_result *result) {
    static const struct {
        const char *name;
        nf_partial_step *run;
    } steps[] = {
        {"extent", nf_step_extent},
        {"weigh", nf_step_weigh},
        {"shares", nf_step_shares},
        {"sums", nf_step_sums},
        {"errors", nf_step_errors},
        {"farthest", nf_step_farthest},
        {"seeding", nf_step_seeding},
        {"tally", nf_step_tally},
        {"gram", nf_step_gram},
        {"triangle", nf_step_triangle},
        {"combine", nf_step_combine},
        {"narrow_matches", nf_step_narrow_matches},
        {"finish_matches", nf_step_finish_matches},
    };
    for (size_t at = 0; at < NF_COUNT_OF(steps); at++)
        if (strcmp(name, steps[at].name) == 0) return steps[at].run(context, arrays, result);
    return nf_fail(context, NF_ERROR_VALUE, "there is no step '%s'", name);
}

nf_status nf_partial(nf_context *context, const char *step, const nf_array *const *arrays,
                     nf_result **result) {
    NF_TRY(nf_result_call_begin(context, result));
    const nf_status status = run_step(context, step, arrays, *result);
    context->warning[0] = '\0'; /* the driver warns, once */
    return nf_result_call_end(context, result, status);
}

nf_status nf_partial_neighbors(nf_context *context, const nf_collection *X, const nf_collection *Y,
                               const nf_measure *measure, const nf_array *indices,
                               const nf_array *distances) {
    NF_TRY(nf_call_begin(context));
    return nf_call_end(context,
                       nf_dtw_improve_neighbors(context, X, Y, measure, indices, distances));
}
