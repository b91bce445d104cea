/* nf_eigh, nf_svd and nf_eigh_largest: values, residuals and orthogonality. */
#include <math.h>
#include <string.h>

#include "core/array.h"
#include "linalg_case.h"

static double norm_of(const linalg_case *of) {
    return of->kind == ALL_ONES ? of->spectrum[0] : 1;
}

/* Also brings the values to the scale of the entries. */
static bool values_agree(const linalg_trial *it, double *values, int64_t count, bool ascending,
                         double allowed) {
    const linalg_case *of = it->of;
    for (int64_t at = 0; at < count; at++) values[at] /= of->size;
    for (int64_t at = 0; at < count; at++) {
        const double *value = values + (ascending ? count - 1 - at : at);
        if (at > 0 && !(*value <= value[ascending ? 1 : -1]))
            return fail(&it->base, "the values are out of order");
        if (of->spectrum &&
            !is_near(it, "value", at, *value, of->spectrum[at], allowed * norm_of(of)))
            return false;
    }
    return true;
}

/* A right[j] = values[j] left[j], for the `count` columns of `left`. */
static bool maps_vectors(const linalg_trial *it, const double *right, int64_t apart, int64_t step,
                         const double *values, const double *left, int64_t count, double allowed) {
    const linalg_case *of = it->of;
    for (int64_t j = 0; j < count; j++) {
        double squares = 0;
        for (int64_t i = 0; i < of->rows; i++) {
            double miss = -values[j] * left[i * count + j];
            for (int64_t at = 0; at < of->columns; at++)
                miss += of->entries[i * of->columns + at] * right[j * apart + at * step];
            squares += miss * miss;
        }
        if (!is_near(it, "residual", j, sqrt(squares), 0, allowed * norm_of(of))) return false;
    }
    return true;
}

static nf_solver_options options_of(const linalg_trial *it) {
    nf_solver_options options = NF_SOLVER_OPTIONS_INIT;
    options.solver = (int32_t)it->of->solver;
    return options;
}

static bool eigenpairs_hold(const linalg_trial *it, output *w, output *V, bool ascending,
                            double allowed) {
    const int64_t n = it->of->rows, k = w->view.shape[0];
    return output_read(it, w) && output_read(it, V) &&
           values_agree(it, w->values, k, ascending, allowed) &&
           is_orthonormal(it, "V^T V", V->values, k, n, 1, k) &&
           maps_vectors(it, V->values, 1, k, w->values, V->values, k, allowed);
}

/* Jacobi's bits depend neither on the threads nor on which outputs are wanted. */
static bool repeats(const linalg_trial *it, const output *first) {
    if (it->of->solver != NF_SOLVER_JACOBI || !one_in(it->base.run, 2)) return true;
    nf_context *context = it->base.on->context;
    const nf_solver_options options = options_of(it);
    output again = output_open(it, it->of->dtype, first->view.shape[0], 0);
    require(context, nf_context_set_threads(context, context->wanted_threads % 3 + 1));
    const nf_status status = it->of->symmetric
                                 ? nf_eigh(context, &it->input, &options, &again.view, NULL)
                                 : nf_svd(context, &it->input, &options, NULL, &again.view, NULL);
    const bool ok =
        succeeded(&it->base, "again", status) && output_read(it, &again) &&
        (memcmp(again.memory.host, first->memory.host, (size_t)again.memory.bytes) == 0 ||
         fail(&it->base, "a second run has other bits"));
    output_close(&again);
    return ok;
}

static bool try_eigh(const linalg_trial *it) {
    const int64_t n = it->of->rows;
    const nf_solver_options options = options_of(it);
    output w = output_open(it, it->of->dtype, n, 0), V = output_open(it, it->of->dtype, n, n);
    const bool ok =
        succeeded(&it->base, "eigh",
                  nf_eigh(it->base.on->context, &it->input, &options, &w.view, &V.view)) &&
        eigenpairs_hold(it, &w, &V, true, it->allowed) && repeats(it, &w);
    output_close(&w);
    output_close(&V);
    return ok;
}

