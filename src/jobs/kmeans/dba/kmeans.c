/* nf_kmeans_series: its arguments, its runs and when they stop. */
#include <inttypes.h>

#include "core/device.h"
#include "core/memory.h"
#include "core/options.h"
#include "core/progress.h"
#include "core/result.h"
#include "engines/pairs/underflow.h"
#include "jobs/kmeans/dba/fit.h"
#include "jobs/kmeans/ranges.h"

typedef struct request {
    nf_series_fit fit;
    int64_t k;
    nf_source start;    /* X itself, unless options.start is given */
    nf_centers earlier; /* before the latest iteration */
    nf_centers best;
} request;

static nf_status check_k(nf_context *context, int64_t k, int64_t series, const char *kind) {
    NF_TRY(nf_check_least(context, "k", k, 1));
    if (k <= series) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "{k} is %" PRId64 ", but {X} has only %" PRId64 " series%s", k, series, kind);
}

static const char *unaveraged_option(const nf_measure *given) {
    if (given->cost > NF_COST_ABSOLUTE) return "this " NF_NAME("cost");
    if (given->step != NF_STEP_SYMMETRIC1) return "this " NF_NAME("step");
    if (given->itakura > 0) return NF_NAME("itakura");
    return given->derivative ? NF_NAME("derivative") : NULL;
}

/* The averaging kernels take one radius for all pairs. */
static nf_status resolve_share(nf_context *context, const request *call, nf_measure *measure) {
    const double percent = measure->radius_percent;
    if (percent < 0) return NF_OK;
    const nf_source *x = &call->fit.x;
    measure->radius_percent = -1;
    measure->radius = nf_radius_of_percent(percent, nf_max(x->longest, call->start.longest));
    if (nf_radius_of_percent(percent, nf_max(x->shortest, call->start.shortest)) == measure->radius)
        return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "k-means needs one band for all series, but their lengths differ; give {radius} "
                   "in samples, or use kmedoids");
}

static nf_status read_measure(nf_context *context, request *call) {
    nf_series_fit *fit = &call->fit;
    nf_source start = call->start;
    start.dtype = fit->x.dtype;
    nf_measure given;
    NF_TRY(nf_read_options(context, &nf_measure_table, fit->options.measure, &given));
    if (unaveraged_option(&given))
        return nf_fail(context, NF_ERROR_VALUE,
                       "k-means cannot average under %s; kmedoids takes any symmetric measure",
                       unaveraged_option(&given));
    NF_TRY(resolve_share(context, call, &given));
    NF_TRY(nf_pair_read_measure(context, &given, &fit->x, &start, &fit->measure));
    fit->measure.root = false;
    if (fit->measure.metric != NF_METRIC_DTW || fit->measure.normalize == NF_UNIT_NORM)
        return nf_fail(context, NF_ERROR_VALUE,
                       "{metric} must be dtw in k-means: a mean minimises no other");
    if (fit->measure.absolute)
        return nf_fail(context, NF_ERROR_VALUE,
                       "{cost} must be squared in k-means: a mean does not minimise absolute cost");
    if (fit->measure.open_ends)
        return nf_fail(
            context, NF_ERROR_VALUE,
            "{open_ends} cannot be used in k-means: a centre must match the whole series");
    return NF_OK;
}

static nf_status read_request(nf_context *context, const nf_collection *X,
                              const nf_kmeans_series_options *given, request *call) {
    nf_series_fit *fit = &call->fit;
    NF_TRY(nf_read_options(context, &nf_kmeans_series_table, given, &fit->options));
    NF_TRY(nf_check_runs(context, fit->options.n_init, fit->options.start));
    NF_TRY(nf_source_of_collection(context, NF_NAME("X"), X, &fit->x));
    NF_TRY(check_k(context, call->k, fit->x.count, ""));
    call->start = fit->x;
    if (fit->options.start) {
        NF_TRY(nf_source_of_collection(context, NF_NAME("init"), fit->options.start, &call->start));
        if (call->start.count != call->k)
            return nf_fail(context, NF_ERROR_VALUE,
                           "{init} has %" PRId64 " series, but {k} is %" PRId64, call->start.count,
                           call->k);
    }
    return read_measure(context, call);
}

