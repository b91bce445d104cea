/* The module's entry point, and the life of a context's GPU state. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/progress.h"
#include "core/threads.h"
#include "cuda/gpu.cuh"
#include "cuda_interface.h"

namespace nf {

nf_status check(nf_context *context, cudaError_t error) {
    if (error == cudaSuccess) return NF_OK;
    (void)cudaGetLastError();
    const nf_status status = error == cudaErrorMemoryAllocation ? NF_ERROR_MEMORY : NF_ERROR_DEVICE;
    return nf_fail(context, status, "cuda:%d: %s", context->gpu_index, cudaGetErrorString(error));
}

nf_status wait(nf_context *context) {
    if (!context->callback) return check(context, cudaStreamSynchronize(stream_of(context)));
    for (int64_t turn = 0;; turn++) {
        const cudaError_t state = cudaStreamQuery(stream_of(context));
        if (state != cudaErrorNotReady) return check(context, state);
        NF_TRY(nf_progress_add(context, 0, 0));
        nf_relax(turn);
    }
}

namespace {

constexpr int OLDEST_CAPABILITY = 75;

/* Freed memory up to this size stays with the context: getting it anew takes milliseconds. */
constexpr uint64_t KEPT_BYTES = 512 << 20;

template <class... Arguments>
bool explain(nf_context *context, const char *format, Arguments... arguments) {
    (void)cudaGetLastError();
    snprintf(context->gpu_problem, sizeof context->gpu_problem, format, arguments...);
    return false;
}

int count_gpus(nf_context *context) {
    int count = 0, driver = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaSuccess && count > 0) return count;
    (void)cudaDriverGetVersion(&driver);
    if (error != cudaErrorInsufficientDriver)
        explain(context, "%s", cudaGetErrorString(error));
    else if (driver == 0)
        explain(context, "%s", "no NVIDIA driver is installed");
    else
        explain(context, "the NVIDIA driver supports CUDA %d.%d, and this build needs %d",
                driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    return 0;
}

/* The runtime cannot put back "no current GPU", so the driver's own calls keep the caller's. */
template <class Argument>
void call_driver(const char *name, Argument argument) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!driver) return;
    if (void *function = dlsym(driver, name))
        reinterpret_cast<int (*)(Argument)>(function)(argument);
    dlclose(driver);
}

int capability_of(int index) {
    int major = 0, minor = 0;
    (void)cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, index);
    (void)cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, index);
    return 10 * major + minor;
}

cudaError_t open_gpu(nf_gpu *gpu, int index) {
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = index;
    uint64_t kept = KEPT_BYTES;
    cudaError_t error =
        cudaDeviceGetAttribute(&gpu->multiprocessors, cudaDevAttrMultiProcessorCount, index);
    if (!error)
        error = cudaDeviceGetAttribute(&gpu->most_shared_bytes,
                                       cudaDevAttrMaxSharedMemoryPerBlockOptin, index);
    if (!error) error = cudaMemPoolCreate(&gpu->pool, &properties);
    if (!error) error = cudaMemPoolSetAttribute(gpu->pool, cudaMemPoolAttrReleaseThreshold, &kept);
    if (!error) error = cudaStreamCreateWithFlags(&gpu->side_stream, cudaStreamNonBlocking);
    if (!error) error = cudaMalloc(&gpu->abandoned, sizeof(int));
    if (!error) error = cudaMemsetAsync(gpu->abandoned, 0, sizeof(int), gpu->side_stream);
    if (!error) error = cudaStreamSynchronize(gpu->side_stream);
    for (cudaEvent_t &event : gpu->staging_free)
        if (!error) error = cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    return error;
}

void close_gpu(nf_context *context) {
    nf_gpu *gpu = context->gpu;
    if (!gpu->entered) call_driver("cuCtxGetCurrent", &gpu->callers_context);
    if (cudaSetDevice(context->gpu_index) == cudaSuccess) {
        if (gpu->kept) gpu->close_kept(gpu->kept);
        for (cudaEvent_t event : gpu->staging_free)
            if (event) (void)cudaEventDestroy(event);
        if (gpu->staging) (void)cudaFreeHost(gpu->staging);
        if (gpu->abandoned) (void)cudaFree(gpu->abandoned);
        if (gpu->side_stream) (void)cudaStreamDestroy(gpu->side_stream);
        if (gpu->pool) (void)cudaMemPoolDestroy(gpu->pool);
        call_driver("cuCtxSetCurrent", gpu->callers_context);
    }
    (void)cudaGetLastError();
    free(gpu);
    context->gpu = nullptr;
}

