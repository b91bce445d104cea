/* Move-split-merge (Stefan, Athitsos and Das, 2013). Matching two samples costs |x - y|. Repeating
 * or dropping one costs c, plus its distance from the interval between its predecessor and the
 * other series' sample. Part of rules.h. */
#ifndef NF_ENGINES_ELASTIC_RULES_MSM_H
#define NF_ENGINES_ELASTIC_RULES_MSM_H

NF_RULE nf_number msm_term(nf_number sample, nf_number before, const nf_number *parameters) {
    (void)parameters;
    return sample - before;
}

/* How far 0 lies outside the interval between `a` and `b`. */
NF_RULE nf_number msm_excess(nf_number a, nf_number b) {
    const nf_number zero = NF_CONSTANT(0);
    return nf_magnitude(nf_lesser(nf_greater(b, nf_lesser(a, zero)), nf_greater(a, zero)));
}

NF_RULE nf_number msm_cell(const nf_number *at, const nf_number *parameters, nf_number *moves) {
    const nf_number c = parameters[0];
    moves[NF_DIAGONAL] = nf_plus(at[NF_DIAGONAL], at[NF_SIZE]);
    moves[NF_UP] = nf_plus(at[NF_UP], nf_plus(c, msm_excess(at[NF_X_TERM], at[NF_GAP])));
    moves[NF_LEFT] = nf_plus(at[NF_LEFT], nf_plus(c, msm_excess(-at[NF_Y_TERM], at[NF_GAP])));
    return least_move(moves);
}

#endif
