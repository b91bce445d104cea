/* What a plot needs of a streamed series, in fixed memory: the range and the mean of each
 * stretch. */
#ifndef CLI_PLOT_OUTLINE_H
#define CLI_PLOT_OUTLINE_H

#include "plot/axes.h"

enum { OUTLINE_BINS = 4096, OUTLINE_CHANNELS = 4 };

typedef struct outline {
    int64_t channels, length;
    int shift; /* a bin holds 2^shift samples */
    range bins[OUTLINE_CHANNELS][OUTLINE_BINS];
    struct tally {
        double sum, count; /* of the finite samples, both over 2^shift so that neither overflows */
    } tallies[OUTLINE_CHANNELS][OUTLINE_BINS];
} outline;

outline *create_outline(session *job, int64_t channels);

/* Appends (count, channels) samples. */
void extend_outline(outline *shape, const double *samples, int64_t count);

/* Sets the panel's y. Spikes that would flatten the rest run off the scale, with a note;
 * but with `keeps_lowest` only upwards. */
void scale_to_outline(panel *in, const outline *shape, int64_t channel, bool keeps_lowest);

/* A line that would fill the panel as a solid bar is drawn in a light tone, under its mean. */
void draw_outline(const panel *in, const outline *shape, int64_t channel, ink with);

#endif
