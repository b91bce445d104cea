/* nearfar info. */
#include <stdio.h>

#include "session.h"

static const char NO_LIBRARY[] = "none (Jacobi serves in its place)";

static void run(session *job) {
    nf_system_info machine = NF_SYSTEM_INFO_INIT;
    if (nf_info(job->context, &machine) != NF_OK) fail("%s", nf_context_error(job->context));
    printf("version: %s\nisa: %s\nthreads: %d\n", nf_version(), machine.isa, machine.threads);
    printf("lapack: %s\n", *machine.lapack ? machine.lapack : NO_LIBRARY);
    if (machine.gpu_count > 0)
        printf("cusolver: %s\n", *machine.cusolver ? machine.cusolver : NO_LIBRARY);
    if (*machine.gpu_problem)
        printf("gpu: %s (%s)\n", machine.gpu_count ? "not usable" : "none", machine.gpu_problem);
    for (int32_t index = 0; index < machine.gpu_count; index++) {
        nf_gpu_info gpu = NF_GPU_INFO_INIT;
        if (nf_info_gpu(job->context, index, &gpu) != NF_OK)
            fail("%s", nf_context_error(job->context));
        printf("gpu: cuda:%d, %s, %.1f GB, compute capability %d.%d, %d multiprocessors\n", index,
               gpu.name, (double)gpu.memory / 1e9, gpu.capability / 10, gpu.capability % 10,
               gpu.multiprocessors);
    }
}

const command INFO_COMMAND = {
    .name = "info",
    .operands = "",
    .groups = FOR_ALL,
    .summary = "the version, instruction set, threads, libraries and GPUs",
    .details = "Shows the version, the instruction set and threads in use, the optional libraries, "
               "and each GPU, or why there is none.",
    .run = run,
};
