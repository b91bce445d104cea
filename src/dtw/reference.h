/* The plain loop that defines every DTW kernel's result. */
#ifndef NF_DTW_REFERENCE_H
#define NF_DTW_REFERENCE_H

#include "dtw/measure.h"

/* `x` and `y` are contiguous and of the working type; `row` is scratch for m + 1 values. */
double nf_dtw_reference(const nf_dtw_measure *measure, const void *x, int64_t n, const void *y,
                        int64_t m, double *row);

#endif
