#include "io/table/table.h"

#include <stdarg.h>
#include <stdio.h>

void nf_table_free(nf_table *table) {
    nf_texts_free(&table->columns.heading_texts);
    nf_texts_free(&table->cell_texts);
    nf_bytes_free(&table->values);
    nf_bytes_free(&table->stamps);
    nf_bytes_free(&table->row_starts);
}

const char *nf_end_of_body(const nf_dialect *dialect, const char *end) {
    const char *last = end;
    while (last > dialect->body &&
           (nf_is_line_end(last[-1]) || nf_is_blank(last[-1]) || last[-1] == dialect->separator))
        last--;
    return last == dialect->body ? last : nf_next_line(last, end);
}

bool nf_is_gap(const nf_table *table, const char *line, const char *end) {
    const nf_dialect *dialect = &table->dialect;
    if (table->gap_rule == NF_GAPS_NEVER || nf_is_comment(line, end, &dialect->comments))
        return false;
    return table->gap_rule == NF_GAPS_ALWAYS ||
           (dialect->separator != NF_BLANKS &&
            memchr(line, dialect->separator, (size_t)(nf_line_end(line, end) - line)));
}

static const char *find_row(const nf_table *table, int64_t row) {
    const nf_dialect *dialect = &table->dialect;
    nf_cursor cursor = nf_cursor_over(dialect, dialect->body, table->input->end);
    for (;;) {
        const char *line = cursor.at;
        const bool found = nf_next_row(&cursor);
        for (; line < cursor.at; line = nf_next_line(line, cursor.at))
            if (nf_is_gap(table, line, cursor.at) && row-- == 0) return line;
        if (!found || row-- == 0) return cursor.at;
        while (cursor.in_row) (void)nf_next_cell(&cursor);
    }
}

void nf_record_table_fault(nf_context *context, const nf_table *table, int64_t row, int64_t column,
                           const char *format, ...) {
    char fault[NF_MESSAGE_SIZE / 2];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    row = nf_source_row(table, row);
    const char **starts = (const char **)table->row_starts.data;
    if (table->input)
        row = nf_line_number(table->input, starts ? starts[row] : find_row(table, row));
    nf_record_failure(context, NF_ERROR_VALUE, "%s, %s %" PRId64 ", %s: %s", table->columns.source,
                      table->input ? "line" : "row", row,
                      nf_name_column(&table->columns, column).text, fault);
}

nf_status nf_table_of_array(nf_context *context, const char *name, const nf_array *array,
                            const nf_load_options *options, nf_table *table) {
    *table = (nf_table){.columns.source = name, .rows = array->shape[0]};
    table->dtype = (nf_dtype)(options->dtype ? options->dtype : array->dtype);
    table->dialect.notation = NF_POINT_NOTATION;
    nf_columns *columns = &table->columns;
    columns->count = array->ndim > 1 ? array->shape[1] : 1;
    NF_TRY(nf_assign_roles(context, options, columns));
    const size_t bytes = (size_t)(table->rows * columns->value_count) * nf_real_size(table->dtype);
    NF_TRY(nf_bytes_reserve(context, &table->values, (double)bytes));
    table->values.size = bytes;
    for (int64_t row = 0, filled = 0; row < table->rows; row++) {
        for (int64_t at = 0; at < columns->count; at++) {
            const double value = nf_element((const char *)array->data + row * array->strides[0] +
                                                at * array->strides[1],
                                            (nf_dtype)array->dtype);
            if ((at == columns->id || at == columns->label) && fabs(value) >= 0x1p53)
                return nf_fail_in_table(context, table, row, at,
                                        "from 2^53 on, ids and labels are not kept exactly");
            NF_TRY(nf_poll(context, row * columns->count + at));
            if (columns->roles[at] == NF_ROLE_CARRIED)
                NF_TRY(nf_texts_add_string(context, &table->cell_texts,
                                           nf_number_as_text(value).text));
            if (columns->roles[at] != NF_ROLE_VALUE) continue;
            nf_set_real(table->values.data, table->dtype, filled, isnan(value) ? NAN : value);
            table->has_gaps |= !isfinite(nf_get_real(table->values.data, table->dtype, filled++));
        }
    }
    return nf_texts_index(context, &table->cell_texts, &table->cells);
}

/* A step added to a full exponent carries into the sign. */
static inline bool has_gaps(const char *values, nf_dtype dtype, int64_t count) {
    const uint32_t exponent = dtype == NF_FLOAT32 ? 0x7F800000 : 0x7FF00000;
    uint32_t carries = 0;
    for (int64_t at = 0; at < count; at++)
        carries |= (nf_top_bits(values, dtype, at) & exponent) + (exponent & -exponent);
    return carries >> 31;
}

bool nf_has_gaps(const char *values, nf_dtype dtype, int64_t count) {
    return dtype == NF_FLOAT32 ? has_gaps(values, NF_FLOAT32, count)
                               : has_gaps(values, NF_FLOAT64, count);
}
