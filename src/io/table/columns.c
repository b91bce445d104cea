/* Finding columns by heading or number. */
#include "io/table/columns.h"

nf_column_text nf_name_column(const nf_columns *columns, int64_t column) {
    nf_column_text name = {""};
    if (column < columns->index_count)
        nf_print(name.text, "the index");
    else
        nf_print(name.text, "column %" PRId64, column - columns->index_count);
    if (columns->headings && column < columns->count && *columns->headings[column])
        nf_print(name.text, " (%s)", nf_excerpt_of_string(columns->headings[column]).text);
    return name;
}

int64_t nf_value_column(const nf_columns *columns, int64_t place) {
    for (int64_t at = 0; at < columns->count; at++)
        if (columns->roles[at] == NF_ROLE_VALUE && place-- == 0) return at;
    return NF_NO_COLUMN;
}

int64_t nf_carried_place(const nf_columns *columns, int64_t column) {
    int64_t place = 0;
    for (int64_t at = 0; at < column; at++) place += nf_is_carried(columns->roles[at]);
    return place;
}

static int64_t column_by_number(const nf_columns *columns, nf_cell name) {
    const bool negative = name.begin < name.end && *name.begin == '-';
    int64_t number;
    name.begin += negative;
    if (!nf_read_count(name, &number)) return NF_NO_COLUMN;
    const int64_t numbered = columns->count - columns->index_count;
    if (negative) number = numbered - number;
    return number >= 0 && number < numbered ? columns->index_count + number : NF_NO_COLUMN;
}

enum { SEVERAL_COLUMNS = -2, MOST_LISTED = 12 };

static int64_t column_by_heading(const nf_columns *columns, nf_cell name,
                                 int (*compare)(const char *, const char *, size_t)) {
    const size_t length = (size_t)(name.end - name.begin);
    int64_t found = NF_NO_COLUMN;
    for (int64_t at = 0; length > 0 && columns->headings && at < columns->count; at++)
        if (compare(columns->headings[at], name.begin, length) == 0 &&
            !columns->headings[at][length])
            found = found == NF_NO_COLUMN ? at : SEVERAL_COLUMNS;
    return found;
}

static int64_t find_column(const nf_columns *columns, const char *begin, const char *end) {
    const nf_cell name = nf_trimmed(begin, end);
    int64_t found = column_by_number(columns, name);
    if (found == NF_NO_COLUMN) found = column_by_heading(columns, name, strncmp);
    return found == NF_NO_COLUMN ? column_by_heading(columns, name, nf_compare_caseless) : found;
}

static nf_status fail_unknown(nf_context *context, const nf_columns *columns, const char *option,
                              const char *begin, const char *end) {
    if (find_column(columns, begin, end) == SEVERAL_COLUMNS)
        return nf_fail(context, NF_ERROR_VALUE,
                       "`%s`: %s has several columns headed '%s'; give the number", option,
                       columns->source, nf_excerpt_of(begin, end).text);
    char headings[600] = "";
    const int64_t count = columns->count - columns->index_count;
    for (int64_t at = 0; columns->headings && at < nf_min(count, MOST_LISTED); at++)
        nf_print(headings, "%s%s", at ? ", " : ", headed ",
                 nf_excerpt_of_string(columns->headings[columns->index_count + at]).text);
    return nf_fail(context, NF_ERROR_VALUE,
                   "`%s`: %s has no column '%s'; it has columns 0 to %" PRId64 "%s%s", option,
                   columns->source, nf_excerpt_of(begin, end).text, count - 1, headings,
                   columns->headings && count > MOST_LISTED ? ", ..." : "");
}

nf_status nf_find_column(nf_context *context, const nf_columns *columns, const char *option,
                         nf_cell name, int64_t *column) {
    *column = find_column(columns, name.begin, name.end);
    if (*column >= 0) return NF_OK;
    return fail_unknown(context, columns, option, name.begin, name.end);
}

static bool find_range(const nf_columns *columns, const char *begin, const char *end,
                       int64_t *first, int64_t *last) {
    *first = *last = find_column(columns, begin, end);
    for (const char *dash = begin + 1; *first == NF_NO_COLUMN && dash < end; dash++) {
        if (*dash != '-') continue;
        const int64_t from = find_column(columns, begin, dash);
        *last = find_column(columns, dash + 1, end);
        if (from >= 0 && *last >= from) *first = from;
    }
    return *first >= 0;
}

nf_status nf_give_role(nf_context *context, const nf_columns *columns, const char *option,
                       const char *list, nf_role role) {
    /* A heading may hold a comma. */
    const int64_t single = list ? find_column(columns, list, list + strlen(list)) : NF_NO_COLUMN;
    if (single >= 0) columns->roles[single] = role;
    for (nf_cell item; single < 0 && nf_take_item(&list, &item);) {
        int64_t first, last;
        if (!find_range(columns, item.begin, item.end, &first, &last))
            return fail_unknown(context, columns, option, item.begin, item.end);
        for (int64_t at = first; at <= last; at++) columns->roles[at] = role;
    }
    return NF_OK;
}
