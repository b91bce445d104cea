/* nearfar kmeans and nearfar assign. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "centers.h"
#include "clustering.h"
#include "digits.h"
#include "plot/plot.h"
#include "scaling.h"

static outcome check_measure(const settings *given) {
    const nf_measure *measure = &given->measure;
    const char *flag = measure->radius != NF_NO_RADIUS ? "--radius"
                       : measure->penalty > 0          ? "--penalty"
                       : measure->normalize            ? "--normalize"
                       : given->passes                 ? "--passes"
                                                       : NULL;
    if (!warps(given)) return flag ? fail(MISUSED, "%s needs --metric dtw", flag) : DONE;
    if (given->scale)
        return fail(MISUSED,
                    "--scale is for the columns of a table; under --metric dtw, use --normalize z");
    if (given->kmeans.refine)
        return fail(MISUSED, "--refine needs means that can be merged, which --metric dtw lacks");
    if (given->reading.weight_column)
        return fail(MISUSED, "--weight-column is for the rows of a table, not for --metric dtw");
    return DONE;
}

static outcome check(const settings *given) {
    TRY(check_measure(given));
    if (!init_file(given)) return given->parts ? DONE : fail(MISUSED, "kmeans needs -k");
    if (given->kmeans.n_init == 1) return DONE;
    return fail(MISUSED, "--n-init cannot be combined with --init FILE, whose runs are all alike");
}

static outcome write_centers(session *job, const nf_array *centers) {
    const report result = {.rows = centers->shape[0],
                           "centers",
                           centers,
                           nf_result_texts(job->inputs[0].loaded, "columns", NULL)};
    return write_report(&job->model_out, job->model_form, &result);
}

static outcome run_kmeans(session *job) {
    const settings *given = &job->given;
    const input *source = &job->inputs[0];
    if (warps(given)) return cluster_series(job);
    nf_array labels, start = {0};
    TRY(read_rows(job, NF_CONTENT_TABLE, &labels));
    nf_array table = source->series.values;
    nf_kmeans_options options = given->kmeans;
    options.weights = nf_result_array(source->loaded, "weights");
    options.init = (int32_t)init_method(given);
    options.start = init_file(given) ? &start : NULL;
    int64_t k;
    if (options.start) TRY(read_centers(job, init_file(given), &start));
    TRY(settle_k(job, start.shape[0], &k));

    scaling scales = {NULL, NULL};
    if (given->scale) {
        TRY(measure_columns(job, &table, options.weights, &scales));
        TRY(scale_table(job, scales, &table));
        if (options.start) TRY(scale_table(job, scales, &start));
    }
    nf_array centers = nf_array_2d(NULL, (nf_dtype)table.dtype, k, table.shape[1]);
    TRY(allocate_array(job, "the centres", &centers));
    nf_kmeans_summary summary = NF_KMEANS_SUMMARY_INIT;
    TRY(check_job(job, nf_kmeans(job->context, &table, k, &options, &labels, &centers, &summary)));
    if (given->plot) TRY(plot_clusters(job, &table, &labels, &centers));
    if (scales.means) unscale_table(scales, &centers);

    if (given->model_output) TRY(write_centers(job, &centers));
    TRY(write_labels(job, &labels));
    tell_fit(job, k, &summary);
    return tell_sizes(job, &labels, k);
}

static outcome run_assign(session *job) {
    if (warps(&job->given)) return assign_series(job);
    nf_array labels, centers;
    TRY(read_rows(job, NF_CONTENT_TABLE, &labels));
    TRY(read_centers(job, job->given.inputs[1], &centers));
    const nf_assign_options options = NF_ASSIGN_OPTIONS_INIT;
    TRY(check_job(
        job, nf_assign(job->context, &job->inputs[0].series.values, &centers, &options, &labels)));
    TRY(write_labels(job, &labels));
    tell("the nearest of %" PRId64 " centre%s for each row, %s", centers.shape[0],
         plural(centers.shape[0]), describe_effort(job).text);
    TRY(tell_sizes(job, &labels, centers.shape[0]));
    return job->given.plot ? plot_clusters(job, &job->inputs[0].series.values, &labels, &centers)
                           : DONE;
}

const command KMEANS_COMMAND = {
    .name = "kmeans",
    .operands = "TABLE -k N",
    .least_inputs = 1,
    .most_inputs = 1,
    .groups = FOR_KMEANS | FOR_CENTERS | FOR_READING | FOR_OUTPUT | FOR_ALL,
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
    .groups = FOR_CENTERS | FOR_READING | FOR_OUTPUT | FOR_ALL,
    .summary = "the nearest centre to each row or series",
    .details =
        "Writes cluster: for each row of TABLE, the nearest row of CENTERS, from 0. Distances "
        "are in the files' own units, so centres found with --scale may get other rows. The "
        "reading options apply to TABLE alone.",
    .check = check_measure,
    .run = run_assign,
};
