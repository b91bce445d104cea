/* The GPU's search operations that have files of their own; engines/windows/ops.h describes them.
 */
#ifndef NF_ENGINES_WINDOWS_CUDA_OPS_CUH
#define NF_ENGINES_WINDOWS_CUDA_OPS_CUH

#include "cuda/gpu.cuh"
#include "engines/windows/ops.h"

namespace nf::search {

/* An estimate's bits above its window. So argmins order as their estimates do, with sentinels
 * first, and then by window. */
__device__ inline nf_packed_argmin pack_argmin(float estimate, int32_t window) {
    return __double_as_longlong(__hiloint2double(__float_as_int(estimate), window));
}

__device__ inline float estimate_of(nf_packed_argmin argmin) {
    return __int_as_float(int(argmin >> 32));
}

nf_transform choose_transform(nf_context *context, nf_dtype dtype, int64_t length, int64_t windows,
                              int64_t run);
nf_status filter(nf_context *context, const nf_filter *filter, bool *any_ill_conditioned);
nf_status measure(nf_context *context, const nf_window_list *list);
nf_status extract(nf_context *context, const nf_window_list *list, double *rows, int32_t *kept,
                  int64_t *kept_count);
nf_status shortlist(nf_context *context, const nf_shortlisting *what, nf_window_shortlist *found);
nf_status screen(nf_context *context, const nf_screening *what);
nf_status mend_short_windows(nf_context *context, const nf_filter *filter);

} // namespace nf::search

#endif
