/* The epilogue of MASS and LB_PAA: a block applies formula.h to its range, and writes the estimates
 * by window. Thread t holds the dot products of windows t + k N / 16 of each half. */
#ifndef NF_ENGINES_WINDOWS_CUDA_ESTIMATES_CUH
#define NF_ENGINES_WINDOWS_CUDA_ESTIMATES_CUH

#include "engines/windows/cuda/analysis.cuh"
#include "nearfar/search.h"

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
#define nf_root nf::search::approx_sqrt
#define nf_fused fma
#define nf_choose(condition, a, b) ((condition) ? (a) : (b))

#include "engines/windows/formula.h"

namespace nf::search {

template <class T, int N>
struct range_estimates : range_analysis<T, N> {
    using base = range_analysis<T, N>;
    using base::base;
    using base::data, base::means, base::inverses, base::form, base::norm;
    using base::job, base::range, base::first_half, base::length, base::THREADS;
    using base::own_window, base::needs_means;

    __device__ nf_scalar_terms<T> terms_for(const nf_pattern &pattern) const {
        const bool z = pattern.probe.normalize == NF_NORMALIZE_Z;
        return {norm,
                z ? 0 : T(nf_gain(&pattern, form)),
                z ? 0 : T(nf_offset(&pattern, form.centre)),
                T(pattern.size),
                approx_sqrt(T(length)),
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

    /* Z promises z-normalisation, and a query that is not constant. Returns this thread's
     * argmin. */
    template <bool Z>
    __device__ nf_packed_argmin estimate_euclidean(const nf_pattern &pattern,
                                                   const complex<T> (&products)[PER_THREAD],
                                                   T *estimates) const {
        nf_scalar_terms<T> terms = terms_for(pattern);
        if (Z) terms.normalize = NF_NORMALIZE_Z, terms.constant = false;
        const window_numbers<T, N> inverses = this->inverses(), means = this->means();
        T *first = estimates + range.first + threadIdx.x, *second = first + first_half;
        const int in_first = first_half - int(threadIdx.x);
        const int in_second = range.count - first_half - int(threadIdx.x);
        float least = INFINITY;
        int where = 0; /* from N on in the second half */
        const auto write = [&](T *row, int at, int window, T estimate) {
            __stcs(row + at, estimate);
            if (sizeof(T) == 4 && estimate < least) least = float(estimate), where = window;
        };
        constexpr int AT_ONCE = 4;
        if (!Z) { /* the longer formula stays in a loop, which cannot index registers */
#pragma unroll
            for (int k = 0; k < PER_THREAD; k++) spread_number<N>(data, k) = products[k];
        }
#pragma unroll(Z ? PER_THREAD / AT_ONCE : 1)
        for (int from = 0; from < PER_THREAD; from += AT_ONCE) {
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
                if (k * THREADS < in_first) write(first, k * THREADS, k * THREADS, re);
                if (k * THREADS < in_second) write(second, k * THREADS, N + k * THREADS, im);
            }
        }
        return pack_argmin(least,
                           range.first + int(threadIdx.x) + where / N * first_half + where % N);
    }

    /* `data` holds the PAA means. */
    __device__ void estimate_dtw(const nf_pattern &pattern, T *estimates) const {
        __shared__ T lows[NF_MOST_FRAMES], highs[NF_MOST_FRAMES];
        const int frames = min(pattern.frames, job.transform.segment_length / pattern.frame_length);
        if (int(threadIdx.x) < frames) {
            lows[threadIdx.x] = T(pattern.paa_lows[threadIdx.x]);
            highs[threadIdx.x] = T(pattern.paa_highs[threadIdx.x]);
        }
        __syncthreads();
        const nf_scalar_terms<T> terms = terms_for(pattern);
        for (int k = 0; k < PER_THREAD && own_window(k) < first_half; k++) {
            const complex<T> inverse = inverses()[k], mean = means()[k];
            const complex<T> slope = {nf_paa_slope(&terms, inverse.re),
                                      nf_paa_slope(&terms, inverse.im)};
            const complex<T> intercept = {nf_paa_intercept(&terms, inverse.re, mean.re),
                                          nf_paa_intercept(&terms, inverse.im, mean.im)};
            complex<T> sums = {};
            for (int frame = 0; frame < frames; frame++) {
                const complex<T> level = data[own_window(k) + frame * pattern.frame_length];
                sums = {nf_add_paa_term(sums.re, fma(level.re, slope.re, intercept.re), lows[frame],
                                        highs[frame]),
                        nf_add_paa_term(sums.im, fma(level.im, slope.im, intercept.im), lows[frame],
                                        highs[frame])};
            }
            const T each = T(pattern.frame_length);
            store(estimates, own_window(k),
                  {nf_estimate_dtw(&terms, sums.re * each, inverse.re, mean.re),
                   nf_estimate_dtw(&terms, sums.im * each, inverse.im, mean.im)});
        }
        __syncthreads();
    }

    /* Windows that hold a gap are at infinity. The others are filtered again in ranges without
     * one. */
    __device__ void mark_gaps(T *estimates) const {
        for (int k = 0; k < PER_THREAD && own_window(k) < first_half; k++) {
            const complex<T> holds = inverses()[k];
            store(estimates, own_window(k),
                  {holds.re > 0 ? T(INFINITY) : T(NF_ILL_CONDITIONED),
                   holds.im > 0 ? T(INFINITY) : T(NF_ILL_CONDITIONED)});
        }
    }

    /* Makes `summarize` read the range's estimates. */
    __device__ void invalidate_argmins() const {
        for (int at = 0; at < job.pattern_count; at++)
            merge_argmin(job.argmins[at], range, pack_argmin(NF_UNKNOWN, 0));
    }

    __device__ void fill_constant(double level) const {
        invalidate_argmins();
        for (int pattern = 0; pattern < job.pattern_count; pattern++) {
            const T estimate =
                T(nf_estimate_constant(&job.patterns[pattern], level, sizeof(T) == 4));
            for (int at = int(threadIdx.x); at < range.count; at += THREADS)
                static_cast<T *>(job.estimates[pattern])[range.first + at] = estimate;
        }
    }
};

} // namespace nf::search

#endif
