/* k-medoids and the silhouette, under any symmetric distance. Part of nearfar.h. */
#ifndef NEARFAR_MEDOIDS_H
#define NEARFAR_MEDOIDS_H

#include "dtw.h"

#ifdef __cplusplus
extern "C" {
#endif

/* With `precomputed`, X is the (n, n) matrix of distances, and the measure must be the default. The
 * matrix must be symmetric, not negative, and 0 on its diagonal, to within rounding. */
typedef struct nf_kmedoids_options {
    uint64_t struct_size;
    const nf_measure *measure; /* NULL for the default */
    int64_t max_k;             /* try each k up to this, and keep the best silhouette; or 0 */
    int64_t n_init;            /* runs, of which the lowest inertia is kept */
    int64_t max_iter;          /* passes over the series */
    uint64_t seed;
    int32_t precomputed;
    int32_t reserved; /* 0 */
} nf_kmedoids_options;
#define NF_KMEDOIDS_OPTIONS_INIT                                                                   \
    { sizeof(nf_kmedoids_options), NULL, 0, 3, 100, 0, 0, 0 }

/* Chooses k series so that no swap of one for another lowers the inertia, the sum of each series'
 * distance from its nearest medoid. The result holds "medoids", int64 (k), ascending; "labels",
 * int64 (n), as places among those; "inertia", float64 (1); "iterations", int64 (1); and with
 * `max_k`, "silhouettes", float64, one for each k. The matrix is measured on the call's device and
 * held on the host. Each pass then takes O(n^2) time on the CPU. (FasterPAM: Schubert and
 * Rousseeuw, 2021) */
NF_API nf_status nf_kmedoids(nf_context *context, const nf_collection *X, int64_t k,
                             const nf_kmedoids_options *options, nf_result **result);

typedef struct nf_silhouette_options {
    uint64_t struct_size;
    const nf_measure *measure; /* NULL for the default */
    int32_t precomputed;       /* as in nf_kmedoids_options */
    int32_t reserved;          /* 0 */
} nf_silhouette_options;
#define NF_SILHOUETTE_OPTIONS_INIT                                                                 \
    { sizeof(nf_silhouette_options), NULL, 0, 0 }

/* For each series, (b - a) / max(a, b), where a is its mean distance from the rest of its cluster,
 * and b the least mean distance from another cluster; 0 in a cluster of one. `labels` is int64 (n)
 * on the host, with any two or more distinct values. The result holds "values", float64 (n), and
 * their mean "score", float64 (1). It takes O(n k) memory, and never holds the matrix.
 * (Rousseeuw, 1987) */
NF_API nf_status nf_silhouette(nf_context *context, const nf_collection *X, const nf_array *labels,
                               const nf_silhouette_options *options, nf_result **result);

#ifdef __cplusplus
}
#endif

#endif
