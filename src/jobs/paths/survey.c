#include "jobs/paths/survey.h"

#include <inttypes.h>

nf_status nf_fail_negative_cycle(nf_context *context, int64_t node, int64_t *cycle_node) {
    *cycle_node = node;
    return nf_fail(context, NF_ERROR_VALUE, "{graph} has a negative cycle through node %" PRId64,
                   node);
}

nf_status nf_survey_check(nf_context *context, const nf_paths_graph *graph, const nf_survey *survey,
                          int64_t *cycle_node) {
    const int64_t n = graph->n, *first = survey->first;
    if (graph->refuses_zeros && first[NF_FIND_ZERO] != NF_NOT_FOUND)
        return nf_fail(context, NF_ERROR_VALUE,
                       "{graph} has a zero at row %" PRId64 ", column %" PRId64
                       ", which could be an edge or none: give `missing=0` if zeros mean no edge, "
                       "or `missing=inf` if they are edges",
                       first[NF_FIND_ZERO] / n, first[NF_FIND_ZERO] % n);
    if (first[NF_FIND_HUGE] != NF_NOT_FOUND)
        return nf_fail(context, NF_ERROR_VALUE,
                       "{graph}: the weight from node %" PRId64 " to %" PRId64
                       " is so large in size that sums could overflow %s%s",
                       first[NF_FIND_HUGE] / n, first[NF_FIND_HUGE] % n,
                       nf_dtype_name((int32_t)graph->dtype),
                       graph->sparse ? "" : "; if it means no edge, give it as `missing`");
    if (first[NF_FIND_NEGATIVE_LOOP] != NF_NOT_FOUND)
        return nf_fail_negative_cycle(context, first[NF_FIND_NEGATIVE_LOOP] / n, cycle_node);
    if (graph->directed || first[NF_FIND_NEGATIVE] == NF_NOT_FOUND) return NF_OK;
    *cycle_node = first[NF_FIND_NEGATIVE] / n;
    return nf_fail(context, NF_ERROR_VALUE,
                   "{graph} has a negative cycle through node %" PRId64
                   ": it is undirected, and the edge to node %" PRId64 " is negative",
                   *cycle_node, first[NF_FIND_NEGATIVE] % n);
}
