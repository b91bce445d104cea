#include "vector_reference.h"

void make_unit(void *row, nf_dtype dtype, int64_t width) {
    double largest = 0, sums[32] = {0};
    for (int64_t at = 0; at < width; at++) { /* with fmax, GCC 12 crashes for Arm */
        const double size = fabs(nf_get_real(row, dtype, at));
        if (size > largest) largest = size;
    }
    if (dtype == NF_FLOAT32) largest = 1;
    for (int64_t at = 0; at < width; at++) {
        const double value = nf_get_real(row, dtype, at) / largest;
        sums[at % 32] += value * value;
    }
    for (int half = 16; half > 0; half /= 2)
        for (int at = 0; at < half; at++) sums[at] += sums[at + half];
    for (int64_t at = 0; at < width; at++)
        nf_set_real(row, dtype, at, nf_get_real(row, dtype, at) / largest * (1 / sqrt(sums[0])));
}

static double value_of(nf_dtype dtype, uint16_t bits) {
    return dtype == NF_FLOAT16 ? nf_half_to_float(bits) : nf_bfloat_to_float(bits);
}

/* Sizes order as their bits, so this finds the largest that does not exceed the value's. */
static uint16_t bits_of(nf_dtype dtype, double value) {
    uint16_t bits = 0;
    for (int bit = 1 << 14; bit > 0; bit /= 2) {
        const uint16_t larger = (uint16_t)(bits | bit);
        if (value_of(dtype, larger) <= fabs(value)) bits = larger;
    }
    return (uint16_t)(bits | (value < 0) << 15);
}

void store_real(void *reals, nf_dtype dtype, int64_t at, double value) {
    if (nf_is_16_bit_real(dtype))
        ((uint16_t *)reals)[at] = bits_of(dtype, value);
    else
        nf_set_real(reals, dtype, at, value);
}

double as_stored(nf_dtype dtype, double value) {
    if (!nf_is_16_bit_real(dtype)) return dtype == NF_FLOAT32 ? (float)value : value;
    return value_of(dtype, bits_of(dtype, value));
}
