#include "output/columns.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "input/headings.h"
#include "output/digits.h"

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

static outcome wrap_heading(session *job, const char *prefix, const char *suffix,
                            const char **heading) {
    char *joined;
    const size_t size = strlen(prefix) + strlen(*heading) + strlen(suffix) + 1;
    TRY(allocate(job, (double)size, 1, "a heading", &joined));
    (void)stpcpy(stpcpy(stpcpy(joined, prefix), *heading), suffix);
    *heading = joined;
    return DONE;
}

/* Of columns headed c, the second becomes input_c, and the third input_c_2. */
static outcome rename_repeats(session *job, report *result, bool *renamed) {
    const int64_t reserved = result->matrix ? 2 : 0, count = reserved + result->column_count;
    const char **texts;
    placed_heading *sorted;
    TRY(allocate(job, (double)count + 2, sizeof *texts, "the headings", (void *)&texts));
    texts[0] = result->matrix_name; /* keys in JSON */
    texts[1] = "columns";
    for (int64_t at = reserved; at < count; at++)
        texts[at] = result->columns[at - reserved].heading;
    TRY(sort_headings(job, (heading_list){texts, count, false}, &sorted));
    *renamed = false;
    for (int64_t at = 1, repeat = 0; at < count; at++) {
        repeat = strcmp(sorted[at].text, sorted[at - 1].text) == 0 ? repeat + 1 : 0;
        if (repeat == 0) continue;
        char suffix[NUMBER_SIZE + 2] = "";
        if (repeat > 1) *put_whole(stpcpy(suffix, "_"), repeat) = '\0';
        TRY(wrap_heading(job, "input_", suffix,
                         &result->columns[sorted[at].place - reserved].heading));
        *renamed = true;
    }
    return DONE;
}

outcome add_column(session *job, report *result, column added) {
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
    TRY(wrap_heading(job, prefix, "", &added.heading));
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
    for (bool renamed = true; renamed;) TRY(rename_repeats(job, result, &renamed));
    return DONE;
}
