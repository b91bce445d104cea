/* The centres of spherical k-means. The CPU and the GPU both run this code, so their bits agree. */
#ifndef NF_JOBS_KMEANS_SPHERE_H
#define NF_JOBS_KMEANS_SPHERE_H

#include "jobs/kmeans/ops.h"

/* Brings centre `at` to unit norm, and writes its squared shift. One of zeros becomes the earlier.
 */
NF_INLINE void nf_project_center(const nf_projection *all, int64_t at) {
    const int64_t d = all->d;
    const double *earlier = all->earlier + at * d;
    double *center = all->centers + at * d, squares = 0, shift = 0;
    for (int64_t column = 0; column < d; column++) squares += center[column] * center[column];
    /* The mean of equal rows must stay that row, or an empty cluster would take them in turn. */
    const double rounding =
        (all->dtype == NF_FLOAT32 ? 2 * FLT_EPSILON : 0) + (double)(d + 8) * DBL_EPSILON;
    const double factor = fabs(squares - 1) <= rounding ? 1 : 1 / sqrt(squares);
    for (int64_t column = 0; column < d; column++) {
        const double before = earlier[column];
        const double after =
            squares < DBL_MIN ? before : nf_rounded_to(all->dtype, center[column] * factor);
        center[column] = after;
        shift += (after - before) * (after - before);
    }
    all->shifts[at] = shift;
}

#endif
