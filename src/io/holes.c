#include "io/holes.h"

#include "io/table/timing.h"

static int64_t tolerated_rows(int64_t length, nf_window_kind kind) {
    enum { ROWS_PER_MISSING = 20 };
    return kind == NF_WHOLE_WINDOW ? 0 : length / ROWS_PER_MISSING;
}

nf_hole nf_barring_hole(const nf_hole *holes, int64_t hole_count, const int64_t *starts,
                        int64_t count, int64_t length, nf_window_kind kind) {
    for (const int64_t *first = starts; first < starts + count; first++) {
        int64_t tolerated = tolerated_rows(length, kind);
        for (int64_t at = nf_hole_from(holes, hole_count, *first + 1);
             at < hole_count && holes[at].position - *first < length; at++)
            if ((tolerated -= holes[at].rows) < 0) return holes[at];
    }
    return (nf_hole){0};
}

static bool is_scheduled(const nf_judged_pause *pause, nf_array schedule) {
    const nf_judged_pause *list = schedule.data;
    for (int64_t at = 0; at < schedule.shape[0]; at++)
        if (list[at].rows == 0 && fabs(pause->step - list[at].step) <= list[at].tolerance &&
            !(fabs(remainder(pause->end - list[at].end, NF_DAY)) > list[at].tolerance))
            return true;
    return false;
}

nf_hole nf_barring_pause(nf_array pauses, nf_array schedule, int64_t length) {
    const nf_judged_pause *list = pauses.data;
    int64_t tolerated = tolerated_rows(length, NF_QUERY_WINDOW);
    for (int64_t at = 0; at < pauses.shape[0] && list[at].position < (double)length; at++) {
        const nf_hole hole = {(int64_t)list[at].position, (int64_t)list[at].rows};
        if (hole.rows > 0 && !is_scheduled(list + at, schedule) && (tolerated -= hole.rows) < 0)
            return hole;
    }
    return (nf_hole){0};
}

nf_status nf_refuse_hole(nf_context *context, const char *name, nf_hole hole, const char *time,
                         nf_window_kind kind) {
    NF_TRY(nf_call_begin(context));
    return nf_call_end(
        context,
        nf_fail(context, NF_ERROR_VALUE,
                "%s lacks %" PRId64 " row%s before position %" PRId64
                ", %s%s, and %s `missing_rows=\"ignore\"`",
                name, hole.rows, nf_plural(hole.rows), hole.position,
                *time ? "whose time is " : "by its times", nf_excerpt_of_string(time).text,
                kind == NF_QUERY_WINDOW ? "a query must be in one piece; take another, or give"
                                        : "the result would hold a window across that place; give "
                                          "`missing_rows=\"gap\"` to leave such windows out, or"));
}