static bool try_svd(const linalg_trial *it) {
    const int64_t m = it->of->rows, n = it->of->columns, r = nf_min(m, n);
    const nf_dtype dtype = it->of->dtype;
    const nf_solver_options options = options_of(it);
    output U = output_open(it, dtype, m, r), s = output_open(it, dtype, r, 0);
    output Vt = output_open(it, dtype, r, n);
    const nf_status status =
        nf_svd(it->base.on->context, &it->input, &options, &U.view, &s.view, &Vt.view);
    const bool ok =
        succeeded(&it->base, "svd", status) && output_read(it, &U) && output_read(it, &s) &&
        output_read(it, &Vt) && values_agree(it, s.values, r, false, it->allowed) &&
        is_orthonormal(it, "U^T U", U.values, r, m, 1, r) &&
        is_orthonormal(it, "Vt V", Vt.values, r, n, n, 1) &&
        maps_vectors(it, Vt.values, n, 1, s.values, U.values, r, it->allowed) && repeats(it, &s);
    output_close(&U);
    output_close(&s);
    output_close(&Vt);
    return ok;
}

/* An output of `count` rows as a stack of as many matrices, or of vectors if `columns` is 0. */
static nf_array as_stack(const output *out, int64_t rows, int64_t columns) {
    const int64_t shape[] = {out->view.shape[0], rows, columns};
    nf_array stack =
        nf_array_of(out->view.data, (nf_dtype)out->view.dtype, 2 + (columns > 0), shape);
    stack.device = out->view.device;
    stack.device_index = out->view.device_index;
    return stack;
}

static bool rows_are_equal(const linalg_trial *it, output *out) {
    const int64_t bytes = out->memory.bytes / out->view.shape[0];
    return output_read(it, out) && (memcmp(out->memory.host, (char *)out->memory.host + bytes,
                                           (size_t)(out->memory.bytes - bytes)) == 0 ||
                                    fail(&it->base, "copies in a stack have other bits"));
}

/* The matrix, repeated by a stride of 0. */
static bool try_stack(const linalg_trial *it) {
    const linalg_case *of = it->of;
    const int64_t m = of->rows, n = of->columns, r = nf_min(m, n);
    const int64_t count =
        m * n < 30 && one_in(it->base.run, 2) ? 1100 : random_between(it->base.run, 3, 11);
    nf_array A = it->input;
    A.ndim = 3;
    memcpy(A.shape, (int64_t[]){count, m, n}, 3 * sizeof *A.shape);
    memcpy(A.strides, (int64_t[]){0, it->input.strides[0], it->input.strides[1]},
           3 * sizeof *A.strides);
    output s = output_open(it, of->dtype, count, r), U = output_open(it, of->dtype, count, m * r);
    output Vt = output_open(it, of->dtype, count, r * n);
    const nf_array values = as_stack(&s, r, 0), left = as_stack(&U, m, r),
                   right = as_stack(&Vt, r, n);
    nf_context *context = it->base.on->context;
    bool ok = succeeded(&it->base, "a stack",
                        of->symmetric ? nf_eigh(context, &A, NULL, &values, &left)
                                      : nf_svd(context, &A, NULL, &left, &values, &right)) &&
              rows_are_equal(it, &s) && rows_are_equal(it, &U) &&
              values_agree(it, s.values, r, of->symmetric, it->allowed) &&
              is_orthonormal(it, "U^T U", U.values, r, m, 1, r);
    if (of->symmetric)
        ok = ok && maps_vectors(it, U.values, 1, r, s.values, U.values, r, it->allowed);
    else
        ok = ok && rows_are_equal(it, &Vt) && is_orthonormal(it, "Vt V", Vt.values, r, n, n, 1) &&
             maps_vectors(it, Vt.values, n, 1, s.values, U.values, r, it->allowed);
    output_close(&s);
    output_close(&U);
    output_close(&Vt);
    return ok;
}

static bool try_largest(const linalg_trial *it) {
    const int64_t n = it->of->rows, k = random_between(it->base.run, 1, nf_min(n, 4 + n / 32));
    nf_largest_options options = NF_LARGEST_OPTIONS_INIT;
    options.solver = it->of->solver;
    output w = output_open(it, it->of->dtype, k, 0), V = output_open(it, it->of->dtype, n, k);
    const nf_status status =
        nf_eigh_largest(it->base.on->context, &it->input, k, &options, &w.view, &V.view);
    const bool ok = succeeded(&it->base, "largest", status) &&
                    eigenpairs_hold(it, &w, &V, false, it->allowed + options.tol);
    output_close(&w);
    output_close(&V);
    return ok;
}

static bool gave_up(const linalg_trial *it, nf_status status) {
    return (status == NF_ERROR_VALUE &&
            strstr(nf_context_error(it->base.on->context), "did not converge")) ||
           fail(&it->base, "no failure to converge was reported");
}

