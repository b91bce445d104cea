/* One call of nf_shortest_paths, and its parts. */
#ifndef NF_JOBS_PATHS_JOB_H
#define NF_JOBS_PATHS_JOB_H

#include <float.h>

#include "jobs/paths/ops.h"

typedef struct nf_paths_job {
    nf_paths_graph graph;
    nf_survey survey;
    int32_t *sources, *targets; /* on the host; NULL for all nodes in order */
    int64_t rows, columns;
    double limit; /* of a distance, or infinity */
    nf_paths_method asked;
    const nf_array *distances, *predecessors; /* the second may be NULL */
    nf_paths_summary summary;
} nf_paths_job;

/* Where a method writes, on the device that computes. */
typedef struct nf_paths_rows {
    void *distances;
    int32_t *predecessors; /* or NULL */
} nf_paths_rows;

static inline int32_t nf_source_of_row(const nf_paths_job *job, int64_t row) {
    return job->sources ? job->sources[row] : (int32_t)row;
}

/* Only a search rounds so that no node within the limit has a predecessor beyond it. */
static inline bool nf_paths_needs_search(const nf_paths_job *job) {
    return job->predecessors && job->limit < INFINITY;
}

/* Sets the summary's method and the context's device. On entry the device is the GPU if the caller
 * chose it or has arrays there. */
nf_status nf_paths_plan(nf_context *context, nf_paths_job *job);

/* Whether the searches over so many nodes run in batches. */
bool nf_paths_in_batches(const nf_paths_job *job, int64_t nodes);

/* Whether the graph is sparse enough, and the sources many enough, to try a hierarchy. */
bool nf_paths_may_contract(const nf_paths_job *job);

/* How long one core takes: for the searches over a graph of that size; for those with the making of
 * the job's lists; and for sweeps over a hierarchy with that core and so many downward edges. */
double nf_paths_trees_seconds(const nf_paths_job *job, int64_t nodes, int64_t edges);
double nf_paths_search_seconds(const nf_paths_job *job);
double nf_paths_hierarchy_seconds(const nf_paths_job *job, int64_t core_nodes, int64_t core_edges,
                                  int64_t down_edges);

/* As in nf_tracing. */
static inline double nf_paths_allowance(const nf_paths_job *job) {
    return job->survey.whole ? 0 : 2 * (job->graph.dtype == NF_FLOAT32 ? FLT_EPSILON : DBL_EPSILON);
}

/* How long Floyd-Warshall's relaxations take one core. */
double nf_paths_relaxing_seconds(const nf_context *context, nf_dtype dtype, double relaxations);

/* Floyd-Warshall, or a search from each source. The first fills all n x n distances, whatever the
 * sources, targets and limit. */
nf_status nf_paths_by_matrix(nf_context *context, nf_paths_job *job, nf_paths_rows rows);
nf_status nf_paths_by_search(nf_context *context, nf_paths_job *job, nf_paths_rows rows);

#endif
