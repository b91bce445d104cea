/* An edge a row: two nodes, and perhaps a weight and further cells. */
#include "io/formats/graph/graph.h"
#include "io/text/scan.h"

enum { FROM = NF_EDGE_FROM, TO = NF_EDGE_TO, WEIGHT = NF_EDGE_WEIGHT, TYPE = NF_EDGE_TYPE };

typedef struct edge_list {
    nf_graph_file *file;
    nf_sniffer *text;
    nf_columns *columns;
    const nf_head_row *top; /* the first row below the titles */
    bool header_is_guessed; /* from the lack of numbers alone */
    int64_t rows;
    nf_edge_reader edges;
} edge_list;

/* Words above a column of numbers, with no number beside them; or above an unheaded index. */
static bool seems_header(const nf_head *head, const nf_column_kind *kinds) {
    const nf_head_row *top = head->rows;
    if (top->numbers > 0 || head->count < 2) return false;
    for (int64_t at = 0; at < top->width; at++) {
        bool numbers = top->cells[at].kind == NF_CELL_WORD && kinds[at] == NF_COLUMN_NUMBERS;
        /* Nodes may mix names and numbers. */
        for (const nf_head_row *row = top + 1; at <= TO && row < top + head->count; row++)
            numbers &= at < row->width && row->cells[at].kind == NF_CELL_NUMBER;
        if (numbers && !nf_resembles_number(top->cells[at].text)) return true;
    }
    return top->words >= 2 && nf_cell_is_empty(top->cells[0].text);
}

/* pandas heads columns 0, 1, 2. Without its index before them, they tell only above names. */
static bool has_numbered_headings(const nf_head *head) {
    const nf_head_row *top = head->rows;
    const int64_t indexed = nf_cell_is_empty(top->cells[0].text);
    bool numbered = head->count > 1 && top->width - indexed >= 2;
    for (int64_t at = indexed; at < top->width; at++)
        numbered &= top->cells[at].value == (double)(at - indexed);
    for (const nf_head_row *row = top + 1; !indexed && row < top + head->count; row++)
        numbered &= row->width >= 2 && row->cells[FROM].kind != NF_CELL_NUMBER &&
                    row->cells[TO].kind != NF_CELL_NUMBER;
    return numbered;
}

static nf_status find_header(edge_list *list) {
    nf_sniffer *text = list->text;
    const nf_head head = nf_below_titles(text);
    const int32_t wanted = text->options->header;
    if (wanted == NF_HEADER_NO) return NF_OK;
    const nf_ends named = nf_heads_edges(list->top, list->edges.used);
    const bool sure = wanted == NF_HEADER_YES || named == NF_ENDS_NAMED ||
                      has_numbered_headings(&head) ||
                      (named == NF_ENDS_LIKELY && list->top->width > 2) ||
                      nf_lacks_index_heading(text, list->top, text->body + 1);
    list->header_is_guessed = !sure && seems_header(&head, text->kinds);
    if (sure || list->header_is_guessed) {
        text->header = &text->head.rows[text->body++];
        return NF_OK;
    }
    NF_TRY(nf_find_commented_header(text));
    if (text->header && !nf_heads_edges(text->header, list->edges.used)) text->header = NULL;
    return NF_OK;
}

static nf_status name_columns(edge_list *list) {
    const nf_head_row *header = list->text->header;
    nf_columns *columns = list->columns;
    NF_TRY(nf_finish_sniffing(list->text));
    NF_TRY(nf_take_columns(list->text, columns));
    if (!header) columns->count = list->text->typical;
    if (!header) return NF_OK;
    /* R leaves the column of row names without a heading, and pandas with an empty one. */
    const bool indexed = columns->count > 2 && !*columns->headings[0] &&
                         (list->edges.used[FROM] == 0 || !nf_cell_is_empty(header->cells[0].text));
    list->edges.used[FROM] += indexed;
    list->edges.used[TO] += indexed;
    /* Gephi says of each edge whether it is undirected. */
    for (int64_t at = 0; list->text->options->directed == NF_UNSET && at < columns->count; at++)
        if (nf_cell_is(nf_cell_of(columns->headings[at]), "type")) list->edges.used[TYPE] = at;
    return NF_OK;
}

static nf_status find_used(edge_list *list, const char *option, nf_cell name, int place) {
    const nf_graph_file *file = list->file;
    return nf_find_column(file->context, list->columns, option, name, &list->edges.used[place]);
}

