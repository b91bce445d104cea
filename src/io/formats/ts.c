/* The .ts format of the UCR and UEA archives, as aeon and sktime write it: @tags, @data, and then
 * a series a line, with commas between samples, colons between channels, and the label last. With
 * time stamps, a sample is (time,value). */
#include "io/formats/tagged.h"

typedef struct reader {
    nf_tagged_file text;
    int64_t length; /* 0 where the tags do not say */
    bool labelled, equal_length, stamped, ragged;
    nf_cell classes;
    nf_bytes times; /* the cells of the line's channel 0 */
} reader;

bool nf_is_ts(const nf_input *input) {
    return nf_starts_with_tag(
        input, "@problemname|@timestamps|@missing|@univariate|@dimension|@dimensions|"
               "@equallength|@serieslength|@classlabel|@targetlabel|@data");
}

static double number_in(nf_cell word) {
    double value;
    (void)nf_read_cell(word, NF_POINT_NOTATION, NF_FLOAT64, &value);
    return value;
}

static int64_t count_in(nf_cell word) {
    const double value = number_in(word);
    return value >= 1 && value < 0x1p53 ? (int64_t)value : 0;
}

static nf_status read_tags(reader *file) {
    nf_tagged_file *text = &file->text;
    while (nf_next_tagged_line(text)) {
        nf_cell rest = text->line;
        const nf_cell tag = nf_take_word(&rest), value = nf_take_word(&rest);
        const bool yes = nf_cell_is(value, "true");
        if (nf_cell_is(tag, "@data")) return NF_OK;
        if (*tag.begin != '@')
            return nf_fail_in_line(text, "'%s' comes before @data, but is no tag or comment",
                                   nf_excerpt_of_cell(tag).text);
        if (nf_cell_is(tag, "@timestamps")) file->stamped = yes;
        if (nf_cell_is(tag, "@classlabel|@targetlabel")) file->labelled |= yes;
        if (nf_cell_is(tag, "@classlabel") && yes) file->classes = rest;
        if (nf_cell_is(tag, "@univariate") && yes) text->channels = 1;
        if (nf_cell_is(tag, "@dimensions|@dimension")) text->channels = count_in(value);
        if (nf_cell_is(tag, "@equallength")) file->ragged = !(file->equal_length = yes);
        if (nf_cell_is(tag, "@serieslength")) file->length = count_in(value);
    }
    return nf_refuse(text, "has no @data line");
}

static nf_status read_plain_channels(nf_tagged_file *text, nf_cell rest) {
    for (;;) {
        const char *colon = memchr(rest.begin, ':', (size_t)(rest.end - rest.begin));
        NF_TRY(nf_add_samples(text, rest.begin, colon ? colon : rest.end));
        NF_TRY(nf_end_channel(text));
        if (!colon) return NF_OK;
        rest.begin = colon + 1;
    }
}

/* NaN if the two are spelt differently, and one is not understood. */
static double time_between(nf_cell earlier, nf_cell later) {
    nf_instant from, to;
    if (nf_cells_match(earlier, later)) return 0;
    return nf_read_instant(earlier, NF_POINT_NOTATION, &from) &&
                   nf_read_instant(later, NF_POINT_NOTATION, &to)
               ? nf_time_between(from, to)
               : NAN;
}

/* The times are not kept, so they must agree with the order of the samples. */
static nf_status check_time(reader *file, nf_cell time, int64_t position) {
    nf_tagged_file *text = &file->text;
    const nf_cell *times = (const nf_cell *)file->times.data;
    const char *fault = NULL;
    if (text->channel == 0 && position > 0 && time_between(times[position - 1], time) <= 0)
        fault = "is not later than the one before";
    if (text->channel > 0 && position < text->length && time_between(times[position], time) != 0)
        fault = "is not that of channel 0";
    if (fault)
        return nf_fail_in_line(text,
                               ", channel %" PRId64 ", position %" PRId64 ": the time '%s' %s",
                               text->channel, position, nf_excerpt_of_cell(time).text, fault);
    if (text->channel > 0) return NF_OK;
    return nf_bytes_append(text->context, &file->times, &time, sizeof time);
}

