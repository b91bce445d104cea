/* The square of a small difference can underflow. So series that hold tiny values are measured
 * scaled up by a power of two, which changes no digit, and their distances are scaled back.
 *
 * Under cosine the kernels' sums are twice the distances. There the exponent is 1, and scales the
 * distances alone. */
#ifndef NF_ENGINES_PAIRS_UNDERFLOW_H
#define NF_ENGINES_PAIRS_UNDERFLOW_H

#include "engines/pairs/measure.h"

/* Sets the exponent of both sources, whose values must have been checked, and scales their
 * magnitudes and the penalty to match. For ordinary values the exponent stays 0. Distances up to
 * `known` can then be scaled up too. `x` and `y` may be one source.
 *
 * Without the root, it fails if the distances themselves are too small for the working type. */
nf_status nf_pair_scale_up(nf_context *context, nf_pair_measure *measure, nf_source *x,
                           nf_source *y, double known);

static inline bool nf_pair_scales_twice(const nf_pair_measure *measure) {
    return !measure->root && !measure->euclidean && measure->normalize != NF_UNIT_NORM;
}

/* What becomes of a distance when the values are multiplied by 2^exponent. */
static inline double nf_pair_scaled(const nf_pair_measure *measure, double distance, int exponent) {
    return ldexp(distance, nf_pair_scales_twice(measure) ? 2 * exponent : exponent);
}

/* The same in place, for a C-contiguous array on either device. */
nf_status nf_pair_scale_distances(nf_context *context, const nf_pair_measure *measure,
                                  const nf_array *distances, int exponent);

#endif
