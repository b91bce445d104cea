/* The module's entry point, and the life of a context's GPU state. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <utility>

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
        nf_relax(turn / 16); /* a nap lasts 0.1 ms, which only a long wait can afford */
    }
}

namespace {

constexpr int OLDEST_CAPABILITY = 75;

/* Freed memory up to this size stays with the context: getting it anew takes milliseconds. */
constexpr uint64_t KEPT_BYTES = 512 << 20;
constexpr int64_t MOST_SPARE_BYTES = 64 << 10; /* of one spare block */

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
    static void *const driver = dlopen("libcuda.so.1", RTLD_NOW); /* as the runtime has by now */
    if (void *function = driver ? dlsym(driver, name) : nullptr)
        reinterpret_cast<int (*)(Argument)>(function)(argument);
}

/* The runtime would answer with the GPU that it set last, if the thread has none. */
int current_gpu(nf_context *) {
    void *current = nullptr;
    int index = 0;
    call_driver("cuCtxGetCurrent", &current);
    if (current) call_driver("cuCtxGetDevice", &index);
    return index;
}

/* Machine code runs on later GPUs of its major version. */
bool has_machine_code(int capability) {
    const char *forced = getenv("CUDA_FORCE_PTX_JIT");
    if (forced && atoi(forced) != 0) return false;
    char *rest = const_cast<char *>(NF_MACHINE_CODE);
    while (const long built = strtol(rest, &rest, 10))
        if (built / 10 == capability / 10 && built <= capability) return true;
    return false;
}

int attribute(cudaDeviceAttr which, int index) {
    int value = 0;
    if (cudaDeviceGetAttribute(&value, which, index) != cudaSuccess) (void)cudaGetLastError();
    return value;
}

bool read_properties(nf_context *context) {
    const int index = context->gpu_index, count = count_gpus(context);
    if (index >= count)
        return explain(context, "this machine has %d GPU%s", count, count == 1 ? "" : "s");
    const int capability = 10 * attribute(cudaDevAttrComputeCapabilityMajor, index) +
                           attribute(cudaDevAttrComputeCapabilityMinor, index);
    if (capability < OLDEST_CAPABILITY)
        return explain(context, "its compute capability is %d.%d, and 7.5 is needed",
                       capability / 10, capability % 10);
    context->properties = {capability,
                           attribute(cudaDevAttrMultiProcessorCount, index),
                           attribute(cudaDevAttrClockRate, index),
                           attribute(cudaDevAttrMemoryClockRate, index),
                           attribute(cudaDevAttrGlobalMemoryBusWidth, index),
                           attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, index),
                           has_machine_code(capability)};
    return true;
}

cudaError_t open_pool(nf_gpu *gpu, int index) {
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = index;
    uint64_t kept = KEPT_BYTES;
    const cudaError_t error = cudaMemPoolCreate(&gpu->pool, &properties);
    return error ? error
                 : cudaMemPoolSetAttribute(gpu->pool, cudaMemPoolAttrReleaseThreshold, &kept);
}

/* Loading it tells whether any kernel can be. */
__global__ void probe() {}

cudaError_t open_gpu(nf_gpu *gpu, int index) {
    gpu->multiprocessors = attribute(cudaDevAttrMultiProcessorCount, index);
    gpu->most_shared_bytes = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, index);
    cudaFuncAttributes unused;
    cudaError_t error = cudaFuncGetAttributes(&unused, probe);
    if (!error && attribute(cudaDevAttrMemoryPoolsSupported, index)) error = open_pool(gpu, index);
    if (!error) error = cudaStreamCreateWithFlags(&gpu->side_stream, cudaStreamNonBlocking);
    if (!error) error = cudaMallocHost(&gpu->mailbox, MAILBOX_BYTES);
    if (!error) error = cudaMalloc(&gpu->abandoned, sizeof(int));
    if (!error) error = cudaMemsetAsync(gpu->abandoned, 0, sizeof(int), gpu->side_stream);
    if (!error) error = cudaStreamSynchronize(gpu->side_stream);
    for (cudaEvent_t &event : gpu->staging_free)
        if (!error) error = cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    return error;
}

void drop_spare_blocks(nf_context *context) {
    for (nf_gpu::block &spare : context->gpu->spare_blocks) {
        if (spare.data) (void)cudaFreeAsync(spare.data, stream_of(context));
        spare = {};
    }
}

