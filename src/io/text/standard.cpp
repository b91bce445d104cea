// Numbers and dates, by the C++ standard library.
#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>

#include "io/text/standard.h"

namespace {

// from_chars gives no value out of range, and in libstdc++ 11 that includes the subnormal numbers.
[[gnu::noinline]] long double scan_wide(const char *at, const char *end) {
    long double wide = std::find(at, end, '-') < end ? 0 : HUGE_VALL;
    std::from_chars(at, end, wide);
    return wide;
}

template <typename Real>
const char *scan(const char *at, const char *end, double *size) {
    Real value = 0;
    const auto [stop, error] = std::from_chars(at, end, value);
    *size = value;
    if (error == std::errc()) [[likely]]
        return stop;
    if (error == std::errc::invalid_argument) return nullptr;
    *size = Real(scan_wide(at, stop));
    return stop;
}

[[gnu::noinline]] const char *scan_with_comma(const char *at, const char *end, nf_dtype dtype,
                                              double *size) {
    char copy[128], *to = std::copy_n(at, std::min(end - at, std::ssize(copy)), copy);
    char *mark = std::find_if_not(copy, to, nf_is_digit);
    if (mark < to && (*mark == ',' || *mark == '.')) *mark = *mark == ',' ? '.' : ' ';
    const char *stop = nf_scan_real(copy, to, '.', dtype, size);
    return stop ? at + (stop - copy) : nullptr;
}

} // namespace

const char *nf_scan_real(const char *at, const char *end, char decimal, nf_dtype dtype,
                         double *size) {
    if (at == end || !(nf_is_digit(*at) || *at == decimal)) return nullptr;
    if (decimal != '.') return scan_with_comma(at, end, dtype, size);
    return dtype == NF_FLOAT32 ? scan<float>(at, end, size) : scan<double>(at, end, size);
}

nf_number_text nf_whole_as_text(int64_t value) {
    nf_number_text number = {};
    std::to_chars(number.text, std::end(number.text), value);
    return number;
}

nf_number_text nf_number_as_text(double value) {
    if (value == std::floor(value) && std::fabs(value) < 1e18)
        return nf_whole_as_text(int64_t(value));
    nf_number_text number = {};
    std::to_chars(number.text, std::end(number.text), value);
    return number;
}

bool nf_count_days(int64_t year, int64_t month, int64_t day, int64_t *days) {
    const auto date = std::chrono::year(int(year)) / int(month) / int(day);
    *days = std::chrono::sys_days(date).time_since_epoch().count();
    return date.ok();
}
