/* Edit distance with real penalty (Chen and Ng, 2004). A match costs the distance between the two
 * frames, and a frame without one its distance from the constant g. The borders are aeon's: to skip
 * the start of a series costs as much as to skip all of it. Part of rules.h. */
#ifndef NF_ENGINES_ELASTIC_RULES_ERP_H
#define NF_ENGINES_ELASTIC_RULES_ERP_H

NF_RULE nf_number erp_term(nf_number sample, nf_number before, const nf_number *parameters) {
    (void)before;
    return sample - parameters[0];
}

NF_RULE nf_number erp_cell(const nf_number *at, const nf_number *parameters, nf_number *moves) {
    (void)parameters;
    moves[NF_DIAGONAL] = nf_plus(at[NF_DIAGONAL], at[NF_SIZE]);
    moves[NF_UP] = at[NF_UP] + nf_magnitude(at[NF_X_TERM]);
    moves[NF_LEFT] = nf_plus(at[NF_LEFT], nf_magnitude(at[NF_Y_TERM]));
    return least_move(moves);
}

#endif
