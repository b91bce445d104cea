#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "faults.h"

enum { MOST_SCENARIOS = 128, THREADS = 3 };

typedef struct suite {
    const char *device;
    bool is_brief;
    int count;
    const scenario *scenarios[MOST_SCENARIOS];
    double digests[MOST_SCENARIOS];
    int64_t strikes;
    _Atomic int64_t failures;
} suite;

static nf_context *open_context(const char *device) {
    nf_context *context = nf_context_create();
    if (!context || nf_context_set_device(context, device) != NF_OK ||
        nf_context_set_threads(context, THREADS) != NF_OK)
        abort();
    context->spares_no_thread = true;
    return context;
}

static bool complain(suite *all, int at, const char *when, const char *problem) {
    printf("FAIL %s, %s: %s\n", all->scenarios[at]->name, when, problem);
    all->failures++;
    return false;
}

/* `allowed` is the one status besides NF_OK that may come back. */
static bool runs_right(suite *all, int at, nf_context *context, nf_status allowed,
                       const char *when) {
    const scenario *it = all->scenarios[at];
    double digest = 0;
    const nf_status status = it->run(context, it->variant, &digest);
    const char *error = nf_context_error(context);
    if (status != NF_OK) return (status == allowed && error[0]) || complain(all, at, when, error);
    return fabs(digest - all->digests[at]) <= 1e-9 * all->digests[at] ||
           complain(all, at, when, "the result differs");
}

static void strike_in_turn(suite *all, int at, nf_context *context, fault kind) {
    /* Polls are many and alike, so later ones are tried in growing steps. */
    enum { FAULTS_PER_CLEAN_RUN = 8 };
    const int64_t polls_all_tried = all->is_brief ? 1 : 8;
    static const char *const names[] = {"", "failing request", "failing from request",
                                        "cancel at poll"};
    char when[64];
    bool struck = true;
    for (int64_t passed = 0; struck;
         passed += 1 + (kind == CANCEL ? passed / polls_all_tried : 0)) {
        (void)snprintf(when, sizeof when, "%s %" PRId64, names[kind], passed);
        const int64_t held = things_held();
        arm(kind, passed);
        const bool is_right =
            runs_right(all, at, context, kind == CANCEL ? NF_CANCELLED : NF_ERROR_MEMORY, when);
        struck = disarm();
        all->strikes += struck;
        if (!is_right || (things_held() != held && !complain(all, at, when, "something leaked")))
            return;
        if (passed % FAULTS_PER_CLEAN_RUN == 0 &&
            !runs_right(all, at, context, NF_OK, "after a fault"))
            return;
    }
}

static void *run_all(void *argument) {
    suite *all = argument;
    nf_context *context = open_context(all->device);
    for (int at = 0; at < all->count; at++)
        (void)runs_right(all, at, context, NF_OK, "beside other callers");
    nf_context_free(context);
    return NULL;
}

static void run_in_threads(suite *all) {
    pthread_t callers[THREADS];
    for (int at = 0; at < THREADS; at++)
        if (pthread_create(&callers[at], NULL, run_all, all) != 0) abort();
    for (int at = 0; at < THREADS; at++) pthread_join(callers[at], NULL);
}

/* The child goes on with the parent's context. */
static void run_in_child(suite *all, nf_context *context) {
    const pid_t child = fork();
    if (child == 0) {
        for (int at = 0; at < all->count; at++)
            (void)runs_right(all, at, context, NF_OK, "in a forked child");
        _exit(all->failures > 0);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        (void)complain(all, 0, "or a later one", "the forked child failed");
}

static void enlist(suite *all, nf_context *context, const scenario *it) {
    for (; it->name; it++) {
        if (all->count == MOST_SCENARIOS) abort();
        const int at = all->count++;
        all->scenarios[at] = it;
        if (it->run(context, it->variant, &all->digests[at]) != NF_OK || !(all->digests[at] > 0))
            (void)complain(all, at, "without a fault", nf_context_error(context));
    }
}

int main(int count, char **arguments) {
    const char *mode = count == 2 ? arguments[1] : "";
    const bool on_gpu = strcmp(mode, "cuda") == 0, only_races = strcmp(mode, "races") == 0;
    if (!on_gpu && !only_races && strcmp(mode, "cpu") != 0) {
        (void)fputs("usage: nearfar-faults cpu|cuda|races\n", stderr);
        return 2;
    }
    char folder[] = "/tmp/nearfar-faults-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0) abort();
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    make_job_inputs();
    write_reading_inputs();

    suite all = {.device = on_gpu ? "cuda" : "cpu", .is_brief = only_races};
    nf_context *context = open_context(all.device);
    enlist(&all, context, job_scenarios);
    if (!on_gpu) enlist(&all, context, reading_scenarios);
    expose(context);
    for (int at = 0; at < all.count; at++)
        for (fault kind = only_races ? CANCEL : ONE_REQUEST; kind <= CANCEL; kind++)
            strike_in_turn(&all, at, context, kind);
    run_in_threads(&all);
    if (!on_gpu && !only_races) run_in_child(&all, context);
    nf_context_free(context);

    remove_reading_inputs();
    (void)remove(folder);
    printf("faults: %" PRId64 " struck in %d scenarios, %" PRId64 " failed\n", all.strikes,
           all.count, (int64_t)all.failures);
    return all.failures > 0 || all.strikes == 0;
}
