/* Choosing where a call computes, and loading the CUDA module. */
#ifndef NF_CORE_DEVICE_H
#define NF_CORE_DEVICE_H

#include "core/context.h"
#include "core/rates.h"

NF_BEGIN_C

/* Rough figures, for device "auto". */
typedef struct nf_job_size {
    double core_seconds; /* on one CPU core */
    nf_gpu_work gpu;
    double moved_bytes;    /* to and from the GPU */
    double resident_bytes; /* what must fit on the GPU at once */
    bool returns_to_host;  /* so the CPU may serve, even if the inputs lie on a GPU */
} nf_job_size;

/* Sets context->device. `arrays` are the call's inputs and outputs, NULLs allowed. If any lies on
 * a GPU, that GPU is open afterwards, whichever device computes. */
nf_status nf_choose_device(nf_context *context, const nf_array *const *arrays, size_t count,
                           nf_job_size size);

void nf_use_cpu(nf_context *context);

/* Keeps nested calls on the device that computes now. Unpin with what it returns, also on failure.
 */
typedef struct nf_device_wish {
    int device, gpu;
} nf_device_wish;
nf_device_wish nf_pin_device(nf_context *context);
void nf_unpin_device(nf_context *context, nf_device_wish wish);

/* Into how many launches work on the open GPU should be cut. */
static inline int64_t nf_launches_for(const nf_context *context, nf_gpu_work work) {
    return 1 + (int64_t)(nf_gpu_seconds(&context->properties, work) / context->longest_launch);
}

/* Whether device "cuda" would serve. If not, the reason is in context->gpu_problem. */
bool nf_gpu_is_usable(nf_context *context);

/* 0 leaves the reason in context->gpu_problem. */
int nf_gpu_count(nf_context *context);

nf_status nf_gpu_leave(nf_context *context);
void nf_gpu_close(nf_context *context);

NF_END_C

#endif
