#include "input/recording.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "convert.h"
#include "input/watch.h"
#include "picks.h"
#include "plot/outline.h"

void prepare_recording(const session *job, const char *path, recording *file) {
    file->name = strcmp(path, "-") == 0 ? "standard input" : path;
    watch_input(path);
    file->part = job->given.part;
    file->has_flags = !job->is_drop_in;
    file->context = create_context(&job->given);
}

nf_status try_recording(recording *file, const char *path, const nf_stream_options *options) {
    const char *read = converted_input(path, file->part);
    file->copy = read == path ? NULL : read;
    return nf_stream_open(file->context, read, options, &file->stream);
}

static message with_name(const recording *file, const char *text) {
    return replace_text(text, file->copy ? file->copy : file->name, file->name);
}

void open_recording(const session *job, const char *path, const nf_stream_options *options,
                    recording *file) {
    prepare_recording(job, path, file);
    nf_stream_options own = *options;
    file->blanks_holes = job->given.missing_rows == ROWS_GAP;
    if (file->blanks_holes && !own.revisit) own.revisit = NF_REVISIT_FOR_TIMES;
    check_recording(file, try_recording(file, path, &own));
    describe_recording(file);
    if (file->blanks_holes && file->info.has_times) { /* only all times tell the holes */
        (void)time_at(file, INT64_MAX);
        seek_recording(file, 0);
        describe_recording(file);
    }
    /* From here on the search shows the progress. */
    nf_context_set_progress(file->context, NULL, NULL);
}

void close_recording(recording *file) {
    nf_stream_close(file->stream);
    nf_context_free(file->context);
}

void check_recording(const recording *file, nf_status status) {
    const nf_message *said = nf_context_message(file->context, status);
    if (status == NF_OK && !*said->text) return;
    const message spelt = with_name(file, spell_reading(said, file->has_flags).text);
    if (status != NF_OK) fail("%s", spelt.text);
    print_warnings(spelt.text);
}

void describe_recording(recording *file) {
    file->info = (nf_stream_info)NF_STREAM_INFO_INIT;
    check_recording(file, nf_stream_describe(file->context, file->stream, &file->info));
    file->summary = with_name(file, file->info.summary);
    file->info.summary = file->summary.text;
}

void seek_recording(recording *file, int64_t position) {
    check_recording(file, nf_stream_seek(file->context, file->stream, position));
    file->position = position;
}

static void blank_holes(const recording *file, double *samples, int64_t count) {
    const nf_stream_info *info = &file->info;
    for (int64_t at = nf_hole_from(info->holes, info->hole_count, file->position);
         at < info->hole_count && info->holes[at].position < file->position + count; at++)
        for (int64_t channel = 0; channel < info->channels; channel++)
            samples[(info->holes[at].position - file->position) * info->channels + channel] = NAN;
}

void refuse_hole(recording *file, nf_hole hole, nf_window_kind kind) {
    if (hole.rows == 0) return;
    const char *time = NULL; /* a pipe may not go back to it */
    if (nf_stream_seek(file->context, file->stream, hole.position) == NF_OK)
        (void)nf_stream_time(file->context, file->stream, &time);
    check_recording(file, nf_refuse_hole(file->context, file->name, hole, time ? time : "", kind));
}

void refuse_holes(const session *job, recording *file, int64_t first, int64_t length,
                  nf_window_kind kind) {
    const int32_t wanted = job->given.missing_rows;
    if (wanted == ROWS_IGNORE || (wanted == ROWS_GAP && kind != NF_QUERY_WINDOW)) return;
    refuse_hole(file,
                nf_barring_hole(file->info.holes, file->info.hole_count, &first, 1, length, kind),
                kind);
}

int64_t read_recording(recording *file, double *samples, int64_t room) {
    int64_t count;
    check_recording(file, nf_stream_read(file->context, file->stream, samples, room, &count));
    if (file->blanks_holes) blank_holes(file, samples, count);
    file->position += count;
    if (file->shape) extend_outline(file->shape, samples, count);
    return count;
}

const char *time_at(recording *file, int64_t position) {
    const char *time;
    seek_recording(file, position);
    check_recording(file, nf_stream_time(file->context, file->stream, &time));
    return time;
}

typedef struct visit {
    int64_t position, row;
} visit;

static int compare_visits(const void *a, const void *b) {
    const int64_t first = ((const visit *)a)->position, second = ((const visit *)b)->position;
    return (first > second) - (first < second);
}

