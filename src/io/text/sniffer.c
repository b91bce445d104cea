/* Comments and titles. */
#include "io/text/sniffer.h"

#include "io/text/headings.h"
#include "io/text/values.h"

enum { MOST_HEAD_ROWS = 50000, MOST_TITLES = 100 };

static int compare_widths(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static nf_status read_head(nf_sniffer *file, int64_t rows) {
    const nf_input *input = file->input;
    NF_TRY(nf_find_separator(file));
    NF_TRY(nf_read_head(file->context, input, input->begin, input->end, file->dialect, rows,
                        &file->head));
    for (int64_t at = 0; at < file->head.count; at++)
        file->dialect->has_numbers |= file->head.rows[at].numbers > 0;
    return NF_OK;
}

static nf_status measure_rows(nf_sniffer *file) {
    const nf_head *head = &file->head;
    int64_t *widths, count = 0;
    NF_TRY(nf_alloc(file->context, NF_CPU, head->count, sizeof *widths, "the rows", &widths));
    for (int64_t at = 0; at < head->count; at++)
        if (head->rows[at].numbers > 0 || (head->of_graph && 2 * at + 1 >= head->count))
            widths[count++] = head->rows[at].width;
    if (head->count == 0)
        return nf_refuse(file, "is empty%s",
                         file->input->begin < file->input->end ? ", but for any comments" : "");
    if (count == 0) {
        const char *last = head->rows[head->count - 1].begin;
        return nf_refuse(file, "holds no numbers; line %" PRId64 " is '%s'",
                         nf_line_number(file->input, last),
                         nf_excerpt_of_line(file->input, last).text);
    }
    qsort(widths, (size_t)count, sizeof *widths, compare_widths);
    file->typical = widths[count / 2];
    NF_TRY(nf_alloc(file->context, NF_CPU, head->widest, sizeof *file->kinds, "the columns",
                    &file->kinds));
    nf_head_kinds(head, head->of_graph && head->count > 1, file->kinds);
    return NF_OK;
}

bool nf_lacks_index_heading(const nf_sniffer *file, const nf_head_row *row, int64_t body) {
    const nf_head *head = &file->head;
    for (int64_t at = body; at < head->count; at++)
        if (head->rows[at].count != row->count + 1 || head->rows[at].width <= row->width)
            return false;
    if (body >= head->count || (row->count == 1 && !row->cells[0].text.quoted)) return false;
    return head->rows[body].cells[0].text.quoted ||
           (!head->of_graph && (file->kinds[0] != NF_COLUMN_NUMBERS ||
                                nf_head_is_index(head, body, 0, row->count > 1)));
}

bool nf_may_head(const nf_sniffer *file, const nf_head_row *row, int64_t body) {
    if (row->numbers > 0 || row->words == 0) return false;
    if (row->width == file->typical || nf_lacks_index_heading(file, row, body)) return true;
    if (file->dialect->separator == NF_BLANKS)
        return row->width == nf_widest_from(&file->head, body);
    return row->width >= nf_max(nf_min(2, file->typical), file->typical - 1);
}

bool nf_lacks_time(const nf_sniffer *file, const nf_head_row *row) {
    for (int64_t at = 0; row > file->head.rows && at < nf_min(row->count, row[-1].count); at++) {
        const nf_head_cell *cell = &row->cells[at];
        if (file->kinds[at] == NF_COLUMN_TIMES ||
            nf_heading_meaning(row[-1].cells[at].text) == NF_HEADING_DATE ||
            nf_heading_meaning(row[-1].cells[at].text) == NF_HEADING_TIME)
            return nf_holds_words(file->kinds[at])
                       ? cell->kind == NF_CELL_MISSING
                       : cell->kind != NF_CELL_NUMBER && !nf_resembles_time(cell->text);
    }
    return false;
}

/* Such as "Rate,100", or a line about the station. Only a header below proves it no row. */
static bool may_be_detail(const nf_sniffer *file, const nf_head_row *row) {
    return row->words > 0 && !nf_resembles_time(row->cells[0].text) &&
           (row->width != file->typical ||
            (!nf_holds_words(file->kinds[0]) && nf_misplaced_words(row, file->kinds) > 0));
}

static bool header_follows(const nf_sniffer *file, int64_t index) {
    for (int64_t at = index + 1; at < nf_min(file->head.count - 1, MOST_TITLES); at++) {
        const nf_head_row *row = &file->head.rows[at];
        if (nf_may_head(file, row, at + 1) && nf_misplaced_words(row, file->kinds) > 0) return true;
        if (!may_be_detail(file, row)) return false;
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
static bool is_faulty_data(const nf_sniffer *file, const nf_head_row *row) {
    if (row->count != file->typical && row->width != file->typical) return false;
    const int64_t misplaced = nf_misplaced_words(row, file->kinds);
    int64_t spoilt = 0;
    for (int64_t at = 0; at < row->width; at++) {
        const nf_head_cell *cell = &row->cells[at];
        if (cell->kind != NF_CELL_WORD) continue;
        if (file->kinds[at] == NF_COLUMN_TIMES && nf_resembles_time(cell->text)) return true;
        spoilt += file->kinds[at] == NF_COLUMN_NUMBERS && is_spoilt_number(cell->text);
    }
    if (spoilt > 0) return spoilt == misplaced;
    return row > file->head.rows && misplaced == 0 && row->count > 1 && row[-1].numbers == 0 &&
           row[-1].width == file->typical && nf_misplaced_words(row - 1, file->kinds) > 0;
}

static bool lies_above_data(const nf_sniffer *file, int64_t index) {
    const nf_head_row *row = &file->head.rows[index];
    const bool of_graph = file->head.of_graph;
    const nf_cell first = row->cells[0].text;
    if (!of_graph && nf_lacks_time(file, row) &&
        (row->numbers == 0 || nf_cell_is(first, "s|ms|ticker")))
        return true;
    if (is_faulty_data(file, row) || (of_graph && nf_may_head(file, row, index + 1))) return false;
    const bool misplaced = nf_misplaced_words(row, file->kinds) > 0;
    if (row->numbers == 0) return row->words > 0 && (misplaced || row->width != file->typical);
    if (!may_be_detail(file, row)) return false;
    /* Such as "Run 5 of 12". */
    if (misplaced && row->cells[0].kind == NF_CELL_WORD && row->width != file->typical &&
        row->width != nf_widest_from(&file->head, index + 1) &&
        (file->kinds[0] == NF_COLUMN_NUMBERS
             ? !nf_resembles_number(row->cells[0].text) && row->numbers <= nf_max(2, row->words)
             : file->dialect->separator == NF_BLANKS && row->words > row->numbers))
        return true;
    return header_follows(file, index);
}

nf_status nf_sniff(nf_sniffer *file) {
    const nf_load_options *options = file->options;
    nf_dialect *dialect = file->dialect;
    *dialect = (nf_dialect){.of_graph = options->content == NF_CONTENT_GRAPH};
    dialect->comments.given = options->comment;
    if (options->comment && strcmp(options->comment, "none") != 0)
        memcpy(dialect->comments.mark, options->comment, strlen(options->comment));
    NF_TRY(read_head(file, NF_HEAD_ROWS));
    /* A recording may start with a long gap. */
    if (!dialect->has_numbers && !dialect->of_graph) NF_TRY(read_head(file, MOST_HEAD_ROWS));
    if (!dialect->has_numbers && !dialect->of_graph && file->head.count == 1 && !options->comment) {
        dialect->comments = (nf_comments){"# ", true}; /* all rows may have names such as #1001 */
        NF_TRY(read_head(file, NF_HEAD_ROWS));
    }
    NF_TRY(measure_rows(file));
    while (file->body + 1 < file->head.count && lies_above_data(file, file->body)) file->body++;
    return NF_OK;
}

nf_status nf_find_commented_header(nf_sniffer *file) {
    const char *begin = file->input->begin, *end = file->head.rows[file->body].begin;
    for (const char *line; end > begin; end = line) {
        line = nf_previous_line(begin, end);
        nf_dialect own = *file->dialect;
        if (!nf_is_comment(line, end, &own.comments)) break;
        const char *text = line + strspn(line, " ");
        /* Without blanks between the cells, % may belong to the first heading. */
        if (*text != '%' || own.separator == NF_BLANKS || own.of_graph)
            text += own.comments.given ? strlen(own.comments.mark) : 1;
        if (own.separator == NF_BLANKS && memchr(text, ',', (size_t)(end - text)))
            own.separator = ',';
        own.comments = (nf_comments){"", true};
        own.notation.missing = NULL;
        nf_head head;
        NF_TRY(nf_read_head(file->context, file->input, text, end, &own, 1, &head));
        /* The mark may itself be the heading of the row numbers. */
        if (head.count == 0 || head.rows->width != file->typical ||
            head.rows->words != head.rows->width - nf_cell_is_empty(head.rows->cells[0].text))
            break;
        file->header = head.rows;
        if (!nf_has_units(head.rows)) break; /* or else the names may stand above */
    }
    return NF_OK;
}

nf_status nf_check_comments(nf_context *context, const nf_input *input, const nf_dialect *dialect,
                            const char *line, const char *end) {
    for (; dialect->named_width > 0 && end - line > 1; line = nf_next_line(line, end)) {
        if ((*line != '#' && *line != '%') || line[1] == *line ||
            nf_starts_with(line, end, "# {") ||
            (nf_is_blank(line[1]) && dialect->separator == NF_BLANKS))
            continue;
        nf_cursor cursor = nf_cursor_over(dialect, line, end);
        int64_t cells = 0, numbers = 0;
        for (cursor.in_row = true; cursor.in_row; cells++)
            numbers += nf_kind_of_cell(nf_next_cell(&cursor), dialect->notation) == NF_CELL_NUMBER;
        if (cells < dialect->named_width ||
            (numbers == 0 && (dialect->has_numbers || nf_is_blank(line[1]))))
            continue;
        return nf_fail_in(
            context, input, line,
            "'%s' may be a comment or a row; give `comment=\"%c\"` or `comment=\"none\"`",
            nf_excerpt_of_line(input, line).text, *line);
    }
    return NF_OK;
}

nf_status nf_finish_sniffing(nf_sniffer *file) {
    nf_dialect *dialect = file->dialect;
    const nf_input *input = file->input;
    const nf_head_row *first = file->head.rows + file->body;
    if (file->body == file->head.count)
        return nf_fail(file->context, NF_ERROR_VALUE, "%s has a header and no data%s", input->name,
                       dialect->of_graph ? "; if # starts its names, give `comment=\"none\"`" : "");
    nf_head_kinds(&file->head, file->body, file->kinds);
    const bool commented =
        file->header && (file->body == 0 || file->header->begin > first[-1].begin);
    const bool headed = file->header && !commented, named = nf_holds_words(file->kinds[0]);
    dialect->below_header = dialect->body = first->begin;
    if (headed)
        dialect->below_header =
            nf_next_line(first[-1].cells[first[-1].count - 1].text.end, input->end);
    dialect->title_rows = file->body - headed;
    if (!file->header && file->body > 0 && named && first[-1].count > 1 && !first->after_gap)
        return nf_fail_at(file, first[-1].begin,
                          "'%s' may be a title, or a row whose cells are amiss; mend it, or give "
                          "`skip_rows=%" PRId64 "`",
                          nf_excerpt_of_line(input, first[-1].begin).text,
                          nf_line_number(input, first[-1].begin));
    const nf_meaning leading = headed ? nf_heading_meaning(file->header->cells[0].text) : 0;
    const bool has_names =
        named || (headed && (leading == NF_HEADING_NAME || leading == NF_HEADING_ID));
    dialect->named_width = has_names && !dialect->comments.given ? file->typical : 0;
    return nf_check_comments(file->context, input, dialect,
                             file->header ? dialect->below_header : input->begin, dialect->body);
}
