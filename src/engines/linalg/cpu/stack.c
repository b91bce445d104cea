/* Shares a stack among the threads. */
#include "engines/linalg/cpu/ops.h"

typedef struct stack_job {
    const nf_linalg_kernels *kernels;
    const nf_stack *stack;
    char *scratch;
    int64_t scratch_bytes, per_task;
} stack_job;

static nf_status solve_part(void *argument, int64_t task, int worker) {
    const stack_job *job = argument;
    job->kernels->solve_stack(job->stack, task * job->per_task,
                              nf_min(job->stack->A.shape[0], (task + 1) * job->per_task),
                              job->scratch + worker * job->scratch_bytes);
    return NF_OK;
}

nf_status nf_cpu_solve_stack(nf_context *context, const nf_stack *stack) {
    enum { WIDEST = 8 }; /* lanes of a vector */
    const double task_seconds = 50e-6, seconds = nf_stack_core_seconds(&stack->A);
    const int64_t count = stack->A.shape[0];
    const nf_stack_layout layout = nf_layout_of_stack(stack);
    stack_job job = {
        .kernels = nf_kernels_of(context),
        .stack = stack,
        .scratch_bytes = (layout.cell_count + layout.order) * (int64_t)(WIDEST * sizeof(double)),
        .per_task = nf_round_up(1 + (int64_t)((double)count * task_seconds / seconds), WIDEST)};
    const int64_t tasks = nf_ceil_div(count, job.per_task);
    const int workers = nf_workers_with_room(context, nf_workers_for(context, tasks, seconds),
                                             (double)job.scratch_bytes);
    NF_TRY(nf_alloc(context, NF_CPU, workers, (size_t)job.scratch_bytes, "the matrices",
                    &job.scratch));
    return nf_parallel_for(context, workers, tasks, solve_part, &job);
}
