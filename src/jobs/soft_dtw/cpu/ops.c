/* The CPU's soft-DTW: each thread takes a pair at a time. */
#include "core/memory.h"
#include "core/threads.h"
#include "jobs/soft_dtw/cpu/kernels.h"

NF_DEFINE_DISPATCH(nf_soft_kernels, nf_soft_kernels_for)

typedef struct batch_job {
    nf_context *context;
    const nf_soft_batch *batch;
    const nf_soft_kernels *kernels;
    char *scratch;
    int64_t bytes_each;
} batch_job;

static nf_status run_pair(void *argument, int64_t pair, int worker) {
    const batch_job *job = argument;
    nf_pace pace = {.context = job->context, .worker = worker};
    NF_TRY(
        job->kernels->run_pair(job->batch, pair, job->scratch + worker * job->bytes_each, &pace));
    return nf_progress_add(job->context, worker, pace.progress);
}

static nf_status run(nf_context *context, const nf_soft_batch *batch) {
    const double seconds_per_cell = 1e-9 + 0.1e-9 * (double)batch->channels;
    const double cells = (double)batch->count * (double)batch->n *
                         (double)nf_min(batch->m, batch->band.high - batch->band.low + 1);
    batch_job job = {context, batch, .kernels = nf_soft_kernels_for(context->isa, batch->dtype)};
    const double bytes = job.kernels->scratch_bytes(batch);
    if (bytes > 0x1p60) return nf_check_host_memory(context, bytes, "the cells of a pair");
    const int workers = nf_workers_with_room(
        context, nf_workers_for(context, batch->count, seconds_per_cell * cells), bytes);
    job.bytes_each = nf_round_up((int64_t)bytes, NF_ALIGNMENT);
    NF_TRY(nf_alloc(context, NF_CPU, workers, (size_t)job.bytes_each, "the cells of a pair",
                    &job.scratch));
    return nf_parallel_for(context, workers, batch->count, run_pair, &job);
}

const nf_soft_dtw_ops nf_soft_dtw_cpu_ops = {run};
