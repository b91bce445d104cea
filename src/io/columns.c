#include "io/columns.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/memory.h"
#include "io/encoding.h"
#include "io/polling.h"
#include "io/scan.h"

nf_meaning nf_heading_meaning(nf_cell heading) {
    static const char *const times[] = {"date", "time", "timestamp", "year", NULL};
    static const char *const ids[] = {"id", NULL};
    static const char *const indices[] = {"index", "row", "unnamed: 0", "unnamed: 0.1", NULL};
    static const char *const labels[] = {"label", NULL};
    static const char *const doubtful[] = {"class", "target", "name", "labels", "datetime", NULL};
    static const char *const id_endings[] = {"_id", " id", NULL};
    for (const char *at = heading.begin; at < heading.end; at++)
        if (*at == '(' || *at == '[') heading = nf_trimmed(heading.begin, at); /* a unit */
    if (nf_cell_is_one_of(heading, times)) return NF_HEADING_TIME;
    if (nf_cell_is_one_of(heading, ids)) return NF_HEADING_ID;
    if (nf_cell_is_one_of(heading, indices)) return NF_HEADING_INDEX;
    if (nf_cell_is_one_of(heading, labels)) return NF_HEADING_LABEL;
    if (nf_cell_is_one_of(heading, doubtful)) return NF_HEADING_DOUBTFUL;
    heading.begin = heading.end - nf_min(heading.end - heading.begin, 3);
    return nf_cell_is_one_of(heading, id_endings) ? NF_HEADING_DOUBTFUL : NF_HEADING_PLAIN;
}

bool nf_wants_rows(const nf_load_options *options) {
    return options->layout == NF_LAYOUT_ROWS ||
           (options->layout == NF_LAYOUT_DEFAULT && options->content != NF_CONTENT_SERIES);
}

bool nf_names_column(const char *option) {
    return option && strcmp(option, "none") != 0;
}

nf_column_text nf_name_column(const nf_columns *columns, int64_t column) {
    nf_column_text name;
    const bool headed = columns->headings && column < columns->count && *columns->headings[column];
    (void)snprintf(
        name.text, sizeof name.text, "column %" PRId64 "%s%s%s", column, headed ? " (" : "",
        headed ? nf_excerpt_of_string(columns->headings[column]).text : "", headed ? ")" : "");
    return name;
}

int64_t nf_place_of_column(const nf_columns *columns, int64_t column) {
    int64_t place = 0;
    for (int64_t at = 0; at < column; at++) place += columns->roles[at] == columns->roles[column];
    return place;
}

int64_t nf_column_in_place(const nf_columns *columns, nf_role role, int64_t place) {
    for (int64_t at = 0; at < columns->count; at++)
        if (columns->roles[at] == role && place-- == 0) return at;
    return NF_NO_COLUMN;
}

typedef struct assignment {
    nf_context *context;
    const char *path;
    nf_columns *columns;
} assignment;

static int64_t column_by_number(const nf_columns *columns, nf_cell name) {
    const bool negative = name.begin < name.end && *name.begin == '-';
    int64_t number = 0;
    if (name.begin + negative == name.end) return NF_NO_COLUMN;
    for (const char *at = name.begin + negative; at < name.end; at++) {
        if (!nf_is_digit(*at) || number > columns->count) return NF_NO_COLUMN;
        number = 10 * number + (*at - '0');
    }
    if (negative) number = columns->count - number;
    return number >= 0 && number < columns->count ? number : NF_NO_COLUMN;
}

enum { SEVERAL_COLUMNS = -2 };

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

static nf_status fail_unknown(nf_context *context, const char *path, const nf_columns *columns,
                              const char *option, const char *begin, const char *end) {
    if (find_column(columns, begin, end) == SEVERAL_COLUMNS)
        return nf_fail(context, NF_ERROR_VALUE,
                       "`%s`: %s has several columns headed '%s'; give the number", option, path,
                       nf_excerpt_of(begin, end).text);
    char headings[400] = "";
    size_t used = 0;
    for (int64_t at = 0; columns->headings && at < columns->count && used < 200; at++)
        used += (size_t)snprintf(headings + used, sizeof headings - used, "%s%s",
                                 at ? ", " : ", headed ",
                                 nf_excerpt_of_string(columns->headings[at]).text);
    return nf_fail(context, NF_ERROR_VALUE,
                   "`%s`: %s has no column '%s'; it has columns 0 to %" PRId64 "%s%s", option, path,
                   nf_excerpt_of(begin, end).text, columns->count - 1, headings,
                   used >= 200 ? ", ..." : "");
}

