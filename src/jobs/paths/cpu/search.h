/* What the searches need first. Both results lie in the current scope. */
#ifndef NF_JOBS_PATHS_CPU_SEARCH_H
#define NF_JOBS_PATHS_CPU_SEARCH_H

#include "core/long_real.h"
#include "jobs/paths/edges.h"
#include "jobs/paths/job.h"

/* Johnson's potentials p, with p[to] <= p[from] + weight for every edge. Fails on a negative
 * cycle. */
nf_status nf_find_potentials(nf_context *context, const nf_edges *out, nf_long_real **potentials,
                             int64_t *cycle_node);

/* The job's rows, in an order in which each NF_SOURCE_BATCH of them have sources near each
 * other. */
nf_status nf_order_for_batches(nf_context *context, const nf_paths_job *job, const nf_edges *out,
                               int64_t **order);

#endif
