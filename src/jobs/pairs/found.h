/* The pairs found so far, on the host and in no order. Threads add to them at once, and they
 * outlive the scopes of a run, so their chunks do not come from nf_alloc. */
#ifndef NF_JOBS_PAIRS_FOUND_H
#define NF_JOBS_PAIRS_FOUND_H

#include "jobs/pairs/ops.h"

typedef struct nf_pair_chunk {
    struct nf_pair_chunk *next;
    int64_t count, room;
    nf_close_pair pairs[];
} nf_pair_chunk;

/* One worker's, in the order of their filling. */
typedef struct nf_pair_chain {
    _Alignas(64) nf_pair_chunk *first;
    nf_pair_chunk *last;
} nf_pair_chain;

typedef struct nf_found_pairs {
    nf_context *context;
    nf_join join;
    nf_pair_chain *chains; /* one for each thread of the call */
    int64_t filled;        /* pairs in full chunks; atomic */
    double most;           /* that fit in memory */
    bool is_limited;       /* by the memory limit, and not by what is free */
} nf_found_pairs;

/* In the current scope. `possible` pairs exist. Always call nf_found_free afterwards. */
nf_status nf_found_open(nf_context *context, nf_join join, nf_dtype dtype, double possible,
                        nf_found_pairs *found);

/* Drops the pairs. More may then be added. */
void nf_found_free(nf_found_pairs *found);

int64_t nf_found_count(const nf_found_pairs *found);

/* Fails, as `count` pairs do not fit. `qualifier` is such as "about". */
nf_status nf_found_refuse(const nf_found_pairs *found, const char *qualifier, double count);

/* Starts a chunk with room for `least` or more; NULL after a failure, which is for memory. */
nf_pair_chunk *nf_found_grow(nf_found_pairs *found, int worker, int64_t least);

/* Adds `count` pairs, for the caller to write; or fails likewise. */
static inline nf_close_pair *nf_found_extend(nf_found_pairs *found, int worker, int64_t count) {
    nf_pair_chunk *chunk = found->chains[worker].last;
    if (!chunk || chunk->count + count > chunk->room) chunk = nf_found_grow(found, worker, count);
    if (!chunk) return NULL;
    chunk->count += count;
    return chunk->pairs + chunk->count - count;
}

static inline nf_status nf_found_add(nf_found_pairs *found, int worker, nf_close_pair pair) {
    nf_close_pair *place = nf_found_extend(found, worker, 1);
    if (place) *place = pair;
    return place ? NF_OK : NF_ERROR_MEMORY;
}

/* Adds pairs that lie on the GPU. */
nf_status nf_found_download(nf_found_pairs *found, const nf_close_pair *pairs, int64_t count);

/* Adds "first", "second" and "distances" to the result, sorted. `rows` bounds the first indices. */
nf_status nf_found_sort(nf_found_pairs *found, int64_t rows, nf_dtype dtype, nf_result *result);

#endif
