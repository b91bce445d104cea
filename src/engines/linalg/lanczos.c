/* The largest eigenpairs, by block Lanczos with thick restarts (Wu and Simon, 2000) and full
 * reorthogonalisation. The block is at least k wide, so that repeated values are all found. */
#include "core/progress.h"
#include "core/random.h"
#include "engines/linalg/solvers.h"

enum { LEAST_BLOCKS = 6, LEAST_BASIS = 64, NOISE_SHIFTS = 1021 };

typedef struct krylov {
    nf_matrix A;
    nf_matrix scores; /* if A is a table, whose Gram matrix is meant: its product with a block */
    nf_matrix basis, images; /* orthonormal rows, and their products with A */
    nf_matrix next;          /* the block that will extend the basis */
    nf_matrix noise;         /* overlapping random rows; each step takes another stretch of them */
    nf_solver_options small; /* for the projected problem */
    double *values;          /* of that */
    double norm;             /* |A| is at least this */
    int64_t size, steps;
    bool in_single; /* the steps multiply by the table in float32 */
} krylov;

int64_t nf_lanczos_width(int64_t k) {
    return nf_round_up(k + 2 + k / 8, 8);
}

int64_t nf_lanczos_basis_size(int64_t width) {
    return nf_max(LEAST_BLOCKS, LEAST_BASIS / width) * width;
}

static double random_at(uint64_t index) {
    return 2 * nf_random_at(0, index) - 1;
}

static nf_status open_krylov(nf_context *context, int64_t width, krylov *space) {
    const int64_t n = space->A.columns, most = nf_lanczos_basis_size(width);
    NF_TRY(nf_matrix_new(context, most, n, "the Krylov basis", &space->basis));
    NF_TRY(nf_matrix_new(context, most, n, "the Krylov basis", &space->images));
    NF_TRY(nf_matrix_new(context, width, n, "the Krylov basis", &space->next));
    NF_TRY(nf_doubles(context, most, &space->values));
    double *noise;
    const int64_t length = n + width * NOISE_SHIFTS;
    NF_TRY(nf_doubles(context, length, &noise));
    for (int64_t at = 0; at < length; at++) noise[at] = random_at((uint64_t)at);
    NF_TRY(
        nf_matrix_import(context, nf_dense(noise, NF_FLOAT64, NF_CPU, 1, length), &space->noise));
    space->noise.rows = width;
    space->noise.columns = n + NOISE_SHIFTS;
    space->noise.row_step = NOISE_SHIFTS * (int64_t)sizeof *noise;
    return nf_matrix_clear(context, space->next);
}

nf_status nf_project_out(nf_context *context, nf_matrix rows, nf_matrix basis) {
    if (basis.rows == 0) return NF_OK;
    const nf_scope scope = nf_scope_open(context);
    nf_matrix overlaps;
    NF_TRY(nf_matrix_new(context, rows.rows, basis.rows, "the Krylov basis", &overlaps));
    NF_TRY(nf_multiply(context, overlaps, rows, nf_transposed(basis)));
    NF_TRY(nf_multiply_add(context, rows, -1, overlaps, basis));
    nf_scope_close(context, scope);
    return NF_OK;
}

static nf_status apply(nf_context *context, const krylov *space, nf_matrix rows, nf_matrix image) {
    if (!space->scores.data) return nf_multiply(context, image, rows, space->A);
    NF_TRY(nf_multiply(context, space->scores, space->A, nf_transposed(rows)));
    return nf_multiply(context, image, nf_transposed(space->scores), space->A);
}

static nf_status apply_in_single(nf_context *context, const krylov *space, nf_matrix rows,
                                 nf_matrix image) {
    const nf_scope scope = nf_scope_open(context);
    const nf_matrix scores =
        nf_dense(space->scores.data, NF_FLOAT32, NF_CPU, space->A.rows, rows.rows);
    nf_matrix rounded = nf_dense(NULL, NF_FLOAT32, NF_CPU, rows.columns, rows.rows);
    NF_TRY(nf_alloc(context, NF_CPU, rounded.rows, (size_t)rounded.row_step, "the Krylov basis",
                    &rounded.data));
    NF_TRY(nf_matrix_copy(context, rounded, 1, nf_transposed(rows)));
    NF_TRY(nf_multiply_single(context, scores, space->A, rounded));
    NF_TRY(nf_multiply_single(context, nf_transposed(image), nf_transposed(space->A), scores));
    nf_scope_close(context, scope);
    return NF_OK;
}

/* Noise the size of rounding supplies new directions where `next` has none: at the start, and once
 * the basis holds an invariant subspace. Normalising what little is left of a row magnifies its
 * errors, hence the second round. */
