/* The L1 or L2 distance from a point to each child box of a k-d tree's node, as the sum over the
 * elements of max(low - x, x - high, 0). The boxes lie one a lane. For templates. */
#ifndef NF_ENGINES_NEAREST_CPU_BOXES_H
#define NF_ENGINES_NEAREST_CPU_BOXES_H

#include "engines/nearest/cpu/pack.h"
#include "simd/across.h"

enum { NODE_VECTORS = NF_TREE_FAN / NF_LANES };

/* What to measure to: the point that a box is, or its nearest or farthest corner. */
typedef enum box_side { TO_POINT, TO_NEAREST, TO_FARTHEST } box_side;

NF_ALWAYS_INLINE void add_gaps(bool absolute, box_side side, int64_t width, const nf_real *query,
                               nf_boxes boxes, nf_vec *sums) {
    const nf_vec *lower = boxes.lower, *upper = boxes.upper, zero = nf_vec_splat(0);
    NF_UNROLL for (int part = 0; part < NODE_VECTORS; part++) sums[part] = zero;
    for (int64_t at = 0; at < width; at++, lower += NODE_VECTORS, upper += NODE_VECTORS) {
        NF_UNROLL for (int part = 0; part < NODE_VECTORS; part++) {
            nf_vec gap = lower[part] - query[at];
            if (side == TO_NEAREST)
                gap = nf_vec_max(nf_vec_max(gap, query[at] - upper[part]), zero);
            if (side == TO_FARTHEST) gap = nf_vec_min(gap, query[at] - upper[part]);
            sums[part] = add_cost(absolute, sums[part], gap);
        }
    }
}

NF_ALWAYS_INLINE void sum_to_boxes(bool absolute, box_side side, int64_t width,
                                   const nf_real *query, nf_boxes boxes, nf_vec *sums) {
    if (absolute)
        add_gaps(true, side, width, query, boxes, sums);
    else
        add_gaps(false, side, width, query, boxes, sums);
}

NF_ALWAYS_INLINE nf_real least_child(const nf_vec *values) {
    nf_vec least = values[0];
    NF_UNROLL for (int part = 1; part < NODE_VECTORS; part++) {
        least = nf_vec_min(least, values[part]);
    }
    return nf_vec_least(least);
}

NF_ALWAYS_INLINE nf_real greatest_child(const nf_vec *values) {
    nf_vec greatest = values[0];
    NF_UNROLL for (int part = 1; part < NODE_VECTORS; part++) {
        greatest = nf_vec_max(greatest, values[part]);
    }
    return nf_vec_greatest(greatest);
}

/* A bit for each child whose value is at least `floor`. */
NF_ALWAYS_INLINE unsigned children_from(const nf_vec *values, nf_real floor) {
    unsigned below = 0;
    NF_UNROLL for (int part = 0; part < NODE_VECTORS; part++) {
        below |= nf_lanes_below(values[part], nf_vec_splat(floor)) << (part * NF_LANES);
    }
    return below ^ ((1U << NF_TREE_FAN) - 1);
}

#endif
