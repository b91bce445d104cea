/* From a table to series or observations: by rows, by columns, or as one series; and what missing
 * cells mean. */
#include <inttypes.h>
#include <stdio.h>

#include "core/array.h"
#include "io/encoding.h"
#include "io/loaded.h"
#include "io/polling.h"

typedef struct arrangement {
    nf_context *context;
    nf_table *table;
    nf_loaded *loaded;
    int64_t width;
    size_t size;         /* of a value */
    const int64_t *rows; /* those kept; NULL for all */
    int64_t count;
    bool is_table; /* no row or column may be short */
} arrangement;

static int64_t row_at(const arrangement *job, int64_t at) {
    return job->rows ? job->rows[at] : at;
}

static double value_at(const arrangement *job, int64_t row, int64_t place) {
    return nf_get_real(job->table->values.data, job->table->dtype, row * job->width + place);
}

static nf_status fail_at_gap(const arrangement *job, int64_t row, int64_t place) {
    const nf_table *table = job->table;
    const double value = value_at(job, row, place);
    return nf_fail(
        job->context, NF_ERROR_VALUE, "%s: %s",
        nf_table_place(table, row, nf_column_in_place(&table->columns, NF_ROLE_VALUE, place)).text,
        !isinf(value)                ? "the value is missing; `drop_missing` drops such rows"
        : table->dtype == NF_FLOAT32 ? "the value is infinite, or too large for float32"
                                     : "the value is infinite");
}

/* One for each row of the table. A missing one is NaN, if its row is to be dropped. */
static nf_status read_weights(const arrangement *job, bool may_lack) {
    const nf_table *table = job->table;
    const nf_columns *columns = &table->columns;
    const char **cells = table->cells + nf_place_of_column(columns, columns->weight);
    for (int64_t row = 0; row < table->rows; row++) {
        const char *text = cells[row * columns->carried_count];
        double weight;
        const bool missing = nf_read_cell(nf_cell_of(text), table->dialect.notation, NF_FLOAT64,
                                          &weight) == NF_CELL_MISSING;
        if (missing && !may_lack)
            return nf_fail(job->context, NF_ERROR_VALUE,
                           "%s: the weight is missing; `drop_missing` drops such rows",
                           nf_table_place(table, row, columns->weight).text);
        if (!missing && !(weight >= 0 && isfinite(weight)))
            return nf_fail(job->context, NF_ERROR_VALUE,
                           "%s: a weight is a finite number of 0 or more, not '%s'",
                           nf_table_place(table, row, columns->weight).text,
                           nf_excerpt_of_string(text).text);
        NF_TRY(nf_bytes_append(job->context, &job->loaded->weights, &weight, sizeof weight));
        NF_TRY(nf_poll(job->context, row));
    }
    return NF_OK;
}

/* With `ragged`, cells past the end of a row are not missing. */
static nf_status drop_rows(arrangement *job, bool ragged) {
    nf_bytes *kept = &job->loaded->rows;
    double *weights = (double *)job->loaded->weights.data;
    for (int64_t row = 0; row < job->table->rows; row++) {
        bool whole = !weights || !isnan(weights[row]);
        for (int64_t at = 0; job->table->has_gaps && whole && at < job->width; at++) {
            const double value = value_at(job, row, at);
            whole = !isnan(value) || (ragged && signbit(value) && at > 0);
        }
        if (whole) NF_TRY(nf_bytes_append_int64(job->context, kept, row));
        NF_TRY(nf_poll(job->context, row));
    }
    job->loaded->rows_before_dropping = job->table->rows;
    job->rows = (const int64_t *)kept->data;
    job->count = (int64_t)(kept->size / sizeof *job->rows);
    for (int64_t at = 0; weights && at < job->count; at++) weights[at] = weights[job->rows[at]];
    if (job->count == 0)
        return nf_fail(job->context, NF_ERROR_VALUE,
                       "%s: every row has a missing cell, so `drop_missing` leaves none",
                       job->table->name);
    nf_remark(job->loaded, "; rows dropped for missing cells: %" PRId64,
              job->table->rows - job->count);
    return NF_OK;
}

static nf_status refuse_gaps(const arrangement *job) {
    for (int64_t at = 0; job->table->has_gaps && at < job->count; at++)
        for (int64_t place = 0; place < job->width; place++)
            if (!isfinite(value_at(job, row_at(job, at), place)))
                return fail_at_gap(job, row_at(job, at), place);
    return NF_OK;
}

