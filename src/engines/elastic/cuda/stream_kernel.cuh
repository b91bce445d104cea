/* The streaming kernel; stream.cuh tells how it works. */
#ifndef NF_ENGINES_ELASTIC_CUDA_STREAM_KERNEL_CUH
#define NF_ENGINES_ELASTIC_CUDA_STREAM_KERNEL_CUH

#include <limits.h>

#include "engines/elastic/cuda/cell.cuh"
#include "engines/elastic/cuda/stream.cuh"

namespace nf {

/* The variants that the register banks limit; see two_rows.cuh. */
template <class Rule, int C>
constexpr bool by_banks = sizeof(typename Rule::real) == 4 && C == 1;

template <int K, int... LISTED>
constexpr bool among = ((K == LISTED) || ...);

/* The form of the inner loop that proved fastest on an H100, by up to a tenth. */
template <class Rule, int C, int K>
struct loop_form {
    static constexpr bool tuned = by_banks<Rule, C> && !Rule::penalised;
    static constexpr bool double_steps =
        tuned && (Rule::absolute ? !among<K, 35, 36, 37, 39, 50, 59, 60, 61>
                                 : among<K, 35, 37, 38, 40, 41, 43, 44, 45>);
    static constexpr bool corner_last = tuned && !Rule::absolute && !double_steps;

    /* A few warps to a scheduler are enough, and the compiler orders the instructions better if it
     * is told so. */
    static constexpr bool fewer_warps = Rule::absolute ? among<K, 40, 41> : K > 32 && K != 38;
    static constexpr int warps_per_scheduler = 4 - (K > 45) - fewer_warps;
    static constexpr int least_blocks =
        by_banks<Rule, C> ? 4 * warps_per_scheduler * WARP / STREAM_THREADS : 0;
};

/* A lane's K column samples and the current two rows, with C channels in registers. Columns past
 * the end are minus infinity, which is infinitely far from separators too. */
template <class Rule, int C, int K>
struct lane_samples {
    using T = typename Rule::real;
    T y[C][K];
    two_rows<T> x[C], next; /* the next step's first channel tells of a separator */

    __device__ void load_columns(const stream_job &job, int, nf_slot slot, int first) {
        const int channels = int(job.pairs.measure.channels), count = int(slot.length) - first;
        const T *from = job.pairs.columns.values<T>(slot) + int64_t(first) * channels;
#pragma unroll
        for (int k = 0; k < K; k++)
#pragma unroll
            for (int c = 0; c < C; c++)
                y[c][k] = k < count && (C == 1 || c < channels)
                              ? __ldg(from + k * (C == 1 ? 1 : channels) + c)
                              : T(c == 0 ? -INFINITY : 0);
    }

    __device__ void advance(const two_rows<T> *following, int64_t plane) {
        x[0] = next;
        next = *following;
#pragma unroll
        for (int c = 1; c < C; c++) x[c] = following[c * plane - 1];
    }

    __device__ T add_costs(T sum, bool second_row, int k) const {
#pragma unroll
        for (int c = 0; c < C; c++)
            sum = Rule::add_cost(sum, (second_row ? x[c].b : x[c].a) - y[c][k]);
        return sum;
    }
};

/* The same for any number of channels, read for each cell from where neighbouring lanes find
 * neighbouring values. */
template <class Rule, int K>
struct lane_samples<Rule, 0, K> {
    using T = typename Rule::real;
    const T *y;
    const two_rows<T> *rows;
    int64_t plane;
    int count, channels, pitch;
    two_rows<T> x[1], next;

    __device__ void load_columns(const stream_job &job, int column, nf_slot slot, int first) {
        channels = int(job.pairs.measure.channels);
        pitch = int(job.pairs.columns.set.longest);
        count = int(slot.length) - first;
        y = static_cast<const T *>(job.turned_columns) + int64_t(column) * channels * pitch + first;
    }

    __device__ void advance(const two_rows<T> *following, int64_t stream_plane) {
        x[0] = next;
        next = *following;
        rows = following - 1;
        plane = stream_plane;
    }

