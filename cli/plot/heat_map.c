/* distances and paths: the matrix in colour, with its rows and columns in order of class. */
#include <inttypes.h>
#include <string.h>

#include "plot/axes.h"
#include "plot/classes.h"
#include "plot/plot.h"

enum { MOST_CELLS = 340, MOST_PIXELS = 680, LARGEST_CELL = 48, LEVELS = 64, STRIP = 8 };
enum { NAME_ROOM = 130, NAME_PITCH = 12, BAR_ROOM = 110 };
static const ink NO_PATH = {"#e4e4e4", 0, 1};

typedef struct side {
    phrase title;
    int64_t count;
    const char *const *names; /* or NULL */
    const int64_t *pick;      /* of the names or numbers, or NULL */
    classes order;
    int64_t block, cells, *cell_of; /* a cell stands for a block of rows or columns */
    double cell_size, length, name_room;
} side;

static phrase name_at(const side *edge, int64_t place) {
    const int64_t own = edge->order.members[place], item = edge->pick ? edge->pick[own] : own;
    return edge->names ? brief(edge->names[item]) : compose("%" PRId64, item);
}

/* Numbers tell nothing once they are out of order, unless all of them show. */
static bool names_classes(const side *edge) {
    return edge->order.title && (edge->cell_size < NAME_PITCH || edge->block > 1);
}

static int64_t name_step(const side *edge) {
    const double each = edge->cell_size / (double)edge->block;
    return each >= NAME_PITCH ? 1 : (int64_t)round_step((edge->names ? NAME_PITCH : 40) / each);
}

static void lay_out(session *job, const input *source, side *edge) {
    const input none = {0};
    edge->order = classes_by_label(job, edge->pick ? &none : source, edge->count);
    edge->names = nf_result_texts(source->loaded, "names", NULL);
    edge->block = (edge->count + MOST_CELLS - 1) / MOST_CELLS;
    edge->cells = (edge->count + edge->block - 1) / edge->block;
    edge->cell_size = fmin(floor((double)MOST_PIXELS / (double)edge->cells), LARGEST_CELL);
    edge->length = edge->cell_size * (double)edge->cells;
    edge->cell_of = allocate(job, (double)edge->count, sizeof *edge->cell_of, "the plot");
    for (int64_t place = 0; place < edge->count; place++)
        edge->cell_of[edge->order.members[place]] = place / edge->block;
    double ems = 0;
    for (int64_t at = 0; names_classes(edge) && at < edge->order.count; at++)
        ems = fmax(ems, text_width(class_name(&edge->order, at).text));
    for (int64_t at = 0; !names_classes(edge) && at < edge->count; at += name_step(edge))
        ems = fmax(ems, text_width(name_at(edge, at).text));
    edge->name_room = ceil(fmin(SMALL_FONT * ems, NAME_ROOM));
}

static void raise_to(double *cell, double value) {
    if (value > *cell && value < INFINITY) *cell = value;
}

/* The largest finite value of each block, so that an outlier shows; -infinity if it has none. */
static void gather(const nf_array *matrix, const side *rows, const side *columns, double *cells) {
    for (int64_t at = 0; at < rows->cells * columns->cells; at++) cells[at] = -INFINITY;
    const bool condensed = matrix->ndim == 1;
    int64_t next = 0;
    for (int64_t row = 0; row < rows->count; row++) {
        double *own = cells + rows->cell_of[row] * columns->cells;
        if (condensed) raise_to(&own[rows->cell_of[row]], 0);
        for (int64_t at = condensed ? row + 1 : 0; at < columns->count; at++)
            raise_to(&own[columns->cell_of[at]], real_at(matrix->data, matrix->dtype, next++));
    }
    for (int64_t row = 0; condensed && row < rows->cells; row++)
        for (int64_t at = 0; at < rows->cells; at++)
            raise_to(&cells[row * rows->cells + at], cells[at * rows->cells + row]);
}

