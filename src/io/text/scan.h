/* The inner loop of reading numbers. Those that fill most files have up to 8 digits before the
 * mark, 19 in all, and at most a small exponent; here eight digits are read at once, without a
 * branch on their count. Any other goes to std::from_chars, which takes half as long again. */
#ifndef NF_IO_TEXT_SCAN_H
#define NF_IO_TEXT_SCAN_H

#include <float.h>

#include "core/array.h"
#include "io/text/standard.h"

/* Appends the digits at `at`, at most 8, to `*whole`, and returns how many they are. */
static inline int nf_take_digits(const char *at, uint64_t *whole) {
    static const uint32_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    uint64_t word;
    memcpy(&word, at, sizeof word);
    word ^= 0x3030303030303030; /* the digits become 0 to 9 */
    /* The lowest bit that is set lies in the first byte that is no digit. */
    const uint64_t others = ((word + 0x7676767676767676) | word) & 0x8080808080808080;
    const int count = others ? __builtin_ctzll(others) / 8 : 8;
    /* In two halves, since a shift by 64 is undefined. Then pairs, fours and eights are joined. */
    word = word << (32 - 4 * count) << (32 - 4 * count);
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
    *whole = *whole * tens[count] + (uint32_t)(word * 10000 + (word >> 32));
    return count;
}

enum { NF_MOST_PLACES = 27 }; /* 10 to this power is exact in 64 bits */

/* One division of exact operands is correctly rounded (Clinger, 1990). Rounding the quotient again,
 * to a narrower type, is right too unless it lies exactly between two numbers of that type. */
static inline bool nf_divide_exactly(uint64_t whole, int places, nf_dtype dtype, double *size) {
    enum { HALF_A_DOUBLE = 1 << 10, HALF_A_FLOAT = 1 << 28 };
    static const double tens[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    static const long double long_tens[NF_MOST_PLACES + 1] = {
        1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,
        1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L,
        1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
    uint64_t bits;
    if (places < 15 && whole >> 53 == 0) {
        *size = (double)(int64_t)whole / tens[places];
    } else {
        const long double quotient = (long double)(int64_t)whole / long_tens[places];
        memcpy(&bits, &quotient, sizeof bits);
        if (LDBL_MANT_DIG != 64 || whole >> 63 || bits % (2 * HALF_A_DOUBLE) == HALF_A_DOUBLE)
            return false;
        *size = (double)quotient;
    }
    memcpy(&bits, size, sizeof bits);
    return dtype == NF_FLOAT64 || bits % (2 * HALF_A_FLOAT) != HALF_A_FLOAT;
}

/* As nf_scan_real, but NULL for any number that is not short. */
static inline const char *nf_scan_short(const char *at, const char *end, char decimal,
                                        nf_dtype dtype, double *size) {
    enum { LOOK_AHEAD = 40, MOST_DIGITS = LDBL_MANT_DIG == 64 ? 19 : 15 };
    if (end - at < LOOK_AHEAD || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__) return NULL;
    uint64_t whole = 0;
    int before = 1, after = 0;
    /* Here a branch does pay: it lets the next number start before this one is done. */
    if (nf_is_digit(at[0]) && !nf_is_digit(at[1]))
        whole = (uint64_t)(at[0] - '0');
    else
        before = nf_take_digits(at, &whole);
    at += before;
    if (*at == decimal) {
        after = nf_take_digits(++at, &whole);
        if (after == 8) after += nf_take_digits(at + 8, &whole);
        if (after >= 15) after += nf_take_digits(at + after, &whole);
        at += after;
    }
    if (before == 0 || (unsigned)after >= MOST_DIGITS || before + after > MOST_DIGITS) return NULL;
    if ((*at | ' ') == 'e') { /* as printf writes it */
        if ((at[1] != '+') & (at[1] != '-') || !nf_is_digit(at[2]) || !nf_is_digit(at[3]))
            return NULL;
        after +=
            (at[1] - ',') * (10 * (at[2] - '0') + at[3] - '0'); /* ',' lies between the signs */
        at += 4;
        if ((unsigned)after > NF_MOST_PLACES) return NULL;
    }
    return !nf_is_digit(*at) && nf_divide_exactly(whole, after, dtype, size) ? at : NULL;
}

/* Reads a plain, finite number, with any minus sign, into the float or double at `to`. Returns its
 * end, or NULL. */
static inline const char *nf_scan_number(const char *at, const char *end, char decimal,
                                         nf_dtype dtype, void *to) {
    static const double signs[] = {1, -1}; /* they come at random, so they get no branch */
    const bool negative = at < end && *at == '-';
    double size = 0, any;
    const char *stop = nf_scan_short(at + negative, end, decimal, dtype, &size);
    if (!stop) {
        stop = nf_scan_real(at + negative, end, decimal, dtype, &any);
        if (!stop || isinf(any)) return NULL;
        size = any;
    }
    nf_set_real(to, dtype, 0, signs[negative] * size);
    return stop;
}

#endif
