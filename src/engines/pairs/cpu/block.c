/* Measuring a block: dealing its pairs to lanes and threads. */
#include "core/memory.h"
#include "core/threads.h"
#include "engines/elastic/cpu/evaluator.h"
#include "engines/elastic/cpu/sweep.h"
#include "engines/pairs/cpu/ops.h"

/* Enough tasks to even out the workers' ends, but none so long that its output leaves the cache. */
enum { TASKS_PER_WORKER = 32, MOST_RUNS_PER_TASK = 256 };
static const double LONGEST_TASK_SECONDS = 0.5e-3;

typedef struct block_job {
    nf_context *context;
    const nf_pair_block *block;
    int64_t pitch; /* between rows of distances */
    int lanes;
    int workers;
    double seconds; /* on one core */
    nf_evaluators evaluators;
    int64_t tasks;

    /* As a grid: each series of one side meets packed groups of the other. */
    bool packs_rows;
    const nf_series_set *singles, *grouped;
    int64_t singles_per_task, grouped_per_task;
    int64_t tiles_down, stride;

    /* As a list of pairs, row by row. */
    int64_t pairs, pairs_per_run, pairs_per_task;
} block_job;

static void *distance_at(const block_job *job, int64_t row, int64_t column) {
    return (char *)job->block->distances +
           (size_t)(row * job->pitch + column) * nf_real_size(job->block->measure->dtype);
}

static int64_t runs_per_task(const block_job *job, int64_t runs) {
    if (job->workers == 1) return MOST_RUNS_PER_TASK;
    const double tasks = fmax(job->workers * TASKS_PER_WORKER, job->seconds / LONGEST_TASK_SECONDS);
    return nf_max(1, nf_min(MOST_RUNS_PER_TASK, (int64_t)((double)runs / tasks)));
}

/* ---- As a grid ---- */

static nf_status measure_diagonals(const block_job *job, int64_t first_single, int count,
                                   const nf_group *group, void *distances, nf_pace *pace) {
    const nf_pair_measure *measure = job->block->measure;
    const int64_t pitch = job->pitch;
    const void *singles[NF_MOST_DIAGONALS];
    for (int at = 0; at < count; at++)
        singles[at] = nf_span_at(job->singles, first_single + at).values;
    const nf_diagonal_tile tile = {
        .measure = measure,
        .many = singles,
        .count = count,
        .group = group,
        .distances = distances,
        .many_stride = job->packs_rows ? 1 : pitch,
        .lane_stride = job->packs_rows ? pitch : 1,
        .progress_per_pair = 1,
    };
    return nf_diagonal_kernels_for(job->context->isa, measure->dtype)->measure(&tile, pace);
}

/* A group of short rows is read in turn, a piece of each, which the processor does not foresee. GCC
 * would drop a call that only prefetches. */
static inline __attribute__((always_inline)) void prefetch_group(const block_job *job,
                                                                 int64_t first) {
    enum { MOST_BYTES = 8192, FEW_SINGLES = 16 /* more hide the wait */ };
    const nf_series_set *set = job->grouped;
    if (job->singles->count > FEW_SINGLES || set->slots || first + job->lanes > set->count) return;
    const int64_t bytes =
        job->lanes * set->longest * set->channels * (int64_t)nf_real_size(set->dtype);
    if (bytes <= MOST_BYTES) nf_prefetch(nf_span_at(set, first).values, 0, bytes);
}

static nf_status measure_group(const block_job *job, int worker, int64_t first_single,
                               int64_t end_single, int64_t first, int64_t count, nf_pace *pace) {
    const nf_pair_block *block = job->block;
    const int64_t pitch = job->pitch, size = (int64_t)nf_real_size(block->measure->dtype);
    char *distances = job->packs_rows ? distance_at(job, first, first_single)
                                      : distance_at(job, first_single, first);
    if (!job->evaluators.memory) {
        nf_group group;
        nf_group_take(&group, job->grouped, first, count);
        prefetch_group(job, first + 2 * (int64_t)job->lanes);
        return measure_diagonals(job, first_single, (int)(end_single - first_single), &group,
                                 distances, pace);
    }
    /* Ragged lanes cost least as y, and only a directed measure tells x from y. */
    nf_evaluator *evaluator = nf_evaluator_of(&job->evaluators, worker);
    const int64_t single_stride = job->packs_rows ? 1 : pitch,
                  lane_stride = job->packs_rows ? pitch : 1;
    const bool grouped_is_x = job->packs_rows && block->measure->directed;
    nf_group_take(grouped_is_x ? &evaluator->pairs.x : &evaluator->pairs.y, job->grouped, first,
                  count);
    for (int64_t single = first_single; single < end_single; single++) {
        nf_group_take(grouped_is_x ? &evaluator->pairs.y : &evaluator->pairs.x, job->singles,
                      single, 1);
        if (!grouped_is_x && !job->singles->slots && evaluator->lanes->measure_each &&
            nf_evaluator_takes_lanes(evaluator))
            return evaluator->lanes->measure_each(&evaluator->pairs, end_single - single, distances,
                                                  single_stride, lane_stride);
        NF_TRY(nf_evaluator_run(evaluator, distances, lane_stride));
        distances += single_stride * size;
    }
    return NF_OK;
}