void close_gpu(nf_context *context) {
    nf_gpu *gpu = context->gpu;
    if (!gpu->entered) call_driver("cuCtxGetCurrent", &gpu->callers_context);
    if (cudaSetDevice(context->gpu_index) == cudaSuccess) {
        for (nf_gpu::block spare : gpu->spare_blocks) (void)cudaFree(spare.data);
        if (gpu->kept) gpu->close_kept(gpu->kept);
        for (cudaEvent_t event : gpu->staging_free)
            if (event) (void)cudaEventDestroy(event);
        if (gpu->staging) (void)cudaFreeHost(gpu->staging);
        if (gpu->mailbox) (void)cudaFreeHost(gpu->mailbox);
        if (gpu->abandoned) (void)cudaFree(gpu->abandoned);
        if (gpu->side_stream) (void)cudaStreamDestroy(gpu->side_stream);
        if (gpu->pool) (void)cudaMemPoolDestroy(gpu->pool);
        call_driver("cuCtxSetCurrent", gpu->callers_context);
    }
    (void)cudaGetLastError();
    free(gpu);
    context->gpu = nullptr;
}

bool enter(nf_context *context) {
    const int index = context->gpu_index, capability = context->properties.capability;
    const bool fresh = !context->gpu;
    if (fresh) {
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
    if (context->properties.has_machine_code)
        return explain(context, "%s", cudaGetErrorString(error));
    return explain(context,
                   "%s. It needs a driver that compiles the PTX of CUDA %d.%d, or a build with "
                   "-DNEARFAR_GPUS=%d",
                   cudaGetErrorString(error), CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10,
                   capability);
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
    const bool waits = failed || !gpu->leaves_queued;
    if (!waits) drop_spare_blocks(context); /* the next call may have another stream */
    const nf_status status =
        waits ? check(context, cudaStreamSynchronize(stream_of(context))) : NF_OK;
    gpu->leaves_queued = false;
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

/* Some virtual GPUs have none, and their allocations wait for the whole device. */
cudaMemPool_t pool_of(const nf_context *context) {
    return context->avoids_pools ? nullptr : context->gpu->pool;
}

void *alloc(nf_context *context, int64_t bytes) {
    void *data = nullptr;
    for (nf_gpu::block &spare : context->gpu->spare_blocks)
        if (spare.data && spare.bytes == bytes) return std::exchange(spare.data, nullptr);
    cudaMemPool_t pool = pool_of(context);
    if ((pool ? cudaMallocFromPoolAsync(&data, size_t(bytes), pool, stream_of(context))
              : cudaMalloc(&data, size_t(bytes))) == cudaSuccess)
        return data;
    (void)cudaGetLastError();
    return nullptr;
}

void release(nf_context *context, void *data, int64_t bytes) {
    nf_gpu *gpu = context->gpu;
    if (!pool_of(context)) return void(cudaFree(data));
    if (bytes <= MOST_SPARE_BYTES) {
        nf_gpu::block &oldest = gpu->spare_blocks[gpu->spared++ % NF_COUNT_OF(gpu->spare_blocks)];
        data = std::exchange(oldest, {data, bytes}).data;
    }
    if (data) (void)cudaFreeAsync(data, stream_of(context));
}

double memory_free(nf_context *context) {
    size_t unclaimed = 0, total = 0;
    uint64_t reserved = 0, used = 0;
    (void)cudaMemGetInfo(&unclaimed, &total);
    if (cudaMemPool_t pool = pool_of(context)) {
        (void)cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved);
        (void)cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used);
    }
    return double(unclaimed) + double(reserved) - double(used);
}

} // namespace
} // namespace nf

extern "C" NF_API const nf_cuda_module *nf_cuda_entry(const char *interface) {
    using namespace nf;
    static const nf_cuda_module module = {
        current_gpu,
        count_gpus,
        read_properties,
        enter,
        leave,
        close_gpu,
        describe,
        alloc,
        release,
        memory_free,
        copy,
        fill,
        series_ops(),
        topk_ops(),
        minima_ops(),
        pair_ops(),
        sample_ops(),
        windows_ops(),
        kmeans_ops(),
        paths_ops(),
        linalg_ops(),
        barycenter_ops(),
        join_ops(),
        barcode_ops(),
        matrix_profile_ops(),
        soft_dtw_ops(),
        silhouette_ops(),
    };
    return strcmp(interface, NF_CUDA_INTERFACE) == 0 ? &module : nullptr;
}
