/* DTW barycentre averaging (DBA): passes that move each sample of a centre to the weighted mean of
 * the samples that its members align with it. */
#include "core/cuda_module.h"
#include "core/memory.h"
#include "jobs/kmeans/dba/fit.h"

/* Unless the passes are given, a cluster has converged once a pass gains less than this of its
 * inertia. */
static const double LEAST_GAIN = 3e-4;
enum { USUAL_MOST_PASSES = 30 };

typedef struct cluster {
    int64_t first, count; /* its members */
    double inertia;
    double gain; /* of its latest pass, at least */
    bool converged;
} cluster;

typedef struct averages {
    nf_series_fit *fit;
    nf_averaging job;
    cluster *clusters;
    nf_batch *batches;
    int64_t *first_batch;
    double *moved; /* room for a centre */
} averages;

/* By cluster, and within it by length, so that the lanes of a vector get similar lengths. */
static void sort_members(const averages *dba, nf_member *members) {
    const nf_series_fit *fit = dba->fit;
    cluster *clusters = dba->clusters;
    memset(clusters, 0, (size_t)fit->centers.count * sizeof *clusters);
    for (int64_t at = 0; at < fit->x.count; at++) {
        clusters[fit->labels[at]].count += fit->weights[at] > 0;
        clusters[fit->labels[at]].inertia += fit->weights[at] * fit->errors[at];
    }
    for (int64_t at = 0, first = 0; at < fit->centers.count; at++) {
        clusters[at].first = first;
        clusters[at].converged = clusters[at].count == 0;
        first += clusters[at].count;
        clusters[at].count = 0;
    }
    for (int64_t position = 0; position < fit->x.count; position++) {
        const nf_slot slot = nf_set_host_slot(&fit->series, position);
        cluster *own = &clusters[fit->labels[slot.index]];
        if (fit->weights[slot.index] > 0)
            members[own->first + own->count++] = (nf_member){slot, fit->weights[slot.index]};
    }
}

static nf_status open_averages(nf_context *context, nf_series_fit *fit, averages *dba) {
    const char *what = "averaging";
    const int64_t n = fit->x.count, k = fit->centers.count;
    nf_member *members = fit->members;
    *dba = (averages){.fit = fit};
    NF_TRY(nf_alloc(context, NF_CPU, k, sizeof(cluster), what, &dba->clusters));
    NF_TRY(
        nf_alloc(context, NF_CPU, n / NF_BATCH_MEMBERS + k, sizeof(nf_batch), what, &dba->batches));
    NF_TRY(nf_alloc(context, NF_CPU, k + 1, sizeof(int64_t), what, &dba->first_batch));
    sort_members(dba, members);
    dba->job = (nf_averaging){.measure = &fit->measure,
                              .series = fit->series,
                              .members = members,
                              .host_members = members,
                              .batches = dba->batches,
                              .first_batch = dba->first_batch};
    if (context->device == NF_CPU) return NF_OK;
    nf_member *on_gpu;
    NF_TRY(nf_alloc(context, NF_CUDA, n, sizeof *members, what, &on_gpu));
    dba->job.members = on_gpu;
    const cluster last = dba->clusters[k - 1];
    return nf_copy(context, NF_CUDA, on_gpu, NF_CPU, members,
                   (last.first + last.count) * (int64_t)sizeof *members);
}

/* Gives the job the clusters that have not converged. */
static void list_batches(averages *dba) {
    const nf_centers *centers = &dba->fit->centers;
    int64_t batches = dba->first_batch[0] = dba->job.clusters = 0;
    for (int64_t index = 0; index < centers->count; index++) {
        const cluster *own = &dba->clusters[index];
        if (own->converged) continue;
        const nf_slot center = {centers->offsets[index], nf_center_length(centers, index), index};
        for (int64_t at = 0; at < own->count; at += NF_BATCH_MEMBERS)
            dba->batches[batches++] =
                (nf_batch){own->first + at, nf_min(NF_BATCH_MEMBERS, own->count - at), center};
        dba->first_batch[++dba->job.clusters] = batches;
    }
}

/* Returns what the move saves along the present paths; new ones can only save more. A move that
 * would save nothing is not made. */
static double move_center(const averages *dba, nf_slot center, const double *sums) {
    const nf_dtype dtype = dba->fit->measure.dtype;
    const int64_t channels = dba->fit->measure.channels, count = center.length * channels;
    void *values = nf_center_values(dba->fit, &dba->fit->centers, center.index);
    double *moved = dba->moved, gain = 0;
    for (int64_t at = 0; at < count; at++) {
        const double *own = sums + at / channels * (1 + channels);
        moved[at] = nf_get_real(values, dtype, at) + own[1 + at % channels] / own[0];
    }
    nf_center_normalize(dba->fit, moved, NF_FLOAT64, center.length);
    for (int64_t at = 0; at < count; at++) {
        const double *own = sums + at / channels * (1 + channels);
        const double rounded = dtype == NF_FLOAT32 ? (float)moved[at] : moved[at];
        const double shift = rounded - nf_get_real(values, dtype, at);
        gain += shift * (2 * own[1 + at % channels] - shift * own[0]);
    }
    if (!(gain > 0)) return 0;
    for (int64_t at = 0; at < count; at++) nf_set_real(values, dtype, at, moved[at]);
    return gain;
}

static nf_status run_pass(nf_context *context, averages *dba) {
    const nf_series_fit *fit = dba->fit;
    const nf_barycenter_ops *ops =
        context->device == NF_CUDA ? context->cuda->barycenter : &nf_barycenter_cpu_ops;
    nf_averaging *job = &dba->job;
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_centers_prepare(context, fit, &fit->centers, &job->centers));
    const int64_t pitch = nf_sums_pitch(&job->centers);
    NF_TRY(
        nf_alloc(context, NF_CPU, job->clusters * pitch, sizeof(double), "averaging", &job->sums));
    NF_TRY(nf_alloc(context, NF_CPU, pitch, sizeof(double), "averaging", &dba->moved));
    bool done = false;
    if (!fit->may_overflow) NF_TRY(ops->sum(context, job, &done));
    if (!done) NF_TRY(nf_sum_pair_by_pair(context, job));

    const double least_gain = fit->options.passes > 0 ? 0 : LEAST_GAIN;
    for (int64_t at = 0; at < job->clusters; at++) {
        const nf_slot center = job->batches[job->first_batch[at]].center;
        cluster *own = &dba->clusters[center.index];
        own->gain = move_center(dba, center, job->sums + at * pitch);
        own->converged = own->gain <= least_gain * own->inertia;
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_average_clusters(nf_context *context, nf_series_fit *fit, bool *settled) {
    const int64_t passes = fit->options.passes > 0 ? fit->options.passes : USUAL_MOST_PASSES;
    const nf_scope scope = nf_scope_open(context);
    averages dba;
    NF_TRY(open_averages(context, fit, &dba));
    for (int64_t pass = 0; pass < passes; pass++) {
        list_batches(&dba);
        if (dba.job.clusters == 0) break;
        NF_TRY(run_pass(context, &dba));
    }
    *settled = true;
    for (int64_t at = 0; at < fit->centers.count; at++)
        *settled &= dba.clusters[at].gain <= fit->options.tol * dba.clusters[at].inertia;
    nf_scope_close(context, scope);
    return NF_OK;
}
