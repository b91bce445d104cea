/* Approximate operations, for filters. Their last bits differ between instruction sets, so no
 * answer may rest on them without a margin. Part of a SIMD template. */
#ifndef NF_SIMD_APPROX_H
#define NF_SIMD_APPROX_H

#include "simd/simd.h"

/* Fused only where that is fast. */
NF_ALWAYS_INLINE nf_vec nf_vec_multiply_add(nf_vec a, nf_vec b, nf_vec c) {
#ifdef NF_SIMD_BASELINE
    return a * b + c;
#else
    return nf_vec_fma(a, b, c);
#endif
}

#if NF_REAL_BITS == 32 && defined(NF_SIMD_AVX2)
#define NF_FIRST_GUESS_AT_INVERSE_ROOT _mm256_rsqrt_ps
#elif NF_REAL_BITS == 32 && defined(NF_SIMD_AVX512)
#define NF_FIRST_GUESS_AT_INVERSE_ROOT _mm512_rsqrt14_ps
#endif

/* Within 7 units of roundoff, for a finite value that is not subnormal. */
NF_ALWAYS_INLINE nf_vec nf_vec_inverse_root(nf_vec value) {
#ifdef NF_FIRST_GUESS_AT_INVERSE_ROOT
    const nf_vec guess = NF_FIRST_GUESS_AT_INVERSE_ROOT(value);
    return nf_vec_fma(nf_vec_fma(-value * guess, guess, nf_vec_splat(1)), guess / 2, guess);
#else
    return 1 / nf_vec_sqrt(value);
#endif
}

/* Within 2^-13 of itself, for a positive, finite value that is not subnormal. */
NF_ALWAYS_INLINE nf_vec nf_vec_rough_root(nf_vec value) {
#ifdef NF_SIMD_AVX512
    return value * NF_X86(rsqrt14)(value);
#else
    return nf_vec_sqrt(value);
#endif
}

/* The lanes of an nf_vec in float64 take NF_WIDE_PARTS of these. */
enum { NF_WIDE_PARTS = 64 / NF_REAL_BITS };
typedef double nf_wide __attribute__((vector_size(NF_VECTOR_BYTES)));
typedef nf_real nf_narrow __attribute__((vector_size(NF_VECTOR_BYTES / NF_WIDE_PARTS)));

NF_ALWAYS_INLINE nf_wide nf_wide_load(const nf_vec *from, int part) {
    nf_narrow some;
    memcpy(&some, (const char *)from + (size_t)part * sizeof some, sizeof some);
#if NF_REAL_BITS == 32 && defined(NF_SIMD_AVX2) /* GCC converts in two halves otherwise */
    return _mm256_cvtps_pd(some);
#elif NF_REAL_BITS == 32 && defined(NF_SIMD_AVX512)
    return _mm512_cvtps_pd(some);
#else
    return __builtin_convertvector(some, nf_wide);
#endif
}

NF_ALWAYS_INLINE void nf_wide_store(nf_vec *to, int part, nf_wide value) {
    const nf_narrow some = __builtin_convertvector(value, nf_narrow);
    memcpy((char *)to + (size_t)part * sizeof some, &some, sizeof some);
}

NF_ALWAYS_INLINE nf_wide nf_wide_multiply_add(nf_wide a, nf_wide b, nf_wide c) {
#if defined(NF_SIMD_AVX2)
    return _mm256_fmadd_pd(a, b, c);
#elif defined(NF_SIMD_AVX512)
    return _mm512_fmadd_pd(a, b, c);
#else
    return a * b + c;
#endif
}

#endif
