/* Reading a file of centres or components. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "input/headings.h"
#include "input/held.h"
#include "model/json.h"
#include "model/model.h"
#include "output/unicode.h"
#include "picks.h"

static bool holds_centers(const model *opened) {
    return strcmp(opened->kind, "centers") == 0;
}

outcome fail_on_note(const session *job, const char *key) {
    return fail(FAILED, "%s is damaged: \"%s\" is missing or wrong, or does not fit the rest",
                job->inputs[1].name, key);
}

outcome fail_on_series(const session *job) {
    return fail(FAILED, "%s holds centres that are series; give --metric dtw", job->inputs[1].name);
}

static bool is_one_object(const char *text, const char *end) {
    return *text == '{' && json_end(text) == end;
}

/* A spreadsheet doubles the quotes, and may save UTF-16. The reader would then skip the line. */
static bool has_resaved_notes(const model *opened) {
    static const char doubled[] = "{\"\"nearfar", wide[] = "\"\0n\0e\0a\0r\0f\0a\0r\0\"";
    return memmem(opened->bytes, opened->size, doubled, sizeof doubled - 1) ||
           memmem(opened->bytes, opened->size, wide, sizeof wide - 1);
}

static outcome find_notes(const session *job, model *opened) {
    static const char start[] = "# {\"nearfar\"";
    const char *name = job->inputs[1].name, *end = opened->bytes + opened->size;
    const char *first = json_skip_space(opened->bytes);
    opened->is_json = *first == '{' && *json_skip_space(first + 1) == '"';
    if (opened->is_json) {
        if (!is_one_object(first, end)) return fail(FAILED, "%s is not valid JSON", name);
        if (json_member(first, "nearfar")) opened->notes = first;
        return DONE;
    }
    char *line = memmem(opened->bytes, opened->size, start, strlen(start));
    if (line ? line == opened->bytes || !strchr("\r\n", line[-1]) || !is_one_object(line + 2, end)
             : has_resaved_notes(opened))
        return fail(FAILED, "%s is damaged: its line of notes must come last, as nearfar wrote it",
                    name);
    if (!line) return DONE;
    opened->notes = line + 2;
    opened->size = (size_t)(line - opened->bytes) - (*opened->bytes == '\x93'); /* of .npy */
    opened->bytes[opened->size] = '\0';
    return DONE;
}

outcome open_model(session *job, const char *path, const char *kind, model *opened) {
    *opened = (model){.kind = kind};
    job->given.inputs[1] = path;
    const input *file = name_input(job, 1);
    struct stat facts;
    if (strcmp(path, "-") != 0 && stat(path, &facts) == 0 && S_ISDIR(facts.st_mode)) return DONE;
    TRY(read_bytes(job, file, &opened->bytes, &opened->size));
    TRY(find_notes(job, opened));
    if (!opened->notes) return DONE;
    const double version = json_number(json_member(opened->notes, "version"));
    if (version > MODEL_VERSION)
        return fail(FAILED, "%s has version %g of its format, so it needs a later nearfar",
                    file->name, version);
    if (version != MODEL_VERSION) return fail_on_note(job, "version");
    if (json_is(json_member(opened->notes, "nearfar"), kind)) return DONE;
    return fail(FAILED, "%s holds no %s", file->name,
                holds_centers(opened) ? "centres; components go to nearfar transform"
                                      : "components; centres go to nearfar assign");
}

/* Into a row of `to`, or with `down` into a column. False unless they are finite, and fill it. */
static bool copy_numbers(const char *list, const nf_array *to, int64_t line, bool down) {
    if (json_count(list) != to->shape[!down]) return false;
    int64_t at = 0;
    for (const char *item = json_first(list); item; item = json_next(item), at++) {
        const int64_t row = down ? at : line, place = down ? line : at;
        set_cell(to, row, place, json_number(item));
        if (!isfinite(cell_at(to, row, place))) return false;
    }
    return true;
}

static outcome read_numbers(session *job, const char *object, const char *key, int64_t count,
                            nf_array *numbers) {
    const char *list = json_member(object, key);
    *numbers = nf_array_2d(NULL, NF_FLOAT64, 1, count);
    if (!list) return DONE;
    TRY(allocate_array(job, key, numbers));
    if (!copy_numbers(list, numbers, 0, false)) return fail_on_note(job, key);
    *numbers = nf_array_1d(numbers->data, NF_FLOAT64, count);
    return DONE;
}

