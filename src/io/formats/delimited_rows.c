/* Reading the rows of delimited text. Threads parse chunks straight into the one array. */
#include <stdatomic.h>

#include "core/threads.h"
#include "io/formats/delimited.h"
#include "io/table/doubts.h"
#include "io/text/lines.h"
#include "io/text/scan.h"

typedef enum fault {
    NO_FAULT,
    NOT_A_NUMBER,
    UNCLOSED_QUOTE,
    TOO_MANY_CELLS,
    TOO_FEW_CELLS,
    NUMBER_AMONG_CODES,
    BLANK_FILLED
} fault;

/* What one chunk held. */
typedef struct share {
    int64_t first_row, most_rows, rows, empty_rows;
    int64_t widest;
    const char *first_short_row;
    bool has_gaps, has_fill;
    nf_texts cells;
    int64_t first_cell, first_char; /* among those of the table */
    fault fault;
    nf_cell faulty_cell;
    int64_t faulty_column;
} share;

typedef struct parsing {
    nf_context *context;
    const nf_input *input;
    nf_table *table;
    bool keep_cells;
    bool may_widen; /* a longer row is a longer series, not a fault */
    bool is_ragged; /* a shorter row is where series end */
    nf_chunk *chunks;
    share *shares;
    int64_t count;
    atomic_llong first_faulty;
} parsing;

/* Reads plain numbers for as long as each is followed at once by a separator or the line's end.
 * Nearly all the time is spent here. Returns how many it read. */
static int64_t read_plain_run(nf_cursor *cursor, const nf_table *table, const nf_role *roles,
                              int64_t most, char *to) {
    const char separator = cursor->separator, decimal = table->dialect.notation.decimal;
    const char padding = separator == NF_BLANKS ? '\t' : ' ';
    const nf_dtype dtype = table->dtype;
    const size_t size = nf_real_size(dtype);
    const char *at = cursor->at, *end = cursor->end;
    int64_t count = 0;
    while (count < most && roles[count] == NF_ROLE_VALUE && separator != decimal) {
        const bool quoted = at < end && *at == '"';
        const char *stop =
            nf_scan_number(quoted ? at + 1 : at, end, decimal, dtype, to + (size_t)count * size);
        if (quoted) stop = stop && stop < end && *stop == '"' ? stop + 1 : NULL;
        if (!stop || stop == end) break;
        if (*stop != separator && !nf_is_line_end(*stop)) break;
        count++;
        at = stop + (*stop == separator);
        while (at < end && (*at == ' ' || *at == padding)) at++;
        if (*stop != separator || (separator == NF_BLANKS && (at == end || nf_is_line_end(*at)))) {
            at = nf_next_line(at, end);
            cursor->in_row = false;
            break;
        }
    }
    cursor->at = at;
    return count;
}

static void note_fault(share *part, fault kind, nf_cell cell, int64_t column) {
    if (part->fault != NO_FAULT) return;
    part->fault = kind;
    part->faulty_cell = cell;
    part->faulty_column = column;
}

static nf_stamp *stamp_at(const nf_table *table, int64_t row) {
    return (nf_stamp *)table->stamps.data + row;
}

/* `place` counts from the time's first column. A stamp is read once it spans the last. */
static void add_to_stamp(const nf_table *table, nf_cell cell, int64_t place, nf_stamp *stamp) {
    if (place > 0 && stamp->length > 0 && !nf_cell_is_empty(cell))
        cell = (nf_cell){.begin = stamp->text, cell.end};
    else if (place > 0)
        cell = (nf_cell){.begin = stamp->text, stamp->text + stamp->length, stamp->quoted};
    if (place == table->joined_columns)
        nf_read_stamp(table, cell, stamp);
    else
        nf_span_stamp(cell, stamp);
}

