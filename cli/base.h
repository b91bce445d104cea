/* What every part of the command needs. It uses the library's public API alone. */
#ifndef CLI_BASE_H
#define CLI_BASE_H

#include <stdbool.h>

#include "nearfar/nearfar.h"

enum { FAILED = 1, MISUSED = 2, INTERRUPTED = 130 }; /* as the exit status */

#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* One element of a float32 or float64 array. */
static inline double real_at(const void *reals, int32_t dtype, int64_t at) {
    return dtype == NF_FLOAT32 ? (double)((const float *)reals)[at] : ((const double *)reals)[at];
}

/* The same of a matrix with any strides. */
static inline void *cell_of(const nf_array *matrix, int64_t row, int64_t place) {
    return (char *)matrix->data + row * matrix->strides[0] + place * matrix->strides[1];
}

static inline double cell_at(const nf_array *matrix, int64_t row, int64_t place) {
    return real_at(cell_of(matrix, row, place), matrix->dtype, 0);
}

static inline void set_cell(const nf_array *matrix, int64_t row, int64_t place, double value) {
    if (matrix->dtype == NF_FLOAT32)
        *(float *)cell_of(matrix, row, place) = (float)value;
    else
        *(double *)cell_of(matrix, row, place) = value;
}

#endif
