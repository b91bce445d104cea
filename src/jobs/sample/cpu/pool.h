/* The candidates of a selection on the CPU, and bringing their scores up to date. */
#ifndef NF_JOBS_SAMPLE_CPU_POOL_H
#define NF_JOBS_SAMPLE_CPU_POOL_H

#include "engines/elastic/cpu/evaluator.h"
#include "jobs/sample/ops.h"

/* The score of a series that is picked or dropped. */
#define NF_OUT (-1.0)

typedef struct nf_candidate {
    double score;    /* after the picks applied; under max-min, at least the true score */
    int64_t applied; /* how many picks, from the first on */
} nf_candidate;

typedef struct nf_pool {
    const nf_selection *selection;
    nf_candidate *candidates;            /* by position */
    const nf_diagonal_kernels *diagonal; /* NULL unless the diagonal is the only path */
    nf_margin margin;
    double floor; /* a candidate under it need not be brought up to date; at least the threshold */
} nf_pool;

typedef struct nf_best_candidate {
    double score;
    int64_t position; /* -1 for none */
} nf_best_candidate;

/* What became of some candidates. */
typedef struct nf_round_outcome {
    int64_t kept, dropped;
    nf_best_candidate leader; /* of those kept */
} nf_round_outcome;

static inline void nf_update_argmax(const nf_series_set *set, nf_best_candidate *leader,
                                    nf_best_candidate other) {
    if (other.position < 0 || other.score < leader->score) return;
    if (other.score > leader->score ||
        nf_set_slot(set, other.position).index < nf_set_slot(set, leader->position).index)
        *leader = other;
}

/* Applies the picks that each listed candidate lacks, until it falls under the floor. Those that
 * stay above it move to the front of the list, in order. */
nf_status nf_pool_update(const nf_pool *pool, nf_evaluator *evaluator, int64_t *positions,
                         int64_t count, nf_round_outcome *outcome);

#endif
