/* One round of contraction: what is left of a graph once an independent set of nodes is taken out.
 */
#ifndef NF_JOBS_PATHS_CPU_SHORTCUTS_H
#define NF_JOBS_PATHS_CPU_SHORTCUTS_H

#include "jobs/paths/graph.h"

typedef struct nf_round_arc {
    double weight;
    int32_t node; /* at the other end */
} nf_round_arc;

/* Lists that may leave gaps between them, so that threads can write them at once. */
typedef struct nf_arc_lists {
    int64_t n;
    int64_t *starts;
    int32_t *counts;
    nf_round_arc *arcs;
} nf_arc_lists;

enum { NF_CONTRACTED = -1 };

/* A search for witnesses does not pass through a node with more edges than this. */
enum { NF_MOST_WITNESS_DEGREE = 128 };

typedef struct nf_round {
    nf_arc_lists graph;  /* before the round, and after it */
    nf_arc_lists merged; /* scratch, with as much room */
    int32_t *renumbered; /* by node: its number after the round, or NF_CONTRACTED */
    int32_t *survivors;  /* the inverse */
    int64_t survivor_count;
    int workers;
    double *scratch; /* `stride` zeros for each worker, at least one a node */
    int64_t stride;
} nf_round;

/* Replaces the graph. The lists need room for its edges and for every shortcut. */
nf_status nf_add_shortcuts(nf_context *context, nf_round *round, double seconds);

#endif
