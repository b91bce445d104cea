#include "engines/elastic/cpu/evaluator.h"

#include <float.h>

#include "core/memory.h"
#include "engines/elastic/cpu/sweep.h"

/* Rows of sums and samples longer than this leave the second-level cache. */
static const double CACHED_BYTES = 512e3;
static const double MOST_LANE_BYTES = 128e6; /* a worker */

/* Where the parts of an evaluator's memory start. */
typedef struct layout {
    int64_t borders, wave_scratch, x, y, row, end;
} layout;

typedef struct needs {
    int64_t border_bytes, wave_bytes, vector_bytes, channels, x_room, y_room;
    bool by_rule;
} needs;

static layout lay_out(const needs *need) {
    enum { PAGE = 4096 };
    const int64_t sample = need->channels * need->vector_bytes;
    layout at;
    at.borders = nf_round_up(sizeof(nf_evaluator), NF_ALIGNMENT);
    at.wave_scratch = nf_round_up(at.borders + need->border_bytes, NF_ALIGNMENT);
    at.x = at.y = at.row = at.end = nf_round_up(at.wave_scratch + need->wave_bytes, NF_ALIGNMENT);
    if (need->y_room == 0) return at;
    at.y = at.x + (need->x_room + NF_LANE_MARGIN) * sample;
    /* Loads of y stall behind stores of sums at the same place in another page. */
    int64_t gap = (need->y_room + NF_LANE_MARGIN) * sample + NF_LANE_MARGIN * need->vector_bytes;
    if (gap > PAGE / 2) gap = nf_round_up(gap - PAGE / 2, PAGE) + PAGE / 2;
    at.row = at.y + gap;
    const int64_t row =
        need->by_rule ? NF_RULE_ROWS * nf_max(need->x_room, need->y_room) : need->y_room;
    at.end = nf_round_up(at.row + (row + NF_LANE_MARGIN) * need->vector_bytes, NF_ALIGNMENT);
    return at;
}

/* Gives up long lanes, then workers, then all but the plain loop. False if nothing is left. */
static bool economize(needs *need, int *workers) {
    enum { SHORT = 256 };
    const int64_t longest = nf_max(need->x_room, need->y_room);
    if (longest > SHORT) {
        need->x_room = nf_min(need->x_room, longest / 2);
        need->y_room = nf_min(need->y_room, longest / 2);
    } else if (*workers > 1) {
        *workers /= 2;
    } else if (longest > 0) {
        need->x_room = need->y_room = 0;
    } else if (need->wave_bytes > 0 && !need->by_rule) {
        need->wave_bytes = 0;
    } else {
        return false;
    }
    return true;
}

nf_status nf_evaluators_open(nf_context *context, const nf_pair_measure *measure, int64_t x_longest,
                             int64_t y_longest, bool in_lanes, int workers,
                             double progress_per_pair, nf_evaluators *evaluators) {
    const nf_lane_kernels *lanes = nf_lane_kernels_of(context->isa, measure);
    const nf_wave_kernels *wave = nf_wave_kernels_of(context->isa, measure);
    const int64_t size = (int64_t)nf_real_size(measure->dtype), vector = lanes->lanes * size;
    const bool by_rule = measure->metric != NF_METRIC_DTW;
    const double affordable =
        MOST_LANE_BYTES / (double)((2 * measure->channels + (by_rule ? NF_RULE_ROWS : 1)) * vector);
    const int64_t room = in_lanes ? nf_min((int64_t)affordable, NF_LONGEST_LANE) : 0;
    needs need = {
        .border_bytes = (x_longest + y_longest) * size,
        .wave_bytes = wave->scratch_bytes(measure->channels),
        .vector_bytes = vector,
        .channels = measure->channels,
        .x_room = nf_min(x_longest, room),
        .y_room = nf_min(y_longest, room),
        .by_rule = by_rule,
    };
    layout at = lay_out(&need);
    while (!nf_memory_fits(context, NF_CPU, (double)at.end * workers) && economize(&need, &workers))
        at = lay_out(&need);

    *evaluators = (nf_evaluators){workers, lanes->lanes, NULL, at.end};
    NF_TRY(nf_alloc(context, NF_CPU, workers, (size_t)at.end, "rows of sums", &evaluators->memory));
    for (int worker = 0; worker < workers; worker++) {
        nf_evaluator *evaluator = nf_evaluator_of(evaluators, worker);
        char *memory = (char *)evaluator;
        *evaluator = (nf_evaluator){
            .pairs = {.measure = measure,
                      .x.packed = memory + at.x,
                      .y.packed = memory + at.y,
                      .row = memory + at.row,
                      .pace = {.context = context, .worker = worker},
                      .progress_per_pair = progress_per_pair},
            .lanes = lanes,
            .wave = wave,
            .x_room = need.x_room,
            .y_room = need.y_room,
            .borders = memory + at.borders,
            .wave_scratch = need.wave_bytes > 0 ? memory + at.wave_scratch : NULL,
        };
    }
    return NF_OK;
}

