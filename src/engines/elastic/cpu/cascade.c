/* The lower-bound cascade. Candidates come in chunks, and each gets LB_Kim and LB_Keogh against
 * every query. Each query then measures its survivors, the most promising first, with early
 * abandoning at its k-th distance. */
#include "engines/elastic/cpu/cascade.h"

#include "core/memory.h"
#include "core/threads.h"

static void *take(char *memory, int64_t *used, int64_t bytes) {
    char *part = memory ? memory + *used : NULL;
    *used += nf_round_up(bytes, NF_ALIGNMENT);
    return part;
}

int64_t nf_cascade_lay_out(nf_cascade *cascade, char *memory) {
    const nf_pair_block *block = cascade->block;
    const int64_t vector =
        cascade->evaluator->lanes->lanes * (int64_t)nf_real_size(block->measure->dtype);
    const int64_t sample = vector * block->measure->channels;
    const int64_t n = block->rows.longest, m = block->columns.longest;
    const int64_t neighbor = sizeof(nf_ranked);
    nf_bounding *bounding = &cascade->bounding;
    int64_t used = 0;
    cascade->queries.packed = take(memory, &used, n * sample);
    bounding->query_envelope.lower = take(memory, &used, m * sample);
    bounding->query_envelope.upper = take(memory, &used, m * sample);
    bounding->envelope.lower = take(memory, &used, n * sample);
    bounding->envelope.upper = take(memory, &used, n * sample);
    bounding->tail = take(memory, &used, cascade->corner * sample);
    cascade->ahead = take(memory, &used, m * vector);
    cascade->bounds = take(memory, &used, cascade->largest_chunk * vector);
    cascade->survivors = take(memory, &used, cascade->largest_chunk * neighbor);
    cascade->list.batch = take(memory, &used, cascade->list.batch_size * neighbor);
    return used;
}

/* Offers measured candidates, if any, and returns the query's cutoff. Other workers may be taking
 * other candidates to the same list. */
static double offer(nf_cascade *cascade, int query, const nf_ranked *candidates, int count,
                    const void *distances) {
    const nf_pair_block *block = cascade->block;
    const int64_t position = cascade->first_query + query;
    atomic_bool *lock = &cascade->locks[position % NF_CASCADE_LOCKS];
    for (int64_t turn = 0; atomic_exchange_explicit(lock, true, memory_order_acquire); turn++)
        nf_relax(turn);
    nf_topk_begin(&cascade->list, nf_set_slot(&block->rows, position).index);
    for (int at = 0; at < count; at++)
        nf_topk_offer(&cascade->list,
                      (nf_ranked){nf_get_real(distances, block->measure->dtype, at),
                                  nf_set_slot(&block->columns, candidates[at].index).index});
    nf_topk_merge(&cascade->list);
    atomic_store_explicit(lock, false, memory_order_release);
    return nf_cutoff(&cascade->margin, cascade->list.kth.distance);
}

/* Makes the queries' envelopes serve candidates of these lengths. */
static void fit_envelopes(nf_cascade *cascade, const nf_group *lengths, int64_t *enveloped) {
    nf_bounding *bounding = &cascade->bounding;
    const nf_pair_measure *measure = bounding->measure;
    const int64_t radius = nf_radius_of(measure, cascade->queries.longest, lengths->longest);
    const nf_band band = nf_band_over(radius, &cascade->queries, lengths);
    if (band.low == bounding->band.low && band.high == bounding->band.high &&
        *enveloped >= lengths->longest)
        return;
    bounding->band = band;
    *enveloped = lengths->longest;
    cascade->kernels->envelop(&cascade->queries, measure->channels, band.high, -band.low,
                              lengths->longest, bounding->query_envelope);
}

static void turn_to_query(nf_cascade *cascade, int query) {
    cascade->bounding.query = cascade->queries.series[query];
    cascade->bounding.query_lane = query;
}

static void turn_to_group(nf_cascade *cascade) {
    cascade->dtw->pack(&cascade->evaluator->pairs.y, cascade->block->measure->channels, true);
    cascade->bounding.has_tail = cascade->bounding.has_envelope = false;
}

static void *bounds_of(const nf_cascade *cascade, int query, int64_t at) {
    return cascade->bounds + (size_t)(query * cascade->largest_chunk + at) *
                                 nf_real_size(cascade->block->measure->dtype);
}

