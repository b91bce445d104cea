/* nf_sample. */
#include "jobs/sample/sample.h"

#include <inttypes.h>

#include "core/device.h"
#include "core/memory.h"
#include "core/options.h"
#include "core/progress.h"
#include "core/result.h"
#include "core/threads.h"
#include "data/ops.h"
#include "engines/pairs/underflow.h"

nf_status nf_read_sample_options(nf_context *context, const nf_sample_options *given,
                                 nf_sample_options *options) {
    static const int64_t first_series = 0;
    NF_TRY(nf_read_options(context, &nf_sample_table, given, options));
    const bool has_start = options->start || options->start_count != 0;
    if (!has_start && options->rule != NF_RULE_PACK) {
        options->start = &first_series;
        options->start_count = 1;
    }
    if (options->rule == NF_RULE_DEFAULT)
        options->rule = options->has_threshold ? NF_RULE_CHAIN : NF_RULE_MAXMIN;
    options->threshold = options->has_threshold ? fmax(0, options->threshold) : 0;
    if (has_start && (!options->start || options->start_count < 1))
        return nf_fail(context, NF_ERROR_VALUE, "{start} holds no pick");
    if (options->count > 0 && options->count < options->start_count)
        return nf_fail(context, NF_ERROR_VALUE,
                       "{count} is %" PRId64 ", but {start} already holds %" PRId64 " picks",
                       options->count, options->start_count);
    return NF_OK;
}