double nf_lanes_cost(const nf_pair_measure *measure, int lanes, int64_t n, int64_t m) {
    enum { ROW_COST = 6, RUN_COST = 50 };
    const double cells = nf_dtw_cells(measure->radius, n, m), channels = (double)measure->channels;
    const double row_bytes =
        cells / (double)n * (channels + 1) * lanes * (double)nf_real_size(measure->dtype);
    const double cell_cost =
        (nf_takes_dtw_lanes(measure) ? 0.4 + 0.6 * channels : nf_work_per_cell(measure)) *
        (row_bytes > CACHED_BYTES ? 1.6 : 1);
    /* Long series are packed into fresh pages. */
    const double packed = (double)(n + m) * channels;
    const bool cached = packed * lanes * (double)nf_real_size(measure->dtype) < 8 * CACHED_BYTES;
    return cells * cell_cost + (double)n * ROW_COST + packed * (cached ? 1 : 8) + RUN_COST;
}

bool nf_evaluator_takes_lanes(const nf_evaluator *evaluator) {
    enum { SURELY_CACHED = 1000 };
    const nf_pair_measure *measure = evaluator->pairs.measure;
    const nf_group *x = &evaluator->pairs.x, *y = &evaluator->pairs.y;
    const int count = (int)nf_max(x->count, y->count);
    if (x->longest > evaluator->x_room || y->longest > evaluator->y_room) return false;
    if (count == evaluator->lanes->lanes && y->longest <= nf_min(SURELY_CACHED, 2 * y->shortest) &&
        x->longest <= 2 * x->shortest)
        return true;
    double cost = nf_lanes_cost(measure, evaluator->lanes->lanes, x->longest, y->longest);
    if (evaluator->pairs.cutoffs) cost /= 2; /* only lanes give up early */
    for (int lane = 0; lane < count && cost > 0; lane++) {
        const int64_t n = nf_group_lane(x, lane).length, m = nf_group_lane(y, lane).length;
        cost -=
            nf_plan_sweep(evaluator->wave, n, m, nf_dtw_band(measure->radius, n, m), measure).cost;
    }
    return cost <= 0;
}

nf_status nf_evaluator_run(nf_evaluator *evaluator, void *distances, int64_t stride) {
    nf_lane_pairs *pairs = &evaluator->pairs;
    const int count = (int)nf_max(pairs->x.count, pairs->y.count);
    if (nf_evaluator_takes_lanes(evaluator))
        return evaluator->lanes->measure(pairs, distances, stride);
    for (int lane = 0; lane < count; lane++) {
        const nf_sweeper sweeper = {pairs->measure, evaluator->borders, pairs->progress_per_pair,
                                    &pairs->pace, evaluator->wave_scratch};
        double distance;
        NF_TRY(nf_sweep_pair(pairs->pace.context, &sweeper, nf_group_lane(&pairs->x, lane),
                             nf_group_lane(&pairs->y, lane), &distance));
        nf_set_real(distances, pairs->measure->dtype, lane * stride, distance);
    }
    return NF_OK;
}