static nf_status measure_tile(void *argument, int64_t task, int worker) {
    const block_job *job = argument;
    const int64_t tile = job->tasks - 1 - task; /* the longest series first */
    const int64_t first_single =
        tile % job->tiles_down * job->stride % job->tiles_down * job->singles_per_task;
    const int64_t first_grouped = tile / job->tiles_down * job->grouped_per_task;
    const int64_t end_grouped = nf_min(job->grouped->count, first_grouped + job->grouped_per_task);
    nf_pace pace = {.context = job->context, .worker = worker};
    for (int64_t first = first_grouped; first < end_grouped; first += job->lanes) {
        const int64_t count = nf_min(job->lanes, end_grouped - first);
        const int64_t end_single =
            nf_min(first_single + job->singles_per_task,
                   job->block->upper ? first + count - 1 : job->singles->count);
        if (first_single < end_single)
            NF_TRY(measure_group(job, worker, first_single, end_single, first, count, &pace));
    }
    return nf_progress_add(job->context, worker, pace.progress);
}

static double share_of_lanes_used(int64_t count, int lanes) {
    return (double)count / (double)nf_round_up(count, lanes);
}

/* Returns the number of runs. */
static int64_t orient_grid(block_job *job) {
    const nf_pair_block *block = job->block;
    job->packs_rows = share_of_lanes_used(block->rows.count, job->lanes) >
                      1.1 * share_of_lanes_used(block->columns.count, job->lanes);
    job->singles = job->packs_rows ? &block->columns : &block->rows;
    job->grouped = job->packs_rows ? &block->rows : &block->columns;
    const int64_t groups = nf_ceil_div(job->grouped->count, job->lanes);
    if (!block->upper) return job->singles->count * groups;
    return (job->lanes * groups * (groups - 1)) / 2 + job->singles->count - groups;
}

static nf_status measure_as_grid(block_job *job, int64_t most_singles, int64_t runs) {
    job->singles_per_task = nf_min(job->singles->count, nf_min(most_singles, runs));
    job->grouped_per_task = runs / job->singles_per_task * job->lanes;
    job->tiles_down = nf_ceil_div(job->singles->count, job->singles_per_task);
    /* Tasks that run together stride apart, so that they do not wait for the same fresh page. */
    job->stride = job->singles->slots
                      ? 1
                      : nf_coprime_stride(job->tiles_down, job->tiles_down / job->workers);
    job->tasks = job->tiles_down * nf_ceil_div(job->grouped->count, job->grouped_per_task);
    return nf_parallel_for(job->context, job->workers, job->tasks, measure_tile, job);
}

/* ---- As a list ---- */

typedef struct pair {
    int64_t row, column;
} pair;

static pair next_pair(const nf_pair_block *block, pair at, int64_t steps) {
    if (!block->upper)
        return (pair){at.row + (at.column + steps) / block->columns.count,
                      (at.column + steps) % block->columns.count};
    if (at.column + steps < block->columns.count) return (pair){at.row, at.column + steps};
    const nf_pair_matrix triangle = {NULL, block->columns.count, true};
    const int64_t wanted = nf_pair_matrix_at(&triangle, at.row, at.column) + steps;
    int64_t low = at.row, high = block->rows.count - 1;
    while (low < high) {
        const int64_t middle = high - (high - low) / 2;
        if (nf_pair_matrix_at(&triangle, middle, middle + 1) <= wanted)
            low = middle;
        else
            high = middle - 1;
    }
    return (pair){low, low + 1 + wanted - nf_pair_matrix_at(&triangle, low, low + 1)};
}

