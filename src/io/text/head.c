#include "io/text/sniffer.h"

#include "io/text/headings.h"
#include "io/text/values.h"

static nf_status read_row(nf_context *context, nf_cursor *cursor, const nf_dialect *dialect,
                          nf_head_cell *cells, nf_head_row *row) {
    *row = (nf_head_row){.begin = cursor->at, .cells = cells, .after_gap = cursor->empty_rows > 0};
    cursor->empty_rows = 0;
    while (cursor->in_row) {
        nf_head_cell *cell = &cells[row->count];
        cell->text = nf_next_cell(cursor);
        if (nf_starts_comment(dialect, cell->text, row->count)) break;
        row->count++;
        cell->kind = nf_read_cell(cell->text, dialect->notation, NF_FLOAT64, &cell->value);
        row->numbers += cell->kind == NF_CELL_NUMBER;
        row->words += cell->kind == NF_CELL_WORD;
        if (cell->text.begin < cell->text.end || row->count == 1) row->width = row->count;
        NF_TRY(nf_poll(context, row->count));
    }
    return nf_progress_add(context, 0, 0);
}

nf_status nf_fail_too_wide(nf_context *context, const nf_input *input, const char *row) {
    return nf_fail_in(context, input, row,
                      "the row has over %d cells; save such long series as .npy", NF_MOST_COLUMNS);
}

nf_status nf_check_filling(nf_context *context, const char *name, double cells, double bytes) {
    if (cells <= NF_FREE_CELLS + NF_MOST_CELLS_PER_BYTE * bytes) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s: filled up to the longest, its rows would have over %d cells for each byte "
                   "of text; save very uneven series as .ts, and sparse ones as .npy",
                   name, NF_MOST_CELLS_PER_BYTE);
}

/* Sets the head's count and its widest row, before any memory is taken. */
static nf_status measure_head(nf_context *context, const nf_input *input, nf_cursor cursor,
                              int64_t most, nf_head *head, int64_t *cells) {
    enum { ENOUGH_CELLS = 50000, ENOUGH_ROWS = 6 };
    for (*cells = 0; head->count < most && (*cells < ENOUGH_CELLS || head->count < ENOUGH_ROWS) &&
                     nf_next_row(&cursor);
         head->count++) {
        const char *row = cursor.at;
        int64_t width = 0;
        for (; cursor.in_row && width < NF_MOST_COLUMNS; width++) (void)nf_next_cell(&cursor);
        if (cursor.in_row) return nf_fail_too_wide(context, input, row);
        head->widest = nf_max(head->widest, width);
        *cells += width;
        NF_TRY(nf_progress_add(context, 0, 0));
    }
    return nf_check_filling(context, input->name, (double)head->count * (double)head->widest,
                            (double)(cursor.end - input->begin));
}

nf_status nf_read_head(nf_context *context, const nf_input *input, const char *begin,
                       const char *end, const nf_dialect *dialect, int64_t most, nf_head *head) {
    const nf_cursor start = nf_cursor_over(dialect, begin, end);
    *head = (nf_head){.of_graph = dialect->of_graph};
    int64_t cell_count;
    NF_TRY(measure_head(context, input, start, most, head, &cell_count));
    nf_head_cell *cells;
    NF_TRY(nf_alloc(context, NF_CPU, cell_count, sizeof *cells, "the first rows", &cells));
    NF_TRY(
        nf_alloc(context, NF_CPU, head->count, sizeof *head->rows, "the first rows", &head->rows));
    nf_cursor cursor = start;
    for (nf_head_row *row = head->rows; row < head->rows + head->count; row++) {
        (void)nf_next_row(&cursor);
        NF_TRY(read_row(context, &cursor, dialect, cells, row));
        cells += row->count;
    }
    return NF_OK;
}

int64_t nf_widest_from(const nf_head *head, int64_t first) {
    int64_t widest = 0;
    for (int64_t at = first; at < head->count; at++) widest = nf_max(widest, head->rows[at].width);
    return widest;
}

static nf_column_kind kind_of(const nf_head *head, int64_t first, int64_t column) {
    enum { MOST_CODES = 3 };
    nf_cell codes[MOST_CODES + 1];
    int64_t numbers = 0, words = 0, times = 0, filled = 0, different = 0;
    for (const nf_head_row *row = head->rows + first; row < head->rows + head->count; row++) {
        if (column >= row->width) continue;
        const nf_head_cell *cell = &row->cells[column];
        filled += cell->text.begin < cell->text.end;
        if ((row->numbers == 0 && !head->of_graph) || cell->kind == NF_CELL_MISSING) continue;
        const bool time = cell->kind == NF_CELL_WORD && nf_resembles_time(cell->text);
        if (cell->kind == NF_CELL_NUMBER || (!time && nf_resembles_number(cell->text)) ||
            nf_starts_with_sheet_error(cell->text.begin, cell->text.end)) {
            numbers++;
            continue;
        }
        words++;
        times += time;
        int64_t at = 0;
        while (at < different && !nf_cells_match(codes[at], cell->text)) at++;
        if (at == different && different <= MOST_CODES) codes[different++] = cell->text;
    }
    if (filled == 0) return NF_COLUMN_EMPTY;
    if (numbers >= words) return NF_COLUMN_NUMBERS;
    if (2 * times > words) return NF_COLUMN_TIMES;
    return different <= MOST_CODES ? NF_COLUMN_CODES : NF_COLUMN_WORDS;
}

void nf_head_kinds(const nf_head *head, int64_t first, nf_column_kind *kinds) {
    for (int64_t column = 0; column < head->widest; column++)
        kinds[column] = kind_of(head, first, column);
}

bool nf_head_is_index(const nf_head *head, int64_t first, int64_t column, bool any_order) {
    enum { LEAST_ROWS = 3, COMPARED_ROWS = 50 };
    bool counts_up = true;
    for (int64_t at = first; at < head->count; at++) {
        if (column >= head->rows[at].width) return false;
        const nf_head_cell *cell = &head->rows[at].cells[column];
        int64_t unused;
        counts_up &= cell->value == head->rows[first].cells[column].value + (double)(at - first);
        if (!counts_up && !(any_order && nf_read_count(cell->text, &unused))) return false;
        for (int64_t earlier = nf_max(first, at - COMPARED_ROWS); earlier < at; earlier++)
            if (head->rows[earlier].cells[column].value == cell->value) return false;
    }
    return head->count - first >= (counts_up ? 1 : LEAST_ROWS);
}

int64_t nf_misplaced_words(const nf_head_row *row, const nf_column_kind *kinds) {
    int64_t count = 0;
    for (int64_t at = 0; at < row->width; at++)
        count += row->cells[at].kind == NF_CELL_WORD &&
                 (kinds[at] == NF_COLUMN_NUMBERS ||
                  (kinds[at] == NF_COLUMN_TIMES && !nf_resembles_time(row->cells[at].text)));
    return count;
}

bool nf_has_units(const nf_head_row *row) {
    int64_t units = 0;
    for (int64_t at = 0; at < row->width; at++)
        units += row->cells[at].kind == NF_CELL_WORD && nf_resembles_unit(row->cells[at].text);
    return 3 * units > row->words;
}

int64_t nf_count_known_headings(const nf_head_row *row) {
    int64_t count = 0;
    for (int64_t at = 0; at < row->width; at++)
        count += nf_heading_meaning(row->cells[at].text) >= NF_HEADING_CLASS;
    return count;
}
