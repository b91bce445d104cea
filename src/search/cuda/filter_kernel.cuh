/* The filter, with one range a block of threads. It stays in shared memory from the samples to the
 * estimates. For the statistics, a thread takes 16 consecutive windows of each half. */
#ifndef NF_SEARCH_CUDA_FILTER_KERNEL_CUH
#define NF_SEARCH_CUDA_FILTER_KERNEL_CUH

#include "nearfar/search.h"
#include "search/cuda/filter_job.cuh"

template <class T>
struct nf_scalar_terms {
    T norm, gain, offset, size, root_length, linear, quadratic, zero, huge, tolerance, one;
    nf_normalize normalize;
    bool constant;
};
#define NF_TERMS nf_scalar_terms<nf_number>
#define NF_FORMULA                                                                                 \
    template <class nf_number>                                                                     \
    __device__
#define nf_lesser fmin
#define nf_greater fmax
#define nf_root nf::search::rough_root
#define nf_fused fma
#define nf_choose(condition, a, b) ((condition) ? (a) : (b))

namespace nf::search {

/* Two units in the last place are within the error bound. */
__device__ inline float rough_root(float value) {
    float root;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(value));
    return root;
}

__device__ inline double rough_root(double value) {
    return sqrt(value);
}

__device__ inline float rough_inverse_root(float value) {
    float root;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(value));
    return root;
}

__device__ inline double rough_inverse_root(double value) {
    return rsqrt(value);
}

} // namespace nf::search

#include "search/formula.h"

namespace nf::search {

template <class T, int N>
struct range_filter {
    static constexpr int THREADS = N / HELD, WARPS = THREADS / WARP;
    const filter_job &job;
    const padded<T> data;
    const nf_range range;
    const int first_half; /* its windows; the second has as many or one fewer */
    const int length;
    nf_range_form form;
    bool gaps;
    T norm;

    __device__ range_filter(const filter_job &of, complex<T> *shared, int at)
        : job(of), data{shared}, range(of.range(at)), first_half((range.count + 1) / 2),
          length(int(of.patterns[0].probe.length)), form(of.guesses[at]), gaps(false) {}

    __device__ complex<T> *scratch() const {
        return static_cast<complex<T> *>(job.scratch) + int64_t(blockIdx.x) * scratch_numbers(N);
    }

    __device__ private_numbers<T, N> kept() const {
        return {scratch(), 0};
    }

    __device__ window_numbers<T, N> means() const {
        return {scratch() + N, row_of_windows(job.transform)};
    }

    __device__ window_numbers<T, N> inverses() const {
        return {job.inverses_shared ? &data[N + HELD] : scratch() + 2 * N + HELD,
                row_of_windows(job.transform)};
    }

    __device__ static int own_window(int k) {
        return int(threadIdx.x) * HELD + k;
    }

    __device__ const complex<T> *twiddles() const {
        return static_cast<const complex<T> *>(job.twiddles);
    }

    __device__ bool needs_means() const {
        return nf_needs_means(job.patterns);
    }

    __device__ nf_survey survey() const {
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
        return survey_of(of_warps[WARPS - 1]);
    }

