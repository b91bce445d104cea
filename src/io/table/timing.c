/* How a series writes its times, and whether they are those of one series. */
#include "io/table/timing.h"

#include "core/progress.h"
#include "io/text/headings.h"
#include "io/text/sniffer.h"

typedef struct head {
    nf_head_reader *read;
    const void *source;
    int64_t rows;
    nf_cell cells[NF_HEAD_ROWS]; /* of the column in hand */
    bool ties[NF_HEAD_ROWS];     /* a row has the time of the one before */
} head;

static nf_status take_column(head *first, int64_t column) {
    return first->read(first->source, column, first->rows, first->cells);
}

static bool repeats(const head *first, int64_t row) {
    return row > 0 && nf_cells_match(first->cells[row], first->cells[row - 1]);
}

bool nf_has_compact_dates(const nf_columns *columns) {
    bool all =
        columns->time < columns->kind_count && columns->kinds[columns->time] == NF_COLUMN_NUMBERS;
    for (int64_t row = 0; all && row < columns->first_rows; row++) {
        const double time = columns->first_values[row * columns->kind_count + columns->time];
        all = isnan(time) || nf_read_compact_number(time, &(nf_instant){0});
    }
    return all;
}

/* Such as 00:00-01:00, which would pass for a clock with a zone. */
static bool are_intervals(const head *first) {
    nf_cell zones[2];
    for (int row = 0; row < 2; row++) {
        zones[row] = first->cells[nf_min(row, first->rows - 1)];
        while (zones[row].begin < zones[row].end && *zones[row].begin != '-') zones[row].begin++;
    }
    return !nf_cells_match(zones[0], zones[1]);
}

static nf_cell heading_of(const nf_columns *columns, int64_t column) {
    return nf_cell_of(columns->headings ? columns->headings[column] : "");
}

static int64_t count_ties(const head *first) {
    int64_t ties = 0;
    for (int64_t row = 0; row < first->rows; row++) ties += first->ties[row];
    return ties;
}

static nf_status join_column(nf_table *table, head *first) {
    NF_TRY(take_column(first, table->columns.time + ++table->joined_columns));
    for (int64_t row = 0; row < first->rows; row++) first->ties[row] &= repeats(first, row);
    return NF_OK;
}

/* Where a year or date repeats, the smaller units after it belong to it. So does a clock after a
 * date, unless it is a daily value, as sunrise is. */
static nf_status join_columns(nf_table *table, head *first) {
    enum { PARTS_TO_DAY = 2 };
    const nf_columns *columns = &table->columns;
    NF_TRY(take_column(first, columns->time));
    for (int64_t row = 0; row < first->rows; row++) first->ties[row] = repeats(first, row);
    int64_t dated = 0;
    while (dated + 1 < first->rows && nf_cell_is_empty(first->cells[dated])) dated++;
    const nf_cell time = first->cells[dated];
    const int64_t length = time.end - time.begin;
    table->lacks_parts = columns->time_has_parts && nf_is_clock(time);
    if (length == 0 || memchr(time.begin, ':', (size_t)length)) return NF_OK;
    const bool is_date = nf_resembles_time(time) || (table->has_compact_dates && length == 8),
               is_year = length == 4 && nf_count_digits(time.begin, time.end) == length &&
                         nf_heading_meaning(heading_of(columns, columns->time)) == NF_HEADING_YEAR;
    const bool has_ties = count_ties(first) > 0;
    while ((is_date || is_year) && has_ties && table->joined_columns < columns->finer_parts)
        NF_TRY(join_column(table, first));
    const int64_t next = columns->time + table->joined_columns + 1;
    if ((is_date || is_year) && table->joined_columns == (is_year ? PARTS_TO_DAY : 0) &&
        next < columns->count && nf_is_carried(columns->roles[next])) {
        NF_TRY(take_column(first, next));
        if (nf_is_clock(first->cells[dated]) && !are_intervals(first) &&
            (!columns->headings || count_ties(first) > 0 ||
             nf_cell_is(heading_of(columns, next), "time|clock|hour")))
            return join_column(table, first);
    }
    table->lacks_parts = columns->time_has_parts && 3 * count_ties(first) >= first->rows;
    return NF_OK;
}

/* Whether the column differs wherever the time repeats, and yet comes back to its first text. */
static bool tells_series_apart(const head *first) {
    bool returns = false;
    for (int64_t row = 1; row < first->rows; row++) {
        if (first->ties[row] && repeats(first, row)) return false;
        returns |= nf_cells_match(first->cells[row], first->cells[0]);
    }
    return returns;
}

