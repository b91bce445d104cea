/* The vectors of a SIMD template, which cmake/simd.cmake compiles for each instruction set and
 * precision. Arithmetic and comparisons use C's operators. Each set's header adds:
 *
 *   nf_vec_min, nf_vec_max      of numbers that are not NaN
 *   nf_vec_min_bits             the minimum of numbers without a sign bit, which order as integers
 *   nf_vec_fma(a, b, c)         a b + c, rounded once
 *   nf_vec_sqrt
 *   nf_vec_all_above(a, b)      whether a > b in every lane
 *   nf_vec_within(v, low, high, inside, outside)   `inside` where low <= v <= high
 *   nf_vec_shift_in(v, first)   lane l of v moves to lane l + 1
 *   nf_vec_transpose(from, at, to)   to[k][l] = from[l][at + k], for k below NF_TRANSPOSE_RUN
 */
#ifndef NF_SIMD_SIMD_H
#define NF_SIMD_SIMD_H

#include <math.h>
#include <string.h>

#include "core/base.h"

/* NF_UNROLL is for a loop of up to 16 iterations, whose count is known once it is inlined. Given a
 * number, Clang would unroll before that, and take minutes. So would sanitizers on the result. */
#if defined(NF_SIMD_SANITIZED)
#define NF_ALWAYS_INLINE static __attribute__((unused))
#define NF_UNROLL
#elif defined(__clang__)
#define NF_ALWAYS_INLINE static inline __attribute__((always_inline))
#define NF_UNROLL _Pragma("clang loop unroll(full)")
#else
#define NF_ALWAYS_INLINE static inline __attribute__((always_inline))
#define NF_UNROLL _Pragma("GCC unroll 16")
#endif

#define NF_VARIANT_JOIN(name, isa, bits) name##_##isa##_##bits
#define NF_VARIANT_OF(name, isa, bits) NF_VARIANT_JOIN(name, isa, bits)
#define NF_VARIANT(name) NF_VARIANT_OF(name, NF_SIMD_NAME, NF_REAL_BITS)

#if NF_REAL_BITS == 32
typedef float nf_real;
typedef int32_t nf_real_bits;
#define NF_BY_PRECISION(float32, float64) float32
#else
typedef double nf_real;
typedef int64_t nf_real_bits;
#define NF_BY_PRECISION(float32, float64) float64
#endif

#if defined(NF_SIMD_AVX512)
#define NF_VECTOR_BYTES 64
#elif defined(NF_SIMD_AVX2)
#define NF_VECTOR_BYTES 32
#else
#define NF_VECTOR_BYTES 16
#endif

#if defined(NF_SIMD_AVX512) || defined(NF_SIMD_NEON)
#define NF_VECTOR_REGISTERS 32
#else
#define NF_VECTOR_REGISTERS 16
#endif

typedef nf_real nf_vec __attribute__((vector_size(NF_VECTOR_BYTES)));
typedef nf_real_bits nf_vec_bits __attribute__((vector_size(NF_VECTOR_BYTES)));

enum { NF_LANES = NF_VECTOR_BYTES / sizeof(nf_real), NF_TRANSPOSE_RUN = 16 / sizeof(nf_real) };

#define NF_REAL_INFINITY ((nf_real)INFINITY)

NF_ALWAYS_INLINE nf_vec nf_vec_splat(nf_real value) {
    return value - (nf_vec){0}; /* unlike adding 0, this keeps -0, so it compiles to nothing */
}

/* These two need no alignment. */
NF_ALWAYS_INLINE nf_vec nf_vec_load(const nf_real *from) {
    nf_vec value;
    memcpy(&value, from, sizeof value);
    return value;
}

NF_ALWAYS_INLINE void nf_vec_store(nf_real *to, nf_vec value) {
    memcpy(to, &value, sizeof value);
}

NF_ALWAYS_INLINE nf_vec nf_vec_abs(nf_vec value) {
    return (nf_vec)((nf_vec_bits)value & NF_BY_PRECISION(INT32_MAX, INT64_MAX));
}

NF_ALWAYS_INLINE nf_vec nf_vec_select(nf_vec_bits mask, nf_vec chosen, nf_vec otherwise) {
    return (nf_vec)(((nf_vec_bits)chosen & mask) | ((nf_vec_bits)otherwise & ~mask));
}

#if defined(NF_SIMD_AVX512)
#include "simd/avx512.h"
#elif defined(NF_SIMD_AVX2)
#include "simd/avx2.h"
#elif defined(NF_SIMD_NEON)
#include "simd/neon.h"
#else
#include "simd/baseline.h"
#endif

#endif
