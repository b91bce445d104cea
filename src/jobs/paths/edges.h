/* A graph as adjacency lists (CSR) in the working type. */
#ifndef NF_JOBS_PATHS_EDGES_H
#define NF_JOBS_PATHS_EDGES_H

#include "jobs/paths/ops.h"

NF_BEGIN_C

/* Node i's list runs from offsets[i] up to offsets[i + 1]. */
typedef struct nf_edges {
    int64_t n;
    nf_dtype dtype;
    int64_t *offsets;
    int32_t *nodes; /* the other ends */
    void *weights;  /* may be NULL if the graph is unweighted */
} nf_edges;

static inline double nf_weight_at(const nf_edges *edges, int64_t at) {
    return edges->weights ? nf_get_real(edges->weights, edges->dtype, at) : 1;
}

/* On the host, in the current scope: the edges out of each node, both ways if the graph is
 * undirected. Given the (n, n) `distances`, only those that `tracing` keeps, and no self-loops.
 * Without them, the lists may be the graph's own arrays. */
nf_status nf_edges_of_graph(nf_context *context, const nf_paths_graph *graph, const void *distances,
                            const nf_tracing *tracing, nf_edges *edges);

/* For the lists of an undirected graph. Parallel edges do no harm, but one that stores both
 * directions would have each edge twice. */
nf_status nf_edges_merge_parallel(nf_context *context, const nf_edges *edges);

/* The edges into each node. */
nf_status nf_edges_reverse(nf_context *context, const nf_edges *edges, nf_edges *reversed);

/* A node from which following `parents` leads back to it, or NF_NO_NODE. `walks` is scratch. */
int64_t nf_node_on_cycle(const int32_t *parents, int64_t n, int32_t *walks);

NF_END_C

#endif
