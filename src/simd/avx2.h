/* AVX2 with FMA: 16 registers of 256 bits. Part of simd.h. */
#ifndef NF_SIMD_AVX2_H
#define NF_SIMD_AVX2_H

#include <immintrin.h>

#define NF_X86(name) NF_BY_PRECISION(_mm256_##name##_ps, _mm256_##name##_pd)
#define NF_X86_COMPARE(a, b, how)                                                                  \
    NF_BY_PRECISION(_mm256_cmp_ps(a, b, how), _mm256_cmp_pd(a, b, how))

NF_ALWAYS_INLINE nf_vec nf_vec_min(nf_vec a, nf_vec b) {
    return NF_X86(min)(a, b);
}

NF_ALWAYS_INLINE nf_vec nf_vec_max(nf_vec a, nf_vec b) {
    return NF_X86(max)(a, b);
}

NF_ALWAYS_INLINE nf_vec nf_vec_min_bits(nf_vec a, nf_vec b) {
#if NF_REAL_BITS == 32
    /* Given the intrinsic's casts, GCC keeps a value in two registers, one for each type. */
    nf_vec least;
    __asm__("vpminsd %2, %1, %0" : "=x"(least) : "x"(a), "x"(b));
    return least;
#else
    return nf_vec_min(a, b);
#endif
}

NF_ALWAYS_INLINE nf_vec nf_vec_fma(nf_vec a, nf_vec b, nf_vec c) {
    return NF_X86(fmadd)(a, b, c);
}

NF_ALWAYS_INLINE nf_vec nf_vec_sqrt(nf_vec value) {
    return NF_X86(sqrt)(value);
}

NF_ALWAYS_INLINE bool nf_vec_all_above(nf_vec a, nf_vec b) {
    return NF_X86(movemask)(NF_X86_COMPARE(a, b, _CMP_LE_OQ)) == 0;
}

NF_ALWAYS_INLINE nf_vec nf_vec_within(nf_vec value, nf_vec low, nf_vec high, nf_vec inside,
                                      nf_vec outside) {
    return NF_X86(blendv)(outside, inside, (nf_vec)((value >= low) & (value <= high)));
}

NF_ALWAYS_INLINE nf_vec nf_vec_shift_in(nf_vec value, nf_real first) {
    const __m256i below = _mm256_inserti128_si256((__m256i)nf_vec_splat(first),
                                                  _mm256_castsi256_si128((__m256i)value), 1);
    return (nf_vec)_mm256_alignr_epi8((__m256i)value, below, 16 - sizeof(nf_real));
}

/* 16 bytes from each of two series, which lie NF_TRANSPOSE_RUN lanes apart. */
NF_ALWAYS_INLINE __m256d nf_load_runs(const nf_real *const *from, int64_t at) {
    return (__m256d)_mm256_loadu2_m128i((const void *)(from[NF_TRANSPOSE_RUN] + at),
                                        (const void *)(from[0] + at));
}

NF_ALWAYS_INLINE void nf_vec_transpose(const nf_real *const *from, int64_t at, nf_vec *to) {
    const __m256d a = nf_load_runs(from, at), b = nf_load_runs(from + 1, at);
#if NF_REAL_BITS == 32
    const __m256d c = nf_load_runs(from + 2, at), d = nf_load_runs(from + 3, at);
    const __m256d ab_low = (__m256d)_mm256_unpacklo_ps((__m256)a, (__m256)b);
    const __m256d ab_high = (__m256d)_mm256_unpackhi_ps((__m256)a, (__m256)b);
    const __m256d cd_low = (__m256d)_mm256_unpacklo_ps((__m256)c, (__m256)d);
    const __m256d cd_high = (__m256d)_mm256_unpackhi_ps((__m256)c, (__m256)d);
    to[0] = (nf_vec)_mm256_unpacklo_pd(ab_low, cd_low);
    to[1] = (nf_vec)_mm256_unpackhi_pd(ab_low, cd_low);
    to[2] = (nf_vec)_mm256_unpacklo_pd(ab_high, cd_high);
    to[3] = (nf_vec)_mm256_unpackhi_pd(ab_high, cd_high);
#else
    to[0] = _mm256_unpacklo_pd(a, b);
    to[1] = _mm256_unpackhi_pd(a, b);
#endif
}

#endif
