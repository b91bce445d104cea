/* Prefix scans over a warp or a block, out[i] = in[0] + ... + in[i] for any associative +, of the
 * sums and extremes of samples. Kogge-Stone by shuffles: a thread holds its values in registers,
 * and the warps' totals meet in shared memory. */
#ifndef NF_ENGINES_WINDOWS_CUDA_REDUCE_CUH
#define NF_ENGINES_WINDOWS_CUDA_REDUCE_CUH

#include "engines/windows/cuda/fft.cuh"
#include "engines/windows/range.h"

namespace nf::search {

/* COUNT numbers, combined over a block. */
template <int COUNT>
struct partials {
    double of[COUNT];

    __device__ partials shifted_up(int lanes) const {
        partials moved;
#pragma unroll
        for (int at = 0; at < COUNT; at++) moved.of[at] = __shfl_up_sync(ALL_LANES, of[at], lanes);
        return moved;
    }

    __device__ partials operator+(const partials &other) const {
        partials sum;
#pragma unroll
        for (int at = 0; at < COUNT; at++) sum.of[at] = of[at] + other.of[at];
        return sum;
    }
};

template <int LANES, class Partials, class Combine>
__device__ Partials scan_lanes(Partials own, Combine combine) {
#pragma unroll
    for (int apart = 1; apart < LANES; apart *= 2) {
        const Partials below = own.shifted_up(apart);
        if (lane_id() >= apart) own = combine(own, below);
    }
    return own;
}

/* Leaves in of_warps[w] the combination of warps 0 to w, and returns that of the lanes up to this
 * one. A barrier must pass before `of_warps` is used again. */
template <int WARPS, class Partials, class Combine>
__device__ Partials scan_block(Partials own, Partials (&of_warps)[WARPS], Combine combine) {
    own = scan_lanes<WARP>(own, combine);
    if (lane_id() == WARP - 1) of_warps[threadIdx.x / WARP] = own;
    __syncthreads();
    if (threadIdx.x < WARP) {
        const Partials all = scan_lanes<WARPS>(of_warps[lane_id() % WARPS], combine);
        __syncwarp();
        if (lane_id() < WARPS) of_warps[lane_id()] = all;
    }
    __syncthreads();
    return own;
}

/* The least and greatest of some samples, and the sum of their shares of half the mean. That sum
 * cannot overflow, so only a gap makes it infinite or NaN. */
using extent = partials<3>;

__device__ inline extent joined(extent a, extent b) {
    return {{b.of[0] < a.of[0] ? b.of[0] : a.of[0], b.of[1] > a.of[1] ? b.of[1] : a.of[1],
             a.of[2] + b.of[2]}};
}

__device__ inline nf_range_summary summary_of(extent all) {
    return {all.of[0], all.of[1], isfinite(all.of[2]) ? 2 * all.of[2] : double(NAN)};
}

/* The sums and the sums of squares of both halves. */
using moments = partials<4>;

/* The sum over the lanes that are equal modulo 4, in each of them. */
__device__ inline double sum_same_parts(double value) {
    for (int apart = 4; apart < WARP; apart *= 2) value += __shfl_xor_sync(ALL_LANES, value, apart);
    return value;
}

/* The warp's sum of part `lane % 4`. Lanes swap the parts that they do not keep, which takes 6
 * shuffles and not 20. */
__device__ inline double sum_parts(moments own) {
    const auto merged = [](double low, double high, int apart) {
        const bool keeps_high = lane_id() & apart;
        return (keeps_high ? high : low) +
               __shfl_xor_sync(ALL_LANES, keeps_high ? low : high, apart);
    };
    return sum_same_parts(
        merged(merged(own.of[0], own.of[1], 1), merged(own.of[2], own.of[3], 1), 2));
}

template <class T>
__device__ moments with_sample(moments sums, complex<T> sample, double sign) {
    const double re = sample.re, im = sample.im;
    return {{sums.of[0] + sign * re, sums.of[1] + sign * im, fma(sign * re, re, sums.of[2]),
             fma(sign * im, im, sums.of[3])}};
}

} // namespace nf::search

#endif
