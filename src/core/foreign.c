#include "core/foreign.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "core/memory.h"
#include "core/progress.h"

/* atexit with an argument. It also fires if this library is unloaded. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __cxa_atexit(void (*function)(void *), void *argument, void *library);
extern void *__dso_handle __attribute__((visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

enum { POLL_NANOSECONDS = 25000000, POLLS_OF_GRACE = 10 };

typedef struct errand {
    nf_foreign_work work;
    pthread_t thread;
    pid_t process;
    sem_t ended;
    atomic_bool one_has_left; /* the run or its caller */
    struct nf_allocation *memory;
    max_align_t job[];
} errand;

static void leave(errand *it) {
    if (!atomic_exchange(&it->one_has_left, true)) return;
    nf_free_disowned(it->memory, it->work.free_data);
    if (it->work.discard) it->work.discard(it->job);
}

static void *run(void *argument) {
    errand *it = argument;
    it->work.run(it->job);
    leave(it);
    (void)sem_post(&it->ended);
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

/* OpenBLAS and CUDA release their buffers at exit, which would crash a run in progress. */
static void wait_at_exit(void *argument) {
    errand *it = argument;
    while (it->process == getpid() && sem_wait(&it->ended) != 0) continue;
    free(it);
}

/* False if it leaves the run behind. */
static bool await(nf_context *context, errand *it) {
    for (int grace = POLLS_OF_GRACE; grace > 0; grace -= nf_progress_add(context, 0, 0) != NF_OK)
        if (ends_shortly(it)) return true;
    if (__cxa_atexit(wait_at_exit, it, &__dso_handle) != 0) return true;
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
        it->process = getpid();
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
