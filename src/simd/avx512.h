/* AVX-512 F, DQ, BW and VL: 32 registers of 512 bits. Part of simd.h. */
#ifndef NF_SIMD_AVX512_H
#define NF_SIMD_AVX512_H

#include <immintrin.h>

#define NF_X86(name) NF_BY_PRECISION(_mm512_##name##_ps, _mm512_##name##_pd)
#define NF_X86_AT_MOST(a, b)                                                                       \
    NF_BY_PRECISION(_mm512_cmp_ps_mask(a, b, _CMP_LE_OQ), _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ))

NF_ALWAYS_INLINE nf_vec nf_vec_min(nf_vec a, nf_vec b) {
    return NF_X86(min)(a, b);
}

NF_ALWAYS_INLINE nf_vec nf_vec_max(nf_vec a, nf_vec b) {
    return NF_X86(max)(a, b);
}

NF_ALWAYS_INLINE nf_vec nf_vec_min_bits(nf_vec a, nf_vec b) {
    return (nf_vec)NF_BY_PRECISION(_mm512_min_epi32, _mm512_min_epi64)((__m512i)a, (__m512i)b);
}

NF_ALWAYS_INLINE nf_vec nf_vec_fma(nf_vec a, nf_vec b, nf_vec c) {
    return NF_X86(fmadd)(a, b, c);
}

NF_ALWAYS_INLINE nf_vec nf_vec_sqrt(nf_vec value) {
    return NF_X86(sqrt)(value);
}

NF_ALWAYS_INLINE bool nf_vec_all_above(nf_vec a, nf_vec b) {
    return NF_X86_AT_MOST(a, b) == 0;
}

NF_ALWAYS_INLINE nf_vec nf_vec_within(nf_vec value, nf_vec low, nf_vec high, nf_vec inside,
                                      nf_vec outside) {
    return NF_X86(mask_mov)(outside, NF_X86_AT_MOST(low, value) & NF_X86_AT_MOST(value, high),
                            inside);
}

NF_ALWAYS_INLINE nf_vec nf_vec_shift_in(nf_vec value, nf_real first) {
    const __m512i below = (__m512i)nf_vec_splat(first);
    return (nf_vec)_mm512_alignr_epi32((__m512i)value, below, NF_BY_PRECISION(15, 14));
}

NF_ALWAYS_INLINE __m128i nf_load_run(const nf_real *const *from, int64_t quarter, int64_t at) {
    return _mm_loadu_si128((const void *)(from[quarter * NF_TRANSPOSE_RUN] + at));
}

/* 16 bytes from each of four series, which lie NF_TRANSPOSE_RUN lanes apart. */
NF_ALWAYS_INLINE __m512d nf_load_runs(const nf_real *const *from, int64_t at) {
    __m512i runs = _mm512_castsi128_si512(nf_load_run(from, 0, at));
    runs = _mm512_inserti32x4(runs, nf_load_run(from, 1, at), 1);
    runs = _mm512_inserti32x4(runs, nf_load_run(from, 2, at), 2);
    return (__m512d)_mm512_inserti32x4(runs, nf_load_run(from, 3, at), 3);
}

NF_ALWAYS_INLINE void nf_vec_transpose(const nf_real *const *from, int64_t at, nf_vec *to) {
    const __m512d a = nf_load_runs(from, at), b = nf_load_runs(from + 1, at);
#if NF_REAL_BITS == 32
    const __m512d c = nf_load_runs(from + 2, at), d = nf_load_runs(from + 3, at);
    const __m512d ab_low = (__m512d)_mm512_unpacklo_ps((__m512)a, (__m512)b);
    const __m512d ab_high = (__m512d)_mm512_unpackhi_ps((__m512)a, (__m512)b);
    const __m512d cd_low = (__m512d)_mm512_unpacklo_ps((__m512)c, (__m512)d);
    const __m512d cd_high = (__m512d)_mm512_unpackhi_ps((__m512)c, (__m512)d);
    to[0] = (nf_vec)_mm512_unpacklo_pd(ab_low, cd_low);
    to[1] = (nf_vec)_mm512_unpackhi_pd(ab_low, cd_low);
    to[2] = (nf_vec)_mm512_unpacklo_pd(ab_high, cd_high);
    to[3] = (nf_vec)_mm512_unpackhi_pd(ab_high, cd_high);
#else
    to[0] = _mm512_unpacklo_pd(a, b);
    to[1] = _mm512_unpackhi_pd(a, b);
#endif
}

#endif
