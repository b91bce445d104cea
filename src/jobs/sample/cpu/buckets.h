/* The scores of one cloud on the CPU, in the nodes of its k-d tree. */
#ifndef NF_JOBS_SAMPLE_CPU_BUCKETS_H
#define NF_JOBS_SAMPLE_CPU_BUCKETS_H

#include "engines/nearest/cpu/tree.h"
#include "jobs/sample/clouds.h"

/* A place is a point's rank in the tree's order. */
typedef struct nf_buckets {
    const nf_clouds *clouds;
    nf_kd_tree tree;
    /* For each child of each level: the highest score within, which is -1 if all are picked or
     * dropped; and above the points, the place of the lowest index that has it. One more level
     * holds the root. Under the chain rule, a live point's score is infinity. */
    void *scores[NF_MOST_TREE_LEVELS + 1];
    int64_t *leaders[NF_MOST_TREE_LEVELS + 1];
    int64_t visits; /* to nodes */
} nf_buckets;

typedef struct nf_bucket_pick {
    double score; /* negative if no candidate is left */
    int64_t place;
} nf_bucket_pick;

typedef struct nf_bucket_kernels {
    /* Makes all points candidates, but those whose indices are `taken`. */
    void (*begin)(nf_buckets *buckets, const bool *taken);
    /* Applies a pick. `place` is -1 for one that was taken at the beginning. */
    void (*apply)(nf_buckets *buckets, const void *point, int64_t place);
    /* The best candidate, after the pick at `latest`. */
    nf_bucket_pick (*choose)(nf_buckets *buckets, const void *latest);
} nf_bucket_kernels;

nf_status nf_pick_in_clouds_on_cpu(nf_context *context, const nf_clouds *clouds);

#endif
