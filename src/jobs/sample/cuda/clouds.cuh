/* Selections with bucket pruning on the GPU. */
#ifndef NF_JOBS_SAMPLE_CUDA_CLOUDS_CUH
#define NF_JOBS_SAMPLE_CUDA_CLOUDS_CUH

#include "cuda/gpu.cuh"
#include "jobs/sample/clouds.h"

namespace nf::sample {

/* Lists each cloud's indices along a Hilbert curve, in the current scope. `offsets` are on the GPU.
 */
nf_status order_by_hilbert(nf_context *context, const nf_clouds &clouds, const int64_t *offsets,
                           int **order);

nf_status pick_in_clouds(nf_context *context, const nf_clouds *clouds);

} // namespace nf::sample

#endif