/* The letters with which two headings start or end alike, as city1 and city2 do. */
static size_t likeness(const char *a, const char *b) {
    size_t start = 0, end = 0;
    while (a[start] && a[start] == b[start]) start++;
    for (size_t i = strlen(a), j = strlen(b); i > 0 && j > 0 && a[--i] == b[--j];) end++;
    return start + end;
}

/* The first two columns may number or name the edges, or come in reverse. */
static nf_status question_default_ends(const edge_list *list) {
    const nf_head_row *header = list->text->header;
    const int64_t from = list->edges.used[FROM], to = list->edges.used[TO];
    if (!header || nf_heads_edges(header, (int64_t[2]){0}) == NF_ENDS_NAMED) return NF_OK;
    const char **names = list->columns->headings;
    const nf_cell first_word = nf_trimmed(names[from], names[from] + strcspn(names[from], "_ ."));
    bool doubt = nf_cell_is(first_word, "to|dst|dest|destination|target|end");
    if (list->columns->count > to + 1)
        doubt |= (*names[from] && nf_is_set_aside(nf_cell_of(names[from]))) ||
                 (*names[to] && nf_is_set_aside(nf_cell_of(names[to]))) ||
                 likeness(names[to], names[to + 1]) > 2 + likeness(names[from], names[to]);
    if (!doubt) return NF_OK;
    return nf_fail_at(list->file, header->begin,
                      "edges may not lead from %s to %s; name their two columns with `columns`",
                      nf_name_column(list->columns, from).text,
                      nf_name_column(list->columns, to).text);
}

static nf_status choose_columns(edge_list *list) {
    const nf_graph_file *file = list->file;
    const char *ends = file->options->columns, *weight = file->options->weight_column;
    if (list->text->header && list->columns->count < 2)
        return nf_fail_at(file, list->text->header->begin,
                          "the header of an edge list needs two columns");
    if (ends) {
        const char *comma = strchr(ends, ',');
        if (!comma || strchr(comma + 1, ','))
            return nf_fail(file->context, NF_ERROR_VALUE,
                           "`columns` must name the two columns of an edge's nodes");
        NF_TRY(find_used(list, "columns", nf_trimmed(ends, comma), FROM));
        NF_TRY(find_used(list, "columns", nf_cell_of(comma + 1), TO));
    }
    if (!ends) NF_TRY(question_default_ends(list));
    if (!weight)
        NF_TRY(nf_find_weight_column(file, list->text, list->edges.used, list->header_is_guessed,
                                     &list->edges.used[WEIGHT]));
    if (nf_names_column(weight))
        NF_TRY(find_used(list, "weight_column", nf_cell_of(weight), WEIGHT));
    const int64_t *used = list->edges.used;
    if (used[FROM] == used[TO] || used[WEIGHT] == used[FROM] || used[WEIGHT] == used[TO])
        return nf_refuse(file, ": an edge's two nodes and its weight need a column each");
    return NF_OK;
}

/* A comment that follows a row's last cell lies within that cell, unless blanks separate cells.
 * After a node's name, # may be part of it. In Pier #4 it is. */
static nf_status cut_comment(const edge_list *list, int64_t column, nf_cell *cell, bool *is_cut) {
    const nf_dialect *dialect = &list->file->table.dialect;
    const char first = *(dialect->comments.given ? dialect->comments.mark : "#");
    const char *mark = cell->begin;
    if (cell->quoted || !first) return NF_OK;
    do mark = mark < cell->end ? memchr(mark + 1, first, (size_t)(cell->end - mark - 1)) : NULL;
    while (mark && !(nf_is_blank(mark[-1]) && nf_is_comment(mark, cell->end, &dialect->comments)));
    if (!mark) return NF_OK;
    const nf_cell before = nf_trimmed(cell->begin, mark);
    const bool is_node = column == list->edges.used[FROM] || column == list->edges.used[TO];
    *is_cut = dialect->comments.given || !is_node ||
              nf_kind_of_cell(before, dialect->notation) == NF_CELL_NUMBER;
    if (*is_cut) *cell = before;
    if (*is_cut || (mark + 1 < cell->end && nf_is_digit(mark[1]))) return NF_OK;
    return nf_fail_at(list->file, mark,
                      "'%s' may be a name, or end in a comment; give `comment=\"none\"` or "
                      "`comment=\"#\"`",
                      nf_excerpt_of_cell(*cell).text);
}

