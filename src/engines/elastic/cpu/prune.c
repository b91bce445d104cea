/* Neighbours through the lower-bound cascade. Whether that pays depends on the values, so it is
 * tried on a few queries first. */
#include "core/memory.h"
#include "core/threads.h"
#include "engines/elastic/cpu/cascade.h"
#include "engines/elastic/cpu/sweep.h"

typedef struct search {
    nf_context *context;
    const nf_pair_block *block;
    bool is_symmetric;
    nf_evaluators evaluators;
    nf_cascade *cascades; /* NULL if there is no room for them */
    atomic_bool locks[NF_CASCADE_LOCKS];

    /* A task takes a tile of queries through a range of candidates. */
    int64_t first_query, end_query, queries_per_tile, tiles, candidates_per_range;
} search;

static int64_t median_length(const nf_series_set *set) {
    return nf_set_slot(set, set->count / 2).length;
}

static nf_status open_cascades(search *job, const nf_topk_lists *nearest) {
    enum { LARGEST_CHUNK = 4096, SMALLEST_CHUNK = 64, SIDES_PER_CORNER = 16 };
    nf_context *context = job->context;
    const nf_pair_block *block = job->block;
    const nf_pair_measure *measure = block->measure;
    const int workers = job->evaluators.workers;
    const double cells =
        nf_dtw_cells(measure->radius, median_length(&block->rows), median_length(&block->columns));
    nf_cascade cascade = {
        .block = block,
        .kernels = nf_bound_kernels_for(context->isa, measure->dtype),
        .dtw = nf_lane_kernels_for(context->isa, measure->dtype),
        .evaluator = nf_evaluator_of(&job->evaluators, 0),
        .list = {nearest, .batch_size = nf_min(nearest->k, NF_MOST_LANES)},
        .locks = job->locks,
        .margin = nf_margin_for(measure, block->rows.longest, block->columns.longest),
        .corner = nf_max(1, nf_min(NF_LARGEST_CORNER, (int64_t)(sqrt(cells) / SIDES_PER_CORNER))),
        .largest_chunk = nf_min(LARGEST_CHUNK, nf_round_up(block->columns.count, SMALLEST_CHUNK)),
    };
    if (cascade.evaluator->x_room < block->rows.longest ||
        cascade.evaluator->y_room < block->columns.longest)
        return NF_OK;
    int64_t bytes = nf_cascade_lay_out(&cascade, NULL);
    while (!nf_memory_fits(context, NF_CPU, workers * ((double)bytes + sizeof cascade))) {
        if (cascade.largest_chunk == SMALLEST_CHUNK) return NF_OK;
        cascade.largest_chunk = nf_round_up(cascade.largest_chunk / 2, SMALLEST_CHUNK);
        bytes = nf_cascade_lay_out(&cascade, NULL);
    }
    char *memory;
    NF_TRY(nf_alloc(context, NF_CPU, workers, (size_t)bytes, "lower bounds", &memory));
    NF_TRY(nf_alloc(context, NF_CPU, workers, sizeof cascade, "lower bounds", &job->cascades));
    for (int worker = 0; worker < workers; worker++) {
        cascade.evaluator = nf_evaluator_of(&job->evaluators, worker);
        (void)nf_cascade_lay_out(&cascade, memory + worker * bytes);
        job->cascades[worker] = cascade;
    }
    return NF_OK;
}

static nf_status run_tile(void *argument, int64_t task, int worker) {
    const search *job = argument;
    const int64_t query = job->first_query + task % job->tiles * job->queries_per_tile;
    const int64_t first = task / job->tiles * job->candidates_per_range;
    return nf_cascade_run(&job->cascades[worker], query,
                          nf_min(job->queries_per_tile, job->end_query - query), first,
                          nf_min(first + job->candidates_per_range, job->block->columns.count));
}

