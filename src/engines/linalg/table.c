/* Passes over a table in blocks of rows. Each reduction is a sum of its blocks' parts. */
#include "engines/linalg/table.h"

#include "core/progress.h"

/* Blocks depend on the shape alone, unless memory is short. */
static int64_t block_rows(nf_context *context, nf_matrix table, bool copied, int64_t spare) {
    enum { LEAST_ROWS = 2048 };
    const int64_t entries = (context->device == NF_CUDA ? 1 << 27 : 1 << 24) / (copied ? 8 : 1);
    int64_t rows = nf_min(table.rows, nf_max(LEAST_ROWS, entries / table.columns));
    if (copied) spare += table.columns;
    if (table.device != context->device) spare += table.columns;
    if (context->device == NF_CUDA && !nf_is_real(table.dtype)) spare += table.columns;
    /* Half of the room is left to the products. */
    while (rows > 1 && spare > 0 &&
           !nf_memory_fits(context, context->device,
                           2 * (double)rows * (double)spare * sizeof(double)))
        rows = nf_ceil_div(rows, 2);
    return rows;
}

nf_status nf_table_block(nf_context *context, nf_matrix table, const nf_matrix *low, int64_t first,
                         int64_t count, nf_matrix *block) {
    NF_TRY(nf_matrix_import(context, nf_rows(table, first, count), block));
    if (!low) return NF_OK;
    const nf_matrix centred = *block;
    NF_TRY(nf_matrix_new(context, count, table.columns, "a block of the table", block));
    NF_TRY(nf_matrix_copy(context, *block, 1, centred));
    return nf_matrix_add(context, *block, -1, nf_rows(*low, first, count));
}

nf_status nf_table_pass(nf_context *context, nf_matrix table, const nf_matrix *low, int64_t spare,
                        nf_block_visitor visit, void *job) {
    const int64_t step = block_rows(context, table, low != NULL, spare);
    nf_progress_start(context, table.by_row ? "columns" : "rows", (double)table.rows);
    for (int64_t first = 0; first < table.rows; first += step) {
        const nf_scope scope = nf_scope_open(context);
        nf_matrix block;
        NF_TRY(
            nf_table_block(context, table, low, first, nf_min(step, table.rows - first), &block));
        NF_TRY(visit(context, block, first, job));
        nf_scope_close(context, scope);
        NF_TRY(nf_progress_reach(context, (double)(first + block.rows)));
    }
    return NF_OK;
}

nf_status nf_table_settle(nf_context *context, nf_matrix *table, double spare_bytes) {
    if (table->device == context->device) return NF_OK;
    const double bytes =
        (double)table->rows * (double)table->columns * (double)nf_real_size(table->dtype);
    if (!nf_memory_fits(context, context->device, 1.25 * bytes + spare_bytes)) return NF_OK;
    return nf_matrix_fetch(context, *table, context->device, table);
}

static nf_status add_stats(nf_context *context, nf_matrix block, int64_t first, void *job) {
    (void)first;
    nf_stats *stats = job, *more;
    NF_TRY(nf_column_stats(context, block, &more));
    for (int64_t at = 0; at < block.columns; at++) nf_stats_merge(&stats[at], more[at]);
    return NF_OK;
}

nf_status nf_table_stats(nf_context *context, nf_matrix table, nf_stats **stats) {
    NF_TRY(nf_alloc(context, NF_CPU, table.columns, sizeof **stats, "column sums", stats));
    memset(*stats, 0, (size_t)table.columns * sizeof **stats);
    return nf_table_pass(context, table, NULL, 0, add_stats, *stats);
}

static nf_status add_gram(nf_context *context, nf_matrix block, int64_t first, void *job) {
    const nf_matrix *gram = job;
    return first == 0 ? nf_gram(context, *gram, block) : nf_gram_add(context, *gram, 1, block);
}

