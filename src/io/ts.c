/* The .ts format of the UCR and UEA archives, as aeon and sktime write it: @tags, @data, and then
 * a series a line, with commas between samples, colons between channels, and the label last. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "core/array.h"
#include "core/progress.h"
#include "io/encoding.h"
#include "io/loaded.h"
#include "io/scan.h"

typedef struct reader {
    nf_context *context;
    const nf_input *input;
    const nf_load_options *options;
    nf_loaded *loaded;
    nf_dtype dtype;
    /* From the tags; 0 where they do not say. */
    int64_t channels, length;
    bool labelled, equal_length;
    nf_cell classes;
    /* The line being read, channel after channel. */
    const char *line;
    nf_bytes values;
    int64_t seen, samples;
} reader;

/* The next line with content, without its padding. */
static bool next_line(const nf_input *input, const char **at, nf_cell *line) {
    while (*at < input->end) {
        const char *end = nf_line_end(*at, input->end);
        *line = nf_trimmed(*at, end);
        *at = nf_next_line(end, input->end);
        if (line->begin < line->end && *line->begin != '#' && *line->begin != '%') return true;
    }
    return false;
}

static nf_cell take_word(nf_cell *rest) {
    const char *end = rest->begin;
    while (end < rest->end && !nf_is_blank(*end)) end++;
    const nf_cell word = {.begin = rest->begin, .end = end};
    *rest = nf_trimmed(end, rest->end);
    return word;
}

static bool is_word(nf_cell cell, const char *word) {
    return nf_cell_is_one_of(cell, (const char *const[]){word, NULL});
}

bool nf_is_ts(const nf_input *input) {
    static const char *const tags[] = {"@problemname",
                                       "@timestamps",
                                       "@missing",
                                       "@univariate",
                                       "@dimension",
                                       "@dimensions",
                                       "@equallength",
                                       "@serieslength",
                                       "@classlabel",
                                       "@targetlabel",
                                       "@data",
                                       "@relation",
                                       NULL};
    const char *at = input->begin;
    while (at < input->end && (*at == '#' || *at == '%' || nf_is_line_end(*at) || nf_is_blank(*at)))
        at = nf_is_blank(*at) ? at + 1 : nf_next_line(at, input->end);
    nf_cell start = {.begin = at, .end = nf_line_end(at, at + nf_min(input->end - at, 20))};
    return nf_cell_is_one_of(take_word(&start), tags);
}

static nf_status fail_in_line(const reader *file, const char *format, ...) NF_PRINTF(2);

static nf_status fail_in_line(const reader *file, const char *format, ...) {
    char fault[NF_MESSAGE_SIZE / 2];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    return nf_fail(file->context, NF_ERROR_VALUE, "%s, line %" PRId64 "%s", file->input->name,
                   nf_line_number(file->input, file->line), fault);
}

static int64_t count_in(nf_cell word) {
    double value;
    (void)nf_read_cell(word, NF_POINT_NOTATION, NF_FLOAT64, &value);
    return value >= 1 && value < 0x1p53 ? (int64_t)value : 0;
}

static nf_status read_tags(reader *file, const char **at) {
    for (nf_cell rest; next_line(file->input, at, &rest);) {
        file->line = rest.begin;
        const nf_cell tag = take_word(&rest), value = take_word(&rest);
        const bool yes = is_word(value, "true");
        if (is_word(tag, "@data")) return NF_OK;
        if (*tag.begin != '@') return fail_in_line(file, ": data comes before @data");
        if (is_word(tag, "@relation"))
            return fail_in_line(file,
                                ": this is ARFF, which is not read; use the .ts or .tsv file");
        if (is_word(tag, "@timestamps") && yes)
            return fail_in_line(file, ": series with time stamps are not read");
        if (is_word(tag, "@classlabel") || is_word(tag, "@targetlabel")) file->labelled |= yes;
        if (is_word(tag, "@classlabel") && yes) file->classes = rest;
        if (is_word(tag, "@univariate") && yes) file->channels = 1;
        if (is_word(tag, "@dimensions") || is_word(tag, "@dimension"))
            file->channels = count_in(value);
        if (is_word(tag, "@equallength")) file->equal_length = yes;
        if (is_word(tag, "@serieslength")) file->length = count_in(value);
    }
    return nf_fail(file->context, NF_ERROR_VALUE, "%s has no @data line", file->input->name);
}

