/* Max-min with bucket pruning (../clouds.h): a block takes a cloud, with one barrier a pick.
 *
 * The points lie along a Hilbert curve, and a bucket is a run of them. Each thread keeps the box of
 * one, and neighbouring buckets go to different warps. For a pick, every thread tests its box, and
 * each warp updates those of its buckets that are reached, a point a lane. The warps' leaders then
 * meet in shared memory, where every warp finds the next pick for itself. */
#include "core/progress.h"
#include "engines/nearest/cuda/direct.cuh"
#include "jobs/sample/cuda/clouds.cuh"

namespace nf::sample {
namespace {

constexpr int PICKS_PER_POLL = 256;

/* Spare coordinates are 0, which leaves the sums as they are. */
template <class T, int WIDTH>
struct alignas(16) point {
    T of[WIDTH];
    int index;
};

/* A thread's registers hold a box and a few points. */
template <class Point>
constexpr int MOST_THREADS = sizeof(Point) <= 16   ? 1024
                             : sizeof(Point) <= 32 ? 512
                                                   : 256;

struct cloud_job {
    nf_clouds clouds; /* with `offsets` and `start` on the GPU, and no measure */
    bool root;
    void *ordered, *nearest; /* points, and their scores; -1 for a pick */
    const int *abandoned;
};

template <class T, int WIDTH>
__device__ point<T, WIDTH> given_point(const nf_clouds &clouds, int64_t first, int index) {
    point<T, WIDTH> given;
    const T *values = static_cast<const T *>(clouds.points) + (first + index) * clouds.width;
#pragma unroll
    for (int axis = 0; axis < WIDTH; axis++)
        given.of[axis] = axis < clouds.width ? values[axis] : 0;
    given.index = index;
    return given;
}

/* `order` may be NULL. */
template <class T, int WIDTH>
__global__ void arrange(cloud_job job, const int *order) {
    const nf_clouds &clouds = job.clouds;
    const int64_t first = clouds.offsets[blockIdx.x], end = clouds.offsets[blockIdx.x + 1];
    for (int64_t at = first + blockIdx.y * blockDim.x + threadIdx.x; at < end;
         at += gridDim.y * blockDim.x) {
        static_cast<point<T, WIDTH> *>(job.ordered)[at] =
            given_point<T, WIDTH>(clouds, first, order ? order[at] : int(at - first));
        static_cast<T *>(job.nearest)[at] = T(INFINITY);
    }
    for (int64_t at = threadIdx.x; blockIdx.y == 0 && at < clouds.start_count; at += blockDim.x) {
        clouds.picks[blockIdx.x * clouds.limit + at] = clouds.start[at];
        static_cast<T *>(clouds.scores)[blockIdx.x * clouds.limit + at] = T(INFINITY);
    }
}

/* Scores order as their bits, for the only negative one is -1. */
__device__ float highest(float score) {
    return __int_as_float(warp_greatest(__float_as_int(score)));
}

__device__ double highest(double score) {
    const int high = warp_greatest(__double2hiint(score));
    const int low =
        warp_greatest(__double2hiint(score) == high ? __double2loint(score) ^ INT_MIN : INT_MIN);
    return __hiloint2double(high, low ^ INT_MIN);
}

/* The lane with the highest score, and of those the lowest index. `score` becomes that lane's. */
template <class T>
__device__ int leading_lane(T &score, int index) {
    const T own = score;
    score = highest(own);
    return ~warp_greatest(own == score ? ~(index * WARP + lane_id()) : INT_MIN) % WARP;
}

__device__ float square_up(float value) {
    return __fmul_ru(value, value);
}

__device__ double square_up(double value) {
    return __dmul_ru(value, value);
}

/* A thread's view of its block's cloud. */
template <class T, int WIDTH, bool ABSOLUTE>
struct bucket_owner {
    using point_type = point<T, WIDTH>;
    const point_type *points;
    T *nearest;
    int count, bucket_size;
    bool root;
    point_type *farthest; /* of each bucket of the warp; in shared memory */

    /* Of its own bucket. Only a sum under `reach` can lower a score. */
    T low[WIDTH], high[WIDTH], score, reach;

    __device__ int first_of(int owner) const {
        return (owner * int(blockDim.x / WARP) + int(threadIdx.x / WARP)) * bucket_size;
    }

