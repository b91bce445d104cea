#include "io/first_row.h"

#include <inttypes.h>

#include "io/encoding.h"
#include "io/scan.h"

static bool is_plain_whole(const nf_head_cell *cell) {
    for (const char *at = cell->text.begin; at < cell->text.end; at++)
        if (!nf_is_digit(*at) && *at != '-') return false;
    return cell->kind == NF_CELL_NUMBER;
}

/* The numbers of a row, if they are whole and rise evenly as headings do; otherwise none. */
typedef struct progression {
    int64_t count;
    double first, step;
} progression;

static progression progression_of(const nf_head_row *row) {
    progression run = {0, 0, 1};
    for (const nf_head_cell *cell = row->cells; cell < row->cells + row->width; cell++) {
        if (cell->kind != NF_CELL_NUMBER) continue;
        if (run.count == 0) run.first = cell->value;
        if (run.count == 1) run.step = cell->value - run.first;
        if (!is_plain_whole(cell) || run.step <= 0 ||
            cell->value != run.first + run.step * (double)run.count++)
            return (progression){0, 0, 0};
    }
    return run;
}

/* Whether the rows below write decimal marks under most of this row's numbers. */
static bool decimals_below(const nf_head_row *top, int64_t below) {
    int64_t balance = 0;
    for (const nf_head_row *row = top + 1; row <= top + below; row++)
        for (int64_t at = 0; at < nf_min(row->width, top->width); at++)
            if (top->cells[at].kind == NF_CELL_NUMBER && row->cells[at].kind == NF_CELL_NUMBER)
                balance += is_plain_whole(&row->cells[at]) ? -3 : 1;
    return balance > 0;
}

/* Writers that quote only text quote numbers that are headings. */
static bool is_alone_in_quotes(const nf_head_row *row) {
    for (int below = 0; below < 2; below++)
        for (const nf_head_cell *cell = row[below].cells;
             cell < row[below].cells + row[below].width; cell++)
            if (cell->kind == NF_CELL_NUMBER &&
                (below ? cell->text.quoted : !cell->text.quoted || !is_plain_whole(cell)))
                return false;
    return row[1].numbers > 0;
}

enum { FIRST_YEAR = 1000, LAST_YEAR = 2200, DECADE = 10, LONG_RUN = 8 };

typedef struct first_row {
    const nf_head_row *row;
    int64_t rows_below;
    progression run;
    bool has_decimals_below;
} first_row;

static bool is_surely_header(const first_row *it, const nf_head *head,
                             const nf_column_kind *kinds) {
    const nf_head_row *row = it->row;
    const progression run = it->run;
    const int64_t misplaced = nf_words_over_numbers(row, kinds);
    const bool counts = run.count >= 2 && run.step == 1;
    const bool blank_corner = nf_cell_is_empty(row->cells[0].text) && kinds[0] != NF_COLUMN_EMPTY &&
                              (kinds[0] != NF_COLUMN_NUMBERS || (counts && run.first == 0) ||
                               nf_head_is_index(head, row - head->rows + 1, 0, run.count >= 3));
    const bool from_0_or_a_year = run.count >= 3 && (run.first == 0 || run.first >= FIRST_YEAR);
    return blank_corner || nf_count_known_headings(row) > 0 || misplaced > row->numbers ||
           is_alone_in_quotes(row) ||
           (counts && it->has_decimals_below && (misplaced > 0 || from_0_or_a_year));
}

static bool is_surely_data(const first_row *it) {
    const progression next = progression_of(it->row + 1);
    return it->run.count == 0 ||
           (it->run.count > 1 && next.count == it->run.count && next.step == it->run.step);
}

static bool has_years_beside_words(const first_row *it) {
    return it->run.first >= FIRST_YEAR && it->row->words > 0;
}

static bool is_likely_header(const first_row *it) {
    const progression run = it->run;
    if (run.step != 1) return false;
    return (run.count >= LONG_RUN && (run.first == 0 || it->has_decimals_below)) ||
           (run.count >= 3 && has_years_beside_words(it));
}

static bool is_possibly_header(const first_row *it) {
    enum { ROWS_TO_TELL = 10 };
    const progression run = it->run;
    if (run.count > 1 && has_years_beside_words(it) && run.first <= LAST_YEAR && run.step <= DECADE)
        return true;
    if (it->rows_below < ROWS_TO_TELL && !it->row->words && run.count < LONG_RUN) return false;
    const bool numbers_columns = run.step == 1 && run.first >= 0 && run.first <= 1;
    if (run.count > 3) return numbers_columns || it->has_decimals_below;
    return numbers_columns && it->has_decimals_below && run.first == 0;
}

static nf_status refuse_stray_word(nf_context *context, const nf_input *input,
                                   const nf_head_row *row, const nf_column_kind *kinds) {
    for (int64_t at = 0; at < row->width; at++) {
        const nf_cell cell = row->cells[at].text;
        if (row->cells[at].kind == NF_CELL_WORD && kinds[at] == NF_COLUMN_NUMBERS &&
            !nf_resembles_number(cell))
            return nf_fail(context, NF_ERROR_VALUE,
                           "%s, line %" PRId64 ", column %" PRId64
                           ": '%s' is not a number; if the line is a header, give `header=True`",
                           input->name, nf_line_number(input, row->begin), at,
                           nf_excerpt_of(cell.begin, cell.end).text);
    }
    return NF_OK;
}

nf_status nf_judge_first_row(nf_context *context, const nf_input *input, const nf_head *head,
                             int64_t index, nf_column_kind *kinds, bool *is_header) {
    const nf_head_row *row = &head->rows[index];
    const int64_t below = head->count - index - 1;
    *is_header = false;
    if (below == 0 || row->numbers == 0) return NF_OK;
    nf_head_kinds(head, index + 1, kinds);
    const first_row it = {row, below, progression_of(row), decimals_below(row, below)};
    *is_header = is_surely_header(&it, head, kinds);
    if (*is_header) return NF_OK;
    NF_TRY(refuse_stray_word(context, input, row, kinds));
    if (is_surely_data(&it)) return NF_OK;

    const int64_t line = nf_line_number(input, row->begin);
    if (is_likely_header(&it))
        return nf_fail(context, NF_ERROR_VALUE,
                       "%s, line %" PRId64 ": its numbers count up, as headings do; give "
                       "`header=True` or `header=False`",
                       input->name, line);
    if (is_possibly_header(&it))
        nf_warn(context,
                "%s, line %" PRId64 ": '%s' is read as data; if it is a header, give `header=True`",
                input->name, line,
                nf_excerpt_of(row->begin, nf_line_end(row->begin, input->end)).text);
    return NF_OK;
}
