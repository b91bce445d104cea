#include "core/foreign.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/memory.h"
#include "core/progress.h"

enum { POLL_NANOSECONDS = 25000000, POLLS_OF_GRACE = 10 };

typedef struct foreign_task {
    nf_foreign_work work;
    pthread_t thread;
    sem_t ended;
    atomic_bool is_released; /* by one of the thread and its caller; the second frees it */
    struct nf_allocation *memory;
    max_align_t job[];
} foreign_task;

static atomic_int runs_left_behind;

static void release(foreign_task *task) {
    if (!atomic_exchange(&task->is_released, true)) return;
    nf_free_disowned(task->memory, task->work.free_data);
    if (task->work.discard) task->work.discard(task->job);
    free(task);
    runs_left_behind--;
}

static void *run(void *argument) {
    foreign_task *task = argument;
    task->work.run(task->job);
    (void)sem_post(&task->ended);
    release(task);
    return NULL;
}

static bool ends_shortly(foreign_task *task) {
    enum { SECOND = 1000000000 };
    struct timespec until;
    (void)timespec_get(&until, TIME_UTC);
    until.tv_sec += (until.tv_nsec + POLL_NANOSECONDS) / SECOND;
    until.tv_nsec = (until.tv_nsec + POLL_NANOSECONDS) % SECOND;
    return sem_timedwait(&task->ended, &until) == 0;
}

static void wait_for_runs(void) {
    const struct timespec pause = {0, POLL_NANOSECONDS};
    while (runs_left_behind > 0) (void)nanosleep(&pause, NULL);
}

static void forget_runs(void) {
    runs_left_behind = 0;
}

/* OpenBLAS stops its threads before a fork, which would deadlock a run in progress. It and CUDA
 * release their buffers at exit, which would crash one. The latest handler runs first, so these
 * are added for each run, when its library has added its own. */
static bool delay_fork_and_exit(void) {
    return pthread_atfork(wait_for_runs, NULL, forget_runs) == 0 && atexit(wait_for_runs) == 0;
}

/* Returns false if, after a cancel, the thread is detached and left running. */
static bool await(nf_context *context, foreign_task *task) {
    for (int grace = POLLS_OF_GRACE; grace > 0; grace -= nf_progress_add(context, 0, 0) != NF_OK)
        if (ends_shortly(task)) return true;
    if (!delay_fork_and_exit()) return true;
    runs_left_behind++;
    (void)pthread_detach(task->thread);
    task->memory = nf_disown_memory(context);
    release(task);
    return false;
}

nf_status nf_run_foreign(nf_context *context, nf_foreign_work work, void *job, size_t job_size,
                         bool *left_behind) {
    *left_behind = false;
    foreign_task *task = calloc(1, sizeof *task + job_size);
    if (task) {
        task->work = work;
        memcpy(task->job, job, job_size);
        (void)sem_init(&task->ended, 0, 0);
    }
    if (task && pthread_create(&task->thread, NULL, run, task) == 0) {
        *left_behind = !await(context, task);
        if (*left_behind) return nf_progress_add(context, 0, 0);
        (void)pthread_join(task->thread, NULL);
        memcpy(job, task->job, job_size);
    } else {
        work.run(job);
    }
    free(task);
    return nf_progress_add(context, 0, 0);
}
