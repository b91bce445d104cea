/* The frame in which filters see points: a value is the float nearest to
 *
 *     value * scale - origin[column].
 *
 * So a common offset costs no precision, and squared distances stay below 2^116. */
#ifndef NF_ENGINES_NEAREST_FRAME_H
#define NF_ENGINES_NEAREST_FRAME_H

#include <math.h>

#include "core/array.h"

NF_BEGIN_C

typedef struct nf_frame {
    double scale;         /* a power of two */
    const double *origin; /* numbers of the points' type */
} nf_frame;

NF_INLINE double nf_framed(nf_frame frame, double value, int64_t column) {
    return value * frame.scale - frame.origin[column];
}

NF_INLINE double nf_rounded_to(nf_dtype dtype, double value) {
    return dtype == NF_FLOAT32 ? (double)(float)value : value;
}

static inline int nf_exponent_above(double size) {
    int exponent;
    (void)frexp(size, &exponent);
    return exponent;
}

/* For points of `d` values up to `size`. The type holds it, and a double holds its square. */
static inline double nf_frame_scale(nf_dtype dtype, int64_t d, double size) {
    enum { SQUARE_BITS = 112 };
    const int exponent = (SQUARE_BITS - nf_exponent_above((double)d)) / 2 - nf_exponent_above(size);
    return ldexp(1, (int)nf_min(exponent, dtype == NF_FLOAT32 ? 120 : 500));
}

/* The origin lies near the mean of most points, however far off the others are: it is the mean of
 * the half of a sample that is nearest to its median. The sample has at most nf_origin_rows rows,
 * and is scaled in place. */
int64_t nf_origin_rows(int64_t n, int64_t d);
void nf_find_origin(double *sample, int64_t count, int64_t d, nf_dtype dtype, double scale,
                    double *origin);

NF_END_C

#endif
