/* A k-d tree without pointers. Candidates are ordered so that every aligned run of 2^h lies on one
 * side of a cut; a node of level h then holds a run of NF_TREE_FAN^(h + 1). */
#include "core/memory.h"
#include "core/threads.h"
#include "engines/nearest/cpu/kernels.h"

enum { FAN = NF_TREE_FAN, MOST_LEVELS = 16, ITEMS_PER_TASK = 2048, QUERIES_PER_TASK = 16 };
enum { LARGEST_K = 4096, ITEMS_PER_POLL = 1 << 16 };

typedef struct level {
    int64_t count; /* points, or boxes round the nodes of the level below */
    char *lower, *upper;
    int64_t *least_index; /* within each, to settle ties without a look inside */
} level;

typedef struct workspace {
    _Alignas(NF_ALIGNMENT) nf_topk list;
    nf_ranked batch[FAN];
    const void *query;
    double cutoff;
    nf_pace pace; /* its work counts nodes, times their width */
} workspace;

typedef struct tree {
    nf_context *context;
    const nf_pair_block *block;
    const nf_box_kernels *kernels;
    nf_dtype dtype;
    int64_t width, node_bytes;
    nf_margin margin;
    level levels[MOST_LEVELS];
    int height;

    nf_ranked *order; /* a coordinate and a position */
    int64_t run;      /* what the present loop cuts in two */

    workspace *workspaces;
    int64_t first_query, end_query;
} tree;

bool nf_tree_may_pay(const nf_pair_measure *measure, int64_t queries, int64_t candidates,
                     int64_t width, int64_t k) {
    /* The more dimensions, the likelier the tree is built in vain. */
    const double repaying = (measure->absolute ? 8 : 64) * pow((double)width + 2, 2);
    return measure->metric != NF_METRIC_DOT && (double)queries >= repaying && k <= LARGEST_K &&
           candidates >= 32 * nf_max(FAN, k);
}

/* ---- Building ---- */

static double coordinate(const tree *job, int64_t position, int64_t axis) {
    return nf_get_real(job->block->columns.values, job->dtype, position * job->width + axis);
}

static int64_t widest_axis(const tree *job, const nf_ranked *items, int64_t count) {
    enum { SAMPLES = 32 };
    int64_t widest = 0;
    double most = 0;
    for (int64_t axis = 0; axis < job->width; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (int64_t at = 0, step = nf_ceil_div(count, SAMPLES); at < count; at += step) {
            const double value = coordinate(job, items[at].index, axis);
            low = value < low ? value : low;
            high = value > high ? value : high;
        }
        if (high - low <= most) continue;
        most = high - low;
        widest = axis;
    }
    return widest;
}

/* Quickselect: moves the least `wanted` to the front. */
static nf_status select_least(nf_context *context, int worker, nf_ranked *items, int64_t count,
                              int64_t wanted) {
    while (wanted > 0 && wanted < count) {
        if (count > ITEMS_PER_POLL) NF_TRY(nf_progress_add(context, worker, 0));
        const int64_t below = nf_partition(items, count);
        const int64_t settled = wanted > below ? below + 1 : 0;
        count = settled ? count - settled : below;
        items += settled;
        wanted -= settled;
    }
    return NF_OK;
}

static nf_status cut(const tree *job, int worker, int64_t first, int64_t run) {
    nf_ranked *items = job->order + first;
    const int64_t count = nf_min(run, job->block->columns.count - first);
    if (count <= run / 2) return NF_OK;
    const int64_t axis = widest_axis(job, items, count);
    for (int64_t at = 0; at < count; at++)
        items[at].distance = coordinate(job, items[at].index, axis);
    return select_least(job->context, worker, items, count, run / 2);
}

/* A run that fits the cache is cut all the way down. */
static nf_status cut_run(void *argument, int64_t task, int worker) {
    const tree *job = argument;
    const int64_t first = task * job->run;
    const int64_t shortest = job->run > ITEMS_PER_TASK ? job->run : 2 * (int64_t)FAN;
    for (int64_t run = job->run; run >= shortest; run /= 2)
        for (int64_t at = first; at < first + job->run; at += run)
            NF_TRY(cut(job, worker, at, run));
    return NF_OK;
}

