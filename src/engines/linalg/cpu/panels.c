/* The panel factorisations of pivoted Cholesky and of Householder QR in compact WY form, on up to
 * NF_PANEL contiguous float64 rows. ../ops.h has their formulas. */
#include "engines/linalg/cpu/ops.h"

static void cholesky_row(const nf_linalg_kernels *kernels, const nf_cholesky_panel *panel,
                         int64_t step, int64_t pivot) {
    const int64_t n = panel->rest.rows;
    double *row = nf_matrix_row(&panel->rows, step);
    memcpy(row, nf_matrix_row(&panel->rest, pivot), (size_t)n * sizeof *row);
    for (int64_t earlier = 0; earlier < step; earlier++) {
        const double *above = nf_matrix_row(&panel->rows, earlier);
        kernels->add_scaled(row, -above[pivot], above, n);
    }
    const double root = sqrt(panel->left[pivot]);
    panel->least[pivot] = INFINITY;
    for (int64_t at = 0; at < n; at++) {
        row[at] = panel->least[at] == INFINITY ? 0 : row[at] / root;
        panel->left[at] -= row[at] * row[at];
    }
    row[pivot] = root;
}

nf_status nf_cpu_cholesky_panel(nf_context *context, const nf_cholesky_panel *panel) {
    const int64_t n = panel->rest.rows;
    for (int64_t step = 0; step < panel->rows.rows; step++) {
        uint64_t best = 0;
        for (int64_t at = 0; at < n; at++) {
            const uint64_t key = nf_pivot_key(panel->left[at], panel->least[at], at);
            if (key > best) best = key;
        }
        panel->pivots[step] = nf_pivot_column(best);
        if (best)
            cholesky_row(nf_kernels_of(context), panel, step, panel->pivots[step]);
        else
            memset(nf_matrix_row(&panel->rows, step), 0, (size_t)n * sizeof(double));
    }
    return NF_OK;
}

enum { STRETCH = 1024 }; /* columns of a QR panel that a task takes */

/* One pass over the panel applies a reflection, and measures what the next one needs. */
typedef struct qr_job {
    const nf_linalg_kernels *kernels;
    nf_matrix rows;
    double (*dots)[NF_PANEL]; /* by stretch: each row's tail times that of row `step` */
    double weights[NF_PANEL]; /* of the reflection before `step` */
    double scale;
    int step;
} qr_job;

static nf_status qr_stretch(void *argument, int64_t stretch, int worker) {
    (void)worker;
    const qr_job *job = argument;
    const nf_matrix *rows = &job->rows;
    const int64_t end = nf_min(rows->columns, (stretch + 1) * STRETCH);
    const int64_t first = nf_max(stretch * STRETCH, job->step);
    const int64_t tail = nf_max(first, job->step + 1);
    double *v = job->step > 0 ? nf_matrix_row(rows, job->step - 1) : NULL;
    for (int64_t at = first; v && at < end; at++) v[at] *= job->scale;
    for (int64_t row = job->step; v && row < rows->rows; row++)
        job->kernels->add_scaled(nf_matrix_row(rows, row) + first, -job->weights[row], v + first,
                                 end - first);
    for (int64_t row = 0; job->step < rows->rows && row < rows->rows; row++)
        job->dots[stretch][row] = job->kernels->dot(
            nf_matrix_row(rows, row) + tail, nf_matrix_row(rows, job->step) + tail, end - tail);
    return NF_OK;
}

static void plan_reflection(const nf_qr_panel *panel, int64_t stretches, qr_job *job) {
    const int count = (int)panel->rows.rows, step = job->step;
    double heads[NF_PANEL] = {0}, overlaps[NF_PANEL] = {0};
    for (int64_t stretch = 0; stretch < stretches; stretch++)
        for (int row = 0; row < count; row++) overlaps[row] += job->dots[stretch][row];
    for (int row = 0; row < count; row++) heads[row] = nf_matrix_row(&panel->rows, row)[step];
    const nf_reflection reflection = nf_reflection_for(heads[step], overlaps[step]);
    job->scale = reflection.scale;
    for (int row = 0; row < count; row++) {
        overlaps[row] = heads[row] + reflection.scale * overlaps[row];
        job->weights[row] = reflection.tau * overlaps[row];
    }
    for (int row = 0; row < count; row++) {
        nf_record_reflection(panel, reflection, step, row, heads, overlaps);
        if (row >= step) nf_matrix_row(&panel->rows, row)[step] = row == step;
    }
}

nf_status nf_cpu_qr_panel(nf_context *context, const nf_qr_panel *panel) {
    const int64_t count = panel->rows.rows, stretches = nf_ceil_div(panel->rows.columns, STRETCH);
    const int workers = nf_workers_for(
        context, stretches, NF_SECONDS_PER_ENTRY * (double)count * (double)panel->rows.columns);
    qr_job job = {.kernels = nf_kernels_of(context), .rows = panel->rows};
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_alloc(context, NF_CPU, stretches, sizeof *job.dots, "QR", &job.dots));
    for (; job.step <= count; job.step++) {
        NF_TRY(nf_parallel_for(context, workers, stretches, qr_stretch, &job));
        if (job.step < count) plan_reflection(panel, stretches, &job);
    }
    nf_scope_close(context, scope);
    return NF_OK;
}
