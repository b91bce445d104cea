#include "data/extent.cuh"

#include <type_traits>

namespace nf {
namespace {

template <class T>
struct sizes {
    T least, most; /* the first is 0 if all are */
};

/* Sizes order as their bits, with NaN last. Less 1, the bits of 0 come after all others. A block
 * writes straight to the host, which spares a small call a buffer, its clearing and a copy. */
template <class Bits>
__global__ void scan_values(const Bits *values, int64_t count, sizes<Bits> *of_blocks) {
    constexpr int WARPS = ITEM_THREADS / WARP;
    __shared__ sizes<Bits> of_warps[WARPS];
    Bits most = 0, below_least = ~Bits(0);
#pragma unroll 8
    for (int64_t at = first_item(); at < count; at += item_stride()) {
        const Bits size = values[at] << 1 >> 1;
        most = max(most, size);
        below_least = min(below_least, size - 1);
    }
    const sizes<Bits> of_warp = {warp_max(~below_least), warp_max(most)};
    if (lane_id() == 0) of_warps[threadIdx.x / WARP] = of_warp;
    __syncthreads();
    const sizes<Bits> other = of_warps[lane_id() % WARPS];
    const sizes<Bits> all = {~warp_max(other.least) + 1, warp_max(other.most)};
    if (threadIdx.x == 0) of_blocks[blockIdx.x] = all;
}

} // namespace

nf_status widen_extent(nf_context *context, const void *values, nf_dtype dtype, int64_t count,
                       nf_extent *extent) {
    return with_real(dtype, [&](auto real) {
        using T = decltype(real);
        using Bits = std::conditional_t<sizeof real == 4, unsigned, unsigned long long>;
        char *mailbox = context->gpu->mailbox;
        const unsigned blocks = item_blocks(context, count / 8);
        NF_TRY(launch(context, scan_values<Bits>, blocks, ITEM_THREADS,
                      static_cast<const Bits *>(values), count,
                      reinterpret_cast<sizes<Bits> *>(mailbox)));
        NF_TRY(wait(context));
        for (unsigned at = 0; at < blocks; at++) {
            sizes<T> found;
            memcpy(&found, mailbox + at * sizeof found, sizeof found);
            if (found.least > 0 && found.least < extent->least) extent->least = found.least;
            if (!(found.most <= extent->most))
                extent->most = isnan(found.most) ? INFINITY : found.most;
        }
        return NF_OK;
    });
}

} // namespace nf
