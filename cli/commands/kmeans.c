/* nearfar kmeans and nearfar assign. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "../../src/distributed/partial.h"
#include "commands/clustering.h"
#include "output/digits.h"
#include "output/measure.h"
#include "plot/plot.h"

static void check_measure(const settings *given) {
    const nf_measure *measure = &given->measure;
    const char *flag = has_band(measure)             ? "--radius"
                       : measure->penalty > 0        ? "--penalty"
                       : measure->normalize          ? "--normalize"
                       : given->kmeans_series.passes ? "--passes"
                                                     : NULL;
    if (!warps(given) && flag) fail_usage("%s needs --metric dtw", flag);
    if (given->scale && given->center_metric == NF_METRIC_COSINE)
        fail_usage("--scale cannot be combined with --metric cosine");
    if (!warps(given)) return;
    if (given->scale)
        fail_usage("--scale is for the columns of a table; under --metric dtw, use --normalize z");
    if (given->kmeans.refine)
        fail_usage("--refine needs means that can be merged, which --metric dtw lacks");
    if (given->reading.weight_column)
        fail_usage("--weight-column is for the rows of a table, not for --metric dtw");
}

static void check(const settings *given) {
    /* A file of centres may bring its own measure, so open_centers checks then. */
    if (!init_file(given)) check_measure(given);
    check_range_of_k(given);
    if (!init_file(given) && !given->clusters) fail_usage("kmeans needs -k");
    if (init_file(given) && given->kmeans.n_init != 1)
        fail_usage("--n-init cannot be combined with --init FILE, whose runs are all alike");
}

static void open_centers(session *job, const char *path, model *centers) {
    open_model(job, path, "centers", centers);
    adopt_measure(job, centers);
    check_measure(&job->given);
}

/* How rows are compared: by the metric, and by the scales of `file`, if it has any. */
static nf_assign_options measure_of_rows(session *job, const model *file) {
    nf_assign_options options = NF_ASSIGN_OPTIONS_INIT;
    options.metric = job->given.center_metric;
    job->given.scale = file->mean.data != NULL;
    if (!job->given.scale) return options;
    options.mean = &file->mean;
    options.scale = &file->scale;
    return options;
}

static void write_centers(session *job, const nf_array *centers, const nf_assign_options *by) {
    static const char *const kind = "centers", *const cosine = "cosine";
    note_list notes = start_notes(&kind);
    if (by->metric == NF_METRIC_COSINE)
        append_note(&notes, "metric", TEXTS, (const void *)&cosine, SINGLE);
    if (by->mean) {
        append_note(&notes, "mean", NF_FLOAT64, by->mean->data, centers->shape[1]);
        append_note(&notes, "scale", NF_FLOAT64, by->scale->data, centers->shape[1]);
    }
    write_model(job, kind, centers, notes);
}

static nf_array mapped_rows(session *job, const nf_array *rows, const nf_assign_options *by) {
    if (!by->mean && by->metric != NF_METRIC_COSINE) return *rows;
    const nf_array mapped =
        allocate_matrix(job, rows->dtype, rows->shape[0], rows->shape[1], "the plot");
    check_job(job, nf_partial_map(job->context, rows, by, &mapped));
    return mapped;
}

/* The plot shows the rows as they were compared. */
static void plot_rows(session *job, const nf_array *labels, const nf_array *centers,
                      const nf_assign_options *by) {
    const nf_array rows = mapped_rows(job, &job->inputs[0].series.values, by);
    const nf_array points = mapped_rows(job, centers, by);
    plot_clusters(job, &rows, labels, &points);
}

static void find_scales(session *job, const nf_array *weights, model *into) {
    const nf_array *table = &job->inputs[0].series.values;
    const int64_t width = table->shape[1];
    double *values = allocate(job, 2 * (double)width, sizeof *values, "the scales");
    into->mean = nf_array_1d(values, NF_FLOAT64, width);
    into->scale = nf_array_1d(values + width, NF_FLOAT64, width);
    check_job(job, nf_column_scales(job->context, table, weights, &into->mean, &into->scale));
}

