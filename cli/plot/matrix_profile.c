/* matrix-profile, motifs and discords: the recording above its profile, with the motifs and the
 * discords marked, and each enlarged. */
#include <inttypes.h>

#include "output/measure.h"
#include "picks.h"
#include "plot/gallery.h"
#include "plot/plot.h"
#include "plot/timeline.h"

enum { MOST_MARKED = 300, DISCORD_STYLE = 5 };

/* The windows of the motifs, or of the discords. */
typedef struct extremes {
    const int64_t *positions, *offsets; /* motif i starts at offsets[i] */
    const double *distances;
    int64_t count, windows;
} extremes;

static extremes extremes_of(const nf_result *result, bool are_motifs) {
    if (!result) return (extremes){.count = 0};
    const nf_array *positions = nf_result_array(result, "positions");
    extremes found = {positions->data, NULL, nf_result_array(result, "distances")->data,
                      positions->shape[0], positions->shape[0]};
    if (!are_motifs) return found;
    const nf_array *offsets = nf_result_array(result, "offsets");
    found.offsets = offsets->data;
    found.count = offsets->shape[0] - 1;
    return found;
}

static const char *colour_of_motif(int64_t motif) {
    return colour_of(motif % DISCORD_STYLE);
}

static void mark_extremes(const panel *in, const void *marks, bool with_labels) {
    const profile_findings *found = marks;
    const extremes motifs = extremes_of(found->motifs, true),
                   discords = extremes_of(found->discords, false);
    place_labels labels = {.count = 0};
    for (int64_t at = 0; at < discords.count && at < MOST_MARKED; at++) {
        mark_place(in, discords.positions[at], found->length,
                   (ink){colour_of(DISCORD_STYLE), 0, 0.45});
        if (with_labels)
            label_place(in, discords.positions[at], found->length, compose("D%" PRId64, at).text,
                        &labels);
    }
    for (int64_t at = 0, motif = 0; at < motifs.windows && at < MOST_MARKED; at++) {
        motif += at == motifs.offsets[motif + 1];
        const bool is_of_pair = at < motifs.offsets[motif] + 2;
        mark_place(in, motifs.positions[at], found->length,
                   (ink){colour_of_motif(motif), 0, is_of_pair ? 0.5 : 0.22});
        if (with_labels && is_of_pair)
            label_place(in, motifs.positions[at], found->length, compose("M%" PRId64, motif).text,
                        &labels);
    }
    if (motifs.windows > MOST_MARKED || discords.windows > MOST_MARKED)
        add_note(in->fig, "Thinned: the first %d places are marked.", MOST_MARKED);
}

static nf_array window_of(const input *source, int64_t position, int64_t length) {
    nf_array window = series_view(&source->series, 0);
    window.data = cell_of(&window, position, 0);
    window.shape[0] = length;
    return window;
}

static void add_motif_tiles(figure *fig, gallery *tiles, const profile_findings *found, int room) {
    const extremes motifs = extremes_of(found->motifs, true);
    for (int64_t motif = 0; motif < motifs.count && motif < room; motif++) {
        const int64_t first = motifs.offsets[motif], count = motifs.offsets[motif + 1] - first;
        const int64_t *positions = motifs.positions + first;
        tile *own = add_tile(
            tiles, compose("M%" PRId64 " at %" PRId64, motif, positions[0]).text,
            compose("distance %.3g; nearest at %" PRId64, motifs.distances[first + 1], positions[1])
                .text);
        for (int64_t rank = 0; rank < count && rank < tiles->strand_room; rank++)
            add_strand(tiles, own, window_of(&fig->job->inputs[0], positions[rank], found->length),
                       (ink){colour_of_motif(motif), rank < 2 ? 1.4 : 0.9, rank < 2 ? 1 : 0.35});
        if (count > tiles->strand_room)
            add_note(fig, "Thinned: the first %d windows of a motif are overlaid.",
                     tiles->strand_room);
    }
    if (motifs.count > room) add_note(fig, "Thinned: the first %d motifs are enlarged.", room);
}

