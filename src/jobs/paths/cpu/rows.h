/* Moves between a batch's lanes, (n, NF_SOURCE_BATCH), and its rows of the result. Part of the SIMD
 * template trees.c. */
#ifndef NF_JOBS_PATHS_CPU_ROWS_H
#define NF_JOBS_PATHS_CPU_ROWS_H

#include "jobs/paths/cpu/lanes.h"
#include "jobs/paths/cpu/trees.h"

enum { VECTORS = NF_SOURCE_BATCH / NF_LANES };
#define EACH_VECTOR(v) NF_UNROLL for (int(v) = 0; (v) < VECTORS; (v)++)

/* The least label that is past the limit. A search starts all labels there, and so never crosses
 * it. */
static nf_real ceiling_of(const nf_tree_workspace *workspace) {
    const nf_real near = (nf_real)workspace->wanted.limit;
    return near > workspace->wanted.limit ? near
                                          : NF_BY_PRECISION(nextafterf, nextafter)(near, INFINITY);
}

/* Column j takes the labels at places[j], or at j if there are no places. */
static void labels_to_rows(const nf_tree_workspace *workspace, const int32_t *places,
                           const nf_tree *trees, int count) {
    const nf_real *labels = workspace->labels;
    const nf_real ceiling = ceiling_of(workspace);
    const nf_vec ceilings = nf_vec_splat(ceiling), infinity = nf_vec_splat(NF_REAL_INFINITY);
    const int64_t columns = workspace->wanted.columns;
    nf_real *rows[NF_SOURCE_BATCH];
    for (int lane = 0; lane < count; lane++) rows[lane] = trees[lane].distances;
    int64_t column = 0;
    for (; column + NF_LANES <= columns; column += NF_LANES) {
        const nf_real *from[NF_LANES];
        NF_UNROLL for (int at = 0; at < NF_LANES; at++) {
            from[at] = labels + (places ? places[column + at] : column + at) * NF_SOURCE_BATCH;
        }
        NF_UNROLL for (int first = 0; first < NF_SOURCE_BATCH; first += NF_TRANSPOSE_RUN) {
            nf_vec turned[NF_TRANSPOSE_RUN];
            nf_vec_transpose(from, first, turned);
            NF_UNROLL for (int at = 0; at < NF_TRANSPOSE_RUN; at++) {
                if (first + at < count)
                    nf_vec_store(rows[first + at] + column,
                                 nf_vec_select(turned[at] < ceilings, turned[at], infinity));
            }
        }
    }
    for (; column < columns; column++) {
        const nf_real *from = labels + (places ? places[column] : column) * NF_SOURCE_BATCH;
        for (int lane = 0; lane < count; lane++)
            rows[lane][column] = from[lane] < ceiling ? from[lane] : NF_REAL_INFINITY;
    }
}

/* These two go in blocks of nodes that stay in the L1 cache. */
enum { BLOCK_NODES = 64 };

static void parents_to_rows(const nf_tree_workspace *workspace, const nf_tree *trees, int count,
                            int64_t n) {
    const nf_real_bits *parents = workspace->parents;
    for (int64_t first = 0; parents && first < n; first += BLOCK_NODES) {
        const int64_t end = nf_min(n, first + BLOCK_NODES);
        for (int lane = 0; lane < count; lane++) {
            int32_t *predecessors = trees[lane].predecessors;
            for (int64_t node = first; node < end; node++)
                predecessors[node] = (int32_t)parents[node * NF_SOURCE_BATCH + lane];
        }
    }
}

/* Spare lanes repeat the last tree. */
static void rows_to_labels(const nf_tree_workspace *workspace, const nf_tree *trees, int count,
                           int64_t n) {
    nf_real *labels = workspace->labels;
    for (int64_t first = 0; first < n; first += BLOCK_NODES) {
        for (int lane = 0; lane < NF_SOURCE_BATCH; lane++) {
            const nf_real *distances = trees[nf_min(lane, count - 1)].distances;
            for (int64_t node = first; node < nf_min(n, first + BLOCK_NODES); node++)
                labels[node * NF_SOURCE_BATCH + lane] = distances[node];
        }
    }
}

#endif
