/* nearfar pairs. */
#include <inttypes.h>

#include "output/columns.h"
#include "output/measure.h"
#include "plot/plot.h"

static void run(session *job) {
    read_inputs(job, NF_CONTENT_COLLECTION);
    tell_measure(&job->given.measure);
    const input *rows = &job->inputs[0], *columns = last_input(job);
    nf_pairs_options options = job->given.pairs;
    options.max_distance = as_printed(job, options.max_distance);
    check_job(job, nf_pairs(job->context, &rows->series, columns == rows ? NULL : &columns->series,
                            &options, &job->result));

    const int64_t *first = nf_result_array(job->result, "first")->data;
    const int64_t *second = nf_result_array(job->result, "second")->data;
    const nf_array *distances = nf_result_array(job->result, "distances");
    report result = {.rows = distances->shape[0]};
    add_column(job, &result, (column){.heading = "first", NF_INT64, first});
    add_column(job, &result, (column){.heading = "second", NF_INT64, second});
    add_column(job, &result, (column){.heading = "distance", distances->dtype, distances->data});
    add_input_columns(job, &result, rows, "first_", first);
    add_input_columns(job, &result, columns, "second_", second);
    write_report(&job->out, job->form, &result);
    tell("%" PRId64 " pair%s, %s", result.rows, plural(result.rows), describe_effort(job).text);
    if (job->given.plot) plot_pairs(job);
}

const command PAIRS_COMMAND = {
    .name = "pairs",
    .operands = "A [B] --max-distance D",
    .least_inputs = 1,
    .most_inputs = 2,
    .groups = FOR_PAIRS | FOR_MEASURE | FOR_READING | FOR_MATCHING | FOR_OUTPUT | FOR_ALL,
    .summary = "all pairs of series within a distance",
    .details = "Writes first,second,distance, sorted: each series of A with each of B that is at "
               "most D away, or without B, each such pair of A once. Series count from 0.",
    .run = run,
};
