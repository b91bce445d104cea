/* What all GPU code shares: the context's GPU state, errors, launches and waiting. */
#ifndef NF_CUDA_GPU_CUH
#define NF_CUDA_GPU_CUH

#include <cuda_runtime.h>

#include "core/cuda_module.h"
#include "core/device.h"
#include "core/memory.h"

struct nf_gpu {
    int multiprocessors;
    int most_shared_bytes; /* for a block that asks for them */
    cudaMemPool_t pool;

    /* The small blocks freed last. The pool's calls would take a fifth of a tiny job's time. */
    struct block {
        void *data;
        int64_t bytes;
    } spare_blocks[16];
    unsigned spared;

    /* Set when a call fails or is cancelled. Long kernels read it before each task, so that the
     * work still queued drains at once. */
    int *abandoned;
    cudaStream_t side_stream;

    /* Pinned buffers that large transfers take in turn; allocated on first use. */
    char *staging;
    cudaEvent_t staging_free[2];

    char *mailbox; /* pinned, for small results; kernels may write there */

    /* What a job keeps between calls, such as a library's handles. */
    void *kept;
    void (*close_kept)(void *kept);

    bool leaves_queued; /* this call ends without waiting; its kernels do not read `abandoned` */
    bool entered;
    void *callers_context; /* the CUcontext to restore */
};