    /* Fills `data` with each half's samples from `offset` on, then zeros. With gaps, a sample is 1
     * for a gap and 0 otherwise, so that the sums count them. Returns this thread's share of their
     * squared norm. PLAIN promises no gaps, and zeros only in each thread's last number. */
    template <bool PLAIN>
    __device__ T load(int offset) const {
        const double *first = job.samples + range.first + offset + threadIdx.x;
        const double *second = first + first_half;
        const int left = length - 1 - offset - int(threadIdx.x);
        const auto scaled = [&](double sample) {
            return !PLAIN && gaps ? T(!isfinite(sample)) : T(fma(sample, form.scale, form.shift));
        };
        T squares = 0;
#pragma unroll(PLAIN ? HELD : HELD / 2)
        for (int k = 0; k < HELD; k++) {
            const int at = k * THREADS;
            const bool sure = PLAIN && k < HELD - 1;
            const double re = sure || at < first_half + left ? __ldg(first + at) : form.centre;
            const double im =
                sure || at < range.count - first_half + left ? __ldg(second + at) : form.centre;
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
        if (own_window(HELD) >= first_half) return change;
#pragma unroll(PLAIN ? HELD : 4)
        for (int k = 0; k < HELD; k++)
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
            return about_mean > least ? rough_inverse_root(about_mean) : 0;
        };
        unsigned vague = 0; /* a bit for each window; the second half's are the upper 16 */
#pragma unroll(PLAIN ? HELD : 4)
        for (int k = 0; k < HELD; k++) {
            const complex<T> out = leaving<PLAIN>(k);
            sums = with_sample(sums, entering(k), 1);
            const complex<T> inverse = {inverse_norm(sums.of[0], sums.of[2]),
                                        inverse_norm(sums.of[1], sums.of[3])};
            inverses[k] = inverse;
            if (!PLAIN && needs_means())
                means()[k] = {T(sums.of[0] * job.share), T(sums.of[1] * job.share)};
            if (inverse.re == 0) vague |= 1U << k;
            if (inverse.im == 0) vague |= 1U << HELD << k;
            sums = with_sample(sums, out, -1);
        }
        const auto own_of = [](int count) { return (1U << min(HELD, count - own_window(0))) - 1; };
        if (vague & (own_of(first_half) | own_of(range.count - first_half) << HELD))
            *job.any_vague = 1;
    }

    /* `before` is this thread's share of the first window but for its last sample. Returns false if
     * a guessed form does not fit. */
    __device__ bool find_statistics(moments before, T squares, bool guessed) {
        __shared__ tally<9> of_warps[WARPS];
        const bool plain = job.transform.segments == 1 && !gaps && !needs_means();
        const moments change = plain ? find_change<true>() : find_change<false>();
        const tally<9> own = {{change.of[0], change.of[1], change.of[2], change.of[3], before.of[0],
                               before.of[1], before.of[2], before.of[3], squares}};
        const tally<9> in_warp = scan_block(own, of_warps, [](auto a, auto b) { return a + b; });
        const tally<9> &all = of_warps[WARPS - 1];
        if (guessed && !(all.of[8] <= NF_MOST_GUESSED_SQUARES)) return false;
        norm = T(1.01) * rough_root(T(all.of[8]));
        if (own_window(0) >= first_half) return true;

        moments sums;
#pragma unroll
        for (int at = 0; at < 4; at++)
            sums.of[at] = all.of[4 + at] + (in_warp.of[at] - change.of[at]) +
                          (threadIdx.x < WARP ? 0 : of_warps[threadIdx.x / WARP - 1].of[at]);
        const T least = T(job.bound.least_share * all.of[8]);
        plain ? slide<true>(sums, least) : slide<false>(sums, least);
        return true;
    }

    __device__ void keep_step_means() const {
        const int step = job.patterns[0].step_length;
        if (own_window(0) + step > N) return;
        moments sums = {};
        for (int at = 0; at < step - 1; at++) sums = with_sample(sums, data[own_window(at)], 1);
        for (int k = 0; k < HELD && own_window(k) + step <= N; k++) {
            sums = with_sample(sums, data[own_window(k) + step - 1], 1);
            kept()[k] = {T(sums.of[0] * (1.0 / step)), T(sums.of[1] * (1.0 / step))};
            sums = with_sample(sums, own_numbers(data)[k], -1);
        }
    }

