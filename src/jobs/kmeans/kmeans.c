/* nf_kmeans and nf_assign. */
#include <inttypes.h>

#include "core/device.h"
#include "core/memory.h"
#include "core/options.h"
#include "core/progress.h"
#include "core/threads.h"
#include "data/set.h"
#include "jobs/kmeans/fit.h"
#include "jobs/kmeans/mapping.h"
#include "jobs/kmeans/ranges.h"

enum { MOST_CLUSTERS = 1 << 30 };

nf_status nf_check_runs(nf_context *context, int64_t n_init, bool has_start) {
    if (n_init == 1 || !has_start) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "{n_init} is %" PRId64 ", but every run from given centres is the same", n_init);
}

nf_status nf_check_k(nf_context *context, int64_t k, int64_t rows, const char *kind) {
    if (k < 1 || k > MOST_CLUSTERS)
        return nf_fail(context, NF_ERROR_VALUE, "{k} must be from 1 to %d, not %" PRId64,
                       MOST_CLUSTERS, k);
    if (k > rows)
        return nf_fail(context, NF_ERROR_VALUE,
                       "{k} is %" PRId64 ", but {X} has only %" PRId64 " row%s%s", k, rows,
                       rows == 1 ? "" : "s", kind);
    return NF_OK;
}

static nf_status read_centers(nf_context *context, const char *name, const nf_array *array,
                              const nf_source *x, nf_source *centers) {
    NF_TRY(nf_source_of_table(context, name, array, centers));
    if (centers->longest != x->longest)
        return nf_fail(context, NF_ERROR_VALUE, "%s has %" PRId64 " columns, but {X} has %" PRId64,
                       name, centers->longest, x->longest);
    return nf_check_k(context, centers->count, MOST_CLUSTERS, "");
}

nf_job_size nf_kmeans_size(const nf_source *x, int64_t k, double passes, double reads) {
    const double n = (double)x->count, d = (double)x->longest, pairs = n * (double)k;
    const bool single = nf_vector_type(x->dtype) == NF_FLOAT32;
    const double bytes = n * d * (single ? 4 : 8);
    const double pass = pairs * (d + 8) / 40e9 + bytes / 5e9 + n * 6e-9, read = n * (d + 4) / 1e9;
    return (nf_job_size){
        .core_seconds = passes * pass + reads * read,
        .gpu = {.latency = passes * (85e-6 + d * 50e-9) + reads * 200e-6,
                .float64_operations = n * (d * (10 + 3 * reads) + 20 * reads),
                .tensor_products = passes * pairs * (d + 100),
                .memory_bytes = (passes + 3 * reads) * bytes},
        .moved_bytes = bytes + 8 * n,
    };
}

static nf_job_size estimate_fit(const nf_source *x, int64_t k, const nf_fit *fit) {
    enum { USUAL_ITERATIONS = 30, USUAL_REFINING_RUNS = 8 };
    const nf_kmeans_options *options = &fit->options;
    const double runs = (double)options->n_init * (options->refine ? USUAL_REFINING_RUNS : 1);
    return nf_kmeans_size(x, k, runs * (double)(nf_min(options->max_iter, USUAL_ITERATIONS) + 1),
                          fit->table.is_seeded ? (double)options->n_init * log2(2 * (double)k) : 0);
}

nf_status nf_allocate_fit(nf_context *context, nf_fit *fit) {
    const nf_kmeans_job *job = &fit->table.job;
    NF_TRY(nf_alloc(context, context->device, nf_center_bytes(job), 1, "the centres", &fit->means));
    NF_TRY(nf_alloc(context, NF_CPU, job->k, sizeof(nf_cluster), "the clusters", &fit->clusters));
    return nf_alloc(context, NF_CPU, nf_tiles_of(job->n), sizeof(nf_tile_errors), "the inertia",
                    &fit->tiles);
}

/* Leaves the fit as the best run left it. */
static nf_status run_all(nf_context *context, nf_fit *fit, nf_outcome *best) {
    const nf_kmeans_job *job = &fit->table.job;
    const nf_device device = context->device;
    const int64_t runs = fit->options.n_init, bytes = nf_center_bytes(job);
    double *kept = NULL;
    if (runs > 1) NF_TRY(nf_alloc(context, device, bytes, 1, "the centres", &kept));
    int64_t winner = 0, moved;
    for (int64_t run = 0; run < runs; run++) {
        nf_outcome outcome;
        if (!fit->options.start) NF_TRY(nf_start_centers(context, fit));
        NF_TRY(nf_run_lloyd(context, fit, &outcome));
        if (run > 0 && outcome.inertia >= best->inertia) continue;
        *best = outcome;
        winner = run;
        if (kept) NF_TRY(nf_copy(context, device, kept, device, job->centers, bytes));
    }
    if (winner < runs - 1) {
        NF_TRY(nf_copy(context, device, job->centers, device, kept, bytes));
        NF_TRY(nf_label_and_average(context, fit, &moved));
    }
    return fit->options.refine ? nf_refine(context, fit, best) : NF_OK;
}

