/* nf_eigh. */
#include "core/options.h"
#include "core/progress.h"
#include "engines/linalg/solvers.h"

static nf_status solve(nf_context *context, const nf_array *A, nf_solver_options options,
                       const nf_array *const *outputs) {
    const nf_array *w = outputs[0], *V = outputs[1];
    const int64_t n = A->shape[0];
    nf_source source;
    NF_TRY(nf_source_of_square(context, A, &source));
    nf_scaled_matrix input;
    nf_matrix vectors;
    double *values;
    nf_progress_start(context, "sweeps", 0);
    NF_TRY(nf_open_symmetric(context, &source, 0, &input));
    NF_TRY(nf_matrix_new(context, n, n, "the eigenvectors", &vectors));
    NF_TRY(nf_doubles(context, n, &values));
    NF_TRY(nf_eigen(context, options, input.matrix, values, vectors));
    nf_reverse(values, n);
    NF_TRY(nf_write_values(context, "an eigenvalue", values, input.unit, w));
    if (!V) return NF_OK;
    return nf_matrix_export(context, nf_matrix_of(V), nf_transposed(nf_upside_down(vectors)));
}

static nf_status eigh(nf_context *context, const nf_array *A, const nf_solver_options *given,
                      const nf_array *w, const nf_array *V) {
    nf_solver_options options;
    nf_source source;
    NF_TRY(nf_read_options(context, &nf_solver_table, given, &options));
    nf_array first;
    NF_TRY(nf_first_of_stack(context, A, &first));
    NF_TRY(nf_source_of_square(context, &first, &source));
    const int64_t n = first.shape[0];
    NF_TRY(nf_check_solution(context, "w", w, A, n, 0));
    if (V) NF_TRY(nf_check_solution(context, "V", V, A, n, n));
    if (A->ndim == 3)
        return nf_solve_stack(context, &(nf_stack_call){A, {w, V, NULL}, true, options, solve});
    const nf_linalg_work work = {0, n, options.solver, 6 * (double)n * (double)n * sizeof(double)};
    NF_TRY(nf_linalg_choose_device(context, (const nf_array *[]){A, w, V}, 1, 3, work));
    return solve(context, A, options, (const nf_array *[]){w, V});
}

nf_status nf_eigh(nf_context *context, const nf_array *A, const nf_solver_options *options,
                  const nf_array *w, const nf_array *V) {
    NF_RETURN_JOB(context, eigh(context, A, options, w, V));
}
