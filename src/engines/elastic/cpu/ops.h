/* The CPU's steps, which src/engines/elastic/ops.h describes. */
#ifndef NF_ENGINES_ELASTIC_CPU_OPS_H
#define NF_ENGINES_ELASTIC_CPU_OPS_H

#include "engines/elastic/ops.h"

nf_status nf_dtw_cpu_measure(nf_context *context, const nf_dtw_block *block);
nf_status nf_dtw_cpu_place(nf_context *context, const nf_dtw_block *block,
                           const nf_dtw_matrix *matrix);
nf_status nf_dtw_cpu_merge(nf_context *context, const nf_dtw_block *block,
                           const nf_dtw_nearest *nearest);
bool nf_dtw_cpu_prefers_pruning(const nf_dtw_measure *measure, const nf_source *x,
                                const nf_source *y, int64_t k);
nf_status nf_dtw_cpu_prune(nf_context *context, const nf_dtw_block *block,
                           const nf_dtw_nearest *nearest);

/* Measures a block of any size straight into a matrix that is not condensed. Neither set may have
 * slots. The first touch of the matrix's pages then overlaps with the work of other threads. */
nf_status nf_dtw_cpu_measure_in_place(nf_context *context, const nf_dtw_block *block,
                                      const nf_dtw_matrix *matrix);

/* The rest of `place`, for such a block. Its distances point into the matrix. */
nf_status nf_dtw_cpu_mirror(nf_context *context, const nf_dtw_block *block,
                            const nf_dtw_matrix *matrix);

/* Whether a search is sure to take a tree, whose time hardly depends on the values. */
bool nf_dtw_cpu_has_sure_tree(const nf_dtw_measure *measure, const nf_source *x, const nf_source *y,
                              int64_t k);

/* A leap of about `wanted` with no factor in common with `count`, so that it reaches every place.
 */
static inline int64_t nf_leap_over(int64_t count, int64_t wanted) {
    for (int64_t leap = nf_max(1, wanted % count);; leap++) {
        int64_t a = leap, b = count;
        while (b > 0) {
            const int64_t rest = a % b;
            a = b;
            b = rest;
        }
        if (a == 1) return leap;
    }
}

/* A block of this size is still in the caches when it is placed or merged. */
enum { NF_CPU_BLOCK_PAIRS = 1 << 20 };

#endif
