/* How far a filter's float32 values can be from the reference's. All is in the frame, where x is a
 * row and c a centre or a candidate.
 *
 * A direct filter sums squared differences. Its error is relative, but for the rounding of x and c
 * into the frame, which moves a distance D by at most u (2 |x| + D).
 *
 * A GEMM filter ranks the scores |c|^2 / 2 - x.c, whose error E(|c|) grows with |c|. The nearest
 * centre is no farther than the smallest one, so its norm is at most R = 2 |x| + min |c|, and
 * beyond R scores rise faster than E. Its score is therefore within 2 E(R) of the least computed,
 * however far off another centre is. */
#ifndef NF_ENGINES_NEAREST_MARGINS_H
#define NF_ENGINES_NEAREST_MARGINS_H

#include <float.h>
#include <math.h>

#include "data/pairs.h"

#define NF_ROUNDOFF_FLOAT32 0x1p-24F /* u */

/* Added to a distance or a norm, this covers all that underflows. */
#define NF_UNDERFLOW 0x1p-50F

/* A coordinate of the centres that pad a direct filter of up to 16 columns. */
#define NF_FAR_AWAY 0x1p60F

/* Above this relative error, scores need not rise faster than E, so R is the largest norm. */
#define NF_SMALL_ERROR 0.03F

/* The relative error after `count` roundings. */
static inline float nf_error_of(double count) {
    return (float)expm1(1.01 * count * (double)NF_ROUNDOFF_FLOAT32);
}

/* The CPU's GEMM filter has E(|c|) = error |c| (|x| + |c| / 2), if a product passes through `sums`
 * additions. Computed squared norms have the same relative error. */
static inline float nf_gemm_error(double sums) {
    return nf_error_of(sums + 12);
}

/* Points in int8, with residuals r, move a score by at most r(x) |c| + (|x| + r(x)) r(c). The scale
 * stays normal. The bounds cover the rounding of the terms and their sum, for up to 2^13 columns.
 */
static inline float nf_int8_scale(float largest) {
    return (largest > 0x1p-70F ? largest : 0x1p-70F) / 127;
}
#define NF_NEAREST_WHOLE(value) ((value) + 0x1.8p23F - 0x1.8p23F)
#define NF_NORM_BOUND(computed) ((computed)*1.001F + NF_UNDERFLOW)
#define NF_RESIDUAL_BOUND(computed, scale) (NF_NORM_BOUND(computed) + (scale)*0x1p-10F)

/* The relative error of a direct filter's distance, if a square passes through `sums` additions. */
static inline float nf_direct_error(double sums) {
    return nf_error_of(sums / 2 + 12);
}

/* At most the true distance of the centre computed at `second`, less that of the one at `best`.
 * These are roots, and `norm` is |x|. It serves numbers and vectors. */
#define NF_DIRECT_GAP(best, second, norm, error)                                                   \
    ((second) * (1 - (error)) -                                                                    \
     ((best) + 6 * NF_ROUNDOFF_FLOAT32 * (norm) + NF_UNDERFLOW) * (1 + (error)))

/* What the reference's own rounding adds to a GEMM filter's margin, as a multiple of |x|^2. */
static inline float nf_reference_error(int64_t d) {
    return (float)(d + 2) * 0x1p-51F;
}

/* A cutoff for n x m pairs: if a sum, or a lower bound on it, is larger, then so is the distance
 * larger than `distance`, however they were rounded. */
typedef struct nf_margin {
    double factor, addend;
    double largest; /* a bound may overflow where the sum does not */
    bool root;
    bool is_dot; /* the sum is twice the distance, and a relative error is left to the filter */
} nf_margin;

static inline nf_margin nf_margin_for(const nf_pair_measure *measure, int64_t n, int64_t m) {
    /* A sum may round down, and a bound up, by half an epsilon at each step of a path. The spare
     * steps cover the root, and the rounding of the cutoff itself. */
    const bool narrow = measure->dtype == NF_FLOAT32;
    const double steps = (double)(n + m) * (double)(measure->channels + 1) + 8;
    const double exponent = 2 * steps * (narrow ? FLT_EPSILON : DBL_EPSILON);
    const nf_margin margin = {fmin(exp(exponent), DBL_MAX), steps * (narrow ? FLT_MIN : DBL_MIN),
                              narrow ? FLT_MAX : DBL_MAX, measure->root,
                              measure->metric == NF_METRIC_DOT};
    return margin;
}

NF_INLINE double nf_cutoff(const nf_margin *margin, double distance) {
    if (margin->is_dot) return 2 * (distance + margin->addend);
    const double sum = margin->root ? distance * distance : distance;
    const double cutoff = sum * margin->factor + margin->addend;
    return cutoff < margin->largest ? cutoff : INFINITY;
}

#endif
