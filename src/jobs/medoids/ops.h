/* The operation behind nf_silhouette. The CPU and the CUDA module each fill this table. */
#ifndef NF_JOBS_MEDOIDS_OPS_H
#define NF_JOBS_MEDOIDS_OPS_H

#include "data/pairs.h"

NF_BEGIN_C

/* Each series' sum of distances from each cluster, on the device that computes. */
typedef struct nf_cluster_sums {
    int64_t n, k;
    const int64_t *labels; /* from 0 to k - 1 */
    double *sums;          /* (k, n) */
} nf_cluster_sums;

typedef struct nf_silhouette_ops {
    /* Adds a mirrored block to the sums of its columns, and then to those of its rows. A sum takes
     * its terms by position, so its bits depend on neither the blocks nor the device. */
    nf_status (*add)(nf_context *context, const nf_pair_block *block, const nf_cluster_sums *to);
} nf_silhouette_ops;

NF_END_C

#endif
