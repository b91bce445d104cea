#include "plot/figure.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MOST_BYTES = 1990000, TITLE_HEIGHT = 66, LINE_HEIGHT = 18, LARGE_FONT = 17 };

const char BLACK[] = "#222222", GREY[] = "#666666", LIGHT_GREY[] = "#c4c4c4";

/* Okabe and Ito's colours for readers with colour blindness, with grey for black and no yellow. */
const char *colour_of(int64_t style) {
    static const char *const colours[COLOURS] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                                 "#56b4e9", "#d55e00", "#808080"};
    return colours[style % COLOURS];
}

figure open_figure(session *job) {
    return (figure){job, FIGURE_WIDTH, TITLE_HEIGHT,
                    .body = allocate(job, MOST_BYTES, 1, "the plot")};
}

void put(figure *fig, const char *form, ...) {
    if (fig->used >= MOST_BYTES) return;
    va_list arguments;
    va_start(arguments, form);
    fig->used += (size_t)vsnprintf(fig->body + fig->used, MOST_BYTES - fig->used, form, arguments);
    va_end(arguments);
}

void put_escaped(figure *fig, const char *text, double ems) {
    const phrase fitted = fit_text(text, ems);
    for (const char *at = fitted.text; *at; at++)
        put(fig, *at == '&' ? "&amp;" : *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "%c", *at);
}

void put_text(figure *fig, double x, double y, unsigned style, double room, const char *text) {
    if (!*text) return;
    const int size = style & LARGE ? LARGE_FONT : style & SMALL ? SMALL_FONT : FONT;
    put(fig, "<text x=\"%.1f\" y=\"%.1f\"", x, y);
    if (style & (MIDDLE | END)) put(fig, " text-anchor=\"%s\"", style & END ? "end" : "middle");
    if (size != FONT) put(fig, " font-size=\"%d\"", size);
    if (style & BOLD) put(fig, " font-weight=\"bold\"");
    if (style & FAINT) put(fig, " fill=\"%s\"", GREY);
    if (style & UPWARD) put(fig, " transform=\"rotate(-90 %.1f %.1f)\"", x, y);
    put(fig, ">");
    put_escaped(fig, text, room / size / (style & BOLD ? 1.07 : 1));
    put(fig, "</text>\n");
}

void keep_note(figure *fig, phrase text) {
    for (int at = 0; at < fig->note_count; at++)
        if (strcmp(fig->notes[at].text, text.text) == 0) return;
    if (fig->note_count < MOST_NOTES) fig->notes[fig->note_count++] = text;
}

/* In units of a tenth of the radius, so that a marker takes few bytes. */
markers open_markers(figure *fig, int64_t style, double radius, double opacity) {
    const double unit = round(radius * 10) / 100;
    put(fig, "<g fill=\"%s\" fill-opacity=\"%g\" transform=\"scale(%g)\"><path d=\"",
        colour_of(style), opacity, unit);
    return (markers){fig, style, 0, unit};
}

void put_marker(markers *set, double x, double y) {
    /* Within one path, markers do not darken each other. */
    enum { TOGETHER = 8 };
    /* Of about equal area: a circle, a triangle, a square, a diamond, and so on. */
    static const struct {
        int x, y;
        const char *rest;
    } shapes[SHAPES] = {{0, -10, "a10 10 0 1 0 1 0z"}, {0, -14, "l13 23h-26z"},
                        {-9, -9, "h18v18h-18z"},       {0, -13, "l13 13-13 13-13-13z"},
                        {0, 14, "l13-23h-26z"},        {-4, -13, "h8v9h9v8h-9v9h-8v-9h-9v-8h9z"}};
    const int64_t shape = set->style % SHAPES;
    if (set->count > 0 && set->count % TOGETHER == 0) put(set->fig, "\"/><path d=\"");
    put(set->fig, "M%.0f %.0f%s", x / set->unit + shapes[shape].x, y / set->unit + shapes[shape].y,
        shapes[shape].rest);
    set->count++;
}

void close_markers(const markers *set) {
    put(set->fig, "\"/></g>\n");
}

void open_path(figure *fig, ink with) {
    put(fig, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%g\"", with.colour, with.width);
    if (with.opacity < 1) put(fig, " stroke-opacity=\"%g\"", with.opacity);
    put(fig, " d=\"");
}

void put_line(figure *fig, double x, double y, double to_x, double to_y, ink with) {
    open_path(fig, with);
    put(fig, "M%.1f %.1f %.1f %.1f\"/>\n", x, y, to_x, to_y);
}

