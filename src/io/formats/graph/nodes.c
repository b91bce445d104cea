/* Nodes by their names in the file. */
#include "io/formats/graph/graph.h"

static nf_status as_node(const nf_graph_file *file, int64_t number, int32_t *node) {
    *node = (int32_t)number;
    return number < INT32_MAX ? NF_OK : nf_refuse(file, "has 2^31 nodes or more");
}

nf_status nf_node_of(nf_graph_file *file, nf_cell name, int32_t *node) {
    int64_t number;
    NF_TRY(nf_intern(file->context, &file->nodes, name, &number));
    return as_node(file, number, node);
}

nf_status nf_node_of_whole(nf_graph_file *file, int64_t whole, int32_t *node) {
    int64_t number;
    NF_TRY(nf_intern_whole(file->context, &file->nodes, whole, &number));
    return as_node(file, number, node);
}

nf_status nf_name_numbered_arcs(nf_graph_file *file) {
    nf_arc *arcs = (nf_arc *)file->arcs.data;
    for (int64_t at = 0, count = nf_arc_count(file); at < count; at++) {
        const nf_arc later = arcs[nf_min(at + NF_EDGES_AHEAD, count - 1)];
        nf_expect_whole(&file->nodes, later.from);
        nf_expect_whole(&file->nodes, later.to);
        NF_TRY(nf_node_of_whole(file, arcs[at].from, &arcs[at].from));
        NF_TRY(nf_node_of_whole(file, arcs[at].to, &arcs[at].to));
        NF_TRY(nf_poll(file->context, at));
    }
    return NF_OK;
}

nf_status nf_add_queued_edges(nf_graph_file *file, nf_edge_reader *edges) {
    for (const nf_named_edge *edge = edges->waiting; edges->waiting_count > 0;
         edge++, edges->waiting_count--) {
        const char *at = file->frame ? NULL : edge->from.begin;
        nf_arc arc = {.weight = edge->weight};
        NF_TRY(nf_node_of(file, edge->from, &arc.from));
        NF_TRY(nf_node_of(file, edge->to, &arc.to));
        NF_TRY(nf_add_arc(file, arc, at));
        if (edge->two_way) NF_TRY(nf_add_arc(file, (nf_arc){arc.to, arc.from, arc.weight}, at));
        edges->two_way += edge->two_way;
    }
    return NF_OK;
}

nf_status nf_queue_edge(nf_graph_file *file, nf_edge_reader *edges, nf_cell from, nf_cell to,
                        double weight, nf_cell type) {
    nf_expect_name(&file->nodes, &from);
    nf_expect_name(&file->nodes, &to);
    const bool two_way = !nf_cell_is_empty(type) && nf_cell_is(type, "undirected|mutual");
    edges->waiting[edges->waiting_count++] = (nf_named_edge){from, to, weight, two_way};
    return edges->waiting_count == NF_MOST_WAITING ? nf_add_queued_edges(file, edges) : NF_OK;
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
    if (file->frame)
        NF_TRY(nf_bytes_append_int64(file->context, &file->loaded->node_numbers, number));
    return nf_texts_add_string(file->context, &file->loaded->names, name.text);
}

/* Most graphs use nearly every number, which allows a counting sort. */
static nf_status sort_numbered(nf_context *context, numbered **order, int64_t count) {
    enum { MOST_SPREAD = 4 };
    const numbered *given = *order;
    int64_t most = 0, *starts;
    for (int64_t at = 0; at < count; at++) most = nf_max(most, given[at].number);
    if (most > MOST_SPREAD * count) {
        qsort(*order, (size_t)count, sizeof **order, compare_numbers);
        return NF_OK;
    }
    NF_TRY(nf_alloc_zeros(context, most + 2, sizeof *starts, "the nodes", &starts));
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof **order, "the nodes", order));
    for (int64_t at = 0; at < count; at++) starts[given[at].number + 1]++;
    for (int64_t number = 0; number < most; number++) starts[number + 1] += starts[number];
    for (int64_t at = 0; at < count; at++) (*order)[starts[given[at].number]++] = given[at];
    return NF_OK;
}

static nf_status order_by_number(nf_graph_file *file, numbered *order, int64_t count) {
    int32_t *places;
    NF_TRY(nf_alloc(file->context, NF_CPU, count, sizeof *places, "the nodes", &places));
    NF_TRY(sort_numbered(file->context, &order, count));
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
