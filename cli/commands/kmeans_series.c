/* nearfar kmeans and nearfar assign under --metric dtw. */
#include <inttypes.h>
#include <math.h>

#include "../../src/io/text/json.h"
#include "commands/clustering.h"
#include "output/columns.h"
#include "picks.h"
#include "plot/plot.h"

static int64_t channels_of(const nf_collection *series) {
    return series_view(series, 0).shape[1];
}

static bool fits_matrix(const nf_collection *series) {
    return !series->offsets && channels_of(series) == 1;
}

void adopt_measure(session *job, const model *centers) {
    settings *given = &job->given;
    const char *notes = centers->notes, *metric = nf_json_member(notes, "metric");
    if (given->center_metric != NF_METRIC_EUCLIDEAN && nf_json_member(notes, "scale"))
        fail("%s holds the centres of scaled columns, so it takes no --metric %s",
             job->inputs[1].name, nf_metric_name(given->center_metric));
    if (!metric) return;
    if (nf_json_is(metric, "cosine") && !nf_json_member(notes, "scale")) {
        if (!was_given(given, offsetof(settings, center_metric)))
            given->center_metric = NF_METRIC_COSINE;
        return;
    }
    if (!nf_json_is(metric, "dtw")) fail_on_note(job, "metric");
    if (was_given(given, offsetof(settings, center_metric)) && !warps(given)) return;
    given->center_metric = NF_METRIC_DTW;

    const char *band = nf_json_member(notes, "radius"),
               *normalize = nf_json_member(notes, "normalize");
    const double radius = nf_json_number(band),
                 penalty = nf_json_number(nf_json_member(notes, "penalty"));
    if (band && !(radius >= 0 && radius == floor(radius))) fail_on_note(job, "radius");
    const char *share = nf_json_member(notes, "radius_percent");
    const double percent = nf_json_number(share);
    if (share && (band || !(percent >= 0 && percent <= 100))) fail_on_note(job, "radius_percent");
    if (!(penalty >= 0 && isfinite(penalty))) fail_on_note(job, "penalty");
    if (!nf_json_is(normalize, "z") && !nf_json_is(normalize, "none"))
        fail_on_note(job, "normalize");
    if (band && !was_given(given, offsetof(settings, measure.radius)))
        given->measure.radius = (int64_t)fmin(radius, 0x1p62);
    if (share && !was_given(given, offsetof(settings, measure.radius)))
        given->measure.radius_percent = percent;
    if (!was_given(given, offsetof(settings, measure.penalty))) given->measure.penalty = penalty;
    if (!was_given(given, offsetof(settings, measure.normalize)) && nf_json_is(normalize, "z"))
        given->measure.normalize = NF_NORMALIZE_Z;
}

static note_list describe_measure(const session *job) {
    static const char *const kind = "centers", *const metric = "dtw";
    static const char *const normalizations[] = {
        [NF_NORMALIZE_NONE] = "none", [NF_NORMALIZE_Z] = "z"};
    static const int32_t yes = 1;
    const nf_measure *measure = &job->given.measure;
    const nf_load_options *reading = &job->given.reading;
    const heading_list columns = job->inputs[0].columns;
    note_list notes = start_notes(&kind);
    append_note(&notes, "metric", TEXTS, (const void *)&metric, SINGLE);
    if (measure->radius != NF_NO_RADIUS)
        append_note(&notes, "radius", NF_INT64, &measure->radius, SINGLE);
    if (measure->radius_percent >= 0)
        append_note(&notes, "radius_percent", NF_FLOAT64, &measure->radius_percent, SINGLE);
    append_note(&notes, "penalty", NF_FLOAT64, &measure->penalty, SINGLE);
    append_note(&notes, "normalize", TEXTS, (const void *)&normalizations[measure->normalize],
                SINGLE);
    if (!columns.texts) return notes;
    append_note(&notes, columns.are_channels ? "channels" : "columns", TEXTS,
                (const void *)columns.texts, columns.count);
    if (!columns.are_channels && (reading->columns || reading->ignore_columns))
        append_note(&notes, "chosen", TRUTHS, &yes, SINGLE);
    return notes;
}

