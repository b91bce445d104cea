/* Calling a library that cannot be interrupted, so that a cancel need not wait for it. */
#ifndef NF_CORE_FOREIGN_H
#define NF_CORE_FOREIGN_H

#include "core/context.h"

NF_BEGIN_C

typedef struct nf_foreign_work {
    void (*run)(void *job);
    void (*discard)(void *job);    /* after a run that was left behind; or NULL */
    void (*free_data)(void *data); /* for memory on the device that computes */
} nf_foreign_work;

/* Runs a copy of `job` on a thread of its own, polls meanwhile, and copies it back. The job may
 * point only to memory from nf_alloc on the device that computes.
 *
 * Soon after a cancel it sets `*left_behind` and returns. The thread then owns all that memory and
 * frees it when the run ends, and fork() and exit() wait for that. */
nf_status nf_run_foreign(nf_context *context, nf_foreign_work work, void *job, size_t job_size,
                         bool *left_behind);

NF_END_C

#endif