/* Between points of viridis (van der Walt and Smith), whose lightness rises evenly. */
static phrase shade_of(int level) {
    static const uint32_t points[] = {0x440154, 0x482878, 0x3E4989, 0x31688E, 0x26828E,
                                      0x1F9E89, 0x35B779, 0x6ECE58, 0xB5DE2B, 0xFDE725};
    const int spans = (int)COUNT_OF(points) - 1;
    const double place = (level + 0.5) * spans / LEVELS, share = place - floor(place);
    uint32_t colour = 0;
    for (int shift = 0; shift < 24; shift += 8)
        colour |= (uint32_t)lround((points[(int)place] >> shift & 255) * (1 - share) +
                                   (points[(int)place + 1] >> shift & 255) * share)
                  << shift;
    return compose("#%06x", colour);
}

/* LEVELS where there is no path. */
static uint8_t level_of(range scale, double value) {
    return isfinite(value) ? (uint8_t)fmin(LEVELS * share_of(scale, value), LEVELS - 1) : LEVELS;
}

/* One path for each level, with a stroke for each run of cells. */
static void draw_level(figure *fig, const uint8_t *levels, int rows, int columns, int level) {
    int x = 0, y = 0;
    bool is_open = false;
    for (int row = 0; row < rows; row++, levels += columns) {
        for (int first = 0, end; first < columns; first = end + 1) {
            for (end = first; end < columns && levels[end] == level;) end++;
            if (end == first) continue;
            if (!is_open)
                put(fig, "<path stroke=\"%s\" d=\"M0 .5",
                    level < LEVELS ? shade_of(level).text : NO_PATH.colour);
            put(fig, "m%d %dh%d", first - x, row - y, end - first);
            is_open = true;
            x = end;
            y = row;
        }
    }
    if (is_open) put(fig, "\"/>\n");
}

static void draw_bar(const panel *map, range scale, const char *label, bool whole) {
    enum { WIDTH = 14 };
    figure *fig = map->fig;
    const panel bar = {fig,
                       map->left + map->width + 20,
                       map->top,
                       WIDTH,
                       fmin(fmax(map->height, 2 * LEVELS), 5 * LEVELS),
                       .y = scale};
    put(fig, "<linearGradient id=\"shades\" x2=\"0\" y1=\"1\">");
    for (int level = 0; level < LEVELS; level += 7)
        put(fig, "<stop offset=\"%.3f\" stop-color=\"%s\"/>", level / (LEVELS - 1.0),
            shade_of(level).text);
    put(fig, "</linearGradient>\n");
    put_box(fig, bar.left, bar.top, WIDTH, bar.height, (ink){"url(#shades)", 0, 1});
    const ticks marks = choose_ticks(scale, bar.height, 34, whole);
    double widest = 0;
    for (int at = 0; at < marks.count; at++) {
        const double y = y_at(&bar, marks.values[at]);
        put_line(fig, bar.left + WIDTH, y, bar.left + WIDTH + 4, y, (ink){GREY, 1, 1});
        put_text(fig, bar.left + WIDTH + 7, y + 4, SMALL | FAINT, BAR_ROOM, marks.texts[at]);
        widest = fmax(widest, SMALL_FONT * text_width(marks.texts[at]));
    }
    put_text(fig, bar.left + WIDTH + widest + 24, bar.top + bar.height / 2, MIDDLE | UPWARD,
             bar.height + 20, compose("%s%s", label, marks.offset).text);
    fig->bottom = fmax(fig->bottom, bar.top + bar.height + 12);
}

/* The room beside the map for a side's strip of colours, and then for its names. */
static double strip_room(const side *edge) {
    return edge->order.title ? STRIP + 8 : 6;
}

static bool lies_flat(const side *edge) {
    const double pitch = names_classes(edge)
                             ? edge->length / (double)edge->order.count / 2
                             : edge->cell_size * (double)name_step(edge) / (double)edge->block;
    return edge->name_room + 4 <= pitch;
}

