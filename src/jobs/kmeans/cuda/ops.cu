/* The GPU's k-means ops and their state, and the pass that needs no filter: the inertia, sum(w |x -
 * c|^2) in float64, one value a tile of rows. */
#include "data/extent.cuh"
#include "jobs/kmeans/cuda/state.cuh"
#include "jobs/kmeans/sphere.h"

namespace nf::kmeans {
namespace {

/* Of each framed centre. */
int64_t framed_quads(const nf_kmeans_job *job) {
    if (is_narrow(job) && job->d > ALWAYS_NARROW_D) return quads_of(MOST_NARROW_D);
    return is_narrow(job) || uses_gemm(job) ? quads_of(job->d) : 0;
}

int64_t sums_in_all(const nf_kmeans_job *job) {
    return job->keeps_sums ? job->k * nf_sums_per_cluster(&job->grid, job->d) : 0;
}

nf_memory_needs needs(nf_context *, const nf_kmeans_job *job) {
    constexpr int64_t MOST_ROWS = 1 << 30; /* lists number them in 32 bits */
    const double centers = double(nf_round_up(job->k, COLUMN_TILE));
    nf_memory_needs bytes = {8 * double(sums_in_all(job) + job->d) + 32 * centers + 256, 24,
                             MOST_ROWS, 0};
    bytes.fixed += centers * double(framed_quads(job)) * sizeof(float4);
    if (!uses_gemm(job)) return bytes;
    const double halves = double(octets_of(job->d)) * sizeof(uint4) + sizeof(half_row);
    bytes.fixed += (centers * MOST_PARTS + ROW_TILE) * halves;
    bytes.bytes_per_row += halves + MOST_TIED_GROUPS * sizeof(center_group) + sizeof(int32_t);
    return bytes;
}

template <class T>
__global__ void copy_origin(const double *from, int64_t d, T *to) {
    for (int64_t at = first_item(); at < 4 * quads_of(d); at += item_stride())
        to[at] = at < d ? T(from[at]) : 0;
}

nf_status begin(nf_context *context, nf_kmeans_job *job) {
    const char *what = "the centres";
    const int64_t padded_k = nf_round_up(job->k, COLUMN_TILE);
    NF_TRY(nf_alloc(context, NF_CPU, 1, sizeof(state), what, &job->state));
    state &gpu = state_of(job) = {};
    NF_TRY(with_real(job->dtype, [&](auto real) {
        using T = decltype(real);
        NF_TRY(nf_alloc(context, NF_CUDA, 4 * quads_of(job->d), sizeof(T), what, &gpu.origin));
        return launch_items(context, copy_origin<T>, job->d, job->frame.origin, job->d,
                            static_cast<T *>(gpu.origin));
    }));
    NF_TRY(allocate(context, 1, what, &gpu.stats));
    NF_TRY(allocate(context, 1, what, &gpu.lengths));
    NF_TRY(allocate_zeros(context, padded_k * framed_quads(job), what, &gpu.framed));
    if (is_narrow(job)) NF_TRY(allocate(context, padded_k, what, &gpu.drifts));
    if (uses_gemm(job)) {
        gpu.parts = 1;
        NF_TRY(allocate(context, job->k, what, &gpu.half_squares));
        NF_TRY(allocate(context, job->k, what, &gpu.by_norm));
        NF_TRY(allocate(context, padded_k, what, &gpu.biases));
        NF_TRY(allocate(context, padded_k / SPAN, what, &gpu.span_norms));
        NF_TRY(
            allocate(context, padded_k * MOST_PARTS * octets_of(job->d), what, &gpu.half_centers));
    }
    if (!job->keeps_sums) return NF_OK;
    NF_TRY(allocate_zeros(context, job->k + 1, "the clusters", &gpu.clusters));
    return allocate_zeros(context, sums_in_all(job), "the sums", &gpu.sums);
}

__device__ void raise_for_block(unsigned long long *shared, unsigned long long value) {
    value = warp_max(value);
    if (lane_id() == 0) atomicMax(shared, value);
    __syncthreads();
}

/* A block takes a tile, and groups of `row_lanes` its rows. */
template <class T>
__global__ void __launch_bounds__(THREADS)
    measure_rows(nf_kmeans_job job, nf_rows rows, nf_measuring how, int row_lanes) {
    __shared__ double errors[THREADS];
    __shared__ unsigned long long farthest, runner_up;
    __shared__ unsigned farthest_place;
    const int64_t first = int64_t(blockIdx.x) * THREADS, d = job.d;
    if (threadIdx.x == 0) {
        farthest = runner_up = 0;
        farthest_place = THREADS;
    }
    for (int at = int(threadIdx.x) / row_lanes; at < THREADS; at += THREADS / row_lanes) {
        const int64_t row = nf_min(first + at, rows.count - 1);
        const T *values = static_cast<const T *>(rows.values) + row * d;
        const double *center =
            how.common_center ? how.common_center : job.centers + rows.labels[row] * d;
        double sum = 0;
#pragma unroll 4
        for (int64_t column = lane_id() % row_lanes; column < d; column += row_lanes) {
            const double apart = values[column] - center[column];
            sum += apart * apart;
        }
        sum = lanes_sum(sum, row_lanes);
        if (lane_id() % row_lanes == 0) errors[at] = sum;
    }
    __syncthreads();

    const int64_t row = first + threadIdx.x;
    const double weight = row < rows.count ? nf_row_weight(&job, &rows, row) : 0;
    const double error = weight > 0 ? errors[threadIdx.x] : 0;
    if (how.cluster_errors && weight > 0)
        atomicAdd(reinterpret_cast<unsigned long long *>(how.cluster_errors) + rows.labels[row],
                  (unsigned long long)(weight * error / how.error_unit));
    const double competing = nf_may_be_farthest(&how, weight, error) ? error : 0;
    const auto own = (unsigned long long)__double_as_longlong(competing);
    raise_for_block(&farthest, own);
    if (own == farthest) atomicMin(&farthest_place, threadIdx.x);
    const double sum = block_sum(weight * error);
    raise_for_block(&runner_up, threadIdx.x == farthest_place ? 0 : own);
    if (threadIdx.x == farthest_place)
        how.tiles[blockIdx.x] = {sum, competing, __longlong_as_double((long long)runner_up),
                                 rows.first + row};
}

nf_status measure(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                  const nf_measuring *measuring) {
    const scope held(context);
    const int64_t tiles = nf_tiles_of(rows->count);
    nf_measuring on_gpu = *measuring;
    NF_TRY(allocate(context, tiles, "the inertia", &on_gpu.tiles));
    NF_TRY(with_real(job->dtype, [&](auto real) {
        return launch(context, measure_rows<decltype(real)>, unsigned(tiles), THREADS, *job, *rows,
                      on_gpu, lanes_for(job->d / 8));
    }));
    return download(context, measuring->tiles + rows->first / NF_TILE_ROWS, on_gpu.tiles, tiles);
}

nf_status get_sums(nf_context *, const nf_kmeans_job *job, const uint64_t **sums) {
    *sums = state_of(job).sums;
    return NF_OK;
}

__global__ void widen(const int32_t *labels, int64_t count, int64_t *to) {
    for (int64_t at = first_item(); at < count; at += item_stride()) to[at] = labels[at];
}

nf_status widen_labels(nf_context *context, const nf_rows *rows, int64_t *to) {
    NF_TRY(launch_items(context, widen, rows->count, rows->labels, rows->count, to));
    return wait(context);
}

__global__ void project_centers(nf_projection all) {
    if (first_item() < all.k) nf_project_center(&all, first_item());
}

nf_status project(nf_context *context, const nf_projection *all) {
    return launch(context, project_centers, unsigned(nf_ceil_div(all->k, WARP)), WARP, *all);
}

} // namespace
} // namespace nf::kmeans

const nf_kmeans_ops *nf::kmeans_ops() {
    using namespace kmeans;
    static const nf_kmeans_ops ops = {needs,   widen_extent, begin,    set_centers, label,
                                      reseed,  average,      get_sums, measure,     widen_labels,
                                      project, lower,        sample,   list,        gather};
    return &ops;
}