    /* Passes each point and its score through `rescore`, and renews the bucket's leader. */
    template <class Rescore>
    __device__ void visit(int owner, Rescore rescore) {
        constexpr int AT_ONCE = sizeof(point_type) <= 32 ? 4 : 2;
        const int first = first_of(owner), end = min(first + bucket_size, count);
        point_type leader = {};
        T best = -1;
        const auto offer = [&](int at, const point_type &other, T before) {
            const T after = rescore(other, before);
            if (after < before) nearest[at] = after;
            if (after > best || (after == best && other.index < leader.index)) {
                best = after;
                leader = other;
            }
        };
        int next = first;
        for (; next + AT_ONCE * WARP <= end; next += AT_ONCE * WARP) {
            point_type others[AT_ONCE];
            T before[AT_ONCE];
#pragma unroll
            for (int row = 0; row < AT_ONCE; row++) {
                others[row] = points[next + row * WARP + lane_id()];
                before[row] = nearest[next + row * WARP + lane_id()];
            }
#pragma unroll
            for (int row = 0; row < AT_ONCE; row++)
                offer(next + row * WARP + lane_id(), others[row], before[row]);
        }
#pragma unroll 1
        for (int at = next + lane_id(); at < end; at += WARP)
            offer(at, point_type(points[at]), nearest[at]);
        if (lane_id() == leading_lane(best, leader.index)) farthest[owner] = leader;
        if (lane_id() != owner) return;
        score = best;
        reach = root && best > 0 ? square_up(best) : best;
    }

    __device__ void fit_boxes() {
        for (int owner = 0; owner < WARP; owner++) {
            T below[WIDTH], above[WIDTH];
#pragma unroll
            for (int axis = 0; axis < WIDTH; axis++) below[axis] = above[axis] = -T(INFINITY);
            visit(owner, [&](const point_type &other, T before) {
#pragma unroll
                for (int axis = 0; axis < WIDTH; axis++) {
                    below[axis] = max(below[axis], -other.of[axis]);
                    above[axis] = max(above[axis], other.of[axis]);
                }
                return before;
            });
#pragma unroll
            for (int axis = 0; axis < WIDTH; axis++) {
                const T least = -warp_max(below[axis]), most = warp_max(above[axis]);
                if (lane_id() != owner) continue;
                low[axis] = least;
                high[axis] = most;
            }
        }
        __syncwarp();
    }

