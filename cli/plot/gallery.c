#include "plot/gallery.h"

#include <inttypes.h>

#include "picks.h"

track track_of(nf_array series, int64_t channel, int32_t normalize) {
    track line = {series, channel, 0, 1, 0, series.shape[0]};
    if (normalize == NF_NORMALIZE_NONE) return line;
    const int64_t length = series.shape[0];
    for (int64_t at = 0; at < length; at++) line.mean += track_at(&line, at) / (double)(at + 1);
    if (normalize == NF_NORMALIZE_MEAN) return line;
    /* Squares are taken in units of the reach, so that they neither overflow nor vanish. */
    double reach = 0, sum = 0;
    for (int64_t at = 0; at < length; at++) reach = fmax(reach, fabs(track_at(&line, at)));
    if (reach == 0) return line;
    line.deviation = reach;
    for (int64_t at = 0; at < length; at++) sum += track_at(&line, at) * track_at(&line, at);
    line.deviation *= sqrt(sum / (double)length);
    return line;
}

void include_track(range *span, const track *line) {
    for (int64_t at = line->first; at < line->end; at++) include(span, track_at(line, at));
}

void draw_track(const panel *in, const track *line, ink with) {
    if (line->series.shape[0] == 1) with.width *= 3; /* a dot */
    pen drawing = start_line(in, with);
    for (int64_t at = line->first; at < line->end; at++)
        extend_line(&drawing, (double)at, track_at(line, at));
    end_line(&drawing);
}

phrase value_name(int64_t channel, int64_t channels, int32_t normalize) {
    if (channels > 1) return compose("channel %" PRId64, channel);
    return compose("%s", normalize == NF_NORMALIZE_Z      ? "z-score"
                         : normalize == NF_NORMALIZE_MEAN ? "value less mean"
                                                          : "value");
}

int64_t channels_shown(figure *fig, int64_t channels, int64_t most) {
    if (channels <= most) return channels;
    add_note(fig, "Thinned: the first %" PRId64 " of %s channels are shown.", most,
             grouped(channels).text);
    return most;
}

gallery *create_gallery(session *job, const nf_collection *like, int32_t normalize) {
    enum { MOST_ROWS = 8 };
    const bool has_channels = series_view(like, 0).shape[1] > 1;
    gallery *tiles = allocate(job, 1, sizeof *tiles, "the plot");
    *tiles = (gallery){.tile_room = has_channels ? MOST_ROWS : MOST_TILES,
                       .strand_room = has_channels ? MOST_STRANDS / 2 + 1 : MOST_STRANDS,
                       .normalize = normalize};
    return tiles;
}

tile *add_tile(gallery *tiles, const char *title, const char *caption) {
    tile *added = &tiles->tiles[tiles->count++];
    added->title = compose("%s", title);
    added->caption = compose("%s", caption);
    return added;
}

void add_strand(const gallery *tiles, tile *to, nf_array series, ink with) {
    if (to->count < tiles->strand_room) to->strands[to->count++] = (struct strand){series, with};
}

static void measure_tile(const gallery *tiles, const tile *own, int64_t channel, panel *in) {
    for (const struct strand *each = own->strands; each < own->strands + own->count; each++) {
        const track line = track_of(each->series, channel, tiles->normalize);
        include_track(&in->y, &line);
        include(&in->x, counting(each->series.shape[0]).low);
        include(&in->x, counting(each->series.shape[0]).high);
    }
}

static void draw_strands(const gallery *tiles, const tile *own, int64_t channel, const panel *in) {
    for (int at = own->count - 1; at >= 0; at--) {
        const track line = track_of(own->strands[at].series, channel, tiles->normalize);
        draw_track(in, &line, own->strands[at].with);
    }
}

typedef struct grid {
    int64_t channels, shown, columns, rows;
    double pitch, width, height, head;
} grid;

static grid lay_out(figure *fig, const gallery *tiles) {
    enum { MOST_CHANNELS = 6 };
    grid cells = {.channels = 1};
    bool captions = false;
    for (const tile *own = tiles->tiles; own < tiles->tiles + tiles->count; own++) {
        if (own->count > 0) cells.channels = own->strands[0].series.shape[1];
        captions |= *own->caption.text != '\0';
    }
    cells.shown = channels_shown(fig, cells.channels, MOST_CHANNELS);
    const int most = tiles->count % 5 == 0 || tiles->count > SOME_TILES ? 5 : 4; /* columns */
    const bool is_row = cells.channels > 1;
    cells.rows = is_row ? tiles->count : (tiles->count + most - 1) / most;
    cells.columns = is_row ? cells.shown : (tiles->count + cells.rows - 1) / cells.rows;
    cells.pitch = (fig->width - 2 * MARGIN - (LEFT_ROOM - LEFT_TICK_ROOM)) / (double)cells.columns;
    cells.width = cells.pitch - LEFT_TICK_ROOM;
    cells.height = is_row ? 78 : fmin(fmax(0.55 * cells.width, 100), 200);
    cells.head = is_row ? 38 : captions ? 40 : 25;
    return cells;
}