nf_status nf_find_column(nf_context *context, const char *path, const nf_columns *columns,
                         const char *option, nf_cell name, int64_t *column) {
    *column = find_column(columns, name.begin, name.end);
    if (*column >= 0) return NF_OK;
    return fail_unknown(context, path, columns, option, name.begin, name.end);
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

static nf_status give_role(const assignment *file, const char *option, const char *list,
                           nf_role role) {
    const char *list_end = list + strlen(list);
    /* A heading may hold a comma. */
    const bool single = find_column(file->columns, list, list_end) >= 0;
    for (const char *item = list, *end; item <= list_end; item = end + 1) {
        end = single ? list_end : strchrnul(item, ',');
        int64_t first, last;
        if (!find_range(file->columns, item, end, &first, &last))
            return fail_unknown(file->context, file->path, file->columns, option, item, end);
        for (int64_t at = first; at <= last; at++) file->columns->roles[at] = role;
    }
    return NF_OK;
}

static nf_column_kind kind_of(const nf_columns *columns, int64_t column) {
    return column < columns->kind_count ? columns->kinds[column] : NF_COLUMN_NUMBERS;
}

static nf_meaning meaning_of(const nf_columns *columns, int64_t column) {
    if (!columns->headings) return NF_HEADING_PLAIN;
    const char *heading = columns->headings[column];
    /* pandas and R leave their index without a heading; and pandas its further levels. */
    if (column == 0 && !*heading && columns->count > 1) return NF_HEADING_INDEX;
    if (column == 1 && !*heading && !*columns->headings[0] && columns->count > 2 &&
        *columns->headings[2] && kind_of(columns, 0) != NF_COLUMN_EMPTY &&
        kind_of(columns, 1) == NF_COLUMN_NUMBERS)
        return NF_HEADING_DOUBTFUL;
    return nf_heading_meaning(nf_cell_of(heading));
}

static nf_role default_role(const nf_columns *columns, int64_t column) {
    const nf_column_kind kind = kind_of(columns, column);
    const nf_meaning meaning = meaning_of(columns, column);
    if (kind == NF_COLUMN_EMPTY && columns->count > 1 &&
        !(columns->headings && *columns->headings[column]))
        return NF_ROLE_BLANK;
    if (meaning != NF_HEADING_PLAIN && meaning != NF_HEADING_DOUBTFUL) return NF_ROLE_CARRIED;
    /* Between columns of numbers, its words are more likely faults than names. */
    if (kind == NF_COLUMN_MIXED && column > 0 && column + 1 < columns->count &&
        kind_of(columns, column - 1) == NF_COLUMN_NUMBERS &&
        kind_of(columns, column + 1) == NF_COLUMN_NUMBERS && !columns->headings)
        return NF_ROLE_VALUE;
    if (kind == NF_COLUMN_EMPTY && meaning == NF_HEADING_DOUBTFUL) return NF_ROLE_CARRIED;
    return kind == NF_COLUMN_NUMBERS || kind == NF_COLUMN_EMPTY ? NF_ROLE_VALUE : NF_ROLE_CARRIED;
}

nf_status nf_find_wordy_columns(nf_context *context, const nf_columns *columns, bool **wordy) {
    NF_TRY(nf_alloc(context, NF_CPU, columns->count, sizeof **wordy, "the columns", wordy));
    for (int64_t at = 0; at < columns->count; at++)
        (*wordy)[at] = nf_holds_words(kind_of(columns, at)) &&
                       meaning_of(columns, at) == NF_HEADING_PLAIN && at != columns->label &&
                       at != columns->id && at != columns->time && at != columns->weight;
    return NF_OK;
}

bool nf_is_ucr_split(const char *path, bool any_case) {
    int (*compare)(const char *, const char *, size_t) = any_case ? nf_compare_caseless : strncmp;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    for (const char *at = strchr(name, '_'); at; at = strchr(at + 1, '_')) {
        const size_t length = strcspn(at, ".");
        if ((length == 6 && compare(at, "_TRAIN", 6) == 0) ||
            (length == 5 && compare(at, "_TEST", 5) == 0))
            return true;
    }
    return false;
}

static nf_status carry(const assignment *file, const char *option, const char *name,
                       int64_t *column) {
    if (!name) return NF_OK;
    NF_TRY(
        nf_find_column(file->context, file->path, file->columns, option, nf_cell_of(name), column));
    file->columns->roles[*column] = NF_ROLE_CARRIED;
    return NF_OK;
}

static nf_status find_special_columns(const assignment *file, const nf_load_options *options) {
    nf_columns *columns = file->columns;
    const bool no_label = options->label_column && strcmp(options->label_column, "none") == 0;
    columns->label = columns->id = columns->time = columns->weight = NF_NO_COLUMN;
    if (!no_label) NF_TRY(carry(file, "label_column", options->label_column, &columns->label));
    NF_TRY(carry(file, "id_column", options->id_column, &columns->id));
    NF_TRY(carry(file, "time_column", options->time_column, &columns->time));
    if (nf_names_column(options->weight_column))
        NF_TRY(carry(file, "weight_column", options->weight_column, &columns->weight));
    for (int64_t at = 0; at < columns->count; at++) {
        if (columns->roles[at] != NF_ROLE_CARRIED || at == columns->label || at == columns->id)
            continue;
        const nf_meaning meaning = meaning_of(columns, at);
        if (meaning == NF_HEADING_LABEL && columns->label == NF_NO_COLUMN && !no_label)
            columns->label = at;
        else if (meaning == NF_HEADING_ID && columns->id == NF_NO_COLUMN)
            columns->id = at;
        else if (columns->time == NF_NO_COLUMN &&
                 (meaning == NF_HEADING_TIME || kind_of(columns, at) == NF_COLUMN_TIMES))
            columns->time = at;
    }
    const bool by_rows = options->layout == NF_LAYOUT_DEFAULT || options->layout == NF_LAYOUT_ROWS;
    if (!options->label_column && !columns->headings && columns->kinds && columns->count > 2 &&
        by_rows && nf_is_ucr_split(file->path, false) &&
        !(options->columns && columns->roles[0] == NF_ROLE_VALUE)) {
        columns->label = 0;
        columns->roles[0] = NF_ROLE_CARRIED;
    }
    return NF_OK;
}

nf_status nf_assign_roles(nf_context *context, const char *path, const nf_load_options *options,
                          nf_columns *columns) {
    const assignment file = {context, path, columns};
    NF_TRY(nf_alloc(context, NF_CPU, columns->count, sizeof *columns->roles, "the columns",
                    &columns->roles));
    for (int64_t at = 0; at < columns->count; at++) {
        const nf_role role = default_role(columns, at);
        columns->roles[at] = options->columns && role != NF_ROLE_CARRIED ? NF_ROLE_IGNORED : role;
        NF_TRY(nf_poll(context, at));
    }
    if (options->columns) NF_TRY(give_role(&file, "columns", options->columns, NF_ROLE_VALUE));
    if (options->ignore_columns)
        NF_TRY(give_role(&file, "ignore_columns", options->ignore_columns, NF_ROLE_IGNORED));
    NF_TRY(find_special_columns(&file, options));

    columns->value_count = columns->carried_count = 0;
    for (int64_t at = 0; at < columns->count; at++) {
        columns->value_count += columns->roles[at] == NF_ROLE_VALUE;
        columns->carried_count += columns->roles[at] == NF_ROLE_CARRIED;
        if (columns->roles[at] == NF_ROLE_VALUE && !options->columns &&
            meaning_of(columns, at) == NF_HEADING_DOUBTFUL)
            nf_warn(context,
                    "%s: %s is computed on; if it is not data, give `label_column` or "
                    "`ignore_columns`",
                    path, nf_name_column(columns, at).text);
    }
    if (columns->value_count > 0) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s has no column of numbers left to compute on; name one with `columns`", path);
}
