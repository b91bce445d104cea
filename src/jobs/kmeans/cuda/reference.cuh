/* The reference on the GPU: the argmin of |x - c|^2 in float64, over row-major centres. It is
 * seldom called, so it is kept out of line. */
#ifndef NF_JOBS_KMEANS_CUDA_REFERENCE_CUH
#define NF_JOBS_KMEANS_CUDA_REFERENCE_CUH

#include "engines/nearest/reference.h"
#include "jobs/kmeans/cuda/state.cuh"

namespace nf::kmeans {

template <class T>
__device__ __noinline__ nf_nearest by_reference(const T *row, const double *centers, int64_t d,
                                                int32_t center) {
    const nf_dtype dtype = sizeof(T) == sizeof(float) ? NF_FLOAT32 : NF_FLOAT64;
    return {nf_squared_distance(row, dtype, centers + center * d, d), center};
}

/* Each lane takes the centres from `first` on, in steps of `step`. All get the nearest of them. */
template <class T>
__device__ nf_nearest nearest_of_warp(const T *row, const nf_kmeans_job &job, int first, int step) {
    nf_nearest nearest = {INFINITY, 0};
    for (int32_t center = first; center < job.k; center += step)
        nearest = nf_nearer(nearest, by_reference(row, job.centers, job.d, center));
    for (int apart = WARP / 2; apart > 0; apart /= 2)
        nearest = nf_nearer(nearest, {__shfl_xor_sync(ALL_LANES, nearest.distance, apart),
                                      __shfl_xor_sync(ALL_LANES, nearest.center, apart)});
    return nearest;
}

} // namespace nf::kmeans

#endif
