/* The long layout: a series is the rows that share an id, in order of time. */
#include "io/dictionary.h"
#include "io/table/loaded.h"
#include "io/table/rows.h"

typedef struct sample {
    int64_t series, row;
    nf_instant time;
} sample;

typedef struct grouping {
    nf_context *context;
    const nf_table *table;
    const char **ids, **times, **labels; /* row 0's cells; NULL without them */
    bool has_times;
    sample *samples;
    int64_t count;
    nf_dictionary names;
} grouping;

static const char **first_cell(const nf_table *table, int64_t column) {
    if (column == NF_NO_COLUMN || !table->cells) return NULL;
    return table->cells + nf_carried_place(&table->columns, column);
}

static const char *cell_of(const grouping *job, const char **column, const sample *item) {
    return column[item->row * job->table->columns.carried_count];
}

enum { NEW_ID = -1, SAME_ID = -2 }; /* as a series, until the ids are numbered */

static bool repeats_id(const grouping *job, const sample *item) {
    if (item->row == 0) return false;
    const sample before = {.row = item->row - 1};
    const int64_t *keys = job->table->id_keys;
    return keys ? keys[nf_source_row(job->table, before.row)] ==
                      keys[nf_source_row(job->table, item->row)]
                : strcmp(cell_of(job, job->ids, &before), cell_of(job, job->ids, item)) == 0;
}

/* Reads what needs no earlier row. Returns whether its time is faulty. */
static bool start_sample(void *argument, int64_t row) {
    const grouping *job = argument;
    const nf_table *table = job->table;
    sample *item = &job->samples[row];
    *item = (sample){.row = row, .time = {row, 0}};
    item->series = repeats_id(job, item) ? SAME_ID : NEW_ID;
    if (!job->has_times) return false;
    if (!table->time_keys)
        return !nf_read_instant(nf_cell_of(cell_of(job, job->times, item)), table->dialect.notation,
                                &item->time);
    item->time.whole = table->time_keys[nf_source_row(job->table, item->row)];
    return false;
}

static nf_status number_id(grouping *job, sample *item) {
    const nf_table *table = job->table;
    if (item->series == SAME_ID) {
        item->series = item[-1].series;
        return NF_OK;
    }
    nf_number_text key;
    if (table->id_keys)
        key = nf_whole_as_text(table->id_keys[nf_source_row(job->table, item->row)]);
    const nf_cell id = nf_cell_of(table->id_keys ? key.text : cell_of(job, job->ids, item));
    if (!nf_cell_is_empty(id)) return nf_intern(job->context, &job->names, id, &item->series);
    return nf_fail_in_table(job->context, table, item->row, table->columns.id, "the id is missing");
}

static nf_status read_samples(grouping *job) {
    const nf_table *table = job->table;
    int64_t faulty;
    NF_TRY(nf_alloc(job->context, NF_CPU, job->count, sizeof *job->samples, "the rows",
                    &job->samples));
    NF_TRY(nf_find_row(job->context, job->count, start_sample, job, &faulty));
    for (int64_t at = 0; at < nf_min(job->count, faulty + 1); at++) {
        NF_TRY(number_id(job, &job->samples[at]));
        NF_TRY(nf_poll(job->context, at));
    }
    if (faulty == job->count) return NF_OK;
    return nf_fail_in_table(
        job->context, table, faulty, table->columns.time,
        "'%s' is neither a number nor a time of the calendar, written as in "
        "2024-01-31 23:59; to keep the file's order, put the column in "
        "`ignore_columns`",
        nf_excerpt_of_string(cell_of(job, job->times, &job->samples[faulty])).text);
}

static int compare_times(const sample *a, const sample *b) {
    if (a->time.whole != b->time.whole) return a->time.whole < b->time.whole ? -1 : 1;
    return (a->time.rest > b->time.rest) - (a->time.rest < b->time.rest);
}

static int compare_samples(const void *first, const void *second) {
    const sample *a = first, *b = second;
    const int by_time = compare_times(a, b);
    return by_time != 0 ? by_time : (a->row > b->row) - (a->row < b->row);
}

