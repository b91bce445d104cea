/* Neighbours among points. Each search offers a block's pairs to the lists. */
#ifndef NF_ENGINES_NEAREST_CUDA_NEIGHBORS_CUH
#define NF_ENGINES_NEAREST_CUDA_NEIGHBORS_CUH

#include "engines/nearest/cuda/direct.cuh"

namespace nf {

/* As nf_pair_ops' prefers_pruning and prune. */
bool points_prefer_pruning(const nf_context *context, const nf_pair_measure &measure,
                           const nf_source &x, const nf_source &y, int64_t k);
nf_status search_points(nf_context *context, const nf_pair_block &block,
                        const nf_topk_lists &lists);

nf_status search_by_scan(nf_context *context, const nf_pair_block &block,
                         const nf_topk_lists &lists);
nf_status search_by_tree(nf_context *context, const nf_pair_block &block,
                         const nf_topk_lists &lists);
nf_status search_by_gemm(nf_context *context, const nf_pair_block &block,
                         const nf_topk_lists &lists);

/* Measures every pair. The rows may have slots on the GPU alone. */
nf_status offer_directly(nf_context *context, const nf_pair_block &all, const nf_topk_lists &lists);

/* The columns that search_by_gemm measures directly, for its first limits. */
inline int64_t first_gemm_run(const nf_context *context, int64_t k) {
    return nf_round_up(nf_max(context->plan_for_large_job ? 1 : 1024, 4 * k), 256);
}

} // namespace nf

#endif
