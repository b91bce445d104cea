/* A matrix of distances from the caller. */
#include <float.h>
#include <inttypes.h>

#include "core/device.h"
#include "core/memory.h"
#include "core/threads.h"
#include "jobs/medoids/medoids.h"

enum { TILE = 16 };

nf_status nf_square_source(nf_context *context, const nf_collection *X, nf_source *source) {
    NF_TRY(nf_source_of_collection(context, NF_NAME("X"), X, source));
    source->is_table = true;
    if (!source->offsets && source->channels == 1 && source->count == source->longest) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "precomputed distances must be a square matrix, but {X} has %" PRId64
                   " rows of %" PRId64 " values",
                   source->count, source->longest * source->channels);
}

/* The most by which values miss symmetry or 0, and the largest of them. */
typedef struct findings {
    double miss, largest;
} findings;

typedef struct inspection {
    const nf_square_matrix *matrix;
    findings *found; /* for each TILE rows */
} inspection;

static inline double greater(double a, double b) {
    return a > b ? a : b;
}

static inline double miss_of(double there, double back) {
    return greater(-there, fabs(there - back)); /* NaN if either is */
}

static inline __attribute__((always_inline)) findings inspect(const nf_square_matrix *matrix,
                                                              nf_dtype dtype, int64_t first) {
    const int64_t n = matrix->n, count = nf_min(TILE, n - first);
    const int64_t size = (int64_t)nf_real_size(dtype);
    double misses[TILE] = {0}, largest[TILE] = {0}, nans[TILE] = {0};
    for (int64_t j = first; j < n; j++) {
        /* These reads go down a column, and need not start a cache line. */
        nf_prefetch(matrix->values, ((j + 16) * n + first) * size, TILE * size + 1);
        for (int64_t at = 0; at < count; at++) {
            const double there = nf_get_real(matrix->values, dtype, (first + at) * n + j);
            const double miss =
                miss_of(there, nf_get_real(matrix->values, dtype, j * n + first + at));
            misses[at] = greater(miss, misses[at]);
            largest[at] = greater(there, largest[at]);
            nans[at] += 0 * miss;
        }
    }
    findings found = {0, 0};
    for (int64_t at = 0; at < count; at++) {
        const double own = fabs(nf_get_real(matrix->values, dtype, (first + at) * (n + 1)));
        found.miss = greater(isnan(nans[at]) ? INFINITY : greater(own, misses[at]), found.miss);
        found.largest = greater(largest[at], found.largest);
    }
    return found;
}

static nf_status inspect_rows(void *argument, int64_t task, int worker) {
    (void)worker;
    const inspection *job = argument;
    job->found[task] = job->matrix->dtype == NF_FLOAT32
                           ? inspect(job->matrix, NF_FLOAT32, task * TILE)
                           : inspect(job->matrix, NF_FLOAT64, task * TILE);
    return NF_OK;
}

static nf_status read_values(nf_context *context, const nf_source *source, nf_square_matrix *matrix,
                             findings *found) {
    const int64_t n = source->count, tasks = nf_ceil_div(n, TILE);
    const nf_set_form form = {.device = NF_CPU, .dtype = nf_vector_type(source->dtype)};
    nf_series_set set;
    NF_TRY(nf_set_prepare(context, source, 0, n, form, &set));
    *matrix = (nf_square_matrix){set.values, n, form.dtype};
    inspection job = {.matrix = matrix};
    NF_TRY(nf_alloc(context, NF_CPU, tasks, sizeof *job.found, "checking the matrix", &job.found));
    NF_TRY(nf_parallel_for(context, nf_workers_for(context, tasks, 1e-9 * (double)n * (double)n),
                           tasks, inspect_rows, &job));
    *found = (findings){0, 0};
    for (int64_t task = 0; task < tasks; task++)
        *found = (findings){fmax(found->miss, job.found[task].miss),
                            fmax(found->largest, job.found[task].largest)};
    return NF_OK;
}

static nf_status name_fault(nf_context *context, const nf_square_matrix *matrix, double tolerance) {
    for (int64_t at = 0;; at++) {
        const int64_t i = at / matrix->n, j = at % matrix->n;
        const double value = nf_get_real(matrix->values, matrix->dtype, at);
        const double back =
            i == j ? 0 : nf_get_real(matrix->values, matrix->dtype, j * matrix->n + i);
        if (miss_of(value, back) <= tolerance) continue;
        return nf_fail(context, NF_ERROR_VALUE,
                       "{X} has %g in row %" PRId64 ", column %" PRId64
                       ", but distances must be %s",
                       value, i, j,
                       i == j               ? "0 on the diagonal"
                       : value < -tolerance ? "0 or more"
                                            : "symmetric");
    }
}

nf_status nf_square_read(nf_context *context, nf_source *source, nf_square_matrix *matrix) {
    NF_TRY(nf_choose_device(context, &source->array, 1, (nf_job_size){0}));
    nf_use_cpu(context);
    findings found;
    /* A matrix that is stored by columns, as a frame's is, needs no copy if it is symmetric. */
    nf_source turned = *source;
    turned.run_stride = source->sample_stride;
    turned.sample_stride = source->run_stride;
    const nf_dtype dtype = nf_vector_type(source->dtype);
    if (source->device == NF_CPU && source->dtype == dtype &&
        nf_source_is_contiguous(&turned, (int64_t)nf_real_size(dtype))) {
        NF_TRY(read_values(context, &turned, matrix, &found));
        if (found.miss == 0) return NF_OK;
    }
    NF_TRY(read_values(context, source, matrix, &found));
    /* Distances that come from inner products keep only half of their digits near 0. */
    const double precision = sqrt(dtype == NF_FLOAT32 ? FLT_EPSILON : DBL_EPSILON);
    const double tolerance = 4 * precision * fmin(found.largest, DBL_MAX);
    if (found.miss <= tolerance) return NF_OK;
    NF_TRY(nf_source_check_values(context, source));
    return name_fault(context, matrix, tolerance);
}