    __device__ T add_costs(T sum, bool second_row, int k) const {
        if (k >= count) return T(INFINITY);
        const T *row = second_row ? &rows->b : &rows->a, *column = y + k;
        /* Many loads go out before the first is needed. Zeros past the end change nothing. */
        constexpr int AT_ONCE = 128 / sizeof(T);
#pragma unroll 1
        for (int left = channels; left > 0; left -= AT_ONCE) {
            T xs[AT_ONCE], ys[AT_ONCE];
#pragma unroll
            for (int c = 0; c < AT_ONCE; c++, row += 2 * plane, column += pitch) {
                xs[c] = c < left ? __ldg(row) : 0;
                ys[c] = c < left ? __ldg(column) : 0;
            }
#pragma unroll
            for (int c = 0; c < AT_ONCE; c++) sum = Rule::add_cost(sum, xs[c] - ys[c]);
        }
        return sum;
    }
};

/* Which cells of a step lie in the band: column k of the first row, if offset + k <= span. */
struct band_mask {
    unsigned offset, span;

    __device__ bool holds(int k, bool second_row) const {
        return offset + unsigned(k) - unsigned(second_row) <= span;
    }
};

/* One lane's share of a task: some row series against one column series. */
template <class Rule, int C, int K>
struct stream_lane {
    using T = typename Rule::real;
    const stream_job &job;
    const Rule rule;
    lane_samples<Rule, C, K> samples = {};
    T sums[K];
    T diagonal = T(INFINITY);
    two_rows<T> right = {T(INFINITY), T(INFINITY)};
    int following; /* the step of the stream to read next */
    int column, row, end_row;
    int columns_left; /* from this lane's first to the series' end */

    __device__ stream_lane(const stream_job &of, int at_column, int first_row, int past_rows,
                           int first_sample, int first_step)
        : job(of), rule{T(of.pairs.measure.penalty)}, following(first_step), column(at_column),
          row(first_row), end_row(past_rows) {
        const nf_slot slot = job.pairs.columns.slot(column);
        columns_left = int(slot.length) - first_sample;
        samples.load_columns(job, column, slot, first_sample);
#pragma unroll
        for (int k = 0; k < K; k++) sums[k] = T(INFINITY);
        advance();
    }

    __device__ void advance() {
        samples.advance(static_cast<const two_rows<T> *>(job.stream) + following++, job.plane);
    }

    __device__ two_rows<T> take_left(bool first_lane, two_rows<T> edge) {
        advance();
        const two_rows<T> passed = from_lane_before(right);
        return first_lane ? edge : passed;
    }

    /* Without a penalty, the order of the three makes no difference to the minimum. */
    template <bool MASKED, bool CORNER_LAST = false>
    __device__ void step(two_rows<T> left, band_mask mask = {}) {
        right = pass_two_rows(
            sums, diagonal, left, [&](T corner, T side, T other_side, bool second_row, int k) {
                const T best = CORNER_LAST ? rule.best_of(other_side, side, corner)
                                           : rule.best_of(corner, side, other_side);
                const T sum = samples.add_costs(best, second_row, k);
                return MASKED && !mask.holds(k, second_row) ? T(INFINITY) : sum;
            });
        diagonal = left.b;
    }

    __device__ bool near_separator() const {
        return fmax(samples.x[0].a, samples.next.a) == T(INFINITY);
    }

    /* After a step that held a separator or comes before one. `own_rows` is false while the lane
     * is still short of its task's first step. */
    __device__ void turn_series(bool own_rows) {
        const bool open_ends = job.pairs.measure.open_ends;
        if (open_ends && samples.x[0].a == T(INFINITY)) start_anywhere();
        if (samples.next.a != T(INFINITY) || !own_rows || row >= end_row) return;
        T *distance = job.pairs.distance<T>(row++, column);
        if (columns_left < 1) return;
        if (open_ends) {
            T best = sums[0];
#pragma unroll
            for (int k = 1; k < K; k++) best = least(best, sums[k]);
            lower_to(distance, job.pairs.finished(best));
        } else if (columns_left <= K) {
            *distance = job.pairs.finished(last_sum());
        }
    }

    __device__ T last_sum() const {
        if (columns_left == K) return right.b;
        if constexpr (by_banks<Rule, C>)
            return sum_at<STREAM_THREADS>(sums, samples.y[0], columns_left - 1);
        else
            return register_at(sums, columns_left - 1);
    }

