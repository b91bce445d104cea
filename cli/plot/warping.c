/* align and dtw: the two series with their matched samples joined, and the path. */
#include "output/measure.h"
#include "picks.h"
#include "plot/gallery.h"
#include "plot/plot.h"

enum { SQUARE = 290, SERIES_HEIGHT = 110, MOST_LINKS = 90, MOST_CHANNELS = 3 };
static const ink LINK = {"#999999", 0.7, 0.7};

/* The samples of the second series that are drawn: with open ends, the match and a margin. */
typedef struct stretch {
    int64_t first, end;
} stretch;

static stretch stretch_of(const nf_array *path, int64_t length) {
    const int64_t *steps = path->data, first = steps[1], end = steps[2 * path->shape[0] - 1] + 1;
    const int64_t margin = (end - first) / 4 + 2;
    return (stretch){first > margin ? first - margin : 0,
                     end + margin < length ? end + margin : length};
}

static range counting_from(int64_t first, int64_t count) {
    const range span = counting(count);
    return (range){span.low + (double)first, span.high + (double)first};
}

static void draw_pair(figure *fig, const nf_array *series, int64_t channel, const nf_array *path,
                      double width) {
    const int32_t normalize = fig->job->given.measure.normalize;
    const stretch shown[] = {{0, series[0].shape[0]}, stretch_of(path, series[1].shape[0])};
    const int64_t second = shown[1].end - shown[1].first;
    const int64_t longest = second > shown[0].end ? second : shown[0].end;
    const int64_t *steps = path->data, count = path->shape[0];
    track lines[2];
    panel panels[2];
    for (int side = 0; side < 2; side++) {
        lines[side] = track_of(series[side], channel, normalize);
        lines[side].first = shown[side].first;
        lines[side].end = shown[side].end;
        panel *in = &panels[side];
        *in = wide_panel(fig, SERIES_HEIGHT, counting_from(shown[side].first, longest), NO_RANGE);
        in->width = width;
        in->top += side * (SQUARE - SERIES_HEIGHT);
        include_track(&in->y, &lines[side]);
        in->y = padded(in->y, 0.05);
        draw_y_axis(in, value_name(channel, series->shape[1], normalize).text, false);
    }
    draw_x_axis(&panels[1], "sample", true);
    const int64_t first_sample = fig->job->given.measure.derivative != 0;
    const int64_t links = count < MOST_LINKS ? count : MOST_LINKS;
    for (int64_t link = 0; link < links; link++) {
        const int64_t *own = steps + 2 * (link ? link * (count - 1) / (links - 1) : 0);
        const int64_t step[] = {own[0] + first_sample, own[1] + first_sample};
        put_line(fig, x_at(&panels[0], (double)step[0]),
                 y_at(&panels[0], track_at(&lines[0], step[0])), x_at(&panels[1], (double)step[1]),
                 y_at(&panels[1], track_at(&lines[1], step[1])), LINK);
    }
    if (links < count)
        add_note(fig, "Thinned: %d of the %s matches are joined.", MOST_LINKS, grouped(count).text);
    for (int side = 0; side < 2; side++)
        draw_track(&panels[side], &lines[side], (ink){colour_of(side), 1.6, 1});
    fig->bottom += SQUARE + BOTTOM_ROOM + 6;
}

static void draw_band(const panel *in, double n, double m, double radius, ink with) {
    const double below = radius + fmax(0, n - m), above = radius + fmax(0, m - n);
    const double corners[][2] = {
        {0, 0},    {below, 0}, {n - 1, n - 1 - below}, {n - 1, m - 1}, {m - 1 - above, m - 1},
        {0, above}};
    put(in->fig, "<polygon fill=\"%s\" fill-opacity=\"%g\" points=\"", with.colour, with.opacity);
    for (size_t at = 0; at < COUNT_OF(corners); at++)
        put(in->fig, "%.1f,%.1f ", x_at(in, corners[at][0]), y_at(in, corners[at][1]));
    put(in->fig, "\"/>\n");
}

void plot_warping(session *job) {
    const nf_measure *measure = &job->given.measure;
    const nf_array *path = nf_result_array(job->result, "path");
    const double distance = *(const double *)nf_result_array(job->result, "distance")->data;
    const ink best = {BLACK, 1.6, 1}, band = {LIGHT_GREY, 0, 0.4};
    const nf_array series[] = {with_channels(job->inputs[0].series.values),
                               with_channels(job->inputs[1].series.values)};
    const phrase names[] = {file_name(job->inputs[0].name), file_name(job->inputs[1].name)};
    const int64_t n = series[0].shape[0], m = series[1].shape[0], *steps = path->data;
    if (path->shape[0] == 0) fail("no samples match, so there is no path to draw");
    figure fig = open_figure(job);
    fig.title = compose("Warping of %s onto %s", names[0].text, names[1].text);
    fig.subtitle = compose("%s; distance %.6g", measure_name(measure).text, distance);

    const stretch part = stretch_of(path, m);
    const panel in = {&fig,
                      fig.width - MARGIN - SQUARE,
                      fig.bottom,
                      SQUARE,
                      SQUARE,
                      counting(n),
                      counting_from(part.first, part.end - part.first)};
    /* As in the library, a product that rounding left just above a whole number is that number. */
    const double share = measure->radius_percent * (double)(n > m ? n : m) / 100 * (1 - 0x1p-48);
    const double radius = measure->radius_percent < 0 ? (double)measure->radius : ceil(share);
    if (has_band(measure)) draw_band(&in, (double)n, (double)m, radius, band);
    draw_x_axis(&in, compose("i, in %s", names[0].text).text, true);
    draw_y_axis(&in, compose("j, in %s", names[1].text).text, true);
    pen line = start_line(&in, best);
    for (int64_t at = 0; at < path->shape[0]; at++)
        extend_line(&line, (double)steps[2 * at], (double)steps[2 * at + 1]);
    end_line(&line);
    const int64_t shown = channels_shown(&fig, series->shape[1], MOST_CHANNELS);
    for (int64_t channel = 0; channel < shown; channel++)
        draw_pair(&fig, series, channel, path, in.left - 2 * LEFT_ROOM - MARGIN - 16);

    legend keys = open_wide_legend(&fig);
    for (int side = 0; side < 2; side++)
        add_line_key(&keys, (ink){colour_of(side), 1.6, 1}, names[side].text);
    add_line_key(&keys, LINK, "matched samples");
    add_line_key(&keys, best, "path");
    if (has_band(measure)) add_box_key(&keys, band, "band");
    close_legend(&keys);
    write_figure(&fig);
}