static nf_status keep_cell(const parsing *job, share *part, nf_cell cell, int64_t column) {
    const nf_table *table = job->table;
    const int64_t place = column - table->columns.time;
    if (table->wants_stamps && place >= 0 && place <= table->joined_columns)
        add_to_stamp(table, cell, place, stamp_at(table, part->first_row + part->rows));
    if (table->columns.roles[column] == NF_ROLE_CODES && !nf_cell_is_empty(cell) &&
        nf_is_digit(cell.end[-1]) &&
        nf_kind_of_cell(cell, table->dialect.notation) == NF_CELL_NUMBER)
        note_fault(part, NUMBER_AMONG_CODES, cell, column);
    if (!job->keep_cells) return NF_OK;
    if (column != table->columns.label) return nf_texts_add_cell(job->context, &part->cells, cell);
    return nf_texts_add_label(job->context, &part->cells, cell, table->dialect.notation);
}

/* The columns from `column` on, which a short row lacks. */
static nf_status fill_row(const parsing *job, share *part, const char *row, int64_t column,
                          char *to) {
    const nf_columns *columns = &job->table->columns;
    const nf_cell nothing = {.begin = row, .end = row};
    if (!part->first_short_row) part->first_short_row = row;
    /* Blanks do not show which cell is missing, so the values may have moved to the left. */
    if (job->table->dialect.separator == NF_BLANKS && !job->is_ragged && column > 1 &&
        !nf_is_carried(columns->roles[column - 1]))
        note_fault(part, TOO_FEW_CELLS, nothing, column);
    for (int64_t filled = 0; column < columns->count; column++) {
        if (column == columns->label || column == columns->id)
            note_fault(part, TOO_FEW_CELLS, nothing, column);
        if (nf_is_carried(columns->roles[column])) NF_TRY(keep_cell(job, part, nothing, column));
        if (columns->roles[column] != NF_ROLE_VALUE) continue;
        nf_set_real(to, job->table->dtype, filled++, -NAN);
        part->has_gaps = true;
    }
    return NF_OK;
}

static nf_status read_row(const parsing *job, share *part, nf_cursor *cursor, char *to) {
    const nf_table *table = job->table;
    const nf_columns *columns = &table->columns;
    const size_t size = nf_real_size(table->dtype);
    const char *row = cursor->at;
    int64_t column = 0;
    for (; cursor->in_row; column++) {
        const int64_t run = column < columns->count && columns->roles[column] == NF_ROLE_VALUE
                                ? read_plain_run(cursor, table, columns->roles + column,
                                                 columns->count - column, to)
                                : 0;
        column += run;
        to += (size_t)run * size;
        if (!cursor->in_row) break;

        const nf_cell cell = nf_next_cell(cursor);
        if (cell.unclosed) note_fault(part, UNCLOSED_QUOTE, cell, column);
        if (column >= columns->count) {
            if (cell.begin == cell.end) continue;
            part->widest = nf_max(part->widest, column + 1);
            if (!job->may_widen || column >= NF_MOST_COLUMNS)
                note_fault(part, TOO_MANY_CELLS, cell, column);
        } else if (columns->roles[column] == NF_ROLE_VALUE) {
            double value;
            if (nf_read_cell(cell, table->dialect.notation, table->dtype, &value) == NF_CELL_WORD)
                note_fault(part, NOT_A_NUMBER, cell, column);
            part->has_gaps |= !isfinite(value);
            nf_set_real(to, table->dtype, 0, value);
            to += size;
        } else if (nf_is_carried(columns->roles[column])) {
            NF_TRY(keep_cell(job, part, cell, column));
        } else if (columns->roles[column] == NF_ROLE_BLANK && cell.begin != cell.end) {
            note_fault(part, BLANK_FILLED, cell, column);
        }
    }
    return column < columns->count ? fill_row(job, part, row, column, to) : NF_OK;
}

static size_t row_bytes(const nf_table *table) {
    return (size_t)table->columns.value_count * nf_real_size(table->dtype);
}

static char *next_values(const nf_table *table, const share *part) {
    return table->values.data + (size_t)(part->first_row + part->rows) * row_bytes(table);
}

static nf_status check_room(const parsing *job, const share *part) {
    if (part->rows < part->most_rows) return NF_OK;
    return nf_fail(job->context, NF_ERROR_IO, "%s changed while it was being read",
                   job->input->name);
}

