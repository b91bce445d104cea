/* Sliding-window statistics for MASS: the mean, and 1 / b with b^2 = sum x^2 - (sum x)^2 / m, from
 * prefix sums in float64. A block loads a range into shared memory, and a thread takes 16
 * consecutive windows of each half. */
#ifndef NF_ENGINES_WINDOWS_CUDA_ANALYSIS_CUH
#define NF_ENGINES_WINDOWS_CUDA_ANALYSIS_CUH

#include "engines/windows/cuda/filter_job.cuh"

namespace nf::search {

/* Two units in the last place are within the error bound. */
__device__ inline float approx_sqrt(float value) {
    float root;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(value));
    return root;
}

__device__ inline double approx_sqrt(double value) {
    return sqrt(value);
}

__device__ inline float approx_rsqrt(float value) {
    float root;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(value));
    return root;
}

__device__ inline double approx_rsqrt(double value) {
    return rsqrt(value);
}

template <class T, int N>
struct range_analysis {
    static constexpr int THREADS = N / PER_THREAD, WARPS = THREADS / WARP;
    const filter_job &job;
    const padded<T> data;
    const nf_range range;
    const int first_half; /* its windows; the second has as many or one fewer */
    const int length;
    nf_range_form form;
    bool gaps;
    T norm;

    __device__ range_analysis(const filter_job &of, complex<T> *shared, int at)
        : job(of), data{shared}, range(of.range(at)), first_half((range.count + 1) / 2),
          length(int(of.patterns[0].probe.length)), form(of.guesses[at]), gaps(false) {}

    __device__ complex<T> *scratch() const {
        return static_cast<complex<T> *>(job.scratch) + int64_t(blockIdx.x) * scratch_numbers(N);
    }

    __device__ private_numbers<T, N> kept() const {
        return {scratch(), 0};
    }

    __device__ window_numbers<T, N> means() const {
        return {scratch() + N};
    }

    __device__ window_numbers<T, N> inverses() const {
        return {job.inverses_shared ? &data[N + PER_THREAD] : scratch() + 2 * N + PER_THREAD};
    }

    __device__ static int own_window(int k) {
        return int(threadIdx.x) * PER_THREAD + k;
    }

    __device__ const complex<T> *twiddles() const {
        return static_cast<const complex<T> *>(job.twiddles);
    }

    __device__ bool needs_means() const {
        return nf_needs_means(job.patterns);
    }

    __device__ nf_range_summary survey() const {
        __shared__ extent of_warps[WARPS];
        const double *samples = job.samples + range.first;
        const int count = range.count + length - 1;
        const double share = 0.5 / count;
        extent own = {{INFINITY, -INFINITY, 0}};
#pragma unroll 8
        for (int at = int(threadIdx.x); at < count; at += THREADS) {
            const double sample = __ldg(samples + at);
            own = joined(own, {{sample, sample, sample * share}});
        }
        scan_block(own, of_warps, joined);
        return summary_of(of_warps[WARPS - 1]);
    }

    /* Fills `data` with each half's samples from `offset` on, then zeros. With gaps, a sample is 1
     * for a gap and 0 otherwise, so that the sums count them. Returns this thread's share of their
     * squared norm. PLAIN promises no gaps, and zeros only in each thread's last number. The
     * loads pass by the L1 cache, which holds the twiddles and spectra. */
    template <bool PLAIN>
    __device__ T load(int offset) const {
        const double *first = job.samples + range.first + offset + threadIdx.x;
        const double *second = first + first_half;
        const int left = length - 1 - offset - int(threadIdx.x);
        const auto scaled = [&](double sample) {
            return !PLAIN && gaps ? T(!isfinite(sample)) : T(fma(sample, form.scale, form.shift));
        };
        T squares = 0;
#pragma unroll(PLAIN ? PER_THREAD : PER_THREAD / 2)
        for (int k = 0; k < PER_THREAD; k++) {
            const int at = k * THREADS;
            const bool sure = PLAIN && k < PER_THREAD - 1;
            const double re = sure || at < first_half + left ? __ldcg(first + at) : form.centre;
            const double im =
                sure || at < range.count - first_half + left ? __ldcg(second + at) : form.centre;
            const complex<T> both = {scaled(re), scaled(im)};
            spread_number<N>(data, k) = both;
            squares = fma(both.re, both.re, fma(both.im, both.im, squares));
        }
        __syncthreads();
        return squares;
    }

    /* The last sample of own window k, and its first. With segments, the first ones were put in
     * `means`. From here on, PLAIN promises no segments, gaps or means. */
    __device__ complex<T> entering(int k) const {
        return padded<T>{own_numbers(data)}[job.last_sample + k];
    }

    template <bool PLAIN>
    __device__ complex<T> leaving(int k) const {
        return !PLAIN && job.transform.segments > 1 ? means()[k] : own_numbers(data)[k];
    }

    /* How the sums change from this thread's windows to the next one's. */
    template <bool PLAIN>
    __device__ moments find_change() const {
        moments change = {};
        if (own_window(PER_THREAD) >= first_half) return change;
#pragma unroll(PLAIN ? PER_THREAD : 4)
        for (int k = 0; k < PER_THREAD; k++)
            change = with_sample(with_sample(change, entering(k), 1), leaving<PLAIN>(k), -1);
        return change;
    }

