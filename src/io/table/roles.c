/* The columns' roles. Options decide first. A heading sets a column of numbers aside only if its
 * values fit that role. */
#include "io/table/columns.h"
#include "io/text/headings.h"

/* What a column's first values are like. */
typedef struct profile {
    bool whole, distinct;
    double least, most;
    int64_t steps, rises, falls;
    int64_t even, equal;     /* steps within 5% of the first that is not 0, and those equal to it */
    int64_t period, on_beat; /* the steps up to that one, and the rises at multiples of that */
} profile;

static profile profile_of(const nf_columns *columns, int64_t column) {
    enum { COMPARED_ROWS = 50 };
    profile seen = {true, true, INFINITY, .most = -INFINITY};
    const int64_t stride = columns->kind_count;
    double latest = NAN, first_step = 0;
    for (int64_t row = 0; column < stride && row < columns->first_rows; row++) {
        const double *at = columns->first_values + row * stride + column, step = *at - latest;
        if (isnan(*at)) continue;
        seen.whole &= *at == floor(*at);
        seen.least = fmin(seen.least, *at);
        seen.most = fmax(seen.most, *at);
        for (int64_t back = nf_min(row, COMPARED_ROWS); back > 0; back--)
            seen.distinct &= at[-back * stride] != *at;
        latest = *at;
        if (isnan(step)) continue;
        seen.steps++;
        if (first_step == 0) {
            first_step = step;
            seen.period = seen.steps;
        }
        seen.on_beat += step > 0 && seen.steps % nf_max(seen.period, 1) == 0;
        seen.rises += step > 0;
        seen.falls += step < 0;
        seen.even += step != 0 && fabs(step - first_step) <= 0.05 * fabs(first_step);
        seen.equal += step != 0 && fabs(step - first_step) <= 1e-9 * fabs(first_step);
    }
    return seen;
}

static bool is_ordered(profile seen) {
    return 10 * nf_min(seen.rises, seen.falls) <= seen.steps;
}

static bool is_ticking(profile seen) {
    return 2 * seen.even > seen.steps && is_ordered(seen);
}

/* As where several series take turns: each tick stands in as many rows. */
static bool ticks_in_turns(profile seen) {
    return seen.period > 1 && seen.falls == 0 && seen.rises >= 3 && seen.even == seen.rises &&
           seen.on_beat == seen.rises && seen.rises == seen.steps / seen.period;
}

/* A clock may start again for each subject, or stand still across them. */
static bool is_even(profile seen) {
    return seen.equal == 0 || 2 * seen.equal > seen.rises + seen.falls || is_ticking(seen);
}

static nf_column_kind kind_of(const nf_columns *columns, int64_t column) {
    return column < columns->kind_count ? columns->kinds[column] : NF_COLUMN_NUMBERS;
}

static nf_meaning meaning_of(const nf_columns *columns, int64_t column) {
    return columns->headings ? nf_heading_meaning(nf_cell_of(columns->headings[column]))
                             : NF_HEADING_PLAIN;
}

typedef enum date_part { NO_PART, YEAR, QUARTER, MONTH, DAY, HOUR, MINUTE, SECOND } date_part;

/* Under its full name, a part counts after any other, and anywhere in a series. Under a short one
 * it must follow the next larger part; and under one letter, also run as a clock does. */
static date_part part_of_date(const nf_columns *columns, int64_t column, date_part before,
                              bool of_series) {
    static const struct {
        const char *name, *short_names;
        date_part part, after;
        double most;
    } parts[] = {{"quarter", "q|qtr", QUARTER, YEAR, 4},  {"month", "m|mm|mo|mon", MONTH, YEAR, 12},
                 {"day", "d|dd|dy", DAY, MONTH, 31},      {"doy", "jday", DAY, YEAR, 366},
                 {"hour", "h|hh|hr", HOUR, DAY, 24},      {"minute", "mm|mn", MINUTE, HOUR, 59},
                 {"second", "sec|ss", SECOND, MINUTE, 60}};
    const nf_cell heading = nf_cell_of(columns->headings[column]);
    for (size_t at = 0; (before != NO_PART || of_series) && at < NF_COUNT_OF(parts); at++) {
        if (!nf_cell_is(heading, parts[at].name) &&
            !(before == parts[at].after && nf_cell_is(heading, parts[at].short_names)))
            continue;
        const profile seen = profile_of(columns, column);
        if (seen.whole && seen.least >= 0 && seen.most <= parts[at].most &&
            (heading.end - heading.begin > 1 || is_even(seen)))
            return parts[at].part;
    }
    return NO_PART;
}

