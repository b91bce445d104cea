/* Weka's ARFF. A flat file is a table. One with a relational attribute is read as the UEA archive
 * means it: that attribute holds a series, with a row for each channel. */
#include "io/formats/tagged.h"
#include "io/table/doubts.h"
#include "io/text/sniffer.h"

typedef struct reader {
    nf_tagged_file text;
    nf_arff_relation outer, inner;
    nf_bytes scratch;
    nf_table table;
} reader;

bool nf_is_arff(const nf_input *input) {
    return nf_starts_with_tag(input, "@relation|@attribute");
}

static nf_arff_type type_at(const reader *file, int64_t column) {
    return nf_arff_attribute_at(&file->outer, column)->type;
}

/* Only a sparse row has more cells than bytes, and each starts with a brace. */
static nf_status check_sparse_rows(const reader *file) {
    const nf_input *input = file->text.input;
    double rows = 0;
    for (const char *at = file->text.next; (at = memchr(at, '{', (size_t)(input->end - at))); at++)
        rows++;
    return nf_check_filling(file->text.context, input->name,
                            rows * (double)nf_max(file->outer.count, file->inner.count),
                            (double)(input->end - input->begin));
}

static nf_status add_text(reader *file, nf_texts *texts, nf_cell cell, bool is_label) {
    nf_context *context = file->text.context;
    NF_TRY(nf_unescape_arff(context, &file->scratch, &cell));
    return is_label ? nf_texts_add_label(context, texts, cell, NF_POINT_NOTATION)
                    : nf_texts_add_cell(context, texts, cell);
}

static nf_status take_first_values(reader *file) {
    enum { ENOUGH_CELLS = 50000 };
    nf_columns *columns = &file->table.columns;
    const int64_t most = nf_min(NF_HEAD_ROWS, 3 + ENOUGH_CELLS / columns->count);
    double *value;
    NF_TRY(nf_alloc(file->text.context, NF_CPU, most * columns->count, sizeof *value,
                    "the first rows", &value));
    columns->first_values = value;
    for (nf_tagged_file text = file->text; columns->first_rows < most && nf_next_tagged_line(&text);
         columns->first_rows++) {
        NF_TRY(nf_split_arff_row(&text, text.line, &file->outer));
        for (int64_t at = 0; at < columns->count; at++)
            (void)nf_read_cell(file->outer.row[at], text.notation, NF_FLOAT64, value++);
    }
    return NF_OK;
}

static nf_status make_columns(reader *file) {
    nf_context *context = file->text.context;
    const nf_load_options *options = &file->text.options;
    nf_columns *columns = &file->table.columns;
    const int64_t count = columns->count = columns->kind_count = file->outer.count;
    nf_column_kind *kinds;
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof *kinds, "the columns", &kinds));
    for (int64_t at = 0; at < count; at++) {
        kinds[at] = type_at(file, at) == NF_ARFF_NUMERIC ? NF_COLUMN_NUMBERS
                    : type_at(file, at) == NF_ARFF_DATE  ? NF_COLUMN_TIMES
                                                         : NF_COLUMN_WORDS;
        NF_TRY(add_text(file, &columns->heading_texts, nf_arff_attribute_at(&file->outer, at)->name,
                        false));
    }
    columns->kinds = kinds;
    NF_TRY(nf_texts_index(context, &columns->heading_texts, &columns->headings));
    NF_TRY(take_first_values(file));
    NF_TRY(nf_assign_roles(context, options, columns));
    if (options->label_column || columns->label != NF_NO_COLUMN || options->layout > NF_LAYOUT_ROWS)
        return NF_OK;
    /* By custom the class comes last. */
    const int64_t last = count - 1;
    if (type_at(file, last) != NF_ARFF_NOMINAL || columns->roles[last] != NF_ROLE_CARRIED ||
        last == columns->id || last == columns->weight)
        return NF_OK;
    columns->label = last;
    for (int64_t at = 0; at < last; at++)
        if (nf_cell_is(nf_cell_of(columns->headings[at]), "class"))
            return nf_fail(
                context, NF_ERROR_VALUE,
                "%s: the labels may be the attribute named class, or the last; give `label_column`",
                columns->source);
    return NF_OK;
}

static nf_status add_row(reader *file) {
    nf_table *table = &file->table;
    const nf_columns *columns = &table->columns;
    const size_t size = nf_real_size(table->dtype);
    NF_TRY(nf_bytes_reserve(file->text.context, &table->values,
                            (double)columns->value_count * (double)size));
    for (int64_t at = 0; at < columns->count; at++) {
        const nf_cell cell = file->outer.row[at];
        if (columns->roles[at] == NF_ROLE_CARRIED)
            NF_TRY(add_text(file, &table->cell_texts, cell, at == columns->label));
        if (columns->roles[at] != NF_ROLE_VALUE) continue;
        double value;
        if (nf_read_cell(cell, file->text.notation, table->dtype, &value) == NF_CELL_WORD)
            return nf_fail_in_line(&file->text, ", %s: '%s' is not a number",
                                   nf_name_column(columns, at).text, nf_excerpt_of_cell(cell).text);
        nf_set_real(table->values.data + table->values.size, table->dtype, 0, value);
        table->values.size += size;
        table->has_gaps |= !isfinite(value);
    }
    table->rows++;
    const char *start = file->text.line.begin;
    return nf_bytes_append(file->text.context, &table->row_starts, (const void *)&start,
                           sizeof start);
}