    /* Returns whether any of the warp's buckets was reached. A bucket is also opened to take the
     * pick out: the one that it leads or, for a starting pick, any that may hold it. */
    __device__ bool apply(const point_type &pick, bool starts, int own_leader) {
        T gaps = 0;
#pragma unroll
        for (int axis = 0; axis < WIDTH; axis++)
            gaps = add_difference<ABSOLUTE>(
                gaps, max(max(low[axis] - pick.of[axis], pick.of[axis] - high[axis]), T(0)));
        const unsigned reached = __ballot_sync(
            ALL_LANES, gaps < reach || (gaps == 0 && (starts || own_leader == pick.index)));
        for (unsigned left = reached; left; left &= left - 1)
            visit(__ffs(int(left)) - 1, [&](const point_type &other, T before) {
                T sum = 0;
#pragma unroll
                for (int axis = 0; axis < WIDTH; axis++)
                    sum = add_difference<ABSOLUTE>(sum, other.of[axis] - pick.of[axis]);
                /* The root of 0 takes a slow path. */
                if (other.index == pick.index) sum = 1;
                return other.index == pick.index ? T(-1) : min(before, root ? sqrt(sum) : sum);
            });
        return reached != 0;
    }
};

/* Applies picks `first` to `end - 1`, each of which makes the next. */
template <class T, int WIDTH, bool ABSOLUTE>
__global__ void __launch_bounds__(MOST_THREADS<point<T, WIDTH>>, 1)
    make_picks(const __grid_constant__ cloud_job job, int first, int end) {
    using point_type = point<T, WIDTH>;
    __shared__ point_type farthest[MOST_THREADS<point_type>], leaders[2][WARP];
    __shared__ T leading_scores[2][WARP];
    __shared__ int leading_indices[2][WARP];

    const nf_clouds &clouds = job.clouds;
    int64_t *picks = clouds.picks + blockIdx.x * clouds.limit;
    T *scores = static_cast<T *>(clouds.scores) + blockIdx.x * clouds.limit;
    if (is_abandoned(job.abandoned) || picks[first] < 0) return;
    const int64_t origin = clouds.offsets[blockIdx.x];
    const int warp = int(threadIdx.x / WARP), starts = int(clouds.start_count);
    bucket_owner<T, WIDTH, ABSOLUTE> own;
    own.points = static_cast<const point_type *>(job.ordered) + origin;
    own.nearest = static_cast<T *>(job.nearest) + origin;
    own.count = int(clouds.offsets[blockIdx.x + 1] - origin);
    own.bucket_size = int(nf_ceil_div(own.count, blockDim.x * WARP)) * WARP;
    own.root = !ABSOLUTE && job.root;
    own.farthest = farthest + warp * WARP;
    own.fit_boxes();
    point_type leader = farthest[threadIdx.x];
    if (threadIdx.x < WARP)
        for (int side = 0; side < 2; side++) {
            leading_scores[side][threadIdx.x] = -1;
            leading_indices[side][threadIdx.x] = 0;
        }
    __syncthreads();

    T threshold = T(clouds.threshold);
    if (threshold < clouds.threshold) threshold = nextafter(threshold, T(INFINITY));
    point_type pick = given_point<T, WIDTH>(clouds, origin, int(picks[first]));
    bool leads = false;
    for (int at = first, side = 0; at < end; at++, side ^= 1) {
        if (own.apply(pick, at < starts, leader.index) || at == first) {
            __syncwarp();
            leader = farthest[threadIdx.x];
            T best = own.score;
            leads = lane_id() == leading_lane(best, leader.index);
        }
        /* The sides take turns, so that a warp may write while a slower one still reads. */
        if (leads) {
            leaders[side][warp] = leader;
            leading_scores[side][warp] = own.score;
            leading_indices[side][warp] = leader.index;
        }
        if (at % PICKS_PER_POLL != PICKS_PER_POLL - 1)
            __syncthreads();
        else if (is_abandoned(job.abandoned))
            return;
        if (at + 1 < starts) {
            pick = given_point<T, WIDTH>(clouds, origin, int(clouds.start[at + 1]));
            continue;
        }
        T best = leading_scores[side][lane_id()];
        const int winner = leading_lane(best, leading_indices[side][lane_id()]);
        if (best < threshold) return;
        pick = leaders[side][winner];
        if (threadIdx.x != 0) continue;
        picks[at + 1] = pick.index;
        scores[at + 1] = best;
    }
}

/* More warps visit more buckets at once, but each repeats the search for the next pick. That counts
 * most where several clouds share a multiprocessor. */
int64_t warps_for(const nf_context *context, const nf_clouds &clouds) {
    constexpr int LEAST_POINTS = 2 * WARP, MOST_POINTS = WARP * WARP;
    const int wanted = clouds.count > 2 * context->gpu->multiprocessors ? 4 : 16;
    return nf_max(nf_min(wanted, nf_ceil_div(clouds.longest, LEAST_POINTS)),
                  nf_ceil_div(clouds.longest, MOST_POINTS));
}

template <class T, int WIDTH>
nf_status run(nf_context *context, const nf_clouds &clouds, cloud_job job, const int *order) {
    using point_type = point<T, WIDTH>;
    NF_TRY(
        nf_alloc(context, NF_CUDA, clouds.total, sizeof(point_type), "the points", &job.ordered));
    NF_TRY(nf_alloc(context, NF_CUDA, clouds.total, sizeof(T), "the points", &job.nearest));
    const unsigned blocks = unsigned(clouds.count);
    NF_TRY(launch(context, arrange<T, WIDTH>, dim3(blocks, item_blocks(context, clouds.longest)),
                  ITEM_THREADS, job, order));

    const auto kernel =
        clouds.measure->absolute ? make_picks<T, WIDTH, true> : make_picks<T, WIDTH, false>;
    const auto threads =
        unsigned(nf_min(MOST_THREADS<point_type>, WARP * warps_for(context, clouds)));
    const int64_t rounds = nf_min(clouds.limit, clouds.longest) - 1;
    const int64_t step = nf_ceil_div(rounds, launches_for(context, clouds));
    for (int64_t first = 0; first < rounds; first += step) {
        const int64_t end = nf_min(first + step, rounds);
        NF_TRY(launch(context, kernel, blocks, threads, job, int(first), int(end)));
        NF_TRY(wait(context));
        NF_TRY(nf_progress_reach(context, double(end * clouds.count)));
    }
    return NF_OK;
}

} // namespace

nf_status pick_in_clouds(nf_context *context, const nf_clouds *clouds) {
    /* Up to this size, each warp has one bucket or two, and pruning does not repay the sort. */
    constexpr int LONGEST_UNORDERED = 256;
    cloud_job job = {*clouds, clouds->measure->root, nullptr, nullptr, context->gpu->abandoned};
    int64_t *offsets, *start;
    NF_TRY(upload(context, clouds->offsets, clouds->count + 1, "the offsets", &offsets));
    NF_TRY(upload(context, clouds->start, clouds->start_count, "the start", &start));
    job.clouds.offsets = offsets;
    job.clouds.start = start;
    if (nf_fits_registers(clouds)) return pick_in_small_clouds(context, job.clouds);
    int *order = nullptr;
    if (clouds->longest > LONGEST_UNORDERED)
        NF_TRY(order_by_hilbert(context, *clouds, offsets, &order));
    return with_real(clouds->measure->dtype, [&](auto real) {
        using T = decltype(real);
        return clouds->width <= 3 ? run<T, 3>(context, *clouds, job, order)
                                  : run<T, NF_WIDEST_GPU_CLOUD>(context, *clouds, job, order);
    });
}

} // namespace nf::sample
