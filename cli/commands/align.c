/* nearfar align. */
#include <inttypes.h>

#include "output/columns.h"
#include "output/digits.h"
#include "output/measure.h"
#include "plot/plot.h"

/* After --drop-missing, the rows of the file that the path's samples came from. */
static void add_rows(session *job, report *result, const nf_array *path, int side) {
    const nf_array *rows = nf_result_array(job->inputs[side].loaded, "rows");
    if (!rows) return;
    int64_t *found = allocate(job, (double)result->rows, sizeof *found, "the path");
    /* The first slope is that of the second sample. */
    const int64_t *numbers = (const int64_t *)rows->data + (job->given.measure.derivative != 0);
    for (int64_t step = 0; step < result->rows; step++)
        found[step] = numbers[((const int64_t *)path->data)[2 * step + side]];
    add_column(job, result, (column){.heading = side ? "row_j" : "row_i", NF_INT64, found});
}

static void check(const settings *given) {
    if (!given->costs && given->input_count < 2)
        fail_usage("an input is missing; usage: nearfar align A B");
    if (given->costs && given->input_count > 1) fail_usage("--costs takes one input, the matrix");
    if (given->costs && given->plot) fail_usage("--plot draws two series, which --costs lacks");
    if (given->costs && given->reading.drop_missing)
        fail_usage("--costs cannot be combined with --drop-missing");
}

static void find_path(session *job) {
    const nf_measure *measure = &job->given.measure;
    const nf_array *first = &job->inputs[0].series.values;
    read_inputs(job, job->given.costs ? NF_CONTENT_TABLE : NF_CONTENT_SERIES);
    if (job->given.costs) {
        tell("measure: DTW, given costs%s", warping_options(measure).text);
        check_job(job, nf_align_costs(job->context, first, measure, &job->result));
        return;
    }
    tell_measure(measure);
    check_job(job,
              nf_align(job->context, first, &job->inputs[1].series.values, measure, &job->result));
}

static void run(session *job) {
    find_path(job);
    const nf_array *path = nf_result_array(job->result, "path");
    const int64_t *steps = path->data;
    report result = {.rows = path->shape[0]};
    add_column(job, &result, (column){"i", NF_INT64, steps, NULL, 2});
    add_column(job, &result, (column){"j", NF_INT64, steps + 1, NULL, 2});
    for (int side = 0; side < job->given.input_count; side++) add_rows(job, &result, path, side);
    write_report(&job->out, job->form, &result);
    const double distance = *(const double *)nf_result_array(job->result, "distance")->data;
    tell("a path of %" PRId64 " steps, %s", result.rows, describe_effort(job).text);
    tell("distance: %s", shortest_text(distance, working_type(job)).text);
    const nf_array *normalized = nf_result_array(job->result, "normalized_distance");
    if (normalized)
        tell("normalised distance: %s",
             shortest_text(*(const double *)normalized->data, working_type(job)).text);
    if (job->given.plot) plot_warping(job);
}

const command ALIGN_COMMAND = {
    .name = "align",
    .operands = "A B",
    .least_inputs = 1,
    .most_inputs = 2,
    .groups = FOR_ALIGN | FOR_MEASURE | FOR_READING | FOR_MATCHING | FOR_OUTPUT | FOR_ALL,
    .summary = "the best warping path between two series",
    .details = "Writes i,j: sample i of A is matched with sample j of B. Each file holds one "
               "series, as a row, or as a column for each channel. The summary gives the "
               "distance. It runs on the CPU.",
    .check = check,
    .run = run,
};
