/* The contract of diagonals.c. */
#ifndef NF_JOBS_SOFT_DTW_CPU_KERNELS_H
#define NF_JOBS_SOFT_DTW_CPU_KERNELS_H

#include "core/pace.h"
#include "jobs/soft_dtw/ops.h"

typedef struct nf_soft_kernels {
    double (*scratch_bytes)(const nf_soft_batch *batch);
    nf_status (*run_pair)(const nf_soft_batch *batch, int64_t pair, void *scratch, nf_pace *pace);
} nf_soft_kernels;
const nf_soft_kernels *nf_soft_kernels_for(nf_isa isa, nf_dtype dtype);

#endif
