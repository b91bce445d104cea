/* The reference that defines "nearest": the first argmin of |x - c|^2, summed in float64 and in
 * column order. Filters only narrow down which centres it must compare. */
#ifndef NF_ENGINES_NEAREST_REFERENCE_H
#define NF_ENGINES_NEAREST_REFERENCE_H

#include <math.h>

#include "core/array.h"

NF_INLINE double nf_squared_distance(const void *row, nf_dtype dtype, const double *center,
                                     int64_t d) {
    double sum = 0;
    for (int64_t column = 0; column < d; column++) {
        const double apart = nf_get_real(row, dtype, column) - center[column];
        sum += apart * apart;
    }
    return sum;
}

typedef struct nf_nearest {
    double distance;
    int32_t center;
} nf_nearest;

NF_INLINE nf_nearest nf_nearer(nf_nearest a, nf_nearest b) {
    return a.distance < b.distance || (a.distance == b.distance && a.center < b.center) ? a : b;
}

/* The two least squared distances, summed in float64 but in any order. */
typedef struct nf_top_two {
    double best, second;
    int32_t center;
} nf_top_two;

#define NF_EMPTY_TOP_TWO                                                                           \
    { INFINITY, INFINITY, 0 }

static inline void nf_top_two_insert(nf_top_two *top, double distance, int32_t center) {
    const bool leads = distance < top->best; /* which is unpredictable, so nothing branches on it */
    const double larger = distance < top->best ? top->best : distance;
    top->second = larger < top->second ? larger : top->second;
    top->best = distance < top->best ? distance : top->best;
    top->center += leads * (center - top->center);
}

/* Whether the reference must agree. Either sum errs by under (d + 1) 2^-53 of itself, and by what
 * underflows. */
static inline bool nf_top_two_is_certain(nf_top_two top, int64_t d) {
    return top.best * (1 + (double)(d + 2) * 0x1p-50) + 0x1p-1000 < top.second;
}

#endif
