/* The passes of PCA over one chunk of a table. */
#include "distributed/shared.h"
#include "jobs/pca/pca.h"

typedef struct opened_chunk {
    nf_matrix table, low_part;
    const nf_matrix *low;
} opened_chunk;

static nf_status share_vector(nf_context *context, const nf_array *vector, void *address) {
    return vector ? nf_share(context, vector->data, vector->shape[0], address) : NF_OK;
}

static nf_status open_chunk(nf_context *context, const nf_pca_chunk *chunk, double flops_per_value,
                            opened_chunk *opened) {
    const int64_t n = chunk->values->shape[0], d = chunk->values->shape[1];
    NF_TRY(nf_linalg_choose_device(context, &chunk->values, 1, 1,
                                   (nf_linalg_work){.flops = (double)(n * d) * flops_per_value}));
    opened->table = nf_matrix_of(chunk->values);
    opened->low_part = nf_dense(NULL, NF_FLOAT64, context->device, n, d);
    opened->low_part.row_step = 0;
    opened->low = chunk->low ? &opened->low_part : NULL;
    NF_TRY(share_vector(context, chunk->shift, &opened->table.shift));
    NF_TRY(share_vector(context, chunk->factor, &opened->table.factor));
    NF_TRY(share_vector(context, chunk->low, &opened->low_part.data));
    if (!chunk->is_transposed) return NF_OK;
    opened->table = nf_transposed(opened->table);
    opened->low_part = nf_transposed(opened->low_part);
    return NF_OK;
}

static nf_status report(nf_context *context, nf_matrix sum, nf_result *result) {
    double *values;
    NF_TRY(nf_matrix_read(context, sum, &values));
    return nf_result_copy_array(context, result, "sum",
                                nf_array_2d(values, NF_FLOAT64, sum.rows, sum.columns));
}

static nf_status sum_columns(nf_context *context, const nf_pca_chunk *chunk, nf_result *result) {
    opened_chunk opened;
    nf_source source;
    nf_stats *moments;
    NF_TRY(nf_source_of_table(context, NF_NAME("X"), chunk->values, &source));
    NF_TRY(open_chunk(context, chunk, 1, &opened));
    NF_TRY(nf_table_stats(context, opened.table, &moments));
    bool finite = true;
    for (int64_t at = 0; at < opened.table.columns; at++) finite &= isfinite(moments[at].sum) != 0;
    if (!finite) NF_TRY(nf_source_check_values(context, &source));
    return nf_result_copy_array(
        context, result, "sum",
        nf_array_2d(moments, NF_FLOAT64, opened.table.columns, NF_STATS_FIELDS));
}

nf_status nf_partial_moments(nf_context *context, const nf_pca_chunk *chunk, nf_result **result) {
    NF_RETURN_PARTIAL(context, result, sum_columns(context, chunk, *result));
}

static nf_status square(nf_context *context, const nf_pca_chunk *chunk, bool by_qr,
                        nf_result *result) {
    const int64_t size = chunk->values->shape[chunk->is_transposed ? 0 : 1];
    opened_chunk opened;
    nf_matrix sum;
    NF_TRY(open_chunk(context, chunk, (double)size, &opened));
    NF_TRY(nf_matrix_new(context, size, size, "the covariance", &sum));
    NF_TRY((by_qr ? nf_table_tsqr : nf_table_gram)(context, opened.table, opened.low, sum));
    return report(context, sum, result);
}

nf_status nf_partial_square(nf_context *context, const nf_pca_chunk *chunk, bool by_qr,
                            nf_result **result) {
    NF_RETURN_PARTIAL(context, result, square(context, chunk, by_qr, *result));
}

static nf_status combine_rows(nf_context *context, const nf_pca_chunk *chunk, const nf_array *given,
                              nf_result *result) {
    opened_chunk opened;
    nf_matrix weights, sums;
    NF_TRY(open_chunk(context, chunk, 2 * (double)given->shape[0], &opened));
    NF_TRY(nf_matrix_import(context, nf_matrix_of(given), &weights));
    NF_TRY(nf_matrix_new(context, weights.rows, opened.table.rows, "the components", &sums));
    NF_TRY(nf_table_combine(context, opened.table, opened.low, weights, sums));
    return report(context, sums, result);
}

nf_status nf_partial_combine(nf_context *context, const nf_pca_chunk *chunk, const nf_array *given,
                             nf_result **result) {
    NF_RETURN_PARTIAL(context, result, combine_rows(context, chunk, given, *result));
}
