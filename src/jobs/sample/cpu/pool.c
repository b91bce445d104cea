/* Lazy score updates for farthest-point sampling: score = min(score, d(candidate, pick)) for each
 * pick not yet applied, or d alone under the chain rule. Each SIMD lane takes one pair. */
#include "jobs/sample/cpu/pool.h"

/* The candidates that share the lanes. Each stays until it is up to date or under the floor. */
typedef struct lane_batch {
    int64_t positions[NF_MOST_LANES];
    int count;
} lane_batch;

static bool is_unsettled(const nf_pool *pool, int64_t position) {
    const nf_candidate *candidate = &pool->candidates[position];
    return candidate->score >= pool->floor && candidate->applied < pool->selection->picked;
}

static void apply(const nf_pool *pool, nf_candidate *candidate, double distance) {
    const nf_selection *selection = pool->selection;
    candidate->applied++;
    if (candidate->score < selection->threshold) return;
    if (selection->chain || distance < candidate->score) candidate->score = distance;
}

/* Measures each candidate of the batch against its next pick. Spare lanes take the picks after
 * that. */
static nf_status run_batch(const nf_pool *pool, nf_evaluator *evaluator, const lane_batch *batch) {
    const nf_selection *selection = pool->selection;
    nf_lane_pairs *pairs = &evaluator->pairs;
    nf_candidate *owners[NF_MOST_LANES];
    int64_t picks[NF_MOST_LANES] = {0};
    double cutoffs[NF_MOST_LANES];
    int lanes = 0, spare = evaluator->lanes->lanes - batch->count;
    bool one_pick = true;
    nf_group_clear(&pairs->y);
    for (int slot = 0; slot < batch->count; slot++) {
        nf_candidate *candidate = &pool->candidates[batch->positions[slot]];
        const int extra = spare == 0 ? 0
                                     : (int)nf_min(nf_ceil_div(spare, batch->count - slot),
                                                   selection->picked - candidate->applied - 1);
        spare -= extra;
        for (int next = 0; next <= extra; next++, lanes++) {
            owners[lanes] = candidate;
            picks[lanes] = selection->picks[candidate->applied + next];
            cutoffs[lanes] = nf_cutoff(&pool->margin, candidate->score);
            one_pick &= picks[lanes] == picks[0];
            nf_group_add(&pairs->y, nf_span_at(&selection->set, batch->positions[slot]));
        }
    }

    const bool is_packed =
        one_pick && pairs->x.count == 1 &&
        pairs->x.series[0].values == nf_span_at(&selection->set, picks[0]).values;
    if (!is_packed) {
        nf_group_clear(&pairs->x);
        for (int lane = 0; lane < (one_pick ? 1 : lanes); lane++)
            nf_group_add(&pairs->x, nf_span_at(&selection->set, picks[lane]));
    }
    /* The chain rule needs true distances. Under max-min, only a lower one matters. */
    pairs->cutoffs = selection->chain ? NULL : cutoffs;
    nf_lane_distances distances;
    const nf_status status = nf_evaluator_run(evaluator, &distances, 1);
    pairs->cutoffs = NULL;
    NF_TRY(status);
    for (int lane = 0; lane < lanes; lane++)
        apply(pool, owners[lane], nf_get_real(&distances, selection->measure.dtype, lane));

    return NF_OK;
}

/* Along the diagonal, packing costs more than measuring. So the batch's candidates are packed once
 * for a run of picks, though some have had a few of those, or fall under the floor on the way. */
static nf_status run_batch_unwarped(const nf_pool *pool, nf_evaluator *evaluator,
                                    const lane_batch *batch) {
    enum { PICKS_PER_RUN = 64 };
    const nf_selection *selection = pool->selection;
    const nf_dtype dtype = selection->measure.dtype;
    nf_group *group = &evaluator->pairs.y;
    int64_t first = selection->picked;
    nf_group_clear(group);
    for (int slot = 0; slot < batch->count; slot++) {
        first = nf_min(first, pool->candidates[batch->positions[slot]].applied);
        nf_group_add(group, nf_span_at(&selection->set, batch->positions[slot]));
    }
    const int count = (int)nf_min(selection->chain ? 1 : PICKS_PER_RUN, selection->picked - first);
    const void *picks[PICKS_PER_RUN];
    for (int at = 0; at < count; at++)
        picks[at] = nf_span_at(&selection->set, selection->picks[first + at]).values;

    nf_lane_distances least;
    const nf_diagonal_tile tile = {&selection->measure, picks, count, group, &least,
                                   .lane_stride = 1};
    NF_TRY(pool->diagonal->measure_least(&tile, &evaluator->pairs.pace));
    for (int slot = 0; slot < batch->count; slot++) {
        nf_candidate *candidate = &pool->candidates[batch->positions[slot]];
        if (candidate->applied >= first + count) continue;
        apply(pool, candidate, nf_get_real(&least, dtype, slot));
        candidate->applied = first + count;
    }
    return NF_OK;
}

static void drop_settled(const nf_pool *pool, lane_batch *batch) {
    int staying = 0;
    for (int slot = 0; slot < batch->count; slot++)
        if (is_unsettled(pool, batch->positions[slot]))
            batch->positions[staying++] = batch->positions[slot];
    batch->count = staying;
}

static nf_round_outcome prune(const nf_pool *pool, int64_t *positions, int64_t count) {
    nf_round_outcome outcome = {.leader = {NF_OUT, -1}};
    for (int64_t at = 0; at < count; at++) {
        const int64_t position = positions[at];
        double *score = &pool->candidates[position].score;
        if (*score >= pool->floor) {
            positions[outcome.kept++] = position;
            nf_update_argmax(&pool->selection->set, &outcome.leader,
                             (nf_best_candidate){*score, position});
        } else if (*score != NF_OUT && *score < pool->selection->threshold) {
            *score = NF_OUT;
            outcome.dropped++;
        }
    }
    return outcome;
}

nf_status nf_pool_update(const nf_pool *pool, nf_evaluator *evaluator, int64_t *positions,
                         int64_t count, nf_round_outcome *outcome) {
    enum { AHEAD = 2 * NF_MOST_LANES };
    lane_batch batch = {.count = 0};
    for (int64_t next = 0;;) {
        for (; next < count && batch.count < evaluator->lanes->lanes; next++) {
            if (next + AHEAD < count) {
                __builtin_prefetch(&pool->candidates[positions[next + AHEAD]]);
                __builtin_prefetch(
                    nf_span_at(&pool->selection->set, positions[next + AHEAD]).values);
            }
            if (is_unsettled(pool, positions[next]))
                batch.positions[batch.count++] = positions[next];
        }
        if (batch.count == 0) break;
        NF_TRY((pool->diagonal ? run_batch_unwarped : run_batch)(pool, evaluator, &batch));
        drop_settled(pool, &batch);
    }
    *outcome = prune(pool, positions, count);
    return NF_OK;
}
