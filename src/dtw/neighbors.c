/* nf_neighbors. */
#include <inttypes.h>

#include "core/memory.h"
#include "dtw/job.h"

typedef struct search {
    nf_status (*step)(nf_context *, const nf_dtw_block *, const nf_dtw_nearest *);
    nf_dtw_nearest nearest;
} search;

static nf_status search_block(nf_context *context, const nf_dtw_block *block, void *state) {
    const search *to = state;
    return to->step(context, block, &to->nearest);
}

/* The lists grow in the caller's array, if it lies where they are computed. */
static nf_status open_lists(nf_context *context, const nf_array *output, const void *free_place,
                            void **lists) {
    const int64_t count = output->shape[0] * output->shape[1];
    const size_t size = nf_dtype_size(output->dtype);
    *lists = output->data;
    if (output->device != (int32_t)context->device)
        NF_TRY(nf_alloc(context, context->device, count, size, "the neighbours", lists));
    return nf_fill(context, context->device, *lists, count, free_place, size);
}

static nf_status close_lists(nf_context *context, const nf_array *output, const void *lists) {
    if (lists == output->data) return NF_OK;
    return nf_copy(context, NF_CPU, output->data, context->device, lists,
                   output->shape[0] * output->shape[1] * (int64_t)nf_dtype_size(output->dtype));
}

static nf_status check_request(nf_context *context, const nf_dtw_job *job, int64_t k,
                               const nf_array *indices, const nf_array *distances) {
    const int64_t candidates = job->y.count - job->self;
    NF_TRY(nf_check_least(context, "k", k, 1));
    if (k > candidates)
        return nf_fail(context, NF_ERROR_VALUE, "k is %" PRId64 ", but %s has only %" PRId64 " %s",
                       k, job->y.name, candidates, job->self ? "other series" : "series");
    NF_TRY(
        nf_check_output(context, "indices", indices, nf_array_2d(NULL, NF_INT64, job->x.count, k)));
    return nf_check_output(context, "distances", distances,
                           nf_array_2d(NULL, job->measure.dtype, job->x.count, k));
}

static nf_status find_neighbors(nf_context *context, const nf_collection *X, const nf_collection *Y,
                                const nf_neighbors_options *given, const nf_array *indices,
                                const nf_array *distances) {
    nf_neighbors_options options = NF_NEIGHBORS_OPTIONS_INIT;
    NF_TRY(nf_read_options(context, "options", given, NF_SIZE_THROUGH(nf_neighbors_options, k),
                           &options));
    nf_dtw_job job;
    NF_TRY(nf_dtw_job_of_collections(context, X, Y, options.measure, &job));
    NF_TRY(check_request(context, &job, options.k, indices, distances));
    NF_TRY(nf_dtw_job_start(context, &job, indices, distances));
    NF_TRY(nf_check_output_device(context, "indices", indices));
    NF_TRY(nf_check_output_device(context, "distances", distances));

    const int64_t no_index = INT64_MAX;
    const float far32 = INFINITY;
    const double far64 = INFINITY;
    void *nearest_indices, *nearest_distances;
    NF_TRY(open_lists(context, indices, &no_index, &nearest_indices));
    NF_TRY(open_lists(context, distances,
                      job.measure.dtype == NF_FLOAT32 ? (const void *)&far32 : (const void *)&far64,
                      &nearest_distances));

    const bool prune = job.steps->prefers_pruning(&job.measure, &job.x, &job.y, options.k);
    if (prune) job.mirrored = false;
    search to = {prune ? job.steps->prune : job.steps->merge,
                 {nearest_distances, nearest_indices, options.k, job.self}};
    NF_TRY(nf_dtw_job_run(context, &job, !prune, search_block, &to));
    NF_TRY(close_lists(context, indices, nearest_indices));
    NF_TRY(close_lists(context, distances, nearest_distances));

    int64_t overflow = -1;
    if (nf_dtw_may_overflow(&job.measure, &job.x, &job.y))
        NF_TRY(nf_find_not_finite(context, distances, &overflow));
    if (overflow < 0) return NF_OK;
    return nf_dtw_fail_overflow(context, &job.measure, &job.x, overflow / options.k, &job.y, -1);
}

nf_status nf_neighbors(nf_context *context, const nf_collection *X, const nf_collection *Y,
                       const nf_neighbors_options *options, const nf_array *indices,
                       const nf_array *distances) {
    NF_TRY(nf_call_begin(context));
    return nf_call_end(context, find_neighbors(context, X, Y, options, indices, distances));
}
