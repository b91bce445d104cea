/* Breadth-first search, Dijkstra's or Johnson's method from each source, in parallel. A task takes
 * one source or a batch; trees.c has the kernels. */
#include "jobs/paths/cpu/search.h"

#include "core/memory.h"
#include "core/progress.h"
#include "core/threads.h"
#include "jobs/paths/cpu/trees.h"

typedef struct searching {
    const nf_paths_job *job;
    const nf_tree_kernels *kernels;
    nf_edges out;
    nf_long_real *potentials;
    int64_t *order; /* of the rows, for batches */
    nf_tree_workspace *workspaces;
    nf_paths_rows rows;
} searching;

static nf_status allocate_workspace(nf_context *context, const nf_edges *edges, int lanes,
                                    nf_tree_workspace *workspace) {
    const char *what = "the searches";
    const int64_t n = edges->n, keys = n + NF_HEAP_ARITY;
    const size_t batch = NF_SOURCE_BATCH * nf_real_size(edges->dtype);
    NF_TRY(nf_alloc(context, NF_CPU, keys, sizeof(double), what, &workspace->heap.keys));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof(int32_t), what, &workspace->heap.nodes));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof(int32_t), what, &workspace->heap.places));
    if (lanes > 0) NF_TRY(nf_alloc(context, NF_CPU, n, batch, what, &workspace->labels));
    if (lanes > 0)
        NF_TRY(nf_alloc(context, NF_CPU, n, sizeof(nf_reached), what, &workspace->reached));
    if (lanes > 1) NF_TRY(nf_alloc(context, NF_CPU, n, batch, what, &workspace->parents));
    for (int64_t at = 0; at < NF_HEAP_ARITY; at++) workspace->heap.keys[at] = INFINITY;
    return NF_OK;
}

nf_status nf_tree_workspaces(nf_context *context, const nf_edges *edges, int workers, int lanes,
                             nf_tree_workspace **workspaces) {
    NF_TRY(nf_alloc(context, NF_CPU, workers, sizeof **workspaces, "the searches", workspaces));
    for (int worker = 0; worker < workers; worker++) {
        (*workspaces)[worker] = (nf_tree_workspace){.context = context, .worker = worker};
        NF_TRY(allocate_workspace(context, edges, lanes, *workspaces + worker));
    }
    return NF_OK;
}

static nf_tree tree_of_row(const searching *run, int64_t row) {
    const int64_t start = row * run->out.n;
    return (nf_tree){nf_source_of_row(run->job, row),
                     (char *)run->rows.distances + start * (int64_t)nf_real_size(run->out.dtype),
                     run->rows.predecessors ? run->rows.predecessors + start : NULL};
}

static nf_status search_one(void *argument, int64_t row, int worker) {
    const searching *run = argument;
    nf_tree_workspace *workspace = run->workspaces + worker;
    const nf_tree tree = tree_of_row(run, row);
    NF_TRY(run->job->summary.method == NF_PATHS_BREADTH_FIRST
               ? run->kernels->breadth_first(&run->out, run->job->survey.lightest, tree, workspace)
               : run->kernels->dijkstra(&run->out, run->potentials, tree, workspace));
    return nf_progress_add(workspace->context, worker, 1);
}

static nf_status search_batch(void *argument, int64_t batch, int worker) {
    const searching *run = argument;
    nf_tree_workspace *workspace = run->workspaces + worker;
    const int count = (int)nf_min(NF_SOURCE_BATCH, run->job->rows - batch * NF_SOURCE_BATCH);
    nf_tree trees[NF_SOURCE_BATCH] = {{0}};
    for (int lane = 0; lane < count; lane++)
        trees[lane] = tree_of_row(run, run->order[batch * NF_SOURCE_BATCH + lane]);
    NF_TRY(run->job->summary.method == NF_PATHS_BREADTH_FIRST
               ? run->kernels->breadth_first_batch(&run->out, run->job->survey.lightest, trees,
                                                   count, workspace)
               : run->kernels->dijkstra_batch(&run->out, trees, count, workspace));
    return nf_progress_add(workspace->context, worker, count);
}

static nf_status search_all(nf_context *context, searching *run) {
    const nf_paths_job *job = run->job;
    const bool batched = nf_paths_in_batches(job);
    const int64_t tasks = batched ? nf_ceil_div(job->rows, NF_SOURCE_BATCH) : job->rows;
    int workers = nf_workers_for(context, tasks, nf_paths_search_seconds(job));
    const int lanes = !batched ? 0 : job->predecessors ? 2 : 1;
    if (batched) NF_TRY(nf_order_for_batches(context, job, &run->out, &run->order));
    const double bytes_per_workspace =
        (double)run->out.n * (64 + lanes * NF_SOURCE_BATCH * (double)sizeof(double));
    workers = nf_workers_with_room(context, workers, bytes_per_workspace);
    NF_TRY(nf_tree_workspaces(context, &run->out, workers, lanes, &run->workspaces));
    return nf_parallel_for(context, workers, tasks, batched ? search_batch : search_one, run);
}

nf_status nf_paths_by_search(nf_context *context, nf_paths_job *job, nf_paths_rows rows) {
    searching run = {
        .job = job, .rows = rows, .kernels = nf_tree_kernels_for(context->isa, job->graph.dtype)};
    nf_progress_start(context, "sources", (double)job->rows);
    NF_TRY(nf_edges_of_graph(context, &job->graph, NULL, NULL, &run.out));
    if (job->summary.method == NF_PATHS_JOHNSON)
        NF_TRY(nf_find_potentials(context, &run.out, &run.potentials, &job->summary.cycle_node));
    return search_all(context, &run);
}
