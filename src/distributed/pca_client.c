/* nf_remote_pca. The table's `data` is its nf_remote, and each pass is a question that comes with
 * the shift, the factor and the low parts of the columns. Squares are of the shorter side. */
#include "core/device.h"
#include "distributed/shared.h"
#include "jobs/pca/pca.h"

static const nf_numbers NOTHING = {NULL, 0};

static nf_status ask(nf_matrix table, const char *question, const nf_matrix *low, nf_numbers more,
                     void *answer, int64_t count) {
    const nf_remote *remote = (const void *)table.data;
    const int64_t d = remote->shape.shape[1];
    return NF_ASK(remote, question, answer, count, {table.shift, d}, {table.factor, d},
                  {low ? (const void *)low->data : NULL, d}, more);
}

static nf_status first_row(nf_context *context, nf_matrix table, double **values) {
    NF_TRY(nf_doubles(context, table.columns, values));
    return ask(table, "first_row", NULL, NOTHING, *values, table.columns);
}

static nf_status column_stats(nf_context *context, nf_matrix table, nf_stats **moments) {
    NF_TRY(nf_alloc(context, NF_CPU, table.columns, sizeof **moments, "column sums", moments));
    return ask(table, "moments", NULL, NOTHING, *moments, table.columns * NF_STATS_FIELDS);
}

static nf_status gram(nf_context *context, nf_matrix table, const nf_matrix *low, nf_matrix sum) {
    (void)context;
    return ask(table, "gram", low, NOTHING, sum.data, sum.rows * sum.columns);
}

static nf_status triangle(nf_context *context, nf_matrix table, const nf_matrix *low, nf_matrix R) {
    (void)context;
    return ask(table, "triangle", low, NOTHING, R.data, R.rows * R.columns);
}

static nf_status combine(nf_context *context, nf_matrix table, const nf_matrix *low,
                         nf_matrix weights, nf_matrix sums) {
    double *values;
    NF_TRY(nf_matrix_read(context, weights, &values));
    return ask(table, "combine", low, (nf_numbers){values, weights.rows * weights.columns},
               sums.data, sums.rows * sums.columns);
}

nf_status nf_remote_pca(nf_context *context, const nf_remote *X, const nf_pca_options *options,
                        nf_result **result) {
    static const nf_table_passes passes = {first_row, column_stats, gram, triangle, combine, true};
    nf_remote remote = *X;
    nf_array table = X->shape;
    table.data = &remote;
    NF_TRY(nf_result_call_begin(context, result));
    return nf_result_call_end(context, result,
                              nf_analyse(context, &table, &passes, options, *result));
}
