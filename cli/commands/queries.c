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

/* Reads on, up to `most` samples. */
static outcome take_samples(searching *search, recording *file, int64_t most, int64_t *length) {
    enum { PIECE = 1 << 14 };
    const int64_t channels = file->info.channels;
    *length = 0;
    for (int64_t room = 0, count = 0; count == room && *length < most; *length += count) {
        room = most - *length < PIECE / channels + 1 ? most - *length : PIECE / channels + 1;
        TRY(grow(search->job, &search->query, (double)(*length + room) * (double)channels,
                 sizeof(double)));
        TRY(read_recording(file, (double *)search->query.data + *length * channels, room, &count));
    }
    input *query = &search->job->inputs[0];
    query->name = file->name;
    query->series = (nf_collection){
        .values = nf_array_3d(search->query.data, NF_FLOAT64, 1, *length, channels), .count = 1};
    return DONE;
}

/* NaN past the end, and for a time that is no plain number. */
static outcome numeric_time_at(recording *series, int64_t position, double *value) {
    const char *time;
    TRY(seek_recording(series, position));
    TRY(check_recording(series, nf_stream_time(series->context, series->stream, &time)));
    *value = time && is_number(time) ? strtod(time, NULL) : NAN;
    return DONE;
}

/* The first position whose time is the number `wanted`, or -1. Times are taken to rise or fall
 * throughout, so this strides on until it passes that number, and seldom reads far. */
static outcome find_numeric_time(recording *series, double wanted, int64_t *position) {
    enum { STRIDE = 4096 };
    double first, time;
    *position = -1;
    TRY(numeric_time_at(series, 0, &first));
    int64_t end = 0;
    for (time = first; (time - wanted) * (first - wanted) > 0;) {
        if (fabs(time - wanted) > fabs(first - wanted)) return DONE; /* they lead away */
        TRY(numeric_time_at(series, end += STRIDE, &time));
    }
    for (int64_t at = end > 0 ? end - STRIDE : 0; at <= end && *position < 0; at++) {
        TRY(numeric_time_at(series, at, &time));
        if (time == wanted) *position = at;
    }
    return DONE;
}

static outcome refuse_double_meaning(recording *series, int64_t number) {
    int64_t position = -1;
    if (series->info.has_times) TRY(find_numeric_time(series, (double)number, &position));
    if (position < 0 || position == number) return DONE;
    return fail(FAILED,
                "--query-at %" PRId64 " is a position in %s, and also the time at position %" PRId64
                "; give --query-at position=%" PRId64 " or --query-at time=%" PRId64,
                number, series->name, position, number, number);
}

/* A whole number is a position if the series has it. Sets -1 for a time. */
static outcome take_position(searching *search, const char *text, bool may_be_time,
                             int64_t *position, int64_t *length) {
    recording *series = &search->series;
    char *end;
    errno = 0;
    *position = strtoll(text, &end, 10);
    const bool whole = *text && !*end && errno == 0 && *position >= 0;
    if (whole) {
        TRY(seek_recording(series, *position));
        TRY(take_samples(search, series, search->job->given.length, length));
        if (*length > 0) return may_be_time ? refuse_double_meaning(series, *position) : DONE;
    }
    *position = -1;
    TRY(describe_recording(series));
    if (series->info.has_times && may_be_time) return DONE;
    if (whole)
        return fail(FAILED, "--query-at is %s, but %s has only %" PRId64 " samples", text,
                    series->name, series->info.length);
    if (!may_be_time) return fail(MISUSED, "--query-at '%s' is no position", text);
    return fail(FAILED, "--query-at '%s' is no position, and %s has no time column", text,
                series->name);
}

static bool skip_prefix(const char **text, const char *prefix) {
    const bool found = strncmp(*text, prefix, strlen(prefix)) == 0;
    if (found) *text += strlen(prefix);
    return found;
}

