/* Max-min in small float32 clouds of up to 3 dimensions, which lie in a block's registers. A pick
 * updates every point, which takes less time than finding and loading its buckets would.
 *
 * Point i is row i / threads of thread i % threads. Scores are sums, without the root. A first
 * barrier gives the highest sum, and a second the lowest index among the sums with the same root.
 */
#include <limits.h>

#include "core/progress.h"
#include "engines/nearest/cuda/direct.cuh"
#include "jobs/sample/cuda/clouds.cuh"

namespace nf::sample {
namespace {

constexpr int WIDTH = NF_WIDEST_IN_REGISTERS, MOST_ROWS = 16;
constexpr int MOST_THREADS = NF_LONGEST_IN_REGISTERS / MOST_ROWS;
constexpr int MOST_WITH_ONE_ROOT = 4; /* neighbouring floats */

struct register_job {
    nf_clouds clouds; /* with `offsets` and `start` on the GPU, and no measure */
    bool root;
    int least_sum; /* the bits of that which meets the threshold */
    int thread_bits;
    const int *abandoned;
};

/* Spare coordinates are 0, which leaves the sums as they are. */
__device__ void load_point(const float *points, int width, int index, float (&to)[WIDTH]) {
#pragma unroll
    for (int axis = 0; axis < WIDTH; axis++)
        to[axis] = axis < width ? __ldg(points + index * width + axis) : 0;
}

/* The bits of the least sum that has the root of `sum`. All lanes call it. */
__device__ int least_with_root_of(int sum) {
    const float root = sqrtf(__int_as_float(max(sum - lane_id(), 0)));
    return sum + 1 - __popc(__ballot_sync(ALL_LANES, root == __shfl_sync(ALL_LANES, root, 0)));
}

template <bool ABSOLUTE, int ROWS>
__global__ void __launch_bounds__(MOST_THREADS, 1)
    pick_in_registers(const __grid_constant__ register_job job, int64_t first_cloud) {
    __shared__ int warp_sums[WARP], winners[2];
    const nf_clouds &clouds = job.clouds;
    const int thread = int(threadIdx.x), threads = int(blockDim.x), width = int(clouds.width);
    if (thread < WARP) warp_sums[thread] = 0;
    if (thread < 2) winners[thread] = INT_MAX;
    if (is_abandoned(job.abandoned)) return;
    const int64_t cloud = first_cloud + blockIdx.x;
    const float *points = static_cast<const float *>(clouds.points) + clouds.offsets[cloud] * width;
    const int count = int(clouds.offsets[cloud + 1] - clouds.offsets[cloud]);
    const int limit = int(nf_min(clouds.limit, count)), starts = int(clouds.start_count);
    int64_t *picks = clouds.picks + cloud * clouds.limit;
    float *scores = static_cast<float *>(clouds.scores) + cloud * clouds.limit;

    /* A pick's own sum falls to 0. `live` tells it from its copies, by a bit a row. */
    float own[ROWS][WIDTH], sums[ROWS];
    unsigned live = 0;
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        const int index = row * threads + thread;
        load_point(points, width, min(index, count - 1), own[row]);
        sums[row] = index < count ? INFINITY : 0;
        live |= unsigned(index < count) << row;
    }
    /* Returns the bits of the thread's highest sum. */
    const auto take = [&](int at, int index, float score) {
        float pick[WIDTH], highest[2] = {};
        load_point(points, width, index, pick);
        if (thread == 0) picks[at] = index, scores[at] = score;
        live &= ~(unsigned((index & (threads - 1)) == thread) << (index >> job.thread_bits));
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            float sum = 0;
#pragma unroll
            for (int axis = 0; axis < WIDTH; axis++)
                sum = add_difference<ABSOLUTE>(sum, own[row][axis] - pick[axis]);
            sums[row] = fminf(sums[row], sum);
            highest[row % 2] = fmaxf(highest[row % 2], sums[row]);
        }
        return __float_as_int(fmaxf(highest[0], highest[1]));
    };

    int at = 0, highest = 0;
    for (; at < starts; at++) highest = take(at, int(clouds.start[at]), INFINITY);
    for (; at < limit; at++) {
        const int of_warp = warp_greatest(highest);
        if (lane_id() == 0) warp_sums[thread / WARP] = of_warp;
        __syncthreads();
        const int top = warp_greatest(warp_sums[lane_id()]);
        if (top < job.least_sum) break;
        if (thread == 0) winners[~at & 1] = INT_MAX;
        if (of_warp > top - MOST_WITH_ONE_ROOT) {
            const int least = job.root ? least_with_root_of(top) : top;
            unsigned tied = 0;
#pragma unroll
            for (int row = 0; row < ROWS; row++)
                tied |= unsigned(__float_as_int(sums[row]) >= least) << row;
            tied &= live;
            if (tied) atomicMin(&winners[at & 1], (__ffs(int(tied)) - 1) * threads + thread);
        }
        __syncthreads();
        highest = take(at, winners[at & 1], __int_as_float(top));
    }
    __syncthreads();
    for (int pick = thread; job.root && pick < at; pick += threads)
        scores[pick] = sqrtf(scores[pick]);
}

/* By bisection, as floats without a sign order as their bits. */
int least_sum_for(const nf_clouds &clouds) {
    int low = 0;
    for (int high = 0x7f800000; low < high;) {
        const int middle = low + (high - low) / 2;
        float sum;
        memcpy(&sum, &middle, sizeof sum);
        if ((clouds.measure->root ? sqrtf(sum) : sum) < clouds.threshold)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

template <int ROWS>
nf_status run(nf_context *context, const nf_clouds &clouds) {
    register_job job = {clouds, clouds.measure->root, least_sum_for(clouds), 5,
                        context->gpu->abandoned};
    while (ROWS << job.thread_bits < clouds.longest) job.thread_bits++;
    const auto kernel =
        clouds.measure->absolute ? pick_in_registers<true, ROWS> : pick_in_registers<false, ROWS>;
    const int64_t step = nf_ceil_div(clouds.count, launches_for(context, clouds));
    for (int64_t first = 0; first < clouds.count; first += step) {
        const int64_t count = nf_min(step, clouds.count - first);
        NF_TRY(launch(context, kernel, unsigned(count), 1U << job.thread_bits, job, first));
        NF_TRY(wait(context));
        NF_TRY(nf_progress_reach(context, double((first + count) * clouds.limit)));
    }
    return NF_OK;
}

} // namespace

nf_status pick_in_small_clouds(nf_context *context, const nf_clouds &clouds) {
    constexpr int FEW_ROWS = 4, LONGEST_IN_FEW_ROWS = 1024;
    return clouds.longest <= LONGEST_IN_FEW_ROWS ? run<FEW_ROWS>(context, clouds)
                                                 : run<MOST_ROWS>(context, clouds);
}

} // namespace nf::sample
