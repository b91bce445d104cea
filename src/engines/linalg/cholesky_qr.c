/* CholeskyQR: orthonormal rows from two products, where Householder QR has a pass for each row. */
#include "engines/linalg/formula.h"
#include "engines/linalg/solvers.h"

/* G = L L^T becomes the inverse of L. Returns the trace of G's inverse, with G scaled to a unit
 * diagonal. That is infinite or NaN unless G is definite. */
static double invert_factor(double *G, int64_t n) {
    double trace = 0, *diagonal = G + n * n, *own = diagonal + n;
    for (int64_t row = 0; row < n; row++) {
        double *entries = G + row * n, left = diagonal[row] = entries[row];
        /* L's row comes from the inverse so far, and then extends that. */
        for (int64_t at = 0; at < row; at++) {
            own[at] = 0;
            for (int64_t term = 0; term <= at; term++) own[at] += G[at * n + term] * entries[term];
            left -= own[at] * own[at];
        }
        if (!(left > NF_NEGLIGIBLE_SQUARES)) return INFINITY;
        memset(entries, 0, (size_t)n * sizeof *entries);
        entries[row] = 1 / sqrt(left);
        for (int64_t at = 0; at < row; at++) {
            const double weight = own[at] * entries[row];
            for (int64_t term = 0; term <= at; term++) entries[term] -= weight * G[at * n + term];
        }
        for (int64_t at = 0; at <= row; at++) trace += entries[at] * entries[at] * diagonal[at];
    }
    return trace;
}

nf_status nf_orthonormalize_within(nf_context *context, double roundings, nf_matrix rows,
                                   nf_matrix basis) {
    const int64_t n = rows.rows;
    const nf_scope scope = nf_scope_open(context);
    nf_matrix gram, inverse;
    double *entries;
    NF_TRY(nf_matrix_new(context, n, n, "QR", &gram));
    NF_TRY(nf_doubles(context, (n + 2) * n, &entries));
    const nf_matrix on_host = nf_dense(entries, NF_FLOAT64, NF_CPU, n, n);
    NF_TRY(nf_gram(context, gram, nf_transposed(rows)));
    NF_TRY(nf_matrix_export(context, on_host, gram));
    if (invert_factor(entries, n) <= roundings * (double)n) {
        NF_TRY(nf_matrix_import(context, on_host, &inverse));
        NF_TRY(nf_multiply(context, basis, inverse, rows));
    } else {
        NF_TRY(nf_orthonormalize(context, rows, basis));
    }
    nf_scope_close(context, scope);
    return NF_OK;
}
