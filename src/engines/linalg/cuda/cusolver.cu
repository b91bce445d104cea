/* cuSOLVER's syevd and gesvd, the direct solvers. It is loaded on first use. Its few functions are
 * declared here, so that building needs none of its files. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include <initializer_list>

#include "core/foreign.h"
#include "engines/linalg/cuda/ops.cuh"

namespace nf::linalg {
namespace {

constexpr int WITH_VECTORS = 1, LOWER_HALF = 0;

/* The context keeps it, as making a handle takes milliseconds. Functions return 0 on success. */
struct cusolver {
    void *handle;
    cudaStream_t stream; /* its own, so that a cancelled call need not wait for it */
    int (*create)(void **handle);
    int (*destroy)(void *handle);
    int (*set_stream)(void *handle, cudaStream_t stream);
    int (*syevd_size)(void *handle, int job, int half, int n, const double *a, int lda,
                      const double *w, int *work_size);
    int (*syevd)(void *handle, int job, int half, int n, double *a, int lda, double *w,
                 double *work, int work_size, int *info);
    int (*gesvd_size)(void *handle, int m, int n, int *work_size);
    int (*gesvd)(void *handle, signed char job_u, signed char job_vt, int m, int n, double *a,
                 int lda, double *s, double *u, int ldu, double *vt, int ldvt, double *work,
                 int work_size, double *unconverged, int *info);
};

void close_cusolver(void *kept) {
    cusolver *library = static_cast<cusolver *>(kept);
    if (library->handle) (void)library->destroy(library->handle);
    if (library->stream) (void)cudaStreamDestroy(library->stream);
    free(library);
}

bool start(cusolver *library) {
    return cudaStreamCreateWithFlags(&library->stream, cudaStreamNonBlocking) == cudaSuccess &&
           library->create(&library->handle) == 0 &&
           library->set_stream(library->handle, library->stream) == 0;
}

bool find_functions(void *file, cusolver *found) {
    return nf_library_function(file, "cusolverDnCreate", &found->create) &&
           nf_library_function(file, "cusolverDnDestroy", &found->destroy) &&
           nf_library_function(file, "cusolverDnSetStream", &found->set_stream) &&
           nf_library_function(file, "cusolverDnDsyevd_bufferSize", &found->syevd_size) &&
           nf_library_function(file, "cusolverDnDsyevd", &found->syevd) &&
           nf_library_function(file, "cusolverDnDgesvd_bufferSize", &found->gesvd_size) &&
           nf_library_function(file, "cusolverDnDgesvd", &found->gesvd);
}

/* NULL if it is missing or does not start. Like the CUDA module, it stays loaded for good. */
cusolver *load(nf_context *context, nf_library_path *path) {
    nf_gpu *gpu = context->gpu;
    if (gpu->kept || !find_cusolver(path)) return static_cast<cusolver *>(gpu->kept);
    void *file = dlopen(path->text, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!file) return nullptr;
    cusolver *library = static_cast<cusolver *>(calloc(1, sizeof(cusolver)));
    if (library && find_functions(file, library) && start(library)) {
        gpu->kept = library;
        gpu->close_kept = close_cusolver;
    } else if (library) {
        close_cusolver(library);
    }
    dlclose(file);
    return static_cast<cusolver *>(gpu->kept);
}

/* Its integers have 32 bits, and the size of the workspace must fit in one. */
bool can_index(int64_t n, int64_t entries) {
    return 4 * n * n < INT32_MAX && 2 * entries < INT32_MAX;
}

nf_status check_status(nf_context *context, int status) {
    if (status == 0) return NF_OK;
    return nf_fail(context, NF_ERROR_DEVICE, "cuSOLVER failed with status %d", status);
}

template <class Solve>
struct solving {
    Solve solve;
    cusolver *library;
    int gpu;
    double *values, *work;
    int work_size, *info;
    int status;
    cudaError_t error;

    static void run(void *argument) {
        solving *call = static_cast<solving *>(argument);
        call->error = cudaSetDevice(call->gpu);
        if (call->error) return;
        call->status =
            call->solve(*call->library, call->values, call->work, call->work_size, call->info);
        call->error = cudaStreamSynchronize(call->library->stream);
    }

    static void discard(void *argument) {
        close_cusolver(static_cast<solving *>(argument)->library);
    }

    static void free_data(void *data) {
        (void)cudaFree(data);
    }
};

