/* Template: the maps of rows.h, and widening 16-bit reals, as loops that compilers vectorise. */
#include "data/rows.h"
#include "simd/simd.h"

static double sum_squares(const nf_real *row, int64_t width) {
    double sums[NF_NORM_SUMS] = {0};
    int64_t first = 0;
    for (; first + NF_NORM_SUMS <= width; first += NF_NORM_SUMS)
        for (int at = 0; at < NF_NORM_SUMS; at++)
            sums[at] += (double)row[first + at] * row[first + at];
    for (int at = 0; at < width - first; at++)
        sums[at] += (double)row[first + at] * row[first + at];
    NF_UNROLL for (int half = NF_NORM_SUMS / 2; half > 0; half /= 2) {
        if (half >= width) continue;
        for (int at = 0; at < half; at++) sums[at] += sums[at + half];
    }
    return sums[0];
}

/* Sizes order as their bits, whose maximum needs no rule for NaN. */
static nf_real largest_size(const nf_real *row, int64_t width) {
    nf_real_bits largest = 0;
    for (int64_t at = 0; at < width; at++) {
        nf_real_bits bits;
        memcpy(&bits, row + at, sizeof bits);
        bits &= NF_BY_PRECISION(INT32_MAX, INT64_MAX);
        largest = bits > largest ? bits : largest;
    }
    nf_real size;
    memcpy(&size, &largest, sizeof size);
    return size;
}

static int64_t to_unit_norm(const void *from, int64_t count, int64_t width, void *to) {
    for (int64_t row = 0; row < count; row++) {
        const nf_real *values = (const nf_real *)from + row * width;
        nf_real *unit = (nf_real *)to + row * width;
        if (NF_BY_PRECISION(false, true)) {
            const nf_real largest = largest_size(values, width);
            if (largest == 0) return row;
            for (int64_t at = 0; at < width; at++) unit[at] = values[at] / largest;
            values = unit;
        }
        const double squares = sum_squares(values, width);
        if (squares == 0) return row;
        const double factor = 1 / sqrt(squares);
        for (int64_t at = 0; at < width; at++) unit[at] = (nf_real)(values[at] * factor);
    }
    return count;
}

static void scale_columns(const void *from, int64_t count, int64_t width, const double *mean,
                          const double *scale, void *to) {
    for (int64_t first = 0; first < count * width; first += width)
        for (int64_t at = 0; at < width; at++)
            ((nf_real *)to)[first + at] =
                (nf_real)nf_scaled_value(((const nf_real *)from)[first + at], mean[at], scale[at]);
}

/* Without a branch, and without arithmetic on subnormal numbers, which is slow. */
static uint32_t float16_as_float32(uint16_t half) {
    const int32_t size = half & 0x7fff;
    const float if_subnormal = (float)size * 0x1p-24F;
    int32_t subnormal;
    memcpy(&subnormal, &if_subnormal, sizeof subnormal);
    const int32_t normal = ((size << 13) + ((127 - 15) << 23)) | (-(size >= 0x7c00) & 0x7f800000);
    const int32_t is_normal = -(size >= 0x400);
    return (uint32_t)((normal & is_normal) | (subnormal & ~is_normal)) | (uint32_t)(half & 0x8000)
                                                                             << 16;
}

static float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void widen(const uint16_t *from, nf_dtype dtype, int64_t count, void *to) {
    nf_real *values = to;
    if (dtype == NF_FLOAT16)
        for (int64_t at = 0; at < count; at++) values[at] = float_of(float16_as_float32(from[at]));
    else
        for (int64_t at = 0; at < count; at++) values[at] = float_of((uint32_t)from[at] << 16);
}

const nf_map_kernels NF_VARIANT(nf_map_kernels_for) = {to_unit_norm, scale_columns, widen};