static void lay_out_long(session *job, const nf_collection *centers, report *result) {
    const int64_t rows = series_start(centers, centers->count), channels = channels_of(centers);
    result->rows = rows;
    int64_t *ids = allocate(job, (double)rows, sizeof *ids, "the centres");
    int64_t *times = allocate(job, (double)rows, sizeof *times, "the centres");
    const char *const *headings = number_headings(job, "channel", channels);
    for (int64_t row = 0, id = 0; row < rows; row++) {
        id += row == series_start(centers, id + 1);
        ids[row] = id;
        times[row] = row - series_start(centers, id);
    }
    add_column(job, result, (column){.heading = "id", NF_INT64, ids});
    add_column(job, result, (column){.heading = "time", NF_INT64, times});
    const nf_array first = series_view(centers, 0);
    for (int64_t at = 0; at < channels; at++)
        add_column(job, result,
                   (column){headings[at], first.dtype, cell_of(&first, 0, at), NULL, channels});
}

static void write_centers(session *job, const nf_collection *centers) {
    const note_list notes = describe_measure(job);
    report result = {.rows = centers->count, .notes = notes.items, .note_count = notes.count};
    nf_array matrix = centers->values;
    if (job->model_form != FORMAT_NPY) matrix.ndim = 2;
    if (job->model_form == FORMAT_NPY || fits_matrix(centers)) {
        result.matrix_name = "centers";
        result.matrix = &matrix;
    } else {
        lay_out_long(job, centers, &result);
    }
    write_report(&job->model_out, job->model_form, &result);
}

void cluster_series(session *job, const nf_array *labels) {
    const settings *given = &job->given;
    const input *source = &job->inputs[0];
    nf_kmeans_series_options options = given->kmeans_series;
    int64_t k = cluster_count(job);
    if (init_file(given)) options.start = &job->inputs[1].series;
    const nf_collection *first = options.start ? options.start : &source->series;
    if (given->model_output && job->model_form == FORMAT_NPY && first->offsets)
        fail("--centers must be .csv or .tsv: the centres will differ in "
             "length, which a .npy file cannot hold");
    options.init = (int32_t)init_method(given);
    if (given->kmedoids.max_k)
        k = choose_k(job, &(k_trial){.of_series = &options, source->series}, labels);
    nf_kmeans_summary summary = NF_KMEANS_SUMMARY_INIT;
    check_job(job, nf_kmeans_series(job->context, &source->series, k, &options, labels,
                                    &job->result, &summary));
    const nf_collection centers = nf_result_collection(job->result);
    if (given->model_output) write_centers(job, &centers);
    write_labels(job, labels);
    tell_fit(job, k, &summary);
    tell_sizes(job, labels, k);
    if (given->plot) plot_series_clusters(job, labels, &centers);
}

void assign_series(session *job, const nf_array *labels) {
    const nf_collection *series = &job->inputs[0].series, *centers = &job->inputs[1].series;
    const nf_array nearest = nf_array_2d(labels->data, NF_INT64, series->count, 1);
    nf_array distances = allocate_matrix(job, working_type(job), series->count, 1, "the distances");
    nf_measure measure = job->given.measure;
    measure.root = 0; /* as in kmeans, since a root can make a tie */
    nf_neighbors_options options = NF_NEIGHBORS_OPTIONS_INIT;
    options.measure = &measure;
    check_job(job, nf_neighbors(job->context, series, centers, &options, &nearest, &distances));
    write_labels(job, labels);
    tell("the nearest of %" PRId64 " centre%s for each series, %s", centers->count,
         plural(centers->count), describe_effort(job).text);
    tell_sizes(job, labels, centers->count);
    if (job->given.plot) plot_series_clusters(job, labels, centers);
}
