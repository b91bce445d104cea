/* Time warp edit distance (Marteau, 2009). A match costs the distance between the two frames, that
 * between their predecessors, and 2 nu |i - j|. Deleting a frame costs its distance from its
 * predecessor, plus nu + lambda. Part of rules.h. */
#ifndef NF_ENGINES_ELASTIC_RULES_TWE_H
#define NF_ENGINES_ELASTIC_RULES_TWE_H

NF_RULE nf_number twe_term(nf_number sample, nf_number before, const nf_number *parameters) {
    (void)parameters;
    return sample - before;
}

NF_RULE nf_number twe_weight(nf_number offset, nf_number longer, const nf_number *parameters) {
    (void)longer;
    return (parameters[0] + parameters[0]) * offset;
}

NF_RULE nf_number twe_cell(const nf_number *at, const nf_number *parameters, nf_number *moves) {
    const nf_number deletion = parameters[0] + parameters[1];
    const nf_number match = nf_plus(nf_plus(at[NF_SIZE], at[NF_SIZE_BEFORE]), at[NF_WEIGHT]);
    moves[NF_DIAGONAL] = nf_plus(at[NF_DIAGONAL], match);
    moves[NF_UP] = at[NF_UP] + (nf_magnitude(at[NF_X_TERM]) + deletion);
    moves[NF_LEFT] = at[NF_LEFT] + (nf_magnitude(at[NF_Y_TERM]) + deletion);
    return least_move(moves);
}

#endif