nf_status nf_inspect_times(nf_context *context, nf_table *table, const nf_load_options *options,
                           int64_t rows, nf_head_reader *read, const void *source) {
    enum { LEAST_TIES = 3, MOST_LOOKED_AT = 32 };
    const nf_columns *columns = &table->columns;
    head first = {read, source, .rows = nf_min(rows, NF_HEAD_ROWS)};
    table->has_compact_dates = nf_has_compact_dates(columns);
    if (first.rows <= 0) return NF_OK;
    NF_TRY(join_columns(table, &first));
    if (count_ties(&first) < LEAST_TIES || options->columns ||
        (table->lacks_parts && table->joined_columns == 0))
        return NF_OK;
    for (int64_t at = 0; at < nf_min(nf_min(columns->count, columns->kind_count), MOST_LOOKED_AT);
         at++) {
        if (!nf_is_carried(columns->roles[at]) || columns->kinds[at] == NF_COLUMN_TIMES) continue;
        NF_TRY(take_column(&first, at));
        const nf_meaning meaning = nf_heading_meaning(heading_of(columns, at));
        const bool is_part = (table->lacks_parts && columns->kinds[at] == NF_COLUMN_NUMBERS &&
                              meaning != NF_HEADING_ID && meaning != NF_HEADING_KEY) ||
                             nf_names_period(heading_of(columns, at)) ||
                             nf_cell_is(first.cells[0], "am|pm|q1|q2|q3|q4");
        if (!is_part && tells_series_apart(&first))
            return nf_fail(
                context, NF_ERROR_VALUE,
                "%s: the times repeat, and %s seems to tell several series apart; keep the rows of "
                "one, or list the channels in `columns` to read all rows as one series",
                columns->source, nf_name_column(columns, at).text);
    }
    return NF_OK;
}

bool nf_prepare_steps(const nf_table *table, nf_time_steps *steps) {
    const bool has_times = table->columns.time != NF_NO_COLUMN;
    steps->lacks_parts = has_times ? table->lacks_parts : table->columns.time_has_parts;
    steps->counts_seconds = table->has_compact_dates || table->joined_columns > 0;
    return has_times && !steps->lacks_parts;
}

nf_status nf_join_time(nf_context *context, const nf_table *table, int64_t row, nf_texts *times) {
    const nf_columns *columns = &table->columns;
    const char **cells =
        table->cells + row * columns->carried_count + nf_carried_place(columns, columns->time);
    for (const char **last = cells + table->joined_columns; cells < last; cells++) {
        NF_TRY(nf_bytes_append(context, &times->chars, cells[0], strlen(cells[0])));
        if (*cells[0] && *cells[1]) NF_TRY(nf_bytes_append(context, &times->chars, " ", 1));
    }
    return nf_texts_add_string(context, times, *cells);
}

nf_status nf_watch_text(nf_context *context, const nf_table *table, nf_time_steps *steps,
                        nf_cell text, int64_t position) {
    if (table->joined_columns > 0 && nf_is_clock(text)) text.end = text.begin; /* it has no date */
    nf_stamp stamp;
    nf_read_stamp(table, text, &stamp);
    return nf_watch_time(context, steps, &stamp, position);
}

static nf_status read_kept_cells(const void *source, int64_t column, int64_t rows, nf_cell *cells) {
    const nf_table *table = source;
    const char **kept = table->cells + nf_carried_place(&table->columns, column);
    for (int64_t row = 0; row < rows; row++)
        cells[row] = nf_cell_of(kept[row * table->columns.carried_count]);
    return NF_OK;
}

static nf_status watch_rows(nf_context *context, const nf_table *table, nf_time_steps *steps,
                            nf_texts *joined) {
    const nf_columns *columns = &table->columns;
    const char **time = table->cells + nf_carried_place(columns, columns->time);
    for (int64_t row = 0; row < table->rows; row++, time += columns->carried_count) {
        joined->chars.size = 0;
        if (table->joined_columns > 0) NF_TRY(nf_join_time(context, table, row, joined));
        const char *text = table->joined_columns > 0 ? joined->chars.data : *time;
        NF_TRY(nf_watch_text(context, table, steps, nf_cell_of(text), row));
        NF_TRY(nf_poll(context, row));
    }
    return NF_OK;
}

nf_status nf_check_headings(nf_context *context, const nf_table *table, nf_time_steps *steps) {
    const nf_columns *columns = &table->columns;
    if (!nf_resembles_time(heading_of(columns, nf_value_column(columns, 0)))) return NF_OK;
    for (int64_t at = 0, position = 0; at < columns->count; at++)
        if (columns->roles[at] == NF_ROLE_VALUE)
            NF_TRY(nf_watch_text(context, table, steps, heading_of(columns, at), position++));
    return nf_list_holes(context, steps);
}

nf_status nf_check_times(nf_context *context, nf_table *table, const nf_load_options *options,
                         nf_time_steps *steps) {
    if (table->columns.time != NF_NO_COLUMN)
        NF_TRY(nf_inspect_times(context, table, options, table->rows, read_kept_cells, table));
    if (!nf_prepare_steps(table, steps)) return NF_OK;
    nf_texts joined = {0};
    const nf_status status = watch_rows(context, table, steps, &joined);
    nf_texts_free(&joined);
    NF_TRY(status);
    return nf_judge_steps(context, &table->columns, options, steps);
}