/* Missing cells at the end of a row make a shorter series. */
static nf_status measure_row(const arrangement *job, int64_t row, int64_t *length) {
    *length = job->width;
    NF_TRY(nf_poll(job->context, row));
    if (!job->table->has_gaps) return NF_OK;
    while (*length > 1 && isnan(value_at(job, row, *length - 1))) --*length;
    for (int64_t at = 0; at < *length; at++)
        if (!isfinite(value_at(job, row, at))) return fail_at_gap(job, row, at);
    return NF_OK;
}

static nf_status copy_column(const arrangement *job, int64_t column, nf_texts *to) {
    const nf_columns *columns = &job->table->columns;
    const char **cells = job->table->cells + nf_place_of_column(columns, column);
    if (columns->carried_count == 1 && job->count == job->table->rows && to->count == 0) {
        nf_bytes_move(&to->chars, &job->table->cell_texts.chars);
        to->count = job->count;
        return NF_OK;
    }
    for (int64_t at = 0; at < job->count; at++) {
        NF_TRY(
            nf_texts_add_string(job->context, to, cells[row_at(job, at) * columns->carried_count]));
        NF_TRY(nf_poll(job->context, at));
    }
    return NF_OK;
}

static nf_status add_heading(const arrangement *job, int64_t column, const char *prefix,
                             nf_texts *to) {
    const char **headings = job->table->columns.headings;
    char number[32];
    (void)snprintf(number, sizeof number, "%s%" PRId64, prefix, column);
    return nf_texts_add_string(job->context, to,
                               headings && *headings[column] ? headings[column] : number);
}

/* The column headed name, the id column, the first of words, or the first carried at all. */
static int64_t choose_name_column(const nf_columns *columns) {
    for (int64_t at = 0; columns->headings && at < columns->count; at++)
        if (columns->roles[at] == NF_ROLE_CARRIED && at != columns->label &&
            nf_cell_is(nf_cell_of(columns->headings[at]), "name"))
            return at;
    int64_t chosen = columns->id;
    for (int pass = 0; pass < 2; pass++)
        for (int64_t at = 0; chosen == NF_NO_COLUMN && at < columns->kind_count; at++)
            if (columns->roles[at] == NF_ROLE_CARRIED && at != columns->label &&
                at != columns->weight && (pass == 1 || nf_holds_words(columns->kinds[at])))
                chosen = at;
    return chosen;
}

/* A table's column of species or years names no row, and keeps its own heading. */
static bool names_rows(const nf_columns *columns, int64_t column) {
    const nf_cell heading = nf_cell_of(columns->headings ? columns->headings[column] : "");
    return nf_cell_is_empty(heading) || nf_cell_is(heading, "name") ||
           (column == columns->id && !nf_cell_is(heading, "id"));
}

static nf_status carry_cells(const arrangement *job) {
    const nf_columns *columns = &job->table->columns;
    nf_loaded *loaded = job->loaded;
    if (!job->table->cells) return NF_OK;
    int64_t name = choose_name_column(columns);
    if (job->is_table && name != NF_NO_COLUMN && !names_rows(columns, name)) name = NF_NO_COLUMN;
    for (int64_t at = 0; at < columns->count; at++) {
        if (columns->roles[at] != NF_ROLE_CARRIED) continue;
        if (at == columns->label) NF_TRY(copy_column(job, at, &loaded->labels));
        if (at == name) NF_TRY(copy_column(job, at, &loaded->names));
        if (at == columns->label || at == name) continue;
        NF_TRY(add_heading(job, at, "column_", &loaded->carried_headings));
        NF_TRY(copy_column(job, at, &loaded->carried));
    }
    return NF_OK;
}

