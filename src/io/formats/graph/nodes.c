/* Nodes by their names in the file. */
#include "io/formats/graph/graph.h"

nf_status nf_node_of(nf_graph_file *file, nf_cell name, int32_t *node) {
    int64_t number;
    NF_TRY(nf_intern(file->context, &file->nodes, name, &number));
    *node = (int32_t)number;
    if (number < INT32_MAX) return NF_OK;
    return nf_refuse(file, "has 2^31 nodes or more");
}

typedef struct numbered {
    int64_t number, node;
} numbered;

static int compare_numbers(const void *a, const void *b) {
    const numbered *first = a, *second = b;
    return (first->number > second->number) - (first->number < second->number);
}

/* 7, or 7.0 and 7.0e+00 as programs write it; but 007 is a name. */
static bool read_number(const char *name, int64_t *number) {
    if (name[0] == '0' && name[1] && name[1] != '.') return false;
    if (nf_read_count(nf_cell_of(name), number)) return true;
    double value;
    (void)nf_read_cell(nf_cell_of(name), NF_POINT_NOTATION, NF_FLOAT64, &value);
    if (!strchr(name, '.') || !(value >= 0 && value < 0x1p53) || value != floor(value))
        return false;
    *number = (int64_t)value;
    return true;
}

static nf_status add_number(nf_graph_file *file, int64_t number) {
    const nf_number_text name = nf_whole_as_text(number);
    NF_TRY(nf_poll(file->context, file->loaded->names.count));
    return nf_texts_add_string(file->context, &file->loaded->names, name.text);
}

static nf_status order_by_number(nf_graph_file *file, numbered *order, int64_t count) {
    int32_t *places;
    NF_TRY(nf_alloc(file->context, NF_CPU, count, sizeof *places, "the nodes", &places));
    qsort(order, (size_t)count, sizeof *order, compare_numbers);
    for (int64_t at = 0; at < count; at++) {
        if (at == 0 || order[at].number != order[at - 1].number)
            NF_TRY(add_number(file, order[at].number));
        places[order[at].node] = (int32_t)file->loaded->names.count - 1;
    }
    nf_arc *arcs = (nf_arc *)file->arcs.data;
    for (int64_t at = 0; at < nf_arc_count(file); at++) {
        arcs[at] = (nf_arc){places[arcs[at].from], places[arcs[at].to], arcs[at].weight};
        NF_TRY(nf_poll(file->context, at));
    }
    return NF_OK;
}

nf_status nf_settle_nodes(nf_graph_file *file) {
    nf_dictionary *nodes = &file->nodes;
    const int64_t count = nodes->names.count;
    numbered *order;
    NF_TRY(nf_alloc(file->context, NF_CPU, count, sizeof *order, "the nodes", &order));
    int64_t node = 0;
    for (; node < count && read_number(nf_name_at(nodes, node), &order[node].number); node++)
        order[node].node = node;
    if (node == count) return order_by_number(file, order, count);
    file->loaded->names = nodes->names;
    nodes->names = (nf_texts){0};
    return NF_OK;
}

nf_status nf_number_nodes(nf_graph_file *file, int64_t count) {
    for (int64_t number = 1; number <= count; number++) NF_TRY(add_number(file, number));
    return NF_OK;
}
