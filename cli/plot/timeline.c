#include "plot/timeline.h"

#include "plot/gallery.h"
#include "plot/time_ticks.h"

enum { LABEL_ROOM = 14 };

void mark_place(const panel *in, int64_t position, int64_t length, ink with) {
    const double from = x_at(in, (double)position), to = x_at(in, (double)(position + length - 1));
    const double width = fmax(to - from, 3);
    put_box(in->fig, (from + to - width) / 2, in->top, width, in->height, with);
}

void label_place(const panel *in, int64_t position, int64_t length, const char *text,
                 place_labels *written) {
    enum { GAP = 9, ROWS = 2 }; /* any nearer, and 1 beside 2 would read as 12 */
    const double x = x_at(in, (double)position + (double)(length - 1) / 2);
    const double half = (SMALL_FONT * text_width(text) + GAP) / 2;
    for (int row = 0; row < ROWS && written->count < (int)COUNT_OF(written->places); row++) {
        bool is_free = true;
        for (const struct place_label *other = written->places;
             other < written->places + written->count; other++)
            is_free &= other->row != row || fabs(other->x - x) > half + other->half;
        if (!is_free) continue;
        put_text(in->fig, x, in->top - 4 - row * SMALL_FONT, MIDDLE | SMALL, 2 * half, text);
        written->places[written->count++] = (struct place_label){x, half, row};
        return;
    }
    add_note(in->fig, "Thinned: a label that would cover an earlier one is left out.");
}

/* Times that are neither numbers nor dates stand under the positions, as the file spells them. */
static void spell_times(const panel *in, recording *series, const ticks *places) {
    figure *fig = in->fig;
    for (int at = 0; at < places->count; at++) {
        const char *time =
            places->values[at] < 0 ? NULL : time_at(series, (int64_t)places->values[at]);
        if (!time) continue;
        const double half = fmin(SMALL_FONT * text_width(time), TIME_ROOM - 10) / 2;
        put_text(fig, fmin(x_at(in, places->values[at]), fig->width - half - 4),
                 in->top + in->height + 30, MIDDLE | SMALL | FAINT, TIME_ROOM - 10, time);
    }
}

static void name_axis(const panel *in, double below, const char *name) {
    in->fig->bottom = in->top + in->height + below;
    put_text(in->fig, in->left + in->width / 2, in->fig->bottom, MIDDLE, in->width, name);
    in->fig->bottom += 9;
}

void draw_times(const panel *in, recording *series) {
    const ticks times = choose_time_ticks(series, in->width);
    const bool spells = series->info.has_times && times.count == 0;
    const ticks places = choose_ticks(in->x, in->width, spells ? TIME_ROOM : 70, true);
    panel axis = *in;
    if (times.count > 0) {
        draw_x_ticks(&axis, &times);
        name_axis(&axis, 31, compose("time%s", times.offset).text);
        axis.height += 40;
    }
    draw_x_ticks(&axis, &places);
    if (spells) spell_times(&axis, series, &places);
    name_axis(&axis, spells ? 47 : 33, spells ? "position and time" : "position");
}

void draw_recording(figure *fig, const outline *shape, marking mark, const void *marks, panel *in) {
    const int64_t shown = channels_shown(fig, shape->channels, OUTLINE_CHANNELS);
    fig->bottom += 6 + SMALL_FONT;
    for (int64_t channel = 0; channel < shown; channel++) {
        if (channel > 0) draw_x_ticks(in, NULL);
        *in = wide_panel(fig, shown > 1 ? 100 : 190, counting(shape->length), NO_RANGE);
        scale_to_outline(in, shape, channel, false);
        mark(in, marks, channel == 0);
        draw_y_axis(in, value_name(channel, shape->channels, NF_NORMALIZE_NONE).text, false);
        draw_outline(in, shape, channel, SIGNAL);
        fig->bottom += in->height + LABEL_ROOM;
    }
}
