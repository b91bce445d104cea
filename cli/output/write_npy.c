/* NumPy's .npy: the matrix alone, or else the columns of numbers as one array. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "output/report.h"

void write_npy_header(sink *out, int32_t dtype, int ndim, const int64_t *shape) {
    /* Version 1.0, padded so that the values start at 128. */
    enum { TEXT_SIZE = 118 };
    static const char start[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, TEXT_SIZE, 0};
    char sizes[64] = "", text[TEXT_SIZE + 1];
    for (int axis = 0; axis < ndim; axis++)
        (void)snprintf(sizes + strlen(sizes), sizeof sizes - strlen(sizes), "%s%" PRId64 "%s",
                       axis > 0 ? ", " : "", shape[axis], ndim == 1 ? "," : "");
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
    size_t size = nf_dtype_size(matrix->dtype);
    for (int axis = 0; axis < matrix->ndim; axis++) size *= (size_t)matrix->shape[axis];
    sink_write(out, matrix->data, size);
}