static nf_job_size estimate(const nf_context *context, const request *call) {
    enum { USUAL_ITERATIONS = 20, USUAL_PASSES = 4, COST_OF_A_PASS = 3, CELLS_PER_SAMPLE = 40 };
    const double gpu_seconds_per_iteration = 1e-3;
    const nf_series_fit *fit = &call->fit;
    const double iterations =
        (double)fit->options.n_init * (double)(nf_min(fit->options.max_iter, USUAL_ITERATIONS) + 1);
    const double work = iterations * (double)fit->x.count *
                        (double)(call->k + (int64_t)USUAL_PASSES * COST_OF_A_PASS) *
                        (nf_dtw_work_per_pair(&fit->measure, &fit->x, &call->start) +
                         CELLS_PER_SAMPLE * (double)fit->x.samples / (double)fit->x.count);
    const double bytes = (double)(fit->x.samples * nf_sample_bytes(fit));
    return (nf_job_size){
        .core_seconds = nf_pair_core_seconds(context, &fit->measure, work),
        .gpu = nf_pair_gpu_work(&fit->measure, work, iterations * gpu_seconds_per_iteration),
        .moved_bytes = bytes,
        .resident_bytes = 2 * bytes,
    };
}

static nf_status read_weights(nf_context *context, request *call) {
    nf_series_fit *fit = &call->fit;
    const int64_t n = fit->x.count;
    nf_weights given;
    NF_TRY(nf_read_weights(context, fit->options.weights, n, &given));
    NF_TRY(check_k(context, call->k, given.positive, " with weight"));
    const nf_sum_grid grid = {.weight_scale = nf_weight_scale(given.extent.most)};
    fit->weight_scale = grid.weight_scale;
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *fit->weights, "the weights", &fit->weights));
    for (int64_t at = 0; at < n; at++)
        fit->weights[at] = given.values ? nf_grid_weight(&grid, given.values[at]) : 1;
    return NF_OK;
}

static nf_status take_start(nf_context *context, request *call) {
    nf_series_fit *fit = &call->fit;
    const int64_t samples = call->start.samples;
    nf_series_set set;
    NF_TRY(nf_set_prepare(context, &call->start, 0, call->k, nf_pair_form(&fit->measure, NF_CPU),
                          &set));
    memcpy(fit->centers.values, set.values, (size_t)(samples * nf_sample_bytes(fit)));
    for (int64_t at = 1; at <= call->k; at++)
        fit->centers.offsets[at] = nf_source_start(&call->start, at);
    const nf_array held = nf_array_2d(set.values, set.dtype, samples, set.channels);
    int64_t too_large;
    NF_TRY(nf_find_not_finite(context, &held, &too_large));
    if (too_large < 0) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "{init} has values too large for {X}'s type, float32");
}

static nf_status open_fit(nf_context *context, request *call) {
    nf_series_fit *fit = &call->fit;
    const bool has_start = fit->options.start != NULL;
    const int64_t n = fit->x.count,
                  samples = has_start ? call->start.samples : call->k * fit->x.longest;
    NF_TRY(nf_source_check_values(context, &fit->x));
    if (has_start) NF_TRY(nf_source_check_values(context, &call->start));
    call->start.magnitude = fmax(call->start.magnitude, fit->x.magnitude);
    NF_TRY(nf_pair_scale_up(context, &fit->measure, &fit->x, &call->start, 0));
    fit->may_overflow = nf_pair_may_overflow(&fit->measure, &fit->x, &call->start);
    NF_TRY(read_weights(context, call));
    NF_TRY(nf_set_prepare(context, &fit->x, 0, n, nf_pair_form(&fit->measure, context->device),
                          &fit->series));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *fit->errors, "the labels", &fit->errors));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *fit->labels, "the labels", &fit->labels));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *fit->labels, "the labels", &fit->new_labels));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *fit->members, "the clusters", &fit->members));
    memset(fit->labels, 0, (size_t)n * sizeof *fit->labels);
    NF_TRY(nf_centers_open(context, fit, call->k, samples, &fit->centers));
    NF_TRY(nf_centers_open(context, fit, call->k, samples, &call->earlier));
    NF_TRY(nf_centers_open(context, fit, call->k, samples, &call->best));
    return has_start ? take_start(context, call) : NF_OK;
}

static nf_status go_back_to(nf_context *context, nf_series_fit *fit, const nf_centers *centers) {
    bool moved;
    nf_centers_copy(fit, &fit->centers, centers);
    return nf_label_series(context, fit, &moved);
}

static nf_status run_once(nf_context *context, request *call, nf_kmeans_summary *outcome) {
    nf_series_fit *fit = &call->fit;
    bool moved, settled;
    if (!fit->options.start) NF_TRY(nf_pick_centers(context, fit));
    NF_TRY(nf_label_series(context, fit, &moved));
    while (!outcome->converged && outcome->iterations < fit->options.max_iter) {
        const double before = fit->inertia;
        nf_centers_copy(fit, &call->earlier, &fit->centers);
        NF_TRY(nf_average_clusters(context, fit, &settled));
        NF_TRY(nf_label_series(context, fit, &moved));
        outcome->iterations++;
        outcome->converged =
            (settled && !moved) || !(before - fit->inertia > fit->options.tol * before);
        if (fit->inertia > before) NF_TRY(go_back_to(context, fit, &call->earlier));
    }
    outcome->inertia = fit->inertia;
    return NF_OK;
}

