/* Joining points by a range search in a k-d tree of the columns. The rows are taken in the order of
 * a tree too, so that one finds in the cache what the last one met. */
#include "core/memory.h"
#include "core/threads.h"
#include "core/trace.h"
#include "engines/nearest/cpu/kernels.h"
#include "jobs/pairs/join.h"

enum { FAN = NF_TREE_FAN, ROWS_PER_TASK = 256, MOST_WAITING = 256 };

typedef struct tree_job {
    nf_found_pairs *found;
    const nf_pair_block *block;
    const nf_box_kernels *kernels;
    nf_kd_tree tree;
    const int64_t *order; /* the rows' indices; or NULL */
    double cutoff;
} tree_job;

typedef struct query {
    const void *point;
    int64_t index;
    bool is_trial; /* it only counts nodes */
    nf_pace pace;  /* its work counts those, times their width */
    int waiting;
    nf_close_pair pairs[MOST_WAITING];
} query;

static nf_status hand_over(const tree_job *job, query *own) {
    const nf_pair_measure *measure = job->block->measure;
    for (nf_close_pair *pair = own->pairs; pair < own->pairs + own->waiting; pair++) {
        if (measure->root)
            pair->distance =
                measure->dtype == NF_FLOAT32 ? sqrtf((float)pair->distance) : sqrt(pair->distance);
        if (pair->distance <= job->found->join.limit)
            NF_TRY(nf_found_add(job->found, own->pace.worker, *pair));
    }
    own->waiting = 0;
    return NF_OK;
}

/* Within one set half of them have a lower index, which no branch could predict. */
static nf_status keep_points(const tree_job *job, query *own, int64_t node, unsigned near,
                             const void *sums) {
    const int64_t least = job->found->join.self ? own->index + 1 : 0;
    int waiting = own->waiting;
    for (; near; near &= near - 1) {
        const int child = __builtin_ctz(near);
        const int64_t other = job->tree.levels->least_index[node * FAN + child];
        own->pairs[waiting] = (nf_close_pair){(uint32_t)own->index, (uint32_t)other,
                                              nf_get_real(sums, job->tree.dtype, child)};
        waiting += other >= least;
    }
    own->waiting = waiting;
    return waiting + FAN > MOST_WAITING ? hand_over(job, own) : NF_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most NF_MOST_TREE_LEVELS deep */
static nf_status visit(const tree_job *job, query *own, const nf_tree_level *here, int64_t node) {
    nf_lane_distances sums;
    unsigned near =
        job->kernels->within(job->block->measure->absolute, job->tree.width, own->point,
                             nf_tree_children(&job->tree, here, node), job->cutoff, &sums);
    near &= (1U << nf_min(FAN, here->count - node * FAN)) - 1;
    own->pace.work += job->tree.width;
    if (here == job->tree.levels)
        return own->is_trial ? NF_OK : keep_points(job, own, node, near, &sums);
    for (; near; near &= near - 1)
        NF_TRY(visit(job, own, here - 1, node * FAN + __builtin_ctz(near)));
    return NF_OK;
}

static int64_t position_at(const tree_job *job, int64_t rank) {
    return job->order ? job->order[rank] - job->block->rows.first_index : rank;
}

static nf_status search(const tree_job *job, query *own, int64_t position) {
    own->point = nf_span_at(&job->block->rows, position).values;
    own->index = job->block->rows.first_index + position;
    return visit(job, own, &job->tree.levels[job->tree.height - 1], 0);
}

static nf_status search_some(void *argument, int64_t task, int worker) {
    enum { AHEAD = 4 };
    const tree_job *job = argument;
    const nf_series_set *rows = &job->block->rows;
    const int64_t end = nf_min((task + 1) * ROWS_PER_TASK, rows->count);
    const double pairs_per_row = nf_pairs_in(job->block) / (double)rows->count;
    query own = {.pace = {job->found->context, worker, .work = 0}};
    for (int64_t rank = task * ROWS_PER_TASK; rank < end; rank++) {
        __builtin_prefetch(
            nf_span_at(rows, position_at(job, nf_min(rank + AHEAD, end - 1))).values);
        NF_TRY(search(job, &own, position_at(job, rank)));
        NF_TRY(nf_pace_add(&own.pace, 0, pairs_per_row));
    }
    NF_TRY(hand_over(job, &own));
    return nf_progress_add(job->found->context, worker, own.pace.progress);
}

/* The mean of the nodes that a row visits. */
static nf_status try_some(const tree_job *job, double *nodes) {
    enum { TRIED = 32 };
    query own = {.is_trial = true, .pace = {job->found->context, 0, .work = 0}};
    for (int64_t at = 0; at < TRIED; at++) {
        NF_TRY(search(job, &own, at * job->block->rows.count / TRIED));
        NF_TRY(nf_pace_add(&own.pace, 0, 0));
    }
    *nodes = (double)own.pace.work / (double)(TRIED * job->tree.width);
    return NF_OK;
}

static nf_status order_rows(nf_context *context, int workers, tree_job *job) {
    enum { CACHED_BYTES = 1 << 20 };
    const nf_pair_block *block = job->block;
    nf_kd_tree of_rows = job->tree;
    if (!block->upper) {
        if (nf_tree_bytes(&block->columns) < CACHED_BYTES ||
            !nf_memory_fits(context, NF_CPU, 2 * (double)nf_tree_bytes(&block->rows)))
            return NF_OK;
        NF_TRY(nf_tree_build(context, &block->rows, workers, &of_rows));
    }
    job->order = of_rows.levels->least_index;
    return NF_OK;
}

nf_status nf_join_by_tree(nf_found_pairs *found, const nf_pair_block *block, bool *served) {
    nf_context *context = found->context;
    const nf_pair_measure *measure = block->measure;
    const int64_t rows = block->rows.count, columns = block->columns.count;
    const int64_t length = block->columns.longest;
    *served = false;
    if (!nf_tree_may_pay(measure, rows, columns, length * measure->channels, 1) ||
        !nf_memory_fits(context, NF_CPU, (double)nf_tree_bytes(&block->columns)))
        return NF_OK;
    const nf_margin margin = nf_margin_for(measure, length, length);
    tree_job job = {found, block, nf_box_kernels_for(context->isa, measure->dtype),
                    .cutoff = nf_cutoff(&margin, found->join.limit)};
    const int workers = nf_workers_for(context, NF_MAX_THREADS,
                                       NF_TREE_SECONDS * (double)columns + 0.3e-6 * (double)rows);
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_tree_build(context, &block->columns, workers, &job.tree));
    double nodes;
    NF_TRY(try_some(&job, &nodes));
    /* What the other methods get through in the time of one node. */
    const double pairs_per_node = measure->absolute ? FAN : 2 * FAN;
    *served = nodes * pairs_per_node * (double)rows < nf_pairs_in(block);
    nf_trace(*served ? "the k-d tree" : "the k-d tree on trial", true);
    if (*served) {
        NF_TRY(order_rows(context, workers, &job));
        NF_TRY(
            nf_parallel_for(context, workers, nf_ceil_div(rows, ROWS_PER_TASK), search_some, &job));
    }
    nf_scope_close(context, scope);
    return NF_OK;
}