static nf_status read_channel(reader *file, const char *at, const char *end, int64_t channel) {
    const size_t size = nf_real_size(file->dtype);
    NF_TRY(nf_bytes_reserve(file->context, &file->values, (double)(end - at + 1) * (double)size));
    for (int64_t position = 0; at <= end; position++, file->values.size += size) {
        char *to = file->values.data + file->values.size;
        const char *stop = nf_scan_real(at, end, '.', file->dtype, to);
        if (!stop || (stop < end && *stop != ',')) {
            stop = memchr(at, ',', (size_t)(end - at));
            if (!stop) stop = end;
            double value;
            const nf_cell_kind kind =
                nf_read_cell(nf_trimmed(at, stop), NF_POINT_NOTATION, file->dtype, &value);
            if (kind == NF_CELL_WORD || isinf(value))
                return fail_in_line(file,
                                    ", channel %" PRId64 ", position %" PRId64
                                    ": '%s' is not a finite %s number",
                                    channel, position, nf_excerpt_of(at, stop).text,
                                    nf_dtype_name((int32_t)file->dtype));
            nf_set_real(to, file->dtype, 0, value);
        }
        if (stop == end) {
            file->values.size += size;
            break;
        }
        at = stop + 1;
    }
    return NF_OK;
}

static nf_status read_channels(reader *file, nf_cell line, int64_t *length) {
    file->values.size = 0;
    int64_t channels = 0;
    for (const char *at = line.begin, *end = at; channels == 0 || end < line.end; channels++) {
        if (channels > 0) at = end + 1;
        end = memchr(at, ':', (size_t)(line.end - at));
        if (!end) end = line.end;
        NF_TRY(read_channel(file, at, end, channels));
        const int64_t total = (int64_t)(file->values.size / nf_real_size(file->dtype));
        if (channels == 0) *length = total;
        if (total != (channels + 1) * *length)
            return fail_in_line(
                file, ": channel %" PRId64 " has %" PRId64 " samples, and channel 0 has %" PRId64,
                channels, total - channels * *length, *length);
    }
    if (file->channels == 0) file->channels = channels;
    if (channels != file->channels)
        return fail_in_line(file, ": the series has %" PRId64 " channels, not %" PRId64, channels,
                            file->channels);
    if (file->length == 0) file->length = *length;
    if (file->equal_length && *length != file->length)
        return fail_in_line(
            file, ": the series has %" PRId64 " samples, but by the tags all have %" PRId64,
            *length, file->length);
    return NF_OK;
}

static double value_at(const reader *file, int64_t stride, int64_t position, int64_t channel) {
    return nf_get_real(file->values.data, file->dtype, channel * stride + position);
}

/* Missing samples at the end make a shorter series. A length of 0 drops it. */
static nf_status trim_missing(const reader *file, int64_t stride, int64_t *length) {
    const bool drop = file->options->drop_missing;
    for (*length = stride; !drop && *length > 1; --*length) {
        int64_t channel = 0;
        while (channel < file->channels && isnan(value_at(file, stride, *length - 1, channel)))
            channel++;
        if (channel < file->channels) break;
    }
    for (int64_t channel = 0; channel < file->channels; channel++) {
        for (int64_t at = 0; at < *length; at++) {
            if (!isnan(value_at(file, stride, at, channel))) continue;
            *length = 0;
            if (drop) return NF_OK;
            return fail_in_line(file,
                                ", channel %" PRId64 ", position %" PRId64
                                ": the value is missing; `drop_missing` drops such series",
                                channel, at);
        }
    }
    return NF_OK;
}