static void put_heading(const grid *cells, const tile *own, int64_t channel, const panel *in) {
    figure *fig = in->fig;
    const double y = in->top - cells->head + 16;
    if (cells->channels == 1) {
        const double room = in->width + (in->left + cells->pitch < fig->width ? 38 : 14);
        put_text(fig, in->left, y, BOLD, room, own->title.text);
        put_text(fig, in->left, y + 15, SMALL | FAINT, room, own->caption.text);
        return;
    }
    put_text(fig, in->left, in->top - 6, SMALL | FAINT, in->width,
             value_name(channel, cells->channels, 0).text);
    if (channel > 0) return;
    const double room = fig->width / 2 - LEFT_ROOM;
    put_text(fig, in->left, y, BOLD, room, own->title.text);
    put_text(fig, in->left + fmin(1.07 * FONT * text_width(own->title.text), room) + 10, y, FAINT,
             room, own->caption.text);
}

void draw_gallery(figure *fig, const gallery *tiles) {
    if (tiles->count == 0) return;
    const grid cells = lay_out(fig, tiles);
    const double row_pitch = cells.head + cells.height + BOTTOM_TICK_ROOM;
    for (int64_t channel = 0; channel < cells.shown; channel++) {
        panel all = {.x = NO_RANGE, .y = NO_RANGE};
        for (int at = 0; tiles->shares_scale && at < tiles->count; at++)
            measure_tile(tiles, &tiles->tiles[at], channel, &all);
        for (int at = 0; at < tiles->count; at++) {
            const int64_t place = at * cells.shown + channel;
            const int64_t row = place / cells.columns, across = place % cells.columns;
            panel in = {fig,
                        MARGIN + LEFT_ROOM + (double)across * cells.pitch,
                        fig->bottom + (double)row * row_pitch + cells.head,
                        cells.width,
                        cells.height,
                        all.x,
                        all.y};
            if (!tiles->shares_scale) measure_tile(tiles, &tiles->tiles[at], channel, &in);
            in.x = padded(in.x, 0);
            in.y = padded(in.y, 0.05);
            put_heading(&cells, &tiles->tiles[at], channel, &in);
            draw_x_axis(&in, row == cells.rows - 1 ? "sample" : NULL, true);
            draw_y_axis(&in, across == 0 ? value_name(0, 1, tiles->normalize).text : NULL, false);
            draw_strands(tiles, &tiles->tiles[at], channel, &in);
        }
    }
    fig->bottom += (double)cells.rows * row_pitch + BOTTOM_ROOM - BOTTOM_TICK_ROOM;
}

/* Fills the tile with members that are spread evenly over the class. */
static void add_members(const gallery *tiles, tile *to, const nf_collection *series,
                        const classes *all, int64_t which, ink with) {
    const int64_t size = class_size(all, which), room = tiles->strand_room - to->count;
    const int64_t count = size < room ? size : room;
    for (int64_t at = 0; at < count; at++)
        add_strand(tiles, to,
                   series_view(series, all->members[all->starts[which] + at * size / count]), with);
}

void draw_class_tiles(figure *fig, gallery *tiles, const classes *all, const classes *labels,
                      const nf_collection *centers, const int64_t *pick) {
    const ink center = {BLACK, 1.5, 1};
    tiles->shares_scale = true;
    for (int64_t at = 0; at < all->count && at < tiles->tile_room; at++) {
        const int64_t size = class_size(all, at);
        const phrase share = labels ? describe_members(fig->job, all, at, labels) : (phrase){""};
        tile *own = add_tile(
            tiles, class_title(all, at).text,
            compose("%s series%s%s", grouped(size).text, *share.text ? ", " : "", share.text).text);
        if (!pick || size > 0)
            add_strand(tiles, own, series_view(centers, pick ? pick[at] : at), center);
        if (size > tiles->strand_room - own->count)
            add_note(fig, "Thinned: a panel shows at most %d members.", tiles->strand_room - 1);
        add_members(tiles, own, &fig->job->inputs[0].series, all, at,
                    (ink){colour_of(at), 0.8, 0.4});
    }
    if (all->count > tiles->count)
        add_note(fig, "Thinned: the first %d of %s groups have a panel.", tiles->count,
                 grouped(all->count).text);
    draw_gallery(fig, tiles);
    legend keys = open_wide_legend(fig);
    add_line_key(&keys, center, pick ? "the most central member on the map" : "centre");
    add_line_key(&keys, (ink){colour_of(0), 0.8, 0.6}, "members, in their group's colour");
    close_legend(&keys);
}
