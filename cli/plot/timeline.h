/* A recording along its positions and times, with places marked in it. */
#ifndef CLI_PLOT_TIMELINE_H
#define CLI_PLOT_TIMELINE_H

#include "input/recording.h"
#include "plot/outline.h"

static const ink SIGNAL = {"#555555", 0.8, 1};

/* Shades `length` samples. */
void mark_place(const panel *in, int64_t position, int64_t length, ink with);

/* Writes above such a place, in the first of two rows in which no earlier label is in the way. */
typedef struct place_labels {
    struct place_label {
        double x, half;
        int row;
    } places[32];
    int count;
} place_labels;
void label_place(const panel *in, int64_t position, int64_t length, const char *text,
                 place_labels *written);

/* Draws a panel for each channel, over its marks; only the first has room for labels. Leaves the
 * last panel in `in`, without an x axis. */
typedef void (*marking)(const panel *in, const void *marks, bool with_labels);
void draw_recording(figure *fig, const outline *shape, marking mark, const void *marks, panel *in);

/* The x axis. The recording must be open to a second visit. */
void draw_times(const panel *in, recording *series);

#endif
