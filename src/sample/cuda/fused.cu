/* Many rounds in one launch, for the commonest selection: float32 series of one length and one
 * channel, without a band or a penalty.
 *
 * A round is short, so separate launches spend much of it on starting, draining and waiting. Here
 * one block stays on each multiprocessor, with the pick in shared memory. Groups of lanes measure
 * the candidates as in dtw/cuda/stream.cuh and sift them at once, and a barrier ends the round.
 * Every warp scheduler gets the same work: whole passes in the groups that waste least, and then
 * the rest in the groups that finish it soonest. */
#include <cooperative_groups.h>
#include <limits.h>

#include "dtw/cuda/cell.cuh"
#include "dtw/cuda/stream.cuh"
#include "sample/cuda/state.cuh"

namespace nf::sample {
namespace {

constexpr int SCHEDULERS = 4; /* of a multiprocessor; a block's warps are dealt to them in turn */
constexpr int PASS_WARPS = 4; /* on each of them */
constexpr int THREADS = SCHEDULERS * PASS_WARPS * WARP;

template <int... K>
struct lane_widths {
    static constexpr int all[sizeof...(K)] = {K...};

    template <class Work>
    __device__ static float with(int k, Work work) {
        float result = 0;
        ((k == K ? void(result = work(std::integral_constant<int, K>())) : void()), ...);
        return result;
    }
};

/* The columns that a lane can keep. */
using widths = lane_widths<2, 4, 6, 8, 12, 16, 18, 20, 23, 26, 30, 32, 36, 40, 45>;
constexpr int LONGEST = 45 * WARP;

struct grouping {
    uint8_t columns_a_lane, lanes;

