/* Resolves near ties. The centres that the GEMM filter left, (rows, MOST_TIED_GROUPS) bit masks,
 * are compared by |x - c| in float32, and by the float64 reference where that is within its
 * error. */
#include "jobs/kmeans/cuda/reference.cuh"
#include "jobs/kmeans/cuda/state.cuh"

namespace nf::kmeans {
namespace {

constexpr int TIE_LANES = 8;

template <class T>
struct tie_job {
    framed_rows<T> rows;
    int count, rows_per_block;
    labelling work;
    const float4 *framed;
    const int32_t *by_norm;
    const double *centers;
    float error;

    __device__ float distance(int row, int center, unsigned lanes) const {
        const int quads = int(quads_of(rows.d));
        const float4 *point = framed + int64_t(center) * quads;
        float sum = 0;
#pragma unroll 4
        for (int quad = lane_id() % TIE_LANES; quad < quads; quad += TIE_LANES)
            sum += add_squares(rows.quad(row, quad) - point[quad], 0);
        return sqrtf(lanes_sum(sum, TIE_LANES, lanes));
    }

    /* Two of the row's lanes run the reference, for a centre each. */
    __device__ bool is_nearer(int row, int center, int than, unsigned lanes) const {
        const nf_nearest own = by_reference(rows.values + row * rows.d, centers, rows.d,
                                            lane_id() % 2 ? center : than);
        const nf_nearest other = {__shfl_xor_sync(lanes, own.distance, 1),
                                  lane_id() % 2 ? than : center};
        return nf_nearer(own, other).center == center;
    }

    __device__ int nearest(int row, int groups) const {
        const unsigned lanes = ((1U << TIE_LANES) - 1) << (lane_id() / TIE_LANES * TIE_LANES);
        static_assert(MOST_TIED_GROUPS == TIE_LANES, "a lane fetches a group");
        const center_group fetched =
            lane_id() % TIE_LANES < groups
                ? work.tied[int64_t(row) * MOST_TIED_GROUPS + lane_id() % TIE_LANES]
                : center_group{};
        const float norm = work.half_rows[row].norm;
        float least = INFINITY;
        int best = 0;
        center_group group = {};
        for (int next = 0; group.mask != 0 || next < groups; group.mask &= group.mask - 1) {
            if (group.mask == 0) {
                group = {__shfl_sync(lanes, fetched.stream, next, TIE_LANES),
                         __shfl_sync(lanes, fetched.mask, next, TIE_LANES)};
                next++;
            }
            const int center = by_norm[rank_in_stream(group.stream, __ffs(int(group.mask)) - 1)];
            const float apart = distance(row, center, lanes);
            const bool is_sure =
                NF_DIRECT_GAP(fminf(apart, least), fmaxf(apart, least), norm, error) > 0;
            if (is_sure ? apart < least : is_nearer(row, center, best, lanes)) {
                least = apart;
                best = center;
            }
        }
        return best;
    }
};

template <class T>
__global__ void __launch_bounds__(THREADS) break_row_ties(tie_job<T> job, const int *abandoned) {
    __shared__ int length;
    __shared__ int2 listed[THREADS];
    if (threadIdx.x == 0) length = 0;
    const int own = int(threadIdx.x) < job.rows_per_block
                        ? int(blockIdx.x) * job.rows_per_block + int(threadIdx.x)
                        : job.count;
    const int groups = own < job.count ? -job.work.proposed[own] : 0;
    if (is_abandoned(abandoned)) return;
    if (own < job.count && groups <= 0) job.work.proposed[own] = job.by_norm[-groups];
    const int place = append_place(&length, groups > 0);
    if (groups > 0) listed[place] = {own, groups};
    __syncthreads();
    for (int at = int(threadIdx.x) / TIE_LANES; at < length; at += THREADS / TIE_LANES) {
        const int center = job.nearest(listed[at].x, listed[at].y);
        if (lane_id() % TIE_LANES == 0) job.work.proposed[listed[at].x] = center;
    }
}

/* A block takes a row, and a thread some of the centres. */
template <class T>
__global__ void verify_rows(const T *values, nf_kmeans_job job, labelling work, const int *length,
                            const int *abandoned) {
    __shared__ nf_nearest warps[THREADS / WARP];
    for (int at = int(blockIdx.x); at < *length; at += int(gridDim.x)) {
        if (is_abandoned(abandoned)) return;
        const int32_t row = work.doubtful[at];
        nf_nearest nearest =
            nearest_of_warp(values + row * job.d, job, int(threadIdx.x), int(blockDim.x));
        if (lane_id() == 0) warps[threadIdx.x / WARP] = nearest;
        __syncthreads();
        if (threadIdx.x > 0) continue;
        for (unsigned warp = 1; warp < blockDim.x / WARP; warp++)
            nearest = nf_nearer(nearest, warps[warp]);
        work.proposed[row] = nearest.center;
    }
}

} // namespace

nf_status break_ties(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                     const labelling &work) {
    /* Few rows are spread over more blocks, which then take theirs all at once. */
    const bool are_few = nf_tiles_of(rows->count) < context->gpu->multiprocessors;
    const int per_block = are_few && !context->plan_for_large_job ? THREADS / TIE_LANES : THREADS;
    return with_real(job->dtype, [&](auto real) {
        using T = decltype(real);
        const tie_job<T> ties = {frame_rows<T>(job, rows),
                                 int(rows->count),
                                 per_block,
                                 work,
                                 state_of(job).framed,
                                 state_of(job).by_norm,
                                 job->centers,
                                 nf_direct_error(double(quads_of(job->d) / TIE_LANES + 8))};
        return launch(context, break_row_ties<T>, unsigned(nf_ceil_div(rows->count, per_block)),
                      THREADS, ties, context->gpu->abandoned);
    });
}

nf_status verify_doubtful(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                          const labelling &work) {
    const int64_t threads = nf_min(THREADS, nf_round_up(job->k / 2 + 1, WARP));
    const int64_t blocks =
        nf_min(rows->count, 4 * THREADS / threads * context->gpu->multiprocessors);
    return with_real(job->dtype, [&](auto real) {
        using T = decltype(real);
        return launch(context, verify_rows<T>, unsigned(blocks), unsigned(threads),
                      static_cast<const T *>(rows->values), *job, work,
                      &state_of(job).lengths->doubtful, context->gpu->abandoned);
    });
}

} // namespace nf::kmeans
