/* Offering pairs to their top-k lists, without measuring them all. */
#ifndef NF_ENGINES_PAIRS_PRUNE_H
#define NF_ENGINES_PAIRS_PRUNE_H

#include "engines/pairs/ops.h"

/* For a block of any size, where the ops prefer pruning. */
nf_status nf_prune_block(nf_context *context, const nf_pair_block *block,
                         const nf_topk_lists *nearest);

/* Measures them all after all. With `upper`, rows and columns are one set. */
nf_status nf_offer_sets(nf_context *context, const nf_pair_measure *measure,
                        const nf_series_set *rows, const nf_series_set *columns, bool upper,
                        const nf_topk_lists *nearest);

#endif
