#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "checker.h"
#include "core/device.h"

int64_t random_between(checker *run, int64_t low, int64_t high) {
    run->random_state = run->random_state * 6364136223846793005U + 1442695040888963407U;
    return low + (int64_t)((run->random_state >> 24) % (uint64_t)(high - low + 1));
}

bool one_in(checker *run, int64_t odds) {
    return random_between(run, 1, odds) == 1;
}

static _Noreturn void give_up(const char *reason) {
    (void)fprintf(stderr, "nearfar-check: %s\n", reason);
    exit(2);
}

void *allocate(int64_t count, size_t size) {
    void *memory = calloc((size_t)nf_max(count, 1), size);
    if (!memory) give_up("out of memory");
    return memory;
}

void require(nf_context *context, nf_status status) {
    if (status != NF_OK) give_up(nf_context_error(context));
}

static nf_context *context_for(const char *device) {
    nf_context *context = nf_context_create();
    require(context, nf_context_set_device(context, device));
    return context;
}

static void add_instruction_sets(checker *run) {
    for (int isa = 0; isa < NF_ISA_COUNT; isa++) {
        if (!nf_isa_supported((nf_isa)isa)) {
            printf("%-9s skipped: this CPU lacks it\n", nf_isa_name((nf_isa)isa));
            continue;
        }
        nf_context *context = context_for("cpu");
        context->isa = (nf_isa)isa;
        run->backends[run->backend_count++] =
            (backend){.name = nf_isa_name((nf_isa)isa), .context = context, .device = NF_CPU};
    }
}

static void add_gpu(checker *run, bool required) {
    nf_context *lender = context_for("cuda");
    require(lender, nf_call_begin(lender));
    if (nf_choose_device(lender, NULL, 0, (nf_job_size){.core_seconds = 0}) != NF_OK) {
        if (required) give_up(nf_context_error(lender));
        printf("%-9s skipped: %s\n", "cuda", lender->gpu_problem);
        (void)nf_call_end(lender, NF_OK);
        nf_context_free(lender);
        return;
    }
    run->gpu_memory = lender;
    run->backends[run->backend_count++] =
        (backend){.name = "cuda", .context = context_for("cuda"), .device = NF_CUDA};
}

static int report(checker *run) {
    int64_t passed = 0, failed = 0;
    for (backend *at = run->backends; at < run->backends + run->backend_count; at++) {
        printf("%-9s %" PRId64 " of %" PRId64 " checks agree with the reference\n", at->name,
               at->passed, at->passed + at->failed);
        passed += at->passed;
        failed += at->failed;
        nf_context_free(at->context);
    }
    if (run->gpu_memory) require(run->gpu_memory, nf_call_end(run->gpu_memory, NF_OK));
    nf_context_free(run->gpu_memory);
    printf("checker: %" PRId64 " passed, %" PRId64 " failed\n", passed, failed);
    return failed > 0 || passed == 0;
}

static const struct {
    const char *name;
    void (*check)(checker *run);
} JOBS[] = {{"dtw", check_dtw},           {"rules", check_rules},
            {"clouds", check_clouds},     {"search", check_search},
            {"kmeans", check_kmeans},     {"barycenter", check_barycenter},
            {"paths", check_paths},       {"linalg", check_linalg},
            {"barcodes", check_barcodes}, {"profile", check_matrix_profile}};

int main(int argc, char **argv) {
    static const char usage[] =
        "usage: nearfar-check [--device cpu|cuda] [--job "
        "dtw|rules|clouds|search|kmeans|barycenter|paths|linalg|barcodes|profile] "
        "[--quick] [--seed N] [--shard I N]";
    checker run = {.random_state = 1, .shards = 1};
    const char *device = NULL, *job = NULL;
    for (int at = 1; at < argc; at++) {
        if (strcmp(argv[at], "--quick") == 0)
            run.quick = true;
        else if (strcmp(argv[at], "--seed") == 0 && at + 1 < argc)
            run.random_state = strtoull(argv[++at], NULL, 10);
        else if (strcmp(argv[at], "--device") == 0 && at + 1 < argc)
            device = argv[++at];
        else if (strcmp(argv[at], "--job") == 0 && at + 1 < argc)
            job = argv[++at];
        else if (strcmp(argv[at], "--shard") == 0 && at + 2 < argc) {
            run.shard = strtoll(argv[++at], NULL, 10);
            run.shards = nf_max(1, strtoll(argv[++at], NULL, 10));
        } else
            give_up(usage);
    }
    const bool cpu = !device || strcmp(device, "cpu") == 0;
    const bool cuda = !device || strcmp(device, "cuda") == 0;
    bool known = !job;
    for (size_t at = 0; job && at < NF_COUNT_OF(JOBS); at++)
        known |= strcmp(job, JOBS[at].name) == 0;
    if ((!cpu && !cuda) || !known) give_up(usage);
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    if (cpu) add_instruction_sets(&run);
    if (cuda) add_gpu(&run, !cpu);
    for (size_t at = 0; at < NF_COUNT_OF(JOBS); at++)
        if (!job || strcmp(job, JOBS[at].name) == 0) JOBS[at].check(&run);
    return report(&run);
}
