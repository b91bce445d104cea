/* From a table to series or observations: by rows, by columns, or as one series. */
#include "io/table/loaded.h"

static nf_status fail_at_gap(nf_context *context, const nf_table *table, int64_t row,
                             int64_t place) {
    return nf_fail_in_table(
        context, table, row, nf_value_column(&table->columns, place), "the value is %s",
        !isinf(nf_table_value(table, row, place)) ? "missing; `drop_missing` drops such rows"
        : table->dtype == NF_FLOAT32              ? "infinite, or too large for float32"
                                                  : "infinite");
}

/* One for each row of the table. A missing one is NaN, if its row is to be dropped. */
static nf_status read_weights(nf_context *context, const nf_table *table, bool may_lack,
                              nf_bytes *weights) {
    const nf_columns *columns = &table->columns;
    const char **cells = table->cells + nf_carried_place(columns, columns->weight);
    for (int64_t row = 0; row < table->rows; row++) {
        const nf_cell cell = nf_cell_of(cells[row * columns->carried_count]);
        double weight;
        const bool missing =
            nf_read_cell(cell, table->dialect.notation, NF_FLOAT64, &weight) == NF_CELL_MISSING;
        if (missing && !may_lack)
            return nf_fail_in_table(context, table, row, columns->weight,
                                    "the weight is missing; `drop_missing` drops such rows");
        if (!missing && !(weight >= 0 && isfinite(weight)))
            return nf_fail_in_table(context, table, row, columns->weight,
                                    "a weight is a finite number of 0 or more, not '%s'",
                                    nf_excerpt_of_cell(cell).text);
        NF_TRY(nf_bytes_append(context, weights, &weight, sizeof weight));
        NF_TRY(nf_poll(context, row));
    }
    return NF_OK;
}

/* Moves the complete rows up. With `ragged`, cells past the end of a row are not missing. */
static nf_status drop_rows(nf_context *context, nf_table *table, bool ragged, nf_loaded *loaded) {
    const int64_t width = table->columns.value_count, carried = table->columns.carried_count;
    const size_t size = (size_t)width * nf_real_size(table->dtype);
    double *weights = (double *)loaded->weights.data;
    int64_t kept = 0;
    for (int64_t row = 0; row < table->rows; row++) {
        NF_TRY(nf_poll(context, row));
        bool whole = !weights || !isnan(weights[row]);
        for (int64_t at = 0; table->has_gaps && whole && at < width; at++) {
            const double value = nf_table_value(table, row, at);
            whole = !isnan(value) || (ragged && signbit(value) && at > 0);
        }
        if (!whole) continue;
        NF_TRY(nf_bytes_append_int64(context, &loaded->rows, row));
        memmove(table->values.data + (size_t)kept * size, table->values.data + (size_t)row * size,
                size);
        for (int64_t at = 0; table->cells && at < carried; at++)
            table->cells[kept * carried + at] = table->cells[row * carried + at];
        if (weights) weights[kept] = weights[row];
        kept++;
    }
    nf_remark(loaded, "; rows dropped for missing cells: %" PRId64, table->rows - kept);
    loaded->rows_before_dropping = table->rows;
    table->rows = kept;
    table->kept_rows = (const int64_t *)loaded->rows.data;
    if (kept > 0) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s: every row has a missing cell, so `drop_missing` leaves none",
                   table->columns.source);
}

