/* Cooley-Tukey FFT of a power-of-two size N: X[k] = sum_j x[j] exp(-2 pi i j k / N). Data are
 * (N, 2, lanes), one transform a lane, so no shuffles are needed.
 *
 * The forward one decimates in frequency and leaves digit-reversed order, from which the unscaled
 * inverse starts. Radix 4, depth first, so that most passes run in the first-level cache. Part of a
 * SIMD template. */
#ifndef NF_ENGINES_WINDOWS_CPU_FFT_H
#define NF_ENGINES_WINDOWS_CPU_FFT_H

#include "simd/approx.h"

typedef struct complex_number {
    nf_real re, im;
} complex_number;

typedef struct complex_vec {
    nf_vec re, im;
} complex_vec;

NF_ALWAYS_INLINE complex_vec plus(complex_vec a, complex_vec b) {
    return (complex_vec){a.re + b.re, a.im + b.im};
}

NF_ALWAYS_INLINE complex_vec minus(complex_vec a, complex_vec b) {
    return (complex_vec){a.re - b.re, a.im - b.im};
}

NF_ALWAYS_INLINE complex_vec times(complex_vec a, complex_number by, bool conjugate) {
    const nf_vec re = nf_vec_splat(by.re), im = nf_vec_splat(by.im);
    if (conjugate)
        return (complex_vec){nf_vec_multiply_add(a.im, im, a.re * re),
                             nf_vec_multiply_add(-a.re, im, a.im * re)};
    return (complex_vec){nf_vec_multiply_add(-a.im, im, a.re * re),
                         nf_vec_multiply_add(a.re, im, a.im * re)};
}

NF_ALWAYS_INLINE void butterfly(complex_vec *x, bool inverse) {
    const complex_vec sum = plus(x[0], x[2]), gap = minus(x[0], x[2]);
    const complex_vec odd_sum = plus(x[1], x[3]), odd_gap = minus(x[1], x[3]);
    x[0] = plus(sum, odd_sum);
    x[2] = minus(sum, odd_sum);
    x[inverse ? 3 : 1] = (complex_vec){gap.re + odd_gap.im, gap.im - odd_gap.re};
    x[inverse ? 1 : 3] = (complex_vec){gap.re - odd_gap.im, gap.im + odd_gap.re};
}

/* twiddles[k * stride] is exp(-2 pi i k / size). */
NF_ALWAYS_INLINE void radix4_pass(complex_vec *data, int64_t size, const complex_number *twiddles,
                                  int64_t stride, bool inverse) {
    const int64_t quarter = size / 4;
    for (int64_t at = 0; at < quarter; at++) {
        complex_vec x[4];
        NF_UNROLL for (int k = 0; k < 4; k++) {
            x[k] = data[at + k * quarter];
            if (inverse && k > 0 && size > 4) x[k] = times(x[k], twiddles[k * at * stride], true);
        }
        butterfly(x, inverse);
        NF_UNROLL for (int k = 0; k < 4; k++) {
            if (!inverse && k > 0 && size > 4) x[k] = times(x[k], twiddles[k * at * stride], false);
            data[at + k * quarter] = x[k];
        }
    }
}

NF_ALWAYS_INLINE void radix2_pass(complex_vec *data, int64_t size, const complex_number *twiddles,
                                  int64_t stride, bool inverse) {
    for (int64_t at = 0; at < size / 2; at++) {
        const complex_vec a = data[at];
        complex_vec b = data[at + size / 2];
        if (inverse) b = times(b, twiddles[at * stride], true);
        data[at] = plus(a, b);
        b = minus(a, b);
        data[at + size / 2] = inverse ? b : times(b, twiddles[at * stride], false);
    }
}

enum { LEAF = 16 };

static inline int radix_of(int64_t size) {
    return __builtin_ctzll((unsigned long long)size) % 2 ? 2 : 4;
}

static void forward(complex_vec *data, int64_t size, const complex_number *twiddles,
                    int64_t stride) {
    if (size == LEAF) {
        radix4_pass(data, LEAF, twiddles, stride, false);
        for (int at = 0; at < LEAF; at += 4) radix4_pass(data + at, 4, NULL, 0, false);
        return;
    }
    const int radix = radix_of(size);
    if (radix == 2)
        radix2_pass(data, size, twiddles, stride, false);
    else
        radix4_pass(data, size, twiddles, stride, false);
    for (int part = 0; part < radix; part++)
        forward(data + part * (size / radix), size / radix, twiddles, stride * radix);
}

/* The inverse of `from` times `spectrum`, which may be NULL. `to` may be `from`. */
static void inverse_of_product(complex_vec *to, const complex_vec *from,
                               const complex_number *spectrum, int64_t size,
                               const complex_number *twiddles, int64_t stride) {
    if (size == LEAF) {
        for (int at = 0; at < LEAF; at += 4) {
            complex_vec x[4];
            NF_UNROLL for (int k = 0; k < 4; k++) x[k] =
                spectrum ? times(from[at + k], spectrum[at + k], false) : from[at + k];
            butterfly(x, true);
            NF_UNROLL for (int k = 0; k < 4; k++) to[at + k] = x[k];
        }
        radix4_pass(to, LEAF, twiddles, stride, true);
        return;
    }
    const int radix = radix_of(size);
    for (int64_t at = 0; at < size; at += size / radix)
        inverse_of_product(to + at, from + at, spectrum ? spectrum + at : NULL, size / radix,
                           twiddles, stride * radix);
    if (radix == 2)
        radix2_pass(to, size, twiddles, stride, true);
    else
        radix4_pass(to, size, twiddles, stride, true);
}

#endif
