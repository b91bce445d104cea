/* A sweep of one-sided block Jacobi: every two blocks of NF_BLOCK rows are rotated once (rotate.h),
 * in round-robin order. */
#include "engines/linalg/cpu/ops.h"

/* A task is one pair of one round. It waits only for the two that had its blocks before. */
typedef struct sweep_job {
    nf_context *context;
    const nf_sweep *sweep;
    const nf_linalg_kernels *kernels;
    double (*own)[NF_BLOCK * NF_BLOCK];
    int *rounds_done; /* by block; atomic */
    int blocks;
    bool rotated; /* atomic */
} sweep_job;

static nf_status rotate_pair(void *argument, int64_t task, int worker) {
    sweep_job *job = argument;
    const nf_sweep *sweep = job->sweep;
    const int round = (int)(task / (job->blocks / 2));
    const nf_block_pair met = nf_pair_of(job->blocks, round, (int)(task % (job->blocks / 2)));
    const int blocks[] = {met.low, met.high};
    nf_pair pair = {.length = sweep->rows.columns,
                    .tolerance = sweep->tolerance,
                    .round = round,
                    .neighbors = met.high == met.low + 1};
    for (int side = 0; side < 2; side++) {
        for (int64_t turn = 0;
             __atomic_load_n(&job->rounds_done[blocks[side]], __ATOMIC_ACQUIRE) < round; turn++) {
            NF_TRY(nf_progress_add(job->context, worker, 0));
            nf_relax(turn);
        }
        pair.own[side] = job->own[blocks[side]];
        for (int at = 0; at < NF_BLOCK; at++)
            pair.rows[side * NF_BLOCK + at] =
                nf_matrix_row(&sweep->rows, sweep->order[blocks[side] * NF_BLOCK + at]);
    }
    if (job->kernels->rotate(&pair)) __atomic_store_n(&job->rotated, true, __ATOMIC_RELAXED);
    for (int side = 0; side < 2; side++)
        __atomic_store_n(&job->rounds_done[blocks[side]], round + 1, __ATOMIC_RELEASE);
    return NF_OK;
}

nf_status nf_cpu_sweep(nf_context *context, const nf_sweep *sweep) {
    sweep_job job = {.context = context,
                     .sweep = sweep,
                     .kernels = nf_kernels_of(context),
                     .blocks = (int)(sweep->rows.rows / NF_BLOCK)};
    const int64_t pairs = job.blocks / 2, tasks = pairs * (job.blocks - 1);
    const double terms = (double)tasks * NF_PAIR * NF_PAIR * (double)sweep->rows.columns;
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_alloc(context, NF_CPU, job.blocks, sizeof *job.own, "a sweep", &job.own));
    NF_TRY(nf_alloc_zeros(context, job.blocks, sizeof(int), "a sweep", &job.rounds_done));
    NF_TRY(nf_parallel_for(context, nf_workers_for(context, pairs, NF_SECONDS_PER_TERM * terms),
                           tasks, rotate_pair, &job));
    if (job.rotated) *sweep->latest = sweep->number;
    nf_scope_close(context, scope);
    return NF_OK;
}
