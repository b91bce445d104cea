/* Finding the titles, the header and the first row of data. */
#include "io/dialect.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "io/encoding.h"
#include "io/first_row.h"
#include "io/scan.h"

enum { HEAD_ROWS = 500, MOST_HEAD_ROWS = 50000, MOST_TITLES = 100, NO_ROW = -1 };

typedef struct survey {
    nf_context *context;
    const nf_input *input;
    nf_header wanted;
    nf_dialect *dialect;
    nf_head head;
    nf_column_kind *kinds;
    int64_t typical; /* the median width of the rows with numbers */
    int64_t header, body;
} survey;

static int compare_widths(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static bool has_numbers(const nf_head *head) {
    for (int64_t at = 0; at < head->count; at++)
        if (head->rows[at].numbers > 0) return true;
    return false;
}

static nf_status read_head(survey *file) {
    const nf_input *input = file->input;
    NF_TRY(nf_read_head(file->context, input, input->begin, input->end, file->dialect, HEAD_ROWS,
                        &file->head));
    if (!has_numbers(&file->head)) /* a recording may start with a long gap */
        NF_TRY(nf_read_head(file->context, input, input->begin, input->end, file->dialect,
                            MOST_HEAD_ROWS, &file->head));
    if (!has_numbers(&file->head) && file->head.count == 1) { /* names such as #1001 may follow */
        file->dialect->comments = NF_COMMENTS_AMID_NAMES;
        NF_TRY(nf_read_head(file->context, input, input->begin, input->end, file->dialect,
                            HEAD_ROWS, &file->head));
    }
    int64_t *widths, count = 0;
    NF_TRY(nf_alloc(file->context, NF_CPU, file->head.count, sizeof *widths, "the rows", &widths));
    for (int64_t at = 0; at < file->head.count; at++)
        if (file->head.rows[at].numbers > 0) widths[count++] = file->head.rows[at].width;
    if (file->head.count == 0)
        return nf_fail(file->context, NF_ERROR_VALUE, "%s is empty", input->name);
    if (count == 0) {
        const char *last = file->head.rows[file->head.count - 1].begin;
        return nf_fail(file->context, NF_ERROR_VALUE,
                       "%s holds no numbers; line %" PRId64 " is '%s'", input->name,
                       nf_line_number(input, last),
                       nf_excerpt_of(last, nf_line_end(last, input->end)).text);
    }
    qsort(widths, (size_t)count, sizeof *widths, compare_widths);
    file->typical = widths[count / 2];
    NF_TRY(nf_alloc(file->context, NF_CPU, file->head.widest, sizeof *file->kinds, "the columns",
                    &file->kinds));
    nf_head_kinds(&file->head, 0, file->kinds);
    return NF_OK;
}

static int64_t widest_from(const survey *file, int64_t first) {
    int64_t widest = 0;
    for (int64_t at = first; at < file->head.count; at++)
        widest = nf_max(widest, file->head.rows[at].width);
    return widest;
}

/* R leaves the column of row names without a heading. */
static bool lacks_index_heading(const survey *file, const nf_head_row *row, int64_t body) {
    for (int64_t at = body; at < file->head.count; at++)
        if (file->head.rows[at].count != row->count + 1 || file->head.rows[at].width <= row->width)
            return false;
    return body < file->head.count && (row->count > 1 || row->cells[0].text.quoted) &&
           (file->kinds[0] != NF_COLUMN_NUMBERS || file->head.rows[body].cells[0].text.quoted ||
            nf_head_is_index(&file->head, body, 0, row->count > 1));
}

/* Whether a row of words has the width to head the rows from `body` on. */
static bool may_head(const survey *file, const nf_head_row *row, int64_t body) {
    if (row->numbers > 0 || row->words == 0) return false;
    if (lacks_index_heading(file, row, body)) return true;
    if (file->dialect->separator == NF_BLANKS)
        return row->width == file->typical || row->width == widest_from(file, body);
    return row->width >= nf_max(nf_min(2, file->typical), file->typical - 1);
}

static bool header_follows(const survey *file, int64_t index) {
    for (int64_t at = index + 1; at < nf_min(file->head.count - 1, MOST_TITLES); at++) {
        const nf_head_row *row = &file->head.rows[at];
        if (may_head(file, row, at + 1) && nf_words_over_numbers(row, file->kinds) > 0) return true;
        if (row->cells[0].kind != NF_CELL_WORD) return false;
    }
    return false;
}

/* Such as (3.5), 1.5x or #DIV/0!. */
static bool is_spoilt_number(nf_cell cell) {
    const size_t length = (size_t)(cell.end - cell.begin);
    return nf_resembles_number(cell) || (*cell.begin == '#' && cell.end[-1] == '!') ||
           ((nf_is_digit(*cell.begin) || *cell.begin == '-') && memchr(cell.begin, '.', length) &&
            !nf_resembles_time(cell));
}

/* A first row of data with faults in it must give an error, not pass for a title. */
static bool is_faulty_data(const survey *file, const nf_head_row *row) {
    if (row->count != file->typical && row->width != file->typical) return false;
    int64_t spoilt = 0;
    for (int64_t at = 0; at < row->width; at++) {
        const nf_head_cell *cell = &row->cells[at];
        if (cell->kind != NF_CELL_WORD) continue;
        if (file->kinds[at] == NF_COLUMN_TIMES && nf_resembles_time(cell->text)) return true;
        spoilt += file->kinds[at] == NF_COLUMN_NUMBERS && is_spoilt_number(cell->text);
    }
    if (spoilt > 0) return spoilt == nf_words_over_numbers(row, file->kinds);
    return row > file->head.rows && nf_words_over_numbers(row, file->kinds) == 0 &&
           row->count > 1 && row[-1].numbers == 0 && row[-1].width == file->typical &&
           nf_words_over_numbers(row - 1, file->kinds) > 0;
}

static bool lies_above_data(const survey *file, int64_t index) {
    const nf_head_row *row = &file->head.rows[index];
    if (is_faulty_data(file, row)) return false;
    const bool misplaced = nf_words_over_numbers(row, file->kinds) > 0;
    if (row->numbers == 0) return row->words > 0 && (misplaced || row->width != file->typical);
    if (row->cells[0].kind != NF_CELL_WORD || nf_resembles_time(row->cells[0].text)) return false;
    /* Such as "Run 5 of 12", or "Rate,100". */
    if (misplaced && row->width != file->typical && row->width != widest_from(file, index + 1) &&
        file->kinds[0] == NF_COLUMN_NUMBERS && !nf_resembles_number(row->cells[0].text) &&
        (row->numbers <= 2 || row->numbers <= row->words))
        return true;
    if (file->dialect->separator == NF_BLANKS && misplaced && row->words > row->numbers &&
        row->width != file->typical && row->width != widest_from(file, index + 1))
        return true;
    return (row->width < file->typical || !nf_holds_words(file->kinds[0])) &&
           header_follows(file, index);
}

/* Of the rows of words right above the data, such as groups, names and units, the names. */
static void choose_header(survey *file) {
    int64_t best = 0;
    for (int64_t at = file->body - 1; at >= 0; at--) {
        const nf_head_row *row = &file->head.rows[at];
        const bool fits = may_head(file, row, file->body);
        const int64_t score = nf_count_known_headings(row) * file->head.widest + row->words;
        if (fits && score >= best) {
            best = score;
            file->header = at;
        }
        if (file->header != NO_ROW && (!fits || row->after_gap)) return;
    }
}

/* Passing over such a row would make a column of times or labels part of the data. */
static nf_status refuse_misfit_header(const survey *file) {
    if (file->body == 0 || file->typical < 2) return NF_OK;
    const nf_head_row *row = &file->head.rows[file->body - 1];
    if (row->width < 2 || row->numbers > 0 || row[1].after_gap || nf_count_known_headings(row) == 0)
        return NF_OK;
    return nf_fail(file->context, NF_ERROR_VALUE,
                   "%s, line %" PRId64 ": the header has %" PRId64 " cells, but the row below has "
                   "%" PRId64 "; if it is a title, give `header=False`",
                   file->input->name, nf_line_number(file->input, row->begin), row->width,
                   row[1].width);
}

/* Among named rows, a name and empty cells may be a row whose values are missing. */
static void question_title(const survey *file) {
    if (file->body == 0 || file->typical < 2 || !nf_holds_words(file->kinds[0])) return;
    const nf_head_row *row = &file->head.rows[file->body - 1];
    if (row->count != file->typical || row[1].after_gap) return;
    nf_warn(file->context, "%s, line %" PRId64 ": '%s' is skipped as a title", file->input->name,
            nf_line_number(file->input, row->begin),
            nf_excerpt_of(row->begin, nf_line_end(row->begin, file->input->end)).text);
}

static nf_status find_header(survey *file) {
    while (file->body + 1 < file->head.count && lies_above_data(file, file->body)) file->body++;
    choose_header(file);
    if (file->wanted == NF_HEADER_NO) {
        /* A row that could be a header is then data, and its words are errors. */
        if (file->header == file->body - 1 && file->header != NO_ROW) file->body = file->header;
        file->header = NO_ROW;
        return NF_OK;
    }
    if (file->header != NO_ROW) {
        const char *last = file->head.rows[file->body - 1].begin;
        if (file->header < file->body - 1)
            nf_warn(file->context,
                    "%s, line %" PRId64 ": '%s' lies below the header, and is skipped as units",
                    file->input->name, nf_line_number(file->input, last),
                    nf_excerpt_of(last, nf_line_end(last, file->input->end)).text);
        return NF_OK;
    }
    NF_TRY(refuse_misfit_header(file));
    bool is_header = file->wanted == NF_HEADER_YES;
    if (!is_header)
        NF_TRY(nf_judge_first_row(file->context, file->input, &file->head, file->body, file->kinds,
                                  &is_header));
    if (is_header) file->header = file->body++;
    if (!is_header) question_title(file);
    if (file->body < file->head.count) return NF_OK;
    return nf_fail(file->context, NF_ERROR_VALUE, "%s has a header and no data", file->input->name);
}

/* NumPy writes the header as a comment. */
static nf_status find_commented_header(const survey *file, const nf_head_row **header) {
    const char *body = file->head.rows[file->body].begin, *comment = NULL;
    for (const char *line = file->input->begin; line < body; line = nf_next_line(line, body))
        comment = *line == '#' ? line + 1 : NULL;
    if (!comment) return NF_OK;
    nf_dialect own = *file->dialect;
    if (own.separator == NF_BLANKS && memchr(comment, ',', (size_t)(body - comment)))
        own.separator = ',';
    nf_head line;
    NF_TRY(nf_read_head(file->context, file->input, comment, body, &own, 1, &line));
    /* The mark may itself be the heading of the row numbers. */
    if (line.count == 1 && line.rows->width == file->typical &&
        line.rows->words == line.rows->width - nf_cell_is_empty(line.rows->cells[0].text))
        *header = line.rows;
    return NF_OK;
}

static nf_status name_columns(const survey *file, const nf_head_row *header, nf_columns *columns) {
    const int64_t shift = lacks_index_heading(file, header, file->body);
    columns->count =
        nf_max(header->width, nf_min(header->count, widest_from(file, file->body))) + shift;
    for (int64_t at = 0; at < columns->count; at++)
        NF_TRY(at < shift ? nf_texts_add_string(file->context, &columns->heading_texts, "")
                          : nf_texts_add_cell(file->context, &columns->heading_texts,
                                              header->cells[at - shift].text));
    return nf_texts_index(file->context, &columns->heading_texts, &columns->headings);
}

static const char *end_of_row(const survey *file, int64_t index) {
    const nf_head_row *row = &file->head.rows[index];
    return nf_next_line(row->cells[row->count - 1].text.end, file->input->end);
}

nf_status nf_find_dialect(nf_context *context, const nf_input *input,
                          const nf_load_options *options, nf_dialect *dialect,
                          nf_columns *columns) {
    survey file = {context, input, (nf_header)options->header, dialect, .header = NO_ROW};
    NF_TRY(nf_find_marks(context, input, options, dialect));
    dialect->comments = NF_COMMENTS_SKIPPED;
    NF_TRY(read_head(&file));
    if (dialect->comments == NF_COMMENTS_SKIPPED && nf_holds_words(file.kinds[0])) {
        dialect->comments = NF_COMMENTS_AMID_NAMES;
        NF_TRY(read_head(&file));
    }
    NF_TRY(find_header(&file));
    nf_head_kinds(&file.head, file.body, file.kinds);
    dialect->body = file.head.rows[file.body].begin;
    dialect->below_header = dialect->body;
    if (file.header != NO_ROW) dialect->below_header = end_of_row(&file, file.body - 1);
    dialect->title_rows = file.body - (file.header != NO_ROW);

    const nf_head_row *header = file.header == NO_ROW ? NULL : &file.head.rows[file.header];
    if (!header && file.wanted == NF_HEADER_GUESS) NF_TRY(find_commented_header(&file, &header));
    columns->kinds = file.kinds;
    columns->count = widest_from(&file, file.body);
    if (header) NF_TRY(name_columns(&file, header, columns));
    columns->kind_count = nf_min(columns->count, file.head.widest);
    return NF_OK;
}