static void cluster_rows(session *job, model *start, const nf_array *labels) {
    const settings *given = &job->given;
    const nf_array *table = &job->inputs[0].series.values;
    nf_kmeans_options options = given->kmeans;
    options.weights = nf_result_array(job->inputs[0].loaded, "weights");
    options.init = (int32_t)init_method(given);
    options.start = init_file(given) ? &job->inputs[1].series.values : NULL;
    int64_t k = cluster_count(job);

    if (given->scale && !start->mean.data) find_scales(job, options.weights, start);
    const nf_assign_options by = measure_of_rows(job, start);
    options.metric = by.metric;
    options.mean = by.mean;
    options.scale = by.scale;
    if (given->kmedoids.max_k) {
        const k_trial trial = {&options, .compared.values = mapped_rows(job, table, &by)};
        k = choose_k(job, &trial, labels);
    }
    /* The library refuses a k above the rows, which must not fail for memory first. */
    const int64_t room = k <= table->shape[0] ? k : 0;
    const nf_array centers =
        allocate_matrix(job, table->dtype, room, table->shape[1], "the centres");
    nf_kmeans_summary summary = NF_KMEANS_SUMMARY_INIT;
    check_job(job, nf_kmeans(job->context, table, k, &options, labels, &centers, &summary));

    if (given->model_output) write_centers(job, &centers, &by);
    write_labels(job, labels);
    tell_fit(job, k, &summary);
    tell_sizes(job, labels, k);
    if (given->plot) plot_rows(job, labels, &centers, &by);
}

static void run_kmeans(session *job) {
    const char *path = init_file(&job->given);
    model start = {0};
    if (path) open_centers(job, path, &start);
    nf_array labels = read_rows(job, path ? &start : NULL);
    if (warps(&job->given))
        cluster_series(job, &labels);
    else
        cluster_rows(job, &start, &labels);
}

static void run_assign(session *job) {
    model file;
    open_centers(job, job->given.inputs[1], &file);
    nf_array labels = read_rows(job, &file);
    if (warps(&job->given)) {
        assign_series(job, &labels);
        return;
    }
    const nf_array table = job->inputs[0].series.values, centers = job->inputs[1].series.values;
    const nf_assign_options by = measure_of_rows(job, &file);
    check_job(job, nf_assign(job->context, &table, &centers, &by, &labels));
    write_labels(job, &labels);
    tell("the nearest of %" PRId64 " centre%s for each row, %s", centers.shape[0],
         plural(centers.shape[0]), describe_effort(job).text);
    tell_sizes(job, &labels, centers.shape[0]);
    if (job->given.plot) plot_rows(job, &labels, &centers, &by);
}

const command KMEANS_COMMAND = {
    .name = "kmeans",
    .operands = "TABLE -k N",
    .least_inputs = 1,
    .most_inputs = 1,
    .groups = FOR_KMEANS | FOR_CENTERS | FOR_READING | FOR_MATCHING | FOR_OUTPUT | FOR_ALL,
    .summary = "cluster the rows of a table, or series under DTW",
    .details =
        "Writes cluster, from 0, for each row of TABLE, and then the row's names, labels and "
        "other text. The summary gives the inertia and the clusters' sizes. With --metric cosine, "
        "rows count as unit vectors. With --metric dtw, "
        "TABLE is a collection of series, and a centre is their average along the warping paths.",
    .check = check,
    .run = run_kmeans,
};

const command ASSIGN_COMMAND = {
    .name = "assign",
    .operands = "TABLE CENTERS",
    .least_inputs = 2,
    .most_inputs = 2,
    .groups = FOR_CENTERS | FOR_READING | FOR_MATCHING | FOR_OUTPUT | FOR_ALL,
    .summary = "the nearest centre to each row or series",
    .details =
        "Writes cluster: for each row of TABLE, the nearest row of CENTERS, from 0. The columns, "
        "scales and measure are those of the kmeans run that wrote CENTERS. The reading options "
        "apply to TABLE alone.",
    .run = run_assign,
};
