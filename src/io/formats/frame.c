/* From a data frame to a table. Its types stand in for what a text file's cells would show. */
#include "core/threads.h"
#include "io/formats/formats.h"
#include "io/table/doubts.h"

typedef struct reader {
    nf_context *context;
    const nf_data_frame *frame;
    nf_load_options options;
    nf_table *table;
} reader;

static bool holds_numbers(const nf_data_frame *frame, int64_t column) {
    return frame->types[column] == NF_DOUBLES || frame->types[column] == NF_SINGLES;
}

/* Text counts as numbers or times if most of it is that. `values` gets them, a row apart. */
static nf_status judge_texts(const reader *own, int64_t column, double *values,
                             nf_column_kind *kind) {
    const nf_data_frame *frame = own->frame;
    const nf_notation notation = own->table->dialect.notation;
    const char *text;
    int64_t numbers = 0, words = 0, times = 0;
    NF_TRY(frame->texts(frame->user, column, frame->head->shape[0], &text));
    for (int64_t row = 0; row < frame->head->shape[0]; row++, text += strlen(text) + 1) {
        const nf_cell cell = nf_cell_of(text);
        double *value = values + row * frame->count;
        const nf_cell_kind held = nf_read_cell(cell, notation, NF_FLOAT64, value);
        const bool is_time = held == NF_CELL_WORD && nf_resembles_time(cell);
        if (is_time || (held == NF_CELL_WORD && own->options.content == NF_CONTENT_SERIES))
            *value = nf_rough_time(cell, notation);
        times += is_time;
        if (held == NF_CELL_NUMBER || (!is_time && nf_resembles_number(cell)))
            numbers++;
        else
            words += held == NF_CELL_WORD;
    }
    *kind = frame->types[column] == NF_DATES  ? NF_COLUMN_TIMES
            : numbers > 0 && numbers >= words ? NF_COLUMN_NUMBERS
            : 2 * times > words               ? NF_COLUMN_TIMES
                                              : NF_COLUMN_WORDS;
    return NF_OK;
}

static nf_status describe_columns(const reader *own) {
    nf_context *context = own->context;
    const nf_data_frame *frame = own->frame;
    const int64_t count = frame->count, rows = frame->head->shape[0];
    nf_columns *columns = &own->table->columns;
    nf_column_kind *kinds;
    double *values;
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof *kinds, "the columns", &kinds));
    NF_TRY(nf_alloc(context, NF_CPU, rows * count, sizeof *values, "the first rows", &values));
    memcpy(values, frame->head->data, (size_t)(rows * count) * sizeof *values);
    *columns = (nf_columns){frame->name,
                            count,
                            count,
                            kinds,
                            .index_count = frame->index_count,
                            .first_values = values,
                            .first_rows = rows};
    const char *heading = frame->headings;
    for (int64_t at = 0; at < count; at++) {
        kinds[at] = NF_COLUMN_NUMBERS;
        if (!holds_numbers(frame, at)) NF_TRY(judge_texts(own, at, values + at, kinds + at));
        if (!heading) continue;
        NF_TRY(nf_texts_add_string(context, &columns->heading_texts, heading));
        heading += strlen(heading) + 1;
    }
    if (heading) NF_TRY(nf_texts_index(context, &columns->heading_texts, &columns->headings));
    return nf_assign_roles(context, &own->options, columns);
}

static nf_status refuse_text(const reader *own, int64_t column) {
    const nf_columns *columns = &own->table->columns;
    return nf_fail(own->context, NF_ERROR_VALUE,
                   "%s: %s holds %s; convert it to numbers, or leave it out with `ignore_columns` "
                   "or `label_column`",
                   columns->source, nf_name_column(columns, column).text,
                   columns->kinds[column] == NF_COLUMN_NUMBERS ? "numbers as text or as categories"
                   : columns->kinds[column] == NF_COLUMN_TIMES ? "dates, times or durations"
                                                               : "text");
}

static int64_t block_rows(const nf_table *table) {
    enum { CACHED_VALUES = 1 << 15 };
    return nf_ceil_div(CACHED_VALUES, table->columns.value_count);
}

/* Rows that the frame has handed over. */
typedef struct batch {
    nf_table *table;
    nf_frame_cells *cells;
    int64_t first, rows;
} batch;

