#include "io/head.h"

#include "core/memory.h"

static void read_row(nf_cursor *cursor, nf_notation notation, nf_head_cell *cells,
                     nf_head_row *row) {
    *row = (nf_head_row){.begin = cursor->at, .cells = cells, .after_gap = cursor->empty_rows > 0};
    cursor->empty_rows = 0;
    while (cursor->in_row) {
        nf_head_cell *cell = &cells[row->count++];
        cell->text = nf_next_cell(cursor);
        cell->kind = nf_read_cell(cell->text, notation, NF_FLOAT64, &cell->value);
        row->numbers += cell->kind == NF_CELL_NUMBER;
        row->words += cell->kind == NF_CELL_WORD;
        if (cell->text.begin < cell->text.end || row->count == 1) row->width = row->count;
    }
}

nf_status nf_read_head(nf_context *context, const char *begin, const char *end,
                       const nf_dialect *dialect, int64_t most, nf_head *head) {
    enum { ENOUGH_CELLS = 50000, ENOUGH_ROWS = 6 };
    const nf_cursor start = {begin, end, dialect->separator, dialect->comments, false, 0};
    *head = (nf_head){0};
    int64_t cell_count = 0;
    for (nf_cursor cursor = start;
         head->count < most && (cell_count < ENOUGH_CELLS || head->count < ENOUGH_ROWS) &&
         nf_next_row(&cursor);
         head->count++)
        for (; cursor.in_row; cell_count++) (void)nf_next_cell(&cursor);

    nf_head_cell *cells;
    NF_TRY(nf_alloc(context, NF_CPU, cell_count, sizeof *cells, "the first rows", &cells));
    NF_TRY(
        nf_alloc(context, NF_CPU, head->count, sizeof *head->rows, "the first rows", &head->rows));
    nf_cursor cursor = start;
    for (nf_head_row *row = head->rows; row < head->rows + head->count; row++) {
        (void)nf_next_row(&cursor);
        read_row(&cursor, dialect->notation, cells, row);
        cells += row->count;
        head->widest = nf_max(head->widest, row->count);
    }
    return NF_OK;
}

static nf_column_kind kind_of(const nf_head *head, int64_t first, int64_t column) {
    int64_t numbers = 0, words = 0, times = 0, filled = 0;
    for (const nf_head_row *row = head->rows + first; row < head->rows + head->count; row++) {
        if (column >= row->width) continue;
        const nf_head_cell *cell = &row->cells[column];
        filled += cell->text.begin < cell->text.end;
        if (row->numbers == 0 || cell->kind == NF_CELL_MISSING) continue;
        const bool time = cell->kind == NF_CELL_WORD && nf_resembles_time(cell->text);
        if (cell->kind == NF_CELL_NUMBER || (!time && nf_resembles_number(cell->text)))
            numbers++;
        else
            words++;
        times += time;
    }
    if (filled == 0) return NF_COLUMN_EMPTY;
    if (numbers >= words) return NF_COLUMN_NUMBERS;
    return 2 * times > words ? NF_COLUMN_TIMES : numbers > 0 ? NF_COLUMN_MIXED : NF_COLUMN_WORDS;
}

void nf_head_kinds(const nf_head *head, int64_t first, nf_column_kind *kinds) {
    for (int64_t column = 0; column < head->widest; column++)
        kinds[column] = kind_of(head, first, column);
}

bool nf_head_counts_up(const nf_head *head, int64_t first, int64_t column) {
    for (int64_t at = first; at < head->count; at++) {
        if (column >= head->rows[at].width) return false;
        const double value = head->rows[at].cells[column].value;
        if (value != head->rows[first].cells[column].value + (double)(at - first)) return false;
    }
    return first < head->count;
}
