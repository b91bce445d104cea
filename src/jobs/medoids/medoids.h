/* What the files of k-medoids and the silhouette share. */
#ifndef NF_JOBS_MEDOIDS_MEDOIDS_H
#define NF_JOBS_MEDOIDS_MEDOIDS_H

#include "jobs/medoids/ops.h"
#include "nearfar/medoids.h"

/* All the distances, on the host. */
typedef struct nf_square_matrix {
    const void *values;
    int64_t n;
    nf_dtype dtype;
} nf_square_matrix;

/* For qsort, of int64_t. */
static inline int nf_by_value(const void *a, const void *b) {
    const int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

/* matrix.c: checks the shape of the caller's matrix; and then its values, converted if need be. */
nf_status nf_square_source(nf_context *context, const nf_collection *X, nf_source *source);
nf_status nf_square_read(nf_context *context, nf_source *source, nf_square_matrix *matrix);

/* fasterpam.c. Both arrays are the caller's. */
typedef struct nf_medoid_fit {
    int64_t k;
    int64_t *medoids; /* ascending */
    int64_t *labels;
    double inertia;
    int64_t passes; /* over all series */
    bool converged;
} nf_medoid_fit;

/* Fills `fit`, which has its k, with the best of the runs. It counts each as 1 of progress. */
nf_status nf_fit_medoids(nf_context *context, const nf_square_matrix *matrix,
                         const nf_kmedoids_options *options, nf_medoid_fit *fit);

/* silhouette.c: the score of a fit. */
nf_status nf_score_fit(nf_context *context, const nf_square_matrix *matrix,
                       const nf_medoid_fit *fit, double *score);

#endif