static outcome cut_query(searching *search) {
    const settings *given = &search->job->given;
    recording *series = &search->series;
    const char *text = given->query_at, *time = NULL;
    int64_t position = -1, length = 0;
    if (!skip_prefix(&text, "time=")) {
        const bool may_be_time = !skip_prefix(&text, "position=");
        TRY(take_position(search, text, may_be_time, &position, &length));
    }
    if (position < 0) {
        TRY(check_recording(series,
                            nf_stream_find_time(series->context, series->stream, text, &position)));
        TRY(take_samples(search, series, given->length, &length));
    }
    if (length < given->length)
        return fail(FAILED,
                    "--length is %" PRId64 ", but %s has only %" PRId64
                    " samples from position %" PRId64 " on",
                    given->length, series->name, length, position);
    TRY(check_query(series, &search->job->inputs[0].series.values, position));
    search->options.own_position = position;
    TRY(seek_recording(series, position));
    if (series->info.has_times)
        TRY(check_recording(series, nf_stream_time(series->context, series->stream, &time)));
    tell("query: positions %" PRId64 " to %" PRId64 "%s%s", position, position + length - 1,
         time ? ", from time " : "", time ? time : "");
    return DONE;
}

/* Makes standard input a file in memory, which each attempt reads from its start. */
static outcome hold_standard_input(const session *job) {
    int file;
    TRY(hold_stream(job, STDIN_FILENO, "standard input", &file));
    const int moved = dup2(file, STDIN_FILENO), error = errno;
    (void)close(file);
    return moved >= 0 ? DONE : fail(FAILED, "cannot read standard input: %s", strerror(error));
}

static heading_list channels_of(const recording *file) {
    return (heading_list){file->info.columns, file->info.columns ? file->info.channels : 0, true};
}

static nf_load_options without_columns(nf_load_options options) {
    options.columns = options.ignore_columns = options.time_column = NULL;
    return options;
}

/* A query is often a bare list of numbers, whatever columns or raw type the series has. */
static outcome open_query(searching *search, const char *path) {
    const settings *given = &search->job->given;
    recording *file = &search->query_file;
    TRY(prepare_recording(search->job, path, file));
    if (strcmp(path, "-") == 0) TRY(hold_standard_input(search->job));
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
        if (status != NF_OK && !options.raw) return fail(FAILED, "%s", first.text);
    }
    TRY(check_recording(file, status));
    return describe_recording(file);
}

static outcome read_query(searching *search) {
    recording *file = &search->query_file;
    int64_t length;
    TRY(open_query(search, search->job->given.inputs[0]));
    TRY(take_samples(search, file, INT64_MAX, &length));
    TRY(describe_recording(file));
    tell("%s", file->info.summary);
    if (length == 0) return fail(FAILED, "%s is empty", file->name);
    search->job->inputs[0].columns = channels_of(file);
    return check_query(file, &search->job->inputs[0].series.values, 0);
}

static outcome read_collection(session *job) {
    nf_load_options options = job->given.reading;
    /* In rows, the columns are samples, not the series' channels. */
    if (options.layout <= NF_LAYOUT_ROWS) options = without_columns(options);
    options.dtype = NF_FLOAT64;
    return read_input(job, 0, &options);
}

outcome read_queries(searching *search) {
    session *job = search->job;
    if (job->given.query_at) return cut_query(search);
    TRY(job->given.many ? read_collection(job) : read_query(search));
    const nf_collection *queries = &job->inputs[0].series;
    const int axis = queries->offsets ? 1 : 2;
    const int64_t channels = queries->values.ndim > axis ? queries->values.shape[axis] : 1;
    job->inputs[1].columns = channels_of(&search->series);
    /* Several columns against one are more often rows of queries, which the message below says. */
    if (search->series.info.channels > 1) TRY(match_columns(job, &job->inputs[1], &job->inputs[0]));
    if (channels == search->series.info.channels) return DONE;
    tell("%s", search->series.info.summary);
    return fail(FAILED,
                "%s has %" PRId64 " channel%s, but %s has %" PRId64 "; choose with --columns%s",
                job->inputs[0].name, channels, channels == 1 ? "" : "s", search->series.name,
                search->series.info.channels,
                channels > search->series.info.channels && !job->given.many
                    ? ", or give --many if each row is a query"
                    : "");
}
