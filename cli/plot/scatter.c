#include "plot/scatter.h"

#include <string.h>

enum { MOST_DOTS = 10000, MOST_NAMED = 30, MOST_WITH_TIPS = 400, MOST_CENTERS = 200 };

static spot value_of(const nf_array *points, int64_t row) {
    if (points->shape[1] == 1) return (spot){(double)row, cell_at(points, row, 0)};
    return (spot){cell_at(points, row, 0), cell_at(points, row, 1)};
}

static spot place_of(const panel *in, const nf_array *points, int64_t row) {
    const spot value = value_of(points, row);
    return (spot){x_at(in, value.x), y_at(in, value.y)};
}

static void set_scales(panel *in, const scatter *dots) {
    const bool is_flat = dots->points->shape[1] == 1;
    const nf_array *all[] = {dots->points, is_flat ? NULL : dots->centers};
    for (size_t at = 0; at < COUNT_OF(all) && all[at]; at++) {
        for (int64_t row = 0; row < all[at]->shape[0]; row++) {
            include(&in->x, value_of(all[at], row).x);
            include(&in->y, value_of(all[at], row).y);
        }
    }
    const bool has_area = in->x.low < in->x.high && in->y.low < in->y.high;
    in->x = padded(in->x, 0.05);
    in->y = padded(in->y, 0.05);
    if (!dots->equal_scales || is_flat || !has_area) return;
    const double ratio = (in->x.high / 2 - in->x.low / 2) / (in->y.high / 2 - in->y.low / 2) *
                         (in->height / in->width);
    if (ratio > 1) in->y = padded(in->y, (ratio - 1) / 2);
    if (ratio < 1) in->x = padded(in->x, (1 / ratio - 1) / 2);
}

enum { FINEST_CELL = 3, MOST_CELLS = (FIGURE_WIDTH / FINEST_CELL) * (SCATTER_HEIGHT + 2) / 2 };

/* Marks the first dot of each style in each cell, and returns their number. */
static int64_t mark_firsts(const panel *in, const nf_array *points, const classes *by, double cell,
                           uint64_t *cells, bool *kept) {
    memset(cells, 0, MOST_CELLS * sizeof *cells);
    int64_t count = 0;
    for (int64_t row = 0; row < points->shape[0] && count <= MOST_DOTS / 2; row++) {
        const spot at = place_of(in, points, row);
        uint64_t *styles = &cells[(int)((at.y - in->top) / cell) * (FIGURE_WIDTH / FINEST_CELL) +
                                  (int)((at.x - in->left) / cell)];
        const uint64_t own = 1ULL << by->of[row] % STYLES;
        count += kept[row] = !(*styles & own);
        *styles |= own;
    }
    return count;
}

/* The firsts keep outliers and rare classes, and an even sample of the rest shows the density. */
static void thin(const panel *in, const nf_array *points, const classes *by, bool *kept) {
    const int64_t rows = points->shape[0];
    uint64_t *cells = allocate(in->fig->job, MOST_CELLS, sizeof *cells, "the plot");
    double cell = FINEST_CELL;
    while (mark_firsts(in, points, by, cell, cells, kept) > MOST_DOTS / 2) cell *= 1.5;
    const uint64_t bar = UINT64_MAX / (uint64_t)rows * (MOST_DOTS / 2);
    int64_t count = 0;
    for (int64_t row = 0; row < rows; row++)
        count += kept[row] |= (uint64_t)row * 0x9E3779B97F4A7C15 < bar;
    add_note(in->fig,
             "Thinned: about %s of %s points are shown, and each class keeps one "
             "wherever it occurs.",
             grouped((count + 500) / 1000 * 1000).text, grouped(rows).text);
}

static void draw_style(const panel *in, const nf_array *points, const classes *by, int style,
                       int64_t size, const bool *kept) {
    enum { RARE = 200, MOST_RARE = 50, LARGEST = 4, MANY = 5000 };
    const int64_t rows = points->shape[0];
    const bool is_rare = size * RARE <= rows && size <= MOST_RARE && by->count <= STYLES;
    const double radius = fmin(fmax(10 / pow((double)rows, 0.2), 1.5), LARGEST);
    if (is_rare) put(in->fig, "<g stroke=\"%s\" stroke-width=\"2\">", BLACK);
    markers set = open_markers(in->fig, by->styles[style], is_rare ? LARGEST : radius,
                               is_rare       ? 1
                               : rows > MANY ? 0.55
                                             : 0.75);
    for (int64_t which = style; which < by->count; which += STYLES) {
        for (int64_t member = by->starts[which]; member < by->starts[which + 1]; member++) {
            if (!kept[by->members[member]]) continue;
            const spot at = place_of(in, points, by->members[member]);
            put_marker(&set, at.x, at.y);
        }
    }
    close_markers(&set);
    if (is_rare) put(in->fig, "</g>\n");
}

/* The largest first, so that rare ones lie on top. */
static void draw_styles(const panel *in, const nf_array *points, const classes *by,
                        const bool *kept) {
    int64_t sizes[STYLES] = {0};
    for (int64_t which = 0; which < by->count; which++)
        sizes[which % STYLES] += class_size(by, which);
    for (;;) {
        int largest = 0;
        for (int style = 1; style < STYLES; style++)
            if (sizes[style] > sizes[largest]) largest = style;
        if (sizes[largest] == 0) return;
        draw_style(in, points, by, largest, sizes[largest], kept);
        sizes[largest] = 0;
    }
}

