/* The elastic measures, beside DTW's own kernels. A rule gives the sum D[i, j] of a cell from those
 * before it. Unless its traits say otherwise, D[-1, -1] = 0, the other borders are infinite, and
 * the distance is the last cell. Cells outside the window are infinite.
 *
 * A rule is written once for the CPU's vectors and the GPU's scalars. A kernel file first includes
 * its device's `numbers` header, which defines NF_RULE to open a function over `nf_number`, and:
 *     NF_CONSTANT(value), NF_IS_SINGLE
 *     nf_lesser, nf_greater, nf_magnitude, nf_fused(a, b, c) for a b + c
 *     nf_least                      nf_lesser, but quicker, for numbers that are not negative
 *     nf_plus                       a + b, on the multipliers if the adders also take the minima
 *     nf_if_at_most(a, b, yes, no)
 *     nf_reciprocal                 to within a few last bits
 *     nf_raise_exponent(a, b)       a times 2 to the whole number in the low bits of b
 * Other files see only the registry. */
#ifndef NF_ENGINES_ELASTIC_RULES_RULES_H
#define NF_ENGINES_ELASTIC_RULES_RULES_H

#include <float.h>

#include "data/pairs.h"

#define NF_LOG2_E 1.4426950408889634

/* What a rule's cell is given. Whatever it does not read is never computed. */
enum {
    NF_DIAGONAL,    /* D[i-1, j-1] */
    NF_UP,          /* D[i-1, j] */
    NF_LEFT,        /* D[i, j-1]; with NF_SKIPS, D[i-1, j-2] */
    NF_GAP,         /* x[i] - y[j], with one channel */
    NF_SIZE,        /* the cost of the two frames is this... */
    NF_FACTOR,      /* ...times this, which is 1 unless it is the square of one channel */
    NF_SIZE_BEFORE, /* NF_SIZE of the cell (i-1, j-1); 0 for the first */
    NF_X_TERM,      /* the rule's `term` for x[i]; with several channels, the norm of theirs */
    NF_Y_TERM,
    NF_WEIGHT, /* the rule's `weight` for |i - j| and the longer length */
    NF_CELL_INPUTS
};

/* A cell also writes what it compared, in the order of the first three inputs, for the traceback.
 */
enum { NF_MOVES = 3 };

typedef enum nf_rule_trait {
    NF_BY_CHANNEL = 1, /* each channel has its own matrix, and their distances are added */
    NF_SQUARED = 2,    /* the cost of two frames is their squared distance... */
    NF_ANY_COST = 4,   /* ...or as the measure says; without either, their distance */
    NF_HAS_TERMS = 8,
    NF_HAS_WEIGHTS = 16,
    NF_SLIDING_WEIGHTS = 32, /* they depend only on |i - j| - longer / 2, so one table serves all */
    NF_TERM_BORDERS = 64,    /* a border is the sum of the sizes of its series' terms */
    NF_COUNTS_DOWN = 128,    /* borders are the shorter length, which also divides the last cell */
    NF_FIRST_CELL_ONCE = 256, /* D[-1, -1] is minus the first cell's cost */
    NF_SKIPS = 512            /* not symmetric; the 0 lies at D[-1, -2] */
} nf_rule_trait;

#ifdef NF_RULE
/* For the rules that have no terms, or no weights. */
NF_RULE nf_number no_term(nf_number sample, nf_number before, const nf_number *parameters) {
    (void)before, (void)parameters;
    return sample;
}

NF_RULE nf_number no_weight(nf_number offset, nf_number longer, const nf_number *parameters) {
    (void)longer, (void)parameters;
    return offset;
}

NF_RULE nf_number least_move(const nf_number moves[NF_MOVES]) {
    return nf_least(nf_least(moves[NF_DIAGONAL], moves[NF_LEFT]), moves[NF_UP]);
}

#include "engines/elastic/rules/erp.h"
#include "engines/elastic/rules/lcss.h"
#include "engines/elastic/rules/msm.h"
#include "engines/elastic/rules/soft_dtw.h"
#include "engines/elastic/rules/steps.h"
#include "engines/elastic/rules/twe.h"
#include "engines/elastic/rules/wdtw.h"
#endif

/* The registry: each metric; the stems of its cell, term and weight; the time of its cell, in
 * DTW's; and its traits. Its parameters come in the order of their rows in pairs/options.c. */
/* clang-format off */
#define NF_EACH_RULE(F)                                                                            \
    F(NF_METRIC_MSM, msm, msm, no, 3.5, NF_BY_CHANNEL | NF_HAS_TERMS)                              \
    F(NF_METRIC_TWE, twe, twe, twe, 2.5, NF_HAS_TERMS | NF_HAS_WEIGHTS)                            \
    F(NF_METRIC_ERP, erp, erp, no, 2, NF_HAS_TERMS | NF_TERM_BORDERS)                              \
    F(NF_METRIC_LCSS, lcss, no, no, 2, NF_COUNTS_DOWN)                                             \
    F(NF_METRIC_WDTW, wdtw, no, wdtw, 2, NF_SQUARED | NF_HAS_WEIGHTS | NF_SLIDING_WEIGHTS)         \
    F(NF_METRIC_SOFT_DTW, soft_dtw, no, no, 15, NF_SQUARED)                                        \
    F(NF_METRIC_OF_STEPS + NF_STEP_SYMMETRIC1, symmetric1, no, no, 2, NF_ANY_COST)                 \
    F(NF_METRIC_OF_STEPS + NF_STEP_SYMMETRIC2, symmetric2, no, no, 2,                              \
      NF_ANY_COST | NF_FIRST_CELL_ONCE)                                                            \
    F(NF_METRIC_OF_STEPS + NF_STEP_ASYMMETRIC, asymmetric, no, no, 2, NF_ANY_COST | NF_SKIPS)
/* clang-format on */

typedef struct nf_rule_row {
    double work;
    int traits;
} nf_rule_row;

static inline nf_rule_row nf_rule_row_of(int32_t metric) {
#define NF_ROW_OF(own, cell, term, weight, work, traits)                                           \
    if (metric == (own)) {                                                                         \
        const nf_rule_row row = {work, traits};                                                    \
        return row;                                                                                \
    }
    NF_EACH_RULE(NF_ROW_OF)
    const nf_rule_row of_dtw = {1, 0};
    return of_dtw;
}

static inline bool nf_has_trait(const nf_pair_measure *measure, int traits) {
    return nf_rule_row_of(measure->metric).traits & traits;
}

/* Nor are these 0 from a series to itself. */
static inline bool nf_may_be_negative(int32_t metric) {
    return metric == NF_METRIC_DOT || metric == NF_METRIC_SOFT_DTW;
}

/* Times the channels. */
static inline double nf_work_per_cell(const nf_pair_measure *measure) {
    const double work = nf_rule_row_of(measure->metric).work, channels = (double)measure->channels;
    if (nf_has_trait(measure, NF_BY_CHANNEL)) return work * channels;
    return work + channels - 1 + (measure->euclidean ? 4 : 0);
}

#endif
