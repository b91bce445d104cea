/* The device operations of blocked Floyd-Warshall. The CPU and the CUDA module each fill this
 * table.
 *
 * A round takes a block K of pivots. With P = D[K, K]*, the block's closure (its own all-pairs
 * distances), it sets
 *     D = min(D, D[:, K] (P D[K, :])),
 * where products are min-plus. The two factors are copied out first, as panels, so the update is
 * one product without dependencies, in place, for any n. A symmetric matrix keeps only its upper
 * triangle until the end.
 *
 * Pivot k cannot lower a span of row i if D[i, k] plus the least of row k in those columns is no
 * less than the span's greatest cell. Rounding keeps order, so that holds for the rounded sums too,
 * and an update that prunes such pivots gives the same bits. It is slower for each pivot that it
 * keeps, so a sample of spans decides whether to prune.
 *
 * When pivot k's turn comes, D[k, k] is negative only if a negative cycle has k as its highest
 * node. That is how cycles are found and named. */
#ifndef NF_JOBS_PATHS_OPS_H
#define NF_JOBS_PATHS_OPS_H

#include "jobs/paths/survey.h"

NF_BEGIN_C

/* A round runs in 16-bit lanes if its panels hold only infinity and whole numbers from 0 to
 * NF_NARROW_MOST. Then no sum wraps, and a sum is finite if and only if it is below
 * NF_NARROW_INFINITY. */
enum { NF_NARROW_INFINITY = 0x7fff, NF_NARROW_MOST = NF_NARROW_INFINITY / 2 };

NF_INLINE bool nf_may_narrow(const nf_survey *survey) {
    return survey->whole && survey->lightest >= 0 && survey->lightest <= NF_NARROW_MOST;
}

typedef struct nf_paths_matrix {
    void *cells; /* (n, n) of the working type, on the device that computes */
    void *spare; /* as much again, for tracing on the GPU */
    int64_t n;
    nf_dtype dtype;
    bool symmetric; /* set by load */
    bool has_negative, may_narrow;
} nf_paths_matrix;

/* How predecessors follow from the distances d of one source.
 *
 * Only an edge that is itself a shortest path can be needed, which leaves few in most dense graphs.
 * Each node j first takes the edge (k, j) with the least d[k] + weight. Edges of weight 0, and
 * rounding, can make those a cycle. Then the row's tree is grown anew from the source, breadth
 * first, over the edges whose slack is within a tolerance. That starts at 0. When growth stalls, it
 * becomes NF_TOLERANCE_GROWTH times the least slack refused; as every shortest path to a node left
 * out holds a refused edge, it stays at the size of that path's rounding. */
typedef struct nf_tracing {
    /* An edge is kept if weight <= distance + margin (|weight| + margin_floor). */
    double margin, margin_floor;
    double allowance; /* the share of a distance that counts as no slack */
} nf_tracing;
enum { NF_TOLERANCE_GROWTH = 4 };

NF_INLINE bool nf_keeps_edge(const nf_tracing *tracing, double weight, double distance) {
    return weight < INFINITY &&
           weight <= distance + tracing->margin * (fabs(weight) + tracing->margin_floor);
}

NF_INLINE double nf_slack(double through_edge, double distance, double allowance) {
    return through_edge - distance - allowance * fabs(distance);
}

/* The wanted part of all n x n distances. All lie on the device that computes. */
typedef struct nf_picking {
    const void *cells;
    void *picked;                     /* (rows, columns); may be the cells, if all are wanted */
    const int32_t *sources, *targets; /* or NULL for all */
    int64_t n, rows, columns;
    nf_dtype dtype;
    double limit;
} nf_picking;

NF_INLINE void nf_pick_cell(const nf_picking *picking, int64_t row, int64_t column) {
    const int64_t from = picking->sources ? picking->sources[row] : row;
    const int64_t to = picking->targets ? picking->targets[column] : column;
    const double distance = nf_get_real(picking->cells, picking->dtype, from * picking->n + to);
    nf_set_real(picking->picked, picking->dtype, row * picking->columns + column,
                distance <= picking->limit ? distance : INFINITY);
}

/* The graph may lie on the host, and for the GPU's operations also on the GPU. */
typedef struct nf_paths_ops {
    /* The graph lies on the operations' own device. */
    nf_status (*survey)(nf_context *context, const nf_paths_graph *graph, nf_survey *survey);

    /* Fills the matrix with the lightest edges, infinity for none, and 0 on the diagonal. */
    nf_status (*load)(nf_context *context, const nf_paths_graph *graph, nf_paths_matrix *matrix);

    /* Turns weights into distances, or stops at a negative cycle and sets `*cycle_node`. It counts
     * its progress in pivots. */
    nf_status (*close)(nf_context *context, const nf_paths_matrix *matrix, int64_t *cycle_node);

    /* Fills the (n, n) predecessors, and counts its progress in rows. It clears `*complete` if the
     * edges kept did not reach every node that has a distance. */
    nf_status (*trace)(nf_context *context, const nf_paths_graph *graph,
                       const nf_paths_matrix *matrix, const nf_tracing *tracing,
                       int32_t *predecessors, bool *complete);

    nf_status (*pick)(nf_context *context, const nf_picking *picking);
} nf_paths_ops;

extern const nf_paths_ops nf_paths_cpu_ops;

NF_END_C

#endif
