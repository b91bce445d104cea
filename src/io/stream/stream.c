/* nf_stream's public calls. */
#include "io/stream/stream.h"

#include <strings.h>

#include "io/formats/formats.h"

static int32_t raw_type_by_name(const char *path) {
    size_t length = strlen(path);
    if (length > 3 && strcasecmp(path + length - 3, ".gz") == 0) length -= 3;
    if (length < 4) return 0;
    if (strncasecmp(path + length - 4, ".f64", 4) == 0) return NF_FLOAT64;
    return strncasecmp(path + length - 4, ".f32", 4) == 0 ? NF_FLOAT32 : 0;
}

static nf_status read_stream_options(nf_context *context, const nf_stream_options *given,
                                     nf_stream_options *options, nf_load_options *reading) {
    NF_TRY(nf_read_struct(context, "options", given, NF_SIZE_THROUGH(nf_stream_options, revisit),
                          options));
    const char *unknown = options->raw < 0 || options->raw > NF_FLOAT64                  ? "raw"
                          : options->revisit < 0 || options->revisit > NF_REVISIT_ALWAYS ? "revisit"
                          : options->channels < 0 || options->channels > 1 << 20 ? "channels"
                                                                                 : NULL;
    if (unknown) return nf_fail(context, NF_ERROR_VALUE, "`%s` is out of range", unknown);
    NF_TRY(nf_read_load_options(context, options->reading, reading));
    reading->content = NF_CONTENT_SERIES;
    reading->layout = NF_LAYOUT_DEFAULT;
    reading->dtype = NF_FLOAT64;
    reading->label_column = reading->id_column = reading->weight_column = NULL;
    return NF_OK;
}

static nf_status open_stream(nf_context *context, const char *path, const nf_stream_options *given,
                             nf_stream **opened) {
    enum { HEAD_SIZE = 1 << 20 };
    nf_stream_options options = NF_STREAM_OPTIONS_INIT;
    nf_load_options reading;
    NF_TRY(read_stream_options(context, given, &options, &reading));
    if (!path) return nf_fail(context, NF_ERROR_VALUE, "path is NULL");
    nf_stream *stream = *opened = calloc(1, sizeof *stream);
    if (stream) stream->path = strdup(path);
    if (stream)
        stream->missing_values = strdup(reading.missing_values ? reading.missing_values : "");
    if (!stream || !stream->path || !stream->missing_values)
        return nf_fail(context, NF_ERROR_MEMORY, "out of memory");
    if (reading.missing_values) reading.missing_values = stream->missing_values;
    stream->options = reading;
    stream->length = NF_UNKNOWN;
    nf_infile *source = &stream->source;
    NF_TRY(nf_infile_open(context, stream->path, HEAD_SIZE, source));
    if (source->head.size == 0)
        return nf_fail(context, NF_ERROR_VALUE, "%s is empty", source->name);

    const int32_t raw = options.raw ? options.raw : raw_type_by_name(path);
    nf_format format = NF_FORMAT_NPY;
    if (!raw) NF_TRY(nf_identify_source(context, source, &reading, true, &format));
    stream->is_text = format != NF_FORMAT_NPY;
    NF_TRY(raw ? nf_open_raw_stream(context, stream, (nf_dtype)raw, nf_max(1, options.channels))
           : stream->is_text ? nf_find_stream_dialect(context, stream)
                             : nf_open_npy_stream(context, stream));

    const bool revisits =
        options.revisit == NF_REVISIT_ALWAYS ||
        (options.revisit == NF_REVISIT_FOR_TIMES && stream->text.table.wants_stamps);
    if (revisits && source->size == NF_UNKNOWN && !source->head_is_all)
        NF_TRY(nf_infile_spool(context, source, NULL));
    return stream->is_text ? nf_open_text_stream(context, stream) : NF_OK;
}

nf_status nf_stream_open(nf_context *context, const char *path, const nf_stream_options *options,
                         nf_stream **stream) {
    if (stream) *stream = NULL;
    NF_TRY(nf_call_begin(context));
    if (!stream) return nf_call_end(context, nf_fail(context, NF_ERROR_VALUE, "stream is NULL"));
    const nf_status status = nf_call_end(context, open_stream(context, path, options, stream));
    if (status == NF_OK) return NF_OK;
    nf_stream_close(*stream);
    *stream = NULL;
    return status;
}

