#include "io/oddities.h"

#include <inttypes.h>

#include "io/encoding.h"
#include "io/scan.h"

static void add(nf_sightings *sum, nf_sightings later) {
    if (sum->count == 0) sum->first = later.first;
    sum->count += later.count;
}

/* Such as #1001,2.5; but not # a remark, 2024. */
static bool resembles_row(const nf_dialect *dialect, const char *line, const char *end) {
    if (end - line < 2 || *line != '#' || nf_is_blank(line[1])) return false;
    if (dialect->separator == NF_BLANKS && !nf_is_digit(line[1]) && line[1] != '-') return false;
    nf_cursor cursor = {line, end, dialect->separator, dialect->comments, true, 0};
    (void)nf_next_cell(&cursor);
    double value;
    while (cursor.in_row)
        if (nf_read_cell(nf_next_cell(&cursor), dialect->notation, NF_FLOAT64, &value) ==
            NF_CELL_NUMBER)
            return true;
    return false;
}

void nf_note_skipped_line(nf_oddities *seen, const nf_dialect *dialect, const char *line,
                          const char *end) {
    if (resembles_row(dialect, line, end))
        add(&seen->commented_rows, (nf_sightings){1, line});
    else if (*line == dialect->separator && *line != NF_BLANKS)
        add(&seen->bare_rows, (nf_sightings){1, line});
}

void nf_note_text_cell(nf_oddities *seen, const nf_dialect *dialect, nf_cell cell, int64_t column) {
    double value;
    if (nf_cell_is_empty(cell) || !nf_is_digit(cell.end[-1]) ||
        (seen->numbers.count > 0 && column != seen->text_column) ||
        nf_read_cell(cell, dialect->notation, NF_FLOAT64, &value) != NF_CELL_NUMBER)
        return;
    seen->text_column = column;
    add(&seen->numbers, (nf_sightings){1, cell.begin});
}

void nf_add_oddities(nf_oddities *sum, const nf_oddities *later) {
    add(&sum->commented_rows, later->commented_rows);
    add(&sum->bare_rows, later->bare_rows);
    if (sum->numbers.count == 0) sum->text_column = later->text_column;
    if (sum->text_column == later->text_column) add(&sum->numbers, later->numbers);
}

static void warn_of_lines(nf_context *context, const nf_table *table, nf_sightings lines,
                          const char *why) {
    if (lines.count == 0) return;
    nf_warn(context, "%s, line %" PRId64 ": '%s' is skipped %s; lines like it: %" PRId64,
            table->name, nf_line_number(table->input, lines.first),
            nf_excerpt_of(lines.first, nf_line_end(lines.first, table->input->end)).text, why,
            lines.count);
}

/* The first word of the column, which the first rows are known to hold. */
static nf_cell find_word(const nf_table *table, int64_t column) {
    const nf_dialect *dialect = &table->dialect;
    nf_cursor cursor = nf_cursor_over(dialect, dialect->body, table->input->end);
    while (nf_next_row(&cursor)) {
        for (int64_t at = 0; cursor.in_row && at <= column; at++) {
            const nf_cell cell = nf_next_cell(&cursor);
            double value;
            if (at == column &&
                nf_read_cell(cell, dialect->notation, NF_FLOAT64, &value) == NF_CELL_WORD)
                return cell;
        }
    }
    return (nf_cell){.begin = dialect->body, .end = dialect->body};
}

nf_status nf_report_oddities(nf_context *context, const nf_table *table, const nf_oddities *seen) {
    enum { ROWS_TO_A_STRAY_NUMBER = 10, ROWS_TO_A_STRAY_WORD = 5 };
    warn_of_lines(context, table, seen->commented_rows,
                  "as a comment; if it is a row, put its first cell in quotes");
    warn_of_lines(context, table, seen->bare_rows, "as empty, so later rows move up");
    const int64_t numbers = seen->numbers.count;
    if (numbers == 0 || ROWS_TO_A_STRAY_NUMBER * numbers < table->rows) return NF_OK;
    const nf_column_text column = nf_name_column(&table->columns, seen->text_column);
    if (ROWS_TO_A_STRAY_WORD * (table->rows - numbers) > table->rows) {
        nf_warn(context, "%s: %s is set aside as text, but has numbers in %" PRId64 " of its rows",
                table->name, column.text, numbers);
        return NF_OK;
    }
    const nf_cell word = find_word(table, seen->text_column);
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s, line %" PRId64 ", %s: '%s' is not a number, as most of that column is",
                   table->name, nf_line_number(table->input, word.begin), column.text,
                   nf_excerpt_of(word.begin, word.end).text);
}
