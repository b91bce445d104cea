/* The arguments and array layouts of the MASS kernel, and the kernels that precede it: each range's
 * centre and scale, and the queries' spectra conj(FFT(q)) / N. */
#ifndef NF_ENGINES_WINDOWS_CUDA_FILTER_JOB_CUH
#define NF_ENGINES_WINDOWS_CUDA_FILTER_JOB_CUH

#include "engines/windows/cuda/ops.cuh"
#include "engines/windows/cuda/reduce.cuh"

namespace nf::search {

struct filter_job {
    const double *samples;
    int32_t windows;
    nf_transform transform;
    nf_error_bound bound;
    double share;    /* 1 / m */
    int last_sample; /* of the first window, within the last segment */
    nf_pattern patterns[NF_MOST_PATTERNS];
    void *estimates[NF_MOST_PATTERNS];
    nf_packed_argmin *argmins[NF_MOST_PATTERNS];
    int pattern_count;
    const nf_range *ranges;
    int range_count;
    nf_range_form *guesses; /* for each range; the scale is 0 where there is none */
    void *twiddles, *spectra;
    bool inverses_shared; /* they follow the transform in shared memory, and are not in `scratch` */
    void *scratch;
    int *any_ill_conditioned;
    const int *abandoned;

    __device__ nf_range range(int at) const {
        return nf_range_among(ranges, at, windows, 2 * transform.half_range);
    }
};

/* For each block: `kept`, and the inverses and the means, whose odd rows take a little more. */
__host__ __device__ constexpr int scratch_numbers(int size) {
    return 3 * size + 2 * PER_THREAD;
}

/* An array in global memory of which each thread has its own 16 numbers. */
template <class T, int N>
struct private_numbers {
    complex<T> *first;

    __device__ private_numbers(void *arrays, int64_t index)
        : first(static_cast<complex<T> *>(arrays) + index * N + threadIdx.x) {}

    __device__ complex<T> &operator[](int k) const {
        return first[k * (N / PER_THREAD)];
    }
};

/* Odd, so that the numbers of a column lie in different banks. */
__host__ __device__ constexpr int row_of_windows(int size) {
    return size / PER_THREAD + 1;
}

/* A number for each window of a half. A thread writes those of its own 16 consecutive windows, and
 * may read those for which the inverse transform leaves it the products. */
template <class T, int N>
struct window_numbers {
    static constexpr int row = row_of_windows(N);
    complex<T> *numbers;

    __device__ complex<T> &operator[](int k) const {
        return (numbers + threadIdx.x)[k * row];
    }

    __device__ complex<T> of_product(int k) const {
        return (numbers + (threadIdx.x % PER_THREAD * row +
                           threadIdx.x / PER_THREAD))[k * (N / PER_THREAD / PER_THREAD)];
    }
};

/* With 16 more, which the statistics of windows past the last may read. */
template <class T>
__host__ __device__ constexpr size_t transform_bytes(int size) {
    return padded<T>::bytes(size + PER_THREAD);
}

extern __shared__ __align__(16) char shared_bytes[];

/* All lanes call it. The least of their offers goes to each stretch that the range touches. */
__device__ inline void merge_argmin(nf_packed_argmin *argmins, nf_range range,
                                    nf_packed_argmin offer) {
    if (!argmins) return;
    const nf_packed_argmin least = ~warp_max(~offer);
    const int stretch = range.first / NF_WINDOWS_PER_ARGMIN + lane_id();
    if (stretch <= (range.first + range.count - 1) / NF_WINDOWS_PER_ARGMIN)
        atomicMin(argmins + stretch, least);
}

/* One warp per range. Its form is guessed from 32 samples, which spares the filter a pass over all.
 * Steps of the golden ratio spread them evenly, and do not alias with a period in the data.
 * A pass over all windows also starts its argmins here, which saves a launch for each pattern. */
static __global__ void guess_forms(const __grid_constant__ filter_job job) {
    const int64_t stretches = job.ranges ? 0 : nf_ceil_div(job.windows, NF_WINDOWS_PER_ARGMIN);
    for (int64_t stretch = first_item(); stretch < stretches; stretch += item_stride())
        for (int pattern = 0; pattern < job.pattern_count; pattern++)
            if (job.argmins[pattern]) job.argmins[pattern][stretch] = INT64_MAX;
    if (first_item() == 0) *job.any_ill_conditioned = 0;
    const int at = int(first_item() / WARP);
    if (at >= job.range_count) return;
    const nf_range range = job.range(at);
    const unsigned count = unsigned(range.count + job.patterns[0].probe.length - 1);
    const double sample = (job.samples + range.first)[__umulhi(lane_id() * 0x9e3779b9U, count)];
    const nf_range_summary found =
        summary_of(scan_lanes<WARP>(extent{{sample, sample, sample * (0.5 / WARP)}}, joined));
    if (lane_id() != WARP - 1) return;
    const bool varies = !isnan(found.mean) && found.high / 2 - found.low / 2 >= 0x1p-1022;
    job.guesses[at] = varies ? nf_form_of_range(found) : nf_range_form{};
}

/* One spectrum per block. Conjugated, which makes the product a correlation, and divided by the
 * size for the inverse. */
template <class T, int N>
__global__ void __launch_bounds__(N / PER_THREAD)
    make_spectra(const __grid_constant__ filter_job job) {
    const padded<T> data = {reinterpret_cast<complex<T> *>(shared_bytes)};
    const nf_pattern &pattern = job.patterns[blockIdx.x / job.transform.segments];
    const int64_t offset =
        blockIdx.x % job.transform.segments * int64_t(job.transform.segment_length);
    const int64_t count = nf_min(job.transform.segment_length, pattern.probe.length - offset);
    for (int at = int(threadIdx.x); at < N; at += N / PER_THREAD)
        data[at] = {at < count ? T(pattern.shape[offset + at]) : 0, 0};
    __syncthreads();
    complex<T> x[PER_THREAD];
    forward<N>(data, static_cast<const complex<T> *>(job.twiddles), x);
    const private_numbers<T, N> spectrum(job.spectra, blockIdx.x);
#pragma unroll
    for (int k = 0; k < PER_THREAD; k++)
        spectrum[k] = {x[k].re * (T(1) / N), -x[k].im * (T(1) / N)};
}

} // namespace nf::search

#endif