outcome read_noted_numbers(session *job, const model *opened, const char *key, int64_t count,
                           nf_array *numbers) {
    return read_numbers(job, opened->notes, key, count, numbers);
}

/* Leaves `list` alone if the key is absent. */
static outcome read_headings(session *job, const char *object, const char *key,
                             heading_list *list) {
    const char *value = json_member(object, key), **texts;
    if (!value) return DONE;
    const int64_t count = json_count(value);
    if (count < 1) return fail_on_note(job, key);
    char *chars;
    TRY(allocate(job, (double)count, sizeof *texts, "the headings", (void *)&texts));
    TRY(allocate(job, (double)(json_end(value) - value), 1, "the headings", (void *)&chars));
    *list = (heading_list){texts, count, strcmp(key, "channels") == 0};
    for (const char *item = json_first(value); item; item = json_next(item)) {
        if (*item != '"') return fail_on_note(job, key);
        *texts++ = chars;
        chars = json_copy_text(item, chars);
    }
    return DONE;
}

static outcome allocate_rows(session *job, const model *opened, int64_t rows, int64_t width) {
    nf_array *values = &job->inputs[1].series.values;
    /* A number takes two bytes or more, so the file bounds what it may claim. */
    if (rows < 1 || width < 1 || (double)rows * (double)width > (double)opened->size)
        return fail_on_note(job, opened->kind);
    *values = nf_array_2d(NULL, job->given.reading.dtype == NF_FLOAT32 ? NF_FLOAT32 : NF_FLOAT64,
                          rows, width);
    return allocate_array(job, opened->kind, values);
}

static outcome read_json_matrix(session *job, const model *opened, const char *list) {
    nf_collection *rows = &job->inputs[1].series;
    TRY(allocate_rows(job, opened, json_count(list), json_count(json_first(list))));
    for (const char *row = json_first(list); row; row = json_next(row))
        if (!copy_numbers(row, &rows->values, rows->count++, false))
            return fail_on_note(job, opened->kind);
    return DONE;
}

/* The N of the key "channelN"; negative for any other. */
static int64_t channel_of(const char *key) {
    static const char stem[] = "\"channel";
    if (strncmp(key, stem, strlen(stem)) != 0) return -1;
    char *end;
    const int64_t channel = strtoll(key + strlen(stem), &end, 10);
    return end > key + strlen(stem) && *end == '"' ? channel : -1;
}

static outcome read_json_channels(session *job, const model *opened, const char *object,
                                  int64_t rows) {
    int64_t channels = 0;
    for (const char *key = json_first(object); key; key = json_next(key))
        channels += channel_of(key) >= 0;
    TRY(allocate_rows(job, opened, rows, channels));
    const nf_array *values = &job->inputs[1].series.values;
    for (int64_t at = 0; at < channels; at++) set_cell(values, 0, at, NAN); /* not yet read */
    for (const char *key = json_first(object); key; key = json_next(key)) {
        const int64_t at = channel_of(key);
        if (at >= 0 && (at >= channels || !isnan(cell_at(values, 0, at)) ||
                        !copy_numbers(json_value_of(key), values, at, true)))
            return fail_on_note(job, "channel0");
    }
    return DONE;
}

/* The lists id, time, channel0, ..., with ids and times that count from 0. */
static outcome read_json_long(session *job, const model *opened, const char *object) {
    nf_collection *series = &job->inputs[1].series;
    const int64_t rows = json_count(json_member(object, "id"));
    nf_array ids, times;
    int64_t *offsets;
    TRY(read_json_channels(job, opened, object, rows));
    TRY(read_numbers(job, object, "id", rows, &ids));
    TRY(read_numbers(job, object, "time", rows, &times));
    TRY(allocate(job, (double)rows + 1, sizeof *offsets, "the centres", &offsets));
    if (!ids.data || !times.data) return fail_on_note(job, "time");
    int64_t count = 0;
    bool is_even = true;
    for (int64_t row = 0; row < rows; row++) {
        const double time = cell_at(&times, row, 0);
        if (row == 0 || time == 0) offsets[count++] = row;
        if (time != (double)(row - offsets[count - 1])) return fail_on_note(job, "time");
        if (cell_at(&ids, row, 0) != (double)(count - 1)) return fail_on_note(job, "id");
        is_even &= offsets[count - 1] == (count > 1 ? (count - 1) * offsets[1] : 0);
    }
    offsets[count] = rows;
    series->count = count;
    const nf_array flat = series->values;
    if (is_even && rows == count * offsets[1])
        series->values =
            nf_array_3d(flat.data, (nf_dtype)flat.dtype, count, offsets[1], flat.shape[1]);
    else
        series->offsets = offsets;
    return DONE;
}

