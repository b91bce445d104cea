/* The schedule for any rule of rules.h: a wavefront, with a warp a pair. The columns are cut into
 * strips. Each lane keeps K columns of a strip in registers, and is one row behind the lane before
 * it, from which it gets its left edge by a shuffle. A strip leaves its right edge in memory. */
#define NF_RULE                                                                                    \
    template <class nf_number>                                                                     \
    __device__ inline
#define NF_NUMBER(constant) nf_number(constant)
#define nf_lesser fmin
#define nf_greater fmax
#define nf_magnitude fabs
#include "engines/elastic/cuda/batch.cuh"
#include "engines/elastic/cuda/cell.cuh"

namespace nf {
namespace {

constexpr int THREADS = 128;

#define DEFINE_RULE(metric, stem, work)                                                            \
    struct stem##_rule {                                                                           \
        template <class T>                                                                         \
        __device__ static void moves(const T *x, const T *y, const T *parameters, T *costs) {      \
            stem##_moves(x, y, parameters, costs);                                                 \
        }                                                                                          \
    };
NF_EACH_RULE(DEFINE_RULE)

/* One channel of one pair. */
template <class T>
struct matrix {
    const T *x, *y;
    int64_t channels;
    int n, m, low, high;
    T parameters[NF_MOST_RULE_PARAMETERS];
    T *edge; /* n sums */

    __device__ T sample(const T *of, int at, int count) const {
        return __ldg(of + max(0, min(at, count - 1)) * channels);
    }

