/* neighbors: each query with its neighbours. */
#include <inttypes.h>

#include "picks.h"
#include "plot/gallery.h"
#include "plot/plot.h"

void plot_neighbors(session *job, const nf_array *indices, const nf_array *distances) {
    const input *first = &job->inputs[0], *last = last_input(job);
    const int64_t count = indices->shape[0], k = indices->shape[1];
    const ink query = {BLACK, 1.5, 1}, nearest = {colour_of(5), 1.3, 1};
    const ink further = {colour_of(4), 0.9, 0.7};
    figure fig = open_figure(job);
    classes known = classes_by_label(job, first, count);
    gallery *tiles = create_gallery(job, &first->series, job->given.measure.normalize);
    fig.title =
        compose("Neighbours of the series in %s%s%s", file_name(first->name).text,
                last == first ? "" : ", from ", last == first ? "" : file_name(last->name).text);
    fig.subtitle = measure_name(&job->given.measure);

    int64_t rows[MOST_TILES];
    const int shown =
        spread_rows(&known, tiles->tile_room < SOME_TILES ? tiles->tile_room : SOME_TILES, rows);
    for (int at = 0; at < shown; at++) {
        const int64_t *found = (const int64_t *)indices->data + rows[at] * k;
        const phrase caption = compose("%.3g to %s", cell_at(distances, rows[at], 0),
                                       row_name(last, *found, TITLE_EMS - 2).text);
        tile *own = add_tile(tiles, row_name(first, rows[at], TITLE_EMS).text, caption.text);
        add_strand(tiles, own, series_view(&first->series, rows[at]), query);
        for (int64_t rank = 0; rank < k; rank++)
            add_strand(tiles, own, series_view(&last->series, found[rank]),
                       rank ? further : nearest);
    }
    if (shown < count)
        add_note(&fig, "Thinned: %d of %s queries are shown%s.", shown, grouped(count).text,
                 known.title ? ", spread over the classes" : "");
    if (k >= tiles->strand_room)
        add_note(&fig, "Thinned: the nearest %d of %s neighbours are shown.",
                 tiles->strand_room - 1, grouped(k).text);
    draw_gallery(&fig, tiles);
    legend keys = open_wide_legend(&fig);
    add_line_key(&keys, query, "query");
    add_line_key(&keys, nearest, "nearest neighbour");
    if (k > 1) add_line_key(&keys, further, "further neighbours");
    close_legend(&keys);
    write_figure(&fig);
}