    /* Finds the statistics. Leaves in `kept` the means over steps under DTW, or else the summed
     * products of several segments; or in `data` the samples of a single one. Returns false if a
     * guessed form does not fit. */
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
                for (int k = 0; k < HELD; k++) means()[k] = own_numbers(data)[k];
            if (last && !find_statistics(before, squares, guessed)) return false;
            if (job.patterns[0].dtw && segment == 0) keep_step_means();
            __syncthreads();
            if (job.patterns[0].dtw || gaps || transform.segments == 1) continue;
            complex<T> x[HELD];
            forward<N>(data, twiddles(), x);
            const private_numbers<T, N> spectrum(job.spectra, segment);
#pragma unroll
            for (int k = 0; k < HELD; k++)
                kept()[k] = segment ? x[k] * spectrum[k] + kept()[k] : x[k] * spectrum[k];
        }
        return true;
    }

    __device__ nf_scalar_terms<T> terms_for(const nf_pattern &pattern) const {
        const bool z = pattern.probe.normalize == NF_NORMALIZE_Z;
        return {norm,
                z ? 0 : T(nf_gain(&pattern, form)),
                z ? 0 : T(nf_offset(&pattern, form.centre)),
                T(pattern.size),
                rough_root(T(length)),
                T(job.bound.linear),
                T(job.bound.quadratic),
                0,
                T(sizeof(T) == 4 ? NF_HUGE_FLOAT32 : NF_HUGE_FLOAT64),
                T(nf_profile_tolerance(&pattern)),
                T(1) / T(pattern.unit),
                pattern.probe.normalize,
                pattern.probe.constant};
    }

    __device__ void store(T *estimates, int window, complex<T> both) const {
        if (window < first_half) estimates[range.first + window] = both.re;
        if (first_half + window < range.count)
            estimates[range.first + first_half + window] = both.im;
    }

    /* Z promises z-normalisation, and a query that is not constant. */
    template <bool Z>
    __device__ void estimate_euclidean(const nf_pattern &pattern,
                                       const complex<T> (&products)[HELD], T *estimates) const {
        nf_scalar_terms<T> terms = terms_for(pattern);
        if (Z) terms.normalize = NF_NORMALIZE_Z, terms.constant = false;
        const window_numbers<T, N> inverses = this->inverses(), means = this->means();
        T *first = estimates + range.first + threadIdx.x, *second = first + first_half;
        const int in_first = first_half - int(threadIdx.x);
        const int in_second = range.count - first_half - int(threadIdx.x);
        constexpr int AT_ONCE = 4;
        if (!Z) { /* the longer formula stays in a loop, which cannot index registers */
#pragma unroll
            for (int k = 0; k < HELD; k++) spread_number<N>(data, k) = products[k];
        }
#pragma unroll(Z ? HELD / AT_ONCE : 1)
        for (int from = 0; from < HELD; from += AT_ONCE) {
            if (from * THREADS >= in_first) break;
            complex<T> inverse[AT_ONCE] = {}, mean[AT_ONCE] = {};
#pragma unroll
            for (int at = 0, k = from; at < AT_ONCE; at++, k++) {
                if (k * THREADS < in_first) inverse[at] = inverses.of_product(k);
                if (!Z && needs_means() && k * THREADS < in_first) mean[at] = means.of_product(k);
            }
#pragma unroll
            for (int at = 0, k = from; at < AT_ONCE; at++, k++) {
                const complex<T> product = Z ? products[k] : spread_number<N>(data, k);
                const T re = nf_estimate_euclidean(&terms, sizeof(T) == 4, product.re,
                                                   inverse[at].re, mean[at].re);
                const T im = nf_estimate_euclidean(&terms, sizeof(T) == 4, product.im,
                                                   inverse[at].im, mean[at].im);
                if (k * THREADS < in_first) __stcs(first + k * THREADS, re);
                if (k * THREADS < in_second) __stcs(second + k * THREADS, im);
            }
        }
    }

    /* `data` holds the means over steps. */
    __device__ void estimate_dtw(const nf_pattern &pattern, T *estimates) const {
        __shared__ T lows[NF_MOST_STEPS], highs[NF_MOST_STEPS];
        const int steps = min(pattern.steps, job.transform.segment_length / pattern.step_length);
        if (int(threadIdx.x) < steps) {
            lows[threadIdx.x] = T(pattern.step_lows[threadIdx.x]);
            highs[threadIdx.x] = T(pattern.step_highs[threadIdx.x]);
        }
        __syncthreads();
        const nf_scalar_terms<T> terms = terms_for(pattern);
        for (int k = 0; k < HELD && own_window(k) < first_half; k++) {
            const complex<T> inverse = inverses()[k], mean = means()[k];
            const complex<T> slope = {nf_step_slope(&terms, inverse.re),
                                      nf_step_slope(&terms, inverse.im)};
            const complex<T> intercept = {nf_step_intercept(&terms, inverse.re, mean.re),
                                          nf_step_intercept(&terms, inverse.im, mean.im)};
            complex<T> sums = {};
            for (int step = 0; step < steps; step++) {
                const complex<T> level = data[own_window(k) + step * pattern.step_length];
                sums = {nf_add_step(sums.re, fma(level.re, slope.re, intercept.re), lows[step],
                                    highs[step]),
                        nf_add_step(sums.im, fma(level.im, slope.im, intercept.im), lows[step],
                                    highs[step])};
            }
            const T each = T(pattern.step_length);
            store(estimates, own_window(k),
                  {nf_estimate_dtw(&terms, sums.re * each, inverse.re, mean.re),
                   nf_estimate_dtw(&terms, sums.im * each, inverse.im, mean.im)});
        }
        __syncthreads();
    }

    /* Windows that hold a gap are at infinity. The others get their turn in ranges without one. */
    __device__ void mark_gaps(T *estimates) const {
        for (int k = 0; k < HELD && own_window(k) < first_half; k++) {
            const complex<T> holds = inverses()[k];
            store(estimates, own_window(k),
                  {holds.re > 0 ? T(INFINITY) : T(NF_VAGUE),
                   holds.im > 0 ? T(INFINITY) : T(NF_VAGUE)});
        }
    }

    __device__ void fill_constant(double level) const {
        for (int pattern = 0; pattern < job.pattern_count; pattern++) {
            const T estimate =
                T(nf_estimate_constant(&job.patterns[pattern], level, sizeof(T) == 4));
            for (int at = int(threadIdx.x); at < range.count; at += THREADS)
                static_cast<T *>(job.estimates[pattern])[range.first + at] = estimate;
        }
    }

    __device__ void run() {
        for (bool guessed = form.scale != 0;; guessed = false) {
            if (!guessed) {
                const nf_survey found = survey();
                gaps = isnan(found.mean);
                if (!gaps && found.low == found.high) return fill_constant(found.low);
                form = gaps ? nf_range_form{} : nf_form_of_range(found);
            }
            if (analyse(guessed)) break;
        }
        if (gaps || job.patterns[0].dtw) {
            for (int k = 0; !gaps && k < HELD && own_window(k) + job.patterns[0].step_length <= N;
                 k++)
                own_numbers(data)[k] = kept()[k];
            for (int at = 0; at < job.pattern_count; at++) {
                T *estimates = static_cast<T *>(job.estimates[at]);
                gaps ? mark_gaps(estimates) : estimate_dtw(job.patterns[at], estimates);
            }
            return;
        }
        for (int at = 0; at < job.pattern_count; at++) {
            complex<T> x[HELD];
            if (at == 0 && job.transform.segments == 1) {
                forward<N>(data, twiddles(), x);
                if (job.pattern_count > 1) {
#pragma unroll
                    for (int k = 0; k < HELD; k++) kept()[k] = x[k];
                }
            } else {
#pragma unroll
                for (int k = 0; k < HELD; k++) x[k] = kept()[k];
                __syncthreads();
            }
            const private_numbers<T, N> spectrum(job.spectra, at);
            if (job.transform.segments == 1) {
#pragma unroll
                for (int k = 0; k < HELD; k++) x[k] = x[k] * spectrum[k];
            }
            inverse<N>(data, twiddles(), x);
            const nf_pattern &pattern = job.patterns[at];
            T *estimates = static_cast<T *>(job.estimates[at]);
            if (pattern.probe.normalize == NF_NORMALIZE_Z && !pattern.probe.constant)
                estimate_euclidean<true>(pattern, x, estimates);
            else
                estimate_euclidean<false>(pattern, x, estimates);
        }
    }
};

/* The threads that a multiprocessor should hold, which sets the registers of each. */
template <class T>
constexpr int RESIDENT_THREADS = sizeof(T) == 4 ? 768 : 512;

template <class T, int N>
__global__ void
__launch_bounds__(N / HELD, N / HELD < RESIDENT_THREADS<T> ? RESIDENT_THREADS<T> / (N / HELD) : 1)
    filter_ranges(const __grid_constant__ filter_job job) {
    for (int at = int(blockIdx.x); at < job.range_count; at += int(gridDim.x)) {
        range_filter<T, N> filter(job, reinterpret_cast<complex<T> *>(shared_bytes), at);
        if (is_abandoned(job.abandoned)) return;
        filter.run();
    }
}

} // namespace nf::search

#endif
