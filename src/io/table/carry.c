/* The texts that go with a table's values: headings, names, labels and other carried cells. */
#include "io/table/loaded.h"
#include "io/table/rows.h"

static nf_status add_heading(nf_context *context, const nf_columns *columns, int64_t column,
                             const char *prefix, nf_texts *to) {
    const bool headed = columns->headings && *columns->headings[column];
    char number[32] = "";
    nf_print(number, "%s%" PRId64, prefix, column);
    return nf_texts_add_string(context, to, headed ? columns->headings[column] : number);
}

nf_status nf_list_headings(nf_context *context, const nf_columns *columns, bool as_names,
                           nf_loaded *loaded) {
    for (int64_t at = 0; columns->headings && at < columns->count; at++)
        if (columns->roles[at] == NF_ROLE_VALUE)
            NF_TRY(add_heading(context, columns, at, as_names ? "" : "column_",
                               as_names ? &loaded->names : &loaded->columns));
    return NF_OK;
}

static nf_status copy_column(nf_context *context, nf_table *table, int64_t place, nf_texts *to) {
    const int64_t stride = table->columns.carried_count;
    if (table->cell_texts.count == table->rows && table->cell_texts.chars.data && stride == 1) {
        nf_bytes_move(&to->chars, &table->cell_texts.chars);
        to->count = table->rows;
        return NF_OK;
    }
    return nf_append_cells(context, table->cells + place, stride, table->rows, to);
}

/* The column headed name, the id column, the first of words, or the first carried at all. */
static int64_t choose_name_column(const nf_columns *columns) {
    for (int64_t at = 0; columns->headings && at < columns->count; at++)
        if (nf_is_carried(columns->roles[at]) && at != columns->label &&
            nf_cell_is(nf_cell_of(columns->headings[at]), "name"))
            return at;
    int64_t chosen = columns->id;
    for (int pass = 0; pass < 2; pass++)
        for (int64_t at = 0; chosen == NF_NO_COLUMN && at < columns->kind_count; at++)
            if (nf_is_carried(columns->roles[at]) && at != columns->label &&
                at != columns->weight && (pass == 1 || nf_holds_words(columns->kinds[at])))
                chosen = at;
    return chosen;
}

int64_t nf_names_of_rows(const nf_columns *columns, bool is_table) {
    int64_t name = choose_name_column(columns);
    /* A table's column of species or years names no row, and keeps its own heading. */
    if (is_table && name != NF_NO_COLUMN && columns->headings) {
        const nf_cell heading = nf_cell_of(columns->headings[name]);
        if (!nf_cell_is(heading, "|name") && (name != columns->id || nf_cell_is(heading, "id")))
            name = NF_NO_COLUMN;
    }
    return name;
}

nf_status nf_carry_times(nf_context *context, nf_table *table, nf_loaded *loaded) {
    const nf_columns *columns = &table->columns;
    if (table->joined_columns == 0)
        return copy_column(context, table, nf_carried_place(columns, columns->time),
                           &loaded->times);
    for (int64_t row = 0; row < table->rows; row++) {
        NF_TRY(nf_join_time(context, table, row, &loaded->times));
        NF_TRY(nf_poll(context, row));
    }
    return NF_OK;
}

nf_status nf_carry_cells(nf_context *context, nf_table *table, bool is_table, nf_loaded *loaded) {
    const nf_columns *columns = &table->columns;
    const int64_t name = nf_names_of_rows(columns, is_table);
    for (int64_t at = 0, place = 0; table->cells && at < columns->count; at++) {
        if (!nf_is_carried(columns->roles[at])) continue;
        if (at == name && at == columns->label)
            NF_TRY(copy_column(context, table, place, &loaded->names));
        nf_texts *to = at == columns->label ? &loaded->labels
                       : at == name         ? &loaded->names
                                            : &loaded->carried;
        if (to == &loaded->carried)
            NF_TRY(add_heading(context, columns, at, "column_", &loaded->carried_headings));
        NF_TRY(copy_column(context, table, place++, to));
    }
    return NF_OK;
}
