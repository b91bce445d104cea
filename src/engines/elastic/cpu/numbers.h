/* The arithmetic of rules.h, on vectors. A template includes this before any other header. */
#ifndef NF_ENGINES_ELASTIC_CPU_NUMBERS_H
#define NF_ENGINES_ELASTIC_CPU_NUMBERS_H

#include "simd/simd.h"

#define nf_number nf_vec
#define NF_RULE NF_ALWAYS_INLINE
#define NF_CONSTANT(value) nf_vec_splat((nf_real)(value))
#define NF_IS_SINGLE (NF_REAL_BITS == 32)
#define nf_lesser nf_vec_min
#define nf_greater nf_vec_max
#define nf_least nf_vec_min_bits
#define nf_magnitude nf_vec_abs
#define nf_fused nf_vec_fma

/* AMD's adders take the minima too, and its multipliers would idle. The bits are those of a sum. */
NF_RULE nf_vec nf_plus(nf_vec a, nf_vec b) {
#if defined(NF_SIMD_AVX512) || defined(NF_SIMD_AVX2)
    nf_vec one = nf_vec_splat(1);
    __asm__("" : "+v"(one)); /* or Clang turns it back into a sum */
    return nf_vec_fma(b, one, a);
#else
    return a + b;
#endif
}

NF_RULE nf_vec nf_if_at_most(nf_vec a, nf_vec b, nf_vec yes, nf_vec no) {
#if defined(NF_SIMD_AVX512)
    return NF_X86(mask_mov)(no, NF_X86_AT_MOST(a, b), yes);
#else
    return nf_vec_select((nf_vec_bits)(a <= b), yes, no);
#endif
}

NF_RULE nf_vec nf_reciprocal(nf_vec value) {
    return nf_vec_splat(1) / value;
}

NF_RULE nf_vec nf_raise_exponent(nf_vec value, nf_vec whole) {
    typedef NF_BY_PRECISION(uint32_t, uint64_t) bits __attribute__((vector_size(NF_VECTOR_BYTES)));
    return (nf_vec)((bits)value + ((bits)whole << NF_BY_PRECISION(23, 52)));
}

#include "engines/elastic/rules/rules.h"

#endif
