/* The leading eigenpairs for PCA. Routes are tried from the fastest on, until one is known to have
 * kept the requested values accurate:
 *
 *   0. For few components: Lanczos on the table itself, or a Gram matrix in float32.
 *   1. The Gram matrix, by Lanczos or directly. Errors scale with the largest value.
 *      So Lanczos may run again, without the components that it has found.
 *   2. The Gram matrix, by Jacobi. Errors scale with the columns that make up each vector.
 *   3. Refining the small pairs of either. That halves the digits lost, if they are not too many.
 *   4. TSQR of the table, then the singular values of R. That always halves them. */
#include <inttypes.h>

#include "core/progress.h"
#include "core/trace.h"
#include "jobs/pca/pca.h"

/* Errors are about eps times a reference size. A value passes if it has this share of that size. */
static const double DOUBLE_SHARE = 1e-3, SINGLE_SHARE = 1e-8;

/* A deviation within this share of its reference size cannot be told from rounding. */
static const double DOUBLE_NOISE = 5e-14, SINGLE_NOISE = 2.4e-7;

/* Of a residual of Lanczos, relative to the largest value. */
static const double DOUBLE_TOL = 1e-12, SINGLE_TOL = 1e-9;

typedef struct search {
    const nf_spectrum_request *request;
    nf_matrix gram;
    nf_matrix vectors;    /* those found so far */
    const nf_matrix *low; /* the request's, if the route in use needs it */
    double *values;
    double *squares; /* the diagonal of the Gram matrix */
    double total;
    int64_t rank; /* at most */
} search;

/* From the squares. */
static nf_status find_total(nf_context *context, search *state) {
    state->total = 0;
    state->rank = 0;
    for (int64_t at = 0; at < state->request->tall.columns; at++) {
        state->total += state->squares[at];
        state->rank += state->squares[at] > 0;
    }
    state->rank = nf_min(state->rank, state->request->most_rank);
    nf_progress_start(context, "sweeps", 0);
    if (isfinite(state->total)) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "the values of {X} are too far apart for float64");
}

static nf_status form_gram(nf_context *context, search *state) {
    const int64_t size = state->request->tall.columns;
    if (!state->gram.data)
        NF_TRY(nf_matrix_new(context, size, size, "the covariance", &state->gram));
    NF_TRY(state->request->passes->gram(context, state->request->tall, state->low, state->gram));
    NF_TRY(nf_matrix_read(context, nf_diagonal(state->gram), &state->squares));
    return find_total(context, state);
}

/* Summing from the smallest value up lets a `retain` of 1 keep all that are not 0. */
static int64_t count_wanted(const search *state, const double *descending) {
    static const double ROUNDING = 1e-14;
    const nf_spectrum_request *request = state->request;
    if (request->k > 0) return request->k;
    const double spare = request->retain == 1 ? 0 : (1 - request->retain + ROUNDING) * state->total;
    int64_t count = nf_max(state->rank, 1);
    for (double dropped = 0; count > 1; count--) {
        dropped += fmax(descending[count - 1], 0);
        if (dropped > spare) break;
    }
    return count;
}

static double needed_share(const search *state) {
    return state->request->single ? SINGLE_SHARE : DOUBLE_SHARE;
}

static double least_wanted(const search *state) {
    static const double NEARLY_ALL = 1 - 1e-9;
    if (state->rank == 0) return INFINITY;
    const int64_t count = state->request->retain > NEARLY_ALL
                              ? state->rank
                              : nf_min(state->rank, count_wanted(state, state->values));
    return state->values[count - 1];
}

/* The largest reference size under which that value passes. */
static double tolerable_reference(const search *state) {
    return least_wanted(state) / needed_share(state);
}

/* For each vector v, the sum of v[i]^2 weights[i], as `squares` of its statistics. */
static nf_status weigh_vectors(nf_context *context, const search *state, const double *weights,
                               nf_stats **sums) {
    nf_matrix weighted = state->vectors;
    double *roots;
    NF_TRY(nf_doubles(context, weighted.columns, &roots));
    for (int64_t at = 0; at < weighted.columns; at++) roots[at] = sqrt(weights[at]);
    NF_TRY(nf_share(context, roots, weighted.columns, &weighted.factor));
    return nf_column_stats(context, nf_transposed(weighted), sums);
}

