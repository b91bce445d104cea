/* The direct solver under "auto". Small matrices are solved here: LAPACK takes longer over them,
 * and its threads keep spinning while the call needs the cores. */
#include "engines/linalg/cpu/ops.h"

bool nf_cpu_direct_is_faster(nf_context *context, int64_t n) {
    (void)context;
    return n <= NF_SMALL_EIGEN || nf_lapack_is_faster(n, 0);
}

/* LAPACK's QR of a long matrix is slower than ours. */
bool nf_cpu_direct_svd_is_faster(int64_t rows, int64_t columns) {
    enum { LEAST_COLUMNS = 65, MOST_ROWS_PER_COLUMN = 16 };
    return columns >= LEAST_COLUMNS && rows <= MOST_ROWS_PER_COLUMN * columns &&
           nf_lapack_is_faster(columns, rows * columns);
}

nf_status nf_cpu_quick_eigen(nf_context *context, nf_matrix matrix, double *values, bool *sound) {
    const int64_t n = matrix.rows;
    if (n > NF_SMALL_EIGEN) return nf_lapack_eigen(context, matrix, values, sound);
    *sound = true;
    const nf_scope scope = nf_scope_open(context);
    nf_small_eigen job = {.n = n, .pitch = nf_round_up(n, NF_ALIGNMENT / sizeof(double))};
    const int64_t square = n * job.pitch;
    NF_TRY(nf_doubles(context, 2 * square + n, &job.matrix));
    memset(job.matrix, 0, (size_t)(2 * square) * sizeof(double));
    job.vectors = job.matrix + square;
    job.values = job.vectors + square;

    double *entries = nf_matrix_row(&matrix, 0), largest = 0;
    for (int64_t at = 0; at < n * n; at++)
        if (fabs(entries[at]) > largest) largest = fabs(entries[at]);
    const double unit = nf_unit_for(largest);
    for (int64_t row = 0; row < n; row++)
        nf_kernels_of(context)->add_scaled(job.matrix + row * job.pitch, unit, entries + row * n,
                                           n);
    if (!nf_kernels_of(context)->solve_small(&job))
        return nf_fail(context, NF_ERROR_VALUE, "the direct solver did not converge");

    int64_t *order;
    NF_TRY(nf_order_descending(context, job.values, n, &order));
    for (int64_t row = 0; row < n; row++) {
        const int64_t from = order[n - 1 - row];
        values[row] = job.values[from] / unit;
        memcpy(entries + row * n, job.vectors + from * job.pitch, (size_t)n * sizeof(double));
    }
    nf_scope_close(context, scope);
    return NF_OK;
}