static nf_status read_flat(reader *file) {
    nf_tagged_file *text = &file->text;
    nf_table *table = &file->table;
    *table = (nf_table){text->input, .columns.source = text->input->name, .dtype = text->dtype};
    table->dialect.notation = text->notation;
    /* Weights in braces serve a table, unless a column does. */
    nf_bytes *weights = &text->loaded->weights;
    const bool may_weigh = text->options.content == NF_CONTENT_TABLE &&
                           !text->options.weight_column && nf_wants_rows(&text->options);
    bool weighted = false;
    NF_TRY(make_columns(file));
    while (nf_next_tagged_line(text)) {
        NF_TRY(nf_split_arff_row(text, text->line, &file->outer));
        NF_TRY(add_row(file));
        if (may_weigh)
            NF_TRY(nf_bytes_append(text->context, weights, &file->outer.weight, sizeof(double)));
        weighted |= may_weigh && file->outer.weight != 1;
        NF_TRY(nf_report_tagged_progress(text));
    }
    if (table->rows == 0) return nf_refuse(text, "has a header and no data");
    if (weighted) nf_remark(text->loaded, "; weights from the braces");
    if (!weighted) nf_bytes_free(weights);
    nf_bytes_shrink(&table->values, table->values.size);
    table->has_fill =
        nf_doubts_fill(&text->options) &&
        nf_has_fill(table->values.data, table->dtype, table->rows, table->columns.value_count);
    NF_TRY(nf_check_fill(text->context, table, true));
    NF_TRY(nf_texts_index(text->context, &table->cell_texts, &table->cells));
    return nf_lay_out(text->context, table, &text->options, text->loaded);
}

static nf_status read_channels(reader *file, nf_cell rows) {
    NF_TRY(nf_unescape_arff(file->text.context, &file->scratch, &rows));
    for (const char *at = rows.begin, *end; at < rows.end; at = nf_next_line(end, rows.end)) {
        end = nf_line_end(at, rows.end);
        NF_TRY(nf_split_arff_row(&file->text, (nf_cell){.begin = at, .end = end}, &file->inner));
        for (int64_t place = 0; place < file->inner.count; place++)
            NF_TRY(nf_add_sample(&file->text, file->inner.row[place]));
        NF_TRY(nf_end_channel(&file->text));
    }
    return NF_OK;
}

/* The attribute that `label_column` names, or else the last. One option serves both files of a
 * command, so it need not name one. */
static int64_t choose_label(const reader *file, int64_t series) {
    const char *wanted = file->text.options.label_column;
    for (int64_t at = 0; wanted && at < file->outer.count; at++)
        if (at != series &&
            nf_cells_match(nf_arff_attribute_at(&file->outer, at)->name, nf_cell_of(wanted)))
            return at;
    return file->outer.count - 1;
}

/* An attribute before the series names it, and one after it is the label. */
static nf_status read_relational(reader *file) {
    nf_tagged_file *text = &file->text;
    const nf_cell *row = file->outer.row;
    const int64_t last = file->outer.count - 1;
    int64_t series = 0;
    while (type_at(file, series) != NF_ARFF_RELATIONAL) series++;
    const int64_t labels = choose_label(file, series);
    NF_TRY(nf_start_tagged_series(text, "relational ARFF"));
    while (nf_next_tagged_line(text)) {
        NF_TRY(nf_split_arff_row(text, text->line, &file->outer));
        NF_TRY(read_channels(file, row[series]));
        nf_cell label = labels != series ? row[labels] : (nf_cell){0};
        if (label.begin) NF_TRY(nf_unescape_arff(text->context, &file->scratch, &label));
        bool kept;
        NF_TRY(nf_end_series(text, label, &kept));
        if (kept && series > 0) NF_TRY(add_text(file, &text->loaded->names, row[0], false));
    }
    const int64_t unused = last - (series > 0) - (labels != series && labels > 0);
    if (unused > 0) nf_remark(text->loaded, "; attributes left out: %" PRId64, unused);
    return nf_finish_tagged_series(text);
}

static nf_status read_file(reader *file) {
    nf_tagged_file *text = &file->text;
    NF_TRY(nf_read_arff_header(text, &file->outer, &file->inner));
    text->hash_is_data = type_at(file, 0) == NF_ARFF_STRING || type_at(file, 0) == NF_ARFF_NOMINAL;
    NF_TRY(check_sparse_rows(file));
    nf_remark(text->loaded, "; ARFF");
    return file->inner.count > 0 ? read_relational(file) : read_flat(file);
}

nf_status nf_read_arff(nf_context *context, const nf_input *input, const nf_load_options *options,
                       nf_loaded *loaded) {
    reader file = {.text = nf_open_tagged(context, input, options, loaded)};
    const nf_status status = read_file(&file);
    nf_bytes_free(&file.text.values);
    nf_bytes_free(&file.outer.attributes);
    nf_bytes_free(&file.inner.attributes);
    nf_bytes_free(&file.scratch);
    nf_table_free(&file.table);
    return status;
}
