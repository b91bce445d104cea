/* The barcode ops on the CPU. */
#include "core/progress.h"
#include "core/threads.h"
#include "jobs/barcodes/cpu/kernels.h"

NF_DEFINE_DISPATCH(nf_edit_kernels, nf_edit_kernels_for)
NF_DEFINE_FLOAT_DISPATCH(nf_level_kernels, nf_level_kernels_for)
NF_DEFINE_FLOAT_DISPATCH(nf_event_kernels, nf_event_kernels_for)
NF_DEFINE_FLOAT_DISPATCH(nf_viterbi_kernels, nf_viterbi_kernels_for)

static int workers_for(nf_context *context, int64_t tasks, double cells) {
    return nf_workers_for(context, tasks, cells / nf_core_rates_of(context->isa).float32_dtw_cells);
}

enum { PROBES_PER_TASK = 8 };

typedef struct confusion_job {
    const nf_level_kernels *kernels;
    const nf_state_table *table;
    const nf_level_probe *probes;
    int64_t count;
    int horizon;
    uint64_t *sums;
} confusion_job;

static nf_status sum_some(void *state, int64_t task, int worker) {
    (void)worker;
    const confusion_job *job = state;
    const int64_t first = task * PROBES_PER_TASK;
    for (int64_t at = first; at < nf_min(first + PROBES_PER_TASK, job->count); at++)
        job->sums[at] = job->kernels->sum_confusion(job->table, job->probes + at, job->horizon);
    return NF_OK;
}

static nf_status sum_confusion(nf_context *context, const nf_state_table *table,
                               const nf_level_probe *probes, int64_t count, int horizon,
                               uint64_t *sums) {
    confusion_job job = {nf_level_kernels_for(context->isa), table, probes, count, horizon, sums};
    const int64_t tasks = nf_ceil_div(count, PROBES_PER_TASK);
    const double cells = (double)(count * nf_table_rows(table)) * NF_BLOCK * (2 * NF_BAND + 1);
    return nf_parallel_for(context, workers_for(context, tasks, cells), tasks, sum_some, &job);
}

typedef struct viterbi_job {
    const nf_viterbi_kernels *kernels;
    const nf_viterbi_work *work;
} viterbi_job;

static nf_status fit_span(void *state, int64_t index, int worker) {
    (void)worker;
    const viterbi_job *job = state;
    const nf_viterbi_work *work = job->work;
    const nf_state_table *table = work->table;
    const nf_event_span span = work->spans[index];
    uint64_t best = UINT64_MAX;
    for (int64_t first = 0; span.count > 0 && first < table->count; first += NF_BLOCK) {
        int16_t unkept[NF_BLOCK], ends[NF_BLOCK];
        int16_t *costs = work->costs
                             ? work->costs + index * nf_round_up(table->count, NF_BLOCK) + first
                             : unkept;
        job->kernels->barcodes(nf_rows_of(table, first), table->states, work->pool + span.first,
                               span.count, costs, ends);
        for (int64_t lane = 0; lane < nf_min(NF_BLOCK, table->count - first); lane++) {
            const uint64_t fit = nf_pack_fit(costs[lane], first + lane, ends[lane]);
            if (fit < best) best = fit;
        }
    }
    work->fits[index] = best;
    return NF_OK;
}

static nf_status start_viterbi(nf_context *context, nf_viterbi_work *work) {
    viterbi_job job = {nf_viterbi_kernels_for(context->isa), work};
    const double cells = (double)(work->pool_size * nf_table_rows(work->table)) * NF_BLOCK;
    return nf_parallel_for(context, workers_for(context, work->count, cells), work->count, fit_span,
                           &job);
}

static nf_status finish_viterbi(nf_context *context, const nf_viterbi_work *work) {
    (void)context, (void)work;
    return NF_OK;
}

const nf_barcode_ops nf_barcode_cpu_ops = {sum_confusion, start_viterbi, finish_viterbi};
