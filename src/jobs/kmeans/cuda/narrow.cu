/* The direct filter for rows that fit in registers: the top two of |x - c|^2, in float32. Points
 * are padded to whole float4s, and a lane holds LANE_ROWS rows. As on the CPU, each row keeps the
 * gap between its nearest two centres, and is filtered again only once their drift may have closed
 * it (Hamerly, 2010). */
#include "jobs/kmeans/cuda/reference.cuh"
#include "jobs/kmeans/cuda/transfers.cuh"

namespace nf::kmeans {
namespace {

constexpr int CENTERS_AT_ONCE = 8;

/* The low bits of a squared distance hold its centre's place in a batch, so a minimum is an argmin.
 * That errs as much as 2 * BATCH additions. */
constexpr int BATCH = 64;

template <int D>
struct point {
    static constexpr int QUADS = (D + 3) / 4;
    float4 quads[QUADS];

    template <class T>
    __device__ static point of_row(const framed_rows<T> &rows, int64_t row) {
        point result;
#pragma unroll
        for (int quad = 0; quad < QUADS; quad++)
            result.quads[quad] = quad < 3 || rows.d > 12 ? rows.quad(row, quad) : float4{};
        return result;
    }

    __device__ static point of_center(const nf_kmeans_job &job, const double *center) {
        point result = {};
#pragma unroll
        for (int column = 0; column < D; column++)
            if (column < job.d)
                (&result.quads[column / 4].x)[column % 4] =
                    float(nf_framed(job.frame, center[column], column));
        return result;
    }

    __device__ float squared_distance(const point &other) const {
        const float4 first = quads[0] - other.quads[0];
        float sum = fmaf(first.y, first.y, first.x * first.x);
        if constexpr (D > 2) sum = fmaf(first.w, first.w, fmaf(first.z, first.z, sum));
#pragma unroll
        for (int quad = 1; quad < QUADS; quad++)
            sum = add_squares(quads[quad] - other.quads[quad], sum);
        return sum;
    }
};

template <class Work>
nf_status with_point(const nf_kmeans_job *job, Work work) {
    return with_real(job->dtype, [&](auto real) {
        if (job->d <= 2) return work(real, point<2>{});
        if (job->d <= 4) return work(real, point<4>{});
        return job->d <= 8 ? work(real, point<8>{}) : work(real, point<MOST_NARROW_D>{});
    });
}

/* A thread takes a centre. */
template <class Point>
__global__ void frame_narrow(nf_kmeans_job job, state gpu) {
    const int64_t center = first_item();
    Point &framed = reinterpret_cast<Point *>(gpu.framed)[center];
    float drift = 0;
    if (center < job.k) {
        const Point moved = Point::of_center(job, job.centers + center * job.d);
        const float apart = sqrtf(moved.squared_distance(framed)),
                    norm = sqrtf(moved.squared_distance({}));
        drift = apart + 16 * NF_ROUNDOFF_FLOAT32 * (apart + norm / 4) + NF_UNDERFLOW;
        framed = moved;
    } else {
        framed = {{{NF_FAR_AWAY}}};
    }
    gpu.drifts[center] = drift;
    const unsigned most = warp_max(__float_as_uint(drift));
    if (lane_id() == 0) atomicMax(&gpu.stats->most_drift, most);
}

/* (bits of `square` & -BATCH) | place, in one instruction. */
__device__ int with_place(float square, int place) {
    int key;
    asm("lop3.b32 %0, %1, %2, %3, 0xea;"
        : "=r"(key)
        : "r"(__float_as_int(square)), "r"(-BATCH), "r"(place));
    return key;
}

constexpr int LANE_ROWS = 4, WARP_ROWS = LANE_ROWS * WARP, TILE_LANE_ROWS = NF_TILE_ROWS / WARP;

template <class Point>
__device__ void rank_rows(const Point (&x)[LANE_ROWS], const Point *__restrict__ centers, int k,
                          top_two (&ranked)[LANE_ROWS]) {
    for (int batch = 0; batch < k; batch += BATCH) {
        int best[LANE_ROWS];
#pragma unroll
        for (int r = 0; r < LANE_ROWS; r++) best[r] = INT32_MAX;
        for (int done = 0; done < min(BATCH, k - batch); done += CENTERS_AT_ONCE) {
#pragma unroll
            for (int at = 0; at < CENTERS_AT_ONCE; at += 2) {
                const int place = done + at;
                const Point one = centers[batch + place], other = centers[batch + place + 1];
#pragma unroll
                for (int r = 0; r < LANE_ROWS; r++) {
                    const int a = with_place(x[r].squared_distance(one), place);
                    const int b = with_place(x[r].squared_distance(other), place + 1);
                    const int low = min(a, b);
                    ranked[r].second = min(min(ranked[r].second, max(a, b)), max(best[r], low));
                    best[r] = min(best[r], low);
                }
            }
        }
#pragma unroll
        for (int r = 0; r < LANE_ROWS; r++) ranked[r].insert(best[r], batch + best[r] % BATCH);
    }
}

template <class T>
struct narrow_job {
    framed_rows<T> framed;
    transfers<T> members;
    state centers;
    float *gaps; /* or null */
    bool has_gaps;
    float error;

