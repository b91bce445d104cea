/* The passes of PCA over one chunk of a table. */
#include "distributed/steps.h"
#include "jobs/pca/pca.h"

enum { CHUNK, SHIFT, FACTOR, LOW, TRANSPOSES, WEIGHTS = TRANSPOSES };

typedef struct chunk {
    nf_matrix table, low_part;
    const nf_matrix *low;
} chunk;

static nf_status share_vector(nf_context *context, const nf_array *vector, void *address) {
    return vector ? nf_share(context, vector->data, vector->shape[0], address) : NF_OK;
}

static nf_status open_chunk(nf_context *context, const nf_array *const *arrays,
                            double flops_per_value, chunk *it) {
    const int64_t n = arrays[CHUNK]->shape[0], d = arrays[CHUNK]->shape[1];
    NF_TRY(nf_linalg_choose_device(context, arrays, 1, 1,
                                   (nf_linalg_work){.flops = (double)(n * d) * flops_per_value}));
    it->table = nf_matrix_of(arrays[CHUNK]);
    it->low_part = nf_dense(NULL, NF_FLOAT64, context->device, n, d);
    it->low_part.row_step = 0;
    it->low = arrays[LOW] ? &it->low_part : NULL;
    NF_TRY(share_vector(context, arrays[SHIFT], &it->table.shift));
    NF_TRY(share_vector(context, arrays[FACTOR], &it->table.factor));
    NF_TRY(share_vector(context, arrays[LOW], &it->low_part.data));
    if (!arrays[TRANSPOSES]) return NF_OK;
    it->table = nf_transposed(it->table);
    it->low_part = nf_transposed(it->low_part);
    return NF_OK;
}

static nf_status report(nf_context *context, nf_matrix sum, nf_result *result) {
    double *values;
    NF_TRY(nf_matrix_read(context, sum, &values));
    return nf_result_copy_array(context, result, "sum",
                                nf_array_2d(values, NF_FLOAT64, sum.rows, sum.columns));
}

nf_status nf_step_tally(nf_context *context, const nf_array *const *arrays, nf_result *result) {
    chunk it;
    nf_source source;
    nf_stats *tallies;
    NF_TRY(nf_source_of_table(context, "X", arrays[CHUNK], &source));
    NF_TRY(open_chunk(context, arrays, 1, &it));
    NF_TRY(nf_table_stats(context, it.table, &tallies));
    bool finite = true;
    for (int64_t at = 0; at < it.table.columns; at++) finite &= isfinite(tallies[at].sum) != 0;
    if (!finite) NF_TRY(nf_source_check_values(context, &source));
    return nf_result_copy_array(
        context, result, "sum",
        nf_array_2d(tallies, NF_FLOAT64, it.table.columns, NF_STATS_FIELDS));
}

static nf_status square(nf_context *context, const nf_array *const *arrays, nf_square_pass *pass,
                        nf_result *result) {
    const int64_t size = arrays[CHUNK]->shape[arrays[TRANSPOSES] ? 0 : 1];
    chunk it;
    nf_matrix sum;
    NF_TRY(open_chunk(context, arrays, (double)size, &it));
    NF_TRY(nf_matrix_new(context, size, size, "the covariance", &sum));
    NF_TRY(pass(context, it.table, it.low, sum));
    return report(context, sum, result);
}

nf_status nf_step_gram(nf_context *context, const nf_array *const *arrays, nf_result *result) {
    return square(context, arrays, nf_table_gram, result);
}

nf_status nf_step_triangle(nf_context *context, const nf_array *const *arrays, nf_result *result) {
    return square(context, arrays, nf_table_tsqr, result);
}

nf_status nf_step_combine(nf_context *context, const nf_array *const *arrays, nf_result *result) {
    chunk it;
    nf_matrix weights, sums;
    NF_TRY(open_chunk(context, arrays, 2 * (double)arrays[WEIGHTS]->shape[0], &it));
    NF_TRY(nf_matrix_import(context, nf_matrix_of(arrays[WEIGHTS]), &weights));
    NF_TRY(nf_matrix_new(context, weights.rows, it.table.rows, "the components", &sums));
    NF_TRY(nf_table_combine(context, it.table, it.low, weights, sums));
    return report(context, sums, result);
}
