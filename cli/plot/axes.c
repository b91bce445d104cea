#include "plot/axes.h"

#include <float.h>
#include <stdio.h>

enum { TICK_LENGTH = 4, OVERHANG = 16 };
static const ink AXIS = {GREY, 1, 1};

range padded(range span, double share) {
    const double least = 1e-290, finest = 1e-13;
    if (!(span.low <= span.high)) span = (range){0, 1};
    const double size = fmax(fabs(span.low), fabs(span.high));
    double pad = 2 * share * (span.high / 2 - span.low / 2);
    if (span.low == span.high) pad = size > 0 ? size / 10 : 1;
    if (span.high - span.low < fmax(size * finest, least))
        pad = fmax(pad, fmax(size * finest, least));
    return (range){fmax(span.low - pad, -DBL_MAX), fmin(span.high + pad, DBL_MAX)};
}

range counting(int64_t count) {
    return count > 1 ? (range){0, (double)(count - 1)} : (range){-1, 1};
}

static int decade_of(double size) {
    return (int)floor(log10(size) + 1e-9);
}

double round_step(double step) {
    const double base = pow(10, decade_of(step)), digit = step / base - 1e-9;
    return fmin(base * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10), 1e308);
}

static void name_ticks(ticks *marks, double step, bool whole) {
    enum { MOST_DIGITS = 5, FINEST = -3 };
    static const char minus[] = "\xE2\x88\x92";
    const double first = marks->values[0], last = marks->values[marks->count - 1];
    const int fine = decade_of(step);
    double offset = 0;
    if (!whole && decade_of(fmax(step, fmax(-first, last))) - fine >= MOST_DIGITS) {
        const double unit = pow(10, fine + 3);
        offset = round(first / unit) * unit;
        (void)snprintf(marks->offset, sizeof marks->offset, " %s %.14g", offset > 0 ? minus : "+",
                       fabs(offset));
    }
    const int coarse = decade_of(fmax(step, fmax(offset - first, last - offset)));
    const bool plain = fine >= FINEST && coarse < (whole ? 7 : MOST_DIGITS + 1);
    for (int at = 0; at < marks->count; at++) {
        const double value = round((marks->values[at] - offset) / step) * step;
        const char *sign = value < 0 ? minus : "";
        char *text = marks->texts[at];
        if (plain || value == 0)
            (void)snprintf(text, sizeof *marks->texts, "%s%.*f", sign,
                           plain && fine < 0 ? -fine : 0, fabs(value));
        else
            (void)snprintf(text, sizeof *marks->texts, "%s%.6ge%d", sign,
                           fabs(value) / pow(10, coarse), coarse);
    }
}

static ticks divide(range span, double parts, bool whole) {
    const double step = fmax(round_step((span.high / 2 - span.low / 2) / (parts / 2)), whole);
    const double first = ceil(span.low / step - 1e-9), last = floor(span.high / step + 1e-9);
    ticks marks = {0};
    for (; marks.count < MOST_TICKS && first + marks.count <= last; marks.count++)
        marks.values[marks.count] = (first + marks.count) * step;
    if (marks.count > 0) name_ticks(&marks, step, whole);
    return marks;
}

ticks choose_ticks(range span, double pixels, double pixels_between, bool whole) {
    const ticks marks = divide(span, fmin(fmax(pixels / pixels_between, 4), MOST_TICKS - 1), whole);
    return marks.count > 1 ? marks : divide(span, 5, whole); /* one tick gives no scale */
}

panel wide_panel(figure *fig, double height, range x, range y) {
    const double left = MARGIN + LEFT_ROOM;
    return (panel){fig, left, fig->bottom, fig->width - MARGIN - left, height, x, y};
}

legend open_wide_legend(figure *fig) {
    const panel above = wide_panel(fig, 0, NO_RANGE, NO_RANGE);
    return open_legend(fig, above.left, above.width, fig->bottom, NULL);
}

double x_at(const panel *in, double value) {
    return in->left + in->width * fmin(fmax(share_of(in->x, value), 0), 1);
}

double y_at(const panel *in, double value) {
    return in->top + in->height * (1 - fmin(fmax(share_of(in->y, value), 0), 1));
}