/* `size(library, &work_size)` and `solve(library, values, work, work_size, info)` call it. */
template <class Size, class Solve>
nf_status run(nf_context *context, const nf_matrix &matrix, double *values, Size size,
              Solve solve) {
    nf_library_path path = {};
    cusolver *library = load(context, &path);
    if (!library)
        return nf_fail(context, NF_ERROR_DEVICE,
                       "{solver} direct needs cuSOLVER, and %s%s; install it, or give its path in "
                       "NEARFAR_CUSOLVER",
                       path.text, path.text[0] ? " does not start" : "none was found");
    if (!can_index(matrix.rows, matrix.rows * matrix.columns))
        return nf_fail(context, NF_ERROR_VALUE,
                       "the matrix is too large for the 32-bit integers of cuSOLVER");
    const scope held(context);
    using job = solving<Solve>;
    job call = {solve, library, context->gpu_index, nullptr, nullptr, 0, nullptr, 0, cudaSuccess};
    NF_TRY(check_status(context, size(*library, &call.work_size)));
    NF_TRY(allocate(context, call.work_size, "cuSOLVER", &call.work));
    NF_TRY(allocate(context, matrix.rows, "cuSOLVER", &call.values));
    NF_TRY(allocate(context, 1, "cuSOLVER", &call.info));
    NF_TRY(wait(context));
    bool left_behind;
    const nf_status status = nf_run_foreign(context, {job::run, job::discard, job::free_data},
                                            &call, sizeof call, &left_behind);
    if (left_behind) context->gpu->kept = nullptr;
    NF_TRY(status);
    NF_TRY(check_status(context, call.status));
    NF_TRY(check(context, call.error));
    int info;
    NF_TRY(download(context, &info, call.info, 1));
    if (info != 0)
        return nf_fail(context, NF_ERROR_VALUE, "cuSOLVER did not converge (info %d)", info);
    return download(context, values, call.values, matrix.rows);
}

/* Its eigenvectors can fail this where its squares underflow, as for a matrix of ones. */
nf_status has_unit_rows(nf_context *context, const nf_matrix &vectors, bool *unit) {
    const scope held(context);
    const double allowed = 4 * double(vectors.columns + NF_PANEL) * NF_ROUNDOFF;
    const nf_matrix columns = nf_transposed(vectors);
    nf_stats *stats;
    NF_TRY(nf_alloc(context, NF_CPU, vectors.rows, sizeof *stats, "cuSOLVER", &stats));
    NF_TRY(column_stats(context, &columns, stats));
    *unit = true;
    for (int64_t at = 0; at < vectors.rows; at++) *unit &= fabs(stats[at].squares - 1) <= allowed;
    return NF_OK;
}

/* A copy that matches the CUDA libraries in use comes first, then those of pip and conda. */
bool find_version(int version, nf_library_path *path) {
    const auto in = [=](const char *folder) {
        nf_library_path name;
        snprintf(name.text, sizeof name.text, "%slibcusolver.so.%d", folder, version);
        return name;
    };
    if (nf_library_beside("libcublas.so", in("").text, path)) return true;
    for (const char *folder : {"../nvidia/cu13/lib/", "../nvidia/cusolver/lib/", "../../../"})
        if (nf_library_beside(NF_CUDA_MODULE_FILE, in(folder).text, path)) return true;
    return nf_library_installed(in("").text, path) ||
           nf_library_in(secure_getenv("CUDA_HOME"), in("lib64/").text, path) ||
           nf_library_in("/usr/local/cuda", in("lib64/").text, path);
}

} // namespace

/* CUDA 12 has version 11, and CUDA 13 version 12. Each holds its own runtime and shares only the
 * driver with this module, so either serves. That of this build's CUDA is sure to suit the driver.
 */
bool find_cusolver(nf_library_path *path) {
    constexpr bool CUDA_12 = CUDART_VERSION < 13000;
    if (nf_library_is_named("NEARFAR_CUSOLVER", path)) return path->text[0] != '\0';
    return nf_library_loaded("libcusolver.so", path) || find_version(CUDA_12 ? 11 : 12, path) ||
           find_version(CUDA_12 ? 12 : 11, path);
}

bool cusolver_is_faster(nf_context *context, int64_t n) {
    constexpr int64_t LEAST_SIZE = 257;
    nf_library_path path;
    return n >= LEAST_SIZE && can_index(n, 0) && load(context, &path);
}

/* Row-major matrices are their own transposes in Fortran's order. */
nf_status cusolver_eigen(nf_context *context, nf_matrix matrix, double *values, bool *sound) {
    const int n = int(matrix.rows);
    double *a = nf_matrix_row(&matrix, 0);
    NF_TRY(run(
        context, matrix, values,
        [=](const cusolver &api, int *size) {
            return api.syevd_size(api.handle, WITH_VECTORS, LOWER_HALF, n, a, n, nullptr, size);
        },
        [=](const cusolver &api, double *w, double *work, int size, int *info) {
            return api.syevd(api.handle, WITH_VECTORS, LOWER_HALF, n, a, n, w, work, size, info);
        }));
    /* It leaves repeated values out of order by a rounding error. */
    for (int at = n - 1; at > 0; at--)
        if (values[at - 1] > values[at]) values[at - 1] = values[at];
    return has_unit_rows(context, matrix, sound);
}

nf_status cusolver_svd(nf_context *context, nf_matrix wide, double *values, nf_matrix short_vectors,
                       nf_matrix long_vectors) {
    const int m = int(wide.columns), n = int(wide.rows);
    return run(
        context, wide, values,
        [=](const cusolver &api, int *size) { return api.gesvd_size(api.handle, m, n, size); },
        [=](const cusolver &api, double *s, double *work, int size, int *info) {
            return api.gesvd(api.handle, 'S', 'S', m, n, nf_matrix_row(&wide, 0), m, s,
                             nf_matrix_row(&long_vectors, 0), m, nf_matrix_row(&short_vectors, 0),
                             n, work, size, nullptr, info);
        });
}

} // namespace nf::linalg