/* The lines from `line` up to `end` were passed over for having no content. */
static nf_status add_gaps(const parsing *job, share *part, const char *line, const char *end) {
    const nf_table *table = job->table;
    NF_TRY(nf_check_comments(job->context, job->input, &table->dialect, line, end));
    for (; line < end; line = nf_next_line(line, end)) {
        if (!nf_is_gap(table, line, end)) continue;
        NF_TRY(check_room(job, part));
        for (int64_t at = 0; at < table->columns.value_count; at++)
            nf_set_real(next_values(table, part), table->dtype, at, NAN);
        for (int64_t at = 0; job->keep_cells && at < table->columns.carried_count; at++)
            NF_TRY(nf_texts_add_string(job->context, &part->cells, ""));
        if (table->wants_stamps)
            *stamp_at(table, part->first_row + part->rows) = (nf_stamp){.text = line};
        part->rows++;
        part->empty_rows--;
        part->has_gaps = true;
    }
    return NF_OK;
}

/* `more` becomes false at the end of the chunk. */
static nf_status read_next_row(const parsing *job, share *part, nf_cursor *cursor, bool *more) {
    const char *from = cursor->at;
    *more = nf_next_row(cursor);
    if (cursor->at != from) NF_TRY(add_gaps(job, part, from, cursor->at));
    if (!*more) return NF_OK;
    NF_TRY(check_room(job, part));
    NF_TRY(read_row(job, part, cursor, next_values(job->table, part)));
    part->rows++;
    return NF_OK;
}

static nf_status read_chunk(void *argument, int64_t index, int worker) {
    enum { REPORT_BYTES = 2 << 20 };
    parsing *job = argument;
    /* Earlier chunks still run, so that the fault reported is the first in the file. */
    if (index > atomic_load(&job->first_faulty)) return NF_OK;
    const nf_table *table = job->table;
    const nf_chunk *chunk = &job->chunks[index];
    share part = job->shares[index]; /* a copy, since its neighbours belong to other threads */
    nf_cursor cursor = nf_cursor_over(&table->dialect, chunk->begin, chunk->end);
    nf_status status = NF_OK;
    for (bool more = true; more && status == NF_OK && part.fault == NO_FAULT;) {
        const char *from = cursor.at;
        while (more && status == NF_OK && part.fault == NO_FAULT && cursor.at - from < REPORT_BYTES)
            status = read_next_row(job, &part, &cursor, &more);
        nf_bytes_done_with(&table->input->bytes, from, cursor.at);
        if (status == NF_OK)
            status = nf_progress_add(job->context, worker, (double)(cursor.at - from));
    }
    part.empty_rows += cursor.empty_rows;
    /* While the values are still in the cache. */
    char *values = table->values.data + (size_t)part.first_row * row_bytes(table);
    const int64_t count = part.rows * table->columns.value_count;
    part.has_gaps |= nf_blank_missing(table->dialect.notation.missing, values, table->dtype, count);
    part.has_fill = table->doubts_fill &&
                    nf_has_fill(values, table->dtype, part.rows, table->columns.value_count);
    job->shares[index] = part;
    if (part.fault != NO_FAULT) atomic_store(&job->first_faulty, index);
    return status;
}

static const char *explain(const nf_table *table, fault kind, nf_cell cell) {
    const nf_notation other = {table->dialect.notation.decimal == '.' ? ',' : '.', true, NULL};
    if (kind == UNCLOSED_QUOTE) return "opens a quote that never closes";
    if (kind == BLANK_FILLED)
        return "stands in a column that starts empty; give `columns` or `ignore_columns`";
    if (kind == NUMBER_AMONG_CODES)
        return "is a number among words; list those in `missing_values` if they mean missing, or "
               "else give `ignore_columns` or `columns`";
    if (nf_kind_of_cell(cell, other) == NF_CELL_NUMBER)
        return "has another decimal mark than was found above; mend it, or give `decimal`";
    return "is not a number; list it in `missing_values` if it means missing, or leave it out with "
           "`ignore_columns`, `skip_rows` or `skip_footer`";
}

