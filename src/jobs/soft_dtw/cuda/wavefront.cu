/* Soft-DTW and its gradient (ops.h) as a wavefront, with a block for each pair. A thread keeps K
 * columns of a strip, and is one row behind the thread before it, whose edge it reads from shared
 * memory. The shares lie as (steps, 2, threads, K), so that each step's are contiguous. With one
 * channel the costs and gradients are computed on the way. */
#include "engines/elastic/cuda/numbers.cuh"

#include "core/progress.h"
#include "jobs/soft_dtw/cuda/strip.cuh"

namespace nf {
namespace {

constexpr int K = 4, MOST_THREADS = 256, AHEAD = 4;

template <class T>
struct alignas(16) quad {
    T at[K];
};

template <class T>
struct wave_job {
    soft_strip<T> strip;
    T parameters[NF_MOST_RULE_PARAMETERS];
    T *edges;        /* (pairs, n): what passes between strips, in either direction */
    quad<T> *shares; /* this strip's */
    int most_steps;

    __device__ quad<T> *shares_at(int step) const {
        return shares + (int64_t(blockIdx.x) * most_steps + step) * 2 * blockDim.x + threadIdx.x;
    }

    __device__ int busy_threads() const {
        return (strip.columns + K - 1) / K;
    }

    /* Whether this thread has a row in that step. */
    __device__ bool has_row(int step) const {
        return unsigned(step) - threadIdx.x <
               unsigned(int(threadIdx.x) < busy_threads() ? strip.rows : 0);
    }

    __device__ quad<T> own_samples() const {
        quad<T> samples;
#pragma unroll
        for (int k = 0; k < K; k++)
            samples.at[k] = strip.y[int64_t(blockIdx.x) * strip.m +
                                    min(strip.column + int(threadIdx.x) * K + k, strip.m - 1)];
        return samples;
    }

