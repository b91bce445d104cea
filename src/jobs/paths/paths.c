/* nf_shortest_paths: checks the call, and hands it to a method. */
#include <inttypes.h>

#include "core/cuda_module.h"
#include "core/device.h"
#include "core/memory.h"
#include "core/options.h"
#include "jobs/paths/job.h"

const char *nf_paths_method_name(int32_t method) {
    static const char *const names[] = {"auto",          "floyd-warshall", "dijkstra",
                                        "breadth-first", "johnson",        "hierarchy"};
    return method >= 0 && (size_t)method < NF_COUNT_OF(names) ? names[method] : NULL;
}

static nf_status check_output(nf_context *context, const nf_paths_job *job, const char *name,
                              const nf_array *output, nf_dtype dtype, int64_t columns) {
    const nf_paths_graph *graph = &job->graph;
    NF_TRY(nf_check_output(context, name, output, nf_array_2d(NULL, dtype, job->rows, columns)));
    if (nf_arrays_overlap(output, &graph->weights) || nf_arrays_overlap(output, &graph->offsets) ||
        nf_arrays_overlap(output, &graph->targets))
        return nf_fail(context, NF_ERROR_VALUE, "%s overlaps the graph", name);
    return NF_OK;
}

static nf_status check_call(nf_context *context, const nf_graph *graph,
                            const nf_paths_options *options, nf_paths_job *job) {
    NF_TRY(nf_graph_describe(context, graph, options, &job->graph));
    if (options->sources) NF_TRY(nf_check_indices(context, "sources", options->sources));
    job->rows = options->sources ? options->sources->shape[0] : job->graph.n;
    if (options->targets) NF_TRY(nf_check_indices(context, "targets", options->targets));
    job->columns = options->targets ? options->targets->shape[0] : job->graph.n;
    job->limit = options->has_max_distance ? options->max_distance : INFINITY;
    job->asked = (nf_paths_method)options->method;
    if (job->asked == NF_PATHS_FLOYD_WARSHALL && nf_paths_needs_search(job))
        return nf_fail(context, NF_ERROR_VALUE,
                       "routes within a {max_distance} need another {method} than Floyd-Warshall");
    NF_TRY(check_output(context, job, "distances", job->distances, job->graph.dtype, job->columns));
    if (!job->predecessors) return NF_OK;
    return check_output(context, job, "predecessors", job->predecessors, NF_INT32, job->graph.n);
}

/* Opens the GPU if the caller chose it or has arrays there. The plan may still change the device.
 */
static nf_status open_device(nf_context *context, const nf_paths_job *job,
                             const nf_paths_options *options) {
    const nf_array *arrays[] = {&job->graph.weights, &job->graph.offsets, &job->graph.targets,
                                options->sources,    options->targets,    job->distances,
                                job->predecessors};
    NF_TRY(
        nf_choose_device(context, arrays, NF_COUNT_OF(arrays), (nf_job_size){.core_seconds = 0}));
    NF_TRY(nf_check_output_device(context, "distances", job->distances));
    if (!job->predecessors) return NF_OK;
    return nf_check_output_device(context, "predecessors", job->predecessors);
}

static nf_status read_nodes(nf_context *context, const char *name, const nf_array *given, int64_t n,
                            int32_t **nodes) {
    if (!given) return NF_OK;
    nf_array list = *given;
    NF_TRY(nf_array_move(context, NF_CPU, &list));
    NF_TRY(nf_alloc(context, NF_CPU, list.shape[0], sizeof **nodes, name, nodes));
    for (int64_t at = 0; at < list.shape[0]; at++) {
        const int64_t node = nf_index_at(&list, at);
        if (node < 0 || node >= n)
            return nf_fail(context, NF_ERROR_VALUE,
                           "`%s` holds %" PRId64 " at position %" PRId64
                           ", but the nodes are 0 to %" PRId64,
                           name, node, at, n - 1);
        (*nodes)[at] = (int32_t)node;
    }
    return NF_OK;
}

static const nf_paths_ops *ops_on(const nf_context *context, bool gpu) {
    return gpu ? context->cuda->paths : &nf_paths_cpu_ops;
}

static nf_status survey_graph(nf_context *context, nf_paths_job *job) {
    nf_paths_graph *graph = &job->graph;
    if (graph->sparse) {
        NF_TRY(nf_graph_move(context, NF_CPU, graph));
        NF_TRY(nf_graph_check_offsets(context, graph));
    }
    const bool on_gpu = !graph->sparse && graph->weights.device == NF_CUDA;
    NF_TRY(ops_on(context, on_gpu)->survey(context, graph, &job->survey));
    job->summary.edges = job->survey.edges;
    NF_TRY(nf_survey_check(context, graph, &job->survey, &job->summary.cycle_node));
    if (job->limit == INFINITY || job->survey.lightest >= 0) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "{max_distance} needs weights of 0 or more, but {graph} has a negative one");
}

/* Methods work in the caller's outputs where they can. */
static nf_status find_buffer(nf_context *context, const nf_array *output, int64_t cells,
                             bool is_spare, const char *what, void *address) {
    if (!output) return NF_OK;
    if (is_spare || output->device != (int32_t)context->device)
        return nf_alloc(context, context->device, cells, nf_dtype_size(output->dtype), what,
                        address);
    memcpy(address, &output->data, sizeof output->data);
    return NF_OK;
}