/* Full tiles share the most packing, so many candidates are split before the queries are. */
static nf_status run_cascades(search *job, int64_t first_query, int64_t end_query) {
    enum { TASKS_PER_WORKER = 6, SHORTEST_RANGE = 2048 };
    const int workers = job->evaluators.workers;
    const int64_t queries = end_query - first_query, candidates = job->block->columns.count;
    const int64_t tasks = workers > 1 ? (int64_t)workers * TASKS_PER_WORKER : 1;
    const int64_t full_tiles = nf_ceil_div(queries, job->evaluators.lanes);
    const int64_t ranges =
        nf_max(1, nf_min(nf_ceil_div(tasks, full_tiles), candidates / SHORTEST_RANGE));
    job->first_query = first_query;
    job->end_query = end_query;
    job->queries_per_tile = nf_max(1, nf_min(job->evaluators.lanes, queries * ranges / tasks));
    job->tiles = nf_ceil_div(queries, job->queries_per_tile);
    job->candidates_per_range = nf_ceil_div(candidates, ranges);
    return nf_parallel_for(job->context, workers,
                           job->tiles * nf_ceil_div(candidates, job->candidates_per_range),
                           run_tile, job);
}

static double cost_in_full(const nf_pair_block *block, int lanes, int64_t queries, int64_t length) {
    return (double)queries * (double)nf_ceil_div(block->columns.count, lanes) *
           nf_lanes_cost(block->measure, lanes, length, median_length(&block->columns));
}

/* Searches for the first queries, and the others if that paid. Tells how many it served. */
static nf_status search_while_it_pays(search *job, int64_t *served) {
    enum { FEWEST_TRIED = 4, QUERIES_PER_TRIED_ONE = 64, MOST_TRIED = 128 };
    const nf_pair_block *block = job->block;
    const int64_t queries = block->rows.count;
    const int64_t wanted =
        nf_min(MOST_TRIED, nf_max(FEWEST_TRIED, queries / QUERIES_PER_TRIED_ONE));
    *served = nf_min(queries, nf_max(wanted, nf_min(job->evaluators.workers, queries / 8)));
    NF_TRY(run_cascades(job, 0, *served));

    double cost = 0;
    for (int worker = 0; worker < job->evaluators.workers; worker++)
        cost += (double)nf_evaluator_of(&job->evaluators, worker)->pairs.pace.work;
    const double in_full = cost_in_full(block, job->evaluators.lanes, *served,
                                        nf_set_slot(&block->rows, *served / 2).length);
    /* In full, a symmetric block measures half of its pairs. */
    const double break_even = job->is_symmetric ? 0.4 : 0.8;
    if (*served == queries || cost > break_even * in_full) return NF_OK;
    NF_TRY(run_cascades(job, *served, queries));
    *served = queries;
    return NF_OK;
}

nf_status nf_search_cascade(nf_context *context, const nf_pair_block *block,
                            const nf_topk_lists *nearest, bool is_symmetric, int64_t *served_rows) {
    const nf_pair_measure *measure = block->measure;
    const int lanes = nf_lane_kernels_for(context->isa, measure->dtype)->lanes;
    const double cost = cost_in_full(block, lanes, block->rows.count, median_length(&block->rows));
    const double typical_share_left = 0.25;
    const int workers = nf_workers_for(
        context, NF_MAX_THREADS, nf_cost_in_seconds(context, measure, typical_share_left * cost));

    search job = {.context = context, .block = block, .is_symmetric = is_symmetric};
    *served_rows = 0;
    const nf_scope scope = nf_scope_open(context);
    /* Too few pairs to give each worker a task are better shared out in full. */
    if (block->rows.count * nf_max(1, block->columns.count / 2048) * 4 >= workers) {
        NF_TRY(nf_evaluators_open(context, measure, block->rows.longest, block->columns.longest,
                                  true, workers, 0, &job.evaluators));
        NF_TRY(open_cascades(&job, nearest));
    }
    if (job.cascades) NF_TRY(search_while_it_pays(&job, served_rows));
    nf_scope_close(context, scope);
    return NF_OK;
}
