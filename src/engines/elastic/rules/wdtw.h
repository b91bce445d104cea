/* Weighted DTW (Jeong, Jeong and Omitaomu, 2011). A cell's squared cost is weighted by
 * 1 / (1 + exp(-g (|i - j| - L / 2))), where L is the longer length. Part of rules.h. */
#ifndef NF_ENGINES_ELASTIC_RULES_WDTW_H
#define NF_ENGINES_ELASTIC_RULES_WDTW_H

#include "engines/elastic/rules/powers.h"

NF_RULE nf_number wdtw_weight(nf_number offset, nf_number longer, const nf_number *parameters) {
    const nf_number power =
        (longer * NF_CONSTANT(0.5) - offset) * (parameters[0] * NF_CONSTANT(NF_LOG2_E));
    const nf_number one = NF_CONSTANT(1);
    return one / (one + power_of_two(nf_greater(power, NF_CONSTANT(-60))));
}

NF_RULE nf_number wdtw_cell(const nf_number *at, const nf_number *parameters, nf_number *moves) {
    (void)parameters;
    for (int move = 0; move < NF_MOVES; move++) moves[move] = at[move];
    return nf_fused(at[NF_SIZE] * at[NF_FACTOR], at[NF_WEIGHT], least_move(moves));
}

#endif