typedef enum verdict { DATA, NO_DATA, IN_DOUBT } verdict;

/* A leading X is R's index if it repeats the row names before it, and may be if it counts the rows.
 * Before a Y it is a coordinate. */
static verdict judge_r_index(const nf_columns *columns, int64_t column) {
    const int64_t width = columns->kind_count;
    if (column + 1 >= width || columns->first_rows < 3 ||
        !nf_may_be_r_index(nf_cell_of(columns->headings[column])) ||
        strcmp(columns->headings[column + 1], "Y") == 0)
        return DATA;
    for (int64_t at = 0; at < column; at++)
        if (columns->roles[at] == NF_ROLE_VALUE) return DATA;
    const double start = columns->first_values[column];
    bool repeats = !*columns->headings[0], counts = start == 0 || start == 1;
    for (int64_t row = 0; row < columns->first_rows; row++) {
        const double *values = columns->first_values + row * width;
        repeats &= values[column] == values[0];
        counts &= values[column] == start + (double)row;
    }
    return repeats ? NO_DATA : counts ? IN_DOUBT : DATA;
}

static verdict judge_numbers(const nf_columns *columns, const nf_load_options *options,
                             int64_t column) {
    enum { FIRST_YEAR = 1000, LAST_YEAR = 2200, LEAST_STAMP = 10000000, MOST_CLASS = 999 };
    const bool no_label = options->label_column && !nf_names_column(options->label_column);
    nf_meaning meaning = meaning_of(columns, column);
    if (column == 0 && columns->has_levels && meaning <= NF_HEADING_STEP)
        meaning = NF_HEADING_INDEX;
    if (meaning == NF_HEADING_PLAIN) {
        const verdict found = judge_r_index(columns, column);
        /* Among series, nf_check_clocks asks about a column that counts. */
        return found == IN_DOUBT && !nf_wants_rows(options) ? DATA : found;
    }
    const profile seen = profile_of(columns, column);
    switch (meaning) {
    case NF_HEADING_STEP:
        return !nf_wants_rows(options) && (is_ticking(seen) || ticks_in_turns(seen)) ? NO_DATA
                                                                                     : DATA;
    case NF_HEADING_COUNT: return seen.whole && seen.falls == 0 && is_even(seen) ? NO_DATA : DATA;
    case NF_HEADING_CLASS:
        return no_label ? DATA : seen.whole && seen.most <= MOST_CLASS ? NO_DATA : IN_DOUBT;
    case NF_HEADING_KEY:
    case NF_HEADING_ID: return seen.whole ? NO_DATA : DATA;
    case NF_HEADING_INDEX:
        return !seen.whole ? DATA : seen.distinct || is_even(seen) ? NO_DATA : IN_DOUBT;
    case NF_HEADING_YEAR:
    case NF_HEADING_TIME:
        if (options->layout == NF_LAYOUT_LONG || is_even(seen) || seen.least >= LEAST_STAMP ||
            (meaning == NF_HEADING_YEAR && seen.least >= FIRST_YEAR && seen.most <= LAST_YEAR))
            return NO_DATA;
        /* A table may be sorted by a time that was measured. */
        if (is_ordered(seen)) return options->content == NF_CONTENT_TABLE ? IN_DOUBT : NO_DATA;
        return meaning == NF_HEADING_YEAR && seen.whole ? IN_DOUBT : DATA;
    default: return NO_DATA;
    }
}

static nf_role role_by_kind(const nf_columns *columns, int64_t column) {
    const nf_column_kind kind = kind_of(columns, column);
    const bool plain = meaning_of(columns, column) <= NF_HEADING_STEP;
    if (kind == NF_COLUMN_EMPTY && columns->count > 1 &&
        !(columns->headings && *columns->headings[column]))
        return NF_ROLE_BLANK;
    if (kind == NF_COLUMN_NUMBERS || (kind == NF_COLUMN_EMPTY && plain)) return NF_ROLE_VALUE;
    return kind == NF_COLUMN_CODES && plain ? NF_ROLE_CODES : NF_ROLE_CARRIED;
}

