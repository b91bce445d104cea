/* The direct filter for wide rows: the top two of |x - c|^2 over all centres, in float32. A block
 * takes a tile of rows, one a thread, and meets the row-major centres TILE_POINTS at a time. */
#include "jobs/kmeans/cuda/tile.cuh"

namespace nf::kmeans {
namespace {

struct assignments {
    int32_t *proposed, *doubtful;
    int *doubtful_count;
    float error;

    __device__ void assign(int64_t row, top_two ranked, float squared_norm) const {
        proposed[row] = ranked.center;
        if (!(ranked.gap(squared_norm, error) > 0))
            doubtful[atomicAdd(doubtful_count, 1)] = int32_t(row);
    }
};

/* If there are few rows, blocks split the centres too, and merge their top two in these. */
struct shared_top_two {
    unsigned long long best; /* the square, then the centre */
    unsigned second;
    float squared_norm;
};

struct wide_job {
    const int32_t *list;
    int64_t count;
    const double *centers;
    int k, block_centers;
    shared_top_two *merged;
    assignments found;

    __device__ int64_t row_at(int64_t place) const {
        place = nf_min(place, count - 1);
        return list ? list[place] : place;
    }
};

template <class T>
__global__ void __launch_bounds__(THREADS, 3)
    argmin_wide(framed_rows<T> rows, wide_job job, const int *abandoned) {
    const int64_t first = int64_t(blockIdx.x) * THREADS, place = first + threadIdx.x;
    const int begin = int(blockIdx.y) * job.block_centers,
              end = min(job.k, begin + job.block_centers);
    top_two ranked;
    float squared_norm = 0;
    for (int center = begin; center < end; center += TILE_POINTS) {
        if (is_abandoned(abandoned)) return;
        const int count = min(TILE_POINTS, end - center);
        const tile_distances squares = measure_tile(
            rows, [&](int at) { return job.row_at(first + at); }, job.centers + center * rows.d,
            count);
#pragma unroll
        for (int at = 0; at < TILE_POINTS; at++)
            if (at < count) ranked.insert(__float_as_int(squares.to[at]), center + at);
        squared_norm = squares.squared_norm;
    }
    if (place >= job.count) return;
    if (!job.merged) return job.found.assign(job.row_at(place), ranked, squared_norm);

    shared_top_two &merged = job.merged[place];
    const unsigned long long own = (unsigned long long)ranked.best << 32 | unsigned(ranked.center);
    const unsigned loser = unsigned(max(atomicMin(&merged.best, own), own) >> 32);
    atomicMin(&merged.second, min(loser, unsigned(ranked.second)));
    if (blockIdx.y == 0) merged.squared_norm = squared_norm;
}

__global__ void assign_merged(wide_job job, const int *abandoned) {
    if (is_abandoned(abandoned)) return;
    for (int64_t place = first_item(); place < job.count; place += item_stride()) {
        const shared_top_two merged = job.merged[place];
        job.found.assign(job.row_at(place),
                         {int(merged.best >> 32), int(merged.second), int(merged.best & INT32_MAX)},
                         merged.squared_norm);
    }
}

template <class T>
nf_status launch_wide(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                      wide_job wide) {
    constexpr int BLOCKS_PER_MULTIPROCESSOR = 8;
    const int64_t tiles = nf_tiles_of(wide.count);
    const int64_t wanted_shares =
        context->plan_for_large_job
            ? 1
            : BLOCKS_PER_MULTIPROCESSOR * context->gpu->multiprocessors / tiles;
    wide.block_centers =
        int(nf_round_up(nf_ceil_div(job->k, nf_max(1, wanted_shares)), TILE_POINTS));
    const dim3 blocks(unsigned(tiles), unsigned(nf_ceil_div(job->k, wide.block_centers)));

    const scope held(context);
    if (blocks.y > 1) {
        NF_TRY(allocate(context, wide.count, "the nearest centres", &wide.merged));
        NF_TRY(check(context,
                     cudaMemsetAsync(wide.merged, 0xff, size_t(wide.count) * sizeof *wide.merged,
                                     stream_of(context))));
    }
    NF_TRY(launch(context, argmin_wide<T>, blocks, THREADS, frame_rows<T>(job, rows), wide,
                  context->gpu->abandoned));
    return wide.merged
               ? launch_items(context, assign_merged, wide.count, wide, context->gpu->abandoned)
               : NF_OK;
}

} // namespace

nf_status argmin_direct(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                        const labelling &work, const int32_t *list, int64_t count) {
    const assignments found = {work.proposed, work.doubtful, &state_of(job).lengths->doubtful,
                               tile_error(job->d)};
    return with_real(job->dtype, [&](auto real) {
        return launch_wide<decltype(real)>(
            context, job, rows, {list, count, job->centers, int(job->k), 0, nullptr, found});
    });
}

} // namespace nf::kmeans