static bool try_too_few_steps(const linalg_trial *it) {
    nf_context *context = it->base.on->context;
    nf_solver_options sweeps = options_of(it);
    nf_largest_options restarts = NF_LARGEST_OPTIONS_INIT;
    sweeps.max_sweeps = 1;
    restarts.max_iter = 1;
    output all = output_open(it, NF_FLOAT64, it->of->rows, 0);
    output one = output_open(it, NF_FLOAT64, 1, 0);
    const bool ok =
        gave_up(it, nf_eigh(context, &it->input, &sweeps, &all.view, NULL)) &&
        gave_up(it, nf_eigh_largest(context, &it->input, 1, &restarts, &one.view, NULL));
    output_close(&all);
    output_close(&one);
    return ok;
}

static linalg_case random_case(checker *run, const char *job, family kind, int64_t rows,
                               int64_t columns) {
    static const nf_solver solvers[] = {NF_SOLVER_JACOBI, NF_SOLVER_JACOBI, NF_SOLVER_JACOBI,
                                        NF_SOLVER_AUTO, NF_SOLVER_DIRECT};
    static const int exponents[] = {0, 0, 0, 25, -25, 900, -900};
    const bool single = one_in(run, 5), symmetric = strcmp(job, "svd") != 0;
    return (linalg_case){.job = job,
                         .kind = kind,
                         .rows = rows,
                         .columns = columns,
                         .symmetric = symmetric,
                         .indefinite = symmetric && one_in(run, 2),
                         .dtype = single ? NF_FLOAT32 : NF_FLOAT64,
                         .solver = RANDOM_OF(run, solvers),
                         .size = ldexp(1, RANDOM_OF(run, exponents) / (single ? 20 : 1))};
}

/* Sizes round the edges of blocks and tiles. */
static void check_family(checker *run, family kind, int64_t most) {
    static const int64_t sizes[] = {1, 2, 3, 5, 16, 17, 31, 32, 33, 47, 64, 65, 97, 129, 145, 161};
    const int64_t n = RANDOM_OF(run, sizes) % most + (most < 100);
    const int64_t other = one_in(run, 4) ? random_between(run, 1000, 2100) : RANDOM_OF(run, sizes);
    const int64_t narrow = other > 1000 ? n % 40 + 1 : n;
    const bool wide = one_in(run, 3);
    try_everywhere(run, random_case(run, "eigh", kind, n, n), try_eigh);
    try_everywhere(run, random_case(run, "svd", kind, wide ? narrow : other, wide ? other : narrow),
                   try_svd);
    const int64_t small = n % 18 + 1;
    try_everywhere(run, random_case(run, "eigh", kind, small, small), try_stack);
    try_everywhere(run, random_case(run, "svd", kind, small, other % 18 + 1), try_stack);
}

void check_linalg(checker *run) {
    enum { ITERATED = 131 }; /* nf_eigh_largest solves smaller matrices whole */
    for (int round = 0; round < (run->quick ? 1 : 6); round++)
        for (int kind = 0; kind < FAMILY_COUNT; kind++) {
            check_family(run, (family)kind, run->quick ? 60 : 200);
            if (run->quick ? kind != LOW_RANK && kind != ALL_ONES : round > 1) continue;
            const int64_t n = round == 0 ? ITERATED : random_between(run, 1, 300);
            try_everywhere(run, random_case(run, "largest", (family)kind, n, n), try_largest);
        }
    try_everywhere(run,
                   (linalg_case){"too few steps", EVEN, ITERATED, ITERATED, .symmetric = true,
                                 .dtype = NF_FLOAT64, .solver = NF_SOLVER_JACOBI, .size = 1},
                   try_too_few_steps);
    if (!run->quick) { /* large enough for the GPU's direct solver, and to share a pair's columns */
        linalg_case large = random_case(run, "eigh", GRADED, 290, 290);
        large.indefinite = false;
        large.solver = NF_SOLVER_AUTO;
        try_everywhere(run, large, try_eigh);
        try_everywhere(run, random_case(run, "svd", EVEN, 300, 273), try_svd);
        /* Rounding spreads each repeated value into a cluster that is wider than the block. */
        try_everywhere(run,
                       (linalg_case){"largest", REPEATED, 230, 230, .symmetric = true,
                                     .dtype = NF_FLOAT32, .size = 1},
                       try_largest);
    }
    check_pca(run);
}
