/* Blocked Householder QR, in compact WY form. The vectors are rows, so that they are contiguous. */
#include "core/progress.h"
#include "engines/linalg/solvers.h"

typedef struct reflections {
    nf_matrix V;       /* the panels' vectors, each from its diagonal on */
    nf_matrix F;       /* their triangular factors, one below the other */
    nf_matrix scratch; /* two products of NF_PANEL columns */
} reflections;

static nf_matrix panel_vectors(const reflections *all, int64_t first) {
    return nf_part(all->V, first, nf_min(NF_PANEL, all->V.rows - first), first,
                   all->V.columns - first);
}

/* rows -= rows V^T F V */
static nf_status reflect(nf_context *context, const reflections *all, nf_matrix rows, nf_matrix V,
                         nf_matrix F) {
    const nf_matrix overlaps = nf_part(all->scratch, 0, rows.rows, 0, V.rows);
    const nf_matrix weights = nf_part(all->scratch, 0, rows.rows, NF_PANEL, V.rows);
    NF_TRY(nf_multiply(context, overlaps, rows, nf_transposed(V)));
    NF_TRY(nf_multiply(context, weights, overlaps, F));
    NF_TRY(nf_multiply_add(context, rows, -1, weights, V));
    return nf_progress_add(context, 0, 0);
}

static nf_status factorize(nf_context *context, nf_matrix rows, nf_matrix R, reflections *all) {
    const int64_t count = rows.rows;
    all->V = rows;
    NF_TRY(nf_matrix_new(context, count, NF_PANEL, "QR", &all->F));
    NF_TRY(nf_matrix_new(context, count, 2 * NF_PANEL, "QR", &all->scratch));
    NF_TRY(nf_matrix_clear(context, all->F));
    NF_TRY(nf_matrix_clear(context, R));
    for (int64_t first = 0; first < count; first += NF_PANEL) {
        const nf_matrix V = panel_vectors(all, first);
        const int64_t width = V.rows, next = first + width;
        const nf_qr_panel panel = {V, nf_part(R, first, width, first, width),
                                   nf_part(all->F, first, width, 0, width)};
        NF_TRY(nf_linalg(context)->qr_panel(context, &panel));
        if (next == count) break;
        const nf_matrix later = nf_part(rows, next, count - next, first, V.columns);
        NF_TRY(reflect(context, all, later, V, panel.F));
        NF_TRY(nf_matrix_copy(context, nf_part(R, first, width, next, later.rows), 1,
                              nf_rows(nf_transposed(later), 0, width)));
    }
    return NF_OK;
}

nf_status nf_qr_triangle(nf_context *context, nf_matrix rows, nf_matrix R) {
    const nf_scope scope = nf_scope_open(context);
    reflections all;
    NF_TRY(factorize(context, rows, R, &all));
    nf_scope_close(context, scope);
    return NF_OK;
}

/* Reflections may flip a vector's sign. Starting from the signs of R's diagonal restores it. */
static nf_status start_basis(nf_context *context, nf_matrix R, nf_matrix basis) {
    double *signs;
    NF_TRY(nf_matrix_read(context, nf_diagonal(R), &signs));
    for (int64_t at = 0; at < R.rows; at++) signs[at] = signs[at] < 0 ? -1 : 1;
    nf_matrix diagonal;
    NF_TRY(nf_matrix_import(context, nf_dense(signs, NF_FLOAT64, NF_CPU, 1, R.rows), &diagonal));
    NF_TRY(nf_matrix_clear(context, basis));
    return nf_matrix_copy(context, nf_diagonal(basis), 1, diagonal);
}

nf_status nf_orthonormalize(nf_context *context, nf_matrix rows, nf_matrix basis) {
    const int64_t count = rows.rows;
    const nf_scope scope = nf_scope_open(context);
    reflections all;
    nf_matrix R;
    NF_TRY(nf_matrix_new(context, count, count, "QR", &R));
    NF_TRY(factorize(context, rows, R, &all));
    NF_TRY(start_basis(context, R, basis));
    for (int64_t first = (count - 1) / NF_PANEL * NF_PANEL; first >= 0; first -= NF_PANEL) {
        const nf_matrix V = panel_vectors(&all, first);
        NF_TRY(reflect(context, &all, nf_part(basis, first, count - first, first, V.columns), V,
                       nf_transposed(nf_part(all.F, first, V.rows, 0, V.rows))));
    }
    nf_scope_close(context, scope);
    return NF_OK;
}
