/* Candidates come in chunks. Each gets a lower bound against every query; then each query measures
 * its survivors, the most promising first, and gives up on those that pass its k-th distance. */
#include "engines/elastic/cpu/cascade.h"

#include "core/memory.h"
#include "core/threads.h"

static void *take(char *memory, int64_t *used, int64_t bytes) {
    char *part = memory ? memory + *used : NULL;
    *used += nf_round_up(bytes, NF_ALIGNMENT);
    return part;
}

int64_t nf_cascade_lay_out(nf_cascade *sieve, char *memory) {
    const nf_dtw_block *block = sieve->block;
    const int64_t vector =
        sieve->meter->lanes->lanes * (int64_t)nf_real_size(block->measure->dtype);
    const int64_t sample = vector * block->measure->channels;
    const int64_t n = block->rows.longest, m = block->columns.longest;
    const int64_t neighbor = sizeof(nf_neighbor);
    nf_bounding *bounding = &sieve->bounding;
    int64_t used = 0;
    sieve->queries.packed = take(memory, &used, n * sample);
    bounding->query_envelope.lower = take(memory, &used, m * sample);
    bounding->query_envelope.upper = take(memory, &used, m * sample);
    bounding->envelope.lower = take(memory, &used, n * sample);
    bounding->envelope.upper = take(memory, &used, n * sample);
    bounding->tail = take(memory, &used, sieve->corner * sample);
    sieve->ahead = take(memory, &used, m * vector);
    sieve->bounds = take(memory, &used, sieve->largest_chunk * vector);
    sieve->survivors = take(memory, &used, 2 * sieve->largest_chunk * neighbor);
    sieve->list.batch = take(memory, &used, 2 * sieve->list.batch_size * neighbor);
    return used;
}

/* Offers measured candidates, if any, and returns the query's cutoff. Other workers may be taking
 * other candidates to the same list. */
static double offer(nf_cascade *sieve, int query, const nf_neighbor *candidates, int count,
                    const void *distances) {
    const nf_dtw_block *block = sieve->block;
    const int64_t position = sieve->first_query + query;
    atomic_bool *lock = &sieve->locks[position % NF_CASCADE_LOCKS];
    for (int64_t turn = 0; atomic_exchange_explicit(lock, true, memory_order_acquire); turn++)
        nf_relax(turn);
    nf_topk_begin(&sieve->list, nf_set_slot(&block->rows, position).index);
    for (int at = 0; at < count; at++)
        nf_topk_offer(&sieve->list,
                      (nf_neighbor){nf_get_real(distances, block->measure->dtype, at),
                                    nf_set_slot(&block->columns, candidates[at].index).index});
    nf_topk_merge(&sieve->list);
    atomic_store_explicit(lock, false, memory_order_release);
    return nf_cutoff(&sieve->margin, sieve->list.bar.distance);
}

/* Makes the queries' envelopes serve candidates of these lengths. */
static void fit_envelopes(nf_cascade *sieve, const nf_group *lengths, int64_t *enveloped) {
    nf_bounding *bounding = &sieve->bounding;
    const nf_dtw_measure *measure = bounding->measure;
    const nf_band band = nf_band_over(measure->radius, &sieve->queries, lengths);
    if (band.low == bounding->band.low && band.high == bounding->band.high &&
        *enveloped >= lengths->longest)
        return;
    bounding->band = band;
    *enveloped = lengths->longest;
    sieve->kernels->envelop(&sieve->queries, measure->channels, band.high, -band.low,
                            lengths->longest, bounding->query_envelope);
}

static void turn_to_query(nf_cascade *sieve, int query) {
    sieve->bounding.query = sieve->queries.series[query];
    sieve->bounding.query_lane = query;
}

static void turn_to_group(nf_cascade *sieve) {
    nf_evaluator *meter = sieve->meter;
    meter->lanes->pack(&meter->pairs.y, sieve->block->measure->channels, true);
    sieve->bounding.has_tail = sieve->bounding.has_envelope = false;
}

static void *bounds_of(const nf_cascade *sieve, int query, int64_t at) {
    return sieve->bounds +
           (size_t)(query * sieve->largest_chunk + at) * nf_real_size(sieve->block->measure->dtype);
}

