/* A k-d tree that outlasts the call, for a fitted estimator. As with distributed/partial.h, only
 * the Python extension of this release may call these. */
#ifndef NF_JOBS_NEIGHBORS_KEPT_TREE_H
#define NF_JOBS_NEIGHBORS_KEPT_TREE_H

#include <nearfar/nearfar.h>

/* If a tree would serve neighbours among Y, gives its bytes as "tree", and Y's "magnitude". */
NF_API nf_status nf_partial_tree(nf_context *context, const nf_collection *Y,
                                 const nf_measure *measure, nf_result **result);

/* nf_neighbors, given those for the same Y and measure. */
NF_API nf_status nf_partial_neighbors_by_tree(nf_context *context, const nf_collection *X,
                                              const nf_collection *Y, const nf_array *tree,
                                              double magnitude, const nf_neighbors_options *options,
                                              const nf_array *indices, const nf_array *distances);

#endif
