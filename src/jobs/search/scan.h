/* What searches and profiles share: the queries, the series in chunks, estimating and measuring. */
#ifndef NF_JOBS_SEARCH_SCAN_H
#define NF_JOBS_SEARCH_SCAN_H

#include "data/source.h"
#include "engines/windows/ops.h"

typedef struct nf_scan_job {
    nf_source queries;
    nf_source series; /* unless there is a feed */
    nf_feed feed;     /* its `read` is NULL if there is none */
    nf_dtype dtype;   /* of the estimates */
    const nf_windows_ops *ops;
    nf_pattern *patterns; /* (queries, channels) */
    int64_t chunk_windows;
} nf_scan_job;

/* Checks the series against the queries. */
nf_status nf_scan_set_series(nf_context *context, nf_scan_job *job, const nf_array *series);

/* Chooses the device, checks and prepares the queries, and sizes the chunks, for `bytes_per_window`
 * of the caller's own. `output` may be NULL. */
nf_status nf_scan_start(nf_context *context, nf_scan_job *job, const nf_search_options *options,
                        const nf_array *output, int64_t bytes_per_window);

nf_status nf_scan_fail_too_long(nf_context *context, const nf_scan_job *job, int64_t series_length);

/* The most windows that a chunk can have for any query. */
int64_t nf_scan_most_windows(const nf_scan_job *job);

/* Chunks overlap by the longest query, less one sample. */
typedef struct nf_series_chunk {
    int64_t first; /* the position of its first sample */
    int64_t samples;
    bool last;
    const double **channels; /* each contiguous, on the device that computes */
} nf_series_chunk;

/* The windows of `length` samples that belong to the chunk; may be 0. */
int32_t nf_chunk_windows(const nf_scan_job *job, const nf_series_chunk *chunk, int64_t length);

typedef nf_status (*nf_chunk_visit)(nf_context *context, const nf_series_chunk *chunk, void *state);

/* Visits the chunks in order, each in a scope of its own, and reports progress. */
nf_status nf_scan_chunks(nf_context *context, const nf_scan_job *job, nf_chunk_visit visit,
                         void *state);

/* Measures by the pattern's metric. */
nf_status nf_measure_windows(nf_context *context, const nf_windows_ops *ops,
                             const nf_window_list *list);

/* search.c: what nf_partial_search does. */
nf_status nf_search_part(nf_context *context, const nf_array *query, const nf_array *part,
                         int64_t first, const nf_search_options *options, nf_result **result);

static inline int64_t nf_matches_wanted(const nf_search_options *options) {
    return options->k > 0 ? options->k : options->has_max_distance ? INT64_MAX : 1;
}

/* A shortlist's seeds come from the argmins, of which there must be more than k. */
static inline bool nf_has_seeds(int64_t k, double windows) {
    return k <= NF_MOST_SEEDS && windows >= 2 * (double)k * NF_WINDOWS_PER_ARGMIN;
}

#endif
