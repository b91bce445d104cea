/* DTW in fp16, with two candidates in each __half2, and the bounds that it proves.
 *
 * Let u be 2^-11, L the cells of the longest path, and the norm of a path its sum, or the root of
 * that under squared cost. Three errors separate an fp16 sum S from the true one:
 * - Rounding the samples and their difference d moves d by 2u(M + |d|), where M is the size of the
 *   pick's largest sample. So it moves a path's norm by 2uM norm(L), and by 2u of itself.
 * - Each addition is off by half a unit in the last place of S or less, unless its result is over
 *   S. Sums only grow, so a path that starts to cost more than S does not matter.
 * - The float32 sum is itself off by under u/4 of itself.
 * An overflow gives infinity or NaN, and those give the bounds 0 and infinity. */
#ifndef NF_JOBS_SAMPLE_CUDA_FP16_CUH
#define NF_JOBS_SAMPLE_CUDA_FP16_CUH

#include <cuda_fp16.h>

#include "jobs/sample/cuda/groups.cuh"

namespace nf::sample {

/* Shorter series spend their time outside the cells, and longer ones get bounds too wide. */
constexpr int FP16_SHORTEST = 32, FP16_LONGEST = 512;

/* Absolute costs are doubled, because the loop compiles better with a multiply-add than a sum. */
constexpr float ABSOLUTE_WEIGHT = 2;

/* The bits of a __half2. */
enum class halves : unsigned {};

template <>
__device__ inline halves splat(float value) {
    return as<halves>(__float2half2_rn(value));
}

__device__ inline halves operator-(halves x, halves y) {
    return as<halves>(__hsub2(as<__half2>(x), as<__half2>(y)));
}

__device__ inline two_rows<halves> from_lane_before(two_rows<halves> edge) {
    return as<two_rows<halves>>(nf::from_lane_before(as<two_rows<unsigned>>(edge)));
}

struct two_candidates {
    const float *first, *second;
    float scale;

    __device__ halves sample(int k, bool exists) const {
        return as<halves>(__floats2half2_rn(scale * (exists ? __ldg(first + k) : 0),
                                            scale * (exists ? __ldg(second + k) : 0)));
    }
};

template <bool ABSOLUTE>
struct fp16_rule {
    using real = halves;

    /* As integers, NaN is over infinity. */
    __device__ static halves best_of(halves diagonal, halves side, halves other_side) {
        return halves(__vimin3_u16x2(unsigned(diagonal), unsigned(side), unsigned(other_side)));
    }

    __device__ static halves add_cost(halves before, halves difference) {
        const __half2 sum = as<__half2>(before), d = as<__half2>(difference);
        return as<halves>(ABSOLUTE ? __hfma2(__habs2(d), __float2half2_rn(ABSOLUTE_WEIGHT), sum)
                                   : __hfma2(d, d, sum));
    }
};

__device__ inline float power_of_two_in(float value) {
    return __int_as_float(__float_as_int(value) & 0x7f800000);
}

struct interval {
    float low, high;
};

/* One pick's scale, which brings its largest sample to between 1 and 2. */
template <bool ABSOLUTE>
struct fp16_scale {
    float largest = 0, factor, cells;
    bool root;

    /* All lanes of a warp call it. */
    __device__ fp16_scale(const float *pick, int length, bool takes_root)
        : cells(float(2 * length - 1)), root(takes_root) {
        for (int at = lane_id(); at < length; at += WARP)
            largest = fmaxf(largest, fabsf(__ldg(pick + at)));
        largest = warp_max(largest);
        factor = 1 / power_of_two_in(largest);
    }

    /* Beyond this, the float32 sums might underflow or overflow where the fp16 ones do not. */
    __device__ bool is_safe() const {
        return largest > 0x1p-30F && largest < 0x1p30F;
    }

    /* An interval that holds the float32 distance if `of_worst`, the fraction of the worst-case
     * error allowed for, is 1. */
    __device__ interval bounds(float sum, float of_worst = 1) const {
        constexpr float U = 0x1p-11F, LEAST_NORMAL = 0x1p-14F;
        if (!isfinite(sum)) return {0, INFINITY};
        const auto norm = [&](float of) { return ABSOLUTE ? of / ABSOLUTE_WEIGHT : sqrtf(of); };
        const float sum_error = of_worst * cells * U * power_of_two_in(fmaxf(sum, LEAST_NORMAL));
        const float input_error =
            of_worst * 2.01F * U * largest * (ABSOLUTE ? cells : sqrtf(cells));
        const float low =
            fmaxf(0, norm(fmaxf(0, sum - sum_error)) / factor - input_error) * (1 - 4 * U);
        const float high = (norm(sum + sum_error) / factor + input_error) * (1 + 4 * U);
        return ABSOLUTE || root ? interval{low, high} : interval{low * low, high * high};
    }
};

} // namespace nf::sample

#endif
