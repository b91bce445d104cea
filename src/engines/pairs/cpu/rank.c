/* Many queries among a few points. Starting each list, and branches that cannot be foreseen, would
 * take most of the time. So a query takes a lane, and each distance passes down all lanes' lists.
 */
#include "core/threads.h"
#include "core/trace.h"
#include "engines/nearest/cpu/kernels.h"
#include "engines/pairs/cpu/ops.h"

typedef struct ranking {
    nf_context *context;
    const nf_diagonal_kernels *kernels;
    const nf_pair_block *block;
    const nf_topk_lists *nearest;
    int64_t rows_per_task;
} ranking;

bool nf_pair_cpu_prefers_ranking(const nf_context *context, const nf_pair_measure *measure,
                                 const nf_source *x, const nf_source *y, int64_t k) {
    enum { LEAST_QUERIES = 128, CHECKED = 256, MOST_VALUES = 1 << 21 };
    if (!nf_are_vectors(measure, x, y) || k > NF_MOST_RANKED) return false;
    if (context->plan_for_large_job) return y->count <= CHECKED;
    /* Among more points, the tree or the GEMM filter is faster. */
    const int64_t width = y->longest * y->channels;
    const int64_t lanes = nf_min(8, nf_diagonal_kernels_for(context->isa, measure->dtype)->lanes);
    return x->count >= LEAST_QUERIES && width <= MOST_VALUES / y->count &&
           y->count <= lanes * nf_min(32 * nf_max(2, width), 100 + 20 * nf_min(k, 16));
}

static nf_status rank_some(void *argument, int64_t task, int worker) {
    const ranking *job = argument;
    nf_pace pace = {.context = job->context, .worker = worker};
    const int64_t end = nf_min((task + 1) * job->rows_per_task, job->block->rows.count);
    for (int64_t first = task * job->rows_per_task; first < end; first += job->kernels->lanes)
        NF_TRY(job->kernels->rank(job->block, first, job->nearest, &pace));
    return nf_progress_add(job->context, worker, pace.progress);
}

nf_status nf_pair_cpu_rank(nf_context *context, const nf_pair_block *block,
                           const nf_topk_lists *nearest) {
    static const double TASK_SECONDS = 50e-6;
    const nf_pair_measure *measure = block->measure;
    const int64_t steps = block->columns.longest * measure->channels + 4 * nearest->k;
    const double row_seconds =
        nf_pair_core_seconds(context, measure, (double)((block->columns.count + 8) * steps));
    ranking job = {context, nf_diagonal_kernels_for(context->isa, measure->dtype), block, nearest,
                   nf_round_up(1 + (int64_t)(TASK_SECONDS / row_seconds), NF_MOST_LANES)};
    const int64_t tasks = nf_ceil_div(block->rows.count, job.rows_per_task);
    const int workers = nf_workers_for(context, tasks, row_seconds * (double)block->rows.count);
    nf_trace("lists in lanes", true);
    return nf_parallel_for(context, workers, tasks, rank_some, &job);
}
