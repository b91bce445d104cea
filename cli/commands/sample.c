/* nearfar sample. */
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "output/columns.h"
#include "output/digits.h"
#include "output/measure.h"
#include "picks.h"
#include "plot/plot.h"

/* Counts the indices of --start, and stores them unless `indices` is NULL. */
static outcome parse_start(const char *list, int64_t *indices, int64_t *count) {
    *count = 0;
    for (const char *at = list;; at++) {
        char *end;
        errno = 0;
        const int64_t index = strtoll(at, &end, 10);
        if (end == at || errno != 0 || index < 0 || (*end && *end != ','))
            return fail(MISUSED, "--start must be indices from 0 with commas between, not '%s'",
                        list);
        if (indices) indices[*count] = index;
        ++*count;
        if (!*end) return DONE;
        at = end;
    }
}

static outcome check(const settings *given) {
    if (given->sample.count == 0 && !given->sample.has_threshold)
        return fail(MISUSED, "sample needs --count or --threshold");
    if (given->measure.open_ends)
        return fail(MISUSED, "sample cannot take --open-ends, which is not symmetric");
    int64_t count;
    return parse_start(given->start, NULL, &count);
}

static outcome tell_summary(session *job, const nf_sample_options *options) {
    const nf_array *picks = nf_result_array(job->result, "indices");
    const nf_array *won = nf_result_array(job->result, "distances");
    const int64_t count = picks->shape[0];
    tell("%" PRId64 " pick%s of %" PRId64 " series, %s", count, count == 1 ? "" : "s",
         job->inputs[0].series.count, describe_effort(job).text);
    if (job->given.quiet || count < 2) return DONE;
    /* Under max-min each pick wins by its distance to the nearest earlier one, and these fall. */
    double least = real_at(won->data, won->dtype, count - 1);
    const bool maxmin = options->rule == NF_RULE_MAXMIN ||
                        (options->rule == NF_RULE_DEFAULT && !options->has_threshold);
    if (!maxmin || options->start_count > 1) TRY(least_distance(job, picks, &least));
    tell("least distance between picks: %s", shortest_text(least, won->dtype).text);
    return DONE;
}

static outcome run(session *job) {
    const settings *given = &job->given;
    nf_sample_options options = given->sample;
    int64_t *start;
    TRY(parse_start(given->start, NULL, &options.start_count));
    TRY(allocate(job, (double)options.start_count, sizeof *start, "the start", &start));
    TRY(parse_start(given->start, start, &options.start_count));
    options.start = start;
    options.measure = &given->measure;

    TRY(read_inputs(job, NF_CONTENT_COLLECTION));
    tell_measure(&job->given.measure);
    /* A distance that was printed must read back as the same threshold. */
    if (job->inputs[0].series.values.dtype == NF_FLOAT32 && fabs(options.threshold) <= FLT_MAX)
        options.threshold = (float)options.threshold;
    TRY(check_job(job, nf_sample(job->context, &job->inputs[0].series, &options, &job->result)));

    const nf_array *picks = nf_result_array(job->result, "indices");
    const nf_array *won = nf_result_array(job->result, "distances");
    report result = {.rows = picks->shape[0]};
    TRY(add_column(job, &result, (column){.heading = "index", NF_INT64, picks->data}));
    TRY(add_column(job, &result, (column){.heading = "distance", won->dtype, won->data}));
    TRY(add_input_columns(job, &result, &job->inputs[0], "", picks->data));
    TRY(write_report(&job->out, job->form, &result));
    TRY(tell_summary(job, &options));
    return given->plot ? plot_picks(job) : DONE;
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
