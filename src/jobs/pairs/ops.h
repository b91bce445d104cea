/* A similarity join: which pairs nf_pairs keeps, and compacting them on the GPU. */
#ifndef NF_JOBS_PAIRS_OPS_H
#define NF_JOBS_PAIRS_OPS_H

#include "engines/topk/topk.h"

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

/* The k nearest of some rows, the first of which has this index. */
typedef struct nf_listed_pairs {
    nf_topk_lists lists;
    int64_t first_index, rows;
} nf_listed_pairs;

/* A full list may lack pairs, so none is taken from it. */
NF_INLINE bool nf_list_is_full(const nf_topk_lists *lists, int64_t row) {
    return lists->indices[(row + 1) * lists->k - 1] != INT64_MAX;
}

/* As nf_join_keeps, for a place in a list that is not full. */
NF_INLINE bool nf_join_keeps_listed(const nf_join *join, const nf_listed_pairs *listed, int64_t row,
                                    int64_t place, nf_close_pair *pair) {
    const nf_topk_lists *lists = &listed->lists;
    const int64_t at = row * lists->k + place;
    if (lists->indices[at] == INT64_MAX) return false;
    pair->first = (uint32_t)(listed->first_index + row);
    pair->second = (uint32_t)lists->indices[at];
    pair->distance = nf_get_real(lists->distances, lists->dtype, at);
    return !join->self || pair->first < pair->second;
}

typedef struct nf_join_ops {
    /* Counts the pairs kept among distances `first` to `end - 1` of a block. Up to `room` of them
     * go to `pairs`, on the GPU, in any order. */
    nf_status (*compact)(nf_context *context, const nf_join *join, const nf_pair_block *block,
                         int64_t first, int64_t end, nf_close_pair *pairs, int64_t room,
                         int64_t *count);

    /* The same for lists, with room for all their places. `are_full` is on the host. */
    nf_status (*compact_lists)(nf_context *context, const nf_join *join,
                               const nf_listed_pairs *listed, nf_close_pair *pairs, int64_t *count,
                               bool *are_full);
} nf_join_ops;

NF_END_C

#endif
