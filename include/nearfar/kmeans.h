/* k-means, of tables and of series. Part of nearfar.h. */
#ifndef NEARFAR_KMEANS_H
#define NEARFAR_KMEANS_H

#include "dtw.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum nf_init {
    NF_INIT_PLUS_PLUS = 0, /* greedy k-means++ (Arthur and Vassilvitskii, 2007) */
    NF_INIT_RANDOM = 1     /* k different rows, drawn by weight */
} nf_init;

/* A run stops when no label changes, at max_iter, or when the centres' summed squared shift is at
 * most tol times the mean weighted variance of the columns.
 *
 * Under NF_METRIC_COSINE, rows and centres count as unit vectors (spherical k-means; Dhillon and
 * Modha, 2001), and the inertia sums 1 - cos. With `mean` and `scale`, which cosine refuses, a
 * value counts as (x - mean) / scale; `start` and the centres found are in the units of X. */
typedef struct nf_kmeans_options {
    uint64_t struct_size;
    const nf_array *start;   /* (k, d) centres to start from in place of `init`, or NULL */
    const nf_array *weights; /* (n), not negative, or NULL; rows of weight 0 only get a label */
    int64_t n_init;          /* runs, of which the least inertia wins; 1 with `start` */
    int64_t max_iter;
    double tol;
    uint64_t seed;
    int32_t init;   /* nf_init */
    int32_t refine; /* then move the least useful centres to the worst clusters, while that pays */
    const nf_array *mean, *scale; /* (d), as from nf_column_scales; or both NULL */
    int32_t metric;               /* NF_METRIC_EUCLIDEAN or NF_METRIC_COSINE */
    int32_t reserved;             /* 0 */
} nf_kmeans_options;
#define NF_KMEANS_OPTIONS_INIT                                                                     \
    {                                                                                              \
        sizeof(nf_kmeans_options), NULL, NULL, 1, 300, 1e-4, 0, NF_INIT_PLUS_PLUS, 0, NULL, NULL,  \
            NF_METRIC_EUCLIDEAN, 0                                                                 \
    }

typedef struct nf_kmeans_summary {
    uint64_t struct_size;
    double inertia;     /* the weighted sum of squared distances to the returned centres */
    int64_t iterations; /* of the winning run, with those of its refinement */
    int64_t converged;  /* 0 if max_iter ended it */
} nf_kmeans_summary;
#define NF_KMEANS_SUMMARY_INIT                                                                     \
    { sizeof(nf_kmeans_summary), 0.0, 0, 0 }

/* Clusters the rows of the table X, of shape (n, d), by Lloyd's method (1982). `labels` is int64
 * (n), and is what nf_assign gives for `centers`, which has shape (k, d). X alone sets the working
 * type, which `centers` has. `summary` may be NULL.
 *
 * An empty cluster takes the row farthest from its centre; if every row lies on a centre, it stays
 * empty and the call warns. A seed gives the same bits on every run and thread count. The n x k
 * distances are never held, and a table too large for the GPU streams through it. */
NF_API nf_status nf_kmeans(nf_context *context, const nf_array *X, int64_t k,
                           const nf_kmeans_options *options, const nf_array *labels,
                           const nf_array *centers, nf_kmeans_summary *summary);

typedef struct nf_assign_options {
    uint64_t struct_size;
    const nf_array *mean, *scale; /* these and the metric are those of the fit */
    int32_t metric;
    int32_t reserved;        /* 0 */
    double *inertia;         /* unless NULL, gets that of X under the centres */
    const nf_array *weights; /* or NULL; of the rows, in that inertia */
} nf_assign_options;
#define NF_ASSIGN_OPTIONS_INIT                                                                     \
    { sizeof(nf_assign_options), NULL, NULL, NF_METRIC_EUCLIDEAN, 0, NULL, NULL }

/* For each row of X, the nearest of `centers`, into the int64 `labels`. Nearest is by the float64
 * loop  sum += (x[j] - c[j]) * (x[j] - c[j]),  in order and unfused, on every device. */
NF_API nf_status nf_assign(nf_context *context, const nf_array *X, const nf_array *centers,
                           const nf_assign_options *options, const nf_array *labels);

/* The weighted mean and population deviation of each column of X, into float64 outputs of shape
 * (d). A constant column gets the scale 1. `weights` may be NULL. The bits depend on the values
 * alone. */
NF_API nf_status nf_column_scales(nf_context *context, const nf_array *X, const nf_array *weights,
                                  const nf_array *mean, const nf_array *scale);

/* ---- Series ---- */

/* An iteration averages each cluster, in several passes, and labels the series again. A run stops
 * when no label changes and the averages have settled, at max_iter, or when an iteration lowers the
 * inertia by at most tol of it. One that raises the inertia is discarded, and ends the run. */
typedef struct nf_kmeans_series_options {
    uint64_t struct_size;
    const nf_measure *measure;  /* NULL for the default; squared cost, no open ends, root unread */
    const nf_collection *start; /* k centres of any lengths in place of `init`, or NULL */
    const nf_array *weights;    /* (n), not negative, or NULL; weight 0 only gets a label */
    int64_t n_init;             /* runs, of which the least inertia wins; 1 with `start` */
    int64_t max_iter;
    int64_t passes; /* the most in an iteration; 0 takes as many as pay */
    double tol;
    uint64_t seed;
    int32_t init;     /* nf_init */
    int32_t reserved; /* 0 */
} nf_kmeans_series_options;
#define NF_KMEANS_SERIES_OPTIONS_INIT                                                              \
    { sizeof(nf_kmeans_series_options), NULL, NULL, NULL, 1, 300, 0, 1e-4, 0, NF_INIT_PLUS_PLUS, 0 }

/* Clusters the series of X under DTW, by barycentre averaging (Petitjean, Ketterlin and Gancarski,
 * 2011) along the paths of nf_align(series, centre). Each centre keeps the length that it starts
 * with. X alone sets the working type, and must fit on the device that computes.
 *
 * `centers` gets a collection, which nf_result_collection views: "data" of the working type, with a
 * channel axis if X has one, and "offsets" if the start, or without one X, has several lengths.
 * `labels` is int64 (n), and is what nf_neighbors gives for X and those centres, with k 1 and no
 * root; the inertia is the weighted sum of those distances. So if the measure normalises, the
 * centres are normalised too. `summary` may be NULL. A seed gives the same bits on every
 * instruction set, thread count and GPU. */
NF_API nf_status nf_kmeans_series(nf_context *context, const nf_collection *X, int64_t k,
                                  const nf_kmeans_series_options *options, const nf_array *labels,
                                  nf_result **centers, nf_kmeans_summary *summary);

#ifdef __cplusplus
}
#endif

#endif
