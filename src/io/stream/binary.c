/* Streaming .npy files and raw numbers. */
#include "core/threads.h"
#include "io/stream/stream.h"

enum { SCRATCH_BYTES = 4 << 20, TASK_ROWS = 1 << 15 };

static int64_t row_bytes(const nf_binary_stream *file) {
    return file->width * (int64_t)file->format.item_size;
}

/* `held` bytes of values are all that the file has. */
static nf_status settle_length(nf_context *context, nf_stream *stream, int64_t held) {
    const nf_binary_stream *file = &stream->binary;
    const char *name = stream->source.name;
    if (!file->is_raw) return nf_check_npy_size(context, name, &file->format, held);
    stream->length = held / row_bytes(file);
    if (held % row_bytes(file) == 0) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s ends in part of a %s: its %" PRId64 " bytes are not a multiple of %" PRId64
                   ", so it is cut off, or not raw %s",
                   name, file->width > 1 ? "sample" : "number", held, row_bytes(file),
                   nf_dtype_name(file->format.dtype));
}

static nf_status open_values(nf_context *context, nf_stream *stream) {
    nf_binary_stream *file = &stream->binary;
    const char *name = stream->source.name;
    if (stream->options.time_column)
        return nf_fail(context, NF_ERROR_VALUE,
                       "`time_column` applies to text, and %s is binary; leave the column out with "
                       "`ignore_columns`",
                       name);
    const int64_t size = nf_infile_size(&stream->source);
    if (size != NF_UNKNOWN) NF_TRY(settle_length(context, stream, size - file->offset));
    stream->expected_length =
        (int64_t)(nf_infile_expected_size(&stream->source) / (double)row_bytes(file));

    nf_table table = {.columns = {name, .count = file->width}};
    NF_TRY(nf_assign_roles(context, &stream->options, &table.columns));
    for (int64_t column = 0; column < file->width; column++)
        if (table.columns.roles[column] == NF_ROLE_VALUE)
            NF_TRY(nf_bytes_append_int64(context, &file->picks, column));
    stream->channels = table.columns.value_count;
    nf_remark(&stream->notes, ", %s%s", file->is_raw ? "raw " : "",
              file->format.dtype < 0 ? "long double" : nf_dtype_name(file->format.dtype));
    if (file->width > 1) nf_remark_on_table(&stream->notes, &table);
    return NF_OK;
}

nf_status nf_open_npy_stream(nf_context *context, nf_stream *stream) {
    nf_binary_stream *file = &stream->binary;
    const nf_npy_header *format = &file->format;
    const nf_input head = nf_head_of(&stream->source);
    NF_TRY(nf_read_npy_header(context, &head, &file->format));
    if (format->ndim == 3 && format->shape[0] > 1)
        return nf_fail(context, NF_ERROR_VALUE, "%s holds %" PRId64 " series, but one is needed",
                       head.name, format->shape[0]);
    const int time_axis = format->ndim > 1 && format->shape[0] == 1;
    nf_array series = {.ndim = format->ndim - time_axis,
                       .shape = {format->shape[time_axis], format->shape[time_axis + 1]}};
    NF_TRY(nf_put_channels_last(context, head.name, &stream->options, &series));
    file->format.fortran ^= series.ndim > 1 && stream->options.channels_first == NF_YES;
    stream->length = series.shape[0];
    file->width = series.ndim > 1 ? series.shape[1] : 1;
    file->offset = format->values - head.begin;
    if (file->width > NF_MOST_COLUMNS || (double)stream->length * (double)file->width > 0x1p56)
        return nf_fail(context, NF_ERROR_VALUE, "%s has an impossible shape", head.name);
    file->format.fortran &= file->width > 1;
    /* Each column is then read from its own place. */
    if (format->fortran && nf_infile_size(&stream->source) == NF_UNKNOWN)
        NF_TRY(nf_infile_spool(context, &stream->source, NULL));
    return open_values(context, stream);
}

/* As raw numbers, text would be nonsense, but no error. */
static bool looks_like_text(const nf_input *head) {
    enum { INSPECTED = 4096 };
    const int64_t size = nf_min(head->end - head->begin, INSPECTED);
    int64_t digits = 0, marks = 0;
    for (const char *at = head->begin; at < head->begin + size; at++) {
        if ((*at < ' ' || *at > '~') && !nf_is_line_end(*at) && *at != '\t') return false;
        digits += nf_is_digit(*at);
        marks += nf_is_line_end(*at) || *at == ',' || *at == ' ';
    }
    return marks > 0 && 4 * digits > size;
}

nf_status nf_open_raw_stream(nf_context *context, nf_stream *stream, nf_dtype dtype,
                             int64_t channels) {
    const nf_input head = nf_head_of(&stream->source);
    if (nf_is_npy(&head) || looks_like_text(&head))
        return nf_fail(context, NF_ERROR_VALUE, "%s is %s, not raw %s", head.name,
                       nf_is_npy(&head) ? "a .npy file" : "text", nf_dtype_name((int32_t)dtype));
    stream->binary = (nf_binary_stream){
        .format = {.dtype = (int)dtype, nf_real_size(dtype)}, .is_raw = true, .width = channels};
    return open_values(context, stream);
}

