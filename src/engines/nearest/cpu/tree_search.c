/* The k nearest in a k-d tree, by depth-first search with the nearest box first. */
#include "core/memory.h"
#include "core/threads.h"
#include "engines/nearest/cpu/kernels.h"

enum { FAN = NF_TREE_FAN, QUERIES_PER_TASK = 16, LARGEST_K = 4096 };

static const double QUERY_SECONDS = 2e-6;

typedef struct workspace {
    _Alignas(NF_ALIGNMENT) nf_topk list;
    const void *query;
    double cutoff;
    nf_pace pace; /* its work counts nodes, times their width */
} workspace;

typedef struct search_job {
    const nf_pair_block *block;
    const nf_box_kernels *kernels;
    nf_margin margin;
    nf_kd_tree tree;
    workspace *workspaces;
    int64_t first_query, end_query;
    const int64_t *order; /* of all the queries' indices; or NULL */
} search_job;

bool nf_tree_may_pay(const nf_pair_measure *measure, int64_t queries, int64_t candidates,
                     int64_t width, int64_t k) {
    /* The more dimensions, the likelier the tree is built in vain. Beside very many queries that
     * costs little, and the points may lie on a surface of few dimensions. */
    enum { QUERIES_PER_DIMENSION = 1200, WIDEST = 128 };
    double repaying = (measure->absolute ? 8 : 64) * pow((double)width + 2, 2);
    if (width <= WIDEST) repaying = fmin(repaying, QUERIES_PER_DIMENSION * (double)width);
    return measure->metric != NF_METRIC_DOT && (double)queries >= repaying && k <= LARGEST_K &&
           candidates >= 32 * nf_max(FAN, k);
}

static nf_ranked nearest_possible(const search_job *job, double sum, int64_t least_index) {
    if (!job->margin.root) return (nf_ranked){sum, least_index};
    return (nf_ranked){job->tree.dtype == NF_FLOAT32 ? sqrtf((float)sum) : sqrt(sum), least_index};
}

/* NOLINTNEXTLINE(misc-no-recursion): at most NF_MOST_TREE_LEVELS deep */
static void visit(const search_job *job, workspace *self, const nf_tree_level *here, int64_t node) {
    const nf_boxes boxes = nf_tree_children(&job->tree, here, node);
    const int64_t *least_index = here->least_index + node * FAN;
    double sums[FAN];
    self->pace.work += job->tree.width;
    if (!job->kernels->measure(job->block->measure->absolute, job->tree.width, self->query, boxes,
                               self->cutoff, sums))
        return;
    int open[FAN] = {0}, count = 0;
    for (int child = 0; child < nf_min(FAN, here->count - node * FAN); child++) {
        open[count] = child;
        count += sums[child] <= self->cutoff;
    }
    if (here == job->tree.levels) {
        for (int at = 0; at < count; at++)
            nf_topk_offer(&self->list,
                          nearest_possible(job, sums[open[at]], least_index[open[at]]));
        if (self->list.nearest->k <= 2 * FAN) nf_topk_merge(&self->list);
        self->cutoff = nf_cutoff(&job->margin, self->list.kth.distance);
        return;
    }
    while (count > 0) {
        int best = 0;
        for (int at = 1; at < count; at++) best = sums[open[at]] < sums[open[best]] ? at : best;
        const int child = open[best];
        if (sums[child] > self->cutoff) return;
        open[best] = open[--count];
        if (nf_precedes(nearest_possible(job, sums[child], least_index[child]), self->list.kth))
            visit(job, self, here - 1, node * FAN + child);
    }
}

static nf_status search_some(void *argument, int64_t task, int worker) {
    const search_job *job = argument;
    const nf_series_set *rows = &job->block->rows;
    workspace *self = &job->workspaces[worker];
    const int64_t first = (job->order ? 0 : job->first_query) + task * QUERIES_PER_TASK;
    for (int64_t turn = first; turn < nf_min(first + QUERIES_PER_TASK, job->end_query); turn++) {
        const int64_t at = job->order ? job->order[turn] - rows->first_index : turn;
        if (at < job->first_query) continue;
        self->query = nf_span_at(rows, at).values;
        nf_topk_begin(&self->list, nf_set_slot(rows, at).index);
        self->cutoff = nf_cutoff(&job->margin, self->list.kth.distance);
        visit(job, self, &job->tree.levels[job->tree.height - 1], 0);
        nf_topk_merge(&self->list);
        NF_TRY(nf_pace_add(&self->pace, 0, (double)job->block->columns.count));
    }
    return NF_OK;
}

