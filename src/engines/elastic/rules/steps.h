/* DTW under the step patterns of Giorgino (2009). Costs from a given matrix may be negative. With
 * one channel, symmetric1 has the bits of DTW's own kernels; its parameter is the penalty. Part of
 * rules.h. */
#ifndef NF_ENGINES_ELASTIC_RULES_STEPS_H
#define NF_ENGINES_ELASTIC_RULES_STEPS_H

NF_RULE nf_number lowest_move(const nf_number moves[NF_MOVES]) {
    return nf_lesser(nf_lesser(moves[NF_DIAGONAL], moves[NF_LEFT]), moves[NF_UP]);
}

NF_RULE nf_number symmetric1_cell(const nf_number *at, const nf_number *parameters,
                                  nf_number *moves) {
    moves[NF_DIAGONAL] = at[NF_DIAGONAL];
    moves[NF_UP] = nf_plus(at[NF_UP], parameters[0]);
    moves[NF_LEFT] = nf_plus(at[NF_LEFT], parameters[0]);
    return nf_fused(at[NF_SIZE], at[NF_FACTOR], lowest_move(moves));
}

NF_RULE nf_number symmetric2_cell(const nf_number *at, const nf_number *parameters,
                                  nf_number *moves) {
    (void)parameters;
    const nf_number cost = at[NF_SIZE] * at[NF_FACTOR];
    moves[NF_DIAGONAL] = nf_fused(cost, NF_CONSTANT(2), at[NF_DIAGONAL]);
    moves[NF_UP] = at[NF_UP] + cost;
    moves[NF_LEFT] = nf_plus(at[NF_LEFT], cost);
    return lowest_move(moves);
}

NF_RULE nf_number asymmetric_cell(const nf_number *at, const nf_number *parameters,
                                  nf_number *moves) {
    (void)parameters;
    for (int move = 0; move < NF_MOVES; move++) moves[move] = at[move];
    return nf_fused(at[NF_SIZE], at[NF_FACTOR], lowest_move(moves));
}

#endif
