/* An edge a row: two nodes, and perhaps a weight and further cells. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "io/encoding.h"
#include "io/graph/survey.h"

enum { FROM, TO, WEIGHT, USED };

static const char ADVICE[] = "; name another `weight_column`, or give `weight_column=\"none\"`";

typedef struct edge_list {
    nf_graph_file *file;
    const nf_survey *survey;
    nf_columns *columns;
    const nf_head_row *header; /* or NULL */
    bool header_is_guessed;    /* from the lack of numbers alone */
    int64_t used[USED];        /* columns; that of the weights may be NF_NO_COLUMN */
    int64_t dropped;
} edge_list;

/* Words above a column of numbers, with no number beside them. */
static bool seems_header(const nf_survey *survey) {
    const nf_head_row *top = survey->head.rows;
    if (top->numbers > 0 || survey->head.count < 2) return false;
    for (int64_t at = 0; at < top->width; at++) {
        bool numbers =
            top->cells[at].kind == NF_CELL_WORD && survey->kinds[at] == NF_COLUMN_NUMBERS;
        /* Nodes may mix names and numbers. */
        for (const nf_head_row *row = top + 1; at <= TO && row < top + survey->head.count; row++)
            numbers &= at < row->width && row->cells[at].kind == NF_CELL_NUMBER;
        if (numbers && !nf_resembles_number(top->cells[at].text)) return true;
    }
    return false;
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

/* NumPy and SNAP write the header as a comment. */
static nf_status find_commented_header(edge_list *list) {
    const nf_graph_file *file = list->file;
    const char *body = list->survey->head.rows->begin, *comment = NULL;
    for (const char *line = file->input->begin; line < body; line = nf_next_line(line, body))
        comment = *line == '#' || *line == '%' ? line + 1 : NULL;
    if (!comment) return NF_OK;
    nf_head line;
    NF_TRY(nf_read_head(file->context, file->input, comment, body, &file->table.dialect, 1, &line));
    if (line.count == 1 && line.rows->width == list->survey->typical &&
        nf_heads_edges(line.rows, list->used))
        list->header = line.rows;
    return NF_OK;
}

static nf_status find_header(edge_list *list) {
    const nf_head *head = &list->survey->head;
    nf_dialect *dialect = &list->file->table.dialect;
    const int32_t wanted = list->file->options->header;
    dialect->body = head->rows->begin;
    if (wanted == NF_HEADER_NO) return NF_OK;
    if (!nf_heads_edges(head->rows, list->used) && wanted == NF_HEADER_GUESS &&
        !has_numbered_headings(head)) {
        list->header_is_guessed = seems_header(list->survey);
        if (!list->header_is_guessed) return find_commented_header(list);
    }
    list->header = head->rows;
    dialect->body = head->count > 1 ? head->rows[1].begin : list->file->input->end;
    return NF_OK;
}

static nf_status name_columns(edge_list *list) {
    nf_context *context = list->file->context;
    const nf_head_row *header = list->header,
                      *last = list->survey->head.rows + list->survey->head.count - 1;
    nf_columns *columns = list->columns;
    columns->count = list->survey->typical;
    if (!header) return NF_OK;
    /* R leaves the column of row names without a heading, and pandas with an empty one. */
    const int64_t width = nf_bare_width(header);
    const int64_t shift = width + 1 == columns->count && last->cells[0].text.quoted;
    columns->count = width + shift;
    if (shift) NF_TRY(nf_texts_add_string(context, &columns->heading_texts, ""));
    for (int64_t at = 0; at < width; at++)
        NF_TRY(nf_texts_add_cell(context, &columns->heading_texts, header->cells[at].text));
    const bool indexed =
        shift || (width > 2 && list->used[FROM] == 0 && nf_cell_is_empty(header->cells[0].text));
    list->used[FROM] += indexed;
    list->used[TO] += indexed;
    return nf_texts_index(context, &columns->heading_texts, &columns->headings);
}

static nf_status find_used(edge_list *list, const char *option, nf_cell name, int place) {
    const nf_graph_file *file = list->file;
    return nf_find_column(file->context, file->input->name, list->columns, option, name,
                          &list->used[place]);
}

/* A column headed id may number the edges, or hold nodes. */
static nf_status question_default_ends(const edge_list *list) {
    const nf_columns *columns = list->columns;
    for (int end = FROM; columns->headings && columns->count - list->used[FROM] > 2 && end <= TO;
         end++)
        if (*columns->headings[list->used[end]] &&
            nf_is_set_aside(nf_cell_of(columns->headings[list->used[end]])))
            return nf_fail_at(list->file, list->header->begin,
                              "%s may not hold nodes; name their two columns with `columns`",
                              nf_name_column(columns, list->used[end]).text);
    return NF_OK;
}

static nf_status choose_columns(edge_list *list) {
    const nf_graph_file *file = list->file;
    const char *ends = file->options->columns, *weight = file->options->weight_column;
    if (list->header && list->columns->count < 2)
        return nf_fail_at(file, list->header->begin,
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
        NF_TRY(nf_find_weight_column(file, list->survey, list->used, list->header_is_guessed,
                                     &list->used[WEIGHT]));
    if (nf_names_column(weight))
        NF_TRY(find_used(list, "weight_column", nf_cell_of(weight), WEIGHT));
    const int64_t *used = list->used;
    if (used[FROM] == used[TO] || used[WEIGHT] == used[FROM] || used[WEIGHT] == used[TO])
        return nf_fail(file->context, NF_ERROR_VALUE,
                       "%s: an edge's two nodes and its weight need a column each",
                       file->input->name);
    return NF_OK;
}

static nf_status split_row(const edge_list *list, nf_cursor *cursor, nf_cell *cells) {
    const nf_graph_file *file = list->file;
    const char *row = cursor->at;
    int64_t count = 0, width = 0;
    for (int place = 0; place < USED; place++) cells[place] = (nf_cell){.begin = row, .end = row};
    for (; cursor->in_row; count++) {
        const nf_cell cell = nf_next_cell(cursor);
        if (nf_starts_comment(cell, count)) break;
        if (cell.unclosed) return nf_fail_at(file, row, "a quote opens and never closes");
        if (!nf_cell_is_empty(cell)) width = count + 1;
        for (int place = 0; place < USED; place++)
            if (list->used[place] == count) cells[place] = cell;
    }
    const int64_t wanted = nf_max(2, list->columns->count);
    if (width <= wanted && count >= wanted) return NF_OK;
    const char *end = nf_line_end(row, cursor->end);
    return nf_fail_at(file, row, "'%s' has %" PRId64 " cell%s, but %s %" PRId64 "%s",
                      nf_excerpt_of(row, end).text, count, nf_plural(count),
                      list->header ? "the header has" : "an edge here has", wanted,
                      end == cursor->end && count < wanted ? "; the file seems cut off" : "");
}

static nf_status read_edge(edge_list *list, const nf_cell *cells, const char *row) {
    nf_graph_file *file = list->file;
    const nf_notation notation = file->table.dialect.notation;
    nf_arc arc = {.weight = 1};
    const nf_cell_kind kind = list->used[WEIGHT] == NF_NO_COLUMN
                                  ? NF_CELL_NUMBER
                                  : nf_read_cell(cells[WEIGHT], notation, file->dtype, &arc.weight);
    const bool lacks_node = nf_cell_is_empty(cells[FROM]) || nf_cell_is_empty(cells[TO]);
    if (lacks_node || kind == NF_CELL_MISSING) {
        list->dropped++;
        if (file->options->drop_missing) return NF_OK;
        return nf_fail_at(file, row, "%s is missing; `drop_missing` drops such edges",
                          lacks_node ? "a node" : "the weight");
    }
    if (!isfinite(arc.weight))
        return nf_read_weight(file, cells[WEIGHT], notation, ADVICE, &arc.weight);
    NF_TRY(nf_node_of(file, cells[FROM], &arc.from));
    NF_TRY(nf_node_of(file, cells[TO], &arc.to));
    return nf_add_arc(file, arc, row);
}

static nf_status read_edges(edge_list *list) {
    nf_graph_file *file = list->file;
    const nf_dialect *dialect = &file->table.dialect;
    nf_cursor cursor = nf_cursor_over(dialect, dialect->body, file->input->end);
    while (nf_next_row(&cursor)) {
        const char *row = cursor.at;
        nf_cell cells[USED];
        NF_TRY(split_row(list, &cursor, cells));
        NF_TRY(read_edge(list, cells, row));
    }
    if (nf_arc_count(file) > 0) return NF_OK;
    return nf_fail(file->context, NF_ERROR_VALUE, "%s holds no %sedge", file->input->name,
                   list->dropped ? "complete " : "");
}

static bool has_node(const nf_texts *names, const char *name) {
    const char *known = names->chars.data;
    for (int64_t at = 0; at < names->count; at++, known += strlen(known) + 1)
        if (strcmp(known, name) == 0) return true;
    return false;
}

/* A header's names are no nodes, and those of a first edge seldom stand alone. */
static nf_status question_first_row(const edge_list *list) {
    enum { ENOUGH_TO_TELL = 4 };
    const nf_graph_file *file = list->file;
    const nf_head_row *top = list->survey->head.rows;
    if (list->header_is_guessed &&
        (has_node(&file->nodes.names, list->columns->headings[list->used[FROM]]) ||
         has_node(&file->nodes.names, list->columns->headings[list->used[TO]])))
        return nf_fail_at(file, top->begin,
                          "this is a header, or an edge with a faulty weight; give `header=True` "
                          "if it is a header");
    const nf_arc *arcs = (const nf_arc *)file->arcs.data;
    if (list->header || file->options->header == NF_HEADER_NO || top->numbers > 0 ||
        nf_arc_count(file) < ENOUGH_TO_TELL)
        return NF_OK;
    for (int64_t at = 1; at < nf_arc_count(file); at++)
        if (arcs[at].from <= arcs->to || arcs[at].to <= arcs->to) return NF_OK;
    nf_warn(file->context,
            "%s, line %" PRId64 " is read as an edge, though its nodes have no other; if it is a "
            "header, give `header=True`",
            file->input->name, nf_line_number(file->input, top->begin));
    return NF_OK;
}

static void remark(const edge_list *list) {
    nf_loaded *loaded = list->file->loaded;
    nf_remark_on_column(loaded, list->columns, "; edges from column ", list->used[FROM]);
    nf_remark_on_column(loaded, list->columns, " to column ", list->used[TO]);
    const bool weighted = list->used[WEIGHT] != NF_NO_COLUMN;
    if (weighted)
        nf_remark_on_column(loaded, list->columns, "; weights from column ", list->used[WEIGHT]);
    if (list->columns->count > 2 + weighted)
        nf_remark(loaded, "; columns set aside: %" PRId64, list->columns->count - 2 - weighted);
    nf_remark_on_dialect(loaded, &list->file->table.dialect, list->header);
    if (list->dropped > 0)
        nf_remark(loaded, "; rows dropped for missing cells: %" PRId64, list->dropped);
}

nf_status nf_read_edge_list(nf_graph_file *file, const nf_survey *survey) {
    edge_list list = {file, survey, &file->table.columns, .used = {0, 1, NF_NO_COLUMN}};
    NF_TRY(find_header(&list));
    NF_TRY(name_columns(&list));
    NF_TRY(choose_columns(&list));
    NF_TRY(read_edges(&list));
    NF_TRY(question_first_row(&list));
    remark(&list);
    NF_TRY(nf_settle_nodes(file));
    return nf_compress_arcs(file, file->loaded->names.count, list.used[WEIGHT] != NF_NO_COLUMN);
}
