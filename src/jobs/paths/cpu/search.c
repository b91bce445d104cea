/* A search from each source, in parallel. */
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
    int64_t *order; /* of the rows, for bundles */
    nf_tree_room *rooms;
    nf_paths_rows rows;
} searching;

static nf_status allocate_room(nf_context *context, const nf_edges *edges, int lanes,
                               nf_tree_room *room) {
    const char *what = "the searches";
    const int64_t n = edges->n, keys = n + NF_HEAP_ARITY;
    const size_t bundle = NF_BUNDLE * nf_real_size(edges->dtype);
    NF_TRY(nf_alloc(context, NF_CPU, keys, sizeof(double), what, &room->heap.keys));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof(int32_t), what, &room->heap.nodes));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof(int32_t), what, &room->heap.places));
    if (lanes > 0) NF_TRY(nf_alloc(context, NF_CPU, n, bundle, what, &room->labels));
    if (lanes > 0) NF_TRY(nf_alloc(context, NF_CPU, n, sizeof(nf_reached), what, &room->reached));
    if (lanes > 1) NF_TRY(nf_alloc(context, NF_CPU, n, bundle, what, &room->parents));
    for (int64_t at = 0; at < NF_HEAP_ARITY; at++) room->heap.keys[at] = INFINITY;
    return NF_OK;
}

nf_status nf_tree_rooms(nf_context *context, const nf_edges *edges, int workers, int lanes,
                        nf_tree_room **rooms) {
    NF_TRY(nf_alloc(context, NF_CPU, workers, sizeof **rooms, "the searches", rooms));
    for (int worker = 0; worker < workers; worker++) {
        (*rooms)[worker] = (nf_tree_room){.context = context, .worker = worker};
        NF_TRY(allocate_room(context, edges, lanes, *rooms + worker));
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
    nf_tree_room *room = run->rooms + worker;
    const nf_tree tree = tree_of_row(run, row);
    NF_TRY(run->job->summary.method == NF_PATHS_BREADTH_FIRST
               ? run->kernels->breadth_first(&run->out, run->job->survey.lightest, tree, room)
               : run->kernels->dijkstra(&run->out, run->potentials, tree, room));
    return nf_progress_add(room->context, worker, 1);
}

static nf_status search_bundle(void *argument, int64_t bundle, int worker) {
    const searching *run = argument;
    nf_tree_room *room = run->rooms + worker;
    const int count = (int)nf_min(NF_BUNDLE, run->job->rows - bundle * NF_BUNDLE);
    nf_tree trees[NF_BUNDLE] = {{0}};
    for (int lane = 0; lane < count; lane++)
        trees[lane] = tree_of_row(run, run->order[bundle * NF_BUNDLE + lane]);
    NF_TRY(run->job->summary.method == NF_PATHS_BREADTH_FIRST
               ? run->kernels->breadth_first_bundle(&run->out, run->job->survey.lightest, trees,
                                                    count, room)
               : run->kernels->dijkstra_bundle(&run->out, trees, count, room));
    return nf_progress_add(room->context, worker, count);
}

static nf_status search_all(nf_context *context, searching *run) {
    const nf_paths_job *job = run->job;
    const bool bundled = nf_paths_in_bundles(job);
    const int64_t tasks = bundled ? nf_ceil_div(job->rows, NF_BUNDLE) : job->rows;
    int workers = nf_workers_for(context, tasks, nf_paths_search_seconds(job));
    const int lanes = !bundled ? 0 : job->predecessors ? 2 : 1;
    if (bundled) NF_TRY(nf_order_for_bundles(context, job, &run->out, &run->order));
    const double bytes_per_room =
        (double)run->out.n * (64 + lanes * NF_BUNDLE * (double)sizeof(double));
    workers = nf_workers_with_room(context, workers, bytes_per_room);
    NF_TRY(nf_tree_rooms(context, &run->out, workers, lanes, &run->rooms));
    return nf_parallel_for(context, workers, tasks, bundled ? search_bundle : search_one, run);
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
