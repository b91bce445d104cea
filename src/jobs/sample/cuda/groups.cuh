/* The DTW wavefront of fused.cu, from the pick x in shared memory to items y in registers:
 *
 *   D[i][j] = cost(x[i] - y[j]) + min(D[i-1][j-1], D[i-1][j], D[i][j-1])
 *
 * Groups of lanes take an item each, as in engines/elastic/cuda/stream.cuh. Every warp scheduler
 * gets the same work: whole passes in the groups that waste least, and then the rest in the groups
 * that finish it soonest. */
#ifndef NF_JOBS_SAMPLE_CUDA_GROUPS_CUH
#define NF_JOBS_SAMPLE_CUDA_GROUPS_CUH

#include <limits.h>

#include "engines/elastic/cuda/two_rows.cuh"
#include "jobs/sample/ops.h"

namespace nf::sample {

constexpr int SCHEDULERS = 4; /* of a multiprocessor; a block's warps are dealt to them in turn */
constexpr int PASS_WARPS = 3; /* on each; with more, the widest loops run out of registers */
constexpr int THREADS = SCHEDULERS * PASS_WARPS * WARP;

template <int... K>
struct lane_widths {
    static constexpr int all[sizeof...(K)] = {K...};

    template <class T, class Work>
    __device__ static T with(int k, Work work) {
        T result = {};
        ((k == K ? void(result = work(std::integral_constant<int, K>())) : void()), ...);
        return result;
    }
};

/* The columns that a lane can keep. */
using widths = lane_widths<2, 4, 6, 8, 12, 16, 18, 20, 23, 26, 30, 32, 36, 40, 45>;
static_assert(NF_LONGEST_FUSED == 45 * WARP);

/* Narrow lanes serve short rounds, whose time is the latency of their steps. */
__host__ __device__ constexpr int rows_per_step(int columns_per_lane) {
    return columns_per_lane <= 12 ? 4 : 2;
}

struct grouping {
    uint8_t columns_per_lane, lanes;

    __host__ __device__ int groups() const {
        return WARP / lanes;
    }
};

/* A cell's cycles on an H100: of its scheduler, and until the next in its row can start. */
struct cell_cycles {
    double issue, latency;
};

/* The grouping in which a scheduler measures `items` soonest. */
inline grouping best_grouping(int length, int items, cell_cycles cell) {
    grouping best = {};
    double least_cycles = INFINITY;
    for (const int k : widths::all) {
        const int lanes = (length + k - 1) / k, rows = rows_per_step(k);
        if (lanes > WARP) continue;
        const double issue = rows * (k * cell.issue + 3) + 6;
        const double latency = (k + rows - 1) * cell.latency + 25;
        /* A step takes the longer of the two, or a little more where they are close. */
        const auto step = [&](int warps) {
            return warps ? sqrt(hypot(warps * issue * warps * issue, latency * latency)) : 0;
        };
        const int warps = int(nf_ceil_div(items, WARP / lanes));
        const double cycles = (length / rows + lanes + 3) *
                              (warps / PASS_WARPS * step(PASS_WARPS) + step(warps % PASS_WARPS));
        if (cycles >= least_cycles) continue;
        least_cycles = cycles;
        best = {uint8_t(k), uint8_t(lanes)};
    }
    return best;
}

/* A lane's part in one item. */
struct share {
    int item;     /* the last one again, for groups that have none */
    bool reports; /* the one lane that gets an item's sum */
    int columns_per_lane, lanes, in_group;

    __device__ int first_sample() const {
        return in_group * columns_per_lane;
    }
};

struct division {
    grouping whole;
    grouping rest[PASS_WARPS * WARP]; /* for 1, 2, ... items left for each scheduler */

    static division for_length(int length, cell_cycles cell) {
        division plan = {best_grouping(length, INT_MAX, cell), {}};
        for (int at = 0; at < PASS_WARPS * plan.whole.groups(); at++)
            plan.rest[at] = best_grouping(length, at + 1, cell);
        return plan;
    }

