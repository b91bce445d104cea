/* nearfar dtw. */
#include "output/measure.h"
#include "plot/plot.h"

static void check(const settings *given) {
    const int32_t metric = given->measure.metric;
    if (given->plot && (metric == NF_METRIC_DOT || metric == NF_METRIC_SOFT_DTW))
        fail_usage("--plot draws a warping path, which --metric %s lacks", nf_metric_name(metric));
}

static void run(session *job) {
    read_inputs(job, NF_CONTENT_SERIES);
    tell_measure(&job->given.measure);
    double distance;
    check_job(job, nf_dtw(job->context, &job->inputs[0].series.values,
                          &job->inputs[1].series.values, &job->given.measure, &distance));
    nf_array number = {.data = &distance, .dtype = working_type(job)};
    float single;
    if (number.dtype == NF_FLOAT32) {
        single = (float)distance;
        number.data = &single;
    }
    const report result = {.rows = 1, .matrix_name = "distance", .matrix = &number};
    write_report(&job->out, job->form, &result);
    tell("1 distance, %s", describe_effort(job).text);
    if (!job->given.plot) return;
    check_job(job, nf_align(job->context, &job->inputs[0].series.values,
                            &job->inputs[1].series.values, &job->given.measure, &job->result));
    plot_warping(job);
}

const command DTW_COMMAND = {
    .name = "dtw",
    .operands = "A B",
    .least_inputs = 2,
    .most_inputs = 2,
    .groups = FOR_MEASURE | FOR_READING | FOR_MATCHING | FOR_OUTPUT | FOR_ALL,
    .summary = "the distance between two series",
    .details = "Writes one number. Each file holds one series, as a row, or as a column for each "
               "channel.",
    .check = check,
    .run = run,
};
