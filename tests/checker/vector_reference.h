/* Plain loops for what the vector jobs do to their rows. */
#ifndef CHECKER_VECTOR_REFERENCE_H
#define CHECKER_VECTOR_REFERENCE_H

#include "data/source.h"

/* In place, in the order of data/rows.h. The row must not be all zeros. */
void make_unit(void *row, nf_dtype dtype, int64_t width);

/* Stores a real of any size. One of 16 bits is cut toward 0, and clamped. */
void store_real(void *reals, nf_dtype dtype, int64_t at, double value);
double as_stored(nf_dtype dtype, double value);

#endif
