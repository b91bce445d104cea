/* The start and the end of a table in delimited text. */
#include "io/formats/delimited.h"

#include "io/table/doubts.h"
#include "io/text/encoding.h"
#include "io/text/headings.h"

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

static nf_status take_first_values(const nf_sniffer *file, nf_columns *columns) {
    const int64_t rows = columns->first_rows = nf_min(file->head.count - file->body, NF_HEAD_ROWS);
    double *value;
    NF_TRY(nf_alloc(file->context, NF_CPU, rows * columns->kind_count, sizeof *value,
                    "the first rows", &value));
    columns->first_values = value;
    for (int64_t at = 0; at < rows; at++) {
        const nf_head_row *row = &file->head.rows[file->body + at];
        for (int64_t column = 0; column < columns->kind_count; column++, value++) {
            *value = column < row->count ? row->cells[column].value : NAN;
            if (column < row->count && file->kinds[column] != NF_COLUMN_NUMBERS)
                *value = nf_rough_time(row->cells[column].text, file->dialect->notation);
        }
    }
    return NF_OK;
}

nf_status nf_take_columns(const nf_sniffer *file, nf_columns *columns) {
    const nf_head_row *header = file->header;
    const int64_t shift = header && nf_lacks_index_heading(file, header, file->body);
    int64_t count = nf_widest_from(&file->head, file->body);
    if (header) count = nf_max(header->width, nf_min(header->count, count)) + shift;
    *columns = (nf_columns){file->input->name, count, nf_min(count, file->head.widest), file->kinds,
                            .has_levels = file->has_levels};
    for (int64_t at = 0; header && at < count; at++)
        NF_TRY(nf_texts_add_cell(file->context, &columns->heading_texts,
                                 at < shift ? nf_cell_of("") : header->cells[at - shift].text));
    if (header) NF_TRY(nf_texts_index(file->context, &columns->heading_texts, &columns->headings));
    return take_first_values(file, columns);
}

nf_status nf_start_table(nf_context *context, const nf_input *input, const nf_load_options *options,
                         nf_table *table) {
    *table = (nf_table){.input = input, .dtype = nf_text_dtype(options)};
    nf_sniffer file = {context, input, options, .dialect = &table->dialect};
    NF_TRY(nf_sniff(&file));
    NF_TRY(nf_find_header(&file));
    NF_TRY(nf_finish_sniffing(&file));
    NF_TRY(nf_check_text(context, input, input->begin, table->dialect.body));
    NF_TRY(nf_take_columns(&file, &table->columns));
    table->columns.label_first = !file.header && nf_is_ucr_split(input->name, false);
    table->doubts_fill = nf_doubts_fill(options);
    return NF_OK;
}

typedef enum line_kind { ROW, BARE_ROW, NO_ROW } line_kind;

/* A bare row may be either: it has no number but the cells of a row, or a name such as SD. */
static line_kind judge_line(const nf_table *table, nf_cursor cursor) {
    int64_t cells = 0, words = 0, quotes = 0;
    for (const char *at = cursor.at; at < cursor.end; at++) quotes += *at == '"';
    if (quotes % 2 != 0) return ROW; /* the end of a cell with line ends in it */
    const nf_column_kind *kinds = table->columns.kinds;
    const bool time_leads = *cursor.at == cursor.separator &&
                            (kinds ? *kinds == NF_COLUMN_TIMES : table->columns.time == 0);
    for (; cursor.in_row; cells++) {
        const nf_cell cell = nf_next_cell(&cursor);
        const nf_cell_kind kind = nf_kind_of_cell(cell, table->dialect.notation);
        if (words == 0 && nf_cell_is(cell, "sd|stdev|se|sem|min|max|n|count")) return BARE_ROW;
        if (words == 0 && (nf_names_total(cell) || nf_cell_is(cell, "sum|mean|average|median|std")))
            return NO_ROW;
        if (kind == NF_CELL_NUMBER && words == 0 && cells > 0 && time_leads) return NO_ROW;
        if (kind == NF_CELL_NUMBER || nf_resembles_time(cell)) return ROW;
        words += kind == NF_CELL_WORD;
    }
    return words > 0 && cells != table->columns.count ? NO_ROW : BARE_ROW;
}

nf_status nf_check_footer(nf_context *context, const nf_table *table, const char *end) {
    enum { LONGEST_FOOTER = 100 };
    const char *body = table->dialect.body, *first = NULL;
    int64_t footer = 0;
    bool certain = false;
    end = nf_next_line(nf_footer_start(body, end, 1), end);
    for (int64_t lines = 1; lines <= LONGEST_FOOTER; lines++) {
        const char *line = nf_previous_line(body, end);
        nf_cursor cursor = nf_cursor_over(&table->dialect, line, end);
        end = line;
        if (line == body) break;
        if (!nf_next_row(&cursor)) continue;
        const line_kind kind = judge_line(table, cursor);
        if (kind == ROW) break;
        certain |= kind == NO_ROW;
        first = line;
        footer = lines;
    }
    if (!certain) return NF_OK;
    return nf_fail_in(context, table->input, first,
                      "'%s' may be a note or a total below the table; give `skip_footer=%" PRId64
                      "`, or `skip_footer=0` if it is data",
                      nf_excerpt_of_line(table->input, first).text, footer);
}