static nf_status report_fault(const parsing *job, const share *part) {
    const nf_table *table = job->table;
    const nf_cell cell = part->faulty_cell;
    if (part->faulty_column >= NF_MOST_COLUMNS)
        return nf_fail_too_wide(job->context, job->input, cell.begin);
    const int64_t line = nf_line_number(job->input, cell.begin);
    const nf_column_text column =
        nf_name_column(&table->columns, table->turned_line ? line - 1 : part->faulty_column);
    if (part->fault == TOO_MANY_CELLS)
        return nf_fail_at(
            job, cell.begin, "the row has %" PRId64 " cells, but %s %" PRId64, part->widest,
            table->columns.headings ? "the header has" : "those above have", table->columns.count);
    if (part->fault == TOO_FEW_CELLS)
        return nf_fail_at(job, cell.begin, "the row ends before %s", column.text);
    return nf_fail(job->context, NF_ERROR_VALUE, "%s, line %" PRId64 ", %s: '%s' %s",
                   job->input->name, table->turned_line ? table->turned_line : line, column.text,
                   nf_excerpt_of_cell(cell).text, explain(table, part->fault, cell));
}

static void clear_shares(parsing *job) {
    for (int64_t at = 0, row = 0; at < job->count; row += job->chunks[at++].lines) {
        nf_texts_free(&job->shares[at].cells);
        job->shares[at] = (share){.first_row = row, .most_rows = job->chunks[at].lines};
    }
}

static nf_status read_chunks(parsing *job, int64_t *widest) {
    nf_context *context = job->context;
    nf_table *table = job->table;
    clear_shares(job);
    const nf_chunk *last = &job->chunks[job->count - 1];
    const double bytes = (double)(last->end - job->chunks->begin);
    const int64_t lines = job->shares[job->count - 1].first_row + last->lines;
    NF_TRY(nf_check_filling(context, job->input->name, (double)lines * (double)table->columns.count,
                            bytes));
    table->values.size = 0;
    if (table->wants_stamps)
        NF_TRY(nf_bytes_reserve(context, &table->stamps, (double)lines * sizeof(nf_stamp)));
    NF_TRY(nf_bytes_reserve(context, &table->values, (double)lines * (double)row_bytes(table)));
    atomic_store(&job->first_faulty, job->count);
    nf_progress_start(context, "bytes", bytes);
    NF_TRY(nf_parallel_for(context, nf_workers_for(context, job->count, bytes / 5e8), job->count,
                           read_chunk, job));
    *widest = table->columns.count;
    for (const share *part = job->shares; part < job->shares + job->count; part++) {
        if (part->fault != NO_FAULT) return report_fault(job, part);
        *widest = nf_max(*widest, part->widest);
    }
    return NF_OK;
}

static nf_status move_cells(void *argument, int64_t index, int worker) {
    (void)worker;
    const parsing *job = argument;
    share *part = &job->shares[index];
    char *text = job->table->cell_texts.chars.data + part->first_char;
    const char *from = part->cells.chars.data, **cells = job->table->cells + part->first_cell;
    if (!from) return NF_OK;
    memcpy(text, from, part->cells.chars.size);
    for (int64_t at = 0, size; at < part->cells.count; at++, text += size, from += size) {
        cells[at] = text;
        size = (int64_t)strlen(from) + 1;
    }
    nf_texts_free(&part->cells);
    return NF_OK;
}

static nf_status join_cells(parsing *job) {
    nf_context *context = job->context;
    nf_texts *all = &job->table->cell_texts;
    int64_t size = 0;
    for (share *part = job->shares; part < job->shares + job->count; part++) {
        part->first_cell = all->count;
        part->first_char = size;
        all->count += part->cells.count;
        size += (int64_t)part->cells.chars.size;
    }
    NF_TRY(nf_alloc(context, NF_CPU, all->count, sizeof(char *), "the names", &job->table->cells));
    if (size == 0) return NF_OK;
    NF_TRY(nf_bytes_reserve(context, &all->chars, (double)size));
    all->chars.size = (size_t)size;
    return nf_parallel_for(context, nf_workers_for(context, job->count, 1e-9 * (double)size),
                           job->count, move_cells, job);
}