void draw_x_ticks(const panel *in, const ticks *marks) {
    const double y = in->top + in->height;
    open_path(in->fig, AXIS);
    put(in->fig, "M%.1f %.1fh%.1f", in->left, y, in->width);
    for (int at = 0; marks && at < marks->count; at++)
        put(in->fig, "M%.1f %.1fv%d", x_at(in, marks->values[at]), y, TICK_LENGTH);
    put(in->fig, "\"/>\n");
    for (int at = 0; marks && at < marks->count; at++) {
        const double last = in->fig->width - 2 - SMALL_FONT * text_width(marks->texts[at]) / 2;
        put_text(in->fig, fmin(x_at(in, marks->values[at]), last), y + 16, MIDDLE | SMALL | FAINT,
                 2 * LEFT_ROOM, marks->texts[at]);
    }
}

void draw_x_axis(const panel *in, const char *label, bool whole) {
    const ticks marks = choose_ticks(in->x, in->width, 56, whole);
    draw_x_ticks(in, &marks);
    if (label)
        put_text(in->fig, in->left + in->width / 2, in->top + in->height + 33, MIDDLE, in->width,
                 compose("%s%s", label, marks.offset).text);
}

void draw_y_axis(const panel *in, const char *label, bool whole) {
    const ticks marks = choose_ticks(in->y, in->height, 34, whole);
    open_path(in->fig, AXIS);
    put(in->fig, "M%.1f %.1fv%.1f", in->left, in->top, in->height);
    for (int at = 0; at < marks.count; at++)
        put(in->fig, "M%.1f %.1fh-%d", in->left, y_at(in, marks.values[at]), TICK_LENGTH);
    put(in->fig, "\"/>\n");
    double widest = 0;
    for (int at = 0; at < marks.count; at++) {
        put_text(in->fig, in->left - 7, y_at(in, marks.values[at]) + 4, END | SMALL | FAINT,
                 2 * LEFT_ROOM, marks.texts[at]);
        widest = fmax(widest, SMALL_FONT * text_width(marks.texts[at]));
    }
    const phrase named = compose("%s%s", label ? label : "value", marks.offset);
    const bool fits = label && FONT * text_width(named.text) <= in->height + OVERHANG;
    if (label)
        put_text(in->fig, in->left - fmin(fmax(widest + 16, 36), LEFT_ROOM + 8),
                 in->top + in->height / 2, MIDDLE | UPWARD, in->height + OVERHANG,
                 fits ? named.text : label);
    if (*marks.offset && !fits)
        put_text(in->fig, in->left + 4, in->top + 6, SMALL | FAINT, in->width,
                 compose("value%s", marks.offset).text);
}

void put_dot(const panel *in, double x, double y, const char *colour) {
    put(in->fig, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.8\" fill=\"%s\"/>\n", x_at(in, x),
        y_at(in, y), colour);
}

pen start_line(const panel *in, ink with) {
    open_path(in->fig, with);
    return (pen){.in = in};
}

/* A line starts with a step of no length, which shows as a dot if nothing follows. */
static void draw_to(pen *line, spot to) {
    const int64_t x = llround(10 * to.x), y = llround(10 * to.y);
    if (line->is_down)
        put(line->in->fig, y < line->last_y ? " %g%g" : " %g %g", (double)(x - line->last_x) / 10,
            (double)(y - line->last_y) / 10);
    else
        put(line->in->fig, "M%g %gl0 0", (double)x / 10, (double)y / 10);
    line->is_down = true;
    line->last_x = x;
    line->last_y = y;
}

static void draw_column(pen *line) {
    if (line->held > 0) draw_to(line, line->low_first ? line->low : line->high);
    if (line->low.y != line->high.y) draw_to(line, line->low_first ? line->high : line->low);
    line->has_thinned |= line->held > 2;
    line->held = 0;
}

void extend_line(pen *line, double x, double y) {
    if (!isfinite(y)) {
        line->met_gap = true;
        return;
    }
    const spot at = {x_at(line->in, x), y_at(line->in, y)};
    const double across = floor(at.x);
    if (line->held > 0 && across != line->column) {
        draw_column(line);
        if (line->met_gap && across > line->column + 1) line->is_down = false;
    }
    if (line->held == 0 || at.y > line->low.y) {
        line->low = at;
        line->low_first = false;
    }
    if (line->held == 0 || at.y < line->high.y) {
        line->high = at;
        line->low_first = true;
    }
    line->held += line->held == 0 || x != line->latest_x; /* a vertical run loses nothing */
    line->latest_x = x;
    line->column = across;
    line->met_gap = false;
}

void end_line(pen *line) {
    draw_column(line);
    put(line->in->fig, "\"/>\n");
    if (line->has_thinned)
        add_note(line->in->fig,
                 "Thinned: lines keep the lowest and highest value in each column of pixels.");
}
