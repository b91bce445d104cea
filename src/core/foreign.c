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

typedef struct errand {
    nf_foreign_work work;
    pthread_t thread;
    sem_t ended;
    atomic_bool one_has_left; /* the run or its caller */
    struct nf_allocation *memory;
    max_align_t job[];
} errand;

static atomic_int runs_left_behind;

static void leave(errand *it) {
    if (!atomic_exchange(&it->one_has_left, true)) return;
    nf_free_disowned(it->memory, it->work.free_data);
    if (it->work.discard) it->work.discard(it->job);
    free(it);
    runs_left_behind--;
}

static void *run(void *argument) {
    errand *it = argument;
    it->work.run(it->job);
    (void)sem_post(&it->ended);
    leave(it);
    return NULL;
}

static bool ends_shortly(errand *it) {
    enum { SECOND = 1000000000 };
    struct timespec until;
    (void)timespec_get(&until, TIME_UTC);
    until.tv_sec += (until.tv_nsec + POLL_NANOSECONDS) / SECOND;
    until.tv_nsec = (until.tv_nsec + POLL_NANOSECONDS) % SECOND;
    return sem_timedwait(&it->ended, &until) == 0;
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

/* False if it leaves the run behind. */
static bool await(nf_context *context, errand *it) {
    for (int grace = POLLS_OF_GRACE; grace > 0; grace -= nf_progress_add(context, 0, 0) != NF_OK)
        if (ends_shortly(it)) return true;
    if (!delay_fork_and_exit()) return true;
    runs_left_behind++;
    (void)pthread_detach(it->thread);
    it->memory = nf_disown_memory(context);
    leave(it);
    return false;
}

nf_status nf_run_foreign(nf_context *context, nf_foreign_work work, void *job, size_t job_size,
                         bool *left_behind) {
    *left_behind = false;
    errand *it = calloc(1, sizeof *it + job_size);
    if (it) {
        it->work = work;
        memcpy(it->job, job, job_size);
        (void)sem_init(&it->ended, 0, 0);
    }
    if (it && pthread_create(&it->thread, NULL, run, it) == 0) {
        *left_behind = !await(context, it);
        if (*left_behind) return nf_progress_add(context, 0, 0);
        (void)pthread_join(it->thread, NULL);
        memcpy(job, it->job, job_size);
    } else {
        work.run(job);
    }
    free(it);
    return nf_progress_add(context, 0, 0);
}