/* Copies the buffer's rows that `picks` names, or all. */
static nf_status deliver(nf_context *context, const void *buffer, const int32_t *picks,
                         const nf_array *output) {
    if (!output || buffer == output->data) return NF_OK;
    const int64_t rows = output->shape[0];
    const int64_t row_bytes = output->shape[1] * (int64_t)nf_dtype_size(output->dtype);
    for (int64_t row = 0, count; row < rows; row += count) {
        const int64_t first = picks ? picks[row] : row;
        for (count = 1; row + count < rows; count++)
            if (picks && picks[row + count] != first + count) break;
        NF_TRY(nf_copy(context, (nf_device)output->device, (char *)output->data + row * row_bytes,
                       context->device, (const char *)buffer + first * row_bytes,
                       count * row_bytes));
    }
    return NF_OK;
}

static nf_status run_searches(nf_context *context, nf_paths_job *job) {
    nf_paths_rows rows = {NULL, NULL};
    NF_TRY(find_buffer(context, job->distances, job->rows * job->columns, false, "the distances",
                       &rows.distances));
    NF_TRY(find_buffer(context, job->predecessors, job->rows * job->graph.n, false,
                       "the predecessors", &rows.predecessors));
    NF_TRY(nf_paths_by_search(context, job, rows));
    NF_TRY(deliver(context, rows.distances, NULL, job->distances));
    return deliver(context, rows.predecessors, NULL, job->predecessors);
}

static nf_status place_nodes(nf_context *context, int32_t *nodes, int64_t count,
                             const int32_t **placed) {
    nf_array list = nf_array_1d(nodes, NF_INT32, count);
    if (nodes) NF_TRY(nf_array_move(context, context->device, &list));
    *placed = list.data;
    return NF_OK;
}

static nf_status pick_distances(nf_context *context, const nf_paths_job *job, void *cells) {
    nf_picking picking = {.cells = cells,
                          .picked = cells,
                          .n = job->graph.n,
                          .rows = job->rows,
                          .columns = job->columns,
                          .dtype = job->graph.dtype,
                          .limit = job->limit};
    if (job->sources || job->targets)
        NF_TRY(find_buffer(context, job->distances, job->rows * job->columns, false,
                           "the distances", &picking.picked));
    NF_TRY(place_nodes(context, job->sources, job->rows, &picking.sources));
    NF_TRY(place_nodes(context, job->targets, job->columns, &picking.targets));
    NF_TRY(ops_on(context, context->device == NF_CUDA)->pick(context, &picking));
    return deliver(context, picking.picked, NULL, job->distances);
}

static nf_status run_floyd_warshall(nf_context *context, nf_paths_job *job) {
    const int64_t cells = job->graph.n * job->graph.n;
    nf_paths_rows rows = {NULL, NULL};
    NF_TRY(find_buffer(context, job->distances, cells, job->sources || job->targets,
                       "all distances", &rows.distances));
    NF_TRY(find_buffer(context, job->predecessors, cells, job->sources, "all predecessors",
                       &rows.predecessors));
    NF_TRY(nf_paths_by_matrix(context, job, rows));
    NF_TRY(deliver(context, rows.predecessors, job->sources, job->predecessors));
    if (!job->targets && job->limit == INFINITY)
        return deliver(context, rows.distances, job->sources, job->distances);
    return job->rows && job->columns ? pick_distances(context, job, rows.distances) : NF_OK;
}

static nf_status find_paths(nf_context *context, const nf_graph *graph,
                            const nf_paths_options *given, nf_paths_job *job) {
    nf_paths_options options;
    NF_TRY(nf_read_options(context, &nf_paths_table, given, &options));
    NF_TRY(check_call(context, graph, &options, job));
    NF_TRY(open_device(context, job, &options));
    NF_TRY(read_nodes(context, "sources", options.sources, job->graph.n, &job->sources));
    NF_TRY(read_nodes(context, "targets", options.targets, job->graph.n, &job->targets));
    NF_TRY(survey_graph(context, job));
    NF_TRY(nf_paths_plan(context, job));
    if (context->device == NF_CPU) NF_TRY(nf_graph_move(context, NF_CPU, &job->graph));
    return job->summary.method == NF_PATHS_FLOYD_WARSHALL ? run_floyd_warshall(context, job)
                                                          : run_searches(context, job);
}

static nf_status find_and_summarise(nf_context *context, const nf_graph *graph,
                                    const nf_paths_options *options, nf_paths_job job,
                                    nf_paths_summary *summary) {
    NF_TRY(nf_check_struct(context, "summary", summary, NF_SIZE_THROUGH(nf_paths_summary, method)));
    const nf_status status = find_paths(context, graph, options, &job);
    nf_copy_struct(summary, &job.summary);
    return status;
}

nf_status nf_shortest_paths(nf_context *context, const nf_graph *graph,
                            const nf_paths_options *options, const nf_array *distances,
                            const nf_array *predecessors, nf_paths_summary *summary) {
    const nf_paths_job job = {
        .distances = distances, .predecessors = predecessors, .summary = NF_PATHS_SUMMARY_INIT};
    NF_RETURN_JOB(context, find_and_summarise(context, graph, options, job, summary));
}
