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

/* Between these two, an engine or another job does `amount` of the current count. What it counts
 * itself is scaled into that, from `inner_total` or from the total of its own nf_progress_start.
 * Calling thread only, outside parallel loops. The first returns what the second restores. */
nf_progress_span nf_progress_enter(nf_context *context, double amount, double inner_total);
nf_status nf_progress_leave(nf_context *context, nf_progress_span outer);

NF_END_C

#endif