nf_status nf_table_gram(nf_context *context, nf_matrix table, const nf_matrix *low,
                        nf_matrix gram) {
    return nf_table_pass(context, table, low, 0, add_gram, &gram);
}

static nf_status add_single_gram(nf_context *context, nf_matrix block, int64_t first, void *job) {
    (void)first;
    return nf_gram_add_single(context, *(const nf_matrix *)job, block);
}

nf_status nf_table_gram_single(nf_context *context, nf_matrix table, nf_matrix gram) {
    NF_TRY(nf_matrix_clear(context, gram));
    return nf_table_pass(context, table, NULL, 0, add_single_gram, &gram);
}

typedef struct deflation {
    nf_matrix vectors, gram;
} deflation;

static nf_status add_rest(nf_context *context, nf_matrix block, int64_t first, void *argument) {
    const deflation *job = argument;
    nf_matrix rest;
    NF_TRY(nf_matrix_new(context, block.rows, block.columns, "a block of the table", &rest));
    NF_TRY(nf_matrix_copy(context, rest, 1, block));
    NF_TRY(nf_project_out(context, rest, job->vectors));
    return first == 0 ? nf_gram(context, job->gram, rest)
                      : nf_gram_add(context, job->gram, 1, rest);
}

nf_status nf_table_gram_without(nf_context *context, nf_matrix table, const nf_matrix *low,
                                nf_matrix vectors, nf_matrix gram) {
    return nf_table_pass(context, table, low, table.columns + vectors.rows, add_rest,
                         &(deflation){vectors, gram});
}

/* Sequential TSQR: the R of the rows so far, stacked on further rows, has the same R as all of
 * them. */
static nf_status add_tsqr(nf_context *context, nf_matrix block, int64_t first, void *job) {
    (void)first;
    const nf_matrix R = *(const nf_matrix *)job;
    const int64_t d = R.rows, entries = context->device == NF_CUDA ? 1 << 24 : 1 << 21;
    const int64_t step = nf_min(block.rows, nf_max(4 * d, entries / d));
    nf_matrix stack;
    NF_TRY(nf_matrix_new(context, d, d + step, "QR of the table", &stack));
    for (int64_t done = 0; done < block.rows; done += step) {
        const int64_t rows = nf_min(step, block.rows - done);
        NF_TRY(nf_matrix_copy(context, nf_part(stack, 0, d, 0, d), 1, nf_transposed(R)));
        NF_TRY(nf_matrix_copy(context, nf_part(stack, 0, d, d, rows), 1,
                              nf_transposed(nf_rows(block, done, rows))));
        NF_TRY(nf_qr_triangle(context, nf_part(stack, 0, d, 0, d + rows), R));
    }
    return NF_OK;
}

nf_status nf_table_tsqr(nf_context *context, nf_matrix table, const nf_matrix *low, nf_matrix R) {
    NF_TRY(nf_matrix_clear(context, R));
    return nf_table_pass(context, table, low, table.columns, add_tsqr, &R);
}

typedef struct combination {
    nf_matrix weights, sums;
} combination;

static nf_status combine_rows(nf_context *context, nf_matrix columns, int64_t first, void *job) {
    const combination *mix = job;
    return nf_multiply(context, nf_part(mix->sums, 0, mix->sums.rows, first, columns.rows),
                       mix->weights, nf_transposed(columns));
}

nf_status nf_table_combine(nf_context *context, nf_matrix table, const nf_matrix *low,
                           nf_matrix weights, nf_matrix sums) {
    return nf_table_pass(context, table, low, 0, combine_rows, &(combination){weights, sums});
}

static nf_status read_first_row(nf_context *context, nf_matrix table, double **values) {
    return nf_matrix_read(context, nf_rows(table, 0, 1), values);
}

const nf_table_passes nf_local_passes = {read_first_row, nf_table_stats,   nf_table_gram,
                                         nf_table_tsqr,  nf_table_combine, false};
