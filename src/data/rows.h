/* Maps of rows, with the same bits on the CPU and the GPU. Both compute in float64, and round once.
 *
 * Unit norm: x * (1 / sqrt(sum of x^2)). The square of element j goes to sum j % NF_NORM_SUMS, and
 * the upper half of the sums is added to the lower until one is left. In float64, x is first
 * divided by its largest size. That keeps the squares in range, and makes exact multiples equal. */
#ifndef NF_DATA_ROWS_H
#define NF_DATA_ROWS_H

#include "core/array.h"
#include "core/isa.h"

NF_BEGIN_C

enum { NF_NORM_SUMS = 32 };

NF_INLINE double nf_scaled_value(double value, double mean, double scale) {
    return (value - mean) / scale;
}

/* False for the sum of a row of zeros, or of one that is not finite. */
NF_INLINE bool nf_has_direction(double squares) {
    return squares > 0 && squares < INFINITY;
}

/* On the CPU, for `count` contiguous rows of the working type. `from` may be `to`. */
typedef struct nf_map_kernels {
    /* Of `count` values; not finite if one is not. It also notes any below `tiny_size` but 0. */
    double (*largest_size)(const void *from, int64_t count, double tiny_size, bool *has_tiny);
    /* Stops at a row without a direction, and returns the rows before it. */
    int64_t (*to_unit_norm)(const void *from, int64_t count, int64_t width, void *to);
    void (*scale)(const void *from, int64_t count, int64_t width, const double *mean,
                  const double *scale, void *to);
    /* Converts `count` values of float16 or bfloat16. */
    void (*widen)(const uint16_t *from, nf_dtype dtype, int64_t count, void *to);
} nf_map_kernels;
const nf_map_kernels *nf_map_kernels_for(nf_isa isa, nf_dtype dtype);

NF_END_C

#endif
