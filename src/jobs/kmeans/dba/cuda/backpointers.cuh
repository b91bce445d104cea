/* DTW with traceback for DBA, from members x to their centres c, with backpointers of two bits:
 *
 *   D[i][j] = |c[i] - x[j]|^2 + min(D[i-1][j-1], min(D[i-1][j], D[i][j-1]) + penalty)
 *
 * A row is a sample of the centre. A group of lanes takes a member, and crosses its matrix in
 * strips: each lane keeps some rows in registers, one column behind the lane above it. */
#ifndef NF_JOBS_KMEANS_DBA_CUDA_BACKPOINTERS_CUH
#define NF_JOBS_KMEANS_DBA_CUDA_BACKPOINTERS_CUH

#include "engines/elastic/cuda/cell.cuh"
#include "jobs/kmeans/dba/ops.h"

namespace nf {

/* A lane stores the words of this many steps together, so that a path reads fewer sectors. */
constexpr int STEPS_PER_STORE = 4;
constexpr unsigned OFF_DIAGONAL = 2, FROM_ABOVE = 1;

struct tiling {
    int rows;   /* of a lane */
    int lanes;  /* of a group */
    int groups; /* of a warp */
    int strips;
    int64_t stores; /* of a lane in a strip */
};

/* Some batches. Each is NF_BATCH_MEMBERS items, of which the last may have no member. */
struct batch_round {
    nf_pair_measure measure;
    const void *series, *centers;
    const nf_member *members;
    const nf_batch *batches;
    int64_t items, longest_series, longest_center;
    tiling tiles;
    uint4 *backpointers; /* (warps, strips, stores, WARP) */
    void *borders;       /* (warps, longest_series, groups): the last row of the strip above */
    int2 *runs;          /* (items, longest_center): the first and last column of each row's path */
    const int *abandoned;

    __device__ uint4 *backpointers_of(int64_t warp, int strip) const {
        return backpointers + (warp * tiles.strips + strip) * tiles.stores * WARP;
    }
};

/* An item without a member has no rows. */
struct pairing {
    nf_slot series, center;
    int low, high; /* of its band */

    __device__ pairing(const batch_round &round, int64_t item)
        : series{0, 1, 0}, center{}, low(0), high(0) {
        if (item >= round.items) return;
        const nf_batch batch = round.batches[item / NF_BATCH_MEMBERS];
        if (item % NF_BATCH_MEMBERS >= batch.count) return;
        series = round.members[batch.first + item % NF_BATCH_MEMBERS].slot;
        center = batch.center;
        const nf_band band = nf_dtw_band(round.measure.radius, center.length, series.length);
        low = int(band.low);
        high = int(band.high);
    }

    __device__ int first_column(int top) const {
        return max(0, top + low);
    }
};

__device__ inline unsigned append_sign(unsigned word, float value) {
    return __funnelshift_l(__float_as_uint(value), word, 1);
}

__device__ inline unsigned append_sign(unsigned word, double value) {
    return __funnelshift_l(unsigned(__double2hiint(value)), word, 1);
}

/* A sample in registers, padded with zeros, which add nothing; or without CHANNELS, in memory. */
template <class T, int CHANNELS>
struct sample {
    T values[CHANNELS];

    __device__ void load(const T *from, int64_t at, int channels) {
#pragma unroll
        for (int channel = 0; channel < CHANNELS; channel++)
            values[channel] =
                channel == 0 || channel < channels ? from[at * channels + channel] : 0;
    }

    __device__ T add_cost(T sum, const sample &other, int) const {
#pragma unroll
        for (int channel = 0; channel < CHANNELS; channel++)
            sum =
                cell_rule<T, false, false>::add_cost(sum, values[channel] - other.values[channel]);
        return sum;
    }
};

template <class T>
struct sample<T, 0> {
    const T *values;

    __device__ void load(const T *from, int64_t at, int channels) {
        values = from + at * channels;
    }

    __device__ T add_cost(T sum, const sample &other, int channels) const {
        for (int channel = 0; channel < channels; channel++)
            sum =
                cell_rule<T, false, false>::add_cost(sum, values[channel] - other.values[channel]);
        return sum;
    }
};

/* A lane's rows. GENERAL ones have a penalty and a band. */
template <class T, int CHANNELS, int ROWS, bool GENERAL>
struct column_of_cells {
    sample<T, CHANNELS> center[ROWS];
    T sums[ROWS];
    T corner; /* above the first of those */

    /* Moves on by a column, of which rows `from` to `to` lie in the band. Returns the
     * backpointers. */
    __device__ unsigned advance(const sample<T, CHANNELS> &next, T above, int from, int to,
                                T penalty, int channels) {
        const cell_rule<T, false, GENERAL> rule = {penalty};
        const unsigned outside =
            ~(~0U << min(max(from, 0), ROWS)) | ~0U << min(max(to + 1, 0), ROWS);
        unsigned backpointers = 0;
        T diagonal = corner;
        corner = above;
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            const T left = sums[row], best = rule.best_of(diagonal, above, left);
            backpointers = append_sign(append_sign(backpointers, best - diagonal), above - left);
            above = next.add_cost(best, center[row], channels);
            if (GENERAL && (outside >> row & 1)) above = T(INFINITY);
            sums[row] = above;
            diagonal = left;
        }
        return backpointers;
    }
};

