/* Lists of nearest neighbours. */
#ifndef NF_ENGINES_PAIRS_NEIGHBORS_H
#define NF_ENGINES_PAIRS_NEIGHBORS_H

#include "engines/pairs/job.h"

/* Offers all pairs of the job to the lists. Unless they hold some already, they are emptied first.
 */
nf_status nf_offer_pairs(nf_context *context, nf_pair_job *job, bool holds_some,
                         const nf_array *indices, const nf_array *distances);

/* Offers the pairs of X and Y, or of X alone, to lists on the host, which may hold some already.
 * Lists beyond those of X are those of Y, whose series then number on from X's. An overflow stays
 * infinity. The lists' shapes are trusted. */
nf_status nf_improve_neighbors(nf_context *context, const nf_collection *X, const nf_collection *Y,
                               const nf_measure *measure, const nf_array *indices,
                               const nf_array *distances);

#endif
