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

/* nf_matrix_profile over every `parts`-th tile of pairs, from tile `part` on. */
NF_API nf_status nf_partial_matrix_profile(nf_context *context, const nf_array *series, int64_t m,
                                           const nf_array *other, int64_t part, int64_t parts,
                                           const nf_matrix_profile_options *options,
                                           nf_result **result);

/* The "distances" and "indices" of two such profiles together. */
NF_API nf_status nf_partial_merge_profiles(nf_context *context, const nf_known_profile *one,
                                           const nf_known_profile *other, nf_result **result);

/* The "extent" of a chunk's values, which it checks. */
NF_API nf_status nf_partial_extent(nf_context *context, const nf_array *values, nf_result **result);

/* The "weights", checked, and scaled as the sums take them. */
NF_API nf_status nf_partial_weights(nf_context *context, const nf_array *given, double heaviest,
                                    nf_result **result);

/* The "moments" behind nf_column_scales: the means, and then the deviations, which may be 0. */
NF_API nf_status nf_partial_scales(nf_context *context, const nf_array *values,
                                   const nf_array *weights, nf_result **result);

/* Writes the rows as nf_assign sees them, in the working type. The command plots these. */
NF_API nf_status nf_partial_map(nf_context *context, const nf_array *values,
                                const nf_assign_options *options, const nf_array *mapped);

/* The "uniforms" that a seed gives, from number `first` on. */
NF_API nf_status nf_partial_uniforms(nf_context *context, uint64_t seed, uint64_t first,
                                     int64_t count, nf_result **result);

typedef struct nf_kmeans_chunk {
    const nf_array *values;
    const nf_array *weights; /* or NULL */
    const nf_array *plan;    /* an nf_kmeans_plan, and then the origin */
    const nf_array *centers; /* in k-means++, the new centres or the candidates */
    const nf_array *memo;    /* NULL, or from an earlier nf_partial_sums; it is updated in place */
} nf_kmeans_chunk;

/* The clusters' "sums", which add up over the chunks; and, unless the given one serves, a "memo"
 * of the labels and bounds. It saves later passes under the same plan time, until one fails. */
NF_API nf_status nf_partial_sums(nf_context *context, const nf_kmeans_chunk *chunk,
                                 nf_result **result);

/* The weighted "sum" of squared distances to the nearest centres, or to `common`. With a `unit`,
 * also each cluster's "errors". Both may be NULL. */
NF_API nf_status nf_partial_errors(nf_context *context, const nf_kmeans_chunk *chunk,
                                   const nf_array *common, const double *unit, nf_result **result);

/* The farthest "rows", at most one for each of the empty `clusters` (int64), and their "errors". */
NF_API nf_status nf_partial_farthest(nf_context *context, const nf_kmeans_chunk *chunk,
                                     const nf_array *clusters, double too_far, nf_result **result);

/* The passes of k-means++. The first gives the new "closest", which starts as NULL, and the
 * potentials' "total". The second takes that as the values of a chunk, the number of rows with
 * weight before it, and an nf_sampling, and gives a "sample" of nf_sampled_row. The third takes the
 * sampled rows and their closest, and gives the "count" of their "gains", and those if it is within
 * `room`. */
NF_API nf_status nf_partial_lower(nf_context *context, const nf_kmeans_chunk *chunk,
                                  const nf_array *closest, nf_result **result);
NF_API nf_status nf_partial_sample(nf_context *context, const nf_kmeans_chunk *closest,
                                   int64_t first_rank, const nf_array *rule, int64_t room,
                                   nf_result **result);
NF_API nf_status nf_partial_gains(nf_context *context, const nf_kmeans_chunk *sampled,
                                  const nf_array *closest, int64_t room, nf_result **result);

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

/* A table that lies elsewhere is its type and shape, whose values are not read, and its operations.
 * Each has the workers make a pass, and fills its last arrays with their merged results. Arrays are
 * contiguous and on the host, float64 unless said otherwise, and without data if absent. */

typedef struct nf_remote_kmeans_ops {
    /* An nf_extent of the values, and of any weights; the int64 rows and chunks with weight. */
    nf_status (*survey)(void *user, nf_array extents, nf_array counts);
    nf_status (*spaced_rows)(void *user, nf_array rows);
    /* As nf_draw_rows. The uint64 `drawn` counts the uniforms, before and after. */
    nf_status (*random_rows)(void *user, nf_array most_rejections, nf_array drawn, nf_array rows);
    nf_status (*gather)(void *user, nf_array picks, nf_array rows); /* by int64 numbers */
    /* The rest merge the workers' calls above. `totals` has one for each chunk, and `gains` are
     * those of the latest sample. */
    nf_status (*lower)(void *user, nf_array plan, nf_array points, nf_array totals);
    nf_status (*sample)(void *user, nf_array plan, nf_array rule, nf_array sample, nf_array count);
    nf_status (*gains)(void *user, nf_array plan, nf_array points, nf_array gains, nf_array count);
    nf_status (*sums)(void *user, nf_array plan, nf_array centers, nf_array sums);
    nf_status (*errors)(void *user, nf_array plan, nf_array centers, nf_array common, nf_array unit,
                        nf_array sum, nf_array errors);
    /* Leaves an int32 label alone if there is no row for its cluster. */
    nf_status (*farthest)(void *user, nf_array plan, nf_array centers, nf_array clusters,
                          nf_array labels, nf_array weights, nf_array rows);
} nf_remote_kmeans_ops;

/* nf_kmeans without the labels. Weights are part of the table, whose rows are mapped already. */
NF_API nf_status nf_remote_kmeans(nf_context *context, const nf_array *X,
                                  const nf_remote_kmeans_ops *ops, void *user, int64_t k,
                                  const nf_kmeans_options *options, const nf_array *centers,
                                  nf_kmeans_summary *summary);

typedef struct nf_centering {
    nf_array shift, factor, low; /* of each column */
} nf_centering;

/* Squares are of the table's shorter side. */
typedef struct nf_remote_pca_ops {
    nf_status (*first_row)(void *user, nf_array row);
    nf_status (*moments)(void *user, nf_centering by, nf_array moments);
    nf_status (*gram)(void *user, nf_centering by, nf_array square);
    nf_status (*triangle)(void *user, nf_centering by, nf_array square);
    nf_status (*combine)(void *user, nf_centering by, nf_array weights, nf_array sums);
} nf_remote_pca_ops;

/* nf_pca without the scores. */
NF_API nf_status nf_remote_pca(nf_context *context, const nf_array *X, const nf_remote_pca_ops *ops,
                               void *user, const nf_pca_options *options, nf_result **result);

#endif