/* Whether a residual that is small beside the largest value is small beside each one wanted. */
static bool are_alike_in_size(const search *state) {
    return state->values[0] * DOUBLE_SHARE <= least_wanted(state);
}

enum { LEAST_STEPS = 16, WIDTH_OF_A_READ = 16 }; /* of nf_lanczos_on_table */

/* A step reads the table twice, and has 4 width / size of the Gram matrix's arithmetic. */
static nf_status try_without_gram(nf_context *context, search *state, bool *accurate) {
    const nf_spectrum_request *request = state->request;
    const nf_matrix tall = request->tall;
    const int64_t width = nf_table_lanczos_width(context, request->k);
    const int64_t steps = tall.columns / (4 * nf_max(width, WIDTH_OF_A_READ));
    const double bytes = (double)(width * (tall.rows + 20 * tall.columns)) * sizeof(double);
    *accurate = false;
    if (request->options.solver != NF_SOLVER_AUTO || request->k == 0 || steps < LEAST_STEPS ||
        request->passes->remote || state->low || tall.device != context->device ||
        !nf_is_real(tall.dtype) || !nf_memory_fits(context, context->device, 2 * bytes))
        return NF_OK;
    nf_stats *columns;
    NF_TRY(nf_table_stats(context, tall, &columns));
    NF_TRY(nf_doubles(context, tall.columns, &state->squares));
    for (int64_t at = 0; at < tall.columns; at++) state->squares[at] = columns[at].squares;
    NF_TRY(find_total(context, state));
    NF_TRY(nf_matrix_new(context, request->k, tall.columns, "the eigenvectors", &state->vectors));
    const nf_table_lanczos job = {tall,  state->total,  request->single ? SINGLE_TOL : DOUBLE_TOL,
                                  steps, state->values, state->vectors,
                                  false};
    NF_TRY(nf_lanczos_on_table(context, &job, accurate));
    *accurate = *accurate && are_alike_in_size(state);
    nf_trace("Lanczos on the table", *accurate);
    return NF_OK;
}

/* Keeps the pairs that pass, and finds the others anew in what those leave of the table. A kept
 * pair with value v and residual r adds r^2 / v to them. Each round reads the table, which on a
 * very long one costs more than the other routes. */
static nf_status try_deflating(nf_context *context, search *state,
                               const nf_largest_options *options, double residual, bool *accurate) {
    enum { MOST_ROWS_PER_COLUMN = 32 };
    const nf_spectrum_request *request = state->request;
    const nf_matrix tall = request->tall;
    double *values = state->values, error = 0;
    if (context->device != NF_CPU || request->passes->remote || request->k > state->rank ||
        tall.rows > MOST_ROWS_PER_COLUMN * tall.columns ||
        !nf_memory_fits(context, NF_CPU,
                        4 * (double)(tall.columns * tall.columns) * sizeof(double)))
        return NF_OK;
    const nf_scope scope = nf_scope_open(context);
    nf_matrix gram;
    NF_TRY(nf_matrix_new(context, tall.columns, tall.columns, "the covariance", &gram));
    for (int64_t kept = 0;
         !*accurate && residual <= options->tol && nf_can_refine(least_wanted(state), values[0]);) {
        const double largest = values[kept];
        while (kept < request->k - 1 && values[kept] >= DOUBLE_SHARE * largest) kept++;
        error += pow(residual * largest, 2) / values[kept - 1];
        if (error > NF_ROUNDOFF * tolerable_reference(state)) break;
        const nf_matrix known = nf_rows(state->vectors, 0, kept),
                        rest = nf_rows(state->vectors, kept, request->k - kept);
        NF_TRY(nf_table_gram_without(context, tall, request->low, known, gram));
        nf_progress_start(context, "sweeps", 0);
        NF_TRY(nf_lanczos(context, options, gram, values + kept, rest, &residual));
        NF_TRY(nf_project_out(context, rest, known));
        *accurate = residual <= options->tol && values[kept] <= tolerable_reference(state) &&
                    nf_can_refine(least_wanted(state), values[0]);
    }
    nf_scope_close(context, scope);
    if (*accurate) state->low = request->low;
    nf_trace("deflation", *accurate);
    return NF_OK;
}

/* Lanczos is tried where the matrix is many blocks wide, and gives up once it has cost about as
 * much as finding all pairs. Its short steps leave a GPU idle, so there it pays later. */
