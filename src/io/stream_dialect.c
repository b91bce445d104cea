/* Working out, from its head, how a text file holds one series. */
#include <inttypes.h>

#include "core/array.h"
#include "io/stream.h"

static bool looks_binary(const nf_input *head) {
    enum { INSPECTED = 4096, ESCAPE = 27 };
    if (nf_input_starts_with(head, "PK\3\4")) return false; /* has a message of its own */
    for (int64_t at = 0; at < nf_min(head->end - head->begin, INSPECTED); at++) {
        const unsigned char byte = (unsigned char)head->begin[at];
        if (byte < '\t' || (byte > '\r' && byte < ' ' && byte != NF_DOS_END_MARK && byte != ESCAPE))
            return true;
    }
    return false;
}

/* The head as UTF-8, without a last line or cell that it holds only in part. */
static nf_status decode_head(nf_context *context, nf_stream *stream, nf_input *head) {
    enum { LONGEST_ROW = 256 << 10 };
    *head = nf_head_of(&stream->source);
    const int high_byte = nf_find_high_byte(head);
    if (high_byte >= 0) NF_TRY(nf_source_spool(context, &stream->source, high_byte));
    *head = nf_head_of(&stream->source);
    if (looks_binary(head) || nf_find_high_byte(head) >= 0)
        return nf_fail(context, NF_ERROR_TYPE,
                       "%s is neither text nor a .npy file; if it holds raw numbers, give "
                       "`raw=\"float64\"` or `raw=\"float32\"`",
                       head->name);
    NF_TRY(nf_decode_text(context, head));
    if (nf_is_ts(head))
        return nf_fail(context, NF_ERROR_VALUE, "%s is a .ts collection, not one series",
                       head->name);
    if (nf_is_arff(head))
        return nf_fail(context, NF_ERROR_VALUE,
                       "%s is ARFF, which is not read in blocks; save the series as CSV or .npy",
                       head->name);
    if (stream->source.head_is_all) return NF_OK;
    const char *end = head->end;
    while (end > head->begin && !nf_is_line_end(end[-1])) end--;
    if (head->end - end > LONGEST_ROW)
        for (end = head->end; end > head->begin && !strchr(",;|\t ", end[-1]);) end--;
    if (end > head->begin) head->end = end;
    return NF_OK;
}

static nf_cursor body_cursor(const nf_table *table) {
    const nf_dialect *dialect = &table->dialect;
    return nf_cursor_over(dialect, dialect->body, table->input->end);
}

static bool is_single_row(const nf_table *table) {
    nf_cursor cursor = body_cursor(table);
    (void)nf_next_row(&cursor);
    return table->columns.count > 1 && !nf_next_row(&cursor);
}

/* Its cells will be put one a line, and read as a column. A name or label may lead them. */
static nf_status turn_row(nf_context *context, nf_stream *stream, const nf_load_options *options,
                          int64_t *cells_before) {
    nf_table *table = &stream->text.table;
    nf_columns *columns = &table->columns;
    NF_TRY(nf_refuse_table_options(context, table->name, "a single row", options));
    NF_TRY(nf_assign_roles(context, table->name, options, columns));
    nf_cursor cursor = body_cursor(table);
    (void)nf_next_row(&cursor);
    table->turned_line = nf_line_number(table->input, cursor.at);
    for (*cells_before = 0; columns->roles[*cells_before] == NF_ROLE_CARRIED; ++*cells_before)
        (void)nf_next_cell(&cursor);
    table->dialect.body = cursor.at;
    nf_remark(&stream->notes, "; one row%s", columns->headings ? "; header" : "");
    if (table->dialect.notation.decimal == ',') nf_remark(&stream->notes, "; decimal commas");
    if (*cells_before > 0)
        nf_remark(&stream->notes, "; leading cells set aside: %" PRId64, *cells_before);
    columns->roles[0] = NF_ROLE_VALUE;
    columns->count = columns->value_count = 1;
    columns->headings = NULL;
    columns->label = columns->id = columns->time = NF_NO_COLUMN;
    table->gap_rule = NF_GAPS_ALWAYS;
    return NF_OK;
}

/* As after two conversions of the line ends. Those lines cannot be meant as gaps. */
static bool is_double_spaced(const nf_table *table) {
    enum { LEAST_ROWS = 3, INSPECTED_ROWS = 500 };
    nf_cursor cursor = body_cursor(table);
    int64_t rows = 0;
    for (; rows < INSPECTED_ROWS && nf_next_row(&cursor); rows++, cursor.empty_rows = 0)
        if (rows > 0 && cursor.empty_rows != 1) return false;
    return rows >= LEAST_ROWS;
}

