/* search: the recording with its matches marked, and the best of them laid over their query. */
#include <inttypes.h>
#include <stdlib.h>

#include "output/measure.h"
#include "picks.h"
#include "plot/gallery.h"
#include "plot/outline.h"
#include "plot/plot.h"
#include "plot/timeline.h"

enum { MOST_MARKED = 500, MOST_NUMBERED = 10, MOST_OVERLAID = 8 };
static const ink OWN_PLACE = {BLACK, 0, 0.25};

typedef struct marks {
    const int64_t *positions; /* or NULL, for a profile */
    const int64_t *offsets;   /* query q has those from offsets[q] up to offsets[q + 1] */
    const double *distances;
    const nf_collection *queries;
    int64_t own_position;
} marks;

static const char *colour_of_query(const marks *found, int64_t query) {
    return colour_of(found->queries->count == 1 ? 5 : query);
}

/* Rank by rank, so that each query's best are marked before any query's worse. */
static void mark_matches(const panel *in, const void *what, bool numbered) {
    const marks *found = what;
    const int64_t queries = found->queries->count;
    const int64_t total = found->positions ? found->offsets[queries] : 0;
    place_labels numbers = {.count = 0};
    int count = 0;
    if (found->own_position >= 0)
        mark_place(in, found->own_position, series_length(found->queries, 0), OWN_PLACE);
    for (int64_t rank = 0; count < MOST_MARKED && count < total; rank++) {
        for (int64_t query = 0; query < queries && count < MOST_MARKED; query++) {
            if (found->offsets[query] + rank >= found->offsets[query + 1]) continue;
            const int64_t position = found->positions[found->offsets[query] + rank];
            const int64_t length = series_length(found->queries, query);
            mark_place(in, position, length, (ink){colour_of_query(found, query), 0, 0.45});
            count++;
            if (numbered && queries == 1 && rank < MOST_NUMBERED)
                label_place(in, position, length, grouped(rank).text, &numbers);
        }
    }
    if (count < total) add_note(in->fig, "Thinned: the best %d matches are marked.", count);
}

typedef struct window {
    int64_t position;
    nf_array samples;
} window;

static int compare_windows(const void *a, const void *b) {
    const int64_t first = ((const window *)a)->position, second = ((const window *)b)->position;
    return (first > second) - (first < second);
}

/* In rising order, since a gzip file is unpacked again to go back. */
static void read_windows(recording *series, window *windows, size_t count) {
    qsort(windows, count, sizeof *windows, compare_windows);
    for (const window *next = windows; next < windows + count; next++) {
        seek_recording(series, next->position);
        int64_t read = read_recording(series, next->samples.data, next->samples.shape[0]);
        if (read < next->samples.shape[0])
            fail("%s has become shorter during the search", series->name);
    }
}

static void draw_overlays(figure *fig, recording *series, const marks *found) {
    session *job = fig->job;
    window windows[MOST_TILES * MOST_OVERLAID];
    size_t count = 0;
    gallery *tiles = create_gallery(job, found->queries, job->given.search.normalize);
    for (int64_t query = 0; query < found->queries->count && query < tiles->tile_room; query++) {
        const int64_t first = found->offsets[query], matches = found->offsets[query + 1] - first;
        const phrase caption = matches ? compose("best: %.3g at %" PRId64, found->distances[first],
                                                 found->positions[first])
                                       : compose("no match");
        const phrase title = job->given.many ? row_name(&job->inputs[0], query, TITLE_EMS)
                                             : compose("The query and its matches");
        tile *own = add_tile(tiles, title.text, caption.text);
        const nf_array pattern = series_view(found->queries, query);
        add_strand(tiles, own, pattern, (ink){BLACK, 1.6, 1});
        for (int64_t rank = 0; rank < matches && rank < MOST_OVERLAID; rank++) {
            nf_array samples =
                allocate_matrix(job, NF_FLOAT64, pattern.shape[0], pattern.shape[1], "the plot");
            windows[count++] = (window){found->positions[first + rank], samples};
            add_strand(tiles, own, samples,
                       (ink){colour_of_query(found, query), rank ? 0.9 : 1.6, rank ? 0.45 : 1});
        }
        if (matches > MOST_OVERLAID)
            add_note(fig, "Thinned: the best %d matches are overlaid.", MOST_OVERLAID);
    }
    if (tiles->count < found->queries->count)
        add_note(fig, "Thinned: the first %d queries have a panel.", tiles->count);
    read_windows(series, windows, count);
    draw_gallery(fig, tiles);
}

static phrase describe_search(const session *job, const recording *series) {
    const nf_measure measure = measure_of_search(&job->given.search);
    return compose("%s; %s samples", measure_name(&measure).text,
                   grouped(series->info.length).text);
}

void plot_matches(session *job, recording *series, const outline *shape, int64_t own_position) {
    const marks found = {nf_result_array(job->result, "positions")->data,
                         nf_result_array(job->result, "offsets")->data,
                         nf_result_array(job->result, "distances")->data, &job->inputs[0].series,
                         own_position};
    const int64_t queries = found.queries->count, total = found.offsets[queries];
    panel in = {0};
    figure fig = open_figure(job);
    fig.title = compose("%s match%s%s%s in %s", grouped(total).text, total == 1 ? "" : "es",
                        own_position < 0 ? " of " : "",
                        own_position < 0 ? file_name(job->inputs[0].name).text : "",
                        file_name(series->name).text);
    fig.subtitle = describe_search(job, series);
    draw_recording(&fig, shape, mark_matches, &found, &in);
    draw_times(&in, series);
    draw_overlays(&fig, series, &found);
    legend keys = open_wide_legend(&fig);
    const char *colour = colour_of_query(&found, 0);
    add_line_key(&keys, (ink){BLACK, 1.6, 1}, "query");
    if (total > 0) add_line_key(&keys, (ink){colour, 1.6, 1}, "best match");
    if (total > queries) add_line_key(&keys, (ink){colour, 0.9, 0.45}, "next matches");
    if (total > 0)
        add_box_key(&keys, (ink){colour, 0, 0.45},
                    queries == 1 ? "place of a match, with its rank"
                                 : "place of a match, in its query's colour");
    if (own_position >= 0) add_box_key(&keys, OWN_PLACE, "place of the query");
    close_legend(&keys);
    write_figure(&fig);
}

void plot_profile(session *job, recording *series, const outline *shape, const outline *distances,
                  int64_t own_position) {
    const marks found = {.queries = &job->inputs[0].series, own_position};
    const ink curve = {colour_of(0), 0.9, 1};
    panel in = {0};
    figure fig = open_figure(job);
    fig.title = compose("Distance from %s at each position of %s",
                        own_position < 0 ? file_name(job->inputs[0].name).text : "the query",
                        file_name(series->name).text);
    fig.subtitle = describe_search(job, series);
    draw_recording(&fig, shape, mark_matches, &found, &in);
    draw_x_ticks(&in, NULL);
    in = wide_panel(&fig, 190, in.x, NO_RANGE);
    scale_to_outline(&in, distances, 0, true);
    draw_y_axis(&in, "distance", false);
    draw_outline(&in, distances, 0, curve);
    draw_times(&in, series);
    legend keys = open_wide_legend(&fig);
    add_line_key(&keys, SIGNAL, "series");
    add_line_key(&keys, curve, "distance to the window that starts here");
    if (own_position >= 0) add_box_key(&keys, OWN_PLACE, "place of the query");
    close_legend(&keys);
    write_figure(&fig);
}
