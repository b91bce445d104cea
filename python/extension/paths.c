/* Shortest paths. */
#include "binding.h"

static PyObject *core_shortest_paths(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    nf_paths_options options;
    nf_graph graph = NF_GRAPH_INIT;
    const nf_array *distances, *predecessors;
    nf_paths_summary summary = NF_PATHS_SUMMARY_INIT;
    const bool done = call_begin(&call, "shortest_paths", arguments, &nf_paths_table, &options,
                                 "AAAAAA", &graph.weights, &graph.offsets, &graph.targets,
                                 &options.sources, &distances, &predecessors) &&
                      CALL_RUN(&call, nf_shortest_paths(call.context, &graph, &options, distances,
                                                        predecessors, &summary));
    return call_end(&call,
                    done ? decode_text(nf_paths_method_name((int32_t)summary.method)) : NULL);
}

static PyObject *core_route(PyObject *Py_UNUSED(module), PyObject *arguments) {
    library_call call = {0};
    const nf_array *row;
    int64_t source, target;
    return call_finish(
        &call, call_begin(&call, "path", arguments, NULL, NULL, "ALL", &row, &source, &target) &&
                   CALL_RUN(&call, nf_route(call.context, row, source, target, &call.result)));
}

PyMethodDef paths_functions[] = {
    {"shortest_paths", core_shortest_paths, METH_VARARGS, NULL},
    {"route", core_route, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
