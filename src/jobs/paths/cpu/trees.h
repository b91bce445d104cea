/* The kernels that grow a tree of shortest paths from each source. */
#ifndef NF_JOBS_PATHS_CPU_TREES_H
#define NF_JOBS_PATHS_CPU_TREES_H

#include "core/isa.h"
#include "core/long_real.h"
#include "jobs/paths/cpu/heap.h"
#include "jobs/paths/edges.h"

/* A batch is this many sources, one per SIMD lane, on every instruction set. */
enum { NF_SOURCE_BATCH = 16 };

/* One source and its rows of the result. */
typedef struct nf_tree {
    int32_t source;
    void *distances;
    int32_t *predecessors; /* or NULL */
} nf_tree;

/* What a breadth-first search knows of a node, as a bit for each source of the batch. */
typedef struct nf_reached {
    uint16_t ever, by_level[2]; /* this level and the next */
} nf_reached;

/* One worker's memory. Kernels that need no heap borrow its nodes and places as lists. */
typedef struct nf_tree_workspace {
    nf_context *context;
    int worker;
    nf_heap heap;
    void *labels,
        *parents; /* for batches: (n, NF_SOURCE_BATCH), both as wide as the working type */
    nf_reached *reached;
} nf_tree_workspace;

/* `lanes` is how many of `labels` and `parents` are needed. */
nf_status nf_tree_workspaces(nf_context *context, const nf_edges *edges, int workers, int lanes,
                             nf_tree_workspace **workspaces);

/* All stop early once the call is cancelled, which is the only way for them to fail. */
typedef struct nf_tree_kernels {
    /* For edges that all have that weight. */
    nf_status (*breadth_first)(const nf_edges *out, double weight, nf_tree tree,
                               nf_tree_workspace *workspace);

    /* With `potentials`, edges may be negative: nodes settle by distance minus potential. */
    nf_status (*dijkstra)(const nf_edges *out, const nf_long_real *potentials, nf_tree tree,
                          nf_tree_workspace *workspace);

    /* The same distances for `count` trees at once, without potentials. */
    nf_status (*breadth_first_batch)(const nf_edges *out, double weight, const nf_tree *trees,
                                     int count, nf_tree_workspace *workspace);
    nf_status (*dijkstra_batch)(const nf_edges *out, const nf_tree *trees, int count,
                                nf_tree_workspace *workspace);

    /* The two stages of nf_tracing, for trees that have their distances. The first returns a bit
     * for each tree that needs the second, which returns whether it reached every node. */
    unsigned (*choose_parents)(const nf_edges *in, const nf_tree *trees, int count,
                               nf_tree_workspace *workspace);
    bool (*regrow)(const nf_edges *out, nf_tree tree, double allowance,
                   nf_tree_workspace *workspace);
} nf_tree_kernels;

const nf_tree_kernels *nf_tree_kernels_for(nf_isa isa, nf_dtype dtype);

#endif
