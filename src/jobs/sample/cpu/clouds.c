/* Selections with bucket pruning on the CPU. A thread takes a cloud; all build the tree of a lone
 * one. */
#include "core/memory.h"
#include "core/pace.h"
#include "core/threads.h"
#include "jobs/sample/cpu/buckets.h"

NF_DEFINE_DISPATCH(nf_bucket_kernels, nf_bucket_kernels_for)

typedef struct cloud_job {
    nf_context *context;
    const nf_clouds *clouds;
    bool *taken;   /* by index: the starting picks */
    char *scratch; /* for each worker: its scores, then its tree */
    int64_t score_bytes, scratch_bytes;
} cloud_job;

static nf_series_set points_of(const nf_clouds *clouds, int64_t first, int64_t count) {
    const nf_series_set all = {clouds->points,           .shortest = clouds->width,
                               .longest = clouds->width, .channels = 1,
                               .first_index = -first,    .dtype = clouds->measure->dtype};
    return nf_set_slice(&all, first, count);
}

/* Shares out `memory` for a cloud of `count` points, and returns its size. `buckets` may be NULL.
 */
static int64_t lay_out_scores(nf_dtype dtype, int64_t count, char *memory, nf_buckets *buckets) {
    int64_t used = 0;
    for (int level = 0;; level++, count = nf_ceil_div(count, NF_TREE_FAN)) {
        const int64_t children = nf_round_up(count, NF_TREE_FAN);
        if (buckets) buckets->scores[level] = memory + used;
        used += children * (int64_t)nf_real_size(dtype);
        if (level == 0) continue;
        if (buckets) buckets->leaders[level] = (void *)(memory + used);
        used += children * (int64_t)sizeof(int64_t);
        if (count == 1) return used;
    }
}

static nf_status make_picks(const cloud_job *job, int64_t cloud, const nf_series_set *points,
                            nf_buckets *buckets, int worker) {
    const nf_clouds *clouds = job->clouds;
    const nf_bucket_kernels *kernels = nf_bucket_kernels_for(job->context->isa, points->dtype);
    nf_pace pace = {.context = job->context, .worker = worker};
    lay_out_scores(points->dtype, points->count, job->scratch + worker * job->scratch_bytes,
                   buckets);
    kernels->begin(buckets, job->taken);
    const void *latest = NULL;
    int64_t picked = 0;
    for (; picked < clouds->limit; picked++) {
        const bool starts = picked < clouds->start_count;
        const nf_bucket_pick pick =
            starts ? (nf_bucket_pick){INFINITY, -1} : kernels->choose(buckets, latest);
        if (pick.score < clouds->threshold) break;
        const int64_t index =
            starts ? clouds->start[picked] : buckets->tree.levels->least_index[pick.place];
        clouds->picks[cloud * clouds->limit + picked] = index;
        nf_set_real(clouds->scores, points->dtype, cloud * clouds->limit + picked, pick.score);
        latest = nf_set_values(points, nf_set_slot(points, index));
        kernels->apply(buckets, latest, pick.place);
        NF_TRY(nf_pace_add(&pace, buckets->visits * clouds->width, 1));
        buckets->visits = 0;
    }
    return nf_progress_add(job->context, worker, pace.progress + (double)(clouds->limit - picked));
}

static nf_status pick_in_cloud(void *argument, int64_t cloud, int worker) {
    const cloud_job *job = argument;
    const int64_t *offsets = job->clouds->offsets + cloud;
    const nf_series_set points = points_of(job->clouds, offsets[0], offsets[1] - offsets[0]);
    nf_buckets buckets = {.clouds = job->clouds};
    NF_TRY(nf_tree_build_in(job->context, &points, worker,
                            job->scratch + worker * job->scratch_bytes + job->score_bytes,
                            &buckets.tree));
    return make_picks(job, cloud, &points, &buckets, worker);
}

nf_status nf_pick_in_clouds_on_cpu(nf_context *context, const nf_clouds *clouds) {
    const nf_series_set longest = points_of(clouds, 0, clouds->longest);
    cloud_job job = {context, clouds,
                     .score_bytes = lay_out_scores(longest.dtype, longest.count, NULL, NULL)};
    NF_TRY(nf_alloc_zeros(context, longest.count, sizeof(bool), "the start", &job.taken));
    for (int64_t at = 0; at < clouds->start_count; at++) job.taken[clouds->start[at]] = true;

    job.scratch_bytes = job.score_bytes + (clouds->count > 1 ? nf_tree_bytes(&longest) : 0);
    const int workers = nf_workers_with_room(
        context, nf_workers_for(context, clouds->count, nf_buckets_core_seconds(clouds)),
        (double)job.scratch_bytes);
    NF_TRY(nf_alloc(context, NF_CPU, workers, (size_t)job.scratch_bytes, "the candidates' scores",
                    &job.scratch));
    if (clouds->count > 1)
        return nf_parallel_for(context, workers, clouds->count, pick_in_cloud, &job);

    enum { POINTS_PER_BUILDER = 1 << 14 };
    nf_buckets buckets = {.clouds = clouds};
    const int builders = nf_workers_for(context, longest.count / POINTS_PER_BUILDER,
                                        NF_TREE_SECONDS * (double)longest.count);
    NF_TRY(nf_tree_build(context, &longest, builders, &buckets.tree));
    return make_picks(&job, 0, &longest, &buckets, 0);
}
