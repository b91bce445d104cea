/* A worker's means of measuring up to a vector of pairs, by whichever kernel is cheaper. */
#ifndef NF_ENGINES_ELASTIC_CPU_EVALUATOR_H
#define NF_ENGINES_ELASTIC_CPU_EVALUATOR_H

#include "engines/elastic/cpu/kernels.h"

typedef struct nf_evaluator {
    nf_pairs pairs; /* fill its groups, and then run the meter */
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

/* Allocates meters for series up to these lengths, in the current scope. Short of memory, they are
 * slower or fewer than `workers`. Without `in_lanes`, they take one pair at a time. */
nf_status nf_evaluators_open(nf_context *context, const nf_dtw_measure *measure, int64_t x_longest,
                             int64_t y_longest, bool in_lanes, int workers,
                             double progress_per_pair, nf_evaluators *meters);

static inline nf_evaluator *nf_evaluator_of(const nf_evaluators *meters, int worker) {
    return (nf_evaluator *)(void *)(meters->memory + worker * meters->bytes_each);
}

/* Whether the present groups would go to nf_lane_kernels. */
bool nf_evaluator_takes_lanes(const nf_evaluator *meter);

/* As nf_lane_kernels.measure. */
nf_status nf_evaluator_run(nf_evaluator *meter, void *distances, int64_t stride);

/* Of a vector of n x m pairs, in the units of sweep.h. */
double nf_lanes_cost(const nf_dtw_measure *measure, int lanes, int64_t n, int64_t m);

/* A cutoff for n x m pairs: if a sum, or a lower bound on it, is larger, then so is the distance
 * larger than `distance`, however they were rounded. */
typedef struct nf_margin {
    double factor, addend;
    double largest; /* a bound may overflow where the sum does not */
    bool root;
} nf_margin;

nf_margin nf_margin_for(const nf_dtw_measure *measure, int64_t n, int64_t m);

static inline double nf_cutoff(const nf_margin *margin, double distance) {
    const double sum = margin->root ? distance * distance : distance;
    const double cutoff = sum * margin->factor + margin->addend;
    return cutoff < margin->largest ? cutoff : INFINITY;
}

/* Room for the distances of one run. */
typedef union nf_lane_distances {
    float float32[NF_MOST_LANES];
    double float64[NF_MOST_LANES];
} nf_lane_distances;

#endif
