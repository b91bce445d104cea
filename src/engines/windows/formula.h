/* Distance estimates from a window's statistics. For Euclidean distance this is MASS:
 *     d^2 = a^2 + b^2 + g^2 - 2 a b rho,
 * where a and b are the norms of the query and the window about their means, rho is their
 * correlation, and g is sqrt(m) times the difference of the means, or 0 if they are centred. Under
 * z it is 2 - 2 rho, in units. For DTW it is LB_PAA, below. range.h derives the error.
 *
 * Written once for the CPU's vectors and the GPU's scalars, so the including file first defines
 * NF_FORMULA, which opens a function over `nf_number`, and nf_lesser, nf_greater, nf_root, nf_fused
 * and nf_choose. NF_TERMS is a struct with these members:
 * - norm: U
 * - gain, offset: nf_gain and nf_offset
 * - size: the pattern's
 * - root_length: sqrt(m)
 * - linear, quadratic: the error bound's
 * - zero, huge: 0, and NF_HUGE_ for the precision
 * - tolerance, one: the profile's, and the distance 1 in units
 * - normalize, constant: the probe's
 *
 * A window's `inverse` is 1 / b, or 0 if it is ill-conditioned, and `mean` is its scaled mean. */
#ifndef NF_ENGINES_WINDOWS_FORMULA_H
#define NF_ENGINES_WINDOWS_FORMULA_H

#include "engines/windows/range.h"

NF_FORMULA nf_number nf_correlation_error(const NF_TERMS *terms, nf_number inverse) {
    const nf_number ratio = terms->norm * inverse;
    return ratio * (terms->linear + ratio * terms->quadratic);
}

/* The window's norm about its mean, and the part of the distance due to the means, in units. */
NF_FORMULA nf_number nf_window_size(const NF_TERMS *terms, nf_number inverse) {
    return terms->normalize == NF_NORMALIZE_Z ? terms->zero + 1 : terms->gain / inverse;
}

NF_FORMULA nf_number nf_window_gap(const NF_TERMS *terms, nf_number mean) {
    if (terms->normalize != NF_NORMALIZE_NONE) return terms->zero;
    const nf_number gap = terms->root_length * (terms->offset + mean * terms->gain);
    return nf_choose(gap < 0, -gap, nf_choose(gap > 0, gap, terms->zero));
}

NF_FORMULA nf_number nf_if_conditioned(const NF_TERMS *terms, nf_number inverse,
                                       nf_number estimate) {
    return nf_choose(inverse > 0, terms->constant ? terms->zero + 1 : estimate,
                     terms->zero + (int)NF_ILL_CONDITIONED);
}

/* `product` is that of the scaled window and the query's shape. */
NF_FORMULA nf_number nf_estimate_euclidean(const NF_TERMS *terms, bool bound, nf_number product,
                                           nf_number inverse, nf_number mean) {
    if (bound && terms->normalize == NF_NORMALIZE_Z) { /* as below, in fewer operations */
        const nf_number slack = nf_fused(inverse, terms->norm * terms->norm * terms->quadratic,
                                         terms->norm * terms->linear);
        const nf_number least = nf_fused(-2 * inverse, product + slack, terms->zero + 2);
        return nf_if_conditioned(terms, inverse, nf_root(nf_greater(least, terms->zero)));
    }
    const nf_number error = nf_correlation_error(terms, inverse), correlation = product * inverse;
    nf_number squared = 2 - 2 * correlation, margin = 2 * error, total = terms->zero;
    if (terms->normalize != NF_NORMALIZE_Z) {
        const nf_number size = nf_lesser(nf_window_size(terms, inverse), terms->huge);
        const nf_number gap = nf_lesser(nf_window_gap(terms, mean), terms->huge);
        total = terms->size * terms->size + size * size + gap * gap;
        squared = total - 2 * terms->size * size * correlation;
        /* The last term covers squares that underflow, and has such windows measured. */
        margin = 3 * error * total + 1 / (bound ? terms->huge * terms->huge : terms->huge);
    }
    if (bound)
        return nf_if_conditioned(terms, inverse,
                                 nf_root(nf_greater(squared - margin, terms->zero)));
    const nf_number distance = nf_root(nf_greater(squared, terms->zero));
    const nf_number allowed =
        nf_choose(total < terms->huge * terms->huge,
                  terms->tolerance * nf_greater(distance, terms->one) * distance, terms->zero);
    return nf_if_conditioned(terms, inverse,
                             nf_choose(margin < allowed, distance, terms->zero + (int)NF_UNKNOWN));
}

/* LB_PAA (Keogh and Ratanamahatana, 2005). Under DTW a window is at least as far as it lies outside
 * the query's envelope (LB_Keogh), and by convexity its means over frames lie no farther outside
 * the envelope's. A frame's scaled mean, times the slope, plus the intercept, compares with the
 * envelope. */
NF_FORMULA nf_number nf_paa_slope(const NF_TERMS *terms, nf_number inverse) {
    return terms->normalize == NF_NORMALIZE_Z ? inverse : terms->gain;
}

NF_FORMULA nf_number nf_paa_intercept(const NF_TERMS *terms, nf_number inverse, nf_number mean) {
    return terms->normalize == NF_NORMALIZE_NONE ? terms->offset
                                                 : -mean * nf_paa_slope(terms, inverse);
}

NF_FORMULA nf_number nf_add_paa_term(nf_number sum, nf_number value, nf_number low,
                                     nf_number high) {
    const nf_number outside = value - nf_lesser(nf_greater(value, low), high);
    return nf_fused(outside, outside, sum);
}

/* `outside` is the sum over the frames, times their length. */
NF_FORMULA nf_number nf_estimate_dtw(const NF_TERMS *terms, nf_number outside, nf_number inverse,
                                     nf_number mean) {
    const nf_number sizes =
        terms->size + nf_window_size(terms, inverse) + nf_window_gap(terms, mean);
    const nf_number capped =
        nf_choose(outside > 0, nf_root(nf_lesser(outside, terms->huge * terms->huge)), terms->zero);
    const nf_number bound = capped - nf_correlation_error(terms, inverse) * sizes - 1 / terms->huge;
    return nf_if_conditioned(terms, inverse, nf_choose(bound > 0, bound, terms->zero));
}

#endif
