/* Two ways to dismiss windows without measuring them, when many survive the cut-off. Both raise the
 * chunk's bounds, and serve Euclidean distances only. */
#ifndef NF_JOBS_SEARCH_NEAR_TIES_H
#define NF_JOBS_SEARCH_NEAR_TIES_H

#include "jobs/search/verify.h"

/* Filters again in float64, which tells near ties apart. */
nf_status nf_refilter_float64(nf_context *context, const nf_verifier *job);

/* Exclusion pruning: a window that is better than all in its exclusion zone is sure to be a match.
 * Offers those, and gives the rest of their zones an infinite bound. */
nf_status nf_prune_exclusions(nf_context *context, const nf_verifier *job, const nf_pages *pages,
                              const nf_page_summary *summaries);

/* Estimated times, to choose between those and measuring. `open` windows lie in pages that get past
 * the cut-off. */
double nf_seconds_to_measure(nf_context *context, const nf_verifier *job, double windows);
double nf_seconds_to_refilter(nf_context *context, const nf_verifier *job);
double nf_seconds_to_prune(const nf_context *context, const nf_verifier *job, double open);

#endif
