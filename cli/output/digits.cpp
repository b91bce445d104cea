/* Numbers as text, by std::to_chars. */
#include "output/digits.h"

#include <algorithm>
#include <charconv>
#include <cmath>

char *put_whole(char *to, int64_t value) {
    return std::to_chars(to, to + NUMBER_SIZE, value).ptr;
}

/* Respells d.ddde+XX: without an exponent from 1e-4 up to 1e16, and otherwise as 1.5e-7. */
static char *respell(char *first, char *end) {
    char *mark = end - (end[-4] == 'e' ? 4 : 5);
    int exponent = 0;
    std::from_chars(mark + (mark[1] == '+' ? 2 : 1), end, exponent);
    if (exponent < -4 || exponent >= 16) return put_whole(mark + 1, exponent);
    char *fraction = std::min(first + 2, mark);
    const int places = static_cast<int>(mark - fraction);
    if (exponent < 0) {
        char *digits = first + 1 - exponent;
        std::copy_backward(fraction, mark, digits + 1 + places);
        *digits = *first;
        std::fill(first, digits, '0');
        first[1] = '.';
        return digits + 1 + places;
    }
    char *point = std::copy_n(fraction, std::min(places, exponent), first + 1);
    if (places <= exponent) return std::fill_n(point, exponent - places, '0');
    *point = '.';
    return mark;
}

char *put_shortest(char *to, double value, int32_t dtype) {
    if (std::isnan(value)) return std::copy_n("nan", 3, to);
    const auto format = std::chars_format::scientific;
    char *end = dtype == NF_FLOAT32
                    ? std::to_chars(to, to + NUMBER_SIZE, static_cast<float>(value), format).ptr
                    : std::to_chars(to, to + NUMBER_SIZE, value, format).ptr;
    return end[-1] == 'f' ? end : respell(to + (*to == '-'), end); /* inf stays as it is */
}

number_text shortest_text(double value, int32_t dtype) {
    number_text number;
    *put_shortest(number.text, value, dtype) = '\0';
    return number;
}

char *put_six_places(char *to, float value) {
    constexpr int64_t million = 1000000;
    if (!(std::fabs(value) < 1e12F))
        return std::to_chars(to, to + NUMBER_SIZE, value, std::chars_format::fixed, 6).ptr;
    /* Whole numbers print three times as fast. The product is exact, so it rounds as printf does.
     */
    const int64_t millionths = std::llrint(std::fabs(static_cast<double>(value)) * million);
    if (std::signbit(value)) *to++ = '-';
    char *point = put_whole(to, millionths / million);
    char *end = put_whole(point, million + millionths % million);
    *point = '.';
    return end;
}
