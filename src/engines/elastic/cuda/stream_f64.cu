/* The streaming kernel's variants in float64: rule, columns a lane, and channels. */
#include "engines/elastic/cuda/stream_kernel.cuh"

namespace nf {
namespace {

template <bool ABSOLUTE>
stream_variants variants() {
    using R = cell_rule<double, ABSOLUTE, false>;
    using P = cell_rule<double, ABSOLUTE, true>;
    // clang-format off
    static const stream_variant all[] = {
        groups<R, 4>(), groups<R, 8>(), groups<R, 13>(), groups<R, 16>(), groups<R, 19>(),
        groups<R, 23>(),
        groups<P, 8>(), groups<P, 16>(),
        strips<R, 4>(), strips<R, 16>(),
        banded_strips<P, 8>(),
        groups<P, 8, 2>(), banded_strips<P, 4, 2>(),
        groups<P, 8, 3>(), banded_strips<P, 4, 3>(),
        groups<P, 8, 4>(), banded_strips<P, 4, 4>(),
        groups<P, 4, 6>(), banded_strips<P, 4, 6>(),
        groups<P, 4, 8>(), banded_strips<P, 4, 8>(),
        groups<P, 2, 12>(), banded_strips<P, 2, 12>(),
        groups<P, 2, 20>(), banded_strips<P, 2, 20>(),
        groups<P, 1, 32>(), banded_strips<P, 1, 32>(),
        groups<P, 1, 0>(), banded_strips<P, 1, 0>(),
    };
    // clang-format on
    return {all, all + NF_COUNT_OF(all)};
}

} // namespace

stream_variants stream_variants_of(double, bool absolute) {
    return absolute ? variants<true>() : variants<false>();
}

} // namespace nf
