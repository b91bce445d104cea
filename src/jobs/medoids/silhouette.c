/* nf_silhouette. Each pair is measured once, and added to two of the (k, n) sums of distances from
 * a cluster to a series. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/cuda_module.h"
#include "core/memory.h"
#include "core/options.h"
#include "core/result.h"
#include "core/threads.h"
#include "engines/pairs/job.h"
#include "jobs/medoids/medoids.h"

/* ---- The sums on the CPU ---- */

enum { COLUMNS_PER_TASK = 256, ROWS_PER_TASK = 8, ROWS_AHEAD = 3 };

typedef struct adding {
    const nf_pair_block *block;
    nf_cluster_sums to;
} adding;

static inline double *sums_of(const adding *job, const nf_series_set *set, int64_t position) {
    return job->to.sums + job->to.labels[nf_set_slot(set, position).index] * job->to.n;
}

static inline __attribute__((always_inline)) void add_columns(const adding *job, nf_dtype dtype,
                                                              int64_t first) {
    const nf_pair_block *block = job->block;
    const nf_series_set columns = block->columns;
    const int64_t end = nf_min(first + COLUMNS_PER_TASK, columns.count);
    for (int64_t row = 0; row < (block->upper ? end : block->rows.count); row++) {
        double *restrict sums = sums_of(job, &block->rows, row);
        const void *line =
            (char *)block->distances + (size_t)(row * columns.count) * nf_real_size(dtype);
        const int64_t from = block->upper ? nf_max(first, row + 1) : first;
        const int64_t size = (int64_t)nf_real_size(dtype);
        nf_prefetch(line, (ROWS_AHEAD * columns.count + from) * size, (end - from) * size);
        for (int64_t at = from; columns.slots && at < end; at++)
            sums[columns.slots[at].index] += nf_get_real(line, dtype, at);
        for (int64_t at = from; !columns.slots && at < end; at++)
            sums[columns.first_index + at] += nf_get_real(line, dtype, at);
    }
}

/* Several rows advance together, since each sum must wait for its last term. */
static inline __attribute__((always_inline)) void add_rows(const adding *job, nf_dtype dtype,
                                                           int64_t first) {
    const nf_pair_block *block = job->block;
    const nf_series_set rows = block->rows;
    const int64_t pitch = block->columns.count, end = nf_min(first + ROWS_PER_TASK, rows.count);
    const void *distances = block->distances;
    for (int64_t column = block->upper ? first + 1 : 0; column < pitch; column++) {
        double *restrict sums = sums_of(job, &block->columns, column);
        const int64_t count = (block->upper ? nf_min(end, column) : end) - first;
        const int64_t at = first * pitch + column;
        if (count == ROWS_PER_TASK && !rows.slots) {
            for (int row = 0; row < ROWS_PER_TASK; row++)
                sums[rows.first_index + first + row] +=
                    nf_get_real(distances, dtype, at + row * pitch);
            continue;
        }
        for (int64_t row = 0; row < count; row++)
            sums[nf_set_slot(&rows, first + row).index] +=
                nf_get_real(distances, dtype, at + row * pitch);
    }
}

static nf_status add_some_columns(void *argument, int64_t task, int worker) {
    (void)worker;
    const adding *job = argument;
    if (job->block->rows.dtype == NF_FLOAT32)
        add_columns(job, NF_FLOAT32, task * COLUMNS_PER_TASK);
    else
        add_columns(job, NF_FLOAT64, task * COLUMNS_PER_TASK);
    return NF_OK;
}

/* A task takes many rows, so that two threads seldom write to one cache line. */
enum { RUNS_PER_TASK = 8 };

static nf_status add_some_rows(void *argument, int64_t task, int worker) {
    (void)worker;
    const adding *job = argument;
    for (int64_t run = task * RUNS_PER_TASK;
         run < (task + 1) * RUNS_PER_TASK && run * ROWS_PER_TASK < job->block->rows.count; run++) {
        if (job->block->rows.dtype == NF_FLOAT32)
            add_rows(job, NF_FLOAT32, run * ROWS_PER_TASK);
        else
            add_rows(job, NF_FLOAT64, run * ROWS_PER_TASK);
    }
    return NF_OK;
}

