/* A fit of DTW k-means in progress. The series lie on the device that computes. Centres, labels
 * and every choice are the host's, so that they do not depend on the device. */
#ifndef NF_JOBS_KMEANS_DBA_FIT_H
#define NF_JOBS_KMEANS_DBA_FIT_H

#include "jobs/kmeans/dba/ops.h"
#include "nearfar/kmeans.h"

/* Series of the working type on the host, end to end. */
typedef struct nf_centers {
    char *values;
    int64_t *offsets;
    int64_t count;
} nf_centers;

typedef struct nf_series_fit {
    nf_kmeans_series_options options;
    nf_pair_measure measure;
    nf_source x;
    nf_series_set series;
    bool may_overflow;
    double *weights; /* scaled by weight_scale to at most 1 */
    double weight_scale;
    uint64_t uniforms_drawn;

    nf_centers centers;
    int64_t *labels;
    double *errors; /* each series' distance from its centre */
    double inertia; /* under the scaled weights */
    int64_t empty;  /* clusters without weight */

    /* Room for a series each, kept because fresh pages cost more than a GPU's pass. */
    int64_t *new_labels;
    nf_member *members;
} nf_series_fit;

static inline int64_t nf_sample_bytes(const nf_series_fit *fit) {
    return fit->measure.channels * (int64_t)nf_real_size(fit->measure.dtype);
}

static inline char *nf_center_values(const nf_series_fit *fit, const nf_centers *centers,
                                     int64_t index) {
    return centers->values + centers->offsets[index] * nf_sample_bytes(fit);
}

static inline int64_t nf_center_length(const nf_centers *centers, int64_t index) {
    return centers->offsets[index + 1] - centers->offsets[index];
}

static inline int64_t nf_series_length(const nf_series_fit *fit, int64_t index) {
    return nf_source_start(&fit->x, index + 1) - nf_source_start(&fit->x, index);
}

/* ---- centers.c ---- */

/* Room for `count` centres of `samples` in all, in the current scope. */
nf_status nf_centers_open(nf_context *context, const nf_series_fit *fit, int64_t count,
                          int64_t samples, nf_centers *centers);
void nf_centers_copy(const nf_series_fit *fit, nf_centers *to, const nf_centers *from);

/* Makes centre `index` a copy of a series, stretched or shrunk to the centre's length. */
nf_status nf_center_take(nf_context *context, const nf_series_fit *fit, const nf_centers *centers,
                         int64_t index, int64_t series);

/* Normalises a centre in place, if the measure does so. */
void nf_center_normalize(const nf_series_fit *fit, void *values, nf_dtype dtype, int64_t length);

/* The centres as the measure sees them, on the device that computes, in the current scope. */
nf_status nf_centers_prepare(nf_context *context, const nf_series_fit *fit,
                             const nf_centers *centers, nf_series_set *set);

/* ---- label.c ---- */

/* Each series' `k` nearest centres, nearest first, into (n, k) on the host. */
nf_status nf_nearest_centers(nf_context *context, const nf_series_fit *fit,
                             const nf_centers *centers, int64_t k, int64_t *indices,
                             double *distances);

/* Sets the labels, errors and inertia, after it has filled the empty clusters that it can. */
nf_status nf_label_series(nf_context *context, nf_series_fit *fit, bool *moved);

/* ---- start.c ---- */

/* Sets the centres by options.init. */
nf_status nf_pick_centers(nf_context *context, nf_series_fit *fit);

/* ---- average.c ---- */

/* Moves the centres towards the barycentres of their clusters. They have settled if no last pass
 * gained more than options.tol of its cluster's inertia. */
nf_status nf_average_clusters(nf_context *context, nf_series_fit *fit, bool *settled);

#endif
