/* L1 and L2 distances between points of `width` elements: directly, or for neighbours by a k-d tree
 * in few dimensions and a GEMM filter in many. Untyped buffers hold reals of the working type. */
#ifndef NF_ENGINES_NEAREST_CPU_KERNELS_H
#define NF_ENGINES_NEAREST_CPU_KERNELS_H

#include "core/pace.h"
#include "data/group.h"
#include "engines/nearest/cpu/tree.h"
#include "engines/nearest/margins.h"
#include "engines/topk/topk.h"

/* A stride of about `wanted` with no factor in common with `count`, so that it reaches every place.
 */
static inline int64_t nf_coprime_stride(int64_t count, int64_t wanted) {
    for (int64_t stride = nf_max(1, wanted % count);; stride++) {
        int64_t a = stride, b = count;
        while (b > 0) {
            const int64_t rest = a % b;
            a = b;
            b = rest;
        }
        if (a == 1) return stride;
    }
}

/* ---- Directly (direct.c) ---- */

enum { NF_MOST_DIAGONALS = 128, NF_MOST_RANKED = 64 };

/* Each of `many` against each of `group`, which need not be packed. All have one length. */
typedef struct nf_diagonal_tile {
    const nf_pair_measure *measure;
    const void *const *many; /* values */
    int count;               /* of those; at most NF_MOST_DIAGONALS */
    const nf_group *group;
    void *distances;
    int64_t many_stride, lane_stride; /* in reals */
    double progress_per_pair;
} nf_diagonal_tile;

typedef struct nf_diagonal_kernels {
    int lanes;
    nf_status (*measure)(const nf_diagonal_tile *tile, nf_pace *pace);
    /* Writes only the least distance of each lane. */
    nf_status (*measure_least)(const nf_diagonal_tile *tile, nf_pace *pace);
    /* Fills the empty lists, of up to NF_MOST_RANKED, of a vector of rows from `first` on. The
     * block has all candidates, and no slots. Infinity takes no place. */
    nf_status (*rank)(const nf_pair_block *block, int64_t first, const nf_topk_lists *nearest,
                      nf_pace *pace);
} nf_diagonal_kernels;
const nf_diagonal_kernels *nf_diagonal_kernels_for(nf_isa isa, nf_dtype dtype);

/* ---- A k-d tree (tree_search.c, over tree.h) ---- */

bool nf_tree_may_pay(const nf_pair_measure *measure, int64_t queries, int64_t candidates,
                     int64_t width, int64_t k);

/* Serves the first rows of the block, and the others if that paid. Tells how many it served. */
nf_status nf_search_tree(nf_context *context, const nf_pair_block *block,
                         const nf_topk_lists *nearest, int64_t *served_rows);

/* Serves all rows by a tree of the columns, from nf_tree_build_at. */
nf_status nf_search_built_tree(nf_context *context, const nf_pair_block *block, void *tree,
                               const nf_topk_lists *nearest);

/* ---- A GEMM filter in float32 (neighbors.c, over gemm.h) ---- */

bool nf_gemm_filter_may_pay(const nf_pair_measure *measure, int64_t queries, int64_t candidates,
                            int64_t width, int64_t k);

/* copies.c: marks points, though not all, that follow `enough` copies of themselves, and so are no
 * one's neighbours. The marks are in the current scope, or NULL if copies are rare. */
nf_status nf_find_surplus(nf_context *context, const nf_series_set *points, int64_t enough,
                          bool **is_surplus);

/* Serves the columns of the block for as long as that pays, and tells how many. */
nf_status nf_gemm_filter(nf_context *context, const nf_pair_block *block,
                         const nf_topk_lists *nearest, int64_t *served_columns);

#endif
