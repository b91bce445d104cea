/* The queries of a search: a file, a collection, or a stretch of the series itself. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/search.h"
#include "input/headings.h"
#include "input/held.h"
#include "picks.h"

/* Reads on, up to `most` samples. */
static int64_t take_samples(searching *search, recording *file, int64_t most) {
    const int64_t channels = file->info.channels;
    const int64_t length = read_samples(search->job, file, most, &search->query);
    input *query = &search->job->inputs[0];
    query->name = file->name;
    query->series = (nf_collection){
        .values = nf_array_3d(search->query.data, NF_FLOAT64, 1, length, channels), .count = 1};
    return length;
}

/* NaN past the end, and for a time that is no plain number. */
static double numeric_time_at(recording *series, int64_t position) {
    const char *time = time_at(series, position);
    return time && is_number(time) ? strtod(time, NULL) : NAN;
}

/* The first position whose time is the number `wanted`, or -1. Times are taken to rise or fall
 * throughout, so this strides on until it passes that number, and seldom reads far. */
static int64_t find_numeric_time(recording *series, double wanted) {
    enum { STRIDE = 4096 };
    const double first = numeric_time_at(series, 0);
    int64_t end = 0;
    for (double time = first; (time - wanted) * (first - wanted) > 0;) {
        if (fabs(time - wanted) > fabs(first - wanted)) return -1; /* they lead away */
        time = numeric_time_at(series, end += STRIDE);
    }
    for (int64_t at = end > 0 ? end - STRIDE : 0; at <= end; at++)
        if (numeric_time_at(series, at) == wanted) return at;
    return -1;
}

static void refuse_double_meaning(recording *series, int64_t number) {
    const int64_t position =
        series->info.has_times ? find_numeric_time(series, (double)number) : -1;
    if (position >= 0 && position != number)
        fail("--query-at %" PRId64 " is a position in %s, and also the time at position %" PRId64
             "; give --query-at position=%" PRId64 " or --query-at time=%" PRId64,
             number, series->name, position, number, number);
}

/* A whole number is a position if the series has it. Returns -1 for a time. */
static int64_t take_position(searching *search, const char *text, bool may_be_time) {
    recording *series = &search->series;
    char *end;
    errno = 0;
    const int64_t position = strtoll(text, &end, 10);
    const bool whole = *text && !*end && errno == 0 && position >= 0;
    if (whole) seek_recording(series, position);
    if (whole && take_samples(search, series, search->job->given.length) > 0) {
        if (may_be_time) refuse_double_meaning(series, position);
        return position;
    }
    describe_recording(series);
    if (series->info.has_times && may_be_time) return -1;
    if (whole)
        fail("--query-at is %s, but %s has only %" PRId64 " samples", text, series->name,
             series->info.length);
    if (!may_be_time) fail_usage("--query-at '%s' is no position", text);
    fail("--query-at '%s' is no position, and %s has no time column", text, series->name);
}

static bool skip_prefix(const char **text, const char *prefix) {
    const bool found = strncmp(*text, prefix, strlen(prefix)) == 0;
    if (found) *text += strlen(prefix);
    return found;
}

static void cut_query(searching *search) {
    const settings *given = &search->job->given;
    recording *series = &search->series;
    const char *text = given->query_at;
    const bool blanks_holes = series->blanks_holes;
    series->blanks_holes = false;
    int64_t position = -1;
    if (!skip_prefix(&text, "time=")) {
        const bool may_be_time = !skip_prefix(&text, "position=");
        position = take_position(search, text, may_be_time);
    }
    if (position < 0) {
        check_recording(series,
                        nf_stream_find_time(series->context, series->stream, text, &position));
        (void)take_samples(search, series, given->length);
    }
    series->blanks_holes = blanks_holes;
    const int64_t length = search->job->inputs[0].series.values.shape[1];
    if (length < given->length)
        fail("--length is %" PRId64 ", but %s has only %" PRId64 " samples from position %" PRId64
             " on",
             given->length, series->name, length, position);
    check_query(series, &search->job->inputs[0].series.values, position);
    /* The holes may be known by now. */
    refuse_holes(search->job, series, position, length, NF_QUERY_WINDOW);
    search->options.own_position = position;
    const char *time = series->info.has_times ? time_at(series, position) : NULL;
    tell("query: positions %" PRId64 " to %" PRId64 "%s%s", position, position + length - 1,
         time ? ", from time " : "", time ? time : "");
}

/* Makes standard input a file in memory, which each attempt reads from its start. */
static void hold_standard_input(const session *job) {
    int file = hold_stream(job, STDIN_FILENO, "standard input");
    const int moved = dup2(file, STDIN_FILENO), error = errno;
    (void)close(file);
    if (moved < 0) fail("cannot read standard input: %s", strerror(error));
}

