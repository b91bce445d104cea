/* Checking the caller's array views, and reading their elements. */
#ifndef NF_CORE_ARRAY_H
#define NF_CORE_ARRAY_H

#include <math.h>
#include <string.h>

#include "core/context.h"

NF_BEGIN_C

const char *nf_dtype_name(int32_t dtype);

/* A C-contiguous view of host memory. */
nf_array nf_array_of(const void *data, nf_dtype dtype, int ndim, const int64_t *shape);

int64_t nf_element_count(const nf_array *array);

/* That the view is well formed; its elements are not read. */
nf_status nf_check_array(nf_context *context, const char *name, const nf_array *array);

/* That `array` is a C-contiguous view with the type and shape of `wanted`. */
nf_status nf_check_output(nf_context *context, const char *name, const nf_array *array,
                          nf_array wanted);

/* That the device chosen for the call can write to `array`. */
nf_status nf_check_output_device(nf_context *context, const char *name, const nf_array *array);

NF_INLINE float nf_float_of_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Without a branch, and without arithmetic on subnormal numbers, which is slow. */
NF_INLINE float nf_half_to_float(uint16_t half) {
    const int32_t size = half & 0x7fff;
    const float if_subnormal = (float)size * 0x1p-24F;
    int32_t subnormal;
    memcpy(&subnormal, &if_subnormal, sizeof subnormal);
    const int32_t normal = ((size << 13) + ((127 - 15) << 23)) | (-(size >= 0x7c00) & 0x7f800000);
    const int32_t is_normal = -(size >= 0x400);
    const uint32_t sign = (uint32_t)(half & 0x8000) << 16;
    return nf_float_of_bits((uint32_t)((normal & is_normal) | (subnormal & ~is_normal)) | sign);
}

NF_INLINE float nf_bfloat_to_float(uint16_t bits) {
    return nf_float_of_bits((uint32_t)bits << 16);
}

NF_INLINE double nf_element(const void *at, nf_dtype dtype) {
    switch (dtype) {
    case NF_FLOAT32: return *(const float *)at;
    case NF_FLOAT64: return *(const double *)at;
    case NF_INT8: return *(const int8_t *)at;
    case NF_INT16: return *(const int16_t *)at;
    case NF_INT32: return *(const int32_t *)at;
    case NF_INT64: return (double)*(const int64_t *)at;
    case NF_UINT8: return *(const uint8_t *)at;
    case NF_UINT16: return *(const uint16_t *)at;
    case NF_UINT32: return *(const uint32_t *)at;
    case NF_UINT64: return (double)*(const uint64_t *)at;
    case NF_FLOAT16: return nf_half_to_float(*(const uint16_t *)at);
    case NF_BFLOAT16: return nf_bfloat_to_float(*(const uint16_t *)at);
    }
    return NAN;
}

/* Converts contiguous, aligned elements on the host. */
void nf_convert_elements(const void *from, nf_dtype dtype, int64_t count, void *to, nf_dtype real);

/* Items of a buffer of the working type, for code outside the inner loops. */
NF_INLINE size_t nf_real_size(nf_dtype dtype) {
    return dtype == NF_FLOAT32 ? sizeof(float) : sizeof(double);
}

NF_INLINE double nf_get_real(const void *reals, nf_dtype dtype, int64_t at) {
    return dtype == NF_FLOAT32 ? (double)((const float *)reals)[at] : ((const double *)reals)[at];
}

NF_INLINE void nf_set_real(void *reals, nf_dtype dtype, int64_t at, double value) {
    if (dtype == NF_FLOAT32)
        ((float *)reals)[at] = (float)value;
    else
        ((double *)reals)[at] = value;
}

NF_END_C

#endif
