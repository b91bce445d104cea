/* Viterbi over events, as in ops.h. For the flanks a lane is a read, and for the kit a barcode. */
#include "jobs/barcodes/cpu/lanes.h"

typedef struct event_lanes {
    nf_shorts level, weight, stay, step;
} event_lanes;

/* Updates one state's cost, and `*arrive` for the next. */
NF_ALWAYS_INLINE nf_shorts update(nf_shorts cost, nf_shorts *arrive, const event_lanes *event,
                                  nf_shorts level, nf_shorts skip) {
    const nf_shorts emitted =
        nf_shorts_scale(nf_squared_difference(event->level, level), event->weight) + event->step;
    const nf_shorts next = nf_shorts_min(cost + event->stay, *arrive + emitted);
    *arrive = nf_shorts_min(cost, *arrive + skip);
    return next;
}

/* A flank may be entered at any state, and the rear one is walked backward in time. Returns the
 * least cost of leaving it well before the barcode. */
static nf_shorts walk_flank(const nf_flank_states *flank, bool is_rear, nf_event_row *rows,
                            int count, int lane) {
    enum { LOST_STATES = 8 };
    const nf_shorts zero = {0};
    nf_shorts stump = zero;
    nf_shorts costs[NF_MOST_FLANK_STATES], levels[NF_MOST_FLANK_STATES],
        skips[NF_MOST_FLANK_STATES];
    for (int s = 0; s < flank->count; s++) {
        costs[s] = nf_shorts_splat(NF_UNREACHED);
        levels[s] = nf_shorts_splat(flank->states[s].level);
        skips[s] = nf_shorts_splat(flank->states[s].skip);
    }
    for (int turn = 0; turn < count; turn++) {
        nf_event_row *row = rows + (is_rear ? count - 1 - turn : turn);
        const nf_event_row *next = is_rear && row > rows ? row - 1 : row;
        const event_lanes event = {
            nf_shorts_load(next->levels + lane), nf_shorts_load(next->weights + lane),
            nf_shorts_load(next->stays + lane), nf_shorts_load(next->steps + lane)};
        nf_shorts arrive = zero, own = zero;
        for (int s = 0; s < flank->count; s++) {
            costs[s] = update(costs[s], &arrive, &event, levels[s], skips[s]);
            arrive = nf_shorts_min(arrive, zero);
            if (s + 1 == flank->own) own = arrive;
            if (s + LOST_STATES < flank->own) stump = nf_shorts_min(stump, arrive);
        }
        nf_shorts_store((is_rear ? row->exits : row->entries) + lane, own);
        nf_shorts_store((is_rear ? row->rears : row->fronts) + lane, arrive);
    }
    return stump;
}

static void flanks(const nf_other_model *model, nf_event_row *rows, int count, int16_t *stumps) {
    for (int lane = 0; lane < NF_BLOCK; lane += NF_SHORT_LANES) {
        nf_shorts_store(stumps + lane, walk_flank(&model->front, false, rows, count, lane));
        (void)walk_flank(&model->rear, true, rows, count, lane);
        for (int t = 0; t < count; t++) {
            nf_shorts best = nf_shorts_splat(NF_UNREACHED);
            for (int gap = model->shortest_gap; gap <= model->longest_gap; gap++) {
                const nf_event_row *end = rows + nf_min(t + gap, count - 1);
                best =
                    nf_shorts_min(best, nf_shorts_load(end->rears + lane) + model->gap_costs[gap]);
            }
            nf_shorts_store(rows[t].others + lane, best + nf_shorts_load(rows[t].fronts + lane));
        }
    }
}

NF_ALWAYS_INLINE event_lanes spread(const nf_event *event) {
    return (event_lanes){nf_shorts_splat(event->level), nf_shorts_splat(event->weight),
                         nf_shorts_splat(event->stay), nf_shorts_splat(event->step)};
}

/* Takes two events in each walk over the states, which hides the latency of `arrive`. */
static void barcodes(const nf_state_row *rows, int states, const nf_event *events, int count,
                     int16_t *found, int16_t *ends) {
    for (int lane = 0; lane < NF_BLOCK; lane += NF_SHORT_LANES) {
        nf_shorts costs[NF_MOST_STATES], best = nf_shorts_splat(INT16_MAX), end = {0};
        for (int s = 0; s < states; s++) costs[s] = nf_shorts_splat(NF_UNREACHED);
        for (int t = 0; t < count; t += 2) {
            const nf_event *first = events + t, *second = events + nf_min(t + 1, count - 1);
            const event_lanes one = spread(first), other = spread(second);
            nf_shorts arrive[2] = {nf_shorts_splat(first->entry), nf_shorts_splat(second->entry)};
            for (int s = 0; s < states; s++) {
                const nf_shorts level = nf_shorts_load(rows[s].levels + lane);
                const nf_shorts skip = nf_shorts_load(rows[s].skips + lane);
                const nf_shorts between = update(costs[s], &arrive[0], &one, level, skip);
                costs[s] = update(between, &arrive[1], &other, level, skip);
            }
            for (int at = 0; at < 2 && t + at < count; at++) {
                const nf_shorts cost = arrive[at] + events[t + at].exit;
                end = nf_shorts_select(cost < best, nf_shorts_splat((int16_t)(t + at)), end);
                best = nf_shorts_min(best, cost);
            }
        }
        nf_shorts_store(found + lane, best);
        nf_shorts_store(ends + lane, end);
    }
}

const nf_viterbi_kernels NF_VARIANT(nf_viterbi_kernels_for) = {flanks, barcodes};
