/* Finding the neighbours of a few queries without measuring every candidate. */
#ifndef NF_DTW_CPU_SIEVE_H
#define NF_DTW_CPU_SIEVE_H

#include "dtw/cpu/meter.h"
#include "dtw/cpu/shortlist.h"

/* A worker's state. Its meter must have room for every series. */
typedef struct nf_sieve {
    _Alignas(64) const nf_dtw_block *block;
    const nf_bound_kernels *kernels;
    nf_meter *meter;
    nf_shortlist list;
    atomic_bool *locks; /* by position of the query, modulo NF_SIEVE_LOCKS */
    nf_margin margin;
    int64_t corner, largest_chunk;

    nf_group queries;
    int64_t first_query;
    nf_bounding bounding;
    void *ahead;
    char *bounds;           /* (queries, largest_chunk) reals */
    nf_neighbor *survivors; /* bounds and positions; room for twice a chunk */
} nf_sieve;

enum { NF_SIEVE_LOCKS = 256 };

/* Lays out the scratch of a sieve that has its block, meter and chunk, and returns its size.
 * `memory` may be NULL, to ask for that alone. */
int64_t nf_sieve_lay_out(nf_sieve *sieve, char *memory);

/* Offers the candidates from `first` up to `end` to up to a vector of queries. The work that it
 * takes is added to the meter's pace. */
nf_status nf_sieve_run(nf_sieve *sieve, int64_t first_query, int64_t queries, int64_t first,
                       int64_t end);

#endif