    __device__ quad<T> *own_cells(int step) const {
        return reinterpret_cast<quad<T> *>(strip.cells_of(blockIdx.x, step - threadIdx.x)) +
               threadIdx.x;
    }
};

/* Runs the steps in order, with their loads AHEAD steps early. Both get numbers past the last. */
template <class Load, class Step>
__device__ void run_steps(int steps, Load load, Step step) {
    decltype(load(0)) loaded[AHEAD];
#pragma unroll
    for (int at = 0; at < AHEAD; at++) loaded[at] = load(at);
    for (int first = 0; first < steps; first += AHEAD)
#pragma unroll
        for (int at = 0; at < AHEAD; at++) {
            step(first + at, loaded[at]);
            loaded[at] = load(first + at + AHEAD);
            __syncthreads();
        }
}

template <class T, bool HAS_CHANNELS, bool KEEPS>
__global__ void __launch_bounds__(MOST_THREADS) forward(const __grid_constant__ wave_job<T> job) {
    __shared__ T passed[2][MOST_THREADS];
    const soft_strip<T> &strip = job.strip;
    if (strip.abandoned && is_abandoned(strip.abandoned)) return;
    const int thread = int(threadIdx.x), own = strip.column + thread * K;
    const T *x = strip.x + int64_t(blockIdx.x) * strip.n;
    T *edge = job.edges + int64_t(blockIdx.x) * strip.n;
    /* The rows that the strip before has left, for the first thread. */
    const unsigned edge_rows = thread == 0 && strip.column > 0 ? strip.column - strip.low : 0;
    const auto left_of = [&](int i) { return unsigned(i) < edge_rows ? edge[i] : T(INFINITY); };
    const bool writes_edge = thread == int(blockDim.x) - 1 && own + K < strip.m;
    const quad<T> y = HAS_CHANNELS ? quad<T>{} : job.own_samples();
    T sums[K], diagonal = own == 0 ? T(0) : left_of(strip.row - 1);
#pragma unroll
    for (T &sum : sums) sum = T(INFINITY);

    struct inputs {
        quad<T> costs;
        T x, left;
    };
    const auto load = [&](int step) {
        inputs in = {};
        if (!job.has_row(step)) return in;
        if (HAS_CHANNELS) in.costs = *job.own_cells(step);
        if (!HAS_CHANNELS) in.x = __ldg(x + strip.row + step - thread);
        in.left = left_of(strip.row + step);
        return in;
    };
    run_steps(strip.rows + job.busy_threads() - 1, load, [&](int step, const inputs &in) {
        if (!job.has_row(step)) return;
        const int i = strip.row + step - thread;
        T before[NF_MOVES], shares[NF_MOVES];
        quad<T> up, left;
        before[NF_DIAGONAL] = diagonal;
        before[NF_LEFT] = diagonal = thread == 0 ? in.left : passed[~step & 1][thread - 1];
#pragma unroll
        for (int k = 0; k < K; k++) {
            const T gap = in.x - y.at[k];
            const bool in_band =
                unsigned(own + k - i - strip.low) <= unsigned(strip.high - strip.low);
            const T cost = !in_band ? T(INFINITY) : HAS_CHANNELS ? in.costs.at[k] : gap * gap;
            before[NF_UP] = sums[k];
            sums[k] = before[NF_LEFT] = cost + soft_minimum(before, job.parameters, shares);
            before[NF_DIAGONAL] = before[NF_UP];
            up.at[k] = shares[NF_UP], left.at[k] = shares[NF_LEFT];
        }
        passed[step & 1][thread] = sums[K - 1];
        if (writes_edge) edge[i] = sums[K - 1];
        if (KEEPS) job.shares_at(step)[0] = up, job.shares_at(step)[blockDim.x] = left;
    });
#pragma unroll
    for (int k = 0; k < K; k++)
        if (own + k == strip.m - 1) strip.losses[blockIdx.x] = sums[k];
}

template <class T, bool HAS_CHANNELS>
__global__ void __launch_bounds__(MOST_THREADS) backward(const __grid_constant__ wave_job<T> job) {
    __shared__ T passed_flows[2][MOST_THREADS], passed_sums[2][MOST_THREADS];
    const soft_strip<T> &strip = job.strip;
    if (strip.abandoned && is_abandoned(strip.abandoned)) return;
    const int thread = int(threadIdx.x), own = strip.column + thread * K;
    const int end = strip.column + strip.columns, last_step = strip.rows + job.busy_threads() - 2;
    const bool is_last = thread == job.busy_threads() - 1;
    const T *x = strip.x + int64_t(blockIdx.x) * strip.n;
    T *edge = job.edges + int64_t(blockIdx.x) * strip.n;
    const quad<T> y = HAS_CHANNELS ? quad<T>{} : job.own_samples();
    /* What the row below has passed to each column, and to the one before them. */
    T from_below[K], to_before = 0, y_sums[K] = {};
#pragma unroll
    for (int k = 0; k < K; k++) from_below[k] = own + k == strip.m - 1;

    struct inputs {
        quad<T> up, left;
        T x, right;
    };
    const auto load = [&](int turn) {
        const int step = last_step - turn, i = strip.row + step - thread;
        inputs in = {};
        if (!job.has_row(step)) return in;
        in.up = job.shares_at(step)[0], in.left = job.shares_at(step)[blockDim.x];
        if (!HAS_CHANNELS) in.x = __ldg(x + i);
        if (is_last && end < strip.m && i >= end - strip.high - 1) in.right = edge[i];
        return in;
    };
    run_steps(last_step + 1, load, [&](int turn, const inputs &in) {
        const int step = last_step - turn, i = strip.row + step - thread;
        if (!job.has_row(step)) return;
        T from_right = is_last ? in.right : passed_flows[~step & 1][thread + 1];
        T x_sum = is_last || HAS_CHANNELS ? 0 : passed_sums[~step & 1][thread + 1], slant = 0;
        quad<T> flows;
#pragma unroll
        for (int k = K - 1; k >= 0; k--) {
            const T flow = flows.at[k] = from_below[k] + from_right;
            from_right = flow * in.left.at[k];
            from_below[k] = fma(flow, in.up.at[k], slant);
            slant = flow * nf_greater(1 - in.up.at[k] - in.left.at[k], T(0));
            x_sum = fma(flow, in.x - y.at[k], x_sum);
            y_sums[k] = fma(flow, in.x - y.at[k], y_sums[k]);
        }
        from_right += to_before;
        to_before = slant;
        passed_flows[step & 1][thread] = from_right;
        if (HAS_CHANNELS) *job.own_cells(step) = flows;
        if (!HAS_CHANNELS) passed_sums[step & 1][thread] = x_sum;
        if (thread > 0) return;
        edge[i] = from_right;
        /* No other thread adds to it. This only spares the wait for the old value. */
        if (!HAS_CHANNELS && strip.x_gradient)
            atomicAdd(strip.x_gradient + int64_t(blockIdx.x) * strip.n + i, 2 * x_sum);
    });
    if (thread == 0 && strip.row > 0) edge[strip.row - 1] = to_before;
#pragma unroll
    for (int k = 0; k < K; k++)
        if (!HAS_CHANNELS && strip.y_gradient && own + k < strip.m)
            strip.y_gradient[int64_t(blockIdx.x) * strip.m + own + k] = -2 * y_sums[k];
}

/* How a batch is cut: into strips, and into groups of pairs that share the scratch. */
template <class T>
struct plan {
    nf_context *context;
    const nf_soft_batch &batch;
    wave_job<T> job = {};
    int threads = 0;
    int64_t strips = 0, group = 0;
    quad<T> *shares = nullptr;

