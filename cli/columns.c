#include "columns.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

outcome number_headings(session *job, const char *start, int64_t count,
                        const char *const **headings) {
    enum { HEADING_SIZE = 32 };
    char(*texts)[HEADING_SIZE];
    const char **listed;
    TRY(allocate(job, (double)count, sizeof *texts, "the headings", &texts));
    TRY(allocate(job, (double)count, sizeof *listed, "the headings", &listed));
    for (int64_t at = 0; at < count; at++) {
        (void)snprintf(texts[at], sizeof *texts, "%s%" PRId64, start, at);
        listed[at] = texts[at];
    }
    *headings = listed;
    return DONE;
}

static bool has_heading(const report *result, const char *heading) {
    for (int64_t at = 0; at < result->column_count; at++)
        if (strcmp(result->columns[at].heading, heading) == 0) return true;
    return result->matrix &&
           (strcmp(heading, result->matrix_name) == 0 || strcmp(heading, "columns") == 0);
}

static outcome prefix_heading(session *job, const char *prefix, const char **heading) {
    char *joined;
    TRY(allocate(job, (double)(strlen(prefix) + strlen(*heading) + 1), 1, "a heading", &joined));
    (void)stpcpy(stpcpy(joined, prefix), *heading);
    *heading = joined;
    return DONE;
}

outcome add_column(session *job, report *result, column added) {
    while (has_heading(result, added.heading)) TRY(prefix_heading(job, "input_", &added.heading));
    const int64_t count = result->column_count;
    if ((count & (count - 1)) == 0) { /* the room doubles */
        column *columns;
        TRY(allocate(job, 2 * (double)count + 1, sizeof *columns, "the columns", &columns));
        if (count > 0) memcpy(columns, result->columns, (size_t)count * sizeof *columns);
        result->columns = columns;
    }
    result->columns[result->column_count++] = added;
    return DONE;
}

static outcome add_prefixed(session *job, report *result, const char *prefix, column added) {
    if (!added.items) return DONE;
    TRY(prefix_heading(job, prefix, &added.heading));
    return add_column(job, result, added);
}

outcome add_input_columns(session *job, report *result, const input *source, const char *prefix,
                          const int64_t *pick) {
    const nf_result *loaded = source->loaded;
    const nf_array *rows = nf_result_array(loaded, "rows");
    const column own[] = {{"name", TEXTS, nf_result_texts(loaded, "names", NULL), pick, 0},
                          {"label", TEXTS, nf_result_texts(loaded, "labels", NULL), pick, 0},
                          {"row", NF_INT64, rows ? rows->data : NULL, pick, 0}};
    for (size_t at = 0; at < COUNT_OF(own); at++) TRY(add_prefixed(job, result, prefix, own[at]));
    int64_t count;
    const char *const *headings = nf_result_texts(loaded, "carried_headings", &count);
    const char *const *cells = nf_result_texts(loaded, "carried", NULL);
    for (int64_t at = 0; at < count; at++)
        TRY(add_prefixed(
            job, result, prefix,
            (column){headings[at], TEXTS, cells + at * source->series.count, pick, 0}));
    return DONE;
}
