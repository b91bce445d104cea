/* Which columns of an edge list hold its nodes and weights, where no option says so. */
#include "io/formats/graph/graph.h"
#include "io/text/headings.h"

static int64_t find_heading(const nf_head_row *row, const char *headings) {
    for (int64_t at = 0; at < row->width; at++)
        if (nf_cell_is(row->cells[at].text, headings)) return at;
    return NF_NO_COLUMN;
}

bool nf_is_set_aside(nf_cell heading) {
    const nf_meaning meaning = nf_heading_meaning(heading);
    return nf_cell_is_empty(heading) || (meaning >= NF_HEADING_DATE && meaning != NF_HEADING_NAME);
}

/* These may mean other things, so they count only as the first columns in use. */
static bool leads_with_ends(const nf_head_row *row, int64_t ends[2]) {
    const int64_t width = row->width;
    int64_t first = 0;
    while (first < width && nf_is_set_aside(row->cells[first].text)) first++;
    if (first + 1 >= width) return false;
    const nf_cell from = row->cells[first].text, to = row->cells[first + 1].text;
    if (!(nf_cell_is(from, "u") && nf_cell_is(to, "v")) &&
        !(nf_cell_is(from, "start") && nf_cell_is(to, "end")))
        return false;
    ends[0] = first;
    ends[1] = first + 1;
    return true;
}

nf_ends nf_heads_edges(const nf_head_row *row, int64_t ends[2]) {
    if (row->numbers > 0) return NF_ENDS_UNNAMED;
    const int64_t from = find_heading(
        row, "source|from|src|origin|node1|node_1|source_id|from_id|from_node|fromnodeid");
    const int64_t to = find_heading(
        row, "target|to|dst|dest|destination|node2|node_2|target_id|to_id|to_node|tonodeid");
    if (from == NF_NO_COLUMN || to == NF_NO_COLUMN)
        return leads_with_ends(row, ends) ? NF_ENDS_LIKELY : NF_ENDS_UNNAMED;
    ends[0] = from;
    ends[1] = to;
    return NF_ENDS_NAMED;
}

typedef enum content { NUMBERS, QUANTITIES, TEXT } content;

/* One number makes the words beside it errors. Quantities are such as 00:15 or 2h 30m. */
static content content_of(const nf_sniffer *text, int64_t column) {
    int64_t words = 0, quantities = 0;
    for (int64_t at = text->body; at < text->head.count; at++) {
        if (column >= text->head.rows[at].width) continue;
        const nf_head_cell *cell = &text->head.rows[at].cells[column];
        if (cell->kind == NF_CELL_NUMBER || nf_resembles_number(cell->text)) return NUMBERS;
        if (cell->kind != NF_CELL_WORD) continue;
        const char *mark = cell->text.begin + nf_count_digits(cell->text.begin, cell->text.end);
        words++;
        quantities += mark > cell->text.begin && (!nf_resembles_time(cell->text) || *mark == ':');
    }
    return words == 0 ? NUMBERS : quantities == words ? QUANTITIES : TEXT;
}

nf_status nf_find_weight_column(const nf_graph_file *file, const nf_sniffer *text,
                                const int64_t ends[2], bool header_is_guessed, int64_t *chosen) {
    const nf_columns *columns = &file->table.columns;
    const int64_t next = nf_max(ends[0], ends[1]) + 1;
    *chosen = !columns->headings && next < columns->count ? next : NF_NO_COLUMN;
    int64_t rival = NF_NO_COLUMN, doubtful = NF_NO_COLUMN;
    for (int64_t at = 0; columns->headings && at < columns->count; at++) {
        const nf_cell heading = nf_cell_of(columns->headings[at]);
        if (nf_cell_is(heading, "weight")) {
            *chosen = at;
            return NF_OK;
        }
        if (at == ends[0] || at == ends[1] || nf_cell_is(heading, "key")) continue;
        const content held = header_is_guessed && at == next ? NUMBERS : content_of(text, at);
        const nf_meaning meaning = nf_heading_meaning(heading);
        if (held == QUANTITIES || (held == NUMBERS && nf_means_time(meaning)) ||
            nf_cell_is(heading, "cost|length|distance|duration"))
            doubtful = at;
        if (held != NUMBERS || meaning > NF_HEADING_STEP ||
            (nf_cell_is_empty(heading) && at != next))
            continue;
        *(*chosen == NF_NO_COLUMN ? chosen : &rival) = at;
    }
    if (rival != NF_NO_COLUMN)
        return nf_fail(file->context, NF_ERROR_VALUE,
                       "%s: %s or %s may weigh the edges; name one as `weight_column`",
                       columns->source, nf_name_column(columns, *chosen).text,
                       nf_name_column(columns, rival).text);
    if (columns->headings && *chosen != NF_NO_COLUMN && *chosen < ends[0] &&
        nf_may_be_r_index(nf_cell_of(columns->headings[*chosen])))
        doubtful = *chosen;
    else if (*chosen != NF_NO_COLUMN || doubtful == NF_NO_COLUMN)
        return NF_OK;
    return nf_fail(file->context, NF_ERROR_VALUE,
                   "%s: %s may weigh the edges, if it holds plain numbers; name it as "
                   "`weight_column`, or give `weight_column=\"none\"` to count edges",
                   columns->source, nf_name_column(columns, doubtful).text);
}
