/* Template: a point against the children of a k-d tree's node, by boxes.h. */
#include "engines/nearest/cpu/boxes.h"

NF_ALWAYS_INLINE void sum_to_children(bool absolute, int64_t width, const void *query,
                                      nf_boxes boxes, nf_vec *sums) {
    if (boxes.lower == boxes.upper)
        sum_to_boxes(absolute, TO_POINT, width, query, boxes, sums);
    else
        sum_to_boxes(absolute, TO_NEAREST, width, query, boxes, sums);
}

static bool measure(bool absolute, int64_t width, const void *query, nf_boxes boxes, double cutoff,
                    double *to) {
    nf_vec sums[NODE_VECTORS];
    sum_to_children(absolute, width, query, boxes, sums);
    nf_vec least = sums[0];
    NF_UNROLL for (int part = 1; part < NODE_VECTORS; part++) least = nf_vec_min(least, sums[part]);
    if (nf_vec_all_above(least, nf_vec_splat((nf_real)cutoff))) return false;
    NF_UNROLL for (int at = 0; at < NF_TREE_FAN; at++) to[at] = sums[at / NF_LANES][at % NF_LANES];
    return true;
}

static unsigned within(bool absolute, int64_t width, const void *query, nf_boxes boxes,
                       double cutoff, void *to) {
    nf_vec sums[NODE_VECTORS];
    sum_to_children(absolute, width, query, boxes, sums);
    memcpy(to, sums, sizeof sums);
    NF_UNROLL for (int part = 0; part < NODE_VECTORS; part++) sums[part] = -sums[part];
    return children_from(sums, (nf_real)-cutoff);
}

static void enclose(int64_t width, nf_boxes boxes, void *lower, void *upper) {
    for (int64_t at = 0; at < width; at++) {
        const int64_t first = at * NODE_VECTORS;
        ((nf_real *)lower)[at * NF_TREE_FAN] = least_child((const nf_vec *)boxes.lower + first);
        ((nf_real *)upper)[at * NF_TREE_FAN] = greatest_child((const nf_vec *)boxes.upper + first);
    }
}

const nf_box_kernels NF_VARIANT(nf_box_kernels_for) = {measure, within, enclose};
