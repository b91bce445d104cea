/* paths --from --to: the distance so far at each node of the route. */
#include <inttypes.h>

#include "plot/axes.h"
#include "plot/classes.h"
#include "plot/plot.h"

static phrase node_name(const session *job, int64_t node) {
    const char *const *names = nf_result_texts(job->inputs[0].loaded, "names", NULL);
    return names ? brief(names[node]) : compose("%" PRId64, node);
}

/* Names stand upright where they do not fit side by side. Returns the room that they take. */
static double draw_nodes(const panel *in, const nf_array *route, int64_t step) {
    enum { LONGEST = 120 };
    const int64_t *nodes = route->data, count = route->shape[0];
    double widest = 0;
    for (int64_t at = 0; at < count; at += step)
        widest = fmax(widest, SMALL_FONT * text_width(node_name(in->fig->job, nodes[at]).text));
    const bool upright = widest + 8 > in->width / (double)count * (double)step;
    const double y = in->top + in->height;
    draw_x_ticks(in, NULL);
    for (int64_t at = 0; at < count; at += step) {
        const double x = x_at(in, (double)at);
        put_line(in->fig, x, y, x, y + 4, (ink){GREY, 1, 1});
        put_text(in->fig, upright ? x + 4 : x, upright ? y + 8 : y + 16,
                 SMALL | (upright ? UPWARD | END : MIDDLE), upright ? LONGEST : widest + 1,
                 node_name(in->fig->job, nodes[at]).text);
    }
    return upright ? fmin(widest, LONGEST) + 8 : 16;
}

void plot_route(session *job, const nf_array *route, const nf_array *distances) {
    enum { HEIGHT = 280, MOST_NAMED = 60 };
    const int64_t *nodes = route->data, count = route->shape[0];
    const int64_t step = (count + MOST_NAMED - 1) / MOST_NAMED;
    figure fig = open_figure(job);
    fig.title = compose("Route from %s to %s", node_name(job, nodes[0]).text,
                        node_name(job, nodes[count - 1]).text);
    fig.subtitle = compose("%s; distance %.6g over %s edge%s", file_name(job->inputs[0].name).text,
                           cell_at(distances, 0, nodes[count - 1]), grouped(count - 1).text,
                           plural(count - 1));
    panel in = wide_panel(&fig, HEIGHT, (range){-0.5, (double)count - 0.5}, NO_RANGE);
    for (int64_t at = 0; at < count; at++) include(&in.y, cell_at(distances, 0, nodes[at]));
    in.y = padded(in.y, 0.05);
    draw_y_axis(&in, job->given.paths.unweighted ? "edges so far" : "distance so far",
                job->given.paths.unweighted);
    pen line = start_line(&in, (ink){colour_of(0), 1.8, 1});
    for (int64_t at = 0; at < count; at++)
        extend_line(&line, (double)at, cell_at(distances, 0, nodes[at]));
    end_line(&line);
    for (int64_t at = 0; at < count; at += step)
        put_dot(&in, (double)at, cell_at(distances, 0, nodes[at]), colour_of(0));
    fig.bottom += HEIGHT + draw_nodes(&in, route, step) + 18;
    put_text(&fig, in.left + in.width / 2, fig.bottom, MIDDLE, in.width, "node");
    fig.bottom += 10;
    if (step > 1) add_note(&fig, "Thinned: one node in %s is named.", grouped(step).text);
    write_figure(&fig);
}
