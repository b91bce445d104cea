/* One-sided block Jacobi (Hestenes, 1958), on the rows of a pivoted triangular factor (Veselic and
 * Hari, 1989). Rotations mix rows, so each column is perturbed only relative to its own norm, which
 * keeps small values accurate. They need not be accumulated: the rows become the vectors. */

#include "core/progress.h"
#include "engines/linalg/formula.h"
#include "engines/linalg/solvers.h"

/* The rows from the longest down, followed by the padding. */
typedef struct ranking {
    double *squares; /* by row */
    int64_t *order;
    int64_t live; /* rows that are not zero */
    int latest;   /* the last sweep that needed another after it */
} ranking;

/* The row after the padding holds the number of that sweep. It comes back with the
 * rows' norms, which makes one round trip a sweep. */
static int64_t status_row(int64_t n) {
    return nf_round_up(n, NF_PAIR);
}

nf_status nf_jacobi_matrix(nf_context *context, int64_t n, nf_matrix *rows) {
    /* An odd number of grains spreads a column over the cache's sets. */
    const int64_t pitch = (nf_ceil_div(n, NF_ROW_GRAIN) | 1) * NF_ROW_GRAIN;
    nf_matrix padded;
    NF_TRY(nf_matrix_new(context, status_row(n) + 1, pitch, "Jacobi's matrix", &padded));
    *rows = nf_part(padded, 0, n, 0, n);
    return nf_matrix_clear(context, padded);
}

static nf_status rank_rows(nf_context *context, nf_matrix rows, ranking *ranked) {
    const int64_t padded = status_row(rows.rows);
    nf_stats *stats;
    NF_TRY(nf_column_stats(context, nf_transposed(nf_rows(rows, 0, padded + 1)), &stats));
    NF_TRY(nf_doubles(context, padded, &ranked->squares));
    ranked->latest = (int)stats[padded].largest;
    ranked->live = 0;
    for (int64_t at = 0; at < padded; at++) {
        const bool live = stats[at].squares > NF_NEGLIGIBLE_SQUARES;
        ranked->squares[at] = live ? stats[at].squares : 0;
        ranked->live += live;
    }
    return nf_order_descending(context, ranked->squares, padded, &ranked->order);
}

static nf_status rotate_directly(nf_context *context, nf_matrix band) {
    const nf_scope scope = nf_scope_open(context);
    nf_matrix rotation, before;
    double *values;
    NF_TRY(nf_matrix_new(context, band.rows, band.rows, "a rotation", &rotation));
    NF_TRY(nf_doubles(context, band.rows, &values));
    NF_TRY(nf_gram(context, rotation, nf_transposed(band)));
    bool sound;
    NF_TRY(nf_linalg(context)->quick_eigen(context, rotation, values, &sound));
    if (sound) {
        NF_TRY(nf_matrix_new(context, band.rows, band.columns, "a rotation", &before));
        NF_TRY(nf_matrix_copy(context, before, 1, band));
        NF_TRY(nf_multiply(context, band, rotation, before));
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

/* A direct solver does most of the rotating, and the sweeps finish it. It would lose the accuracy
 * of rows far shorter than the longest, so it takes them in bands of similar norm, which pivoting
 * has made contiguous. */
static nf_status prerotate(nf_context *context, nf_matrix rows) {
    static const double BAND_OF_SQUARES = 1e-10;
    ranking ranked;
    NF_TRY(rank_rows(context, rows, &ranked));
    for (int64_t first = 0, end; first < ranked.live; first = end) {
        const double least = BAND_OF_SQUARES * ranked.squares[first];
        for (end = first + 1; end < ranked.live && ranked.squares[end] > least;) end++;
        if (end - first > 1 && nf_linalg(context)->direct_is_faster(context, end - first))
            NF_TRY(rotate_directly(context, nf_rows(rows, first, end - first)));
    }
    return NF_OK;
}

/* Sorting the rows before each sweep brings close values into one block, which saves sweeps. */
static nf_status sweep_once(nf_context *context, nf_matrix rows, const ranking *ranked,
                            int number) {
    if (ranked->live < 2) return NF_OK;
    nf_sweep sweep = {
        .rows = nf_part(rows, 0, nf_round_up(ranked->live, NF_PAIR), 0,
                        nf_round_up(rows.columns, NF_ROW_GRAIN)),
        .tolerance = fmax(8, sqrt((double)rows.columns)) * NF_ROUNDOFF,
        .latest = nf_matrix_row(&rows, status_row(rows.rows)),
        .number = number,
    };
    NF_TRY(nf_share(context, ranked->order, sweep.rows.rows, &sweep.order));
    return nf_linalg(context)->sweep(context, &sweep);
}

/* Rows of zeros get the directions that the others leave free. */
static nf_status normalize(nf_context *context, nf_matrix rows, const ranking *ranked,
                           double *squares, nf_matrix vectors) {
    const int64_t n = rows.rows;
    double *inverse_norms;
    NF_TRY(nf_doubles(context, n, &inverse_norms));
    for (int64_t at = 0; at < n; at++) {
        squares[at] = ranked->squares[ranked->order[at]];
        inverse_norms[at] = ranked->squares[at] > 0 ? 1 / sqrt(ranked->squares[at]) : 0;
    }
    rows.by_row = true;
    NF_TRY(nf_share(context, inverse_norms, n, &rows.factor));
    if (ranked->live == n) return nf_matrix_gather(context, vectors, rows, ranked->order, NULL);
    nf_matrix sorted;
    NF_TRY(nf_matrix_new(context, n, n, "completing the basis", &sorted));
    NF_TRY(nf_matrix_gather(context, sorted, rows, ranked->order, NULL));
    NF_TRY(nf_orthonormalize(context, sorted, vectors));
    /* QR's copy of the live rows is accurate only relative to their largest entries. */
    return nf_matrix_gather(context, nf_rows(vectors, 0, ranked->live), rows, ranked->order, NULL);
}

nf_status nf_jacobi(nf_context *context, nf_solver_options options, nf_matrix rows, double *squares,
                    nf_matrix vectors) {
    const nf_scope scope = nf_scope_open(context);
    if (options.solver == NF_SOLVER_AUTO) NF_TRY(prerotate(context, rows));
    for (int done = 0;; done++) {
        ranking ranked;
        NF_TRY(rank_rows(context, rows, &ranked));
        const bool converged = ranked.latest < done;
        if (!converged && done == options.max_sweeps) break;
        NF_TRY(converged ? normalize(context, rows, &ranked, squares, vectors)
                         : sweep_once(context, rows, &ranked, done + 1));
        nf_scope_close(context, scope);
        if (converged) return NF_OK;
        NF_TRY(nf_progress_add(context, 0, 1));
    }
    return nf_fail(context, NF_ERROR_VALUE, "Jacobi did not converge in %d sweep%s",
                   options.max_sweeps, options.max_sweeps == 1 ? "" : "s");
}
