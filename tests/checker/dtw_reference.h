/* The plain loop that defines every elastic kernel's result. */
#ifndef CHECKER_DTW_REFERENCE_H
#define CHECKER_DTW_REFERENCE_H

#include "engines/elastic/band.h"

/* `x` and `y` are contiguous and of the working type; `row` is scratch for m + 1 values. */
double nf_dtw_reference(const nf_pair_measure *measure, const void *x, int64_t n, const void *y,
                        int64_t m, double *row);

/* Its parts. row[j + 1] is column j: the first sets it to row -1, and the second turns row i - 1
 * into row i. */
void nf_dtw_reference_border(const nf_pair_measure *measure, int64_t m, double *row);
void nf_dtw_reference_row(const nf_pair_measure *measure, const void *x, int64_t i, const void *y,
                          int64_t m, nf_band band, double *row);

/* To the sums diagonally before, above and left of cell (i, j), for the first channel. */
void add_msm_costs(const nf_pair_measure *measure, const void *x, int64_t i, const void *y,
                   int64_t j, double sums[3]);

#endif
