/* nearfar kmedoids and nearfar silhouette. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "commands/classes.h"
#include "commands/clustering.h"
#include "output/columns.h"
#include "output/digits.h"
#include "output/measure.h"
#include "picks.h"
#include "plot/gallery.h"
#include "plot/plot.h"

static void read_series(session *job, bool precomputed) {
    nf_load_options options = job->given.reading;
    options.content = precomputed ? NF_CONTENT_TABLE : NF_CONTENT_COLLECTION;
    read_input(job, 0, &options);
    if (precomputed)
        tell("measure: precomputed");
    else
        tell_measure(&job->given.measure);
}

static void check_kmedoids(const settings *given) {
    if (!given->clusters) fail_usage("kmedoids needs -k");
    if (given->plot && given->kmedoids.precomputed)
        fail_usage("--plot draws series, which precomputed distances lack");
}

static void plot_medoids(session *job, const nf_array *labels, const nf_array *medoids) {
    const nf_collection *series = &job->inputs[0].series;
    const int64_t k = medoids->shape[0], *picks = medoids->data;
    int64_t *offsets = allocate(job, (double)k + 1, sizeof *offsets, "the plot");
    for (int64_t at = 0; at < k; at++)
        offsets[at + 1] = offsets[at] + series_length(series, picks[at]);
    const int64_t channels = series_view(series, 0).shape[1];
    const nf_array values = allocate_matrix(job, NF_FLOAT64, offsets[k], channels, "the plot");
    double *to = values.data;
    for (int64_t at = 0; at < k; at++) {
        const nf_array medoid = series_view(series, picks[at]);
        for (int64_t c = 0; c < channels; c++) {
            const track line = track_of(medoid, c, job->given.measure.normalize);
            for (int64_t i = 0; i < medoid.shape[0]; i++)
                to[(offsets[at] + i) * channels + c] = track_at(&line, i);
        }
    }
    plot_series_clusters(job, labels, &(nf_collection){values, offsets, k});
}

static void run_kmedoids(session *job) {
    const settings *given = &job->given;
    read_series(job, given->kmedoids.precomputed);
    check_job(job, nf_kmedoids(job->context, &job->inputs[0].series, given->clusters,
                               &given->kmedoids, &job->result));
    const nf_array *labels = nf_result_array(job->result, "labels");
    const nf_array *medoids = nf_result_array(job->result, "medoids");
    const nf_array *scores = nf_result_array(job->result, "silhouettes");
    report result = {.rows = labels->shape[0]};
    add_column(job, &result, (column){.heading = "cluster", NF_INT64, labels->data});
    add_column(job, &result, (column){.heading = "medoid", NF_INT64, medoids->data, labels->data});
    add_input_columns(job, &result, &job->inputs[0], "", NULL);
    if (job->form == FORMAT_NPY) result.matrix = labels;
    write_report(&job->out, job->form, &result);

    const int64_t k = medoids->shape[0];
    if (scores) tell_silhouettes(job, scores->data, k);
    tell("%" PRId64 " medoid%s, %s", k, plural(k), describe_effort(job).text);
    const double inertia = *(const double *)nf_result_array(job->result, "inertia")->data;
    tell("inertia: %s", shortest_text(inertia, NF_FLOAT64).text);
    tell_sizes(job, labels, k);
    if (given->plot) plot_medoids(job, labels, medoids);
}

/* The clusters' file may have been sorted since it was written. */
static void require_same_rows(const session *job, const char *part, const char *what) {
    const input *series = job->inputs, *clusters = series + 1;
    int64_t count, other_count;
    const char *const *own = nf_result_texts(series->loaded, part, &count);
    const char *const *other = nf_result_texts(clusters->loaded, part, &other_count);
    for (int64_t row = 0; own && other && count == other_count && row < count; row++)
        if (strcmp(own[row], other[row]) != 0)
            fail("row %" PRId64 " has the %s '%s' in %s, but '%s' in %s; the clusters must be in "
                 "the order of the series",
                 row, what, own[row], series->name, other[row], clusters->name);
}