static int64_t place_of(const tree *job, int64_t item, int64_t axis) {
    return (item / FAN * job->width + axis) * FAN + item % FAN;
}

static void fill_point(const tree *job, int64_t item, int64_t from) {
    const level *points = job->levels;
    const int64_t position = job->order[from].index;
    points->least_index[item] = job->block->columns.first_index + position;
    for (int64_t axis = 0; axis < job->width; axis++)
        nf_set_real(points->lower, job->dtype, place_of(job, item, axis),
                    coordinate(job, position, axis));
}

static void fill_box(const tree *job, const level *boxes, int64_t item, int64_t node) {
    const level *below = boxes - 1;
    boxes->least_index[item] = INT64_MAX;
    for (int64_t at = node * FAN; at < (node + 1) * FAN; at++)
        boxes->least_index[item] = nf_min(boxes->least_index[item], below->least_index[at]);
    for (int64_t axis = 0; axis < job->width; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (int64_t at = place_of(job, node * FAN, axis), end = at + FAN; at < end; at++) {
            const double lower = nf_get_real(below->lower, job->dtype, at);
            const double upper = nf_get_real(below->upper, job->dtype, at);
            low = lower < low ? lower : low;
            high = upper > high ? upper : high;
        }
        nf_set_real(boxes->lower, job->dtype, place_of(job, item, axis), low);
        nf_set_real(boxes->upper, job->dtype, place_of(job, item, axis), high);
    }
}

/* Fills part of the top level so far. Its last node repeats its last child. */
static nf_status fill_items(void *argument, int64_t task, int worker) {
    (void)worker;
    const tree *job = argument;
    const level *top = &job->levels[job->height];
    const int64_t end = nf_min((task + 1) * ITEMS_PER_TASK, nf_round_up(top->count, FAN));
    for (int64_t item = task * ITEMS_PER_TASK; item < end; item++) {
        if (job->height == 0)
            fill_point(job, item, nf_min(item, top->count - 1));
        else
            fill_box(job, top, item, nf_min(item, top->count - 1));
    }
    return NF_OK;
}

static nf_status build(nf_context *context, tree *job, int workers) {
    const int64_t points = job->block->columns.count;
    NF_TRY(nf_alloc(context, NF_CPU, points, sizeof *job->order, "a tree", &job->order));
    for (int64_t at = 0; at < points; at++) job->order[at].index = at;
    for (job->run = ITEMS_PER_TASK; job->run < points;) job->run *= 2;
    for (; job->run >= ITEMS_PER_TASK; job->run /= 2)
        NF_TRY(nf_parallel_for(context, workers, nf_ceil_div(points, job->run), cut_run, job));

    for (int64_t count = points; count > 1; count = nf_ceil_div(count, FAN), job->height++) {
        level *top = &job->levels[job->height];
        const int64_t nodes = nf_ceil_div(count, FAN);
        top->count = count;
        NF_TRY(nf_alloc(context, NF_CPU, nodes, (size_t)job->node_bytes, "a tree", &top->lower));
        top->upper = top->lower;
        if (job->height > 0)
            NF_TRY(
                nf_alloc(context, NF_CPU, nodes, (size_t)job->node_bytes, "a tree", &top->upper));
        NF_TRY(
            nf_alloc(context, NF_CPU, nodes * FAN, sizeof(int64_t), "a tree", &top->least_index));
        NF_TRY(
            nf_parallel_for(context, workers, nf_ceil_div(count, ITEMS_PER_TASK), fill_items, job));
    }
    return NF_OK;
}

/* ---- Searching ---- */

