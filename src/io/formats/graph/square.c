/* A graph as a matrix in delimited text, with or without the names of its rows and columns. */
#include "io/formats/graph/graph.h"

static nf_cursor cursor_at(const nf_sniffer *text, const char *row) {
    return nf_cursor_over(text->dialect, row, text->input->end);
}

static void skip_row(nf_cursor *cursor) {
    if (cursor->in_row) cursor->at = nf_next_line(cursor->at, cursor->end);
    cursor->in_row = false;
}

static int64_t count_rows(const nf_sniffer *text, const char *first, int64_t most) {
    int64_t count = 0;
    for (nf_cursor cursor = cursor_at(text, first); count < most && nf_next_row(&cursor); count++)
        skip_row(&cursor);
    return count;
}

/* 0, 1, 2, ... or 1, 2, 3, ..., from the cell `first` on. */
static bool counts_up(const nf_head_row *row, int64_t first) {
    if (first >= row->width) return false;
    const double start = row->cells[first].value;
    for (int64_t at = first; at < row->width; at++)
        if (row->cells[at].value != start + (double)(at - first)) return false;
    return start == 0 || start == 1;
}

bool nf_names_cross(const nf_sniffer *text) {
    const nf_head head = nf_below_titles(text);
    const nf_head_row *top = head.rows, *below = top + 1;
    if (head.count < 2 || top->width < 2 || below->count < 2) return false;
    const bool blank_corner = nf_cell_is_empty(top->cells[0].text);
    /* The corner of a matrix without names is empty if all of its diagonal is. */
    if (blank_corner)
        return top->words > 0 || below->words > 0 || counts_up(top, 1) ||
               (!nf_cell_is_empty(below->cells[1].text) && top->numbers == top->width - 1 &&
                nf_cells_match(top->cells[1].text, below->cells[0].text));
    /* A symmetric matrix repeats its first row in its first column too. */
    if (top->cells[0].kind != NF_CELL_WORD && top->count + 1 != below->count) return false;
    const int64_t corner = top->count >= below->count;
    for (int64_t at = 0; at + 1 < head.count; at++)
        if (at + corner >= top->count || below[at].count < 3 ||
            below[at].cells[1].kind == NF_CELL_WORD ||
            !nf_cells_match(top->cells[at + corner].text, below[at].cells[0].text))
            return false;
    return top->width < 2 + corner || top->cells[1 + corner].kind == top->cells[corner].kind ||
           top->numbers == 0;
}

static bool has_words_over_numbers(const nf_sniffer *text) {
    const nf_head_row *top = text->head.rows + text->body;
    int64_t count = 0;
    for (int64_t at = 0; at < top->width; at++)
        count += top->cells[at].kind == NF_CELL_WORD && !nf_holds_words(text->kinds[at]);
    return count > 0 && text->head.count > text->body + 1;
}

/* `width` is that of the rows below any header. */
static int64_t find_name_column(const nf_sniffer *text, nf_square square, int64_t width) {
    const nf_head_row *top = text->head.rows + text->body;
    if (nf_holds_words(text->kinds[0])) return 0;
    const bool named_last = square.headed && top->width == width && width == square.nodes + 1 &&
                            nf_cell_is(top->cells[width - 1].text, "name");
    if (named_last || nf_holds_words(text->kinds[width - 1])) return width - 1;
    return square.headed && nf_names_cross(text) ? 0 : NF_NO_COLUMN;
}

static nf_square try_square(const nf_sniffer *text, int64_t rows, bool headed) {
    const nf_head head = nf_below_titles(text);
    nf_square square = {false, false, headed, rows - headed, NF_NO_COLUMN};
    if (head.count <= headed) return square;
    int64_t width = 0, cells = 0; /* empty cells at the end may be missing edges, or padding */
    for (const nf_head_row *row = head.rows + headed; row < head.rows + head.count; row++) {
        width = nf_max(width, row->width);
        cells = nf_max(cells, row->count);
    }
    square.name_column = find_name_column(text, square, width);
    const int64_t wanted = square.nodes + (square.name_column != NF_NO_COLUMN);
    square.is_long = square.nodes > width;
    square.fits = width == wanted || (width > NF_EDGE_WIDTH && width < wanted && wanted <= cells);
    for (int64_t at = 0; at < width; at++)
        square.fits &= at == square.name_column || !nf_holds_words(text->kinds[at]);
    return square;
}

/* Whether bare numbers stand under the first row, with no edge from a node to itself. In a list of
 * edges, that would be a rare chance. */
static bool has_blank_diagonal(const nf_sniffer *text, nf_square square) {
    const nf_head head = nf_below_titles(text);
    if (square.name_column != NF_NO_COLUMN || head.count <= square.nodes) return false;
    for (int64_t at = 0; at < square.nodes; at++) {
        const nf_head_row *row = head.rows + 1 + at;
        const double value = at < row->width ? row->cells[at].value : 0;
        if (value != 0 && isfinite(value)) return false;
    }
    return true;
}

