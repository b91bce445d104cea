/* The header of a table. It is a row of words above the data, or else may be the first row with
 * numbers: pandas numbers the columns, and people use years. */
#include "io/text/headings.h"
#include "io/text/sniffer.h"

static bool is_plain_whole(const nf_head_cell *cell) {
    for (const char *at = cell->text.begin; at < cell->text.end; at++)
        if (!nf_is_digit(*at) && *at != '-') return false;
    return cell->kind == NF_CELL_NUMBER;
}

/* The numbers of a row, if they are whole and rise as headings do; otherwise none. */
typedef struct progression {
    int64_t count;
    double first, step, last; /* the step is NaN unless they rise evenly */
} progression;

static progression progression_of(const nf_head_row *row) {
    progression run = {0, 0, 1, -INFINITY};
    for (const nf_head_cell *cell = row->cells; cell < row->cells + row->width; cell++) {
        if (cell->kind != NF_CELL_NUMBER) continue;
        if (!is_plain_whole(cell) || cell->value <= run.last) return (progression){0, 0, 0, 0};
        if (run.count == 0) run.first = cell->value;
        if (run.count == 1) run.step = cell->value - run.first;
        if (run.count++ > 1 && cell->value != run.last + run.step) run.step = NAN;
        run.last = cell->value;
    }
    return run;
}

/* The share of the numbers below this row's that have a decimal mark. */
static double decimals_below(const nf_head_row *top, int64_t below) {
    int64_t numbers = 0, whole = 0;
    for (const nf_head_row *row = top + 1; row <= top + below; row++) {
        for (int64_t at = 0; at < nf_min(row->width, top->width); at++) {
            if (top->cells[at].kind != NF_CELL_NUMBER || row->cells[at].kind != NF_CELL_NUMBER)
                continue;
            numbers++;
            whole += is_plain_whole(&row->cells[at]);
        }
    }
    return (double)(numbers - whole) / (double)nf_max(1, numbers);
}

/* Writers that quote only text quote numbers that are headings. */
static bool is_alone_in_quotes(const nf_head_row *row) {
    for (int below = 0; below < 2; below++)
        for (const nf_head_cell *cell = row[below].cells;
             cell < row[below].cells + row[below].width; cell++)
            if (cell->kind == NF_CELL_NUMBER &&
                (below ? cell->text.quoted : !cell->text.quoted || !is_plain_whole(cell)))
                return false;
    return row[1].numbers > 0;
}

enum { FIRST_YEAR = 1000, LAST_YEAR = 2200, DECADE = 10, LONG_RUN = 8, ROWS_TO_TELL = 10 };

static bool is_surely_header(const nf_sniffer *file, const nf_head_row *row, double decimals) {
    const nf_column_kind *kinds = file->kinds;
    const progression run = progression_of(row);
    const int64_t misplaced = nf_misplaced_words(row, kinds);
    const bool counts = run.count >= 2 && run.step == 1;
    const bool blank_corner = nf_cell_is_empty(row->cells[0].text) && kinds[0] != NF_COLUMN_EMPTY &&
                              (kinds[0] != NF_COLUMN_NUMBERS || (counts && run.first == 0) ||
                               nf_head_is_index(&file->head, file->body + 1, 0, run.count >= 3));
    const bool from_0_or_a_year = run.count >= 3 && (run.first == 0 || run.first >= FIRST_YEAR);
    return blank_corner || nf_count_known_headings(row) > 0 || misplaced > row->numbers ||
           is_alone_in_quotes(row) ||
           (counts && ((decimals > 0.75 && misplaced > 0) || (decimals == 1 && from_0_or_a_year)));
}

/* pandas heads a lone column 0. Above whole numbers that shows only if they all keep far from 0. */
static bool is_stray_zero(const nf_head_row *top, int64_t below) {
    enum { MOST_COUNTED = 40 }; /* a walk from 0 may stay away, but not by a quarter of its range */
    if (top->width != 1 || top->cells->value != 0 || below < ROWS_TO_TELL) return false;
    double least = INFINITY, most = -INFINITY;
    for (const nf_head_row *row = top + 1; row <= top + below; row++) {
        if (row->width == 0 || row->cells->kind != NF_CELL_NUMBER) continue;
        least = fmin(least, row->cells->value);
        most = fmax(most, row->cells->value);
    }
    const double gap = fmax(least, -most);
    return least < most && gap > 1 &&
           gap * (double)nf_min(below, MOST_COUNTED) > ROWS_TO_TELL * (most - least);
}

