/* The streaming kernel's variants in float32: rule, columns a lane, and channels. */
#include "engines/elastic/cuda/stream_kernel.cuh"

namespace nf {
namespace {

template <bool ABSOLUTE>
stream_variants variants() {
    using R = cell_rule<float, ABSOLUTE, false>;
    using P = cell_rule<float, ABSOLUTE, true>;
    // clang-format off
    static const stream_variant all[] = {
        groups<R, 4>(), groups<R, 8>(), groups<R, 12>(), groups<R, 16>(), groups<R, 20>(),
        groups<R, 23>(), groups<R, 26>(), groups<R, 29>(), groups<R, 32>(),
        groups<P, 8>(), groups<P, 18>(), groups<P, 24>(), groups<P, 32>(),
        strips<R, 8>(), strips<R, 22>(), strips<R, 27>(), strips<R, 32>(), strips<P, 24>(),
        banded_strips<R, 16>(), banded_strips<P, 8>(),
        groups<P, 16, 2>(), banded_strips<P, 8, 2>(),
        groups<P, 16, 3>(), banded_strips<P, 8, 3>(),
        groups<P, 12, 4>(), banded_strips<P, 8, 4>(),
        groups<P, 10, 6>(), banded_strips<P, 4, 6>(),
        groups<P, 8, 8>(), banded_strips<P, 4, 8>(),
        groups<P, 4, 12>(), banded_strips<P, 4, 12>(),
        groups<P, 4, 16>(), banded_strips<P, 4, 16>(),
        groups<P, 3, 24>(), banded_strips<P, 3, 24>(),
        groups<P, 2, 32>(), banded_strips<P, 2, 32>(),
        groups<P, 1, 64>(), banded_strips<P, 1, 64>(),
        groups<P, 1, 0>(), banded_strips<P, 1, 0>(),
    };
    // clang-format on
    return {all, all + NF_COUNT_OF(all)};
}

} // namespace

stream_variants stream_variants_of(float, bool absolute) {
    return absolute ? variants<true>() : variants<false>();
}

} // namespace nf
