/* A table of numbers, with the text cells that go with its rows. */
#ifndef NF_IO_TABLE_TABLE_H
#define NF_IO_TABLE_TABLE_H

#include "core/array.h"
#include "io/table/columns.h"
#include "io/text/dialect.h"
#include "io/text/values.h"

/* The cell of a row's time. */
typedef struct nf_stamp {
    const char *text; /* in the input */
    int32_t length;
    bool quoted, understood;
    nf_instant instant;
} nf_stamp;

/* Which rows without content are kept, as missing values. */
typedef enum nf_gap_rule { NF_GAPS_NEVER, NF_GAPS_WITH_SEPARATORS, NF_GAPS_ALWAYS } nf_gap_rule;

typedef struct nf_table {
    const nf_input *input; /* NULL unless it was read from text */
    nf_dialect dialect;
    nf_columns columns;
    int64_t rows;
    int64_t empty_rows;       /* skipped among them */
    const int64_t *kept_rows; /* once some are dropped, the numbers that the rest had */
    nf_bytes row_starts;      /* pointers into an input that is not delimited text */

    /* (rows, columns.value_count). A missing cell is NaN, and one past the end of its row -NaN. */
    nf_dtype dtype;
    nf_bytes values;
    bool has_gaps; /* some value is not finite */
    bool doubts_fill, has_fill;

    /* (rows, columns.carried_count), or NULL if they were not asked for. */
    const char **cells;
    nf_texts cell_texts;

    /* In place of the cells of a frame's ids and times, by its own rows; or NULL. */
    const int64_t *id_keys, *time_keys;
    nf_excerpt first_time;     /* with time_keys */
    const double *query_times; /* with as_queries, those times as numbers or seconds */

    nf_gap_rule gap_rule;

    bool has_compact_dates;
    int64_t joined_columns; /* after the time's, which hold the rest of it, such as a clock */
    bool lacks_parts;       /* the rest of the time is in columns that cannot be joined */

    /* For a table that is read in blocks. */
    bool wants_stamps;
    nf_bytes stamps;     /* one for each row; it spans the joined columns */
    int64_t turned_line; /* the line, if a single row's cells were put one a line; or 0 */
} nf_table;

static inline double nf_table_value(const nf_table *table, int64_t row, int64_t place) {
    return nf_get_real(table->values.data, table->dtype, row * table->columns.value_count + place);
}

/* The number that a row had before any were dropped. */
static inline int64_t nf_source_row(const nf_table *table, int64_t row) {
    return table->kept_rows ? table->kept_rows[row] : row;
}

/* The end of the last line before `end` that has content. */
const char *nf_end_of_body(const nf_dialect *dialect, const char *end);

/* Whether a line without content stands for a row of missing values. */
bool nf_is_gap(const nf_table *table, const char *line, const char *end);

static inline void nf_span_stamp(nf_cell cell, nf_stamp *stamp) {
    stamp->text = cell.begin;
    stamp->length = (int32_t)nf_min(cell.end - cell.begin, INT32_MAX);
    stamp->quoted = cell.quoted;
}

/* In place: to copy a stamp that was just written takes as long as to parse it. */
static inline void nf_read_stamp(const nf_table *table, nf_cell cell, nf_stamp *stamp) {
    nf_span_stamp(cell, stamp);
    stamp->understood = (table->has_compact_dates && nf_read_compact_date(cell, &stamp->instant)) ||
                        nf_read_instant(cell, table->dialect.notation, &stamp->instant);
}

/* Free the table afterwards, whether or not this fails. */
nf_status nf_table_of_array(nf_context *context, const char *name, const nf_array *array,
                            const nf_load_options *options, nf_table *table);
void nf_table_free(nf_table *table);

/* Fails with a place such as "a.csv, line 7, column 2 (mass)" before the message. */
#define nf_fail_in_table(...) (nf_record_table_fault(__VA_ARGS__), NF_ERROR_VALUE)
void nf_record_table_fault(nf_context *context, const nf_table *table, int64_t row, int64_t column,
                           const char *format, ...) NF_PRINTF(5);

/* With the sign and the exponent. A loop that tests these as integers becomes vectors. */
static inline uint32_t nf_top_bits(const char *values, nf_dtype dtype, int64_t at) {
    uint32_t top;
    uint64_t wide;
    if (dtype == NF_FLOAT32) memcpy(&top, values + 4 * at, sizeof top);
    if (dtype != NF_FLOAT32) memcpy(&wide, values + 8 * at, sizeof wide);
    return dtype == NF_FLOAT32 ? top : (uint32_t)(wide >> 32);
}

/* Whether any value is not finite. */
bool nf_has_gaps(const char *values, nf_dtype dtype, int64_t count);

#endif
