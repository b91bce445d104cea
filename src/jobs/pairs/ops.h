/* A similarity join: which pairs nf_pairs keeps, and compacting a measured block on the GPU. */
#ifndef NF_JOBS_PAIRS_OPS_H
#define NF_JOBS_PAIRS_OPS_H

#include "data/pairs.h"

NF_BEGIN_C

typedef struct nf_close_pair {
    uint32_t first, second;
    double distance;
} nf_close_pair;

typedef struct nf_join {
    double limit; /* a number of the working type */
    bool self;    /* only pairs i < j count */
} nf_join;

/* Whether the join keeps a pair of a measured block. If so, it is written to `pair`. */
NF_INLINE bool nf_join_keeps(const nf_join *join, const nf_pair_block *block, int64_t row,
                             int64_t column, nf_close_pair *pair) {
    if (block->upper && column <= row) return false;
    pair->distance =
        nf_get_real(block->distances, block->rows.dtype, row * block->columns.count + column);
    if (pair->distance > join->limit) return false;
    const int64_t i = nf_set_slot(&block->rows, row).index;
    const int64_t j = nf_set_slot(&block->columns, column).index;
    pair->first = (uint32_t)(block->mirrored ? nf_min(i, j) : i);
    pair->second = (uint32_t)(block->mirrored ? nf_max(i, j) : j);
    return !join->self || pair->first < pair->second;
}

typedef struct nf_join_ops {
    /* Counts the pairs kept among distances `first` to `end - 1` of a block. Up to `room` of them
     * go to `pairs`, on the GPU, in any order. */
    nf_status (*compact)(nf_context *context, const nf_join *join, const nf_pair_block *block,
                         int64_t first, int64_t end, nf_close_pair *pairs, int64_t room,
                         int64_t *count);
} nf_join_ops;

NF_END_C

#endif
