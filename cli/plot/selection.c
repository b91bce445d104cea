/* sample: the distance that won each pick, and the first picks among other series. */
#include <inttypes.h>

#include "picks.h"
#include "plot/gallery.h"
#include "plot/plot.h"

static void draw_distances(figure *fig, const nf_array *won, ink with, ink limit) {
    enum { HEIGHT = 150, MOST_DOTS = 100 };
    const int64_t count = won->shape[0];
    const double threshold =
        fig->job->given.sample.has_threshold ? fig->job->given.sample.threshold : NAN;
    panel in = wide_panel(fig, HEIGHT, padded(counting(count), 0.01), (range){0, 0});
    for (int64_t at = 0; at < count; at++) include(&in.y, real_at(won->data, won->dtype, at));
    include(&in.y, threshold);
    in.y = (range){in.y.low, padded(in.y, 0.05).high};
    draw_x_axis(&in, "pick", true);
    draw_y_axis(&in, "distance that won it", false);
    if (!isnan(threshold))
        put_line(fig, in.left, y_at(&in, threshold), in.left + in.width, y_at(&in, threshold),
                 limit);
    pen line = start_line(&in, with);
    for (int64_t at = 0; at < count; at++)
        extend_line(&line, (double)at, real_at(won->data, won->dtype, at));
    end_line(&line);
    for (int64_t at = 0; count <= MOST_DOTS && at < count; at++) {
        const double distance = real_at(won->data, won->dtype, at);
        if (isfinite(distance)) put_dot(&in, (double)at, distance, with.colour);
    }
    fig->bottom += HEIGHT + BOTTOM_ROOM;
}

void plot_picks(session *job) {
    const input *source = &job->inputs[0];
    const nf_array *won = nf_result_array(job->result, "distances");
    const int64_t *picks = nf_result_array(job->result, "indices")->data, count = won->shape[0];
    const ink picked = {colour_of(0), 1.5, 1}, other = {LIGHT_GREY, 0.7, 0.9};
    const ink limit = {colour_of(5), 1, 1};
    figure fig = open_figure(job);
    classes known = classes_by_label(job, source, source->series.count);
    gallery *tiles = create_gallery(job, &source->series, job->given.measure.normalize);
    tiles->shares_scale = true;
    fig.title = compose("%s pick%s of %s series in %s", grouped(count).text, plural(count),
                        grouped(source->series.count).text, file_name(source->name).text);
    fig.subtitle = measure_name(&job->given.measure);
    const bool has_distances = isfinite(real_at(won->data, won->dtype, count - 1));
    if (has_distances) draw_distances(&fig, won, picked, limit);

    int64_t others[MOST_STRANDS];
    const int other_count = spread_rows(&known, tiles->strand_room / 2, others);
    for (int64_t at = 0; at < count && at < tiles->tile_room && at < SOME_TILES; at++) {
        tile *own = add_tile(tiles, compose("pick %" PRId64, at).text,
                             row_name(source, picks[at], TITLE_EMS + 3).text);
        add_strand(tiles, own, series_view(&source->series, picks[at]), picked);
        for (int row = 0; row < other_count; row++)
            add_strand(tiles, own, series_view(&source->series, others[row]), other);
    }
    if (tiles->count < count)
        add_note(&fig, "Thinned: the first %d picks have a panel.", tiles->count);
    draw_gallery(&fig, tiles);
    legend keys = open_wide_legend(&fig);
    add_line_key(&keys, picked, "pick");
    add_line_key(&keys, other, compose("%d of the series, to compare", other_count).text);
    if (has_distances && job->given.sample.has_threshold) add_line_key(&keys, limit, "threshold");
    close_legend(&keys);
    write_figure(&fig);
}
