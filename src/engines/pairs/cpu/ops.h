/* The CPU's operations, which src/engines/pairs/ops.h describes. */
#ifndef NF_ENGINES_PAIRS_CPU_OPS_H
#define NF_ENGINES_PAIRS_CPU_OPS_H

#include "engines/pairs/ops.h"

nf_status nf_pair_cpu_measure(nf_context *context, const nf_pair_block *block);

/* Measures a block of any size straight into a matrix that is not condensed. Neither set may have
 * slots. The first touch of the matrix's pages then overlaps with the work of other threads. */
nf_status nf_pair_cpu_measure_in_place(nf_context *context, const nf_pair_block *block,
                                       const nf_pair_matrix *matrix);

/* Whether a search is sure to take a tree, whose time hardly depends on the values. */
bool nf_pair_cpu_has_sure_tree(const nf_pair_measure *measure, const nf_source *x,
                               const nf_source *y, int64_t k);

/* rank.c: fills empty lists from a block of points that is not measured, and has all of Y. */
bool nf_pair_cpu_prefers_ranking(const nf_context *context, const nf_pair_measure *measure,
                                 const nf_source *x, const nf_source *y, int64_t k);
nf_status nf_pair_cpu_rank(nf_context *context, const nf_pair_block *block,
                           const nf_topk_lists *nearest);

#endif
