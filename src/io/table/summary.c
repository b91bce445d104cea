/* What the summary says of a table. */
#include "io/table/loaded.h"

void nf_remark_on_column(nf_loaded *loaded, const nf_columns *columns, const char *before,
                         int64_t column) {
    if (columns->headings && *columns->headings[column])
        nf_remark(loaded, "%s%s", before, nf_excerpt_of_string(columns->headings[column]).text);
    else if (column < columns->index_count)
        nf_remark(loaded, "%sthe index", before);
    else
        nf_remark(loaded, "%s%" PRId64, before, column - columns->index_count);
}

static bool has_own_remark(const nf_columns *columns, int64_t column) {
    return column == columns->label || column == columns->weight;
}

/* Lists the value columns, or the others but for the labels and weights. */
static void remark_on_columns(nf_loaded *loaded, const nf_columns *columns, const char *title,
                              bool values) {
    enum { MOST_LISTED = 6, SHORTEST_RANGE = 5 };
    int listed = 0;
    for (int64_t first = 0, end; first < columns->count; first = end) {
        end = first + 1;
        if ((columns->roles[first] == NF_ROLE_VALUE) != values || has_own_remark(columns, first))
            continue;
        if (listed == MOST_LISTED) {
            nf_remark(loaded, ", ...");
            return;
        }
        while (end < columns->count && !has_own_remark(columns, end) &&
               (columns->roles[end] == NF_ROLE_VALUE) == values)
            end++;
        if (end - first < (columns->headings ? SHORTEST_RANGE : 2)) end = first + 1;
        nf_remark_on_column(loaded, columns, listed++ ? ", " : title, first);
        if (end > first + 1)
            nf_remark_on_column(loaded, columns, columns->headings ? " to " : "-", end - 1);
    }
}

void nf_remark_on_dialect(nf_loaded *loaded, const nf_dialect *dialect, bool headed) {
    nf_remark(loaded, headed ? "; header" : "; no header");
    if (dialect->notation.decimal == ',') nf_remark(loaded, "; decimal commas");
    if (dialect->title_rows > 0)
        nf_remark(loaded, "; lines skipped above the data: %" PRId64, dialect->title_rows);
}

void nf_remark_on_table(nf_loaded *loaded, const nf_table *table) {
    const nf_columns *columns = &table->columns;
    remark_on_columns(loaded, columns, columns->value_count > 1 ? "; columns " : "; column ", true);
    if (columns->label != NF_NO_COLUMN)
        nf_remark_on_column(loaded, columns, "; labels from column ", columns->label);
    if (columns->weight != NF_NO_COLUMN)
        nf_remark_on_column(loaded, columns, "; weights from column ", columns->weight);
    remark_on_columns(loaded, columns, "; set aside ", false);
    if (table->input) nf_remark_on_dialect(loaded, &table->dialect, columns->headings);
    if (table->empty_rows > 0)
        nf_remark(loaded, "; empty rows skipped: %" PRId64, table->empty_rows);
}
