/* The elastic measures beside DTW. A rule gives the costs of the three moves into a cell:
 *     D[i, j] = min(D[i-1, j-1] + diagonal, D[i-1, j] + down, D[i, j-1] + across),
 * from D[-1, -1] = 0 and infinite borders, for each channel on its own. The distance is the sum of
 * the channels' last cells. It must be symmetric, never negative, and 0 from a series to itself.
 *
 * A rule is written once for the CPU's vectors and the GPU's scalars. A kernel file first defines
 * NF_RULE, which opens a function over `nf_number`; NF_NUMBER(constant); and nf_lesser, nf_greater
 * and nf_magnitude. Other files see only the traits. */
#ifndef NF_ENGINES_ELASTIC_RULES_RULES_H
#define NF_ENGINES_ELASTIC_RULES_RULES_H

#include "data/pairs.h"

/* A rule's function takes x and y as {the sample, the one before it}, and writes these. Before the
 * first sample stands a copy of it. */
enum { NF_MOVE_DIAGONAL, NF_MOVE_DOWN, NF_MOVE_ACROSS, NF_MOVES };

typedef struct nf_rule_traits {
    const char *name;
    double work; /* the time of a cell, in DTW's */
    int parameter_count;
    size_t parameters[NF_MOST_RULE_PARAMETERS]; /* where they lie in nf_measure */
} nf_rule_traits;

#include "engines/elastic/rules/msm.h"

/* The registry: each metric, and the stem of its traits and moves. */
#define NF_EACH_RULE(F) F(NF_METRIC_MSM, msm)

/* NULL for DTW. */
static inline const nf_rule_traits *nf_traits_of(int32_t metric) {
#define NF_RETURN_TRAITS(own, stem)                                                                \
    if (metric == (own)) return &stem##_traits;
    NF_EACH_RULE(NF_RETURN_TRAITS)
    return NULL;
}

#endif
