/* Passes over the entries of a strided matrix: to (+)= alpha from, and each column's sum, sum of
 * squares and largest size. Both work on runs of a row or a column, widened to float64. */
#include "engines/linalg/cpu/ops.h"

enum { RUN = 256, PATCH_ROWS = 64, SLICE_ROWS = 2048 };

static int workers_for(nf_context *context, int64_t tasks, const nf_matrix *matrix) {
    return nf_workers_for(context, tasks,
                          NF_SECONDS_PER_ENTRY * (double)matrix->rows * (double)matrix->columns);
}

typedef struct transfer_job {
    nf_transfer what;
    const nf_linalg_kernels *kernels;
    int64_t across; /* patches */
} transfer_job;

/* A patch is small enough that a transposed source stays in the cache. */
static nf_status transfer_patch(void *argument, int64_t patch, int worker) {
    (void)worker;
    const transfer_job *job = argument;
    const nf_transfer *what = &job->what;
    const int64_t top = patch / job->across * PATCH_ROWS, left = patch % job->across * RUN;
    const int64_t count = nf_min(RUN, what->to.columns - left);
    double run[RUN];
    for (int64_t row = top; row < nf_min(top + PATCH_ROWS, what->to.rows); row++) {
        const int64_t from = what->row_order ? what->row_order[row] : row;
        if (what->column_order)
            for (int64_t at = 0; at < count; at++)
                run[at] = nf_matrix_get(&what->from, from, what->column_order[left + at]);
        else
            job->kernels->read(&what->from, from, left, count, run);
        for (int64_t at = 0; what->squares && at < count; at++) run[at] *= run[at];
        job->kernels->write(&what->to, row, left, count, what->alpha, what->adds, run);
    }
    return NF_OK;
}

nf_status nf_cpu_transfer(nf_context *context, const nf_transfer *transfer) {
    transfer_job job = {*transfer, nf_kernels_of(context), 0};
    if (!nf_iterates_by_row(&transfer->to)) {
        job.what.to = nf_transposed(transfer->to);
        job.what.from = nf_transposed(transfer->from);
        job.what.row_order = transfer->column_order;
        job.what.column_order = transfer->row_order;
    }
    job.across = nf_ceil_div(job.what.to.columns, RUN);
    const int64_t patches = job.across * nf_ceil_div(job.what.to.rows, PATCH_ROWS);
    return nf_parallel_for(context, workers_for(context, patches, &transfer->to), patches,
                           transfer_patch, &job);
}

/* A task reduces up to RUN columns over one slice of the rows. */
typedef struct stats_job {
    const nf_matrix *matrix;
    const nf_linalg_kernels *kernels;
    nf_stats *parts; /* (slices, columns) */
    int64_t across;
} stats_job;

static void stats_by_rows(const nf_linalg_kernels *kernels, nf_matrix part, nf_stats *stats) {
    enum { ROWS_AHEAD = 4 };
    const int64_t count = part.columns, size = (int64_t)nf_dtype_size((int32_t)part.dtype);
    _Alignas(NF_ALIGNMENT) double run[RUN], runs[3 * RUN] = {0};
    for (int64_t row = 0; row < part.rows; row++) {
        if (part.column_step == size)
            nf_prefetch(part.data, (row + ROWS_AHEAD) * part.row_step, count * size);
        kernels->read(&part, row, 0, count, run);
        kernels->stats_of_each(run, count, runs);
    }
    for (int64_t at = 0; at < count; at++)
        stats[at] = (nf_stats){runs[at], runs[count + at], runs[2 * count + at]};
}

static void stats_by_columns(const nf_linalg_kernels *kernels, nf_matrix part, nf_stats *stats) {
    const nf_matrix transposed = nf_transposed(part);
    _Alignas(NF_ALIGNMENT) double run[SLICE_ROWS];
    for (int64_t column = 0; column < part.columns; column++) {
        stats[column] = (nf_stats){0, 0, 0};
        kernels->read(&transposed, column, 0, part.rows, run);
        kernels->stats_of_run(run, part.rows, &stats[column]);
    }
}

static nf_status stats_of_slice(void *argument, int64_t task, int worker) {
    (void)worker;
    const stats_job *job = argument;
    const nf_matrix *matrix = job->matrix;
    const int64_t slice = task / job->across, top = slice * SLICE_ROWS;
    const int64_t left = task % job->across * RUN;
    const nf_matrix part = nf_part(*matrix, top, nf_min(SLICE_ROWS, matrix->rows - top), left,
                                   nf_min(RUN, matrix->columns - left));
    (nf_iterates_by_row(&part) ? stats_by_rows : stats_by_columns)(
        job->kernels, part, job->parts + slice * matrix->columns + left);
    return NF_OK;
}

nf_status nf_cpu_column_stats(nf_context *context, const nf_matrix *matrix, nf_stats *stats) {
    const int64_t columns = matrix->columns, slices = nf_ceil_div(matrix->rows, SLICE_ROWS);
    stats_job job = {matrix, nf_kernels_of(context), stats, nf_ceil_div(columns, RUN)};
    const nf_scope scope = nf_scope_open(context);
    if (slices > 1)
        NF_TRY(
            nf_alloc(context, NF_CPU, slices * columns, sizeof *stats, "column sums", &job.parts));
    const int64_t tasks = slices * job.across;
    NF_TRY(
        nf_parallel_for(context, workers_for(context, tasks, matrix), tasks, stats_of_slice, &job));
    for (int64_t column = 0; column < columns; column++) stats[column] = job.parts[column];
    for (int64_t slice = 1; slice < slices; slice++)
        for (int64_t column = 0; column < columns; column++)
            nf_stats_merge(&stats[column], job.parts[slice * columns + column]);
    nf_scope_close(context, scope);
    return NF_OK;
}