/* Where series run along the rows or the columns, missing cells at their ends are padding. */
static nf_status refuse_gaps(nf_context *context, const nf_table *table, int32_t padded) {
    const int64_t width = table->columns.value_count;
    const bool by_columns = padded == NF_LAYOUT_COLUMNS;
    for (int64_t line = 0; table->has_gaps && line < (by_columns ? width : table->rows); line++) {
        int64_t gap = -1; /* the first */
        for (int64_t at = 0; at < (by_columns ? table->rows : width); at++) {
            const double value =
                nf_table_value(table, by_columns ? at : line, by_columns ? line : at);
            if (gap < 0 && !isfinite(value)) gap = at;
            if (gap >= 0 && (!padded || gap == 0 || !isnan(value)))
                return fail_at_gap(context, table, by_columns ? gap : line,
                                   by_columns ? line : gap);
        }
        NF_TRY(nf_poll(context, line));
    }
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
                       "`layout=\"columns\"` or `layout=\"long\"` if they are samples, or "
                       "`layout=\"rows\"` if each is one series or point",
                       columns->source, nf_name_column(columns, columns->time).text);
    if (options->layout == NF_LAYOUT_COLUMNS && nf_names_column(options->label_column))
        return nf_fail(context, NF_ERROR_VALUE,
                       "`label_column` does not apply to `layout=\"columns\"`");
    if (columns->weight != NF_NO_COLUMN && !nf_wants_rows(options))
        return nf_fail(context, NF_ERROR_VALUE, "`weight_column` needs `layout=\"rows\"`");
    if (!by_default || !table->input || columns->count > 1 || table->rows == 1) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s has one column; give `layout=\"columns\"` if that is one series, or "
                   "`layout=\"rows\"` if each number is one",
                   columns->source);
}

nf_status nf_lay_out(nf_context *context, nf_table *table, const nf_load_options *options,
                     nf_loaded *loaded) {
    const nf_columns *columns = &table->columns;
    NF_TRY(check_layout(context, table, options));
    nf_remark_on_table(loaded, table);
    const bool is_table = options->content == NF_CONTENT_TABLE,
               is_long = options->layout == NF_LAYOUT_LONG;
    const bool one_series = options->content == NF_CONTENT_SERIES;
    const bool by_rows = nf_wants_rows(options) ||
                         (options->layout == NF_LAYOUT_DEFAULT &&
                          (table->rows == 1 || (columns->label == 0 && !columns->headings)));
    if (columns->weight != NF_NO_COLUMN)
        NF_TRY(read_weights(context, table, options->drop_missing, &loaded->weights));
    if (options->drop_missing)
        NF_TRY(drop_rows(context, table, by_rows && !columns->headings && !is_table, loaded));
    /* Headings without numbers name features, and not the times of samples. */
    const bool has_features =
        by_rows && columns->headings && !options->layout &&
        !strpbrk(columns->headings[nf_value_column(columns, columns->value_count - 1)],
                 "0123456789");
    const bool pads =
        !is_table && !is_long && !has_features && (!one_series || (by_rows && table->rows > 1));
    if (one_series && options->keep_gaps && (!by_rows || table->rows == 1)) table->has_gaps = false;
    NF_TRY(refuse_gaps(context, table, !pads ? 0 : by_rows ? NF_LAYOUT_ROWS : NF_LAYOUT_COLUMNS));
    const bool by_columns = !by_rows && !one_series && !is_long;
    const bool is_turned = one_series && !by_rows && options->channels_first == NF_YES &&
                           columns->time == NF_NO_COLUMN;
    if (!is_turned) NF_TRY(nf_list_headings(context, columns, by_columns, loaded));
    if (by_rows) NF_TRY(nf_carry_cells(context, table, is_table, loaded));
    if (by_rows && options->as_queries) NF_TRY(nf_check_headings(context, table, &loaded->steps));
    const bool has_times = columns->time != NF_NO_COLUMN;
    if (!by_rows && !is_long && (table->cells || !has_times)) {
        if (one_series || options->as_queries)
            NF_TRY(nf_check_times(context, table, options, &loaded->steps));
        if (one_series && has_times) NF_TRY(nf_carry_times(context, table, loaded));
    }
    if (is_long) NF_TRY(nf_lay_out_long(context, table, options, loaded));
    if (is_long || by_columns) nf_bytes_free(&loaded->rows);
    if (is_long) return NF_OK;

    nf_array *data = &loaded->data;
    *data = nf_array_2d(table->values.data, table->dtype, table->rows, columns->value_count);
    nf_bytes_move(&loaded->storage, &table->values);
    if (by_columns) nf_swap_last_axes(data);
    if (by_columns || (by_rows && table->has_gaps)) return nf_pack_series(context, loaded);
    if (by_rows) return NF_OK;
    loaded->is_series = true;
    if (columns->value_count == 1) *data = nf_array_1d(data->data, table->dtype, table->rows);
    /* Times prove that the rows are samples. */
    if (has_times) return NF_OK;
    return nf_put_channels_last(context, columns->source, options, data);
}
