/* Each cluster's sums, in integers. They are exact, so the order of the rows plays no part, and a
 * row that changes its cluster is simply taken from one sum and added to another.
 *
 * Values and weights are scaled to at most 1, and a product is cut into limbs of `limb_bits` bits.
 * Each limb is summed on its own in 64 bits, which leaves room for every row. A cluster has
 * (limbs, d + 1) of them; the last column sums the weights. */
#ifndef NF_JOBS_KMEANS_SUMS_H
#define NF_JOBS_KMEANS_SUMS_H

#include <math.h>
#include <string.h>

#include "core/long_real.h"

/* There are as many limbs as the values' range needs, short of where float64 underflows. */
enum { NF_MOST_SUM_BITS = 960 };

/* Beside the heaviest, a lighter weight than this counts as 0. */
#define NF_LEAST_WEIGHT 0x1p-400

typedef struct nf_sum_grid {
    double value_scale, weight_scale; /* powers of two */
    double limb_unit;                 /* 2^-limb_bits */
    int limbs;
} nf_sum_grid;

NF_INLINE double nf_grid_weight(const nf_sum_grid *grid, double weight) {
    const double scaled = weight * grid->weight_scale;
    return scaled < NF_LEAST_WEIGHT ? 0 : scaled;
}

NF_INLINE int64_t nf_sums_per_cluster(const nf_sum_grid *grid, int64_t d) {
    return grid->limbs * (d + 1);
}

/* Adding a rounder rounds to a limb's unit, and leaves the limb in the low bits. Each further
 * limb's rounder is smaller by limb_unit. */
NF_INLINE double nf_first_rounder(const nf_sum_grid *grid) {
    return 0x1.8p52 * grid->limb_unit;
}

NF_INLINE uint64_t nf_take_limb(double *rest, double rounder) {
    const double rounded = *rest + rounder;
    uint64_t with, without;
    memcpy(&with, &rounded, sizeof with);
    memcpy(&without, &rounder, sizeof without);
    *rest -= rounded - rounder;
    return with - without;
}

/* Each half of a limb is exact in float64. */
NF_INLINE nf_long_real nf_plus_limb(nf_long_real sum, uint64_t limb, double unit) {
    const int32_t upper = (int32_t)(limb >> 32), lower = (int32_t)((uint32_t)limb ^ 1U << 31);
    nf_long_add(&sum, (double)upper * 0x1p32 * unit);
    nf_long_add(&sum, ((double)lower + 0x1p31) * unit); /* signed numbers convert faster */
    return sum;
}

/* A column's sum, whose first limb is at `sums`. */
NF_INLINE nf_long_real nf_read_sum(const nf_sum_grid *grid, int64_t d, const uint64_t *sums) {
    nf_long_real sum = {0, 0};
    double unit = 1;
    for (int limb = 0; limb < grid->limbs; limb++) {
        unit *= grid->limb_unit;
        sum = nf_plus_limb(sum, sums[limb * (d + 1)], unit);
    }
    return nf_long_tidy(sum);
}

/* Accurate enough that the mean of equal values is that value. */
NF_INLINE double nf_mean_of(const nf_sum_grid *grid, nf_long_real sum, nf_long_real mass) {
    const double quotient = sum.high / mass.high;
    const double rest = fma(-quotient, mass.high, sum.high) + (sum.low - quotient * mass.low);
    return (quotient + rest / mass.high) / grid->value_scale;
}

#endif
