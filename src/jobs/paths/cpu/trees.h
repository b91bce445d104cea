/* The kernels that grow a tree of shortest paths from each source. */
#ifndef NF_JOBS_PATHS_CPU_TREES_H
#define NF_JOBS_PATHS_CPU_TREES_H

#include "core/isa.h"
#include "core/long_real.h"
#include "jobs/paths/cpu/heap.h"
#include "jobs/paths/cpu/hierarchy.h"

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

/* Which distances the caller wants. */
typedef struct nf_wanted {
    const int32_t *targets; /* by column; NULL for all nodes in order */
    const bool *is_target;  /* by node, or NULL likewise */
    int64_t columns, distinct_targets;
    double limit;         /* longer distances count as infinite */
    int64_t most_settled; /* a trial search stops there */
} nf_wanted;

/* One worker's memory. Kernels that need no heap borrow its nodes and places as lists. */
typedef struct nf_tree_workspace {
    nf_context *context;
    int worker;
    nf_wanted wanted;
    nf_heap heap;
    void *labels,
        *parents; /* for batches: (n, NF_SOURCE_BATCH), both as wide as the working type */
    nf_reached *reached;
    uint64_t *climbed; /* a bit for each slot of a hierarchy */

    /* For one source with targets. */
    void *row; /* the distances of all nodes */
    int32_t *touched;
    bool is_clean;   /* the row is infinite, and the heap's places are unset */
    int64_t settled; /* by the last search */
} nf_tree_workspace;

/* `lanes` is how many of `labels` and `parents` are needed. */
nf_status nf_tree_workspaces(nf_context *context, const nf_edges *edges, int workers, int lanes,
                             nf_wanted wanted, nf_tree_workspace **workspaces);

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

    nf_status (*sweep_batch)(const nf_hierarchy *hierarchy, const nf_tree *trees, int count,
                             nf_tree_workspace *workspace);

    /* Fills the predecessors of trees that have all their distances; see nf_tracing. Returns
     * whether the edges reached every node that has one. */
    bool (*trace)(const nf_edges *out, const nf_edges *in, const nf_tree *trees, int count,
                  double allowance, nf_tree_workspace *workspace);
} nf_tree_kernels;

const nf_tree_kernels *nf_tree_kernels_for(nf_isa isa, nf_dtype dtype);

#endif
