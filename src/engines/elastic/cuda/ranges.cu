/* What pruning needs for DTW without a band: a lower bound from the ranges of segments (LBS;
 * Sakurai, Yoshikawa and Faloutsos, 2005), and the distances of scattered pairs.
 *
 * Each series is cut into segments of T samples; the last takes the rest. With g(I, J) the gap
 * between the ranges of two segments, the bound is T times their DTW under cost(g). A path has T
 * cells or more in each row and each column of blocks. The cheapest weights that cover those so are
 * whole multiples of T, as the blocks form a bipartite graph, and such a cover is itself a path. */
#include "engines/elastic/cuda/batch.cuh"
#include "engines/elastic/cuda/cell.cuh"

namespace nf {
namespace {

constexpr int THREADS = 128, LEAST_SEGMENT = 4;

__device__ inline float2 widened(float2 range, float value) {
    return {fminf(range.x, value), fmaxf(range.y, value)};
}

__device__ inline float2 widened(float2 range, double value) {
    return {fminf(range.x, __double2float_rd(value)), fmaxf(range.y, __double2float_ru(value))};
}

/* Ranges are float32, rounded outwards. */
template <class T>
__global__ void find_ranges(batch_side side, int segment, float2 *ranges, int64_t series_step,
                            int64_t segment_step) {
    const int length = int(side.set.longest), count = length / segment;
    for (int64_t at = first_item(); at < int64_t(side.count) * count; at += item_stride()) {
        const int series = int(at / count), own = int(at % count);
        const T *values = side.values<T>(side.slot(series));
        float2 range = {INFINITY, -INFINITY};
        for (int i = own * segment; i < (own == count - 1 ? length : (own + 1) * segment); i++)
            range = widened(range, values[i]);
        ranges[series * series_step + own * segment_step] = range;
    }
}

struct bounding {
    const float2 *of_rows, *of_columns; /* (rows, segments) and (segments, columns) */
    int segment, row_segments, column_segments;
};

/* A thread keeps one column's ranges in registers, and takes every gridDim.y-th row. */
template <bool ABSOLUTE, int WIDTH>
__global__ void __launch_bounds__(THREADS) bound_pairs(batch pairs, bounding by) {
    /* The first covers the rounding of both sums, and the second their underflow. */
    constexpr float MARGIN = 1 - 0x1p-10F, SLACK = 0x1p-120F;
    const int column = int(first_item());
    if (column >= pairs.live_columns()) return;
    float2 ranges[WIDTH];
#pragma unroll
    for (int j = 0; j < WIDTH; j++)
        ranges[j] =
            by.of_columns[int64_t(min(j, by.column_segments - 1)) * pairs.columns.count + column];
    for (int row = blockIdx.y; row < pairs.rows.count; row += gridDim.y) {
        float sums[WIDTH];
#pragma unroll
        for (int j = 0; j < WIDTH; j++) sums[j] = INFINITY;
        const float2 *down = by.of_rows + int64_t(row) * by.row_segments;
        float2 next = __ldg(down);
#pragma unroll 1
        for (int i = 0; i < by.row_segments; i++) {
            const float2 own = next;
            next = __ldg(down + min(i + 1, by.row_segments - 1));
            float diagonal = i == 0 ? 0 : INFINITY, left = INFINITY;
#pragma unroll
            for (int j = 0; j < WIDTH; j++) {
                /* Negative floats are negative as integers too. */
                const int gap = max(
                    max(__float_as_int(own.x - ranges[j].y), __float_as_int(ranges[j].x - own.y)),
                    0);
                left = add_difference<ABSOLUTE>(least(least(diagonal, sums[j]), left),
                                                __int_as_float(gap));
                diagonal = sums[j];
                sums[j] = left;
            }
        }
        const float sum = register_at(sums, by.column_segments - 1) * float(by.segment);
        nf_set_real(pairs.distances, pairs.measure.dtype, row * pairs.pitch + column,
                    pairs.finished(fmaxf(0, fminf(sum, FLT_MAX) * MARGIN - SLACK)));
    }
}

/* A group of lanes takes a pair. Each keeps K columns, and is a row behind the lane before. */
template <class Rule, int K>
__global__ void __launch_bounds__(THREADS)
    measure_pairs(batch pairs, const int2 *chosen, int count) {
    using T = typename Rule::real;
    const int n = int(pairs.rows.set.longest), m = int(pairs.columns.set.longest);
    const int lanes = (m + K - 1) / K, groups = WARP / lanes, in_group = lane_id() % lanes;
    const int first = int(first_item() / WARP) * groups, at = first + lane_id() / lanes;
    if (__any_sync(ALL_LANES, first >= count || pairs.live_columns() == 0)) return;
    const int2 pair = chosen[min(at, count - 1)];
    const T *x = pairs.rows.values<T>(pairs.rows.slot(pair.x));
    const T *across = pairs.columns.values<T>(pairs.columns.slot(pair.y));
    T y[K], sums[K];
#pragma unroll
    for (int k = 0; k < K; k++) {
        y[k] = __ldg(across + min(in_group * K + k, m - 1));
        sums[k] = T(INFINITY);
    }
    T corner = in_group == 0 ? 0 : T(INFINITY), next = __ldg(x);
#pragma unroll 1
    for (int i = -in_group; i < n + lanes - 1 - in_group; i++) {
        const T before = __shfl_up_sync(ALL_LANES, sums[K - 1], 1), own = next;
        next = __ldg(x + min(max(i + 1, 0), n - 1));
        if (i < 0 || i >= n) continue;
        T left = in_group == 0 ? T(INFINITY) : before, diagonal = corner;
        corner = left;
#pragma unroll
        for (int k = 0; k < K; k++) {
            left = Rule::add_cost(Rule{}.best_of(diagonal, sums[k], left), own - y[k]);
            diagonal = sums[k];
            sums[k] = left;
        }
    }
    if (at < count && lane_id() / lanes < groups && in_group == lanes - 1)
        *pairs.distance<T>(pair.x, pair.y) = pairs.finished(register_at(sums, (m - 1) % K));
}

int width_for(int64_t length) {
    return length >= 64 * LEAST_SEGMENT ? 64 : length >= 32 * LEAST_SEGMENT ? 32 : 16;
}

template <bool ABSOLUTE>
auto bounding_kernel(int width) {
    return width == 64   ? bound_pairs<ABSOLUTE, 64>
           : width == 32 ? bound_pairs<ABSOLUTE, 32>
                         : bound_pairs<ABSOLUTE, 16>;
}

template <class T, bool ABSOLUTE>
auto measuring_kernel(int columns_per_lane) {
    using Rule = cell_rule<T, ABSOLUTE, false>;
    return columns_per_lane == 16 ? measure_pairs<Rule, 16> : measure_pairs<Rule, 32>;
}

} // namespace

bool ranges_apply(const nf_pair_measure &measure, const nf_source &x, const nf_source &y) {
    const auto suits = [](const nf_source &side) {
        return side.shortest == side.longest && side.shortest >= 18 * LEAST_SEGMENT &&
               side.longest <= 32 * WARP;
    };
    return measure.radius == NF_NO_RADIUS && measure.channels == 1 && measure.penalty == 0 &&
           !measure.open_ends && suits(x) && suits(y);
}

nf_status bound_by_ranges(nf_context *context, const batch &pairs) {
    const scope held(context);
    const int n = int(pairs.rows.set.longest), m = int(pairs.columns.set.longest);
    const int width = width_for(m), segment = (m + width - 1) / width;
    const int rows = pairs.rows.count, columns = pairs.columns.count;
    float2 *of_rows, *of_columns;
    NF_TRY(allocate(context, int64_t(rows) * (n / segment), "the ranges", &of_rows));
    NF_TRY(allocate(context, int64_t(columns) * (m / segment), "the ranges", &of_columns));
    const auto find =
        with_real(pairs.measure.dtype, [](auto real) { return find_ranges<decltype(real)>; });
    NF_TRY(launch_items(context, find, int64_t(rows) * (n / segment), pairs.rows, segment, of_rows,
                        int64_t(n / segment), int64_t(1)));
    NF_TRY(launch_items(context, find, int64_t(columns) * (m / segment), pairs.columns, segment,
                        of_columns, int64_t(1), int64_t(columns)));
    const int64_t across = nf_ceil_div(columns, THREADS),
                  enough = 64 * context->gpu->multiprocessors;
    return launch(context,
                  pairs.measure.absolute ? bounding_kernel<true>(width)
                                         : bounding_kernel<false>(width),
                  dim3(unsigned(across), unsigned(nf_min(rows, nf_ceil_div(enough, across)))),
                  THREADS, pairs, bounding{of_rows, of_columns, segment, n / segment, m / segment});
}

nf_status measure_scattered(nf_context *context, const batch &pairs, const int2 *chosen,
                            int count) {
    const int m = int(pairs.columns.set.longest), k = m <= 16 * WARP ? 16 : 32;
    const int per_block = WARP / ((m + k - 1) / k) * (THREADS / WARP);
    return with_real(pairs.measure.dtype, [&](auto real) {
        using T = decltype(real);
        return launch(context,
                      pairs.measure.absolute ? measuring_kernel<T, true>(k)
                                             : measuring_kernel<T, false>(k),
                      unsigned(nf_ceil_div(count, per_block)), THREADS, pairs, chosen, count);
    });
}

} // namespace nf