static nf_status split_row(const edge_list *list, nf_cursor *cursor, nf_cell *cells) {
    const nf_graph_file *file = list->file;
    const char *row = cursor->at;
    int64_t count = 0, width = 0;
    for (int place = 0; place < NF_EDGE_PARTS; place++)
        cells[place] = (nf_cell){.begin = row, .end = row};
    const int64_t wanted = nf_max(2, list->columns->count);
    for (bool is_cut = false; cursor->in_row && !is_cut; count++) {
        nf_cell cell = nf_next_cell(cursor);
        if (nf_starts_comment(&file->table.dialect, cell, count)) break;
        if (count == wanted - 1) NF_TRY(cut_comment(list, count, &cell, &is_cut));
        if (cell.unclosed) return nf_fail_at(file, row, "a quote opens and never closes");
        if (!nf_cell_is_empty(cell)) width = count + 1;
        for (int place = 0; place < NF_EDGE_PARTS; place++)
            if (list->edges.used[place] == count) cells[place] = cell;
    }
    if (width <= wanted && count >= wanted) return NF_OK;
    const char *end = nf_line_end(row, cursor->end);
    return nf_fail_at(file, row, "'%s' has %" PRId64 " cell%s, but %s %" PRId64 "%s",
                      nf_excerpt_of(row, end).text, count, nf_plural(count),
                      list->text->header ? "the header has" : "an edge here has", wanted,
                      row == list->top->begin ? "; if it is no edge, give `skip_rows`"
                      : end == cursor->end && count < wanted ? "; the file seems cut off"
                                                             : "");
}

static nf_status read_edge(edge_list *list, const nf_cell *cells, const char *row) {
    nf_graph_file *file = list->file;
    const nf_notation notation = file->table.dialect.notation;
    double weight = 1;
    const bool is_plain = list->edges.used[WEIGHT] != NF_NO_COLUMN && !notation.missing &&
                          file->dtype == NF_FLOAT64 &&
                          nf_scan_number(cells[WEIGHT].begin, file->input->end, notation.decimal,
                                         NF_FLOAT64, &weight) == cells[WEIGHT].end;
    const nf_cell_kind kind = list->edges.used[WEIGHT] == NF_NO_COLUMN || is_plain
                                  ? NF_CELL_NUMBER
                                  : nf_read_cell(cells[WEIGHT], notation, file->dtype, &weight);
    const bool lacks_node = nf_cell_is_empty(cells[FROM]) || nf_cell_is_empty(cells[TO]);
    if (lacks_node || kind == NF_CELL_MISSING) {
        list->edges.dropped++;
        if (file->options->drop_missing) return NF_OK;
        return nf_fail_at(file, row, NF_EDGE_IS_MISSING, lacks_node ? "a node" : "the weight");
    }
    if (!isfinite(weight))
        return nf_read_weight(file, cells[WEIGHT], notation,
                              list->rows == 0 && list->text->header
                                  ? "; if this is the header, give `skip_rows`"
                                  : NF_WEIGHT_ADVICE,
                              &weight);
    return nf_queue_edge(file, &list->edges, cells[FROM], cells[TO], weight, cells[TYPE]);
}

/* Most large lists have nothing but numbers. All threads read those, up to the first other row. */
static nf_status read_numbered_edges(edge_list *list, const char **at) {
    nf_graph_file *file = list->file;
    const nf_dialect *dialect = &file->table.dialect;
    const int64_t *used = list->edges.used;
    const bool weighted = used[WEIGHT] != NF_NO_COLUMN;
    if (used[FROM] != 0 || used[TO] != 1 || nf_max(2, list->columns->count) != 2 + weighted ||
        dialect->notation.missing || dialect->notation.decimal != '.')
        return NF_OK;
    file->separator = dialect->separator;
    file->first_number = 0;
    NF_TRY(nf_take_plain_arcs(file, at, "", INT32_MAX, weighted));
    list->rows = nf_arc_count(file);
    return nf_name_numbered_arcs(file);
}

static nf_status read_edges(edge_list *list) {
    nf_graph_file *file = list->file;
    const nf_dialect *dialect = &file->table.dialect;
    const char *first = dialect->body;
    NF_TRY(read_numbered_edges(list, &first));
    nf_cursor cursor = nf_cursor_over(dialect, first, file->input->end);
    for (;; list->rows++) {
        while (cursor.in_row) (void)nf_next_cell(&cursor);
        const char *skipped = cursor.at;
        const bool more = nf_next_row(&cursor);
        const char *row = cursor.at;
        NF_TRY(nf_check_comments(file->context, file->input, dialect, skipped, row));
        if (!more) break;
        nf_cell cells[NF_EDGE_PARTS];
        NF_TRY(split_row(list, &cursor, cells));
        NF_TRY(read_edge(list, cells, row));
    }
    return nf_add_queued_edges(file, &list->edges);
}

