/* pairs: the closest of them, one a tile. */
#include "picks.h"
#include "plot/gallery.h"
#include "plot/plot.h"

/* Lists the places of the `most` least distances, nearest first, and returns how many there are. */
static int find_closest(const nf_array *distances, int most, int64_t *closest) {
    int count = 0;
    for (int64_t pair = 0; pair < distances->shape[0]; pair++) {
        const double distance = real_at(distances->data, distances->dtype, pair);
        int rank = count;
        for (; rank > 0 && distance < real_at(distances->data, distances->dtype, closest[rank - 1]);
             rank--)
            closest[rank] = closest[rank - 1];
        closest[rank] = pair;
        count += count < most;
    }
    return count;
}

void plot_pairs(session *job) {
    const input *rows = &job->inputs[0], *columns = last_input(job);
    const int64_t *first = nf_result_array(job->result, "first")->data;
    const int64_t *second = nf_result_array(job->result, "second")->data;
    const nf_array *distances = nf_result_array(job->result, "distances");
    const ink one = {BLACK, 1.5, 1}, other = {colour_of(5), 1.3, 1};
    figure fig = open_figure(job);
    gallery *tiles = create_gallery(job, &rows->series, job->given.measure.normalize);
    fig.title = compose("The closest pairs in %s%s%s", file_name(rows->name).text,
                        columns == rows ? "" : " and ",
                        columns == rows ? "" : file_name(columns->name).text);
    fig.subtitle = measure_name(&job->given.measure);

    int64_t closest[SOME_TILES + 1];
    const int shown = find_closest(
        distances, tiles->tile_room < SOME_TILES ? tiles->tile_room : SOME_TILES, closest);
    for (const int64_t *pair = closest; pair < closest + shown; pair++) {
        const phrase caption =
            compose("%.3g to %s", real_at(distances->data, distances->dtype, *pair),
                    row_name(columns, second[*pair], TITLE_EMS - 2).text);
        tile *own = add_tile(tiles, row_name(rows, first[*pair], TITLE_EMS).text, caption.text);
        add_strand(tiles, own, series_view(&rows->series, first[*pair]), one);
        add_strand(tiles, own, series_view(&columns->series, second[*pair]), other);
    }
    if (shown < distances->shape[0])
        add_note(&fig, "Thinned: %d of %s pairs are shown.", shown,
                 grouped(distances->shape[0]).text);
    if (shown == 0) {
        add_note(&fig, "No pair lies within %g.", job->given.pairs.max_distance);
    } else {
        draw_gallery(&fig, tiles);
        legend keys = open_wide_legend(&fig);
        add_line_key(&keys, one, "first");
        add_line_key(&keys, other, "second");
        close_legend(&keys);
    }
    write_figure(&fig);
}