static pair first_pair(const nf_pair_block *block) {
    return (pair){0, block->upper ? 1 : 0};
}

static nf_status measure_run(const block_job *job, nf_evaluator *evaluator, pair *at,
                             int64_t count) {
    const nf_pair_block *block = job->block;
    const size_t size = nf_real_size(block->measure->dtype);
    void *places[NF_MOST_LANES];
    nf_lane_distances distances;
    nf_group_clear(&evaluator->pairs.x);
    nf_group_clear(&evaluator->pairs.y);
    for (int64_t lane = 0; lane < count; lane++, *at = next_pair(block, *at, 1)) {
        nf_group_add(&evaluator->pairs.x, nf_span_at(&block->rows, at->row));
        nf_group_add(&evaluator->pairs.y, nf_span_at(&block->columns, at->column));
        places[lane] = distance_at(job, at->row, at->column);
    }
    NF_TRY(nf_evaluator_run(evaluator, &distances, 1));
    for (int64_t lane = 0; lane < count; lane++)
        memcpy(places[lane], (char *)&distances + (size_t)lane * size, size);
    return NF_OK;
}

static nf_status measure_stretch(void *argument, int64_t task, int worker) {
    const block_job *job = argument;
    const int64_t first = (job->tasks - 1 - task) * job->pairs_per_task;
    pair at = next_pair(job->block, first_pair(job->block), first);
    for (int64_t left = nf_min(job->pairs_per_task, job->pairs - first); left > 0;
         left -= job->pairs_per_run)
        NF_TRY(measure_run(job, nf_evaluator_of(&job->evaluators, worker), &at,
                           nf_min(left, job->pairs_per_run)));
    return NF_OK;
}

static nf_status measure_as_list(block_job *job, int64_t pairs_per_run) {
    job->pairs_per_run = pairs_per_run;
    job->pairs_per_task = pairs_per_run * runs_per_task(job, job->pairs / pairs_per_run);
    job->tasks = nf_ceil_div(job->pairs, job->pairs_per_task);
    return nf_parallel_for(job->context, job->workers, job->tasks, measure_stretch, job);
}

/* All threads share each pair in turn. */
static nf_status measure_in_turn(const block_job *job) {
    const nf_pair_block *block = job->block;
    const nf_pair_measure *measure = block->measure;
    void *borders;
    NF_TRY(nf_alloc(job->context, NF_CPU, block->rows.longest + block->columns.longest,
                    nf_real_size(measure->dtype), "rows of sums", &borders));
    const nf_sweeper sweeper = {.measure = measure, borders, .progress_per_pair = 1};
    pair at = first_pair(block);
    for (int64_t done = 0; done < job->pairs; done++, at = next_pair(block, at, 1)) {
        double distance;
        NF_TRY(nf_sweep_pair(job->context, &sweeper, nf_span_at(&block->rows, at.row),
                             nf_span_at(&block->columns, at.column), &distance));
        nf_set_real(distance_at(job, at.row, at.column), measure->dtype, 0, distance);
    }
    return NF_OK;
}

/* ---- Choosing ---- */

static int64_t mean_length(const nf_series_set *set) {
    if (set->shortest == set->longest) return set->longest;
    int64_t sum = 0;
    for (int64_t at = 0; at < set->count; at++) sum += set->slots[at].length;
    return sum / set->count;
}

static nf_status open_evaluators(block_job *job, bool swapped, bool in_lanes) {
    const nf_pair_block *block = job->block;
    const nf_series_set *x = swapped ? &block->columns : &block->rows;
    const nf_series_set *y = swapped ? &block->rows : &block->columns;
    NF_TRY(nf_evaluators_open(job->context, block->measure, x->longest, y->longest, in_lanes,
                              job->workers, 1, &job->evaluators));
    job->workers = job->evaluators.workers;
    return NF_OK;
}

static double time_for(const block_job *job, int64_t runs, double cost_per_run) {
    return (double)nf_ceil_div(runs, job->workers) * cost_per_run;
}

