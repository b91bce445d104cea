#include "io/table/doubts.h"

#include "core/threads.h"
#include "io/table/rows.h"
#include "io/text/headings.h"

enum { MOST_CLASSES = 100, NOT_WHOLE = -1, COMPARED_COLUMNS = 8 };

/* How many different whole numbers a column holds, up to MOST_CLASSES + 1; or NOT_WHOLE. */
static int64_t count_classes(const nf_table *table, int64_t place) {
    double seen[MOST_CLASSES + 1];
    int64_t count = 0;
    for (int64_t row = 0; row < table->rows && count <= MOST_CLASSES; row++) {
        const double value = nf_table_value(table, row, place);
        if (value != floor(value)) return NOT_WHOLE;
        int64_t at = 0;
        while (at < count && seen[at] != value) at++;
        if (at == count) seen[count++] = value;
    }
    return count;
}

static bool numbers_the_rows(const nf_table *table, int64_t place) {
    const double first = nf_table_value(table, 0, place);
    for (int64_t row = 1; row < table->rows; row++)
        if (nf_table_value(table, row, place) != first + (double)row) return false;
    return table->rows >= 3 && (first == 0 || first == 1);
}

/* Whether columns from the middle are unlike one at the edge, which has `classes` whole numbers. */
static bool others_differ(const nf_table *table, int64_t edge, int64_t classes) {
    enum { ROWS_TO_TELL = 20 };
    const int64_t others = table->columns.value_count - 1;
    const int64_t compared = nf_min(others, COMPARED_COLUMNS);
    int64_t unlike = 0;
    for (int64_t at = 0; at < compared; at++) {
        const int64_t count = count_classes(table, (edge == 0) + at * others / compared);
        unlike += count == NOT_WHOLE ||
                  (table->rows >= ROWS_TO_TELL && classes > 1 && count > 3 * classes);
    }
    return 4 * unlike >= 3 * compared;
}

/* Missing cells in the other columns are no sign of fractions. */
static bool has_fractions(const nf_table *table) {
    const int64_t count = nf_min(table->rows * table->columns.value_count, 100000);
    for (int64_t at = 0; at < count; at++) {
        const double value = nf_get_real(table->values.data, table->dtype, at);
        if (isfinite(value) && value != floor(value)) return true;
    }
    return false;
}

typedef enum edge_kind { EDGE_OF_DATA, EDGE_OF_LABELS, EDGE_OF_ROW_NUMBERS } edge_kind;

static edge_kind judge_edge(const nf_table *table, int64_t place) {
    const int64_t classes = count_classes(table, place);
    const bool numbering = place == 0 && numbers_the_rows(table, place);
    const bool few = classes != NOT_WHOLE && classes <= MOST_CLASSES && classes < table->rows &&
                     table->rows >= 3;
    if (!(numbering || few) || (table->has_gaps && !has_fractions(table)) ||
        !others_differ(table, place, classes))
        return EDGE_OF_DATA;
    return numbering ? EDGE_OF_ROW_NUMBERS : EDGE_OF_LABELS;
}

bool nf_has_leading_labels(const nf_table *table) {
    const nf_columns *columns = &table->columns;
    return !columns->headings && columns->value_count > 2 && columns->roles[0] == NF_ROLE_VALUE &&
           judge_edge(table, 0) == EDGE_OF_LABELS;
}

static nf_status check_edge(nf_context *context, const nf_table *table, int64_t place) {
    const int64_t column = nf_value_column(&table->columns, place);
    const edge_kind kind = judge_edge(table, place);
    if (kind == EDGE_OF_DATA) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s: its %s column %s; give `label_column=%" PRId64
                   "` to set it aside, or `label_column=\"none\"` to compute on it",
                   table->columns.source, place == 0 ? "first" : "last",
                   kind == EDGE_OF_ROW_NUMBERS ? "numbers the rows"
                                               : "holds a few whole numbers, as labels do",
                   place > 0 && column == table->columns.count - 1 ? -1 : column);
}

/* The name of the file alone made its first column the labels. */
static nf_status check_implied_labels(nf_context *context, const nf_table *table) {
    for (int64_t row = 0; table->cells && row < table->rows; row++) {
        const char *label = table->cells[row * table->columns.carried_count];
        double value;
        if (nf_read_cell(nf_cell_of(label), table->dialect.notation, NF_FLOAT64, &value) ==
                NF_CELL_NUMBER &&
            value != floor(value))
            return nf_fail_in_table(context, table, row, 0,
                                    "a file of this name has labels first, but this is a fraction; "
                                    "give `label_column=0` or `label_column=\"none\"`");
    }
    return NF_OK;
}

static bool is_called_total(void *argument, int64_t row) {
    const nf_table *table = argument;
    return nf_names_total(nf_cell_of(table->cells[row * table->columns.carried_count]));
}

enum { SUMMED_PIECES = 32 };

typedef struct summing {
    const nf_table *table;
    int64_t rows, place;
    double sums[SUMMED_PIECES];
} summing;

static nf_status sum_piece(void *argument, int64_t piece, int worker) {
    (void)worker;
    summing *job = argument;
    double sum = 0;
    for (int64_t row = job->rows * piece / SUMMED_PIECES;
         row < job->rows * (piece + 1) / SUMMED_PIECES; row++)
        sum += nf_table_value(job->table, row, job->place);
    job->sums[piece] = sum;
    return NF_OK;
}

