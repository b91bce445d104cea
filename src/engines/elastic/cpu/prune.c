/* Neighbours with pruning. Whether it pays depends on the values, so it is tried on a few queries,
 * and the rest are measured in full if it does not. */

#include "core/memory.h"
#include "core/threads.h"
#include "engines/elastic/cpu/cascade.h"
#include "engines/elastic/cpu/ops.h"
#include "engines/elastic/cpu/points.h"
#include "engines/elastic/cpu/sweep.h"

static bool are_points(const nf_dtw_measure *measure, const nf_source *x, const nf_source *y) {
    return measure->radius == 0 && x->shortest == y->longest && x->longest == y->shortest;
}

bool nf_dtw_cpu_has_sure_tree(const nf_dtw_measure *measure, const nf_source *x, const nf_source *y,
                              int64_t k) {
    const int64_t width = y->longest * measure->channels;
    return are_points(measure, x, y) && width <= 4 &&
           nf_tree_may_pay(measure, x->count, y->count, width, k);
}

bool nf_dtw_cpu_prefers_pruning(const nf_dtw_measure *measure, const nf_source *x,
                                const nf_source *y, int64_t k) {
    enum { LEAST_CELLS = 400, LEAST_CELLS_PER_ROW = 4, LEAST_CANDIDATES = 64, LARGEST_K = 256 };
    enum { CANDIDATES_PER_NEIGHBOR = 16 };

    const int64_t n = x->samples / x->count, m = y->samples / y->count;
    if (are_points(measure, x, y))
        return nf_tree_may_pay(measure, x->count, y->count, n * measure->channels, k) ||
               nf_screen_may_pay(measure, x->count, y->count, n * measure->channels, k);
    const double cells = nf_dtw_cells(measure->radius, n, m);
    /* With open ends, nearly every stretch of y is a good start, so bounds are weak. */
    return !measure->open_ends && cells >= LEAST_CELLS &&
           cells >= LEAST_CELLS_PER_ROW * (double)nf_max(n, m) && k <= LARGEST_K &&
           y->count >= nf_max(LEAST_CANDIDATES, CANDIDATES_PER_NEIGHBOR * k);
}

/* ---- Without pruning ---- */

