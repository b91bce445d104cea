#include "engines/pairs/neighbors.h"

#include "core/memory.h"
#include "engines/nearest/scan.h"
#include "engines/pairs/cpu/ops.h"
#include "engines/pairs/prune.h"
#include "engines/pairs/underflow.h"

static int64_t bytes_of(const nf_array *lists) {
    return lists->shape[0] * lists->shape[1] * (int64_t)nf_dtype_size(lists->dtype);
}

/* The lists grow in the caller's array, if it lies where they are computed. */
static nf_status borrow(nf_context *context, const nf_array *output, bool holds_some,
                        void **lists) {
    *lists = output->data;
    if (output->device == (int32_t)context->device) return NF_OK;
    NF_TRY(nf_alloc(context, context->device, bytes_of(output), 1, "the neighbours", lists));
    if (!holds_some) return NF_OK;
    return nf_copy(context, context->device, *lists, NF_CPU, output->data, bytes_of(output));
}

static nf_status give_back(nf_context *context, const nf_array *output, const void *lists) {
    if (lists == output->data) return NF_OK;
    return nf_copy(context, NF_CPU, output->data, context->device, lists, bytes_of(output));
}

typedef struct offering {
    const nf_pair_job *job;
    nf_topk_lists nearest;
    bool ranks, prunes, both_ways, has_unusual_values;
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

static nf_status offer_block(nf_context *context, const nf_pair_block *block, void *state) {
    offering *offer = state;
    const nf_topk_ops *topk = nf_topk_ops_of(context);
    if (offer->ranks)
        return block->columns.count == offer->job->y.count
                   ? nf_pair_cpu_rank(context, block, &offer->nearest)
                   : nf_offer_measured(context, block, &offer->nearest);
    if (offer->prunes) {
        nf_pair_block own = *block;
        if (offer->job->skips_checks) own.has_unusual_values = &offer->has_unusual_values;
        return nf_prune_block(context, &own, &offer->nearest);
    }
    if (!offer->both_ways) return topk->merge(context, block, &offer->nearest);
    const nf_scope scope = nf_scope_open(context);
    nf_pair_block mirrored = *block;
    mirrored.mirrored = true;
    NF_TRY(renumber(context, &mirrored.columns, offer->job->x.count));
    NF_TRY(topk->merge(context, &mirrored, &offer->nearest));
    nf_scope_close(context, scope);
    return NF_OK;
}

/* Clears job->skips_checks, and leaves the lists void, if the values need their checks. */
static nf_status offer_pairs(nf_context *context, nf_pair_job *job, bool holds_some,
                             const nf_array *indices, const nf_array *distances) {
    const int64_t k = job->k;
    const bool both_ways = indices->shape[0] > job->x.count;
    job->has_tree = !both_ways && nf_pair_cpu_has_sure_tree(&job->measure, &job->x, &job->y, k);
    NF_TRY(nf_pair_job_start(context, job, indices, distances));
    NF_TRY(nf_check_output_device(context, "indices", indices));
    NF_TRY(nf_check_output_device(context, "distances", distances));
    if (holds_some)
        NF_TRY(nf_pair_scale_distances(context, &job->measure, distances, job->x.exponent));
    void *nearest_indices, *nearest_distances;
    NF_TRY(borrow(context, indices, holds_some, &nearest_indices));
    NF_TRY(borrow(context, distances, holds_some, &nearest_distances));
    offering offer = {
        .job = job,
        .nearest = {nearest_distances, nearest_indices, k, job->measure.dtype, job->self},
        .both_ways = both_ways};
    if (!holds_some) NF_TRY(nf_topk_clear(context, &offer.nearest, job->x.count));
    offer.ranks = context->device == NF_CPU && !holds_some && !both_ways && !job->self &&
                  nf_pair_cpu_prefers_ranking(context, &job->measure, &job->x, &job->y, k);
    offer.prunes =
        !offer.both_ways && job->ops->prefers_pruning(context, &job->measure, &job->x, &job->y, k);
    if (offer.prunes) job->mirrored = false;
    NF_TRY(nf_pair_job_run(context, job, !offer.prunes && !offer.ranks, offer_block, &offer));
    if (offer.has_unusual_values) job->skips_checks = false;
    NF_TRY(give_back(context, indices, nearest_indices));
    NF_TRY(give_back(context, distances, nearest_distances));
    return nf_pair_scale_distances(context, &job->measure, distances, -job->x.exponent);
}

/* A scan of a table on the GPU takes no longer than checking its values would. */
static bool is_one_scan(const nf_context *context, const nf_pair_job *job) {
    const nf_pair_measure *measure = &job->measure;
    const nf_source *x = &job->x, *y = &job->y;
    return y->device == NF_CUDA && context->wanted_device != NF_CPU && !job->self &&
           nf_are_points(measure, x, y) && !measure->normalize && !x->offsets && !y->offsets &&
           x->dtype == measure->dtype && y->dtype == measure->dtype &&
           nf_suits_scan(context, x->count, y->count, y->longest * y->channels, job->k);
}

nf_status nf_offer_pairs(nf_context *context, nf_pair_job *job, bool holds_some,
                         const nf_array *indices, const nf_array *distances) {
    job->k = indices->shape[1];
    job->skips_checks =
        !holds_some && indices->shape[0] == job->x.count && is_one_scan(context, job);
    if (job->skips_checks) NF_TRY(offer_pairs(context, job, false, indices, distances));
    return job->skips_checks ? NF_OK : offer_pairs(context, job, holds_some, indices, distances);
}

nf_status nf_improve_neighbors(nf_context *context, const nf_collection *X, const nf_collection *Y,
                               const nf_measure *measure, const nf_array *indices,
                               const nf_array *distances) {
    nf_pair_job job;
    NF_TRY(nf_pair_job_of_collections(context, X, Y, measure, &job));
    if (distances->dtype != (int32_t)job.measure.dtype)
        return nf_fail(context, NF_ERROR_TYPE, "a chunk has another type than its Dask array");
    for (int64_t at = 0; at < distances->shape[0] * distances->shape[1]; at++) {
        const double known = fabs(nf_get_real(distances->data, job.measure.dtype, at));
        if (known > job.largest_known && isfinite(known)) job.largest_known = known;
    }
    return nf_offer_pairs(context, &job, true, indices, distances);
}