/* Rows that look ragged, but may be meant otherwise. In one series, a missing end is no padding. */
static nf_status question_ragged_rows(const arrangement *job, bool one_series) {
    int64_t padded = 0, first_padded = 0, first_length = 0, total = 0;
    for (int64_t at = 0, length; at < job->count; at++) {
        const int64_t row = row_at(job, at);
        NF_TRY(measure_row(job, row, &length));
        total += length;
        if (at == 0) first_length = length;
        if (length == job->width || signbit(value_at(job, row, length))) continue;
        if (one_series) return fail_at_gap(job, row, length);
        if (padded++ == 0) first_padded = row;
    }
    if (padded > 0)
        nf_warn(
            job->context,
            "%s: the row ends in missing cells, so its series is shorter; rows like it: %" PRId64,
            nf_table_place(job->table, first_padded, NF_NO_COLUMN).text, padded);
    if (first_length == 2 && job->width > 2 && !job->table->columns.headings &&
        value_at(job, row_at(job, 0), 0) * value_at(job, row_at(job, 0), 1) == (double)(total - 2))
        nf_warn(job->context,
                "%s seems to start with the shape of a table, but that is read as a series",
                job->table->name);
    return NF_OK;
}

static nf_status lay_out_rows(const arrangement *job) {
    nf_table *table = job->table;
    nf_loaded *loaded = job->loaded;
    if (!table->has_gaps && job->count == table->rows) {
        loaded->data = nf_array_2d(table->values.data, table->dtype, job->count, job->width);
        nf_bytes_move(&loaded->storage, &table->values);
        return carry_cells(job);
    }
    int64_t total = 0;
    NF_TRY(nf_bytes_append_int64(job->context, &loaded->offsets, total));
    for (int64_t at = 0, length; at < job->count; at++) {
        NF_TRY(measure_row(job, row_at(job, at), &length));
        memmove(table->values.data + (size_t)total * job->size,
                table->values.data + (size_t)(row_at(job, at) * job->width) * job->size,
                (size_t)length * job->size);
        total += length;
        NF_TRY(nf_bytes_append_int64(job->context, &loaded->offsets, total));
    }
    nf_bytes_move(&loaded->storage, &table->values);
    nf_shape_collection(loaded, table->dtype, 1);
    return carry_cells(job);
}

static nf_status list_headings(const arrangement *job) {
    const nf_columns *columns = &job->table->columns;
    for (int64_t at = 0; columns->headings && at < columns->count; at++)
        if (columns->roles[at] == NF_ROLE_VALUE)
            NF_TRY(add_heading(job, at, "column_", &job->loaded->columns));
    return NF_OK;
}

static nf_status lay_out_columns(const arrangement *job) {
    const nf_table *table = job->table;
    nf_loaded *loaded = job->loaded;
    NF_TRY(nf_bytes_reserve(job->context, &loaded->storage, (double)table->values.size));
    int64_t total = 0, padded = 0, first_padded = 0;
    NF_TRY(nf_bytes_append_int64(job->context, &loaded->offsets, total));
    for (int64_t column = 0, place = 0; column < table->columns.count; column++) {
        if (table->columns.roles[column] != NF_ROLE_VALUE) continue;
        int64_t length = job->count;
        while (length > 1 && isnan(value_at(job, row_at(job, length - 1), place))) length--;
        if (length < job->count && padded++ == 0) first_padded = column;
        for (int64_t at = 0; at < length; at++) {
            const double value = value_at(job, row_at(job, at), place);
            if (!isfinite(value)) return fail_at_gap(job, row_at(job, at), place);
            nf_set_real(loaded->storage.data, table->dtype, total++, value);
            NF_TRY(nf_poll(job->context, total));
        }
        NF_TRY(nf_bytes_append_int64(job->context, &loaded->offsets, total));
        if (table->columns.headings) NF_TRY(add_heading(job, column, "", &loaded->names));
        place++;
    }
    if (padded > 0)
        nf_warn(job->context,
                "%s: %s ends in missing cells, so its series is shorter; columns like it: %" PRId64,
                table->name, nf_name_column(&table->columns, first_padded).text, padded);
    nf_shape_collection(loaded, table->dtype, 1);
    nf_bytes_free(&loaded->rows);
    return NF_OK;
}

/* A column for each channel. */
static nf_status lay_out_series(const arrangement *job) {
    nf_table *table = job->table;
    NF_TRY(refuse_gaps(job));
    const size_t size = (size_t)job->width * job->size;
    for (int64_t at = 0; job->count < table->rows && at < job->count; at++)
        memmove(table->values.data + (size_t)at * size,
                table->values.data + (size_t)row_at(job, at) * size, size);
    job->loaded->data = nf_array_of(table->values.data, table->dtype, job->width > 1 ? 2 : 1,
                                    (const int64_t[]){job->count, job->width});
    job->loaded->is_series = true;
    nf_bytes_move(&job->loaded->storage, &table->values);
    if (job->width > job->count)
        nf_warn(job->context,
                "%s is read as one series of %" PRId64 " samples, with a channel for each of its "
                "%" PRId64 " columns",
                table->name, job->count, job->width);
    return NF_OK;
}

