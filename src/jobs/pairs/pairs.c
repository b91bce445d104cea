/* nf_pairs. */
#include <inttypes.h>

#include "core/device.h"
#include "core/options.h"
#include "core/result.h"
#include "engines/nearest/margins.h"
#include "engines/pairs/cpu/ops.h"
#include "engines/pairs/underflow.h"
#include "jobs/pairs/join.h"

typedef struct joining {
    nf_pair_job job;
    nf_found_pairs found;
} joining;

/* Estimates how many pairs a block holds, and refuses it if several samples agree that they cannot
 * fit. One alone could have met a series that is near to all. */
static nf_status forecast(const nf_found_pairs *found, const nf_pair_block *block, double *pairs) {
    enum { SAMPLES = 8, LEAST_HITS = 16, HITS_AT_CAPACITY = 256, LEAST_SAMPLE = 1 << 20 };
    const double safety = 1.1, held = (double)nf_found_count(found);
    const double all = (double)block->rows.count * (double)block->columns.count;
    const double size = fmax(LEAST_SAMPLE, HITS_AT_CAPACITY * all / (1 + found->most));
    double sum = 0;
    for (int seed = 0; seed < SAMPLES; seed++) {
        double share;
        int64_t hits;
        NF_TRY(nf_join_sample(found, block, size, (uint64_t)seed, &share, &hits));
        *pairs = share * all;
        sum += *pairs;
        if (hits < LEAST_HITS || held + *pairs / safety <= found->most) return NF_OK;
    }
    const double estimate = held + sum / SAMPLES, unit = pow(10, floor(log10(estimate)) - 1);
    return nf_found_refuse(found, "about", round(estimate / unit) * unit);
}

static nf_status join_block(nf_context *context, const nf_pair_block *block, void *state) {
    enum { SHORTEST_LIST = 8, LONGEST_LIST = 256 };
    joining *own = state;
    const nf_pair_job *job = &own->job;
    const bool may_prune =
        !block->rows.slots &&
        job->ops->prefers_pruning(context, &job->measure, &job->x, &job->y, SHORTEST_LIST);
    double pairs = 0;
    if (may_prune || nf_pairs_in(block) > own->found.most)
        NF_TRY(forecast(&own->found, block, &pairs));

    bool served = false;
    if (context->device == NF_CPU && nf_are_points(&job->measure, &job->x, &job->y))
        NF_TRY(nf_join_by_tree(&own->found, block, &served));
    if (served) return NF_OK;
    const double per_row = (block->upper ? 2 : 1) * pairs / (double)block->rows.count;
    const int64_t k = 2 * SHORTEST_LIST + (int64_t)(4 * per_row);
    if (may_prune && k <= LONGEST_LIST &&
        job->ops->prefers_pruning(context, &job->measure, &job->x, &job->y, k))
        return nf_join_by_lists(&own->found, block, k);
    return nf_join_in_full(&own->found, block);
}

/* The greatest finite distance that is within `max_distance`, as the kernels see it. */
static nf_status find_limit(nf_context *context, const nf_pair_job *job, double max_distance,
                            double *limit) {
    const nf_pair_measure *measure = &job->measure;
    const nf_margin margin = nf_margin_for(measure, 1, 1);
    *limit = fmin(nf_pair_scaled(measure, max_distance, job->x.exponent), margin.largest);
    if (measure->dtype == NF_FLOAT32) {
        const float nearest = (float)fmax(*limit, -FLT_MAX);
        *limit = nearest > *limit ? nextafterf(nearest, -INFINITY) : nearest;
    }
    if (!isinf(nf_cutoff(&margin, fmax(0, *limit))) ||
        !nf_pair_may_overflow(measure, &job->x, &job->y))
        return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "distances within {max_distance} may overflow %s; scale the data down%s",
                   nf_dtype_name((int32_t)measure->dtype),
                   measure->dtype == NF_FLOAT32 ? ", or use " NF_NAME("float64") : "");
}

static nf_status start_job(nf_context *context, nf_pair_job *job) {
    const nf_source *larger = job->x.count > job->y.count ? &job->x : &job->y;
    if (larger->count > UINT32_MAX)
        return nf_fail(context, NF_ERROR_VALUE,
                       "%s holds %" PRId64 " series, and pairs takes at most %" PRIu32,
                       larger->name, larger->count, UINT32_MAX);
    job->has_tree = nf_pair_cpu_has_sure_tree(&job->measure, &job->x, &job->y, 1);
    /* Only the CPU has a range search, whose time does not depend on how evenly the points lie. */
    const double gpu_pairs_per_point = 50e3, rows = (double)job->x.count;
    const nf_device_wish wish = {context->wanted_device, context->wanted_gpu};
    if (job->has_tree && wish.device == NF_DEVICE_AUTO &&
        rows * (double)job->y.count > gpu_pairs_per_point * (rows + (double)job->y.count))
        context->wanted_device = NF_CPU;
    const nf_status status = nf_pair_job_start(context, job, NULL, NULL);
    nf_unpin_device(context, wish);
    return status;
}

static nf_status join_all(nf_context *context, joining *own, nf_result *result) {
    const nf_pair_job *job = &own->job;
    NF_TRY(nf_pair_job_run(context, job, false, join_block, own));
    NF_TRY(nf_found_sort(&own->found, job->x.count, job->measure.dtype, result));
    return nf_pair_scale_distances(context, &job->measure, nf_result_array(result, "distances"),
                                   -job->x.exponent);
}

static nf_status find_pairs(nf_context *context, const nf_collection *X, const nf_collection *Y,
                            const nf_pairs_options *given, nf_result *result) {
    nf_pairs_options options;
    NF_TRY(nf_read_options(context, &nf_pairs_table, given, &options));
    if (!Y) NF_TRY(nf_require_symmetry(context, options.measure, "pairs within one collection"));
    joining own;
    nf_pair_job *job = &own.job;
    NF_TRY(nf_pair_job_of_collections(context, X, Y, options.measure, job));
    if (!Y) NF_TRY(nf_pair_require_symmetry(context, &job->measure));
    if (options.max_distance < 0 && !nf_may_be_negative(job->measure.metric))
        return nf_fail(
            context, NF_ERROR_VALUE,
            "{max_distance} is %g, but only `metric=\"dot\"` and soft-dtw can be negative",
            options.max_distance);
    NF_TRY(start_job(context, job));
    nf_join join = {.self = job->self};
    NF_TRY(find_limit(context, job, options.max_distance, &join.limit));
    NF_TRY(nf_found_open(context, join, job->measure.dtype,
                         (double)job->x.count * (double)job->y.count, &own.found));
    const nf_status status = join_all(context, &own, result);
    nf_found_free(&own.found);
    return status;
}

nf_status nf_pairs(nf_context *context, const nf_collection *X, const nf_collection *Y,
                   const nf_pairs_options *options, nf_result **result) {
    NF_RETURN_RESULT(context, result, find_pairs(context, X, Y, options, *result));
}
