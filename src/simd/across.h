/* Operations across the lanes of a vector. Each has a portable form. Part of a SIMD template. */
#ifndef NF_SIMD_ACROSS_H
#define NF_SIMD_ACROSS_H

#include "simd/simd.h"

/* 1, 2, 4 and so on. */
NF_ALWAYS_INLINE nf_vec_bits nf_lane_bits(void) {
    nf_vec_bits bits = {0};
    NF_UNROLL for (int lane = 0; lane < NF_LANES; lane++) bits[lane] = 1 << lane;
    return bits;
}

/* A bit for each lane in which a comparison holds. */
NF_ALWAYS_INLINE unsigned nf_lanes_set(nf_vec_bits holds) {
#if defined(NF_SIMD_AVX512)
    return NF_BY_PRECISION(_mm512_movepi32_mask, _mm512_movepi64_mask)((__m512i)holds);
#elif defined(NF_SIMD_AVX2)
    return (unsigned)NF_X86(movemask)((nf_vec)holds);
#else
    const nf_vec_bits bits = nf_lane_bits() & holds;
    nf_real_bits sum = 0;
    for (int lane = 0; lane < NF_LANES; lane++) sum += bits[lane];
    return (unsigned)sum;
#endif
}

/* The same for a < b. */
NF_ALWAYS_INLINE unsigned nf_lanes_below(nf_vec a, nf_vec b) {
#if defined(NF_SIMD_AVX512)
    return NF_BY_PRECISION(_mm512_cmp_ps_mask, _mm512_cmp_pd_mask)(a, b, _CMP_LT_OQ);
#else
    return nf_lanes_set((nf_vec_bits)(a < b));
#endif
}

/* The same for a > b, among numbers without a sign bit. */
NF_ALWAYS_INLINE unsigned nf_lanes_above(nf_vec a, nf_vec b) {
#if defined(NF_SIMD_AVX512)
    return NF_BY_PRECISION(_mm512_cmpgt_epi32_mask, _mm512_cmpgt_epi64_mask)((__m512i)a,
                                                                             (__m512i)b);
#elif defined(NF_SIMD_AVX2)
    return nf_lanes_set((nf_vec_bits)b - (nf_vec_bits)a); /* only its signs are read */
#else
    return nf_lanes_set((nf_vec_bits)(a > b));
#endif
}

/* Whether a comparison holds in any lane. */
NF_ALWAYS_INLINE bool nf_vec_any(nf_vec_bits holds) {
#if defined(NF_SIMD_AVX512)
    return _mm512_test_epi32_mask((__m512i)holds, (__m512i)holds) != 0;
#elif defined(NF_SIMD_AVX2)
    return nf_lanes_set(holds) != 0;
#else
    uint64_t words[sizeof holds / sizeof(uint64_t)], any = 0;
    memcpy(words, &holds, sizeof words);
    for (size_t at = 0; at < NF_COUNT_OF(words); at++) any |= words[at];
    return any != 0;
#endif
}

NF_ALWAYS_INLINE nf_real nf_vec_least(nf_vec value) {
#if defined(NF_SIMD_AVX512)
    return NF_X86(reduce_min)(value);
#elif defined(NF_SIMD_AVX2)
    value = nf_vec_min(value, (nf_vec)_mm256_permute2f128_ps((__m256)value, (__m256)value, 1));
    value = nf_vec_min(value, (nf_vec)_mm256_permute_pd((__m256d)value, 5));
    return value[1] < value[0] ? value[1] : value[0];
#else
    nf_real least = value[0];
    for (int lane = 1; lane < NF_LANES; lane++) least = value[lane] < least ? value[lane] : least;
    return least;
#endif
}

NF_ALWAYS_INLINE nf_real nf_vec_greatest(nf_vec value) {
    return -nf_vec_least(-value);
}

#endif