static nf_status extend(nf_context *context, krylov *space) {
    static const double ROUGHLY = 1e8, CLOSELY = 2;
    const nf_matrix next = space->next, known = nf_rows(space->basis, 0, space->size);
    const nf_matrix added = nf_rows(space->basis, space->size, next.rows);
    const nf_matrix image = nf_rows(space->images, space->size, next.rows);
    const double level = 4 * NF_ROUNDOFF * space->norm / sqrt((double)next.columns);
    const int64_t shift = space->steps++ % NOISE_SHIFTS;
    NF_TRY(nf_project_out(context, next, known));
    NF_TRY(nf_matrix_add(context, next, level > 0 ? level : 1,
                         nf_part(space->noise, 0, next.rows, shift, next.columns)));
    NF_TRY(nf_project_out(context, next, known));
    NF_TRY(nf_orthonormalize_within(context, ROUGHLY, next, image));
    NF_TRY(nf_project_out(context, image, known));
    NF_TRY(nf_orthonormalize_within(context, CLOSELY, image, added));
    NF_TRY((space->in_single ? apply_in_single : apply)(context, space, added, image));
    space->size += next.rows;
    return nf_matrix_copy(context, next, 1, image);
}

/* Shrinks the basis to its best Ritz vectors. */
static nf_status restart(nf_context *context, krylov *space) {
    const int64_t size = space->size, width = space->next.rows, kept = 2 * width;
    const nf_scope scope = nf_scope_open(context);
    const nf_matrix both[] = {nf_rows(space->basis, 0, size), nf_rows(space->images, 0, size)};
    nf_matrix rotation, projected, rotated;
    NF_TRY(nf_matrix_new(context, size, size, "the projected matrix", &rotation));
    NF_TRY(nf_matrix_new(context, size, size, "the projected matrix", &projected));
    NF_TRY(nf_matrix_new(context, kept, space->A.columns, "the Krylov basis", &rotated));
    NF_TRY(nf_multiply(context, rotation, both[0], nf_transposed(both[1])));
    if (space->in_single) /* only the first block's images may be exact, so they couple it */
        NF_TRY(nf_matrix_copy(context, nf_part(rotation, 0, width, width, size - width), 1,
                              nf_transposed(nf_part(rotation, width, size - width, 0, width))));
    NF_TRY(nf_matrix_symmetrize(context, projected, rotation));
    NF_TRY(nf_eigen(context, space->small, projected, space->values, rotation));
    for (size_t at = 0; at < NF_COUNT_OF(both); at++) {
        NF_TRY(nf_multiply(context, rotated, nf_rows(rotation, 0, kept), both[at]));
        NF_TRY(nf_matrix_copy(context, nf_rows(both[at], 0, kept), 1, rotated));
    }
    space->size = kept;
    space->norm = fmax(space->norm, fmax(space->values[0], -space->values[size - 1]));
    nf_scope_close(context, scope);
    return NF_OK;
}

/* Leaves the first Ritz vectors' residuals in `next`. `worst` is that of the first k, relative to
 * |A|. */
static nf_status find_residuals(nf_context *context, int64_t k, const krylov *space,
                                double *worst) {
    const int64_t width = space->next.rows;
    const nf_scope scope = nf_scope_open(context);
    nf_matrix scaled = nf_rows(space->basis, 0, width);
    scaled.by_row = true;
    NF_TRY(nf_share(context, space->values, width, &scaled.factor));
    NF_TRY(nf_matrix_copy(context, space->next, 1, nf_rows(space->images, 0, width)));
    NF_TRY(nf_matrix_add(context, space->next, -1, scaled));
    NF_TRY(nf_longest_column(context, nf_transposed(nf_rows(space->next, 0, k)), worst));
    if (*worst != 0) *worst /= space->norm;
    nf_scope_close(context, scope);
    return NF_OK;
}

/* Takes up to `steps` and restarts. Near float32's floor, the Ritz vectors' images are taken again
 * in float64. That makes the residual true, and later steps only correct it, so their rounding
 * hardly counts. */
static nf_status run_cycle(nf_context *context, int64_t k, double steps, krylov *space,
                           double *residual) {
    static const double NEAR_FLOOR = 1e-5;
    const int64_t width = space->next.rows;
    for (int step = 0; step < steps && space->size < space->basis.rows; step++)
        NF_TRY(extend(context, space));
    NF_TRY(restart(context, space));
    NF_TRY(find_residuals(context, k, space, residual));
    if (!space->in_single || *residual > NEAR_FLOOR) return NF_OK;
    NF_TRY(
        apply(context, space, nf_rows(space->basis, 0, width), nf_rows(space->images, 0, width)));
    return find_residuals(context, k, space, residual);
}