const void *times_at(session *job, recording *file, const int64_t *positions, int64_t count) {
    visit *visits = allocate(job, (double)count, sizeof *visits, "the times");
    char **times = allocate(job, (double)count, sizeof *times, "the times");
    for (int64_t row = 0; row < count; row++) visits[row] = (visit){positions[row], row};
    qsort(visits, (size_t)count, sizeof *visits, compare_visits);
    for (const visit *next = visits; next < visits + count; next++) {
        const bool is_new = next == visits || next->position != next[-1].position;
        const char *time = is_new && next->position >= 0 ? time_at(file, next->position) : NULL;
        times[next->row] = is_new ? keep_text(job, "%s", time ? time : "") : times[next[-1].row];
    }
    return (const void *)times;
}

void refuse_dropping(const settings *given) {
    if (given->reading.drop_missing)
        fail_usage("--drop-missing does not apply: gaps keep their positions");
}

void fail_short(const recording *file, int64_t held, int64_t needed) {
    fail("%s holds %" PRId64 " values, but %" PRId64 " are needed", file->name, held, needed);
}

void check_query(const recording *file, const nf_array *query, int64_t first) {
    const double *values = query->data;
    const int64_t channels = file->info.channels;
    for (int64_t at = 0; at < query->shape[1] * channels; at++)
        if (!isfinite(values[at]))
            fail("%s has %s at position %" PRId64 ", and a query must have none", file->name,
                 isnan(values[at]) ? "a gap or NaN" : "an infinite value", first + at / channels);
}

void check_fit(const session *job, recording *series) {
    describe_recording(series);
    const input *queries = &job->inputs[0];
    for (int64_t at = 0; series->info.length >= 0 && at < queries->series.count; at++) {
        const int64_t length = series_length(&queries->series, at);
        if (length > series->info.length)
            fail("%s query in %s has %" PRId64 " samples, but %s has only %" PRId64,
                 queries->series.count > 1 ? "a" : "the", queries->name, length, series->name,
                 series->info.length);
    }
}

typedef struct feeding {
    recording *series;
    int64_t needed, given;
} feeding;

static nf_status feed(void *user, double *samples, int64_t room, int64_t *count) {
    feeding *state = user;
    if (state->needed > 0 && room > state->needed - state->given)
        room = state->needed - state->given;
    *count = read_recording(state->series, samples, room);
    state->given += *count;
    if (state->needed > 0 && *count < room) fail_short(state->series, state->given, state->needed);
    return NF_OK;
}

void search_recording(session *job, recording *series, int64_t needed,
                      const nf_search_options *options) {
    check_fit(job, series);
    seek_recording(series, 0);
    feeding state = {.series = series, .needed = needed};
    nf_feed samples = NF_FEED_INIT;
    samples.read = feed;
    samples.user = &state;
    samples.expected_length = needed > 0 ? needed : series->info.expected_length;
    job->job_started = seconds_now();
    const nf_status status =
        nf_search_feed(job->context, &job->inputs[0].series, &samples, options, &job->result);
    check_fit(job, series);
    check_job(job, status);
}

void grow(const session *job, buffer *memory, double count, size_t size) {
    const double needed = count * (double)size;
    if (memory->data && needed <= (double)memory->capacity) return;
    const double bytes = fmax(needed + 1, 1.5 * (double)memory->capacity);
    require_memory(job, bytes - (double)memory->capacity, "the samples");
    void *grown = bytes < 0x1p52 ? realloc(memory->data, (size_t)bytes) : NULL;
    if (!grown) fail("the system refuses %.1f GB of memory", bytes / 1e9);
    *memory = (buffer){grown, (size_t)bytes};
}

int64_t read_samples(const session *job, recording *file, int64_t most, buffer *samples) {
    enum { PIECE = 1 << 14 };
    const int64_t channels = file->info.channels;
    int64_t length = 0;
    for (int64_t room = 0, count = 0; count == room && length < most; length += count) {
        room = most - length < PIECE / channels + 1 ? most - length : PIECE / channels + 1;
        grow(job, samples, (double)(length + room) * (double)channels, sizeof(double));
        count = read_recording(file, (double *)samples->data + length * channels, room);
    }
    return length;
}

nf_stream_options stream_options(const settings *given) {
    nf_stream_options options = NF_STREAM_OPTIONS_INIT;
    options.reading = &given->reading;
    options.raw = given->raw;
    options.channels = given->channels;
    return options;
}
