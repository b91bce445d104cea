#include "input/windows.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "input/headings.h"
#include "picks.h"

/* The seconds that --length gives, or 0 if it counts samples. */
static double duration_of(const char *text) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ms", 1e-3}, {"s", 1},         {"min", 60},          {"h", 3600},
                 {"d", 86400}, {"w", 7 * 86400}, {"y", 365.25 * 86400}};
    char *unit;
    const double number = strtod(text, &unit);
    if (unit > text && !*unit) return 0;
    unit += strspn(unit, " ");
    for (size_t at = 0; at < COUNT_OF(units); at++)
        if (number > 0 && strcmp(unit, units[at].name) == 0) return number * units[at].seconds;
    fail_usage(
        "--length must be a number of samples, or a duration in ms, s, min, h, d, w or y, not '%s'",
        text);
}

void check_windows(const settings *given) {
    const nf_load_options *reading = &given->reading;
    if (!given->window)
        fail_usage("--length is missing: give that of a window, such as --length 100");
    if (duration_of(given->window) == 0) (void)parse_whole("--length", given->window, 3);
    refuse_dropping(given);
    if (reading->layout || reading->names || reading->label_column || reading->id_column)
        fail_usage("--layout, --names, --label-column and --id-column describe a collection, and "
                   "SERIES is one recording; choose channels with --columns");
}

static int64_t samples_in(const recording *file, const char *text) {
    const double seconds = duration_of(text), step = file->info.time_step;
    if (seconds == 0) return parse_whole("--length", text, 3);
    if (step == 0)
        fail("--length %s is a duration, but %s has no %s; give a number of samples", text,
             file->name,
             file->info.has_times ? "dates or clock times that rise in even steps" : "time column");
    const double samples = fmin(seconds / step, 0x1p62);
    if (fabs(samples - round(samples)) > 0.01 * samples)
        fail("--length %s is %.3g samples of %s, which are %g s apart; give a whole number of "
             "samples",
             text, samples, file->name, step);
    tell("--length %s: %" PRId64 " samples of %s", text, (int64_t)round(samples), file->name);
    return (int64_t)round(samples);
}

static void read_one(session *job, windowed *held, int index) {
    recording *file = &held->files[index];
    nf_stream_options options = stream_options(&job->given);
    options.revisit = NF_REVISIT_FOR_TIMES;
    open_recording(job, job->given.inputs[index], &options, file);
    const int64_t samples = read_samples(job, file, INT64_MAX, &held->samples[index]);
    describe_recording(file);
    tell("%s", file->info.summary);
    if (samples == 0) fail("%s is empty", file->name);
    input *own = &job->inputs[index];
    own->name = file->name;
    own->columns = channel_headings(file);
    own->series = (nf_collection){.values = nf_array_3d(held->samples[index].data, NF_FLOAT64, 1,
                                                        samples, file->info.channels),
                                  .count = 1};

    const int64_t length = samples_in(file, job->given.window);
    if (index > 0 && length != held->length)
        fail("--length %s is %" PRId64 " samples of %s, but %" PRId64
             " of %s; give a number of samples",
             job->given.window, held->length, held->files[0].name, length, file->name);
    held->length = length;
}

void read_windowed(session *job, windowed *held) {
    const int count = job->given.input_count;
    if (job->given.reading.dtype == NF_FLOAT32)
        tell_warning("--precision single has no effect: a matrix profile decides in float64");
    for (int index = 0; index < count; index++) read_one(job, held, index);
    if (count > 1 && held->files[0].info.channels > 1)
        match_columns(job, &job->inputs[0], &job->inputs[1]);
    for (int index = 0; index < count; index++)
        held->series[index] = series_view(&job->inputs[index].series, 0);
    job->job_started = seconds_now();
}

void close_windowed(windowed *held) {
    for (int index = 0; index < MOST_INPUTS; index++) {
        close_recording(&held->files[index]);
        free(held->samples[index].data);
    }
}
