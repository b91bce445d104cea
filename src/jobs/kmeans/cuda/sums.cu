/* The update step on the GPU: moves relabelled rows between the clusters' exact sums, which are (k,
 * limbs, d + 1), and takes the means, sum(w x) / sum(w). */
#include "jobs/kmeans/cuda/transfers.cuh"

namespace nf::kmeans {
namespace {

/* A warp looks at `warp_rows` rows at a time, and groups of `row_lanes` take those that move. */
template <class T>
__global__ void __launch_bounds__(THREADS)
    adopt(const __grid_constant__ transfers<T> members, const int32_t *proposed, int warp_rows,
          int row_lanes, const int *abandoned) {
    __shared__ row_move queues[THREADS / WARP][WARP];
    if (is_abandoned(abandoned)) return;
    members.open();
    row_move *queue = queues[threadIdx.x / WARP];
    int moved = 0;
    for (int64_t first = first_item() / WARP * warp_rows; first < members.rows.count;
         first += item_stride() / WARP * warp_rows) {
        const int row = int(first) + lane_id();
        const row_move move = lane_id() < warp_rows && row < members.rows.count
                                  ? row_move{row, members.rows.labels[row], proposed[row]}
                                  : row_move{};
        int length = 0;
        enqueue(queue, length, members.relabel(move), move);
        __syncwarp();
        for (int at = lane_id() / row_lanes; at < length; at += WARP / row_lanes)
            members.transfer(queue[at], lane_id() % row_lanes, row_lanes);
        __syncwarp();
        moved += length;
    }
    members.close(moved);
}

template <class T>
__global__ void reseed_cluster(transfers<T> members, int64_t row, int32_t label, float *gaps) {
    const int64_t d = members.job.d;
    members.open();
    members.transfer({int(row), members.rows.labels[row], label}, int(threadIdx.x), THREADS);
    for (int64_t column = threadIdx.x; column < d; column += THREADS)
        members.job.centers[label * d + column] =
            static_cast<const T *>(members.rows.values)[row * d + column];
    members.close(0);
    if (threadIdx.x > 0) return;
    members.rows.labels[row] = label;
    if (gaps) gaps[row] = 0;
}

/* A block takes a cluster. */
__global__ void __launch_bounds__(THREADS) take_means(nf_kmeans_job job, state gpu, double *means) {
    const int64_t cluster = blockIdx.x, d = job.d, size = nf_sums_per_cluster(&job.grid, d);
    const uint64_t *sums = gpu.sums + cluster * size;
    double shift = 0;
    nf_long_real mass = {};
    if (threadIdx.x < d) mass = nf_read_sum(&job.grid, d, sums + d);
    for (int64_t column = threadIdx.x; column < d; column += THREADS) {
        const double center = job.centers[cluster * d + column];
        const nf_long_real sum = nf_read_sum(&job.grid, d, sums + column);
        const double mean =
            mass.high > 0 ? nf_rounded_to(job.dtype, nf_mean_of(&job.grid, sum, mass)) : center;
        means[cluster * d + column] = mean;
        shift += (mean - center) * (mean - center);
    }
    shift = block_sum(shift);
    if (threadIdx.x > 0) return;
    gpu.clusters[cluster] = {mass.high, shift};
    if (cluster == 0) gpu.clusters[job.k].mass = double(gpu.stats->moved);
}

} // namespace

nf_status adopt_labels(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                       const int32_t *proposed) {
    constexpr int WARP_VALUES = 8192, BLOCKS_PER_MULTIPROCESSOR = 5;
    const int warp_rows = lanes_for(WARP_VALUES / job->d);
    return with_real(job->dtype, [&](auto real) {
        using T = decltype(real);
        const transfers<T> members(job, rows);
        int64_t blocks = nf_ceil_div(rows->count, THREADS / WARP * warp_rows);
        if (members.shared_sums > 0)
            blocks = nf_min(blocks, BLOCKS_PER_MULTIPROCESSOR * context->gpu->multiprocessors);
        return launch_shared(context, adopt<T>, unsigned(blocks), THREADS, members.shared_bytes(),
                             members, proposed, warp_rows, lanes_for(job->d / 4 + 1),
                             context->gpu->abandoned);
    });
}

nf_status reseed(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows, int64_t row,
                 int32_t label) {
    float *gaps = is_narrow(job) ? static_cast<float *>(rows->own) : nullptr;
    return with_real(job->dtype, [&](auto real) {
        using T = decltype(real);
        const transfers<T> members(job, rows);
        return launch_shared(context, reseed_cluster<T>, 1, THREADS, members.shared_bytes(),
                             members, row - rows->first, label, gaps);
    });
}

nf_status average(nf_context *context, const nf_kmeans_job *job, double *means,
                  nf_cluster *clusters, int64_t *moved) {
    const state &gpu = state_of(job);
    NF_TRY(launch(context, take_means, unsigned(job->k), THREADS, *job, gpu, means));
    const scope held(context);
    nf_cluster *arrived;
    NF_TRY(nf_alloc(context, NF_CPU, job->k + 1, sizeof *arrived, "the clusters", &arrived));
    NF_TRY(download(context, arrived, gpu.clusters, job->k + 1));
    memcpy(clusters, arrived, size_t(job->k) * sizeof *clusters);
    *moved = int64_t(arrived[job->k].mass);
    return NF_OK;
}

} // namespace nf::kmeans
