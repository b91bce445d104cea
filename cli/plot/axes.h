/* Panels, their axes, and lines in them. Data may be constant, huge, tiny or not finite. */
#ifndef CLI_PLOT_AXES_H
#define CLI_PLOT_AXES_H

#include <math.h>

#include "plot/figure.h"

/* The room that axes take to the left of a panel and below it, with a label and without. */
enum { LEFT_ROOM = 64, BOTTOM_ROOM = 42, LEFT_TICK_ROOM = 46, BOTTOM_TICK_ROOM = 22 };

typedef struct range {
    double low, high;
} range;
#define NO_RANGE ((range){INFINITY, -INFINITY})

static inline void include(range *span, double value) {
    if (!isfinite(value)) return;
    if (value < span->low) span->low = value;
    if (value > span->high) span->high = value;
}

/* Wider at each end by a share of it. Unlike `span`, the result always has a width. */
range padded(range span, double share);

/* From 0 at its low end to 1 at its high one. */
static inline double share_of(range span, double value) {
    return (value / 2 - span.low / 2) / (span.high / 2 - span.low / 2);
}

/* Of `count` things that are numbered from 0. */
range counting(int64_t count);

enum { MOST_TICKS = 16 };

typedef struct ticks {
    int count;
    double values[MOST_TICKS];
    char texts[MOST_TICKS][32];
    char offset[32]; /* to follow the label, such as " - 1e+09", if texts would be long */
} ticks;

/* The least of 1, 2 and 5 times a power of ten that is at least `step`. */
double round_step(double step);
ticks choose_ticks(range span, double pixels, double pixels_between, bool whole);

typedef struct panel {
    figure *fig;
    double left, top, width, height;
    range x, y;
} panel;

/* At the figure's bottom, and as wide as it allows; and a legend in line with such a panel. */
panel wide_panel(figure *fig, double height, range x, range y);
legend open_wide_legend(figure *fig);

double x_at(const panel *in, double value);

/* A value off the scale lies on the edge. */
double y_at(const panel *in, double value);

/* `label` and `marks` may be NULL. */
void draw_x_axis(const panel *in, const char *label, bool whole);
void draw_x_ticks(const panel *in, const ticks *marks);
void draw_y_axis(const panel *in, const char *label, bool whole);

void put_dot(const panel *in, double x, double y, const char *colour);

typedef struct spot {
    double x, y;
} spot;

/* Draws a line whose x never falls. Of the points in a column of pixels it keeps the lowest and the
 * highest, so that peaks survive. A y that is not finite leaves a gap. */
typedef struct pen {
    const panel *in;
    spot low, high;
    double column, latest_x;
    int64_t held, last_x, last_y; /* the latter in tenths of a pixel */
    bool low_first, is_down, met_gap, has_thinned;
} pen;

pen start_line(const panel *in, ink with);
void extend_line(pen *line, double x, double y);
void end_line(pen *line);

#endif
