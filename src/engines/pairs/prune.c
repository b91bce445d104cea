/* Neighbours with pruning. Whether it pays depends on the values, so a device serves the rows that
 * it can, and the rest are measured in full. */
#include "engines/pairs/prune.h"

#include "engines/pairs/job.h"

nf_status nf_offer_sets(nf_context *context, const nf_pair_measure *measure,
                        const nf_series_set *rows, const nf_series_set *columns, bool upper,
                        const nf_topk_lists *nearest) {
    const nf_pair_block block = {measure, *rows, *columns, .mirrored = upper, .upper = upper};
    return nf_offer_measured(context, &block, nearest);
}

nf_status nf_prune_block(nf_context *context, const nf_pair_block *block,
                         const nf_topk_lists *nearest) {
    int64_t first = block->rows.count;
    NF_TRY(nf_pair_ops_of(context)->prune(context, block, nearest, &first));
    if (first == block->rows.count) return NF_OK;
    const nf_series_set rest = nf_set_slice(&block->rows, first, block->rows.count - first);
    if (!nf_is_symmetric_search(block, nearest))
        return nf_offer_sets(context, block->measure, &rest, &block->columns, false, nearest);
    NF_TRY(nf_offer_sets(context, block->measure, &rest, &rest, true, nearest));
    if (first == 0) return NF_OK;
    const nf_series_set served = nf_set_slice(&block->rows, 0, first);
    return nf_offer_sets(context, block->measure, &rest, &served, false, nearest);
}
