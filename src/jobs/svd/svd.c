/* nf_svd. Under "auto", it looks for a faster way than nf_singular's Jacobi. */
#include "core/options.h"
#include "core/progress.h"
#include "engines/linalg/table.h"

/* The rows of `rough` are orthonormal but for errors whose squares do not show, so one step takes
 * from each what it holds of the earlier ones. */
static nf_status straighten(nf_context *context, nf_matrix rough, nf_matrix rows) {
    const int64_t count = rough.rows;
    nf_matrix step;
    double *overlaps;
    NF_TRY(nf_matrix_new(context, count, count, "the singular vectors", &step));
    NF_TRY(nf_gram(context, step, nf_transposed(rough)));
    NF_TRY(nf_matrix_read(context, step, &overlaps));
    for (int64_t i = 0; i < count; i++) {
        double *row = overlaps + i * count;
        for (int64_t j = 0; j < count; j++)
            row[j] = j < i ? -row[j] : j == i ? (3 - row[j]) / 2 : 0;
    }
    NF_TRY(nf_matrix_export(context, step, nf_dense(overlaps, NF_FLOAT64, NF_CPU, count, count)));
    return nf_multiply(context, rows, step, rough);
}

/* u = A v / s, which is off by eps times the spread of the squares. */
static nf_status find_left(nf_context *context, nf_matrix tall, const double *values,
                           nf_matrix left, nf_matrix right) {
    static const double HARMLESS_SPREAD = 2;
    const int64_t count = right.rows;
    double *inverses;
    nf_matrix weights, rough;
    NF_TRY(nf_doubles(context, count, &inverses));
    for (int64_t at = 0; at < count; at++) inverses[at] = 1 / values[at];
    right.by_row = true;
    NF_TRY(nf_share(context, inverses, count, &right.factor));
    NF_TRY(nf_matrix_new(context, count, count, "the singular vectors", &weights));
    NF_TRY(nf_matrix_copy(context, weights, 1, right));
    if (values[0] <= HARMLESS_SPREAD * values[count - 1])
        return nf_multiply(context, left, weights, nf_transposed(tall));
    NF_TRY(nf_matrix_new(context, count, tall.rows, "the singular vectors", &rough));
    NF_TRY(nf_multiply(context, rough, weights, nf_transposed(tall)));
    return straighten(context, rough, left);
}

/* As nf_singular, unless the columns are graded or nearly dependent. */
static nf_status try_gram(nf_context *context, nf_solver_options options, nf_matrix tall,
                          double *values, nf_matrix left, nf_matrix right, bool *found) {
    static const double SMALL_SHARE = 0.1;
    const int64_t count = tall.columns;
    nf_matrix gram;
    bool graded;
    NF_TRY(nf_matrix_new(context, count, count, "the Gram matrix", &gram));
    NF_TRY(nf_gram(context, gram, tall));
    NF_TRY(nf_is_graded(context, gram, &graded));
    if (graded) return NF_OK;
    NF_TRY(nf_eigen(context, options, gram, values, right));
    if (!nf_can_refine(values[count - 1], values[0])) return NF_OK;
    NF_TRY(nf_refine_small(context, &(nf_refining){tall, NULL, options, SMALL_SHARE, values, right},
                           found));
    for (int64_t at = 0; at < count; at++) values[at] = sqrt(values[at]);
    return *found && left.data ? find_left(context, tall, values, left, right) : NF_OK;
}

/* Clears `*alike` if scaling the columns could gain much in the condition number. */
static nf_status compare_columns(nf_context *context, nf_matrix matrix, bool *alike) {
    static const double HARMLESS_SPREAD = 8;
    double least = INFINITY, most = 0;
    nf_stats *tallies;
    NF_TRY(nf_column_stats(context, matrix, &tallies));
    for (int64_t at = 0; at < matrix.columns; at++) {
        least = fmin(least, tallies[at].largest);
        most = fmax(most, tallies[at].largest);
    }
    *alike &= most <= HARMLESS_SPREAD * least;
    return NF_OK;
}

