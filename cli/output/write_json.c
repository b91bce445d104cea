/* JSON: one object, with a list for each column. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "output/blocks.h"
#include "output/digits.h"
#include "output/report.h"
#include "output/unicode.h"

static void put_unit(sink *out, uint32_t unit) {
    enum { SIZE = 8 };
    char *to = sink_room(out, SIZE);
    sink_advance(out, to + snprintf(to, SIZE, "\\u%04x", (unsigned)unit & 0xFFFF));
}

/* `escaped` are further characters to write as \u escapes. */
static void put_text(sink *out, const char *text, const char *escaped) {
    sink_print(out, "\"");
    for (character next; *text; text += next.size) {
        next = decode_character(text);
        const uint32_t code = next.is_valid ? next.code : 0xFFFD;
        if (code < ' ' || strchr(escaped, *text) ||
            (out->is_terminal && !next.is_printable && code <= 0xFFFF)) {
            put_unit(out, code);
            continue;
        }
        if (code == '"' || code == '\\') sink_print(out, "\\");
        sink_write(out, text, next.size);
    }
    sink_print(out, "\"");
}

static void put_item(sink *out, const void *items, int32_t dtype, int64_t at, bool first) {
    if (!first) sink_write(out, ", ", 2);
    if (dtype == TEXTS)
        put_text(out, ((const char *const *)items)[at], "");
    else if (dtype == TRUTHS)
        sink_print(out, ((const int32_t *)items)[at] ? "true" : "false");
    else if (dtype == NF_INT64)
        sink_advance(out, put_whole(sink_room(out, NUMBER_SIZE), ((const int64_t *)items)[at]));
    else if (!isfinite(real_at(items, dtype, at)))
        sink_print(out, "null");
    else
        sink_advance(out,
                     put_shortest(sink_room(out, NUMBER_SIZE), real_at(items, dtype, at), dtype));
}

static void put_key(sink *out, const char *key, bool first) {
    sink_print(out, first ? "{\n  " : ",\n  ");
    put_text(out, key, "");
    sink_print(out, ": ");
}

static void put_items(sink *out, const void *what, int64_t first, int64_t end) {
    const column *source = what;
    for (int64_t row = first; row < end; row++)
        put_item(out, source->items, source->dtype, item_of(source, row), row == 0);
}

/* A row without values counts as one cell. */
static void put_cells(sink *out, const void *what, int64_t first, int64_t end) {
    const nf_array *matrix = what;
    const int64_t width = matrix->shape[1];
    for (int64_t cell = first, at = width > 0 ? first % width : 0; cell < end; cell++) {
        if (at == 0) sink_print(out, cell == 0 ? "\n    [" : ",\n    [");
        if (width > 0) put_item(out, matrix->data, matrix->dtype, cell, at == 0);
        if (++at < width) continue;
        sink_print(out, "]");
        at = 0;
    }
}

static void put_list(sink *out, const column *source, int64_t count, bool first) {
    put_key(out, source->heading, first);
    sink_print(out, "[");
    write_cells(out, put_items, source, count, true);
    sink_print(out, "]");
}

static void put_matrix(sink *out, const report *result) {
    const nf_array *matrix = result->matrix;
    if (matrix->ndim == 1) {
        const column list = {.heading = result->matrix_name, matrix->dtype, matrix->data};
        put_list(out, &list, result->rows, true);
        return;
    }
    put_key(out, result->matrix_name, true);
    if (matrix->ndim == 0) {
        put_item(out, matrix->data, matrix->dtype, 0, true);
        return;
    }
    const int64_t width = matrix->shape[1];
    sink_print(out, "[");
    write_cells(out, put_cells, matrix, result->rows * (width > 0 ? width : 1), true);
    sink_print(out, "\n  ]");
    const column headings = {.heading = "columns", TEXTS, result->matrix_headings};
    if (headings.items) put_list(out, &headings, width, false);
}

static void put_note(sink *out, const note *written) {
    const column *values = &written->values;
    const bool is_list = written->count != SINGLE;
    if (is_list) sink_print(out, "[");
    for (int64_t at = 0; at < (is_list ? written->count : 1); at++) {
        if (at > 0) sink_print(out, ", ");
        /* Among rows of text, a separator would let a heading start a cell, and so a formula. */
        if (values->dtype == TEXTS)
            put_text(out, ((const char *const *)values->items)[at], ",;=+@");
        else
            put_item(out, values->items, values->dtype, at, true);
    }
    if (is_list) sink_print(out, "]");
}

void write_note_line(sink *out, const report *result) {
    for (int at = 0; at < result->note_count; at++) {
        sink_print(out, at == 0 ? "# {" : ", ");
        put_text(out, result->notes[at].values.heading, "");
        sink_print(out, ": ");
        put_note(out, &result->notes[at]);
    }
    sink_print(out, "}\n");
}

void write_json(sink *out, const report *result) {
    if (result->matrix) put_matrix(out, result);
    for (int64_t at = 0; at < result->column_count; at++)
        put_list(out, &result->columns[at], result->rows, at == 0 && !result->matrix);
    for (int at = 0; at < result->note_count; at++) {
        put_key(out, result->notes[at].values.heading, false);
        put_note(out, &result->notes[at]);
    }
    sink_print(out, "\n}\n");
}