/* In tiles that fit the first cache, also where long rows all fall into one of its sets. */
static inline void gather(const nf_frame_cells *cells, int64_t first, int64_t rows, int64_t width,
                          int64_t size, char *to) {
    const int64_t tile = width <= 32 ? 64 : 8;
    for (int64_t top = 0; top < rows; top += tile) {
        const int64_t end = nf_min(rows, top + tile);
        for (int64_t at = 0; at < width; at++) {
            const nf_frame_cells column = cells[at];
            const char *from = column.data + (first + top) * column.stride;
            for (int64_t row = top; row < end; row++, from += column.stride) {
                __builtin_prefetch(from + tile * column.stride);
                memcpy(to + (row * width + at) * size, from, (size_t)size);
            }
        }
    }
}

static void take_block(const batch *given, int64_t block) {
    nf_table *table = given->table;
    const nf_dtype dtype = table->dtype;
    const int64_t first = block * block_rows(table), width = table->columns.value_count;
    const int64_t rows = nf_min(block_rows(table), given->rows - first), count = rows * width;
    char *values =
        table->values.data + (size_t)((given->first + first) * width) * nf_real_size(dtype);
    if (dtype == NF_FLOAT32)
        gather(given->cells, first, rows, width, sizeof(float), values);
    else
        gather(given->cells, first, rows, width, sizeof(double), values);
    (void)nf_blank_missing(table->dialect.notation.missing, values, dtype, count);
    if (table->doubts_fill && nf_has_fill(values, dtype, rows, width))
        __atomic_store_n(&table->has_fill, true, __ATOMIC_RELAXED);
    if (!nf_has_gaps(values, dtype, count)) return;
    __atomic_store_n(&table->has_gaps, true, __ATOMIC_RELAXED);
    for (int64_t at = 0; at < count; at++) /* -NaN would end its row */
        if (isnan(nf_get_real(values, dtype, at))) nf_set_real(values, dtype, at, NAN);
}

/* Threads that first touch one huge page together would each clear it. */
enum { BLOCKS_PER_TASK = 8 };

static nf_status take_blocks(void *argument, int64_t task, int worker) {
    (void)worker;
    const batch *given = argument;
    const int64_t blocks = nf_ceil_div(given->rows, block_rows(given->table));
    for (int64_t at = task * BLOCKS_PER_TASK; at < nf_min(blocks, (task + 1) * BLOCKS_PER_TASK);
         at++)
        take_block(given, at);
    return NF_OK;
}

static nf_status read_values(const reader *own) {
    nf_context *context = own->context;
    const nf_data_frame *frame = own->frame;
    nf_table *table = own->table;
    const int64_t width = table->columns.value_count, count = table->rows * width;
    int64_t *used;
    NF_TRY(nf_alloc(context, NF_CPU, width, sizeof *used, "the columns", &used));
    table->dtype = NF_FLOAT32;
    for (int64_t at = 0, place = 0; at < frame->count; at++) {
        if (table->columns.roles[at] != NF_ROLE_VALUE) continue;
        if (!holds_numbers(frame, at)) return refuse_text(own, at);
        if (frame->types[at] == NF_DOUBLES) table->dtype = NF_FLOAT64;
        used[place++] = at;
    }
    if (own->options.dtype) table->dtype = (nf_dtype)own->options.dtype;
    const double bytes = (double)count * (double)nf_real_size(table->dtype);
    NF_TRY(nf_bytes_reserve(context, &table->values, bytes));
    table->values.size = (size_t)bytes;
    table->doubts_fill = frame->headings && nf_doubts_fill(&own->options);
    /* The frame may have to convert a batch, and the only large copy should be this one. */
    enum { BATCH_VALUES = 1 << 21, LEAST_ROWS = 500 };
    batch given = {.table = table};
    NF_TRY(nf_alloc(context, NF_CPU, width, sizeof *given.cells, "the columns", &given.cells));
    for (; given.first < table->rows; given.first += given.rows) {
        given.rows = nf_min(table->rows - given.first, nf_max(LEAST_ROWS, BATCH_VALUES / width));
        NF_TRY(frame->values(frame->user, nf_array_1d(used, NF_INT64, width), (int32_t)table->dtype,
                             given.first, given.rows, given.cells));
        const int64_t tasks = nf_ceil_div(given.rows, BLOCKS_PER_TASK * block_rows(table));
        NF_TRY(nf_parallel_for(context, nf_workers_for(context, tasks, (double)count * 2e-9), tasks,
                               take_blocks, &given));
    }
    return NF_OK;
}

/* Making text of a long frame's numbers would take longer than all the rest. */
static nf_status read_keys(const reader *own) {
    const nf_data_frame *frame = own->frame;
    nf_table *table = own->table;
    const int64_t id = table->columns.id, time = table->columns.time;
    if (id != NF_NO_COLUMN) NF_TRY(frame->keys(frame->user, id, true, &table->id_keys));
    if (time == NF_NO_COLUMN || own->options.missing_values) return NF_OK;
    const char *first;
    NF_TRY(frame->texts(frame->user, time, 1, &first));
    table->first_time = nf_excerpt_of_string(first);
    return frame->keys(frame->user, time, false, &table->time_keys);
}

