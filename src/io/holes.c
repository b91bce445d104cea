#include "io/holes.h"

#include "io/table/timing.h"

static nf_status check_window(nf_context *context, const char *name, const nf_hole *holes,
                              int64_t count, int64_t first, int64_t length, nf_window_kind kind) {
    enum { ROWS_PER_MISSING = 20 };
    int64_t tolerated = kind == NF_WHOLE_WINDOW ? 0 : length / ROWS_PER_MISSING;
    for (int64_t at = nf_hole_from(holes, count, first + 1);
         at < count && holes[at].position - first < length; at++)
        if ((tolerated -= holes[at].rows) < 0)
            return nf_fail(context, NF_ERROR_VALUE,
                           "%s lacks %" PRId64 " row%s before position %" PRId64
                           ", by its times, and %s `missing_rows=\"ignore\"`",
                           name, holes[at].rows, nf_plural(holes[at].rows), holes[at].position,
                           kind == NF_QUERY_WINDOW
                               ? "a query must be in one piece; take another, or give"
                               : "the result would hold a window across that place; give "
                                 "`missing_rows=\"gap\"` to leave such windows out, or");
    return NF_OK;
}

nf_status nf_check_query(nf_context *context, const char *source, const char *series,
                         const nf_time_steps *steps, int64_t length) {
    if (nf_hole_count(steps) == 0) return NF_OK;
    char name[NF_MESSAGE_SIZE / 2] = "";
    nf_print(name, "%s", source);
    if (series) nf_print(name, ": the series '%s'", nf_excerpt_of_string(series).text);
    return check_window(context, name, (const nf_hole *)steps->holes.data, nf_hole_count(steps), 0,
                        length, NF_QUERY_WINDOW);
}

nf_status nf_check_windows(nf_context *context, const char *name, const nf_hole *holes,
                           int64_t hole_count, const int64_t *starts, int64_t count, int64_t length,
                           nf_window_kind kind) {
    NF_TRY(nf_call_begin(context));
    nf_status status = NF_OK;
    for (int64_t at = 0; status == NF_OK && at < count; at++)
        status = check_window(context, name, holes, hole_count, starts[at], length, kind);
    return nf_call_end(context, status);
}