static nf_status try_lanczos(nf_context *context, search *state, bool *found) {
    static const struct {
        int64_t least_size, least_widths, widths_per_restart;
    } limits[] = {[NF_CPU] = {512, 24, 2}, [NF_CUDA] = {2048, 96, 32}};
    const nf_spectrum_request *request = state->request;
    const int64_t size = state->gram.rows, widths = size / nf_lanczos_width(request->k);
    *found = false;
    if (request->options.solver != NF_SOLVER_AUTO || request->k == 0 ||
        size < limits[context->device].least_size || widths < limits[context->device].least_widths)
        return NF_OK;
    nf_largest_options options = NF_LARGEST_OPTIONS_INIT;
    options.max_iter = widths / limits[context->device].widths_per_restart;
    if (request->single) options.tol = SINGLE_TOL;
    double residual;
    NF_TRY(nf_matrix_new(context, request->k, size, "the eigenvectors", &state->vectors));
    NF_TRY(nf_lanczos(context, &options, state->gram, state->values, state->vectors, &residual));
    if (!(residual <= options.tol)) return NF_OK;
    if (request->single && !are_alike_in_size(state)) {
        options.tol = DOUBLE_TOL;
        NF_TRY(
            nf_lanczos(context, &options, state->gram, state->values, state->vectors, &residual));
        if (!(residual <= options.tol)) return NF_OK;
    }
    *found = state->values[0] <= tolerable_reference(state);
    return *found ? NF_OK : try_deflating(context, state, &options, residual, found);
}

static nf_status make_room_for_all(nf_context *context, search *state) {
    const int64_t size = state->gram.rows;
    if (state->vectors.rows == size) return NF_OK;
    return nf_matrix_new(context, size, size, "the eigenvectors", &state->vectors);
}

/* Whether the values of a direct solve show that no column is small enough for Jacobi to pass. */
static bool jacobi_cannot_pass(const search *state) {
    const double error = (double)state->gram.rows * NF_ROUNDOFF * state->values[0];
    const double tolerable = (least_wanted(state) + error) / needed_share(state);
    for (int64_t at = 0; at < state->gram.rows; at++)
        if (state->squares[at] > 0 && state->squares[at] <= tolerable) return false;
    return true;
}

static nf_status try_fastest(nf_context *context, search *state, bool *accurate, bool *by_jacobi) {
    const int32_t solver = state->request->options.solver;
    NF_TRY(try_lanczos(context, state, accurate));
    *by_jacobi = !*accurate && solver != NF_SOLVER_DIRECT;
    if (*accurate || solver == NF_SOLVER_JACOBI ||
        (solver == NF_SOLVER_AUTO &&
         !nf_linalg(context)->direct_is_faster(context, state->gram.rows)))
        return NF_OK;
    bool graded = false;
    if (solver == NF_SOLVER_AUTO && state->gram.rows <= NF_CHEAP_FOR_JACOBI)
        NF_TRY(nf_is_graded(context, state->gram, &graded));
    if (graded) return NF_OK;
    NF_TRY(make_room_for_all(context, state));
    NF_TRY(nf_eigen_direct(context, solver, state->gram, state->values, state->vectors));
    *accurate = state->values[0] <= tolerable_reference(state);
    *by_jacobi = *by_jacobi && !*accurate && !jacobi_cannot_pass(state);
    return NF_OK;
}

/* To float32's tolerance this needs no LAPACK, whose threads would spin while the scores are found.
 */
static nf_status try_short_lanczos(nf_context *context, search *state, bool *found) {
    const int64_t k = state->request->k, size = state->gram.rows;
    const int64_t steps = size / nf_max(nf_table_lanczos_width(context, k), WIDTH_OF_A_READ);
    if (steps < LEAST_STEPS) return NF_OK;
    NF_TRY(nf_matrix_new(context, k, size, "the eigenvectors", &state->vectors));
    const nf_table_lanczos job = {state->gram,   state->total,   SINGLE_TOL, steps,
                                  state->values, state->vectors, true};
    NF_TRY(nf_lanczos_on_table(context, &job, found));
    *found = *found && are_alike_in_size(state);
    return NF_OK;
}

/* Entry (i, j) errs by about float32's rounding of sqrt(g_ii g_jj), and less the more runs it sums.
 * That serves leading values which are not far below the squares of their columns. */
