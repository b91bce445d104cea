/* What nearfar.distributed needs beyond the public API. The shared library exports these for the
 * Python extension of its own release, which alone may call them: they trust their arguments.
 *
 * Workers compute partial results of their chunks. For k-means and PCA the usual driver runs on the
 * client, and asks for the merged results where it would pass over the table. */
#ifndef NF_DISTRIBUTED_PARTIAL_H
#define NF_DISTRIBUTED_PARTIAL_H

#include <nearfar/nearfar.h>

/* ---- On a worker ---- */

enum { NF_MOST_PARTIAL_ARRAYS = 8 };

/* Runs the step of steps.h that has this name. Absent arrays are NULL. */
NF_API nf_status nf_partial(nf_context *context, const char *step, const nf_array *const *arrays,
                            nf_result **result);

/* nf_dtw_improve_neighbors of engines/pairs/neighbors.h. Free places hold infinity and INT64_MAX.
 */
NF_API nf_status nf_partial_neighbors(nf_context *context, const nf_collection *X,
                                      const nf_collection *Y, const nf_measure *measure,
                                      const nf_array *indices, const nf_array *distances);

/* nf_search on the part of a series that starts at `first`. It gives the windows that may be
 * matches whatever lies outside the part, in no order, and the "rule": k and the exclusion. */
NF_API nf_status nf_partial_search(nf_context *context, const nf_array *query, const nf_array *part,
                                   int64_t first, const nf_search_options *options,
                                   nf_result **result);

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
