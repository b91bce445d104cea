/* Building a k-d tree. A run is cut across its widest axis by a counting sort of the coordinate,
 * rounded to a bin. The boxes are then taken from the points, so a cut need not be exact. */
#include "engines/nearest/cpu/tree.h"

#include "core/memory.h"
#include "core/progress.h"
#include "core/threads.h"

enum { FAN = NF_TREE_FAN, ITEMS_PER_TASK = 4096, ITEMS_PER_POLL = 1 << 16, MOST_BINS = 256 };

typedef struct builder {
    nf_context *context;
    const nf_series_set *points;
    const nf_box_kernels *kernels;
    nf_kd_tree *tree;
    int workers, own_worker; /* the second polls if there is only one */
    int64_t *order, *sorted; /* positions */
    uint8_t *bins;
    int64_t run; /* what the present loop cuts */
    int level;   /* or fills */
} builder;

/* ---- Ordering ---- */

typedef struct extent {
    int64_t axis;
    double low, high;
} extent;

static double coordinate(const builder *job, int64_t position, int64_t axis) {
    return nf_get_real(job->points->values, job->tree->dtype, position * job->tree->width + axis);
}

static extent extent_of(const builder *job, const int64_t *items, int64_t count, int64_t step,
                        int64_t axis) {
    extent along = {axis, INFINITY, -INFINITY};
    for (int64_t at = 0; at < count; at += step) {
        const double value = coordinate(job, items[at], axis);
        along.low = value < along.low ? value : along.low;
        along.high = value > along.high ? value : along.high;
    }
    return along;
}

/* Of every `step`th item. */
static extent widest_extent(const builder *job, const int64_t *items, int64_t count, int64_t step) {
    extent widest = extent_of(job, items, count, step, 0);
    for (int64_t axis = 1; axis < job->tree->width; axis++) {
        const extent along = extent_of(job, items, count, step, axis);
        if (along.high - along.low > widest.high - widest.low) widest = along;
    }
    return widest;
}

/* A stable sort, which leaves equal points in the order of their indices. `ends` gets the bins'. */
static void sort_into_bins(const builder *job, int64_t first, int64_t count, extent along, int bins,
                           int64_t *ends) {
    enum { BATCH = 512 };
    int64_t *restrict items = job->order + first, *restrict sorted = job->sorted + first;
    uint8_t *restrict bin_of = job->bins + first;
    /* The outer bins take what lies outside the extent. */
    const double scale = fmin((bins - 3) / (along.high - along.low), 1e300), last = bins - 1;
    memset(ends, 0, (size_t)bins * sizeof *ends);
    for (int64_t done = 0; done < count; done += BATCH) {
        /* A loop of nothing but loads keeps the most of them in flight. */
        const int64_t size = nf_min(BATCH, count - done);
        double values[BATCH];
        for (int64_t at = 0; at < size; at++)
            values[at] = coordinate(job, items[done + at], along.axis);
        for (int64_t at = 0; at < size; at++) {
            double place = (values[at] - along.low) * scale + 1;
            place = place > 0 ? place : 0; /* also for NaN, after an overflow */
            values[at] = place < last ? place : last;
        }
        for (int64_t at = 0; at < size; at++) bin_of[done + at] = (uint8_t)(int)values[at];
    }
    for (int64_t at = 0; at < count; at++) ends[bin_of[at]]++;
    for (int64_t bin = 0, start = 0; bin < bins; bin++) {
        const int64_t size = ends[bin];
        ends[bin] = start;
        start += size;
    }
    for (int64_t at = 0; at < count; at++) sorted[ends[bin_of[at]]++] = items[at];
    memcpy(items, sorted, (size_t)count * sizeof *items);
}

/* Orders the items closely enough to be cut at each multiple of `part`. A crowded bin that a cut
 * goes through is sorted again, by its own extent. */