static nf_status add_series(reader *file, int64_t stride, int64_t length) {
    nf_loaded *loaded = file->loaded;
    const size_t bytes = (size_t)(length * file->channels) * nf_real_size(file->dtype);
    NF_TRY(nf_bytes_reserve(file->context, &loaded->storage, (double)bytes));
    char *to = loaded->storage.data + loaded->storage.size;
    for (int64_t at = 0; at < length; at++)
        for (int64_t channel = 0; channel < file->channels; channel++)
            nf_set_real(to, file->dtype, at * file->channels + channel,
                        value_at(file, stride, at, channel));
    loaded->storage.size += bytes;
    file->samples += length;
    if (file->options->drop_missing)
        NF_TRY(nf_bytes_append_int64(file->context, &loaded->rows, file->seen));
    return nf_bytes_append_int64(file->context, &loaded->offsets, file->samples);
}

static bool is_declared(const reader *file, nf_cell label) {
    const size_t length = (size_t)(label.end - label.begin);
    const nf_cell classes = file->classes;
    if (classes.begin == classes.end) return true;
    for (const char *at = classes.begin; (size_t)(classes.end - at) >= length; at++)
        if ((at == classes.begin || nf_is_blank(at[-1])) &&
            (at + length == classes.end || nf_is_blank(at[length])) &&
            strncasecmp(at, label.begin, length) == 0)
            return true;
    return false;
}

static nf_status read_series(reader *file, nf_cell line) {
    file->line = line.begin;
    nf_cell label = {0};
    if (file->labelled) {
        const char *colon = memrchr(line.begin, ':', (size_t)(line.end - line.begin));
        if (colon) label = nf_trimmed(colon + 1, line.end);
        if (!colon || label.begin == label.end)
            return fail_in_line(file, ": the series has no label; the file may be cut off");
        if (!is_declared(file, label))
            return fail_in_line(file, ": the label '%s' is not among those of @classLabel",
                                nf_excerpt_of(label.begin, label.end).text);
        line.end = colon;
    }
    int64_t stride = 0, length = 0;
    NF_TRY(read_channels(file, line, &stride));
    NF_TRY(trim_missing(file, stride, &length));
    if (length == 0) return NF_OK;
    if (label.begin && !file->options->label_column)
        NF_TRY(nf_texts_add_label(file->context, &file->loaded->labels, label, NF_POINT_NOTATION));
    return add_series(file, stride, length);
}

static nf_status read_file(reader *file) {
    enum { REPORT_BYTES = 1 << 20 };
    const nf_input *input = file->input;
    const char *at = input->begin, *reported = at;
    NF_TRY(read_tags(file, &at));
    NF_TRY(nf_bytes_append_int64(file->context, &file->loaded->offsets, 0));
    nf_progress_start(file->context, "bytes", (double)(input->end - input->begin));
    for (nf_cell line; next_line(input, &at, &line); file->seen++) {
        NF_TRY(read_series(file, line));
        if (at - reported < REPORT_BYTES) continue;
        nf_bytes_done_with(&input->bytes, reported, at);
        reported = at;
        NF_TRY(nf_progress_reach(file->context, (double)(at - input->begin)));
    }
    if (file->samples == 0)
        return nf_fail(file->context, NF_ERROR_VALUE, "%s holds no series%s", input->name,
                       file->seen > 0 ? " without a missing value" : "");
    file->loaded->rows_before_dropping = file->seen;
    nf_shape_collection(file->loaded, file->dtype, file->channels);
    if (file->loaded->labels.count > 0) nf_remark(file->loaded, "; labels");
    if (file->options->drop_missing)
        nf_remark(file->loaded, "; series dropped for missing values: %" PRId64,
                  file->seen - nf_loaded_count(file->loaded));
    return NF_OK;
}

nf_status nf_read_ts(nf_context *context, const nf_input *input, const nf_load_options *options,
                     nf_loaded *loaded) {
    /* One option serves both files of a command, and the other may be a table. */
    nf_load_options own = *options;
    if (own.label_column && strcmp(own.label_column, "none") != 0) own.label_column = NULL;
    NF_TRY(nf_refuse_table_options(context, input->name, "a .ts file", &own));
    reader file = {.context = context, .input = input, .options = &own, .loaded = loaded};
    file.dtype = options->dtype == NF_FLOAT32 ? NF_FLOAT32 : NF_FLOAT64;
    const nf_status status = read_file(&file);
    nf_bytes_free(&file.values);
    return status;
}
