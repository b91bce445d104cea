/* nf_partial_neighbors. */
#include "core/memory.h"
#include "dtw/job.h"
#include "partial/partial.h"

typedef struct offering {
    const nf_dtw_job *job;
    nf_dtw_nearest nearest;
    bool prunes, both_ways;
} offering;

static nf_status renumber(nf_context *context, nf_series_set *set, int64_t shift) {
    set->first_index += shift;
    if (!set->slots) return NF_OK;
    nf_slot *slots, *on_device;
    NF_TRY(nf_alloc(context, NF_CPU, set->count, sizeof *slots, "the lengths", &slots));
    NF_TRY(
        nf_alloc(context, context->device, set->count, sizeof *slots, "the lengths", &on_device));
    for (int64_t at = 0; at < set->count; at++) {
        slots[at] = set->host_slots[at];
        slots[at].index += shift;
    }
    set->host_slots = slots;
    set->slots = on_device;
    return nf_copy(context, context->device, on_device, NF_CPU, slots,
                   set->count * (int64_t)sizeof *slots);
}

static nf_status offer_block(nf_context *context, const nf_dtw_block *block, void *state) {
    const offering *it = state;
    const nf_dtw_steps *steps = it->job->steps;
    if (!it->both_ways)
        return (it->prunes ? steps->prune : steps->merge)(context, block, &it->nearest);
    const nf_scope scope = nf_scope_open(context);
    nf_dtw_block mirrored = *block;
    mirrored.mirrored = true;
    NF_TRY(renumber(context, &mirrored.columns, it->job->x.count));
    NF_TRY(steps->merge(context, &mirrored, &it->nearest));
    nf_scope_close(context, scope);
    return NF_OK;
}

static int64_t bytes_of(const nf_array *lists) {
    return lists->shape[0] * lists->strides[0];
}

static nf_status open_lists(nf_context *context, const nf_array *lists, void **on_device) {
    NF_TRY(nf_alloc(context, context->device, bytes_of(lists), 1, "the neighbours", on_device));
    return nf_copy(context, context->device, *on_device, NF_CPU, lists->data, bytes_of(lists));
}

static nf_status offer_pairs(nf_context *context, const nf_collection *X, const nf_collection *Y,
                             const nf_measure *measure, const nf_array *indices,
                             const nf_array *distances) {
    nf_dtw_job job;
    NF_TRY(nf_dtw_job_of_collections(context, X, Y, measure, &job));
    if (distances->dtype != (int32_t)job.measure.dtype)
        return nf_fail(context, NF_ERROR_TYPE, "a chunk has another type than its Dask array");
    NF_TRY(nf_dtw_job_start(context, &job, indices, distances));
    void *nearest_indices, *nearest_distances;
    NF_TRY(open_lists(context, indices, &nearest_indices));
    NF_TRY(open_lists(context, distances, &nearest_distances));

    const int64_t k = indices->shape[1];
    offering it = {.job = &job,
                   .nearest = {nearest_distances, nearest_indices, k, job.self},
                   .both_ways = indices->shape[0] > job.x.count};
    it.prunes = !it.both_ways && job.steps->prefers_pruning(&job.measure, &job.x, &job.y, k);
    if (it.prunes) job.mirrored = false;
    NF_TRY(nf_dtw_job_run(context, &job, !it.prunes, offer_block, &it));
    NF_TRY(nf_copy(context, NF_CPU, indices->data, context->device, nearest_indices,
                   bytes_of(indices)));
    return nf_copy(context, NF_CPU, distances->data, context->device, nearest_distances,
                   bytes_of(distances));
}

nf_status nf_partial_neighbors(nf_context *context, const nf_collection *X, const nf_collection *Y,
                               const nf_measure *measure, const nf_array *indices,
                               const nf_array *distances) {
    NF_TRY(nf_call_begin(context));
    return nf_call_end(context, offer_pairs(context, X, Y, measure, indices, distances));
}
