#include "plot/outline.h"

#include <stdlib.h>

outline *create_outline(session *job, int64_t channels) {
    outline *shape = allocate(job, 1, sizeof *shape, "the plot");
    shape->channels = channels;
    for (int channel = 0; channel < OUTLINE_CHANNELS; channel++)
        for (int bin = 0; bin < OUTLINE_BINS; bin++) shape->bins[channel][bin] = NO_RANGE;
    return shape;
}

static void join_pairs(range *bins, struct tally *tallies) {
    for (int bin = 0; bin < OUTLINE_BINS; bin++) {
        const range own = bins[bin];
        bins[bin] = NO_RANGE;
        include(&bins[bin / 2], own.low);
        include(&bins[bin / 2], own.high);
        const struct tally tally = tallies[bin];
        tallies[bin] = (struct tally){0, 0};
        tallies[bin / 2].sum += tally.sum / 2;
        tallies[bin / 2].count += tally.count / 2;
    }
}

void extend_outline(outline *shape, const double *samples, int64_t count) {
    const int64_t channels = shape->channels;
    for (; (shape->length + count - 1) >> shape->shift >= OUTLINE_BINS; shape->shift++)
        for (int channel = 0; channel < OUTLINE_CHANNELS; channel++)
            join_pairs(shape->bins[channel], shape->tallies[channel]);
    const double share = 1 / (double)((int64_t)1 << shape->shift);
    for (int64_t channel = 0; channel < channels && channel < OUTLINE_CHANNELS; channel++) {
        for (int64_t at = 0; at < count; at++) {
            const int64_t bin = (shape->length + at) >> shape->shift;
            const double sample = samples[at * channels + channel];
            if (!isfinite(sample)) continue;
            include(&shape->bins[channel][bin], sample);
            shape->tallies[channel][bin].sum += sample * share;
            shape->tallies[channel][bin].count += share;
        }
    }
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

static double height_of(const panel *in, const range *bins, int64_t count) {
    range all = NO_RANGE;
    for (const range *bin = bins; bin < bins + count; bin++) {
        include(&all, bin->low);
        include(&all, bin->high);
    }
    return all.low <= all.high ? y_at(in, all.low) - y_at(in, all.high) : 0;
}

/* Whether in many stretches of eight pixels the line is tall, and goes over itself several times.
 */
static bool is_solid(const panel *in, const range *bins, int64_t count) {
    enum { PIXELS = 8 };
    const int64_t each = (int64_t)ceil((double)count / in->width);
    int64_t solid = 0, stretches = 0;
    for (int64_t first = 0; each > 1 && first + PIXELS * each <= count; first += PIXELS * each) {
        const double height = height_of(in, bins + first, PIXELS * each);
        double travel = 0;
        for (int at = 0; at < PIXELS; at++) travel += height_of(in, bins + first + at * each, each);
        stretches++;
        solid += height > in->height / 6 && travel > 2.5 * height;
    }
    return 4 * solid > stretches;
}

/* Weights that taper keep a period from showing as a slower one. */
static void draw_mean(const panel *in, const outline *shape, int64_t channel, int64_t count,
                      ink with) {
    const int64_t reach = count / 100, span = (int64_t)1 << shape->shift;
    const struct tally *tallies = shape->tallies[channel];
    pen line = start_line(in, with);
    for (int64_t bin = 0; bin < count; bin++) {
        struct tally near = {0, 0};
        for (int64_t at = bin < reach ? 0 : bin - reach; at < count && at <= bin + reach; at++) {
            const double weight =
                (double)(reach + 1 - llabs(at - bin)) / (double)((reach + 1) * (reach + 1));
            near.sum += weight * tallies[at].sum;
            near.count += weight * tallies[at].count;
        }
        extend_line(&line, (double)(bin * span) + (double)(span - 1) / 2,
                    tallies[bin].count > 0 ? near.sum / near.count : NAN);
    }
    end_line(&line);
    add_note(in->fig, "Where a line is too dense to follow, a light tone shows its range, under "
                      "its running mean.");
}

void draw_outline(const panel *in, const outline *shape, int64_t channel, ink with) {
    const int64_t span = (int64_t)1 << shape->shift;
    const range *bins = shape->bins[channel];
    const int64_t count = (shape->length + span - 1) / span;
    const bool is_dense = is_solid(in, bins, count);
    pen line = start_line(in, is_dense ? (ink){with.colour, 1.2, 0.3} : with);
    for (int64_t bin = 0; bin < count; bin++) {
        const double x = (double)(bin * span) + (double)(span - 1) / 2;
        extend_line(&line, x, bins[bin].low);
        if (bins[bin].high > bins[bin].low) extend_line(&line, x, bins[bin].high);
    }
    end_line(&line);
    if (is_dense) draw_mean(in, shape, channel, count, (ink){with.colour, 1.2, 1});
    for (int64_t bin = 0; bin < count; bin++) {
        const double x = x_at(in, (double)(bin * span));
        if (bins[bin].high > in->y.high)
            put(in->fig, "<path d=\"M%.1f %.1fl4 7h-8z\"/>\n", x, in->top - 2);
        if (bins[bin].low < in->y.low)
            put(in->fig, "<path d=\"M%.1f %.1fl4-7h-8z\"/>\n", x, in->top + in->height);
    }
}
