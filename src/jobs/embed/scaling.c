/* Classical MDS (Torgerson, 1952): the largest eigenpairs of B = -J S J / 2, where S holds the
 * squared geodesics and J centres. Landmark MDS (de Silva and Tenenbaum, 2003) does that for the
 * landmarks, and places all series by their columns of S. The geodesics are (landmarks, n), and the
 * axes (dims, n). */
#include "core/progress.h"
#include "jobs/embed/job.h"

/* In units of a power of two that keeps the squares in range. */
static nf_status square(nf_context *context, nf_matrix geodesics, double *unit) {
    /* No geodesic is longer than twice the longest from one series. */
    nf_stats *first;
    NF_TRY(nf_column_stats(context, nf_transposed(nf_rows(geodesics, 0, 1)), &first));
    *unit = nf_unit_for(first->largest);
    nf_matrix scaled = geodesics;
    NF_TRY(nf_matrix_rescale(context, &scaled, *unit));
    return nf_matrix_square(context, geodesics, -0.5, scaled);
}

/* The column means, on the host, and their mean. */
static nf_status find_means(nf_context *context, nf_matrix matrix, double **means,
                            double *overall) {
    nf_stats *columns;
    NF_TRY(nf_column_stats(context, matrix, &columns));
    NF_TRY(nf_doubles(context, matrix.columns, means));
    *overall = 0;
    for (int64_t at = 0; at < matrix.columns; at++) {
        (*means)[at] = columns[at].sum / (double)matrix.rows;
        *overall += (*means)[at] / (double)matrix.columns;
    }
    return NF_OK;
}

