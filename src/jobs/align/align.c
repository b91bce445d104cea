/* nf_align. */
#include "core/device.h"
#include "core/progress.h"
#include "core/result.h"
#include "engines/elastic/traceback.h"
#include "engines/pairs/job.h"
#include "engines/pairs/underflow.h"

static nf_status prepare(nf_context *context, const nf_source *source,
                         const nf_pair_measure *measure, nf_span *series) {
    nf_series_set set;
    NF_TRY(nf_set_prepare(context, source, 0, 1, nf_pair_form(measure, NF_CPU), &set));
    *series = nf_span_at(&set, 0);
    return NF_OK;
}

static nf_status align(nf_context *context, const nf_array *x, const nf_array *y,
                       const nf_measure *given, nf_result *result) {
    nf_pair_job job;
    NF_TRY(nf_require_distance(context, given, "align"));
    NF_TRY(nf_pair_job_of_series(context, x, y, given, &job));
    /* As a job of no size, this opens a GPU only if it was asked for or holds an input. */
    const nf_array *const arrays[] = {x, y};
    NF_TRY(nf_choose_device(context, arrays, NF_COUNT_OF(arrays), (nf_job_size){0}));
    nf_use_cpu(context);

    NF_TRY(nf_source_check_values(context, &job.x));
    NF_TRY(nf_source_check_values(context, &job.y));
    NF_TRY(nf_pair_scale_up(context, &job.measure, &job.x, &job.y, 0));

    const nf_pair_measure *measure = &job.measure;
    nf_span first, second;
    nf_dtw_path path;
    NF_TRY(prepare(context, &job.x, measure, &first));
    NF_TRY(prepare(context, &job.y, measure, &second));
    nf_progress_start(context, "pairs", 1);
    NF_TRY(nf_dtw_trace(context, measure, first, second, &path));
    if (isinf(path.sum)) return nf_pair_fail_overflow(context, measure, &job.x, 0, &job.y, 0);

    double distance =
        nf_pair_scaled(measure, measure->root ? sqrt(path.sum) : path.sum, -job.x.exponent);
    if (measure->dtype == NF_FLOAT32) distance = (float)distance;
    NF_TRY(nf_result_copy_array(context, result, "path",
                                nf_array_2d(path.steps, NF_INT64, path.count, 2)));
    return nf_result_copy_array(context, result, "distance", nf_array_1d(&distance, NF_FLOAT64, 1));
}

nf_status nf_align(nf_context *context, const nf_array *x, const nf_array *y,
                   const nf_measure *measure, nf_result **result) {
    NF_RETURN_RESULT(context, result, align(context, x, y, measure, *result));
}