/* A column in doubt is left as NF_ROLE_BLANK with a heading, in case no option settles it. */
static void guess_roles(const nf_load_options *options, nf_columns *columns) {
    bool in_index = columns->count > 1;
    date_part before = NO_PART;
    for (int64_t at = 0; at < columns->count; at++) {
        nf_role *role = &columns->roles[at];
        *role = at < columns->index_count ? NF_ROLE_CARRIED : role_by_kind(columns, at);
        if (!columns->headings) continue;
        /* pandas and R leave their index without a heading; and pandas its further levels. */
        in_index &= !*columns->headings[at] && *role != NF_ROLE_BLANK && at + 1 < columns->count &&
                    (at == 0 || *columns->headings[at + 1]);
        date_part part = part_of_date(columns, at, before, !nf_wants_rows(options));
        const verdict found = in_index || part != NO_PART ? NO_DATA
                              : *role == NF_ROLE_VALUE    ? judge_numbers(columns, options, at)
                                                          : DATA;
        if (found != DATA) *role = found == NO_DATA ? NF_ROLE_CARRIED : NF_ROLE_BLANK;
        if (*role == NF_ROLE_CARRIED && nf_means_time(meaning_of(columns, at)))
            part = meaning_of(columns, at) == NF_HEADING_YEAR ? YEAR : DAY;
        columns->time_has_parts |= before != NO_PART && part != NO_PART;
        before = part;
    }
}

static nf_status carry(nf_context *context, const nf_columns *columns, const char *option,
                       const char *name, int64_t *column) {
    *column = NF_NO_COLUMN;
    if (!name) return NF_OK;
    NF_TRY(nf_find_column(context, columns, option, nf_cell_of(name), column));
    columns->roles[*column] = NF_ROLE_CARRIED;
    return NF_OK;
}

static nf_status find_special_columns(nf_context *context, const nf_load_options *options,
                                      nf_columns *columns) {
    const char *label = nf_names_column(options->label_column) ? options->label_column : NULL;
    const char *weight = nf_names_column(options->weight_column) ? options->weight_column : NULL;
    NF_TRY(carry(context, columns, "label_column", label, &columns->label));
    NF_TRY(carry(context, columns, "id_column", options->id_column, &columns->id));
    NF_TRY(carry(context, columns, "time_column", options->time_column, &columns->time));
    NF_TRY(carry(context, columns, "weight_column", weight, &columns->weight));
    if (columns->label_first && !options->label_column && columns->count > 2 &&
        options->layout <= NF_LAYOUT_ROWS &&
        !(options->columns && columns->roles[0] == NF_ROLE_VALUE))
        NF_TRY(carry(context, columns, "label_column", "0", &columns->label));
    for (int64_t at = 0; at < columns->count; at++) {
        if (columns->roles[at] != NF_ROLE_CARRIED || at == columns->label || at == columns->id)
            continue;
        const nf_meaning meaning = meaning_of(columns, at);
        const bool is_step =
            meaning == NF_HEADING_STEP && kind_of(columns, at) == NF_COLUMN_NUMBERS &&
            !nf_wants_rows(options) &&
            (options->layout == NF_LAYOUT_LONG || profile_of(columns, at).falls == 0);
        if (meaning == NF_HEADING_LABEL && columns->label == NF_NO_COLUMN && !options->label_column)
            columns->label = at;
        else if (meaning == NF_HEADING_ID && columns->id == NF_NO_COLUMN)
            columns->id = at;
        else if (columns->time == NF_NO_COLUMN &&
                 (nf_means_time(meaning) || is_step || kind_of(columns, at) == NF_COLUMN_TIMES))
            columns->time = at;
    }
    return NF_OK;
}

/* If nothing else is one series' time, a counter that falls is, so that its order gets checked; or
 * text that reads as times in order, such as quarters. */