    __device__ void start_anywhere() {
        const bool both_separators = samples.x[0].b == T(INFINITY);
        /* This changes no sample. But if the compiler saw that, it would hold on to every
         * difference of every step, for use here. */
        for (two_rows<T> &channel : samples.x) channel.b = fmin(channel.b, largest_finite(T{}));
#pragma unroll
        for (int k = 0; k < K; k++) sums[k] = both_separators ? 0 : samples.add_costs(0, true, k);
        right.b = sums[K - 1];
    }
};

/* Left of the first column all is infinite, but for the 0 from which each series starts. */
template <class T>
__device__ two_rows<T> border_beside(two_rows<T> x) {
    return {x.a == T(INFINITY) ? 0 : T(INFINITY), x.b == T(INFINITY) ? 0 : T(INFINITY)};
}

struct task_rows {
    int first, end;   /* row series */
    int start, steps; /* in the stream */

    __device__ task_rows(const stream_job &job, int task, int column) {
        first = task * job.rows_per_task;
        end = min(first + job.rows_per_task, job.pairs.rows_needed(column));
        start = steps = 0;
        if (first >= end) return;
        start = job.start_of(first);
        steps = job.start_of(end - 1) - start + steps_of(job.pairs.rows.slot(end - 1).length);
    }
};

template <class Rule, int C, int K>
__global__ void __launch_bounds__(STREAM_THREADS, (loop_form<Rule, C, K>::least_blocks))
    stream_groups(const __grid_constant__ stream_job job) {
    using form = loop_form<Rule, C, K>;
    const int columns = uniform(job.pairs.live_columns()), groups = WARP / job.group_lanes;
    const int warp = uniform(int(first_item() / WARP)), in_group = lane_id() % job.group_lanes;
    if (warp * groups >= columns * job.tasks_per_column) return;
    const int group = lane_id() / job.group_lanes, id = warp * groups + group;
    const int column = id % columns;
    const task_rows rows(job, group < groups ? id / columns : job.tasks_per_column, column);
    const int steps = uniform(warp_max(rows.steps ? rows.steps + in_group : 0));
    if (steps == 0) return;

    stream_lane<Rule, C, K> lane(job, column, rows.first, rows.end, in_group * K,
                                 rows.start - in_group);
    const int first_step = lane.following;
    /* A task ends before a separator, so the steps between need no counting. */
    for (int done = 0; __all_sync(ALL_LANES, done < steps);) {
        const auto border = border_beside(lane.samples.next);
        const auto step_to_turn = [&] {
            lane.template step<false, form::corner_last>(lane.take_left(in_group == 0, border));
            return __any_sync(ALL_LANES, lane.near_separator());
        };
        while (!step_to_turn() && !(form::double_steps && step_to_turn())) {
        }
        done = lane.following - first_step;
        lane.turn_series(done > in_group);
    }
}

/* The steps of a task that a strip runs, and its band, in steps from the task's start. */
struct strip_extent {
    int begin, end;
    unsigned span = UINT_MAX, origin = 0;

    __device__ strip_extent(const stream_job &job, const task_rows &rows, int m, int first_sample,
                            int samples, bool banded)
        : begin(0), end(rows.steps) {
        if (!banded) return;
        const int n = int(job.pairs.rows.slot(rows.first).length), separators = 2 - n % 2;
        const nf_band band = nf_dtw_band(job.pairs.measure.radius, n, m);
        /* One row early, for the first cell's diagonal. */
        begin = int(nf_max(0, first_sample - band.high - 1 + separators) / 2);
        end = int((nf_min(n - 1, first_sample + samples - 1 - band.low) + separators) / 2 + 1);
        span = unsigned(band.high - band.low);
        origin = unsigned(separators - band.low);
    }

