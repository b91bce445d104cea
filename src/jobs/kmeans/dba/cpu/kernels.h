/* The contract of the template that warps a vector of series to one centre (warp.c). */
#ifndef NF_JOBS_KMEANS_DBA_CPU_KERNELS_H
#define NF_JOBS_KMEANS_DBA_CPU_KERNELS_H

#include "engines/elastic/cpu/kernels.h"
#include "jobs/kmeans/dba/ops.h"

typedef struct nf_warping {
    const nf_averaging *job;
    const nf_member *members;
    int count; /* at most the lanes */
    nf_slot center;
    double *sums; /* of the batch */
    void *scratch;
    nf_pace *pace;
} nf_warping;

typedef struct nf_warp_kernels {
    int lanes;
    double (*scratch_bytes)(const nf_averaging *job);
    nf_status (*add_members)(const nf_warping *task);
} nf_warp_kernels;
const nf_warp_kernels *nf_warp_kernels_for(nf_isa isa, nf_dtype dtype);

#endif
