/* The elastic measures beside DTW. A rule gives the costs of the three moves into a cell:
 *     D[i, j] = min(D[i-1, j-1] + diagonal, D[i-1, j] + down, D[i, j-1] + across),
 * from D[-1, -1] = 0 and infinite borders, for each channel on its own. The distance is the sum of
 * the channels' last cells. It must be symmetric, never negative, and 0 from a series to itself.
 *
 * A rule is written once for the CPU's vectors and the GPU's scalars. A kernel file first defines
 * NF_RULE, which opens a function over `nf_number`; NF_NUMBER(constant); and nf_lesser, nf_greater
 * and nf_magnitude. Other files see only the registry. */
#ifndef NF_ENGINES_ELASTIC_RULES_RULES_H
#define NF_ENGINES_ELASTIC_RULES_RULES_H

#include "data/pairs.h"

/* A rule's function takes x and y as {the sample, the one before it}, and writes these. Before the
 * first sample stands a copy of it. */
enum { NF_MOVE_DIAGONAL, NF_MOVE_DOWN, NF_MOVE_ACROSS, NF_MOVES };

#ifdef NF_RULE
#include "engines/elastic/rules/msm.h"
#endif

/* The registry: each metric, the stem of its moves, and the time of its cell, in DTW's. Its
 * parameters come in the order of their rows in pairs/options.c. */
#define NF_EACH_RULE(F) F(NF_METRIC_MSM, msm, 4)

/* Times the channels. */
static inline double nf_work_per_cell(const nf_pair_measure *measure) {
#define NF_WORK_OF(own, stem, work) measure->metric == (own) ? (work):
    return (double)measure->channels * (NF_EACH_RULE(NF_WORK_OF) 1);
}

#endif
