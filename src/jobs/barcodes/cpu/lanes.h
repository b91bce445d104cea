/* Vectors of 16-bit whole numbers. */
#ifndef NF_JOBS_BARCODES_CPU_LANES_H
#define NF_JOBS_BARCODES_CPU_LANES_H

#include "jobs/barcodes/cpu/kernels.h"
#include "simd/simd.h"

typedef int16_t nf_shorts __attribute__((vector_size(NF_VECTOR_BYTES)));
typedef uint16_t nf_unsigned_shorts __attribute__((vector_size(NF_VECTOR_BYTES)));
enum { NF_SHORT_LANES = NF_VECTOR_BYTES / sizeof(int16_t) };

NF_ALWAYS_INLINE nf_shorts nf_shorts_splat(int16_t value) {
    return value + (nf_shorts){0};
}

NF_ALWAYS_INLINE nf_shorts nf_shorts_load(const int16_t *from) {
    nf_shorts value;
    memcpy(&value, from, sizeof value);
    return value;
}

NF_ALWAYS_INLINE void nf_shorts_store(void *to, nf_shorts value) {
    memcpy(to, &value, sizeof value);
}

NF_ALWAYS_INLINE nf_shorts nf_shorts_select(nf_shorts mask, nf_shorts chosen, nf_shorts otherwise) {
    return (chosen & mask) | (otherwise & ~mask);
}

NF_ALWAYS_INLINE nf_shorts nf_shorts_min(nf_shorts a, nf_shorts b) {
#if defined(NF_SIMD_AVX512)
    return (nf_shorts)_mm512_min_epi16((__m512i)a, (__m512i)b);
#elif defined(NF_SIMD_AVX2)
    return (nf_shorts)_mm256_min_epi16((__m256i)a, (__m256i)b);
#elif defined(NF_SIMD_NEON)
    return vminq_s16(a, b);
#else
    return nf_shorts_select(a < b, a, b);
#endif
}

/* (a - b)^2, which may take all 16 bits. */
NF_ALWAYS_INLINE nf_unsigned_shorts nf_squared_difference(nf_shorts a, nf_shorts b) {
    const nf_unsigned_shorts difference = (nf_unsigned_shorts)(a - b);
    return difference * difference;
}

/* a b >> 16. */
NF_ALWAYS_INLINE nf_shorts nf_shorts_scale(nf_unsigned_shorts a, nf_shorts b) {
#if defined(NF_SIMD_AVX512)
    return (nf_shorts)_mm512_mulhi_epu16((__m512i)a, (__m512i)b);
#elif defined(NF_SIMD_AVX2)
    return (nf_shorts)_mm256_mulhi_epu16((__m256i)a, (__m256i)b);
#else
    typedef uint32_t wide __attribute__((vector_size(2 * NF_VECTOR_BYTES)));
    return __builtin_convertvector(
        __builtin_convertvector(a, wide) * __builtin_convertvector(b, wide) >> 16, nf_shorts);
#endif
}

#endif
