/* CSV and TSV. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "output/blocks.h"
#include "output/digits.h"
#include "output/report.h"

/* With either decimal mark. */
static bool is_unsigned_number(const char *text) {
    static const char digits[] = "0123456789";
    const size_t length = strspn(text, "0123456789.,");
    if (strcspn(text, digits) >= length) return false;
    text += length;
    if (*text != 'e' && *text != 'E') return !*text;
    text += text[1] == '+' || text[1] == '-' ? 2 : 1;
    return *text && !text[strspn(text, digits)];
}

/* A spreadsheet would run it. A number such as -1 is safe. */
static bool starts_formula(const char *text) {
    const char *first = text + strspn(text, " \t\r\n");
    if (*first == '+' || *first == '-') return !is_unsigned_number(first + 1);
    return *first == '=' || *first == '@';
}

const char *without_formula_guard(const char *text) {
    return text + (*text == '\'' && starts_formula(text + 1));
}

bool is_number(const char *cell) {
    char *end;
    return isfinite(strtod(cell, &end)) && end != cell && !end[strspn(end, " ")];
}

static void put_text(sink *out, const char *text, bool quoted) {
    /* Any separator is quoted, since a spreadsheet splits at the one of its own locale. */
    quoted |= strpbrk(text, ",;\t\"\r\n") || *text == '#';
    if (quoted) sink_print(out, "\"");
    if (starts_formula(text)) sink_print(out, "'");
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        sink_write_name(out, text, (size_t)(quote - text));
        sink_print(out, "\"\"");
    }
    sink_write_name(out, text, strlen(text));
    if (quoted) sink_print(out, "\"");
}

static void put_item(sink *out, const void *items, int32_t dtype, int64_t at, char after) {
    if (dtype == TEXTS) put_text(out, ((const char *const *)items)[at], false);
    char *to = sink_room(out, NUMBER_SIZE + 1);
    if (dtype == NF_INT64)
        to = put_whole(to, ((const int64_t *)items)[at]);
    else if (dtype != TEXTS)
        to = put_shortest(to, real_at(items, dtype, at), dtype);
    *to++ = after;
    sink_advance(out, to);
}

static char mark_after(int64_t cell, const report *result, char separator) {
    if (cell + 1 < matrix_width(result) + result->column_count) return separator;
    return '\n';
}

static void put_header(sink *out, char separator, const report *result) {
    const int64_t width = matrix_width(result);
    for (int64_t at = 0; at < width; at++) {
        const char *const *headings = result->matrix_headings;
        const char mark = mark_after(at, result, separator);
        if (!headings) {
            put_item(out, &at, NF_INT64, 0, mark);
            continue;
        }
        put_text(out, headings[at], result->quotes_numbers && is_number(headings[at]));
        sink_write(out, &mark, 1);
    }
    for (int64_t at = 0; at < result->column_count; at++)
        put_item(out, &result->columns[at].heading, TEXTS, 0,
                 mark_after(width + at, result, separator));
}

typedef struct delimited {
    const report *result;
    char separator;
} delimited;

static void put_cells(sink *out, const void *what, int64_t first, int64_t end) {
    const delimited *table = what;
    const report *result = table->result;
    const int64_t width = matrix_width(result), cells = width + result->column_count;
    for (int64_t row = first / cells, at = first % cells; first < end; first++) {
        const char mark = mark_after(at, result, table->separator);
        if (at < width) {
            put_item(out, result->matrix->data, result->matrix->dtype, row * width + at, mark);
        } else {
            const column *source = &result->columns[at - width];
            put_item(out, source->items, source->dtype, item_of(source, row), mark);
        }
        if (++at == cells) at = 0, row++;
    }
}

void write_delimited(sink *out, char separator, const report *result) {
    const int64_t cells = result->rows * (matrix_width(result) + result->column_count);
    if ((result->column_count > 0 || result->matrix_headings) && !result->continues)
        put_header(out, separator, result);
    if (cells > 0)
        write_cells(out, put_cells, &(delimited){result, separator}, cells, !result->continues);
}