nf_status nf_check_total_row(nf_context *context, const nf_table *table, bool by_rows) {
    static const char *const totals[] = {"total", "totals",  "grand total", "sum",
                                         "mean",  "average", NULL};
    if (!table->input || !nf_cell_is_one_of(table->last_row_start, totals)) return NF_OK;
    const nf_place place = nf_table_place(table, table->rows - 1, NF_NO_COLUMN);
    if (!by_rows && table->columns.id != 0)
        return nf_fail(context, NF_ERROR_VALUE, "%s: the row sums up the others; remove it",
                       place.text);
    nf_warn(context, "%s: the row seems to sum up the others, but is read as data", place.text);
    return NF_OK;
}

static nf_status check_layout(nf_context *context, const nf_table *table,
                              const nf_load_options *options) {
    const nf_columns *columns = &table->columns;
    if (options->content == NF_CONTENT_SERIES) return NF_OK;
    const bool by_default =
        options->layout == NF_LAYOUT_DEFAULT && options->content == NF_CONTENT_COLLECTION;
    if (by_default && columns->time != NF_NO_COLUMN)
        return nf_fail(context, NF_ERROR_VALUE,
                       "%s has times in %s, so its rows may not be series; give "
                       "`layout=\"columns\"`, `layout=\"long\"` or `layout=\"rows\"`",
                       table->name, nf_name_column(columns, columns->time).text);
    if (options->layout == NF_LAYOUT_COLUMNS && columns->label != NF_NO_COLUMN &&
        options->label_column)
        return nf_fail(context, NF_ERROR_VALUE,
                       "`label_column` does not apply to `layout=\"columns\"`");
    if (columns->weight != NF_NO_COLUMN && !nf_wants_rows(options))
        return nf_fail(context, NF_ERROR_VALUE, "`weight_column` needs `layout=\"rows\"`");
    if (by_default && columns->value_count == 1 && table->rows > 1)
        nf_warn(context,
                "%s has one column of values, so each series has one sample; if the column is a "
                "series, give `layout=\"columns\"`",
                table->name);
    return NF_OK;
}

nf_status nf_lay_out(nf_context *context, nf_table *table, const nf_load_options *options,
                     nf_loaded *loaded) {
    arrangement job = {context,
                       table,
                       loaded,
                       table->columns.value_count,
                       nf_real_size(table->dtype),
                       NULL,
                       table->rows,
                       options->content == NF_CONTENT_TABLE};
    NF_TRY(check_layout(context, table, options));
    NF_TRY(nf_check_unnamed_columns(context, table, options));
    nf_remark_on_table(loaded, table);
    const bool one_series = options->content == NF_CONTENT_SERIES;
    const bool labelled_rows = table->columns.label == 0 && !table->columns.headings;
    const bool by_rows = nf_wants_rows(options) || (options->layout == NF_LAYOUT_DEFAULT &&
                                                    (table->rows == 1 || labelled_rows));
    NF_TRY(nf_check_total_row(context, table, by_rows));
    if (table->columns.weight != NF_NO_COLUMN) NF_TRY(read_weights(&job, options->drop_missing));
    if (options->drop_missing)
        NF_TRY(drop_rows(&job, by_rows && !table->columns.headings && !job.is_table));
    if (job.is_table) NF_TRY(refuse_gaps(&job));
    if (by_rows ? !one_series : one_series || options->layout == NF_LAYOUT_LONG)
        NF_TRY(list_headings(&job));
    if (by_rows && table->has_gaps) NF_TRY(question_ragged_rows(&job, one_series));
    if (by_rows) return lay_out_rows(&job);
    if (options->layout != NF_LAYOUT_LONG)
        return one_series ? lay_out_series(&job) : lay_out_columns(&job);
    NF_TRY(refuse_gaps(&job));
    NF_TRY(nf_lay_out_long(context, table, options, job.rows, job.count, loaded));
    nf_bytes_free(&loaded->rows);
    return NF_OK;
}