/* Where neither rows nor columns are graded, a direct solve is about as accurate as Jacobi. */
static nf_status decompose(nf_context *context, nf_solver_options options, nf_matrix tall,
                           double *values, nf_matrix left, nf_matrix right) {
    if (options.solver != NF_SOLVER_AUTO)
        return nf_singular(context, options, tall, values, left, right);
    const nf_scope scope = nf_scope_open(context);
    bool direct = nf_linalg(context)->direct_svd_is_faster(tall.rows, tall.columns), found = false;
    if (direct) NF_TRY(compare_columns(context, tall, &direct));
    if (direct) NF_TRY(compare_columns(context, nf_transposed(tall), &direct));
    if (!direct || tall.rows >= 2 * tall.columns)
        NF_TRY(try_gram(context, options, tall, values, left, right, &found));
    nf_scope_close(context, scope);
    if (direct) options.solver = NF_SOLVER_DIRECT;
    return found ? NF_OK : nf_singular(context, options, tall, values, left, right);
}

static nf_status solve(nf_context *context, const nf_array *A, nf_solver_options options,
                       const nf_array *const *outputs) {
    const nf_array *s = outputs[0], *U = outputs[1], *Vt = outputs[2];
    const bool wide = A->shape[0] < A->shape[1];
    const int64_t length = A->shape[wide], r = A->shape[!wide];
    nf_source source;
    NF_TRY(nf_source_of_table(context, "A", A, &source));
    nf_scaled_matrix input;
    nf_matrix left = {.data = NULL}, right;
    double *values;
    nf_progress_start(context, "sweeps", 0);
    NF_TRY(nf_open_input(context, &source, &input));
    if (wide ? Vt : U) NF_TRY(nf_matrix_new(context, r, length, "the singular vectors", &left));
    NF_TRY(nf_matrix_new(context, r, r, "the singular vectors", &right));
    NF_TRY(nf_doubles(context, r, &values));
    NF_TRY(decompose(context, options, wide ? nf_transposed(input.matrix) : input.matrix, values,
                     left, right));
    NF_TRY(nf_write_values(context, "a singular value", values, input.unit, s));
    if (U) NF_TRY(nf_matrix_export(context, nf_matrix_of(U), nf_transposed(wide ? right : left)));
    return Vt ? nf_matrix_export(context, nf_matrix_of(Vt), wide ? left : right) : NF_OK;
}

static nf_status svd(nf_context *context, const nf_array *A, const nf_solver_options *given,
                     const nf_array *U, const nf_array *s, const nf_array *Vt) {
    nf_solver_options options;
    nf_source source;
    NF_TRY(nf_read_options(context, &nf_solver_table, given, &options));
    nf_array first;
    NF_TRY(nf_first_of_stack(context, A, &first));
    NF_TRY(nf_source_of_table(context, "A", &first, &source));
    const int64_t m = first.shape[0], n = first.shape[1], r = nf_min(m, n);
    if (U) NF_TRY(nf_check_solution(context, "U", U, A, m, r));
    if (Vt) NF_TRY(nf_check_solution(context, "Vt", Vt, A, r, n));
    NF_TRY(nf_check_solution(context, "s", s, A, r, 0));
    if (A->ndim == 3)
        return nf_solve_stack(context, &(nf_stack_call){A, {s, U, Vt}, false, options, solve});
    const double entries = (double)m * (double)n;
    const nf_linalg_work work = {12 * entries * (double)r, r, options.solver,
                                 (3 * entries + 7 * (double)r * (double)r) * sizeof(double)};
    NF_TRY(nf_linalg_choose_device(context, (const nf_array *[]){A, U, s, Vt}, 1, 4, work));
    return solve(context, A, options, (const nf_array *[]){s, U, Vt});
}

nf_status nf_svd(nf_context *context, const nf_array *A, const nf_solver_options *options,
                 const nf_array *U, const nf_array *s, const nf_array *Vt) {
    NF_RETURN_JOB(context, svd(context, A, options, U, s, Vt));
}
