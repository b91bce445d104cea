/* The parts of PCA. A table is a matrix that may lie on the other device, and is read in blocks. */
#ifndef NF_LINALG_PCA_H
#define NF_LINALG_PCA_H

#include "linalg/solvers.h"

/* ---- table.c ---- */

/* Gets `block`, the rows from `first` on, on the device that computes. What it allocates is freed
 * after it. */
typedef nf_status (*nf_block_visitor)(nf_context *context, nf_matrix block, int64_t first,
                                      void *job);

/* Visits the table in order. For each row, the visitor needs room for `spare` doubles. Here and
 * below, `low` is NULL, or of the table's shape and is taken from it: what rounding the means left.
 */
nf_status nf_table_pass(nf_context *context, nf_matrix table, const nf_matrix *low, int64_t spare,
                        nf_block_visitor visit, void *job);

/* `count` rows from `first` on, on the device that computes. With `low` they are a copy. */
nf_status nf_table_block(nf_context *context, nf_matrix table, const nf_matrix *low, int64_t first,
                         int64_t count, nf_matrix *block);

/* Brings the whole table to the device that computes, if `spare_bytes` then still fit. */
nf_status nf_table_settle(nf_context *context, nf_matrix *table, double spare_bytes);

nf_status nf_table_tally(nf_context *context, nf_matrix table, nf_tally **tallies);

/* gram = table^T table, and the upper triangle R of the table's QR. Both are contiguous. */
typedef nf_status nf_square_pass(nf_context *context, nf_matrix table, const nf_matrix *low,
                                 nf_matrix square);
nf_square_pass nf_table_gram, nf_table_triangle;

/* sums = weights table^T */
nf_status nf_table_combine(nf_context *context, nf_matrix table, const nf_matrix *low,
                           nf_matrix weights, nf_matrix sums);

/* All that finding the components does with the table, which may lie on other machines. */
typedef struct nf_table_passes {
    nf_status (*first_row)(nf_context *context, nf_matrix table, double **values);
    nf_status (*tally)(nf_context *context, nf_matrix table, nf_tally **tallies);
    nf_square_pass *gram, *triangle;
    nf_status (*combine)(nf_context *context, nf_matrix table, const nf_matrix *low,
                         nf_matrix weights, nf_matrix sums);
    bool remote;
} nf_table_passes;

extern const nf_table_passes nf_local_passes;

enum { NF_TALLY_FIGURES = sizeof(nf_tally) / sizeof(double) };

/* ---- pca.c ---- */

nf_status nf_analyse(nf_context *context, const nf_array *X, const nf_table_passes *passes,
                     const nf_pca_options *options, nf_result *result);

/* ---- spectrum.c ---- */

typedef struct nf_spectrum_request {
    const nf_table_passes *passes;
    nf_matrix tall;       /* the centred table, or its transpose if that is taller */
    const nf_matrix *low; /* for that; NULL without centring */
    bool low_shows;       /* even in the Gram matrix, where it is squared */
    int64_t k;            /* or 0 to go by `retain` */
    double retain;
    int64_t most_rank;
    nf_solver_options options;
    bool transposed;
    bool single; /* results will be rounded to float32 */
} nf_spectrum_request;

/* The leading components, and their sums of squares. Those that are only rounding are 0. */
typedef struct nf_spectrum {
    double *values;
    double total; /* of all values */
    nf_matrix vectors;
} nf_spectrum;

nf_status nf_find_spectrum(nf_context *context, const nf_spectrum_request *request,
                           nf_spectrum *spectrum);

/* ---- project.c ---- */

/* An nf_pca_model, checked. Its vectors are on the host, and may be NULL. */
typedef struct nf_projection {
    nf_matrix components;
    const double *mean, *scale, *variances;
} nf_projection;

/* Writes the scores of `table`. `finite` may be NULL; else it tells whether all of them are. */
nf_status nf_project(nf_context *context, nf_matrix table, const nf_projection *projection,
                     nf_matrix scores, bool *finite);

#endif
