/* Elastic measures, and farthest-point selection under them. Part of nearfar.h. */
#ifndef NEARFAR_DTW_H
#define NEARFAR_DTW_H

#include "core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Cosine and dot take a series as one vector, so they need equal lengths. They do not read `root`,
 * and refuse the measure's other options. MSM and those from TWE on take no root; the manual's page
 * on measures defines them. */
typedef enum nf_metric {
    NF_METRIC_DTW = 0,
    NF_METRIC_EUCLIDEAN = 1,
    NF_METRIC_MSM = 2,
    NF_METRIC_COSINE = 3, /* 1 - cos, as |x / |x| - y / |y||^2 / 2; a zero vector is an error */
    NF_METRIC_DOT = 4,    /* sum = fma(-x[i], y[i], sum); not for nf_align, nf_sample or nf_embed */
    NF_METRIC_TWE = 5,
    NF_METRIC_ERP = 6,
    NF_METRIC_LCSS = 7,
    NF_METRIC_WDTW = 8,
    NF_METRIC_ADTW = 9,
    NF_METRIC_SOFT_DTW = 10 /* it can be negative, so it is refused where dot is */
} nf_metric;

/* Of two frames, which are samples with all their channels. */
typedef enum nf_cost {
    NF_COST_SQUARED = 0,
    NF_COST_ABSOLUTE = 1,
    NF_COST_EUCLIDEAN = 2, /* the root of the squared cost, in each cell */
    NF_COST_COSINE = 3     /* 1 - cos; a frame of zeros is an error */
} nf_cost;

/* The steps of DTW's path. (Giorgino, 2009) */
typedef enum nf_step {
    NF_STEP_SYMMETRIC1 = 0, /* (1,1), (1,0) and (0,1) */
    NF_STEP_SYMMETRIC2 = 1, /* the same, and (1,1) counts its cost twice */
    NF_STEP_ASYMMETRIC = 2  /* (1,1), (1,0) and (1,2): each sample of x counts once */
} nf_step;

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
    int64_t radius;      /* the band -r - max(0, n-m) <= j-i <= r + max(0, m-n), or NF_NO_RADIUS */
    double penalty;      /* not negative; added for each step off the diagonal */
    int32_t metric;      /* nf_metric; Euclidean takes only the diagonal, and needs equal lengths */
    int32_t cost;        /* nf_cost */
    int32_t root;        /* with squared cost, return the square root */
    int32_t normalize;   /* nf_normalize; z: each series and channel to mean 0 and deviation 1 */
    int32_t open_ends;   /* all of x matches any stretch of y; refused with a radius or z */
    int32_t reserved;    /* 0 */
    double c;            /* MSM's cost of a split or merge; not negative */
    double nu, lmbda;    /* TWE's stiffness, and its cost of a deletion */
    double gap;          /* ERP's g: the value that an unmatched sample is compared with */
    double epsilon;      /* LCSS's: frames this near each other match */
    double steepness;    /* WDTW's g */
    double warp_penalty; /* ADTW's */
    double gamma;        /* soft-DTW's smoothing; positive */
    double radius_percent; /* in place of `radius`: of the longer length, rounded up; or -1 */
    double itakura;        /* in place of a band: the parallelogram's greatest slope; or 0 */
    int32_t step;          /* nf_step */
    int32_t derivative;    /* compare slopes, two fewer than the samples (Keogh and Pazzani) */
} nf_measure;
#define NF_MEASURE_INIT                                                                            \
    {                                                                                              \
        sizeof(nf_measure), NF_NO_RADIUS, 0.0, NF_METRIC_DTW, NF_COST_SQUARED, 1, 0, 0, 0, 1.0,    \
            0.001, 1.0, 0.0, 1.0, 0.05, 1.0, 1.0, -1.0, 0.0, NF_STEP_SYMMETRIC1, 0                 \
    }

/* The distance between two series. Takes O(cells in the band) time and O(n + m) memory.
 * (Sakoe and Chiba, 1978) */
NF_API nf_status nf_dtw(nf_context *context, const nf_array *x, const nf_array *y,
                        const nf_measure *measure, double *distance);

/* The best warping path, traced from its end. On a tie it takes the diagonal,
 * then (1,0), then (0,1); with open ends it stops at the first best place in y. The result holds
 * "path", int64 (steps, 2), and "distance", float64 (1). With `derivative`, position i is the
 * slope at sample i + 1. Under LCSS the path holds only the matches. Under the steps symmetric2 and
 * asymmetric it also holds "normalized_distance", whose sum is divided by n + m or by n. Runs on
 * the CPU whatever the device, and recomputes from checkpoints, so that memory stays O(n + m). */
NF_API nf_status nf_align(nf_context *context, const nf_array *x, const nf_array *y,
                          const nf_measure *measure, nf_result **result);

/* The same under DTW, for an (n, m) matrix of the cells' costs, which may be negative. The measure
 * gives the steps, the window, the penalty and open ends. There is no root. */
NF_API nf_status nf_align_costs(nf_context *context, const nf_array *costs,
                                const nf_measure *measure, nf_result **result);

/* Soft-DTW between series i of X and series i of Y, for each i, and its gradients. Neither may be
 * ragged. Of the measure, whose metric must be soft-DTW, it takes `gamma` and a band. `losses` has
 * shape (len(X)). Each gradient is NULL, or has the shape of its collection's values. All have the
 * working type. Gradients take memory for two reals in each cell of the band, for as many pairs at
 * a time as fit. If all arrays lie on the GPU, it may return while its work is still queued on the
 * context's stream. (Cuturi and Blondel, 2017) */
NF_API nf_status nf_soft_dtw(nf_context *context, const nf_collection *X, const nf_collection *Y,
                             const nf_measure *measure, const nf_array *losses,
                             const nf_array *x_gradient, const nf_array *y_gradient);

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

/* Where neighbours match under open ends: series i of X lies on the samples of series indices[i, r]
 * of Y from starts[i, r] up to, but without, ends[i, r]. All three are int64 (len(X), k), on the
 * host. Y may be NULL, as in nf_neighbors. Runs on the CPU. */
NF_API nf_status nf_locate(nf_context *context, const nf_collection *X, const nf_collection *Y,
                           const nf_measure *measure, const nf_array *indices,
                           const nf_array *starts, const nf_array *ends);

/* The least radius at which the fewest series have another label than their nearest neighbour in X.
 * `labels` is int64 (len(X)), on the host, and the measure has no window. The result holds
 * "radius", int64 (1), and "errors", int64, with that count for each radius below the longest
 * length. A series is searched again only once the band cuts its neighbour's path.
 * (Tan et al., 2018) */
NF_API nf_status nf_best_radius(nf_context *context, const nf_collection *X, const nf_array *labels,
                                const nf_measure *measure, nf_result **result);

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
