/* The CPU's operations; jobs/paths/ops.h describes them. */
#ifndef NF_JOBS_PATHS_CPU_OPS_H
#define NF_JOBS_PATHS_CPU_OPS_H

#include "jobs/paths/ops.h"

nf_status nf_paths_cpu_survey(nf_context *context, const nf_paths_graph *graph, nf_survey *survey);
nf_status nf_paths_cpu_load(nf_context *context, const nf_paths_graph *graph,
                            nf_paths_matrix *matrix);
nf_status nf_paths_cpu_close(nf_context *context, const nf_paths_matrix *matrix,
                             int64_t *cycle_node);
nf_status nf_paths_cpu_trace(nf_context *context, const nf_paths_graph *graph,
                             const nf_paths_matrix *matrix, const nf_tracing *tracing,
                             int32_t *predecessors, bool *complete);

/* Copies the upper triangle to the lower. */
nf_status nf_paths_cpu_mirror(nf_context *context, const nf_paths_matrix *matrix);

#endif
