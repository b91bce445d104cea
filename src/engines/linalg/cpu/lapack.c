/* LAPACK's dsyevd and dgesdd, the direct solvers. It is loaded on first use. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/foreign.h"
#include "engines/linalg/cpu/ops.h"

/* Its integers have 32 or 64 bits. On a little-endian machine a small int64_t serves as both. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "LAPACK's integers need care here");

typedef struct lapack {
    void (*dsyevd)(const char *job, const char *half, const int64_t *n, double *a,
                   const int64_t *lda, double *w, double *work, const int64_t *work_size,
                   int64_t *integers, const int64_t *integer_count, int64_t *info, size_t, size_t);
    void (*dgesdd)(const char *job, const int64_t *m, const int64_t *n, double *a,
                   const int64_t *lda, double *s, double *u, const int64_t *ldu, double *vt,
                   const int64_t *ldvt, double *work, const int64_t *work_size, int64_t *integers,
                   int64_t *info, size_t);
    bool wide_integers;
    bool tuned; /* on the reference BLAS it is slower than Jacobi */
    bool free_of_openmp;
} lapack;

/* Wheels rename their symbols. Sets the function pointer at `address`, and returns the symbol's
 * suffix, or NULL. */
static const char *find_function(void *library, const char *name, void *address) {
    for (int spelling = 0; spelling < 4; spelling++) {
        const char *prefix = spelling < 2 ? "scipy_" : "", *suffix = spelling % 2 ? "" : "64_";
        char symbol[48];
        (void)snprintf(symbol, sizeof symbol, "%s%s%s", prefix, name, suffix);
        if (nf_library_function(library, symbol, address)) return suffix;
    }
    return NULL;
}

/* NumPy's, as a second copy would bring more threads; or else the system's. dlsym searches all that
 * NumPy's module links, so that module stands for it, and gives `numpy_solver`. */
static bool find(nf_library_path *path, void **numpy_solver) {
    *numpy_solver = NULL;
    if (nf_library_is_named("NEARFAR_LAPACK", path)) return path->text[0] != '\0';
    void *numpy = nf_library_loaded("_umath_linalg.", path) ? dlopen(path->text, RTLD_LAZY) : NULL;
    if (numpy) {
        (void)find_function(numpy, "dsyevd_", numpy_solver);
        (void)dlclose(numpy);
    }
    return *numpy_solver || nf_library_installed("liblapack.so.3", path);
}

bool nf_lapack_find(nf_library_path *path) {
    void *solver;
    Dl_info owner;
    const bool found = find(path, &solver);
    if (!solver || !dladdr(solver, &owner)) return found;
    return snprintf(path->text, sizeof path->text, "%s", owner.dli_fname) < (int)sizeof path->text;
}

/* The library stays loaded: it may have started threads. */
static bool load(lapack *found, nf_library_path *path) {
    enum { BY_OPENMP = 2 };
    void *unused;
    void *library = find(path, &unused) ? dlopen(path->text, RTLD_NOW | RTLD_NODELETE) : NULL;
    if (!library) return false;
    int (*kind_of_threads)(void);
    const bool openblas = find_function(library, "openblas_get_parallel", &kind_of_threads);
    found->free_of_openmp = openblas && kind_of_threads() != BY_OPENMP;
    found->tuned =
        openblas || dlsym(library, "MKL_Get_Version") || dlsym(library, "flexiblas_get_version");
    const char *suffix = find_function(library, "dsyevd_", &found->dsyevd);
    found->wide_integers = suffix && *suffix;
    const bool complete = suffix && find_function(library, "dgesdd_", &found->dgesdd);
    (void)dlclose(library);
    return complete;
}

/* With 32-bit integers, the size of the workspace must fit in one. */
static bool can_index(const lapack *library, int64_t n, int64_t entries) {
    return library->wide_integers || (5 * n * n < INT32_MAX && entries < INT32_MAX);
}

