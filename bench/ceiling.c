/* nearfar-ceiling: the most that the CPU could do with a kernel's mix of instructions. */
#include "ceiling.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/progress.h"
#include "core/threads.h"

NF_DEFINE_DISPATCH(ceiling_loops, ceiling_loops_for)

enum { TRIALS = 3, TURNS = 20000 };
static const double TRIAL_SECONDS = 0.1;

typedef enum kernel { SQUARED_DTW, ABSOLUTE_DTW, MINPLUS, NO_KERNEL } kernel;

typedef struct trial {
    const ceiling_loops *loops;
    int shape;
    kernel kind;
    double end;
    cpu_set_t cpus;
    bool pins;
    double cells[NF_MAX_THREADS];
} trial;

/* Left alone, two threads sometimes share a core for a whole run, which halves the ceiling. */
static void take_own_cpu(const cpu_set_t *cpus, int worker) {
    int before = worker % CPU_COUNT(cpus);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, cpus) || before-- != 0) continue;
        cpu_set_t own;
        CPU_ZERO(&own);
        CPU_SET(cpu, &own);
        (void)sched_setaffinity(0, sizeof own, &own);
    }
}

static nf_status run_until_end(void *argument, int64_t task, int worker) {
    trial *job = argument;
    if (job->pins) take_own_cpu(&job->cpus, worker);
    double cells = 0;
    while (nf_now() < job->end)
        cells += job->kind == MINPLUS
                     ? job->loops->minplus(job->shape, TURNS)
                     : job->loops->dtw(job->shape, job->kind == ABSOLUTE_DTW, TURNS);
    job->cells[task] = cells;
    return NF_OK;
}

/* The best rate of any shape and trial, in cells a second. */
static nf_status find_ceiling(nf_context *context, trial *job, double *best) {
    const int threads = nf_thread_count(context);
    for (int turn = 0; turn < TRIALS * job->loops->shapes; turn++) {
        const double start = nf_now();
        job->shape = turn % job->loops->shapes;
        job->end = start + TRIAL_SECONDS;
        NF_TRY(nf_parallel_for(context, threads, threads, run_until_end, job));
        const double seconds = nf_now() - start;
        double cells = 0;
        for (int task = 0; task < threads; task++) cells += job->cells[task];
        if (cells / seconds > *best) *best = cells / seconds;
    }
    return NF_OK;
}

static nf_status measure(nf_context *context, nf_dtype dtype, kernel kind, int32_t threads,
                         double *best) {
    trial job = {.loops = ceiling_loops_for(context->isa, dtype), .kind = kind};
    /* With CPUs to spare, the system knows better which of them share a core. */
    job.pins =
        sched_getaffinity(0, sizeof job.cpus, &job.cpus) == 0 && CPU_COUNT(&job.cpus) == threads;
    NF_TRY(nf_context_set_threads(context, threads));
    NF_TRY(nf_call_begin(context));
    return nf_call_end(context, find_ceiling(context, &job, best));
}

static kernel read_kernel(int count, char **words) {
    if (count == 4 && strcmp(words[1], "minplus") == 0) return MINPLUS;
    if (count != 5 || strcmp(words[1], "dtw") != 0) return NO_KERNEL;
    if (strcmp(words[3], "squared") == 0) return SQUARED_DTW;
    return strcmp(words[3], "absolute") == 0 ? ABSOLUTE_DTW : NO_KERNEL;
}

int main(int count, char **words) {
    const kernel kind = read_kernel(count, words);
    char *rest = NULL;
    const long threads = kind != NO_KERNEL ? strtol(words[count - 1], &rest, 10) : 0;
    if (threads < 1 || threads > NF_MAX_THREADS || *rest ||
        (strcmp(words[2], "float32") != 0 && strcmp(words[2], "float64") != 0)) {
        (void)fputs("usage: nearfar-ceiling dtw float32|float64 squared|absolute THREADS\n"
                    "       nearfar-ceiling minplus float32|float64 THREADS\n"
                    "Prints the 10^9 cells or relaxations a second of all threads together.\n",
                    stderr);
        return 2;
    }
    nf_context *context = nf_context_create();
    double best = 0;
    const bool measured =
        context && measure(context, strcmp(words[2], "float32") == 0 ? NF_FLOAT32 : NF_FLOAT64,
                           kind, (int32_t)threads, &best) == NF_OK;
    if (measured)
        (void)printf("%.2f\n", best / 1e9);
    else
        (void)fprintf(stderr, "nearfar-ceiling: %s\n", nf_context_error(context));
    nf_context_free(context);
    return measured ? 0 : 1;
}
