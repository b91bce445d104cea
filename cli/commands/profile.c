/* nearfar search --profile: the distance to every window, computed and written piece by piece. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "commands/search.h"

typedef struct piece {
    buffer samples, distances, positions;
    buffer chars, times; /* each sample's time, one after another; and pointers to them */
    size_t chars_used;
    bool has_times;
    int64_t first, count; /* of the samples */
} piece;

/* Takes the next sample's time first, and so goes through the file once. */
static int64_t read_timed(searching *search, piece *held, double *to) {
    const char *time = time_at(&search->series, held->first + held->count);
    if (!time) return 0;
    const size_t size = strlen(time) + 1;
    grow(search->job, &held->chars, (double)(held->chars_used + size), 1);
    memcpy((char *)held->chars.data + held->chars_used, time, size);
    held->chars_used += size;
    return read_recording(&search->series, to, 1);
}

static void fill(searching *search, piece *held, int64_t wanted) {
    const int64_t channels = search->series.info.channels, step = (1 << 20) / channels + 1;
    for (int64_t count = 1; count > 0 && held->count < wanted; held->count += count) {
        const int64_t room = wanted - held->count < step ? wanted - held->count : step;
        grow(search->job, &held->samples, (double)((held->count + room) * channels),
             sizeof(double));
        double *to = (double *)held->samples.data + held->count * channels;
        count = held->has_times ? read_timed(search, held, to)
                                : read_recording(&search->series, to, room);
    }
}

static void measure(searching *search, piece *held, int64_t windows) {
    session *job = search->job;
    const nf_array *values = &job->inputs[0].series.values;
    grow(job, &held->distances, (double)windows, sizeof(double));
    const int64_t channels = values->shape[2];
    const nf_array query = nf_array_2d(values->data, NF_FLOAT64, values->shape[1], channels);
    const nf_array series = nf_array_2d(held->samples.data, NF_FLOAT64, held->count, channels);
    const nf_array distances = nf_array_1d(held->distances.data, NF_FLOAT64, windows);
    nf_profile_options options = NF_PROFILE_OPTIONS_INIT;
    options.normalize = search->options.normalize;
    check_job(job, nf_distance_profile(job->context, &query, &series, &options, &distances));
}

static void write_piece(session *job, piece *held, int64_t windows) {
    if (job->form == FORMAT_NPY) {
        if (held->first == 0) write_npy_header(&job->out, NF_FLOAT64, 1, &windows);
        sink_write(&job->out, held->distances.data, (size_t)windows * sizeof(double));
        return;
    }
    grow(job, &held->positions, (double)windows, sizeof(int64_t));
    grow(job, &held->times, held->has_times ? (double)windows : 0, sizeof(char *));
    const char *time = held->chars.data;
    for (int64_t at = 0; at < windows; at++) {
        ((int64_t *)held->positions.data)[at] = held->first + at;
        if (!held->has_times) continue;
        ((const char **)held->times.data)[at] = time;
        time += strlen(time) + 1;
    }
    column columns[] = {{.heading = "position", NF_INT64, held->positions.data},
                        {.heading = "distance", NF_FLOAT64, held->distances.data},
                        {.heading = "time", TEXTS, held->times.data}};
    const report result = {.rows = windows,
                           .columns = columns,
                           .column_count = 2 + held->has_times,
                           .continues = held->first > 0};
    write_rows(&job->out, job->form, &result);
    if (!held->has_times) return;
    held->chars_used -= (size_t)(time - (const char *)held->chars.data);
    memmove(held->chars.data, time, held->chars_used);
}

static void write_pieces(searching *search, piece *held) {
    enum { PIECE_VALUES = 1 << 20 };
    session *job = search->job;
    const int64_t length = job->inputs[0].series.values.shape[1];
    const int64_t channels = search->series.info.channels;
    /* JSON and Parquet have a list for each column, so they need all at once. */
    const int64_t wanted = job->form == FORMAT_JSON || job->form == FORMAT_PARQUET
                               ? INT64_MAX
                               : PIECE_VALUES / channels + 4 * length;
    for (;;) {
        fill(search, held, wanted);
        check_fit(job, &search->series);
        check_query_times(search);
        refuse_holes(job, &search->series, 0, INT64_MAX, NF_WHOLE_WINDOW);
        const int64_t windows = held->count - length + 1;
        if (windows <= 0 || job->out.error) return;
        measure(search, held, windows);
        if (search->distances) extend_outline(search->distances, held->distances.data, windows);
        write_piece(job, held, windows);
        held->first += windows;
        held->count -= windows;
        memmove(held->samples.data, (double *)held->samples.data + windows * channels,
                (size_t)(held->count * channels) * sizeof(double));
        if (job->out.target[0])
            (void)show_progress(NULL, "samples", (double)held->first,
                                (double)search->series.info.expected_length);
    }
}

void write_profile(searching *search) {
    session *job = search->job;
    piece held = {.has_times = search->series.info.has_times && job->form != FORMAT_NPY};
    nf_context_set_progress(job->context, NULL, NULL);
    job->job_started = seconds_now();
    seek_recording(&search->series, 0);
    if (job->form == FORMAT_NPY && job->out.stream >= 0)
        fail("--profile cannot write .npy to a stream, since its length comes first");
    sink_open(&job->out);
    write_pieces(search, &held);
    const buffer *all[] = {&held.samples, &held.distances, &held.positions, &held.chars,
                           &held.times};
    for (size_t at = 0; at < COUNT_OF(all); at++) free(all[at]->data);
    if (job->form == FORMAT_NPY) {
        sink_rewind(&job->out);
        write_npy_header(&job->out, NF_FLOAT64, 1, &held.first);
    }
    sink_finish(&job->out);
    job->job_seconds = seconds_now() - job->job_started;
    tell("%s", search->series.info.summary);
    tell("%" PRId64 " distances, %s", held.first, describe_effort(job).text);
}