/* In the working type and the units of X, on `device`. */
static nf_status finish_centers(nf_context *context, const nf_fit *fit, nf_device device,
                                nf_array *found) {
    const nf_kmeans_job *job = &fit->table.job;
    nf_array held = nf_array_2d(job->centers, NF_FLOAT64, job->k, job->d);
    held.device = (int32_t)context->device;
    nf_source source;
    nf_series_set set;
    NF_TRY(nf_source_of_table(context, "the centres", &held, &source));
    NF_TRY(nf_set_prepare(context, &source, 0, job->k,
                          (nf_set_form){.device = device, .dtype = job->dtype}, &set));
    *found = nf_array_2d(set.values, job->dtype, job->k, job->d);
    found->device = (int32_t)device;
    return nf_unscale_centers(context, &fit->table, fit->options.start, found->data);
}

/* Mapping the returned centres rounds anew, and the labels must be those that nf_assign gives. */
static nf_status label_as_assigned(nf_context *context, nf_kmeans_table *table,
                                   const nf_array *found) {
    nf_source centers;
    NF_TRY(nf_source_of_table(context, "the centres", found, &centers));
    NF_TRY(nf_map_centers(context, table->source.map, &centers));
    NF_TRY(nf_fetch_rows(context, &centers, 0, centers.count, context->device, table->job.centers));
    return nf_label_rows(context, table);
}

/* From the weighted sum of squares under the grid's weights. */
static nf_status find_inertia(nf_context *context, const nf_kmeans_table *table, double sum,
                              double *inertia) {
    const bool spherical = table->source.map.to_unit_norm; /* 1 - cos is half the square */
    *inertia = sum / table->job.grid.weight_scale / (spherical ? 2 : 1);
    if (!isinf(*inertia)) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "the inertia overflows; scale the weights down");
}

static nf_status summarise(nf_context *context, const nf_fit *fit, nf_outcome outcome,
                           nf_kmeans_summary *summary) {
    const bool spherical = fit->table.source.map.to_unit_norm;
    double inertia;
    NF_TRY(find_inertia(context, &fit->table, outcome.inertia, &inertia));
    const int64_t k = fit->table.job.k, filled = k - nf_count_empty(fit);
    /* With every cluster filled, an inertia of 0 may well be true. */
    if (fit->table.has_tiny_values && outcome.inertia < DBL_MIN &&
        (outcome.inertia > 0 || filled < k))
        return nf_fail(
            context, NF_ERROR_VALUE,
            "rows of {X} differ so little that squared distances underflow; scale it up");
    if (filled < k)
        nf_warn(context,
                "{k} is %" PRId64 ", but {X} has only %" PRId64 " distinct %s%s%s, so %" PRId64
                " cluster%s empty",
                k, filled, spherical ? "direction" : "row", filled == 1 ? "" : "s",
                nf_has_weights(&fit->table.weights) ? " with weight" : "", k - filled,
                k - filled == 1 ? " is" : "s are");
    nf_copy_struct(summary, &(nf_kmeans_summary){sizeof *summary, inertia, outcome.iterations,
                                                 outcome.converged});
    return NF_OK;
}

nf_status nf_describe_fit(nf_context *context, const nf_array *X, int64_t k,
                          const nf_kmeans_options *given, nf_fit *fit, nf_source *start) {
    *fit = (nf_fit){.table.job = {.k = k, .keeps_sums = true},
                    .least_shift = -1,
                    .draw_rows = nf_draw_rows,
                    .reseed = nf_reseed};
    const nf_kmeans_options *options = &fit->options;
    nf_source *x = &fit->table.source;
    NF_TRY(nf_read_options(context, &nf_kmeans_options_table, given, &fit->options));
    NF_TRY(nf_check_runs(context, options->n_init, options->start));
    NF_TRY(nf_source_of_table(context, NF_NAME("X"), X, x));
    NF_TRY(nf_check_k(context, k, x->count, ""));
    if (options->start) NF_TRY(read_centers(context, NF_NAME("init"), options->start, x, start));
    if (options->start && start->count != k)
        return nf_fail(context, NF_ERROR_VALUE, "{init} has %" PRId64 " rows, but {k} is %" PRId64,
                       start->count, k);
    fit->table.is_seeded = !options->start && options->init == NF_INIT_PLUS_PLUS;
    return NF_OK;
}

