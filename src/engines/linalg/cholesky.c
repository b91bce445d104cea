/* Cholesky with diagonal pivoting, for matrices that may be singular or indefinite. */
#include "core/progress.h"
#include "engines/linalg/formula.h"
#include "engines/linalg/solvers.h"

/* A column cannot be a pivot once only this share of its own diagonal entry is left, whatever its
 * scale. */
static const double ROUNDING_LEFT = 8 * NF_ROUNDOFF;

static nf_status start_panels(nf_context *context, nf_cholesky_panel *panel) {
    const int64_t n = panel->rest.rows;
    double *diagonal, *both;
    NF_TRY(nf_matrix_read(context, nf_diagonal(panel->rest), &diagonal));
    NF_TRY(nf_doubles(context, 2 * n, &both));
    for (int64_t at = 0; at < n; at++) {
        both[at] = diagonal[at];
        both[n + at] = fmax(ROUNDING_LEFT * diagonal[at], NF_NEGLIGIBLE_SQUARES);
    }
    NF_TRY(nf_share(context, both, 2 * n, &panel->left));
    panel->least = panel->left + n;
    return nf_alloc(context, context->device, n, sizeof(int64_t), "the pivots", &panel->pivots);
}

/* Puts the columns that are no pivots in the place of the -1s. */
static nf_status complete_order(nf_context *context, int64_t *order, int64_t n, int64_t *rank) {
    bool *taken;
    NF_TRY(nf_alloc_zeros(context, n, sizeof *taken, "the pivots", &taken));
    int64_t next = 0;
    for (; next < n && order[next] >= 0; next++) taken[order[next]] = true;
    *rank = next;
    for (int64_t column = 0; column < n; column++)
        if (!taken[column]) order[next++] = column;
    return NF_OK;
}

nf_status nf_cholesky(nf_context *context, nf_matrix rest, nf_matrix rows, int64_t **order,
                      int64_t *rank) {
    const int64_t n = rest.rows;
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof **order, "the pivots", order));
    const nf_scope scope = nf_scope_open(context);
    nf_cholesky_panel panel = {.rest = rest};
    NF_TRY(start_panels(context, &panel));
    int64_t *pivots = panel.pivots;
    for (int64_t first = 0; first < n; first += NF_PANEL) {
        panel.rows = nf_rows(rows, first, nf_min(NF_PANEL, n - first));
        panel.pivots = pivots + first;
        NF_TRY(nf_linalg(context)->cholesky_panel(context, &panel));
        NF_TRY(nf_gram_add(context, rest, -1, panel.rows));
        NF_TRY(nf_progress_add(context, 0, 0));
    }
    NF_TRY(nf_copy(context, NF_CPU, *order, context->device, pivots, n * (int64_t)sizeof *pivots));
    NF_TRY(complete_order(context, *order, n, rank));
    nf_scope_close(context, scope);
    return NF_OK;
}
