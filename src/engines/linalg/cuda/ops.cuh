/* The GPU's ops, which engines/linalg/ops.h describes. */
#ifndef NF_ENGINES_LINALG_CUDA_OPS_CUH
#define NF_ENGINES_LINALG_CUDA_OPS_CUH

#include "cuda/gpu.cuh"
#include "engines/linalg/formula.h"

namespace nf::linalg {

nf_status multiply(nf_context *context, const nf_product *product);
nf_status column_stats(nf_context *context, const nf_matrix *matrix, nf_stats *on_host);
nf_status cholesky_panel(nf_context *context, const nf_cholesky_panel *panel);
nf_status qr_panel(nf_context *context, const nf_qr_panel *panel);
nf_status sweep(nf_context *context, const nf_sweep *sweep);
nf_status solve_stack(nf_context *context, const nf_stack *stack);

bool find_cusolver(nf_library_path *path);
bool cusolver_is_faster(nf_context *context, int64_t n);
nf_status cusolver_eigen(nf_context *context, nf_matrix matrix, double *values, bool *sound);
nf_status cusolver_svd(nf_context *context, nf_matrix wide, double *values, nf_matrix short_vectors,
                       nf_matrix long_vectors);

/* Waits after work of many multiply-adds, so that a cancel finds little queued. */
inline nf_status wait_if_long(nf_context *context, double terms) {
    constexpr double LONG_WORK = 1e10;
    return terms > LONG_WORK && context->callback ? wait(context) : NF_OK;
}

} // namespace nf::linalg

#endif
