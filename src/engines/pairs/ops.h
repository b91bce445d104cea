/* The operations behind nf_dtw, nf_distances and nf_neighbors. The CPU and the CUDA module each
 * fill this table. An operation frees its scratch before it returns. */
#ifndef NF_ENGINES_PAIRS_OPS_H
#define NF_ENGINES_PAIRS_OPS_H

#include "engines/pairs/measure.h"
#include "engines/topk/topk.h"

NF_BEGIN_C

typedef struct nf_pair_ops {
    /* Fills block->distances, root taken. It may count progress, in pairs. */
    nf_status (*measure)(nf_context *context, const nf_pair_block *block);

    /* Whether `prune` should serve in place of `measure` and top-k's `merge`. It then gets blocks
     * of any size, never mirrored and without distances, and leaves the lists as those two would.
     * If it gives up, it lowers `*served` to the number of rows that are done.
     */
    bool (*prefers_pruning)(const nf_context *context, const nf_pair_measure *measure,
                            const nf_source *x, const nf_source *y, int64_t k);
    nf_status (*prune)(nf_context *context, const nf_pair_block *block,
                       const nf_topk_lists *nearest, int64_t *served);
} nf_pair_ops;

extern const nf_pair_ops nf_pair_cpu_ops;

NF_END_C

#endif