static nf_status search(nf_context *context, search_job *job, int workers, int64_t first,
                        int64_t end) {
    job->first_query = first;
    job->end_query = end;
    return nf_parallel_for(context, workers,
                           nf_ceil_div(end - (job->order ? 0 : first), QUERIES_PER_TASK),
                           search_some, job);
}

static nf_status open_search(nf_context *context, search_job *job, int workers,
                             const nf_topk_lists *nearest) {
    const nf_pair_measure *measure = job->block->measure;
    job->kernels = nf_box_kernels_for(context->isa, measure->dtype);
    job->margin = nf_margin_for(measure, job->block->columns.longest, job->block->columns.longest);
    NF_TRY(nf_alloc(context, NF_CPU, workers, sizeof(workspace), "a tree", &job->workspaces));
    const int64_t batch_size =
        nearest->k <= 2 ? 1
                        : nf_max(FAN, nf_topk_batch_size(context, nearest->k, nearest->k, workers));
    for (int worker = 0; worker < workers; worker++) {
        workspace *self = &job->workspaces[worker];
        self->list = (nf_topk){nearest, .batch_size = batch_size};
        NF_TRY(
            nf_alloc(context, NF_CPU, batch_size, sizeof(nf_ranked), "a tree", &self->list.batch));
        self->pace = (nf_pace){.context = context, .worker = worker};
    }
    return NF_OK;
}

static nf_status search_while_it_pays(nf_context *context, search_job *job, int workers,
                                      const nf_topk_lists *nearest, int64_t *served) {
    enum { TRIED = 64 };
    const nf_pair_block *block = job->block;
    NF_TRY(open_search(context, job, workers, nearest));
    *served = nf_min(TRIED, block->rows.count);
    NF_TRY(search(context, job, workers, 0, *served));
    int64_t nodes = 0;
    for (int worker = 0; worker < workers; worker++)
        nodes += job->workspaces[worker].pace.work / job->tree.width;
    /* What the other methods get through in the time of one node. */
    const int64_t pairs_per_node = block->measure->absolute ? 2 * FAN : 8 * FAN;
    if (nodes * pairs_per_node > *served * (block->columns.count + 256 * nearest->k)) return NF_OK;
    /* Queries that lie together take the same branches, and meet the same nodes. */
    if (nf_is_symmetric_search(block, nearest)) job->order = job->tree.levels->least_index;
    NF_TRY(search(context, job, workers, *served, block->rows.count));
    *served = block->rows.count;
    return NF_OK;
}

nf_status nf_search_tree(nf_context *context, const nf_pair_block *block,
                         const nf_topk_lists *nearest, int64_t *served_rows) {
    search_job job = {.block = block};
    const double seconds =
        NF_TREE_SECONDS * (double)block->columns.count + QUERY_SECONDS * (double)block->rows.count;
    const int workers = nf_workers_for(context, NF_MAX_THREADS, seconds);
    *served_rows = 0;
    if (!nf_memory_fits(context, NF_CPU,
                        (double)nf_tree_bytes(&block->columns) +
                            (double)workers * (sizeof(workspace) + NF_ALIGNMENT)))
        return NF_OK;
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_tree_build(context, &block->columns, workers, &job.tree));
    NF_TRY(search_while_it_pays(context, &job, workers, nearest, served_rows));
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_search_built_tree(nf_context *context, const nf_pair_block *block, void *tree,
                               const nf_topk_lists *nearest) {
    search_job job = {.block = block};
    nf_tree_open(&block->columns, tree, &job.tree);
    const double seconds = QUERY_SECONDS * (double)(block->rows.count * job.tree.width);
    const int workers = nf_workers_for(context, NF_MAX_THREADS, seconds);
    NF_TRY(open_search(context, &job, workers, nearest));
    return search(context, &job, workers, 0, block->rows.count);
}
