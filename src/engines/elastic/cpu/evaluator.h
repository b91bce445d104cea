/* A worker's means of measuring up to a vector of pairs, by whichever kernel is cheaper. */
#ifndef NF_ENGINES_ELASTIC_CPU_EVALUATOR_H
#define NF_ENGINES_ELASTIC_CPU_EVALUATOR_H

#include "engines/elastic/cpu/kernels.h"

typedef struct nf_evaluator {
    nf_lane_pairs pairs; /* fill its groups, and then run the evaluator */
    const nf_lane_kernels *lanes;
    const nf_wave_kernels *wave;
    int64_t x_room, y_room; /* the longest series that can be packed */
    void *borders, *wave_scratch;
} nf_evaluator;

typedef struct nf_evaluators {
    int workers;
    int lanes;
    char *memory;
    int64_t bytes_each;
} nf_evaluators;

/* Allocates evaluators for series up to these lengths, in the current scope. Short of memory, they
 * are slower or fewer than `workers`. Without `in_lanes`, they take one pair at a time. */
nf_status nf_evaluators_open(nf_context *context, const nf_pair_measure *measure, int64_t x_longest,
                             int64_t y_longest, bool in_lanes, int workers,
                             double progress_per_pair, nf_evaluators *evaluators);

static inline nf_evaluator *nf_evaluator_of(const nf_evaluators *evaluators, int worker) {
    return (nf_evaluator *)(void *)(evaluators->memory + worker * evaluators->bytes_each);
}

/* Whether the present groups would go to nf_lane_kernels. */
bool nf_evaluator_takes_lanes(const nf_evaluator *evaluator);

/* As nf_lane_kernels.measure. */
nf_status nf_evaluator_run(nf_evaluator *evaluator, void *distances, int64_t stride);

/* Of a vector of n x m pairs, in the units of sweep.h. */
double nf_lanes_cost(const nf_pair_measure *measure, int lanes, int64_t n, int64_t m);

#endif
