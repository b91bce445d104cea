/* Views of matrices on either device, and the plain operations on them. */
#ifndef NF_ENGINES_LINALG_MATRIX_H
#define NF_ENGINES_LINALG_MATRIX_H

#include "core/array.h"
#include "core/memory.h"

NF_BEGIN_C

/* An entry reads as (stored - shift[column]) * factor[column], so a table is centred and scaled
 * on its way into a product. Writing adds the shift, and takes no factor. */
typedef struct nf_matrix {
    char *data;
    int64_t rows, columns;
    int64_t row_step, column_step; /* bytes */
    const double *shift, *factor;  /* on the device that computes; each may be NULL */
    nf_dtype dtype;
    nf_device device;
    bool by_row; /* shift and factor go by row instead */
} nf_matrix;

NF_INLINE char *nf_matrix_at(const nf_matrix *matrix, int64_t row, int64_t column) {
    return matrix->data + row * matrix->row_step + column * matrix->column_step;
}

/* Of a float64 matrix whose rows are contiguous. */
NF_INLINE double *nf_matrix_row(const nf_matrix *matrix, int64_t row) {
    return (double *)nf_matrix_at(matrix, row, 0);
}

/* What `stored` reads as, in the row or column `place`. */
NF_INLINE double nf_matrix_adjust(const nf_matrix *matrix, double stored, int64_t place) {
    if (matrix->shift) stored -= matrix->shift[place];
    return matrix->factor ? stored * matrix->factor[place] : stored;
}

NF_INLINE double nf_matrix_get(const nf_matrix *matrix, int64_t row, int64_t column) {
    return nf_matrix_adjust(matrix, nf_element(nf_matrix_at(matrix, row, column), matrix->dtype),
                            matrix->by_row ? row : column);
}

/* Writes an entry of a matrix of reals, or adds to it. Adding 0 turns -0 into 0. */
NF_INLINE void nf_matrix_set(const nf_matrix *matrix, int64_t row, int64_t column, double value,
                             bool adds) {
    char *at = nf_matrix_at(matrix, row, column);
    if (matrix->shift) value += matrix->shift[matrix->by_row ? row : column];
    nf_set_real(at, matrix->dtype, 0, value + (adds ? nf_get_real(at, matrix->dtype, 0) : 0));
}

NF_INLINE nf_matrix nf_transposed(nf_matrix matrix) {
    nf_matrix transposed = matrix;
    transposed.rows = matrix.columns;
    transposed.columns = matrix.rows;
    transposed.row_step = matrix.column_step;
    transposed.column_step = matrix.row_step;
    transposed.by_row = !matrix.by_row;
    return transposed;
}

NF_INLINE nf_matrix nf_part(nf_matrix matrix, int64_t row, int64_t rows, int64_t column,
                            int64_t columns) {
    matrix.data = nf_matrix_at(&matrix, row, column);
    matrix.rows = rows;
    matrix.columns = columns;
    if (matrix.shift) matrix.shift += matrix.by_row ? row : column;
    if (matrix.factor) matrix.factor += matrix.by_row ? row : column;
    return matrix;
}

NF_INLINE nf_matrix nf_rows(nf_matrix matrix, int64_t first, int64_t count) {
    return nf_part(matrix, first, count, 0, matrix.columns);
}

/* As one row. */
NF_INLINE nf_matrix nf_diagonal(nf_matrix matrix) {
    matrix.columns = nf_min(matrix.rows, matrix.columns);
    matrix.rows = 1;
    matrix.column_step += matrix.row_step;
    return matrix;
}

NF_INLINE bool nf_is_real(nf_dtype dtype) {
    return dtype == NF_FLOAT32 || dtype == NF_FLOAT64;
}

NF_INLINE nf_dtype nf_working_type(int32_t dtype) {
    return dtype == NF_FLOAT32 ? NF_FLOAT32 : NF_FLOAT64;
}

/* Whether neighbours in a row lie at least as close as those in a column. */
NF_INLINE bool nf_is_row_major(const nf_matrix *matrix) {
    const int64_t down = matrix->row_step, across = matrix->column_step;
    return nf_max(across, -across) <= nf_max(down, -down);
}

/* One column's statistics. NaN or infinity in it shows in `sum`. */
typedef struct nf_stats {
    double sum, squares, largest; /* the last is a size */
} nf_stats;

NF_INLINE nf_stats nf_stats_of(double value) {
    const nf_stats one = {value, value * value, fabs(value)};
    return one;
}

NF_INLINE void nf_stats_merge(nf_stats *stats, nf_stats more) {
    stats->sum += more.sum;
    stats->squares += more.squares;
    if (more.largest > stats->largest) stats->largest = more.largest;
}

