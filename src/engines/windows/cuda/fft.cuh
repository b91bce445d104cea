/* Cooley-Tukey FFT, X[k] = sum_j x[j] exp(-2 pi i j k / N), in passes of radix up to 16. It runs in
 * shared memory, on interleaved complex numbers, by a block of N / 16 threads that each hold 16
 * numbers. The forward one leaves its result in registers, in digit-reversed order, from which the
 * unscaled inverse starts, so a product needs no trip through memory. The inverse ends in registers
 * too. */
#ifndef NF_ENGINES_WINDOWS_CUDA_FFT_CUH
#define NF_ENGINES_WINDOWS_CUDA_FFT_CUH

#include "cuda/gpu.cuh"

namespace nf::search {

constexpr int PER_THREAD = 16;

template <class T>
struct alignas(2 * sizeof(T)) complex {
    T re, im;

    __device__ complex operator+(complex other) const {
        return {re + other.re, im + other.im};
    }
    __device__ complex operator-(complex other) const {
        return {re - other.re, im - other.im};
    }
    __device__ complex operator*(complex by) const {
        return {fma(re, by.re, -im * by.im), fma(re, by.im, im * by.re)};
    }
    __device__ complex conjugate_if(bool wanted) const {
        return {re, wanted ? -im : im};
    }
};

/* One pad after every 16 lets a warp read both consecutive numbers and every 16th at full speed. */
template <class T>
struct padded {
    complex<T> *numbers;

    __device__ complex<T> &operator[](unsigned at) const {
        return numbers[at + at / PER_THREAD];
    }

    __host__ __device__ static constexpr size_t bytes(int count) {
        return (count + count / PER_THREAD) * sizeof(complex<T>);
    }
};

/* twiddles[span / 2 + j] is exp(-2 pi i j / span), for every span up to `size`. */
template <class T>
__global__ void make_twiddles(complex<T> *twiddles, int size) {
    for (int at = 1 + int(first_item()); at < size; at += int(item_stride())) {
        const int half = 1 << (31 - __clz(at));
        double re, im;
        sincospi(-double(at - half) / half, &im, &re);
        twiddles[at] = {T(re), T(im)};
    }
}

/* Times exp(-2 pi i k / 16), for a constant k below 8. */
template <class T>
__device__ complex<T> times_twiddle(complex<T> x, int k, bool inverse) {
    constexpr double cosines[] = {1, 0.92387953251128675613, 0.70710678118654752440,
                                  0.38268343236508977173, 0};
    if (k == 0) return x;
    if (k == 4) return inverse ? complex<T>{-x.im, x.re} : complex<T>{x.im, -x.re};
    const complex<T> by = {T(k < 4 ? cosines[k % 4] : -cosines[(8 - k) % 4]),
                           T(-cosines[abs(4 - k)])};
    return x * by.conjugate_if(inverse);
}

/* Between time order and bit-reversed frequency order. */
template <int RADIX, bool INVERSE, class T>
__device__ void butterfly(complex<T> *x) {
#pragma unroll
    for (int level = 1; level < RADIX; level *= 2) {
        const int half = INVERSE ? level : RADIX / 2 / level;
#pragma unroll
        for (int at = 0; at < RADIX; at++) {
            if (at & half) continue;
            const int k = at % half * (8 / half);
            const complex<T> a = x[at],
                             b = INVERSE ? times_twiddle(x[at + half], k, true) : x[at + half];
            x[at] = a + b;
            x[at + half] = INVERSE ? a - b : times_twiddle(a - b, k, false);
        }
    }
}

/* Each factor is a product of up to four from the table. */
template <int SPAN, int RADIX, bool INVERSE, class T>
__device__ void apply_twiddles(complex<T> *x, const complex<T> *twiddles, int j) {
    complex<T> factors[RADIX];
#pragma unroll
    for (int bit = 1; bit < RADIX; bit *= 2) {
        factors[bit] = twiddles[SPAN / RADIX * bit + j].conjugate_if(INVERSE);
#pragma unroll
        for (int below = 1; below < bit; below++)
            factors[bit + below] = factors[bit] * factors[below];
    }
#pragma unroll
    for (int at = 1; at < RADIX; at++) x[at] = x[at] * factors[at];
}

__host__ __device__ constexpr int radix_for(int span) {
    return span <= PER_THREAD ? span : radix_for(span / PER_THREAD);
}

/* The outermost pass of the inverse leaves number threadIdx.x + k * N / 16 in `result[k]`. */
template <int N, int SPAN, bool INVERSE, class T>
__device__ void pass(padded<T> data, const complex<T> *twiddles, complex<T> (&result)[PER_THREAD]) {
    constexpr int RADIX = radix_for(SPAN), STRIDE = SPAN / RADIX;
#pragma unroll
    for (int repeat = 0; repeat < PER_THREAD / RADIX; repeat++) {
        const unsigned index = threadIdx.x + repeat * (N / PER_THREAD), j = index % STRIDE;
        complex<T> *first = &data[index / STRIDE * SPAN + j], x[RADIX];
#pragma unroll
        for (int k = 0; k < RADIX; k++) x[k] = first[k * (STRIDE + STRIDE / PER_THREAD)];
        if (INVERSE) apply_twiddles<SPAN, RADIX, true>(x, twiddles, int(j));
        butterfly<RADIX, INVERSE>(x);
        if (!INVERSE) apply_twiddles<SPAN, RADIX, false>(x, twiddles, int(j));
#pragma unroll
        for (int k = 0; k < RADIX; k++)
            (INVERSE && SPAN == N ? result[repeat + k * (PER_THREAD / RADIX)]
                                  : first[k * (STRIDE + STRIDE / PER_THREAD)]) = x[k];
    }
}

/* Between the pass over spans of this size and the next smaller. A warp holds short spans whole. */
template <int SPAN>
__device__ void sync_passes() {
    SPAN <= PER_THREAD *WARP ? __syncwarp() : __syncthreads();
}

/* A thread's own 16 consecutive numbers. */
template <class T>
__device__ complex<T> *own_numbers(padded<T> data) {
    return data.numbers + threadIdx.x * (PER_THREAD + 1);
}

/* Number threadIdx.x + k * N / 16. */
template <int N, class T>
__device__ complex<T> &spread_number(padded<T> data, int k) {
    return (&data[threadIdx.x])[k * (N / PER_THREAD + N / PER_THREAD / PER_THREAD)];
}

template <int N, int SPAN = N, class T>
__device__ void forward(padded<T> data, const complex<T> *twiddles, complex<T> (&x)[PER_THREAD]) {
    if constexpr (SPAN > PER_THREAD) {
        pass<N, SPAN, false>(data, twiddles, x);
        sync_passes<SPAN>();
        forward<N, SPAN / radix_for(SPAN)>(data, twiddles, x);
    } else {
#pragma unroll
        for (int k = 0; k < PER_THREAD; k++) x[k] = own_numbers(data)[k];
        butterfly<PER_THREAD, false>(x);
    }
}

template <int N, int SPAN = N, class T>
__device__ void inverse(padded<T> data, const complex<T> *twiddles, complex<T> (&x)[PER_THREAD]) {
    if constexpr (SPAN > PER_THREAD) {
        inverse<N, SPAN / radix_for(SPAN)>(data, twiddles, x);
        sync_passes<SPAN>();
        pass<N, SPAN, true>(data, twiddles, x);
    } else {
        butterfly<PER_THREAD, true>(x);
#pragma unroll
        for (int k = 0; k < PER_THREAD; k++) own_numbers(data)[k] = x[k];
    }
}

} // namespace nf::search

#endif
