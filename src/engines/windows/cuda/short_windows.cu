/* Replaces the estimates of ill-conditioned windows by the reference's distances, a thread a
 * window. Beside a short query even the smallest transform is long, so that ordinary drift leaves
 * many such windows, in runs too short to filter again. A grid's y is the pattern. */
#define NF_FOLD_IN_ONE_THREAD
#include "engines/windows/cuda/ops.cuh"
#include "engines/windows/range.h"

namespace nf::search {
namespace {

struct mending {
    const double *samples;
    int32_t windows;
    nf_pattern patterns[NF_MOST_PATTERNS];
    void *estimates[NF_MOST_PATTERNS];
    nf_packed_argmin *argmins[NF_MOST_PATTERNS];
    const int *abandoned;
};

/* A block takes a stretch, lists its ill-conditioned windows, and finds its argmin anew. */
template <class T>
__global__ void __launch_bounds__(ITEM_THREADS)
    mend_stretches(const __grid_constant__ mending job) {
    __shared__ uint16_t listed[NF_WINDOWS_PER_ARGMIN];
    __shared__ int count;
    __shared__ nf_packed_argmin of_block;
    const nf_pattern &pattern = job.patterns[blockIdx.y];
    nf_packed_argmin *argmins = job.argmins[blockIdx.y];
    if (argmins && argmins[blockIdx.x] >= 0) return;
    if (threadIdx.x == 0) count = 0, of_block = INT64_MAX;
    if (is_abandoned(job.abandoned)) return;

    const int32_t first = int32_t(blockIdx.x) * NF_WINDOWS_PER_ARGMIN;
    T *estimates = static_cast<T *>(job.estimates[blockIdx.y]) + first;
    nf_packed_argmin least = INT64_MAX;
#pragma unroll 8
    for (int at = int(threadIdx.x); at < NF_WINDOWS_PER_ARGMIN; at += ITEM_THREADS) {
        const T estimate = first + at < job.windows ? __ldcg(estimates + at) : T(INFINITY);
        if (estimate == NF_ILL_CONDITIONED)
            listed[atomicAdd(&count, 1)] = uint16_t(at);
        else
            least = min(least, pack_argmin(float(estimate), first + at));
    }
    __syncthreads();
    for (int place = int(threadIdx.x); place < count; place += ITEM_THREADS) {
        const int at = listed[place];
        const double distance = nf_window_distance(&pattern.probe, job.samples + first + at);
        estimates[at] = T(nf_estimate_known(&pattern, distance / pattern.unit, sizeof(T) == 4));
        least = min(least, pack_argmin(float(estimates[at]), first + at));
    }
    least = ~warp_max(~least);
    if (lane_id() == 0) atomicMin(&of_block, least);
    __syncthreads();
    if (argmins && threadIdx.x == 0) argmins[blockIdx.x] = of_block;
}

} // namespace

nf_status mend_short_windows(nf_context *context, const nf_filter *filter) {
    mending job = {};
    job.samples = filter->samples;
    job.windows = filter->windows;
    job.abandoned = context->gpu->abandoned;
    for (int at = 0; at < filter->pattern_count; at++) {
        job.patterns[at] = *filter->patterns[at];
        job.estimates[at] = filter->estimates[at];
        job.argmins[at] = filter->argmins[at];
    }
    const dim3 blocks(unsigned(nf_ceil_div(filter->windows, NF_WINDOWS_PER_ARGMIN)),
                      unsigned(filter->pattern_count));
    const auto kernel =
        with_real(filter->dtype, [](auto real) { return mend_stretches<decltype(real)>; });
    return launch(context, kernel, blocks, ITEM_THREADS, job);
}

} // namespace nf::search