    /* The sum to the left of the strip that starts at `column`. */
    __device__ T left_of(int column, int i) const {
        if (column == 0 || i < 0) return column == 0 && i < 0 ? T(0) : T(INFINITY);
        return column - 1 - i >= low ? edge[i] : T(INFINITY);
    }
};

/* Leaves in `sums` the strip's last row within the band. */
template <class Rule, bool BANDED, class T, int K>
__device__ void cross_strip(const matrix<T> &pair, int column, T (&sums)[K]) {
    const int lane = lane_id(), own = column + lane * K;
    const int first = max(0, column - pair.high);
    const int last = int(nf_min(pair.n - 1, int64_t(column) + WARP * K - 1 - pair.low));
    const int lanes = int(nf_min(WARP, nf_ceil_div(pair.m - column, K)));
    T y[K + 1], x[2] = {pair.sample(pair.x, first - 1, pair.n)};
#pragma unroll
    for (int k = 0; k <= K; k++) y[k] = pair.sample(pair.y, own + k - 1, pair.m);
#pragma unroll
    for (T &sum : sums) sum = T(INFINITY);
    T corner = lane == 0 ? pair.left_of(column, first - 1) : T(INFINITY);
    for (int i = first - lane; i < last + lanes - lane; i++) {
        T left = __shfl_up_sync(ALL_LANES, sums[K - 1], 1);
        if (i < first || i > last) continue;
        if (lane == 0) left = pair.left_of(column, i);
        x[1] = x[0];
        x[0] = __ldg(pair.x + i * pair.channels);
        T diagonal = corner;
        corner = left;
#pragma unroll
        for (int k = 0; k < K; k++) {
            const T samples[2] = {y[k + 1], y[k]}, up = sums[k];
            T costs[NF_MOVES];
            Rule::moves(x, samples, pair.parameters, costs);
            left = least(least(diagonal + costs[NF_MOVE_DIAGONAL], up + costs[NF_MOVE_DOWN]),
                         left + costs[NF_MOVE_ACROSS]);
            if (BANDED && (own + k - i < pair.low || own + k - i > pair.high)) left = T(INFINITY);
            sums[k] = left;
            diagonal = up;
        }
        if (lane == WARP - 1 && own + K < pair.m) pair.edge[i] = left;
    }
    __syncwarp();
}

template <class Rule, class T, int K, bool BANDED>
__global__ void __launch_bounds__(THREADS)
    measure_pairs(const __grid_constant__ batch pairs, T *edges) {
    const int64_t warp = first_item() / WARP, warps = item_stride() / WARP;
    const int columns = __shfl_sync(ALL_LANES, pairs.live_columns(), 0);
    matrix<T> pair;
    pair.channels = pairs.measure.channels;
    pair.edge = edges + warp * pairs.rows.set.longest;
    for (int at = 0; at < NF_MOST_RULE_PARAMETERS; at++)
        pair.parameters[at] = T(pairs.measure.parameters[at]);
    for (int64_t item = warp; item < int64_t(pairs.rows.count) * columns; item += warps) {
        const int row = int(item / columns), column = int(item % columns);
        if (row >= pairs.rows_needed(column)) continue;
        const nf_slot x = pairs.rows.slot(row), y = pairs.columns.slot(column);
        const nf_band band = nf_dtw_band(pairs.measure.radius, x.length, y.length);
        pair.n = int(x.length), pair.m = int(y.length);
        pair.low = int(band.low), pair.high = int(band.high);
        T total = 0, sums[K];
        for (int64_t channel = 0; channel < pair.channels; channel++) {
            pair.x = pairs.rows.values<T>(x) + channel;
            pair.y = pairs.columns.values<T>(y) + channel;
            for (int start = 0; start < pair.m; start += WARP * K) {
                if (__any_sync(ALL_LANES, *static_cast<const volatile int *>(pairs.abandoned)))
                    return;
                cross_strip<Rule, BANDED>(pair, start, sums);
            }
            total += register_at(sums, (pair.m - 1) % K);
        }
        if (lane_id() == (pair.m - 1) / K % WARP) *pairs.distance<T>(row, column) = total;
    }
}

template <class Rule, class T, int K>
nf_status run(nf_context *context, const batch &pairs) {
    const int64_t edge = pairs.columns.set.longest > WARP * K ? pairs.rows.set.longest : 0;
    const int64_t count = int64_t(pairs.rows.count) * pairs.columns.count;
    int64_t warps = nf_min(count, 256 * int64_t(context->gpu->multiprocessors));
    while (warps > 1 && !nf_memory_fits(context, NF_CUDA, 2.0 * double(warps * edge * sizeof(T))))
        warps /= 2;
    const int64_t per_block = nf_min(warps, THREADS / WARP), blocks = warps / per_block;
    const scope held(context);
    T *edges;
    NF_TRY(allocate(context, nf_max(1, warps * edge), "the strips' edges", &edges));
    const auto kernel = pairs.measure.radius == NF_NO_RADIUS ? measure_pairs<Rule, T, K, false>
                                                             : measure_pairs<Rule, T, K, true>;
    return launch(context, kernel, unsigned(blocks), unsigned(per_block * WARP), pairs, edges);
}

template <class Rule>
nf_status run_rule(nf_context *context, const batch &pairs) {
    return with_real(pairs.measure.dtype, [&](auto real) {
        using T = decltype(real);
        const int64_t width = pairs.columns.set.longest;
        return width <= 2 * WARP   ? run<Rule, T, 2>(context, pairs)
               : width <= 5 * WARP ? run<Rule, T, 5>(context, pairs)
                                   : run<Rule, T, 8>(context, pairs);
    });
}

} // namespace

nf_status measure_by_rule(nf_context *context, const batch &pairs) {
    if (nf_max(pairs.rows.set.longest, pairs.columns.set.longest) > INT_MAX / 2)
        return nf_fail(context, NF_ERROR_VALUE, "the GPU takes series of up to %d samples",
                       INT_MAX / 2);
    if (pairs.rows.count == 0 || pairs.columns.count == 0) return NF_OK;
#define RUN_RULE(own, stem, work)                                                                  \
    if (pairs.measure.metric == (own)) return run_rule<stem##_rule>(context, pairs);
    NF_EACH_RULE(RUN_RULE)
    return nf_fail(context, NF_ERROR_VALUE, "the metric has no rule");
}

} // namespace nf