/* Gaps may lie between the header and the first row with content. */
static void take_in_first_gaps(nf_table *table) {
    nf_dialect *dialect = &table->dialect;
    const char *first = NULL;
    for (const char *line = table->input->begin; line < dialect->body;) {
        const char *next = nf_next_line(line, dialect->body);
        nf_cursor cursor = nf_cursor_over(dialect, line, next);
        if (nf_next_row(&cursor) || !nf_is_gap(table, line, next))
            first = NULL;
        else if (!first)
            first = line;
        line = next;
    }
    if (first && (table->columns.headings || first == table->input->begin)) dialect->body = first;
}

static bool has_compact_dates(const nf_table *table) {
    enum { INSPECTED_ROWS = 500 };
    nf_cursor cursor = body_cursor(table);
    for (int rows = 0; rows < INSPECTED_ROWS && nf_next_row(&cursor); rows++) {
        for (int64_t column = 0; cursor.in_row && column <= table->columns.time; column++) {
            const nf_cell cell = nf_next_cell(&cursor);
            nf_instant date;
            if (column == table->columns.time && cell.begin < cell.end &&
                !nf_read_compact_date(cell, &date))
                return false;
        }
    }
    return true;
}

static nf_status take_columns(nf_context *context, nf_stream *stream,
                              const nf_load_options *options) {
    nf_table *table = &stream->text.table;
    nf_load_options own = *options;
    own.layout = NF_LAYOUT_COLUMNS;
    NF_TRY(nf_assign_roles(context, table->name, &own, &table->columns));
    table->columns.label = table->columns.id = NF_NO_COLUMN;
    nf_remark_on_table(&stream->notes, table);
    table->wants_stamps = table->columns.time != NF_NO_COLUMN;
    if (table->wants_stamps) {
        table->has_compact_dates = has_compact_dates(table);
        nf_remark(&stream->notes, "; times from %s",
                  nf_name_column(&table->columns, table->columns.time).text);
    }
    table->gap_rule = table->columns.count > 1 ? NF_GAPS_WITH_SEPARATORS : NF_GAPS_ALWAYS;
    if (table->gap_rule == NF_GAPS_ALWAYS && is_double_spaced(table)) {
        table->gap_rule = NF_GAPS_NEVER;
        nf_warn(context, "%s: every other line is empty, so empty lines are skipped, not gaps",
                table->name);
    }
    const char *first_content = table->dialect.body;
    take_in_first_gaps(table);
    if (table->dialect.body != first_content)
        nf_warn(context, "%s, line %" PRId64 " is empty, and counts as a gap at position 0",
                table->name, nf_line_number(table->input, table->dialect.body));
    return NF_OK;
}

/* What came from nf_alloc must outlive the call. */
static nf_status keep_columns(nf_context *context, nf_text_stream *text) {
    nf_columns *columns = &text->table.columns;
    const size_t count = (size_t)columns->count;
    NF_TRY(nf_bytes_append(context, &text->roles, columns->roles, count * sizeof(nf_role)));
    if (columns->headings)
        NF_TRY(nf_bytes_append(context, &text->headings, (const void *)columns->headings,
                               count * sizeof(char *)));
    for (size_t at = 0; columns->headings && at < count; at++)
        if (columns->roles[at] == NF_ROLE_VALUE)
            NF_TRY(nf_bytes_append(context, &text->channel_names,
                                   (const void *)&columns->headings[at], sizeof(char *)));
    columns->roles = (nf_role *)text->roles.data;
    columns->headings = (const char **)text->headings.data;
    columns->kinds = NULL;
    columns->kind_count = 0;
    return NF_OK;
}

nf_status nf_find_stream_dialect(nf_context *context, nf_stream *stream,
                                 const nf_load_options *options) {
    nf_text_stream *text = &stream->text;
    nf_table *table = &text->table;
    nf_input *head = &text->input;
    NF_TRY(decode_head(context, stream, head));
    *table = (nf_table){.name = head->name, .input = head, .dtype = NF_FLOAT64};
    NF_TRY(nf_find_dialect(context, head, options, &table->dialect, &table->columns));
    nf_landmark first = {0};
    if (is_single_row(table)) {
        NF_TRY(turn_row(context, stream, options, &first.lines_before));
    } else {
        NF_TRY(take_columns(context, stream, options));
        first.lines_before = nf_line_number(head, table->dialect.body) - 1;
    }
    first.offset = table->dialect.body - stream->source.head.data;
    stream->channels = table->columns.value_count;
    NF_TRY(keep_columns(context, text));
    return nf_bytes_append(context, &text->landmarks, &first, sizeof first);
}
