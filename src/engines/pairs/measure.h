/* The measure, checked and reduced to what kernels need. */
#ifndef NF_ENGINES_PAIRS_MEASURE_H
#define NF_ENGINES_PAIRS_MEASURE_H

#include "engines/elastic/band.h"

NF_BEGIN_C

/* `x` and `y` may be one source. */
nf_status nf_pair_read_measure(nf_context *context, const nf_measure *given, const nf_source *x,
                               const nf_source *y, nf_pair_measure *measure);

nf_status nf_require_symmetry(nf_context *context, const nf_measure *given, const char *user);

/* Refuses dot, which can be negative, and is not 0 from a series to itself. */
nf_status nf_require_distance(nf_context *context, const nf_measure *given, const char *user);

/* A sum of products that overflows may have been on its way back, so it cannot even be ranked. */
nf_status nf_pair_check_products(nf_context *context, const nf_pair_measure *measure,
                                 const nf_source *x, const nf_source *y);

/* False if the sizes of the values rule it out. */
bool nf_pair_may_overflow(const nf_pair_measure *measure, const nf_source *x, const nf_source *y);

/* Names series `i` of x and `j` of y; a negative `j` stands for the series nearest to `i`. */
nf_status nf_pair_fail_overflow(nf_context *context, const nf_pair_measure *measure,
                                const nf_source *x, int64_t i, const nf_source *y, int64_t j);

NF_END_C

#endif
