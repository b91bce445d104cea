/* nearfar sample. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "output/columns.h"
#include "output/digits.h"
#include "output/measure.h"
#include "picks.h"
#include "plot/plot.h"

static void parse_start(session *job, nf_sample_options *options) {
    const char *list = job->given.start;
    if (options->rule == NF_RULE_PACK && !was_given(&job->given, offsetof(settings, start))) return;
    int64_t *indices = allocate(job, (double)strlen(list), sizeof *indices, "the start");
    options->start = indices;
    options->start_count = 0;
    for (char *rest = keep_text(job, "%s", list), *end; rest;) {
        const char *item = strsep(&rest, ",");
        errno = 0;
        const int64_t index = strtoll(item, &end, 10);
        if (end == item || errno != 0 || index < 0 || *end)
            fail_usage("--start must be indices from 0 with commas between, not '%s'", list);
        indices[options->start_count++] = index;
    }
}

static void tell_summary(session *job, const nf_sample_options *options) {
    const nf_array *picks = nf_result_array(job->result, "indices");
    const nf_array *won = nf_result_array(job->result, "distances");
    const int64_t count = picks->shape[0];
    tell("%" PRId64 " pick%s of %" PRId64 " series, %s", count, count == 1 ? "" : "s",
         job->inputs[0].series.count, describe_effort(job).text);
    if (job->given.quiet || count < 2) return;
    /* Under max-min each pick wins by its distance to the nearest earlier one, and these fall. */
    double least = real_at(won->data, won->dtype, count - 1);
    const bool maxmin = options->rule == NF_RULE_MAXMIN ||
                        (options->rule == NF_RULE_DEFAULT && !options->has_threshold);
    if (!maxmin || options->start_count > 1) least = least_distance(job, picks);
    tell("least distance between picks: %s", shortest_text(least, won->dtype).text);
}

static int64_t first_point(const nf_collection *clouds, int64_t cloud) {
    return clouds->offsets ? clouds->offsets[cloud] : cloud * clouds->values.shape[1];
}

/* The outputs have room for `count` picks in each cloud. */
static void limit_count(const input *batch, nf_sample_options *options) {
    int64_t most = 0;
    for (int64_t at = 0; at < batch->series.count; at++) {
        const int64_t size = first_point(&batch->series, at + 1) - first_point(&batch->series, at);
        if (size > most) most = size;
    }
    if (options->count <= most) return;
    tell_warning("--count is %" PRId64 ", but no cloud of %s has over %" PRId64 " points",
                 options->count, batch->name, most);
    options->count = most;
}

/* Leaves out the places where a cloud has no further pick. */
static void sample_clouds(session *job, nf_sample_options *options) {
    const input *batch = &job->inputs[0];
    const int64_t count = batch->series.count;
    if (!batch->series.offsets && batch->series.values.ndim == 2)
        fail("%s is a single cloud; leave out --many, or give --layout long if a column names "
             "each point's cloud",
             batch->name);
    limit_count(batch, options);
    const nf_array picks = allocate_matrix(job, NF_INT64, count, options->count, "the picks");
    const nf_array won =
        allocate_matrix(job, working_type(job), count, options->count, "the picks");
    check_job(job, nf_sample_many(job->context, &batch->series, options, &picks, &won));

    report result = {.rows = 0};
    int64_t *places = allocate(job, (double)(count * options->count), sizeof *places, "the picks");
    int64_t *clouds = allocate(job, (double)(count * options->count), sizeof *clouds, "the picks");
    for (int64_t place = 0; place < count * options->count; place++) {
        places[result.rows] = place;
        clouds[result.rows] = place / options->count;
        result.rows += ((const int64_t *)picks.data)[place] >= 0;
    }
    add_column(job, &result, (column){.heading = "cloud", NF_INT64, clouds});
    add_column(job, &result, (column){.heading = "index", NF_INT64, picks.data, places});
    add_column(job, &result, (column){.heading = "distance", won.dtype, won.data, places});
    const nf_array *rows = nf_result_array(batch->loaded, "point_rows");
    if (rows) {
        int64_t *points = allocate(job, (double)result.rows, sizeof *points, "the picks");
        for (int64_t at = 0; at < result.rows; at++)
            points[at] =
                first_point(&batch->series, clouds[at]) + ((const int64_t *)picks.data)[places[at]];
        add_column(job, &result, (column){.heading = "row", NF_INT64, rows->data, points});
    }
    add_input_columns(job, &result, batch, "", clouds);
    write_report(&job->out, job->form, &result);
    tell("%" PRId64 " pick%s in %" PRId64 " cloud%s, %s", result.rows, plural(result.rows), count,
         plural(count), describe_effort(job).text);
}

static void check(const settings *given) {
    if (given->many && given->sample.count == 0) fail_usage("--many needs --count");
    if (given->many && given->plot) fail_usage("--many cannot be combined with --plot");
}

static void run(session *job) {
    settings *given = &job->given;
    if (given->many && !was_given(given, offsetof(settings, measure.metric))) {
        given->measure.metric = NF_METRIC_EUCLIDEAN;
        given->takes_vectors = true;
    }
    given->reading.as_clouds = given->many;
    nf_sample_options options = given->sample;
    parse_start(job, &options);

    read_inputs(job, NF_CONTENT_COLLECTION);
    tell_measure(&job->given.measure);
    options.threshold = as_printed(job, options.threshold);
    if (given->many) {
        sample_clouds(job, &options);
        return;
    }
    check_job(job, nf_sample(job->context, &job->inputs[0].series, &options, &job->result));

    const nf_array *picks = nf_result_array(job->result, "indices");
    const nf_array *won = nf_result_array(job->result, "distances");
    report result = {.rows = picks->shape[0]};
    add_column(job, &result, (column){.heading = "index", NF_INT64, picks->data});
    add_column(job, &result, (column){.heading = "distance", won->dtype, won->data});
    add_input_columns(job, &result, &job->inputs[0], "", picks->data);
    write_report(&job->out, job->form, &result);
    tell_summary(job, &options);
    if (given->plot) plot_picks(job);
}

const command SAMPLE_COMMAND = {
    .name = "sample",
    .operands = "A --threshold T | --count N",
    .least_inputs = 1,
    .most_inputs = 1,
    .groups = FOR_SAMPLE | FOR_MEASURE | FOR_READING | FOR_OUTPUT | FOR_ALL,
    .summary = "select series that lie far apart",
    .details = "Writes index,distance: the picks in order, each with the distance that won it. "
               "The summary gives the least distance between picks.",
    .check = check,
    .run = run,
};
