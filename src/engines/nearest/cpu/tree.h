/* A k-d tree without pointers. The points are ordered so that aligned runs of them lie close
 * together. A node of level h holds a run of NF_TREE_FAN^(h + 1), as NF_TREE_FAN children. */
#ifndef NF_ENGINES_NEAREST_CPU_TREE_H
#define NF_ENGINES_NEAREST_CPU_TREE_H

#include "data/set.h"

enum { NF_TREE_FAN = 16, NF_MOST_TREE_LEVELS = 16 };

/* What building takes one core, for each point. */
static const double NF_TREE_SECONDS = 50e-9;

/* The last node of a level repeats its last child. */
typedef struct nf_tree_level {
    int64_t count; /* children: points, or boxes round the nodes of the level below */
    char *lower, *upper;
    int64_t *least_index; /* within each, to settle ties without a look inside */
} nf_tree_level;

typedef struct nf_kd_tree {
    nf_dtype dtype;
    int64_t width, node_bytes;
    nf_tree_level levels[NF_MOST_TREE_LEVELS];
    int height; /* the root is node 0 of level height - 1 */
} nf_kd_tree;

/* The memory for a tree of a set on the host, which has no slots. */
int64_t nf_tree_bytes(const nf_series_set *points);

/* Builds it in the current scope. */
nf_status nf_tree_build(nf_context *context, const nf_series_set *points, int workers,
                        nf_kd_tree *tree);

/* The same in aligned `memory`, which holds no pointers; and a view of a tree that lies there,
 * which needs only the shape and type of its points. */
nf_status nf_tree_build_at(nf_context *context, const nf_series_set *points, int workers,
                           void *memory, nf_kd_tree *tree);
void nf_tree_open(const nf_series_set *points, void *memory, nf_kd_tree *tree);

/* Builds it in such memory from a task of a parallel loop. */
nf_status nf_tree_build_in(nf_context *context, const nf_series_set *points, int worker,
                           void *memory, nf_kd_tree *tree);

/* The children of a node, as (width, NF_TREE_FAN) reals. Points have one array for both. */
typedef struct nf_boxes {
    const void *lower, *upper;
} nf_boxes;

static inline nf_boxes nf_tree_children(const nf_kd_tree *tree, const nf_tree_level *level,
                                        int64_t node) {
    return (nf_boxes){level->lower + node * tree->node_bytes,
                      level->upper + node * tree->node_bytes};
}

/* These take the sum from `query` to each box by the steps of the diagonal kernel. Rounding keeps
 * order, so no point in a box has a smaller sum. */
typedef struct nf_box_kernels {
    /* Writes the sums, unless all exceed `cutoff`. */
    bool (*measure)(bool absolute, int64_t width, const void *query, nf_boxes boxes, double cutoff,
                    double *sums);
    /* Writes them as reals, and returns a bit for each that is at most `cutoff`. */
    unsigned (*within)(bool absolute, int64_t width, const void *query, nf_boxes boxes,
                       double cutoff, void *sums);
    /* Writes the box round all of them, as (width) reals NF_TREE_FAN apart. */
    void (*enclose)(int64_t width, nf_boxes boxes, void *lower, void *upper);
} nf_box_kernels;
const nf_box_kernels *nf_box_kernels_for(nf_isa isa, nf_dtype dtype);

#endif
