#include "plot/barcodes.h"

#include <inttypes.h>

#include "plot/axes.h"
#include "plot/classes.h"

static void put_bar(figure *fig, double x, double y, double width, double height,
                    const char *colour) {
    put(fig, "<rect x=\"%.2f\" y=\"%.2f\" width=\"%.2f\" height=\"%.2f\" fill=\"%s\"/>\n", x, y,
        width, height, colour);
}

/* A bar that lies along a row, between its name and its value. */
static void put_row(figure *fig, const char *name, double share, const char *value,
                    const char *colour) {
    enum { NAME_ROOM = 130, VALUE_ROOM = 130, PITCH = 20 };
    const double left = MARGIN + NAME_ROOM, length = share * (fig->width - left - VALUE_ROOM);
    put_text(fig, left - 8, fig->bottom + 12, END, NAME_ROOM - 8, name);
    put_bar(fig, left, fig->bottom, length, PITCH - 5, colour);
    put_text(fig, left + length + 6, fig->bottom + 12, START, VALUE_ROOM, value);
    fig->bottom += PITCH;
}

static void draw_histograms(figure *fig, const nf_array *const *distances, const ink *inks) {
    enum { BINS = 60, HEIGHT = 170 };
    range span = {0, 0};
    double counts[2][BINS] = {{0}}, most = 0;
    for (int kit = 0; kit < 2; kit++)
        for (int64_t at = 0; at < distances[kit]->shape[0]; at++)
            include(&span, 1.05 * ((const double *)distances[kit]->data)[at] + 0.01);
    for (int kit = 0; kit < 2; kit++)
        for (int64_t at = 0; at < distances[kit]->shape[0]; at++) {
            const int bin =
                (int)(BINS * share_of(span, ((const double *)distances[kit]->data)[at]));
            most = fmax(most, ++counts[kit][bin]);
        }
    const panel in = wide_panel(fig, HEIGHT, span, (range){0, 1.05 * most});
    draw_x_axis(&in, "distance to the nearest expected signal", false);
    draw_y_axis(&in, "barcodes", true);
    for (int kit = 0; kit < 2; kit++)
        for (int bin = 0; bin < BINS; bin++) {
            const double top = y_at(&in, counts[kit][bin]), pitch = in.width / BINS;
            if (counts[kit][bin] > 0)
                put_bar(fig, in.left + (bin + 0.1 + 0.4 * kit) * pitch, top, 0.4 * pitch,
                        in.top + in.height - top, inks[kit].colour);
        }
    fig->bottom += HEIGHT + BOTTOM_ROOM;
    legend keys = open_wide_legend(fig);
    add_line_key(&keys, inks[0], "this kit");
    add_line_key(&keys, inks[1], "a random kit");
    close_legend(&keys);
}

static void draw_closest(figure *fig, const nf_kit *kit) {
    enum { HEIGHT = 150 };
    const nf_array *levels = nf_result_array(fig->job->result, "closest_levels");
    const int64_t *pair = nf_result_array(fig->job->result, "closest_pair")->data;
    const int64_t states = levels->shape[1];
    const ink inks[] = {{BLACK, 1.5, 1}, {colour_of(5), 1.5, 1}};
    range span = NO_RANGE;
    for (int64_t at = 0; at < 2 * states; at++) include(&span, ((const double *)levels->data)[at]);
    const panel in = wide_panel(fig, HEIGHT, (range){0, (double)states}, padded(span, 0.05));
    draw_x_axis(&in, "k-mer of the closest pair", true);
    draw_y_axis(&in, "expected level", false);
    for (int side = 0; side < 2; side++) {
        open_path(fig, inks[side]);
        for (int64_t at = 0; at < states; at++)
            put(fig, "%c%.1f %.1fH%.1f", at ? 'L' : 'M', x_at(&in, (double)at),
                y_at(&in, cell_at(levels, side, at)), x_at(&in, (double)at + 1));
        put(fig, "\"/>\n");
    }
    fig->bottom += HEIGHT + BOTTOM_ROOM;
    legend keys = open_wide_legend(fig);
    for (int side = 0; side < 2; side++)
        add_line_key(&keys, inks[side], brief(kit->names[pair[side]]).text);
    close_legend(&keys);
}

