#include "core/device.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/cuda_module.h"
#include "core/memory.h"
#include "core/threads.h"
#include "cuda_interface.h"

static const double THREAD_START_SECONDS = 30e-6, GPU_CALL_SECONDS = 150e-6;
/* A job's kernels take 5 to 20 s to compile, unless the driver has kept them, which it does not
 * tell. */
static const double GPU_START_SECONDS = 0.4, PTX_COMPILE_SECONDS = 10;

/* Finds the file that holds this code, library or program, in the process's own map. Unlike
 * dladdr's, its paths are absolute, so the working directory plays no part. */
static bool own_folder(char *folder, size_t size) {
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps) return false;
    const uintptr_t here = (uintptr_t)&own_folder;
    char line[PATH_MAX + 128];
    bool found = false;
    while (!found && fgets(line, sizeof line, maps)) {
        char *rest;
        const uintptr_t low = strtoull(line, &rest, 16);
        if (*rest != '-' || here < low || here >= strtoull(rest + 1, NULL, 16)) continue;
        const char *path = strchr(line, '/');
        if (!path) break;
        found = snprintf(folder, size, "%.*s", (int)(strrchr(path, '/') - path), path) < (int)size;
    }
    (void)fclose(maps);
    return found;
}

static void note_problem(nf_context *context, const char *problem, const char *detail) {
    (void)snprintf(context->gpu_problem, sizeof context->gpu_problem, "%s%.400s", problem, detail);
}

/* The module stays loaded for good: the CUDA runtime inside it cannot be unloaded safely. */
static void load_module(nf_context *context) {
    char folder[PATH_MAX], path[PATH_MAX + sizeof NF_CUDA_MODULE_FILE];
    if (!own_folder(folder, sizeof folder)) {
        note_problem(context, "/proc does not tell where to look for ", NF_CUDA_MODULE_FILE);
        return;
    }
    (void)snprintf(path, sizeof path, "%s/%s", folder, NF_CUDA_MODULE_FILE);
    if (access(path, F_OK) != 0) {
        note_problem(context, "nearfar was built without CUDA: there is no ", path);
        return;
    }
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *symbol = library ? dlsym(library, NF_CUDA_ENTRY_NAME) : NULL;
    if (!symbol) {
        const char *reason = dlerror();
        note_problem(context, "the CUDA module did not load: ", reason ? reason : path);
        return;
    }
    nf_cuda_entry_point entry;
    memcpy(&entry, &symbol, sizeof entry);
    context->cuda = entry(NF_CUDA_INTERFACE);
    if (!context->cuda) note_problem(context, "the CUDA module is from another release: ", path);
}

int nf_gpu_count(nf_context *context) {
    if (!context->cuda && !context->gpu_problem[0]) load_module(context);
    return context->cuda ? context->cuda->count_gpus(context) : 0;
}

/* Turns to a GPU, or for NF_ANY_GPU to the calling thread's current one, but does not open it. */
static bool select_gpu(nf_context *context, int index) {
    if (!context->gpu && nf_gpu_count(context) == 0) return false;
    if (index == NF_ANY_GPU) index = context->cuda->current_gpu(context);
    if (index == context->gpu_index && context->properties.multiprocessors > 0) return true;
    nf_gpu_close(context);
    context->gpu_index = index;
    context->properties.multiprocessors = 0;
    return context->cuda->read_properties(context);
}

bool nf_gpu_is_usable(nf_context *context) {
    return select_gpu(context, context->wanted_gpu) &&
           (context->properties.has_machine_code || context->cuda->enter(context));
}

nf_status nf_gpu_leave(nf_context *context) {
    return context->gpu ? context->cuda->leave(context) : NF_OK;
}

void nf_gpu_close(nf_context *context) {
    if (context->gpu) context->cuda->close(context);
    context->gpu = NULL;
}

void nf_use_cpu(nf_context *context) {
    context->device = NF_CPU;
    memcpy(context->device_used, "cpu", sizeof "cpu");
}

static void use_gpu(nf_context *context) {
    context->device = NF_CUDA;
    (void)snprintf(context->device_used, sizeof context->device_used, "cuda:%d",
                   context->gpu_index);
}

nf_device_wish nf_pin_device(nf_context *context) {
    const nf_device_wish wish = {context->wanted_device, context->wanted_gpu};
    context->wanted_device = (int)context->device;
    if (context->device == NF_CUDA) context->wanted_gpu = context->gpu_index;
    return wish;
}

void nf_unpin_device(nf_context *context, nf_device_wish wish) {
    context->wanted_device = wish.device;
    context->wanted_gpu = wish.gpu;
}

static double seconds_on_cpu(nf_context *context, double core_seconds) {
    const int workers = nf_workers_for(context, NF_MAX_THREADS, core_seconds);
    return core_seconds / workers + (workers - 1) * THREAD_START_SECONDS;
}

static bool repays(nf_context *context, const nf_gpu_properties *gpu, nf_job_size size) {
    const double start = context->gpu            ? GPU_CALL_SECONDS
                         : gpu->has_machine_code ? GPU_START_SECONDS
                                                 : PTX_COMPILE_SECONDS;
    const double on_gpu =
        start + nf_gpu_seconds(gpu, size.gpu) + size.moved_bytes / NF_GPU_TRANSFER_BYTES;
    return on_gpu < size.core_seconds && on_gpu < seconds_on_cpu(context, size.core_seconds);
}

/* A long chain of small steps, as in one pair of series, is worth fetching from a GPU. */
static bool suits_host(nf_context *context, nf_job_size size) {
    if (context->wanted_device != NF_DEVICE_AUTO || !size.returns_to_host) return false;
    const double on_gpu = nf_gpu_seconds(&context->properties, size.gpu);
    return on_gpu > 1e-3 && on_gpu > 2 * (seconds_on_cpu(context, size.core_seconds) +
                                          size.moved_bytes / NF_GPU_TRANSFER_BYTES);
}

/* Asking the driver takes a tenth of a second, so first the job must suit the best of GPUs. */
static bool suits_gpu(nf_context *context, int index, nf_job_size size) {
    return !context->is_retried && repays(context, &NF_H100, size) && select_gpu(context, index) &&
           repays(context, &context->properties, size) && context->cuda->enter(context) &&
           nf_memory_fits(context, NF_CUDA, size.resident_bytes);
}

nf_status nf_choose_device(nf_context *context, const nf_array *const *arrays, size_t count,
                           nf_job_size size) {
    int index = context->wanted_gpu;
    bool data_on_gpu = false;
    for (size_t at = 0; at < count; at++) {
        if (!arrays[at] || arrays[at]->device != NF_CUDA) continue;
        if (index != NF_ANY_GPU && index != arrays[at]->device_index)
            return nf_fail(context, NF_ERROR_VALUE,
                           "an array is on cuda:%d, but the call uses cuda:%d",
                           arrays[at]->device_index, index);
        index = arrays[at]->device_index;
        data_on_gpu = true;
    }

    nf_use_cpu(context);
    if (data_on_gpu || context->wanted_device == NF_CUDA) {
        if (!select_gpu(context, index) || !context->cuda->enter(context))
            return nf_fail(context, NF_ERROR_DEVICE, "cannot use cuda:%d: %s",
                           index == NF_ANY_GPU ? context->gpu_index : index, context->gpu_problem);
        if (context->wanted_device != NF_CPU && !suits_host(context, size)) use_gpu(context);
    } else if (context->wanted_device == NF_DEVICE_AUTO && suits_gpu(context, index, size)) {
        use_gpu(context);
        context->may_retry = true;
    }
    return NF_OK;
}
