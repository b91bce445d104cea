#include "io/scan.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/array.h"
#include "io/scan_short.h"

/* A number as whole digits times a power of ten. */
typedef struct decimal_number {
    const char *digits, *digits_end; /* with the point among them */
    uint64_t whole;                  /* wraps beyond 19 digits */
    int64_t count, exponent;
    bool negative;
} decimal_number;

static const char *take_digits(const char *at, const char *end, decimal_number *number) {
    for (; at < end && nf_is_digit(*at); at++, number->count++)
        number->whole = 10 * number->whole + (uint64_t)(*at - '0');
    return at;
}

static const char *take_exponent(const char *at, const char *end, decimal_number *number) {
    if (at == end || (*at != 'e' && *at != 'E')) return at;
    const char *digit = at + 1;
    const bool negative = digit < end && *digit == '-';
    if (digit < end && (*digit == '-' || *digit == '+')) digit++;
    if (digit == end || !nf_is_digit(*digit)) return at;
    int64_t size = 0;
    for (; digit < end && nf_is_digit(*digit); digit++)
        size = nf_min(10 * size + (*digit - '0'), INT32_MAX);
    number->exponent += negative ? -size : size;
    return digit;
}

static bool convert_exactly(const decimal_number *number, nf_dtype dtype, double *size) {
    return number->count <= 19 && number->whole >> 53 == 0 && number->exponent >= -22 &&
           number->exponent <= 22 && nf_scale_exactly(number->whole, number->exponent, dtype, size);
}

/* Up to 19 digits and 27 places, as when every digit of a double is written. The quotient has 62
 * bits or more, and its last also tells of a remainder, so it rounds as the number does. */
static bool convert_by_division(const decimal_number *number, nf_dtype dtype, double *size) {
    enum { MOST_PLACES = 27, SHIFT = 62 };
    int64_t count = number->count;
    for (const char *at = number->digits; count > 19 && (*at == '0' || !nf_is_digit(*at)); at++)
        count -= *at == '0';
    const int64_t places = -number->exponent;
    if (count > 19 || number->whole == 0 || places < 0 || places > MOST_PLACES) return false;
    uint64_t divisor = 1, square = 5;
    for (int64_t left = places; left > 0; left /= 2, square *= square)
        divisor *= left % 2 ? square : 1;
    const int above = __builtin_clzll(number->whole), below = __builtin_clzll(divisor);
    const __uint128_t dividend = (__uint128_t)(number->whole << above) << SHIFT;
    divisor <<= below;
    const int64_t quotient = (int64_t)(dividend / divisor);
    const int64_t marked = quotient | ((__uint128_t)quotient * divisor != dividend);
    *size = ldexp(dtype == NF_FLOAT32 ? (double)(float)marked : (double)marked,
                  below - above - SHIFT - (int)places);
    return true;
}

/* Written without a point, the number reads the same in every locale. */
static double convert_by_libc(const decimal_number *number, nf_dtype dtype) {
    enum { DIGITS_THAT_MATTER = 780 };
    char text[DIGITS_THAT_MATTER + 32] = "0";
    size_t length = 1;
    int64_t exponent = number->exponent;
    for (const char *at = number->digits; at < number->digits_end; at++) {
        if (!nf_is_digit(*at) || (length == 1 && *at == '0')) continue;
        if (length < DIGITS_THAT_MATTER) {
            text[length++] = *at;
            continue;
        }
        exponent++;
        if (*at != '0') text[length - 1] = '1'; /* still breaks a tie */
    }
    (void)snprintf(text + length, sizeof text - length, "e%lld", (long long)exponent);
    return dtype == NF_FLOAT32 ? strtof(text, NULL) : strtod(text, NULL);
}

const char *nf_scan_real(const char *at, const char *end, char decimal, nf_dtype dtype, void *to) {
    decimal_number number = {.negative = at < end && *at == '-'};
    number.digits = at + number.negative;
    at = take_digits(number.digits, end, &number);
    if (at < end && *at == decimal) {
        const char *fraction = at + 1;
        at = take_digits(fraction, end, &number);
        number.exponent = fraction - at;
    }
    if (number.count == 0) return NULL;
    number.digits_end = at;
    at = take_exponent(at, end, &number);
    double size;
    if (!convert_exactly(&number, dtype, &size) && !convert_by_division(&number, dtype, &size))
        size = convert_by_libc(&number, dtype);
    nf_set_real(to, dtype, 0, number.negative ? -size : size);
    return isfinite(size) ? at : NULL;
}
