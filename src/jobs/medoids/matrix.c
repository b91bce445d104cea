/* A matrix of distances from the caller. */
#include <float.h>
#include <inttypes.h>

#include "core/device.h"
#include "core/memory.h"
#include "core/threads.h"
#include "jobs/medoids/medoids.h"

enum { TILE = 32 };

nf_status nf_square_source(nf_context *context, const nf_collection *X, nf_source *source) {
    NF_TRY(nf_source_of_collection(context, NF_NAME("X"), X, source));
    source->is_table = true;
    if (!source->offsets && source->channels == 1 && source->count == source->longest) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "precomputed distances must be a square matrix, but {X} has %" PRId64
                   " rows of %" PRId64 " values",
                   source->count, source->longest * source->channels);
}

typedef struct inspection {
    const nf_square_matrix *matrix;
    double tolerance;
    bool *has_fault; /* for each TILE rows */
} inspection;

static inline __attribute__((always_inline)) bool is_faulty(const inspection *job, nf_dtype dtype,
                                                            int64_t i, int64_t j) {
    const nf_square_matrix *matrix = job->matrix;
    const double there = nf_get_real(matrix->values, dtype, i * matrix->n + j);
    const double back = i == j ? 0 : nf_get_real(matrix->values, dtype, j * matrix->n + i);
    return (fabs(there - back) > job->tolerance) | (there < -job->tolerance);
}

static inline __attribute__((always_inline)) bool has_fault(const inspection *job, nf_dtype dtype,
                                                            int64_t first) {
    const int64_t n = job->matrix->n, end = nf_min(first + TILE, n);
    const size_t size = nf_real_size(dtype);
    bool found = false;
    for (int64_t j = first; j < n; j++) {
        /* These reads go down a column, where the processor would not fetch ahead. They need not
         * start a cache line. */
        const char *ahead =
            (const char *)job->matrix->values + (size_t)(nf_min(j + 16, n - 1) * n + first) * size;
        for (size_t at = 0; at <= TILE * size; at += NF_ALIGNMENT) __builtin_prefetch(ahead + at);
        for (int64_t i = first; i < end; i++) found |= is_faulty(job, dtype, i, j);
    }
    return found;
}

static nf_status inspect_rows(void *argument, int64_t task, int worker) {
    (void)worker;
    const inspection *job = argument;
    job->has_fault[task] = job->matrix->dtype == NF_FLOAT32
                               ? has_fault(job, NF_FLOAT32, task * TILE)
                               : has_fault(job, NF_FLOAT64, task * TILE);
    return NF_OK;
}

static nf_status name_fault(nf_context *context, const inspection *job, int64_t first) {
    const nf_square_matrix *matrix = job->matrix;
    int64_t at = first * matrix->n;
    while (!is_faulty(job, matrix->dtype, at / matrix->n, at % matrix->n)) at++;
    const int64_t i = at / matrix->n, j = at % matrix->n;
    const double value = nf_get_real(matrix->values, matrix->dtype, at);
    return nf_fail(context, NF_ERROR_VALUE,
                   "{X} has %g in row %" PRId64 ", column %" PRId64 ", but distances must be %s",
                   value, i, j,
                   i == j                    ? "0 on the diagonal"
                   : value < -job->tolerance ? "0 or more"
                                             : "symmetric");
}

nf_status nf_square_read(nf_context *context, nf_source *source, nf_square_matrix *matrix) {
    NF_TRY(nf_choose_device(context, &source->array, 1, (nf_job_size){0}));
    nf_use_cpu(context);
    NF_TRY(nf_source_check_values(context, source));
    const int64_t n = source->count, tasks = nf_ceil_div(n, TILE);
    const nf_set_form form = {.device = NF_CPU, .dtype = nf_vector_type(source->dtype)};
    nf_series_set set;
    NF_TRY(nf_set_prepare(context, source, 0, n, form, &set));
    *matrix = (nf_square_matrix){set.values, n, form.dtype};
    /* Distances that come from inner products keep only half of their digits near 0. */
    const double precision = sqrt(form.dtype == NF_FLOAT32 ? FLT_EPSILON : DBL_EPSILON);
    inspection job = {matrix, .tolerance = 4 * precision * source->magnitude};
    NF_TRY(nf_alloc(context, NF_CPU, tasks, sizeof *job.has_fault, "checking the matrix",
                    &job.has_fault));
    NF_TRY(nf_parallel_for(context, nf_workers_for(context, tasks, 1e-9 * (double)n * (double)n),
                           tasks, inspect_rows, &job));
    for (int64_t task = 0; task < tasks; task++)
        if (job.has_fault[task]) return name_fault(context, &job, task * TILE);
    return NF_OK;
}