/* By series, and then by time. Most files need only the first, or neither. */
static nf_status sort_samples(grouping *job) {
    nf_context *context = job->context;
    const int64_t series = job->names.names.count;
    int64_t *ends;
    NF_TRY(nf_alloc_zeros(context, series + 1, sizeof *ends, "the series", &ends));
    bool are_grouped = true;
    for (const sample *item = job->samples; item < job->samples + job->count; item++) {
        ends[item->series + 1]++;
        are_grouped &= item == job->samples || item[-1].series <= item->series;
    }
    for (int64_t at = 0; at < series; at++) ends[at + 1] += ends[at];
    if (are_grouped) {
        ends++;
    } else { /* a counting sort, which turns the starts into the ends */
        const sample *read = job->samples;
        NF_TRY(nf_alloc(context, NF_CPU, job->count, sizeof *read, "the rows", &job->samples));
        for (int64_t at = 0; at < job->count; at++) {
            job->samples[ends[read[at].series]++] = read[at];
            NF_TRY(nf_poll(context, at));
        }
    }
    for (int64_t at = 0, first = 0; at < series; first = ends[at++]) {
        sample *own = job->samples + first;
        int64_t ordered = 1;
        while (first + ordered < ends[at] && compare_times(own + ordered - 1, own + ordered) <= 0)
            ordered++;
        if (first + ordered < ends[at])
            qsort(own, (size_t)(ends[at] - first), sizeof *own, compare_samples);
    }
    return NF_OK;
}

static nf_status check_successor(const grouping *job, const sample *item) {
    const nf_columns *columns = &job->table->columns;
    const bool same_time = compare_times(item - 1, item) == 0;
    if (!same_time && (!job->labels || strcmp(cell_of(job, job->labels, item - 1),
                                              cell_of(job, job->labels, item)) == 0))
        return NF_OK;
    return nf_fail_in_table(job->context, job->table, item->row,
                            same_time ? columns->time : columns->label, "the series '%s' has %s",
                            nf_excerpt_of_string(nf_name_at(&job->names, item->series)).text,
                            same_time ? "this time twice" : "another label in an earlier row");
}

/* Why the time column, if it was only guessed, may not hold the whole time; or NULL. */
static const char *doubt_times(const grouping *job) {
    const nf_columns *columns = &job->table->columns;
    const nf_cell time = nf_cell_of(job->table->time_keys ? job->table->first_time.text
                                                          : cell_of(job, job->times, job->samples));
    const char *colon = memchr(time.begin, ':', (size_t)(time.end - time.begin));
    if (colon && colon - time.begin <= 2) return "it has no dates";
    if (columns->time_has_parts) return "further columns hold the rest of the time";
    if (columns->headings && nf_cell_is(nf_cell_of(columns->headings[columns->time]), "day|week"))
        return "its count may start again";
    const bool dated =
        (columns->headings && nf_cell_is(nf_cell_of(columns->headings[columns->time]), "date")) ||
        (columns->time < columns->kind_count && columns->kinds[columns->time] == NF_COLUMN_TIMES);
    /* Such as 12.2020 or 31012020. */
    nf_instant unused;
    const bool misread =
        !nf_resembles_time(time) && !nf_read_compact_date(time, &unused) &&
        (time.end - time.begin == 8 || memchr(time.begin, '.', (size_t)(time.end - time.begin)));
    return dated && misread ? "its dates are read as plain numbers" : NULL;
}

static nf_status check_order(const grouping *job) {
    const char *doubt = doubt_times(job);
    for (const sample *item = job->samples + 1; doubt && item < job->samples + job->count; item++)
        if (item[-1].series == item->series && item[-1].row > item->row)
            return nf_fail_in_table(
                job->context, job->table, item[-1].row, job->table->columns.time,
                "this time would move the row up, but %s; name the column as "
                "`time_column` to sort by it, or in `ignore_columns` to keep the "
                "file's order",
                doubt);
    return NF_OK;
}

