/* The measure, checked and reduced to what kernels need. */
#ifndef NF_ENGINES_PAIRS_MEASURE_H
#define NF_ENGINES_PAIRS_MEASURE_H

#include "engines/elastic/band.h"

NF_BEGIN_C

/* If `x` and `y` are one source, the job may take a pair in either order. */
nf_status nf_pair_read_measure(nf_context *context, const nf_measure *given, const nf_source *x,
                               const nf_source *y, nf_pair_measure *measure);

/* Has a rule compute DTW, with these steps. */
static inline void nf_pair_take_steps(nf_pair_measure *measure, int32_t step) {
    measure->metric = NF_METRIC_OF_STEPS + step;
    measure->parameters[0] = measure->penalty;
}

/* The first refuses the options that are never symmetric. The second refuses the rest, which only
 * the lengths show. */
nf_status nf_require_symmetry(nf_context *context, const nf_measure *given, const char *user);
nf_status nf_pair_require_symmetry(nf_context *context, const nf_pair_measure *measure);

/* Refuses dot and soft-DTW, which can be negative, and are not 0 from a series to itself. */
nf_status nf_require_distance(nf_context *context, const nf_measure *given, const char *user);

/* A sum of products that overflows may have been on its way back, so it cannot even be ranked. */
nf_status nf_pair_check_products(nf_context *context, const nf_pair_measure *measure,
                                 const nf_source *x, const nf_source *y);

/* Whether a sum may overflow; false if the sizes of the values rule it out. */
bool nf_pair_may_exceed(const nf_pair_measure *measure, const nf_source *x, const nf_source *y);

/* Whether a distance may be infinite: for that reason, or as no path fits the window or steps. */
bool nf_pair_may_overflow(const nf_pair_measure *measure, const nf_source *x, const nf_source *y);

/* Names series `i` of x and `j` of y; a negative `j` stands for the series nearest to `i`. */
nf_status nf_pair_fail_overflow(nf_context *context, const nf_pair_measure *measure,
                                const nf_source *x, int64_t i, const nf_source *y, int64_t j);

NF_END_C

#endif
