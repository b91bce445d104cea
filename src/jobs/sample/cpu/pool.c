#include "jobs/sample/cpu/pool.h"

/* The candidates that share the lanes. Each keeps its seat until it is settled. */
typedef struct seats {
    int64_t positions[NF_MOST_LANES];
    int count;
} seats;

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

/* Measures each seated candidate against its next pick. Spare lanes take the picks after that. */
static nf_status run_seats(const nf_pool *pool, nf_evaluator *meter, const seats *seated) {
    const nf_selection *selection = pool->selection;
    nf_pairs *pairs = &meter->pairs;
    nf_candidate *owners[NF_MOST_LANES];
    int64_t picks[NF_MOST_LANES] = {0};
    double cutoffs[NF_MOST_LANES];
    int lanes = 0, spare = meter->lanes->lanes - seated->count;
    bool one_pick = true;
    nf_group_clear(&pairs->y);
    for (int seat = 0; seat < seated->count; seat++) {
        nf_candidate *candidate = &pool->candidates[seated->positions[seat]];
        const int extra = spare == 0 ? 0
                                     : (int)nf_min(nf_ceil_div(spare, seated->count - seat),
                                                   selection->picked - candidate->applied - 1);
        spare -= extra;
        for (int next = 0; next <= extra; next++, lanes++) {
            owners[lanes] = candidate;
            picks[lanes] = selection->picks[candidate->applied + next];
            cutoffs[lanes] = nf_cutoff(&pool->margin, candidate->score);
            one_pick &= picks[lanes] == picks[0];
            nf_group_add(&pairs->y, nf_span_at(&selection->set, seated->positions[seat]));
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
    const nf_status status = nf_evaluator_run(meter, &distances, 1);
    pairs->cutoffs = NULL;
    NF_TRY(status);
    for (int lane = 0; lane < lanes; lane++)
        apply(pool, owners[lane], nf_get_real(&distances, selection->measure.dtype, lane));

    return NF_OK;
}

/* Along the diagonal, packing costs more than measuring. So the seated candidates are packed once
 * for a run of picks, though some have had a few of those, or fall under the floor on the way. */
static nf_status run_seats_unwarped(const nf_pool *pool, nf_evaluator *meter, const seats *seated) {
    enum { PICKS_PER_RUN = 64 };
    const nf_selection *selection = pool->selection;
    const nf_dtype dtype = selection->measure.dtype;
    nf_group *group = &meter->pairs.y;
    int64_t first = selection->picked;
    nf_group_clear(group);
    for (int seat = 0; seat < seated->count; seat++) {
        first = nf_min(first, pool->candidates[seated->positions[seat]].applied);
        nf_group_add(group, nf_span_at(&selection->set, seated->positions[seat]));
    }
    const int count = (int)nf_min(selection->chain ? 1 : PICKS_PER_RUN, selection->picked - first);
    const void *picks[PICKS_PER_RUN];
    for (int at = 0; at < count; at++)
        picks[at] = nf_span_at(&selection->set, selection->picks[first + at]).values;

    nf_lane_distances least;
    const nf_diagonal_tile tile = {&selection->measure, picks, count, group, &least,
                                   .lane_stride = 1};
    NF_TRY(pool->diagonal->measure_least(&tile, &meter->pairs.pace));
    for (int seat = 0; seat < seated->count; seat++) {
        nf_candidate *candidate = &pool->candidates[seated->positions[seat]];
        if (candidate->applied >= first + count) continue;
        apply(pool, candidate, nf_get_real(&least, dtype, seat));
        candidate->applied = first + count;
    }
    return NF_OK;
}

static void free_seats(const nf_pool *pool, seats *seated) {
    int staying = 0;
    for (int seat = 0; seat < seated->count; seat++)
        if (is_unsettled(pool, seated->positions[seat]))
            seated->positions[staying++] = seated->positions[seat];
    seated->count = staying;
}

static nf_round_outcome sort_out(const nf_pool *pool, int64_t *positions, int64_t count) {
    nf_round_outcome tally = {.leader = {NF_OUT, -1}};
    for (int64_t at = 0; at < count; at++) {
        const int64_t position = positions[at];
        double *score = &pool->candidates[position].score;
        if (*score >= pool->floor) {
            positions[tally.kept++] = position;
            nf_challenge(&pool->selection->set, &tally.leader,
                         (nf_best_candidate){*score, position});
        } else if (*score != NF_OUT && *score < pool->selection->threshold) {
            *score = NF_OUT;
            tally.dropped++;
        }
    }
    return tally;
}

nf_status nf_pool_update(const nf_pool *pool, nf_evaluator *meter, int64_t *positions,
                         int64_t count, nf_round_outcome *tally) {
    enum { AHEAD = 2 * NF_MOST_LANES };
    seats seated = {.count = 0};
    for (int64_t next = 0;;) {
        for (; next < count && seated.count < meter->lanes->lanes; next++) {
            if (next + AHEAD < count) {
                __builtin_prefetch(&pool->candidates[positions[next + AHEAD]]);
                __builtin_prefetch(
                    nf_span_at(&pool->selection->set, positions[next + AHEAD]).values);
            }
            if (is_unsettled(pool, positions[next]))
                seated.positions[seated.count++] = positions[next];
        }
        if (seated.count == 0) break;
        NF_TRY((pool->diagonal ? run_seats_unwarped : run_seats)(pool, meter, &seated));
        free_seats(pool, &seated);
    }
    *tally = sort_out(pool, positions, count);
    return NF_OK;
}
