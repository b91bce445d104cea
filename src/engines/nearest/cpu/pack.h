/* Vectors with a series a lane: packing, adding a difference, and storing. For templates. */
#ifndef NF_ENGINES_NEAREST_CPU_PACK_H
#define NF_ENGINES_NEAREST_CPU_PACK_H

#include "engines/nearest/cpu/kernels.h"
#include "simd/simd.h"

/* Packs `count` elements from `first` on, which every series of the group must have. */
static inline void pack_elements(const nf_group *group, int64_t first, int64_t count, nf_vec *to) {
    if (group->count == 1) {
        const nf_real *values = (const nf_real *)group->series[0].values + first;
        for (int64_t at = 0; at < count; at++) to[at] = nf_vec_splat(values[at]);
        return;
    }
    const nf_real *from[NF_LANES];
    for (int lane = 0; lane < NF_LANES; lane++)
        from[lane] = (const nf_real *)nf_group_lane(group, lane).values + first;
    if (count < NF_TRANSPOSE_RUN) {
        for (int64_t at = 0; at < count; at++)
            for (int lane = 0; lane < NF_LANES; lane++) to[at][lane] = from[lane][at];
        return;
    }
    for (int64_t next = 0; next < count; next += NF_TRANSPOSE_RUN) {
        const int64_t at = nf_min(next, count - NF_TRANSPOSE_RUN); /* the last run overlaps */
        nf_vec_transpose(from, at, to + at);
    }
}

NF_ALWAYS_INLINE nf_vec add_cost(bool absolute, nf_vec sum, nf_vec difference) {
    return absolute ? sum + nf_vec_abs(difference) : nf_vec_fma(difference, difference, sum);
}

/* Stores the first `count` distances of a vector of sums. */
NF_ALWAYS_INLINE void store_distances(nf_vec sums, bool root, int count, nf_real *to,
                                      int64_t stride) {
    if (root) sums = nf_vec_sqrt(sums);
    if (count == NF_LANES && stride == 1) {
        nf_vec_store(to, sums);
        return;
    }
    for (int lane = 0; lane < count; lane++) to[lane * stride] = sums[lane];
}

#endif
