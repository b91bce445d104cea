/* Passes over a matrix's entries: copying them, and tallying its columns. */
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
    if (!nf_walks_rows(&transfer->to)) {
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

/* A task tallies up to RUN columns over one slice of the rows. */
typedef struct tally_job {
    const nf_matrix *matrix;
    const nf_linalg_kernels *kernels;
    nf_tally *parts; /* (slices, columns) */
    int64_t across;
} tally_job;

static void tally_by_rows(const nf_linalg_kernels *kernels, nf_matrix part, nf_tally *tallies) {
    const int64_t count = part.columns;
    _Alignas(NF_ALIGNMENT) double run[RUN], runs[3 * RUN] = {0};
    for (int64_t row = 0; row < part.rows; row++) {
        kernels->read(&part, row, 0, count, run);
        kernels->tally_each(run, count, runs);
    }
    for (int64_t at = 0; at < count; at++)
        tallies[at] = (nf_tally){runs[at], runs[count + at], runs[2 * count + at]};
}

static void tally_by_columns(const nf_linalg_kernels *kernels, nf_matrix part, nf_tally *tallies) {
    const nf_matrix turned = nf_transposed(part);
    _Alignas(NF_ALIGNMENT) double run[SLICE_ROWS];
    for (int64_t column = 0; column < part.columns; column++) {
        tallies[column] = (nf_tally){0, 0, 0};
        kernels->read(&turned, column, 0, part.rows, run);
        kernels->tally_run(run, part.rows, &tallies[column]);
    }
}

static nf_status tally_slice(void *argument, int64_t task, int worker) {
    (void)worker;
    const tally_job *job = argument;
    const nf_matrix *matrix = job->matrix;
    const int64_t slice = task / job->across, top = slice * SLICE_ROWS;
    const int64_t left = task % job->across * RUN;
    const nf_matrix part = nf_part(*matrix, top, nf_min(SLICE_ROWS, matrix->rows - top), left,
                                   nf_min(RUN, matrix->columns - left));
    (nf_walks_rows(&part) ? tally_by_rows : tally_by_columns)(
        job->kernels, part, job->parts + slice * matrix->columns + left);
    return NF_OK;
}

nf_status nf_cpu_tally(nf_context *context, const nf_matrix *matrix, nf_tally *tallies) {
    const int64_t columns = matrix->columns, slices = nf_ceil_div(matrix->rows, SLICE_ROWS);
    tally_job job = {matrix, nf_kernels_of(context), tallies, nf_ceil_div(columns, RUN)};
    const nf_scope scope = nf_scope_open(context);
    if (slices > 1)
        NF_TRY(nf_alloc(context, NF_CPU, slices * columns, sizeof *tallies, "column sums",
                        &job.parts));
    const int64_t tasks = slices * job.across;
    NF_TRY(nf_parallel_for(context, workers_for(context, tasks, matrix), tasks, tally_slice, &job));
    for (int64_t column = 0; column < columns; column++) tallies[column] = job.parts[column];
    for (int64_t slice = 1; slice < slices; slice++)
        for (int64_t column = 0; column < columns; column++)
            nf_tally_merge(&tallies[column], job.parts[slice * columns + column]);
    nf_scope_close(context, scope);
    return NF_OK;
}
