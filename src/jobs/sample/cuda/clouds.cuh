/* Selections with bucket pruning on the GPU. */
#ifndef NF_JOBS_SAMPLE_CUDA_CLOUDS_CUH
#define NF_JOBS_SAMPLE_CUDA_CLOUDS_CUH

#include "cuda/gpu.cuh"
#include "jobs/sample/clouds.h"

namespace nf::sample {

/* One instruction from compute capability 8.0 on, in native sources. */
__device__ inline int warp_greatest(int value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(ALL_LANES, value);
#else
    return warp_max(value);
#endif
}

/* Enough to keep each short, and to show progress. */
inline int64_t launches_for(const nf_context *context, const nf_clouds &clouds) {
    const double seconds_per_report = 0.1;
    const nf_gpu_work work = nf_buckets_gpu_work(&clouds, context->gpu->multiprocessors);
    return nf_max(nf_launches_for(context, work),
                  context->callback ? int64_t(work.latency / seconds_per_report) : 0);
}

/* Where nf_fits_registers. `offsets` and `start` are on the GPU. */
nf_status pick_in_small_clouds(nf_context *context, const nf_clouds &clouds);

/* Lists each cloud's indices along a Hilbert curve, in the current scope. `offsets` are on the GPU.
 */
nf_status order_by_hilbert(nf_context *context, const nf_clouds &clouds, const int64_t *offsets,
                           int **order);

nf_status pick_in_clouds(nf_context *context, const nf_clouds *clouds);

} // namespace nf::sample

#endif
