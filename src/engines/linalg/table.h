/* A table is a matrix that may lie on the other device, and is read in blocks. */
#ifndef NF_ENGINES_LINALG_TABLE_H
#define NF_ENGINES_LINALG_TABLE_H

#include "engines/linalg/solvers.h"

/* ---- table.c ---- */

/* Gets `block`, the rows from `first` on, on the device that computes. What it allocates is freed
 * after it. */
typedef nf_status (*nf_block_visitor)(nf_context *context, nf_matrix block, int64_t first,
                                      void *job);

/* Visits the table in order. For each row, the visitor needs room for `spare` doubles. Here and
 * below, `low` is NULL, or of the table's shape and is taken from it: the rounding errors of the
 * means. */
nf_status nf_table_pass(nf_context *context, nf_matrix table, const nf_matrix *low, int64_t spare,
                        nf_block_visitor visit, void *job);

/* `count` rows from `first` on, on the device that computes. With `low` they are a copy. */
nf_status nf_table_block(nf_context *context, nf_matrix table, const nf_matrix *low, int64_t first,
                         int64_t count, nf_matrix *block);

/* Brings the whole table to the device that computes, if `spare_bytes` then still fit. */
nf_status nf_table_settle(nf_context *context, nf_matrix *table, double spare_bytes);

nf_status nf_table_stats(nf_context *context, nf_matrix table, nf_stats **stats);

/* gram = table^T table by SYRK, and the upper triangle R of the table's QR by TSQR. Both are
 * contiguous. */
typedef nf_status nf_square_pass(nf_context *context, nf_matrix table, const nf_matrix *low,
                                 nf_matrix square);
nf_square_pass nf_table_gram, nf_table_tsqr;

/* By nf_gram_add_single. */
nf_status nf_table_gram_single(nf_context *context, nf_matrix table, nf_matrix gram);

/* Of the table less its parts along the orthonormal `vectors`. Taking those from the Gram matrix
 * would leave errors that scale with the largest value. */
nf_status nf_table_gram_without(nf_context *context, nf_matrix table, const nf_matrix *low,
                                nf_matrix vectors, nf_matrix gram);

/* sums = weights table^T */
nf_status nf_table_combine(nf_context *context, nf_matrix table, const nf_matrix *low,
                           nf_matrix weights, nf_matrix sums);

/* All that finding the components does with the table, which may lie on other machines. */
typedef struct nf_table_passes {
    nf_status (*first_row)(nf_context *context, nf_matrix table, double **values);
    nf_status (*column_stats)(nf_context *context, nf_matrix table, nf_stats **stats);
    nf_square_pass *gram, *triangle;
    nf_status (*combine)(nf_context *context, nf_matrix table, const nf_matrix *low,
                         nf_matrix weights, nf_matrix sums);
    bool remote;
} nf_table_passes;

extern const nf_table_passes nf_local_passes;

enum { NF_STATS_FIELDS = sizeof(nf_stats) / sizeof(double) };

/* ---- refine.c ---- */

/* All eigenpairs of table^T table, with errors proportional to the largest value. */
typedef struct nf_refining {
    nf_matrix table;
    const nf_matrix *low;
    nf_solver_options options;
    double share; /* of the largest value; the pairs under it are found anew */
    double *values;
    nf_matrix vectors;
} nf_refining;

/* Whether that makes the values from `least` up as accurate as QR of the table would. If
 * `*refined` then comes back false, it did not. */
bool nf_can_refine(double least, double largest);
nf_status nf_refine_small(nf_context *context, const nf_refining *job, bool *refined);

#endif