void nf_stream_close(nf_stream *stream) {
    if (!stream) return;
    nf_infile_close(&stream->source);
    nf_table_free(&stream->text.table);
    nf_bytes_free(&stream->text.input.bytes);
    nf_bytes_free(&stream->text.landmarks);
    nf_bytes_free(&stream->text.roles);
    nf_bytes_free(&stream->text.headings);
    nf_bytes_free(&stream->text.channel_names);
    nf_time_steps_free(&stream->text.steps);
    nf_texts_free(&stream->text.time);
    nf_bytes_free(&stream->binary.picks);
    nf_bytes_free(&stream->binary.scratch);
    nf_bytes_free(&stream->text.steady);
    free(stream->missing_values);
    free(stream->path);
    free(stream);
}

static nf_status check_pointers(nf_context *context, const nf_stream *stream, const void *output) {
    if (stream && output) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "%s is NULL", stream ? "an argument" : "stream");
}

static void summarize(nf_stream *stream) {
    const nf_text_stream *text = &stream->text;
    *stream->summary = '\0';
    nf_print(stream->summary, "%s: %s", stream->source.name, stream->length < 0 ? "a series" : "");
    if (stream->length >= 0)
        nf_print(stream->summary, "%" PRId64 " sample%s", stream->length,
                 nf_plural(stream->length));
    if (stream->channels > 1) nf_print(stream->summary, ", %" PRId64 " channels", stream->channels);
    nf_print(stream->summary, "%s", stream->notes.remarks);
    if (text->gaps > 0) nf_print(stream->summary, "; gaps: %" PRId64, text->gaps);
    if (text->empty_rows > 0)
        nf_print(stream->summary, "; empty rows skipped: %" PRId64, text->empty_rows);
}

static nf_status describe(nf_context *context, nf_stream *stream, nf_stream_info *info) {
    NF_TRY(check_pointers(context, stream, info));
    NF_TRY(nf_check_struct(context, "info", info, NF_SIZE_THROUGH(nf_stream_info, has_times)));
    summarize(stream);
    nf_copy_struct(
        info,
        &(nf_stream_info){
            sizeof *info, stream->summary, stream->channels, stream->length,
            stream->length != NF_UNKNOWN ? stream->length : stream->expected_length,
            stream->text.table.wants_stamps, (const char *const *)stream->text.channel_names.data,
            nf_even_step(&stream->text.steps), (const nf_hole *)stream->text.steps.holes.data,
            nf_hole_count(&stream->text.steps)});
    return NF_OK;
}

nf_status nf_stream_describe(nf_context *context, nf_stream *stream, nf_stream_info *info) {
    NF_TRY(nf_call_begin(context));
    return nf_call_end(context, describe(context, stream, info));
}

nf_array nf_stream_pauses(const nf_stream *stream) {
    return nf_pauses_of(&stream->text.steps);
}

static nf_status read_samples(nf_context *context, nf_stream *stream, double *to, int64_t room,
                              int64_t *count) {
    NF_TRY(check_pointers(context, stream, to ? count : NULL));
    if (room < 0) return nf_fail(context, NF_ERROR_VALUE, "room is negative");
    *count = 0;
    if (!stream->is_text) return nf_read_binary_stream(context, stream, to, room, count);
    const nf_table *table = &stream->text.table;
    for (int64_t row; *count < room;) {
        NF_TRY(nf_reach_text_row(context, stream, &row));
        if (row == NF_UNKNOWN) break;
        const int64_t taken = nf_min(room - *count, table->rows - row);
        memcpy(to + *count * stream->channels,
               (const double *)table->values.data + row * stream->channels,
               (size_t)(taken * stream->channels) * sizeof *to);
        *count += taken;
        stream->position += taken;
    }
    return NF_OK;
}

