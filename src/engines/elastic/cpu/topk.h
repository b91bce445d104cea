/* Offering candidates to one list of nearest neighbours. They are merged in batches, so that a
 * long list is not shifted for each. */
#ifndef NF_ENGINES_ELASTIC_CPU_TOPK_H
#define NF_ENGINES_ELASTIC_CPU_TOPK_H

#include "engines/elastic/ops.h"

typedef struct nf_neighbor {
    double distance;
    int64_t index;
} nf_neighbor;

typedef struct nf_topk {
    const nf_dtw_nearest *nearest;
    nf_dtype dtype;
    nf_neighbor *batch; /* room for twice `batch_size` */
    int64_t batch_size;

    int64_t query, waiting;
    nf_neighbor bar; /* the list's last entry, as of the latest merge */
} nf_topk;

static inline bool nf_is_nearer(nf_neighbor a, nf_neighbor b) {
    return (a.distance < b.distance) | ((a.distance == b.distance) & (a.index < b.index));
}

/* Nearest first. Returns whichever of the two buffers holds the result. */
const nf_neighbor *nf_sort_neighbors(nf_neighbor *from, nf_neighbor *to, int64_t count);

/* A batch size for `workers` shortlists, each offered up to `offers` candidates. */
int64_t nf_topk_batch_size(nf_context *context, int64_t k, int64_t offers, int workers);

/* Turns to the list of `query`. Nothing may be waiting. */
void nf_topk_begin(nf_topk *list, int64_t query);

/* Moves what is waiting to the list. */
void nf_topk_merge(nf_topk *list);

static inline void nf_topk_offer(nf_topk *list, nf_neighbor candidate) {
    if (!nf_is_nearer(candidate, list->bar)) return;
    if (list->nearest->skip_self && candidate.index == list->query) return;
    list->batch[list->waiting++] = candidate;
    if (list->waiting == list->batch_size) nf_topk_merge(list);
}

#endif
