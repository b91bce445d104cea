/* The .gr format of the 9th DIMACS challenge: comments that start with c, "p sp NODES ARCS", and
 * then "a FROM TO WEIGHT" for each arc. */
#include "io/formats/graph/graph.h"

enum { COMMENT = 'c', FIELDS = 4 };

static bool read_problem(const nf_input *input, const char **at, nf_record *record, int64_t *nodes,
                         int64_t *arcs) {
    return nf_next_record(input, at, COMMENT, record) && record->count == FIELDS &&
           nf_cell_is(record->fields[0], "p") && nf_read_count(record->fields[2], nodes) &&
           nf_read_count(record->fields[3], arcs);
}

bool nf_is_dimacs(const nf_input *input) {
    const char *at = input->begin;
    while (at < input->end && (nf_is_blank(*at) || nf_is_line_end(*at))) at++;
    if (at == input->end || (*at != COMMENT && *at != 'p')) return false;
    nf_record record;
    int64_t nodes, arcs;
    return read_problem(input, &at, &record, &nodes, &arcs) &&
           nf_cell_is(record.fields[1], "sp|edge|max|min");
}

nf_status nf_read_dimacs(nf_graph_file *file) {
    const char *at = file->input->begin;
    nf_record record = {.line = at};
    int64_t nodes, arcs;
    if (!read_problem(file->input, &at, &record, &nodes, &arcs) ||
        !nf_cell_is(record.fields[1], "sp"))
        return nf_fail_record(file, &record, "p sp NODES ARCS");
    NF_TRY(nf_check_node_count(file, &record, nodes));
    for (;;) {
        nf_arc arc;
        const char *rest = nf_starts_with(at, file->input->end, "a ") ? at + 2 : NULL;
        if (rest && nf_take_plain_arc(file, &rest, nodes, true, &arc)) {
            at = rest;
        } else {
            if (!nf_next_record(file->input, &at, COMMENT, &record)) break;
            if (record.count != FIELDS || !nf_cell_is(record.fields[0], "a"))
                return nf_fail_record(file, &record, "a FROM TO WEIGHT");
            NF_TRY(nf_read_arc(file, record.fields + 1, nodes, true, &arc));
        }
        NF_TRY(nf_add_arc(file, arc, at));
        if (nf_arc_count(file) == 1) /* the comments are over, as a rule */
            NF_TRY(nf_take_plain_arcs(file, &at, "a ", nodes, true));
    }
    NF_TRY(nf_check_promise(file, "arcs", arcs, nf_arc_count(file)));
    nf_remark(file->loaded, "; DIMACS");
    return nf_finish_numbered(file, nodes, true);
}
