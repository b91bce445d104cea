#include "dtw/cpu/sweep.h"

#include "core/progress.h"

static double cell(const nf_dtw_region *region, int64_t i, int64_t j, double diagonal, double up,
                   double left) {
    const nf_dtw_measure *measure = region->measure;
    if (j - i < region->band.low || j - i > region->band.high) return INFINITY;
    const bool narrow = measure->dtype == NF_FLOAT32;
    const double aside = (up < left ? up : left) + measure->penalty;
    double best = fmin(diagonal, narrow ? (float)aside : aside);
    for (int64_t at = 0; at < measure->channels; at++) {
        const double d = nf_get_real(region->x, measure->dtype, i * measure->channels + at) -
                         nf_get_real(region->y, measure->dtype, j * measure->channels + at);
        if (narrow)
            best = measure->absolute ? (float)best + fabsf((float)d)
                                     : fmaf((float)d, (float)d, (float)best);
        else
            best = measure->absolute ? best + fabs(d) : fma(d, d, best);
    }
    return best;
}

nf_status nf_dtw_sweep(nf_context *context, const nf_dtw_region *region, double progress_a_cell) {
    const nf_dtype dtype = region->measure->dtype;
    double corner = region->corner;
    for (int64_t i = 0; i < region->rows; i++) {
        double diagonal = corner, left = nf_get_real(region->left, dtype, i);
        corner = left;
        for (int64_t j = 0; j < region->columns; j++) {
            const double up = nf_get_real(region->top, dtype, j);
            left = cell(region, i, j, diagonal, up, left);
            nf_set_real(region->top, dtype, j, left);
            diagonal = up;
        }
        nf_set_real(region->left, dtype, i, left);
        NF_TRY(nf_progress_add(context, 0, progress_a_cell * (double)region->columns));
    }
    return NF_OK;
}

void nf_dtw_fill(const nf_context *context, const nf_dtw_region *region, void *sums) {
    (void)context;
    const nf_dtype dtype = region->measure->dtype;
    const int64_t pitch = region->columns + 1;
    nf_set_real(sums, dtype, 0, region->corner);
    for (int64_t j = 0; j < region->columns; j++)
        nf_set_real(sums, dtype, j + 1, nf_get_real(region->top, dtype, j));
    for (int64_t i = 0; i < region->rows; i++) {
        nf_set_real(sums, dtype, (i + 1) * pitch, nf_get_real(region->left, dtype, i));
        for (int64_t j = 0, at = (i + 1) * pitch + 1; j < region->columns; j++, at++)
            nf_set_real(sums, dtype, at,
                        cell(region, i, j, nf_get_real(sums, dtype, at - pitch - 1),
                             nf_get_real(sums, dtype, at - pitch),
                             nf_get_real(sums, dtype, at - 1)));
    }
}
