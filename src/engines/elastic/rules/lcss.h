/* Longest common subsequence (Vlachos, Kollios and Gunopulos, 2002). Frames match if they are at
 * most epsilon apart. A sum is the shorter length less the matches so far, so that the best is the
 * least, as under the other rules. Part of rules.h. */
#ifndef NF_ENGINES_ELASTIC_RULES_LCSS_H
#define NF_ENGINES_ELASTIC_RULES_LCSS_H

NF_RULE nf_number lcss_cell(const nf_number *at, const nf_number *parameters, nf_number *moves) {
    moves[NF_DIAGONAL] =
        at[NF_DIAGONAL] - nf_if_at_most(at[NF_SIZE], parameters[0], NF_CONSTANT(1), NF_CONSTANT(0));
    moves[NF_UP] = at[NF_UP];
    moves[NF_LEFT] = at[NF_LEFT];
    return least_move(moves);
}

#endif