static void put_name(const panel *map, const side *edge, bool below, double along,
                     const char *name) {
    const double away = strip_room(edge), y = map->top + map->height + away;
    if (!edge->order.title && name_step(edge) > 1) {
        const spot at = below ? (spot){map->left + along, map->top + map->height}
                              : (spot){map->left - 3, map->top + along};
        put_line(map->fig, at.x, at.y, at.x + 3 * !below, at.y + 3 * below, (ink){GREY, 1, 1});
    }
    if (!below)
        put_text(map->fig, map->left - away, map->top + along + 4, SMALL | END, NAME_ROOM, name);
    else if (lies_flat(edge))
        put_text(map->fig, map->left + along, y + 9, SMALL | MIDDLE, NAME_ROOM, name);
    else
        put_text(map->fig, map->left + along + 4, y, SMALL | END | UPWARD, NAME_ROOM, name);
}

static void draw_side(const panel *map, const side *edge, bool below) {
    const double each = edge->cell_size / (double)edge->block;
    const classes *order = &edge->order;
    double drawn = -1, named = -NAME_PITCH;
    for (int64_t at = 0; order->title && at < order->count; at++) {
        const double from = each * (double)order->starts[at];
        const double size = fmax(each * (double)class_size(order, at), 1), middle = from + size / 2;
        const ink with = {colour_of(order->styles[at % STYLES]), 0, 1};
        if (order->count > MOST_PIXELS && from < drawn) continue;
        drawn = from + size;
        if (below)
            put_box(map->fig, map->left + from, map->top + map->height + 3, size, STRIP, with);
        else
            put_box(map->fig, map->left - 3 - STRIP, map->top + from, STRIP, size, with);
        if (!names_classes(edge) ||
            middle < named + (below && lies_flat(edge) ? edge->name_room : NAME_PITCH))
            continue;
        put_name(map, edge, below, named = middle, class_name(order, at).text);
    }
    for (int64_t at = 0; !names_classes(edge) && at < edge->count; at += name_step(edge))
        put_name(map, edge, below, each * ((double)at + 0.5), name_at(edge, at).text);

    const phrase title = compose("%s%s%s", edge->title.text, order->title ? ", by " : "",
                                 order->title ? brief(order->title).text : "");
    const double away =
        strip_room(edge) + (below && lies_flat(edge) ? SMALL_FONT : edge->name_room);
    if (below) {
        map->fig->bottom = map->top + map->height + away + 30;
        put_text(map->fig, map->left + map->width / 2, map->fig->bottom - 12, MIDDLE,
                 map->width + 100, title.text);
    } else {
        put_text(map->fig, map->left - away - 10, map->top + map->height / 2, MIDDLE | UPWARD,
                 map->height + 30, title.text);
    }
}

static void draw_keys(const panel *map, const side *rows, const side *columns, bool has_gaps) {
    figure *fig = map->fig;
    const side *sides[] = {rows, columns};
    for (int at = 0; at < (rows == columns ? 1 : 2); at++) {
        const classes *order = &sides[at]->order;
        if (!order->title || (order->count > COLOURS && names_classes(sides[at]))) continue;
        legend keys = open_legend(fig, map->left, fig->width - map->left - MARGIN, fig->bottom,
                                  rows == columns ? rows->order.title
                                  : at            ? "columns"
                                                  : "rows");
        add_class_keys(&keys, order, false);
        close_legend(&keys);
    }
    if (has_gaps) {
        legend keys = open_legend(fig, map->left, fig->width, fig->bottom, NULL);
        add_box_key(&keys, NO_PATH,
                    rows->block * columns->block > 1 ? "no path in the whole block" : "no path");
        close_legend(&keys);
    }
    if (rows->block * columns->block > 1)
        add_note(fig,
                 "Thinned: a cell shows the largest finite distance in a block of "
                 "%s \xC3\x97 %s.",
                 grouped(rows->block).text, grouped(columns->block).text);
}

