/* A team of threads that lives for one call, so that a forked child never inherits one. */
#ifndef NF_CORE_THREADS_H
#define NF_CORE_THREADS_H

#include "core/context.h"

NF_BEGIN_C

enum { NF_MAX_THREADS = 4096 };

/* OMP_NUM_THREADS, or NF_MAX_THREADS if that is no count. */
int nf_threads_in_environment(void);

/* The threads that this call may use. */
int nf_thread_count(nf_context *context);

/* How many workers repay their start, for `tasks` tasks that take one core `seconds` in all. */
int nf_workers_for(nf_context *context, int64_t tasks, double seconds);

/* OpenBLAS's threads spin for a while after its work. A thread that starts then may wait a whole
 * time slice for a core, so for that while only long loops start any. */
void nf_note_spinning_threads(void);

/* `workers`, halved until each can have `bytes` of scratch on the host; at least 1. */
int nf_workers_with_room(nf_context *context, int workers, double bytes);

/* `worker` is below the loop's worker count, and picks the task's scratch memory. Worker 0 is the
 * calling thread. A task that fails does so through nf_fail. */
typedef nf_status (*nf_task)(void *job, int64_t index, int worker);

/* Runs tasks 0 to count - 1, and polls for a cancel between them. They start in order, so a task
 * may wait for an earlier one while it polls. Fewer workers serve if threads cannot start. Loops
 * do not nest. */
nf_status nf_parallel_for(nf_context *context, int workers, int64_t count, nf_task task, void *job);

/* One turn of a busy wait; `turn` counts from 0. Long waits give up the core. */
void nf_relax(int64_t turn);

void nf_team_dismiss(nf_context *context);

NF_END_C

#endif