static nf_status try_single_gram(nf_context *context, search *state, bool *accurate) {
    enum { LEAST_SIZE = 96, LEAST_ROWS = 8192, SIZE_PER_COMPONENT = 4 };
    static const double LEAST_SHARE = 1.0 / 16;
    const nf_spectrum_request *request = state->request;
    const int64_t size = request->tall.columns;
    if (request->options.solver != NF_SOLVER_AUTO || request->k == 0 || size < LEAST_SIZE ||
        size < SIZE_PER_COMPONENT * request->k || request->tall.rows < LEAST_ROWS ||
        request->passes->remote || state->low || !nf_sums_in_single(context, &request->tall))
        return NF_OK;
    NF_TRY(nf_matrix_new(context, size, size, "the covariance", &state->gram));
    NF_TRY(nf_table_gram_single(context, request->tall, state->gram));
    NF_TRY(nf_matrix_read(context, nf_diagonal(state->gram), &state->squares));
    for (int64_t at = 0; at < size; at++)
        if (!isfinite(state->squares[at])) return NF_OK;
    bool by_jacobi;
    NF_TRY(find_total(context, state));
    NF_TRY(try_short_lanczos(context, state, accurate));
    if (!*accurate) NF_TRY(try_fastest(context, state, accurate, &by_jacobi));
    if (!*accurate) return NF_OK;
    nf_stats *references;
    NF_TRY(weigh_vectors(context, state, state->squares, &references));
    for (int64_t at = 0; at < request->k; at++)
        *accurate &= state->values[at] > LEAST_SHARE * references[at].squares;
    nf_trace("a Gram matrix in float32", *accurate);
    return NF_OK;
}

/* A value that was lost might belong among the wanted ones, so all are checked. */
static nf_status try_jacobi(nf_context *context, search *state, bool *accurate) {
    bool shifted;
    nf_stats *references;
    NF_TRY(make_room_for_all(context, state));
    NF_TRY(nf_eigen_jacobi(context, state->request->options, state->gram, state->values,
                           state->vectors, &shifted));
    NF_TRY(weigh_vectors(context, state, state->squares, &references));
    const double tolerable = tolerable_reference(state);
    *accurate = !shifted || state->values[0] <= tolerable;
    for (int64_t at = 0; at < state->vectors.rows; at++)
        *accurate &=
            references[at].squares <= fmax(tolerable, state->values[at] / needed_share(state));
    return NF_OK;
}

static nf_status try_refining(nf_context *context, search *state, bool *accurate) {
    const nf_spectrum_request *request = state->request;
    if (request->options.solver != NF_SOLVER_AUTO || request->passes->remote ||
        !nf_can_refine(least_wanted(state), state->values[0]))
        return NF_OK;
    state->low = request->low;
    const nf_refining job = {request->tall, state->low,    request->options,
                             DOUBLE_SHARE,  state->values, state->vectors};
    return nf_refine_small(context, &job, accurate);
}

/* The eigenvectors for a wide table say how to mix its rows into the components. */
static nf_status widen(nf_context *context, const search *state, nf_matrix *vectors) {
    const nf_matrix tall = state->request->tall, weights = *vectors;
    nf_matrix sums;
    NF_TRY(nf_matrix_new(context, weights.rows, tall.rows, "the components", vectors));
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_matrix_new(context, weights.rows, tall.rows, "the components", &sums));
    NF_TRY(state->request->passes->combine(context, tall, state->low, weights, sums));
    NF_TRY(nf_orthonormalize(context, sums, *vectors));
    nf_scope_close(context, scope);
    return NF_OK;
}

/* QR of a wide table's unsorted columns has errors that scale with the largest. They swamp a small
 * component which is made up of far smaller ones. */
static nf_status refuse_inaccurate(nf_context *context, const search *state, const double *squares,
                                   const nf_stats *references) {
    static const double LEAST_VALUE = 1e-20, LEAST_COLUMNS = 1e-8;
    double largest = 0;
    for (int64_t at = 0; at < state->request->tall.rows; at++)
        if (squares[at] > largest) largest = squares[at];
    const int64_t wanted = nf_min(count_wanted(state, state->values), state->rank);
    for (int64_t at = 1; at < wanted; at++)
        if (state->values[at] > 0 && state->values[at] < LEAST_VALUE * state->values[0] &&
            references[at].squares < LEAST_COLUMNS * largest)
            return nf_fail(
                context, NF_ERROR_VALUE,
                "the columns of {X} differ so much in scale that component %" PRId64
                " needs five copies of {X} in one machine's memory; give `scale=True`, or "
                "`k=%" PRId64 "`",
                at, at);
    return NF_OK;
}

