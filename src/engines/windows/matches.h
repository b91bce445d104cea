/* Top-k with an exclusion zone: the measured windows that may yet be matches of one query, and the
 * greedy choice among them. */
#ifndef NF_ENGINES_WINDOWS_MATCHES_H
#define NF_ENGINES_WINDOWS_MATCHES_H

#include "engines/topk/topk.h"
#include "nearfar/search.h"

/* Moves to the front the first `most` of the sorted `matches` that lie more than `apart` from each
 * one taken before, and sets `*count` to their number. */
nf_status nf_take_greedily(nf_context *context, nf_ranked *matches, int64_t *count, int64_t most,
                           int64_t apart);

typedef struct nf_matches {
    int64_t k, exclusion;
    int64_t first;    /* nothing is known of the windows before this position */
    nf_ranked cutoff; /* no match comes after it */
    nf_ranked *held;  /* from malloc: it outlives the scopes of chunks */
    int64_t count, room;
    int64_t sorted; /* the first so many are in order of rank */
    int64_t count_when_pruned;
} nf_matches;

/* Keeps those within the cut-off. */
nf_status nf_matches_keep(nf_context *context, nf_matches *matches, int64_t first,
                          const int32_t *windows, const double *distances, int64_t count);

/* Lowers the cut-off as far as those held allow, and drops what lies beyond it. */
nf_status nf_matches_tighten(nf_context *context, nf_matches *matches);

/* Once every position before `frontier` was offered or dismissed: if many are held, drops some that
 * are sure to be excluded. */
void nf_matches_prune(nf_matches *matches, int64_t frontier);

/* Leaves the matches in `held`, best first. */
nf_status nf_matches_finish(nf_context *context, nf_matches *matches);

/* Adds what the queries hold to the result, as "offsets", "positions" and "distances". */
nf_status nf_matches_report(nf_context *context, const nf_matches *matches, int64_t queries,
                            nf_result *result);

#endif
