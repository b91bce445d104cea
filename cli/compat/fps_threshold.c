/* FpsCudaDTWThreshold: selects nanopore barcodes whose signals lie far apart. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "compat/compat.h"
#include "compat/signals.h"
#include "output/digits.h"
#include "picks.h"

enum { FOLDER, BASES, FACTOR };

/* The original starts from glibc's first rand(), never having seeded it. */
static const int64_t FIRST_RANDOM_NUMBER = 1804289383;

/* Typical of barcodes: about 3 sqrt(n) picks, with a fifth of the candidates left on average. */
static double estimate_pairs(const double *counts) {
    return 3 * sqrt(counts[0]) * 0.2 * counts[0];
}

static void write_selection(session *job, const nf_array *picks) {
    const nf_collection *signals = &job->inputs[0].series;
    const int64_t *indices = picks->data;
    sink *out = &job->out;
    sink_open(out);
    sink_print(out, "###Selected Time Series###\n");
    for (int64_t at = 0; at < picks->shape[0]; at++)
        write_values(out, (const float *)signals->values.data + series_start(signals, indices[at]),
                     series_length(signals, indices[at]));
    sink_print(out, "###Selected Index###\n");
    for (int64_t at = 0; at < picks->shape[0]; at++) {
        sink_advance(out, put_whole(sink_room(out, NUMBER_SIZE), indices[at]));
        sink_print(out, " ");
    }
    sink_finish(out);
}

static void run(session *job, const char *const *values) {
    int64_t bases = parse_whole("-l", values[BASES], 1);
    double factor = parse_real("-t", values[FACTOR]);
    const float threshold = (float)(5.4159 * (double)bases - 27.886 - (float)factor);
    read_signals(job, SIGNAL_ROOT, estimate_pairs);

    const nf_collection *signals = &job->inputs[0].series;
    const int64_t first = FIRST_RANDOM_NUMBER % signals->count;
    nf_sample_options options = NF_SAMPLE_OPTIONS_INIT;
    options.measure = &job->given.measure;
    options.rule = NF_RULE_CHAIN;
    options.has_threshold = true;
    options.threshold = threshold;
    options.start = &first;
    options.start_count = 1;
    check_job(job, nf_sample(job->context, signals, &options, &job->result));

    const nf_array *picks = nf_result_array(job->result, "indices");
    double least = least_distance(job, picks);
    if (least < threshold)
        fail("two picks are %f apart, which is under the threshold of %f", least,
             (double)threshold);
    write_selection(job, picks);
    tell("selected %s", describe_effort(job).text);
    printf("Candidates: %" PRId64 "\nThreshold: %f\n", signals->count, (double)threshold);
    if (picks->shape[0] > 1) printf("Least Distance Between Picks: %f\n", least);
    printf("Final Pick Quantity: %" PRId64 "\n", picks->shape[0]);
}

const drop_in FPS_THRESHOLD = {
    .name = "FpsCudaDTWThreshold",
    .usage = "-i DIR -l L -o OUT -t FACTOR",
    .flags = {[FOLDER] = "-i", [BASES] = "-l", [FACTOR] = "-t"},
    .folders = 1,
    .run = run,
};
