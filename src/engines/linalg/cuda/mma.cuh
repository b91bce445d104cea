/* A warp's float64 product of 16 x 8 by 8 x 8, on tensor cores where the GPU has them. With g and
 * t as below, a lane holds
 *
 *   a   (g, t)  (g + 8, t)  (g, t + 4)  (g + 8, t + 4)
 *   b   (t, g)  (t + 4, g)
 *   c   (g, 2t)  (g, 2t + 1)  (g + 8, 2t)  (g + 8, 2t + 1)
 *
 * The order of the 8 terms is free, as long as a and b agree on it. */
#ifndef NF_ENGINES_LINALG_CUDA_MMA_CUH
#define NF_ENGINES_LINALG_CUDA_MMA_CUH

#include "cuda/gpu.cuh"

namespace nf::linalg {

__device__ inline int lane_g() {
    return lane_id() / 4;
}

__device__ inline int lane_t() {
    return lane_id() % 4;
}

/* 8 x 4 by 4 x 8. */
__device__ inline void quarter_mma(double &c0, double &c1, double a, double b) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+d"(c0), "+d"(c1)
        : "d"(a), "d"(b));
#else
#pragma unroll 1
    for (int k = 0; k < 4; k++) {
        const double left = __shfl_sync(ALL_LANES, a, 4 * lane_g() + k);
        c0 = fma(left, __shfl_sync(ALL_LANES, b, 8 * lane_t() + k), c0);
        c1 = fma(left, __shfl_sync(ALL_LANES, b, 8 * lane_t() + 4 + k), c1);
    }
#endif
}

__device__ inline void mma(double (&c)[4], const double (&a)[4], double b0, double b1) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b0), "d"(b1));
#else
    quarter_mma(c[0], c[1], a[0], b0);
    quarter_mma(c[2], c[3], a[1], b0);
    quarter_mma(c[0], c[1], a[2], b1);
    quarter_mma(c[2], c[3], a[3], b1);
#endif
}

/* Where entry `at` of c lies in its 16 x 8 tile. */
__device__ inline int mma_row(int at) {
    return lane_g() + 8 * (at / 2);
}

__device__ inline int mma_column(int at) {
    return 2 * lane_t() + at % 2;
}

} // namespace nf::linalg

#endif