    /* Queues those rows of a tile whose gaps have closed. */
    __device__ void find_stale(int first, int *queue, int &length) const {
        const int count = int(members.rows.count);
        const float most_drift = __uint_as_float(centers.stats->most_drift);
        float left[TILE_LANE_ROWS] = {};
#pragma unroll
        for (int at = 0; at < TILE_LANE_ROWS; at++) {
            const int row = min(first + at * WARP + lane_id(), count - 1);
            if (has_gaps)
                left[at] = __fsub_rd(
                    gaps[row], __fadd_ru(centers.drifts[members.rows.labels[row]], most_drift));
        }
        __syncwarp();
#pragma unroll
        for (int at = 0; at < TILE_LANE_ROWS; at++) {
            const int row = first + at * WARP + lane_id();
            if (row < count && left[at] > 0) gaps[row] = left[at];
            enqueue(queue, length, row < count && !(left[at] > 0), row);
        }
        __syncwarp();
    }

    /* The whole warp runs the reference for each lane's row that is in doubt. */
    __device__ int32_t verified(int row, int32_t label, bool in_doubt) const {
        for (unsigned lanes = __ballot_sync(ALL_LANES, in_doubt); lanes != 0; lanes &= lanes - 1) {
            const int lane = __ffs(int(lanes)) - 1;
            const T *values = framed.values + __shfl_sync(ALL_LANES, row, lane) * framed.d;
            const int32_t nearest = nearest_of_warp(values, members.job, lane_id(), WARP).center;
            if (lane == lane_id()) label = nearest;
        }
        return label;
    }

