/* A result, and writing it as CSV, TSV, JSON, .npy or Parquet. */
#ifndef CLI_OUTPUT_REPORT_H
#define CLI_OUTPUT_REPORT_H

#include "output/sink.h"

typedef enum format { FORMAT_CSV, FORMAT_TSV, FORMAT_JSON, FORMAT_NPY, FORMAT_PARQUET } format;

enum { TEXTS = 0, TRUTHS = -1 }; /* as a column's dtype; the second, of int32_t, only in notes */

typedef struct column {
    const char *heading;
    int32_t dtype;       /* NF_INT64, NF_FLOAT32, NF_FLOAT64 or TEXTS */
    const void *items;   /* row r shows item r * stride, */
    const int64_t *pick; /* or with this, item pick[r] */
    int64_t stride;      /* 0 is taken as 1 */
} column;

enum { SINGLE = -1 }; /* as a note's count: one item, which is no list */

/* A key of a JSON object, and its value. */
typedef struct note {
    column values;
    int64_t count;
} note;

/* Rows of a matrix, of columns, or of a matrix and then further columns. */
typedef struct report {
    int64_t rows;
    const char *matrix_name; /* its key in JSON */
    const nf_array *matrix;  /* C-contiguous, with 0 to 2 dimensions (.npy: 3); or NULL */
    const char *const *matrix_headings; /* or NULL */
    column *columns;
    int64_t column_count;
    bool continues;      /* an earlier report, so it has no header */
    bool quotes_numbers; /* among the headings, which could else pass for a row */
    const note *notes;   /* further keys in JSON; in the other formats, a last line */
    int note_count;
} report;

/* With its dot; NULL if there is none, or no path. */
const char *extension_of(const char *path);

/* By the extension. `flag` names the option in the error. */
format choose_format(const char *flag, const char *path);

void write_report(sink *out, format form, const report *result);

/* The same to a sink that is open, and stays so. */
void write_rows(sink *out, format form, const report *result);

/* The writers. */
void write_delimited(sink *out, char separator, const report *result);
void write_json(sink *out, const report *result);
void write_note_line(sink *out, const report *result);
void write_npy(sink *out, const report *result);
void write_parquet(sink *out, const report *result);
void write_npy_header(sink *out, int32_t dtype, int ndim, const int64_t *shape);

/* Fails unless Parquet can be written. */
void check_parquet(const char *flag);

/* Whether the cell is one finite number. */
bool is_number(const char *cell);

/* The text without the ' that delimited output puts before a formula. */
const char *without_formula_guard(const char *text);

static inline int64_t item_of(const column *source, int64_t row) {
    return source->pick ? source->pick[row] : source->stride ? row * source->stride : row;
}

static inline int64_t matrix_width(const report *result) {
    return !result->matrix ? 0 : result->matrix->ndim == 2 ? result->matrix->shape[1] : 1;
}

/* Shows the progress of a long write to a file. False once writing has failed. */
bool keep_writing(const sink *out, int64_t row, const report *result);

#endif
