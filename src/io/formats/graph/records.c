/* What Matrix Market and DIMACS share. */
#include "io/formats/graph/graph.h"
#include "io/text/scan.h"

bool nf_next_content(const nf_input *input, const char **at, char comment, nf_cell *line) {
    while (*at < input->end) {
        *line = nf_trimmed(*at, nf_line_end(*at, input->end));
        *at = nf_next_line(line->end, input->end);
        if (!nf_cell_is_empty(*line) && *line->begin != comment) return true;
    }
    return false;
}

bool nf_next_record(const nf_input *input, const char **at, char comment, nf_record *record) {
    nf_cell line;
    if (!nf_next_content(input, at, comment, &line)) return false;
    *record = (nf_record){.line = line.begin};
    for (nf_cursor cursor = {line.begin, line.end, NF_BLANKS, .in_row = true}; cursor.in_row;
         record->count++) {
        const nf_cell field = nf_next_cell(&cursor);
        if (record->count < NF_MOST_FIELDS) record->fields[record->count] = field;
    }
    return true;
}

nf_status nf_fail_record(const nf_graph_file *file, const nf_record *record, const char *form) {
    const char *end = nf_line_end(record->line, file->input->end);
    return nf_fail_at(file, record->line, "'%s' should be '%s'%s",
                      nf_excerpt_of(record->line, end).text, form,
                      end == file->input->end ? "; the file seems cut off" : "");
}

static nf_status read_node(const nf_graph_file *file, nf_cell cell, int64_t nodes, int32_t *node) {
    int64_t number;
    if (!nf_read_count(cell, &number) || number < 1 || number > nodes)
        return nf_fail_at(file, cell.begin, "'%s' is not one of the nodes 1 to %" PRId64,
                          nf_excerpt_of_cell(cell).text, nodes);
    *node = (int32_t)(number - 1);
    return NF_OK;
}

nf_status nf_read_arc(const nf_graph_file *file, const nf_cell *fields, int64_t nodes,
                      bool weighted, nf_arc *arc) {
    *arc = (nf_arc){.weight = 1};
    NF_TRY(read_node(file, fields[0], nodes, &arc->from));
    NF_TRY(read_node(file, fields[1], nodes, &arc->to));
    return weighted ? nf_read_weight(file, fields[2], NF_POINT_NOTATION, "", &arc->weight) : NF_OK;
}

bool nf_take_plain_arc(const nf_graph_file *file, const char **at, int64_t nodes, bool weighted,
                       nf_arc *arc) {
    enum { LOOK_AHEAD = 20 };
    const char *next = *at, *end = file->input->end;
    uint64_t from = 0, to = 0;
    if (end - next < LOOK_AHEAD || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__) return false;
    next += nf_take_digits(next, &from);
    if (*next++ != ' ') return false;
    next += nf_take_digits(next, &to);
    if (from - 1 >= (uint64_t)nodes || to - 1 >= (uint64_t)nodes) return false;
    *arc = (nf_arc){(int32_t)from - 1, (int32_t)to - 1, 1};
    if (weighted) {
        union {
            float f32;
            double f64;
        } weight;
        if (*next != ' ' || !(nf_is_digit(next[1]) || (next[1] == '-' && nf_is_digit(next[2]))))
            return false;
        next = nf_scan_number(next + 1, end, '.', file->dtype, &weight);
        if (!next) return false;
        arc->weight = nf_get_real(&weight, file->dtype, 0);
    }
    if (next == end || !nf_is_line_end(*next)) return false;
    *at = nf_next_line(next, end);
    return true;
}

nf_status nf_check_node_count(const nf_graph_file *file, const nf_record *record, int64_t nodes) {
    if (nodes >= 1 && nodes <= INT32_MAX) return NF_OK;
    return nf_fail_at(file, record->line, "a graph has 1 to 2^31 - 1 nodes, not %" PRId64, nodes);
}

nf_status nf_check_promise(const nf_graph_file *file, const char *what, int64_t promised,
                           int64_t held) {
    if (held == promised) return NF_OK;
    return nf_refuse(file, "%s: it promises %" PRId64 " %s, and holds %" PRId64,
                     held < promised ? "is cut off" : "is too long", promised, what, held);
}

nf_status nf_finish_numbered(nf_graph_file *file, int64_t nodes, bool weighted) {
    /* Each node costs memory, so a few bytes may not claim billions. */
    enum { MOST_LONE_NODES = 1 << 22 };
    if (nodes > 2 * nf_arc_count(file) + MOST_LONE_NODES)
        return nf_refuse(file,
                         "claims %" PRId64 " nodes, but its edges number %" PRId64
                         "; at most %d nodes may be beyond their reach",
                         nodes, nf_arc_count(file), MOST_LONE_NODES);
    NF_TRY(nf_number_nodes(file, nodes));
    return nf_compress_arcs(file, nodes, weighted);
}
