/* Telling the text of centres or components that nearfar wrote from any other. It is a row of
 * headings or none, and then bare numbers between commas or tabs. */
#include <string.h>

#include "model/model.h"

typedef struct text_row {
    heading_list cells; /* as they are spelt */
    int64_t numbers;    /* how many of them are bare numbers */
    const char *next;
} text_row;

static const char *cell_end(const char *at, char separator) {
    for (bool quoted = false; *at && (quoted || (*at != separator && *at != '\r' && *at != '\n'));)
        quoted ^= *at++ == '"';
    return at;
}

static text_row split_row(session *job, const char *start, char separator) {
    const char *end = cell_end(start, '\n');
    const size_t size = (size_t)(end - start);
    char *copy = memcpy(allocate(job, (double)size + 1, 1, "a row"), start, size);
    const char **cells = allocate(job, (double)size + 1, sizeof *cells, "a row");
    text_row row = {.cells.texts = cells, .next = end + strspn(end, "\r\n")};
    for (char *cell = copy; cell <= copy + size; cell += strlen(cell) + 1) {
        cell[cell_end(cell, separator) - cell] = '\0';
        cells[row.cells.count++] = cell;
        row.numbers += is_number(cell);
    }
    return row;
}

static bool is_long_header(heading_list cells) {
    return cells.count >= 3 && strcmp(cells.texts[0], "id") == 0 &&
           strcmp(cells.texts[1], "time") == 0 && strcmp(cells.texts[2], "channel0") == 0;
}

static bool is_own_header(const model *opened, const text_row *first, const text_row *second) {
    if (first->numbers > 0 || first->cells.count != second->cells.count) return false;
    for (int64_t at = 0; !opened->notes && at < first->cells.count; at++)
        if (names_rows(first->cells.texts[at]) || strcmp(first->cells.texts[at], "\"\"") == 0)
            return false;
    return true;
}

void recognize_text(session *job, model *opened, nf_load_options *options) {
    const char *text = opened->bytes;
    if (strlen(text) != opened->size || *text == '#' || strncmp(text, "\xEF\xBB\xBF", 3) == 0)
        return;
    const char separator = *cell_end(text, '\t') == '\t' ? '\t' : ',';
    text_row first = split_row(job, text, separator);
    text_row second = split_row(job, first.next, separator);
    const char *allowed = separator == ',' ? ",0123456789.eE+-\r\n" : "\t0123456789.eE+-\r\n";
    if (first.next[strspn(first.next, allowed)]) return;
    const bool is_table = options->content == NF_CONTENT_TABLE;
    const bool has_header = first.numbers < first.cells.count;
    if (is_table && is_long_header(first.cells)) fail_on_series(job);
    if ((has_header || *first.next) && second.numbers < second.cells.count) return;
    if (has_header &&
        !(is_table ? is_own_header(opened, &first, &second) : is_long_header(first.cells)))
        return;

    opened->is_decimal = true;
    if (is_table && !has_header && *first.next && !opened->notes) opened->first_row = first.cells;
    options->header = has_header ? NF_HEADER_YES : NF_HEADER_NO;
    options->separator = separator == ',' ? "," : "tab";
    options->decimal = ".";
    options->comment = options->missing_values = "none";
    options->layout = has_header && !is_table ? NF_LAYOUT_LONG : NF_LAYOUT_ROWS;
    options->columns = options->layout == NF_LAYOUT_LONG ? "2--1" : "0--1"; /* -1 is the last */
    if (options->layout == NF_LAYOUT_LONG) {
        options->id_column = "0";
        options->time_column = "1";
    }
}
