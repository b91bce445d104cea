/* The SIMD kernels of the search, and the CPU's operations that run them. */
#ifndef NF_ENGINES_WINDOWS_CPU_KERNELS_H
#define NF_ENGINES_WINDOWS_CPU_KERNELS_H

#include "core/isa.h"
#include "engines/windows/range.h"
#include "simd/widths.h"

/* ---- The filter, one range a lane (lanes.c) ---- */

typedef struct nf_lane_range {
    nf_range range; /* a count of 0 leaves the lane idle */
    nf_range_form form;
} nf_lane_range;

/* Both tables hold complex numbers of the filter's precision. */
typedef struct nf_filter_tables {
    const nf_filter *filter;
    void *twiddles; /* transform.size of them */
    void *spectra;  /* (patterns, segments, transform.size) */
} nf_filter_tables;

typedef struct nf_filter_kernels {
    int lanes;
    int64_t (*scratch_bytes)(const nf_filter *filter);
    /* Fills the spectra from `first` on, one a lane. The twiddles are there. */
    void (*make_spectra)(const nf_filter_tables *tables, int64_t first, void *scratch);
    /* Returns whether any window is ill-conditioned. */
    bool (*estimate)(const nf_filter_tables *tables, const nf_lane_range *ranges, void *scratch);

    /* Over `count` estimates. */
    nf_page_summary (*summarize)(const void *estimates, int32_t count);
    int32_t (*find_at_most)(const void *estimates, int32_t from, int32_t end, float bound);
    void (*accumulate)(const void *estimates, int32_t from, int32_t end, double weight, bool first,
                       void *sums);
} nf_filter_kernels;
const nf_filter_kernels *nf_filter_kernels_for(nf_isa isa, nf_dtype dtype);

/* ---- Samples in float64 (windows.c) ---- */

typedef struct nf_window_kernels {
    int group; /* windows at once */
    nf_range_summary (*survey)(const double *samples, int64_t count);
    /* The reference's distances, for `group` windows. */
    void (*measure)(const nf_probe *probe, const double *const *windows, double *distances);
    /* Their forms, as in nf_formed_window. The probe needs no values. */
    void (*find_forms)(const nf_probe *probe, const double *const *windows, nf_window_form *forms);
    /* nf_distance_of_formed, for `group` pairs. */
    void (*measure_pairs)(const nf_formed_window *queries, const nf_formed_window *windows,
                          int64_t length, nf_normalize normalize, double *distances);
    /* Lower bounds of the windows' DTW distances by the envelope, and how to normalise them. A
     * bound of NaN means that the window needs the plain loops. */
    void (*lb_keogh)(const nf_pattern *pattern, const double *const *windows, double limit,
                     double *bounds, nf_window_form *forms);
    /* Tighter and slower bounds, for ordinary windows. `scratch` is (length, 3, group). */
    void (*lb_improved)(const nf_pattern *pattern, const double *const *windows,
                        const nf_window_form *forms, double *scratch, double *bounds);
    void (*normalize)(const double *window, int64_t length, nf_window_form form, double *to);
} nf_window_kernels;
const nf_window_kernels *nf_window_kernels_for(nf_isa isa, nf_dtype dtype); /* float64 only */

/* ---- Operations (filter.c and exact.c) ---- */

nf_transform nf_search_cpu_transform(nf_context *context, nf_dtype dtype, int64_t length,
                                     int64_t windows, int64_t run);
int64_t nf_search_cpu_chunk(nf_context *context, nf_dtype dtype, int64_t length);
nf_status nf_search_cpu_filter(nf_context *context, const nf_filter *filter,
                               bool *any_ill_conditioned);
nf_status nf_search_cpu_measure(nf_context *context, const nf_window_list *list);
nf_status nf_search_cpu_extract(nf_context *context, const nf_window_list *list, double *rows,
                                int32_t *kept, int64_t *kept_count);

#endif
