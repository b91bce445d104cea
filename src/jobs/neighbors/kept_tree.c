#include "jobs/neighbors/kept_tree.h"

#include "core/device.h"
#include "core/options.h"
#include "core/progress.h"
#include "core/result.h"
#include "core/threads.h"
#include "core/trace.h"
#include "engines/nearest/cpu/kernels.h"
#include "engines/pairs/job.h"

/* Fewer points are soon measured, and among wider ones a tree may lose to the GEMM filter. */
enum { LEAST_POINTS = 4096, WIDEST = 8 };

static bool suits(const nf_context *context, const nf_pair_job *job, int64_t k) {
    const nf_source *y = &job->y;
    const int64_t width = y->longest * y->channels;
    return context->wanted_device != NF_CUDA && job->x.device == NF_CPU && y->device == NF_CPU &&
           nf_are_points(&job->measure, &job->x, y) && !job->measure.normalize &&
           y->dtype == job->measure.dtype && y->count >= LEAST_POINTS && width <= WIDEST &&
           nf_tree_may_pay(&job->measure, INT64_MAX, y->count, width, k);
}

static nf_status build(nf_context *context, const nf_collection *Y, const nf_measure *measure,
                       nf_result *result) {
    nf_pair_job job;
    NF_TRY(nf_pair_job_of_collections(context, Y, Y, measure, &job));
    if (!suits(context, &job, 1)) return NF_OK;
    nf_use_cpu(context);
    NF_TRY(nf_source_check_values(context, &job.x));
    if (job.x.has_tiny_values) return NF_OK; /* which are scaled up to suit the queries too */
    nf_series_set points;
    NF_TRY(nf_set_prepare(context, &job.x, 0, job.x.count, nf_pair_form(&job.measure, NF_CPU),
                          &points));
    nf_array memory = nf_array_1d(NULL, NF_UINT8, nf_tree_bytes(&points));
    NF_TRY(nf_place_output(context, &(nf_placing){.result = result}, "tree", &memory));
    const double seconds = NF_TREE_SECONDS * (double)points.count;
    NF_TRY(nf_tree_build_at(context, &points, nf_workers_for(context, NF_MAX_THREADS, seconds),
                            memory.data, &(nf_kd_tree){0}));
    return nf_result_copy_array(context, result, "magnitude",
                                nf_array_1d(&job.x.magnitude, NF_FLOAT64, 1));
}

nf_status nf_partial_tree(nf_context *context, const nf_collection *Y, const nf_measure *measure,
                          nf_result **result) {
    NF_RETURN_RESULT(context, result, build(context, Y, measure, *result));
}

/* With more queries, building anew adds little, and a GPU may be faster. */
static nf_status search(nf_context *context, nf_pair_job *job, const nf_array *tree,
                        const nf_topk_lists *nearest, bool *done) {
    if (!suits(context, job, nearest->k) || 2 * job->x.count > job->y.count) return NF_OK;
    nf_use_cpu(context);
    NF_TRY(nf_source_check_values(context, &job->x));
    if (job->x.has_tiny_values || nf_pair_may_overflow(&job->measure, &job->x, &job->y))
        return NF_OK;
    const nf_source *y = &job->y;
    nf_pair_block block = {
        .measure = &job->measure,
        .columns = {.count = y->count, .longest = y->longest, y->channels, .dtype = y->dtype}};
    NF_TRY(nf_set_prepare(context, &job->x, 0, job->x.count, nf_pair_form(&job->measure, NF_CPU),
                          &block.rows));
    NF_TRY(nf_topk_clear(context, nearest, job->x.count));
    nf_progress_start(context, "pairs", (double)job->x.count * (double)y->count);
    *done = true;
    return nf_search_built_tree(context, &block, tree->data, nearest);
}

static nf_status find_neighbors(nf_context *context, const nf_collection *X, const nf_collection *Y,
                                const nf_array *tree, double magnitude,
                                const nf_neighbors_options *given, const nf_array *indices,
                                const nf_array *distances) {
    nf_neighbors_options options;
    nf_pair_job job;
    NF_TRY(nf_read_options(context, &nf_neighbors_table, given, &options));
    NF_TRY(nf_pair_job_of_collections(context, X, Y, options.measure, &job));
    job.y.magnitude = magnitude;
    const nf_topk_lists nearest = {distances->data, indices->data, options.k, job.measure.dtype,
                                   false};
    bool done = false;
    NF_TRY(search(context, &job, tree, &nearest, &done));
    nf_trace("a kept tree", done);
    return done ? NF_OK : nf_neighbors(context, X, Y, given, indices, distances);
}

nf_status nf_partial_neighbors_by_tree(nf_context *context, const nf_collection *X,
                                       const nf_collection *Y, const nf_array *tree,
                                       double magnitude, const nf_neighbors_options *options,
                                       const nf_array *indices, const nf_array *distances) {
    NF_RETURN_JOB(context,
                  find_neighbors(context, X, Y, tree, magnitude, options, indices, distances));
}