    /* Labels up to WARP_ROWS rows, and queues those whose sums must move. */
    template <class Point>
    __device__ void label(const int *rows, int count, row_move *moves, int &moving) const {
        const auto row_at = [&](int r) { return rows[min(r * WARP + lane_id(), count - 1)]; };
        Point x[LANE_ROWS];
        top_two ranked[LANE_ROWS];
        int32_t earlier[LANE_ROWS];
#pragma unroll
        for (int r = 0; r < LANE_ROWS; r++) {
            x[r] = Point::of_row(framed, row_at(r));
            earlier[r] = members.rows.labels[row_at(r)];
        }
        rank_rows(x, reinterpret_cast<const Point *>(centers.framed), int(members.job.k), ranked);
        __syncwarp();
#pragma unroll
        for (int r = 0; r < LANE_ROWS; r++) {
            const bool exists = r * WARP + lane_id() < count;
            const float gap = ranked[r].gap(x[r].squared_distance({}), error);
            if (exists && gaps) gaps[row_at(r)] = gap;
            const row_move move = {row_at(r), earlier[r],
                                   verified(row_at(r), ranked[r].center, exists && !(gap > 0))};
            enqueue(moves, moving, exists && members.relabel(move), move);
        }
        __syncwarp();
    }
};

constexpr int LABEL_WARPS = 4;

/* The blocks that a multiprocessor has registers for. */
template <class Point>
constexpr int LABEL_BLOCKS = Point::QUADS == 1   ? 6
                             : Point::QUADS == 2 ? 4
                                                 : 3;

/* A warp works alone. Its queues keep all lanes busy, however few rows are stale or move. */
template <class T, class Point>
__global__ void __launch_bounds__(LABEL_WARPS *WARP, LABEL_BLOCKS<Point>)
    label_rows(const __grid_constant__ narrow_job<T> job, const volatile int *abandoned) {
    __shared__ int stale_queues[LABEL_WARPS][WARP_ROWS + NF_TILE_ROWS];
    __shared__ row_move move_queues[LABEL_WARPS][WARP + WARP_ROWS];
    int *stale_rows = stale_queues[threadIdx.x / WARP];
    row_move *moves = move_queues[threadIdx.x / WARP];
    const int count = int(job.members.rows.count), step = int(item_stride() / WARP) * NF_TILE_ROWS;
    int next = int(first_item() / WARP) * NF_TILE_ROWS, stale = 0, moving = 0, moved = 0;
    job.members.open();
    for (bool goes_on = true; goes_on;) {
        const int stops = lane_id() == 0 ? *abandoned : 0;
        for (; stale < WARP_ROWS && next < count; next += step)
            job.find_stale(next, stale_rows, stale);
        const int taken = min(stale, WARP_ROWS);
        stale -= taken;
        if (taken > 0) job.template label<Point>(stale_rows + stale, taken, moves, moving);
        goes_on = !__any_sync(ALL_LANES, stops) && (stale > 0 || next < count);
        while (moving >= (goes_on ? WARP : 1)) {
            if (lane_id() < moving) job.members.transfer(moves[moving - 1 - lane_id()], 0, 1);
            moved += min(moving, WARP);
            moving -= min(moving, WARP);
        }
        __syncwarp();
    }
    job.members.close(moved);
}

} // namespace

nf_status set_centers_narrow(nf_context *context, const nf_kmeans_job *job) {
    static_assert(COLUMN_TILE == THREADS, "a block takes a tile of centres");
    return with_point(job, [&](auto, auto point) {
        return launch(context, frame_narrow<decltype(point)>,
                      unsigned(nf_ceil_div(job->k, THREADS)), THREADS, *job, state_of(job));
    });
}

nf_status label_narrow(nf_context *context, const nf_kmeans_job *job, nf_rows *rows) {
    const bool has_gaps = rows->own != nullptr;
    if (!rows->own && job->keeps_sums)
        NF_TRY(nf_alloc(context, NF_CUDA, rows->count, sizeof(float), "the bounds", &rows->own));
    return with_point(job, [&](auto real, auto point) {
        using T = decltype(real);
        const int64_t at_once = context->plan_for_large_job
                                    ? 1
                                    : LABEL_BLOCKS<decltype(point)> * context->gpu->multiprocessors;
        const int64_t blocks = nf_min(at_once, nf_ceil_div(nf_tiles_of(rows->count), LABEL_WARPS));
        const narrow_job<T> narrow = {frame_rows<T>(job, rows),
                                      {job, rows},
                                      state_of(job),
                                      static_cast<float *>(rows->own),
                                      has_gaps,
                                      nf_direct_error(MOST_NARROW_D + 2 * BATCH)};
        return launch_shared(context, label_rows<T, decltype(point)>, unsigned(blocks),
                             LABEL_WARPS * WARP, narrow.members.shared_bytes(), narrow,
                             context->gpu->abandoned);
    });
}

} // namespace nf::kmeans
