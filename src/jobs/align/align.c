/* nf_align and nf_align_costs. */
#include "core/device.h"
#include "core/options.h"
#include "core/progress.h"
#include "core/result.h"
#include "engines/elastic/cpu/sweep.h"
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

static nf_status add_number(nf_context *context, nf_result *result, const char *name,
                            const nf_pair_job *job, double number) {
    number = nf_pair_scaled(&job->measure, number, -job->x.exponent);
    if (job->measure.dtype == NF_FLOAT32) number = (float)number;
    return nf_result_copy_array(context, result, name, nf_array_1d(&number, NF_FLOAT64, 1));
}

static nf_status trace(nf_context *context, const nf_pair_job *job, nf_span x, nf_span y,
                       nf_result *result) {
    const nf_pair_measure *measure = &job->measure;
    nf_dtw_path path;
    nf_progress_start(context, "pairs", 1);
    NF_TRY(nf_dtw_trace(context, measure, x, y, &path));
    if (!isfinite(path.sum)) return nf_pair_fail_overflow(context, measure, &job->x, 0, &job->y, 0);
    NF_TRY(nf_result_copy_array(context, result, "path",
                                nf_array_2d(path.steps, NF_INT64, path.count, 2)));
    NF_TRY(add_number(context, result, "distance", job,
                      nf_distance_of_sum(measure, path.sum, x.length, y.length)));
    if (!nf_has_trait(measure, NF_FIRST_CELL_ONCE | NF_SKIPS)) return NF_OK;
    const int64_t weights = x.length + (nf_has_trait(measure, NF_SKIPS) ? 0 : y.length);
    return add_number(context, result, "normalized_distance", job,
                      nf_distance_of_sum(measure, path.sum / (double)weights, x.length, y.length));
}

static nf_status align(nf_context *context, const nf_array *x, const nf_array *y,
                       const nf_measure *given, nf_result *result) {
    nf_pair_job job;
    NF_TRY(nf_require_distance(context, given, "align"));
    NF_TRY(nf_pair_job_of_series(context, x, y, given, &job));
    NF_TRY(nf_pair_job_start_on_cpu(context, &job));
    nf_span first, second;
    NF_TRY(prepare(context, &job.x, &job.measure, &first));
    NF_TRY(prepare(context, &job.y, &job.measure, &second));
    return trace(context, &job, first, second, result);
}

nf_status nf_align(nf_context *context, const nf_array *x, const nf_array *y,
                   const nf_measure *measure, nf_result **result) {
    NF_RETURN_RESULT(context, result, align(context, x, y, measure, *result));
}

/* An option that says how costs are computed; or NULL. */
static const char *option_of_costs(const nf_measure *options) {
    if (options->metric != NF_METRIC_DTW) return "metric";
    if (options->cost != NF_COST_SQUARED) return "cost";
    if (options->derivative) return "derivative";
    return options->normalize ? "normalize" : NULL;
}

/* The matrix's rows or columns, as a series that has a length and a name. */
static nf_source side_of(nf_source matrix, const char *name, int64_t length) {
    matrix.name = name;
    matrix.is_series = true;
    matrix.count = 1;
    matrix.samples = matrix.shortest = matrix.longest = length;
    return matrix;
}

static nf_status align_costs(nf_context *context, const nf_array *costs, const nf_measure *given,
                             nf_result *result) {
    nf_measure options;
    NF_TRY(nf_read_options(context, &nf_measure_table, given, &options));
    if (option_of_costs(&options))
        return nf_fail(context, NF_ERROR_VALUE, "`%s` does not apply to a matrix of costs",
                       option_of_costs(&options));
    nf_source matrix;
    NF_TRY(nf_source_of_table(context, NF_NAME("costs"), costs, &matrix));
    NF_TRY(nf_choose_device(context, &costs, 1, (nf_job_size){0}));
    nf_use_cpu(context);
    NF_TRY(nf_source_check_values(context, &matrix));
    nf_pair_job job = {.x = side_of(matrix, "the first cell", matrix.count),
                       .y = side_of(matrix, "the last", matrix.longest)};
    options.cost = NF_COST_ABSOLUTE; /* the sums then grow as these do, and have no root */
    NF_TRY(nf_pair_read_measure(context, &options, &job.x, &job.y, &job.measure));
    nf_pair_take_steps(&job.measure, options.step);
    nf_series_set set;
    NF_TRY(nf_set_prepare(context, &matrix, 0, matrix.count, nf_pair_form(&job.measure, NF_CPU),
                          &set));
    job.measure.costs = set.values;
    job.measure.cost_columns = matrix.longest;
    /* The kernels read the series too, and drop what they compute from them. */
    return trace(context, &job, (nf_span){set.values, matrix.count},
                 (nf_span){set.values, matrix.longest}, result);
}

nf_status nf_align_costs(nf_context *context, const nf_array *costs, const nf_measure *measure,
                         nf_result **result) {
    NF_RETURN_RESULT(context, result, align_costs(context, costs, measure, *result));
}
