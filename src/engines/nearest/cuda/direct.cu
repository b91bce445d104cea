/* L1, L2 or dot, as the sum of |x - y|, (x - y)^2 or -x y; and with y clamped to an envelope,
 * LB_Keogh. It is tiled like a GEMM, through shared memory, but each sum runs in index order, as
 * the bits require. */
#include "engines/nearest/cuda/direct.cuh"

namespace nf {
namespace {

constexpr int SIDE = 16; /* threads along each side of a tile */
constexpr int SHARE = 4; /* pairs a thread along each side */
constexpr int TILE = SIDE * SHARE;
constexpr int DEPTH = 16; /* elements a stage */

template <class T>
struct alignas(16) share {
    T of[SHARE];
};

/* DEPTH elements of TILE series, transposed; padded against bank conflicts. */
template <class T>
struct stage {
    share<T> shares[DEPTH][SIDE + 1];
};

/* A thread's part in filling a stage: one element of SHARE series, fetched a stage ahead. Zeros
 * past the end leave the sums as they are. */
template <class T>
struct feeder {
    const T *series[SHARE];
    share<T> fetched;

    __device__ feeder(const batch_side &side, const void *values, int first, int count) {
#pragma unroll
        for (int at = 0; at < SHARE; at++) {
            const int item = min(first + int(threadIdx.y) * SHARE + at, count - 1);
            series[at] = values ? static_cast<const T *>(values) +
                                      item * side.set.longest * side.set.channels
                                : side.values<T>(side.slot(item));
        }
    }

    __device__ void fetch(int64_t first, int64_t elements) {
        const int64_t element = first + threadIdx.x;
#pragma unroll
        for (int at = 0; at < SHARE; at++)
            fetched.of[at] = element < elements ? __ldg(series[at] + element) : 0;
    }

    __device__ void store(stage<T> &into) const {
        into.shares[threadIdx.x][threadIdx.y] = fetched;
    }
};

template <class T>
__device__ T clamped(T value, T low, T high) {
    return fmin(fmax(value, low), high);
}

template <class T, bool ABSOLUTE, bool ENVELOPES, bool DOT = false>
__global__ void __launch_bounds__(SIDE *SIDE)
    sum_diagonals(const __grid_constant__ batch pairs, const void *lows, const void *highs) {
    static_assert(DEPTH == SIDE, "threadIdx.x is also the element that a thread fetches");
    __shared__ stage<T> x, x_high, y;
    const int columns = pairs.live_columns();
    const unsigned across = unsigned(nf_ceil_div(pairs.columns.count, TILE));
    const int first_row = int(blockIdx.x / across) * TILE;
    const int first_column = int(blockIdx.x % across) * TILE;
    if (__syncthreads_or(first_column >= columns ||
                         first_row >= pairs.rows_needed(first_column + TILE - 1)))
        return;

    const int64_t elements = pairs.rows.set.longest * pairs.measure.channels;
    feeder<T> feed_x(pairs.rows, lows, first_row, pairs.rows.count);
    feeder<T> feed_high(pairs.rows, highs, first_row, pairs.rows.count);
    feeder<T> feed_y(pairs.columns, nullptr, first_column, columns);
    const auto fetch = [&](int64_t first) {
        feed_x.fetch(first, elements);
        if (ENVELOPES) feed_high.fetch(first, elements);
        feed_y.fetch(first, elements);
    };
    T sums[SHARE][SHARE] = {};
    fetch(0);
    for (int64_t first = 0; first < elements; first += DEPTH) {
        feed_x.store(x);
        if (ENVELOPES) feed_high.store(x_high);
        feed_y.store(y);
        __syncthreads();
        fetch(first + DEPTH);
#pragma unroll
        for (int depth = 0; depth < DEPTH; depth++) {
            const share<T> a = x.shares[depth][threadIdx.y], b = y.shares[depth][threadIdx.x];
            const share<T> high = ENVELOPES ? x_high.shares[depth][threadIdx.y] : a;
#pragma unroll
            for (int i = 0; i < SHARE; i++)
#pragma unroll
                for (int j = 0; j < SHARE; j++) {
                    const T nearest = ENVELOPES ? clamped(b.of[j], a.of[i], high.of[i]) : a.of[i];
                    sums[i][j] = DOT ? fma(-a.of[i], b.of[j], sums[i][j])
                                     : add_difference<ABSOLUTE>(sums[i][j], nearest - b.of[j]);
                }
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < SHARE; i++)
#pragma unroll
        for (int j = 0; j < SHARE; j++) {
            const int row = first_row + int(threadIdx.y) * SHARE + i;
            const int column = first_column + int(threadIdx.x) * SHARE + j;
            if (row < pairs.rows.count && column < columns)
                *pairs.distance<T>(row, column) = pairs.finished(sums[i][j]);
        }
}

template <bool ENVELOPES>
nf_status run(nf_context *context, const batch &pairs, const void *lows, const void *highs) {
    const auto kernel = with_real(pairs.measure.dtype, [&](auto real) {
        using T = decltype(real);
        if (pairs.measure.metric == NF_METRIC_DOT) return sum_diagonals<T, false, false, true>;
        return pairs.measure.absolute ? sum_diagonals<T, true, ENVELOPES>
                                      : sum_diagonals<T, false, ENVELOPES>;
    });
    const int64_t tiles =
        nf_ceil_div(pairs.rows.count, TILE) * nf_ceil_div(pairs.columns.count, TILE);
    return launch(context, kernel, unsigned(tiles), dim3(SIDE, SIDE), pairs, lows, highs);
}

} // namespace

nf_status measure_diagonals(nf_context *context, const batch &pairs) {
    return run<false>(context, pairs, nullptr, nullptr);
}

nf_status bound_by_envelopes(nf_context *context, const batch &pairs, const void *lows,
                             const void *highs) {
    return run<true>(context, pairs, lows, highs);
}

} // namespace nf