/* Stops early if the residual stalls. */
static nf_status iterate(nf_context *context, double tol, int64_t k, int64_t *restarts_left,
                         krylov *space, double *residual) {
    enum { PATIENCE = 16, LEAST_GAIN = 4 };
    double milestone = INFINITY;
    for (int waited = 0; (waited < PATIENCE) && *restarts_left > 0; waited++) {
        NF_TRY(run_cycle(context, k, INFINITY, space, residual));
        --*restarts_left;
        if (*residual <= tol) break;
        if (LEAST_GAIN * *residual > milestone) continue;
        milestone = *residual;
        waited = 0;
    }
    return NF_OK;
}

static nf_status solve_whole(nf_context *context, krylov *space) {
    const int64_t n = space->A.rows;
    NF_TRY(nf_matrix_new(context, n, n, "the eigenvectors", &space->basis));
    NF_TRY(nf_doubles(context, n, &space->values));
    return nf_eigen(context, space->small, space->A, space->values, space->basis);
}

/* LAPACK's threads would keep spinning while the next steps need the cores. That costs more than
 * Jacobi does, up to some size. */
static nf_solver_options small_solver(const nf_context *context, int64_t solver, int64_t width) {
    enum { MOST_FOR_JACOBI = 400 };
    const bool by_jacobi = solver == NF_SOLVER_AUTO && context->device == NF_CPU &&
                           nf_lanczos_basis_size(width) <= MOST_FOR_JACOBI;
    return nf_options_for(by_jacobi ? NF_SOLVER_JACOBI : solver);
}

nf_status nf_lanczos(nf_context *context, const nf_largest_options *options, nf_matrix A,
                     double *values, nf_matrix vectors, double *residual) {
    const int64_t k = vectors.rows;
    const nf_scope scope = nf_scope_open(context);
    krylov space;
    /* A tight cluster that is wider than the block stalls it, so then the block doubles. */
    for (int64_t width = nf_lanczos_width(k), restarts_left = options->max_iter;; width *= 2) {
        space = (krylov){.A = A, .small = nf_options_for(options->solver)};
        *residual = 0;
        if (A.rows < 2 * nf_lanczos_basis_size(width)) {
            NF_TRY(solve_whole(context, &space));
            break;
        }
        space.small = small_solver(context, options->solver, width);
        NF_TRY(nf_longest_column(context, A, &space.norm));
        NF_TRY(open_krylov(context, width, &space));
        NF_TRY(iterate(context, options->tol, k, &restarts_left, &space, residual));
        if (*residual <= options->tol || restarts_left <= 0) break;
        nf_scope_close(context, scope);
    }
    memcpy(values, space.values, (size_t)k * sizeof *values);
    NF_TRY(nf_matrix_copy(context, vectors, 1, nf_rows(space.basis, 0, k)));
    nf_scope_close(context, scope);
    return NF_OK;
}

/* The products come in tiles of these widths. Spare rows would cost more than they save. */
int64_t nf_table_lanczos_width(const nf_context *context, int64_t k) {
    return nf_round_up(k, context->device == NF_CUDA ? NF_PANEL : 8);
}

nf_status nf_lanczos_on_table(nf_context *context, const nf_table_lanczos *job, bool *found) {
    const int64_t k = job->vectors.rows, width = nf_table_lanczos_width(context, k),
                  n = job->table.columns;
    const nf_scope scope = nf_scope_open(context);
    krylov space = {.A = job->table,
                    .small = small_solver(context, NF_SOLVER_AUTO, width),
                    .norm = job->trace / (double)n};
    const nf_matrix by_column = job->table.by_row ? nf_transposed(job->table) : job->table;
    space.in_single = nf_sums_in_single(context, &by_column);
    if (!job->is_gram)
        NF_TRY(nf_matrix_new(context, job->table.rows, width, "the Krylov basis", &space.scores));
    NF_TRY(open_krylov(context, width, &space));

    /* The image of a random vector is as long as the root mean square of the values. If that is
     * near their mean, none stands out, and convergence would be slow. */
    static const double LEAST_SPREAD = 2;
    double typical, residual = 1, needed = INFINITY; /* further steps, at the last cycle's pace */
    NF_TRY(extend(context, &space));
    NF_TRY(nf_longest_column(context, nf_transposed(space.next), &typical));
    bool is_hopeful = typical > LEAST_SPREAD * space.norm && isfinite(typical);
    *found = false;
    for (int64_t done = 0; is_hopeful && !*found; done = space.steps) {
        const double before = residual;
        NF_TRY(run_cycle(context, k, needed, &space, &residual));
        *found = residual <= job->tol;
        needed = (double)(space.steps - done) * log(job->tol / residual) / log(residual / before);
        is_hopeful = needed > 0 && (double)space.steps + needed <= (double)job->most_steps;
    }
    if (*found) {
        memcpy(job->values, space.values, (size_t)k * sizeof *job->values);
        NF_TRY(nf_matrix_copy(context, job->vectors, 1, nf_rows(space.basis, 0, k)));
    }
    nf_scope_close(context, scope);
    return NF_OK;
}
