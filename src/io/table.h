/* A table of numbers, with the text cells that go with its rows. */
#ifndef NF_IO_TABLE_H
#define NF_IO_TABLE_H

#include "io/dialect.h"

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
    const char *name;
    const nf_input *input; /* NULL unless it was read from text */
    nf_dialect dialect;
    nf_columns columns;
    int64_t rows;
    int64_t empty_rows; /* skipped among them */
    nf_cell last_row_start;
    nf_bytes row_starts; /* pointers into an input that is not delimited text */

    /* (rows, columns.value_count). A missing cell is NaN, and one past the end of its row -NaN. */
    nf_dtype dtype;
    nf_bytes values;
    bool has_gaps; /* some value is not finite */

    /* (rows, columns.carried_count), or NULL if they were not asked for. */
    const char **cells;
    nf_texts cell_texts;

    nf_gap_rule gap_rule;

    /* For a table that is read in blocks. */
    bool wants_stamps, has_compact_dates;
    nf_bytes stamps; /* one for each row */
    bool warned_of_short_rows, warned_of_oddities;
    int64_t turned_line; /* the line, if a single row's cells were put one a line; or 0 */
} nf_table;

/* Replaces the rows with those from dialect.body up to `end`. The columns have their roles. */
nf_status nf_read_block(nf_context *context, nf_table *table, const char *end, int64_t *lines);

/* Fails if `bytes` of text are too few for their short or sparse rows to fill `cells`. */
nf_status nf_check_filling(nf_context *context, const char *name, double cells, double bytes);

/* The end of the last line before `end` that has content. */
const char *nf_end_of_body(const nf_dialect *dialect, const char *end);

/* Whether a line without content stands for a row of missing values. */
bool nf_is_gap(const nf_table *table, const char *line, const char *end);

nf_stamp nf_stamp_of(const nf_table *table, nf_cell cell);

/* Free the table afterwards, whether or not these fail. */
nf_status nf_read_table(nf_context *context, const nf_input *input, const nf_load_options *options,
                        bool keep_cells, nf_table *table);
nf_status nf_table_of_array(nf_context *context, const char *name, const nf_array *array,
                            const nf_load_options *options, nf_table *table);
void nf_table_free(nf_table *table);

/* Such as "a.csv, line 7, column 2 (mass)". It reads the file again, so it is for errors. */
typedef struct nf_place {
    char text[NF_MESSAGE_SIZE / 2 + 200];
} nf_place;
nf_place nf_table_place(const nf_table *table, int64_t row, int64_t column);

#endif
