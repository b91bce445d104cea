/* MASS, the distance profile by FFT. The sliding dot products of the samples x with the query's
 * shape q are
 *     IFFT(FFT(x) conj(FFT(q))).
 * Under DTW, LB_PAA takes the FFT's place. A block of threads takes one range, whose two halves are
 * the real and the imaginary part. It stays in shared memory from the samples to the estimates. */
#ifndef NF_ENGINES_WINDOWS_CUDA_FILTER_KERNEL_CUH
#define NF_ENGINES_WINDOWS_CUDA_FILTER_KERNEL_CUH

#include "engines/windows/cuda/estimates.cuh"

namespace nf::search {

template <class T, int N>
struct range_filter : range_estimates<T, N> {
    using base = range_estimates<T, N>;
    using base::analyse, base::survey, base::own_window, base::twiddles;
    using base::base;
    using base::estimate_dtw, base::fill_constant, base::mark_gaps, base::invalidate_argmins;
    using base::job, base::range, base::data, base::kept, base::form, base::gaps;

    __device__ void run() {
        for (bool guessed = form.scale != 0;; guessed = false) {
            if (!guessed) {
                const nf_range_summary found = survey();
                gaps = isnan(found.mean);
                if (!gaps && found.low == found.high) return fill_constant(found.low);
                form = gaps ? nf_range_form{} : nf_form_of_range(found);
            }
            if (analyse(guessed)) break;
        }
        if (gaps || job.patterns[0].dtw) {
            invalidate_argmins();
            for (int k = 0;
                 !gaps && k < PER_THREAD && own_window(k) + job.patterns[0].frame_length <= N; k++)
                own_numbers(data)[k] = kept()[k];
            for (int at = 0; at < job.pattern_count; at++) {
                T *estimates = static_cast<T *>(job.estimates[at]);
                gaps ? mark_gaps(estimates) : estimate_dtw(job.patterns[at], estimates);
            }
            return;
        }
        for (int at = 0; at < job.pattern_count; at++) {
            complex<T> x[PER_THREAD];
            if (at == 0 && job.transform.segments == 1) {
                forward<N>(data, twiddles(), x);
                if (job.pattern_count > 1) {
#pragma unroll
                    for (int k = 0; k < PER_THREAD; k++) kept()[k] = x[k];
                }
            } else {
#pragma unroll
                for (int k = 0; k < PER_THREAD; k++) x[k] = kept()[k];
                __syncthreads();
            }
            const private_numbers<T, N> spectrum(job.spectra, at);
            if (job.transform.segments == 1) {
#pragma unroll
                for (int k = 0; k < PER_THREAD; k++) x[k] = x[k] * spectrum[k];
            }
            inverse<N>(data, twiddles(), x);
            const nf_pattern &pattern = job.patterns[at];
            T *estimates = static_cast<T *>(job.estimates[at]);
            const bool z = pattern.probe.normalize == NF_NORMALIZE_Z && !pattern.probe.constant;
            merge_argmin(job.argmins[at], range,
                         z ? this->template estimate_euclidean<true>(pattern, x, estimates)
                           : this->template estimate_euclidean<false>(pattern, x, estimates));
        }
    }
};

/* The threads that a multiprocessor should hold. More would leave each too few registers. */
constexpr int RESIDENT_THREADS = 512;

template <class T, int N>
__global__ void __launch_bounds__(N / PER_THREAD, (RESIDENT_THREADS * PER_THREAD + N - 1) / N)
    filter_ranges(const __grid_constant__ filter_job job) {
    constexpr int POLLED_TURNS = 8;
    for (int at = int(blockIdx.x), turn = 0; at < job.range_count; at += int(gridDim.x), turn++) {
        range_filter<T, N> filter(job, reinterpret_cast<complex<T> *>(shared_bytes), at);
        if (turn % POLLED_TURNS != 0)
            __syncthreads();
        else if (is_abandoned(job.abandoned))
            return;
        filter.run();
    }
}

} // namespace nf::search

#endif