    __device__ band_mask mask(int step, int sample) const {
        return {origin + unsigned(sample) - 2 * unsigned(step), span};
    }
};

/* Edges pass between warps that run at the same time, so these go round the L1 cache. */
__device__ inline void await_steps(const int *passed, int steps) {
    while (*static_cast<const volatile int *>(passed) < steps) __nanosleep(100);
    __threadfence();
}

__device__ inline void announce_steps(int *passed, int steps) {
    __threadfence();
    __syncwarp();
    if (lane_id() == 0) *static_cast<volatile int *>(passed) = steps;
}

template <class Rule, int C, int K, bool BANDED>
__global__ void __launch_bounds__(STREAM_THREADS, (loop_form<Rule, C, K>::least_blocks))
    stream_strips(const __grid_constant__ stream_job job) {
    using T = typename Rule::real;
    __shared__ two_rows<T> all_edges[STREAM_THREADS / WARP][2][WARP];
    two_rows<T> *incoming = all_edges[threadIdx.x / WARP][0];
    two_rows<T> *outgoing = all_edges[threadIdx.x / WARP][1];
    const int me = lane_id();

    /* Tickets go out in order of starting, so the strip that a warp waits for is running. */
    int ticket = 0;
    if (me == 0) ticket = atomicAdd(job.counters, 1);
    ticket = __shfl_sync(ALL_LANES, ticket, 0);
    const int tasks = job.pairs.columns.count * job.tasks_per_column;
    const int strip = ticket / tasks, column = ticket % job.pairs.columns.count;
    if (strip >= job.strips) return;
    int *passed = job.counters + 1 + ticket;
    const task_rows rows(job, ticket % tasks / job.pairs.columns.count, column);
    const bool needed = __all_sync(ALL_LANES, column < job.pairs.live_columns()) && rows.steps > 0;
    const int m = needed ? int(job.pairs.columns.slot(column).length) : 0;
    const int first_sample = strip * WARP * K;
    if (first_sample >= m) return announce_steps(passed, INT_MAX);

    const bool banded = BANDED && job.pairs.measure.radius != NF_NO_RADIUS;
    const strip_extent extent(job, rows, m, first_sample, WARP * K, banded);
    const auto *stream = static_cast<const two_rows<T> *>(job.stream) + rows.start;
    auto *edges = static_cast<two_rows<T> *>(job.edges) + column * job.edge_pitch + rows.start;
    stream_lane<Rule, C, K> lane(job, column, rows.first, rows.end, first_sample + me * K,
                                 rows.start + extent.begin - me);

    for (int round = extent.begin; round < extent.end + WARP - 1; round += WARP) {
        const int mine = round + me;
        two_rows<T> edge = {T(INFINITY), T(INFINITY)};
        if (strip == 0) {
            edge = border_beside(stream[mine]);
        } else if (round < extent.end) {
            await_steps(passed - tasks, min(round + WARP, extent.end));
            const band_mask mask = extent.mask(mine, first_sample - 1);
            if (mine < extent.end && mask.holds(0, false)) edge.a = __ldcg(&edges[mine].a);
            if (mine < extent.end && mask.holds(0, true)) edge.b = __ldcg(&edges[mine].b);
        }
        incoming[me] = edge;
        asm volatile("prefetch.global.L1 [%0];" ::"l"(stream + mine + WARP));
        __syncwarp();

        const int steps = min(WARP, extent.end + WARP - 1 - round);
#pragma unroll 1
        for (int at = 0; at < steps; at++) {
            const two_rows<T> left = lane.take_left(me == 0, incoming[at]);
            const band_mask mask = extent.mask(round + at - me, first_sample + me * K);
            if (BANDED && __any_sync(ALL_LANES, !mask.holds(0, true) || !mask.holds(K - 1, false)))
                lane.template step<true>(left, mask);
            else
                lane.template step<false>(left);
            if (lane.near_separator()) lane.turn_series(round + at >= me);
            if (me == WARP - 1) outgoing[at] = lane.right;
        }
        __syncwarp();

        if (first_sample + WARP * K >= m) continue;
        const int done = mine - (WARP - 1);
        if (done >= extent.begin && done < extent.end) edges[done] = outgoing[me];
        announce_steps(passed, round + 1 < extent.end ? round + 1 : INT_MAX);
    }
}

template <class Rule, int K, int C = 1>
constexpr stream_variant groups() {
    return {stream_groups<Rule, C, K>, stream_mode::groups, K, C, Rule::penalised};
}

template <class Rule, int K>
constexpr stream_variant strips() {
    return {stream_strips<Rule, 1, K, false>, stream_mode::strips, K, 1, Rule::penalised};
}

template <class Rule, int K, int C = 1>
constexpr stream_variant banded_strips() {
    return {stream_strips<Rule, C, K, true>, stream_mode::banded_strips, K, C, Rule::penalised};
}

} // namespace nf

#endif