nf_square nf_find_square(const nf_sniffer *text) {
    const nf_head_row *top = text->head.rows + text->body;
    const nf_load_options *options = text->options;
    const int64_t rows = count_rows(text, top->begin, text->head.widest + 2);
    if (options->header != NF_HEADER_GUESS)
        return try_square(text, rows, options->header == NF_HEADER_YES);
    if (has_words_over_numbers(text) || nf_names_cross(text)) return try_square(text, rows, true);
    const nf_square plain = try_square(text, rows, false);
    if (plain.fits) return plain;
    const nf_square numbered = try_square(text, rows, true);
    if (!numbered.fits) return plain;
    /* pandas numbers the columns; but 0 1 2 is also an edge. */
    const bool counts = counts_up(top, 0);
    if (counts && (top->width > NF_EDGE_WIDTH || options->kind == NF_KIND_MATRIX)) return numbered;
    const bool may_name_nodes =
        counts || (top->width == NF_EDGE_WIDTH && top->numbers == top->width);
    return may_name_nodes && has_blank_diagonal(text, numbered) ? numbered : plain;
}

static nf_status read_values(nf_graph_file *file, nf_square square) {
    nf_table *table = &file->table;
    nf_columns *columns = &table->columns;
    columns->value_count = square.nodes;
    columns->count = square.nodes + (square.name_column != NF_NO_COLUMN);
    columns->label = columns->id = columns->time = columns->weight = NF_NO_COLUMN;
    NF_TRY(nf_alloc(file->context, NF_CPU, columns->count, sizeof *columns->roles, "the columns",
                    &columns->roles));
    for (int64_t at = 0; at < columns->count; at++)
        columns->roles[at] = at == square.name_column ? NF_ROLE_IGNORED : NF_ROLE_VALUE;
    int64_t lines;
    NF_TRY(nf_read_block(file->context, table, nf_end_of_body(&table->dialect, file->input->end),
                         &lines));
    if (table->rows != square.nodes) return nf_refuse(file, ": a quoted cell runs over a line end");
    for (int64_t row = 0; row < table->rows; row++) {
        const double last = nf_table_value(table, row, table->rows - 1);
        if (isnan(last) && signbit(last))
            return nf_fail_in_table(file->context, table, row, columns->count - 1,
                                    "the row has fewer than %" PRId64 " values", square.nodes);
    }
    return NF_OK;
}

/* A row's own name counts before its column's, unless it merely numbers the row. */
static nf_status read_names(nf_graph_file *file, const nf_sniffer *text, nf_square square) {
    const nf_head_row *top = text->head.rows + text->body;
    const int64_t corner = square.name_column == 0 && top->width > square.nodes;
    const int64_t headings =
        top->width - corner - (square.name_column > 0 && top->width > square.nodes);
    if (square.headed && headings != square.nodes)
        return nf_fail_at(file, top->begin, "the header names %" PRId64 " of %" PRId64 " nodes",
                          headings, square.nodes);
    const bool by_rows =
        square.name_column != NF_NO_COLUMN &&
        !(square.headed && top[1].cells[square.name_column].kind == NF_CELL_NUMBER &&
          top->cells[corner].kind == NF_CELL_WORD);
    const bool must_agree = square.headed && by_rows && !counts_up(top, corner);
    nf_cursor cursor = cursor_at(text, file->table.dialect.body);
    for (int64_t row = 0; row < square.nodes && nf_next_row(&cursor); row++, skip_row(&cursor)) {
        nf_cell name = square.headed ? top->cells[corner + row].text : (nf_cell){0};
        const nf_cell heading = name;
        const char *line = cursor.at;
        for (int64_t at = 0; by_rows && at <= square.name_column; at++)
            name = cursor.in_row ? nf_next_cell(&cursor) : (nf_cell){.begin = line, .end = line};
        if (must_agree && !nf_cells_match(name, heading))
            return nf_fail_at(file, line, "the row is named '%s', but its column '%s'",
                              nf_excerpt_of_cell(name).text, nf_excerpt_of_cell(heading).text);
        int32_t node;
        NF_TRY(nf_node_of(file, name, &node));
        if (node != row)
            return nf_fail_at(file, name.begin, "two nodes are named '%s'",
                              nf_excerpt_of_cell(name).text);
    }
    file->loaded->names = file->nodes.names;
    file->nodes.names = (nf_texts){0};
    return NF_OK;
}

nf_status nf_read_square(nf_graph_file *file, const nf_sniffer *text, nf_square square) {
    nf_table *table = &file->table;
    nf_loaded *loaded = file->loaded;
    table->dialect.body = text->head.rows[text->body + square.headed].begin;
    table->dialect.title_rows = text->body;
    NF_TRY(read_values(file, square));
    if (square.headed || square.name_column != NF_NO_COLUMN) NF_TRY(read_names(file, text, square));
    loaded->data = nf_array_2d(table->values.data, table->dtype, square.nodes, square.nodes);
    nf_bytes_move(&loaded->storage, &table->values);
    if (square.name_column != NF_NO_COLUMN)
        nf_remark(loaded, "; names from column %" PRId64, square.name_column);
    nf_remark_on_dialect(loaded, &table->dialect, square.headed);
    return NF_OK;
}