/* With `upper`, rows and columns are one set. */
static nf_status measure_all(nf_context *context, const nf_dtw_measure *measure,
                             const nf_series_set *rows, const nf_series_set *columns, bool upper,
                             const nf_dtw_nearest *nearest) {
    if (rows->count == 0 || columns->count == 0) return NF_OK;
    const size_t size = nf_real_size(measure->dtype);
    int64_t pairs = NF_CPU_BLOCK_PAIRS;
    while (pairs > 1 && !nf_memory_fits(context, NF_CPU, 4 * (double)pairs * (double)size))
        pairs /= 4;
    const int64_t height = nf_min(rows->count, (int64_t)sqrt((double)pairs));
    const int64_t width = upper ? height : nf_min(columns->count, pairs / height);

    const nf_scope scope = nf_scope_open(context);
    nf_dtw_block block = {.measure = measure, .mirrored = upper};
    NF_TRY(
        nf_alloc(context, NF_CPU, height * width, size, "a block of distances", &block.distances));
    for (int64_t i = 0; i < rows->count; i += height) {
        for (int64_t j = upper ? i : 0; j < columns->count; j += width) {
            block.rows = nf_set_slice(rows, i, nf_min(height, rows->count - i));
            block.columns = nf_set_slice(columns, j, nf_min(width, columns->count - j));
            block.upper = upper && i == j;
            NF_TRY(nf_dtw_cpu_measure(context, &block));
            NF_TRY(nf_dtw_cpu_merge(context, &block, nearest));
        }
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

static bool is_symmetric(const nf_dtw_block *block, const nf_dtw_nearest *nearest) {
    return nearest->skip_self && block->rows.first_index == block->columns.first_index &&
           block->rows.count == block->columns.count;
}

static nf_status measure_rows_from(nf_context *context, const nf_dtw_block *block, int64_t first,
                                   const nf_dtw_nearest *nearest) {
    if (first == block->rows.count) return NF_OK;
    const nf_series_set rest = nf_set_slice(&block->rows, first, block->rows.count - first);
    if (!is_symmetric(block, nearest))
        return measure_all(context, block->measure, &rest, &block->columns, false, nearest);
    NF_TRY(measure_all(context, block->measure, &rest, &rest, true, nearest));
    if (first == 0) return NF_OK;
    const nf_series_set served = nf_set_slice(&block->rows, 0, first);
    return measure_all(context, block->measure, &rest, &served, false, nearest);
}

/* ---- Among points ---- */

static nf_status prune_points(nf_context *context, const nf_dtw_block *block,
                              const nf_dtw_nearest *nearest) {
    const nf_dtw_measure *measure = block->measure;
    const int64_t queries = block->rows.count, candidates = block->columns.count;
    const int64_t width = block->rows.longest * measure->channels;
    int64_t served = 0, screened = 0;
    if (nf_tree_may_pay(measure, queries, candidates, width, nearest->k))
        NF_TRY(nf_search_tree(context, block, nearest, &served));
    if (!nf_screen_may_pay(measure, queries - served, candidates, width, nearest->k))
        return measure_rows_from(context, block, served, nearest);

    nf_dtw_block rest = *block;
    rest.rows = nf_set_slice(&block->rows, served, queries - served);
    NF_TRY(nf_screen(context, &rest, nearest, &screened));
    if (screened == candidates) return NF_OK;
    rest.columns = nf_set_slice(&block->columns, screened, candidates - screened);
    if (screened == 0) return measure_rows_from(context, block, served, nearest);
    if (is_symmetric(block, nearest) && screened >= served) {
        NF_TRY(measure_all(context, measure, &rest.columns, &rest.columns, true, nearest));
        rest.rows = nf_set_slice(&block->rows, served, screened - served);
    }
    return measure_all(context, measure, &rest.rows, &rest.columns, false, nearest);
}

/* ---- By the bounds of DTW ---- */

typedef struct search {
    nf_context *context;
    const nf_dtw_block *block;
    nf_evaluators meters;
    nf_cascade *sieves; /* NULL if there is no room for them */
    atomic_bool locks[NF_CASCADE_LOCKS];

    /* A task takes a tile of queries through a range of candidates. */
    int64_t first_query, end_query, queries_per_tile, tiles, candidates_per_range;
} search;

static int64_t median_length(const nf_series_set *set) {
    return nf_set_slot(set, set->count / 2).length;
}

static nf_status open_sieves(search *job, const nf_dtw_nearest *nearest) {
    enum { LARGEST_CHUNK = 4096, SMALLEST_CHUNK = 64, SIDES_PER_CORNER = 16 };
    nf_context *context = job->context;
    const nf_dtw_block *block = job->block;
    const nf_dtw_measure *measure = block->measure;
    const int workers = job->meters.workers;
    const double cells =
        nf_dtw_cells(measure->radius, median_length(&block->rows), median_length(&block->columns));
    nf_cascade sieve = {
        .block = block,
        .kernels = nf_bound_kernels_for(context->isa, measure->dtype),
        .meter = nf_evaluator_of(&job->meters, 0),
        .list = {nearest, measure->dtype, .batch_size = nf_min(nearest->k, NF_MOST_LANES)},
        .locks = job->locks,
        .margin = nf_margin_for(measure, block->rows.longest, block->columns.longest),
        .corner = nf_max(1, nf_min(NF_LARGEST_CORNER, (int64_t)(sqrt(cells) / SIDES_PER_CORNER))),
        .largest_chunk = nf_min(LARGEST_CHUNK, nf_round_up(block->columns.count, SMALLEST_CHUNK)),
    };
    if (sieve.meter->x_room < block->rows.longest || sieve.meter->y_room < block->columns.longest)
        return NF_OK;
    int64_t bytes = nf_cascade_lay_out(&sieve, NULL);
    while (!nf_memory_fits(context, NF_CPU, workers * ((double)bytes + sizeof sieve))) {
        if (sieve.largest_chunk == SMALLEST_CHUNK) return NF_OK;
        sieve.largest_chunk = nf_round_up(sieve.largest_chunk / 2, SMALLEST_CHUNK);
        bytes = nf_cascade_lay_out(&sieve, NULL);
    }
    char *memory;
    NF_TRY(nf_alloc(context, NF_CPU, workers, (size_t)bytes, "lower bounds", &memory));
    NF_TRY(nf_alloc(context, NF_CPU, workers, sizeof sieve, "lower bounds", &job->sieves));
    for (int worker = 0; worker < workers; worker++) {
        sieve.meter = nf_evaluator_of(&job->meters, worker);
        (void)nf_cascade_lay_out(&sieve, memory + worker * bytes);
        job->sieves[worker] = sieve;
    }
    return NF_OK;
}

static nf_status sift_tile(void *argument, int64_t task, int worker) {
    const search *job = argument;
    const int64_t query = job->first_query + task % job->tiles * job->queries_per_tile;
    const int64_t first = task / job->tiles * job->candidates_per_range;
    return nf_cascade_run(&job->sieves[worker], query,
                          nf_min(job->queries_per_tile, job->end_query - query), first,
                          nf_min(first + job->candidates_per_range, job->block->columns.count));
}

/* Full tiles share the most packing, so many candidates are split before the queries are. */
static nf_status sift(search *job, int64_t first_query, int64_t end_query) {
    enum { TASKS_PER_WORKER = 6, SHORTEST_RANGE = 2048 };
    const int workers = job->meters.workers;
    const int64_t queries = end_query - first_query, candidates = job->block->columns.count;
    const int64_t tasks = workers > 1 ? (int64_t)workers * TASKS_PER_WORKER : 1;
    const int64_t full_tiles = nf_ceil_div(queries, job->meters.lanes);
    const int64_t ranges =
        nf_max(1, nf_min(nf_ceil_div(tasks, full_tiles), candidates / SHORTEST_RANGE));
    job->first_query = first_query;
    job->end_query = end_query;
    job->queries_per_tile = nf_max(1, nf_min(job->meters.lanes, queries * ranges / tasks));
    job->tiles = nf_ceil_div(queries, job->queries_per_tile);
    job->candidates_per_range = nf_ceil_div(candidates, ranges);
    return nf_parallel_for(job->context, workers,
                           job->tiles * nf_ceil_div(candidates, job->candidates_per_range),
                           sift_tile, job);
}

static double cost_in_full(const nf_dtw_block *block, int lanes, int64_t queries, int64_t length) {
    return (double)queries * (double)nf_ceil_div(block->columns.count, lanes) *
           nf_lanes_cost(block->measure, lanes, length, median_length(&block->columns));
}

/* Sifts the first queries, and the others if that paid. Tells how many it served. */
static nf_status sift_while_it_pays(search *job, const nf_dtw_nearest *nearest, int64_t *served) {
    enum { FEWEST_TRIED = 4, QUERIES_PER_TRIED_ONE = 64, MOST_TRIED = 128 };
    const nf_dtw_block *block = job->block;
    const int64_t queries = block->rows.count;
    const int64_t wanted =
        nf_min(MOST_TRIED, nf_max(FEWEST_TRIED, queries / QUERIES_PER_TRIED_ONE));
    *served = nf_min(queries, nf_max(wanted, nf_min(job->meters.workers, queries / 8)));
    NF_TRY(sift(job, 0, *served));

    double cost = 0;
    for (int worker = 0; worker < job->meters.workers; worker++)
        cost += (double)nf_evaluator_of(&job->meters, worker)->pairs.pace.work;
    const double in_full = cost_in_full(block, job->meters.lanes, *served,
                                        nf_set_slot(&block->rows, *served / 2).length);
    /* In full, a symmetric block measures half of its pairs. */
    const double break_even = is_symmetric(block, nearest) ? 0.4 : 0.8;
    if (*served == queries || cost > break_even * in_full) return NF_OK;
    NF_TRY(sift(job, *served, queries));
    *served = queries;
    return NF_OK;
}

nf_status nf_dtw_cpu_prune(nf_context *context, const nf_dtw_block *block,
                           const nf_dtw_nearest *nearest) {
    const nf_dtw_measure *measure = block->measure;
    if (nf_dtw_is_diagonal(measure, &block->rows, &block->columns) && !block->columns.slots)
        return prune_points(context, block, nearest);
    const int lanes = nf_lane_kernels_for(context->isa, measure->dtype)->lanes;
    const double cost = cost_in_full(block, lanes, block->rows.count, median_length(&block->rows));
    const double typical_share_left = 0.25;
    const int workers = nf_workers_for(
        context, NF_MAX_THREADS, nf_cost_in_seconds(context, measure, typical_share_left * cost));

    search job = {.context = context, .block = block};
    int64_t served = 0;
    const nf_scope scope = nf_scope_open(context);
    /* Too few pairs to give each worker a task are better shared out in full. */
    if (block->rows.count * nf_max(1, block->columns.count / 2048) * 4 >= workers) {
        NF_TRY(nf_evaluators_open(context, measure, block->rows.longest, block->columns.longest,
                                  true, workers, 0, &job.meters));
        NF_TRY(open_sieves(&job, nearest));
    }
    if (job.sieves) NF_TRY(sift_while_it_pays(&job, nearest, &served));
    nf_scope_close(context, scope);
    return measure_rows_from(context, block, served, nearest);
}