static nf_status bound_chunk(nf_cascade *cascade, int64_t first, int64_t count,
                             int64_t *enveloped) {
    const nf_pair_block *block = cascade->block;
    nf_lane_pairs *pairs = &cascade->evaluator->pairs;
    const int lanes = cascade->evaluator->lanes->lanes;
    double cutoffs[NF_MOST_LANES] = {0};
    for (int query = 0; query < cascade->queries.count; query++)
        cutoffs[query] = offer(cascade, query, NULL, 0, NULL);
    for (int64_t at = 0; at < count; at += lanes) {
        nf_group_take(&pairs->y, &block->columns, first + at, nf_min(lanes, count - at));
        turn_to_group(cascade);
        fit_envelopes(cascade, &pairs->y, enveloped);
        for (int query = 0; query < cascade->queries.count; query++) {
            void *bounds = bounds_of(cascade, query, at);
            turn_to_query(cascade, query);
            const int64_t work =
                cascade->kernels->bound(&cascade->bounding, cutoffs[query], bounds);
            for (int lane = 0; work < 0 && lane < lanes; lane++)
                nf_set_real(bounds, block->measure->dtype, lane, INFINITY);
            NF_TRY(nf_pace_add(&pairs->pace, work < 0 ? -work : work, 0));
        }
    }
    return NF_OK;
}

static nf_status measure_survivors(nf_cascade *cascade, int query, int64_t first, int64_t count) {
    enum { WORK_PER_SURVIVOR = 50, WORK_PER_SAMPLE = 8 }; /* sorting; packing, trimming and edges */
    const nf_pair_block *block = cascade->block;
    nf_lane_pairs *pairs = &cascade->evaluator->pairs;
    const void *bounds = bounds_of(cascade, query, 0);
    double cutoff = offer(cascade, query, NULL, 0, NULL);
    int64_t left = 0;
    for (int64_t at = 0; at < count; at++) {
        const double bound = nf_get_real(bounds, block->measure->dtype, at);
        if (bound <= cutoff) cascade->survivors[left++] = (nf_ranked){bound, first + at};
    }
    nf_sort_ranked(cascade->survivors, left);
    const nf_ranked *next = cascade->survivors;
    NF_TRY(nf_pace_add(&pairs->pace, left * WORK_PER_SURVIVOR, (double)count));
    turn_to_query(cascade, query);
    nf_group_clear(&pairs->x);
    nf_group_add(&pairs->x, cascade->bounding.query);

    while (left > 0 && next->distance <= cutoff) {
        double cutoffs[NF_MOST_LANES];
        int taken = 0;
        nf_group_clear(&pairs->y);
        for (; taken < nf_min(cascade->evaluator->lanes->lanes, left) &&
               next[taken].distance <= cutoff;
             taken++) {
            nf_group_add(&pairs->y, nf_span_at(&block->columns, next[taken].index));
            cutoffs[taken] = cutoff;
        }
        turn_to_group(cascade);
        cascade->kernels->look_ahead(&cascade->bounding, cascade->ahead);
        pairs->cutoffs = cutoffs;
        nf_lane_distances distances;
        const nf_status status = nf_evaluator_run(cascade->evaluator, &distances, 1);
        pairs->cutoffs = NULL;
        NF_TRY(status);
        cutoff = offer(cascade, query, next, taken, &distances);
        NF_TRY(nf_pace_add(&pairs->pace, WORK_PER_SAMPLE * pairs->y.longest, 0));
        next += taken;
        left -= taken;
    }
    return NF_OK;
}

nf_status nf_cascade_run(nf_cascade *cascade, int64_t first_query, int64_t queries, int64_t first,
                         int64_t end) {
    /* Chunks start small, since the bounds themselves give up early once there is a cutoff. */
    enum { FIRST_CHUNK = 256, GROWTH = 4 };
    const nf_pair_block *block = cascade->block;
    nf_evaluator *evaluator = cascade->evaluator;
    cascade->first_query = first_query;
    nf_group_take(&cascade->queries, &block->rows, first_query, queries);
    cascade->dtw->pack(&cascade->queries, block->measure->channels, false);
    evaluator->pairs.ahead = cascade->ahead;
    cascade->bounding.measure = block->measure;
    cascade->bounding.group = &evaluator->pairs.y;
    cascade->bounding.envelope_rows = cascade->queries.longest;

    int64_t enveloped = 0;
    for (int64_t chunk = FIRST_CHUNK; first < end; first += chunk, chunk *= GROWTH) {
        chunk = nf_min(nf_min(chunk, cascade->largest_chunk), end - first);
        const nf_group lengths = {
            .shortest = nf_set_slot(&block->columns, first).length,
            .longest = nf_set_slot(&block->columns, first + chunk - 1).length,
        };
        cascade->bounding.corner =
            nf_min(cascade->corner, nf_min(lengths.shortest, cascade->queries.shortest) / 2);
        NF_TRY(bound_chunk(cascade, first, chunk, &enveloped));
        fit_envelopes(cascade, &lengths, &enveloped);
        for (int query = 0; query < queries; query++)
            NF_TRY(measure_survivors(cascade, query, first, chunk));
    }
    return NF_OK;
}