typedef struct extent {
    double least, most;
    bool rises, falls; /* strictly, and in whole numbers */
} extent;

static extent extent_of(const nf_head_row *row) {
    extent seen = {INFINITY, -INFINITY, true, true};
    for (const nf_head_cell *cell = row->cells; cell < row->cells + row->width; cell++) {
        if (cell->kind != NF_CELL_NUMBER) continue;
        seen.rises &= cell->value > seen.most && is_plain_whole(cell);
        seen.falls &= cell->value < seen.least && is_plain_whole(cell);
        seen.least = fmin(seen.least, cell->value);
        seen.most = fmax(seen.most, cell->value);
    }
    return seen;
}

static bool are_distinct_years(const nf_head_row *row) {
    bool seen[LAST_YEAR + 1] = {false};
    for (const nf_head_cell *cell = row->cells; cell < row->cells + row->width; cell++) {
        if (cell->kind != NF_CELL_NUMBER) continue;
        if (!is_plain_whole(cell) || cell->value < FIRST_YEAR || cell->value > LAST_YEAR ||
            seen[(int)cell->value])
            return false;
        seen[(int)cell->value] = true;
    }
    return true;
}

/* Readings may pass for years too, but then some row below is much like them. Years that are early
 * or out of order are less usual, so there a row of their size is enough. */
static bool are_stray_years(const nf_head_row *top, int64_t below, double decimals) {
    enum { FIRST_RECENT_YEAR = 1800, CENTURY = 100, WIDEST_STEP = 25 };
    const extent years = extent_of(top);
    const double widest = WIDEST_STEP * (double)(top->numbers - 1), step = progression_of(top).step;
    if (top->numbers < 2 || !are_distinct_years(top) || years.most - years.least > 8 * widest)
        return false;
    const bool are_usual = (years.rises || years.falls) && years.least >= FIRST_RECENT_YEAR &&
                           years.most - years.least <= widest;
    bool all_count = true;
    for (const nf_head_row *row = top + 1; decimals < 1 && row <= top + below; row++) {
        const extent own = extent_of(row);
        const bool is_alike = are_usual ? own.least > years.least - CENTURY &&
                                              own.most < years.most + CENTURY &&
                                              own.most - own.least <= 2 * widest
                                        : own.least > years.least / 2 && own.least < 2 * years.most;
        if (row->numbers > 1 && is_alike) return false;
        all_count &= step > 0 && progression_of(row).step == step;
    }
    return decimals == 1 || !all_count;
}

static bool may_be_header(const nf_head_row *row, int64_t below, double decimals) {
    if (are_stray_years(row, below, decimals)) return true;
    const progression run = progression_of(row), next = progression_of(row + 1);
    if (run.count == 0 || (run.count > 1 && next.count == run.count && next.step == run.step))
        return false;
    if (is_stray_zero(row, below)) return true;
    const bool years = run.first >= FIRST_YEAR && run.first <= LAST_YEAR && run.step <= DECADE;
    if (years && run.count > 1 && (row->words > 0 || (run.count > 2 && decimals > 0.75)))
        return true;
    if (run.step == 1 && run.first == 0 && decimals > 0.75)
        return run.count > 2 || below >= (run.count == 2 ? 3 : ROWS_TO_TELL);
    if (below < ROWS_TO_TELL && row->words == 0 && run.count < LONG_RUN) return false;
    if (run.count > 1 && decimals == 1) return true;
    return run.count > 3 &&
           (decimals > 0.75 || (run.step == 1 && run.first >= 0 && run.first <= 1));
}

static nf_status judge_first_row(nf_sniffer *file, bool *is_header) {
    const nf_head_row *row = &file->head.rows[file->body];
    const int64_t below = file->head.count - file->body - 1;
    if (below == 0 || row->numbers == 0) return NF_OK;
    nf_head_kinds(&file->head, file->body + 1, file->kinds);
    const double decimals = decimals_below(row, below);
    *is_header = is_surely_header(file, row, decimals);
    for (int64_t at = 0; !*is_header && at < row->width; at++) {
        const nf_cell cell = row->cells[at].text;
        if (row->cells[at].kind == NF_CELL_WORD && file->kinds[at] == NF_COLUMN_NUMBERS &&
            !nf_resembles_number(cell))
            return nf_fail_at(file, row->begin,
                              ", column %" PRId64
                              ": '%s' is not a number; if the line is a header, give "
                              "`header=True`, or else `missing_values` or `skip_rows`",
                              at, nf_excerpt_of_cell(cell).text);
    }
    if (*is_header || !may_be_header(row, below, decimals)) return NF_OK;
    return nf_fail_at(file, row->begin,
                      "'%s' may be headings or data; give `header=True` or `header=False`",
                      nf_excerpt_of_line(file->input, row->begin).text);
}

