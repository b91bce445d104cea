/* The cost model behind method and device "auto". docs/internals/paths.md says how it was measured.
 */
#include "core/device.h"
#include "core/memory.h"
#include "core/threads.h"
#include "jobs/paths/cpu/trees.h"
#include "jobs/paths/job.h"

static const double CORE_SECONDS_PER_CELL = 3e-9; /* loading the matrix */
static const double CORE_SECONDS_PER_ROUTE = 10e-9;

static const double SERIAL_SECONDS_PER_PIVOT = 2e-6; /* what further cores cannot shorten */

/* On an H100. */
static const double FLOAT32_SECONDS_PER_PIVOT = 0.6e-6, FLOAT64_SECONDS_PER_PIVOT = 1.3e-6;
static const double NEGLIGIBLE_SECONDS = 2e-3; /* no reason to leave the GPU */

/* What one core spends for one source. */
typedef struct search_cost {
    double per_node, per_edge;
} search_cost;
static const search_cost DIJKSTRA = {100e-9, 2.2e-9}, DIJKSTRA_BATCHED = {25e-9, 1.1e-9};
static const search_cost BREADTH_FIRST = {25e-9, 0.8e-9}, BREADTH_FIRST_BATCHED = {15e-9, 0.1e-9};
static const search_cost SWEEP = {0.7e-9, 0.1e-9};
static const double FULL_DEGREE = 8, ROAD_DEGREE = 5, CONTRACTING_SECONDS_PER_EDGE = 300e-9;

/* Making the lists of edges. */
static const double SECONDS_PER_ENTRY = 3e-9, SECONDS_PER_EDGE = 12e-9;

static nf_paths_method kind_of_search(const nf_survey *survey) {
    if (survey->lightest < 0) return NF_PATHS_JOHNSON;
    return survey->lightest >= survey->heaviest ? NF_PATHS_BREADTH_FIRST : NF_PATHS_DIJKSTRA;
}

/* A batch pays when its sources lie near each other, so they must be many. */
bool nf_paths_in_batches(const nf_paths_job *job, int64_t nodes) {
    enum { FEWEST_BATCHES = 4, MOST_NODES_PER_SOURCE = 16 };
    return kind_of_search(&job->survey) != NF_PATHS_JOHNSON &&
           job->rows >= FEWEST_BATCHES * NF_SOURCE_BATCH &&
           job->rows * MOST_NODES_PER_SOURCE >= nodes;
}

/* An undirected graph may store an edge once or twice. */
static double likely_edges(const nf_paths_job *job) {
    return (double)job->survey.edges * (job->graph.directed ? 1 : 1.5);
}

bool nf_paths_may_contract(const nf_paths_job *job) {
    enum { FEWEST_SOURCES = 32, FEWEST_NODES = 200, MOST_DEGREE = 32 };
    return kind_of_search(&job->survey) != NF_PATHS_JOHNSON && job->rows >= FEWEST_SOURCES &&
           job->graph.n >= FEWEST_NODES && likely_edges(job) <= MOST_DEGREE * (double)job->graph.n;
}

static double trees_seconds(const nf_paths_job *job, search_cost cost, int64_t nodes,
                            int64_t edges) {
    /* Few edges keep the queue short. */
    const double queued = fmin((double)nodes, (double)(nodes + edges) / FULL_DEGREE);
    return (double)job->rows * (cost.per_node * queued + cost.per_edge * (double)edges);
}

double nf_paths_trees_seconds(const nf_paths_job *job, int64_t nodes, int64_t edges) {
    const bool batched = nf_paths_in_batches(job, nodes);
    return trees_seconds(job,
                         kind_of_search(&job->survey) == NF_PATHS_BREADTH_FIRST
                             ? (batched ? BREADTH_FIRST_BATCHED : BREADTH_FIRST)
                             : (batched ? DIJKSTRA_BATCHED : DIJKSTRA),
                         nodes, edges);
}

