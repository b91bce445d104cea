/* All eigenpairs of a small symmetric matrix, by Householder's reduction and shifted QL steps
 * (Bowdler, Martin, Reinsch and Wilkinson, 1968). Part of kernels.c. */
#ifndef NF_ENGINES_LINALG_CPU_TRIDIAGONAL_H
#define NF_ENGINES_LINALG_CPU_TRIDIAGONAL_H

#include "engines/linalg/cpu/runs.h"

/* Loops over a row start at a whole vector, where the other operand holds zeros. */
#define EACH_VECTOR_FROM(at, first, it)                                                            \
    for (int64_t(at) = (first) & -(int64_t)NF_LANES, end = (it)->n; (at) < end; (at) += NF_LANES)

static inline double *row_of(const nf_small_eigen *it, double *matrix, int64_t row) {
    return matrix + row * it->pitch;
}

NF_ALWAYS_INLINE double dot_from(const nf_small_eigen *it, int64_t first, const double *x,
                                 const double *y) {
    nf_vec sum = {0}, other = {0};
    EACH_VECTOR_FROM(at, first, it) {
        const nf_vec more = nf_vec_multiply_add(nf_vec_load(x + at), nf_vec_load(y + at), other);
        other = sum; /* two chains in turn */
        sum = more;
    }
    return sum_of_lanes(sum + other);
}

NF_ALWAYS_INLINE void add_from(const nf_small_eigen *it, int64_t first, double *to, double alpha,
                               const double *from) {
    EACH_VECTOR_FROM(at, first, it) {
        nf_vec_store(to + at, nf_vec_multiply_add(nf_vec_splat(alpha), nf_vec_load(from + at),
                                                  nf_vec_load(to + at)));
    }
}

/* Clears row k past the subdiagonal, and leaves the reflection's vector there. Returns its tau. */
static double reduce_row(const nf_small_eigen *it, int64_t k, double *beside) {
    _Alignas(NF_ALIGNMENT) double w[NF_SMALL_EIGEN];
    const int64_t next = k + 1;
    double *v = row_of(it, it->matrix, k);
    const double head = v[next];
    it->values[k] = v[k];
    memset(v, 0, (size_t)(next + 1) * sizeof *v);
    const nf_reflection reflection = nf_reflection_for(head, dot_from(it, next, v, v));
    *beside = reflection.beta;
    if (reflection.tau == 0) return 0;
    for (int64_t at = next + 1; at < it->n; at++) v[at] *= reflection.scale;
    v[next] = 1;
    memset(w, 0, (size_t)it->pitch * sizeof *w);
    for (int64_t i = next; i < it->n; i++)
        w[i] = reflection.tau * dot_from(it, next, row_of(it, it->matrix, i), v);
    add_from(it, next, w, -0.5 * reflection.tau * dot_from(it, next, w, v), v);
    for (int64_t i = next; i < it->n; i++) {
        double *row = row_of(it, it->matrix, i);
        const nf_vec of_w = nf_vec_splat(v[i]), of_v = nf_vec_splat(w[i]);
        /* Without fusing, the matrix stays symmetric. */
        EACH_VECTOR_FROM(at, next, it) {
            nf_vec_store(row + at, nf_vec_load(row + at) -
                                       (of_w * nf_vec_load(w + at) + of_v * nf_vec_load(v + at)));
        }
    }
    return reflection.tau;
}

static void reduce(const nf_small_eigen *it, double *beside) {
    const int64_t n = it->n;
    double taus[NF_SMALL_EIGEN];
    for (int64_t k = 0; k < n - 1; k++) taus[k] = reduce_row(it, k, beside + k);
    it->values[n - 1] = row_of(it, it->matrix, n - 1)[n - 1];
    beside[n - 1] = 0;
    for (int64_t k = 0; k < n; k++) row_of(it, it->vectors, k)[k] = 1;
    for (int64_t k = n - 2; k >= 0; k--) {
        const double *v = row_of(it, it->matrix, k);
        double overlaps[NF_SMALL_EIGEN];
        for (int64_t i = k + 1; i < n; i++)
            overlaps[i] = dot_from(it, k + 1, row_of(it, it->vectors, i), v);
        for (int64_t i = k + 1; i < n; i++)
            add_from(it, k + 1, row_of(it, it->vectors, i), -taus[k] * overlaps[i], v);
    }
}

/* One step on the rows from `first` to `last`, with Wilkinson's shift. That is kept in two parts,
 * as in a tight cluster their sum would round to the first. */
static void step_ql(const nf_small_eigen *it, double *beside, int64_t first, int64_t last) {
    double *values = it->values;
    const double slope = (values[first + 1] - values[first]) / (2 * beside[first]);
    const double base = values[first];
    const double shift = -beside[first] / (slope + copysign(sqrt(slope * slope + 1), slope));
    double pivot = (values[last] - base) - shift, c = 1, s = 0;
    for (int64_t i = last - 1; i >= first; i--) {
        const double upper = c * beside[i], own = c * pivot, diagonal = (values[i] - base) - shift;
        const double length = sqrt(pivot * pivot + beside[i] * beside[i]);
        beside[i + 1] = s * length;
        s = beside[i] / length;
        c = pivot / length;
        pivot = c * diagonal - s * upper;
        values[i + 1] = base + (shift + own + s * (c * upper + s * diagonal));
        double *p = row_of(it, it->vectors, i), *q = p + it->pitch;
        EACH_VECTOR_FROM(at, 0, it) {
            const two_rows turned = rotate_two(p + at, q + at, nf_vec_splat(c), nf_vec_splat(s));
            nf_vec_store(p + at, turned.p);
            nf_vec_store(q + at, turned.q);
        }
    }
    beside[first] = s * pivot;
    values[first] = base + (shift + c * pivot);
}

static bool solve_small(const nf_small_eigen *it) {
    enum { MOST_STEPS_PER_VALUE = 30 };
    double beside[NF_SMALL_EIGEN], negligible = 0;
    reduce(it, beside);
    for (int64_t at = 0; at < it->n; at++)
        negligible = fmax(negligible, 0x1p-53 * (fabs(it->values[at]) + fabs(beside[at])));
    for (int64_t first = 0, steps_left = MOST_STEPS_PER_VALUE * it->n; first < it->n;) {
        int64_t last = first;
        while (fabs(beside[last]) > negligible) last++;
        if (last == first)
            first++;
        else if (steps_left-- > 0)
            step_ql(it, beside, first, last);
        else
            return false;
    }
    return true;
}

#endif
