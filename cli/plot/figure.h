/* An SVG figure: a title, panels laid out from the top down, legends and notes. Lengths are in
 * pixels. Each kind of plot bounds what it draws, so that a file stays under 2 MB. */
#ifndef CLI_PLOT_FIGURE_H
#define CLI_PLOT_FIGURE_H

#include "plot/text.h"
#include "session.h"

enum { FIGURE_WIDTH = 960, MARGIN = 20, FONT = 12, SMALL_FONT = 11, MOST_NOTES = 8 };

typedef struct figure {
    session *job;
    double width, bottom; /* of what has been laid out */
    phrase title, subtitle, notes[MOST_NOTES];
    int note_count;
    char *body;
    size_t used;
} figure;

figure open_figure(session *job);
void write_figure(figure *fig);

/* Markup, which must hold nothing from the input. */
void put(figure *fig, const char *form, ...) PRINTF(2);

/* Any text, escaped, and shortened to `ems`. */
void put_escaped(figure *fig, const char *text, double ems);

/* A line at the foot, such as what was left out. A repeated one shows once. */
void keep_note(figure *fig, phrase text);
#define add_note(fig, ...) keep_note(fig, compose(__VA_ARGS__))

typedef enum lettering {
    START = 0,
    MIDDLE = 1,
    END = 2,
    BOLD = 4,
    FAINT = 8,
    UPWARD = 16,
    SMALL = 32,
    LARGE = 64
} lettering;

/* `y` is the baseline, `style` holds letterings, and `room` is the most width. */
void put_text(figure *fig, double x, double y, unsigned style, double room, const char *text);

typedef struct ink {
    const char *colour;
    double width, opacity;
} ink;

extern const char BLACK[], GREY[], LIGHT_GREY[];

/* Colours and shapes cycle with different periods, so that this many classes differ. */
enum { COLOURS = 7, SHAPES = 6, STYLES = COLOURS * SHAPES };
const char *colour_of(int64_t style);

/* Markers in a class's style. Between these two, each call of put_marker adds one. */
typedef struct markers {
    figure *fig;
    int64_t style, count;
    double unit;
} markers;

markers open_markers(figure *fig, int64_t style, double radius, double opacity);
void put_marker(markers *set, double x, double y);
void close_markers(const markers *set);

/* A path that is open for its data, which `"/>` ends. */
void open_path(figure *fig, ink with);
void put_line(figure *fig, double x, double y, double to_x, double to_y, ink with);
void put_box(figure *fig, double x, double y, double width, double height, ink with);

/* Keys flow from left to right, and wrap. */
typedef struct legend {
    figure *fig;
    double left, right, x, y;
    double pitch; /* if not 0, keys stand in columns this far apart */
} legend;

legend open_legend(figure *fig, double left, double width, double top, const char *title);

/* Whether that many keys, of that width in all, fit in the rest of the line. */
bool keys_fit(const legend *keys, int64_t count, double ems);

/* Sets columns for keys of up to that width, and returns the ems that one may take. */
double set_columns(legend *keys, double ems);

void add_line_key(legend *keys, ink with, const char *text);
void add_box_key(legend *keys, ink with, const char *text);
void add_shape_key(legend *keys, int64_t style, const char *text);

/* Writes the text, and returns the middle of the room for its symbol, which lies at keys->y. */
double add_key(legend *keys, const char *text);

/* Moves the figure's bottom below it. */
void close_legend(const legend *keys);

#endif
