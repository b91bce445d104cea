/* The parts of PCA. */
#ifndef NF_JOBS_PCA_PCA_H
#define NF_JOBS_PCA_PCA_H

#include "engines/linalg/table.h"

/* ---- pca.c ---- */

nf_status nf_analyse(nf_context *context, const nf_array *X, const nf_table_passes *passes,
                     const nf_pca_options *options, nf_result *result);

/* ---- spectrum.c ---- */

typedef struct nf_spectrum_request {
    const nf_table_passes *passes;
    nf_matrix tall;       /* the centred table, or its transpose if that is taller */
    const nf_matrix *low; /* for that; NULL without centring */
    bool low_matters;     /* even in the Gram matrix, where it is squared */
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
typedef struct nf_pca_basis {
    nf_matrix components;
    const double *mean, *scale, *variances;
} nf_pca_basis;

/* Writes the scores of `table`. `finite` may be NULL; else it tells whether all of them are. */
nf_status nf_project(nf_context *context, nf_matrix table, const nf_pca_basis *projection,
                     nf_matrix scores, bool *finite);

#endif