static nf_status add_on_cpu(nf_context *context, const nf_pair_block *block,
                            const nf_cluster_sums *to) {
    adding job = {block, *to};
    const double seconds = 0.5e-9 * (double)block->rows.count * (double)block->columns.count;
    int64_t tasks = nf_ceil_div(block->columns.count, COLUMNS_PER_TASK);
    NF_TRY(nf_parallel_for(context, nf_workers_for(context, tasks, seconds), tasks,
                           add_some_columns, &job));
    tasks = nf_ceil_div(block->rows.count, (int64_t)ROWS_PER_TASK * RUNS_PER_TASK);
    return nf_parallel_for(context, nf_workers_for(context, tasks, seconds), tasks, add_some_rows,
                           &job);
}

/* ---- The driver ---- */

static nf_status open_sums(nf_context *context, nf_cluster_sums *sums) {
    return nf_alloc_zeros(context, sums->k, (size_t)sums->n * sizeof *sums->sums,
                          "the sums of distances", &sums->sums);
}

static nf_status sum_matrix(nf_context *context, const nf_square_matrix *matrix,
                            nf_cluster_sums *sums) {
    const nf_series_set all = {.count = matrix->n, .dtype = matrix->dtype};
    const nf_pair_block block = {
        .rows = all, .columns = all, .upper = true, .distances = (void *)matrix->values};
    NF_TRY(open_sums(context, sums));
    return add_on_cpu(context, &block, sums);
}

static nf_status add_block(nf_context *context, const nf_pair_block *block, void *sums) {
    if (context->device == NF_CPU) return add_on_cpu(context, block, sums);
    return context->cuda->silhouette->add(context, block, sums);
}

static nf_status sum_measured(nf_context *context, nf_pair_job *job, nf_cluster_sums *sums) {
    NF_TRY(nf_pair_job_start(context, job, NULL, NULL));
    NF_TRY(open_sums(context, sums));
    if (context->device == NF_CPU) return nf_pair_job_run(context, job, true, add_block, sums);
    const int64_t count = sums->k * sums->n;
    nf_cluster_sums on_gpu = *sums;
    int64_t *labels;
    NF_TRY(nf_alloc(context, NF_CUDA, sums->n, sizeof *labels, "the labels", &labels));
    NF_TRY(
        nf_copy(context, NF_CUDA, labels, NF_CPU, sums->labels, sums->n * (int64_t)sizeof *labels));
    on_gpu.labels = labels;
    NF_TRY(
        nf_alloc(context, NF_CUDA, count, sizeof(double), "the sums of distances", &on_gpu.sums));
    NF_TRY(nf_fill(context, NF_CUDA, on_gpu.sums, count, sums->sums, sizeof(double)));
    NF_TRY(nf_pair_job_run(context, job, true, add_block, &on_gpu));
    return nf_copy(context, NF_CPU, sums->sums, NF_CUDA, on_gpu.sums,
                   count * (int64_t)sizeof(double));
}

/* A series with a sum that is not finite gets NaN. */
static nf_status find_values(nf_context *context, const nf_cluster_sums *sums, double **found,
                             double *score) {
    const int64_t n = sums->n;
    double *values, *sizes;
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *values, "the silhouettes", &values));
    NF_TRY(nf_alloc_zeros(context, sums->k, sizeof *sizes, "the clusters", &sizes));
    for (int64_t series = 0; series < n; series++) sizes[sums->labels[series]]++;
    *score = 0;
    for (int64_t series = 0; series < n; series++) {
        const int64_t own = sums->labels[series];
        double apart = INFINITY;
        bool is_finite = true;
        for (int64_t cluster = 0; cluster < sums->k; cluster++) {
            const double mean = sums->sums[cluster * n + series] / sizes[cluster];
            is_finite &= isfinite(mean) != 0;
            if (cluster != own && mean < apart) apart = mean;
        }
        const double within =
            sizes[own] > 1 ? sums->sums[own * n + series] / (sizes[own] - 1) : apart;
        values[series] = !is_finite        ? NAN
                         : within == apart ? 0
                                           : (apart - within) / fmax(within, apart);
        *score += values[series];
    }
    *score /= (double)n;
    *found = values;
    return NF_OK;
}

