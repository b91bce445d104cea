/* All eigenpairs of a symmetric matrix. */
#include "core/progress.h"
#include "engines/linalg/solvers.h"

nf_status nf_eigen_direct(nf_context *context, int32_t solver, nf_matrix A, double *values,
                          nf_matrix vectors) {
    const nf_linalg_ops *ops = nf_linalg(context);
    bool sound, shifted;
    /* The solvers put the least value first, and that of -A is the greatest of A. */
    NF_TRY(nf_matrix_copy(context, vectors, -1, nf_is_row_major(&A) ? A : nf_transposed(A)));
    NF_TRY((solver == NF_SOLVER_AUTO ? ops->quick_eigen : ops->direct_eigen)(context, vectors,
                                                                             values, &sound));
    for (int64_t at = 0; at < A.rows; at++) values[at] = 0 - values[at];
    if (sound) return NF_OK;
    return nf_eigen_jacobi(context, nf_options_for(NF_SOLVER_JACOBI), A, values, vectors, &shifted);
}

/* Tries for rows^T rows = A + shift I, with `rest` as scratch. `missed` is the size of what is
 * left over, and 0 at full rank. */
static nf_status factor_shifted(nf_context *context, nf_matrix A, double shift, nf_matrix rest,
                                nf_matrix rows, double *missed) {
    NF_TRY(nf_matrix_copy(context, rest, 1, A));
    if (shift != 0) {
        const double *shifts;
        NF_TRY(nf_constants(context, A.rows, shift, &shifts));
        NF_TRY(nf_matrix_add(context, nf_diagonal(rest), 1,
                             nf_dense(shifts, NF_FLOAT64, context->device, 1, A.rows)));
    }
    int64_t *order, rank;
    NF_TRY(nf_cholesky(context, rest, rows, &order, &rank));
    *missed = 0;
    return rank == A.rows ? NF_OK : nf_longest_column(context, rest, missed);
}

/* A shift makes an indefinite matrix definite, and leaves its vectors alone. Errors grow with it,
 * so it starts low: |A| is from 1 to sqrt(n) times the longest column. */
static nf_status factor(nf_context *context, nf_matrix A, nf_matrix rest, nf_matrix rows,
                        double *shift) {
    static const double FIRST_SHIFT = 2.5, SHIFT_GROWTH = 3;
    double missed, longest;
    *shift = 0;
    NF_TRY(factor_shifted(context, A, 0, rest, rows, &missed));
    if (missed == 0) return NF_OK;
    NF_TRY(nf_longest_column(context, A, &longest));
    const double rounding = (double)(A.rows + NF_PANEL) * NF_ROUNDOFF * longest;
    while (!(missed <= rounding)) {
        *shift = *shift == 0 ? FIRST_SHIFT * longest : SHIFT_GROWTH * *shift;
        if (!isfinite(*shift)) return nf_fail(context, NF_ERROR_VALUE, "the matrix overflowed");
        NF_TRY(factor_shifted(context, A, *shift, rest, rows, &missed));
    }
    return NF_OK;
}

nf_status nf_eigen_jacobi(nf_context *context, nf_solver_options options, nf_matrix A,
                          double *values, nf_matrix vectors, bool *shifted) {
    const nf_scope scope = nf_scope_open(context);
    nf_matrix rows;
    double shift;
    NF_TRY(nf_jacobi_matrix(context, A.rows, &rows));
    NF_TRY(factor(context, A, vectors, rows, &shift));
    NF_TRY(nf_jacobi(context, options, rows, values, vectors));
    for (int64_t at = 0; at < A.rows; at++) values[at] -= shift;
    *shifted = shift != 0;
    nf_scope_close(context, scope);
    return NF_OK;
}

/* Jacobi is more accurate only on a definite matrix, and by at most the spread of its diagonal. */
nf_status nf_is_graded(nf_context *context, nf_matrix A, bool *graded) {
    static const double HARMLESS_SPREAD = 64;
    const nf_scope scope = nf_scope_open(context);
    double *diagonal, least = INFINITY, most = 0;
    A.factor = NULL; /* it is the same for all */
    NF_TRY(nf_matrix_read(context, nf_diagonal(A), &diagonal));
    for (int64_t at = 0; at < A.rows; at++) {
        if (diagonal[at] != 0) least = fmin(least, diagonal[at]);
        most = fmax(most, diagonal[at]);
    }
    *graded = least > 0 && most > HARMLESS_SPREAD * least;
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_eigen(nf_context *context, nf_solver_options options, nf_matrix A, double *values,
                   nf_matrix vectors) {
    bool by_jacobi = options.solver != NF_SOLVER_DIRECT, shifted;
    if (options.solver == NF_SOLVER_AUTO && nf_linalg(context)->direct_is_faster(context, A.rows))
        NF_TRY(nf_is_graded(context, A, &by_jacobi));
    if (!by_jacobi) NF_TRY(nf_eigen_direct(context, options.solver, A, values, vectors));
    /* Jacobi gives a semidefinite matrix exact zeros, where a direct solve gives either sign. */
    if (!by_jacobi && options.solver == NF_SOLVER_AUTO && A.rows <= NF_CHEAP_FOR_JACOBI)
        by_jacobi = fabs(values[A.rows - 1]) <= (double)(A.rows + 4) * NF_ROUNDOFF * values[0];
    return by_jacobi ? nf_eigen_jacobi(context, options, A, values, vectors, &shifted) : NF_OK;
}
