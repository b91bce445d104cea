/* Two ways to thin out a crowd of windows that get past the cut-off, without measuring them all.
 * Both raise the chunk's bounds, and serve Euclidean distances only. */
#ifndef NF_JOBS_SEARCH_NEAR_TIES_H
#define NF_JOBS_SEARCH_NEAR_TIES_H

#include "jobs/search/verify.h"

/* Filters again in float64, which tells near ties apart. */
nf_status nf_sharpen_bounds(nf_context *context, const nf_sifting *it);

/* Offers windows that are better than all within the exclusion, and so sure to be matches. Those
 * that they bar get an infinite bound. */
nf_status nf_claim_matches(nf_context *context, const nf_sifting *it, const nf_pages *pages,
                           const nf_page_summary *summaries);

/* Rough times, to choose between those and measuring. `open` windows lie in pages that get past
 * the cut-off. */
double nf_seconds_to_measure(nf_context *context, const nf_sifting *it, double windows);
double nf_seconds_to_sharpen(nf_context *context, const nf_sifting *it);
double nf_seconds_to_claim(const nf_context *context, const nf_sifting *it, double open);

#endif