static outcome read_json(session *job, model *opened, nf_content content) {
    const char *object = json_skip_space(opened->bytes), *list = json_member(object, opened->kind);
    const bool is_long = !list && holds_centers(opened) && json_member(object, "channel0");
    opened->is_decimal = true;
    if (list) return read_json_matrix(job, opened, list);
    if (!is_long) return fail(FAILED, "%s has no \"%s\"", job->inputs[1].name, opened->kind);
    return content == NF_CONTENT_TABLE ? fail_on_series(job) : read_json_long(job, opened, object);
}

static bool is_utf8(const char *text) {
    for (character next; *text; text += next.size)
        if (!(next = decode_character(text)).is_valid) return false;
    return true;
}

static outcome load_rows(session *job, model *opened, nf_content content) {
    input *file = &job->inputs[1];
    nf_load_options options = NF_LOAD_OPTIONS_INIT;
    options.content = (int32_t)content;
    options.dtype = job->given.reading.dtype;
    options.label_column = "none";
    if (opened->bytes) {
        if (*opened->bytes == '\x93') {
            if (content != NF_CONTENT_TABLE) options.channels_first = NF_NO;
        } else {
            if (!is_utf8(opened->bytes)) options.encoding = job->given.reading.encoding;
            TRY(recognize_text(job, opened, &options));
        }
        TRY(hold_bytes(job, file, opened->bytes, opened->size));
    }
    nf_status status = try_input(job, 1, &options);
    if (status != NF_OK && content != NF_CONTENT_TABLE && !options.layout) {
        nf_load_options as_long = options;
        as_long.layout = NF_LAYOUT_LONG;
        if (try_input(job, 1, &as_long) == NF_OK) return accept_input(job, 1, NF_OK);
        status = try_input(job, 1, &options); /* for its message */
    }
    /* Advice to give a reading option is left out, since those apply to the table. */
    if (status != NF_OK)
        return fail(FAILED, "%s", spell_input(file, mentions(&file->said, "encoding")).text);
    return opened->is_decimal ? DONE : accept_input(job, 1, NF_OK);
}

/* The columns of a text may have been moved since its means and scales were noted. */
static outcome follow_moved_columns(session *job, model *opened) {
    const heading_list columns = job->inputs[1].columns;
    heading_list order = {0};
    TRY(read_headings(job, opened->notes, "order", &order));
    if (!order.texts || !columns.texts || !opened->mean.data) return DONE;
    if (order.count != columns.count) return fail_on_note(job, "order");
    pairing pairs;
    TRY(pair_headings(job, columns, order, &pairs));
    if (pairs.found == order.count) {
        TRY(take_places(job, &opened->mean, pairs.places, order.count));
        return take_places(job, &opened->scale, pairs.places, order.count);
    }
    /* Some were renamed, so none may have moved. */
    for (int64_t at = 0; at < order.count; at++)
        if (pairs.places[at] >= 0 && pairs.places[at] != at) return fail_on_note(job, "order");
    return DONE;
}

outcome read_model_rows(session *job, model *opened, nf_content content) {
    input *file = &job->inputs[1];
    TRY(opened->is_json ? read_json(job, opened, content) : load_rows(job, opened, content));
    const char *object = opened->is_json ? json_skip_space(opened->bytes) : opened->notes;
    const nf_array first = series_view(&file->series, 0);
    TRY(read_headings(job, object, "columns", &file->columns));
    if (content != NF_CONTENT_TABLE) {
        TRY(read_headings(job, object, "channels", &file->columns));
        const bool fits = !file->columns.are_channels || file->columns.count == first.shape[1];
        return fits || !file->columns.texts ? DONE : fail_on_note(job, "channels");
    }
    const int64_t width = first.shape[0];
    if (file->columns.texts && file->columns.count != width) return fail_on_note(job, "columns");
    TRY(read_noted_numbers(job, opened, "mean", width, &opened->mean));
    TRY(read_noted_numbers(job, opened, "scale", width, &opened->scale));
    if (!opened->mean.data != !opened->scale.data)
        return fail_on_note(job, opened->mean.data ? "scale" : "mean");
    for (int64_t at = 0; opened->scale.data && at < width; at++)
        if (cell_at(&opened->scale, at, 0) <= 0) return fail_on_note(job, "scale");
    return follow_moved_columns(job, opened);
}