/* Known headings count most. A group or a unit repeats along the row, and a name does not. */
static int64_t score_names(const nf_sniffer *file, const nf_head_row *row) {
    int64_t score = nf_count_known_headings(row) * file->head.widest;
    for (int64_t at = 0; at < row->width; at++)
        score += row->cells[at].kind == NF_CELL_WORD && !nf_holds_words(file->kinds[at]) &&
                 (at == 0 || !nf_cells_match(row->cells[at - 1].text, row->cells[at].text));
    return score;
}

/* Of the rows of words right above the data, such as groups, names and units, the names. */
static void choose_header(nf_sniffer *file) {
    int64_t best = 0;
    for (int64_t at = file->body - 1; at >= 0; at--) {
        const nf_head_row *row = &file->head.rows[at];
        const bool fits = nf_may_head(file, row, file->body);
        if (fits && score_names(file, row) >= best) {
            best = score_names(file, row);
            file->header = row;
        }
        if (file->header && (!fits || row->after_gap)) return;
    }
}

static bool is_full(const nf_sniffer *file, const nf_head_row *row) {
    return row->width == file->typical && row->words + row->numbers == row->width;
}

/* A row of words below the names may also be data whose numbers are all missing. */
static nf_status check_further_rows(nf_sniffer *file) {
    const nf_head_row *header = file->header, *first = file->head.rows + file->body;
    const bool indexed = file->kinds[0] == NF_COLUMN_NUMBERS && file->typical > 1;
    file->has_levels = indexed && header > file->head.rows && !header->after_gap &&
                       is_full(file, header) && is_full(file, header - 1);
    for (const nf_head_row *row = header + 1; row < first; row++) {
        const bool names_index = indexed && row->width == 1 && row->count == file->typical;
        const bool is_level = indexed && is_full(file, row) &&
                              !nf_resembles_unit(row->cells[0].text) &&
                              nf_head_is_index(&file->head, file->body, 0, true);
        file->has_levels |= names_index || is_level;
        if (file->options->header == NF_HEADER_YES || names_index || is_level ||
            nf_has_units(row) || nf_lacks_time(file, row) || row->cells[0].kind == NF_CELL_MISSING)
            continue;
        return nf_fail_at(file, row->begin,
                          "'%s' may belong to the header or be data; give `header=True` for the "
                          "first, or `missing_values` for the second",
                          nf_excerpt_of_line(file->input, row->begin).text);
    }
    return NF_OK;
}

/* Passing over such a row would make a column of times or labels part of the data. */
static nf_status refuse_misfit_header(const nf_sniffer *file) {
    if (file->body == 0 || file->typical < 2) return NF_OK;
    const nf_head_row *row = &file->head.rows[file->body - 1];
    if (row->width < 2 || row->numbers > 0 || row[1].after_gap || nf_count_known_headings(row) == 0)
        return NF_OK;
    return nf_fail_at(file, row->begin,
                      "the header has %" PRId64 " cells, but the row below has %" PRId64
                      "; if it is a title, give `skip_rows=%" PRId64 "`",
                      row->width, row[1].width, nf_line_number(file->input, row->begin));
}

nf_status nf_find_header(nf_sniffer *file) {
    const int32_t wanted = file->options->header;
    choose_header(file);
    if (wanted == NF_HEADER_NO) {
        /* A row that could be a header is then data, and its words are errors. */
        if (file->header && file->header + 1 == file->head.rows + file->body) file->body--;
        file->header = NULL;
        return NF_OK;
    }
    if (file->header) return check_further_rows(file);
    NF_TRY(refuse_misfit_header(file));
    bool is_header = wanted == NF_HEADER_YES;
    if (!is_header) NF_TRY(nf_find_commented_header(file));
    if (!is_header) NF_TRY(judge_first_row(file, &is_header));
    if (is_header) file->header = &file->head.rows[file->body++];
    return NF_OK;
}
