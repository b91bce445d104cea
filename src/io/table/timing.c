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

static bool is_headed(const nf_columns *columns, int64_t column, const char *words) {
    return columns->headings && nf_cell_is(nf_cell_of(columns->headings[column]), words);
}

/* A clock in the column after a date belongs to it, unless it is a daily value, as sunrise is. */
static nf_status find_ties(nf_table *table, head *first) {
    const nf_columns *columns = &table->columns;
    const int64_t next = columns->time + 1;
    NF_TRY(take_column(first, columns->time));
    bool needs_clock = !columns->headings;
    for (int64_t row = 0; row < first->rows; row++)
        needs_clock |= first->ties[row] = repeats(first, row);
    const nf_cell date = first->cells[0];
    if (nf_cell_is_empty(date) || next == columns->count || !nf_is_carried(columns->roles[next]) ||
        !nf_resembles_time(date) || memchr(date.begin, ':', (size_t)(date.end - date.begin)))
        return NF_OK;
    NF_TRY(take_column(first, next));
    table->clock_follows = nf_is_clock(first->cells[0]) && !are_intervals(first) &&
                           (needs_clock || is_headed(columns, next, "time|clock|hour"));
    for (int64_t row = 0; table->clock_follows && row < first->rows; row++)
        first->ties[row] &= repeats(first, row);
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
    NF_TRY(find_ties(table, &first));
    int64_t ties = 0;
    for (int64_t row = 0; row < first.rows; row++) ties += first.ties[row];
    if (ties < LEAST_TIES || options->columns || !nf_has_whole_times(table)) return NF_OK;
    for (int64_t at = 0; at < nf_min(nf_min(columns->count, columns->kind_count), MOST_LOOKED_AT);
         at++) {
        if (!nf_is_carried(columns->roles[at]) || columns->kinds[at] == NF_COLUMN_TIMES) continue;
        NF_TRY(take_column(&first, at));
        const bool is_part =
            (columns->headings && nf_names_period(nf_cell_of(columns->headings[at]))) ||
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

double nf_seconds_of_clock(const nf_table *table, const char *cell) {
    nf_instant clock;
    if (!nf_read_instant(nf_cell_of(cell), table->dialect.notation, &clock)) return 0;
    return (double)clock.whole + clock.rest;
}

static nf_status read_kept_cells(const void *source, int64_t column, int64_t rows, nf_cell *cells) {
    const nf_table *table = source;
    const char **kept = table->cells + nf_carried_place(&table->columns, column);
    for (int64_t row = 0; row < rows; row++)
        cells[row] = nf_cell_of(kept[row * table->columns.carried_count]);
    return NF_OK;
}

nf_status nf_check_times(nf_context *context, nf_table *table, const nf_load_options *options,
                         nf_time_steps *steps) {
    const nf_columns *columns = &table->columns;
    NF_TRY(nf_inspect_times(context, table, options, table->rows, read_kept_cells, table));
    if (!nf_has_whole_times(table)) return NF_OK;
    steps->counts_seconds = table->has_compact_dates;
    const char **time = table->cells + nf_carried_place(columns, columns->time);
    for (int64_t row = 0; row < table->rows; row++, time += columns->carried_count) {
        nf_stamp stamp;
        nf_read_stamp(table, nf_cell_of(*time), &stamp);
        NF_TRY(nf_watch_time(context, steps, &stamp,
                             table->clock_follows ? nf_seconds_of_clock(table, time[1]) : 0, row));
        NF_TRY(nf_poll(context, row));
    }
    return nf_judge_steps(context, columns, options, steps);
}
