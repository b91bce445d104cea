/* What a cell means: numbers as people write them, missing marks, labels and times. */
#ifndef NF_IO_TEXT_VALUES_H
#define NF_IO_TEXT_VALUES_H

#include "io/text/cells.h"
#include "io/text/standard.h"

typedef struct nf_notation {
    char decimal;
    bool certain;        /* only then may the other mark group thousands */
    const char *missing; /* the option missing_values */
} nf_notation;

static const nf_notation NF_POINT_NOTATION = {.decimal = '.'};

typedef enum nf_cell_kind { NF_CELL_NUMBER, NF_CELL_MISSING, NF_CELL_WORD } nf_cell_kind;

/* What a column holds in its first rows. */
typedef enum nf_column_kind {
    NF_COLUMN_NUMBERS,
    NF_COLUMN_CODES, /* so few different words that they may stand for missing numbers */
    NF_COLUMN_WORDS,
    NF_COLUMN_TIMES,
    NF_COLUMN_EMPTY
} nf_column_kind;

static inline bool nf_holds_words(nf_column_kind kind) {
    return kind == NF_COLUMN_WORDS || kind == NF_COLUMN_CODES;
}

static inline int64_t nf_count_digits(const char *at, const char *end) {
    const char *digit = at;
    while (digit < end && nf_is_digit(*digit)) digit++;
    return digit - at;
}

/* Rounds once, to `dtype`. A missing cell gives NaN, and a number too large infinity. */
nf_cell_kind nf_read_cell(nf_cell cell, nf_notation notation, nf_dtype dtype, double *value);
nf_cell_kind nf_kind_of_cell(nf_cell cell, nf_notation notation);

/* Takes the first item off a list with commas. False once the list is NULL. */
bool nf_take_item(const char **list, nf_cell *item);

/* Makes NaN of the numbers that `missing` lists, and tells whether there were any. It serves values
 * that did not come through nf_read_cell. */
bool nf_blank_missing(const char *missing, void *values, nf_dtype dtype, int64_t count);

/* Whether a word is a number with a sign or unit round it, such as $5, 12% or (3.5). */
bool nf_resembles_number(nf_cell cell);

/* Adds a label. 1.0 and 1.0e+00 become 1, so that the labels of two files compare. */
nf_status nf_texts_add_label(nf_context *context, nf_texts *texts, nf_cell cell,
                             nf_notation notation);

/* ---- Dates and times of day ---- */

enum { NF_HOUR = 3600, NF_DAY = 24 * NF_HOUR }; /* in seconds */

typedef struct nf_instant {
    int64_t whole;
    double rest;
} nf_instant;

/* Rounded. For a difference, nf_time_between keeps more digits. */
static inline double nf_instant_as_number(nf_instant time) {
    return (double)time.whole + time.rest;
}

bool nf_resembles_time(nf_cell cell);

/* A time of day without a date. */
bool nf_is_clock(nf_cell cell);

/* Reads a number, a date whose year comes first, with any clock, or a time of day. Times count
 * seconds. */
bool nf_read_instant(nf_cell cell, nf_notation notation, nf_instant *instant);

typedef enum nf_date_order { NF_DAY_FIRST, NF_MONTH_FIRST, NF_DATE_ORDERS } nf_date_order;

/* Reads the other times: a date whose year comes last, with or without a clock; a period, such as a
 * quarter; or a duration in days. */
bool nf_read_local_time(nf_cell cell, nf_date_order order, nf_instant *instant);

/* Such as Mar-15, which is read as a month of 2015, but may be a day. */
bool nf_may_lack_year(nf_cell cell);

/* Past what may part a date from its clock: blanks, or a separator and quotes. */
const char *nf_past_cell_marks(const char *at, const char *end);

/* Seconds, or NaN. It also reads dates such as 01/02/2024, well enough to tell their direction. */
double nf_rough_time(nf_cell cell, nf_notation notation);

/* Reads digits such as 19580329, from a year and month down to seconds. */
bool nf_read_compact_date(nf_cell cell, nf_instant *instant);
bool nf_read_compact_number(double number, nf_instant *instant);

double nf_time_between(nf_instant earlier, nf_instant later);

#endif
