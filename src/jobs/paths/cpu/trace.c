/* Predecessors from the distances of Floyd-Warshall, a bundle of rows at a time. */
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
    nf_tree_room *rooms;
    atomic_bool incomplete;
} tracing_job;

static nf_status trace_bundle(void *argument, int64_t bundle, int worker) {
    tracing_job *job = argument;
    nf_tree_room *room = job->rooms + worker;
    const int64_t n = job->matrix->n, real = (int64_t)nf_real_size(job->matrix->dtype);
    const int count = (int)nf_min(NF_BUNDLE, n - bundle * NF_BUNDLE);
    nf_tree trees[NF_BUNDLE] = {{0}};
    for (int lane = 0; lane < count; lane++) {
        const int64_t row = bundle * NF_BUNDLE + lane;
        trees[lane] = (nf_tree){(int32_t)row, (char *)job->matrix->cells + row * n * real,
                                job->predecessors + row * n};
    }
    const unsigned doubtful = job->kernels->choose_parents(&job->in, trees, count, room);
    for (int lane = 0; lane < count; lane++) {
        if (doubtful >> lane & 1 &&
            !job->kernels->regrow(&job->out, trees[lane], job->allowance, room))
            job->incomplete = true;
        NF_TRY(nf_progress_add(room->context, worker, 1));
    }
    return NF_OK;
}

nf_status nf_paths_cpu_trace(nf_context *context, const nf_paths_graph *graph,
                             const nf_paths_matrix *matrix, const nf_tracing *tracing,
                             int32_t *predecessors, bool *complete) {
    const double seconds_per_edge = 0.5e-9;
    const nf_scope scope = nf_scope_open(context);
    const int64_t n = matrix->n, bundles = nf_ceil_div(n, NF_BUNDLE);
    tracing_job job = {
        .matrix = matrix,
        .predecessors = predecessors,
        .allowance = tracing->allowance,
        .kernels = nf_tree_kernels_for(context->isa, matrix->dtype),
    };
    NF_TRY(nf_edges_of_graph(context, graph, matrix->cells, tracing, &job.out));
    job.in = job.out;
    if (!matrix->symmetric) NF_TRY(nf_edges_reverse(context, &job.out, &job.in));
    const double seconds = seconds_per_edge * (double)n * (double)(job.out.offsets[n] + 8 * n);
    const int workers = nf_workers_for(context, bundles, seconds);
    NF_TRY(nf_tree_rooms(context, &job.out, workers, 2, &job.rooms));
    NF_TRY(nf_parallel_for(context, workers, bundles, trace_bundle, &job));
    nf_scope_close(context, scope);
    *complete = !job.incomplete;
    return NF_OK;
}
