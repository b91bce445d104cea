/* Dynamic time warping, and farthest-point selection under it. Part of nearfar.h. */
#ifndef NEARFAR_DTW_H
#define NEARFAR_DTW_H

#include "core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Cosine and dot take a series as one vector, so they need equal lengths. They do not read `root`,
 * and refuse the measure's other options. */
typedef enum nf_metric {
    NF_METRIC_DTW = 0,
    NF_METRIC_EUCLIDEAN = 1,
    NF_METRIC_MSM = 2,
    NF_METRIC_COSINE = 3, /* 1 - cos, as |x / |x| - y / |y||^2 / 2; a zero vector is an error */
    NF_METRIC_DOT = 4     /* sum = fma(-x[i], y[i], sum); not for nf_align, nf_sample or nf_embed */
} nf_metric;
typedef enum nf_cost { NF_COST_SQUARED = 0, NF_COST_ABSOLUTE = 1 } nf_cost;
typedef enum nf_normalize {
    NF_NORMALIZE_NONE = 0,
    NF_NORMALIZE_Z = 1,
    NF_NORMALIZE_MEAN = 2 /* for searches only */
} nf_normalize;

#define NF_NO_RADIUS (-1)

/* How two series x (n samples, index i) and y (m samples, index j) are compared. Each cell is
 *     best = min(diagonal, min(up, left) + penalty)
 * and then, for each channel in turn, best = fma(d, d, best) or best + |d|, with d = x[i] - y[j].
 * This order defines the bits, which are the same on every instruction set, thread count and GPU.
 * A distance that would be returned but overflows is an NF_ERROR_VALUE. Tiny values are scaled up
 * by a power of two, so that their squares do not underflow; without the root, it is an error if
 * all are that small. */
typedef struct nf_measure {
    uint64_t struct_size;
    int64_t radius;    /* the band -r - max(0, n-m) <= j-i <= r + max(0, m-n), or NF_NO_RADIUS */
    double penalty;    /* not negative; added for each step off the diagonal */
    int32_t metric;    /* nf_metric; Euclidean takes only the diagonal, and needs equal lengths */
    int32_t cost;      /* nf_cost */
    int32_t root;      /* with squared cost, return the square root */
    int32_t normalize; /* nf_normalize; z: each series and channel to mean 0 and deviation 1 */
    int32_t open_ends; /* all of x matches any stretch of y; refused with a radius or z */
    int32_t reserved;  /* 0 */
    double c;          /* MSM's cost of a split or merge; not negative */
} nf_measure;
#define NF_MEASURE_INIT                                                                            \
    { sizeof(nf_measure), NF_NO_RADIUS, 0.0, NF_METRIC_DTW, NF_COST_SQUARED, 1, 0, 0, 0, 1.0 }

/* The distance between two series. Takes O(cells in the band) time and O(n + m) memory.
 * (Sakoe and Chiba, 1978) */
NF_API nf_status nf_dtw(nf_context *context, const nf_array *x, const nf_array *y,
                        const nf_measure *measure, double *distance);

/* The best warping path, traced from its end. On a tie it takes the diagonal,
 * then (1,0), then (0,1); with open ends it stops at the first best place in y. The result holds
 * "path", int64 (steps, 2), and "distance", float64 (1). Runs on the CPU whatever the device, and
 * recomputes from checkpoints, so that memory stays O(n + m). */
NF_API nf_status nf_align(nf_context *context, const nf_array *x, const nf_array *y,
                          const nf_measure *measure, nf_result **result);

typedef struct nf_distances_options {
    uint64_t struct_size;
    const nf_measure *measure; /* NULL for the default */
    int64_t condensed;         /* only the pairs i < j, row by row; refused with Y or open ends */
} nf_distances_options;
#define NF_DISTANCES_OPTIONS_INIT                                                                  \
    { sizeof(nf_distances_options), NULL, 0 }

/* The distance from each series of X to each of Y, or of X itself if Y is NULL. `distances` has
 * the working type, and shape (len(X), len(Y)), or (n (n - 1) / 2) if condensed. */
