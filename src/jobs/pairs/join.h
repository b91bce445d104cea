/* The ways to find the pairs of a block that is not yet measured. Progress counts pairs. */
#ifndef NF_JOBS_PAIRS_JOIN_H
#define NF_JOBS_PAIRS_JOIN_H

#include "engines/pairs/job.h"
#include "jobs/pairs/found.h"

/* Measures every pair, a piece at a time. */
nf_status nf_join_in_full(nf_found_pairs *found, const nf_pair_block *block);

/* The same for some rows, by their rising positions. */
nf_status nf_join_rows(nf_found_pairs *found, const nf_pair_block *block, const int64_t *rows,
                       int64_t count);

/* The share of the rows times the columns that is kept, in a random sample of about `pairs`. `hits`
 * is what that rests on. It counts no progress. */
nf_status nf_join_sample(const nf_found_pairs *found, const nf_pair_block *block, double pairs,
                         uint64_t seed, double *share, int64_t *hits);

/* By the pruned search for the k nearest, where few rows have k pairs. No slots in the rows. */
nf_status nf_join_by_lists(nf_found_pairs *found, const nf_pair_block *block, int64_t k);

/* By a k-d tree on the CPU, if that pays. No slots. */
nf_status nf_join_by_tree(nf_found_pairs *found, const nf_pair_block *block, bool *served);

static inline double nf_pairs_in(const nf_pair_block *block) {
    const double columns = (double)block->columns.count;
    return (double)block->rows.count * (block->upper ? (columns - 1) / 2 : columns);
}

#endif
