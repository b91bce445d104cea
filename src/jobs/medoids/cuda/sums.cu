/* The sums of the silhouette, with a thread for each series. */
#include <initializer_list>

#include "cuda/gpu.cuh"
#include "jobs/medoids/ops.h"

namespace nf {
namespace {

constexpr int THREADS = 32, AT_ONCE = 8;

/* A thread's sums wait in shared memory, as (k, THREADS), if they fit. */
template <class T>
__global__ void add_lines(const __grid_constant__ nf_pair_block block, nf_cluster_sums to,
                          bool of_columns, bool in_shared) {
    extern __shared__ double shared[];
    const nf_series_set &owners = of_columns ? block.columns : block.rows;
    const nf_series_set &others = of_columns ? block.rows : block.columns;
    const int64_t own = first_item(), pitch = block.columns.count;
    if (own >= owners.count) return;
    const int64_t begin = block.upper && !of_columns ? own + 1 : 0;
    const int64_t end = block.upper && of_columns ? own : others.count;
    const T *line = static_cast<const T *>(block.distances) + (of_columns ? own : own * pitch);
    double *const home = to.sums + nf_set_slot(&owners, own).index;
    double *const sums = in_shared ? shared + threadIdx.x : home;
    const int64_t stride = in_shared ? THREADS : to.n;
    for (int64_t at = 0; in_shared && at < to.k; at++) sums[at * stride] = home[at * to.n];
    for (int64_t first = begin; first < end; first += AT_ONCE) {
        T distances[AT_ONCE];
        int64_t labels[AT_ONCE];
#pragma unroll
        for (int at = 0; at < AT_ONCE; at++) {
            const int64_t other = nf_min(first + at, end - 1);
            distances[at] = first + at < end ? line[of_columns ? other * pitch : other] : 0;
            labels[at] = to.labels[nf_set_slot(&others, other).index];
        }
#pragma unroll
        for (int at = 0; at < AT_ONCE; at++) sums[labels[at] * stride] += distances[at];
    }
    for (int64_t at = 0; in_shared && at < to.k; at++) home[at * to.n] = sums[at * stride];
}

nf_status add(nf_context *context, const nf_pair_block *block, const nf_cluster_sums *to) {
    constexpr int64_t MOST_SHARED = 128;
    const auto kernel =
        with_real(block->rows.dtype, [](auto real) { return add_lines<decltype(real)>; });
    const bool in_shared = to->k <= MOST_SHARED;
    for (const bool of_columns : {true, false}) {
        const int64_t count = of_columns ? block->columns.count : block->rows.count;
        NF_TRY(launch_shared(context, kernel, unsigned(nf_ceil_div(count, THREADS)), THREADS,
                             in_shared ? size_t(to->k) * THREADS * sizeof(double) : 0, *block, *to,
                             of_columns, in_shared));
    }
    return NF_OK;
}

} // namespace

const nf_silhouette_ops *silhouette_ops() {
    static const nf_silhouette_ops ops = {add};
    return &ops;
}

} // namespace nf
