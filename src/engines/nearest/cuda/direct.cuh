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

/* neighbors.cu: offers the block's pairs to the lists, and measures only those that may enter. */
bool gemm_filter_may_pay(const nf_context *context, const nf_pair_measure &measure,
                         const nf_source &x, const nf_source &y, int64_t k);
nf_status search_by_gemm(nf_context *context, const nf_pair_block &block,
                         const nf_topk_lists &lists);

template <bool ABSOLUTE, class T>
__device__ T add_difference(T sum, T difference) {
    return ABSOLUTE ? sum + fabs(difference) : fma(difference, difference, sum);
}

} // namespace nf

#endif