namespace nf {

constexpr int64_t MAILBOX_BYTES = 512 << 10;
constexpr int WARP = 32;
constexpr unsigned ALL_LANES = ~0U;

nf_status check(nf_context *context, cudaError_t error);

/* Waits for the stream, and meanwhile runs the progress callback. */
nf_status wait(nf_context *context);

nf_status copy(nf_context *context, nf_device to_device, void *to, nf_device from_device,
               const void *from, int64_t bytes);
nf_status fill(nf_context *context, void *to, int64_t count, const void *item, size_t size);

inline cudaStream_t stream_of(const nf_context *context) {
    return static_cast<cudaStream_t>(context->stream);
}

template <class... Parameters, class... Arguments>
nf_status launch(nf_context *context, void (*kernel)(Parameters...), dim3 blocks, dim3 threads,
                 const Arguments &...arguments) {
    kernel<<<blocks, threads, 0, stream_of(context)>>>(arguments...);
    return check(context, cudaGetLastError());
}

/* The same with dynamic shared memory, up to gpu->most_shared_bytes. */
template <class... Parameters, class... Arguments>
nf_status launch_shared(nf_context *context, void (*kernel)(Parameters...), dim3 blocks,
                        dim3 threads, size_t shared_bytes, const Arguments &...arguments) {
    constexpr size_t MOST_WITHOUT_OPT_IN = 32 << 10;
    if (shared_bytes > MOST_WITHOUT_OPT_IN) {
        /* Always the most: another thread may be about to launch the same kernel. */
        cudaFuncAttributes has;
        NF_TRY(check(context, cudaFuncGetAttributes(&has, kernel)));
        const int most = context->gpu->most_shared_bytes - int(has.sharedSizeBytes);
        if (has.maxDynamicSharedSizeBytes < most)
            NF_TRY(check(context, cudaFuncSetAttribute(
                                      kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most)));
    }
    kernel<<<blocks, threads, shared_bytes, stream_of(context)>>>(arguments...);
    return check(context, cudaGetLastError());
}

/* The compute capability whose instructions `kernel` was compiled with: 75, unless its file is
 * among the native sources and was built for this GPU. */
template <class... Parameters>
int compiled_for(void (*kernel)(Parameters...)) {
    cudaFuncAttributes has;
    return cudaFuncGetAttributes(&has, kernel) == cudaSuccess ? has.ptxVersion : 0;
}

/* For kernels that loop over `count` items from first_item() in steps of item_stride(). */
constexpr int ITEM_THREADS = 256;

inline unsigned item_blocks(const nf_context *context, int64_t count) {
    const int64_t enough = 16 * int64_t(context->gpu->multiprocessors);
    return unsigned(nf_max(1, nf_min(nf_ceil_div(count, ITEM_THREADS), enough)));
}

template <class... Parameters, class... Arguments>
nf_status launch_items(nf_context *context, void (*kernel)(Parameters...), int64_t count,
                       const Arguments &...arguments) {
    return launch(context, kernel, item_blocks(context, count), ITEM_THREADS, arguments...);
}

__device__ inline int64_t first_item() {
    return int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ inline int64_t item_stride() {
    return int64_t(gridDim.x) * blockDim.x;
}

__device__ inline int lane_id() {
    return int(threadIdx.x % WARP);
}

__device__ inline bool is_set(const int *flag) {
    return *static_cast<const volatile int *>(flag);
}

/* Whether the call has failed, as a whole block sees it. Once set it stays so, and so a kernel that
 * sees it clear may trust what earlier ones wrote. */
__device__ inline bool is_abandoned(const int *flag) {
    return __syncthreads_or(threadIdx.x == 0 && is_set(flag));
}

template <class T>
__device__ T warp_max(T value) {
    for (int apart = WARP / 2; apart > 0; apart /= 2)
        value = max(value, __shfl_xor_sync(ALL_LANES, value, apart));
    return value;
}

/* The sum over aligned groups of `width` lanes, in each of them. */
template <class T>
__device__ T lanes_sum(T value, int width = WARP, unsigned lanes = ALL_LANES) {
    for (int apart = width / 2; apart > 0; apart /= 2)
        value += __shfl_xor_sync(lanes, value, apart);
    return value;
}

/* How many of the lanes in `mask` come before this one. */
__device__ inline int lanes_before(unsigned mask) {
    return __popc(mask & ((1U << lane_id()) - 1));
}

/* Gives each lane where `keeps` holds its own place in a list of `*length` items, with one atomic a
 * warp. All lanes call it. */
__device__ inline int append_place(int *length, bool keeps) {
    const unsigned keepers = __ballot_sync(ALL_LANES, keeps);
    int first = 0;
    if (lane_id() == 0 && keepers) first = atomicAdd(length, __popc(keepers));
    return __shfl_sync(ALL_LANES, first, 0) + lanes_before(keepers);
}

/* GPU memory that is freed with the current scope. */
template <class T>
nf_status allocate(nf_context *context, int64_t count, const char *what, T **data) {
    return nf_alloc(context, NF_CUDA, count, sizeof(T), what, data);
}

/* A copy on the GPU of `count` items on the host. */
template <class T>
nf_status upload(nf_context *context, const T *items, int64_t count, const char *what, T **copied) {
    NF_TRY(allocate(context, count, what, copied));
    return copy(context, NF_CUDA, *copied, NF_CPU, items, count * int64_t(sizeof(T)));
}

template <class T>
nf_status download(nf_context *context, T *to, const T *from, int64_t count) {
    return count == 0 ? NF_OK
                      : copy(context, NF_CPU, to, NF_CUDA, from, count * int64_t(sizeof(T)));
}

template <class T>
nf_status allocate_zeros(nf_context *context, int64_t count, const char *what, T **data) {
    NF_TRY(allocate(context, count, what, data));
    return check(context, cudaMemsetAsync(*data, 0, size_t(count) * sizeof(T), stream_of(context)));
}

class scope {
  public:
    explicit scope(nf_context *context) : context_(context), mark_(nf_scope_open(context)) {}
    scope(const scope &) = delete;
    ~scope() {
        nf_scope_close(context_, mark_);
    }

  private:
    nf_context *context_;
    nf_scope mark_;
};

/* Calls `work` with a value of the working type. */
template <class Work>
auto with_real(nf_dtype dtype, Work work) {
    return dtype == NF_FLOAT32 ? work(float{}) : work(double{});
}

/* Each job's table of ops, defined in its folder. */
const nf_series_ops *series_ops();
const nf_topk_ops *topk_ops();
const nf_minima_ops *minima_ops();
const nf_pair_ops *pair_ops();
const nf_sample_ops *sample_ops();
const nf_windows_ops *windows_ops();
const nf_kmeans_ops *kmeans_ops();
const nf_paths_ops *paths_ops();
const nf_linalg_ops *linalg_ops();
const nf_barycenter_ops *barycenter_ops();
const nf_join_ops *join_ops();
const nf_barcode_ops *barcode_ops();
const nf_mp_ops *matrix_profile_ops();
const nf_soft_dtw_ops *soft_dtw_ops();
const nf_silhouette_ops *silhouette_ops();

} // namespace nf

#endif
