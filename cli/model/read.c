/* Reading a file of centres or components. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "../../src/io/text/json.h"
#include "input/headings.h"
#include "input/held.h"
#include "model/model.h"
#include "output/unicode.h"
#include "picks.h"

static bool holds_centers(const model *opened) {
    return strcmp(opened->kind, "centers") == 0;
}

_Noreturn void fail_on_note(const session *job, const char *key) {
    fail("%s is damaged: \"%s\" is missing or wrong, or does not fit the rest", job->inputs[1].name,
         key);
}

_Noreturn void fail_on_series(const session *job) {
    fail("%s holds centres that are series; give --metric dtw", job->inputs[1].name);
}

static bool is_one_object(const char *text, const char *end) {
    return *text == '{' && nf_json_end(text) == end;
}

/* A spreadsheet doubles the quotes, and may save UTF-16. The reader would then skip the line. */
static bool has_resaved_notes(const model *opened) {
    static const char doubled[] = "{\"\"nearfar", wide[] = "\"\0n\0e\0a\0r\0f\0a\0r\0\"";
    return memmem(opened->bytes, opened->size, doubled, sizeof doubled - 1) ||
           memmem(opened->bytes, opened->size, wide, sizeof wide - 1);
}

static void find_notes(const session *job, model *opened) {
    static const char start[] = "# {\"nearfar\"";
    const char *name = job->inputs[1].name, *end = opened->bytes + opened->size;
    const char *first = nf_json_skip_space(opened->bytes);
    opened->is_json = *first == '{' && *nf_json_skip_space(first + 1) == '"';
    if (opened->is_json) {
        if (!is_one_object(first, end)) fail("%s is not valid JSON", name);
        if (nf_json_member(first, "nearfar")) opened->notes = first;
        return;
    }
    char *line = memmem(opened->bytes, opened->size, start, strlen(start));
    if (line ? line == opened->bytes || !strchr("\r\n", line[-1]) || !is_one_object(line + 2, end)
             : has_resaved_notes(opened))
        fail("%s is damaged: its line of notes must come last, as nearfar wrote it", name);
    if (!line) return;
    opened->notes = line + 2;
    opened->size = (size_t)(line - opened->bytes) - (*opened->bytes == '\x93'); /* of .npy */
    opened->bytes[opened->size] = '\0';
}

void open_model(session *job, const char *path, const char *kind, model *opened) {
    *opened = (model){.kind = kind};
    job->given.inputs[1] = path;
    const input *file = name_input(job, 1);
    struct stat facts;
    if (strcmp(path, "-") != 0 && stat(path, &facts) == 0 && S_ISDIR(facts.st_mode)) return;
    read_bytes(job, file, &opened->bytes, &opened->size);
    find_notes(job, opened);
    if (!opened->notes) return;
    const double version = nf_json_number(nf_json_member(opened->notes, "version"));
    if (version > MODEL_VERSION)
        fail("%s has version %g of its format, so it needs a later nearfar", file->name, version);
    if (version != MODEL_VERSION) fail_on_note(job, "version");
    if (!nf_json_is(nf_json_member(opened->notes, "nearfar"), kind))
        fail("%s holds no %s", file->name,
             holds_centers(opened) ? "centres; components go to nearfar transform"
                                   : "components; centres go to nearfar assign");
}

/* Into a row of `to`, or with `down` into a column. False unless they are finite, and fill it. */
static bool copy_numbers(const char *list, const nf_array *to, int64_t line, bool down) {
    if (nf_json_count(list) != to->shape[!down]) return false;
    int64_t at = 0;
    for (const char *item = nf_json_first(list); item; item = nf_json_next(item), at++) {
        const int64_t row = down ? at : line, place = down ? line : at;
        set_cell(to, row, place, nf_json_number(item));
        if (!isfinite(cell_at(to, row, place))) return false;
    }
    return true;
}

