/* The arithmetic of one cell, in the order that defines the bits. */
#ifndef NF_ENGINES_ELASTIC_CUDA_CELL_CUH
#define NF_ENGINES_ELASTIC_CUDA_CELL_CUH

#include <float.h>

#include "engines/nearest/cuda/direct.cuh"

namespace nf {

/* Sums are never negative, so floats order as integers, and two integer minima in a row are one
 * instruction from Hopper on. In both types a NaN in `b` loses; bands rely on that. */
__device__ inline float least(float a, float b) {
    return __int_as_float(min(__float_as_int(a), __float_as_int(b)));
}

__device__ inline double least(double a, double b) {
    /* Spelt out, or the compiler adds instructions that make the choice symmetric in NaN. */
    double lower;
    asm("{.reg .pred p; setp.lt.f64 p, %2, %1; selp.f64 %0, %2, %1, p;}"
        : "=d"(lower)
        : "d"(a), "d"(b));
    return lower;
}

__device__ inline float largest_finite(float) {
    return FLT_MAX;
}

__device__ inline double largest_finite(double) {
    return DBL_MAX;
}

__device__ inline void lower_to(float *shared, float value) {
    atomicMin(reinterpret_cast<int *>(shared), __float_as_int(value));
}

__device__ inline void lower_to(double *shared, double value) {
    atomicMin(reinterpret_cast<long long *>(shared), __double_as_longlong(value));
}

template <class T, bool ABSOLUTE, bool PENALISED>
struct cell_rule {
    using real = T;
    static constexpr bool absolute = ABSOLUTE, penalised = PENALISED;
    T penalty;

    __device__ T best_of(T diagonal, T up, T left) const {
        if (!PENALISED) return least(least(diagonal, up), left);
        /* Rounding keeps order, so adding first gives the same bits, and leaves a three-way min. */
        if (sizeof(T) == 4) return least(least(diagonal, up + penalty), left + penalty);
        return least(diagonal, least(left, up) + penalty);
    }

    __device__ static T add_cost(T sum, T difference) {
        return add_difference<ABSOLUTE>(sum, difference);
    }
};

/* Instructions that a cell issues, and cycles until the next in its row can start. */
struct cell_cost {
    double instructions, latency;

    cell_cost(bool single, int64_t channels, bool penalised)
        : instructions((single ? 1 + 1.5 * penalised : 6 + 2 * penalised) +
                       (single ? 2 : 3) * double(channels)),
          latency((single ? 1 : 3) * (6 + 4 * double(channels + penalised))) {}
};

/* values[at] without a run-time index, which would move the array out of its registers. */
template <class T, int COUNT>
__device__ T register_at(const T (&values)[COUNT], int at) {
    T value = values[0];
#pragma unroll
    for (int k = 1; k < COUNT; k++) value = k == at ? values[k] : value;
    return value;
}

} // namespace nf

#endif
