/* nf_route. */
#include <inttypes.h>

#include "core/device.h"
#include "core/memory.h"
#include "core/result.h"
#include "data/views.h"
#include "nearfar/paths.h"

static nf_status check_node(nf_context *context, const char *name, int64_t node, int64_t n) {
    if (node >= 0 && node < n) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "%s is %" PRId64 ", but the nodes are 0 to %" PRId64,
                   name, node, n - 1);
}

/* The nodes on the path; 0 if there is none. */
static nf_status count_nodes(nf_context *context, const nf_array *before, int64_t source,
                             int64_t target, int64_t *count) {
    const int64_t n = before->shape[0];
    *count = target == source || nf_index_at(before, target) != NF_NO_NODE;
    for (int64_t node = target; *count > 0 && node != source;) {
        node = nf_index_at(before, node);
        if (node < 0 || node >= n || ++*count > n)
            return nf_fail(context, NF_ERROR_VALUE,
                           "predecessors do not lead back from node %" PRId64 " to node %" PRId64,
                           target, source);
    }
    return NF_OK;
}

static nf_status find_route(nf_context *context, const nf_array *predecessors, int64_t source,
                            int64_t target, nf_result *result) {
    NF_TRY(nf_check_indices(context, "predecessors", predecessors));
    nf_array before = *predecessors;
    NF_TRY(check_node(context, "source", source, before.shape[0]));
    NF_TRY(check_node(context, "target", target, before.shape[0]));
    if (before.device == NF_CUDA) {
        NF_TRY(nf_choose_device(context, &predecessors, 1, (nf_job_size){.core_seconds = 0}));
        nf_use_cpu(context);
        NF_TRY(nf_array_move(context, NF_CPU, &before));
    }
    int64_t count, *nodes;
    NF_TRY(count_nodes(context, &before, source, target, &count));
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof *nodes, "the route", &nodes));
    for (int64_t at = count - 1, node = target; at >= 0; at--, node = nf_index_at(&before, node))
        nodes[at] = node;
    return nf_result_copy_array(context, result, "nodes", nf_array_1d(nodes, NF_INT64, count));
}

nf_status nf_route(nf_context *context, const nf_array *predecessors, int64_t source,
                   int64_t target, nf_result **result) {
    NF_RETURN_RESULT(context, result, find_route(context, predecessors, source, target, *result));
}
