/* Template: the L1 or L2 distance from a point to each child box of a k-d tree's node, as the sum
 * over the elements of max(low - x, x - high, 0). The boxes lie as (elements, children), one a
 * lane. */
#include "engines/nearest/cpu/kernels.h"
#include "engines/nearest/cpu/pack.h"

enum { VECTORS = NF_TREE_FAN / NF_LANES };

NF_ALWAYS_INLINE void add_gaps(bool absolute, bool are_points, int64_t width, const nf_real *query,
                               nf_boxes boxes, nf_vec *sums) {
    const nf_vec *lower = boxes.lower, *upper = boxes.upper, zero = nf_vec_splat(0);
    NF_UNROLL for (int part = 0; part < VECTORS; part++) sums[part] = zero;
    for (int64_t at = 0; at < width; at++, lower += VECTORS, upper += VECTORS) {
        NF_UNROLL for (int part = 0; part < VECTORS; part++) {
            nf_vec gap = lower[part] - query[at];
            if (!are_points) gap = nf_vec_max(nf_vec_max(gap, query[at] - upper[part]), zero);
            sums[part] = add_cost(absolute, sums[part], gap);
        }
    }
}

static bool measure(bool absolute, int64_t width, const void *query, nf_boxes boxes, double cutoff,
                    double *to) {
    nf_vec sums[VECTORS];
    const bool are_points = boxes.lower == boxes.upper;
    if (absolute)
        add_gaps(true, are_points, width, query, boxes, sums);
    else if (are_points)
        add_gaps(false, true, width, query, boxes, sums);
    else
        add_gaps(false, false, width, query, boxes, sums);
    nf_vec least = sums[0];
    NF_UNROLL for (int part = 1; part < VECTORS; part++) least = nf_vec_min(least, sums[part]);
    if (nf_vec_all_above(least, nf_vec_splat((nf_real)cutoff))) return false;
    NF_UNROLL for (int at = 0; at < NF_TREE_FAN; at++) to[at] = sums[at / NF_LANES][at % NF_LANES];
    return true;
}

const nf_box_kernels NF_VARIANT(nf_box_kernels_for) = {measure};
