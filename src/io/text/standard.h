/* What the readers take from the C++ standard library. None of it depends on the locale. */
#ifndef NF_IO_TEXT_STANDARD_H
#define NF_IO_TEXT_STANDARD_H

#include "core/base.h"

NF_BEGIN_C

/* Reads digits[.digits][e[+-]digits], with `decimal` as the point, and rounds once, to `dtype`. Too
 * large a number is infinite. Returns its end, or NULL if there is none. */
const char *nf_scan_real(const char *at, const char *end, char decimal, nf_dtype dtype,
                         double *size);

/* The fewest digits that read back; a whole number has no point. */
typedef struct nf_number_text {
    char text[32];
} nf_number_text;
nf_number_text nf_number_as_text(double value);
nf_number_text nf_whole_as_text(int64_t value);

/* Days since 1970. False if the calendar has no such day. */
bool nf_count_days(int64_t year, int64_t month, int64_t day, int64_t *days);

static inline bool nf_is_digit(char character) {
    return character >= '0' && character <= '9';
}

NF_END_C

#endif
