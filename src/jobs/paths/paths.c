/* nf_shortest_paths: checks the call, and hands it to a method. */
#include <inttypes.h>

#include "core/cuda_module.h"
#include "core/device.h"
#include "core/memory.h"
#include "core/options.h"
#include "jobs/paths/job.h"

const char *nf_paths_method_name(int32_t method) {
    static const char *const names[] = {"auto", "floyd-warshall", "dijkstra", "breadth-first",
                                        "johnson"};
    return method >= 0 && (size_t)method < NF_COUNT_OF(names) ? names[method] : NULL;
}

static nf_status check_output(nf_context *context, const nf_paths_job *job, const char *name,
                              const nf_array *output, nf_dtype dtype) {
    const nf_paths_graph *graph = &job->graph;
    NF_TRY(nf_check_output(context, name, output, nf_array_2d(NULL, dtype, job->rows, graph->n)));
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
    NF_TRY(check_output(context, job, "distances", job->distances, job->graph.dtype));
    if (!job->predecessors) return NF_OK;
    return check_output(context, job, "predecessors", job->predecessors, NF_INT32);
}

/* Opens the GPU if the caller chose it or has arrays there. The plan may still change the device.
 */
static nf_status open_device(nf_context *context, const nf_paths_job *job,
                             const nf_array *sources) {
    const nf_array *arrays[] = {&job->graph.weights, &job->graph.offsets,
                                &job->graph.targets, sources,
                                job->distances,      job->predecessors};
    NF_TRY(
        nf_choose_device(context, arrays, NF_COUNT_OF(arrays), (nf_job_size){.core_seconds = 0}));
    NF_TRY(nf_check_output_device(context, "distances", job->distances));
    if (!job->predecessors) return NF_OK;
    return nf_check_output_device(context, "predecessors", job->predecessors);
}

static nf_status read_sources(nf_context *context, nf_array sources, nf_paths_job *job) {
    NF_TRY(nf_array_move(context, NF_CPU, &sources));
    NF_TRY(nf_alloc(context, NF_CPU, job->rows, sizeof(int32_t), "the sources", &job->sources));
    for (int64_t row = 0; row < job->rows; row++) {
        const int64_t node = nf_index_at(&sources, row);
        if (node < 0 || node >= job->graph.n)
            return nf_fail(context, NF_ERROR_VALUE,
                           "`sources` holds %" PRId64 " at position %" PRId64
                           ", but the nodes are 0 to %" PRId64,
                           node, row, job->graph.n - 1);
        job->sources[row] = (int32_t)node;
    }
    return NF_OK;
}

static nf_status survey_graph(nf_context *context, nf_paths_job *job) {
    nf_paths_graph *graph = &job->graph;
    if (graph->sparse) {
        NF_TRY(nf_graph_move(context, NF_CPU, graph));
        NF_TRY(nf_graph_check_offsets(context, graph));
    }
    const bool on_gpu = !graph->sparse && graph->weights.device == NF_CUDA;
    const nf_paths_ops *ops = on_gpu ? context->cuda->paths : &nf_paths_cpu_ops;
    NF_TRY(ops->survey(context, graph, &job->survey));
    job->summary.edges = job->survey.edges;
    return nf_survey_check(context, graph, &job->survey, &job->summary.cycle_node);
}

static bool has_spare_rows(const nf_paths_job *job) {
    return job->sources && job->summary.method == NF_PATHS_FLOYD_WARSHALL;
}

/* Methods work in the caller's outputs where they can. */
static nf_status find_buffer(nf_context *context, const nf_paths_job *job, const nf_array *output,
                             const char *what, void *address) {
    if (!output) return NF_OK;
    if (has_spare_rows(job) || output->device != (int32_t)context->device)
        return nf_alloc(context, context->device,
                        (has_spare_rows(job) ? job->graph.n : job->rows) * job->graph.n,
                        nf_dtype_size(output->dtype), what, address);
    memcpy(address, &output->data, sizeof output->data);
    return NF_OK;
}

static int64_t row_in_buffer(const nf_paths_job *job, int64_t row) {
    return has_spare_rows(job) ? job->sources[row] : row;
}

static nf_status deliver(nf_context *context, const nf_paths_job *job, const void *buffer,
                         const nf_array *output) {
    if (!output || buffer == output->data) return NF_OK;
    const int64_t row_bytes = job->graph.n * (int64_t)nf_dtype_size(output->dtype);
    for (int64_t row = 0, count; row < job->rows; row += count) {
        const int64_t first = row_in_buffer(job, row);
        for (count = 1; row + count < job->rows; count++)
            if (row_in_buffer(job, row + count) != first + count) break;
        NF_TRY(nf_copy(context, (nf_device)output->device, (char *)output->data + row * row_bytes,
                       context->device, (const char *)buffer + first * row_bytes,
                       count * row_bytes));
    }
    return NF_OK;
}

static nf_status run_method(nf_context *context, nf_paths_job *job) {
    nf_paths_rows rows = {NULL, NULL};
    NF_TRY(find_buffer(context, job, job->distances, "all distances", &rows.distances));
    NF_TRY(find_buffer(context, job, job->predecessors, "all predecessors", &rows.predecessors));
    NF_TRY(job->summary.method == NF_PATHS_FLOYD_WARSHALL ? nf_paths_by_matrix(context, job, rows)
                                                          : nf_paths_by_search(context, job, rows));
    NF_TRY(deliver(context, job, rows.distances, job->distances));
    return deliver(context, job, rows.predecessors, job->predecessors);
}

static nf_status find_paths(nf_context *context, const nf_graph *graph,
                            const nf_paths_options *given, nf_paths_job *job) {
    nf_paths_options options;
    NF_TRY(nf_read_options(context, &nf_paths_table, given, &options));
    NF_TRY(check_call(context, graph, &options, job));
    NF_TRY(open_device(context, job, options.sources));
    if (options.sources) NF_TRY(read_sources(context, *options.sources, job));
    NF_TRY(survey_graph(context, job));
    NF_TRY(nf_paths_plan(context, job, (nf_paths_method)options.method));
    if (context->device == NF_CPU) NF_TRY(nf_graph_move(context, NF_CPU, &job->graph));
    return run_method(context, job);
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
