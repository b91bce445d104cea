/* Holding windows to the rows that a recording's times show to be missing. The command and the
 * Python package call this; it is no public API. */
#ifndef NF_IO_HOLES_H
#define NF_IO_HOLES_H

#include "nearfar/files.h"

/* A few missing rows do not make a match or a query false. A query can have no gap in their place.
 */
typedef enum nf_window_kind { NF_WHOLE_WINDOW, NF_MATCH_WINDOW, NF_QUERY_WINDOW } nf_window_kind;

/* Fails if one of the windows of `length` samples at the `starts` lacks too many rows. `name` is
 * the series'. */
NF_API nf_status nf_check_windows(nf_context *context, const char *name, const nf_hole *holes,
                                  int64_t hole_count, const int64_t *starts, int64_t count,
                                  int64_t length, nf_window_kind kind);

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
