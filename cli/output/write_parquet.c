/* Parquet, by the converter. It gets each column as a line with its type, and then its heading and
 * its cells, each after a line with their size in bytes. Texts end in a zero byte. */
#include <inttypes.h>
#include <string.h>

#include "convert.h"
#include "output/report.h"
#include "output/terminal.h"

static void put_column(FILE *to, const column *source, int64_t rows) {
    const char *const *texts = source->items;
    const size_t size = source->dtype == TEXTS ? 0 : nf_dtype_size(source->dtype);
    size_t bytes = (size_t)rows * size;
    for (int64_t row = 0; size == 0 && row < rows; row++)
        bytes += strlen(texts[item_of(source, row)]) + 1;
    const char *type = source->dtype == TEXTS        ? "text"
                       : source->dtype == NF_INT64   ? "int64"
                       : source->dtype == NF_FLOAT32 ? "float32"
                                                     : "float64";
    (void)fprintf(to, "%s\n%zu\n%s%zu\n", type, strlen(source->heading), source->heading, bytes);
    for (int64_t row = 0; row < rows; row++) {
        const int64_t at = item_of(source, row);
        const char *cell = size ? (const char *)source->items + (size_t)at * size : texts[at];
        (void)fwrite_unlocked(cell, size ? size : strlen(cell) + 1, 1, to);
    }
}

void check_parquet(const char *flag) {
    if (!can_convert())
        fail_usage("--%s: only the command of `pip install 'nearfar[parquet]'` writes Parquet",
                   flag);
    (void)fclose(converted_to_parquet(temporary_file()));
}

void write_parquet(sink *out, const report *result) {
    FILE *columns = temporary_file();
    const nf_array *matrix = result->matrix;
    for (int64_t at = 0, width = matrix_width(result); at < width; at++) {
        char number[24];
        (void)snprintf(number, sizeof number, "%" PRId64, at);
        const char *heading = result->matrix_headings ? result->matrix_headings[at]
                              : matrix->ndim < 2      ? result->matrix_name
                                                      : number;
        const char *first = (const char *)matrix->data + (size_t)at * nf_dtype_size(matrix->dtype);
        put_column(columns, &(column){heading, matrix->dtype, first, NULL, width}, result->rows);
    }
    for (int64_t at = 0; at < result->column_count; at++)
        put_column(columns, &result->columns[at], result->rows);
    copy_temporary_file(converted_to_parquet(columns), out);
}
