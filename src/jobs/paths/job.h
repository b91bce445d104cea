/* One call of nf_shortest_paths, and its parts. */
#ifndef NF_JOBS_PATHS_JOB_H
#define NF_JOBS_PATHS_JOB_H

#include "jobs/paths/ops.h"

typedef struct nf_paths_job {
    nf_paths_graph graph;
    nf_survey survey;
    int32_t *sources; /* on the host; NULL for all nodes in order */
    int64_t rows;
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

/* Sets the summary's method and the context's device. On entry the device is the GPU if the caller
 * chose it or has arrays there. */
nf_status nf_paths_plan(nf_context *context, nf_paths_job *job, nf_paths_method wanted);

/* Whether the searches run in batches; and how long they take one core. */
bool nf_paths_in_batches(const nf_paths_job *job);
double nf_paths_search_seconds(const nf_paths_job *job);

/* How long Floyd-Warshall's relaxations take one core. */
double nf_paths_relaxing_seconds(const nf_context *context, nf_dtype dtype, double relaxations);

/* Floyd-Warshall, or a search from each source. The first fills a row for every node, whatever the
 * sources. */
nf_status nf_paths_by_matrix(nf_context *context, nf_paths_job *job, nf_paths_rows rows);
nf_status nf_paths_by_search(nf_context *context, nf_paths_job *job, nf_paths_rows rows);

#endif
