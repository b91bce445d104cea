/* The caller's matrix: finite, on the device, near 1, and symmetric if it must be. */
#include <inttypes.h>

#include "engines/linalg/formula.h"
#include "engines/linalg/solvers.h"

nf_status nf_open_input(nf_context *context, nf_source *source, nf_scaled_matrix *input) {
    NF_TRY(nf_matrix_import(context, nf_matrix_of(source->array), &input->matrix));
    nf_stats *columns, all = {0, 0, 0};
    NF_TRY(nf_column_stats(context, input->matrix, &columns));
    for (int64_t at = 0; at < input->matrix.columns; at++) nf_stats_merge(&all, columns[at]);
    if (!isfinite(all.sum)) NF_TRY(nf_source_check_values(context, source));
    input->unit = nf_unit_for(all.largest);
    input->magnitude = all.largest * input->unit;
    return nf_matrix_rescale(context, &input->matrix, input->unit);
}

typedef struct symmetry_tolerance {
    nf_symmetry rule;
    double *roots; /* of the sizes of the diagonal */
    double least_root;
} symmetry_tolerance;

static nf_status find_tolerance(nf_context *context, const nf_source *source,
                                const nf_scaled_matrix *input, symmetry_tolerance *allowed) {
    allowed->rule = nf_symmetry_for(source->dtype, input->magnitude);
    allowed->least_root = INFINITY;
    nf_matrix diagonal = nf_diagonal(input->matrix);
    diagonal.factor = NULL;
    NF_TRY(nf_matrix_read(context, diagonal, &allowed->roots));
    for (int64_t at = 0; at < diagonal.columns; at++) {
        allowed->roots[at] = sqrt(fabs(allowed->roots[at]) * input->unit);
        allowed->least_root = fmin(allowed->least_root, allowed->roots[at]);
    }
    return NF_OK;
}

/* `differences` are those of column `column` of A, from row `first` on. */
static nf_status check_column(nf_context *context, nf_matrix A, const symmetry_tolerance *allowed,
                              nf_matrix differences, int64_t first, int64_t column) {
    const nf_scope scope = nf_scope_open(context);
    double *gaps, *entries;
    NF_TRY(nf_matrix_read(context, differences, &gaps));
    NF_TRY(nf_matrix_read(context, nf_part(A, first, differences.rows, column, 1), &entries));
    for (int64_t at = 0; at < differences.rows; at++) {
        const int64_t i = nf_min(first + at, column), j = nf_max(first + at, column);
        if (!nf_halves_agree(allowed->rule, gaps[at], entries[at],
                             allowed->roots[i] * allowed->roots[j]))
            return nf_fail(context, NF_ERROR_VALUE,
                           "A is not symmetric: A[%" PRId64 ", %" PRId64 "] differs from A[%" PRId64
                           ", %" PRId64 "]",
                           i, j, j, i);
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

static nf_status check_symmetry(nf_context *context, const nf_source *source,
                                const nf_scaled_matrix *input, double *worst) {
    const int64_t band_entries = context->device == NF_CUDA ? 1 << 24 : 1 << 19;
    symmetry_tolerance allowed;
    NF_TRY(find_tolerance(context, source, input, &allowed));
    const nf_matrix A = input->matrix;
    const int64_t n = A.rows, step = nf_max(NF_PANEL, band_entries / n);
    *worst = 0;
    for (int64_t first = 0; first < n; first += step) {
        const nf_scope scope = nf_scope_open(context);
        const int64_t rows = nf_min(step, n - first), columns = n - first;
        nf_matrix band;
        nf_stats *stats;
        NF_TRY(nf_matrix_new(context, rows, columns, "checking symmetry", &band));
        NF_TRY(nf_matrix_copy(context, band, 1, nf_part(A, first, rows, first, columns)));
        NF_TRY(nf_matrix_add(context, band, -1,
                             nf_part(nf_transposed(A), first, rows, first, columns)));
        NF_TRY(nf_column_stats(context, band, &stats));
        for (int64_t at = 0; at < columns; at++) {
            const double least_scale = allowed.least_root * allowed.roots[first + at];
            if (!nf_halves_agree(allowed.rule, stats[at].largest, 0, least_scale))
                NF_TRY(check_column(context, A, &allowed, nf_part(band, 0, rows, at, 1), first,
                                    first + at));
            *worst = fmax(*worst, stats[at].largest);
        }
        nf_scope_close(context, scope);
    }
    return NF_OK;
}

nf_status nf_open_symmetric(nf_context *context, nf_source *source, double harmless,
                            nf_scaled_matrix *input) {
    double asymmetry;
    NF_TRY(nf_open_input(context, source, input));
    NF_TRY(check_symmetry(context, source, input, &asymmetry));
    if (asymmetry <= harmless * input->magnitude) return NF_OK;
    const nf_matrix given = input->matrix;
    NF_TRY(nf_matrix_new(context, given.rows, given.rows, "the matrix", &input->matrix));
    return nf_matrix_symmetrize(context, input->matrix, given);
}
