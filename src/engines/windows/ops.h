/* The device operations behind searches and profiles. The CPU and the CUDA module each fill this
 * table.
 *
 * Operations see one channel of one chunk of the series, and number its windows from 0. Samples and
 * estimates lie on the device that computes, and lists on the host.
 *
 * An estimate is a multiple of its pattern's unit. In float32 it is a lower bound of the distance,
 * and in float64 the distance to within the profile's tolerance. Or it is one of the two
 * sentinels. */
#ifndef NF_ENGINES_WINDOWS_OPS_H
#define NF_ENGINES_WINDOWS_OPS_H

#include "engines/windows/pattern.h"

NF_BEGIN_C

enum {
    NF_ILL_CONDITIONED = -1, /* its range holds far larger values, or a gap */
    NF_UNKNOWN = -2          /* only measuring will tell */
};

enum { NF_MOST_PATTERNS = 8 };

typedef struct nf_range {
    int32_t first, count;
} nf_range;

/* The filter transforms a range of windows as two halves, in the real and the imaginary part. A
 * query too long for the transform is cut into segments, whose products add up. */
typedef struct nf_transform {
    int size, segment_length, segments;
    int half_range; /* the most windows in a half */
} nf_transform;

static inline nf_transform nf_transform_of_size(int size, int64_t length) {
    const int segments = length <= size / 4 * 3 ? 1 : (int)nf_ceil_div(length, size / 2);
    const int segment_length = (int)nf_ceil_div(length, segments);
    const nf_transform transform = {size, segment_length, segments, size - segment_length + 1};
    return transform;
}

/* A stretch of this many windows may have an argmin: the least float32 estimate in the ranges that
 * touch it, packed with its window; or a sentinel. The filter finds them, so that `summarize` need
 * not read every estimate. A device chooses their form, and may ignore them. */
enum { NF_WINDOWS_PER_ARGMIN = 8192 };
typedef long long nf_packed_argmin;

typedef struct nf_filter {
    const double *samples;
    int32_t windows;
    nf_dtype dtype;
    const nf_pattern *patterns[NF_MOST_PATTERNS]; /* of one length; just one if it has segments */
    void *estimates[NF_MOST_PATTERNS];
    int pattern_count;
    nf_transform transform;
    const nf_range *ranges; /* NULL for all windows, in full ranges */
    int64_t range_count;
    nf_packed_argmin *argmins[NF_MOST_PATTERNS]; /* or NULL */
} nf_filter;

NF_INLINE nf_range nf_range_among(const nf_range *ranges, int64_t at, int32_t windows,
                                  int64_t full) {
    if (ranges) return ranges[at];
    const nf_range even = {(int32_t)(at * full), (int32_t)nf_min(full, windows - at * full)};
    return even;
}

enum { NF_USUAL_PAGE = 4096 };

/* Estimates, cut into pages of equal size. */
typedef struct nf_pages {
    const void *estimates;
    nf_dtype dtype;
    int32_t windows, size;
    const nf_packed_argmin *argmins; /* or NULL */
} nf_pages;

typedef struct nf_page_summary {
    float least;   /* no estimate is less; sentinels count */
    float best;    /* the least non-sentinel, or an argmin within the page, or infinity */
    int32_t where; /* its first window */
} nf_page_summary;

/* What `accumulate` adds for an estimate of either precision. The weight may be 0. */
#define NF_WEIGHTED(estimate, weight)                                                              \
    ((estimate) == INFINITY ? (estimate) : (estimate) > 0 ? (estimate) * (weight) : 0)

/* Windows whose estimate is at most `early` up to `turn`, and at most `late` after it. */
typedef struct nf_window_cutoff {
    float early, late;
    int32_t turn;
} nf_window_cutoff;

NF_INLINE bool nf_cutoff_keeps(nf_window_cutoff cutoff, int32_t window, float estimate) {
    return estimate <= (window <= cutoff.turn ? cutoff.early : cutoff.late);
}

/* Some windows to measure. Those farther than `limit` may get infinity. */
typedef struct nf_window_list {
    const nf_pattern *pattern;
    const double *samples;
    const int32_t *windows;
    int64_t count;
    double limit;
    double *distances;
} nf_window_list;

/* The windows that the cut-off keeps in the pages named, and one channel of a DTW query. */
typedef struct nf_screening {
    nf_pattern pattern;
    const double *samples;
    nf_pages pages;
    float *bounds; /* the pages' estimates */
    const int32_t *named;
    int64_t named_count;
    nf_window_cutoff cutoff;
    double limit; /* of this channel's distance */
} nf_screening;