static nf_array read_clusters(session *job) {
    nf_load_options options = NF_LOAD_OPTIONS_INIT;
    options.content = NF_CONTENT_TABLE;
    const char *extension = extension_of(job->given.inputs[1]);
    if (!extension || strcmp(extension, ".npy") != 0) options.columns = "cluster";
    read_input(job, 1, &options);
    const input *file = &job->inputs[1];
    const nf_array *table = &file->series.values;
    if (table->shape[1] != 1) fail("%s must hold one cluster for each series", file->name);
    require_same_rows(job, "names", "name");
    require_same_rows(job, "labels", "label");
    const track numbers = track_of(*table, 0, NF_NORMALIZE_NONE);
    int64_t *labels = allocate(job, (double)table->shape[0], sizeof *labels, "the labels");
    for (int64_t row = 0; row < table->shape[0]; row++) {
        const double number = track_at(&numbers, row);
        if (number != floor(number) || fabs(number) > 0x1p53)
            fail("%s has the cluster %g in row %" PRId64 ", which is not a whole number",
                 file->name, number, row);
        labels[row] = (int64_t)number;
    }
    return nf_array_1d(labels, NF_INT64, table->shape[0]);
}

static void run_silhouette(session *job) {
    const input *source = &job->inputs[0];
    read_series(job, job->given.silhouette.precomputed);
    const nf_array labels =
        job->given.input_count > 1 ? read_clusters(job) : classes_of(job, source);
    if (!labels.data)
        fail("%s has no labels; name their column with --label-column, or give the output of "
             "kmeans or kmedoids as a second input",
             source->name);
    check_job(job, nf_silhouette(job->context, &source->series, &labels, &job->given.silhouette,
                                 &job->result));
    const nf_array *values = nf_result_array(job->result, "values");
    report result = {.rows = values->shape[0]};
    add_column(job, &result, (column){.heading = "silhouette", NF_FLOAT64, values->data});
    add_input_columns(job, &result, source, "", NULL);
    if (job->form == FORMAT_NPY) result.matrix = values;
    write_report(&job->out, job->form, &result);
    tell("%" PRId64 " series, %s", result.rows, describe_effort(job).text);
    const double score = *(const double *)nf_result_array(job->result, "score")->data;
    tell("silhouette: %s", shortest_text(score, NF_FLOAT64).text);
    if (job->given.plot) plot_silhouettes(job, job->given.input_count > 1 ? &labels : NULL);
}

const command KMEDOIDS_COMMAND = {
    .name = "kmedoids",
    .operands = "A -k N",
    .least_inputs = 1,
    .most_inputs = 1,
    .groups = FOR_KMEDOIDS | FOR_MEASURE | FOR_READING | FOR_OUTPUT | FOR_ALL,
    .summary = "cluster series round some of their own, under any measure",
    .details =
        "Writes cluster,medoid for each series of A, both from 0, and then its names, labels "
        "and other text. The summary gives the inertia, which is the sum of the distances "
        "to the medoids. The matrix of distances must fit in memory.",
    .check = check_kmedoids,
    .run = run_kmedoids,
};

const command SILHOUETTE_COMMAND = {
    .name = "silhouette",
    .operands = "A [CLUSTERS]",
    .least_inputs = 1,
    .most_inputs = 2,
    .groups = FOR_SILHOUETTE | FOR_MEASURE | FOR_READING | FOR_OUTPUT | FOR_ALL,
    .summary = "how well each series fits its cluster",
    .details = "Writes silhouette, from -1 to 1, for each series of A, and the summary gives the "
               "mean. The clusters are A's labels, or those in CLUSTERS, which kmeans or kmedoids "
               "wrote. The reading options apply to A alone.",
    .run = run_silhouette,
};
