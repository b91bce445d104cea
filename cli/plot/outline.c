#include "plot/outline.h"

#include <stdlib.h>

outline *create_outline(session *job, int64_t channels) {
    outline *shape = allocate(job, 1, sizeof *shape, "the plot");
    shape->channels = channels;
    for (int channel = 0; channel < OUTLINE_CHANNELS; channel++)
        for (int bin = 0; bin < OUTLINE_BINS; bin++) shape->bins[channel][bin] = NO_RANGE;
    return shape;
}

static void join_pairs(range *bins) {
    for (int bin = 0; bin < OUTLINE_BINS; bin++) {
        const range own = bins[bin];
        bins[bin] = NO_RANGE;
        include(&bins[bin / 2], own.low);
        include(&bins[bin / 2], own.high);
    }
}

void extend_outline(outline *shape, const double *samples, int64_t count) {
    const int64_t channels = shape->channels;
    for (; (shape->length + count - 1) >> shape->shift >= OUTLINE_BINS; shape->shift++)
        for (int channel = 0; channel < OUTLINE_CHANNELS; channel++)
            join_pairs(shape->bins[channel]);
    for (int64_t channel = 0; channel < channels && channel < OUTLINE_CHANNELS; channel++)
        for (int64_t at = 0; at < count; at++)
            include(&shape->bins[channel][(shape->length + at) >> shape->shift],
                    samples[at * channels + channel]);
    shape->length += count;
}

static int compare_reals(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void scale_to_outline(panel *in, const outline *shape, int64_t channel, bool keeps_lowest) {
    enum { RARE = 200, FLATTENING = 15 };
    double ends[2 * OUTLINE_BINS];
    size_t count = 0;
    for (const range *bin = shape->bins[channel]; bin < shape->bins[channel] + OUTLINE_BINS;
         bin++) {
        if (bin->low > bin->high) continue;
        ends[count++] = bin->low;
        ends[count++] = bin->high;
    }
    in->y = padded(NO_RANGE, 0);
    if (count == 0) return;
    qsort(ends, count, sizeof *ends, compare_reals);
    const range usual = {ends[keeps_lowest ? 0 : count / RARE], ends[count - 1 - count / RARE]};
    const range allowed = padded(usual, usual.low < usual.high ? FLATTENING : INFINITY);
    range shown = usual.low < usual.high ? usual : (range){ends[0], ends[count - 1]};
    for (size_t at = 0; at < count; at++)
        if (ends[at] >= allowed.low && ends[at] <= allowed.high) include(&shown, ends[at]);
    in->y = padded(shown, 0.05);
    const double farthest = ends[count - 1] > shown.high ? ends[count - 1] : ends[0];
    if (farthest > shown.high || farthest < shown.low)
        add_note(in->fig, "Triangles mark values off the scale, such as %.6g.", farthest);
}

void draw_outline(const panel *in, const outline *shape, int64_t channel, ink with) {
    const int64_t span = (int64_t)1 << shape->shift;
    const range *bins = shape->bins[channel];
    pen line = start_line(in, with);
    for (int64_t bin = 0; bin * span < shape->length; bin++) {
        const double x = (double)(bin * span) + (double)(span - 1) / 2;
        extend_line(&line, x, bins[bin].low);
        if (bins[bin].high > bins[bin].low) extend_line(&line, x, bins[bin].high);
    }
    end_line(&line);
    for (int64_t bin = 0; bin * span < shape->length; bin++) {
        const double x = x_at(in, (double)(bin * span));
        if (bins[bin].high > in->y.high)
            put(in->fig, "<path d=\"M%.1f %.1fl4 7h-8z\"/>\n", x, in->top - 2);
        if (bins[bin].low < in->y.low)
            put(in->fig, "<path d=\"M%.1f %.1fl4-7h-8z\"/>\n", x, in->top + in->height);
    }
}
