/* Reading the rows of delimited text. Threads parse chunks straight into the one array. */
#include <inttypes.h>
#include <stdatomic.h>

#include "core/array.h"
#include "core/memory.h"
#include "core/progress.h"
#include "core/threads.h"
#include "io/bounds.h"
#include "io/chunks.h"
#include "io/encoding.h"
#include "io/head.h"
#include "io/oddities.h"
#include "io/scan_short.h"

typedef enum fault {
    NO_FAULT,
    NOT_A_NUMBER,
    UNCLOSED_QUOTE,
    TOO_MANY_CELLS,
    LACKS_LABEL,
    BLANK_FILLED
} fault;

/* What one chunk held. */
typedef struct share {
    int64_t first_row, rows, empty_rows;
    int64_t widest;
    const char *first_short_row, *last_row;
    bool has_gaps;
    nf_texts cells;
    nf_oddities oddities;
    fault fault;
    nf_cell faulty_cell;
    int64_t faulty_column;
} share;

typedef struct parsing {
    nf_context *context;
    nf_table *table;
    bool keep_cells;
    bool may_widen; /* a longer row is a longer series, not a fault */
    bool *wordy;    /* for each column, or NULL: whether only its words set it aside */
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
            nf_scan_quickly(quoted ? at + 1 : at, end, decimal, dtype, to + (size_t)count * size);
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

static nf_status keep_cell(const parsing *job, share *part, nf_cell cell, int64_t column) {
    const nf_table *table = job->table;
    if (table->wants_stamps && column == table->columns.time)
        *stamp_at(table, part->first_row + part->rows) = nf_stamp_of(table, cell);
    if (job->wordy && job->wordy[column])
        nf_note_text_cell(&part->oddities, &table->dialect, cell, column);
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
    for (int64_t filled = 0; column < columns->count; column++) {
        if (column == columns->label || column == columns->id)
            note_fault(part, LACKS_LABEL, nothing, column);
        if (columns->roles[column] == NF_ROLE_CARRIED)
            NF_TRY(keep_cell(job, part, nothing, column));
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
    const char *row = part->last_row = cursor->at;
    int64_t column = 0;
    for (; cursor->in_row; column++) {
        const int64_t run = column < columns->count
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
        } else if (columns->roles[column] == NF_ROLE_CARRIED) {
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

/* The lines from `line` up to `end` were passed over for having no content. */
static nf_status add_gaps(const parsing *job, share *part, const char *line, const char *end) {
    const nf_table *table = job->table;
    for (; line < end; line = nf_next_line(line, end)) {
        if (!nf_is_gap(table, line, end)) {
            nf_note_skipped_line(&part->oddities, &table->dialect, line, end);
            continue;
        }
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
    job->shares[index] = part;
    if (part.fault != NO_FAULT) atomic_store(&job->first_faulty, index);
    return status;
}

static nf_status report_fault(nf_context *context, const nf_table *table, const share *part) {
    const nf_cell cell = part->faulty_cell;
    if (part->faulty_column >= NF_MOST_COLUMNS)
        return nf_fail_too_wide(context, table->input, cell.begin);
    const int64_t counted = nf_line_number(table->input, cell.begin);
    const int64_t line = table->turned_line ? table->turned_line : counted;
    const nf_column_text column =
        nf_name_column(&table->columns, table->turned_line ? counted - 1 : part->faulty_column);
    if (part->fault == TOO_MANY_CELLS)
        return nf_fail(context, NF_ERROR_VALUE,
                       "%s, line %" PRId64 ": the row has %" PRId64 " cells, but %s %" PRId64,
                       table->name, line, part->widest,
                       table->columns.headings ? "the header has" : "those above have",
                       table->columns.count);
    if (part->fault == LACKS_LABEL)
        return nf_fail(context, NF_ERROR_VALUE, "%s, line %" PRId64 ": the row ends before %s",
                       table->name, line, column.text);
    double value;
    const nf_notation other = {table->dialect.notation.decimal == '.' ? ',' : '.', true};
    return nf_fail(context, NF_ERROR_VALUE, "%s, line %" PRId64 ", %s: '%s' %s", table->name, line,
                   column.text, nf_excerpt_of(cell.begin, cell.end).text,
                   part->fault == UNCLOSED_QUOTE ? "opens a quote that never closes"
                   : part->fault == BLANK_FILLED
                       ? "stands in a column that starts empty; give `columns` or `ignore_columns`"
                   : nf_read_cell(cell, other, NF_FLOAT64, &value) == NF_CELL_NUMBER
                       ? "has another decimal mark than was found above; mend it, or give `decimal`"
                       : "is not a number");
}

static void clear_shares(parsing *job) {
    for (int64_t at = 0, row = 0; at < job->count; row += job->chunks[at++].lines) {
        nf_texts_free(&job->shares[at].cells);
        job->shares[at] = (share){.first_row = row};
    }
}

static nf_status read_chunks(parsing *job, int64_t *widest) {
    nf_context *context = job->context;
    nf_table *table = job->table;
    clear_shares(job);
    const nf_chunk *last = &job->chunks[job->count - 1];
    const double bytes = (double)(last->end - job->chunks->begin);
    const int64_t lines = job->shares[job->count - 1].first_row + last->lines;
    NF_TRY(nf_check_filling(context, table->name, (double)lines * (double)table->columns.count,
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
        if (part->fault != NO_FAULT) return report_fault(context, table, part);
        *widest = nf_max(*widest, part->widest);
    }
    return NF_OK;
}

static nf_status check_short_rows(const parsing *job) {
    nf_table *table = job->table;
    const char *first = NULL;
    for (int64_t at = 0; !first && at < job->count; at++) first = job->shares[at].first_short_row;
    if (!first) return NF_OK;
    if (nf_line_end(first, table->input->end) == table->input->end && table->rows > 2)
        return nf_fail(job->context, NF_ERROR_VALUE,
                       "%s, line %" PRId64 ": the last row is short and has no line end, so the "
                       "file seems cut off",
                       table->name, nf_line_number(table->input, first));
    if (table->columns.headings && !table->warned_of_short_rows)
        nf_warn(job->context,
                "%s, line %" PRId64 ": the row has fewer cells than the header; its last are taken "
                "as missing",
                table->name, nf_line_number(table->input, first));
    table->warned_of_short_rows = true;
    return NF_OK;
}

/* Closes the gaps that comments and empty rows left between the chunks' rows. */
static nf_status join_shares(parsing *job) {
    nf_table *table = job->table;
    const size_t size = row_bytes(table);
    nf_cursor last = {.end = table->input->end, table->dialect.separator};
    nf_oddities oddities = {0};
    for (share *part = job->shares; part < job->shares + job->count; part++) {
        nf_add_oddities(&oddities, &part->oddities);
        if (part->first_row != table->rows)
            memmove(table->values.data + (size_t)table->rows * size,
                    table->values.data + (size_t)part->first_row * size, (size_t)part->rows * size);
        if (table->wants_stamps && part->first_row != table->rows)
            memmove(stamp_at(table, table->rows), stamp_at(table, part->first_row),
                    (size_t)part->rows * sizeof(nf_stamp));
        table->rows += part->rows;
        if (part->last_row) last.at = part->last_row;
        table->empty_rows += part->empty_rows;
        table->has_gaps |= part->has_gaps;
        NF_TRY(nf_bytes_append(job->context, &table->cell_texts.chars, part->cells.chars.data,
                               part->cells.chars.size));
        table->cell_texts.count += part->cells.count;
        nf_texts_free(&part->cells);
    }
    table->values.size = (size_t)table->rows * size;
    if (last.at) table->last_row_start = nf_next_cell(&last);
    NF_TRY(check_short_rows(job));
    if (!table->warned_of_oddities) NF_TRY(nf_report_oddities(job->context, table, &oddities));
    table->warned_of_oddities |= oddities.commented_rows.count + oddities.bare_rows.count > 0;
    return job->keep_cells ? nf_texts_index(job->context, &table->cell_texts, &table->cells)
                           : NF_OK;
}

static nf_status read_rows(parsing *job, const nf_load_options *options) {
    nf_table *table = job->table;
    for (int64_t widest = table->columns.count;; table->columns.count = widest) {
        NF_TRY(nf_assign_roles(job->context, table->name, options, &table->columns));
        if (!options->columns)
            NF_TRY(nf_find_wordy_columns(job->context, &table->columns, &job->wordy));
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
    table->has_gaps = false;
    table->last_row_start = (nf_cell){.begin = end, .end = end};
    if (end == table->dialect.body) return NF_OK;
    const nf_scope scope = nf_scope_open(context);
    parsing job = {.context = context, .table = table};
    int64_t widest;
    NF_TRY(cut_shares(&job, end));
    NF_TRY(read_chunks(&job, &widest));
    NF_TRY(join_shares(&job));
    for (int64_t at = 0; at < job.count; at++) *lines += job.chunks[at].lines;
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_read_table(nf_context *context, const nf_input *input, const nf_load_options *options,
                        bool keep_cells, nf_table *table) {
    *table = (nf_table){.name = input->name, .input = input};
    table->dtype = options->dtype == NF_FLOAT32 ? NF_FLOAT32 : NF_FLOAT64;
    NF_TRY(nf_find_dialect(context, input, options, &table->dialect, &table->columns));
    table->dialect.body = table->dialect.below_header;
    /* pandas writes a row of missing values so, and the rows that stay keep their numbers. */
    if (options->drop_missing) table->gap_rule = NF_GAPS_WITH_SEPARATORS;
    parsing job = {.context = context, .table = table, .keep_cells = keep_cells};
    job.may_widen =
        !table->columns.headings && nf_wants_rows(options) && options->content != NF_CONTENT_TABLE;
    NF_TRY(cut_shares(&job, nf_end_of_body(&table->dialect, input->end)));
    const nf_status status = read_rows(&job, options);
    clear_shares(&job);
    nf_bytes_shrink(&table->values, table->values.size);
    return status;
}
