/* Breadth-first search, Dijkstra's or Johnson's method from each source, or sweeps over a
 * hierarchy, in parallel. A task takes one source or a batch; trees.c has the kernels. */
#include "jobs/paths/cpu/search.h"

#include "core/memory.h"
#include "core/progress.h"
#include "core/threads.h"
#include "core/trace.h"
#include "jobs/paths/cpu/trees.h"

typedef struct searching {
    nf_paths_job *job;
    const nf_tree_kernels *kernels;
    nf_edges out, in; /* the second for routes after sweeps */
    nf_wanted wanted;
    nf_hierarchy hierarchy;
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
    if (lanes > 0)
        NF_TRY(nf_alloc(context, NF_CPU, n / 64 + 1, sizeof(uint64_t), what, &workspace->climbed));
    if (lanes == 0 && workspace->wanted.targets) {
        NF_TRY(nf_alloc(context, NF_CPU, n, nf_real_size(edges->dtype), what, &workspace->row));
        NF_TRY(nf_alloc(context, NF_CPU, n, sizeof(int32_t), what, &workspace->touched));
    }
    if (lanes > 1) NF_TRY(nf_alloc(context, NF_CPU, n, batch, what, &workspace->parents));
    for (int64_t at = 0; at < NF_HEAP_ARITY; at++) workspace->heap.keys[at] = INFINITY;
    return NF_OK;
}

nf_status nf_tree_workspaces(nf_context *context, const nf_edges *edges, int workers, int lanes,
                             nf_wanted wanted, nf_tree_workspace **workspaces) {
    NF_TRY(nf_alloc(context, NF_CPU, workers, sizeof **workspaces, "the searches", workspaces));
    for (int worker = 0; worker < workers; worker++) {
        (*workspaces)[worker] =
            (nf_tree_workspace){.context = context, .worker = worker, .wanted = wanted};
        NF_TRY(allocate_workspace(context, edges, lanes, *workspaces + worker));
    }
    return NF_OK;
}

static nf_tree tree_of_row(const searching *run, int64_t row) {
    const int64_t bytes = run->job->columns * (int64_t)nf_real_size(run->out.dtype);
    return (nf_tree){nf_source_of_row(run->job, row), (char *)run->rows.distances + row * bytes,
                     run->rows.predecessors ? run->rows.predecessors + row * run->out.n : NULL};
}

static nf_status grow_tree(const searching *run, int64_t row, nf_tree_workspace *workspace) {
    const nf_tree tree = tree_of_row(run, row);
    return run->job->summary.method == NF_PATHS_BREADTH_FIRST
               ? run->kernels->breadth_first(&run->out, run->job->survey.lightest, tree, workspace)
               : run->kernels->dijkstra(&run->out, run->potentials, tree, workspace);
}

static nf_status search_one(void *argument, int64_t row, int worker) {
    const searching *run = argument;
    NF_TRY(grow_tree(run, row, run->workspaces + worker));
    return nf_progress_add(run->workspaces[worker].context, worker, 1);
}

static nf_status grow_batch(const searching *run, const nf_tree *trees, int count,
                            nf_tree_workspace *workspace) {
    const nf_paths_job *job = run->job;
    if (job->summary.method == NF_PATHS_BREADTH_FIRST)
        return run->kernels->breadth_first_batch(&run->out, job->survey.lightest, trees, count,
                                                 workspace);
    if (job->summary.method == NF_PATHS_DIJKSTRA)
        return run->kernels->dijkstra_batch(&run->out, trees, count, workspace);
    NF_TRY(run->kernels->sweep_batch(&run->hierarchy, trees, count, workspace));
    /* Over all the edges, tracing is complete unless it is cancelled. */
    if (job->predecessors)
        (void)run->kernels->trace(&run->out, &run->in, trees, count, nf_paths_allowance(job),
                                  workspace);
    return NF_OK;
}

static nf_status search_batch(void *argument, int64_t batch, int worker) {
    const searching *run = argument;
    nf_tree_workspace *workspace = run->workspaces + worker;
    const int count = (int)nf_min(NF_SOURCE_BATCH, run->job->rows - batch * NF_SOURCE_BATCH);
    nf_tree trees[NF_SOURCE_BATCH] = {{0}};
    for (int lane = 0; lane < count; lane++)
        trees[lane] = tree_of_row(run, run->order[batch * NF_SOURCE_BATCH + lane]);
    NF_TRY(grow_batch(run, trees, count, workspace));
    return nf_progress_add(workspace->context, worker, count);
}