static nf_status bound_chunk(nf_cascade *sieve, int64_t first, int64_t count, int64_t *enveloped) {
    const nf_dtw_block *block = sieve->block;
    nf_pairs *pairs = &sieve->meter->pairs;
    const int lanes = sieve->meter->lanes->lanes;
    double cutoffs[NF_MOST_LANES] = {0};
    for (int query = 0; query < sieve->queries.count; query++)
        cutoffs[query] = offer(sieve, query, NULL, 0, NULL);
    for (int64_t at = 0; at < count; at += lanes) {
        nf_group_take(&pairs->y, &block->columns, first + at, nf_min(lanes, count - at));
        turn_to_group(sieve);
        fit_envelopes(sieve, &pairs->y, enveloped);
        for (int query = 0; query < sieve->queries.count; query++) {
            void *bounds = bounds_of(sieve, query, at);
            turn_to_query(sieve, query);
            const int64_t work = sieve->kernels->bound(&sieve->bounding, cutoffs[query], bounds);
            for (int lane = 0; work < 0 && lane < lanes; lane++)
                nf_set_real(bounds, block->measure->dtype, lane, INFINITY);
            NF_TRY(nf_pace_add(&pairs->pace, work < 0 ? -work : work, 0));
        }
    }
    return NF_OK;
}

static nf_status measure_survivors(nf_cascade *sieve, int query, int64_t first, int64_t count) {
    enum { WORK_PER_SURVIVOR = 50, WORK_PER_SAMPLE = 8 }; /* sorting; packing, trimming and edges */
    const nf_dtw_block *block = sieve->block;
    nf_pairs *pairs = &sieve->meter->pairs;
    const void *bounds = bounds_of(sieve, query, 0);
    double cutoff = offer(sieve, query, NULL, 0, NULL);
    int64_t left = 0;
    for (int64_t at = 0; at < count; at++) {
        const double bound = nf_get_real(bounds, block->measure->dtype, at);
        if (bound <= cutoff) sieve->survivors[left++] = (nf_neighbor){bound, first + at};
    }
    const nf_neighbor *next = nf_sort_neighbors(sieve->survivors, sieve->survivors + left, left);
    NF_TRY(nf_pace_add(&pairs->pace, left * WORK_PER_SURVIVOR, (double)count));
    turn_to_query(sieve, query);
    nf_group_clear(&pairs->x);
    nf_group_add(&pairs->x, sieve->bounding.query);

    while (left > 0 && next->distance <= cutoff) {
        double cutoffs[NF_MOST_LANES];
        int taken = 0;
        nf_group_clear(&pairs->y);
        for (; taken < nf_min(sieve->meter->lanes->lanes, left) && next[taken].distance <= cutoff;
             taken++) {
            nf_group_add(&pairs->y, nf_span_at(&block->columns, next[taken].index));
            cutoffs[taken] = cutoff;
        }
        turn_to_group(sieve);
        sieve->kernels->look_ahead(&sieve->bounding, sieve->ahead);
        pairs->cutoffs = cutoffs;
        nf_lane_distances distances;
        const nf_status status = nf_evaluator_run(sieve->meter, &distances, 1);
        pairs->cutoffs = NULL;
        NF_TRY(status);
        cutoff = offer(sieve, query, next, taken, &distances);
        NF_TRY(nf_pace_add(&pairs->pace, WORK_PER_SAMPLE * pairs->y.longest, 0));
        next += taken;
        left -= taken;
    }
    return NF_OK;
}

nf_status nf_cascade_run(nf_cascade *sieve, int64_t first_query, int64_t queries, int64_t first,
                         int64_t end) {
    /* Chunks start small, since the bounds themselves give up early once there is a cutoff. */
    enum { FIRST_CHUNK = 256, GROWTH = 4 };
    const nf_dtw_block *block = sieve->block;
    nf_evaluator *meter = sieve->meter;
    sieve->first_query = first_query;
    nf_group_take(&sieve->queries, &block->rows, first_query, queries);
    meter->lanes->pack(&sieve->queries, block->measure->channels, false);
    meter->pairs.ahead = sieve->ahead;
    sieve->bounding.measure = block->measure;
    sieve->bounding.group = &meter->pairs.y;
    sieve->bounding.envelope_rows = sieve->queries.longest;

    int64_t enveloped = 0;
    for (int64_t chunk = FIRST_CHUNK; first < end; first += chunk, chunk *= GROWTH) {
        chunk = nf_min(nf_min(chunk, sieve->largest_chunk), end - first);
        const nf_group lengths = {
            .shortest = nf_set_slot(&block->columns, first).length,
            .longest = nf_set_slot(&block->columns, first + chunk - 1).length,
        };
        sieve->bounding.corner =
            nf_min(sieve->corner, nf_min(lengths.shortest, sieve->queries.shortest) / 2);
        NF_TRY(bound_chunk(sieve, first, chunk, &enveloped));
        fit_envelopes(sieve, &lengths, &enveloped);
        for (int query = 0; query < queries; query++)
            NF_TRY(measure_survivors(sieve, query, first, chunk));
    }
    return NF_OK;
}
