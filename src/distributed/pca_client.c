/* nf_remote_pca: the usual driver, whose passes over the table are requests to the workers. */
#include "core/device.h"
#include "distributed/shared.h"
#include "jobs/pca/pca.h"

/* It takes the place of the table's values. */
typedef struct remote_table {
    const nf_remote_pca_ops *ops;
    void *user;
    int64_t columns;
} remote_table;

#define REMOTE(table) ((const remote_table *)(table).data)
#define REQUEST(table, operation, ...)                                                             \
    REMOTE(table)->ops->operation(REMOTE(table)->user, __VA_ARGS__)

static nf_centering centering_of(nf_matrix table, const nf_matrix *low) {
    const int64_t d = REMOTE(table)->columns;
    return (nf_centering){nf_vector_of(table.shift, d), nf_vector_of(table.factor, d),
                          nf_vector_of(low ? (const void *)low->data : NULL, d)};
}

static nf_array array_of(nf_matrix dense) {
    return nf_array_2d(dense.data, NF_FLOAT64, dense.rows, dense.columns);
}

static nf_status first_row(nf_context *context, nf_matrix table, double **values) {
    NF_TRY(nf_doubles(context, table.columns, values));
    return REQUEST(table, first_row, nf_vector_of(*values, table.columns));
}

static nf_status column_stats(nf_context *context, nf_matrix table, nf_stats **moments) {
    NF_TRY(nf_alloc(context, NF_CPU, table.columns, sizeof **moments, "column sums", moments));
    return REQUEST(table, moments, centering_of(table, NULL),
                   nf_array_2d(*moments, NF_FLOAT64, table.columns, NF_STATS_FIELDS));
}

static nf_status gram(nf_context *context, nf_matrix table, const nf_matrix *low, nf_matrix sum) {
    (void)context;
    return REQUEST(table, gram, centering_of(table, low), array_of(sum));
}

static nf_status triangle(nf_context *context, nf_matrix table, const nf_matrix *low, nf_matrix R) {
    (void)context;
    return REQUEST(table, triangle, centering_of(table, low), array_of(R));
}

static nf_status combine(nf_context *context, nf_matrix table, const nf_matrix *low,
                         nf_matrix weights, nf_matrix sums) {
    double *values;
    NF_TRY(nf_matrix_read(context, weights, &values));
    return REQUEST(table, combine, centering_of(table, low),
                   nf_array_2d(values, NF_FLOAT64, weights.rows, weights.columns), array_of(sums));
}

nf_status nf_remote_pca(nf_context *context, const nf_array *X, const nf_remote_pca_ops *ops,
                        void *user, const nf_pca_options *options, nf_result **result) {
    static const nf_table_passes passes = {first_row, column_stats, gram, triangle, combine, true};
    nf_array table = *X;
    table.data = &(remote_table){ops, user, X->shape[1]};
    NF_TRY(nf_result_call_begin(context, result));
    return nf_result_call_end(context, result,
                              nf_analyse(context, &table, &passes, options, *result));
}
