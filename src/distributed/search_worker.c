/* Searching a part of a series, and merging the windows that the parts have offered. */
#include "core/memory.h"
#include "distributed/steps.h"
#include "engines/windows/matches.h"
#include "jobs/search/scan.h"

nf_status nf_partial_search(nf_context *context, const nf_array *query, const nf_array *part,
                            int64_t first, const nf_search_options *options, nf_result **result) {
    return nf_search_part(context, query, part, first, options, result);
}

static nf_status merge(nf_context *context, const nf_array *const *arrays,
                       nf_status (*choose)(nf_context *, nf_matches *), nf_result *result) {
    const int64_t *positions = arrays[0]->data, *rule = arrays[2]->data;
    const double *distances = arrays[1]->data;
    nf_matches matches = {.k = rule[0], .exclusion = rule[1], .count = arrays[0]->shape[0]};
    NF_TRY(
        nf_alloc(context, NF_CPU, matches.count, sizeof(nf_ranked), "the matches", &matches.held));
    for (int64_t at = 0; at < matches.count; at++)
        matches.held[at] = (nf_ranked){distances[at], positions[at]};
    NF_TRY(choose(context, &matches));
    return nf_matches_report(context, &matches, 1, result);
}

nf_status nf_step_narrow_matches(nf_context *context, const nf_array *const *arrays,
                                 nf_result *result) {
    return merge(context, arrays, nf_matches_tighten, result);
}

nf_status nf_step_finish_matches(nf_context *context, const nf_array *const *arrays,
                                 nf_result *result) {
    return merge(context, arrays, nf_matches_finish, result);
}
