/* Vector primitives for min-plus arithmetic beyond simd.h: addition by FMA, a + b = fma(a, 1, b),
 * and unsigned 16-bit ("narrow") lanes. */
#ifndef NF_JOBS_PATHS_CPU_LANES_H
#define NF_JOBS_PATHS_CPU_LANES_H

#include "jobs/paths/ops.h"
#include "simd/across.h"

enum { NF_LINE = 64 / sizeof(nf_real) }; /* of the cache */

static inline nf_real nf_lesser(nf_real a, nf_real b) {
    return a < b ? a : b;
}

static inline nf_real *nf_cell_at(const nf_paths_matrix *matrix, int64_t row, int64_t column) {
    return (nf_real *)matrix->cells + row * matrix->n + column;
}

NF_ALWAYS_INLINE void nf_prefetch_to_write(const nf_real *cell) {
#if defined(NF_SIMD_AVX512) || defined(NF_SIMD_AVX2)
    __asm__ volatile("prefetchw (%0)" : : "r"(cell)); /* the builtin needs a flag of its own */
#else
    __builtin_prefetch(cell, 1);
#endif
}

#if defined(NF_SIMD_AVX512) || defined(NF_SIMD_AVX2)
enum { NF_CAN_ADD_BY_FMA = true };
#else
enum { NF_CAN_ADD_BY_FMA = false };
#endif

/* A compiler that saw the factor would turn an FMA with it back into an addition. */
NF_ALWAYS_INLINE nf_vec nf_hidden_one(void) {
    static const volatile nf_real one = 1;
    return nf_vec_splat(one);
}

NF_ALWAYS_INLINE nf_vec nf_vec_add(bool by_fma, nf_vec a, nf_vec b, nf_vec hidden_one) {
    return by_fma ? nf_vec_fma(a, hidden_one, b) : a + b;
}

typedef uint16_t nf_narrow __attribute__((vector_size(NF_VECTOR_BYTES)));
typedef uint32_t nf_narrow_pairs __attribute__((vector_size(NF_VECTOR_BYTES)));
enum { NF_NARROW_LANES = NF_VECTOR_BYTES / sizeof(uint16_t) };

NF_ALWAYS_INLINE nf_narrow nf_narrow_min(nf_narrow a, nf_narrow b) {
#if defined(NF_SIMD_AVX512) || defined(NF_SIMD_AVX2)
    /* Given the intrinsic's casts, GCC keeps a value in two registers, one for each type. */
    __asm__("vpminuw %1, %0, %0" : "+v"(a) : "v"(b));
    return a;
#elif defined(NF_SIMD_NEON)
    return vminq_u16(a, b);
#else
    const nf_narrow less = (nf_narrow)(a < b);
    return (a & less) | (b & ~less);
#endif
}

/* NF_LANES numbers, as reals. */
NF_ALWAYS_INLINE nf_vec nf_vec_widen(const uint16_t *from) {
#if defined(NF_SIMD_AVX512) && NF_REAL_BITS == 32
    return _mm512_cvtepi32_ps(_mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)from)));
#elif defined(NF_SIMD_AVX512)
    return _mm512_cvtepi64_pd(_mm512_cvtepu16_epi64(_mm_loadu_si128((const void *)from)));
#elif defined(NF_SIMD_AVX2) && NF_REAL_BITS == 32
    return _mm256_cvtepi32_ps(_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from)));
#elif defined(NF_SIMD_AVX2)
    return _mm256_cvtepi32_pd(_mm_cvtepu16_epi32(_mm_loadl_epi64((const void *)from)));
#else
    nf_vec wide = {0};
    for (int lane = 0; lane < NF_LANES; lane++) wide[lane] = from[lane];
    return wide;
#endif
}

#endif