/* A few names stand beside their dots, where there is room. More show under the pointer. */
static void draw_names(const panel *in, const nf_array *points) {
    enum { ROOM = 110, TIP_EMS = 30 };
    const input *source = &in->fig->job->inputs[0];
    const char *const *names = nf_result_texts(source->loaded, "names", NULL);
    const int64_t rows = points->shape[0];
    struct {
        double from, to, y;
    } taken[MOST_NAMED];
    for (int64_t row = 0, count = 0; names && rows <= MOST_WITH_TIPS && row < rows; row++) {
        const spot at = place_of(in, points, row);
        put(in->fig, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"5\" fill-opacity=\"0\"><title>", at.x,
            at.y);
        put_escaped(in->fig, row_name(source, row, TIP_EMS).text, TIP_EMS);
        put(in->fig, "</title></circle>\n");
        if (rows > MOST_NAMED) continue;
        const double width = fmin(SMALL_FONT * text_width(names[row]), ROOM);
        const double from = at.x + 7 + width > in->left + in->width ? at.x - 7 - width : at.x + 7;
        bool is_free = true;
        for (int64_t other = 0; other < count; other++)
            is_free &= fabs(taken[other].y - at.y) >= SMALL_FONT || from > taken[other].to ||
                       from + width < taken[other].from;
        if (!is_free) continue;
        put_text(in->fig, from < at.x ? at.x - 7 : from, at.y + 4,
                 SMALL | (from < at.x ? END : START), ROOM, names[row]);
        taken[count].from = from;
        taken[count].to = from + width;
        taken[count++].y = at.y;
    }
}

static void put_cross(figure *fig, spot at, double arm) {
    const ink layers[] = {{"#ffffff", arm, 1}, {BLACK, arm / 2, 1}};
    for (size_t layer = 0; layer < COUNT_OF(layers); layer++) {
        put_line(fig, at.x - arm, at.y - arm, at.x + arm, at.y + arm, layers[layer]);
        put_line(fig, at.x - arm, at.y + arm, at.x + arm, at.y - arm, layers[layer]);
    }
}

static void draw_centers(const panel *in, const nf_array *centers, legend *keys) {
    const ink level = {BLACK, 1, 1};
    const bool is_flat = centers->shape[1] == 1;
    if (centers->shape[0] > MOST_CENTERS) {
        add_note(in->fig, "Thinned: the centres are too many to show.");
        return;
    }
    for (int64_t row = 0; row < centers->shape[0]; row++) {
        const spot at = place_of(in, centers, row);
        if (is_flat)
            put_line(in->fig, in->left, at.y, in->left + in->width, at.y, level);
        else
            put_cross(in->fig, at, centers->shape[0] > COLOURS * 2 ? 2 : 4);
    }
    if (is_flat) {
        add_line_key(keys, level, "centre");
    } else {
        const double x = add_key(keys, "centre");
        put_cross(in->fig, (spot){x + 2, keys->y}, 4);
    }
}

void draw_scatter(figure *fig, const scatter *dots, const classes *by, double left, double width,
                  double top) {
    const nf_array *points = dots->points;
    const int64_t rows = points->shape[0];
    const bool is_flat = points->shape[1] == 1;
    panel in = {fig, left + LEFT_ROOM, top, width - LEFT_ROOM, SCATTER_HEIGHT, NO_RANGE, NO_RANGE};
    set_scales(&in, dots);
    draw_x_axis(&in, is_flat ? "row" : dots->labels[0].text, is_flat);
    draw_y_axis(&in, dots->labels[!is_flat].text, false);
    bool *kept = allocate(fig->job, (double)rows, sizeof *kept, "the plot");
    memset(kept, true, (size_t)rows);
    if (rows > MOST_DOTS) thin(&in, points, by, kept);
    draw_styles(&in, points, by, kept);

    const double below = top + SCATTER_HEIGHT + BOTTOM_ROOM;
    fig->bottom = fmax(fig->bottom, below + 4);
    legend keys = open_legend(fig, in.left, in.width, below, by->title);
    add_class_keys(&keys, by, true);
    if (dots->centers) draw_centers(&in, dots->centers, &keys);
    if (by->title) close_legend(&keys);
    draw_names(&in, points);
}

void draw_scatters(figure *fig, const scatter *dots, const classes *clusters,
                   const classes *labels) {
    const double top = fig->bottom, whole = fig->width - 2 * MARGIN;
    if (!clusters || !labels->title) {
        draw_scatter(fig, dots, clusters ? clusters : labels, MARGIN, whole, top);
        return;
    }
    const double half = (whole - PANEL_GAP) / 2;
    scatter plain = *dots;
    plain.centers = NULL;
    classes matched = *labels;
    match_styles(&matched, clusters);
    draw_scatter(fig, dots, clusters, MARGIN, half, top);
    draw_scatter(fig, &plain, &matched, MARGIN + half + PANEL_GAP, half, top);
}

phrase component_name(int component, double ratio) {
    return compose("pc%d (%.1f%% of the variance)", component, 100 * ratio);
}