template <class T, int CHANNELS, int ROWS, bool GENERAL>
__global__ void fill_backpointers(batch_round round) {
    const int lanes = round.tiles.lanes, groups = round.tiles.groups;
    const int channels = CHANNELS == 1 ? 1 : int(round.measure.channels);
    const int group = lane_id() / lanes, lane = lane_id() % lanes;
    const int64_t warp = first_item() / WARP;
    const pairing own(round, group < groups ? warp * groups + group : round.items);
    const int n = int(own.series.length), m = int(own.center.length);
    const T *series = static_cast<const T *>(round.series) + own.series.start * channels;
    const T *center = static_cast<const T *>(round.centers) + own.center.start * channels;
    T *border = static_cast<T *>(round.borders) + warp * round.longest_series * groups + group;
    const T far = T(INFINITY), penalty = T(round.measure.penalty);

    for (int strip = 0, top = 0; __any_sync(ALL_LANES, top < m); strip++, top += lanes * ROWS) {
        if (__any_sync(ALL_LANES, is_set(round.abandoned))) return;
        const int first = own.first_column(top), row = top + lane * ROWS;
        const int last =
            top < m ? int(nf_min(n - 1, int64_t(top) + lanes * ROWS - 1 + own.high)) : -1;
        const int last_above = top > 0 && lane == 0 ? min(last, top - 1 + own.high) : -WARP;
        const bool feeds_next = lane == lanes - 1 && top + lanes * ROWS < m;
        const int steps = int(nf_round_up(warp_max(last - first + lanes), STEPS_PER_STORE));

        column_of_cells<T, CHANNELS, ROWS, GENERAL> cells;
#pragma unroll
        for (int at = 0; at < ROWS; at++) {
            cells.center[at].load(center, max(0, min(row + at, m - 1)), channels);
            cells.sums[at] = far;
        }
        cells.corner = row == 0 ? 0 : far;
        if (first > 0 && last_above >= 0) cells.corner = border[int64_t(first - 1) * groups];

        /* Each step loads for the next. A lane that has not begun sees only infinite sums, and what
         * it makes of columns past its last goes nowhere. */
        sample<T, CHANNELS> next;
        next.load(series, min(first, n - 1), channels);
        T *edge = border + int64_t(first - lane) * groups;
        T next_above = first <= last_above ? *edge : far;
        const unsigned fed = feeds_next ? unsigned(last - first + 1) : 0;
        uint4 *to = round.backpointers_of(warp, strip) + lane_id();
        for (int column = first - lane, end = column + steps; column < end; to += WARP) {
            unsigned words[STEPS_PER_STORE];
#pragma unroll
            for (int turn = 0; turn < STEPS_PER_STORE; turn++, column++, edge += groups) {
                const T passed = __shfl_up_sync(ALL_LANES, cells.sums[ROWS - 1], 1);
                const T above = lane == 0 ? next_above : passed;
                const sample<T, CHANNELS> now = next;
                next.load(series, min(unsigned(column + 1), unsigned(n - 1)), channels);
                next_above = column < last_above ? edge[groups] : far;
                words[turn] = cells.advance(now, above, column - row - own.high,
                                            column - row - own.low, penalty, channels);
                if (unsigned(column - first) < fed) *edge = cells.sums[ROWS - 1];
            }
            *to = {words[0], words[1], words[2], words[3]};
        }
        __syncwarp();
    }
}

/* A thread follows a path back from its end. */
static __global__ void trace_runs(batch_round round) {
    if (is_abandoned(round.abandoned)) return;
    const int64_t item = first_item();
    const pairing own(round, item);
    const tiling tiles = round.tiles;
    int2 *runs = round.runs + item * round.longest_center;
    int row = int(own.center.length) - 1, column = int(own.series.length) - 1, run_end = column;
    while (row >= 0) {
        const int strip = row / (tiles.lanes * tiles.rows), lane = row / tiles.rows % tiles.lanes;
        const int top = row - row % tiles.rows;
        const int lag = lane - own.first_column(strip * tiles.lanes * tiles.rows);
        const uint4 *stores = round.backpointers_of(item / tiles.groups, strip) +
                              item % tiles.groups * tiles.lanes + lane;
        /* One load a turn of the outer loop, so that a warp's threads wait together. */
        const int store = (column + lag) / STEPS_PER_STORE, start = store * STEPS_PER_STORE - lag;
        const uint4 loaded = stores[int64_t(store) * WARP];
        const unsigned words[STEPS_PER_STORE] = {loaded.x, loaded.y, loaded.z, loaded.w};
        while (row >= top && column >= start) {
            const unsigned backpointer =
                register_at(words, column - start) >> 2 * (tiles.rows - 1 - (row - top));
            const bool up = !(backpointer & OFF_DIAGONAL) || backpointer & FROM_ABOVE;
            if (up) runs[row--] = {column, run_end};
            column -= !(backpointer & OFF_DIAGONAL) || !up;
            if (up) run_end = column;
        }
    }
}

} // namespace nf

#endif