static void add_discord_tiles(figure *fig, gallery *tiles, const profile_findings *found) {
    const extremes discords = extremes_of(found->discords, false);
    const int room = tiles->tile_room - tiles->count;
    for (int64_t at = 0; at < discords.count && at < room; at++) {
        const int64_t position = discords.positions[at];
        const int64_t neighbor =
            ((const int64_t *)nf_result_array(found->discords, "neighbors")->data)[at];
        tile *own = add_tile(
            tiles, compose("D%" PRId64 " at %" PRId64, at, position).text,
            compose("distance %.3g; nearest at %" PRId64, discords.distances[at], neighbor).text);
        add_strand(tiles, own, window_of(&fig->job->inputs[0], position, found->length),
                   (ink){colour_of(DISCORD_STYLE), 1.6, 1});
        add_strand(tiles, own, window_of(last_input(fig->job), neighbor, found->length),
                   (ink){GREY, 1.1, 1});
    }
    if (discords.count > room) add_note(fig, "Thinned: the first %d discords are enlarged.", room);
}

/* Of each window's nearest neighbour. */
static const outline *outline_of_profile(session *job, const nf_result *profile) {
    const nf_array *distances = nf_result_array(profile, "distances");
    outline *shape = create_outline(job, 1);
    for (int64_t row = 0; row < distances->shape[0]; row++)
        extend_outline(shape, cell_of(distances, row, 0), 1);
    return shape;
}

void plot_matrix_profile(session *job, recording *series, const profile_findings *found) {
    const nf_array samples = series_view(&job->inputs[0].series, 0);
    const nf_measure measure = measure_of_windows(found->normalize);
    const ink curve = {BLACK, 0.8, 1};
    figure fig = open_figure(job);
    fig.title = compose("Matrix profile of %s%s%s", file_name(series->name).text,
                        job->given.input_count > 1 ? " against " : "",
                        job->given.input_count > 1 ? file_name(last_input(job)->name).text : "");
    fig.subtitle = compose("%s; windows of %s in %s samples", measure_name(&measure).text,
                           grouped(found->length).text, grouped(samples.shape[0]).text);
    outline *shape = create_outline(job, samples.shape[1]);
    extend_outline(shape, samples.data, samples.shape[0]);
    panel in = {0};
    draw_recording(&fig, shape, mark_extremes, found, &in);
    draw_x_ticks(&in, NULL);

    const outline *distances = outline_of_profile(job, found->profile);
    in = wide_panel(&fig, 150, in.x, NO_RANGE);
    range span = {0, 0}; /* nothing runs off this scale: its peaks are the point */
    for (int bin = 0; bin < OUTLINE_BINS; bin++) include(&span, distances->bins[0][bin].high);
    in.y = padded(span, 0.05);
    mark_extremes(&in, found, false);
    draw_y_axis(&in, "distance", false);
    draw_outline(&in, distances, 0, curve);
    draw_times(&in, series);

    const nf_collection like = {
        .values = nf_array_3d(samples.data, NF_FLOAT64, 1, found->length, samples.shape[1]),
        .count = 1};
    gallery *tiles = create_gallery(job, &like, found->normalize);
    add_motif_tiles(&fig, tiles, found, found->discords ? tiles->tile_room / 2 : tiles->tile_room);
    add_discord_tiles(&fig, tiles, found);
    if (tiles->count > 0) draw_gallery(&fig, tiles);

    legend keys = open_wide_legend(&fig);
    add_line_key(&keys, curve, "distance to the nearest window");
    if (found->motifs) add_box_key(&keys, (ink){colour_of_motif(0), 0, 0.5}, "M: motif");
    if (found->discords) add_box_key(&keys, (ink){colour_of(DISCORD_STYLE), 0, 0.45}, "D: discord");
    if (found->discords) add_line_key(&keys, (ink){GREY, 1.1, 1}, "its nearest neighbour");
    close_legend(&keys);
    write_figure(&fig);
}