static void fall_back_on_values(const nf_load_options *options, nf_columns *columns) {
    if (options->content != NF_CONTENT_SERIES || nf_wants_rows(options) || columns->time_has_parts)
        return;
    for (int64_t at = 0; columns->time == NF_NO_COLUMN && at < columns->count; at++) {
        if (columns->roles[at] != NF_ROLE_CARRIED || at == columns->label || at == columns->id)
            continue;
        const profile seen = profile_of(columns, at);
        const bool spells_times = kind_of(columns, at) == NF_COLUMN_WORDS && is_ordered(seen) &&
                                  2 * (seen.rises + seen.falls) > columns->first_rows;
        if (spells_times || (meaning_of(columns, at) == NF_HEADING_STEP && is_ticking(seen)))
            columns->time = at;
    }
}

static int64_t count_finer_parts(const nf_columns *columns) {
    if (!columns->time_has_parts || columns->time == NF_NO_COLUMN) return 0;
    date_part part = meaning_of(columns, columns->time) == NF_HEADING_YEAR ? YEAR : DAY;
    int64_t at = columns->time + 1;
    for (; at < columns->count && nf_is_carried(columns->roles[at]); at++) {
        const date_part finer = part == YEAR ? MONTH : part + 1;
        if (part_of_date(columns, at, part, true) != finer) break;
        part = finer;
    }
    return at - columns->time - 1;
}

/* A query in the usual order would be compared with the mirror image, or with noise. */
static nf_status check_direction(nf_context *context, const nf_load_options *options,
                                 const nf_columns *columns) {
    if (options->content != NF_CONTENT_SERIES || options->layout == NF_LAYOUT_LONG ||
        options->time_column || columns->time == NF_NO_COLUMN)
        return NF_OK;
    int64_t rises = 0, falls = 0;
    for (int64_t row = 1, width = columns->kind_count; row < columns->first_rows; row++) {
        const double *values = columns->first_values + row * width;
        double step = 0; /* of the first part of the time that changes */
        for (int64_t at = columns->time;
             step == 0 && at < width && nf_is_carried(columns->roles[at]) &&
             (at == columns->time || columns->time_has_parts);
             at++)
            step = values[at] - values[at - width];
        rises += step > 0;
        falls += step < 0;
    }
    const bool is_reversed = falls >= 2 && 9 * rises <= falls;
    if (!is_reversed && (falls < 8 || 2 * falls <= rises)) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s: the times in %s %s the rows, or name it as `time_column` to take them in "
                   "the file's order",
                   columns->source, nf_name_column(columns, columns->time).text,
                   is_reversed ? "run backwards; reverse" : "are out of order; sort");
}

nf_status nf_assign_roles(nf_context *context, const nf_load_options *options,
                          nf_columns *columns) {
    NF_TRY(nf_alloc(context, NF_CPU, columns->count, sizeof *columns->roles, "the columns",
                    &columns->roles));
    guess_roles(options, columns);
    for (int64_t at = 0; options->columns && at < columns->count; at++)
        columns->roles[at] = nf_is_carried(columns->roles[at]) ? NF_ROLE_CARRIED : NF_ROLE_IGNORED;
    NF_TRY(nf_give_role(context, columns, "columns", options->columns, NF_ROLE_VALUE));
    NF_TRY(
        nf_give_role(context, columns, "ignore_columns", options->ignore_columns, NF_ROLE_IGNORED));
    NF_TRY(find_special_columns(context, options, columns));
    fall_back_on_values(options, columns);
    columns->finer_parts = count_finer_parts(columns);
    columns->value_count = columns->carried_count = 0;
    for (int64_t at = 0; at < columns->count; at++) {
        columns->value_count += columns->roles[at] == NF_ROLE_VALUE;
        columns->carried_count += nf_is_carried(columns->roles[at]);
        if (columns->roles[at] != NF_ROLE_BLANK || kind_of(columns, at) == NF_COLUMN_EMPTY)
            continue;
        const bool counts = meaning_of(columns, at) == NF_HEADING_PLAIN;
        return nf_fail(context, NF_ERROR_VALUE,
                       "%s: %s%s %s; leave it out with `ignore_columns` or `label_column`, or list "
                       "it in `columns`",
                       columns->source, counts ? "" : "by its heading ",
                       nf_name_column(columns, at).text,
                       counts ? "numbers the rows, as R's index does"
                              : "is no data, but by its values it may be");
    }
    if (columns->value_count > 0) return check_direction(context, options, columns);
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s has no column of numbers left to compute on; name one with `columns`",
                   columns->source);
}
