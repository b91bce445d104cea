/* L1 and L2 distances of a batch of equal lengths. */
#ifndef NF_ENGINES_NEAREST_CUDA_DIRECT_CUH
#define NF_ENGINES_NEAREST_CUDA_DIRECT_CUH

#include "data/batch.cuh"
#include "engines/topk/topk.h"

namespace nf {

/* Given the least and greatest values that each element of a row can
 * meet, the same kernel yields lower bounds instead (Keogh and Ratanamahatana, 2005). */
nf_status measure_diagonals(nf_context *context, const batch &pairs);
nf_status bound_by_envelopes(nf_context *context, const batch &pairs, const void *lows,
                             const void *highs);

template <bool ABSOLUTE, class T>
__device__ T add_difference(T sum, T difference) {
    return ABSOLUTE ? sum + fabs(difference) : fma(difference, difference, sum);
}

} // namespace nf

#endif
