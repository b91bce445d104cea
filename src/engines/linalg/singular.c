/* The thin singular value decomposition. Jacobi runs on the R of a pivoted QR, after Drmac and
 * Veselic (2008). */
#include "engines/linalg/formula.h"
#include "engines/linalg/solvers.h"

/* QR keeps small rows accurate if the large ones come first. `order` stays NULL if all are about
 * alike, which saves sorting a long list. */
static nf_status order_rows(nf_context *context, nf_matrix tall, int64_t **order) {
    static const double ALIKE = 1e-3;
    nf_stats *stats;
    double *sizes, least = INFINITY, most = 0;
    NF_TRY(nf_column_stats(context, nf_transposed(tall), &stats));
    NF_TRY(nf_doubles(context, tall.rows, &sizes));
    for (int64_t at = 0; at < tall.rows; at++) {
        sizes[at] = stats[at].largest;
        least = fmin(least, sizes[at]);
        most = fmax(most, sizes[at]);
    }
    *order = NULL;
    return least >= ALIKE * most ? NF_OK : nf_order_descending(context, sizes, tall.rows, order);
}

/* Reorders `pivots` as a pivoted QR would the columns of `block`. Cholesky of their Gram matrix
 * finds that order in matrix products. `scratch` has a row for each. */
static nf_status pick_pivots(nf_context *context, nf_matrix block, nf_matrix scratch,
                             int64_t *pivots) {
    const int64_t count = block.columns;
    const nf_scope scope = nf_scope_open(context);
    nf_matrix gram;
    int64_t *order, rank;
    NF_TRY(nf_matrix_new(context, count, count, "the pivots", &gram));
    NF_TRY(nf_gram(context, gram, block));
    NF_TRY(nf_cholesky(context, gram, nf_part(scratch, 0, count, 0, count), &order, &rank));
    for (int64_t at = 0; at < count; at++) order[at] = pivots[order[at]];
    memcpy(pivots, order, (size_t)count * sizeof *order);
    nf_scope_close(context, scope);
    return NF_OK;
}

/* A Gram matrix resolves pivots only down to LEAST_RESOLVED of its first. Moves `sure` past
 * those. */
static nf_status count_sure_pivots(nf_context *context, nf_matrix R, int64_t *sure) {
    static const double LEAST_RESOLVED = 1e-6;
    double *diagonal;
    NF_TRY(nf_matrix_read(context, nf_diagonal(R), &diagonal));
    const double first = fabs(diagonal[*sure]);
    while (*sure < R.rows && (first * first <= NF_NEGLIGIBLE_SQUARES ||
                              fabs(diagonal[*sure]) >= LEAST_RESOLVED * first))
        ++*sure;
    return NF_OK;
}

/* Writes the R of a pivoted QR, with its columns back in their places. Small rows stay accurate
 * only if every pivot is right, so then the doubtful ones are picked again from the end of R. */
static nf_status precondition(nf_context *context, nf_matrix tall, nf_matrix columns, nf_matrix R,
                              nf_matrix rows) {
    const int64_t n = tall.columns;
    const nf_scope scope = nf_scope_open(context);
    int64_t *row_order, *pivots, *places, sure = 0;
    NF_TRY(order_rows(context, tall, &row_order));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *pivots, "the pivots", &pivots));
    for (int64_t at = 0; at < n; at++) pivots[at] = at;
    do {
        const nf_matrix open = sure == 0 ? tall : nf_part(R, sure, n - sure, sure, n - sure);
        NF_TRY(pick_pivots(context, open, rows, pivots + sure));
        NF_TRY(nf_matrix_gather(context, columns, nf_transposed(tall), pivots, row_order));
        NF_TRY(nf_qr_triangle(context, columns, R));
        if (row_order) NF_TRY(count_sure_pivots(context, R, &sure));
    } while (row_order && sure < n - 1);
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *places, "the pivots", &places));
    for (int64_t at = 0; at < n; at++) places[pivots[at]] = at;
    NF_TRY(nf_matrix_gather(context, rows, R, NULL, places));
    nf_scope_close(context, scope);
    return NF_OK;
}

/* Here and below, `columns` is scratch of the transposed shape. */
static nf_status by_jacobi(nf_context *context, nf_solver_options options, nf_matrix tall,
                           nf_matrix columns, double *values, nf_matrix left, nf_matrix right) {
    nf_matrix rows;
    NF_TRY(nf_jacobi_matrix(context, tall.columns, &rows));
    NF_TRY(precondition(context, tall, columns, right, rows));
    NF_TRY(nf_jacobi(context, options, rows, values, right));
    for (int64_t at = 0; at < tall.columns; at++) values[at] = sqrt(values[at]);
    if (!left.data) return NF_OK;
    /* A v = s u, but for errors of eps |A|. Orthonormalising from the largest s down moves no
     * product by more than that, and costs far less than accumulating the rotations. */
    NF_TRY(nf_multiply(context, columns, right, nf_transposed(tall)));
    return nf_orthonormalize(context, columns, left);
}

static nf_status directly(nf_context *context, nf_matrix tall, nf_matrix columns, double *values,
                          nf_matrix left, nf_matrix right) {
    nf_matrix transposed;
    NF_TRY(nf_matrix_new(context, tall.columns, tall.columns, "the singular vectors", &transposed));
    if (!left.data)
        NF_TRY(nf_matrix_new(context, tall.columns, tall.rows, "the singular vectors", &left));
    NF_TRY(nf_matrix_copy(context, columns, 1, nf_transposed(tall)));
    NF_TRY(nf_linalg(context)->direct_svd(context, columns, values, transposed, left));
    return nf_matrix_copy(context, right, 1, nf_transposed(transposed));
}

nf_status nf_singular(nf_context *context, nf_solver_options options, nf_matrix tall,
                      double *values, nf_matrix left, nf_matrix right) {
    const nf_scope scope = nf_scope_open(context);
    nf_matrix columns;
    NF_TRY(nf_matrix_new(context, tall.columns, tall.rows, "a copy of the matrix", &columns));
    NF_TRY(options.solver == NF_SOLVER_DIRECT
               ? directly(context, tall, columns, values, left, right)
               : by_jacobi(context, options, tall, columns, values, left, right));
    nf_scope_close(context, scope);
    return NF_OK;
}
