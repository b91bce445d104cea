/* The measure, checked and reduced to what kernels need. */
#ifndef NF_ENGINES_ELASTIC_MEASURE_H
#define NF_ENGINES_ELASTIC_MEASURE_H

#include "data/set.h"
#include "nearfar/dtw.h"

NF_BEGIN_C

/* Euclidean distance is radius 0 on equal lengths, and needs no case of its own here. */
typedef struct nf_dtw_measure {
    nf_dtype dtype;
    int64_t channels;
    int64_t radius; /* NF_NO_RADIUS also where the band would hold every cell */
    double penalty; /* rounded to the working type */
    bool absolute;
    bool root; /* never with `absolute` */
    bool open_ends;
    bool normalize;
} nf_dtw_measure;

/* `x` and `y` may be one source. */
nf_status nf_dtw_read_measure(nf_context *context, const nf_measure *given, const nf_source *x,
                              const nf_source *y, nf_dtw_measure *measure);

/* The cells of an n x m matrix with low <= j - i <= high. */
typedef struct nf_band {
    int64_t low, high;
} nf_band;

NF_INLINE nf_band nf_dtw_band(int64_t radius, int64_t n, int64_t m) {
    const nf_band all = {1 - n, m - 1};
    if (radius == NF_NO_RADIUS) return all;
    const nf_band band = {nf_max(all.low, -radius - nf_max(0, n - m)),
                          nf_min(all.high, radius + nf_max(0, m - n))};
    return band;
}

NF_INLINE double nf_dtw_cells(int64_t radius, int64_t n, int64_t m) {
    const nf_band band = nf_dtw_band(radius, n, m);
    const double below = (double)(n - 1 + band.low), above = (double)(m - 1 - band.high);
    return (double)n * (double)m - below * (below + 1) / 2 - above * (above + 1) / 2;
}

/* Whether every pair of the two sets has only its diagonal. */
NF_INLINE bool nf_dtw_is_diagonal(const nf_dtw_measure *measure, const nf_series_set *a,
                                  const nf_series_set *b) {
    return measure->radius == 0 && a->shortest == b->longest && a->longest == b->shortest;
}

static inline nf_set_form nf_dtw_form(const nf_dtw_measure *measure, nf_device device) {
    const nf_set_form form = {device, measure->dtype, measure->normalize};
    return form;
}

/* Cells times channels, for a pair of mean lengths. */
double nf_dtw_work_per_pair(const nf_dtw_measure *measure, const nf_source *x, const nf_source *y);

/* Rough times for that much work, to plan by. */
double nf_dtw_core_seconds(const nf_context *context, const nf_dtw_measure *measure, double work);
double nf_dtw_gpu_seconds(const nf_dtw_measure *measure, double work);

/* False if the sizes of the values rule it out. */
bool nf_dtw_may_overflow(const nf_dtw_measure *measure, const nf_source *x, const nf_source *y);

/* Names series `i` of x and `j` of y; a negative `j` stands for the series nearest to `i`. */
nf_status nf_dtw_fail_overflow(nf_context *context, const nf_dtw_measure *measure,
                               const nf_source *x, int64_t i, const nf_source *y, int64_t j);

NF_END_C

#endif
