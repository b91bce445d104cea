#include "data/extent.cuh"

#include <type_traits>

namespace nf {
namespace {

/* Sizes order as their bits, with NaN last. Less 1, the bits of 0 come after all others. */
struct size_bits {
    unsigned long long most, inverted_least;
};

template <class T, class Bits>
__global__ void scan_values(const Bits *values, int64_t count, size_bits *found) {
    Bits most = 0, below_least = ~Bits(0);
#pragma unroll 8
    for (int64_t at = first_item(); at < count; at += item_stride()) {
        const Bits size = values[at] << 1 >> 1;
        most = max(most, size);
        below_least = min(below_least, size - 1);
    }
    most = warp_max(most);
    const Bits least = ~warp_max(~below_least) + 1;
    if (lane_id() > 0) return;
    const auto widened = [](Bits bits) {
        T size;
        memcpy(&size, &bits, sizeof size);
        return (unsigned long long)__double_as_longlong(isnan(size) ? INFINITY : size);
    };
    if (widened(most) > found->most) atomicMax(&found->most, widened(most));
    if (least != 0 && ~widened(least) > found->inverted_least)
        atomicMax(&found->inverted_least, ~widened(least));
}

} // namespace

nf_status widen_extent(nf_context *context, const void *values, nf_dtype dtype, int64_t count,
                       nf_extent *extent) {
    const scope held(context);
    size_bits *on_gpu, found;
    NF_TRY(allocate_zeros(context, 1, "checking the values", &on_gpu));
    NF_TRY(with_real(dtype, [&](auto real) {
        using Bits = std::conditional_t<sizeof real == 4, unsigned, unsigned long long>;
        return launch_items(context, scan_values<decltype(real), Bits>, count,
                            static_cast<const Bits *>(values), count, on_gpu);
    }));
    NF_TRY(download(context, &found, on_gpu, 1));
    const unsigned long long least_bits = ~found.inverted_least;
    double most, least; /* the second is NaN if all are 0, and fmin passes over that */
    memcpy(&most, &found.most, sizeof most);
    memcpy(&least, &least_bits, sizeof least);
    *extent = {fmin(extent->least, least), fmax(extent->most, most)};
    return NF_OK;
}

} // namespace nf