nf_status nf_run_fit(nf_context *context, nf_fit *fit, const nf_array *labels,
                     const nf_array *centers, nf_kmeans_summary *summary) {
    nf_outcome outcome = {0};
    NF_TRY(run_all(context, fit, &outcome));
    const bool maps = nf_maps_rows(&fit->table.source.map);
    nf_array found;
    NF_TRY(finish_centers(context, fit, maps ? NF_CPU : context->device, &found));
    NF_TRY(nf_copy(context, (nf_device)centers->device, centers->data, (nf_device)found.device,
                   found.data, found.shape[0] * found.strides[0]));
    if (labels && maps) NF_TRY(label_as_assigned(context, &fit->table, &found));
    if (labels) NF_TRY(nf_write_labels(context, &fit->table, labels));
    return summarise(context, fit, outcome, summary);
}

static nf_status cluster(nf_context *context, const nf_array *X, int64_t k,
                         const nf_kmeans_options *given, const nf_array *labels,
                         const nf_array *centers, nf_kmeans_summary *summary) {
    nf_fit fit;
    const nf_kmeans_options *options = &fit.options;
    nf_kmeans_table *table = &fit.table;
    nf_source *x = &table->source, start;
    NF_TRY(nf_check_struct(context, "summary", summary,
                           NF_SIZE_THROUGH(nf_kmeans_summary, converged)));
    NF_TRY(nf_describe_fit(context, X, k, given, &fit, &start));
    const nf_dtype dtype = nf_vector_type(x->dtype);
    NF_TRY(nf_check_output(context, "labels", labels, nf_array_1d(NULL, NF_INT64, x->count)));
    NF_TRY(nf_check_output(context, "centers", centers, nf_array_2d(NULL, dtype, k, x->longest)));

    const nf_array *arrays[] = {
        X, options->start, options->weights, options->mean, options->scale, labels, centers};
    NF_TRY(nf_choose_device(context, arrays, NF_COUNT_OF(arrays), estimate_fit(x, k, &fit)));
    NF_TRY(nf_check_output_device(context, "labels", labels));
    NF_TRY(nf_check_output_device(context, "centers", centers));
    NF_TRY(nf_read_row_map(context, options->metric, options->mean, options->scale, x));
    NF_TRY(nf_read_weights(context, options->weights, x->count, &table->weights));
    NF_TRY(nf_check_k(context, k, table->weights.positive, " with weight"));

    NF_TRY(nf_kmeans_table_open(context, table, options->start ? &start : NULL));
    NF_TRY(nf_allocate_fit(context, &fit));
    return nf_run_fit(context, &fit, labels, centers, summary);
}

nf_status nf_kmeans(nf_context *context, const nf_array *X, int64_t k,
                    const nf_kmeans_options *options, const nf_array *labels,
                    const nf_array *centers, nf_kmeans_summary *summary) {
    NF_RETURN_JOB(context, cluster(context, X, k, options, labels, centers, summary));
}

static nf_status assign(nf_context *context, const nf_array *X, const nf_array *given_centers,
                        const nf_assign_options *given, const nf_array *labels) {
    nf_assign_options options;
    nf_fit fit = {0};
    nf_kmeans_table *table = &fit.table;
    nf_source *x = &table->source, centers;
    NF_TRY(nf_read_options(context, &nf_assign_table, given, &options));
    NF_TRY(nf_source_of_table(context, NF_NAME("X"), X, x));
    NF_TRY(read_centers(context, "centers", given_centers, x, &centers));
    NF_TRY(nf_check_output(context, "labels", labels, nf_array_1d(NULL, NF_INT64, x->count)));

    const nf_array *arrays[] = {X,     given_centers, options.mean, options.scale, options.weights,
                                labels};
    NF_TRY(nf_choose_device(context, arrays, NF_COUNT_OF(arrays),
                            nf_kmeans_size(x, centers.count, 1, 0)));
    NF_TRY(nf_check_output_device(context, "labels", labels));
    NF_TRY(nf_read_row_map(context, options.metric, options.mean, options.scale, x));
    nf_progress_start(context, "passes", 1);
    bool done = false;
    if (context->device == NF_CPU && !nf_maps_rows(&x->map) && !options.inertia)
        NF_TRY(nf_label_few_rows(context, x, &centers, labels->data, &done));
    if (done) return NF_OK;
    NF_TRY(nf_read_weights(context, options.inertia ? options.weights : NULL, x->count,
                           &table->weights));
    table->job.k = centers.count;
    NF_TRY(nf_kmeans_table_open(context, table, &centers));
    NF_TRY(nf_check_centers_apart(context, &centers));
    NF_TRY(nf_label_rows(context, table));
    if (options.inertia) {
        double sum;
        NF_TRY(nf_allocate_fit(context, &fit));
        NF_TRY(nf_measure_errors(context, &fit, (nf_measuring){0}, &sum));
        NF_TRY(find_inertia(context, table, sum, options.inertia));
    }
    return nf_write_labels(context, table, labels);
}

nf_status nf_assign(nf_context *context, const nf_array *X, const nf_array *centers,
                    const nf_assign_options *options, const nf_array *labels) {
    NF_RETURN_JOB(context, assign(context, X, centers, options, labels));
}
