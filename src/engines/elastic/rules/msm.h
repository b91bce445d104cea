/* Move-split-merge (Stefan, Athitsos and Das, 2013). Matching two samples costs |x - y|. Repeating
 * or dropping one costs c, plus its distance from the interval between its predecessor and the
 * other series' sample. Part of rules.h. */
#ifndef NF_ENGINES_ELASTIC_RULES_MSM_H
#define NF_ENGINES_ELASTIC_RULES_MSM_H

/* How far 0 lies outside the interval between `a` and `b`. */
NF_RULE nf_number msm_excess(nf_number a, nf_number b) {
    const nf_number zero = NF_NUMBER(0);
    return nf_magnitude(nf_lesser(nf_greater(b, nf_lesser(a, zero)), nf_greater(a, zero)));
}

NF_RULE void msm_moves(const nf_number x[2], const nf_number y[2], const nf_number *parameters,
                       nf_number costs[NF_MOVES]) {
    const nf_number c = parameters[0], apart = x[0] - y[0];
    costs[NF_MOVE_DIAGONAL] = nf_magnitude(apart);
    costs[NF_MOVE_DOWN] = c + msm_excess(x[0] - x[1], apart);
    costs[NF_MOVE_ACROSS] = c + msm_excess(y[1] - y[0], apart);
}

#endif