/* A path is summed in another order from each end, and the eigensolver stalls on the difference. */
static nf_status symmetrize(nf_context *context, nf_matrix matrix) {
    enum { FEWEST_BANDS = 16 };
    const int64_t n = matrix.rows, band_entries = context->device == NF_CUDA ? 1 << 24 : 1 << 19;
    const int64_t step = nf_max(1, nf_min(n / FEWEST_BANDS, nf_max(NF_PANEL, band_entries / n)));
    const nf_scope scope = nf_scope_open(context);
    nf_matrix buffer;
    NF_TRY(nf_matrix_new(context, step, n, "the scaling", &buffer));
    for (int64_t first = 0; first < n; first += step) {
        const int64_t rows = nf_min(step, n - first), columns = n - first;
        const nf_matrix mean = nf_part(buffer, 0, rows, 0, columns);
        const nf_matrix upper = nf_part(matrix, first, rows, first, columns);
        const nf_matrix lower = nf_part(nf_transposed(matrix), first, rows, first, columns);
        NF_TRY(nf_matrix_copy(context, mean, 0.5, upper));
        NF_TRY(nf_matrix_add(context, mean, 0.5, lower));
        NF_TRY(nf_matrix_copy(context, upper, 1, mean));
        NF_TRY(nf_matrix_copy(context, lower, 1, mean));
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

/* Each entry loses its row's and its column's share at once, so that rounding keeps the symmetry.
 */
static nf_status double_center(nf_context *context, nf_matrix squares) {
    const int64_t n = squares.rows;
    double *shares, *negated, overall;
    NF_TRY(find_means(context, squares, &shares, &overall));
    NF_TRY(nf_doubles(context, n, &negated));
    for (int64_t at = 0; at < n; at++) negated[at] = -(shares[at] -= overall / 2);
    nf_matrix both = nf_dense(NULL, NF_FLOAT64, context->device, n, n);
    both.row_step = sizeof(double);
    both.column_step = 0;
    NF_TRY(nf_share(context, shares, n, &both.data));
    NF_TRY(nf_share(context, negated, n, &both.shift));
    return nf_matrix_add(context, squares, -1, both);
}

static nf_status center_rows(nf_context *context, nf_matrix rows) {
    double *means, unused;
    NF_TRY(find_means(context, nf_transposed(rows), &means, &unused));
    nf_matrix centered = rows;
    centered.by_row = true;
    NF_TRY(nf_share(context, means, rows.rows, &centered.shift));
    return nf_matrix_copy(context, rows, 1, centered);
}

static nf_status find_axes(nf_context *context, const nf_embed_job *job, nf_matrix squares,
                           double *values, nf_matrix axes) {
    static const double FLOAT32_TOLERANCE = 1e-8;
    nf_largest_options options = NF_LARGEST_OPTIONS_INIT;
    if (job->dtype == NF_FLOAT32) options.tol = FLOAT32_TOLERANCE;
    double residual;
    nf_progress_start(context, "sweeps", 0);
    NF_TRY(symmetrize(context, squares));
    NF_TRY(double_center(context, squares));
    NF_TRY(nf_lanczos(context, &options, squares, values, axes, &residual));
    if (residual <= options.tol) return center_rows(context, axes);
    return nf_fail(context, NF_ERROR_VALUE, "the scaling did not converge");
}

/* Values as small as the rounding of the geodesics count as 0. */
static void take_roots(const nf_embed_job *job, double *values) {
    const double noise = (job->dtype == NF_FLOAT32 ? 1e-5 : 1e-12) * values[0];
    for (int64_t at = 0; at < job->options.dims; at++)
        values[at] = values[at] > noise && values[at] > 0 ? sqrt(values[at]) : 0;
}

/* A view of the rows divided by their lengths; those of length 0 become 0. */
static nf_status divide_rows(nf_context *context, const double *lengths, nf_matrix *rows) {
    double *factors;
    NF_TRY(nf_doubles(context, rows->rows, &factors));
    for (int64_t at = 0; at < rows->rows; at++) factors[at] = lengths[at] > 0 ? 1 / lengths[at] : 0;
    rows->by_row = true;
    return nf_share(context, factors, rows->rows, &rows->factor);
}

/* Max-min landmarks lie at the rim, so the map is centred and rotated to the principal axes of all
 * the series. */
static nf_status rotate_to_principal_axes(nf_context *context, const nf_embed_job *job,
                                          nf_matrix map, nf_matrix axes, double *lengths) {
    const int64_t dims = map.rows;
    nf_matrix gram, rotation;
    NF_TRY(nf_matrix_new(context, dims, dims, "the scaling", &gram));
    NF_TRY(nf_matrix_new(context, dims, dims, "the scaling", &rotation));
    NF_TRY(center_rows(context, map));
    NF_TRY(nf_gram(context, gram, nf_transposed(map)));
    NF_TRY(nf_eigen(context, nf_options_for(NF_SOLVER_JACOBI), gram, lengths, rotation));
    take_roots(job, lengths);
    NF_TRY(divide_rows(context, lengths, &rotation));
    return nf_multiply(context, axes, rotation, map);
}

static nf_status landmark_mds(nf_context *context, const nf_embed_job *job, nf_matrix axes,
                              double *lengths) {
    nf_matrix squares = job->geodesics, landmark_squares, landmark_axes, map;
    NF_TRY(nf_matrix_new(context, squares.rows, squares.rows, "the landmarks", &landmark_squares));
    NF_TRY(nf_matrix_new(context, axes.rows, squares.rows, "the scaling", &landmark_axes));
    NF_TRY(nf_matrix_new(context, axes.rows, job->n, "the map", &map));
    NF_TRY(nf_matrix_gather(context, landmark_squares, squares, NULL, job->landmarks));
    NF_TRY(find_axes(context, job, landmark_squares, lengths, landmark_axes));
    take_roots(job, lengths);
    NF_TRY(divide_rows(context, lengths, &landmark_axes));
    NF_TRY(nf_multiply(context, map, landmark_axes, squares));
    return rotate_to_principal_axes(context, job, map, axes, lengths);
}

static nf_status classical_mds(nf_context *context, const nf_embed_job *job, nf_matrix axes,
                               double *lengths) {
    NF_TRY(find_axes(context, job, job->geodesics, lengths, axes));
    take_roots(job, lengths);
    return NF_OK;
}

nf_status nf_embed_scale(nf_context *context, const nf_embed_job *job, nf_matrix axes,
                         double *lengths) {
    const nf_scope scope = nf_scope_open(context);
    double unit;
    NF_TRY(square(context, job->geodesics, &unit));
    NF_TRY((job->landmarks ? landmark_mds : classical_mds)(context, job, axes, lengths));
    for (int64_t at = 0; at < axes.rows; at++) lengths[at] /= unit;
    nf_scope_close(context, scope);
    return NF_OK;
}
