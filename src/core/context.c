#include "core/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/device.h"
#include "core/memory.h"
#include "core/progress.h"
#include "core/threads.h"

const char *nf_version(void) {
    return NF_VERSION;
}

nf_context *nf_context_create(void) {
    nf_context *context = calloc(1, sizeof *context);
    if (!context) return NULL;
    context->wanted_device = NF_DEVICE_AUTO;
    context->wanted_gpu = NF_ANY_GPU;
    context->longest_launch = 2; /* a GPU that drives a display ends a kernel after about five */
    context->most_threads = nf_threads_in_environment();
    const char *cap = getenv("NEARFAR_ISA");
    context->adds_by_fma = nf_minima_occupy_adders();
    if (!nf_isa_choose(cap, &context->isa))
        (void)snprintf(context->unknown_isa, sizeof context->unknown_isa, "%s", cap);
    return context;
}

void nf_context_free(nf_context *context) {
    if (!context) return;
    nf_gpu_close(context);
    free(context);
}

static nf_status parse_device(nf_context *context, const char *text) {
    int device = NF_CUDA;
    long gpu = NF_ANY_GPU;
    if (!text || strcmp(text, "auto") == 0) {
        device = NF_DEVICE_AUTO;
    } else if (strcmp(text, "cpu") == 0) {
        device = NF_CPU;
    } else if (strcmp(text, "cuda") != 0) {
        const char *number = strncmp(text, "cuda:", 5) == 0 ? text + 5 : "";
        const size_t digits = strspn(number, "0123456789");
        if (digits == 0 || digits > 6 || number[digits] != '\0')
            return nf_fail(context, NF_ERROR_VALUE,
                           "device must be auto, cpu, cuda or cuda:N, not '%s'", text);
        gpu = strtol(number, NULL, 10);
    }
    context->wanted_device = device;
    context->wanted_gpu = (int)gpu;
    return NF_OK;
}

static void clear_failure(nf_context *context) {
    context->failure = NF_OK;
    nf_clear_message(&context->error);
}

nf_status nf_context_set_device(nf_context *context, const char *device) {
    if (!context) return NF_ERROR_VALUE;
    clear_failure(context);
    return parse_device(context, device);
}

nf_status nf_context_set_threads(nf_context *context, int32_t threads) {
    if (!context) return NF_ERROR_VALUE;
    clear_failure(context);
    if (threads < 0 || threads > NF_MAX_THREADS)
        return nf_fail(context, NF_ERROR_VALUE, "threads must be from 1 to %d, not %d",
                       NF_MAX_THREADS, threads);
    context->wanted_threads = threads;
    return NF_OK;
}

int32_t nf_context_threads(nf_context *context) {
    if (!context) return 0;
    if (context->depth == 0) context->threads = 0; /* the affinity mask may have changed */
    return nf_thread_count(context);
}

nf_status nf_context_set_memory_limit(nf_context *context, int64_t bytes) {
    if (!context) return NF_ERROR_VALUE;
    clear_failure(context);
    if (bytes < 0) return nf_fail(context, NF_ERROR_VALUE, "the memory limit is negative");
    context->memory_limit = bytes;
    return NF_OK;
}

void nf_context_set_stream(nf_context *context, void *stream) {
    if (context) context->stream = stream;
}

void nf_context_set_progress(nf_context *context, nf_progress_callback callback, void *user) {
    if (!context) return;
    context->callback = callback;
    context->callback_user = user;
}

const char *nf_context_error(const nf_context *context) {
    return context ? context->error.text : "the context is NULL";
}

const char *nf_context_warning(const nf_context *context) {
    return context ? context->warning.text : "";
}

const nf_message *nf_context_message(const nf_context *context, nf_status status) {
    return status == NF_OK ? &context->warning : &context->error;
}

const char *nf_context_device_used(const nf_context *context) {
    return context ? context->device_used : "";
}

nf_status nf_call_begin(nf_context *context) {
    if (!context) return NF_ERROR_VALUE;
    if (context->depth == 0) {
        clear_failure(context);
        nf_clear_message(&context->warning);
        context->threads = 0;
        context->may_retry = context->is_retried = false;
        nf_use_cpu(context);
        nf_progress_reset(context);
    }
    if (context->unknown_isa[0])
        return nf_fail(context, NF_ERROR_VALUE,
                       "NEARFAR_ISA must be baseline, avx2, avx512 or neon, not '%s'",
                       context->unknown_isa);
    context->depth++;
    return NF_OK;
}

static nf_status end_work(nf_context *context) {
    nf_team_dismiss(context);
    nf_scope_close(context, NULL);
    return nf_gpu_leave(context);
}

nf_status nf_call_end(nf_context *context, nf_status status) {
    if (--context->depth > 0) return status;
    const nf_status drained = end_work(context);
    return status != NF_OK ? status : drained;
}

bool nf_retry_on_cpu(nf_context *context, nf_status status) {
    if ((status != NF_ERROR_DEVICE && status != NF_ERROR_MEMORY) || !context->may_retry ||
        context->depth > 1)
        return false;
    (void)end_work(context);
    nf_clear_message(&context->warning);
    nf_warn(context, "the CPU took over from the GPU: %s", context->error.text);
    clear_failure(context);
    nf_use_cpu(context);
    nf_progress_reset(context);
    context->may_retry = false;
    return context->is_retried = true;
}
