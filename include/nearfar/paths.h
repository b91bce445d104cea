/* All-pairs shortest paths. Part of nearfar.h. */
#ifndef NEARFAR_PATHS_H
#define NEARFAR_PATHS_H

#include "core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The predecessor of a source, and of a node that it does not reach. It is SciPy's. */
#define NF_NO_NODE (-9999)

/* A graph of n nodes, 1 to 2^31 - 1. Its arrays lie on the host or a GPU, and have any strides.
 *
 * Dense: `weights` has shape (n, n), and the other two are NULL. Entry (i, j) is the edge from i to
 * j; +infinity, NaN and the option `missing` mean none.
 *
 * Sparse, in compressed rows: the edges from node i are those from offsets[i] up to
 * offsets[i + 1]. They may come in any order. Of parallel edges the lightest counts, a stored zero
 * is an edge, and weights are finite. */
typedef struct nf_graph {
    uint64_t struct_size;
    const nf_array *weights; /* any number type; sparse: (edges), or NULL if each weighs 1 */
    const nf_array *offsets; /* (n + 1), int32 or int64, rising from 0 */
    const nf_array *targets; /* (edges), int32 or int64: the node that each edge enters */
} nf_graph;
#define NF_GRAPH_INIT                                                                              \
    { sizeof(nf_graph), NULL, NULL, NULL }

typedef enum nf_paths_method {
    NF_PATHS_AUTO = 0,           /* the fastest, by a cost model */
    NF_PATHS_FLOYD_WARSHALL = 1, /* n^3 steps, on the CPU or the GPU */
    NF_PATHS_DIJKSTRA = 2,       /* a search from each source, always on the CPU */
    /* What NF_PATHS_DIJKSTRA can turn into. A summary reports them; an option cannot ask. */
    NF_PATHS_BREADTH_FIRST = 3, /* when all edges weigh the same */
    NF_PATHS_JOHNSON = 4,       /* when some weigh less than 0 */
    /* A contraction hierarchy, for graphs like roads, on the CPU. Searches stand in where it cannot
     * serve. */
    NF_PATHS_HIERARCHY = 5
} nf_paths_method;

/* "auto", "floyd-warshall", "dijkstra", "breadth-first", "johnson" or "hierarchy"; NULL for any
 * other value. */
NF_API const char *nf_paths_method_name(int32_t method);

/* In a dense graph a zero off the diagonal could be an edge or none, so it is refused unless
 * `missing` is given: 0 for no edge, any other value for real zero weights. */
typedef struct nf_paths_options {
    uint64_t struct_size;
    const nf_array *sources; /* (rows) nodes, int32 or int64, in any order; NULL for all n */
    double missing;          /* for dense graphs; compared in the type of the weights */
    int32_t has_missing;
    int32_t directed;        /* if 0, an edge leads both ways, and the lighter direction counts */
    int32_t unweighted;      /* count edges in place of adding weights */
    int32_t method;          /* nf_paths_method */
    const nf_array *targets; /* (columns) nodes, like the sources */
    double max_distance; /* inclusive; a longer path counts as none. No weight may be negative */
    int32_t has_max_distance;
    int32_t reserved; /* 0 */
} nf_paths_options;
#define NF_PATHS_OPTIONS_INIT                                                                      \
    { sizeof(nf_paths_options), NULL, 0.0, 0, 1, 0, NF_PATHS_AUTO, NULL, 0.0, 0, 0 }

typedef struct nf_paths_summary {
    uint64_t struct_size;
    int64_t edges;      /* as stored, without self-loops: parallel and opposite ones each count */
    int64_t cycle_node; /* a node on the negative cycle that failed the call, or NF_NO_NODE */
    int64_t method;     /* the nf_paths_method that ran */
} nf_paths_summary;
#define NF_PATHS_SUMMARY_INIT                                                                      \
    { sizeof(nf_paths_summary), 0, NF_NO_NODE, NF_PATHS_AUTO }

/* The length of the shortest path from each source to each target, or infinity if there is none
 * (Floyd, 1962; Dijkstra, 1959; Johnson, 1977). `distances` has shape (rows, columns) and the
 * working type, which is float64 without weights. It may not overlap the graph.
 *
 * `predecessors` is int32 (rows, n), whatever the targets, or NULL: the node before each on its
 * path. Each row is a tree, also with edges and cycles of weight 0. `summary` may be NULL, and is
 * also filled on failure.
 *
 * A negative cycle anywhere in the graph is an NF_ERROR_VALUE; in an undirected graph, so is any
 * negative edge. With whole weights whose sums the working type holds, distances have the same bits
 * by every method and on every device. Otherwise they are equal to rounding, and have the same bits
 * for one method and device on every run and thread count. */
NF_API nf_status nf_shortest_paths(nf_context *context, const nf_graph *graph,
                                   const nf_paths_options *options, const nf_array *distances,
                                   const nf_array *predecessors, nf_paths_summary *summary);

/* The path from `source` to `target`, given the source's row of predecessors, int32 (n), on the
 * host or a GPU. The result holds "nodes", int64, with both ends; it is empty if there is no
 * path. */
NF_API nf_status nf_route(nf_context *context, const nf_array *predecessors, int64_t source,
                          int64_t target, nf_result **result);

#ifdef __cplusplus
}
#endif

#endif
