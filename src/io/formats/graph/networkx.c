/* What networkx's write_edgelist writes: two nodes, and then a Python dictionary. */
#include "io/formats/graph/graph.h"

typedef struct edge {
    nf_cell ends[2], attributes;
} edge;

static bool split_edge(nf_cell line, edge *found) {
    const char *brace = memchr(line.begin, '{', (size_t)(line.end - line.begin));
    if (!brace || brace == line.begin || line.end[-1] != '}') return false;
    const char *mark = memchr(line.begin, brace[-1], (size_t)(brace - line.begin));
    if (mark == brace - 1 || !*mark || !strchr(" \t,;|", *mark)) return false;
    *found = (edge){{nf_trimmed(line.begin, mark), nf_trimmed(mark + 1, brace - 1)},
                    {.begin = brace, .end = line.end}};
    return !nf_cell_is_empty(found->ends[0]) && !nf_cell_is_empty(found->ends[1]) &&
           !memchr(mark + 1, *mark, (size_t)(brace - mark - 2));
}

bool nf_is_networkx(const nf_input *input) {
    const char *at = input->begin;
    nf_cell line;
    edge first;
    return nf_next_content(input, &at, '#', &line) && split_edge(line, &first);
}

/* The value after `key`, which has its quotes and colon; without NumPy's np.float64( ). */
static bool find_value(nf_cell attributes, const char *key, nf_cell *value) {
    const char *at =
        memmem(attributes.begin, (size_t)(attributes.end - attributes.begin), key, strlen(key));
    if (!at) return false;
    const char *end = at += strlen(key);
    for (; end < attributes.end - 1 && *end != ',' && *end != ')'; end++)
        if (*end == '(') at = end + 1;
    *value = nf_trimmed(at, end);
    return true;
}

nf_status nf_read_networkx(nf_graph_file *file) {
    const char *chosen = file->options->weight_column;
    const bool wanted = !chosen || nf_names_column(chosen);
    char key[NF_MESSAGE_SIZE / 4] = "";
    nf_print(key, "'%.200s':", chosen ? chosen : "weight");
    int64_t weighted = 0;
    bool has_numbers = false;
    const char *at = file->input->begin;
    for (nf_cell line, value; nf_next_content(file->input, &at, '#', &line);) {
        edge found;
        nf_arc arc = {.weight = 1};
        if (!split_edge(line, &found))
            return nf_fail_record(file, &(nf_record){.line = line.begin}, "FROM TO {ATTRIBUTES}");
        for (const char *in = found.attributes.begin + 2; !has_numbers && in < found.attributes.end;
             in++)
            has_numbers = nf_is_digit(*in) && (in[-2] == ':' || in[-1] == '(');
        if (wanted && find_value(found.attributes, key, &value)) {
            NF_TRY(nf_read_weight(file, value, NF_POINT_NOTATION, "", &arc.weight));
            weighted++;
        }
        NF_TRY(nf_node_of(file, found.ends[0], &arc.from));
        NF_TRY(nf_node_of(file, found.ends[1], &arc.to));
        NF_TRY(nf_add_arc(file, arc, at));
    }
    if (wanted && weighted == 0 && (chosen || has_numbers))
        return nf_refuse(file,
                         ": no edge has the attribute %.*s; name another as `weight_column`, or "
                         "give `weight_column=\"none\"` to count edges",
                         (int)strlen(key) - 1, key);
    if (weighted > 0 && weighted < nf_arc_count(file))
        nf_remark(file->loaded, "; edges that weigh 1, as in networkx: %" PRId64,
                  nf_arc_count(file) - weighted);
    nf_remark(file->loaded, "; edges from networkx");
    NF_TRY(nf_settle_nodes(file));
    return nf_compress_arcs(file, file->loaded->names.count, weighted > 0);
}