static nf_status fail_sums(nf_context *context) {
    return nf_fail(context, NF_ERROR_VALUE, "a sum of distances overflows; scale the data down");
}

nf_status nf_score_fit(nf_context *context, const nf_square_matrix *matrix,
                       const nf_medoid_fit *fit, double *score) {
    const nf_scope scope = nf_scope_open(context);
    nf_cluster_sums sums = {matrix->n, fit->k, .labels = fit->labels};
    double *values;
    NF_TRY(sum_matrix(context, matrix, &sums));
    NF_TRY(find_values(context, &sums, &values, score));
    nf_scope_close(context, scope);
    return isnan(*score) ? fail_sums(context) : NF_OK;
}

/* Numbers the distinct labels from 0. */
static nf_status read_labels(nf_context *context, const nf_array *given, nf_cluster_sums *sums) {
    const int64_t n = sums->n;
    NF_TRY(nf_check_labels(context, given, n));
    const int64_t *labels = given->data;
    int64_t *distinct, *numbers;
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *distinct, "the labels", &distinct));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *numbers, "the labels", &numbers));
    memcpy(distinct, labels, (size_t)n * sizeof *distinct);
    qsort(distinct, (size_t)n, sizeof *distinct, nf_by_value);
    sums->k = 1;
    for (int64_t at = 1; at < n; at++)
        if (distinct[at] != distinct[sums->k - 1]) distinct[sums->k++] = distinct[at];
    if (sums->k < 2)
        return nf_fail(context, NF_ERROR_VALUE,
                       "the silhouette needs two clusters or more, but all {labels} are the same");
    for (int64_t at = 0; at < n; at++)
        numbers[at] = (int64_t *)bsearch(&labels[at], distinct, (size_t)sums->k, sizeof *distinct,
                                         nf_by_value) -
                      distinct;
    sums->labels = numbers;
    return NF_OK;
}

static nf_status find_silhouette(nf_context *context, const nf_collection *X,
                                 const nf_array *labels, const nf_silhouette_options *given,
                                 nf_result *result) {
    nf_silhouette_options options;
    NF_TRY(nf_read_options(context, &nf_silhouette_table, given, &options));
    nf_pair_job job = {.self = true};
    NF_TRY(options.precomputed
               ? nf_square_source(context, X, &job.x)
               : nf_pair_job_of_collections(context, X, NULL, options.measure, &job));
    NF_TRY(nf_pair_require_symmetry(context, &job.measure));
    nf_cluster_sums sums = {.n = job.x.count};
    NF_TRY(read_labels(context, labels, &sums));
    nf_square_matrix matrix;
    if (options.precomputed) NF_TRY(nf_square_read(context, &job.x, &matrix));
    NF_TRY(options.precomputed ? sum_matrix(context, &matrix, &sums)
                               : sum_measured(context, &job, &sums));
    double *values, score;
    NF_TRY(find_values(context, &sums, &values, &score));
    if (isnan(score) && options.precomputed) return fail_sums(context);
    for (int64_t series = 0; isnan(score) && series < sums.n; series++)
        if (isnan(values[series]))
            return nf_pair_fail_overflow(context, &job.measure, &job.x, series, &job.y, -1);
    NF_TRY(
        nf_result_copy_array(context, result, "values", nf_array_1d(values, NF_FLOAT64, sums.n)));
    return nf_result_copy_array(context, result, "score", nf_array_1d(&score, NF_FLOAT64, 1));
}

nf_status nf_silhouette(nf_context *context, const nf_collection *X, const nf_array *labels,
                        const nf_silhouette_options *options, nf_result **result) {
    NF_RETURN_RESULT(context, result, find_silhouette(context, X, labels, options, *result));
}
