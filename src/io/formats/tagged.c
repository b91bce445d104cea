#include "io/formats/tagged.h"

#include "io/text/scan.h"

nf_tagged_file nf_open_tagged(nf_context *context, const nf_input *input,
                              const nf_load_options *options, nf_loaded *loaded) {
    nf_progress_start(context, "bytes", (double)(input->end - input->begin));
    nf_tagged_file file = {context, input, *options, loaded, .dtype = nf_text_dtype(options)};
    file.notation = (nf_notation){'.', false, options->missing_values};
    file.next = file.reported = input->begin;
    return file;
}

static const char *skip_comments(const char *at, const char *end) {
    while (at < end && (*at == '#' || *at == '%' || nf_is_line_end(*at) || nf_is_blank(*at)))
        at = nf_is_blank(*at) ? at + 1 : nf_next_line(at, end);
    return at;
}

static bool is_tag(const char *at, const char *end, const char *tags) {
    enum { LONGEST_TAG = 20 };
    nf_cell start = {.begin = at, nf_line_end(at, at + nf_min(end - at, LONGEST_TAG))};
    return nf_cell_is(nf_take_word(&start), tags);
}

bool nf_starts_with_tag(const nf_input *input, const char *tags) {
    enum { INSPECTED = 16 << 10 };
    const char *at = skip_comments(input->begin, input->end);
    const char *end = at + nf_min(input->end - at, INSPECTED);
    if (at == end || *at == '@') return is_tag(at, end, tags);
    /* Below a stray line the tags count too, or they would pass for the titles of a table. */
    while (at < end && *at != '@') at = nf_next_line(at, end);
    const char *second = skip_comments(nf_next_line(at, end), end);
    return is_tag(at, end, tags) && second < end && *second == '@';
}

bool nf_next_tagged_line(nf_tagged_file *file) {
    while (file->next < file->input->end) {
        const char *end = nf_line_end(file->next, file->input->end);
        const nf_cell line = file->line = nf_trimmed(file->next, end);
        file->next = nf_next_line(end, file->input->end);
        if (nf_cell_is_empty(line) || *line.begin == '%') continue;
        const bool joined = line.end - line.begin > 1 && !nf_is_blank(line.begin[1]);
        if (*line.begin != '#' || (file->hash_is_data && joined)) return true;
    }
    return false;
}

nf_status nf_report_tagged_progress(nf_tagged_file *file) {
    enum { REPORT_BYTES = 1 << 20 };
    if (file->next - file->reported < REPORT_BYTES) return NF_OK;
    nf_bytes_done_with(&file->input->bytes, file->reported, file->next);
    file->reported = file->next;
    return nf_progress_reach(file->context, (double)(file->next - file->input->begin));
}

nf_cell nf_take_word(nf_cell *rest) {
    const char *end = rest->begin;
    while (end < rest->end && !nf_is_blank(*end)) end++;
    const nf_cell word = {.begin = rest->begin, .end = end};
    *rest = nf_trimmed(end, rest->end);
    return word;
}

nf_status nf_start_tagged_series(nf_tagged_file *file, const char *what) {
    /* One option serves both files of a command, and the other may be a table. */
    if (nf_names_column(file->options.label_column)) file->options.label_column = NULL;
    NF_TRY(nf_refuse_table_options(file->context, file->input->name, what, &file->options));
    return nf_bytes_append_int64(file->context, &file->loaded->offsets, 0);
}

static int64_t samples_in_channel(const nf_tagged_file *file) {
    return (int64_t)(file->values.size / nf_real_size(file->dtype)) - file->channel * file->length;
}

nf_status nf_add_sample(nf_tagged_file *file, nf_cell cell) {
    double value;
    if (nf_read_cell(cell, file->notation, file->dtype, &value) == NF_CELL_WORD || isinf(value))
        return nf_fail_in_line(
            file, ", channel %" PRId64 ", position %" PRId64 ": '%s' is not a finite %s number",
            file->channel, samples_in_channel(file), nf_excerpt_of_cell(cell).text,
            nf_dtype_name((int32_t)file->dtype));
    NF_TRY(nf_bytes_reserve(file->context, &file->values, sizeof value));
    nf_set_real(file->values.data + file->values.size, file->dtype, 0, value);
    file->values.size += nf_real_size(file->dtype);
    return NF_OK;
}

