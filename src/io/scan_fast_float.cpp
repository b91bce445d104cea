// Uses nothing of the C++ runtime, so the library still links as C.
#include <cmath>
#include <fast_float/fast_float.h>

#include "io/scan.h"

namespace {

template <typename Real>
__attribute__((flatten)) const char *scan(const char *at, const char *end, char decimal, Real *to) {
    const fast_float::parse_options options{fast_float::chars_format::general, decimal};
    // Signs come at random in real data, so they are taken without a branch.
    static const Real signs[] = {1, -1};
    const bool negative = at < end && *at == '-';
    at += negative;
    if (at == end || *at == '-') return nullptr;
    Real size = 0;
    const auto outcome = fast_float::from_chars_advanced(at, end, size, options);
    *to = signs[negative] * size;
    return outcome.ec != std::errc::invalid_argument && std::isfinite(size) ? outcome.ptr : nullptr;
}

} // namespace

const char *nf_scan_real(const char *at, const char *end, char decimal, nf_dtype dtype, void *to) {
    return dtype == NF_FLOAT32 ? scan(at, end, decimal, static_cast<float *>(to))
                               : scan(at, end, decimal, static_cast<double *>(to));
}