/* NOLINTNEXTLINE(misc-no-recursion): at most MOST_DEPTH deep */
static nf_status cut(const builder *job, int worker, int64_t first, int64_t count, int64_t part,
                     int depth) {
    enum { SAMPLES = 24, MOST_DEPTH = 4, LEAST_CROWD = 6 };
    if (count > ITEMS_PER_POLL) NF_TRY(nf_progress_add(job->context, worker, 0));
    const int64_t step = depth > 0 ? 1 : (count / SAMPLES) | 1;
    const extent along = widest_extent(job, job->order + first, count, step);
    if (along.low == along.high && step == 1) return NF_OK;
    const int bins = (int)nf_min(MOST_BINS, count + 4);
    int64_t ends[MOST_BINS];
    sort_into_bins(job, first, count, along, bins, ends);
    if (depth == MOST_DEPTH) return NF_OK;
    for (int64_t at = part - first % part; at < count;) {
        int low = 0;
        for (int span = bins; span > 1; span -= span / 2)
            low += ends[low + span / 2 - 1] <= at ? span / 2 : 0;
        const int64_t start = low > 0 ? ends[low - 1] : 0, size = ends[low] - start;
        if (start < at && size > nf_max(LEAST_CROWD, part / 16))
            NF_TRY(cut(job, worker, first + start, size, part, depth + 1));
        while (at < ends[low]) at += part;
    }
    return NF_OK;
}

/* Four parts a pass halve the time to build. Short runs make the boxes that are met most, and two
 * parts keep those nearer to cubes. */
static int64_t part_of(const builder *job, int64_t run) {
    return run > (int64_t)FAN * FAN && job->tree->width <= 4 ? run / 4 : run / 2;
}

/* A run that fits the cache is cut all the way down. */
static nf_status cut_run(void *argument, int64_t task, int worker) {
    const builder *job = argument;
    const int64_t first = task * job->run, end = nf_min(first + job->run, job->points->count);
    const int64_t shortest = job->run > ITEMS_PER_TASK ? job->run : 2 * (int64_t)FAN;
    for (int64_t run = job->run; run >= shortest; run = part_of(job, run))
        for (int64_t at = first; at + part_of(job, run) < end; at += run)
            NF_TRY(cut(job, worker, at, nf_min(run, end - at), part_of(job, run), 0));
    return NF_OK;
}

/* ---- Filling the levels ---- */

static int64_t place_of(const nf_kd_tree *tree, int64_t item) {
    return item / FAN * tree->width * FAN + item % FAN;
}

static void fill_point(const builder *job, int64_t item, int64_t from) {
    const nf_kd_tree *tree = job->tree;
    const int64_t position = job->order[from], place = place_of(tree, item);
    const int64_t later = job->order[nf_min(from + 2 * (int64_t)FAN, job->points->count - 1)];
    __builtin_prefetch((const char *)job->points->values + later * (tree->node_bytes / FAN));
    tree->levels->least_index[item] = job->points->first_index + position;
    for (int64_t axis = 0; axis < tree->width; axis++)
        nf_set_real(tree->levels->lower, tree->dtype, place + axis * FAN,
                    coordinate(job, position, axis));
}

static void fill_box(const builder *job, int64_t item, int64_t node) {
    const nf_kd_tree *tree = job->tree;
    const nf_tree_level *boxes = &tree->levels[job->level], *below = boxes - 1;
    int64_t least = INT64_MAX;
    for (int64_t at = node * FAN; at < (node + 1) * FAN; at++)
        least = nf_min(least, below->least_index[at]);
    boxes->least_index[item] = least;
    const int64_t offset = place_of(tree, item) * (int64_t)nf_real_size(tree->dtype);
    job->kernels->enclose(tree->width, nf_tree_children(tree, below, node), boxes->lower + offset,
                          boxes->upper + offset);
}

static nf_status fill_items(void *argument, int64_t task, int worker) {
    (void)worker;
    const builder *job = argument;
    const int64_t count = job->tree->levels[job->level].count;
    const int64_t end = nf_min((task + 1) * ITEMS_PER_TASK, nf_round_up(count, FAN));
    for (int64_t item = task * ITEMS_PER_TASK; item < end; item++) {
        if (job->level == 0)
            fill_point(job, item, nf_min(item, count - 1));
        else
            fill_box(job, item, nf_min(item, count - 1));
    }
    return NF_OK;
}

