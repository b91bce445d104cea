/* The distance between expected signals: a banded edit distance over levels, as in ops.h. A lane is
 * a barcode of the kit, the band lies in registers, and the probe's states are broadcast. */
#include "jobs/barcodes/cpu/lanes.h"

enum { WIDTH = 2 * NF_BAND + 1 };

typedef struct spread_probe {
    nf_shorts levels[NF_MOST_STATES + 2 * NF_BAND], skips[NF_MOST_STATES + 2 * NF_BAND];
} spread_probe;

static void spread(const nf_level_probe *probe, int states, spread_probe *to) {
    for (int at = 0; at < states + 2 * NF_BAND; at++) {
        to->levels[at] = nf_shorts_splat(probe->padded[at].level);
        to->skips[at] = nf_shorts_splat(probe->padded[at].skip);
    }
}

/* band[k] is D[i][i + k - NF_BAND]. Capping the middle of the band in each row keeps the rest
 * within a few skips of the cap, so adding a square cannot overflow. */
NF_ALWAYS_INLINE nf_shorts measure(const nf_state_row *rows, int lane, int states,
                                   const spread_probe *probe) {
    const nf_shorts outside = nf_shorts_splat(NF_OUTSIDE_BAND);
    nf_shorts band[WIDTH];
    NF_UNROLL
    for (int k = 0; k < WIDTH; k++)
        band[k] = k < NF_BAND    ? outside
                  : k == NF_BAND ? (nf_shorts){0}
                                 : band[k - 1] + probe->skips[k - 1];
    for (int i = 0; i < states; i++) {
        const nf_shorts level = nf_shorts_load(rows[i].levels + lane);
        const nf_shorts skip = nf_shorts_load(rows[i].skips + lane);
        NF_UNROLL
        for (int k = 0; k < WIDTH; k++) {
            const nf_shorts square = (nf_shorts)nf_squared_difference(level, probe->levels[i + k]);
            const nf_shorts warp = square + NF_WARP_COST;
            nf_shorts best = band[k] + square;
            if (k + 1 < WIDTH) best = nf_shorts_min(best, band[k + 1] + nf_shorts_min(warp, skip));
            if (k > 0)
                best = nf_shorts_min(best, band[k - 1] + nf_shorts_min(warp, probe->skips[i + k]));
            band[k] = k == NF_BAND ? nf_shorts_min(best, outside) : best;
        }
    }
    return band[NF_BAND];
}

static void distances(const nf_state_row *rows, int states, const nf_level_probe *probe,
                      uint16_t *found) {
    spread_probe wide;
    spread(probe, states, &wide);
    for (int lane = 0; lane < NF_BLOCK; lane += NF_SHORT_LANES)
        nf_shorts_store(found + lane, measure(rows, lane, states, &wide));
}

static uint64_t sum_confusion(const nf_state_table *table, const nf_level_probe *probe,
                              int horizon) {
    spread_probe wide;
    spread(probe, table->states, &wide);
    uint64_t sum = 0;
    for (int64_t first = 0; first < table->count; first += NF_BLOCK) {
        int16_t found[NF_BLOCK];
        for (int lane = 0; lane < NF_BLOCK; lane += NF_SHORT_LANES)
            nf_shorts_store(found + lane,
                            measure(nf_rows_of(table, first), lane, table->states, &wide));
        if (probe->own >= first && probe->own < first + NF_BLOCK)
            found[probe->own - first] = INT16_MAX;
        for (int64_t lane = table->count - first; lane < NF_BLOCK; lane++) found[lane] = INT16_MAX;
        for (int lane = 0; lane < NF_BLOCK; lane++) sum += nf_confusion(found[lane], horizon);
    }
    return sum;
}

const nf_level_kernels NF_VARIANT(nf_level_kernels_for) = {distances, sum_confusion};
