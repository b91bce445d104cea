/* The graph readers. Those of edges collect arcs, which then become compressed rows. */
#ifndef NF_IO_FORMATS_GRAPH_GRAPH_H
#define NF_IO_FORMATS_GRAPH_GRAPH_H

#include "io/dictionary.h"
#include "io/formats/delimited.h"
#include "io/formats/formats.h"

typedef struct nf_arc {
    int32_t from, to;
    double weight;
} nf_arc;

/* One file being read. nf_read_graph frees what the readers leave in it. */
typedef struct nf_graph_file {
    nf_context *context;
    const nf_input *input;
    const nf_load_options *options;
    nf_loaded *loaded;
    const nf_data_frame *frame; /* whose first rows the input spells; or NULL */
    nf_dtype dtype;
    nf_bytes arcs;
    bool undirected;  /* each arc also leads back */
    char separator;   /* of the fields of plain arcs */
    int first_number; /* of their nodes */
    nf_dictionary nodes;
    nf_table table;
} nf_graph_file;

nf_status nf_read_market(nf_graph_file *file);
nf_status nf_read_dimacs(nf_graph_file *file);
nf_status nf_read_networkx(nf_graph_file *file);

/* ---- arcs.c ---- */

#define NF_WEIGHT_IS_WORD "the weight '%s' is not a number%s"

/* A finite number, rounded to the file's type. `advice` ends the error about a word. */
nf_status nf_read_weight(const nf_graph_file *file, nf_cell cell, nf_notation notation,
                         const char *advice, double *weight);

/* Counts the bytes before `at` as progress. */
nf_status nf_add_arc(nf_graph_file *file, nf_arc arc, const char *at);

static inline int64_t nf_arc_count(const nf_graph_file *file) {
    return (int64_t)(file->arcs.size / sizeof(nf_arc));
}

/* Adds each arc but loops in reverse, with `sign` times its weight. */
nf_status nf_mirror_arcs(nf_graph_file *file, int sign);

/* Makes the loaded graph. Of parallel arcs it keeps the lightest. */
nf_status nf_compress_arcs(nf_graph_file *file, int64_t nodes, bool weighted);

/* ---- nodes.c ---- */

/* The node of this name, which is added if it is new. */
nf_status nf_node_of(nf_graph_file *file, nf_cell name, int32_t *node);
nf_status nf_node_of_whole(nf_graph_file *file, int64_t whole, int32_t *node);

enum { NF_EDGES_AHEAD = 16 }; /* whose nodes are fetched into the cache */

/* The arcs so far have their nodes' own numbers, which become names like any other. */
nf_status nf_name_numbered_arcs(nf_graph_file *file);

/* Hands the names over. Nodes that are all whole numbers are first put in rising order. */
nf_status nf_settle_nodes(nf_graph_file *file);

/* Names the nodes 1 to `count`. */
nf_status nf_number_nodes(nf_graph_file *file, int64_t count);

/* ---- records.c: lines of a few fields, nodes numbered from 1, and a line that promises how many
 * of each there are, as in Matrix Market and DIMACS ---- */

enum { NF_MOST_FIELDS = 5 };

typedef struct nf_record {
    const char *line;
    nf_cell fields[NF_MOST_FIELDS];
    int64_t count; /* of all its fields */
} nf_record;

/* These read the next line that has content and does not start with `comment`. False at the end. */
bool nf_next_content(const nf_input *input, const char **at, char comment, nf_cell *line);
bool nf_next_record(const nf_input *input, const char **at, char comment, nf_record *record);

/* Fails, saying that the line should be of this `form`. */
nf_status nf_fail_record(const nf_graph_file *file, const nf_record *record, const char *form);

/* Reads two nodes and, if `weighted`, a weight. */
nf_status nf_read_arc(const nf_graph_file *file, const nf_cell *fields, int64_t nodes,
                      bool weighted, nf_arc *arc);

/* The same from the rest of a line as programs write it, with single separators. It then moves
 * `*at` to the next line. False for all else, which must be read as a record. */
bool nf_take_plain_arc(const nf_graph_file *file, const char **at, int64_t nodes, bool weighted,
                       nf_arc *arc);

/* Adds the arcs of such lines, each after `prefix`, on all threads. It stops at the first other
 * line or sooner, so the caller reads on from `*at`. */
nf_status nf_take_plain_arcs(nf_graph_file *file, const char **at, const char *prefix,
                             int64_t nodes, bool weighted);

/* That `nodes` is a possible size, and that the file held the promised number of `what`. */
nf_status nf_check_node_count(const nf_graph_file *file, const nf_record *record, int64_t nodes);
nf_status nf_check_promise(const nf_graph_file *file, const char *what, int64_t promised,
                           int64_t held);

/* Makes the loaded graph from the arcs. */
nf_status nf_finish_numbered(nf_graph_file *file, int64_t nodes, bool weighted);

/* ---- Delimited text, as edges or a square. It need hold no number, and NAN may be a name. The
 * sniffer's `body` is at first the row below the titles, which may yet be a header ---- */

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

#define NF_EDGE_IS_MISSING "%s is missing; `drop_missing` drops such edges"
#define NF_WEIGHT_ADVICE                                                                           \
    "; name the nodes' `columns` or another `weight_column`, or give `weight_column=\"none\"`"

enum { NF_EDGE_FROM, NF_EDGE_TO, NF_EDGE_WEIGHT, NF_EDGE_TYPE, NF_EDGE_PARTS };

/* Edges wait for the numbers of their nodes, so that the cache misses of finding those overlap. */
enum { NF_MOST_WAITING = 32 };
typedef struct nf_named_edge {
    nf_cell from, to;
    double weight;
    bool two_way;
} nf_named_edge;

typedef struct nf_edge_reader {
    int64_t used[NF_EDGE_PARTS]; /* columns; those after the nodes may be NF_NO_COLUMN */
    int64_t dropped, two_way;
    nf_named_edge waiting[NF_MOST_WAITING];
    int waiting_count;
} nf_edge_reader;

/* nodes.c: the cells must last until the queued edges are added. */
nf_status nf_queue_edge(nf_graph_file *file, nf_edge_reader *edges, nf_cell from, nf_cell to,
                        double weight, nf_cell type);
nf_status nf_add_queued_edges(nf_graph_file *file, nf_edge_reader *edges);

nf_status nf_read_frame_edges(nf_graph_file *file, nf_edge_reader *edges);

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