/* Zeroes the values that rounding alone could give, judged by the columns of the table that make
 * up each component. */
static nf_status clear_noise(nf_context *context, search *state, bool unsorted) {
    const nf_spectrum_request *request = state->request;
    const double noise = request->single ? SINGLE_NOISE : DOUBLE_NOISE;
    const double everywhere = request->options.solver == NF_SOLVER_DIRECT
                                  ? DOUBLE_NOISE * DOUBLE_NOISE * state->values[0]
                                  : 0;
    double *squares = state->squares;
    nf_stats *columns, *references;
    if (request->transposed) {
        NF_TRY(request->passes->column_stats(context, nf_transposed(request->tall), &columns));
        NF_TRY(nf_doubles(context, request->tall.rows, &squares));
        for (int64_t at = 0; at < request->tall.rows; at++) squares[at] = columns[at].squares;
    }
    NF_TRY(weigh_vectors(context, state, squares, &references));
    for (int64_t at = 0; at < state->vectors.rows; at++)
        if (state->values[at] <= noise * noise * references[at].squares + everywhere)
            state->values[at] = 0;
    return unsorted ? refuse_inaccurate(context, state, squares, references) : NF_OK;
}

/* The columns of a wide table are the rows of `tall`. If their scales differ, QR needs them sorted,
 * which takes all of them at once. */
static nf_status go_through_qr(nf_context *context, search *state) {
    const nf_spectrum_request *request = state->request;
    const nf_matrix tall = request->tall, none = {.data = NULL};
    NF_TRY(make_room_for_all(context, state));
    const bool whole =
        request->transposed && !request->passes->remote &&
        nf_memory_fits(context, context->device,
                       5 * (double)tall.rows * (double)tall.columns * sizeof(double));
    const nf_scope scope = nf_scope_open(context);
    nf_matrix factor = state->gram;
    state->low = request->low;
    NF_TRY(whole ? nf_table_block(context, tall, state->low, 0, tall.rows, &factor)
                 : request->passes->triangle(context, tall, state->low, factor));
    nf_progress_start(context, "sweeps", 0);
    NF_TRY(nf_singular(context, request->options, factor, state->values, none, state->vectors));
    for (int64_t at = 0; at < tall.columns; at++) state->values[at] *= state->values[at];
    nf_scope_close(context, scope);
    if (request->transposed) {
        if (!whole && request->k > 0) state->vectors.rows = request->k;
        NF_TRY(widen(context, state, &state->vectors));
    }
    return clear_noise(context, state, request->transposed && !whole);
}

static nf_status keep_wanted(nf_context *context, const search *state, nf_spectrum *spectrum) {
    const int64_t found = state->vectors.rows;
    int64_t *order;
    NF_TRY(nf_order_descending(context, state->values, found, &order));
    NF_TRY(nf_doubles(context, found, &spectrum->values));
    for (int64_t at = 0; at < found; at++)
        spectrum->values[at] = at < state->rank ? fmax(state->values[order[at]], 0) : 0;
    spectrum->total = state->total;
    NF_TRY(nf_matrix_new(context, count_wanted(state, spectrum->values), state->vectors.columns,
                         "the components", &spectrum->vectors));
    return nf_matrix_gather(context, spectrum->vectors, state->vectors, order, NULL);
}

nf_status nf_find_spectrum(nf_context *context, const nf_spectrum_request *request,
                           nf_spectrum *spectrum) {
    search state = {.request = request, .low = request->low_matters ? request->low : NULL};
    bool accurate, by_jacobi = false;
    NF_TRY(nf_doubles(context, request->tall.columns, &state.values));
    NF_TRY(try_without_gram(context, &state, &accurate));
    if (!accurate) NF_TRY(try_single_gram(context, &state, &accurate));
    if (!accurate) NF_TRY(form_gram(context, &state));
    if (!accurate) NF_TRY(try_fastest(context, &state, &accurate, &by_jacobi));
    if (by_jacobi) NF_TRY(try_jacobi(context, &state, &accurate));
    if (!accurate) NF_TRY(try_refining(context, &state, &accurate));
    if (!accurate) NF_TRY(go_through_qr(context, &state));
    NF_TRY(keep_wanted(context, &state, spectrum));
    return accurate && request->transposed ? widen(context, &state, &spectrum->vectors) : NF_OK;
}
