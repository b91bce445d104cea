/* The least and greatest size among contiguous reals, at the speed of the GPU's memory. */
#ifndef NF_DATA_EXTENT_CUH
#define NF_DATA_EXTENT_CUH

#include "cuda/gpu.cuh"
#include "data/source.h"

namespace nf {

/* `extent` is on the host. */
nf_status widen_extent(nf_context *context, const void *values, nf_dtype dtype, int64_t count,
                       nf_extent *extent);

} // namespace nf

#endif
