/* Cooley-Tukey FFT, X[k] = sum_j x[j] exp(-2 pi i j k / N), in passes of radix up to 16. It runs in
 * shared memory, on interleaved complex numbers, by a block of N / 16 threads that each hold 16
 * numbers. The forward one leaves its result in registers, in digit-reversed order, from which the
 * unscaled inverse starts, so a product needs no trip through memory. The inverse ends in registers
 * too.
 *
 * Both decimate in time, since a butterfly a +- w b then takes 6 FMAs and no other operation. So
 * the forward one has a twiddle for each span, and the inverse one for each place in a span. */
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
    /* Times -i, or for the inverse times i. */
    __device__ complex turned(bool inverse) const {
        return inverse ? complex{-im, re} : complex{im, -re};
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

/* Of a radix-16 butterfly's 15 twiddles, the other 7 are these turned. */
constexpr int OWN_TWIDDLES = PER_THREAD / 2;

__host__ __device__ constexpr int twiddle_count(int size) {
    return size + size / PER_THREAD * OWN_TWIDDLES;
}

/* The inverse's come first: twiddles[span / 2 + j] is exp(2 pi i j / span), for every span up to
 * `size`. Then the forward one's, as (OWN_TWIDDLES, size / 16). Its span number s, of any length,
 * has exp(-pi i r), where r is s with its bits mirrored at the binary point. A column has those of
 * the spans s, 2 s, 4 s, 4 s + 2, 8 s, 8 s + 2, 8 s + 4 and 8 s + 6. */
template <class T>
__global__ void make_twiddles(complex<T> *twiddles, int size) {
    for (int at = 1 + int(first_item()); at < twiddle_count(size); at += int(item_stride())) {
        const int half = 1 << (31 - __clz(at));
        double angle = double(at - half) / half, re, im;
        if (at >= size) {
            const int row = (at - size) / (size / PER_THREAD), span = at % (size / PER_THREAD);
            const int parts = 1 << (32 - __clz(row));
            angle = -0x1p-32 * __brev(unsigned(span * parts + (row > 0 ? 2 * row - parts : 0)));
        }
        sincospi(angle, &im, &re);
        twiddles[at] = {T(re), T(im)};
    }
}

/* a, b = a + w b, a - w b. */
template <class T>
__device__ void butterfly(complex<T> &a, complex<T> &b, complex<T> w) {
    const complex<T> sum = {fma(w.re, b.re, fma(-w.im, b.im, a.re)),
                            fma(w.re, b.im, fma(w.im, b.re, a.im))};
    b = {fma(T(2), a.re, -sum.re), fma(T(2), a.im, -sum.im)};
    a = sum;
}

/* The same with w = exp(-2 pi i k / 16) or its conjugate, for a constant k below 8. */
template <class T>
__device__ void butterfly(complex<T> &a, complex<T> &b, int k, bool inverse) {
    constexpr double cosines[] = {1, 0.92387953251128675613, 0.70710678118654752440,
                                  0.38268343236508977173, 0};
    if (k % 4 == 0) {
        const complex<T> other = k == 0 ? b : b.turned(inverse);
        b = a - other;
        a = a + other;
        return;
    }
    const complex<T> w = {T(cosines[k % 4]), T(inverse ? cosines[4 - k % 4] : -cosines[4 - k % 4])};
    butterfly(a, b, k < 4 ? w : w.turned(inverse));
}

/* From time order to bit-reversed frequency order. `twiddles` is the span's column. Those of the
 * whole are constants. */
template <int N, int RADIX, bool IS_WHOLE, class T>
__device__ void forward_butterflies(complex<T> *x, const complex<T> *twiddles) {
#pragma unroll
    for (int parts = 1; parts < RADIX; parts *= 2) {
        const int half = RADIX / 2 / parts;
#pragma unroll
        for (int at = 0; at < RADIX; at++) {
            if (at & half) continue;
            const int part = at / (2 * half);
            if (IS_WHOLE) {
                butterfly(x[at], x[at + half], part % 2 * 4 + (part & 2) + part / 4, false);
                continue;
            }
            const complex<T> w = twiddles[(parts + part) / 2 * (N / PER_THREAD)];
            butterfly(x[at], x[at + half], part % 2 ? w.turned(false) : w);
        }
    }
}

/* And back. The numbers lie STRIDE apart, and `twiddles` starts at the place of the first. */
template <int RADIX, int STRIDE, class T>
__device__ void inverse_butterflies(complex<T> *x, const complex<T> *twiddles) {
#pragma unroll
    for (int half = 1; half < RADIX; half *= 2) {
#pragma unroll
        for (int at = 0; at < RADIX; at++) {
            if (at & half) continue;
            const int place = at % half, quarter = (half + 1) / 2;
            if (STRIDE == 1) {
                butterfly(x[at], x[at + half], place * (8 / half), true);
                continue;
            }
            const complex<T> w = twiddles[(half + place % quarter) * STRIDE];
            butterfly(x[at], x[at + half], place < quarter ? w : w.turned(true));
        }
    }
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
        if (INVERSE)
            inverse_butterflies<RADIX, STRIDE>(x, twiddles + j);
        else
            forward_butterflies<N, RADIX, SPAN == N>(x, twiddles + N + index / STRIDE);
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
        forward_butterflies<N, PER_THREAD, false>(x, twiddles + N + threadIdx.x);
    }
}

template <int N, int SPAN = N, class T>
__device__ void inverse(padded<T> data, const complex<T> *twiddles, complex<T> (&x)[PER_THREAD]) {
    if constexpr (SPAN > PER_THREAD) {
        inverse<N, SPAN / radix_for(SPAN)>(data, twiddles, x);
        sync_passes<SPAN>();
        pass<N, SPAN, true>(data, twiddles, x);
    } else {
        inverse_butterflies<PER_THREAD, 1>(x, twiddles);
#pragma unroll
        for (int k = 0; k < PER_THREAD; k++) own_numbers(data)[k] = x[k];
    }
}

} // namespace nf::search

#endif
