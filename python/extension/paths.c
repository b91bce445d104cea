/* Shortest paths. */
#include "binding.h"

static PyObject *core_shortest_paths(library_call *call) {
    nf_paths_options options;
    nf_graph graph = NF_GRAPH_INIT;
    const nf_array *distances, *predecessors;
    nf_paths_summary summary = NF_PATHS_SUMMARY_INIT;
    if (!call_begin(call, &nf_paths_table, &options, "AAAAAAA", &graph.weights, &graph.offsets,
                    &graph.targets, &options.sources, &options.targets, &distances, &predecessors))
        return NULL;
    if (!call_attach(call, nf_shortest_paths(call->context, &graph, &options, distances,
                                             predecessors, &summary)))
        return NULL;
    return decode_text(nf_paths_method_name((int32_t)summary.method));
}

static PyObject *core_route(library_call *call) {
    const nf_array *row;
    int64_t source, target;
    if (!call_begin(call, NULL, NULL, "ALL", &row, &source, &target)) return NULL;
    return call_finish(call, nf_route(call->context, row, source, target, &call->result));
}

job_function paths_jobs[] = {{JOB(shortest_paths)}, {JOB(route)}, {.run = NULL}};