static nf_ranked nearest_possible(const tree *job, double sum, int64_t least_index) {
    if (!job->margin.root) return (nf_ranked){sum, least_index};
    return (nf_ranked){job->dtype == NF_FLOAT32 ? sqrtf((float)sum) : sqrt(sum), least_index};
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MOST_LEVELS deep */
static void visit(const tree *job, workspace *self, const level *here, int64_t node) {
    const nf_boxes boxes = {here->lower + node * job->node_bytes,
                            here->upper + node * job->node_bytes};
    const int64_t *least_index = here->least_index + node * FAN;
    double sums[FAN];
    self->pace.work += job->width;
    if (!job->kernels->measure(job->block->measure->absolute, job->width, self->query, boxes,
                               self->cutoff, sums))
        return;
    int open[FAN] = {0}, count = 0;
    for (int child = 0; child < nf_min(FAN, here->count - node * FAN); child++) {
        open[count] = child;
        count += sums[child] <= self->cutoff;
    }
    if (here == job->levels) {
        for (int at = 0; at < count; at++)
            nf_topk_offer(&self->list,
                          nearest_possible(job, sums[open[at]], least_index[open[at]]));
        nf_topk_merge(&self->list);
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
    const tree *job = argument;
    const nf_series_set *rows = &job->block->rows;
    workspace *self = &job->workspaces[worker];
    const int64_t first = job->first_query + task * QUERIES_PER_TASK;
    for (int64_t at = first; at < nf_min(first + QUERIES_PER_TASK, job->end_query); at++) {
        self->query = nf_span_at(rows, at).values;
        nf_topk_begin(&self->list, nf_set_slot(rows, at).index);
        self->cutoff = nf_cutoff(&job->margin, self->list.kth.distance);
        visit(job, self, &job->levels[job->height - 1], 0);
        NF_TRY(nf_pace_add(&self->pace, 0, (double)job->block->columns.count));
    }
    return NF_OK;
}

static nf_status search(nf_context *context, tree *job, int workers, int64_t first, int64_t end) {
    job->first_query = first;
    job->end_query = end;
    return nf_parallel_for(context, workers, nf_ceil_div(end - first, QUERIES_PER_TASK),
                           search_some, job);
}

static nf_status search_while_it_pays(nf_context *context, tree *job, int workers,
                                      const nf_topk_lists *nearest, int64_t *served) {
    enum { TRIED = 64 };
    const nf_pair_block *block = job->block;
    NF_TRY(nf_alloc(context, NF_CPU, workers, sizeof(workspace), "a tree", &job->workspaces));
    for (int worker = 0; worker < workers; worker++) {
        workspace *self = &job->workspaces[worker];
        self->list = (nf_topk){nearest, self->batch, .batch_size = FAN};
        self->pace = (nf_pace){.context = context, .worker = worker};
    }
    *served = nf_min(TRIED, block->rows.count);
    NF_TRY(search(context, job, workers, 0, *served));
    int64_t nodes = 0;
    for (int worker = 0; worker < workers; worker++)
        nodes += job->workspaces[worker].pace.work / job->width;
    /* What the other methods get through in the time of one node. */
    const int64_t pairs_per_node = block->measure->absolute ? 2 * FAN : 8 * FAN;
    if (nodes * pairs_per_node > *served * (block->columns.count + 256 * nearest->k)) return NF_OK;
    NF_TRY(search(context, job, workers, *served, block->rows.count));
    *served = block->rows.count;
    return NF_OK;
}

nf_status nf_search_tree(nf_context *context, const nf_pair_block *block,
                         const nf_topk_lists *nearest, int64_t *served_rows) {
    const nf_pair_measure *measure = block->measure;
    const int64_t length = block->columns.longest, points = block->columns.count;
    const int64_t width = length * measure->channels;
    tree job = {
        .context = context,
        .block = block,
        .kernels = nf_box_kernels_for(context->isa, measure->dtype),
        .dtype = measure->dtype,
        .width = width,
        .node_bytes = FAN * width * (int64_t)nf_real_size(measure->dtype),
        .margin = nf_margin_for(measure, length, length),
    };
    const double seconds = 0.2e-6 * (double)points + 2e-6 * (double)block->rows.count;
    const int workers = nf_workers_for(context, NF_MAX_THREADS, seconds);
    const double bytes_per_point = 1.2 * (double)job.node_bytes / FAN + 2 * sizeof(nf_ranked);
    *served_rows = 0;
    if (!nf_memory_fits(context, NF_CPU,
                        (double)(points + 4 * (int64_t)FAN) * bytes_per_point +
                            (double)workers * sizeof(workspace)))
        return NF_OK;
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(build(context, &job, workers));
    NF_TRY(search_while_it_pays(context, &job, workers, nearest, served_rows));
    nf_scope_close(context, scope);
    return NF_OK;
}