bool nf_lapack_is_faster(int64_t n, int64_t entries) {
    lapack library;
    nf_library_path path;
    return load(&library, &path) && library.tuned && can_index(&library, n, entries);
}

/* Row-major matrices are their own transposes in Fortran's order. */
typedef struct request {
    lapack library;
    nf_matrix matrix;
    double *values, *u, *vt; /* the last two are NULL for eigenvalues */
    double *work;
    int64_t *integers;
    int64_t work_size, integer_count; /* -1 asks for them */
    int64_t info;
} request;

static void call(void *argument) {
    request *solver = argument;
    const int64_t m = solver->matrix.columns, n = solver->matrix.rows;
    double *a = nf_matrix_row(&solver->matrix, 0);
    if (solver->u)
        solver->library.dgesdd("S", &m, &n, a, &m, solver->values, solver->u, &m, solver->vt, &n,
                               solver->work, &solver->work_size, solver->integers, &solver->info,
                               1);
    else
        solver->library.dsyevd("V", "L", &n, a, &n, solver->values, solver->work,
                               &solver->work_size, solver->integers, &solver->integer_count,
                               &solver->info, 1, 1);
}

/* A thread of its own lets a long solve be cancelled. It also suits OpenMP, which ties a team to
 * the calling thread, and hangs if a forked child inherits one. A short solve does without: a new
 * thread can land on a core where one of OpenBLAS's spins. */
static nf_status run(nf_context *context, request *solver) {
    static const double SHORT_VOLUME = 2e8;
    const double n = (double)solver->matrix.rows;
    bool left_behind;
    nf_team_dismiss(context); /* idle members spin too */
    if (!solver->library.free_of_openmp || n * n * (double)solver->matrix.columns > SHORT_VOLUME)
        return nf_run_foreign(context, (nf_foreign_work){call, NULL, free}, solver, sizeof *solver,
                              &left_behind);
    call(solver);
    return nf_progress_add(context, 0, 0);
}

static nf_status solve(nf_context *context, request *solver) {
    const int64_t n = solver->matrix.rows;
    nf_library_path path;
    if (!load(&solver->library, &path))
        return nf_fail(context, NF_ERROR_DEVICE,
                       "{solver} direct needs LAPACK, and %s%s; install OpenBLAS, or give its path "
                       "in NEARFAR_LAPACK",
                       path.text, path.text[0] ? " does not load as one" : "none was found");
    if (!can_index(&solver->library, n, n * solver->matrix.columns))
        return nf_fail(context, NF_ERROR_VALUE,
                       "the matrix is too large for the 32-bit integers of %s", path.text);
    double size = 0;
    int64_t unused = 0;
    request query = *solver;
    query.work = &size;
    query.integers = &unused;
    query.work_size = query.integer_count = -1;
    call(&query);

    const nf_scope scope = nf_scope_open(context);
    solver->work_size = (int64_t)size + 1;
    solver->integer_count = 8 * n + 3;
    NF_TRY(nf_alloc(context, NF_CPU, solver->work_size, sizeof *solver->work, "LAPACK",
                    &solver->work));
    NF_TRY(nf_alloc(context, NF_CPU, solver->integer_count, sizeof(int64_t), "LAPACK",
                    &solver->integers));
    NF_TRY(run(context, solver));
    nf_note_spinning_threads();
    nf_scope_close(context, scope);
    if (solver->info == 0) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "LAPACK did not converge (info %d)", (int)solver->info);
}

nf_status nf_lapack_eigen(nf_context *context, nf_matrix matrix, double *values, bool *sound) {
    *sound = true;
    return solve(context, &(request){.matrix = matrix, .values = values});
}

nf_status nf_lapack_svd(nf_context *context, nf_matrix wide, double *values,
                        nf_matrix short_vectors, nf_matrix long_vectors) {
    return solve(context, &(request){.matrix = wide,
                                     .values = values,
                                     .u = nf_matrix_row(&long_vectors, 0),
                                     .vt = nf_matrix_row(&short_vectors, 0)});
}