static nf_load_options without_columns(nf_load_options options) {
    options.columns = options.ignore_columns = options.time_column = NULL;
    return options;
}

/* A query is often a bare list of numbers, whatever columns or raw type the series has. */
static void open_query(searching *search, const char *path) {
    const settings *given = &search->job->given;
    recording *file = &search->query_file;
    prepare_recording(search->job, path, file);
    if (strcmp(path, "-") == 0) hold_standard_input(search->job);
    nf_load_options reading = given->reading;
    reading.skip_rows = reading.skip_footer = -1; /* they count the lines of the series */
    nf_stream_options options = stream_options(given);
    options.reading = &reading;
    options.raw = 0;
    nf_status status = try_recording(file, path, &options);
    if (status != NF_OK) {
        const message first = spell_reading(nf_context_message(file->context, status), true);
        const nf_load_options bare = without_columns(reading);
        if (status == NF_ERROR_TYPE && given->raw)
            options.raw = given->raw;
        else
            options.reading = &bare;
        status = try_recording(file, path, &options);
        if (status != NF_OK && !options.raw) fail("%s", first.text);
    }
    check_recording(file, status);
    describe_recording(file);
}

static void read_query(searching *search) {
    recording *file = &search->query_file;
    open_query(search, search->job->given.inputs[0]);
    int64_t length = take_samples(search, file, INT64_MAX);
    describe_recording(file);
    tell("%s", file->info.summary);
    if (length == 0) fail("%s is empty", file->name);
    search->job->inputs[0].columns = channel_headings(file);
    check_query(file, &search->job->inputs[0].series.values, 0);
}

static void read_collection(session *job) {
    nf_load_options options = job->given.reading;
    /* In rows, the columns are samples, not the series' channels. */
    if (options.layout <= NF_LAYOUT_ROWS) options = without_columns(options);
    options.dtype = NF_FLOAT64;
    options.as_queries = job->given.missing_rows != ROWS_IGNORE;
    read_input(job, 0, &options);
    int64_t count;
    const char *const *doubt = nf_result_texts(job->inputs[0].loaded, "unchecked", &count);
    if (count > 0) tell_warning("%s %s", job->inputs[0].name, *doubt);
}

static void check_collection(const searching *search, nf_array schedule) {
    const input *queries = &search->job->inputs[0];
    const nf_array *pauses = nf_result_array(queries->loaded, "pauses"),
                   *parts = nf_result_array(queries->loaded, "pause_offsets");
    const int64_t *offsets = parts ? parts->data : NULL;
    for (int64_t at = 0; pauses && at < queries->series.count; at++) {
        const nf_array own =
            offsets ? nf_pause_array((const nf_judged_pause *)pauses->data + offsets[at],
                                     offsets[at + 1] - offsets[at])
                    : *pauses;
        const nf_hole hole = nf_barring_pause(own, schedule, series_length(&queries->series, at));
        if (hole.rows == 0) continue;
        int64_t count;
        const char *const *names = nf_result_texts(queries->loaded, "names", &count);
        const char *name = offsets && at < count ? keep_text(search->job, "%s: the series '%s'",
                                                             queries->name, names[at])
                                                 : queries->name;
        check_recording(&search->series,
                        nf_refuse_hole(search->series.context, name, hole, "", NF_QUERY_WINDOW));
    }
}

void check_query_times(searching *search) {
    const settings *given = &search->job->given;
    const recording *series = &search->series;
    if (given->query_at || given->missing_rows == ROWS_IGNORE ||
        (series->info.has_times && series->info.length < 0))
        return;
    const nf_array schedule = nf_stream_pauses(series->stream);
    recording *file = &search->query_file;
    if (given->many)
        check_collection(search, schedule);
    else
        refuse_hole(file,
                    nf_barring_pause(nf_stream_pauses(file->stream), schedule, file->info.length),
                    NF_QUERY_WINDOW);
}

void read_queries(searching *search) {
    session *job = search->job;
    if (job->given.query_at) {
        cut_query(search);
        return;
    }
    if (job->given.many)
        read_collection(job);
    else
        read_query(search);
    check_query_times(search);
    const int64_t channels = series_view(&job->inputs[0].series, 0).shape[1];
    job->inputs[1].columns = channel_headings(&search->series);
    /* Several columns against one are more often rows of queries, which the message below says. */
    if (search->series.info.channels > 1) match_columns(job, &job->inputs[1], &job->inputs[0]);
    if (channels == search->series.info.channels) return;
    tell("%s", search->series.info.summary);
    fail("%s has %" PRId64 " channel%s, but %s has %" PRId64 "; choose with --columns%s",
         job->inputs[0].name, channels, channels == 1 ? "" : "s", search->series.name,
         search->series.info.channels,
         channels > search->series.info.channels && !job->given.many
             ? ", or give --many if each row is a query"
             : "");
}
