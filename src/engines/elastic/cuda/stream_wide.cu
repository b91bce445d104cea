/* The streaming kernel's plain float32 variants with 33 to 64 columns a lane. With these, series of
 * up to 1,024 samples nearly fill a group whose size divides the warp. The driver loads a file's
 * kernels together, so they stand apart from those that small jobs use. */
#include <utility>

#include "engines/elastic/cuda/stream_kernel.cuh"

namespace nf {
namespace {

/* 34 columns compile badly, and 35 serve as well. */
template <bool ABSOLUTE, int... MORE>
stream_variants variants(std::integer_sequence<int, MORE...>) {
    using R = cell_rule<float, ABSOLUTE, false>;
    static const stream_variant all[] = {groups<R, 33>(), groups<R, 35 + MORE>()...};
    return {all, all + NF_COUNT_OF(all)};
}

} // namespace

stream_variants wide_stream_variants(bool absolute) {
    constexpr auto up_to_64 = std::make_integer_sequence<int, 64 - 35 + 1>();
    return absolute ? variants<true>(up_to_64) : variants<false>(up_to_64);
}

} // namespace nf
