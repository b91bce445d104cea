/* The Sakoe-Chiba band, and the work of a pair. */
#ifndef NF_ENGINES_ELASTIC_BAND_H
#define NF_ENGINES_ELASTIC_BAND_H

#include "engines/elastic/rules/rules.h"

NF_BEGIN_C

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

/* Cells times channels, counted as DTW's, for a pair of mean lengths. */
static inline double nf_dtw_work_per_pair(const nf_pair_measure *measure, const nf_source *x,
                                          const nf_source *y) {
    return nf_work_per_cell(measure) *
           nf_dtw_cells(measure->radius, x->samples / x->count, y->samples / y->count);
}

NF_END_C

#endif
