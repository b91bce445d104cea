/* Top-k: the k nearest of what is offered, by distance and then by index. */
#ifndef NF_ENGINES_TOPK_TOPK_H
#define NF_ENGINES_TOPK_TOPK_H

#include "data/pairs.h"

NF_BEGIN_C

/* ---- Ranking, on the host (rank.c) ---- */

typedef struct nf_ranked {
    double distance;
    int64_t index;
} nf_ranked;

static inline bool nf_precedes(nf_ranked a, nf_ranked b) {
    return (a.distance < b.distance) | ((a.distance == b.distance) & (a.index < b.index));
}

/* Nearest first. It is slow if many are equal in both fields. */
void nf_sort_ranked(nf_ranked *items, int64_t count);

enum { NF_SCAN_WIDTH = 32 };

/* Whether any of NF_SCAN_WIDTH distances is within `limit`, in a form that compilers vectorise. */
static inline bool nf_any_within(const void *distances, nf_dtype dtype, int64_t first,
                                 double limit) {
    if (dtype == NF_FLOAT32) {
        const float *values = (const float *)distances + first, narrow = (float)limit;
        int32_t found = 0;
        for (int at = 0; at < NF_SCAN_WIDTH; at++) found |= -(values[at] <= narrow);
        return found != 0;
    }
    const double *values = (const double *)distances + first;
    bool found = false;
    for (int at = 0; at < NF_SCAN_WIDTH; at++) found |= values[at] <= limit;
    return found;
}

/* ---- Lists, on the device that computes (topk.c) ---- */

/* For each index of X, its k nearest so far, ordered by distance and then by index. Free places
 * hold infinity and INT64_MAX. */
typedef struct nf_topk_lists {
    void *distances;
    int64_t *indices;
    int64_t k;
    nf_dtype dtype;
    bool skip_self; /* a pair of equal indices does not count */
} nf_topk_lists;

/* Whether the block holds each of its pairs twice. */
static inline bool nf_is_symmetric_search(const nf_pair_block *block,
                                          const nf_topk_lists *nearest) {
    return nearest->skip_self && block->rows.first_index == block->columns.first_index &&
           block->rows.count == block->columns.count;
}

/* Empties the first `count` lists. */
nf_status nf_topk_clear(nf_context *context, const nf_topk_lists *lists, int64_t count);

/* `count` empty lists, in the current scope; and a copy of them on the host. */
nf_status nf_topk_open(nf_context *context, nf_dtype dtype, int64_t count, int64_t k,
                       nf_topk_lists *lists);
nf_status nf_topk_fetch(nf_context *context, const nf_topk_lists *lists, int64_t count,
                        int64_t *indices, void *distances);

/* Offers the rows of a contiguous matrix to the lists from `first` on. */
nf_status nf_topk_offer_rows(nf_context *context, const nf_topk_lists *lists, int64_t first,
                             int64_t rows, int64_t columns, void *distances);

/* These use only the sets' counts, indices and type, and not the block's measure. */
typedef struct nf_topk_ops {
    /* Copies a measured block to its places. An upper block also writes the diagonal's zeros. */
    nf_status (*place)(nf_context *context, const nf_pair_block *block,
                       const nf_pair_matrix *matrix);

    /* Offers a measured block's pairs to their lists. */
    nf_status (*merge)(nf_context *context, const nf_pair_block *block,
                       const nf_topk_lists *nearest);
} nf_topk_ops;

extern const nf_topk_ops nf_topk_cpu_ops;
const nf_topk_ops *nf_topk_ops_of(const nf_context *context);

/* The rest of the CPU's `place`, for a mirrored block whose distances point into the matrix. */
nf_status nf_mirror_block(nf_context *context, const nf_pair_block *block,
                          const nf_pair_matrix *matrix);

/* ---- A worker's view of one list on the host. Offers are merged in batches, so that a long list
 * is not shifted for each ---- */

typedef struct nf_topk {
    const nf_topk_lists *nearest;
    nf_ranked *batch;
    int64_t batch_size;

    int64_t query, waiting;
    nf_ranked kth; /* the list's last entry, as of the latest merge */
} nf_topk;

/* A batch size for `workers` workers, each offered up to `offers` candidates. */
int64_t nf_topk_batch_size(nf_context *context, int64_t k, int64_t offers, int workers);

/* Turns to the list of `query`. Nothing may be waiting. */
void nf_topk_begin(nf_topk *list, int64_t query);

/* Moves what is waiting to the list. */
void nf_topk_merge(nf_topk *list);

static inline void nf_topk_offer(nf_topk *list, nf_ranked candidate) {
    if (!nf_precedes(candidate, list->kth)) return;
    if (list->nearest->skip_self && candidate.index == list->query) return;
    list->batch[list->waiting++] = candidate;
    if (list->waiting == list->batch_size) nf_topk_merge(list);
}

NF_END_C

#endif
