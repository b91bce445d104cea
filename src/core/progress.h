/* Progress, and through it cancelling. Long loops report at least every 0.1 s. */
#ifndef NF_CORE_PROGRESS_H
#define NF_CORE_PROGRESS_H

#include "core/context.h"

NF_BEGIN_C

/* Seconds on a monotonic clock. */
double nf_now(void);

void nf_progress_reset(nf_context *context);

/* Starts counting `unit`s from 0. Calling thread only, outside parallel loops. */
void nf_progress_start(nf_context *context, const char *unit, double total);

/* Counts work from any thread; worker 0, the calling thread, also runs the callback when it is
 * due. Returns NF_OK unless the call was cancelled or has failed, so an amount of 0 polls. */
nf_status nf_progress_add(nf_context *context, int worker, double amount);

/* The same for a driver that knows the sum so far. Calling thread only, outside parallel loops. */
nf_status nf_progress_reach(nf_context *context, double done);

NF_END_C

#endif
