/* A large independent set of a graph. */
#ifndef NF_JOBS_SAMPLE_INDEPENDENT_H
#define NF_JOBS_SAMPLE_INDEPENDENT_H

#include "core/context.h"

typedef struct nf_adjacency {
    int64_t count;
    int64_t *offsets;     /* count + 1 */
    uint32_t *neighbours; /* each edge from both ends */
} nf_adjacency;

/* Sets `chosen` for a set to which no node can be added, unless it has `enough` nodes or more. The
 * nodes of `start` are in it, whatever their own edges. */
nf_status nf_find_independent_set(nf_context *context, const nf_adjacency *graph,
                                  const int64_t *start, int64_t start_count, int64_t enough,
                                  bool *chosen);

#endif
