/* Subsequence search. Part of nearfar.h. */
#ifndef NEARFAR_SEARCH_H
#define NEARFAR_SEARCH_H

#include "dtw.h"

#ifdef __cplusplus
extern "C" {
#endif

#define NF_DEFAULT_EXCLUSION (-1)
#define NF_NO_POSITION (-1)

/* A query of m samples is compared with each window of m samples in a series, in float64.
 * - Normalising subtracts a window's first value, then takes the mean and the population
 *   deviation in two passes, in index order. The query is treated alike.
 * - Under z, two constant windows are 0 apart, and a constant one is sqrt(m) from any other.
 * - A window that holds NaN or infinity is at infinity, and never matches.
 * - With several channels, the distance is the mean of each channel's.
 * Matches are taken greedily, best first. Each bars the positions at most `exclusion` from it.
 * Their bits are the same on every instruction set, thread count and GPU. */
typedef struct nf_search_options {
    uint64_t struct_size;
    int64_t k;            /* the most matches; 0 means 1, or all with a max_distance */
    double max_distance;  /* inclusive */
    int64_t exclusion;    /* NF_DEFAULT_EXCLUSION is ceil(m / 4) */
    int64_t radius;       /* of the band under DTW, or NF_NO_RADIUS */
    int64_t own_position; /* where the query lies in the series: barred like a match's place */
    int32_t has_max_distance;
    int32_t metric;    /* nf_metric; DTW has squared cost and the root, and warps each channel */
    int32_t normalize; /* nf_normalize */
    int32_t reserved;  /* 0 */
    double radius_percent; /* in place of `radius`: of the query's length, rounded up; or -1 */
} nf_search_options;
#define NF_SEARCH_OPTIONS_INIT                                                                     \
    {                                                                                              \
        sizeof(nf_search_options), 0, 0.0, NF_DEFAULT_EXCLUSION, NF_NO_RADIUS, NF_NO_POSITION, 0,  \
            NF_METRIC_EUCLIDEAN, NF_NORMALIZE_Z, 0, -1.0                                           \
    }

/* The places in `series`, which may have any length, that look like `query`. The result holds
 * "positions", int64, and "distances", float64. Bounds from a float32 FFT rule out most windows,
 * and the rest are measured. Working memory does not grow with the series. */
NF_API nf_status nf_search(nf_context *context, const nf_array *query, const nf_array *series,
                           const nf_search_options *options, nf_result **result);

/* The same for each of several queries, in one pass over the series. Those of equal length also
 * share its transforms and statistics. The matches of query i are those from "offsets"[i] up to
 * "offsets"[i + 1]. */
NF_API nf_status nf_search_many(nf_context *context, const nf_collection *queries,
                                const nf_array *series, const nf_search_options *options,
                                nf_result **result);

/* A series that arrives in pieces, with as many channels as the queries. */
typedef struct nf_feed {
    uint64_t struct_size;
    /* Writes up to `room` samples, as (samples, channels), and sets `*count`: 0 at the end. Runs on
     * the calling thread, and may not use the search's context. A failure ends the search with that
     * status. */
    nf_status (*read)(void *user, double *samples, int64_t room, int64_t *count);
    void *user;
    int64_t expected_length; /* a guess for progress and for choosing the device; 0 if unknown */
} nf_feed;
#define NF_FEED_INIT                                                                               \
    { sizeof(nf_feed), NULL, NULL, 0 }

/* nf_search_many on a series that is never held whole. */
NF_API nf_status nf_search_feed(nf_context *context, const nf_collection *queries,
                                const nf_feed *series, const nf_search_options *options,
                                nf_result **result);

typedef struct nf_profile_options {
    uint64_t struct_size;
    int64_t normalize; /* nf_normalize */
} nf_profile_options;
#define NF_PROFILE_OPTIONS_INIT                                                                    \
    { sizeof(nf_profile_options), NF_NORMALIZE_Z }

/* The Euclidean distance from `query` to every window, each within 1e-6 max(1, d) of the d that
 * nf_search would give. `distances` is float64, of shape (len(series) - m + 1). */
NF_API nf_status nf_distance_profile(nf_context *context, const nf_array *query,
                                     const nf_array *series, const nf_profile_options *options,
                                     const nf_array *distances);

#ifdef __cplusplus
}
#endif

#endif
