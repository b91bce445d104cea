/* z-normalisation of each channel: (x - mean) / deviation, where the variance divides by the
 * length. The CPU and the GPU both run this code, so their bits agree. */
#ifndef NF_DATA_NORMALIZE_H
#define NF_DATA_NORMALIZE_H

#include "core/array.h"

/* One channel of one series: reads every `stride` bytes, and writes every `step` reals. */
NF_INLINE __attribute__((always_inline)) void
nf_normalize_channel(const char *from, nf_dtype from_dtype, int64_t stride, int64_t length,
                     void *to, nf_dtype to_dtype, int64_t step) {
    double largest = 0;
    for (int64_t at = 0; at < length; at++) {
        const double size = fabs(nf_element(from + at * stride, from_dtype));
        largest = size > largest ? size : largest;
    }
    /* A power of two changes no digits, and keeps the squares in range. Measuring from the first
     * value drops a large offset, and makes a constant channel exactly zero. */
    const double scale = largest > 0x1p400 ? 0x1p-600 : largest < 0x1p-400 ? 0x1p600 : 1;
    const double origin = nf_element(from, from_dtype) * scale;
    double sum = 0, squares = 0;
    for (int64_t at = 0; at < length; at++)
        sum += nf_element(from + at * stride, from_dtype) * scale - origin;
    const double mean = sum / (double)length;
    for (int64_t at = 0; at < length; at++) {
        const double off = nf_element(from + at * stride, from_dtype) * scale - origin - mean;
        squares += off * off;
    }
    const double deviation = squares > 0 ? sqrt(squares / (double)length) : 1;
    for (int64_t at = 0; at < length; at++) {
        const double off = nf_element(from + at * stride, from_dtype) * scale - origin - mean;
        nf_set_real(to, to_dtype, at * step, off / deviation);
    }
}

#endif