/* ---- Making views. New memory belongs to the current scope. ---- */

nf_matrix nf_dense(const void *data, nf_dtype dtype, nf_device device, int64_t rows,
                   int64_t columns);

/* A 1-dimensional array becomes one row. */
nf_matrix nf_matrix_of(const nf_array *array);

/* Contiguous float64, on the device that computes. */
nf_status nf_matrix_new(nf_context *context, int64_t rows, int64_t columns, const char *what,
                        nf_matrix *matrix);
nf_status nf_matrix_clear(nf_context *context, nf_matrix contiguous);

/* The matrix on `device`, copied only if it lies elsewhere. */
nf_status nf_matrix_fetch(nf_context *context, nf_matrix from, nf_device device, nf_matrix *there);

/* The same for the device that computes, and in a type that its products take. */
nf_status nf_matrix_import(nf_context *context, nf_matrix from, nf_matrix *here);

/* The entries as contiguous doubles on the host. */
nf_status nf_matrix_read(nf_context *context, nf_matrix from, double **values);

/* Sets the pointer at `address` to `count` items of 8 bytes on the device that computes. On the
 * CPU they are `items` themselves. */
nf_status nf_share(nf_context *context, const void *items, int64_t count, void *address);

/* `count` times `value`, on the device that computes. */
nf_status nf_constants(nf_context *context, int64_t count, double value, const double **copies);

/* Squares must neither overflow nor vanish. The first gives the power of two that brings entries
 * of up to `magnitude` near 1, or 1 if they are near enough; the second makes it the factor. */
double nf_unit_for(double magnitude);
nf_status nf_matrix_rescale(nf_context *context, nf_matrix *matrix, double unit);

/* ---- Operations, on the device that computes ---- */

nf_status nf_matrix_copy(nf_context *context, nf_matrix to, double alpha, nf_matrix from);
nf_status nf_matrix_add(nf_context *context, nf_matrix to, double alpha, nf_matrix from);

/* to[i][j] = alpha from[i][j]^2. The two may be one. */
nf_status nf_matrix_square(nf_context *context, nf_matrix to, double alpha, nf_matrix from);

/* to[i][j] = from[rows[i]][columns[j]]. The lists are on the host; NULL keeps the order. */
nf_status nf_matrix_gather(nf_context *context, nf_matrix to, nf_matrix from, const int64_t *rows,
                           const int64_t *columns);

/* Copies into a contiguous matrix of reals on either device. */
nf_status nf_matrix_export(nf_context *context, nf_matrix to, nf_matrix from);

/* to = (from + from^T) / 2 */
nf_status nf_matrix_symmetrize(nf_context *context, nf_matrix to, nf_matrix from);

nf_status nf_multiply(nf_context *context, nf_matrix to, nf_matrix left, nf_matrix right);
nf_status nf_multiply_add(nf_context *context, nf_matrix to, double alpha, nf_matrix left,
                          nf_matrix right);

/* SYRK: to = of^T of, and to += alpha of^T of */
nf_status nf_gram(nf_context *context, nf_matrix to, nf_matrix of);
nf_status nf_gram_add(nf_context *context, nf_matrix to, double alpha, nf_matrix of);

/* The same at twice the speed, for a matrix that the first allows: runs of 128 terms are summed in
 * float32, and those sums in float64. */
bool nf_sums_in_single(const nf_context *context, const nf_matrix *of);
nf_status nf_gram_add_single(nf_context *context, nf_matrix to, nf_matrix of);

/* Likewise. `left` may also be the transpose of such a matrix. */
nf_status nf_multiply_single(nf_context *context, nf_matrix to, nf_matrix left, nf_matrix right);

/* Each column's statistics, on the host. */
nf_status nf_column_stats(nf_context *context, nf_matrix matrix, nf_stats **stats);

/* The greatest Euclidean norm of a column; NaN if there is one. */
nf_status nf_longest_column(nf_context *context, nf_matrix matrix, double *norm);

/* ---- On the host ---- */

nf_status nf_doubles(nf_context *context, int64_t count, double **values);

/* The indices of `values` from the largest down; equal ones keep their order. */
nf_status nf_order_descending(nf_context *context, const double *values, int64_t count,
                              int64_t **order);

static inline void nf_reverse(double *values, int64_t count) {
    for (int64_t low = 0, high = count - 1; low < high; low++, high--) {
        const double kept = values[low];
        values[low] = values[high];
        values[high] = kept;
    }
}

static inline nf_matrix nf_upside_down(nf_matrix matrix) {
    matrix.data = nf_matrix_at(&matrix, matrix.rows - 1, 0);
    matrix.row_step = -matrix.row_step;
    return matrix;
}

NF_END_C

#endif
