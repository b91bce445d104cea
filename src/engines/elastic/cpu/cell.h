/* The DTW cell on vectors, and a front of cells that advance together. For templates. */
#ifndef NF_ENGINES_ELASTIC_CPU_CELL_H
#define NF_ENGINES_ELASTIC_CPU_CELL_H

#include "engines/elastic/cpu/tuning.h"
#include "engines/nearest/cpu/pack.h"

/* The compiler knows the infinities beyond a front's edges, but not that minima may drop them. */
NF_ALWAYS_INLINE bool is_known_infinite(nf_vec sums) {
    return __builtin_constant_p(sums[0]) && sums[0] == NF_REAL_INFINITY;
}

NF_ALWAYS_INLINE nf_vec first_minimum(nf_vec a, nf_vec b) {
    if (is_known_infinite(a)) return b;
    if (is_known_infinite(b)) return a;
    return NF_DTW_INTEGER_MINIMA > 1 ? nf_vec_min_bits(a, b) : nf_vec_min(a, b);
}

NF_ALWAYS_INLINE nf_vec second_minimum(nf_vec a, nf_vec b) {
    if (is_known_infinite(b)) return a;
    return NF_DTW_INTEGER_MINIMA > 0 ? nf_vec_min_bits(a, b) : nf_vec_min(a, b);
}

NF_ALWAYS_INLINE nf_vec best_predecessor(nf_vec diagonal, nf_vec up, nf_vec left) {
    return second_minimum(first_minimum(diagonal, up), left);
}

NF_ALWAYS_INLINE nf_vec best_penalized_predecessor(nf_vec diagonal, nf_vec up, nf_vec left,
                                                   nf_vec penalty) {
    return second_minimum(diagonal, first_minimum(up, left) + penalty);
}

/* Kernels are compiled for each of these. The first two have one channel. */
typedef enum flavor { PLAIN, PENALIZED, GENERAL, FLAVOR_COUNT } flavor;

/* Each row of a front runs one column behind the row above it, so the cells of one step do not
 * depend on each other. Once inlined, a front lives in registers. */
typedef struct front {
    bool absolute, penalized;
    int64_t channels;
    nf_vec penalty;
    nf_vec x[NF_DTW_ROWS];        /* each row's first channel */
    nf_vec latest[NF_DTW_ROWS];   /* the sum to the left of its next cell */
    nf_vec diagonal[NF_DTW_ROWS]; /* the sum above that */
} front;

/* From the last up, so that a row still finds the sums of the one above as they were. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `row` is a name */
#define EACH_ROW(row, height) NF_UNROLL for (int row = (height)-1; (row) >= 0; (row)--)

/* Moves rows `from` to `to - 1` on by a cell; the others' sums become infinite. `above` is the sum
 * over row 0's cell, and `y` that cell's column. `x` holds all channels of the rows. */
NF_ALWAYS_INLINE void advance(front *rows, int height, int from, int to, nf_vec above,
                              const nf_vec *x, const nf_vec *y) {
    const int64_t channels = rows->channels;
    EACH_ROW(row, height) {
        const nf_vec up = row > 0 ? rows->latest[row - 1] : above;
        const nf_vec diagonal = rows->diagonal[row], left = rows->latest[row];
        rows->diagonal[row] = up;
        rows->latest[row] = nf_vec_splat(NF_REAL_INFINITY);
        if (row < from || row >= to) continue;
        const nf_vec best = rows->penalized
                                ? best_penalized_predecessor(diagonal, up, left, rows->penalty)
                                : best_predecessor(diagonal, up, left);
        rows->latest[row] = add_cost(rows->absolute, best, rows->x[row] - y[-row * channels]);
    }
    for (int64_t channel = 1; channel < channels; channel++) {
        EACH_ROW(row, height) {
            if (row < from || row >= to) continue;
            rows->latest[row] = add_cost(rows->absolute, rows->latest[row],
                                         x[row * channels + channel] - y[channel - row * channels]);
        }
    }
}

#endif