static nf_status search_all(nf_context *context, searching *run, bool batched) {
    const nf_paths_job *job = run->job;
    const int64_t tasks = batched ? nf_ceil_div(job->rows, NF_SOURCE_BATCH) : job->rows;
    int workers = nf_workers_for(context, tasks, nf_paths_search_seconds(job));
    const int lanes = !batched ? 0 : job->predecessors ? 2 : 1;
    if (batched) NF_TRY(nf_order_for_batches(context, job, &run->out, &run->order));
    const double bytes_per_workspace =
        (double)run->out.n * (64 + lanes * NF_SOURCE_BATCH * (double)sizeof(double));
    workers = nf_workers_with_room(context, workers, bytes_per_workspace);
    NF_TRY(nf_tree_workspaces(context, &run->out, workers, lanes, run->wanted, &run->workspaces));
    return nf_parallel_for(context, workers, tasks, batched ? search_batch : search_one, run);
}

static nf_status list_wanted(nf_context *context, const nf_paths_job *job, nf_wanted *wanted) {
    *wanted = (nf_wanted){job->targets, NULL, job->columns, 0, job->limit, INT64_MAX};
    if (!job->targets) return NF_OK;
    bool *is_target;
    NF_TRY(nf_alloc_zeros(context, job->graph.n, sizeof *is_target, "the targets", &is_target));
    for (int64_t column = 0; column < job->columns; column++) {
        wanted->distinct_targets += !is_target[job->targets[column]];
        is_target[job->targets[column]] = true;
    }
    wanted->is_target = is_target;
    return NF_OK;
}

/* Whether the limit or the targets keep the searches so short that nothing else can win, by a trial
 * of a few. */
static nf_status find_if_local(nf_context *context, const searching *run, bool *is_local) {
    enum { TRIALS = 8, NODES_PER_SETTLED = 64 };
    const nf_paths_job *job = run->job;
    *is_local = job->rows > TRIALS && (job->limit < INFINITY || job->targets);
    if (!*is_local) return NF_OK;
    const nf_scope scope = nf_scope_open(context);
    nf_tree_workspace *workspace;
    NF_TRY(nf_tree_workspaces(context, &run->out, 1, 0, run->wanted, &workspace));
    workspace->wanted.most_settled = TRIALS * job->graph.n / NODES_PER_SETTLED;
    for (int trial = 0; trial < TRIALS && *is_local; trial++) {
        NF_TRY(grow_tree(run, trial * job->rows / TRIALS, workspace));
        workspace->wanted.most_settled -= workspace->settled;
        *is_local = workspace->wanted.most_settled > 0;
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

static nf_status try_hierarchy(nf_context *context, searching *run, bool insists) {
    nf_paths_job *job = run->job;
    /* Routes are traced from whole rows, over edges that have weights. */
    if (job->predecessors && (job->targets || job->limit < INFINITY || job->graph.unweighted))
        return NF_OK;
    if (!insists && !nf_paths_may_contract(job)) return NF_OK;
    NF_TRY(nf_contract(context, job, &run->out, insists, &run->hierarchy));
    if (!run->hierarchy.slots) return NF_OK;
    job->summary.method = NF_PATHS_HIERARCHY;
    run->in = run->out;
    if (!job->predecessors || !job->graph.directed) return NF_OK;
    return nf_edges_reverse(context, &run->out, &run->in);
}

nf_status nf_paths_by_search(nf_context *context, nf_paths_job *job, nf_paths_rows rows) {
    searching run = {
        .job = job, .rows = rows, .kernels = nf_tree_kernels_for(context->isa, job->graph.dtype)};
    nf_progress_start(context, "sources", (double)job->rows);
    NF_TRY(nf_edges_of_graph(context, &job->graph, NULL, NULL, &run.out));
    /* One or two searches do not repay it. But the order of the edges may settle ties of routes. */
    if (!job->graph.directed &&
        (job->rows > 2 || job->predecessors || job->asked == NF_PATHS_HIERARCHY))
        NF_TRY(nf_edges_merge_parallel(context, &run.out));
    NF_TRY(list_wanted(context, job, &run.wanted));
    if (job->summary.method == NF_PATHS_JOHNSON) {
        NF_TRY(nf_find_potentials(context, &run.out, &run.potentials, &job->summary.cycle_node));
        return search_all(context, &run, false);
    }
    const bool insists = job->asked == NF_PATHS_HIERARCHY;
    bool is_local = false;
    if (!insists) NF_TRY(find_if_local(context, &run, &is_local));
    nf_trace("local searches", is_local);
    if (!is_local && job->asked != NF_PATHS_DIJKSTRA) NF_TRY(try_hierarchy(context, &run, insists));
    return search_all(context, &run,
                      run.hierarchy.slots || (!is_local && nf_paths_in_batches(job, job->graph.n)));
}
