/* Farthest-point sampling as a persistent kernel: many rounds of DTW and argmax in one launch, for
 * the commonest selection: float32 series of one length and one channel, without a band or a
 * penalty.
 *
 * A round is short, so separate launches spend much of it on starting, draining and waiting. Here
 * one block stays on each multiprocessor, with the pick in shared memory. Its warps measure the
 * candidates and prune them at once, and a barrier ends the round.
 *
 * A large round of the chain rule first bounds every distance in half precision, which is nearly
 * twice as fast. Only those candidates are then measured that may lie on either side of the
 * threshold, or may reach a guess at the winning distance. If none does reach it, the guess was too
 * high, and the round is run again without bounds. */
#include <cooperative_groups.h>

#include "core/trace.h"
#include "engines/elastic/cuda/cell.cuh"
#include "jobs/sample/cuda/fp16.cuh"
#include "jobs/sample/cuda/state.cuh"

namespace nf::sample {
namespace {

constexpr cell_cycles EXACT_CELL = {3.7, 10.5}, FP16_CELL = {4.1, 16.5};

/* Bounds cost two more barriers and a short pass, which this many cells a block repay... */
constexpr double LEAST_FP16_CELLS = 2e6;
/* ...unless they leave one candidate in this many in doubt. That ends them for the launch. */
constexpr int MOST_DOUBTFUL = 3;
/* The guess allows for this much of the worst error; rounding errors mostly cancel. */
[[maybe_unused]] constexpr float LIKELY_ERROR = 0.125F;

/* A score's bits, then the complement of its position, so that the greatest wins. 0 is none. */
using ranking = unsigned long long;

struct outcome {
    ranking best;
    int kept, doubtful;
    float guess; /* at the winning distance; 0 for none */
};

struct fused_job {
    device_state all;
    int first_round, end_round;
    bool root;
    division work, fp16_work;
    int least_for_fp16; /* live candidates */
    int *doubtful;
    outcome *outcomes; /* zeros, one a round and one to spare */
    const int *abandoned;
};

struct one_candidate {
    const float *samples;

    __device__ float sample(int k, bool exists) const {
        return exists ? __ldg(samples + k) : 0;
    }
};

/* One thread's part in a round. */
template <bool ABSOLUTE>
struct round_work {
    const fused_job &job;
    outcome &result;
    const int round, pick;
    ranking best = 0;

    __device__ int length() const {
        return int(job.all.set.longest);
    }

    __device__ const float *samples_at(int position) const {
        return static_cast<const float *>(
            nf_set_values(&job.all.set, nf_set_slot(&job.all.set, position)));
    }

    /* Negative for a pick, which leaves the lists. */
    __device__ float nearest(int position) const {
        return position == pick ? -1 : static_cast<const float *>(job.all.nearest)[position];
    }

    /* All lanes call it; those without a candidate give a negative `known`. */
    __device__ void prune(int position, float known, float distance) {
        const float score = job.all.score(position, known, distance, round);
        const bool stays = score >= job.all.level;
        const int place = append_place(&result.kept, stays);
        if (!stays) return;
        job.all.lists[1 - round % 2][place] = position;
        best = max(best, ranking(__float_as_uint(score)) << 32 | ~unsigned(position));
    }

    __device__ void measure_and_prune(const int *list, int count) {
        job.work.for_shares(uniform(count), job.abandoned, [&](share own) {
            const int position = list[own.item];
            const float known = own.reports ? nearest(position) : -1;
            const one_candidate item = {samples_at(position) + own.first_sample()};
            const float sum = measure<cell_rule<float, ABSOLUTE, false>>(item, length(), own);
            prune(position, known, job.root ? sqrtf(sum) : sum);
        });
    }

    /* Leaves the fp16 sums in all.distances. */
    __device__ void measure_fp16(const fp16_scale<ABSOLUTE> &scale, const int *list,
                                 int count) const {
        load_pick<halves>(samples_at(pick), length(), scale.factor);
        __syncthreads();
        float farthest = 0;
        job.fp16_work.for_shares(uniform(count + 1) / 2, job.abandoned, [&](share own) {
            const int first = 2 * own.item, second = min(first + 1, count - 1);
            const two_candidates item = {samples_at(list[first]) + own.first_sample(),
                                         samples_at(list[second]) + own.first_sample(),
                                         scale.factor};
            const float2 sums =
                __half22float2(as<__half2>(measure<fp16_rule<ABSOLUTE>>(item, length(), own)));
            const auto report = [&](int at, float sum) {
                static_cast<float *>(job.all.distances)[at] = sum;
                if (nearest(list[at]) >= 0 && isfinite(sum)) farthest = fmaxf(farthest, sum);
            };
            if (!own.reports) return;
            report(first, sums.x);
            report(second, sums.y);
        });
        const float guess = scale.bounds(warp_max(farthest), LIKELY_ERROR).low;
        if (lane_id() == 0)
            atomicMax(reinterpret_cast<int *>(&result.guess), __float_as_int(guess));
    }

