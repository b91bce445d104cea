/* A contraction hierarchy (Geisberger, Sanders, Schultes and Delling, 2008) with a core.
 *
 * Contracting a node takes it out of the graph, and adds shortcuts that keep the distances between
 * the others. The nodes that are left form the core. Every distance is then the length of a path
 * that climbs to nodes which were contracted ever later, crosses the core, and descends again.
 *
 * Nodes are renumbered as slots: the core first, and then from the last contracted to the first. */
#ifndef NF_JOBS_PATHS_CPU_HIERARCHY_H
#define NF_JOBS_PATHS_CPU_HIERARCHY_H

#include "jobs/paths/edges.h"
#include "jobs/paths/job.h"

typedef struct nf_hierarchy {
    nf_edges core;     /* within the core */
    nf_edges up, down; /* by slot: the edges to lower slots, and those from them */
    int32_t *slots;    /* by node */

    int32_t *column_slots; /* by column of the result */
    int32_t *swept; /* in rising order, the slots outside the core that those columns depend on */
    int64_t swept_count;
} nf_hierarchy;

/* Contracts for as long as that shortens the job, in the current scope. No weight is negative.
 * Leaves `slots` NULL if nothing is gained, or memory is short. If `insists`, it goes on while the
 * graph stays sparse. The result does not depend on the threads. */
nf_status nf_contract(nf_context *context, const nf_paths_job *job, const nf_edges *out,
                      bool insists, nf_hierarchy *hierarchy);

#endif
