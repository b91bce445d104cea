/* silhouette: a bar for each series, by cluster and then by falling value. */
#include <stdlib.h>

#include "plot/axes.h"
#include "plot/classes.h"
#include "plot/plot.h"

static int falling(const void *a, const void *b) {
    const double first = *(const double *)a, second = *(const double *)b;
    return (first < second) - (first > second);
}

static void draw_bars(const panel *in, const classes *all, const double *sorted) {
    const int64_t count = all->starts[all->count];
    const int64_t bars = (double)count < in->width ? count : (int64_t)in->width;
    const double width = in->width / (double)bars, zero = y_at(in, 0);
    for (int64_t bar = 0; bar < bars; bar++) {
        const int64_t rank = (2 * bar + 1) * count / (2 * bars);
        const double end = y_at(in, sorted[rank]);
        const ink with = {colour_of(all->styles[all->of[all->members[rank]] % STYLES]), 0, 1};
        /* Bars overlap a little, or seams would show. */
        put_box(in->fig, in->left + (double)bar * width, fmin(zero, end), width + 0.5,
                fabs(end - zero), with);
    }
    if (bars < count)
        add_note(in->fig, "Thinned: %s evenly spaced series have a bar.", grouped(bars).text);
}

void plot_silhouettes(session *job, const nf_array *clusters) {
    enum { HEIGHT = 300 };
    const input *source = &job->inputs[0];
    const int64_t count = source->series.count;
    const double *values = nf_result_array(job->result, "values")->data;
    const double score = *(const double *)nf_result_array(job->result, "score")->data;
    const classes all =
        clusters ? classes_by_number(job, clusters) : classes_by_label(job, source, count);
    double *sorted = allocate(job, (double)count, sizeof *sorted, "the plot");
    range span = {0, 1};
    for (int64_t at = 0; at < count; at++) include(&span, sorted[at] = values[all.members[at]]);
    for (int64_t at = 0; at < all.count; at++)
        qsort(sorted + all.starts[at], (size_t)class_size(&all, at), sizeof *sorted, falling);

    figure fig = open_figure(job);
    fig.title = compose("Silhouettes of %s series in %s", grouped(count).text,
                        file_name(source->name).text);
    fig.subtitle = job->given.silhouette.precomputed ? compose("Precomputed distances")
                                                     : measure_name(&job->given.measure);
    const panel in = wide_panel(&fig, HEIGHT, (range){0, (double)count}, padded(span, 0.03));
    const ink mean = {BLACK, 1, 1};
    draw_x_axis(&in, "series, by cluster and then by silhouette", true);
    draw_y_axis(&in, "silhouette", false);
    draw_bars(&in, &all, sorted);
    put_line(&fig, in.left, y_at(&in, score), in.left + in.width, y_at(&in, score), mean);
    fig.bottom += HEIGHT + BOTTOM_ROOM;
    legend keys = open_wide_legend(&fig);
    add_line_key(&keys, mean, compose("mean, %.3f", score).text);
    add_class_keys(&keys, &all, false);
    close_legend(&keys);
    write_figure(&fig);
}
