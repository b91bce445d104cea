/* Plain decimal numbers, correctly rounded, whatever the locale. The build takes these from
 * scan_fast_float.cpp where fast_float is installed, and otherwise from scan.c. */
#ifndef NF_IO_SCAN_H
#define NF_IO_SCAN_H

#include "core/base.h"

NF_BEGIN_C

/* Reads [-]digits[.digits][e[+-]digits] at `at`, with `decimal` as the point, into the float or
 * double at `to`. Returns its end, or NULL if there is none or it is too large for `dtype`. */
const char *nf_scan_real(const char *at, const char *end, char decimal, nf_dtype dtype, void *to);

static inline bool nf_is_digit(char character) {
    return character >= '0' && character <= '9';
}

NF_END_C

#endif