void plot_review(session *job, const nf_kit *kit) {
    const nf_array *distances[] = {nf_result_array(job->result, "distances"),
                                   nf_result_array(job->result, "random_distances")};
    const double errors[] = {*(const double *)nf_result_array(job->result, "error")->data,
                             *(const double *)nf_result_array(job->result, "random_error")->data};
    const ink inks[] = {{colour_of(0), 6, 1}, {GREY, 6, 1}};
    figure fig = open_figure(job);
    fig.title = compose("The %s barcodes of %s, beside a random kit", grouped(kit->count).text,
                        file_name(job->given.inputs[0]).text);
    fig.subtitle = compose("%s simulated reads each, at noise %g",
                           grouped(job->given.review.reads).text, job->given.review.noise);
    for (int at = 0; at < 2; at++)
        put_row(&fig, at ? "a random kit" : "this kit",
                errors[at] / fmax(fmax(errors[0], errors[1]), 1e-12),
                compose("%.3g%% misread", 100 * errors[at]).text, inks[at].colour);
    fig.bottom += MARGIN;
    draw_histograms(&fig, distances, inks);
    fig.bottom += MARGIN;
    draw_closest(&fig, kit);
    write_figure(&fig);
}

/* A large kit has a bar for each run of barcodes, as high as their greatest count. */
static void draw_counts(figure *fig, const nf_kit *kit, const int64_t *counts) {
    enum { HEIGHT = 240, MOST_BARS = 800, NAME_ROOM = 70, NAME_PITCH = 13 };
    const int64_t shared = (kit->count + MOST_BARS - 1) / MOST_BARS;
    range span = {0, 1};
    for (int64_t at = 0; at < kit->count; at++) include(&span, 1.05 * (double)counts[at]);
    const panel in = wide_panel(fig, HEIGHT, (range){0, (double)kit->count}, span);
    const double pitch = in.width / (double)kit->count, base = in.top + in.height;
    draw_x_ticks(&in, NULL);
    draw_y_axis(&in, "reads", true);
    for (int64_t first = 0; first < kit->count; first += shared) {
        int64_t most = 0;
        for (int64_t at = first; at < first + shared && at < kit->count; at++)
            most = counts[at] > most ? counts[at] : most;
        const double top = y_at(&in, (double)most), width = pitch * (double)shared;
        if (most > 0)
            put_bar(fig, x_at(&in, (double)first) + 0.1 * width, top, 0.8 * width, base - top,
                    colour_of(0));
    }
    for (int64_t at = 0; at < kit->count; at += (int64_t)ceil(NAME_PITCH / pitch))
        put_text(fig, x_at(&in, (double)at + 0.5) + 4, base + 6, END | UPWARD | SMALL, NAME_ROOM,
                 kit->names[at]);
    if (shared > 1)
        add_note(fig, "Thinned: a bar is the greatest of %" PRId64 " barcodes.", shared);
    fig->bottom += HEIGHT + NAME_ROOM;
}

void plot_counts(session *job, const nf_kit *kit, const read_counts *counts) {
    figure fig = open_figure(job);
    fig.title = compose("%s read%s by barcode", grouped(counts->total).text, plural(counts->total));
    fig.subtitle = compose("the kit %s", file_name(job->given.kit).text);
    draw_counts(&fig, kit, counts->by_barcode);
    for (int reason = 0; reason < NF_REASON_COUNT; reason++) {
        const double share = (double)counts->by_reason[reason] / (double)counts->total;
        if (reason == NF_REASON_NONE || share > 0)
            put_row(
                &fig, reason ? nf_reason_name(reason) : "with a barcode", share,
                compose("%s (%.1f%%)", grouped(counts->by_reason[reason]).text, 100 * share).text,
                reason ? GREY : colour_of(0));
    }
    write_figure(&fig);
}
