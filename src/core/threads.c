#include "core/threads.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "core/limits.h"
#include "core/memory.h"
#include "core/progress.h"

/* Loops often follow each other within microseconds, so waiters spin before they sleep. */
enum { TURNS_BEFORE_YIELD = 200, TURNS_BEFORE_SLEEP = 1000, CLOSED = 1 << 30 };

typedef struct member {
    pthread_t thread;
    struct nf_team *team;
    int worker;
} member;

typedef struct nf_team {
    nf_context *context;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    atomic_llong generation; /* counts the loops posted */
    atomic_bool dismissed;
    /* Members inside the loop, plus CLOSED once it takes no more. So the caller never waits for
     * a thread that has yet to wake. */
    atomic_int inside;

    nf_task task;
    void *job;
    int64_t count;
    int workers;
    atomic_llong next;

    int size;
    member members[];
} nf_team;

int nf_threads_in_environment(void) {
    const char *text = getenv("OMP_NUM_THREADS"); /* of a list, the first is the outermost level */
    const long count = text ? strtol(text, NULL, 10) : 0;
    return count > 0 && count < NF_MAX_THREADS ? (int)count : NF_MAX_THREADS;
}

/* Read once, since that takes longer than a small job. */
static int threads_in_quota(void) {
    static atomic_int threads;
    if (threads == 0) threads = (int)fmin(ceil(nf_cpu_quota("")), NF_MAX_THREADS);
    return threads;
}

int nf_thread_count(nf_context *context) {
    if (context->wanted_threads > 0) return context->wanted_threads;
    if (context->threads == 0) {
        cpu_set_t mask;
        const long cpus = sched_getaffinity(0, sizeof mask, &mask) == 0
                              ? CPU_COUNT(&mask)
                              : sysconf(_SC_NPROCESSORS_ONLN);
        const int64_t most = nf_min(context->most_threads, threads_in_quota());
        context->threads = (int)nf_max(1, nf_min(cpus, most));
    }
    return context->threads;
}

int nf_workers_with_room(nf_context *context, int workers, double bytes) {
    while (workers > 1 && !nf_memory_fits(context, NF_CPU, workers * bytes)) workers /= 2;
    return workers;
}

static _Atomic double spinning_until;

void nf_note_spinning_threads(void) {
    spinning_until = nf_now() + 0.1;
}

int nf_workers_for(nf_context *context, int64_t tasks, double seconds) {
    double repaid = seconds / (context->team ? 10e-6 : 100e-6);
    if (!context->team && repaid >= 2 && nf_now() < spinning_until) repaid = seconds / 3e-3;
    if (context->spares_no_thread) repaid = (double)tasks;
    if (tasks < 2 || repaid < 2) return 1;
    const int64_t most = nf_min(tasks, nf_thread_count(context));
    return (int)(repaid < (double)most ? repaid : (double)most);
}

void nf_relax(int64_t turn) {
    if (turn >= TURNS_BEFORE_SLEEP) {
        const struct timespec nap = {.tv_nsec = 50000};
        nanosleep(&nap, NULL);
    } else if (turn >= TURNS_BEFORE_YIELD) {
        sched_yield();
    } else {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("yield");
#endif
    }
}

static void take_tasks(nf_team *team, int worker) {
    while (nf_progress_add(team->context, worker, 0) == NF_OK) {
        const int64_t index = atomic_fetch_add(&team->next, 1);
        if (index >= team->count) return;
        const nf_status status = team->task(team->job, index, worker);
        if (status != NF_OK) nf_record_failure(team->context, status, "a task failed");
    }
}

static void await_generation_after(nf_team *team, long long seen) {
    for (int turn = 0; turn < TURNS_BEFORE_SLEEP; turn++) {
        if (atomic_load(&team->generation) != seen) return;
        nf_relax(turn);
    }
    pthread_mutex_lock(&team->lock);
    while (atomic_load(&team->generation) == seen) pthread_cond_wait(&team->wake, &team->lock);
    pthread_mutex_unlock(&team->lock);
}

static bool enter_loop(nf_team *team) {
    int inside = atomic_load(&team->inside);
    while (!(inside & CLOSED))
        if (atomic_compare_exchange_weak(&team->inside, &inside, inside + 1)) return true;
    return false;
}

static void *serve(void *argument) {
    const member *self = argument;
    nf_team *team = self->team;
    for (long long seen = 0;;) {
        await_generation_after(team, seen);
        seen = atomic_load(&team->generation);
        if (atomic_load(&team->dismissed)) return NULL;
        if (!enter_loop(team)) continue;
        if (self->worker < team->workers) take_tasks(team, self->worker);
        atomic_fetch_sub(&team->inside, 1);
    }
}

static void announce(nf_team *team) {
    pthread_mutex_lock(&team->lock);
    atomic_fetch_add(&team->generation, 1);
    pthread_cond_broadcast(&team->wake);
    pthread_mutex_unlock(&team->lock);
}

static nf_team *found_team(nf_context *context) {
    nf_team *team = calloc(1, sizeof *team + (size_t)nf_thread_count(context) * sizeof(member));
    if (!team) return NULL;
    team->context = context;
    pthread_mutex_init(&team->lock, NULL);
    pthread_cond_init(&team->wake, NULL);
    atomic_store(&team->inside, CLOSED);
    return team;
}

static void grow(nf_team *team, int size) {
    if (team->size >= size) return;
    /* Signals such as Ctrl-C belong to the program's own threads; faults stay deliverable. */
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    /* The C library keeps small stacks for the next call, and maps large ones anew. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    for (; team->size < size; team->size++) {
        member *joiner = &team->members[team->size];
        joiner->team = team;
        joiner->worker = team->size + 1;
        /* A program with much thread-local data needs the larger default stack. */
        if (pthread_create(&joiner->thread, &attributes, serve, joiner) != 0 &&
            pthread_create(&joiner->thread, NULL, serve, joiner) != 0)
            break;
    }
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

nf_status nf_parallel_for(nf_context *context, int workers, int64_t count, nf_task task,
                          void *job) {
    workers = (int)nf_min(workers, count);
    if (workers > 1 && !context->team) context->team = found_team(context);
    nf_team *team = context->team;
    if (workers <= 1 || !team) {
        for (int64_t index = 0; index < count; index++) {
            if (index > 0) NF_TRY(nf_progress_add(context, 0, 0));
            NF_TRY(task(job, index, 0));
        }
        return NF_OK;
    }

    team->task = task;
    team->job = job;
    team->count = count;
    team->workers = workers;
    atomic_store(&team->next, 0);
    atomic_store(&team->inside, 0);
    announce(team);
    grow(team, (int)nf_min(workers, nf_thread_count(context)) - 1);
    take_tasks(team, 0);
    atomic_fetch_or(&team->inside, CLOSED);
    for (int64_t turn = 0; atomic_load(&team->inside) != CLOSED; turn++) {
        nf_relax(turn);
        (void)nf_progress_add(context, 0, 0);
    }
    return nf_progress_add(context, 0, 0);
}

void nf_team_dismiss(nf_context *context) {
    nf_team *team = context->team;
    if (!team) return;
    atomic_store(&team->dismissed, true);
    announce(team);
    for (int at = 0; at < team->size; at++) pthread_join(team->members[at].thread, NULL);
    pthread_cond_destroy(&team->wake);
    pthread_mutex_destroy(&team->lock);
    free(team);
    context->team = NULL;
}