nf_status nf_stream_read(nf_context *context, nf_stream *stream, double *samples, int64_t room,
                         int64_t *count) {
    NF_TRY(nf_call_begin(context));
    return nf_call_end(context, read_samples(context, stream, samples, room, count));
}

static nf_status seek(nf_context *context, nf_stream *stream, int64_t position) {
    NF_TRY(check_pointers(context, stream, stream));
    if (position < 0) return nf_fail(context, NF_ERROR_VALUE, "position is negative");
    stream->position = position;
    return NF_OK;
}

nf_status nf_stream_seek(nf_context *context, nf_stream *stream, int64_t position) {
    NF_TRY(nf_call_begin(context));
    return nf_call_end(context, seek(context, stream, position));
}

static nf_status require_times(nf_context *context, const nf_stream *stream) {
    if (stream->text.table.wants_stamps) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "%s has no time column%s", stream->source.name,
                   stream->is_text ? "; name one with `time_column`" : "");
}

static const nf_stamp *stamp_at(const nf_stream *stream, int64_t row) {
    return (const nf_stamp *)stream->text.table.stamps.data + row;
}

static nf_status next_time(nf_context *context, nf_stream *stream, const char **time) {
    NF_TRY(check_pointers(context, stream, (const void *)time));
    NF_TRY(require_times(context, stream));
    *time = NULL;
    int64_t row;
    NF_TRY(nf_reach_text_row(context, stream, &row));
    if (row == NF_UNKNOWN) return NF_OK;
    nf_texts *copy = &stream->text.time;
    copy->chars.size = 0;
    const nf_stamp *stamp = stamp_at(stream, row);
    NF_TRY(nf_texts_add_cell(
        context, copy,
        (nf_cell){.begin = stamp->text, stamp->text + stamp->length, stamp->quoted}));
    char *text = copy->chars.data;
    char *marks = text;
    /* A blank takes the place of each separator. */
    for (int64_t joined = 0; joined < stream->text.table.joined_columns; joined++) {
        marks += strcspn(marks, " \t,;|\"");
        const char *next = nf_past_cell_marks(marks, marks + strlen(marks));
        if (!*next) break;
        memmove(marks + 1, next, strlen(next) + 1);
        *marks++ = ' ';
    }
    *time = text;
    return NF_OK;
}

nf_status nf_stream_time(nf_context *context, nf_stream *stream, const char **time) {
    NF_TRY(nf_call_begin(context));
    return nf_call_end(context, next_time(context, stream, time));
}

static nf_status find_time(nf_context *context, nf_stream *stream, const char *time,
                           int64_t *position) {
    NF_TRY(check_pointers(context, stream, time ? position : NULL));
    NF_TRY(require_times(context, stream));
    nf_stamp wanted;
    nf_read_stamp(&stream->text.table, nf_trimmed(time, time + strlen(time)), &wanted);
    nf_excerpt nearest = {""};
    double least = INFINITY;
    for (stream->position = 0;; stream->position++) {
        int64_t row;
        NF_TRY(nf_reach_text_row(context, stream, &row));
        if (row == NF_UNKNOWN) break;
        const nf_stamp *stamp = stamp_at(stream, row);
        const double apart = wanted.understood && stamp->understood
                                 ? fabs(nf_time_between(wanted.instant, stamp->instant))
                                 : INFINITY;
        *position = stream->position;
        if (apart == 0 || (stamp->length == wanted.length &&
                           memcmp(stamp->text, wanted.text, (size_t)wanted.length) == 0))
            return NF_OK;
        if (apart >= least && stream->position > 0) continue;
        least = apart;
        nearest = nf_excerpt_of(stamp->text, stamp->text + stamp->length);
    }
    return nf_fail(context, NF_ERROR_VALUE, "%s has no time '%s'; %s '%s'", stream->source.name,
                   nf_excerpt_of_string(time).text,
                   isinf(least) ? "its times are spelt like" : "the nearest is", nearest.text);
}

nf_status nf_stream_find_time(nf_context *context, nf_stream *stream, const char *time,
                              int64_t *position) {
    NF_TRY(nf_call_begin(context));
    return nf_call_end(context, find_time(context, stream, time, position));
}
