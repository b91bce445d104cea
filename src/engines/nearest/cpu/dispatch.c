/* The tables of the templates, and the margin for rounding. */
#include "engines/nearest/cpu/kernels.h"
#include <float.h>

NF_DEFINE_DISPATCH(nf_box_kernels, nf_box_kernels_for)
NF_DEFINE_DISPATCH(nf_diagonal_kernels, nf_diagonal_kernels_for)
NF_DEFINE_FLOAT_DISPATCH(nf_product_kernels, nf_product_kernels_for)

nf_margin nf_margin_for(const nf_dtw_measure *measure, int64_t n, int64_t m) {
    /* A sum may round down, and a bound up, by half an epsilon at each step of a path. The spare
     * steps cover the root, and the rounding of the cutoff itself. */
    const bool narrow = measure->dtype == NF_FLOAT32;
    const double steps = (double)(n + m) * (double)(measure->channels + 1) + 8;
    const double exponent = 2 * steps * (narrow ? FLT_EPSILON : DBL_EPSILON);
    return (nf_margin){fmin(exp(exponent), DBL_MAX), steps * (narrow ? FLT_MIN : DBL_MIN),
                       narrow ? FLT_MAX : DBL_MAX, measure->root};
}
