/* NumPy's .npy: the matrix alone, or else the columns of numbers as one array. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "report.h"

void write_npy_header(sink *out, int32_t dtype, int ndim, const int64_t *shape) {
    /* Version 1.0, padded so that the values start at 128. */
    enum { TEXT_SIZE = 118 };
    static const char start[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, TEXT_SIZE, 0};
    char sizes[48] = "", text[TEXT_SIZE + 1];
    if (ndim == 1) (void)snprintf(sizes, sizeof sizes, "%" PRId64 ",", shape[0]);
    if (ndim == 2) (void)snprintf(sizes, sizeof sizes, "%" PRId64 ", %" PRId64, shape[0], shape[1]);
    const int length =
        snprintf(text, sizeof text, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (%s), }",
                 __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>',
                 dtype == NF_INT64 ? 'i' : 'f', dtype == NF_FLOAT32 ? 4 : 8, sizes);
    memset(text + length, ' ', (size_t)(TEXT_SIZE - length));
    text[TEXT_SIZE - 1] = '\n';
    sink_write(out, start, sizeof start);
    sink_write(out, text, TEXT_SIZE);
}

static void put_columns(sink *out, const report *result) {
    const column *end = result->columns + result->column_count;
    int64_t shape[] = {result->rows, 0};
    bool whole = true;
    for (const column *source = result->columns; source < end; source++) {
        shape[1] += source->dtype != TEXTS;
        whole &= source->dtype == TEXTS || source->dtype == NF_INT64;
    }
    write_npy_header(out, whole ? NF_INT64 : NF_FLOAT64, 2, shape);
    for (int64_t row = 0; keep_writing(out, row, result); row++) {
        for (const column *source = result->columns; source < end; source++) {
            if (source->dtype == TEXTS) continue;
            const int64_t at = item_of(source, row), *wholes = source->items;
            const double real = source->dtype == NF_INT64
                                    ? (double)wholes[at]
                                    : real_at(source->items, source->dtype, at);
            sink_write(out, whole ? (const void *)&wholes[at] : &real, sizeof real);
        }
    }
}

void write_npy(sink *out, const report *result) {
    const nf_array *matrix = result->matrix;
    if (!matrix) {
        put_columns(out, result);
        return;
    }
    write_npy_header(out, matrix->dtype, matrix->ndim, matrix->shape);
    sink_write(out, matrix->data,
               (size_t)(result->rows * matrix_width(result)) * nf_dtype_size(matrix->dtype));
}
