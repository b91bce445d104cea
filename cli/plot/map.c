/* embed: the map, and below it what the series of each cluster or label look like. */
#include <inttypes.h>

#include "plot/gallery.h"
#include "plot/plot.h"
#include "plot/scatter.h"

/* The member that lies nearest to the mean of the class on the map. */
static int64_t find_central(session *job, const nf_array *points, const classes *all,
                            int64_t which) {
    const int64_t *members = all->members + all->starts[which], size = class_size(all, which);
    const int64_t dims = points->shape[1];
    double least = INFINITY;
    int64_t central = 0;
    double *mean = allocate(job, (double)dims, sizeof *mean, "the plot");
    for (int64_t dim = 0; dim < dims; dim++)
        for (int64_t at = 0; at < size; at++)
            mean[dim] += cell_at(points, members[at], dim) / (double)size;
    for (int64_t at = 0; at < size; at++) {
        double gap = 0;
        for (int64_t dim = 0; dim < dims; dim++)
            gap = hypot(gap, cell_at(points, members[at], dim) - mean[dim]);
        if (at == 0 || gap < least) central = members[at];
        least = fmin(least, gap);
    }
    return central;
}

static void draw_kinds(figure *fig, const nf_array *points, const classes *kinds,
                       const classes *labels) {
    session *job = fig->job;
    const nf_collection *series = &job->inputs[0].series;
    int64_t central[MOST_TILES] = {0};
    gallery *tiles = create_gallery(job, series, job->given.measure.normalize);
    for (int64_t at = 0; at < kinds->count && at < tiles->tile_room; at++)
        central[at] = find_central(job, points, kinds, at);
    draw_class_tiles(fig, tiles, kinds, labels, series, central);
}

void plot_map(session *job) {
    const input *source = &job->inputs[0];
    const nf_array *points = nf_result_array(job->result, "coordinates");
    const nf_array *labels = nf_result_array(job->result, "labels");
    const nf_array *landmarks = nf_result_array(job->result, "landmarks");
    const int64_t neighbors = job->given.embed.neighbors;
    figure fig = open_figure(job);
    classes known = classes_by_label(job, source, points->shape[0]);
    classes clusters;
    if (labels) clusters = classes_by_cluster(job, labels, job->given.embed.clusters);
    fig.title = compose("Map of %s series in %s", grouped(points->shape[0]).text,
                        file_name(source->name).text);
    fig.subtitle = compose(
        "%s; Isomap with %" PRId64 " neighbour%s%s%s", measure_name(&job->given.measure).text,
        neighbors, plural(neighbors),
        landmarks ? compose(" and %s landmarks", grouped(landmarks->shape[0]).text).text : "",
        points->shape[1] > 2 ? compose("; 2 of %" PRId64 " dimensions", points->shape[1]).text
                             : "");
    const scatter dots = {points, NULL, {{"dim0"}, {"dim1"}}, .equal_scales = true};
    draw_scatters(&fig, &dots, labels ? &clusters : NULL, &known);
    if (labels || known.title)
        draw_kinds(&fig, points, labels ? &clusters : &known, labels ? &known : NULL);
    write_figure(&fig);
}
