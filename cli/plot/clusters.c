/* kmeans and assign: a table's rows as dots, or each cluster's series under its centre. */
#include <inttypes.h>

#include "plot/gallery.h"
#include "plot/plot.h"
#include "plot/scatter.h"

static phrase title_of(const session *job, int64_t k, const char *things) {
    const input *source = &job->inputs[0];
    return compose("%s cluster%s of %s %s in %s", grouped(k).text, plural(k),
                   grouped(source->series.count).text, things, file_name(source->name).text);
}

/* Onto the first two components. Leaves `dots` alone if the library cannot find them. */
static void project(figure *fig, scatter *dots, nf_array *centers) {
    session *job = fig->job;
    *centers = allocate_matrix(job, dots->centers->dtype, dots->centers->shape[0], 2, "the plot");
    nf_pca_options options = NF_PCA_OPTIONS_INIT;
    options.k = 2;
    if (nf_pca(job->context, dots->points, &options, &job->plotted) != NF_OK) return;
    nf_pca_model model = NF_PCA_MODEL_INIT;
    model.components = nf_result_array(job->plotted, "components");
    model.mean = nf_result_array(job->plotted, "mean");
    if (nf_pca_transform(job->context, dots->centers, &model, centers) != NF_OK) return;
    const double *ratios = nf_result_array(job->plotted, "variance_ratios")->data;
    *dots = (scatter){.points = nf_result_array(job->plotted, "scores"), .centers = centers};
    for (int at = 0; at < 2; at++) dots->labels[at] = component_name(at, ratios[at]);
}

void plot_clusters(session *job, const nf_array *table, const nf_array *labels,
                   const nf_array *centers) {
    const input *source = &job->inputs[0];
    const int64_t width = table->shape[1];
    const bool is_cosine = job->given.center_metric == NF_METRIC_COSINE;
    figure fig = open_figure(job);
    classes clusters = classes_by_cluster(job, labels, centers->shape[0]);
    classes known = classes_by_label(job, source, table->shape[0]);

    const char *const *headings = source->columns.texts;
    scatter dots = {.points = table, .centers = centers};
    for (int at = 0; at < 2 && at < width; at++)
        dots.labels[at] =
            compose("%s%s", (headings ? brief(headings[at]) : compose("column %d", at)).text,
                    job->given.scale ? ", scaled"
                    : is_cosine      ? ", of the unit vector"
                                     : "");
    nf_array projected;
    if (width > 2) project(&fig, &dots, &projected);
    fig.title = title_of(job, clusters.count, table->shape[0] == 1 ? "row" : "rows");
    fig.subtitle = compose("%s distance over %s%s column%s%s", is_cosine ? "Cosine" : "Euclidean",
                           grouped(width).text, job->given.scale ? " scaled" : "", plural(width),
                           dots.points != table ? ", shown on the first two principal components"
                           : width > 2          ? ", of which the first two are shown"
                                                : "");
    draw_scatters(&fig, &dots, &clusters, &known);
    write_figure(&fig);
}

void plot_series_clusters(session *job, const nf_array *labels, const nf_collection *centers) {
    const input *source = &job->inputs[0];
    figure fig = open_figure(job);
    classes clusters = classes_by_cluster(job, labels, centers->count);
    classes known = classes_by_label(job, source, source->series.count);
    gallery *tiles = create_gallery(job, &source->series, job->given.measure.normalize);
    fig.title = title_of(job, clusters.count, "series");
    fig.subtitle = measure_name(&job->given.measure);
    draw_class_tiles(&fig, tiles, &clusters, &known, centers, NULL);
    write_figure(&fig);
}
