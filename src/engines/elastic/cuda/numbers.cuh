/* The arithmetic of rules.h, on the GPU's scalars. Include this before any other header. */
#ifndef NF_ENGINES_ELASTIC_CUDA_NUMBERS_CUH
#define NF_ENGINES_ELASTIC_CUDA_NUMBERS_CUH

#define NF_RULE                                                                                    \
    template <class nf_number>                                                                     \
    __device__ inline
#define NF_CONSTANT(value) nf_number(value)
#define NF_IS_SINGLE (sizeof(nf_number) == sizeof(float))
#define nf_magnitude fabs
#define nf_fused fma
#define NF_HAS_QUICK_POWERS /* the special function units', for float32 */

/* No number is NaN, and for that the float64 fmin and fmax would take more instructions. */
NF_RULE nf_number nf_lesser(nf_number a, nf_number b) {
    return NF_IS_SINGLE ? fmin(a, b) : b < a ? b : a;
}

NF_RULE nf_number nf_greater(nf_number a, nf_number b) {
    return NF_IS_SINGLE ? fmax(a, b) : b > a ? b : a;
}

/* Two integer minima in a row are one instruction from Hopper on. */
NF_RULE nf_number nf_least(nf_number a, nf_number b) {
    if constexpr (NF_IS_SINGLE)
        return __int_as_float(min(__float_as_int(a), __float_as_int(b)));
    else
        return nf_lesser(a, b);
}

NF_RULE nf_number nf_plus(nf_number a, nf_number b) {
    return a + b;
}

NF_RULE nf_number nf_if_at_most(nf_number a, nf_number b, nf_number yes, nf_number no) {
    return a <= b ? yes : no;
}

NF_RULE nf_number nf_reciprocal(nf_number value) {
    if constexpr (NF_IS_SINGLE)
        return __fdividef(1, value);
    else
        return 1 / value;
}

NF_RULE nf_number nf_raise_exponent(nf_number value, nf_number whole) {
    if constexpr (NF_IS_SINGLE)
        return __uint_as_float(__float_as_uint(value) + (__float_as_uint(whole) << 23));
    else
        return __hiloint2double(
            int(unsigned(__double2hiint(value)) + (unsigned(__double2loint(whole)) << 20)),
            __double2loint(value));
}

NF_RULE nf_number nf_quick_power(nf_number power) {
    float result;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(float(power)));
    return result;
}

NF_RULE nf_number nf_quick_log(nf_number value) {
    float result;
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(float(value)));
    return result;
}

#include "engines/elastic/rules/rules.h"

#endif
