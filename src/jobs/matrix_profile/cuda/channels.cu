/* SCAMP's update and the test of pairs.h, for several channels. A warp takes 32 diagonals.
 *
 * It runs STEPS rows of one channel after the other, from terms in shared memory, and adds up a
 * lower bound of each pair's roots in float32. A diagonal on which a pair passes runs those rows
 * again, pair by pair. The products lie in global memory, as (2, channels, threads): those before
 * the rows, and those after. */
#include "jobs/matrix_profile/cuda/pairs.cuh"

namespace nf::matrix_profile {
namespace {

constexpr int STEPS = WARP, COLUMNS = STEPS + WARP;

template <int COUNT>
struct staged {
    double2 steps[COUNT], weights[COUNT]; /* df and dg; f and the half weight */
    double levels[COUNT];
    float bars[COUNT];

    __device__ void stage(int at, const nf_mp_join &join, const nf_mp_series &series,
                          int64_t channel, int64_t window) {
        const nf_mp_terms terms =
            *nf_mp_terms_of(&series, channel, nf_max(0, nf_min(window, series.windows - 1)));
        steps[at] = {terms.df, terms.dg};
        weights[at] = {terms.factor, nf_mp_half_weight(&join, &terms)};
        levels[at] = join.normalize == NF_NORMALIZE_NONE ? terms.level : 0;
    }

    /* Allows for the error of root_of. */
    __device__ void stage_bar(int at, const nf_mp_join &join, const nf_mp_series &series,
                              int64_t window, bool seeks, int64_t first_candidate) {
        const double bar = window < 0 || window >= series.windows
                               ? -1
                               : nf_mp_bar(&join, &series, int32_t(window), seeks, first_candidate);
        bars[at] =
            bar < 0 ? -1 : __double2float_ru(bar * (1 + 0x1p-20) + 0x1p-62 * double(join.channels));
    }
};

struct warp_memory {
    staged<STEPS> rows;
    staged<COLUMNS> columns;
};

/* Too great by under 2^-21 of itself and 2^-63. */
__device__ float root_of(double square) {
    const float lower = fmaxf(__double2float_rd(square), FLT_MIN);
    return lower * rsqrtf(lower);
}

template <bool HAS_LEVELS>
__device__ double run_channel(const warp_memory &memory, double product, float (&sums)[STEPS]) {
#pragma unroll
    for (int s = 0; s < STEPS; s++) {
        const int at = s + lane_id();
        const double2 row = memory.rows.steps[s], column = memory.columns.steps[at];
        const double2 one = memory.rows.weights[s], other = memory.columns.weights[at];
        product = fma(row.x, column.y, fma(column.x, row.y, product));
        double half = one.y + other.y - product * one.x * other.x;
        const double gap = memory.rows.levels[s] - memory.columns.levels[at];
        if (HAS_LEVELS) half = fma(gap, gap, half);
        sums[s] = __fadd_rd(sums[s], root_of(half));
    }
    return product;
}

/* The first of the STEPS pairs from (row, column) on that passes, or STEPS. Lane 0 has `column`. */
__device__ int test_rows(const nf_mp_join &join, nf_mp_pass pass, nf_mp_tile tile, int32_t row,
                         int64_t column, warp_memory &memory, const double *before, double *after) {
    const int lane = lane_id();
    float sums[STEPS] = {};
    for (int64_t channel = 0; channel < join.channels; channel++) {
        const double product = before[channel * item_stride()];
        __syncwarp();
        memory.rows.stage(lane, join, join.rows, channel, row + lane);
        if (lane == 0 && row == tile.row)
            memory.rows.steps[0] = {0, 0}; /* the products are there */
        for (int at = lane; at < COLUMNS; at += WARP)
            memory.columns.stage(at, join, join.columns, channel, column + at);
        __syncwarp();
        after[channel * item_stride()] = join.normalize == NF_NORMALIZE_NONE
                                             ? run_channel<true>(memory, product, sums)
                                             : run_channel<false>(memory, product, sums);
    }
    memory.rows.stage_bar(lane, join, join.rows, row + lane, pass.to_rows, column + lane);
    for (int at = lane; at < COLUMNS; at += WARP)
        memory.columns.stage_bar(at, join, join.columns, column + at, pass.to_columns, tile.row);
    __syncwarp();
    int first = STEPS;
#pragma unroll
    for (int s = STEPS - 1; s >= 0; s--)
        if (!(sums[s] > fmaxf(memory.rows.bars[s], memory.columns.bars[s + lane]))) first = s;
    return first;
}

__device__ void sweep_band(const nf_mp_join &join, nf_mp_pass pass, nf_mp_tile tile, int diagonal,
                           warp_memory &memory, double *before, double *after,
                           const int *abandoned) {
    const int32_t offset = tile.offset + diagonal;
    const nf_mp_rows own =
        nf_mp_rows_within({tile.row, tile.rows, offset, 1}, join.columns.windows);
    const int32_t end = diagonal < tile.diagonals ? own.first + own.count : 0;
    /* A diagonal that comes in from outside the matrix starts at the restart in column 0. */
    for (int64_t channel = 0; channel < join.channels; channel++)
        before[channel * item_stride()] =
            own.first == tile.row && end > tile.row
                ? nf_mp_direct_product(&join, channel, tile.row, tile.row + offset, 0, 1)
                : 0;
    for (int32_t first = tile.row; first < tile.row + tile.rows; first += STEPS) {
        if (__any_sync(ALL_LANES, is_set(abandoned))) return;
        const int32_t passed =
            first + test_rows(join, pass, tile, first, int64_t(first) + offset - lane_id(), memory,
                              before, after);
        if (passed == first + STEPS) {
            double *spare = before;
            before = after;
            after = spare;
            continue;
        }
        for (int32_t row = max(first, own.first); row < min(first + STEPS, end); row++) {
            if (row > tile.row) advance(join, row, row + offset, false, before, item_stride());
            if (row >= passed) consider(join, pass, row, row + offset, before, item_stride());
        }
    }
}

__global__ void __launch_bounds__(WALK_THREADS, WALKS_PER_MULTIPROCESSOR)
    sweep_channels(const __grid_constant__ nf_mp_join join, nf_mp_pass pass,
                   const nf_mp_tile *tiles, int64_t count, double *scratch, const int *abandoned) {
    __shared__ warp_memory memory[WALK_THREADS / WARP];
    double *products = scratch + first_item();
    for (int64_t at = blockIdx.x; at < count; at += gridDim.x)
        if (int(threadIdx.x) - lane_id() < tiles[at].diagonals)
            sweep_band(join, pass, tiles[at], int(threadIdx.x), memory[threadIdx.x / WARP],
                       products, products + join.channels * item_stride(), abandoned);
}

} // namespace

nf_status launch_channels(nf_context *context, const nf_mp_join &join, nf_mp_pass pass,
                          const nf_mp_tile *tiles, int64_t count) {
    int64_t blocks = count;
    double *scratch;
    NF_TRY(allocate_products(context, 2 * join.channels, &blocks, &scratch));
    return launch(context, sweep_channels, unsigned(blocks), WALK_THREADS, join, pass, tiles, count,
                  scratch, context->gpu->abandoned);
}

} // namespace nf::matrix_profile