double nf_paths_hierarchy_seconds(const nf_paths_job *job, int64_t core_nodes, int64_t core_edges,
                                  int64_t down_edges) {
    const search_cost core = nf_paths_in_batches(job, core_nodes) ? DIJKSTRA_BATCHED : DIJKSTRA;
    return (double)job->rows *
           (core.per_node * (double)core_nodes + core.per_edge * (double)core_edges +
            SWEEP.per_node * (double)job->graph.n + SWEEP.per_edge * (double)down_edges);
}

double nf_paths_search_seconds(const nf_paths_job *job) {
    const double edges = likely_edges(job);
    return SECONDS_PER_ENTRY * nf_graph_entries(&job->graph) + SECONDS_PER_EDGE * edges +
           nf_paths_trees_seconds(job, job->graph.n, (int64_t)edges);
}

/* A graph as sparse as roads is presumed to have a small core. */
static double seconds_without_matrix(const nf_paths_job *job) {
    const double searching = nf_paths_search_seconds(job), edges = likely_edges(job);
    const int64_t n = job->graph.n;
    if (!nf_paths_may_contract(job) || edges > ROAD_DEGREE * (double)n) return searching;
    return fmin(searching,
                CONTRACTING_SECONDS_PER_EDGE * edges +
                    nf_paths_hierarchy_seconds(job, n / 50, n / 5, (int64_t)edges) +
                    (job->predecessors ? CORE_SECONDS_PER_CELL * (double)(job->rows * n) : 0));
}

double nf_paths_relaxing_seconds(const nf_context *context, nf_dtype dtype, double relaxations) {
    return relaxations / nf_core_rates_of(context->isa).float64_relaxations /
           (dtype == NF_FLOAT32 ? 2 : 1);
}

static double bytes_on(nf_device device, const nf_array *array) {
    if (!array || array->device != (int32_t)device) return 0;
    double bytes = (double)nf_dtype_size(array->dtype);
    for (int axis = 0; axis < array->ndim; axis++) bytes *= (double)array->shape[axis];
    return bytes;
}

/* What has to move if the other device computes. */
static double job_bytes_on(nf_device device, const nf_paths_job *job) {
    return bytes_on(device, &job->graph.weights) + bytes_on(device, &job->graph.targets) +
           bytes_on(device, job->distances) + bytes_on(device, job->predecessors);
}

/* What Floyd-Warshall must allocate on `device`. */
static double matrix_bytes(nf_device device, const nf_paths_job *job) {
    const double cells = (double)job->graph.n * (double)job->graph.n;
    const double real = (double)nf_real_size(job->graph.dtype);
    const double routes = sizeof(int32_t) + (device == NF_CUDA ? real : 0);
    const double in_place = bytes_on(device, job->distances) + bytes_on(device, job->predecessors);
    const double matrices = cells * (real + (job->predecessors ? routes : 0));
    if (!job->sources && !job->targets) return matrices - in_place;
    /* A search would serve too, so the panels and a copy of the graph must surely fit. */
    const double panel_rows = 2048, bytes_per_edge = 16;
    return matrices + fmin(cells, panel_rows * (double)job->graph.n) * real +
           bytes_per_edge * (double)job->survey.edges;
}