/* Closes the gaps that comments and empty rows left between the chunks' rows. */
static nf_status join_shares(parsing *job) {
    nf_table *table = job->table;
    const size_t size = row_bytes(table);
    const char *short_row = NULL;
    for (share *part = job->shares; part < job->shares + job->count; part++) {
        if (part->first_row != table->rows)
            memmove(table->values.data + (size_t)table->rows * size,
                    table->values.data + (size_t)part->first_row * size, (size_t)part->rows * size);
        if (table->wants_stamps && part->first_row != table->rows)
            memmove(stamp_at(table, table->rows), stamp_at(table, part->first_row),
                    (size_t)part->rows * sizeof(nf_stamp));
        table->rows += part->rows;
        if (!short_row) short_row = part->first_short_row;
        table->has_fill |= part->has_fill;
        table->empty_rows += part->empty_rows;
        table->has_gaps |= part->has_gaps;
    }
    table->values.size = (size_t)table->rows * size;
    if (short_row && nf_line_end(short_row, job->input->end) == job->input->end && table->rows > 2)
        return nf_fail_at(job, short_row,
                          "the last row is short and has no line end, so the file seems cut off");
    return job->keep_cells ? join_cells(job) : NF_OK;
}

static nf_status read_all(parsing *job, const nf_load_options *options) {
    nf_table *table = job->table;
    for (int64_t widest = table->columns.count;; table->columns.count = widest) {
        NF_TRY(nf_assign_roles(job->context, options, &table->columns));
        job->keep_cells |= (options->content == NF_CONTENT_SERIES || options->as_queries) &&
                           table->columns.time != NF_NO_COLUMN;
        /* pandas writes a row of missing values so. Among samples, and among rows that keep their
         * numbers, it must count. */
        const bool counts_samples = !job->keep_cells && table->columns.time == NF_NO_COLUMN;
        if (options->drop_missing || counts_samples) table->gap_rule = NF_GAPS_WITH_SEPARATORS;
        NF_TRY(read_chunks(job, &widest));
        if (widest == table->columns.count) return join_shares(job);
    }
}

static nf_status cut_shares(parsing *job, const char *end) {
    const nf_table *table = job->table;
    NF_TRY(nf_cut_chunks(job->context, table->input, table->dialect.body, end, &job->chunks,
                         &job->count));
    NF_TRY(
        nf_alloc_zeros(job->context, job->count, sizeof *job->shares, "the chunks", &job->shares));
    return NF_OK;
}

nf_status nf_read_block(nf_context *context, nf_table *table, const char *end, int64_t *lines) {
    *lines = table->rows = table->empty_rows = 0;
    table->has_gaps = table->has_fill = false;
    if (end == table->dialect.body) return NF_OK;
    const nf_scope scope = nf_scope_open(context);
    parsing job = {context, table->input, .table = table, .is_ragged = table->dialect.of_graph};
    int64_t widest;
    NF_TRY(cut_shares(&job, end));
    NF_TRY(read_chunks(&job, &widest));
    NF_TRY(join_shares(&job));
    for (int64_t at = 0; at < job.count; at++) *lines += job.chunks[at].lines;
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_read_rows(nf_context *context, const nf_load_options *options, nf_table *table) {
    const bool by_rows = nf_wants_rows(options);
    parsing job = {context, table->input, table, by_rows || options->layout == NF_LAYOUT_LONG,
                   .is_ragged = (by_rows && options->content != NF_CONTENT_TABLE) ||
                                options->layout == NF_LAYOUT_COLUMNS};
    job.may_widen = job.is_ragged && by_rows && !table->columns.headings;
    if (options->skip_footer < 0) NF_TRY(nf_check_footer(context, table, table->input->end));
    table->dialect.body = table->dialect.below_header;
    NF_TRY(cut_shares(&job, nf_end_of_body(&table->dialect, table->input->end)));
    const nf_status status = read_all(&job, options);
    clear_shares(&job);
    nf_bytes_shrink(&table->values, table->values.size);
    return status;
}
