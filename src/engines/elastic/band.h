/* The windows, which are the Sakoe-Chiba band and Itakura's parallelogram; and the work of a pair.
 */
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

/* The factor keeps a product that is whole, but for rounding, from going up. */
NF_INLINE int64_t nf_radius_of_percent(double percent, int64_t length) {
    return (int64_t)ceil(percent * (double)length / 100 * (1 - 0x1p-48));
}

NF_INLINE int64_t nf_radius_of(const nf_pair_measure *measure, int64_t n, int64_t m) {
    return measure->radius_percent > 0 ? nf_radius_of_percent(measure->radius_percent, nf_max(n, m))
                                       : measure->radius;
}

NF_INLINE nf_band nf_band_of(const nf_pair_measure *measure, int64_t n, int64_t m) {
    return nf_dtw_band(nf_radius_of(measure, n, m), n, m);
}

NF_INLINE bool nf_has_window(const nf_pair_measure *measure) {
    return measure->radius != NF_NO_RADIUS || measure->itakura > 0;
}

/* Rows of one column. Neither end ever falls from a column to the next. */
typedef struct nf_row_range {
    int64_t first, last;
} nf_row_range;

/* Itakura's parallelogram has these slopes through both corners, in rows a column. */
typedef struct nf_parallelogram {
    double flat, steep, last_row, last_column;
} nf_parallelogram;

NF_INLINE nf_parallelogram nf_parallelogram_of(double slope, int64_t n, int64_t m) {
    const double ratio = (double)n / (double)m;
    const nf_parallelogram shape = {1 / slope * ratio, slope * ratio, (double)(n - 1),
                                    (double)(m - 1)};
    return shape;
}

/* As in tslearn, the edges are first rounded to hundredths. The terms of a half keep the products
 * away from whole numbers, so they need no division. */
NF_INLINE nf_row_range nf_parallelogram_rows(const nf_parallelogram *shape, int64_t column) {
    const double flat = shape->flat * (double)column, steep = shape->steep * (double)column;
    const double below = shape->last_row - shape->steep * shape->last_column + steep;
    const double above = shape->last_row - shape->flat * shape->last_column + flat;
    const double low = flat > below ? flat : below, high = steep < above ? steep : above;
    const nf_row_range rows = {(int64_t)ceil((rint(100 * low) - 0.5) * 0.01),
                               (int64_t)floor((rint(100 * high) + 0.5) * 0.01)};
    return rows;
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