static nf_job_size size_of_matrix_job(const nf_context *context, const nf_paths_job *job) {
    const double n = (double)job->graph.n, relaxations = n * n * n / (job->graph.directed ? 1 : 2);
    const bool narrow = nf_may_narrow(&job->survey), single = job->graph.dtype == NF_FLOAT32;
    const double narrow_gain = 1.7; /* over float32 */
    const double relaxing =
        narrow ? nf_paths_relaxing_seconds(context, NF_FLOAT32, relaxations / narrow_gain)
               : nf_paths_relaxing_seconds(context, job->graph.dtype, relaxations);
    const double gpu_relaxations_per_second = narrow   ? NF_H100_RATES.narrow_relaxations
                                              : single ? NF_H100_RATES.float32_relaxations
                                                       : NF_H100_RATES.float64_relaxations;
    const double seconds_per_cell =
        CORE_SECONDS_PER_CELL + (job->predecessors ? CORE_SECONDS_PER_ROUTE : 0);
    return (nf_job_size){
        .core_seconds = relaxing + seconds_per_cell * n * n,
        .gpu = {.latency = n * (single ? FLOAT32_SECONDS_PER_PIVOT : FLOAT64_SECONDS_PER_PIVOT),
                .h100_seconds = relaxations / gpu_relaxations_per_second,
                .float64_operations = single || narrow ? 0 : 2 * relaxations},
        .moved_bytes = job_bytes_on(NF_CPU, job),
        .resident_bytes = matrix_bytes(NF_CUDA, job),
    };
}

/* Adds the time that the other cores wait for the method's serial part. */
static nf_job_size with_waiting(nf_context *context, const nf_paths_job *job, bool matrix,
                                nf_job_size size) {
    const double serial = matrix ? SERIAL_SECONDS_PER_PIVOT * (double)job->graph.n
                                 : size.core_seconds / (double)nf_max(1, job->rows);
    size.core_seconds += (nf_thread_count(context) - 1) * fmin(size.core_seconds, serial);
    return size;
}

/* With the GPU open: whether Floyd-Warshall runs there. */
static bool stays_on_gpu(nf_context *context, const nf_paths_job *job, nf_job_size size) {
    const bool asked = context->wanted_device == NF_CUDA && !job->sources;
    if (!nf_memory_fits(context, NF_CUDA, size.resident_bytes)) {
        if (asked)
            nf_warn(context, "the paths were found on the CPU, as the GPU lacks the %s needed",
                    nf_format_size(size.resident_bytes).text);
        return false;
    }
    const double on_gpu =
        nf_gpu_seconds(&context->properties, size.gpu) + size.moved_bytes / NF_GPU_TRANSFER_BYTES;
    if (asked || on_gpu < NEGLIGIBLE_SECONDS) return true;
    const double threads = nf_thread_count(context);
    return on_gpu <
           size.core_seconds / threads + job_bytes_on(NF_CUDA, job) / NF_GPU_TRANSFER_BYTES;
}

/* Picks the CPU's faster method, whatever the thread count, and compares that with Floyd-Warshall
 * on the GPU. */
static nf_status choose_method(nf_context *context, const nf_paths_job *job, bool *matrix) {
    nf_job_size size = size_of_matrix_job(context, job);
    const double searching = seconds_without_matrix(job);
    *matrix =
        size.core_seconds < searching && nf_memory_fits(context, NF_CPU, matrix_bytes(NF_CPU, job));
    if (!*matrix) size.core_seconds = searching;
    size = with_waiting(context, job, *matrix, size);
    if (context->device == NF_CPU)
        NF_TRY(nf_choose_device(context, NULL, 0, size));
    else if (!stays_on_gpu(context, job, size))
        nf_use_cpu(context);
    *matrix |= context->device == NF_CUDA;
    return NF_OK;
}

nf_status nf_paths_plan(nf_context *context, nf_paths_job *job) {
    bool matrix = job->asked == NF_PATHS_FLOYD_WARSHALL;
    if (job->asked == NF_PATHS_AUTO && !nf_paths_needs_search(job))
        NF_TRY(choose_method(context, job, &matrix));
    else if (matrix && context->device == NF_CPU)
        NF_TRY(nf_choose_device(
            context, NULL, 0, with_waiting(context, job, true, size_of_matrix_job(context, job))));
    if (!matrix) nf_use_cpu(context);
    job->summary.method = matrix ? NF_PATHS_FLOYD_WARSHALL : kind_of_search(&job->survey);
    return NF_OK;
}
