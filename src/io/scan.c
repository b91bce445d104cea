#include "io/scan.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/array.h"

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

/* One operation on exact operands is correctly rounded (Clinger, 1990). Rounding that again to
 * float is right too, unless it lies exactly between two floats. */
static bool convert_exactly(const decimal_number *number, nf_dtype dtype, double *size) {
    static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    const uint64_t half_a_float = 1U << 28;
    if (number->count > 19 || number->whole >> 53 || number->exponent < -22 ||
        number->exponent > 22)
        return false;
    const double whole = (double)(int64_t)number->whole;
    *size = number->exponent < 0 ? whole / tens[-number->exponent] : whole * tens[number->exponent];
    uint64_t bits;
    memcpy(&bits, size, sizeof bits);
    return dtype == NF_FLOAT64 || bits % (2 * half_a_float) != half_a_float;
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
    if (!convert_exactly(&number, dtype, &size)) size = convert_by_libc(&number, dtype);
    nf_set_real(to, dtype, 0, number.negative ? -size : size);
    return isfinite(size) ? at : NULL;
}
