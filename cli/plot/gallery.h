/* Series as lines, and a grid of small panels of them. */
#ifndef CLI_PLOT_GALLERY_H
#define CLI_PLOT_GALLERY_H

#include "plot/axes.h"
#include "plot/classes.h"

/* One channel of a series, as the measure sees it. */
typedef struct track {
    nf_array series; /* (length, channels) */
    int64_t channel;
    double mean, deviation;
    int64_t first, end; /* the samples that are drawn */
} track;

track track_of(nf_array series, int64_t channel, int32_t normalize);

static inline double track_at(const track *line, int64_t at) {
    return (cell_at(&line->series, at, line->channel) - line->mean) / line->deviation;
}

void include_track(range *span, const track *line);
void draw_track(const panel *in, const track *line, ink with);

/* The label of an axis of values. */
phrase value_name(int64_t channel, int64_t channels, int32_t normalize);

/* Notes it if there are more than `most`. */
int64_t channels_shown(figure *fig, int64_t channels, int64_t most);

enum { MOST_TILES = 20, SOME_TILES = 12, MOST_STRANDS = 17, TITLE_EMS = 16 };

typedef struct tile {
    phrase title, caption;
    int count;
    struct strand {
        nf_array series;
        ink with;
    } strands[MOST_STRANDS]; /* the first lies on top */
} tile;

/* With channels, a tile is a row of panels, and there is room for fewer. */
typedef struct gallery {
    int count, tile_room, strand_room;
    int32_t normalize;
    bool shares_scale;
    tile tiles[MOST_TILES];
} gallery;

gallery *create_gallery(session *job, const nf_collection *like, int32_t normalize);
tile *add_tile(gallery *tiles, const char *title, const char *caption);

/* Does nothing if the tile is full. */
void add_strand(const gallery *tiles, tile *to, nf_array series, ink with);

void draw_gallery(figure *fig, const gallery *tiles);

/* A tile for each of the first classes, with its centre over some members, and a legend. The centre
 * of class c is centers[c], or with `pick` the member centers[pick[c]]. `labels` may be NULL. */
void draw_class_tiles(figure *fig, gallery *tiles, const classes *all, const classes *labels,
                      const nf_collection *centers, const int64_t *pick);

#endif
