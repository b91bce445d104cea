/* Searching a part of a series, and merging the windows that the parts have offered. */
#include "core/memory.h"
#include "distributed/shared.h"
#include "engines/windows/matches.h"
#include "jobs/search/scan.h"

nf_status nf_partial_search(nf_context *context, const nf_array *query, const nf_array *part,
                            int64_t first, const nf_search_options *options, nf_result **result) {
    return nf_search_part(context, query, part, first, options, result);
}

static nf_status merge(nf_context *context, const nf_array *positions, const nf_array *distances,
                       int64_t k, int64_t exclusion, bool is_final, nf_result *result) {
    nf_matches matches = {.k = k, .exclusion = exclusion, .count = positions->shape[0]};
    NF_TRY(
        nf_alloc(context, NF_CPU, matches.count, sizeof(nf_ranked), "the matches", &matches.held));
    for (int64_t at = 0; at < matches.count; at++)
        matches.held[at] = (nf_ranked){((const double *)distances->data)[at],
                                       ((const int64_t *)positions->data)[at]};
    NF_TRY((is_final ? nf_matches_finish : nf_matches_tighten)(context, &matches));
    return nf_matches_report(context, &matches, 1, result);
}

nf_status nf_partial_matches(nf_context *context, const nf_array *positions,
                             const nf_array *distances, int64_t k, int64_t exclusion, bool is_final,
                             nf_result **result) {
    NF_RETURN_PARTIAL(context, result,
                      merge(context, positions, distances, k, exclusion, is_final, *result));
}
