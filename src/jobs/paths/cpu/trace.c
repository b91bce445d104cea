/* Predecessors from the distances d of Floyd-Warshall: that of j is the argmin over edges (k, j) of
 * d[k] + weight; see nf_tracing. A task takes a batch of rows of the row-major matrices. */
#include <stdatomic.h>

#include "core/memory.h"
#include "core/progress.h"
#include "core/threads.h"
#include "jobs/paths/cpu/ops.h"
#include "jobs/paths/cpu/trees.h"

typedef struct tracing_job {
    const nf_paths_matrix *matrix;
    int32_t *predecessors;
    double allowance;
    const nf_tree_kernels *kernels;
    nf_edges out, in;
    nf_tree_workspace *workspaces;
    atomic_bool incomplete;
} tracing_job;

static nf_status trace_batch(void *argument, int64_t batch, int worker) {
    tracing_job *job = argument;
    nf_tree_workspace *workspace = job->workspaces + worker;
    const int64_t n = job->matrix->n, real = (int64_t)nf_real_size(job->matrix->dtype);
    const int count = (int)nf_min(NF_SOURCE_BATCH, n - batch * NF_SOURCE_BATCH);
    nf_tree trees[NF_SOURCE_BATCH] = {{0}};
    for (int lane = 0; lane < count; lane++) {
        const int64_t row = batch * NF_SOURCE_BATCH + lane;
        trees[lane] = (nf_tree){(int32_t)row, (char *)job->matrix->cells + row * n * real,
                                job->predecessors + row * n};
    }
    if (!job->kernels->trace(&job->out, &job->in, trees, count, job->allowance, workspace))
        job->incomplete = true;
    return nf_progress_add(workspace->context, worker, count);
}

nf_status nf_paths_cpu_trace(nf_context *context, const nf_paths_graph *graph,
                             const nf_paths_matrix *matrix, const nf_tracing *tracing,
                             int32_t *predecessors, bool *complete) {
    const double seconds_per_edge = 0.5e-9;
    const nf_scope scope = nf_scope_open(context);
    const int64_t n = matrix->n, batches = nf_ceil_div(n, NF_SOURCE_BATCH);
    tracing_job job = {
        .matrix = matrix,
        .predecessors = predecessors,
        .allowance = tracing->allowance,
        .kernels = nf_tree_kernels_for(context->isa, matrix->dtype),
    };
    NF_TRY(nf_edges_of_graph(context, graph, matrix->cells, tracing, &job.out));
    if (!graph->directed) NF_TRY(nf_edges_merge_parallel(context, &job.out));
    job.in = job.out;
    if (!matrix->symmetric) NF_TRY(nf_edges_reverse(context, &job.out, &job.in));
    const double seconds = seconds_per_edge * (double)n * (double)(job.out.offsets[n] + 8 * n);
    const int workers = nf_workers_for(context, batches, seconds);
    NF_TRY(nf_tree_workspaces(context, &job.out, workers, 2, (nf_wanted){.columns = n},
                              &job.workspaces));
    NF_TRY(nf_parallel_for(context, workers, batches, trace_batch, &job));
    nf_scope_close(context, scope);
    *complete = !job.incomplete;
    return NF_OK;
}
