/* The GPU's search steps that have files of their own; search/steps.h describes them. */
#ifndef NF_SEARCH_CUDA_STEPS_CUH
#define NF_SEARCH_CUDA_STEPS_CUH

#include "cuda/gpu.cuh"
#include "search/steps.h"

namespace nf::search {

nf_transform choose_transform(nf_context *context, nf_dtype dtype, int64_t length, int64_t windows,
                              int64_t run);
nf_status filter(nf_context *context, const nf_filter *filter, bool *any_vague);
nf_status measure(nf_context *context, const nf_window_list *list);
nf_status extract(nf_context *context, const nf_window_list *list, double *rows, int32_t *kept,
                  int64_t *kept_count);

} // namespace nf::search

#endif
