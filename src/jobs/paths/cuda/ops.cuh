/* What the GPU's operations share; jobs/paths/ops.h describes them. */
#ifndef NF_JOBS_PATHS_CUDA_OPS_CUH
#define NF_JOBS_PATHS_CUDA_OPS_CUH

#include "cuda/gpu.cuh"
#include "jobs/paths/ops.h"

namespace nf::paths {

nf_status load(nf_context *context, const nf_paths_graph *graph, nf_paths_matrix *matrix);
nf_status close(nf_context *context, const nf_paths_matrix *matrix, int64_t *cycle_node);
nf_status trace(nf_context *context, const nf_paths_graph *graph, const nf_paths_matrix *matrix,
                const nf_tracing *tracing, int32_t *predecessors, bool *complete);

/* Copies the upper triangle to the lower. */
nf_status mirror(nf_context *context, const nf_paths_matrix *matrix);

/* Four neighbours that move in 16-byte accesses. */
template <class T>
struct alignas(16) quad {
    T at[4];
};

template <class T>
__device__ const quad<T> &quad_at(const T *first) {
    return *reinterpret_cast<const quad<T> *>(first);
}

template <class T>
__device__ quad<T> &quad_at(T *first) {
    return *reinterpret_cast<quad<T> *>(first);
}

inline unsigned pieces(int64_t count, int64_t size) {
    return unsigned(nf_ceil_div(count, size));
}

} // namespace nf::paths

#endif
