/* Soft-DTW (Cuturi and Blondel, 2017): DTW under squared cost, whose minimum is softened to
 * -gamma log sum exp(-D / gamma). The least D is taken out of that sum, so that no power exceeds 1,
 * whatever gamma is. The parameters are gamma log 2, and its reciprocal. Part of rules.h. */
#ifndef NF_ENGINES_ELASTIC_RULES_SOFT_DTW_H
#define NF_ENGINES_ELASTIC_RULES_SOFT_DTW_H

#include "engines/elastic/rules/powers.h"

/* 2^power, for a power of at most 0. What is too small to count gives exactly 0, and so no
 * subnormal numbers arise. */
NF_RULE nf_number soft_power(nf_number power) {
#ifdef NF_HAS_QUICK_POWERS
    if (NF_IS_SINGLE) return nf_quick_power(power);
#endif
    return power_of_two(nf_greater(power, NF_CONSTANT(NF_IS_SINGLE ? -36 : -100))) -
           NF_CONSTANT(NF_IS_SINGLE ? 0x1p-36 : 0x1p-100);
}

NF_RULE nf_number soft_log(nf_number rest) {
#ifdef NF_HAS_QUICK_POWERS
    if (NF_IS_SINGLE) return nf_quick_log(NF_CONSTANT(1) + rest);
#endif
    return log_of_one_plus(rest);
}

/* The soft minimum of the three sums. `shares` are its derivatives by each. They add up to 1
 * however coarsely the sums were rounded, which keeps a gradient sound at a small gamma. */
NF_RULE nf_number soft_minimum(const nf_number *sums, const nf_number *parameters,
                               nf_number shares[NF_MOVES]) {
    const nf_number diagonal = sums[NF_DIAGONAL], up = sums[NF_UP], left = sums[NF_LEFT];
    const nf_number low = nf_lesser(up, left), high = nf_greater(up, left);
    const nf_number least = nf_lesser(low, diagonal), other = nf_greater(low, diagonal);
    /* Infinity less infinity would be NaN. */
    const nf_number base = nf_lesser(least, NF_CONSTANT(NF_IS_SINGLE ? FLT_MAX : DBL_MAX));
    const nf_number of_high = soft_power((base - high) * parameters[1]);
    const nf_number of_other = soft_power((base - other) * parameters[1]);
    const nf_number rest = of_high + of_other, one = NF_CONSTANT(1);

    const nf_number scale = nf_reciprocal(one + rest);
    const nf_number of_low = nf_if_at_most(low, diagonal, one, of_other);
    shares[NF_DIAGONAL] = nf_if_at_most(low, diagonal, of_other, one) * scale;
    shares[NF_UP] = nf_if_at_most(up, left, of_low, of_high) * scale;
    shares[NF_LEFT] = nf_if_at_most(up, left, of_high, of_low) * scale;
    return nf_fused(soft_log(rest), -parameters[0], least);
}

NF_RULE nf_number soft_dtw_cell(const nf_number *at, const nf_number *parameters,
                                nf_number *moves) {
    return nf_fused(at[NF_SIZE], at[NF_FACTOR], soft_minimum(at, parameters, moves));
}

#endif
