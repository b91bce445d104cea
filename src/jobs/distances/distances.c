/* nf_distances, and nf_dtw as its smallest case. */
#include "core/memory.h"
#include "core/options.h"
#include "engines/pairs/cpu/ops.h"
#include "engines/pairs/job.h"
#include "engines/pairs/underflow.h"

typedef struct target {
    nf_pair_matrix matrix;
    nf_device device;
} target;

static nf_status place_block(nf_context *context, const nf_pair_block *block, void *state) {
    const target *to = state;
    if (to->device == context->device)
        return nf_topk_ops_of(context)->place(context, block, &to->matrix);

    nf_pair_block on_host = *block;
    on_host.rows.slots = block->rows.host_slots;
    on_host.columns.slots = block->columns.host_slots;
    const int64_t bytes =
        block->rows.count * block->columns.count * (int64_t)nf_real_size(block->measure->dtype);
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_alloc(context, NF_CPU, bytes, 1, "a block of distances", &on_host.distances));
    NF_TRY(nf_copy(context, NF_CPU, on_host.distances, NF_CUDA, block->distances, bytes));
    NF_TRY(nf_topk_cpu_ops.place(context, &on_host, &to->matrix));
    nf_scope_close(context, scope);
    return NF_OK;
}

static nf_status measure_in_place(nf_context *context, const nf_pair_block *block, void *state) {
    const target *to = state;
    return nf_pair_cpu_measure_in_place(context, block, &to->matrix);
}

static nf_status refuse_overflow(nf_context *context, const nf_pair_job *job,
                                 const nf_pair_matrix *matrix, const nf_array *distances) {
    int64_t at = -1;
    if (nf_pair_may_overflow(&job->measure, &job->x, &job->y))
        NF_TRY(nf_find_not_finite(context, distances, &at));
    if (at < 0) return NF_OK;
    int64_t i = at / matrix->columns, j = at % matrix->columns;
    if (matrix->condensed) {
        while (nf_pair_matrix_at(matrix, i, matrix->columns - 1) < at) i++;
        j = i + 1 + at - nf_pair_matrix_at(matrix, i, i + 1);
    }
    return nf_pair_fail_overflow(context, &job->measure, &job->x, i, &job->y, j);
}

static nf_status fill_matrix(nf_context *context, nf_pair_job *job, bool condensed,
                             const nf_array *distances) {
    NF_TRY(nf_pair_job_start(context, job, distances, NULL));
    NF_TRY(nf_check_output_device(context, "distances", distances));
    target to = {{distances->data, job->y.count, condensed}, (nf_device)distances->device};
    /* The host can spare the copy of each block, unless it must be scattered. */
    const bool in_place =
        context->device == NF_CPU && !condensed && !job->x.offsets && !job->y.offsets;
    NF_TRY(
        nf_pair_job_run(context, job, !in_place, in_place ? measure_in_place : place_block, &to));
    NF_TRY(nf_pair_scale_distances(context, &job->measure, distances, -job->x.exponent));
    return refuse_overflow(context, job, &to.matrix, distances);
}

static nf_status find_distances(nf_context *context, const nf_collection *X, const nf_collection *Y,
                                const nf_distances_options *given, const nf_array *distances) {
    nf_distances_options options;
    NF_TRY(nf_read_options(context, &nf_distances_table, given, &options));
    nf_pair_job job;
    NF_TRY(nf_pair_job_of_collections(context, X, Y, options.measure, &job));
    if (options.condensed && Y)
        return nf_fail(context, NF_ERROR_VALUE, "{condensed} cannot be combined with {Y}");
    if (options.condensed) NF_TRY(nf_pair_require_symmetry(context, &job.measure));
    const int64_t n = job.x.count;
    if ((double)n * (double)job.y.count > 0x1p56)
        return nf_check_host_memory(context, (double)n * (double)job.y.count * 4, "the distances");
    NF_TRY(nf_check_output(context, "distances", distances,
                           options.condensed
                               ? nf_array_1d(NULL, job.measure.dtype, n * (n - 1) / 2)
                               : nf_array_2d(NULL, job.measure.dtype, n, job.y.count)));
    /* A mirrored matrix gets zeros on its diagonal. */
    if (nf_may_be_negative(job.measure.metric) && !options.condensed) job.mirrored = false;
    return fill_matrix(context, &job, options.condensed != 0, distances);
}

nf_status nf_distances(nf_context *context, const nf_collection *X, const nf_collection *Y,
                       const nf_distances_options *options, const nf_array *distances) {
    NF_RETURN_JOB(context, find_distances(context, X, Y, options, distances));
}

static nf_status find_distance(nf_context *context, const nf_array *x, const nf_array *y,
                               const nf_measure *measure, double *distance) {
    if (!distance) return nf_fail(context, NF_ERROR_VALUE, "distance is NULL");
    nf_pair_job job;
    NF_TRY(nf_pair_job_of_series(context, x, y, measure, &job));
    union {
        double f64;
        float f32;
    } real = {0};
    const nf_array matrix = nf_array_2d(&real, job.measure.dtype, 1, 1);
    NF_TRY(fill_matrix(context, &job, false, &matrix));
    *distance = job.measure.dtype == NF_FLOAT32 ? real.f32 : real.f64;
    return NF_OK;
}

nf_status nf_dtw(nf_context *context, const nf_array *x, const nf_array *y,
                 const nf_measure *measure, double *distance) {
    NF_RETURN_JOB(context, find_distance(context, x, y, measure, distance));
}