    /* Calls `work` with each of the lane's shares, in all lanes of a warp together. It looks
     * at `abandoned` between passes. */
    template <class Work>
    __device__ void for_shares(int items, const int *abandoned, Work work) const {
        const int blocks = int(gridDim.x), schedulers = SCHEDULERS * blocks;
        const int warps = PASS_WARPS * schedulers, items_per_pass = warps * whole.groups();
        const int warp = uniform(int(threadIdx.x / WARP * blocks + blockIdx.x));
        const int in_whole_passes = (items - 1) / items_per_pass * items_per_pass;
        for (int done = 0; done < items;) {
            const grouping shape =
                done < in_whole_passes ? whole : rest[(items - 1 - done) / schedulers];
            const int k = uniform(shape.columns_per_lane), lanes = uniform(shape.lanes);
            const int groups = WARP / lanes, group = lane_id() / lanes,
                      in_group = lane_id() % lanes;
            const int at = done + warp * groups + group;
            const bool stops = done > 0 && is_set(abandoned);
            if (__all_sync(ALL_LANES, at >= items || stops)) break;
            done += warps * groups;
            work(share{min(at, items - 1), at < items && group < groups && in_group == lanes - 1, k,
                       lanes, in_group});
            __syncwarp();
        }
    }
};

/* `value` for each candidate of an item. */
template <class T>
__device__ T splat(float value) {
    return value;
}

/* The pick's samples, ending at a multiple of 4. Before them lies infinity, which fills up its
 * first step; WARP steps on either side are for lanes that have not begun or are done. */
constexpr int MARGIN = 4 * WARP;

template <class T>
__device__ T *pick_end(int length) {
    __shared__ alignas(16) T rows[NF_LONGEST_FUSED + 2 * MARGIN];
    return rows + MARGIN + (length + 3 & ~3);
}

template <class T>
__device__ void load_pick(const float *samples, int length, float scale = 1) {
    T *rows = pick_end<T>(length) - length;
    for (int at = int(threadIdx.x) - MARGIN - (-length & 3); at < length + MARGIN; at += THREADS)
        rows[at] = splat<T>(at >= 0 && at < length ? scale * __ldg(samples + at) : INFINITY);
}

/* Not inlined, so that the loop has the registers to itself. */
template <class Rule, int K, class Item>
__device__ __noinline__ auto measure_in_lanes(Item item, int length, int lanes, int in_group) {
    using T = typename Rule::real;
    constexpr int ROWS = rows_per_step(K);
    struct alignas(ROWS * sizeof(T)) step {
        two_rows<T> half[ROWS / 2];
    };
    const T zero = splat<T>(0), infinity = splat<T>(INFINITY);
    const int count = length - in_group * K;
    T y[K], sums[K];
#pragma unroll
    for (int k = 0; k < K; k++) {
        y[k] = item.sample(k, k < count);
        sums[k] = infinity;
    }
    /* Left of the first column all is infinite, but for the 0 beside the row before the first. */
    const bool first = in_group == 0;
    const auto border = [&](int row) {
        return first && row + 1 == (-length & ROWS - 1) ? zero : infinity;
    };
    T diagonal = border(-1);
    step left;
#pragma unroll
    for (int at = 0; at < ROWS / 2; at++) left.half[at] = {border(2 * at), border(2 * at + 1)};

    const int own_steps = (length + ROWS - 1) / ROWS;
    const step *following = reinterpret_cast<step *>(pick_end<T>(length)) - own_steps - in_group;
    step x = *following;
    int steps = own_steps + lanes - 1;
#pragma unroll 1
    do {
#pragma unroll
        for (int at = 0; at < ROWS / 2; at++) {
            const two_rows<T> right = pass_two_rows(
                sums, diagonal, left.half[at],
                [&](T corner, T side, T other_side, bool second_row, int k) {
                    return Rule::add_cost(Rule{}.best_of(corner, side, other_side),
                                          (second_row ? x.half[at].b : x.half[at].a) - y[k]);
                });
            diagonal = left.half[at].b;
            left.half[at] = from_lane_before(right);
            if (first) left.half[at] = {infinity, infinity};
        }
        x = *++following;
    } while (--steps > 0);
    return sum_at<THREADS>(sums, count - 1);
}

/* The sum between the pick and an item, in the lane that reports. `item.sample(k, exists)` gives
 * the lane's column k. */
template <class Rule, class Item>
__device__ auto measure(Item item, int length, share own) {
    return widths::with<typename Rule::real>(own.columns_per_lane, [&](auto width) {
        return measure_in_lanes<Rule, width.value>(item, length, own.lanes, own.in_group);
    });
}

} // namespace nf::sample

#endif