enum { NF_GPU_CHUNK_WINDOWS = 1 << 27, NF_MOST_SEEDS = 32, NF_SHORTLIST_ROOM = 4096 };

/* A Euclidean query of one channel, whose chunk has just been filtered. */
typedef struct nf_shortlist_query {
    nf_probe probe;
    const float *bounds;
    const nf_packed_argmin *argmins;
    double unit;
    double cutoff; /* no match is farther */
} nf_shortlist_query;

typedef struct nf_shortlisting {
    nf_shortlist_query queries[NF_MOST_PATTERNS];
    const double *samples;
    int64_t apart; /* any k windows more than this apart bound the k-th match */
    int32_t windows;
    int query_count, k;
} nf_shortlisting;

/* All windows that may lie within a new cut-off, in any order; none if they exceed the room. */
typedef struct nf_window_shortlist {
    int64_t count;
    double cutoff;
    double distances[NF_SHORTLIST_ROOM];
    int32_t windows[NF_SHORTLIST_ROOM];
} nf_window_shortlist;

typedef struct nf_windows_ops {
    /* The best transform for `windows` windows that lie in runs of about `run`. */
    nf_transform (*choose_transform)(nf_context *context, nf_dtype dtype, int64_t length,
                                     int64_t windows, int64_t run);

    /* How many windows a chunk should hold, given memory. */
    int64_t (*chunk_windows)(nf_context *context, nf_dtype dtype, int64_t length);

    /* Writes the estimates of the ranges, and says whether any is NF_ILL_CONDITIONED. A device with
     * shortlists takes NULL for that, and then does not wait. */
    nf_status (*filter)(nf_context *context, const nf_filter *filter, bool *any_ill_conditioned);

    /* Lists up to `room` runs of NF_ILL_CONDITIONED that have `least` windows or more within a
     * page. */
    nf_status (*find_ill_conditioned)(nf_context *context, const nf_pages *pages, int32_t least,
                                      nf_range *runs, int64_t room, int64_t *count);

    /* sums = (first ? 0 : sums) + weight * estimates, with sentinels as 0. */
    nf_status (*accumulate)(nf_context *context, const nf_pages *estimates, double weight,
                            bool first, void *sums);

    /* Raises float32 bounds by float64 estimates. `one` is the distance 1 in their unit. */
    nf_status (*raise)(nf_context *context, const nf_pages *estimates, double one, float *bounds);

    /* For float32 estimates. */
    nf_status (*summarize)(nf_context *context, const nf_pages *pages, nf_page_summary *summaries);

    /* Lists the windows that the cut-off keeps in the pages named; there is room for all. */
    nf_status (*select)(nf_context *context, const nf_pages *pages, const int32_t *named,
                        int64_t named_count, nf_window_cutoff cutoff, int32_t *windows,
                        int64_t *count);

    /* The reference's Euclidean distances. */
    nf_status (*measure)(nf_context *context, const nf_window_list *list);

    /* Writes the normalised windows that need DTW as the rows of `rows`, on the device, and their
     * places in the list to `kept`. Sets the distances of the others. */
    nf_status (*extract)(nf_context *context, const nf_window_list *list, double *rows,
                         int32_t *kept, int64_t *kept_count);

    /* sums[window] += weight * distance, for a measured list. */
    nf_status (*scatter)(nf_context *context, const nf_window_list *list, double weight,
                         double *sums);

    /* Fills one for each query, on the host. NULL on the CPU, which has no round trips to save. */
    nf_status (*shortlist)(nf_context *context, const nf_shortlisting *job,
                           nf_window_shortlist *found);

    /* Sets to infinity the bounds of windows that LB_Keogh puts beyond the limit, so that they are
     * never listed. NULL on the CPU, whose `extract` does that. */
    nf_status (*screen)(nf_context *context, const nf_screening *job);

    /* Measures the windows that the filter left NF_ILL_CONDITIONED, and sets their estimates. For
     * short Euclidean queries. NULL on the CPU, whose transforms are then short too. */
    nf_status (*mend_short_windows)(nf_context *context, const nf_filter *filter);
} nf_windows_ops;

extern const nf_windows_ops nf_windows_cpu_ops;

/* estimate.c: fills the estimates of every window. The filter's transform and ranges are set here.
 */
nf_status nf_estimate_windows(nf_context *context, const nf_windows_ops *ops, nf_filter filter);

/* Its two steps. The second takes the filter as the first left it. */
nf_status nf_filter_windows(nf_context *context, const nf_windows_ops *ops, nf_filter *filter,
                            bool *any_ill_conditioned);
nf_status nf_refilter_windows(nf_context *context, const nf_windows_ops *ops, nf_filter filter,
                              bool *refiltered);

NF_END_C

#endif
