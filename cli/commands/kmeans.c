/* nearfar kmeans and nearfar assign. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "commands/clustering.h"
#include "output/digits.h"
#include "plot/plot.h"

static void check_measure(const settings *given) {
    const nf_measure *measure = &given->measure;
    const char *flag = measure->radius != NF_NO_RADIUS ? "--radius"
                       : measure->penalty > 0          ? "--penalty"
                       : measure->normalize            ? "--normalize"
                       : given->kmeans_series.passes   ? "--passes"
                                                       : NULL;
    if (!warps(given) && flag) fail_usage("%s needs --metric dtw", flag);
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
    if (!init_file(given) && !given->clusters) fail_usage("kmeans needs -k");
    if (init_file(given) && given->kmeans.n_init != 1)
        fail_usage("--n-init cannot be combined with --init FILE, whose runs are all alike");
}

static void open_centers(session *job, const char *path, model *centers) {
    open_model(job, path, "centers", centers);
    adopt_measure(job, centers);
    check_measure(&job->given);
}

static scaling scales_of(const model *centers) {
    return (scaling){centers->mean.data, centers->scale.data};
}

static void write_centers(session *job, const nf_array *centers, scaling scales) {
    static const char *const kind = "centers";
    note_list notes = start_notes(&kind);
    if (scales.means) {
        append_note(&notes, "mean", NF_FLOAT64, scales.means, centers->shape[1]);
        append_note(&notes, "scale", NF_FLOAT64, scales.deviations, centers->shape[1]);
    }
    write_model(job, kind, centers, notes);
}

/* `table` is scaled already, and `centers` are in the input's units until this scales them. */
static void assign_rows(session *job, const nf_array *table, scaling scales, nf_array *centers,
                        const nf_array *labels) {
    const nf_assign_options options = NF_ASSIGN_OPTIONS_INIT;
    if (scales.means) scale_table(job, scales, centers);
    check_job(job, nf_assign(job->context, table, centers, &options, labels));
}

static void cluster_rows(session *job, scaling scales, const nf_array *labels) {
    settings *given = &job->given;
    const input *source = &job->inputs[0];
    nf_array table = source->series.values, start = job->inputs[1].series.values;
    nf_kmeans_options options = given->kmeans;
    options.weights = nf_result_array(source->loaded, "weights");
    options.init = (int32_t)init_method(given);
    options.start = init_file(given) ? &start : NULL;
    const int64_t k = cluster_count(job);

    if (given->scale && !scales.means) scales = measure_columns(job, &table, options.weights);
    given->scale = scales.means != NULL;
    if (scales.means) scale_table(job, scales, &table);
    if (scales.means && options.start) scale_table(job, scales, &start);
    /* The library refuses a k above the rows, which must not fail for memory first. */
    const int64_t room = k <= table.shape[0] ? k : 0;
    nf_array centers = allocate_matrix(job, table.dtype, room, table.shape[1], "the centres");
    nf_kmeans_summary summary = NF_KMEANS_SUMMARY_INIT;
    check_job(job, nf_kmeans(job->context, &table, k, &options, labels, &centers, &summary));

    nf_array scaled = centers;
    if (scales.means) {
        unscale_table(scales, &centers);
        /* That rounds, and may break a tie. The labels must be those of the centres as written. */
        if (options.start && options.max_iter == 0) scaled = job->inputs[1].series.values;
        assign_rows(job, &table, scales, &scaled, labels);
    }
    if (given->plot) plot_clusters(job, &table, labels, &scaled);
    if (given->model_output) write_centers(job, &centers, scales);
    write_labels(job, labels);
    tell_fit(job, k, &summary);
    tell_sizes(job, labels, k);
}

static void run_kmeans(session *job) {
    const char *path = init_file(&job->given);
    model start = {0};
    if (path) open_centers(job, path, &start);
    nf_array labels = read_rows(job, path ? &start : NULL);
    if (warps(&job->given))
        cluster_series(job, &labels);
    else
        cluster_rows(job, scales_of(&start), &labels);
}

static void run_assign(session *job) {
    model file;
    open_centers(job, job->given.inputs[1], &file);
    nf_array labels = read_rows(job, &file);
    if (warps(&job->given)) {
        assign_series(job, &labels);
        return;
    }
    nf_array table = job->inputs[0].series.values, centers = job->inputs[1].series.values;
    const scaling scales = scales_of(&file);
    job->given.scale = scales.means != NULL;
    if (scales.means) scale_table(job, scales, &table);
    assign_rows(job, &table, scales, &centers, &labels);
    write_labels(job, &labels);
    tell("the nearest of %" PRId64 " centre%s for each row, %s", centers.shape[0],
         plural(centers.shape[0]), describe_effort(job).text);
    tell_sizes(job, &labels, centers.shape[0]);
    if (job->given.plot) plot_clusters(job, &table, &labels, &centers);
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
        "other text. The summary gives the inertia and the clusters' sizes. With --metric dtw, "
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
