#include "output/columns.h"

#include <inttypes.h>
#include <string.h>

#include "input/headings.h"

const char *const *number_headings(session *job, const char *start, int64_t count) {
    const char **headings = allocate(job, (double)count, sizeof *headings, "the headings");
    for (int64_t at = 0; at < count; at++) headings[at] = keep_text(job, "%s%" PRId64, start, at);
    return headings;
}

/* Of columns headed c, the second becomes input_c, and the third input_c_2. */
static bool rename_some_repeats(session *job, report *result) {
    const int64_t reserved = result->matrix ? 2 : 0, count = reserved + result->column_count;
    const char **texts = allocate(job, (double)count + 2, sizeof *texts, "the headings");
    texts[0] = result->matrix_name; /* keys in JSON */
    texts[1] = "columns";
    for (int64_t at = reserved; at < count; at++)
        texts[at] = result->columns[at - reserved].heading;
    placed_heading *sorted = sort_headings(job, (heading_list){texts, count, false});
    bool renamed = false;
    for (int64_t at = 1, repeat = 0; at < count; at++) {
        repeat = strcmp(sorted[at].text, sorted[at - 1].text) == 0 ? repeat + 1 : 0;
        if (repeat == 0) continue;
        const char **heading = &result->columns[sorted[at].place - reserved].heading;
        *heading = keep_text(job, repeat > 1 ? "input_%s_%" PRId64 : "input_%s", *heading, repeat);
        renamed = true;
    }
    return renamed;
}

void rename_repeats(session *job, report *result) {
    while (rename_some_repeats(job, result)) continue;
}

void add_column(session *job, report *result, column added) {
    const int64_t count = result->column_count;
    if ((count & (count - 1)) == 0) { /* the room doubles */
        column *columns = allocate(job, 2 * (double)count + 1, sizeof *columns, "the columns");
        if (count > 0) memcpy(columns, result->columns, (size_t)count * sizeof *columns);
        result->columns = columns;
    }
    result->columns[result->column_count++] = added;
}

static void add_prefixed(session *job, report *result, const char *prefix, column added) {
    if (!added.items) return;
    added.heading = keep_text(job, "%s%s", prefix, added.heading);
    add_column(job, result, added);
}

void add_input_columns(session *job, report *result, const input *source, const char *prefix,
                       const int64_t *pick) {
    const nf_result *loaded = source->loaded;
    const nf_array *rows = nf_result_array(loaded, "rows");
    const column own[] = {{"name", TEXTS, nf_result_texts(loaded, "names", NULL), pick, 0},
                          {"label", TEXTS, nf_result_texts(loaded, "labels", NULL), pick, 0},
                          {"row", NF_INT64, rows ? rows->data : NULL, pick, 0}};
    for (size_t at = 0; at < COUNT_OF(own); at++) add_prefixed(job, result, prefix, own[at]);
    int64_t count;
    const char *const *headings = nf_result_texts(loaded, "carried_headings", &count);
    const char *const *cells = nf_result_texts(loaded, "carried", NULL);
    for (int64_t at = 0; at < count; at++)
        add_prefixed(job, result, prefix,
                     (column){headings[at], TEXTS, cells + at * source->series.count, pick, 0});
    rename_repeats(job, result);
}