/* Leaves the fit as the best run left it. */
static nf_status run_all(nf_context *context, request *call, nf_kmeans_summary *best) {
    nf_series_fit *fit = &call->fit;
    bool last_is_best = true;
    nf_progress_start(context, "pairs", 0);
    for (int64_t run = 0; run < fit->options.n_init; run++) {
        nf_kmeans_summary outcome = NF_KMEANS_SUMMARY_INIT;
        NF_TRY(run_once(context, call, &outcome));
        last_is_best = run == 0 || outcome.inertia < best->inertia;
        if (!last_is_best) continue;
        *best = outcome;
        nf_centers_copy(fit, &call->best, &fit->centers);
    }
    return last_is_best ? NF_OK : go_back_to(context, fit, &call->best);
}

static nf_status write_centers(nf_context *context, const request *call, const nf_collection *X,
                               nf_result *result) {
    const nf_centers *centers = &call->fit.centers;
    const bool ragged = call->start.offsets != NULL;
    const int has_channels = X->values.ndim == (X->offsets ? 2 : 3);
    const int64_t shape[] = {call->k, centers->offsets[ragged ? call->k : 1],
                             call->fit.measure.channels};
    const nf_array data = nf_array_of(centers->values, call->fit.measure.dtype,
                                      2 - ragged + has_channels, shape + ragged);
    NF_TRY(nf_scale_array(context, &data, -call->fit.x.exponent));
    NF_TRY(nf_result_copy_array(context, result, "data", data));
    if (!ragged) return NF_OK;
    return nf_result_copy_array(context, result, "offsets",
                                nf_array_1d(centers->offsets, NF_INT64, call->k + 1));
}

static nf_status summarise(nf_context *context, const nf_series_fit *fit, nf_kmeans_summary best,
                           nf_kmeans_summary *summary) {
    best.inertia =
        nf_pair_scaled(&fit->measure, fit->inertia, -fit->x.exponent) / fit->weight_scale;
    if (isinf(best.inertia))
        return nf_fail(context, NF_ERROR_VALUE, "the inertia overflows; scale the data%s down",
                       fit->options.weights ? " or the weights" : "");
    if (fit->empty > 0)
        nf_warn(context,
                "{k} is %" PRId64 ", but %" PRId64 " cluster%s empty: {X} has too few series that "
                "differ under warping, or a centre's length suits none",
                fit->centers.count, fit->empty, fit->empty == 1 ? " is" : "s are");
    nf_copy_struct(summary, &best);
    return NF_OK;
}

static nf_status cluster(nf_context *context, const nf_collection *X, int64_t k,
                         const nf_kmeans_series_options *given, const nf_array *labels,
                         nf_result *centers, nf_kmeans_summary *summary) {
    request call = {.fit.options = NF_KMEANS_SERIES_OPTIONS_INIT, .k = k};
    const nf_series_fit *fit = &call.fit;
    NF_TRY(read_request(context, X, given, &call));
    NF_TRY(nf_check_struct(context, "summary", summary,
                           NF_SIZE_THROUGH(nf_kmeans_summary, converged)));
    NF_TRY(nf_check_output(context, "labels", labels, nf_array_1d(NULL, NF_INT64, fit->x.count)));
    const nf_array *arrays[] = {fit->x.array, call.start.array, fit->options.weights, labels};
    NF_TRY(nf_choose_device(context, arrays, NF_COUNT_OF(arrays), estimate(context, &call)));
    NF_TRY(nf_check_output_device(context, "labels", labels));

    nf_kmeans_summary best = NF_KMEANS_SUMMARY_INIT;
    NF_TRY(open_fit(context, &call));
    NF_TRY(run_all(context, &call, &best));
    NF_TRY(nf_copy(context, (nf_device)labels->device, labels->data, NF_CPU, fit->labels,
                   fit->x.count * (int64_t)sizeof *fit->labels));
    NF_TRY(write_centers(context, &call, X, centers));
    return summarise(context, fit, best, summary);
}

nf_status nf_kmeans_series(nf_context *context, const nf_collection *X, int64_t k,
                           const nf_kmeans_series_options *options, const nf_array *labels,
                           nf_result **centers, nf_kmeans_summary *summary) {
    NF_RETURN_RESULT(context, centers, cluster(context, X, k, options, labels, *centers, summary));
}