static nf_status judge_query(const grouping *job, const sample *first, int64_t length,
                             nf_time_steps *steps) {
    const nf_table *table = job->table;
    const nf_columns *columns = &table->columns;
    const bool are_compact = nf_has_compact_dates(columns);
    steps->counts_seconds = are_compact || (columns->time < columns->kind_count &&
                                            columns->kinds[columns->time] == NF_COLUMN_TIMES);
    for (int64_t at = 0; at < length; at++) {
        nf_stamp stamp = {.text = "", .understood = true, .instant = first[at].time};
        if (table->query_times)
            stamp.instant =
                (nf_instant){0, table->query_times[nf_source_row(table, first[at].row)]};
        const double time = nf_instant_as_number(stamp.instant);
        if (are_compact) (void)nf_read_compact_number(time, &stamp.instant);
        if (isfinite(time)) NF_TRY(nf_watch_time(job->context, steps, &stamp, at));
    }
    return nf_list_holes(job->context, steps);
}

static nf_status judge_queries(const grouping *job, nf_loaded *loaded) {
    for (int64_t first = 0, end = 0; first < job->count; first = end) {
        while (end < job->count && job->samples[end].series == job->samples[first].series) end++;
        nf_time_steps steps = {0};
        nf_status status = judge_query(job, job->samples + first, end - first, &steps);
        if (status == NF_OK) status = nf_add_query_pauses(job->context, &steps.judged, loaded);
        nf_time_steps_free(&steps);
        NF_TRY(status);
    }
    return NF_OK;
}

static nf_status gather(const grouping *job, nf_loaded *loaded) {
    nf_context *context = job->context;
    const nf_table *table = job->table;
    const size_t size = (size_t)table->columns.value_count * nf_real_size(table->dtype);
    NF_TRY(nf_bytes_reserve(context, &loaded->storage, (double)job->count * (double)size));
    for (int64_t at = 0; at < job->count; at++) {
        const sample *item = &job->samples[at];
        NF_TRY(nf_poll(context, at));
        memcpy(loaded->storage.data + (size_t)at * size,
               table->values.data + (size_t)item->row * size, size);
        if (at > 0 && item[-1].series == item->series) {
            NF_TRY(check_successor(job, item));
            continue;
        }
        NF_TRY(nf_bytes_append_int64(context, &loaded->offsets, at));
        NF_TRY(nf_bytes_append_int64(context, &loaded->first_rows,
                                     nf_source_row(job->table, item->row)));
        NF_TRY(nf_texts_add_string(context, &loaded->names, nf_name_at(&job->names, item->series)));
        if (job->labels)
            NF_TRY(nf_texts_add_string(context, &loaded->labels, cell_of(job, job->labels, item)));
    }
    NF_TRY(nf_bytes_append_int64(context, &loaded->offsets, job->count));
    nf_shape_collection(loaded, table->dtype, table->columns.value_count);
    return NF_OK;
}

static nf_status group(grouping *job, const nf_load_options *options, nf_loaded *loaded) {
    nf_context *context = job->context;
    const nf_columns *columns = &job->table->columns;
    if (columns->id == NF_NO_COLUMN)
        return nf_fail(context, NF_ERROR_VALUE,
                       "`layout=\"long\"` needs `id_column`, as %s has no column headed id",
                       columns->source);
    NF_TRY(read_samples(job));
    NF_TRY(sort_samples(job));
    if (job->has_times && !options->time_column) NF_TRY(check_order(job));
    nf_remark(loaded, "; ordered by %s",
              job->has_times ? nf_name_column(columns, columns->time).text : "row");
    for (const sample *item = job->samples; options->as_clouds && item < job->samples + job->count;
         item++)
        NF_TRY(nf_bytes_append_int64(context, &loaded->point_rows,
                                     nf_source_row(job->table, item->row)));
    NF_TRY(gather(job, loaded));
    loaded->steps.lacks_parts = options->as_queries && columns->time_has_parts;
    return options->as_queries && job->has_times && !columns->time_has_parts
               ? judge_queries(job, loaded)
               : NF_OK;
}

nf_status nf_lay_out_long(nf_context *context, const nf_table *table,
                          const nf_load_options *options, nf_loaded *loaded) {
    grouping job = {context, table, first_cell(table, table->columns.id), .count = table->rows};
    job.has_times =
        table->columns.time != NF_NO_COLUMN && (!options->as_clouds || options->time_column);
    job.times = first_cell(table, table->columns.time);
    job.labels = first_cell(table, table->columns.label);
    const nf_status status = group(&job, options, loaded);
    nf_dictionary_free(&job.names);
    return status;
}