static nf_status measure_warped(block_job *job) {
    enum { GRID_SINGLES = 64, COST_PER_LISTED_PAIR = 20, COST_PER_PACKED_SAMPLE = 3 };
    const nf_pair_block *block = job->block;
    const nf_pair_measure *measure = block->measure;
    const int64_t n = mean_length(&block->rows), m = mean_length(&block->columns);
    const int64_t shorter = measure->directed ? n : nf_min(n, m), longer = n + m - shorter;
    const nf_sweep_plan sweep =
        nf_plan_sweep(nf_wave_kernels_of(job->context->isa, measure), shorter, longer,
                      nf_dtw_band(measure->radius, shorter, longer), measure);
    const double run = nf_lanes_cost(measure, job->lanes, n, m);
    const double listed_run = run + COST_PER_LISTED_PAIR * job->lanes +
                              (double)(COST_PER_PACKED_SAMPLE * (n + m) * measure->channels);
    const int64_t grid_runs = orient_grid(job), list_runs = nf_ceil_div(job->pairs, job->lanes);
    const double least_cost = fmin((double)list_runs * run, (double)job->pairs * sweep.cost);
    job->seconds = nf_cost_in_seconds(job->context, measure, least_cost);
    job->workers = nf_workers_for(
        job->context, nf_min(job->pairs, NF_MAX_THREADS) * sweep.most_workers, job->seconds);

    const bool even = block->rows.shortest == block->rows.longest &&
                      block->columns.shortest == block->columns.longest;
    const double as_grid = time_for(job, grid_runs, run);
    const double as_list = even ? time_for(job, list_runs, listed_run) : INFINITY;
    const double one_each = time_for(job, job->pairs, sweep.cost);
    /* A shared wavefront takes a while to fill and to drain. */
    const double sharing = (double)nf_min(job->workers, sweep.most_workers);
    const double in_turn = (double)job->pairs * sweep.cost / sharing *
                           (job->pairs == 1 ? 1 : 1.1 + sharing / (double)sweep.most_workers);
    const double best = fmin(fmin(as_grid, as_list), fmin(one_each, in_turn));
    if (best == in_turn) return measure_in_turn(job);
    if (best == as_grid) {
        NF_TRY(open_evaluators(job, job->packs_rows && !measure->directed, true));
        return measure_as_grid(job, GRID_SINGLES, runs_per_task(job, grid_runs));
    }
    job->workers = (int)nf_min(job->workers, job->pairs);
    NF_TRY(open_evaluators(job, false, best == as_list));
    return measure_as_list(job, best == as_list ? job->lanes : 1);
}

static nf_status measure_unwarped(block_job *job) {
    enum { BATCH = 8 };
    const nf_pair_measure *measure = job->block->measure;
    const int64_t runs = orient_grid(job), elements = job->block->rows.longest * measure->channels;
    /* A lone series cannot share the packing or hide the latency. */
    const double cost_per_element = job->singles->count < BATCH ? 4 : 0.6;
    const double cost = (double)runs * (cost_per_element * (double)elements + 10);
    job->workers =
        nf_workers_for(job->context, runs, nf_cost_in_seconds(job->context, measure, cost));
    return measure_as_grid(job, NF_MOST_DIAGONALS, BATCH * runs_per_task(job, runs / BATCH));
}

static nf_status measure_block(nf_context *context, const nf_pair_block *block, int64_t pitch) {
    const int64_t rows = block->rows.count;
    block_job job = {
        .context = context,
        .block = block,
        .pitch = pitch,
        .lanes = nf_lane_kernels_for(context->isa, block->measure->dtype)->lanes,
        .pairs = block->upper ? rows * (rows - 1) / 2 : rows * block->columns.count,
    };
    if (job.pairs == 0) return NF_OK;
    if (nf_pair_is_diagonal(block->measure, &block->rows, &block->columns))
        return measure_unwarped(&job);
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(measure_warped(&job));
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_pair_cpu_measure(nf_context *context, const nf_pair_block *block) {
    return measure_block(context, block, block->columns.count);
}

nf_status nf_pair_cpu_measure_in_place(nf_context *context, const nf_pair_block *block,
                                       const nf_pair_matrix *matrix) {
    const int64_t first =
        nf_pair_matrix_at(matrix, block->rows.first_index, block->columns.first_index);
    nf_pair_block placed = *block;
    placed.distances =
        (char *)matrix->distances + (size_t)first * nf_real_size(block->measure->dtype);
    NF_TRY(measure_block(context, &placed, matrix->columns));
    return block->mirrored ? nf_mirror_block(context, &placed, matrix) : NF_OK;
}
