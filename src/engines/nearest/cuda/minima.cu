/* The estimates of minima.h, in one read of the rows as they are stored. A warp takes a tile, a few
 * rows at a time, and its lanes run along them. */
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "cuda/gpu.cuh"
#include "engines/nearest/minima.h"

namespace nf {
namespace {

constexpr int WARPS = 4, ROWS = 4, MOST_QUERIES = 8;

struct minima_job {
    nf_minima_tile all;
    bool is_l2, is_cosine, is_aligned;
    unsigned long long *largest; /* a double's bits, which order as it does */
};

/* A lane's load. */
template <class Stored>
struct alignas(16) piece {
    static constexpr int SIZE = 16 / sizeof(Stored);
    Stored at[SIZE];
};

template <class T, int QUERIES>
struct row_sums {
    T sums[ROWS][QUERIES] = {}, squares[ROWS] = {};

    __device__ void add(bool is_l2, const T (&x)[QUERIES], const T (&y)[ROWS]) {
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            squares[row] = fma(y[row], y[row], squares[row]);
#pragma unroll
            for (int query = 0; query < QUERIES; query++) {
                const T apart = x[query] - y[row];
                sums[row][query] = is_l2 ? fma(apart, apart, sums[row][query])
                                         : fma(-x[query], y[row], sums[row][query]);
            }
        }
    }
};

template <class Stored, class T, int QUERIES, bool IS_L2>
__device__ row_sums<T, QUERIES> sum_rows(const minima_job &job, int64_t first) {
    constexpr int SIZE = piece<Stored>::SIZE;
    const int width = int(job.all.width);
    const Stored *rows[ROWS];
    const T *queries[QUERIES];
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        rows[row] = static_cast<const Stored *>(job.all.rows) +
                    nf_min(first + row, job.all.row_count - 1) * width;
#pragma unroll
    for (int query = 0; query < QUERIES; query++)
        queries[query] = static_cast<const T *>(job.all.queries) +
                         nf_min(query, job.all.query_count - 1) * width;

    row_sums<T, QUERIES> own;
    T x[QUERIES], y[ROWS];
#pragma unroll(QUERIES == 1 ? 2 : 1)
    for (int column = lane_id() * SIZE; job.is_aligned && column < width; column += WARP * SIZE) {
        piece<Stored> ys[ROWS];
        piece<T> xs[QUERIES][SIZE / piece<T>::SIZE];
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            ys[row] = *reinterpret_cast<const piece<Stored> *>(rows[row] + column);
#pragma unroll
        for (int at = 0; at < SIZE; at++) {
            const int part = at / piece<T>::SIZE, place = at % piece<T>::SIZE;
#pragma unroll
            for (int query = 0; query < QUERIES; query++) {
                if (place == 0)
                    xs[query][part] =
                        reinterpret_cast<const piece<T> *>(queries[query] + column)[part];
                x[query] = xs[query][part].at[place];
            }
#pragma unroll
            for (int row = 0; row < ROWS; row++) y[row] = T(ys[row].at[at]);
            own.add(IS_L2, x, y);
        }
    }
#pragma unroll(QUERIES == 1 ? 4 : 1)
    for (int column = lane_id(); !job.is_aligned && column < width; column += WARP) {
#pragma unroll
        for (int query = 0; query < QUERIES; query++) x[query] = queries[query][column];
#pragma unroll
        for (int row = 0; row < ROWS; row++) y[row] = T(rows[row][column]);
        own.add(IS_L2, x, y);
    }
    return own;
}

template <class Stored, class T, int QUERIES, bool IS_L2>
__global__ void __launch_bounds__(WARPS *WARP)
    estimate_tiles(const __grid_constant__ minima_job job) {
    const int64_t tile = first_item() / WARP;
    if (tile * NF_MINIMA_ROWS >= job.all.row_count) return;
    T least[QUERIES], largest = 0;
#pragma unroll
    for (T &own : least) own = INFINITY;
#pragma unroll 1
    for (int first = 0; first < NF_MINIMA_ROWS; first += ROWS) {
        const auto own = sum_rows<Stored, T, QUERIES, IS_L2>(job, tile * NF_MINIMA_ROWS + first);
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            const T size = lanes_sum(IS_L2 ? own.sums[row][0] : own.squares[row]);
            const T factor = job.is_cosine ? 1 / sqrt(size) : 1;
            const bool is_safe = size >= (job.is_cosine ? T(NF_LEAST_SAFE_SQUARE) : 0);
            largest = is_safe ? fmax(largest, size) : T(INFINITY);
#pragma unroll
            for (int query = 0; query < QUERIES; query++)
                least[query] = fmin(least[query], lanes_sum(own.sums[row][query]) * factor);
        }
    }
    if (lane_id() > 0) return;
#pragma unroll
    for (int query = 0; query < QUERIES; query++)
        if (query < job.all.query_count)
            static_cast<T *>(job.all.minima)[query * job.all.stride + tile] = least[query];
    const auto bits = (unsigned long long)__double_as_longlong(largest);
    if (bits > *job.largest) atomicMax(job.largest, bits);
}

template <class Stored, class T>
nf_status estimate(nf_context *context, minima_job job) {
    const nf_minima_tile all = job.all;
    const auto is_aligned = [](const void *at) {
        return reinterpret_cast<uintptr_t>(at) % 16 == 0;
    };
    job.is_aligned =
        all.width % piece<Stored>::SIZE == 0 && is_aligned(all.rows) && is_aligned(all.queries);
    for (int64_t first = 0; first < all.query_count; first += MOST_QUERIES) {
        job.all.query_count = nf_min(MOST_QUERIES, all.query_count - first);
        job.all.queries = static_cast<const T *>(all.queries) + first * all.width;
        job.all.minima = static_cast<T *>(all.minima) + first * all.stride;
        const auto kernel = job.all.query_count == 1
                                ? (job.is_l2 ? estimate_tiles<Stored, T, 1, true>
                                             : estimate_tiles<Stored, T, 1, false>)
                                : (job.is_l2 ? estimate_tiles<Stored, T, MOST_QUERIES, true>
                                             : estimate_tiles<Stored, T, MOST_QUERIES, false>);
        NF_TRY(
            launch(context, kernel, unsigned(nf_ceil_div(all.stride, WARPS)), WARPS * WARP, job));
    }
    return NF_OK;
}

nf_status find(nf_context *context, const nf_minima_tile *all, nf_dtype stored, double *largest) {
    const scope held(context);
    const bool is_cosine = all->measure->normalize == NF_UNIT_NORM;
    minima_job job = {*all, !is_cosine && all->measure->metric != NF_METRIC_DOT, is_cosine, false,
                      nullptr};
    NF_TRY(allocate_zeros(context, 1, "the shortlist", &job.largest));
    NF_TRY((stored == NF_FLOAT16    ? estimate<__half, float>
            : stored == NF_BFLOAT16 ? estimate<__nv_bfloat16, float>
            : stored == NF_FLOAT32  ? estimate<float, float>
                                    : estimate<double, double>)(context, job));
    return copy(context, NF_CPU, largest, NF_CUDA, job.largest, sizeof *largest);
}

} // namespace

const nf_minima_ops *minima_ops() {
    static const nf_minima_ops ops = {find};
    return &ops;
}

} // namespace nf