void put_box(figure *fig, double x, double y, double width, double height, ink with) {
    put(fig, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"", x, y, width,
        height, with.colour);
    put(fig, with.opacity < 1 ? " fill-opacity=\"%g\"/>\n" : "/>\n", with.opacity);
}

enum { SYMBOL_WIDTH = 16, KEY_GAP = 10, KEY_EMS = 24 };

legend open_legend(figure *fig, double left, double width, double top, const char *title) {
    legend keys = {fig, left, left + width, left, top + LINE_HEIGHT / 2.0, 0};
    if (!title) return keys;
    const phrase fitted = brief(title);
    put_text(fig, left, keys.y + 4, BOLD, width, fitted.text);
    keys.x += 1.07 * FONT * text_width(fitted.text) + KEY_GAP / 2.0;
    return keys;
}

bool keys_fit(const legend *keys, int64_t count, double ems) {
    return keys->x + (double)count * (SYMBOL_WIDTH + 4 + KEY_GAP) + FONT * ems <=
           keys->right + KEY_GAP;
}

double set_columns(legend *keys, double ems) {
    enum { SHORT_TITLE = 70 };
    if (keys->x - keys->left <= SHORT_TITLE) keys->left = keys->x;
    const double around = SYMBOL_WIDTH + 4 + KEY_GAP, width = keys->right - keys->left + KEY_GAP;
    keys->pitch = floor(width / fmax(floor(width / (around + FONT * ems)), 2));
    if (keys->x > keys->left) keys->x = keys->right;
    return (keys->pitch - around) / FONT;
}

double add_key(legend *keys, const char *text) {
    const phrase fitted = fit_text(text, KEY_EMS);
    const double width = SYMBOL_WIDTH + 4 + FONT * text_width(fitted.text);
    if (keys->x + width > keys->right && keys->x > keys->left) {
        keys->x = keys->left;
        keys->y += LINE_HEIGHT;
    }
    const double middle = keys->x + SYMBOL_WIDTH / 2.0;
    put_text(keys->fig, keys->x + SYMBOL_WIDTH + 4, keys->y + 4, START, width, fitted.text);
    keys->x += keys->pitch > 0 ? keys->pitch * ceil((width + 1) / keys->pitch) : width + KEY_GAP;
    return middle;
}

void add_line_key(legend *keys, ink with, const char *text) {
    const double x = add_key(keys, text);
    put_line(keys->fig, x - 7, keys->y, x + 7, keys->y, with);
}

void add_box_key(legend *keys, ink with, const char *text) {
    const double x = add_key(keys, text);
    put_box(keys->fig, x - 4, keys->y - 5.5, 11, 11, with);
}

void add_shape_key(legend *keys, int64_t style, const char *text) {
    const double x = add_key(keys, text);
    markers one = open_markers(keys->fig, style, 4, 1);
    put_marker(&one, x + 2, keys->y);
    close_markers(&one);
}

void close_legend(const legend *keys) {
    keys->fig->bottom = fmax(keys->fig->bottom, keys->y + LINE_HEIGHT);
}

/* Only now is the size known, so the head is composed last and written first. */
static void put_head(figure *fig) {
    const double height = ceil(fig->bottom + 6), room = fig->width - 2 * MARGIN;
    put(fig,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" "
        "width=\"%.0f\" height=\"%.0f\" viewBox=\"0 0 %.0f %.0f\" role=\"img\" fill=\"%s\" "
        "font-family=\"Helvetica, Arial, 'Liberation Sans', sans-serif\" font-size=\"%d\" "
        "stroke-linecap=\"round\" stroke-linejoin=\"round\">\n<title>",
        fig->width, height, fig->width, height, BLACK, FONT);
    put_escaped(fig, fig->title.text, room);
    put(fig, "</title>\n");
    put_box(fig, 0, 0, fig->width, height, (ink){"#ffffff", 0, 1});
    put_text(fig, MARGIN, 30, LARGE | BOLD, room, fig->title.text);
    put_text(fig, MARGIN, 49, FAINT, room, fig->subtitle.text);
}

void write_figure(figure *fig) {
    for (int at = 0; at < fig->note_count; at++) {
        put_text(fig, MARGIN, fig->bottom + 9, SMALL | FAINT, fig->width - 2 * MARGIN,
                 fig->notes[at].text);
        fig->bottom += 15;
    }
    put(fig, "</svg>\n");
    const size_t body_size = fig->used;
    put_head(fig);
    if (fig->used >= MOST_BYTES) fail("the plot would take more than 2 MB");
    sink *out = &fig->job->plot_out;
    sink_open(out);
    sink_write(out, fig->body + body_size, fig->used - body_size);
    sink_write(out, fig->body, body_size);
    sink_finish(out);
}
