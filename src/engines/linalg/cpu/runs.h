/* Level-1 loops over one run of entries: widening to float64, AXPY (y += alpha x), dot products,
 * Givens rotations and column statistics. Part of kernels.c. */
#ifndef NF_ENGINES_LINALG_CPU_RUNS_H
#define NF_ENGINES_LINALG_CPU_RUNS_H

#include "engines/linalg/cpu/kernels.h"
#include "simd/approx.h" /* bits need not agree between instruction sets here */

NF_ALWAYS_INLINE double sum_of_lanes(nf_vec value) {
    double sum = value[0];
    NF_UNROLL
    for (int lane = 1; lane < NF_LANES; lane++) sum += value[lane];
    return sum;
}

typedef struct two_rows {
    nf_vec p, q;
} two_rows;

NF_ALWAYS_INLINE two_rows rotate_two(const double *p, const double *q, nf_vec c, nf_vec s) {
    const nf_vec x = nf_vec_load(p), y = nf_vec_load(q);
    return (two_rows){nf_vec_multiply_add(c, x, -s * y), nf_vec_multiply_add(c, y, s * x)};
}

/* The shifts are `shift_step` apart: 1, or 0 for one that serves all. */
NF_ALWAYS_INLINE void widen(const char *from, int64_t step, nf_dtype dtype, int64_t count,
                            const double *shift, int64_t shift_step, double *restrict to) {
    if (dtype == NF_FLOAT64 && step == sizeof(double))
        for (int64_t at = 0; at < count; at++)
            to[at] = ((const double *)from)[at] - shift[at * shift_step];
    else if (dtype == NF_FLOAT32 && step == sizeof(float))
        for (int64_t at = 0; at < count; at++)
            to[at] = ((const float *)from)[at] - shift[at * shift_step];
    else if (dtype == NF_FLOAT64)
        for (int64_t at = 0; at < count; at++)
            to[at] = *(const double *)(from + at * step) - shift[at * shift_step];
    else
        for (int64_t at = 0; at < count; at++)
            to[at] = nf_element(from + at * step, dtype) - shift[at * shift_step];
}

static void read_run(const nf_matrix *matrix, int64_t row, int64_t column, int64_t count,
                     double *restrict to) {
    static const double NO_SHIFT = 0;
    const double *shift = matrix->shift, *factor = matrix->factor;
    const char *from = nf_matrix_at(matrix, row, column);
    if (shift && !matrix->by_row)
        widen(from, matrix->column_step, matrix->dtype, count, shift + column, 1, to);
    else
        widen(from, matrix->column_step, matrix->dtype, count, shift ? shift + row : &NO_SHIFT, 0,
              to);
    if (factor && !matrix->by_row)
        for (int64_t at = 0; at < count; at++) to[at] *= factor[column + at];
    else if (factor)
        for (int64_t at = 0; at < count; at++) to[at] *= factor[row];
}

static void add_scaled(double *restrict to, double alpha, const double *from, int64_t count) {
    for (int64_t at = 0; at < count; at++) to[at] += alpha * from[at];
}

static void write_run(const nf_matrix *matrix, int64_t row, int64_t column, int64_t count,
                      double alpha, bool adds, const double *restrict from) {
    char *to = nf_matrix_at(matrix, row, column);
    const nf_dtype dtype = matrix->dtype;
    const bool plain = !matrix->shift && matrix->column_step == (int64_t)nf_real_size(dtype);
    if (plain && dtype == NF_FLOAT64 && adds) {
        add_scaled((double *)to, alpha, from, count);
    } else if (plain && !adds) {
        for (int64_t at = 0; at < count; at++) nf_set_real(to, dtype, at, alpha * from[at] + 0);
    } else {
        const nf_matrix run = nf_part(*matrix, row, 1, column, count);
        for (int64_t at = 0; at < count; at++) nf_matrix_set(&run, 0, at, alpha * from[at], adds);
    }
}

static void stats_of_run(const double *values, int64_t count, nf_stats *stats) {
    nf_vec sum = {0}, squares = {0}, largest = {0};
    int64_t at = 0;
    for (; at + NF_LANES <= count; at += NF_LANES) {
        const nf_vec value = nf_vec_load(values + at);
        sum += value;
        squares += value * value;
        largest = nf_vec_max(largest, nf_vec_abs(value));
    }
    nf_stats run = {0, 0, 0};
    for (int lane = 0; lane < NF_LANES; lane++)
        nf_stats_merge(&run, (nf_stats){sum[lane], squares[lane], largest[lane]});
    for (; at < count; at++) nf_stats_merge(&run, nf_stats_of(values[at]));
    nf_stats_merge(stats, run);
}

static void stats_of_each(const double *values, int64_t count, double *restrict runs) {
    double *sum = runs, *squares = runs + count, *largest = runs + 2 * count;
    int64_t at = 0;
    for (; at + NF_LANES <= count; at += NF_LANES) {
        const nf_vec value = nf_vec_load(values + at);
        nf_vec_store(sum + at, nf_vec_load(sum + at) + value);
        nf_vec_store(squares + at, nf_vec_load(squares + at) + value * value);
        nf_vec_store(largest + at, nf_vec_max(nf_vec_load(largest + at), nf_vec_abs(value)));
    }
    for (; at < count; at++) {
        sum[at] += values[at];
        squares[at] += values[at] * values[at];
        if (fabs(values[at]) > largest[at]) largest[at] = fabs(values[at]);
    }
}

static double dot(const double *x, const double *y, int64_t count) {
    enum { CHAINS = 4 };
    nf_vec sums[CHAINS] = {{0}};
    int64_t at = 0;
    while (at + CHAINS * NF_LANES <= count) {
        NF_UNROLL
        for (int chain = 0; chain < CHAINS; chain++, at += NF_LANES)
            sums[chain] =
                nf_vec_multiply_add(nf_vec_load(x + at), nf_vec_load(y + at), sums[chain]);
    }
    double rest = 0;
    for (; at < count; at++) rest += x[at] * y[at];
    return sum_of_lanes((sums[0] + sums[1]) + (sums[2] + sums[3])) + rest;
}

#endif
