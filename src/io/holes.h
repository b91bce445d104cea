/* Holding windows to the rows that a recording's times show to be missing. The command and the
 * Python package call this; it is no public API. */
#ifndef NF_IO_HOLES_H
#define NF_IO_HOLES_H

#include "nearfar/files.h"

/* A few missing rows do not make a match or a query false. A query can have no gap in their place.
 */
typedef enum nf_window_kind { NF_WHOLE_WINDOW, NF_MATCH_WINDOW, NF_QUERY_WINDOW } nf_window_kind;

/* The hole at which one of the windows of `length` samples at the `starts` comes to lack too many
 * rows. It has no rows if there is none. */
NF_API nf_hole nf_barring_hole(const nf_hole *holes, int64_t hole_count, const int64_t *starts,
                               int64_t count, int64_t length, nf_window_kind kind);

/* A step in which rows were due. nf_load lists those of a series as the float64 array "pauses".
 * Under `as_queries`, all series share them, or else the int64 "pause_offsets" part them. */
typedef struct nf_judged_pause {
    double position, rows; /* as of a hole, with no rows if a schedule explains the pause */
    double step, tolerance;
    double end; /* in seconds; NaN if the time of day is unknown, or no part of the schedule */
} nf_judged_pause;

static inline nf_array nf_pause_array(const void *pauses, int64_t count) {
    enum { FIELDS = sizeof(nf_judged_pause) / sizeof(double) };
    return nf_array_2d(pauses, NF_FLOAT64, count, FIELDS);
}

/* Once the length is known. */
NF_API nf_array nf_stream_pauses(const nf_stream *stream);

/* As nf_barring_hole, for a query. That is too short to show a schedule, so a pause is no hole if
 * the searched series, whose pauses are the `schedule`, has its like. */
NF_API nf_hole nf_barring_pause(nf_array pauses, nf_array schedule, int64_t length);

/* Always fails. `name` is the series', and `time` that of the sample after the hole, or empty. */
NF_API nf_status nf_refuse_hole(nf_context *context, const char *name, nf_hole hole,
                                const char *time, nf_window_kind kind);

/* The index of the first hole at or after the position. */
static inline int64_t nf_hole_from(const nf_hole *holes, int64_t count, int64_t position) {
    int64_t low = 0;
    while (low < count) {
        const int64_t middle = (low + count) / 2;
        if (holes[middle].position < position)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

#endif
