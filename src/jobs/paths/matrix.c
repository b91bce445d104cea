/* Floyd-Warshall on either device. */
#include <float.h>

#include "core/cuda_module.h"
#include "core/memory.h"
#include "core/progress.h"
#include "jobs/paths/job.h"

static nf_status trace(nf_context *context, const nf_paths_ops *ops, const nf_paths_job *job,
                       const nf_paths_matrix *matrix, int32_t *predecessors) {
    const double epsilon = matrix->dtype == NF_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
    nf_tracing tracing = {.allowance = nf_paths_allowance(job)};
    /* An edge that is dropped can be replaced by a path of lighter edges, unless weights are
     * negative: then rounding can make the edge seem longer than itself plus a cycle of weight
     * 0. */
    if (matrix->has_negative) {
        tracing.margin = 4 * (double)matrix->n * epsilon;
        tracing.margin_floor = -job->survey.lightest;
    }
    bool complete = true;
    nf_progress_start(context, "routes", (double)matrix->n);
    NF_TRY(ops->trace(context, &job->graph, matrix, &tracing, predecessors, &complete));
    if (complete) return NF_OK;
    tracing.margin = tracing.margin_floor = INFINITY;
    nf_progress_start(context, "routes", (double)matrix->n);
    return ops->trace(context, &job->graph, matrix, &tracing, predecessors, &complete);
}

nf_status nf_paths_by_matrix(nf_context *context, nf_paths_job *job, nf_paths_rows rows) {
    const nf_paths_ops *ops = context->device == NF_CUDA ? context->cuda->paths : &nf_paths_cpu_ops;
    nf_paths_matrix matrix = {
        .cells = rows.distances,
        .n = job->graph.n,
        .dtype = job->graph.dtype,
        .has_negative = job->survey.lightest < 0,
        .may_narrow = nf_may_narrow(&job->survey),
    };
    if (job->predecessors && context->device == NF_CUDA)
        NF_TRY(nf_alloc(context, NF_CUDA, matrix.n * matrix.n, nf_real_size(matrix.dtype),
                        "tracing the routes", &matrix.spare));

    int64_t cycle_node = NF_NO_NODE;
    nf_progress_start(context, "nodes", (double)matrix.n);
    NF_TRY(ops->load(context, &job->graph, &matrix));
    NF_TRY(ops->close(context, &matrix, &cycle_node));
    if (cycle_node != NF_NO_NODE)
        return nf_fail_negative_cycle(context, cycle_node, &job->summary.cycle_node);
    return job->predecessors ? trace(context, ops, job, &matrix, rows.predecessors) : NF_OK;
}
