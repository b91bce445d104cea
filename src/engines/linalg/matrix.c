#include "engines/linalg/matrix.h"

#include <stdlib.h>

#include "engines/linalg/ops.h"

nf_matrix nf_dense(const void *data, nf_dtype dtype, nf_device device, int64_t rows,
                   int64_t columns) {
    const int64_t size = (int64_t)nf_dtype_size((int32_t)dtype);
    return (nf_matrix){.data = (char *)data,
                       .rows = rows,
                       .columns = columns,
                       .row_step = columns * size,
                       .column_step = size,
                       .dtype = dtype,
                       .device = device};
}

nf_matrix nf_matrix_of(const nf_array *array) {
    const int last = array->ndim - 1;
    nf_matrix matrix = nf_dense(array->data, (nf_dtype)array->dtype, (nf_device)array->device,
                                last ? array->shape[0] : 1, array->shape[last]);
    /* The stride of an axis of length 1 may be anything. */
    if (matrix.rows > 1) matrix.row_step = array->strides[0];
    if (matrix.columns > 1) matrix.column_step = array->strides[last];
    return matrix;
}

static nf_status new_dense(nf_context *context, nf_dtype dtype, nf_device device, int64_t rows,
                           int64_t columns, const char *what, nf_matrix *matrix) {
    *matrix = nf_dense(NULL, dtype, device, rows, columns);
    return nf_alloc(context, device, rows, (size_t)matrix->row_step, what, &matrix->data);
}

nf_status nf_matrix_new(nf_context *context, int64_t rows, int64_t columns, const char *what,
                        nf_matrix *matrix) {
    return new_dense(context, NF_FLOAT64, context->device, rows, columns, what, matrix);
}

nf_status nf_matrix_clear(nf_context *context, nf_matrix contiguous) {
    const double zero = 0;
    return nf_fill(context, contiguous.device, contiguous.data,
                   contiguous.rows * contiguous.columns, &zero, sizeof zero);
}

static nf_status run_transfer(nf_context *context, nf_transfer transfer) {
    if (transfer.to.rows == 0 || transfer.to.columns == 0) return NF_OK;
    return nf_linalg_on(context, transfer.to.device)->transfer(context, &transfer);
}

nf_status nf_matrix_copy(nf_context *context, nf_matrix to, double alpha, nf_matrix from) {
    return run_transfer(context, (nf_transfer){.to = to, .from = from, .alpha = alpha});
}

nf_status nf_matrix_add(nf_context *context, nf_matrix to, double alpha, nf_matrix from) {
    return run_transfer(context,
                        (nf_transfer){.to = to, .from = from, .alpha = alpha, .adds = true});
}

nf_status nf_matrix_square(nf_context *context, nf_matrix to, double alpha, nf_matrix from) {
    return run_transfer(context,
                        (nf_transfer){.to = to, .from = from, .alpha = alpha, .squares = true});
}

