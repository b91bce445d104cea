/* Finding the neighbours of a few queries without measuring every candidate. */
#ifndef NF_ENGINES_ELASTIC_CPU_CASCADE_H
#define NF_ENGINES_ELASTIC_CPU_CASCADE_H

#include "engines/elastic/cpu/evaluator.h"

/* A worker's state. Its evaluator must have room for every series. */
typedef struct nf_cascade {
    _Alignas(64) const nf_pair_block *block;
    const nf_bound_kernels *kernels;
    const nf_lane_kernels *dtw; /* to pack with, as a rule's lanes do */
    nf_evaluator *evaluator;
    nf_topk list;
    atomic_bool *locks; /* by position of the query, modulo NF_CASCADE_LOCKS */
    nf_margin margin;
    int64_t corner, largest_chunk;

    nf_group queries;
    int64_t first_query;
    nf_bounding bounding;
    void *ahead;
    char *bounds;         /* (queries, largest_chunk) reals */
    nf_ranked *survivors; /* bounds and positions */
} nf_cascade;

enum { NF_CASCADE_LOCKS = 256 };

/* Lays out the scratch of a cascade that has its block, evaluator and chunk, and returns its size.
 * `memory` may be NULL, to ask for that alone. */
int64_t nf_cascade_lay_out(nf_cascade *cascade, char *memory);

/* Offers the candidates from `first` up to `end` to up to a vector of queries. The work that it
 * takes is added to the evaluator's pace. */
nf_status nf_cascade_run(nf_cascade *cascade, int64_t first_query, int64_t queries, int64_t first,
                         int64_t end);

/* prune.c: serves the first rows of the block, and the others if that paid. Tells how many. */
nf_status nf_search_cascade(nf_context *context, const nf_pair_block *block,
                            const nf_topk_lists *nearest, bool is_symmetric, int64_t *served_rows);

#endif