static nf_status read_stamped_channels(reader *file, nf_cell rest) {
    nf_tagged_file *text = &file->text;
    file->times.size = 0;
    for (int64_t position = 0;;) {
        rest = nf_trimmed(rest.begin, rest.end);
        const char *close = memchr(rest.begin, ')', (size_t)(rest.end - rest.begin));
        const char *comma = close ? memrchr(rest.begin, ',', (size_t)(close - rest.begin)) : NULL;
        const nf_cell after = nf_trimmed(close ? close + 1 : rest.end, rest.end);
        const bool last = nf_cell_is_empty(after);
        if (!comma || *rest.begin != '(' ||
            memchr(rest.begin + 1, '(', (size_t)(close - rest.begin)) ||
            !(last || *after.begin == ',' || *after.begin == ':'))
            return nf_fail_in_line(
                text, ", channel %" PRId64 ", position %" PRId64 ": '%s' should be (time,value)",
                text->channel, position, nf_excerpt_of_cell(rest).text);
        NF_TRY(check_time(file, nf_trimmed(rest.begin + 1, comma), position++));
        NF_TRY(nf_add_sample(text, nf_trimmed(comma + 1, close)));
        if (last) return nf_end_channel(text);
        rest.begin = after.begin + 1;
        if (*after.begin == ',') continue;
        NF_TRY(nf_end_channel(text));
        position = 0;
    }
}

/* Longer lists go unchecked, since each series would search them. */
static bool is_declared(const reader *file, nf_cell label) {
    enum { LONGEST_LIST = 1000 };
    const nf_cell classes = file->classes;
    if (nf_cell_is_empty(classes) || classes.end - classes.begin > LONGEST_LIST) return true;
    for (const char *at = classes.begin; classes.end - at >= label.end - label.begin; at++) {
        const nf_cell word = {.begin = at, .end = at + (label.end - label.begin)};
        if ((at == classes.begin || nf_is_blank(at[-1])) &&
            (word.end == classes.end || nf_is_blank(*word.end)) &&
            nf_compare_caseless(at, label.begin, (size_t)(word.end - at)) == 0)
            return true;
    }
    for (nf_cell rest = classes; !nf_cell_is_empty(rest);)
        if (number_in(nf_take_word(&rest)) == number_in(label)) return true;
    return false;
}

static nf_status take_label(const reader *file, nf_cell *line, nf_cell *label) {
    const char *colon = memrchr(line->begin, ':', (size_t)(line->end - line->begin));
    if (colon) *label = nf_trimmed(colon + 1, line->end);
    if (!colon || nf_cell_is_empty(*label))
        return nf_fail_in_line(&file->text, "the series has no label; the file may be cut off");
    if (!is_declared(file, *label))
        return nf_fail_in_line(&file->text, "the label '%s' is not among those of @classLabel",
                               nf_excerpt_of(label->begin, label->end).text);
    line->end = colon;
    return NF_OK;
}

static nf_status read_series(reader *file) {
    nf_tagged_file *text = &file->text;
    nf_cell line = text->line, label = {0};
    if (file->labelled) NF_TRY(take_label(file, &line, &label));
    if (!file->labelled && line.end[-1] == ':') line.end--; /* as aeon writes it */
    NF_TRY(file->stamped ? read_stamped_channels(file, line) : read_plain_channels(text, line));
    if (file->length == 0) file->length = text->length;
    if (file->equal_length && text->length != file->length)
        return nf_fail_in_line(
            text, "the series has %" PRId64 " samples, but by the tags all have %" PRId64,
            text->length, file->length);
    const bool lacks_end = text->line.end == text->input->end && line.end == text->line.end;
    if (lacks_end && !file->ragged && text->seen > 1 && text->length < file->length)
        return nf_fail_in_line(
            text, "the last series is short and has no line end, so the file seems cut off");
    file->ragged |= text->length != file->length;
    bool kept;
    return nf_end_series(text, label, &kept);
}

static nf_status read_file(reader *file) {
    NF_TRY(nf_start_tagged_series(&file->text, "a .ts file"));
    NF_TRY(read_tags(file));
    while (nf_next_tagged_line(&file->text)) NF_TRY(read_series(file));
    if (file->stamped) nf_remark(file->text.loaded, "; time stamps set aside");
    return nf_finish_tagged_series(&file->text);
}

nf_status nf_read_ts(nf_context *context, const nf_input *input, const nf_load_options *options,
                     nf_loaded *loaded) {
    reader file = {.text = nf_open_tagged(context, input, options, loaded)};
    const nf_status status = read_file(&file);
    nf_bytes_free(&file.text.values);
    nf_bytes_free(&file.times);
    return status;
}