    /* `sums` are those of this thread's first window but for its last sample. */
    template <bool PLAIN>
    __device__ void slide(moments sums, T least) const {
        const window_numbers<T, N> inverses = this->inverses();
        const auto inverse_norm = [&](double sum, double squares) {
            const T about_mean = T(fma(-sum * job.share, sum, squares));
            if (!PLAIN && gaps) return T(sum > 0);
            return about_mean > least ? approx_rsqrt(about_mean) : 0;
        };
        T lowest = 1;
#pragma unroll(PLAIN ? PER_THREAD : 4)
        for (int k = 0; k < PER_THREAD; k++) {
            const complex<T> out = leaving<PLAIN>(k);
            sums = with_sample(sums, entering(k), 1);
            const complex<T> inverse = {inverse_norm(sums.of[0], sums.of[2]),
                                        inverse_norm(sums.of[1], sums.of[3])};
            inverses[k] = inverse;
            if (!PLAIN && needs_means())
                means()[k] = {T(sums.of[0] * job.share), T(sums.of[1] * job.share)};
            lowest = fmin(lowest, fmin(inverse.re, inverse.im));
            sums = with_sample(sums, out, -1);
        }
        if (lowest > 0) return;
#pragma unroll 1
        for (int k = 0; k < PER_THREAD; k++) /* it may have been one past the last */
            if ((inverses[k].re == 0 && own_window(k) < first_half) ||
                (inverses[k].im == 0 && own_window(k) < range.count - first_half))
                *job.any_ill_conditioned = 1;
    }

    /* `before` is this thread's share of the first window but for its last sample. Returns false if
     * a guessed form does not fit. */
    __device__ bool find_statistics(moments before, T squares, bool guessed) {
        __shared__ moments changes[WARPS], befores[WARPS];
        __shared__ T squares_of[WARPS];
        const int warp = int(threadIdx.x) / WARP, part = lane_id() % 4;
        const bool plain = job.transform.segments == 1 && !gaps && !needs_means();
        const moments change = plain ? find_change<true>() : find_change<false>();
        const moments in_warp = scan_lanes<WARP>(change, [](auto a, auto b) { return a + b; });
        const double before_part = sum_parts(before);
        squares = lanes_sum(squares);
        if (lane_id() < 4) befores[warp].of[part] = before_part;
        if (lane_id() == WARP - 1) changes[warp] = in_warp, squares_of[warp] = squares;
        __syncthreads();
        squares = lanes_sum(squares_of[lane_id() % WARPS], WARPS);
        if (guessed && !(squares <= T(NF_MOST_GUESSED_SQUARES))) return false;
        norm = T(1.01) * approx_sqrt(squares);

        double start = 0; /* one part of the sums of this warp's first window */
        for (int other = lane_id() / 4; other < WARPS; other += WARP / 4)
            start += befores[other].of[part] + (other < warp ? changes[other].of[part] : 0);
        start = sum_same_parts(start);
        moments sums;
#pragma unroll
        for (int at = 0; at < 4; at++)
            sums.of[at] = __shfl_sync(ALL_LANES, start, at) + (in_warp.of[at] - change.of[at]);
        if (own_window(0) >= first_half) return true;
        const T least = T(job.bound.least_share) * squares;
        plain ? slide<true>(sums, least) : slide<false>(sums, least);
        return true;
    }

    __device__ void keep_paa_means() const {
        const int frame_length = job.patterns[0].frame_length;
        if (own_window(0) + frame_length > N) return;
        moments sums = {};
        for (int at = 0; at < frame_length - 1; at++)
            sums = with_sample(sums, data[own_window(at)], 1);
        for (int k = 0; k < PER_THREAD && own_window(k) + frame_length <= N; k++) {
            sums = with_sample(sums, data[own_window(k) + frame_length - 1], 1);
            kept()[k] = {T(sums.of[0] * (1.0 / frame_length)),
                         T(sums.of[1] * (1.0 / frame_length))};
            sums = with_sample(sums, own_numbers(data)[k], -1);
        }
    }

    /* Finds the statistics. Leaves in `kept` the PAA means under DTW, or else the summed products
     * of several segments; or in `data` the samples of a single one. Returns false if a guessed
     * form does not fit. */
    __device__ bool analyse(bool guessed) {
        const nf_transform transform = job.transform;
        moments before = {};
        T squares = 0;
        for (int segment = 0; segment < transform.segments; segment++) {
            const int offset = segment * transform.segment_length;
            const bool last = segment == transform.segments - 1;
            const int summed = last ? job.last_sample : transform.segment_length;
            if (segment > 0) __syncthreads();
            const bool full = range.count - first_half + length - 1 - offset >= N - THREADS;
            squares += full && !gaps ? load<true>(offset) : load<false>(offset);
            for (int at = int(threadIdx.x); at < summed; at += THREADS)
                before = with_sample(before, data[at], 1);
            if (segment == 0 && !last && own_window(0) < first_half)
                for (int k = 0; k < PER_THREAD; k++) means()[k] = own_numbers(data)[k];
            if (last && !find_statistics(before, squares, guessed)) return false;
            if (job.patterns[0].dtw && segment == 0) keep_paa_means();
            __syncthreads();
            if (job.patterns[0].dtw || gaps || transform.segments == 1) continue;
            complex<T> x[PER_THREAD];
            forward<N>(data, twiddles(), x);
            const private_numbers<T, N> spectrum(job.spectra, segment);
#pragma unroll
            for (int k = 0; k < PER_THREAD; k++)
                kept()[k] = segment ? x[k] * spectrum[k] + kept()[k] : x[k] * spectrum[k];
        }
        return true;
    }
};

} // namespace nf::search

#endif
