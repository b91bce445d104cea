/* Working out, from its head, how a text file holds one series. */
#include "io/stream/stream.h"

/* The head, without a last line or cell that it holds only in part. */
static nf_status take_head(nf_context *context, nf_stream *stream, nf_input *head) {
    enum { LONGEST_ROW = 256 << 10 };
    nf_format format;
    *head = nf_head_of(&stream->source);
    const char *end = nf_line_start(head->begin, head->end);
    if (head->end - end > LONGEST_ROW)
        for (end = head->end; end > head->begin && !strchr(",;|\t ", end[-1]);) end--;
    if (!stream->source.head_is_all && end > head->begin) head->end = end;
    NF_TRY(nf_identify_text(context, head, stream->source.head_is_all, &stream->options, &format));
    if (format == NF_FORMAT_DELIMITED) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "%s is %s, not one series; save that as CSV or .npy",
                   head->name, nf_format_name(format));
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
static nf_status turn_row(nf_context *context, nf_stream *stream, int64_t *cells_before) {
    nf_table *table = &stream->text.table;
    nf_columns *columns = &table->columns;
    NF_TRY(nf_refuse_table_options(context, columns->source, "a single row", &stream->options));
    NF_TRY(nf_assign_roles(context, &stream->options, columns));
    nf_cursor cursor = body_cursor(table);
    (void)nf_next_row(&cursor);
    table->turned_line = nf_line_number(table->input, cursor.at);
    for (*cells_before = 0; nf_is_carried(columns->roles[*cells_before]); ++*cells_before)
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

/* Counts the empty lines after each of the first rows. If that is always one, as after two
 * conversions of the line ends, they cannot be meant as gaps. */
static int64_t count_empty_lines(const nf_table *table, bool *double_spaced) {
    nf_cursor cursor = body_cursor(table);
    int64_t rows = 0, before = 0;
    *double_spaced = true;
    for (; rows < NF_HEAD_ROWS && nf_next_row(&cursor); rows++, before = cursor.empty_rows)
        *double_spaced &= rows == 0 || cursor.empty_rows == before + 1;
    *double_spaced &= rows >= 3;
    return before;
}

/* Gaps may lie between the header and the first row with content. */
static const char *find_first_gap(const nf_table *table) {
    const char *begin = table->input->begin, *first = table->dialect.body;
    for (const char *line; first > begin; first = line) {
        line = nf_previous_line(begin, first);
        nf_cursor cursor = nf_cursor_over(&table->dialect, line, first);
        if (nf_next_row(&cursor) || !nf_is_gap(table, line, first)) break;
    }
    return table->columns.headings || first == begin ? first : table->dialect.body;
}

/* An nf_head_reader. A cell that its row lacks is empty. */
static nf_status read_head(const void *table, int64_t column, int64_t rows, nf_cell *cells) {
    nf_cursor cursor = body_cursor(table);
    for (int64_t row = 0; row < rows; row++) {
        cells[row] = nf_cell_of("");
        (void)nf_next_row(&cursor);
        for (int64_t at = 0; cursor.in_row; at++) {
            const nf_cell cell = nf_next_cell(&cursor);
            if (at == column) cells[row] = cell;
        }
    }
    return NF_OK;
}

static nf_status take_columns(nf_context *context, nf_stream *stream) {
    nf_table *table = &stream->text.table;
    nf_load_options own = stream->options;
    own.layout = NF_LAYOUT_COLUMNS;
    NF_TRY(nf_assign_roles(context, &own, &table->columns));
    table->columns.label = table->columns.id = NF_NO_COLUMN;
    nf_remark_on_table(&stream->notes, table);
    table->wants_stamps = table->columns.time != NF_NO_COLUMN;
    if (table->wants_stamps) {
        NF_TRY(nf_inspect_times(context, table, &own, table->columns.first_rows, read_head, table));
        nf_remark(&stream->notes, "; times from %s",
                  nf_name_column(&table->columns, table->columns.time).text);
    }
    (void)nf_prepare_steps(table, &stream->text.steps);
    table->gap_rule = table->columns.count > 1 ? NF_GAPS_WITH_SEPARATORS : NF_GAPS_ALWAYS;
    bool double_spaced;
    const int64_t empty_lines = count_empty_lines(table, &double_spaced);
    if (table->gap_rule == NF_GAPS_ALWAYS && double_spaced) table->gap_rule = NF_GAPS_NEVER;
    /* Without its time, a row before the first sample has no place. */
    if (table->wants_stamps) return NF_OK;
    if (own.channels_first == NF_YES && table->columns.value_count > 1)
        return nf_fail(
            context, NF_ERROR_VALUE,
            "%s: text with `channels_first=True` is not read in blocks; save it as .npy, "
            "or with a column for each channel",
            table->input->name);
    const char *first = find_first_gap(table);
    if (first < table->dialect.body && empty_lines == 0 && own.skip_rows != 0)
        return nf_fail_in(context, table->input, first,
                          "the empty row may be a gap at position 0; give `skip_rows=0` if it is, "
                          "and else `skip_rows=%" PRId64 "`",
                          nf_line_number(table->input, table->dialect.body) - 1);
    table->dialect.body = first;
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
    columns->kind_count = columns->first_rows = 0;
    return NF_OK;
}

nf_status nf_find_stream_dialect(nf_context *context, nf_stream *stream) {
    nf_text_stream *text = &stream->text;
    nf_table *table = &text->table;
    nf_input *head = &text->input;
    NF_TRY(take_head(context, stream, head));
    NF_TRY(nf_start_table(context, head, &stream->options, table));
    nf_landmark first = {0};
    if (is_single_row(table)) {
        NF_TRY(turn_row(context, stream, &first.lines_before));
    } else {
        NF_TRY(take_columns(context, stream));
        first.lines_before = nf_line_number(head, table->dialect.body) - 1;
    }
    first.offset = table->dialect.body - stream->source.head.data;
    stream->channels = table->columns.value_count;
    NF_TRY(keep_columns(context, text));
    return nf_bytes_append(context, &text->landmarks, &first, sizeof first);
}
