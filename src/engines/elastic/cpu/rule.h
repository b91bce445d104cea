/* A rule of rules.h, as the CPU's schedules hold it. For templates. */
#ifndef NF_ENGINES_ELASTIC_CPU_RULE_H
#define NF_ENGINES_ELASTIC_CPU_RULE_H

#include "engines/elastic/cpu/numbers.h"

#include "engines/elastic/cpu/kernels.h"
#include "engines/nearest/cpu/pack.h"

typedef nf_vec cell_function(const nf_vec *at, const nf_vec *parameters, nf_vec *moves);
typedef nf_vec term_function(nf_vec first, nf_vec second, const nf_vec *parameters);

/* Once inlined, the functions and the traits are constants. For that no address within the struct
 * may reach the functions, so the parameters lie outside it. */
typedef struct rule {
    const nf_vec *parameters;
    cell_function *cell;
    term_function *term, *weight;
    int traits;
    bool is_slow; /* its cell is a long chain of operations */
    bool absolute, euclidean;
    int64_t stride;   /* from a frame to the next */
    int64_t channels; /* in one matrix */
} rule;

#define RULE_OF(cell, term, weight, work, traits, measure)                                         \
    make_rule(cell##_cell, term##_term, weight##_weight, work, traits, measure,                    \
              (const nf_vec[NF_MOST_RULE_PARAMETERS]){NF_CONSTANT((measure)->parameters[0]),       \
                                                      NF_CONSTANT((measure)->parameters[1])})

NF_ALWAYS_INLINE rule make_rule(cell_function *cell, term_function *term, term_function *weight,
                                double work, int traits, const nf_pair_measure *measure,
                                const nf_vec *parameters) {
    return (rule){
        .parameters = parameters,
        .cell = cell,
        .term = term,
        .weight = weight,
        .traits = traits,
        .is_slow = work >= 10,
        .absolute = traits & NF_ANY_COST && measure->absolute,
        .euclidean = traits & NF_ANY_COST ? measure->euclidean : !(traits & NF_SQUARED),
        .stride = measure->channels,
        .channels = traits & NF_BY_CHANNEL ? 1 : measure->channels,
    };
}

/* The cost of a cell of one channel. */
NF_ALWAYS_INLINE void take_gap(const rule *by, nf_vec gap, nf_vec *at) {
    const nf_vec size = by->traits & NF_SQUARED ? gap : nf_vec_abs(gap);
    const bool squared = by->traits & NF_ANY_COST ? !by->absolute : by->traits & NF_SQUARED;
    at[NF_GAP] = gap;
    at[NF_SIZE] = size;
    at[NF_FACTOR] = squared ? size : NF_CONSTANT(1);
}

/* The cost of a cell of several, from the sum over them of add_cost. */
NF_ALWAYS_INLINE void take_sum(const rule *by, nf_vec sum, nf_vec *at) {
    at[NF_GAP] = at[NF_SIZE] = by->euclidean ? nf_vec_sqrt(sum) : sum;
    at[NF_FACTOR] = NF_CONSTANT(1);
}

/* Either, for two frames of `channels` vectors. */
NF_ALWAYS_INLINE void take_frames(const rule *by, int64_t channels, const nf_vec *x,
                                  const nf_vec *y, nf_vec *at) {
    if (channels == 1) {
        take_gap(by, *x - *y, at);
        return;
    }
    nf_vec sum = {0};
    for (int64_t c = 0; c < channels; c++) sum = add_cost(by->absolute, sum, x[c] - y[c]);
    take_sum(by, sum, at);
}

NF_ALWAYS_INLINE nf_vec term_of(const rule *by, int64_t channels, const nf_vec *frame,
                                const nf_vec *before) {
    if (!(by->traits & NF_HAS_TERMS)) return NF_CONSTANT(0);
    if (channels == 1) return by->term(*frame, *before, by->parameters);
    nf_vec sum = {0};
    for (int64_t c = 0; c < channels; c++)
        sum = add_cost(false, sum, by->term(frame[c], before[c], by->parameters));
    return nf_vec_sqrt(sum);
}

/* D[-1, -1] under NF_FIRST_CELL_ONCE. It stays finite, so that an overflow gives no NaN. */
NF_ALWAYS_INLINE nf_vec corner_before(const nf_vec *first_cell) {
    return -nf_vec_min(first_cell[NF_SIZE] * first_cell[NF_FACTOR],
                       NF_CONSTANT(NF_BY_PRECISION(FLT_MAX, DBL_MAX)));
}

#endif
