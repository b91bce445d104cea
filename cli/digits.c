#include "digits.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 wide;

/* digits x 10^exponent */
typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

enum { MOST_DIGITS = 20 };

/* Writes backwards from `end`, and returns the start. */
static char *spell(char *end, uint64_t value) {
    for (; value >= 100; value /= 100) {
        const unsigned pair = (unsigned)(value % 100);
        *--end = (char)('0' + pair % 10);
        *--end = (char)('0' + pair / 10);
    }
    *--end = (char)('0' + value % 10);
    if (value >= 10) *--end = (char)('0' + value / 10);
    return end;
}

char *put_whole(char *to, int64_t value) {
    char text[MOST_DIGITS];
    if (value < 0) *to++ = '-';
    const char *first = spell(text + sizeof text, value < 0 ? -(uint64_t)value : (uint64_t)value);
    return mempcpy(to, first, (size_t)(text + sizeof text - first));
}

static wide power_of_five(int exponent) {
    static const uint64_t by_one[] = {1, 5, 25, 125, 625, 3125, 15625, 78125};
    static const uint64_t by_eight[] = {1, 390625, 152587890625, 59604644775390625};
    return (wide)by_one[exponent % 8] * by_eight[exponent / 8];
}

/* Scales the interval that rounds to `value` by a power of ten, exactly, and drops digits for as
 * long as it holds a whole number. 128 bits do for about 1e-14 to 1e16; otherwise it gives up. */
static bool shorten_exactly(double value, int precision, decimal *shortest) {
    enum { LARGEST_SCALE = 31 };
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t leading = 1ULL << (precision - 1);
    const uint64_t significand = leading | (bits << 12 >> (65 - precision));
    const int twos = (int)(bits >> 52) - 1023 - (precision - 1) - 2; /* of a quarter step */
    const int tens = twos >= 0 ? 0 : -twos * 78913 / (1 << 18) + 1;  /* log10(2) */
    if (tens > LARGEST_SCALE || twos > 60 - precision) return false;

    const int shift = twos >= 0 ? 0 : -twos - tens;
    const wide quarter = twos >= 0 ? (wide)1 << twos : power_of_five(tens);
    const wide middle = quarter * 4 * significand, open = significand & 1;
    const wide lowest = middle - (significand == leading ? quarter : 2 * quarter) + open;
    uint64_t low = (uint64_t)((lowest - 1) >> shift) + 1;
    uint64_t high = (uint64_t)((middle + 2 * quarter - open) >> shift);
    uint64_t digits = (uint64_t)(middle >> shift), unit = 1;
    int dropped = 0;
    for (; high / 10 >= (low + 9) / 10; dropped++) {
        low = (low + 9) / 10;
        high /= 10;
        digits /= 10;
        unit *= 10;
    }
    const wide step = (wide)unit << shift, twice_rest = 2 * (middle - digits * step);
    digits += twice_rest > step || (twice_rest == step && digits % 2 == 1);
    *shortest = (decimal){digits < low ? low : digits > high ? high : digits, dropped - tens};
    return true;
}

static bool reads_back(decimal number, double value, int32_t dtype) {
    char text[NUMBER_SIZE];
    (void)snprintf(text, sizeof text, "%llue%d", (unsigned long long)number.digits,
                   number.exponent);
    return (dtype == NF_FLOAT32 ? strtof(text, NULL) : strtod(text, NULL)) == value;
}

static decimal shorten_by_trial(double value, int32_t dtype) {
    for (int places = 0;; places++) {
        char text[NUMBER_SIZE];
        (void)snprintf(text, sizeof text, "%.*e", places, value);
        decimal number = {0, 0};
        const char *at = text;
        for (; *at != 'e'; at++)
            if (*at != '.') number.digits = 10 * number.digits + (uint64_t)(*at - '0');
        number.exponent = (int)strtol(at + 1, NULL, 10) - places;
        if (reads_back(number, value, dtype)) return number;
        number.digits++; /* a power of two has more room above it than below */
        if (reads_back(number, value, dtype)) return number;
    }
}

static char *put_zeros(char *to, int count) {
    return (char *)memset(to, '0', (size_t)count) + count;
}

static char *put_decimal(char *to, decimal number) {
    char text[MOST_DIGITS];
    const char *digits = spell(text + sizeof text, number.digits);
    const int count = (int)(text + sizeof text - digits), point = count + number.exponent;
    if (point > 16 || point < -3) {
        *to++ = digits[0];
        if (count > 1) to = mempcpy(stpcpy(to, "."), digits + 1, (size_t)count - 1);
        return put_whole(stpcpy(to, "e"), point - 1);
    }
    if (point <= 0) return mempcpy(put_zeros(stpcpy(to, "0."), -point), digits, (size_t)count);
    if (point >= count) return put_zeros(mempcpy(to, digits, (size_t)count), point - count);
    to = mempcpy(to, digits, (size_t)point);
    *to++ = '.';
    return mempcpy(to, digits + point, (size_t)(count - point));
}

char *put_shortest(char *to, double value, int32_t dtype) {
    if (isnan(value)) return stpcpy(to, "nan");
    if (signbit(value)) *to++ = '-';
    value = fabs(value);
    if (value == 0 || isinf(value)) return stpcpy(to, value == 0 ? "0" : "inf");
    decimal number;
    if (!shorten_exactly(value, dtype == NF_FLOAT32 ? 24 : 53, &number))
        number = shorten_by_trial(value, dtype);
    return put_decimal(to, number);
}

number_text shortest_text(double value, int32_t dtype) {
    number_text number;
    *put_shortest(number.text, value, dtype) = '\0';
    return number;
}

char *put_six_places(char *to, float value) {
    const uint64_t million = 1000000;
    if (!(fabsf(value) < 1e12F)) return to + snprintf(to, NUMBER_SIZE, "%f", (double)value);
    if (signbit(value)) *to++ = '-';
    /* The product is exact, so this rounds once, to even, as printf does. */
    const uint64_t millionths = (uint64_t)llrint(fabs((double)value) * (double)million);
    to = put_whole(to, (int64_t)(millionths / million));
    *spell(to + 7, million + millionths % million) = '.';
    return to + 7;
}