    bool has_gradient() const {
        return batch.x_gradient || batch.y_gradient;
    }

    int64_t shares_per_strip() const {
        return has_gradient() ? int64_t(job.most_steps) * 2 * threads : 0;
    }

    nf_status open() {
        /* The GPU's pool keeps this much between calls. */
        constexpr double QUICK_BYTES = 480e6;
        const int64_t span = batch.band.high - batch.band.low + 1;
        threads =
            int(nf_min(MOST_THREADS, nf_round_up(nf_ceil_div(nf_min(batch.m, span), K), WARP)));
        soft_strip<T> &strip = job.strip;
        strip.n = int(batch.n), strip.m = int(batch.m), strip.channels = int(batch.channels);
        strip.low = int(batch.band.low), strip.high = int(batch.band.high);
        strip.width = threads * K;
        strip.most_rows = int(nf_min(batch.n, strip.width + span - 1));
        job.most_steps = strip.most_rows + threads;
        for (int at = 0; at < NF_MOST_RULE_PARAMETERS; at++)
            job.parameters[at] = T(batch.parameters[at]);
        strips = nf_ceil_div(batch.m, strip.width);

        const int64_t cells = batch.channels > 1 ? int64_t(strip.most_rows) * strip.width : 0;
        const double bytes_each = double(strips) * double(shares_per_strip()) * sizeof(quad<T>) +
                                  double(cells + batch.n) * sizeof(T);
        group = batch.count;
        while (group > 2 * context->gpu->multiprocessors &&
               double(group) * bytes_each > QUICK_BYTES)
            group = nf_ceil_div(group, 2);
        while (group > 1 && !nf_memory_fits(context, NF_CUDA, double(group) * bytes_each))
            group = nf_ceil_div(group, 2);
        NF_TRY(allocate(context, group * batch.n, "the strips' edges", &job.edges));
        if (cells > 0) NF_TRY(allocate(context, group * cells, "the cells' costs", &strip.cells));
        if (!has_gradient()) return NF_OK;
        return allocate(context, group * strips * shares_per_strip(), "the cells of a pair",
                        &shares);
    }

