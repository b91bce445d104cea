/* All eigenpairs of a small symmetric matrix, by Householder tridiagonalisation and shifted QL
 * steps (Bowdler, Martin, Reinsch and Wilkinson, 1968): A = V^T diag(values) V. Both matrices are
 * (n, pitch), and eigenvectors are rows. Part of kernels.c. */
#ifndef NF_ENGINES_LINALG_CPU_TRIDIAGONAL_H
#define NF_ENGINES_LINALG_CPU_TRIDIAGONAL_H

#include "engines/linalg/cpu/runs.h"

/* Loops over a row start at a whole vector, where the other operand holds zeros. */
#define EACH_VECTOR_FROM(at, first, problem)                                                       \
    for (int64_t(at) = (first) & -(int64_t)NF_LANES, end = (problem)->n; (at) < end;               \
         (at) += NF_LANES)

static inline double *row_of(const nf_small_eigen *problem, double *matrix, int64_t row) {
    return matrix + row * problem->pitch;
}

NF_ALWAYS_INLINE double dot_from(const nf_small_eigen *problem, int64_t first, const double *x,
                                 const double *y) {
    nf_vec sum = {0}, other = {0};
    EACH_VECTOR_FROM(at, first, problem) {
        const nf_vec more = nf_vec_multiply_add(nf_vec_load(x + at), nf_vec_load(y + at), other);
        other = sum; /* two chains in turn */
        sum = more;
    }
    return sum_of_lanes(sum + other);
}

NF_ALWAYS_INLINE void add_from(const nf_small_eigen *problem, int64_t first, double *to,
                               double alpha, const double *from) {
    EACH_VECTOR_FROM(at, first, problem) {
        nf_vec_store(to + at, nf_vec_multiply_add(nf_vec_splat(alpha), nf_vec_load(from + at),
                                                  nf_vec_load(to + at)));
    }
}

/* Clears row k past the subdiagonal, and leaves the reflection's vector there. Returns its tau. */
static double reduce_row(const nf_small_eigen *problem, int64_t k, double *subdiagonal) {
    _Alignas(NF_ALIGNMENT) double w[NF_SMALL_EIGEN];
    const int64_t next = k + 1;
    double *v = row_of(problem, problem->matrix, k);
    const double head = v[next];
    problem->values[k] = v[k];
    memset(v, 0, (size_t)(next + 1) * sizeof *v);
    const nf_reflection reflection = nf_reflection_for(head, dot_from(problem, next, v, v));
    *subdiagonal = reflection.beta;
    if (reflection.tau == 0) return 0;
    for (int64_t at = next + 1; at < problem->n; at++) v[at] *= reflection.scale;
    v[next] = 1;
    memset(w, 0, (size_t)problem->pitch * sizeof *w);
    for (int64_t i = next; i < problem->n; i++)
        w[i] = reflection.tau * dot_from(problem, next, row_of(problem, problem->matrix, i), v);
    add_from(problem, next, w, -0.5 * reflection.tau * dot_from(problem, next, w, v), v);
    for (int64_t i = next; i < problem->n; i++) {
        double *row = row_of(problem, problem->matrix, i);
        const nf_vec of_w = nf_vec_splat(v[i]), of_v = nf_vec_splat(w[i]);
        /* Without fusing, the matrix stays symmetric. */
        EACH_VECTOR_FROM(at, next, problem) {
            nf_vec_store(row + at, nf_vec_load(row + at) -
                                       (of_w * nf_vec_load(w + at) + of_v * nf_vec_load(v + at)));
        }
    }
    return reflection.tau;
}

static void reduce(const nf_small_eigen *problem, double *subdiagonal) {
    const int64_t n = problem->n;
    double taus[NF_SMALL_EIGEN];
    for (int64_t k = 0; k < n - 1; k++) taus[k] = reduce_row(problem, k, subdiagonal + k);
    problem->values[n - 1] = row_of(problem, problem->matrix, n - 1)[n - 1];
    subdiagonal[n - 1] = 0;
    for (int64_t k = 0; k < n; k++) row_of(problem, problem->vectors, k)[k] = 1;
    for (int64_t k = n - 2; k >= 0; k--) {
        const double *v = row_of(problem, problem->matrix, k);
        double overlaps[NF_SMALL_EIGEN];
        for (int64_t i = k + 1; i < n; i++)
            overlaps[i] = dot_from(problem, k + 1, row_of(problem, problem->vectors, i), v);
        for (int64_t i = k + 1; i < n; i++)
            add_from(problem, k + 1, row_of(problem, problem->vectors, i), -taus[k] * overlaps[i],
                     v);
    }
}

/* One step on the rows from `first` to `last`, with Wilkinson's shift. That is kept in two parts,
 * as in a tight cluster their sum would round to the first. */
static void step_ql(const nf_small_eigen *problem, double *subdiagonal, int64_t first,
                    int64_t last) {
    double *values = problem->values;
    const double slope = (values[first + 1] - values[first]) / (2 * subdiagonal[first]);
    const double base = values[first];
    const double shift = -subdiagonal[first] / (slope + copysign(sqrt(slope * slope + 1), slope));
    double pivot = (values[last] - base) - shift, c = 1, s = 0;
    for (int64_t i = last - 1; i >= first; i--) {
        const double upper = c * subdiagonal[i], own = c * pivot,
                     diagonal = (values[i] - base) - shift;
        const double length = sqrt(pivot * pivot + subdiagonal[i] * subdiagonal[i]);
        subdiagonal[i + 1] = s * length;
        s = subdiagonal[i] / length;
        c = pivot / length;
        pivot = c * diagonal - s * upper;
        values[i + 1] = base + (shift + own + s * (c * upper + s * diagonal));
        double *p = row_of(problem, problem->vectors, i), *q = p + problem->pitch;
        EACH_VECTOR_FROM(at, 0, problem) {
            const two_rows rotated = rotate_two(p + at, q + at, nf_vec_splat(c), nf_vec_splat(s));
            nf_vec_store(p + at, rotated.p);
            nf_vec_store(q + at, rotated.q);
        }
    }
    subdiagonal[first] = s * pivot;
    values[first] = base + (shift + c * pivot);
}

static bool solve_small(const nf_small_eigen *problem) {
    enum { MOST_STEPS_PER_VALUE = 30 };
    double subdiagonal[NF_SMALL_EIGEN], negligible = 0;
    reduce(problem, subdiagonal);
    for (int64_t at = 0; at < problem->n; at++)
        negligible =
            fmax(negligible, 0x1p-53 * (fabs(problem->values[at]) + fabs(subdiagonal[at])));
    for (int64_t first = 0, steps_left = MOST_STEPS_PER_VALUE * problem->n; first < problem->n;) {
        int64_t last = first;
        while (fabs(subdiagonal[last]) > negligible) last++;
        if (last == first)
            first++;
        else if (steps_left-- > 0)
            step_ql(problem, subdiagonal, first, last);
        else
            return false;
    }
    return true;
}

#endif
