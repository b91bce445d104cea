/* pca: the scores, and beside them the scree curve. transform: the scores alone. */
#include <inttypes.h>

#include "plot/plot.h"
#include "plot/scatter.h"

/* The curve goes on past the kept components, so that one can judge the choice. */
static const nf_array *longer_ratios(session *job, nf_pca_options options, const nf_array *kept) {
    enum { LEAST_SHOWN = 20 };
    const int64_t *shape = job->inputs[0].series.values.shape;
    options.k = shape[0] < shape[1] ? shape[0] : shape[1];
    if (options.k > LEAST_SHOWN) options.k = LEAST_SHOWN;
    options.retain = 0;
    options.scores = 0;
    if (options.k <= kept->shape[0] ||
        nf_pca(job->context, &job->inputs[0].series.values, &options, &job->plotted) != NF_OK)
        return kept;
    return nf_result_array(job->plotted, "variance_ratios");
}

static void draw_scree(panel *in, const nf_array *all, int64_t kept) {
    enum { MOST_BARS = 150 };
    const ink bars[] = {{LIGHT_GREY, 1.5, 1}, {colour_of(0), 1.5, 1}}, total = {BLACK, 1.5, 1};
    const double *ratios = all->data;
    const int64_t count = all->shape[0];
    in->x = (range){-0.6, (double)count - 0.4};
    in->y = (range){0, 102};
    const double width = 0.8 * in->width / ((double)count + 0.2);
    for (int64_t at = 0; count <= MOST_BARS && at < count; at++) {
        const double y = y_at(in, 100 * ratios[at]);
        put_box(in->fig, x_at(in, (double)at) - width / 2, y, width, y_at(in, 0) - y,
                bars[at < kept]);
    }
    if (count > MOST_BARS) {
        pen line = start_line(in, bars[1]);
        for (int64_t at = 0; at < count; at++) extend_line(&line, (double)at, 100 * ratios[at]);
        end_line(&line);
    }
    pen line = start_line(in, total);
    double sum = 0;
    for (int64_t at = 0; at < count; at++) extend_line(&line, (double)at, sum += 100 * ratios[at]);
    end_line(&line);
    sum = 0;
    for (int64_t at = 0; width > 6 && at < count; at++)
        put_dot(in, (double)at, sum += 100 * ratios[at], BLACK);
    draw_x_axis(in, "component", true);
    draw_y_axis(in, "share of the variance, %", false);

    legend keys =
        open_legend(in->fig, in->left, in->width, in->top + in->height + BOTTOM_ROOM, NULL);
    add_box_key(&keys, bars[1], "kept");
    if (count > kept) add_box_key(&keys, bars[0], "left out");
    add_line_key(&keys, total, "running total");
    close_legend(&keys);
}

void plot_scores(session *job, const nf_pca_options *options) {
    enum { SCATTER_WIDTH = 550 };
    const input *source = &job->inputs[0];
    const nf_array *kept = nf_result_array(job->result, "variance_ratios");
    const double *ratios = kept->data;
    const int64_t k = kept->shape[0], *shape = source->series.values.shape;
    figure fig = open_figure(job);
    classes known = classes_by_label(job, source, shape[0]);
    scatter dots = {.points = nf_result_array(job->result, "scores")};
    double sum = 0;
    for (int64_t at = 0; at < k; at++) sum += ratios[at];
    for (int at = 0; at < 2 && at < k; at++) dots.labels[at] = component_name(at, ratios[at]);
    fig.title = compose("Principal components of %s", file_name(source->name).text);
    fig.subtitle =
        compose("%s row%s, %s%s column%s; %.1f%% of the variance in %" PRId64 " component%s",
                grouped(shape[0]).text, plural(shape[0]), grouped(shape[1]).text,
                options->scale ? " scaled" : "", plural(shape[1]), 100 * sum, k, plural(k));
    const double left = MARGIN + SCATTER_WIDTH + PANEL_GAP + LEFT_ROOM;
    panel scree = {&fig, left, fig.bottom, fig.width - MARGIN - left, .height = SCATTER_HEIGHT};
    draw_scatter(&fig, &dots, &known, MARGIN, SCATTER_WIDTH, fig.bottom);
    draw_scree(&scree, longer_ratios(job, *options, kept), k);
    write_figure(&fig);
}

void plot_new_scores(session *job, const nf_array *scores) {
    const input *source = &job->inputs[0];
    const int64_t rows = scores->shape[0];
    figure fig = open_figure(job);
    classes known = classes_by_label(job, source, rows);
    const scatter dots = {.points = scores, .labels = {compose("pc0"), compose("pc1")}};
    fig.title = compose("Scores of %s", file_name(source->name).text);
    fig.subtitle = compose("%s row%s, on the components of %s", grouped(rows).text, plural(rows),
                           file_name(job->inputs[1].name).text);
    draw_scatters(&fig, &dots, NULL, &known);
    write_figure(&fig);
}