static void draw_map(figure *fig, const nf_array *matrix, const side *rows, const side *columns,
                     const char *label) {
    enum { NARROWEST = 640 };
    const int64_t count = rows->cells * columns->cells;
    double *cells = allocate(fig->job, (double)count, sizeof *cells, "the plot");
    uint8_t *levels = allocate(fig->job, (double)count, sizeof *levels, "the plot");
    gather(matrix, rows, columns, cells);
    range scale = NO_RANGE;
    bool whole = true;
    for (int64_t at = 0; at < count; at++) {
        include(&scale, cells[at]);
        whole &= cells[at] == floor(cells[at]);
    }
    scale = scale.low == 0 && scale.high == 0 ? (range){0, 1} : padded(scale, 0);
    for (int64_t at = 0; at < count; at++) levels[at] = level_of(scale, cells[at]);

    const panel map = {fig, MARGIN + 22 + rows->name_room + strip_room(rows), fig->bottom,
                       columns->length, .height = rows->length};
    fig->width = fmax(map.left + map.width + BAR_ROOM + MARGIN, NARROWEST);
    fig->width =
        fmin(fmax(fig->width, 19 * text_width(fig->title.text) + 2 * MARGIN), FIGURE_WIDTH + 40);
    /* Where a viewer leaves seams between the cells, this shows through in place of white. */
    put_box(fig, map.left, map.top, map.width, map.height, (ink){shade_of(LEVELS / 3).text, 0, 1});
    put(fig,
        "<g transform=\"matrix(%g 0 0 %g %g %g)\" stroke-linecap=\"butt\" "
        "shape-rendering=\"crispEdges\" fill=\"none\">\n",
        columns->cell_size, rows->cell_size, map.left, map.top);
    for (int level = 0; level <= LEVELS; level++)
        draw_level(fig, levels, (int)rows->cells, (int)columns->cells, level);
    put(fig, "</g>\n");
    draw_side(&map, rows, false);
    draw_side(&map, columns, true);
    draw_bar(&map, scale, label, whole && scale.high < 1e6);
    draw_keys(&map, rows, columns, memchr(levels, LEVELS, (size_t)count) != NULL);
    write_figure(fig);
}

void plot_distances(session *job, const nf_array *matrix) {
    const input *first = &job->inputs[0], *last = last_input(job);
    side rows = {file_name(first->name), .count = first->series.count};
    side columns = {file_name(last->name), .count = last->series.count};
    figure fig = open_figure(job);
    fig.title = first == last
                    ? compose("Distances between the series in %s", rows.title.text)
                    : compose("Distances from %s to %s", rows.title.text, columns.title.text);
    fig.subtitle = compose("%s; %s \xC3\x97 %s series", measure_name(&job->given.measure).text,
                           grouped(rows.count).text, grouped(columns.count).text);
    if (first == last) rows.title = compose("series");
    lay_out(job, first, &rows);
    if (first != last) lay_out(job, last, &columns);
    share_styles(&columns.order, &rows.order);
    draw_map(&fig, matrix, &rows, first == last ? &rows : &columns, "distance");
}

void plot_paths(session *job, const nf_array *matrix, const int64_t *sources,
                const int64_t *targets) {
    const input *graph = &job->inputs[0];
    side rows = {{"from"}, matrix->shape[0], .pick = sources};
    side columns = {{"to"}, matrix->shape[1], .pick = targets};
    figure fig = open_figure(job);
    fig.title = compose("Shortest paths in %s", file_name(graph->name).text);
    fig.subtitle = compose("%s %s%s%s", grouped(columns.count).text, targets ? "target" : "node",
                           plural(columns.count), job->given.paths.directed ? "" : ", undirected");
    lay_out(job, graph, &rows);
    lay_out(job, graph, &columns);
    draw_map(&fig, matrix, &rows, &columns, job->given.paths.unweighted ? "edges" : "distance");
}