nf_status nf_add_samples(nf_tagged_file *file, const char *at, const char *end) {
    nf_bytes *values = &file->values;
    for (;;) {
        if (values->capacity - values->size < sizeof(double))
            NF_TRY(nf_bytes_reserve(file->context, values, sizeof(double)));
        const char *stop = nf_scan_number(at, end, '.', file->dtype, values->data + values->size);
        if (stop && (stop == end || *stop == ',')) {
            values->size += nf_real_size(file->dtype);
        } else {
            stop = memchr(at, ',', (size_t)(end - at));
            if (!stop) stop = end;
            NF_TRY(nf_add_sample(file, nf_trimmed(at, stop)));
        }
        if (stop == end) return NF_OK;
        at = stop + 1;
    }
}

nf_status nf_end_channel(nf_tagged_file *file) {
    const int64_t length = samples_in_channel(file);
    if (file->channel > 0 && length != file->length)
        return nf_fail_in_line(
            file, "channel %" PRId64 " has %" PRId64 " samples, and channel 0 has %" PRId64,
            file->channel, length, file->length);
    file->length = length;
    file->channel++;
    return NF_OK;
}

static double value_at(const nf_tagged_file *file, int64_t position, int64_t channel) {
    return nf_get_real(file->values.data, file->dtype, channel * file->length + position);
}

/* Missing samples at the end make a shorter series. A length of 0 drops it. */
static nf_status trim_missing(const nf_tagged_file *file, int64_t *length) {
    const bool drop = file->options.drop_missing;
    nf_array series = nf_array_3d(file->values.data, file->dtype, 1, file->channels, file->length);
    nf_swap_last_axes(&series);
    *length = drop ? file->length : nf_unpadded_length(&series, 0);
    for (int64_t channel = 0; channel < file->channels; channel++) {
        for (int64_t at = 0; at < *length; at++) {
            if (!isnan(value_at(file, at, channel))) continue;
            *length = 0;
            if (drop) return NF_OK;
            return nf_fail_in_line(file,
                                   ", channel %" PRId64 ", position %" PRId64
                                   ": the value is missing; `drop_missing` drops such series",
                                   channel, at);
        }
    }
    return NF_OK;
}

static nf_status add_series(nf_tagged_file *file, nf_cell label, int64_t length) {
    nf_loaded *loaded = file->loaded;
    const size_t bytes = (size_t)(length * file->channels) * nf_real_size(file->dtype);
    NF_TRY(nf_bytes_reserve(file->context, &loaded->storage, (double)bytes));
    char *to = loaded->storage.data + loaded->storage.size;
    for (int64_t at = 0; at < length; at++)
        for (int64_t channel = 0; channel < file->channels; channel++)
            nf_set_real(to, file->dtype, at * file->channels + channel,
                        value_at(file, at, channel));
    loaded->storage.size += bytes;
    file->samples += length;
    if (label.begin && !file->options.label_column)
        NF_TRY(nf_texts_add_label(file->context, &loaded->labels, label, NF_POINT_NOTATION));
    if (file->options.drop_missing)
        NF_TRY(nf_bytes_append_int64(file->context, &loaded->rows, file->seen));
    return nf_bytes_append_int64(file->context, &loaded->offsets, file->samples);
}

nf_status nf_end_series(nf_tagged_file *file, nf_cell label, bool *kept) {
    if (file->channel == 0 || file->length == 0)
        return nf_fail_in_line(file, "the series is empty");
    if (file->channels == 0) file->channels = file->channel;
    if (file->channel != file->channels)
        return nf_fail_in_line(file, "the series has %" PRId64 " channels, not %" PRId64,
                               file->channel, file->channels);
    int64_t length;
    (void)nf_blank_missing(file->notation.missing, file->values.data, file->dtype,
                           file->channels * file->length);
    NF_TRY(trim_missing(file, &length));
    *kept = length > 0;
    file->padded |= *kept && length < file->length;
    if (*kept) NF_TRY(add_series(file, label, length));
    file->seen++;
    file->channel = 0;
    file->values.size = 0;
    return nf_report_tagged_progress(file);
}

nf_status nf_finish_tagged_series(nf_tagged_file *file) {
    nf_loaded *loaded = file->loaded;
    if (file->samples == 0)
        return nf_refuse(file, "holds no series%s",
                         file->seen > 0 ? " without a missing value" : "");
    if (file->padded) nf_remark(loaded, "; padding left out");
    loaded->rows_before_dropping = file->seen;
    nf_shape_collection(loaded, file->dtype, file->channels);
    if (loaded->labels.count > 0) nf_remark(loaded, "; labels");
    if (file->options.drop_missing)
        nf_remark(loaded, "; series dropped for missing values: %" PRId64,
                  file->seen - nf_loaded_count(loaded));
    return NF_OK;
}