/* A row that is called a total, or a last one that is the sum under any name. */
static nf_status check_totals(nf_context *context, const nf_table *table) {
    const int64_t last = table->rows - 1, width = table->columns.value_count;
    int64_t total = last;
    if (table->cells && table->columns.carried_count > 0)
        NF_TRY(nf_find_row(context, last, is_called_total, (void *)table, &total));
    if (total < last)
        return nf_fail_in_table(
            context, table, total, 0,
            "the row may be a total; remove it, or give `skip_footer=0` if it is data");
    if (last < 3 || width < 2) return NF_OK;
    for (int64_t place = 0; place < nf_min(width, COMPARED_COLUMNS); place++) {
        summing job = {table, last, .place = place};
        NF_TRY(nf_parallel_for(context, nf_workers_for(context, SUMMED_PIECES, 2e-9 * (double)last),
                               SUMMED_PIECES, sum_piece, &job));
        double sum = 0;
        for (int piece = 0; piece < SUMMED_PIECES; piece++) sum += job.sums[piece];
        if (!(fabs(sum - nf_table_value(table, last, place)) < 1e-4 * fabs(sum))) return NF_OK;
    }
    return nf_fail_in_table(context, table, last, nf_value_column(&table->columns, 0),
                            "the row is the sum of those above; give `skip_footer=1`, or "
                            "`skip_footer=0` if it is data");
}

/* Evenly, or as years do. Where the time is `expected`, any rise throughout many rows counts. */
static bool rises(const nf_table *table, int64_t place, bool expected) {
    enum { ROWS_TO_TELL = 20, FIRST_YEAR = 1500, LAST_YEAR = 2200 };
    if (table->rows < (expected ? 3 : 7)) return false;
    const double step = nf_table_value(table, 1, place) - nf_table_value(table, 0, place);
    bool evenly = step > 0, always = expected && table->rows >= ROWS_TO_TELL, years = expected;
    for (int64_t row = 1; row < table->rows && (evenly || always || years); row++) {
        const double value = nf_table_value(table, row, place);
        const double rise = value - nf_table_value(table, row - 1, place);
        evenly &= fabs(rise - step) <= (expected ? 0.01 : 0.2) * step;
        always &= rise > 0;
        years &= (rise == 0 || rise == 1) && value >= FIRST_YEAR && value <= LAST_YEAR;
    }
    return evenly || always || years;
}

nf_status nf_check_clocks(nf_context *context, const nf_table *table) {
    const nf_columns *columns = &table->columns;
    int64_t clock = NF_NO_COLUMN, others = 0;
    for (int64_t at = columns->value_count - 1; at >= 0; at--) {
        if (rises(table, at, at == 0 && columns->time == NF_NO_COLUMN)) clock = at;
        others += !rises(table, at, true);
    }
    if (clock == NF_NO_COLUMN || others == 0) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s: %s rises as a time does; name it as `time_column`, or list the channels in "
                   "`columns`",
                   columns->source, nf_name_column(columns, nf_value_column(columns, clock)).text);
}

void nf_watch_channels(const nf_table *table, double *steady) {
    for (int64_t place = 0; table->columns.value_count > 1 && place < table->columns.value_count;
         place++)
        for (int64_t row = 0; row < table->rows && !isnan(steady[place]); row++)
            if (fabs(nf_table_value(table, row, place) - steady[place]) > 0) steady[place] = NAN;
}

nf_status nf_check_channels(nf_context *context, const nf_table *table, const double *steady,
                            int64_t length) {
    enum { ROWS_TO_TELL = 5 };
    const nf_columns *columns = &table->columns;
    int64_t constant = NF_NO_COLUMN, varying = 0;
    for (int64_t place = columns->value_count - 1; place >= 0; place--) {
        varying += isnan(steady[place]) != 0;
        if (fabs(steady[place]) > 0) constant = place;
    }
    if (length < ROWS_TO_TELL || varying == 0 || constant == NF_NO_COLUMN) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s: %s never changes, so it may be no channel; leave it out with "
                   "`ignore_columns`, or list the channels in `columns`",
                   columns->source,
                   nf_name_column(columns, nf_value_column(columns, constant)).text);
}

nf_status nf_check_values(nf_context *context, const nf_table *table,
                          const nf_load_options *options) {
    const nf_columns *columns = &table->columns;
    const bool by_rows = nf_wants_rows(options), of_series = options->content == NF_CONTENT_SERIES;
    NF_TRY(nf_check_fill(context, table,
                         table->rows > 1 && (columns->headings || !by_rows ||
                                             options->content == NF_CONTENT_TABLE)));
    if (options->skip_footer != 0) NF_TRY(check_totals(context, table));
    if (options->columns) return NF_OK;
    if (columns->label == 0 && !columns->headings && !options->label_column)
        return check_implied_labels(context, table);
    if (by_rows) {
        if (columns->headings || of_series || options->label_column || options->ignore_columns ||
            columns->value_count < 2)
            return NF_OK;
        NF_TRY(check_edge(context, table, 0));
        return check_edge(context, table, columns->value_count - 1);
    }
    if (options->layout == NF_LAYOUT_LONG || options->channels_first == NF_YES) return NF_OK;
    NF_TRY(nf_check_clocks(context, table));
    double *steady;
    NF_TRY(nf_alloc(context, NF_CPU, columns->value_count, sizeof *steady, "the columns", &steady));
    for (int64_t at = 0; at < columns->value_count; at++) steady[at] = nf_table_value(table, 0, at);
    nf_watch_channels(table, steady);
    return of_series ? nf_check_channels(context, table, steady, table->rows) : NF_OK;
}
