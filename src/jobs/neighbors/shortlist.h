/* A few queries against many vectors, in one read of those. */
#ifndef NF_JOBS_NEIGHBORS_SHORTLIST_H
#define NF_JOBS_NEIGHBORS_SHORTLIST_H

#include "engines/pairs/job.h"

/* Gives what nf_offer_pairs would, or leaves the search not `done`: if it is of another kind, if
 * too many rows may be neighbours, or if the values need their checks. */
nf_status nf_search_shortlist(nf_context *context, const nf_pair_job *job, const nf_array *indices,
                              const nf_array *distances, bool *done);

#endif
