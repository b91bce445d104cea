/* A pass of DBA on the CPU: one batch a task, or for long series one pair at a time. Sums are
 * (batches, pitch), as ../ops.h defines them. */
#include "core/memory.h"
#include "core/threads.h"
#include "engines/elastic/traceback.h"
#include "jobs/kmeans/dba/cpu/kernels.h"

NF_DEFINE_DISPATCH(nf_warp_kernels, nf_warp_kernels_for)

/* For a worker: series of 5,000 samples without a band. It also keeps offsets exact in float32. */
static const double MOST_SCRATCH_BYTES = 64e6;

typedef struct pass {
    nf_context *context;
    const nf_averaging *job;
    const nf_warp_kernels *kernels;
    int64_t batches, pitch, scratch_bytes;
    double *sums; /* (batches, pitch) */
    char *scratch;
} pass;

static nf_status open_pass(nf_context *context, const nf_averaging *job, pass *dba) {
    *dba =
        (pass){context, job, nf_warp_kernels_for(context->isa, job->measure->dtype),
               .batches = job->first_batch[job->clusters], .pitch = nf_sums_pitch(&job->centers)};
    return nf_alloc(context, NF_CPU, dba->batches, (size_t)dba->pitch * sizeof(double),
                    "the clusters' sums", &dba->sums);
}

static double *clear_sums(const pass *dba, int64_t batch) {
    return memset(dba->sums + batch * dba->pitch, 0, (size_t)dba->pitch * sizeof(double));
}

static void merge_batches(const pass *dba) {
    const nf_averaging *job = dba->job;
    for (int64_t cluster = 0; cluster < job->clusters; cluster++) {
        const int64_t first = job->first_batch[cluster];
        const int64_t count = job->first_batch[cluster + 1] - first;
        double *sums = job->sums + cluster * dba->pitch;
        memset(sums, 0, (size_t)dba->pitch * sizeof *sums);
        for (int64_t part = 0; part < nf_min(count, NF_PARTIAL_SUMS); part++)
            for (int64_t at = 0; at < dba->pitch; at++)
                sums[at] +=
                    nf_partial_sum(dba->sums + first * dba->pitch + at, dba->pitch, count, part);
    }
}

static nf_status sum_batch(void *argument, int64_t index, int worker) {
    const pass *dba = argument;
    const nf_batch batch = dba->job->batches[index];
    nf_pace pace = {.context = dba->context, .worker = worker};
    nf_warping task = {.job = dba->job,
                       .center = batch.center,
                       .sums = clear_sums(dba, index),
                       .scratch = dba->scratch + worker * dba->scratch_bytes,
                       .pace = &pace};
    for (int64_t done = 0; done < batch.count; done += task.count) {
        task.members = dba->job->members + batch.first + done;
        task.count = (int)nf_min(dba->kernels->lanes, batch.count - done);
        NF_TRY(dba->kernels->add_members(&task));
    }
    return nf_progress_add(dba->context, worker, (double)batch.count);
}

static int workers_for(const pass *dba) {
    enum { COST_BESIDE_A_DISTANCE = 3 };
    const nf_averaging *job = dba->job;
    const double cells =
        nf_dtw_cells(job->measure->radius, job->series.longest, job->centers.longest);
    const double work = (double)(dba->batches * NF_BATCH_MEMBERS * job->measure->channels) * cells;
    int workers = nf_workers_for(
        dba->context, dba->batches,
        nf_pair_core_seconds(dba->context, job->measure, COST_BESIDE_A_DISTANCE * work));
    while (workers > 0 &&
           !nf_memory_fits(dba->context, NF_CPU, (double)(workers * dba->scratch_bytes)))
        workers /= 2;
    return workers;
}

static nf_status sum(nf_context *context, const nf_averaging *job, bool *done) {
    const nf_scope scope = nf_scope_open(context);
    pass dba;
    NF_TRY(open_pass(context, job, &dba));
    const double bytes = dba.kernels->scratch_bytes(job);
    dba.scratch_bytes = nf_round_up((int64_t)fmin(bytes, MOST_SCRATCH_BYTES), NF_ALIGNMENT);
    const int workers = bytes <= MOST_SCRATCH_BYTES ? workers_for(&dba) : 0;
    *done = workers > 0;
    if (*done) {
        NF_TRY(nf_alloc(context, NF_CPU, workers, (size_t)dba.scratch_bytes, "the warping paths",
                        &dba.scratch));
        NF_TRY(nf_parallel_for(context, workers, dba.batches, sum_batch, &dba));
        merge_batches(&dba);
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

const nf_barycenter_ops nf_barycenter_cpu_ops = {sum};

static nf_status fetch(nf_context *context, const nf_series_set *set, nf_slot slot, nf_span *span) {
    const int64_t bytes = slot.length * set->channels * (int64_t)nf_real_size(set->dtype);
    *span = (nf_span){nf_set_values(set, slot), slot.length};
    if (context->device == NF_CPU) return NF_OK;
    void *values;
    NF_TRY(nf_alloc(context, NF_CPU, bytes, 1, "a series", &values));
    span->values = values;
    return nf_copy(context, NF_CPU, values, context->device, nf_set_values(set, slot), bytes);
}

static nf_status add_member(nf_context *context, const nf_averaging *job, nf_member member,
                            nf_span center, double *sums) {
    const nf_dtype dtype = job->measure->dtype;
    const int64_t channels = job->measure->channels;
    const nf_scope scope = nf_scope_open(context);
    nf_span series;
    nf_dtw_path path;
    NF_TRY(fetch(context, &job->series, member.slot, &series));
    NF_TRY(nf_dtw_trace(context, job->measure, series, center, &path));
    /* A series too far for a path adds nothing, and the next labelling reports the overflow. */
    for (int64_t step = isinf(path.sum) ? 0 : path.count; step-- > 0;) {
        const int64_t i = path.steps[step][0], j = path.steps[step][1];
        sums[j * (1 + channels)] += member.weight;
        for (int64_t channel = 0; channel < channels; channel++)
            sums[j * (1 + channels) + 1 + channel] +=
                member.weight * (nf_get_real(series.values, dtype, i * channels + channel) -
                                 nf_get_real(center.values, dtype, j * channels + channel));
    }
    nf_scope_close(context, scope);
    return nf_progress_add(context, 0, 0);
}

nf_status nf_sum_pair_by_pair(nf_context *context, const nf_averaging *job) {
    const nf_scope scope = nf_scope_open(context);
    pass dba;
    NF_TRY(open_pass(context, job, &dba));
    for (int64_t index = 0; index < dba.batches; index++) {
        const nf_batch batch = job->batches[index];
        const nf_scope batch_scope = nf_scope_open(context);
        double *sums = clear_sums(&dba, index);
        nf_span center;
        NF_TRY(fetch(context, &job->centers, batch.center, &center));
        for (int64_t at = 0; at < batch.count; at++)
            NF_TRY(add_member(context, job, job->host_members[batch.first + at], center, sums));
        nf_scope_close(context, batch_scope);
    }
    merge_batches(&dba);
    nf_scope_close(context, scope);
    return NF_OK;
}