bool is_usable(nf_context *context, int index) {
    const int count = count_gpus(context);
    if (index >= count)
        return explain(context, "this machine has %d GPU%s", count, count == 1 ? "" : "s");
    const int capability = capability_of(index);
    return capability >= OLDEST_CAPABILITY ||
           explain(context, "its compute capability is %d.%d, and 7.5 is needed", capability / 10,
                   capability % 10);
}

bool enter(nf_context *context, int index) {
    const bool fresh = !context->gpu;
    if (fresh) {
        if (!is_usable(context, index)) return false;
        context->gpu = static_cast<nf_gpu *>(calloc(1, sizeof(nf_gpu)));
        if (!context->gpu) return explain(context, "%s", "out of memory");
    }
    nf_gpu *gpu = context->gpu;
    if (gpu->entered) return true;
    call_driver("cuCtxGetCurrent", &gpu->callers_context);
    gpu->entered = true;
    cudaError_t error = cudaSetDevice(index);
    if (!error && fresh) error = open_gpu(gpu, index);
    if (!error) return true;
    close_gpu(context);
    return explain(context, "%s", cudaGetErrorString(error));
}

void set_abandoned(nf_gpu *gpu, int value) {
    (void)cudaMemcpyAsync(gpu->abandoned, &value, sizeof value, cudaMemcpyHostToDevice,
                          gpu->side_stream);
    (void)cudaStreamSynchronize(gpu->side_stream);
}

nf_status leave(nf_context *context) {
    nf_gpu *gpu = context->gpu;
    if (!gpu->entered) return NF_OK;
    const bool failed = context->failure != NF_OK;
    if (failed) set_abandoned(gpu, 1);
    const nf_status status = check(context, cudaStreamSynchronize(stream_of(context)));
    if (failed) set_abandoned(gpu, 0);
    call_driver("cuCtxSetCurrent", gpu->callers_context);
    gpu->entered = false;
    return status;
}

nf_status describe(nf_context *context, int index, nf_gpu_info *info) {
    cudaDeviceProp properties;
    NF_TRY(check(context, cudaGetDeviceProperties(&properties, index)));
    snprintf(info->name, sizeof info->name, "%s", properties.name);
    info->memory = int64_t(properties.totalGlobalMem);
    info->capability = 10 * properties.major + properties.minor;
    info->multiprocessors = properties.multiProcessorCount;
    return NF_OK;
}

void *alloc(nf_context *context, int64_t bytes) {
    void *data = nullptr;
    if (cudaMallocFromPoolAsync(&data, size_t(bytes), context->gpu->pool, stream_of(context)) ==
        cudaSuccess)
        return data;
    (void)cudaGetLastError();
    return nullptr;
}

void release(nf_context *context, void *data) {
    (void)cudaFreeAsync(data, stream_of(context));
}

double memory_free(nf_context *context) {
    size_t unclaimed = 0, total = 0;
    uint64_t reserved = 0, used = 0;
    (void)cudaMemGetInfo(&unclaimed, &total);
    (void)cudaMemPoolGetAttribute(context->gpu->pool, cudaMemPoolAttrReservedMemCurrent, &reserved);
    (void)cudaMemPoolGetAttribute(context->gpu->pool, cudaMemPoolAttrUsedMemCurrent, &used);
    return double(unclaimed) + double(reserved) - double(used);
}

} // namespace
} // namespace nf

extern "C" NF_API const nf_cuda_module *nf_cuda_entry(const char *interface) {
    using namespace nf;
    static const nf_cuda_module module = {
        count_gpus,       enter,        leave,         close_gpu,    describe,     alloc,
        release,          memory_free,  copy,          fill,         series_ops(), topk_ops(),
        pair_ops(),       sample_ops(), windows_ops(), kmeans_ops(), paths_ops(),  linalg_ops(),
        barycenter_ops(),
    };
    return strcmp(interface, NF_CUDA_INTERFACE) == 0 ? &module : nullptr;
}