nf_status nf_matrix_gather(nf_context *context, nf_matrix to, nf_matrix from, const int64_t *rows,
                           const int64_t *columns) {
    const nf_scope scope = nf_scope_open(context);
    nf_transfer transfer = {.to = to, .from = from, .alpha = 1};
    if (rows) NF_TRY(nf_share(context, rows, to.rows, &transfer.row_order));
    if (columns) NF_TRY(nf_share(context, columns, to.columns, &transfer.column_order));
    NF_TRY(run_transfer(context, transfer));
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_matrix_symmetrize(nf_context *context, nf_matrix to, nf_matrix from) {
    NF_TRY(nf_matrix_copy(context, to, 0.5, from));
    return nf_matrix_add(context, to, 0.5, nf_transposed(from));
}

static bool is_contiguous(nf_matrix matrix) {
    const int64_t size = (int64_t)nf_dtype_size((int32_t)matrix.dtype);
    return (matrix.columns == 1 || matrix.column_step == size) &&
           (matrix.rows == 1 || matrix.row_step == matrix.columns * size);
}

static nf_status copy_bytes(nf_context *context, nf_matrix to, nf_matrix from) {
    return nf_copy(context, to.device, to.data, from.device, from.data,
                   to.rows * to.columns * (int64_t)nf_dtype_size((int32_t)to.dtype));
}

nf_status nf_matrix_export(nf_context *context, nf_matrix to, nf_matrix from) {
    enum { PIECE_ENTRIES = 1 << 22 };
    if (to.device == from.device) return nf_matrix_copy(context, to, 1, from);
    if (is_contiguous(from) && from.dtype == to.dtype && !from.shift && !from.factor)
        return copy_bytes(context, to, from);
    const int64_t step = nf_min(to.rows, nf_max(1, PIECE_ENTRIES / to.columns));
    const nf_scope scope = nf_scope_open(context);
    nf_matrix piece;
    NF_TRY(new_dense(context, to.dtype, from.device, step, to.columns, "a transfer", &piece));
    for (int64_t first = 0; first < to.rows; first += step) {
        piece.rows = nf_min(step, to.rows - first);
        NF_TRY(nf_matrix_copy(context, piece, 1, nf_rows(from, first, piece.rows)));
        NF_TRY(copy_bytes(context, nf_rows(to, first, piece.rows), piece));
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

/* Copies what is stored, in its own orientation. The shift and factor stay with the view. */
static nf_status relocate(nf_context *context, nf_matrix from, nf_dtype dtype, nf_device device,
                          nf_matrix *there) {
    const bool transposed = !nf_is_row_major(&from);
    nf_matrix stored = transposed ? nf_transposed(from) : from, copy;
    stored.shift = stored.factor = NULL;
    if (!is_contiguous(stored)) dtype = nf_working_type((int32_t)dtype);
    NF_TRY(new_dense(context, dtype, device, stored.rows, stored.columns, "the input", &copy));
    NF_TRY(nf_matrix_export(context, copy, stored));
    *there = transposed ? nf_transposed(copy) : copy;
    there->shift = from.shift;
    there->factor = from.factor;
    there->by_row = from.by_row;
    return NF_OK;
}

nf_status nf_matrix_fetch(nf_context *context, nf_matrix from, nf_device device, nf_matrix *there) {
    *there = from;
    return from.device == device ? NF_OK : relocate(context, from, from.dtype, device, there);
}

nf_status nf_matrix_import(nf_context *context, nf_matrix from, nf_matrix *here) {
    NF_TRY(nf_matrix_fetch(context, from, context->device, here));
    if (here->device == NF_CPU || nf_is_real(here->dtype)) return NF_OK;
    return relocate(context, *here, NF_FLOAT64, here->device, here);
}

nf_status nf_matrix_read(nf_context *context, nf_matrix from, double **values) {
    NF_TRY(nf_doubles(context, from.rows * from.columns, values));
    return nf_matrix_export(context, nf_dense(*values, NF_FLOAT64, NF_CPU, from.rows, from.columns),
                            from);
}

nf_status nf_share(nf_context *context, const void *items, int64_t count, void *address) {
    nf_matrix there;
    NF_TRY(nf_matrix_fetch(context, nf_dense(items, NF_INT64, NF_CPU, 1, count), context->device,
                           &there));
    memcpy(address, &there.data, sizeof there.data);
    return NF_OK;
}

double nf_unit_for(double magnitude) {
    enum { NEAR_ENOUGH = 30, MOST_DOUBLINGS = 1020 };
    if (magnitude == 0 || abs(ilogb(magnitude)) <= NEAR_ENOUGH) return 1;
    return ldexp(1, (int)nf_max(-MOST_DOUBLINGS, nf_min(-ilogb(magnitude), MOST_DOUBLINGS)));
}

nf_status nf_constants(nf_context *context, int64_t count, double value, const double **copies) {
    double *filled;
    NF_TRY(nf_alloc(context, context->device, count, sizeof *filled, "working values", &filled));
    *copies = filled;
    return nf_fill(context, context->device, filled, count, &value, sizeof value);
}

nf_status nf_matrix_rescale(nf_context *context, nf_matrix *matrix, double unit) {
    if (unit == 1) return NF_OK;
    return nf_constants(context, matrix->by_row ? matrix->rows : matrix->columns, unit,
                        &matrix->factor);
}

static nf_status run_product(nf_context *context, nf_product product) {
    if (product.to.rows == 0 || product.to.columns == 0) return NF_OK;
    return nf_linalg(context)->multiply(context, &product);
}

nf_status nf_multiply(nf_context *context, nf_matrix to, nf_matrix left, nf_matrix right) {
    return run_product(context, (nf_product){to, left, right, 1, false, false, false});
}

nf_status nf_multiply_add(nf_context *context, nf_matrix to, double alpha, nf_matrix left,
                          nf_matrix right) {
    return run_product(context, (nf_product){to, left, right, alpha, true, false, false});
}

nf_status nf_gram(nf_context *context, nf_matrix to, nf_matrix of) {
    return run_product(context, (nf_product){to, nf_transposed(of), of, 1, false, true, false});
}

nf_status nf_gram_add(nf_context *context, nf_matrix to, double alpha, nf_matrix of) {
    return run_product(context, (nf_product){to, nf_transposed(of), of, alpha, true, true, false});
}

bool nf_sums_in_single(const nf_context *context, const nf_matrix *of) {
    return context->device == NF_CPU && of->device == NF_CPU && of->dtype == NF_FLOAT32 &&
           of->column_step == sizeof(float) && !of->by_row;
}

nf_status nf_gram_add_single(nf_context *context, nf_matrix to, nf_matrix of) {
    return run_product(context, (nf_product){to, nf_transposed(of), of, 1, true, true, true});
}

nf_status nf_multiply_single(nf_context *context, nf_matrix to, nf_matrix left, nf_matrix right) {
    return run_product(context, (nf_product){to, left, right, 1, false, false, true});
}

nf_status nf_column_stats(nf_context *context, nf_matrix matrix, nf_stats **stats) {
    NF_TRY(nf_alloc(context, NF_CPU, matrix.columns, sizeof **stats, "column sums", stats));
    return nf_linalg(context)->column_stats(context, &matrix, *stats);
}

nf_status nf_longest_column(nf_context *context, nf_matrix matrix, double *norm) {
    const nf_scope scope = nf_scope_open(context);
    nf_stats *stats;
    NF_TRY(nf_column_stats(context, matrix, &stats));
    double most = 0;
    for (int64_t at = 0; at < matrix.columns && !isnan(most); at++)
        if (!(stats[at].squares <= most)) most = stats[at].squares;
    *norm = sqrt(most);
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_doubles(nf_context *context, int64_t count, double **values) {
    return nf_alloc(context, NF_CPU, count, sizeof **values, "working values", values);
}

static int compare_descending(const void *one, const void *other, void *keys) {
    const int64_t a = *(const int64_t *)one, b = *(const int64_t *)other;
    const double *values = keys;
    if (values[a] != values[b]) return values[a] > values[b] ? -1 : 1;
    return (a > b) - (a < b);
}

nf_status nf_order_descending(nf_context *context, const double *values, int64_t count,
                              int64_t **order) {
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof **order, "sorting", order));
    for (int64_t at = 0; at < count; at++) (*order)[at] = at;
    qsort_r(*order, (size_t)count, sizeof **order, compare_descending, (void *)values);
    return NF_OK;
}