nf_status nf_check_start(nf_context *context, const nf_sample_options *options, int64_t count,
                         const char *holder, const char *items) {
    const nf_scope scope = nf_scope_open(context);
    bool *taken;
    NF_TRY(nf_alloc_zeros(context, count, sizeof *taken, "checking the start", &taken));
    for (int64_t at = 0; at < options->start_count; at++) {
        const int64_t index = options->start[at];
        if (index < 0 || index >= count)
            return nf_fail(context, NF_ERROR_VALUE,
                           "{start} holds %" PRId64 ", but %s has %s 0 to %" PRId64, index, holder,
                           items, count - 1);
        if (taken[index])
            return nf_fail(context, NF_ERROR_VALUE, "{start} holds %" PRId64 " twice", index);
        taken[index] = true;
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

/* A round is short, so the threads' barrier, or the GPU's launches and latency, count in each. */
static double cpu_seconds_per_round(nf_context *context, const nf_pair_measure *measure,
                                    double pairs, double work_per_pair) {
    const double seconds_per_pair = 10e-9, seconds_per_barrier = 25e-6, pairs_per_thread = 32;
    const double alone =
        pairs * (seconds_per_pair + nf_pair_core_seconds(context, measure, work_per_pair));
    const double threads = fmin(nf_thread_count(context), 1 + pairs / pairs_per_thread);
    return fmin(alone, seconds_per_barrier + alone / threads);
}

static double gpu_latency_per_round(const nf_pair_measure *measure, const nf_source *x) {
    const double seconds_per_sample = 60e-9;
    return (nf_sample_can_fuse(measure, x->shortest, x->longest) ? 4e-6 : 27e-6) +
           seconds_per_sample * (measure->radius == 0 ? 0 : (double)x->longest);
}

static int64_t most_picks(const nf_source *x, const nf_sample_options *options) {
    return options->count > 0 ? nf_min(options->count, x->count) : x->count;
}

nf_job_size nf_estimate_rounds(nf_context *context, const nf_source *x,
                               const nf_pair_measure *measure, const nf_sample_options *options) {
    const double n = (double)x->count, work_per_pair = nf_dtw_work_per_pair(measure, x, x);
    /* How fast a threshold thins the candidates is unknown; this is typical of barcodes. */
    const bool thins = options->threshold > 0;
    const double rounds = fmin((double)most_picks(x, options), thins ? 10 * sqrt(n) : n);
    /* Max-min leaves most scores stale, until most are picked. */
    const double updated =
        options->rule == NF_RULE_CHAIN ? 1 : 1.2 / sqrt(rounds) + 0.4 * rounds / n;
    const double pairs = n * fmin(updated, thins ? 0.3 : 1 - rounds / n / 2);
    const double on_cpu = rounds * cpu_seconds_per_round(context, measure, pairs, work_per_pair);
    const double bytes =
        (double)x->samples * (double)x->channels * (double)nf_real_size(measure->dtype);
    return (nf_job_size){
        .core_seconds =
            on_cpu * nf_workers_for(context, NF_MAX_THREADS, on_cpu), /* shared out again */
        .gpu = nf_pair_gpu_work(measure, rounds * pairs * work_per_pair,
                                rounds * gpu_latency_per_round(measure, x)),
        .moved_bytes = bytes,
        .resident_bytes = 1.1 * bytes + 80 * n,
    };
}

/* The GPU checks its copy of the values far sooner than the host would the original. */
static nf_status try_on_gpu(nf_context *context, const nf_source *x, nf_selection *selection,
                            bool *ordinary) {
    const nf_set_form form = nf_pair_form(&selection->measure, NF_CUDA);
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_set_prepare(context, x, 0, x->count, form, &selection->set));
    nf_array copy = nf_array_1d(selection->set.values, form.dtype, x->samples * x->channels);
    copy.device = NF_CUDA;
    nf_source values;
    nf_scan scan;
    NF_TRY(nf_source_of_recording(context, x->name, &copy, &values));
    NF_TRY(nf_series_ops_on(context, NF_CUDA)->scan(context, &values, &scan));
    *ordinary = scan.first_not_finite < 0 && (selection->measure.absolute || !scan.has_tiny_values);
    if (!*ordinary) nf_scope_close(context, scope);
    return NF_OK;
}

static nf_status check_and_prepare(nf_context *context, nf_source *x, nf_selection *selection) {
    nf_pair_measure *measure = &selection->measure;
    bool prepared = false;
    if (context->device == NF_CUDA && !measure->normalize)
        NF_TRY(try_on_gpu(context, x, selection, &prepared));
    if (prepared) return NF_OK;
    NF_TRY(nf_source_check_values(context, x));
    NF_TRY(nf_pair_scale_up(context, measure, x, x, 0));
    selection->threshold = nf_pair_scaled(measure, selection->threshold, x->exponent);
    return nf_set_prepare(context, x, 0, x->count, nf_pair_form(measure, context->device),
                          &selection->set);
}

static int64_t position_of(const nf_source *x, const nf_series_set *set, int64_t index) {
    const int64_t length = nf_source_start(x, index + 1) - nf_source_start(x, index);
    int64_t low = nf_set_first_longer(set, length - 1), high = nf_set_first_longer(set, length) - 1;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (nf_set_host_slot(set, middle).index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static nf_status make_starting_picks(nf_context *context, const nf_source *x,
                                     const nf_sample_options *options, nf_selection *selection) {
    NF_TRY(nf_alloc(context, NF_CPU, selection->limit, sizeof(int64_t), "the picks",
                    &selection->picks));
    NF_TRY(nf_alloc(context, NF_CPU, selection->limit, sizeof(double), "the picks",
                    &selection->scores));
    for (int64_t at = 0; at < options->start_count; at++) {
        selection->picks[at] = position_of(x, &selection->set, options->start[at]);
        selection->scores[at] = INFINITY;
    }
    selection->picked = options->start_count;
    selection->live = x->count - selection->picked;
    return NF_OK;
}

static bool finished(const nf_selection *selection) {
    return selection->picked == selection->limit || selection->live == 0;
}

static nf_status refuse_overflow(nf_context *context, const nf_source *x,
                                 const nf_selection *selection, int64_t first) {
    for (int64_t at = first; at < selection->picked; at++)
        if (isinf(selection->scores[at]))
            return nf_pair_fail_overflow(
                context, &selection->measure, x,
                nf_set_host_slot(&selection->set, selection->picks[at]).index, x, -1);
    return NF_OK;
}

static nf_status pick_in_rounds(nf_context *context, const nf_source *x, nf_selection *selection) {
    const nf_sample_ops *ops = nf_sample_ops_of(context);
    const bool by_count = selection->limit < x->count;
    nf_progress_start(context, by_count ? "picks" : "candidates", (double)selection->limit);
    NF_TRY(ops->begin(context, selection));
    while (!finished(selection)) {
        const int64_t first = selection->picked;
        NF_TRY(ops->advance(context, selection));
        NF_TRY(refuse_overflow(context, x, selection, first));
        NF_TRY(nf_progress_reach(
            context, (double)(by_count ? selection->picked : x->count - selection->live)));
    }
    return NF_OK;
}

nf_clouds nf_clouds_like(const nf_source *points, int64_t count, const nf_pair_measure *measure,
                         const nf_sample_options *options) {
    return (nf_clouds){
        .measure = measure,
        .count = count,
        .width = points->longest * points->channels,
        .longest = points->count,
        .total = count * points->count,
        .chain = options->rule == NF_RULE_CHAIN,
        .threshold = options->threshold,
        .limit = most_picks(points, options),
        .start = options->start,
        .start_count = options->start_count,
    };
}

static nf_status pick_in_buckets(nf_context *context, const nf_source *x, nf_clouds cloud,
                                 nf_selection *selection) {
    const nf_dtype dtype = selection->measure.dtype;
    const int64_t offsets[] = {0, x->count}, size = (int64_t)nf_real_size(dtype);
    cloud.points = selection->set.values;
    cloud.offsets = offsets;
    cloud.threshold = selection->threshold;
    cloud.picks = selection->picks;
    void *scores;
    NF_TRY(nf_alloc(context, NF_CPU, cloud.limit, (size_t)size, "the picks", &scores));
    cloud.scores = scores;
    if (context->device == NF_CUDA) {
        NF_TRY(nf_alloc(context, NF_CUDA, cloud.limit, sizeof(int64_t), "the picks", &cloud.picks));
        NF_TRY(nf_alloc(context, NF_CUDA, cloud.limit, (size_t)size, "the picks", &cloud.scores));
    }
    NF_TRY(nf_pick_in_clouds(context, &cloud));
    if (context->device == NF_CUDA) {
        NF_TRY(nf_copy(context, NF_CPU, selection->picks, NF_CUDA, cloud.picks,
                       cloud.limit * (int64_t)sizeof(int64_t)));
        NF_TRY(nf_copy(context, NF_CPU, scores, NF_CUDA, cloud.scores, cloud.limit * size));
    }
    for (; selection->picked < cloud.limit && selection->picks[selection->picked] >= 0;
         selection->picked++)
        selection->scores[selection->picked] = nf_get_real(scores, dtype, selection->picked);
    return refuse_overflow(context, x, selection, cloud.start_count);
}

nf_status nf_select(nf_context *context, nf_source *x, const nf_pair_measure *measure,
                    const nf_sample_options *options, nf_selection *selection) {
    const nf_clouds cloud = nf_clouds_like(x, 1, &selection->measure, options);
    *selection = (nf_selection){*measure, .chain = cloud.chain, .threshold = cloud.threshold,
                                .limit = cloud.limit};
    NF_TRY(check_and_prepare(context, x, selection));
    NF_TRY(make_starting_picks(context, x, options, selection));
    if (!finished(selection))
        NF_TRY(nf_are_points(measure, x, x) && nf_takes_buckets(context, &cloud)
                   ? pick_in_buckets(context, x, cloud, selection)
                   : pick_in_rounds(context, x, selection));
    for (int64_t at = 0; at < selection->picked; at++) {
        selection->picks[at] = nf_set_host_slot(&selection->set, selection->picks[at]).index;
        selection->scores[at] =
            nf_pair_scaled(&selection->measure, selection->scores[at], -x->exponent);
    }
    return NF_OK;
}

static nf_status report(nf_context *context, const nf_selection *selection, nf_result *result) {
    const nf_dtype dtype = selection->measure.dtype;
    void *distances;
    NF_TRY(
        nf_alloc(context, NF_CPU, selection->picked, nf_real_size(dtype), "the picks", &distances));
    for (int64_t at = 0; at < selection->picked; at++)
        nf_set_real(distances, dtype, at, selection->scores[at]);
    NF_TRY(nf_result_copy_array(context, result, "indices",
                                nf_array_1d(selection->picks, NF_INT64, selection->picked)));
    return nf_result_copy_array(context, result, "distances",
                                nf_array_1d(distances, dtype, selection->picked));
}

static nf_status select_series(nf_context *context, const nf_collection *X,
                               const nf_sample_options *given, nf_result *result) {
    nf_sample_options options;
    NF_TRY(nf_read_sample_options(context, given, &options));
    nf_source x;
    NF_TRY(nf_source_of_collection(context, NF_NAME("X"), X, &x));
    NF_TRY(nf_check_start(context, &options, x.count, x.name, "series"));
    nf_pair_measure measure;
    NF_TRY(nf_pair_read_measure(context, options.measure, &x, &x, &measure));
    if (options.count > x.count)
        nf_warn(context, "{count} is %" PRId64 ", but there are only %" PRId64 " series",
                options.count, x.count);
    if (options.rule == NF_RULE_PACK)
        return nf_pack(context, X, &x, measure.dtype, &options, result);

    nf_job_size size = nf_estimate_rounds(context, &x, &measure, &options);
    const nf_clouds cloud = nf_clouds_like(&x, 1, &measure, &options);
    if (nf_are_points(&measure, &x, &x)) nf_estimate_buckets(context, &cloud, &size);
    NF_TRY(nf_choose_device(context, &x.array, 1, size));
    nf_selection selection;
    NF_TRY(nf_select(context, &x, &measure, &options, &selection));
    return report(context, &selection, result);
}

nf_status nf_sample(nf_context *context, const nf_collection *X, const nf_sample_options *options,
                    nf_result **result) {
    NF_RETURN_RESULT(context, result, select_series(context, X, options, *result));
}
