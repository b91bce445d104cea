/* What nearfar.distributed needs beyond the public API. The shared library exports these for the
 * Python extension of its own release, which alone may call them: they trust their arguments.
 *
 * Workers compute partial results of their chunks. For k-means and PCA the usual driver runs on the
 * client, and asks for the merged results where it would pass over the table. */
#ifndef NF_DISTRIBUTED_PARTIAL_H
#define NF_DISTRIBUTED_PARTIAL_H

#include <nearfar/nearfar.h>
#include <stdbool.h>

/* ---- On a worker ----
 * Chunks and weights are the user's own arrays; all others are contiguous and on the host. Names in
 * quotes are parts of the result. */

/* Improves top-k lists in place. Free places hold infinity and INT64_MAX. */
NF_API nf_status nf_partial_neighbors(nf_context *context, const nf_collection *X,
                                      const nf_collection *Y, const nf_measure *measure,
                                      const nf_array *indices, const nf_array *distances);

/* nf_search on the part of a series that starts at `first`. It gives the windows that may be
 * matches whatever lies outside the part, in no order, and the "rule": k and the exclusion. */
NF_API nf_status nf_partial_search(nf_context *context, const nf_array *query, const nf_array *part,
                                   int64_t first, const nf_search_options *options,
                                   nf_result **result);

/* The "positions" and "distances" that can still be matches; with `is_final`, the matches. */
NF_API nf_status nf_partial_matches(nf_context *context, const nf_array *positions,
                                    const nf_array *distances, int64_t k, int64_t exclusion,
                                    bool is_final, nf_result **result);

/* The "extent" of a chunk's values, which it checks. */
NF_API nf_status nf_partial_extent(nf_context *context, const nf_array *values, nf_result **result);

/* The "weights", checked, and scaled as the sums take them. */
NF_API nf_status nf_partial_weights(nf_context *context, const nf_array *given, double heaviest,
                                    nf_result **result);

/* The "uniforms" that a seed gives, from number `first` on. */
NF_API nf_status nf_partial_uniforms(nf_context *context, uint64_t seed, uint64_t first,
                                     int64_t count, nf_result **result);

typedef struct nf_kmeans_chunk {
    const nf_array *values;
    const nf_array *weights; /* or NULL */
    const nf_array *plan;    /* an nf_kmeans_plan, and then the origin */
    const nf_array *centers; /* in seeding, the points of nf_seeding */
} nf_kmeans_chunk;

/* The clusters' "sums", which add up over the chunks. */
NF_API nf_status nf_partial_sums(nf_context *context, const nf_kmeans_chunk *chunk,
                                 nf_result **result);

/* The weighted "sum" of squared distances to the nearest centres, or to `common`. With a `unit`,
 * also each cluster's "errors". Both may be NULL. */
NF_API nf_status nf_partial_errors(nf_context *context, const nf_kmeans_chunk *chunk,
                                   const nf_array *common, const double *unit, nf_result **result);

/* The farthest "rows", at most one for each of the empty `clusters` (int64), and their "errors". */
NF_API nf_status nf_partial_farthest(nf_context *context, const nf_kmeans_chunk *chunk,
                                     const nf_array *clusters, double too_far, nf_result **result);

/* A round of k-means++: the new "closest", and each trial's "totals". `passed` says how far into
 * the chunk's potential each draw falls, and gives the new "points". Both arrays may be NULL. */
NF_API nf_status nf_partial_seeding(nf_context *context, const nf_kmeans_chunk *chunk,
                                    const nf_array *closest, const nf_array *passed,
                                    nf_result **result);

typedef struct nf_pca_chunk {
    const nf_array *values;
    const nf_array *shift, *factor, *low; /* of each column, or NULL */
    int is_transposed;
} nf_pca_chunk;

/* Each gives a "sum": an nf_stats a column; the Gram matrix or the triangle of QR; and the linear
 * combinations of the rows, with `given` as their weights. */
NF_API nf_status nf_partial_moments(nf_context *context, const nf_pca_chunk *chunk,
                                    nf_result **result);
NF_API nf_status nf_partial_square(nf_context *context, const nf_pca_chunk *chunk, bool by_qr,
                                   nf_result **result);
NF_API nf_status nf_partial_combine(nf_context *context, const nf_pca_chunk *chunk,
                                    const nf_array *given, nf_result **result);

/* ---- On the client ---- */

typedef struct nf_numbers {
    const double *values; /* NULL if absent */
    int64_t count;
} nf_numbers;

/* A table that lies elsewhere. */
typedef struct nf_remote {
    nf_array shape; /* its type and shape; the values are not read */
    /* Writes `count` items of 8 bytes. `given` ends with a count of -1. */
    nf_status (*ask)(void *user, const char *question, const nf_numbers *given, void *answer,
                     int64_t count);
    void *user;
} nf_remote;

/* nf_kmeans without the labels; distributed/kmeans_client.c has the questions. Weights are part of
 * the table.
 */
NF_API nf_status nf_remote_kmeans(nf_context *context, const nf_remote *X, int64_t k,
                                  const nf_kmeans_options *options, const nf_array *centers,
                                  nf_kmeans_summary *summary);

/* nf_pca without the scores; distributed/pca_client.c has the questions. */
NF_API nf_status nf_remote_pca(nf_context *context, const nf_remote *X,
                               const nf_pca_options *options, nf_result **result);

#endif
