/* nearfar pca. */
#include <inttypes.h>
#include <math.h>

#include "columns.h"
#include "plot/plot.h"

static outcome check(const settings *given) {
    if ((given->parts == 0) == (bool)isnan(given->retain))
        return fail(MISUSED, "pca needs either -k or --retain");
    if (given->retain <= 0 || given->retain > 1)
        return fail(MISUSED, "--retain is a share above 0 and at most 1, such as 0.9, not %g",
                    given->retain);
    return DONE;
}

static outcome write_scores(session *job) {
    const nf_array *scores = nf_result_array(job->result, "scores");
    report result = {.rows = scores->shape[0], "scores", scores};
    TRY(number_headings(job, "pc", scores->shape[1], &result.matrix_headings));
    TRY(add_input_columns(job, &result, &job->inputs[0], "", NULL));
    return write_report(&job->out, job->form, &result);
}

static const double *numbers_of(const session *job, const char *name) {
    return nf_result_array(job->result, name)->data;
}

static outcome write_components(session *job) {
    static const char *const extras[] = {"variances", "variance_ratios"};
    const nf_array *components = nf_result_array(job->result, "components");
    report result = {.rows = components->shape[0],
                     "components",
                     components,
                     nf_result_texts(job->inputs[0].loaded, "columns", NULL)};
    /* In the other formats they would pass for two more columns of the table. */
    for (size_t at = 0; job->model_form == FORMAT_JSON && at < COUNT_OF(extras); at++)
        TRY(add_column(job, &result,
                       (column){.heading = extras[at], NF_FLOAT64, numbers_of(job, extras[at])}));
    return write_report(&job->model_out, job->model_form, &result);
}

static void tell_summary(const session *job) {
    const int64_t k = nf_result_array(job->result, "variances")->shape[0];
    const double *ratios = numbers_of(job, "variance_ratios");
    double kept = 0;
    for (int64_t at = 0; at < k; at++) kept += ratios[at];
    tell("%" PRId64 " component%s with %.2f%% of the variance, %s", k, plural(k), 100 * kept,
         describe_effort(job).text);
    tell_numbers("variances", numbers_of(job, "variances"), k);
    tell_numbers("variance ratios", ratios, k);
}

static outcome run(session *job) {
    const settings *given = &job->given;
    TRY(read_inputs(job, NF_CONTENT_TABLE));
    nf_pca_options options = NF_PCA_OPTIONS_INIT;
    options.k = given->parts;
    options.retain = given->parts ? 0 : given->retain;
    options.center = given->center;
    options.scale = given->scale;
    options.whiten = given->whiten;
    options.solver = given->solver;
    TRY(check_job(job,
                  nf_pca(job->context, &job->inputs[0].series.values, &options, &job->result)));
    if (given->model_output) TRY(write_components(job));
    TRY(write_scores(job));
    tell_summary(job);
    return given->plot ? plot_scores(job, &options) : DONE;
}

const command PCA_COMMAND = {
    .name = "pca",
    .operands = "TABLE -k N | --retain SHARE",
    .least_inputs = 1,
    .most_inputs = 1,
    .groups = FOR_PCA | FOR_READING | FOR_OUTPUT | FOR_ALL,
    .summary = "the principal components of a table",
    .details = "Writes pc0,pc1,...: the scores of each row of TABLE, and then the row's names, "
               "labels and other text. The summary gives the components' variances.",
    .check = check,
    .run = run,
};