static bool has_node(const nf_texts *names, const char *name) {
    const char *known = names->chars.data;
    for (int64_t at = 0; at < names->count; at++, known += strlen(known) + 1)
        if (strcmp(known, name) == 0) return true;
    return false;
}

/* A header's names are no nodes, and those of a first edge seldom stand alone. */
static nf_status check_first_row(const edge_list *list) {
    const nf_graph_file *file = list->file;
    const nf_head_row *top = list->top, *header = list->text->header;
    const char **headings = list->columns->headings;
    if (file->options->header != NF_HEADER_GUESS) return NF_OK;
    if (header && header == top && (list->header_is_guessed || top->width == 2) &&
        (has_node(&file->nodes.names, headings[list->edges.used[FROM]]) ||
         has_node(&file->nodes.names, headings[list->edges.used[TO]])))
        return nf_fail_at(file, top->begin,
                          "this is a header, or an edge%s; give `header=True` or `header=False`",
                          top->width > 2 ? " with a faulty weight" : "");
    if (header || list->rows < 2 || nf_arc_count(file) == 0) return NF_OK;
    const nf_arc *arcs = (const nf_arc *)file->arcs.data;
    bool alone = true;
    for (int64_t at = 1; alone && at < nf_arc_count(file); at++)
        alone = arcs[at].from > arcs->to && arcs[at].to > arcs->to;
    /* NODES EDGES, or ROWS COLUMNS ENTRIES. */
    const double nodes = (double)(file->nodes.names.count - 2),
                 last = top->cells[top->width - 1].value;
    const bool counts = top->numbers == top->width && last == (double)(list->rows - 1) &&
                        top->cells[0].value >= nodes + (alone ? 0 : 1) &&
                        (top->width == 2 || top->cells[0].value == top->cells[1].value);
    if (!counts && !(alone && top->numbers == 0)) return NF_OK;
    return nf_fail_at(file, top->begin,
                      "'%s' may %s or be an edge; give `header=True` or `header=False`",
                      nf_excerpt_of_line(file->input, top->begin).text,
                      counts ? "count the nodes and edges" : "head the columns");
}

static void remark(const edge_list *list) {
    nf_loaded *loaded = list->file->loaded;
    nf_remark_on_column(loaded, list->columns, "; edges from column ", list->edges.used[FROM]);
    nf_remark_on_column(loaded, list->columns, " to column ", list->edges.used[TO]);
    const bool weighted = list->edges.used[WEIGHT] != NF_NO_COLUMN;
    if (weighted)
        nf_remark_on_column(loaded, list->columns, "; weights from column ",
                            list->edges.used[WEIGHT]);
    if (list->columns->count > 2 + weighted)
        nf_remark(loaded, "; columns set aside: %" PRId64, list->columns->count - 2 - weighted);
    nf_remark_on_dialect(loaded, &list->file->table.dialect, list->text->header);
    if (list->edges.two_way > 0)
        nf_remark(loaded, "; undirected edges, which lead both ways: %" PRId64,
                  list->edges.two_way);
    if (list->edges.dropped > 0)
        nf_remark(loaded, "; rows dropped for missing cells: %" PRId64, list->edges.dropped);
}

nf_status nf_read_edge_list(nf_graph_file *file, nf_sniffer *text) {
    edge_list list = {file, text, &file->table.columns, text->head.rows + text->body,
                      .edges.used = {0, 1, NF_NO_COLUMN, NF_NO_COLUMN}};
    NF_TRY(find_header(&list));
    NF_TRY(name_columns(&list));
    NF_TRY(choose_columns(&list));
    NF_TRY(file->frame ? nf_read_frame_edges(file, &list.edges) : read_edges(&list));
    if (nf_arc_count(file) == 0)
        return nf_refuse(file, "holds no %sedge", list.edges.dropped ? "complete " : "");
    NF_TRY(check_first_row(&list));
    remark(&list);
    NF_TRY(nf_settle_nodes(file));
    return nf_compress_arcs(file, file->loaded->names.count,
                            list.edges.used[WEIGHT] != NF_NO_COLUMN);
}
