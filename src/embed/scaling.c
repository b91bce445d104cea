/* Classical scaling (Torgerson, 1952): the largest eigenpairs of the doubly centred matrix of
 * -d^2 / 2. */
#include "core/progress.h"
#include "embed/job.h"

/* Residuals, and eigenvalues that count as 0, relative to the largest. Those of float32 lie a
 * little above the rounding of the geodesics, which also leaves them not quite symmetric. */
static double tolerance_of(nf_dtype dtype) {
    return dtype == NF_FLOAT32 ? 1e-6 : 1e-12;
}

/* In units of a power of two that keeps the squares in range. */
static nf_status square(nf_context *context, nf_matrix geodesics, double *unit) {
    /* No geodesic is longer than twice the longest from one series. */
    nf_tally *first;
    NF_TRY(nf_tally_columns(context, nf_transposed(nf_rows(geodesics, 0, 1)), &first));
    *unit = nf_unit_for(first->largest);
    nf_matrix scaled = geodesics;
    NF_TRY(nf_matrix_rescale(context, &scaled, *unit));
    return nf_matrix_square(context, geodesics, -0.5, scaled);
}

/* Of its columns, on the host; and the mean of those. */
static nf_status find_means(nf_context *context, nf_matrix matrix, double **means,
                            double *overall) {
    nf_tally *columns;
    NF_TRY(nf_tally_columns(context, matrix, &columns));
    NF_TRY(nf_doubles(context, matrix.columns, means));
    *overall = 0;
    for (int64_t at = 0; at < matrix.columns; at++) {
        (*means)[at] = columns[at].sum / (double)matrix.rows;
        *overall += (*means)[at] / (double)matrix.columns;
    }
    return NF_OK;
}

/* The rows lose their means in memory, and the columns theirs as they are read. */
static nf_status center(nf_context *context, nf_matrix *squares) {
    const int64_t n = squares->rows;
    double *means, *rest, overall;
    NF_TRY(find_means(context, *squares, &means, &overall));
    nf_matrix by_row = nf_dense(NULL, NF_FLOAT64, context->device, n, n);
    by_row.row_step = sizeof(double);
    by_row.column_step = 0;
    NF_TRY(nf_share(context, means, n, &by_row.data));
    NF_TRY(nf_matrix_add(context, *squares, -1, by_row));
    NF_TRY(nf_doubles(context, n, &rest));
    for (int64_t at = 0; at < n; at++) rest[at] = means[at] - overall;
    return nf_share(context, rest, n, &squares->shift);
}

static nf_status find_axes(nf_context *context, const nf_embed_job *job, nf_matrix centered,
                           double *values, nf_matrix axes) {
    enum { MOST_COPIED = 1024 }; /* smaller matrices may be solved whole, which needs symmetry */
    nf_largest_options options = NF_LARGEST_OPTIONS_INIT;
    options.tol = tolerance_of(job->dtype);
    if (centered.rows <= MOST_COPIED) {
        const nf_matrix given = centered;
        NF_TRY(nf_matrix_new(context, given.rows, given.rows, "the scaling", &centered));
        NF_TRY(nf_matrix_symmetrize(context, centered, given));
        options.tol = tolerance_of(NF_FLOAT64);
    }
    double residual;
    nf_progress_start(context, "sweeps", 0);
    NF_TRY(nf_largest(context, &options, centered, values, axes, &residual));
    if (residual <= options.tol) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "the scaling did not converge");
}

static void take_roots(const nf_embed_job *job, double *values) {
    const double noise = tolerance_of(job->dtype) * values[0];
    for (int64_t at = 0; at < job->options.dims; at++)
        values[at] = values[at] > noise && values[at] > 0 ? sqrt(values[at]) : 0;
}

/* A view of the rows over their lengths; those without one become 0. */
static nf_status divide_rows(nf_context *context, const double *lengths, nf_matrix *rows) {
    double *factors;
    NF_TRY(nf_doubles(context, rows->rows, &factors));
    for (int64_t at = 0; at < rows->rows; at++) factors[at] = lengths[at] > 0 ? 1 / lengths[at] : 0;
    rows->by_row = true;
    return nf_share(context, factors, rows->rows, &rows->factor);
}

/* Landmarks lie at the rim, so the map is moved and turned to the axes of all the series. */
static nf_status turn_to_own_axes(nf_context *context, const nf_embed_job *job, nf_matrix map,
                                  nf_matrix axes, double *lengths) {
    const int64_t dims = map.rows;
    nf_matrix gram, rotation;
    double *means, unused;
    NF_TRY(nf_matrix_new(context, dims, dims, "the scaling", &gram));
    NF_TRY(nf_matrix_new(context, dims, dims, "the scaling", &rotation));
    NF_TRY(find_means(context, nf_transposed(map), &means, &unused));
    map.by_row = true;
    NF_TRY(nf_share(context, means, dims, &map.shift));
    NF_TRY(nf_gram(context, gram, nf_transposed(map)));
    NF_TRY(nf_eigen(context, nf_options_for(NF_SOLVER_JACOBI), gram, lengths, rotation));
    take_roots(job, lengths);
    NF_TRY(divide_rows(context, lengths, &rotation));
    return nf_multiply(context, axes, rotation, map);
}

static nf_status scale_by_landmarks(nf_context *context, const nf_embed_job *job, nf_matrix axes,
                                    double *lengths) {
    nf_matrix squares = job->geodesics, among, own_axes, map;
    NF_TRY(nf_matrix_new(context, squares.rows, squares.rows, "the landmarks", &among));
    NF_TRY(nf_matrix_new(context, axes.rows, squares.rows, "the scaling", &own_axes));
    NF_TRY(nf_matrix_new(context, axes.rows, job->n, "the map", &map));
    NF_TRY(nf_matrix_gather(context, among, squares, NULL, job->landmarks));
    NF_TRY(center(context, &among));
    NF_TRY(find_axes(context, job, among, lengths, own_axes));
    take_roots(job, lengths);
    NF_TRY(divide_rows(context, lengths, &own_axes));
    NF_TRY(nf_multiply(context, map, own_axes, squares));
    return turn_to_own_axes(context, job, map, axes, lengths);
}

static nf_status scale_whole(nf_context *context, const nf_embed_job *job, nf_matrix axes,
                             double *lengths) {
    nf_matrix squares = job->geodesics;
    NF_TRY(center(context, &squares));
    NF_TRY(find_axes(context, job, squares, lengths, axes));
    take_roots(job, lengths);
    return NF_OK;
}

nf_status nf_embed_scale(nf_context *context, const nf_embed_job *job, nf_matrix axes,
                         double *lengths) {
    const nf_scope scope = nf_scope_open(context);
    double unit;
    NF_TRY(square(context, job->geodesics, &unit));
    NF_TRY((job->landmarks ? scale_by_landmarks : scale_whole)(context, job, axes, lengths));
    for (int64_t at = 0; at < axes.rows; at++) lengths[at] /= unit;
    nf_scope_close(context, scope);
    return NF_OK;
}
