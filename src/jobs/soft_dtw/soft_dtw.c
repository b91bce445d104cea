/* nf_soft_dtw. */
#include <inttypes.h>

#include "core/cuda_module.h"
#include "core/device.h"
#include "core/memory.h"
#include "core/options.h"
#include "core/progress.h"
#include "engines/pairs/job.h"
#include "jobs/soft_dtw/ops.h"

enum { LOSSES, X_GRADIENT, Y_GRADIENT, OUTPUTS };
static const char *const OUTPUT_NAMES[OUTPUTS] = {"losses", "x_gradient", "y_gradient"};

static nf_status read_request(nf_context *context, const nf_collection *X, const nf_collection *Y,
                              const nf_measure *given, nf_pair_job *job) {
    nf_measure options;
    NF_TRY(nf_read_options(context, &nf_measure_table, given, &options));
    if (options.metric != NF_METRIC_SOFT_DTW || options.normalize || options.derivative ||
        options.itakura > 0)
        return nf_fail(context, NF_ERROR_VALUE,
                       "the loss needs the {metric} soft-dtw, without {normalize}, {derivative} or "
                       "{itakura}");
    if (!Y) return nf_fail(context, NF_ERROR_VALUE, "{Y} is NULL");
    NF_TRY(nf_pair_job_of_collections(context, X, Y, given, job));
    if (job->x.offsets || job->y.offsets)
        return nf_fail(context, NF_ERROR_VALUE, "the series of a batch must have one length");
    if (job->x.count == job->y.count) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "the batches differ: {X} has %" PRId64 " series and {Y} has %" PRId64,
                   job->x.count, job->y.count);
}

static nf_array shaped_like(const nf_source *source, nf_dtype dtype) {
    return nf_array_of(NULL, dtype, source->array->ndim, source->array->shape);
}

static nf_status choose_device(nf_context *context, const nf_pair_job *job,
                               const nf_array *const outputs[OUTPUTS]) {
    const double gpu_seconds_per_step = 300e-9;
    const double passes = outputs[X_GRADIENT] || outputs[Y_GRADIENT] ? 2 : 1;
    const double work =
        passes * (double)job->x.count * nf_dtw_work_per_pair(&job->measure, &job->x, &job->y);
    const double steps =
        passes * (double)job->x.longest * (double)nf_ceil_div(job->y.longest, 1024);
    const double bytes = (double)((job->x.samples + job->y.samples) * job->x.channels) *
                         (double)nf_real_size(job->measure.dtype);
    const nf_job_size size = {nf_pair_core_seconds(context, &job->measure, work),
                              nf_pair_gpu_work(&job->measure, work, gpu_seconds_per_step * steps),
                              passes * bytes, .resident_bytes = passes * bytes};
    const nf_array *const arrays[] = {job->x.array, job->y.array, outputs[LOSSES],
                                      outputs[X_GRADIENT], outputs[Y_GRADIENT]};
    return nf_choose_device(context, arrays, NF_COUNT_OF(arrays), size);
}

static int64_t bytes_of(const nf_array *array) {
    return nf_element_count(array) * (int64_t)nf_dtype_size(array->dtype);
}

static nf_status compute(nf_context *context, const nf_pair_job *job,
                         const nf_array *const outputs[OUTPUTS]) {
    const nf_pair_measure *measure = &job->measure;
    const nf_set_form form = nf_pair_form(measure, context->device);
    nf_series_set x, y;
    NF_TRY(nf_set_prepare(context, &job->x, 0, job->x.count, form, &x));
    NF_TRY(nf_set_prepare(context, &job->y, 0, job->y.count, form, &y));
    void *buffers[OUTPUTS] = {0};
    bool is_resident = job->x.device == context->device && job->y.device == context->device;
    for (int at = 0; at < OUTPUTS; at++) {
        if (!outputs[at]) continue;
        NF_TRY(nf_check_output_device(context, OUTPUT_NAMES[at], outputs[at]));
        buffers[at] = outputs[at]->data;
        if (outputs[at]->device == (int32_t)context->device) continue;
        is_resident = false;
        NF_TRY(nf_alloc(context, context->device, bytes_of(outputs[at]), 1, OUTPUT_NAMES[at],
                        &buffers[at]));
    }
    const nf_soft_batch batch = {
        .dtype = measure->dtype,
        .count = x.count,
        .n = x.longest,
        .m = y.longest,
        .channels = x.channels,
        .band = nf_band_of(measure, x.longest, y.longest),
        .parameters = {measure->parameters[0], measure->parameters[1]},
        .x = x.values,
        .y = y.values,
        .losses = buffers[LOSSES],
        .x_gradient = buffers[X_GRADIENT],
        .y_gradient = buffers[Y_GRADIENT],
        .is_resident = is_resident,
    };
    nf_progress_start(context, "pairs", (double)batch.count);
    const nf_soft_dtw_ops *ops =
        context->device == NF_CUDA ? context->cuda->soft_dtw : &nf_soft_dtw_cpu_ops;
    NF_TRY(ops->run(context, &batch));
    for (int at = 0; at < OUTPUTS; at++)
        if (outputs[at] && buffers[at] != outputs[at]->data)
            NF_TRY(nf_copy(context, NF_CPU, outputs[at]->data, context->device, buffers[at],
                           bytes_of(outputs[at])));
    return NF_OK;
}

static nf_status check_values(nf_context *context, nf_pair_job *job) {
    NF_TRY(nf_source_check_values(context, &job->x));
    return nf_source_check_values(context, &job->y);
}

static nf_status find_losses(nf_context *context, const nf_collection *X, const nf_collection *Y,
                             const nf_measure *given, const nf_array *const outputs[OUTPUTS]) {
    nf_pair_job job;
    NF_TRY(read_request(context, X, Y, given, &job));
    const nf_dtype dtype = job.measure.dtype;
    const nf_array wanted[OUTPUTS] = {nf_array_1d(NULL, dtype, job.x.count),
                                      shaped_like(&job.x, dtype), shaped_like(&job.y, dtype)};
    for (int at = 0; at < OUTPUTS; at++)
        if (at == LOSSES || outputs[at])
            NF_TRY(nf_check_output(context, OUTPUT_NAMES[at], outputs[at], wanted[at]));
    NF_TRY(choose_device(context, &job, outputs));
    /* Each check is a round trip to the GPU. A value that is not finite spoils its loss, so one
     * look at the losses serves. Gradients are checked first, so that their kernels may stay
     * queued. */
    const bool checks_last =
        context->device == NF_CUDA && !outputs[X_GRADIENT] && !outputs[Y_GRADIENT];
    if (!checks_last) NF_TRY(check_values(context, &job));
    NF_TRY(compute(context, &job, outputs));
    int64_t overflow = -1;
    if (checks_last || nf_pair_may_overflow(&job.measure, &job.x, &job.y))
        NF_TRY(nf_find_not_finite(context, outputs[LOSSES], &overflow));
    if (overflow < 0) return NF_OK;
    NF_TRY(check_values(context, &job));
    return nf_pair_fail_overflow(context, &job.measure, &job.x, overflow, &job.y, overflow);
}

nf_status nf_soft_dtw(nf_context *context, const nf_collection *X, const nf_collection *Y,
                      const nf_measure *measure, const nf_array *losses, const nf_array *x_gradient,
                      const nf_array *y_gradient) {
    const nf_array *const outputs[OUTPUTS] = {losses, x_gradient, y_gradient};
    NF_RETURN_JOB(context, find_losses(context, X, Y, measure, outputs));
}