nf_array read_numbers(session *job, const char *object, const char *key, int64_t count) {
    const char *list = nf_json_member(object, key);
    if (!list) return (nf_array){0};
    const nf_array numbers = allocate_matrix(job, NF_FLOAT64, 1, count, key);
    if (!copy_numbers(list, &numbers, 0, false)) fail_on_note(job, key);
    return nf_array_1d(numbers.data, NF_FLOAT64, count);
}

/* Leaves `list` alone if the key is absent. */
static void read_headings(session *job, const char *object, const char *key, heading_list *list) {
    const char *value = nf_json_member(object, key);
    if (!value) return;
    const int64_t count = nf_json_count(value);
    if (count < 1) fail_on_note(job, key);
    const char **texts = allocate(job, (double)count, sizeof *texts, "the headings");
    char *chars = allocate(job, (double)(nf_json_end(value) - value), 1, "the headings");
    *list = (heading_list){texts, count, strcmp(key, "channels") == 0};
    for (const char *item = nf_json_first(value); item; item = nf_json_next(item)) {
        if (*item != '"') fail_on_note(job, key);
        *texts++ = chars;
        chars = nf_json_copy_text(item, chars);
    }
}

static void allocate_rows(session *job, const model *opened, int64_t rows, int64_t width) {
    /* A number takes two bytes or more, so the file bounds what it may claim. */
    if (rows < 1 || width < 1 || (double)rows * (double)width > (double)opened->size)
        fail_on_note(job, opened->kind);
    const int32_t dtype = job->given.reading.dtype == NF_FLOAT32 ? NF_FLOAT32 : NF_FLOAT64;
    job->inputs[1].series.values = allocate_matrix(job, dtype, rows, width, opened->kind);
}

static void read_json_matrix(session *job, const model *opened, const char *list) {
    nf_collection *rows = &job->inputs[1].series;
    allocate_rows(job, opened, nf_json_count(list), nf_json_count(nf_json_first(list)));
    for (const char *row = nf_json_first(list); row; row = nf_json_next(row))
        if (!copy_numbers(row, &rows->values, rows->count++, false))
            fail_on_note(job, opened->kind);
}

/* The N of the key "channelN"; negative for any other. */
static int64_t channel_of(const char *key) {
    static const char stem[] = "\"channel";
    if (strncmp(key, stem, strlen(stem)) != 0) return -1;
    char *end;
    const int64_t channel = strtoll(key + strlen(stem), &end, 10);
    return end > key + strlen(stem) && *end == '"' ? channel : -1;
}

static void read_json_channels(session *job, const model *opened, const char *object,
                               int64_t rows) {
    int64_t channels = 0;
    for (const char *key = nf_json_first(object); key; key = nf_json_next(key))
        channels += channel_of(key) >= 0;
    allocate_rows(job, opened, rows, channels);
    const nf_array *values = &job->inputs[1].series.values;
    for (int64_t at = 0; at < channels; at++) set_cell(values, 0, at, NAN); /* not yet read */
    for (const char *key = nf_json_first(object); key; key = nf_json_next(key)) {
        const int64_t at = channel_of(key);
        if (at >= 0 && (at >= channels || !isnan(cell_at(values, 0, at)) ||
                        !copy_numbers(nf_json_value_of(key), values, at, true)))
            fail_on_note(job, "channel0");
    }
}