    /* Prunes by the lower bound where it has the same effect as the distance, and lists the
     * others. */
    __device__ void prune_by_bounds(const fp16_scale<ABSOLUTE> &scale, const int *list, int count) {
        const device_state &all = job.all;
        const float guess = result.guess;
        for (int64_t at = first_item(); at - lane_id() < count; at += item_stride()) {
            const int own = int(nf_min(at, count - 1)), position = list[own];
            const float known = at < count ? nearest(position) : -1;
            const interval is = scale.bounds(static_cast<const float *>(all.distances)[own]);
            const bool sure =
                known < 0 || is.high < all.level || (is.low >= all.level && is.high < guess);
            const int place = append_place(&result.doubtful, !sure);
            if (!sure) job.doubtful[place] = position;
            prune(position, sure ? known : -1, is.low);
        }
    }

    __device__ void publish_best() const {
        __shared__ ranking of_warp[THREADS / WARP];
        ranking own = warp_max(best);
        if (lane_id() == 0) of_warp[threadIdx.x / WARP] = own;
        __syncthreads();
        if (threadIdx.x >= WARP) return;
        own = warp_max(of_warp[lane_id() % (THREADS / WARP)]);
        if (threadIdx.x == 0 && own) atomicMax(&result.best, own);
    }

    __device__ void run(int count, bool uses_fp16) {
        const auto grid = cooperative_groups::this_grid();
        const int *list = job.all.lists[round % 2];
        load_pick<float>(samples_at(pick), length());
        if (is_abandoned(job.abandoned)) count = 0;
#if __CUDA_ARCH__ >= 900 /* before that, the minimum of three halves is not one instruction */
        if (uses_fp16) {
            const fp16_scale<ABSOLUTE> scale(samples_at(pick), length(), job.root);
            if (uniform(scale.is_safe())) {
                measure_fp16(scale, list, count);
                grid.sync();
                prune_by_bounds(scale, list, count);
                grid.sync();
                list = job.doubtful;
                count = result.doubtful;
            }
        }
#endif
        measure_and_prune(list, count);
        publish_best();
        grid.sync();
    }
};

template <bool ABSOLUTE>
__global__ void __launch_bounds__(THREADS, 1) run_rounds(const __grid_constant__ fused_job job) {
    const device_state &all = job.all;
    round_status &status = *all.status;
    const int picked = status.picked;
    int live = status.live[job.first_round % 2][0], position = all.picks[job.first_round];
    bool uses_fp16 = true;
    outcome *result = job.outcomes;
    for (int round = job.first_round; round < job.end_round && uniform(live) > 0; result++) {
        round_work<ABSOLUTE>{job, *result, round, position}.run(
            live, uniform(uses_fp16 && live >= job.least_for_fp16));
        const ranking best = result->best;
        const float score = __uint_as_float(unsigned(best >> 32));
        const bool misguessed = best && score < result->guess;
        if (misguessed || result->doubtful > live / MOST_DOUBTFUL) uses_fp16 = false;
        if (uniform(misguessed)) continue;

        live = result->kept;
        if (round + 1 < picked) { /* starting picks are still to be applied */
            position = all.picks[round + 1];
        } else if (best) {
            position = int(~unsigned(best));
            if (first_item() == 0) all.record_pick<float>({score, 0, position}, round);
        }
        round++;
    }
    if (first_item() != 0) return;
    status.live[job.end_round % 2][0] = live;
    status.live[1 - job.end_round % 2][0] = 0;
}

} // namespace

nf_status queue_fused_rounds(nf_context *context, const nf_selection &selection, int first_round,
                             int rounds) {
    const scope held(context);
    const int length = int(selection.set.longest);
    const int blocks = context->plan_for_large_job ? 1 : context->gpu->multiprocessors;
    fused_job job = {};
    job.all = static_cast<const state *>(selection.state)->on_gpu;
    job.first_round = first_round;
    job.end_round = first_round + rounds;
    job.root = selection.measure.root;
    job.work = division::for_length(length, EXACT_CELL);
    job.least_for_fp16 = INT_MAX;
    job.abandoned = context->gpu->abandoned;
    if (selection.chain && length >= FP16_SHORTEST && length <= FP16_LONGEST) {
        job.fp16_work = division::for_length(length, FP16_CELL);
        job.least_for_fp16 =
            context->plan_for_large_job ? 0 : int(LEAST_FP16_CELLS * blocks / length / length);
        NF_TRY(allocate(context, selection.set.count, "the candidates", &job.doubtful));
    }
    nf_trace("fp16 bounds", selection.live >= job.least_for_fp16);
    NF_TRY(allocate_zeros(context, rounds + 1, "the picks", &job.outcomes));

    const auto kernel = selection.measure.absolute ? run_rounds<true> : run_rounds<false>;
    void *arguments[] = {&job};
    return check(context,
                 cudaLaunchCooperativeKernel(reinterpret_cast<const void *>(kernel), blocks,
                                             THREADS, arguments, 0, stream_of(context)));
}

} // namespace nf::sample
