/* Delimited text that holds a graph, and the two ways to read it. Unlike a table, it need hold no
 * number, and a cell such as NAN may be a name. The sniffer's `body` is at first the row below the
 * titles, which may yet be a header. */
#ifndef NF_IO_FORMATS_GRAPH_DELIMITED_H
#define NF_IO_FORMATS_GRAPH_DELIMITED_H

#include "io/formats/delimited.h"
#include "io/formats/graph/graph.h"

enum { NF_EDGE_WIDTH = 3 }; /* two nodes and a weight */

/* The head without the titles. */
static inline nf_head nf_below_titles(const nf_sniffer *text) {
    return (nf_head){text->head.rows + text->body, text->head.count - text->body, text->head.widest,
                     true};
}

/* Whether the row is a header that names an edge's ends: as "source" and "target" do, or as "u" and
 * "v" are likely to. */
typedef enum nf_ends { NF_ENDS_UNNAMED = 0, NF_ENDS_LIKELY, NF_ENDS_NAMED } nf_ends;
nf_ends nf_heads_edges(const nf_head_row *row, int64_t ends[2]);

/* Whether this heading names a column that holds neither nodes nor weights, as a rule. */
bool nf_is_set_aside(nf_cell heading);

/* By the table's columns, which have their headings; NF_NO_COLUMN if the edges have no weights.
 * Words are not passed over below a guessed header, which may be an edge like the others. */
nf_status nf_find_weight_column(const nf_graph_file *file, const nf_sniffer *text,
                                const int64_t ends[2], bool header_is_guessed, int64_t *chosen);

nf_status nf_read_edge_list(nf_graph_file *file, nf_sniffer *text);

/* How the text would be a matrix. */
typedef struct nf_square {
    bool fits;    /* it has as many rows as columns of numbers */
    bool is_long; /* it has more rows than columns; `nodes` may then count only some */
    bool headed;
    int64_t nodes;
    int64_t name_column; /* or NF_NO_COLUMN */
} nf_square;
nf_square nf_find_square(const nf_sniffer *text);

/* Whether the header repeats the rows' names, or leaves the corner above them empty. */
bool nf_names_cross(const nf_sniffer *text);

nf_status nf_read_square(nf_graph_file *file, const nf_sniffer *text, nf_square square);

#endif
