/* The steps of nf_partial. Each comment lists the arrays, and then the parts of the result. Chunks
 * and weights are the user's own; all else is contiguous and on the host. */
#ifndef NF_DISTRIBUTED_STEPS_H
#define NF_DISTRIBUTED_STEPS_H

#include "core/result.h"
#include "distributed/partial.h"

typedef nf_status nf_partial_step(nf_context *context, const nf_array *const *arrays,
                                  nf_result *result);

/* ---- distributed/kmeans_worker.c ---- */

/* chunk: "extent", of values that are checked. */
nf_partial_step nf_step_extent;
/* weights, the heaviest of all: "weights", checked, as the sums take them. */
nf_partial_step nf_step_weigh;
/* (seed, first, count) as uint64: "shares", those random numbers. */
nf_partial_step nf_step_shares;

/* These start with: chunk, weights, plan, centres. */

/* "sums", which add up over the chunks. */
nf_partial_step nf_step_sums;
/* Common centre, error unit: the weighted "sum" of squares, and with a unit the clusters' "errors".
 */
nf_partial_step nf_step_errors;
/* Empty clusters as int64, too far: the farthest "rows", as many at most, and their "errors". */
nf_partial_step nf_step_farthest;
/* In place of centres, the points of nf_seeding. Then closest, and how far each draw passes into
 * the chunk: the new "closest", each trial's "totals", and with draws the new "points". */
nf_partial_step nf_step_seeding;

/* ---- distributed/pca_worker.c: chunk, shift, factor, low; then any array to transpose the chunk
 * ---- */

/* "sum": the columns' tallies, the Gram matrix, or the triangle of QR. */
nf_partial_step nf_step_tally, nf_step_gram, nf_step_triangle;
/* The last array holds weights. "sum": the combinations of the chunk's rows that they give. */
nf_partial_step nf_step_combine;

/* ---- distributed/search_worker.c: positions, distances, rule ---- */

/* "positions" and "distances": those that can still be matches; or, at last, the matches. */
nf_partial_step nf_step_narrow_matches, nf_step_finish_matches;

/* ---- Asking ---- */

#define NF_ASK(remote, question, answer, count, ...)                                               \
    (remote)->ask((remote)->user, question, (const nf_numbers[]){__VA_ARGS__, {NULL, -1}}, answer, \
                  count)

static inline const void *nf_data_of(const nf_array *array) {
    return array ? array->data : NULL;
}

#endif