/* ---- The whole ---- */

static void *take(char *memory, int64_t *used, int64_t bytes) {
    void *taken = memory ? memory + *used : NULL;
    *used += nf_round_up(bytes, NF_ALIGNMENT);
    return taken;
}

/* Shares out `memory`, which may be NULL, and returns its size. */
static int64_t lay_out(builder *job, char *memory) {
    const nf_series_set *points = job->points;
    const int64_t width = points->longest * points->channels, index_bytes = sizeof(int64_t);
    nf_kd_tree *tree = job->tree;
    *tree = (nf_kd_tree){points->dtype, width, FAN * width * (int64_t)nf_real_size(points->dtype),
                         .height = 0};
    int64_t used = 0, count = points->count;
    job->order = take(memory, &used, count * index_bytes);
    job->bins = take(memory, &used, count * (int64_t)sizeof *job->bins);
    do {
        nf_tree_level *level = &tree->levels[tree->height];
        level->count = count;
        count = nf_ceil_div(count, FAN);
        level->lower = level->upper = take(memory, &used, count * tree->node_bytes);
        if (tree->height++ > 0) level->upper = take(memory, &used, count * tree->node_bytes);
        level->least_index = take(memory, &used, count * FAN * index_bytes);
    } while (count > 1);
    job->sorted = tree->levels->least_index;
    return used;
}

static nf_status run_tasks(builder *job, int64_t count, nf_task task) {
    if (job->workers > 1) return nf_parallel_for(job->context, job->workers, count, task, job);
    for (int64_t at = 0; at < count; at++) {
        NF_TRY(task(job, at, job->own_worker));
        NF_TRY(nf_progress_add(job->context, job->own_worker, 0));
    }
    return NF_OK;
}

static nf_status build(builder *job, void *memory) {
    const int64_t points = job->points->count;
    job->kernels = nf_box_kernels_for(job->context->isa, job->points->dtype);
    lay_out(job, memory);
    for (int64_t at = 0; at < points; at++) job->order[at] = at;
    for (job->run = ITEMS_PER_TASK; job->run < points;) job->run *= 4;
    for (; job->run >= ITEMS_PER_TASK; job->run = part_of(job, job->run))
        NF_TRY(run_tasks(job, nf_ceil_div(points, job->run), cut_run));
    for (job->level = 0; job->level < job->tree->height; job->level++)
        NF_TRY(run_tasks(job, nf_ceil_div(job->tree->levels[job->level].count, ITEMS_PER_TASK),
                         fill_items));
    return NF_OK;
}

int64_t nf_tree_bytes(const nf_series_set *points) {
    nf_kd_tree tree;
    return lay_out(&(builder){.points = points, .tree = &tree}, NULL);
}

void nf_tree_open(const nf_series_set *points, void *memory, nf_kd_tree *tree) {
    (void)lay_out(&(builder){.points = points, .tree = tree}, memory);
}

nf_status nf_tree_build_at(nf_context *context, const nf_series_set *points, int workers,
                           void *memory, nf_kd_tree *tree) {
    return build(&(builder){context, points, .tree = tree, .workers = workers}, memory);
}

nf_status nf_tree_build(nf_context *context, const nf_series_set *points, int workers,
                        nf_kd_tree *tree) {
    void *memory;
    NF_TRY(nf_alloc(context, NF_CPU, nf_tree_bytes(points), 1, "a tree", &memory));
    return nf_tree_build_at(context, points, workers, memory, tree);
}

nf_status nf_tree_build_in(nf_context *context, const nf_series_set *points, int worker,
                           void *memory, nf_kd_tree *tree) {
    return build(&(builder){context, points, .tree = tree, .workers = 1, .own_worker = worker},
                 memory);
}
