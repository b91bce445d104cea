/* One pair of series at a time. */
#ifndef NF_DTW_CPU_SWEEP_H
#define NF_DTW_CPU_SWEEP_H

#include "dtw/measure.h"

/* A rectangle of one pair's matrix, with the sums that border it. Sums outside the band are
 * infinite. */
typedef struct nf_dtw_region {
    const nf_dtw_measure *measure;
    const void *x, *y; /* the samples of its first row and column */
    int64_t rows, columns;
    nf_band band;  /* counted from its own first cell */
    double corner; /* above and to the left of that cell */
    void *top;     /* `columns` sums, above it */
    void *left;    /* `rows` sums, to its left */
} nf_dtw_region;

/* Replaces `top` by the region's last row, and `left` by its last column. Each cell in the band
 * counts as `progress_a_cell`. Calling thread only. */
nf_status nf_dtw_sweep(nf_context *context, const nf_dtw_region *region, double progress_a_cell);

/* Writes the bordered matrix of a small region: (rows + 1, columns + 1) sums. */
void nf_dtw_fill(const nf_context *context, const nf_dtw_region *region, void *sums);

#endif
