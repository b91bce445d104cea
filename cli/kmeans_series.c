/* nearfar kmeans and nearfar assign under --metric dtw. */
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "clustering.h"
#include "columns.h"
#include "picks.h"
#include "plot/plot.h"

static int64_t channels_of(const nf_collection *series) {
    return series_view(series, 0).shape[1];
}

static bool fits_matrix(const nf_collection *series) {
    return !series->offsets && channels_of(series) == 1;
}

static bool is_stream(const char *path) {
    struct stat facts;
    return strcmp(path, "-") == 0 || (stat(path, &facts) == 0 && S_ISFIFO(facts.st_mode));
}

static bool loads(const session *job, const char *path, const nf_load_options *options) {
    nf_result *loaded;
    if (nf_load(job->context, path, options, &loaded) != NF_OK) return false;
    nf_result_free(loaded);
    return true;
}

/* As the second input. Centres that fit no matrix are written in the long layout, which a file
 * is not taken for unasked. A pipe allows one try, so there the series decide. */
static outcome read_centers(session *job, const char *path) {
    const input *source = &job->inputs[0], *file = &job->inputs[1];
    nf_load_options options = NF_LOAD_OPTIONS_INIT;
    options.dtype = job->given.reading.dtype;
    options.label_column = "none";
    nf_load_options as_long = options;
    as_long.layout = NF_LAYOUT_LONG;
    const bool is_long = is_stream(path)
                             ? !fits_matrix(&source->series)
                             : !loads(job, path, &options) && loads(job, path, &as_long);
    job->given.inputs[1] = path;
    TRY(read_input(job, 1, is_long ? &as_long : &options));
    const int64_t channels = channels_of(&file->series);
    if (channels == channels_of(&source->series)) return DONE;
    return fail(FAILED, "%s has %" PRId64 " channel%s, but %s has %" PRId64, file->name, channels,
                plural(channels), source->name, channels_of(&source->series));
}

static outcome write_long(session *job, const nf_collection *centers) {
    const int64_t rows = series_start(centers, centers->count), channels = channels_of(centers);
    report result = {.rows = rows};
    int64_t *ids, *times;
    const char *const *headings;
    TRY(allocate(job, (double)rows, sizeof *ids, "the centres", &ids));
    TRY(allocate(job, (double)rows, sizeof *times, "the centres", &times));
    TRY(number_headings(job, "channel", channels, &headings));
    for (int64_t row = 0, id = 0; row < rows; row++) {
        id += row == series_start(centers, id + 1);
        ids[row] = id;
        times[row] = row - series_start(centers, id);
    }
    TRY(add_column(job, &result, (column){.heading = "id", NF_INT64, ids}));
    TRY(add_column(job, &result, (column){.heading = "time", NF_INT64, times}));
    const nf_array first = series_view(centers, 0);
    for (int64_t at = 0; at < channels; at++)
        TRY(add_column(
            job, &result,
            (column){headings[at], first.dtype, cell_of(&first, 0, at), NULL, channels}));
    return write_report(&job->model_out, job->model_form, &result);
}

static outcome write_centers(session *job, const nf_collection *centers) {
    if (job->model_form != FORMAT_NPY && !fits_matrix(centers)) return write_long(job, centers);
    nf_array matrix = centers->values;
    if (job->model_form != FORMAT_NPY) matrix.ndim = 2;
    return write_report(&job->model_out, job->model_form,
                        &(report){.rows = centers->count, "centers", &matrix});
}

outcome cluster_series(session *job) {
    const settings *given = &job->given;
    const input *source = &job->inputs[0];
    nf_kmeans_series_options options = NF_KMEANS_SERIES_OPTIONS_INIT;
    nf_array labels;
    int64_t k;
    TRY(read_rows(job, NF_CONTENT_COLLECTION, &labels));
    if (init_file(given)) {
        TRY(read_centers(job, init_file(given)));
        options.start = &job->inputs[1].series;
    }
    TRY(settle_k(job, options.start ? options.start->count : 0, &k));
    const nf_collection *model = options.start ? options.start : &source->series;
    if (given->model_output && job->model_form == FORMAT_NPY && model->offsets)
        return fail(FAILED, "--centers must be .csv or .tsv: the centres will differ in "
                            "length, which a .npy file cannot hold");
    options.measure = &given->measure;
    options.n_init = given->kmeans.n_init;
    options.max_iter = given->kmeans.max_iter;
    options.passes = given->passes;
    options.tol = given->kmeans.tol;
    options.seed = given->kmeans.seed;
    options.init = (int32_t)init_method(given);
    nf_kmeans_summary summary = NF_KMEANS_SUMMARY_INIT;
    TRY(check_job(job, nf_kmeans_series(job->context, &source->series, k, &options, &labels,
                                        &job->result, &summary)));
    const nf_collection centers = nf_result_collection(job->result);
    if (given->model_output) TRY(write_centers(job, &centers));
    TRY(write_labels(job, &labels));
    tell_fit(job, k, &summary);
    TRY(tell_sizes(job, &labels, k));
    return given->plot ? plot_series_clusters(job, &labels, &centers) : DONE;
}

outcome assign_series(session *job) {
    nf_array labels;
    TRY(read_rows(job, NF_CONTENT_COLLECTION, &labels));
    TRY(read_centers(job, job->given.inputs[1]));
    const nf_collection *series = &job->inputs[0].series, *centers = &job->inputs[1].series;
    const nf_array nearest = nf_array_2d(labels.data, NF_INT64, series->count, 1);
    nf_array distances = nf_array_2d(NULL, (nf_dtype)working_type(job), series->count, 1);
    TRY(allocate_array(job, "the distances", &distances));
    nf_measure measure = job->given.measure;
    measure.root = 0; /* as in kmeans, since a root can make a tie */
    nf_neighbors_options options = NF_NEIGHBORS_OPTIONS_INIT;
    options.measure = &measure;
    TRY(check_job(job,
                  nf_neighbors(job->context, series, centers, &options, &nearest, &distances)));
    TRY(write_labels(job, &labels));
    tell("the nearest of %" PRId64 " centre%s for each series, %s", centers->count,
         plural(centers->count), describe_effort(job).text);
    TRY(tell_sizes(job, &labels, centers->count));
    return job->given.plot ? plot_series_clusters(job, &labels, centers) : DONE;
}
