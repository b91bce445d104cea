/* nf_eigh_largest. */
#include "core/options.h"
#include "core/progress.h"
#include "engines/linalg/solvers.h"
#include <inttypes.h>

#define NF_OPTIONS_TYPE nf_largest_options
static const nf_option ROWS[] = {
    {NF_OPTION(tol), NF_NUMBER("T", DBL_TRUE_MIN, 1 - DBL_EPSILON / 2, "above 0 and below 1")},
    {NF_OPTION(max_iter), NF_WHOLE("N", 1)},
    {NF_OPTION(solver), NF_SOLVERS},
};
static const nf_option_table TABLE = {NF_TABLE("options", NF_LARGEST_OPTIONS_INIT, solver, ROWS)};

static nf_status eigh_largest(nf_context *context, const nf_array *A, int64_t k,
                              const nf_largest_options *given, const nf_array *w,
                              const nf_array *V) {
    enum { USUAL_STEPS = 30 };
    nf_largest_options options;
    nf_source source;
    NF_TRY(nf_read_options(context, &TABLE, given, &options));
    NF_TRY(nf_source_of_square(context, A, &source));
    const int64_t n = A->shape[0];
    if (k < 1 || k > n)
        return nf_fail(context, NF_ERROR_VALUE, "{k} must be from 1 to %" PRId64 ", not %" PRId64,
                       n, k);
    const nf_dtype dtype = nf_working_type(A->dtype);
    NF_TRY(nf_check_output(context, "w", w, nf_array_1d(NULL, dtype, k)));
    if (V) NF_TRY(nf_check_output(context, "V", V, nf_array_2d(NULL, dtype, n, k)));
    const int64_t width = nf_lanczos_width(k);
    const nf_linalg_work work = {
        .flops = 2.0 * USUAL_STEPS * (double)n * (double)n * (double)width,
        .resident_bytes =
            (double)n * (double)(2 * n + 3 * nf_lanczos_basis_size(width)) * sizeof(double)};
    NF_TRY(nf_linalg_choose_device(context, (const nf_array *[]){A, w, V}, 1, 3, work));

    nf_scaled_matrix input;
    nf_matrix vectors;
    double *values, residual;
    nf_progress_start(context, "sweeps", 0);
    /* The matrix may fill the memory, so it is copied only if its halves differ enough to keep the
     * residuals above the tolerance. */
    NF_TRY(nf_open_symmetric(context, &source, options.tol / (4 * sqrt((double)n)), &input));
    NF_TRY(nf_matrix_new(context, k, n, "the eigenvectors", &vectors));
    NF_TRY(nf_doubles(context, k, &values));
    NF_TRY(nf_lanczos(context, &options, input.matrix, values, vectors, &residual));
    if (!(residual <= options.tol))
        return nf_fail(context, NF_ERROR_VALUE,
                       "the largest eigenpairs did not converge in %" PRId64
                       " restart%s: a residual is still %.0e |A|",
                       options.max_iter, options.max_iter == 1 ? "" : "s", residual);
    NF_TRY(nf_write_values(context, "an eigenvalue", values, input.unit, w));
    if (!V) return NF_OK;
    NF_TRY(nf_fix_signs(context, &vectors));
    return nf_matrix_export(context, nf_matrix_of(V), nf_transposed(vectors));
}

nf_status nf_eigh_largest(nf_context *context, const nf_array *A, int64_t k,
                          const nf_largest_options *options, const nf_array *w, const nf_array *V) {
    NF_RETURN_JOB(context, eigh_largest(context, A, k, options, w, V));
}