    void turn_to(int64_t first_pair, int64_t index) {
        soft_strip<T> &strip = job.strip;
        const auto from = [&](const void *all, int64_t each) {
            return all ? static_cast<T *>(const_cast<void *>(all)) + first_pair * each : nullptr;
        };
        strip.pairs = int(nf_min(group, batch.count - first_pair));
        strip.x = from(batch.x, batch.n * batch.channels);
        strip.y = from(batch.y, batch.m * batch.channels);
        strip.x_gradient = from(batch.x_gradient, batch.n * batch.channels);
        strip.y_gradient = from(batch.y_gradient, batch.m * batch.channels);
        strip.losses = from(batch.losses, 1);
        strip.column = int(index * strip.width);
        strip.columns = min(strip.width, strip.m - strip.column);
        strip.row = max(0, strip.column - strip.high);
        strip.rows = min(strip.n, strip.column + strip.columns - strip.low) - strip.row;
        job.shares = shares + index * group * shares_per_strip();
    }

    template <bool HAS_CHANNELS>
    nf_status run_group(int64_t first) {
        for (int64_t index = 0; index < strips; index++) {
            turn_to(first, index);
            if (HAS_CHANNELS) NF_TRY(find_costs(context, job.strip));
            NF_TRY(launch(context,
                          shares ? forward<T, HAS_CHANNELS, true> : forward<T, HAS_CHANNELS, false>,
                          job.strip.pairs, threads, job));
        }
        for (int64_t index = strips - 1; shares && index >= 0; index--) {
            turn_to(first, index);
            NF_TRY(launch(context, backward<T, HAS_CHANNELS>, job.strip.pairs, threads, job));
            if (HAS_CHANNELS) NF_TRY(add_gradients(context, job.strip));
        }
        return NF_OK;
    }

    nf_status clear(void *gradient, int64_t length) const {
        const size_t bytes = size_t(batch.count * length * batch.channels) * sizeof(T);
        return gradient ? check(context, cudaMemsetAsync(gradient, 0, bytes, stream_of(context)))
                        : NF_OK;
    }

    /* Nobody could cancel so short a batch, and the caller can queue its next work meanwhile. */
    bool stays_queued() const {
        constexpr double MOST_TERMS = 4e9, MOST_STEPS = 3e4;
        const double steps = double(strips) * job.most_steps;
        return batch.is_resident && steps <= MOST_STEPS &&
               steps * job.strip.width * double(batch.count * batch.channels) <= MOST_TERMS;
    }

    nf_status run() {
        NF_TRY(open());
        /* A later call that fails would set that flag, and stop these kernels too. */
        job.strip.abandoned = stays_queued() ? nullptr : context->gpu->abandoned;
        NF_TRY(clear(batch.x_gradient, batch.n));
        if (batch.channels > 1) NF_TRY(clear(batch.y_gradient, batch.m));
        for (int64_t first = 0; first < batch.count; first += group) {
            NF_TRY(batch.channels > 1 ? run_group<true>(first) : run_group<false>(first));
            NF_TRY(nf_progress_add(context, 0, job.strip.pairs));
        }
        context->gpu->leaves_queued = stays_queued();
        return stays_queued() ? NF_OK : wait(context);
    }
};

nf_status run(nf_context *context, const nf_soft_batch *batch) {
    if (nf_max(batch->n, batch->m) > INT_MAX / 4)
        return nf_fail(context, NF_ERROR_VALUE, "the GPU takes series of up to %d samples",
                       INT_MAX / 4);
    const scope held(context);
    return with_real(batch->dtype, [&](auto real) {
        return plan<decltype(real)>{context, *batch}.run();
    });
}

} // namespace

const nf_soft_dtw_ops *soft_dtw_ops() {
    static const nf_soft_dtw_ops ops = {run};
    return &ops;
}

} // namespace nf