/* Only the long layout and the weights read cells. The others are left empty. */
static nf_status read_cells(const reader *own) {
    nf_table *table = own->table;
    const nf_columns *columns = &table->columns;
    const bool is_long = own->options.layout == NF_LAYOUT_LONG;
    if (!is_long && columns->weight == NF_NO_COLUMN) return NF_OK;
    if (is_long) NF_TRY(read_keys(own));
    const int64_t stride = columns->carried_count,
                  needed[] = {columns->weight, table->id_keys ? NF_NO_COLUMN : columns->id,
                              columns->label, table->time_keys ? NF_NO_COLUMN : columns->time};
    bool needs_any = false;
    for (size_t at = 0; at < NF_COUNT_OF(needed); at++) needs_any |= needed[at] != NF_NO_COLUMN;
    if (!needs_any) return NF_OK;
    NF_TRY(nf_alloc(own->context, NF_CPU, table->rows * stride, sizeof *table->cells, "the cells",
                    &table->cells));
    for (int64_t at = 0; at < table->rows * stride; at++) table->cells[at] = "";
    for (size_t at = 0; at < (is_long ? NF_COUNT_OF(needed) : 1); at++) {
        if (needed[at] == NF_NO_COLUMN) continue;
        const char *texts, *end;
        char *copy;
        NF_TRY(own->frame->texts(own->frame->user, needed[at], table->rows, &texts));
        end = texts;
        for (int64_t row = 0; row < table->rows; row++) end += strlen(end) + 1;
        NF_TRY(nf_alloc(own->context, NF_CPU, end - texts, 1, "the cells", &copy));
        memcpy(copy, texts, (size_t)(end - texts));
        const char **cells = table->cells + nf_carried_place(columns, needed[at]);
        for (int64_t row = 0; row < table->rows; row++, copy += strlen(copy) + 1)
            cells[row * stride] = copy;
    }
    return NF_OK;
}

/* Keys and ranks give only the order. This must be the last request before the times are used. */
static nf_status read_query_times(const reader *own) {
    const nf_data_frame *frame = own->frame;
    nf_table *table = own->table;
    const int64_t column = table->columns.time;
    if (column == NF_NO_COLUMN || frame->types[column] == NF_WORDS) return NF_OK;
    NF_TRY(frame->times(frame->user, column, &table->query_times));
    if (table->query_times) return NF_OK;
    const char *text;
    double *times;
    NF_TRY(nf_alloc(own->context, NF_CPU, table->rows, sizeof *times, "the times", &times));
    NF_TRY(frame->spell(frame->user, column, 0, table->rows, &text));
    for (int64_t row = 0; row < table->rows; row++, text += strlen(text) + 1)
        times[row] = nf_rough_time(nf_cell_of(text), table->dialect.notation);
    table->query_times = times;
    return NF_OK;
}

/* A series that was padded to the length of others ends in rows without values. */
static void drop_padding(nf_table *table) {
    const nf_array series =
        nf_array_3d(table->values.data, table->dtype, 1, table->rows, table->columns.value_count);
    table->rows = nf_unpadded_length(&series, 0);
}

nf_status nf_read_frame(nf_context *context, const nf_data_frame *frame,
                        const nf_load_options *options, nf_table *table, nf_loaded *loaded) {
    *table = (nf_table){.rows = frame->rows, .dialect.notation = NF_POINT_NOTATION};
    table->dialect.notation.missing = options->missing_values;
    const reader own = {context, frame, *options, table};
    if (frame->rows == 0) return nf_fail(context, NF_ERROR_VALUE, "%s has no rows", frame->name);
    NF_TRY(describe_columns(&own));
    NF_TRY(read_values(&own));
    NF_TRY(read_cells(&own));
    if (frame->headings) NF_TRY(nf_check_values(context, table, options));
    if (options->content == NF_CONTENT_SERIES && !options->layout && !options->drop_missing &&
        !options->keep_gaps)
        drop_padding(table);
    if (options->as_queries && options->layout == NF_LAYOUT_LONG) NF_TRY(read_query_times(&own));
    NF_TRY(nf_lay_out(context, table, options, loaded));
    const bool shares_times =
        loaded->is_series || (options->as_queries && options->layout == NF_LAYOUT_COLUMNS);
    if (!shares_times || table->columns.time == NF_NO_COLUMN) return NF_OK;
    return nf_check_frame_times(context, frame, options, table, &loaded->steps);
}