NF_API nf_status nf_distances(nf_context *context, const nf_collection *X, const nf_collection *Y,
                              const nf_distances_options *options, const nf_array *distances);

typedef struct nf_neighbors_options {
    uint64_t struct_size;
    const nf_measure *measure; /* NULL for the default */
    int64_t k;
} nf_neighbors_options;
#define NF_NEIGHBORS_OPTIONS_INIT                                                                  \
    { sizeof(nf_neighbors_options), NULL, 1 }

/* For each series of X, its k nearest in Y, nearest first; if Y is NULL, in X without itself.
 * `indices` (int64) and `distances` (the working type) have shape (len(X), k). The whole matrix is
 * never held, and pruning never changes the answer. */
NF_API nf_status nf_neighbors(nf_context *context, const nf_collection *X, const nf_collection *Y,
                              const nf_neighbors_options *options, const nf_array *indices,
                              const nf_array *distances);

typedef struct nf_pairs_options {
    uint64_t struct_size;
    const nf_measure *measure; /* NULL for the default */
    double max_distance;
    int32_t has_max_distance; /* required */
    int32_t reserved;         /* 0 */
} nf_pairs_options;
#define NF_PAIRS_OPTIONS_INIT                                                                      \
    { sizeof(nf_pairs_options), NULL, 0.0, 0, 0 }

/* All pairs of a series of X and one of Y that are at most `max_distance` apart; if Y is NULL, the
 * pairs i < j of X, which open ends rule out. The result holds "first" and "second", int64 (pairs),
 * sorted by both in turn, and "distances", working type (pairs). The whole matrix is never held.
 * Pairs that would not fit in memory are an NF_ERROR_MEMORY. */
NF_API nf_status nf_pairs(nf_context *context, const nf_collection *X, const nf_collection *Y,
                          const nf_pairs_options *options, nf_result **result);

/* ---- Farthest-point selection ---- */

typedef enum nf_rule {
    NF_RULE_DEFAULT = 0, /* chain with a threshold, max-min without one */
    NF_RULE_CHAIN = 1,   /* of the candidates left, pick the farthest from the latest pick */
    NF_RULE_MAXMIN = 2,  /* pick the farthest from its nearest pick (Gonzalez, 1985) */
    /* As many as a local search finds at the threshold; not for nf_sample_many. Without a start, no
     * series is picked first. "distances" are then each pick's to its nearest. */
    NF_RULE_PACK = 3
} nf_rule;

/* Give a count, a threshold or both. */
typedef struct nf_sample_options {
    uint64_t struct_size;
    const nf_measure *measure; /* NULL for the default; open ends are refused */
    int64_t count;             /* stop at this many picks, starting ones included; 0 for never */
    double threshold;          /* candidates nearer than this to a pick are dropped */
    const int64_t *start;      /* the first picks, the latest last; NULL starts from series 0 */
    int64_t start_count;
    int32_t has_threshold;
    int32_t rule; /* nf_rule */
} nf_sample_options;
#define NF_SAMPLE_OPTIONS_INIT                                                                     \
    { sizeof(nf_sample_options), NULL, 0, 0.0, NULL, 0, 0, NF_RULE_DEFAULT }

/* Selects well-separated series, until `count` is reached or no candidate is left. The result
 * holds "indices", int64 (picks), and "distances", working type (picks): the distance that won
 * each pick, and infinity for a starting one. All of X must fit on the device that computes. */
NF_API nf_status nf_sample(nf_context *context, const nf_collection *X,
                           const nf_sample_options *options, nf_result **result);

/* nf_sample in each of a batch of point clouds: (batch, points, dimensions), or (total, dimensions)
 * with offsets. It needs a count, and without a measure it is Euclidean. `indices` (int64) and
 * `distances` (the working type) have shape (batch, count). Where a cloud has no further pick, they
 * hold -1 and NaN. */
NF_API nf_status nf_sample_many(nf_context *context, const nf_collection *clouds,
                                const nf_sample_options *options, const nf_array *indices,
                                const nf_array *distances);

#ifdef __cplusplus
}
#endif

#endif