/* The lists id, time, channel0, ..., with ids and times that count from 0. */
static void read_json_long(session *job, const model *opened, const char *object) {
    nf_collection *series = &job->inputs[1].series;
    const int64_t rows = nf_json_count(nf_json_member(object, "id"));
    read_json_channels(job, opened, object, rows);
    nf_array ids = read_numbers(job, object, "id", rows);
    nf_array times = read_numbers(job, object, "time", rows);
    int64_t *offsets = allocate(job, (double)rows + 1, sizeof *offsets, "the centres");
    if (!ids.data || !times.data) fail_on_note(job, "time");
    int64_t count = 0;
    bool is_even = true;
    for (int64_t row = 0; row < rows; row++) {
        const double time = cell_at(&times, row, 0);
        if (row == 0 || time == 0) offsets[count++] = row;
        if (time != (double)(row - offsets[count - 1])) fail_on_note(job, "time");
        if (cell_at(&ids, row, 0) != (double)(count - 1)) fail_on_note(job, "id");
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
}

static void read_json(session *job, model *opened, nf_content content) {
    const char *object = nf_json_skip_space(opened->bytes),
               *list = nf_json_member(object, opened->kind);
    const bool is_long = !list && holds_centers(opened) && nf_json_member(object, "channel0");
    opened->is_decimal = true;
    if (!list && !is_long) fail("%s has no \"%s\"", job->inputs[1].name, opened->kind);
    if (is_long && content == NF_CONTENT_TABLE) fail_on_series(job);
    if (is_long)
        read_json_long(job, opened, object);
    else
        read_json_matrix(job, opened, list);
}

static bool is_utf8(const char *text) {
    for (character next; *text; text += next.size)
        if (!(next = decode_character(text)).is_valid) return false;
    return true;
}

static void load_rows(session *job, model *opened, nf_content content) {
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
            recognize_text(job, opened, &options);
        }
        hold_bytes(job, file, opened->bytes, opened->size);
    }
    nf_status status = try_input(job, 1, &options);
    if (status != NF_OK && content != NF_CONTENT_TABLE && !options.layout) {
        nf_load_options as_long = options;
        as_long.layout = NF_LAYOUT_LONG;
        status = try_input(job, 1, &as_long);
        if (status != NF_OK) status = try_input(job, 1, &options); /* for its message */
    }
    /* Advice to give a reading option is left out, since those apply to the table. */
    if (status != NF_OK) fail("%s", spell_input(file, mentions(&file->said, "encoding")).text);
    if (!opened->is_decimal) accept_input(job, 1, NF_OK);
}

void move_scales(session *job, model *opened, const int64_t *places, int64_t count) {
    if (!opened->mean.data) return;
    take_places(job, &opened->mean, places, count);
    take_places(job, &opened->scale, places, count);
}

/* The columns of a text may have been moved since its means and scales were noted. */
static void follow_moved_columns(session *job, model *opened) {
    const heading_list columns = job->inputs[1].columns;
    heading_list order = {0};
    read_headings(job, opened->notes, "order", &order);
    if (!order.texts || !columns.texts || !opened->mean.data) return;
    if (order.count != columns.count) fail_on_note(job, "order");
    pairing pairs = pair_headings(job, columns, order);
    if (pairs.found == order.count) move_scales(job, opened, pairs.places, order.count);
    /* If some were renamed, none may have moved. */
    for (int64_t at = 0; pairs.found < order.count && at < order.count; at++)
        if (pairs.places[at] >= 0 && pairs.places[at] != at) fail_on_note(job, "order");
}

void read_model_rows(session *job, model *opened, nf_content content) {
    input *file = &job->inputs[1];
    if (opened->is_json)
        read_json(job, opened, content);
    else
        load_rows(job, opened, content);
    const char *object = opened->is_json ? nf_json_skip_space(opened->bytes) : opened->notes;
    const nf_array first = series_view(&file->series, 0);
    read_headings(job, object, "columns", &file->columns);
    if (content != NF_CONTENT_TABLE) {
        read_headings(job, object, "channels", &file->columns);
        if (file->columns.are_channels && file->columns.texts &&
            file->columns.count != first.shape[1])
            fail_on_note(job, "channels");
        return;
    }
    const int64_t width = first.shape[0];
    if (file->columns.texts && file->columns.count != width) fail_on_note(job, "columns");
    opened->mean = read_numbers(job, opened->notes, "mean", width);
    opened->scale = read_numbers(job, opened->notes, "scale", width);
    if (!opened->mean.data != !opened->scale.data)
        fail_on_note(job, opened->mean.data ? "scale" : "mean");
    for (int64_t at = 0; opened->scale.data && at < width; at++)
        if (cell_at(&opened->scale, at, 0) <= 0) fail_on_note(job, "scale");
    follow_moved_columns(job, opened);
}
