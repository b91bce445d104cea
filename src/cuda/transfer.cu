/* Copies and fills. */
#include <string.h>

#include "cuda/gpu.cuh"

namespace nf {
namespace {

/* The driver moves ordinary memory at a fifth of the link's speed, through one thread. Large
 * copies go through two pinned buffers: the team works on one while the other is on the link. */
constexpr int64_t STAGE_BYTES = 16 << 20;
constexpr int64_t LEAST_STAGED_BYTES = 4 << 20;

bool has_staging(nf_gpu *gpu) {
    if (!gpu->staging && cudaMallocHost(&gpu->staging, 2 * STAGE_BYTES) != cudaSuccess) {
        (void)cudaGetLastError();
        gpu->staging = nullptr;
    }
    return gpu->staging;
}

/* One piece of a staged copy. */
struct piece {
    int64_t at, bytes;
    char *stage;
    cudaEvent_t stage_free;

    piece(const nf_gpu *gpu, int64_t index, int64_t total)
        : at(index * STAGE_BYTES), bytes(nf_min(STAGE_BYTES, total - at)),
          stage(gpu->staging + index % 2 * STAGE_BYTES), stage_free(gpu->staging_free[index % 2]) {}

    nf_status queue(nf_context *context, void *to, const void *from, cudaMemcpyKind kind) const {
        NF_TRY(check(context, cudaMemcpyAsync(to, from, size_t(bytes), kind, stream_of(context))));
        return check(context, cudaEventRecord(stage_free, stream_of(context)));
    }

    nf_status copy_on_host(nf_context *context, void *to, const void *from) const {
        NF_TRY(check(context, cudaEventSynchronize(stage_free)));
        return nf_copy(context, NF_CPU, to, NF_CPU, from, bytes);
    }
};

nf_status upload_staged(nf_context *context, char *to, const char *from, int64_t bytes) {
    for (int64_t index = 0; index < nf_ceil_div(bytes, STAGE_BYTES); index++) {
        const piece next(context->gpu, index, bytes);
        NF_TRY(next.copy_on_host(context, next.stage, from + next.at));
        NF_TRY(next.queue(context, to + next.at, next.stage, cudaMemcpyHostToDevice));
    }
    return NF_OK;
}

nf_status download_staged(nf_context *context, char *to, const char *from, int64_t bytes) {
    const int64_t pieces = nf_ceil_div(bytes, STAGE_BYTES);
    for (int64_t index = 0; index <= pieces; index++) {
        if (index < pieces) {
            const piece next(context->gpu, index, bytes);
            NF_TRY(next.queue(context, next.stage, from + next.at, cudaMemcpyDeviceToHost));
        }
        if (index > 0) {
            const piece arrived(context->gpu, index - 1, bytes);
            NF_TRY(arrived.copy_on_host(context, to + arrived.at, arrived.stage));
        }
    }
    return NF_OK;
}

/* A copy to pinned memory can be queued behind the work, so the host waits once. */
nf_status download_small(nf_context *context, void *to, const void *from, size_t bytes) {
    char *mailbox = context->gpu->mailbox;
    NF_TRY(check(context, cudaMemcpyAsync(mailbox, from, bytes, cudaMemcpyDeviceToHost,
                                          stream_of(context))));
    NF_TRY(wait(context));
    memcpy(to, mailbox, bytes);
    return NF_OK;
}

template <class Word>
__global__ void fill_words(Word *to, int64_t count, Word word) {
    for (int64_t at = first_item(); at < count; at += item_stride()) to[at] = word;
}

template <class Word>
nf_status fill_with(nf_context *context, void *to, int64_t count, const void *item) {
    Word word;
    memcpy(&word, item, sizeof word);
    return launch_items(context, fill_words<Word>, count, static_cast<Word *>(to), count, word);
}

} // namespace

nf_status copy(nf_context *context, nf_device to_device, void *to, nf_device from_device,
               const void *from, int64_t bytes) {
    if (to_device == NF_CPU && from_device == NF_CUDA && bytes <= MAILBOX_BYTES)
        return download_small(context, to, from, size_t(bytes));
    if (to_device == NF_CPU) NF_TRY(wait(context));
    if (to_device != from_device && bytes >= LEAST_STAGED_BYTES && has_staging(context->gpu))
        return (to_device == NF_CUDA ? upload_staged : download_staged)(
            context, static_cast<char *>(to), static_cast<const char *>(from), bytes);
    NF_TRY(check(context,
                 cudaMemcpyAsync(to, from, size_t(bytes), cudaMemcpyDefault, stream_of(context))));
    return to_device == NF_CPU ? check(context, cudaStreamSynchronize(stream_of(context))) : NF_OK;
}

nf_status fill(nf_context *context, void *to, int64_t count, const void *item, size_t size) {
    return size == 4 ? fill_with<uint32_t>(context, to, count, item)
                     : fill_with<uint64_t>(context, to, count, item);
}

} // namespace nf