    __host__ __device__ int groups() const {
        return WARP / lanes;
    }
};

/* A score's bits, then the complement of its position, so that the greatest wins. 0 is none. */
using ranking = unsigned long long;

struct outcome {
    ranking best;
    int kept;
};

struct fused_job {
    arena all;
    int first_round, end_round;
    bool root;
    grouping whole;
    grouping rest[PASS_WARPS * WARP]; /* for 1, 2, ... candidates left for each scheduler */
    outcome *outcomes;                /* zeros, one a round */
    const int *abandoned;
};

/* For a value that all lanes share. Knowing so, the compiler leaves the checks for divergence out
 * of the loops that depend on it. */
__device__ int uniform(int value) {
    return __shfl_sync(ALL_LANES, value, 0);
}

/* Steps of the pick. An odd one starts with a row of infinity, and WARP steps of those lie on
 * either side, for lanes that have not begun or are done. */
using pick_steps = two_rows<float>[LONGEST / 2 + 2 * WARP];

__device__ const float *samples_at(const nf_series_set &set, int position) {
    return static_cast<const float *>(nf_set_values(&set, nf_set_slot(&set, position)));
}

__device__ void load_pick(const nf_series_set &set, int position, pick_steps &pick) {
    const int length = int(set.longest), before = 2 * WARP + length % 2;
    const float *samples = samples_at(set, position);
    for (int at = int(threadIdx.x); at < before + length + 2 * WARP; at += THREADS) {
        const bool inside = at >= before && at < before + length;
        reinterpret_cast<float *>(pick)[at] = inside ? __ldg(samples + at - before) : INFINITY;
    }
}

/* `count` samples lie from the lane's first to the candidate's end. The last lane has the sum. */
template <class Rule, int K>
__device__ float measure(const pick_steps &pick, const float *samples, int count, int length,
                         int lanes, int in_group) {
    float y[K], sums[K];
#pragma unroll
    for (int k = 0; k < K; k++) {
        y[k] = k < count ? __ldg(samples + k) : 0;
        sums[k] = INFINITY;
    }
    const bool first = in_group == 0;
    float diagonal = first && length % 2 == 0 ? 0 : INFINITY;
    two_rows<float> left = {first && length % 2 == 1 ? 0 : INFINITY, INFINITY};
    const two_rows<float> *following = pick + WARP - in_group;
    const auto cell = [&](float one, float other, float third, float x, int k) {
        return Rule::add_cost(least(least(one, other), third), x - y[k]);
    };
    /* The second row runs one column behind the first, and so frees the register that it fills.
     * Both minima take `a` in the same place, where it need be read only once. */
#pragma unroll 1
    for (int steps = (length + 1) / 2 + lanes - 1; steps > 0; steps--) {
        const two_rows<float> x = *following++;
        float before = left.a, a = cell(diagonal, sums[0], before, x.a, 0), b = left.b;
#pragma unroll
        for (int k = 0; k < K; k++) {
            const int next = (k + 1) % K;
            const float ahead = k + 1 < K ? cell(sums[k], a, sums[next], x.a, next) : a;
            sums[k] = b = cell(b, a, before, x.b, k);
            before = a;
            a = ahead;
        }
        diagonal = left.b;
        left = {__shfl_up_sync(ALL_LANES, a, 1), __shfl_up_sync(ALL_LANES, b, 1)};
        if (first) left = {INFINITY, INFINITY};
    }
    return register_at(sums, count - 1);
}

/* Measures and sifts the warp's candidates of a round. Returns the best that the lane saw. */
template <class Rule>
__device__ ranking run_tasks(const fused_job &job, int round, int live, int pick_position,
                             const pick_steps &pick) {
    const arena &all = job.all;
    const int blocks = int(gridDim.x), schedulers = SCHEDULERS * blocks;
    const int warps = PASS_WARPS * schedulers, a_pass = warps * job.whole.groups();
    const int warp = uniform(int(threadIdx.x / WARP * blocks + blockIdx.x));
    const int length = int(all.set.longest);
    const int in_whole_passes = (live - 1) / a_pass * a_pass;
    const grouping rest = job.rest[(live - 1 - in_whole_passes) / schedulers];
    ranking best = 0;
    for (int done = 0; done < live;) {
        const grouping shape = done < in_whole_passes ? job.whole : rest;
        const int k = uniform(shape.columns_a_lane), lanes = uniform(shape.lanes);
        const int groups = WARP / lanes, group = lane_id() / lanes, in_group = lane_id() % lanes;
        const int at = done + warp * groups + group;
        done += warps * groups;
        const int position = all.lists[round % 2][min(at, live - 1)];
        const bool abandoned = *static_cast<const volatile int *>(job.abandoned);
        if (__all_sync(ALL_LANES, at >= live || abandoned)) break;

        const bool sifts =
            at < live && group < groups && in_group == lanes - 1 && position != pick_position;
        const float nearest = sifts ? static_cast<const float *>(all.nearest)[position] : -1;
        const float *samples = samples_at(all.set, position) + in_group * k;
        const int count = length - in_group * k;
        const float sum = widths::with(k, [&](auto width) {
            return measure<Rule, width.value>(pick, samples, count, length, lanes, in_group);
        });
        const float score = all.score(position, nearest, job.root ? sqrtf(sum) : sum, round);
        const bool stays = score >= all.level;
        const int place = append_place(&job.outcomes[round - job.first_round].kept, stays);
        if (stays) {
            all.lists[1 - round % 2][place] = position;
            best = max(best, ranking(__float_as_uint(score)) << 32 | ~unsigned(position));
        }
        __syncwarp();
    }
    return best;
}

__device__ void raise_to_best_in_block(ranking *shared, ranking own) {
    __shared__ ranking of_warp[THREADS / WARP];
    own = warp_max(own);
    if (lane_id() == 0) of_warp[threadIdx.x / WARP] = own;
    __syncthreads();
    if (threadIdx.x >= WARP) return;
    own = warp_max(of_warp[lane_id() % (THREADS / WARP)]);
    if (threadIdx.x == 0 && own) atomicMax(shared, own);
}

template <class Rule>
__global__ void __launch_bounds__(THREADS) run_rounds(const __grid_constant__ fused_job job) {
    __shared__ pick_steps pick;
    const arena &all = job.all;
    standing &status = *all.status;
    const int picked = status.picked;
    int live = status.live[job.first_round % 2][0], position = all.picks[job.first_round];
    for (int round = job.first_round; round < job.end_round && uniform(live) > 0; round++) {
        load_pick(all.set, position, pick);
        __syncthreads();
        outcome &result = job.outcomes[round - job.first_round];
        raise_to_best_in_block(&result.best,
                               run_tasks<Rule>(job, round, uniform(live), position, pick));
        cooperative_groups::this_grid().sync();

        live = result.kept;
        const ranking best = result.best;
        if (round + 1 < picked) { /* starting picks are still to be applied */
            position = all.picks[round + 1];
        } else if (best) {
            position = int(~unsigned(best));
            if (first_item() == 0)
                all.record_pick<float>({__uint_as_float(unsigned(best >> 32)), 0, position}, round);
        }
    }
    if (first_item() != 0) return;
    status.live[job.end_round % 2][0] = live;
    status.live[1 - job.end_round % 2][0] = 0;
}

/* The grouping in which a scheduler measures `candidates` soonest. */
grouping best_grouping(int length, int candidates) {
    const cell_cost cell(true, 1, false);
    grouping best = {};
    double least_cycles = INFINITY;
    for (const int k : widths::all) {
        const int lanes = int(nf_ceil_div(length, k));
        if (lanes > WARP) continue;
        const double warps = double(nf_ceil_div(candidates, WARP / lanes));
        const double issue = warps * (2 * k * cell.instructions + 12);
        const double latency = (k + 1) * cell.latency + 30;
        /* A step takes the longer of the two, or a little more where they are close. */
        const double step = sqrt(hypot(issue * issue, latency * latency));
        const double cycles = (length / 2 + lanes + 3) * step;
        if (cycles >= least_cycles) continue;
        least_cycles = cycles;
        best = {uint8_t(k), uint8_t(lanes)};
    }
    return best;
}

} // namespace

bool can_fuse(const nf_selection &selection) {
    const nf_dtw_measure &measure = selection.measure;
    return measure.dtype == NF_FLOAT32 && measure.channels == 1 && measure.penalty == 0 &&
           measure.radius == NF_NO_RADIUS && selection.set.shortest == selection.set.longest &&
           selection.set.longest <= LONGEST;
}

nf_status queue_fused_rounds(nf_context *context, const nf_selection &selection, int first_round,
                             int rounds) {
    const scope held(context);
    fused_job job = {};
    job.all = static_cast<const state *>(selection.state)->on_gpu;
    job.first_round = first_round;
    job.end_round = first_round + rounds;
    job.root = selection.measure.root;
    job.abandoned = context->gpu->abandoned;
    const int length = int(selection.set.longest);
    job.whole = best_grouping(length, INT_MAX);
    for (int at = 0; at < PASS_WARPS * job.whole.groups(); at++)
        job.rest[at] = best_grouping(length, at + 1);
    NF_TRY(allocate_zeros(context, rounds, "the picks", &job.outcomes));

    const auto kernel = selection.measure.absolute ? run_rounds<cell_rule<float, true, false>>
                                                   : run_rounds<cell_rule<float, false, false>>;
    const int blocks = context->plan_for_large_job ? 1 : context->gpu->multiprocessors;
    void *arguments[] = {&job};
    return check(context, cudaLaunchCooperativeKernel(kernel, blocks, THREADS, arguments, 0,
                                                      stream_of(context)));
}

} // namespace nf::sample