/* Reads `*rows` rows in C order; fewer at the end of the file. */
static nf_status fetch_rows(nf_context *context, nf_stream *stream, void *to, int64_t *rows) {
    const nf_binary_stream *file = &stream->binary;
    nf_infile *source = &stream->source;
    const int64_t size = *rows * row_bytes(file);
    const int64_t offset = file->offset + stream->position * row_bytes(file);
    int64_t got;
    NF_TRY(nf_infile_read(context, source, offset, to, size, &got));
    *rows = got / row_bytes(file);
    if (nf_infile_size(source) != NF_UNKNOWN)
        return settle_length(context, stream, nf_infile_size(source) - file->offset);
    if (got == size && stream->position + *rows != stream->length) return NF_OK;
    /* Only the end proves a gzip file whole, and a .npy file free of more. */
    char byte;
    NF_TRY(nf_infile_read(context, source, INT64_MAX - 1, &byte, 1, &got));
    return settle_length(context, stream, source->given - file->offset);
}

/* Reads the rows in Fortran order. */
static nf_status fetch_columns(nf_context *context, nf_stream *stream, char *to, int64_t rows) {
    const nf_binary_stream *file = &stream->binary;
    const int64_t size = (int64_t)file->format.item_size;
    for (int64_t channel = 0, got; channel < stream->channels; channel++) {
        const int64_t column = ((const int64_t *)file->picks.data)[channel];
        NF_TRY(nf_infile_read(context, &stream->source,
                              file->offset + (column * stream->length + stream->position) * size,
                              to + column * rows * size, rows * size, &got));
    }
    return NF_OK;
}

typedef struct widening {
    const nf_stream *stream;
    int64_t rows;
    double *to;
} widening;

static bool is_in_order(const nf_stream *stream, nf_dtype dtype) {
    const nf_npy_header *format = &stream->binary.format;
    return format->dtype == (int)dtype && !format->swapped && !format->fortran &&
           stream->channels == stream->binary.width;
}

static nf_status widen_rows(void *argument, int64_t task, int worker) {
    (void)worker;
    const widening *job = argument;
    const nf_binary_stream *file = &job->stream->binary;
    const int64_t channels = job->stream->channels, *picks = (const int64_t *)file->picks.data;
    const int64_t first = task * TASK_ROWS, end = nf_min(job->rows, first + TASK_ROWS);
    if (is_in_order(job->stream, NF_FLOAT32)) {
        const float *from = (const float *)file->format.values;
        for (int64_t at = first * channels; at < end * channels; at++) job->to[at] = from[at];
        return NF_OK;
    }
    for (int64_t row = first; row < end; row++)
        for (int64_t channel = 0; channel < channels; channel++)
            job->to[row * channels + channel] = nf_npy_item(
                &file->format, file->format.fortran ? picks[channel] * job->rows + row
                                                    : row * file->width + picks[channel]);
    return NF_OK;
}

static nf_status read_converted(nf_context *context, nf_stream *stream, double *to, int64_t *rows) {
    nf_binary_stream *file = &stream->binary;
    *rows = nf_min(*rows, nf_max(1, SCRATCH_BYTES / row_bytes(file)));
    NF_TRY(nf_bytes_reserve(context, &file->scratch, (double)(*rows * row_bytes(file))));
    file->format.values = file->scratch.data;
    NF_TRY(file->format.fortran ? fetch_columns(context, stream, file->scratch.data, *rows)
                                : fetch_rows(context, stream, file->scratch.data, rows));
    widening job = {stream, *rows, to};
    const int64_t tasks = nf_ceil_div(*rows, TASK_ROWS);
    return nf_parallel_for(
        context, nf_workers_for(context, tasks, 1e-9 * (double)(*rows * stream->channels)), tasks,
        widen_rows, &job);
}

nf_status nf_read_binary_stream(nf_context *context, nf_stream *stream, double *to, int64_t room,
                                int64_t *count) {
    const int64_t farthest = INT64_MAX / 2 / row_bytes(&stream->binary);
    stream->position = nf_min(stream->position, farthest - 1);
    for (;;) {
        const int64_t end = stream->length == NF_UNKNOWN ? farthest : stream->length;
        int64_t rows = nf_min(room - *count, end - stream->position);
        if (rows <= 0) return NF_OK;
        double *next = to + *count * stream->channels;
        NF_TRY(is_in_order(stream, NF_FLOAT64) ? fetch_rows(context, stream, next, &rows)
                                               : read_converted(context, stream, next, &rows));
        (void)nf_blank_missing(stream->options.missing_values, next, NF_FLOAT64,
                               rows * stream->channels);
        *count += rows;
        stream->position += rows;
    }
}
