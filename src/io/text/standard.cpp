// Numbers and dates, by the C++ standard library.
#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdlib>

#include "io/text/standard.h"

namespace {

// from_chars reports both ends of the range alike.
bool is_tiny(const char *at, const char *end) {
    const char *e = std::find_if(at, end, [](char c) { return c == 'e' || c == 'E'; });
    const char *first = std::find_if(at, e, [](char c) { return c != '0' && c != '.'; });
    double exponent = HUGE_VAL;
    if (e != end) std::from_chars(e + 1 + !nf_is_digit(e[1]), end, exponent);
    if (e != end && e[1] == '-') exponent = -exponent;
    return double(std::find(at, e, '.') - first) + (e == end ? 0 : exponent) < 0;
}

template <typename Real>
const char *scan(const char *at, const char *end, double *size) {
    Real value = 0;
    const auto [stop, error] = std::from_chars(at, end, value);
    *size = error == std::errc::result_out_of_range && !is_tiny(at, stop) ? HUGE_VAL : value;
    return error == std::errc::invalid_argument ? nullptr : stop;
}

} // namespace

const char *nf_scan_real(const char *at, const char *end, char decimal, nf_dtype dtype,
                         double *size) {
    if (at == end || !(nf_is_digit(*at) || *at == decimal)) return nullptr;
    if (decimal == '.') return (dtype == NF_FLOAT32 ? scan<float> : scan<double>)(at, end, size);
    char copy[128];
    char *to = copy;
    for (const char *from = at; from < end && to < std::end(copy) && *from != '.'; from++) {
        if (*from <= ' ' || *from == ';') break;
        *to++ = *from == decimal ? '.' : *from;
    }
    const char *stop = nf_scan_real(copy, to, '.', dtype, size);
    return stop ? at + (stop - copy) : nullptr;
}

nf_number_text nf_number_as_text(double value) {
    nf_number_text number = {};
    if (value == std::floor(value) && std::fabs(value) < 1e18)
        std::to_chars(number.text, std::end(number.text), int64_t(value));
    else
        std::to_chars(number.text, std::end(number.text), value);
    return number;
}

bool nf_count_days(int64_t year, int64_t month, int64_t day, int64_t *days) {
    const auto date = std::chrono::year(int(year)) / int(month) / int(day);
    *days = std::chrono::sys_days(date).time_since_epoch().count();
    return date.ok();
}
