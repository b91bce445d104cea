#include "io/values.h"

#include <stdio.h>

#include "core/array.h"
#include "io/scan.h"

/* The length of the first of `marks` that stands at `at`, or 0. */
static size_t mark_at(const char *at, const char *end, const char *const *marks) {
    for (; *marks; marks++) {
        const size_t length = strlen(*marks);
        if ((size_t)(end - at) >= length && memcmp(at, *marks, length) == 0) return length;
    }
    return 0;
}

static int64_t count_digits(const char *at, const char *end) {
    const char *digit = at;
    while (digit < end && nf_is_digit(*digit)) digit++;
    return digit - at;
}

static size_t group_mark_at(const char *at, const char *end, nf_notation notation) {
    static const char *const marks[] = {" ",      "'",      "\xA0",   "\u00A0",
                                        "\u202F", "\u2009", "\u2019", NULL};
    if (at < end && *at == (notation.decimal == '.' ? ',' : '.')) return notation.certain;
    return mark_at(at, end, marks);
}

enum { LONGEST_DRESSED = 120 };

/* Copies an unsigned number without its thousands marks, and with e for Fortran's D. */
static size_t undress(const char *at, const char *end, nf_notation notation, char *plain) {
    size_t length = (size_t)count_digits(at, end);
    memcpy(plain, at, length);
    const bool may_group = length >= 1 && length <= 3 && *at != '0';
    at += length;
    for (size_t mark; may_group && (mark = group_mark_at(at, end, notation)) > 0 &&
                      count_digits(at + mark, end) == 3;
         at += mark + 3, length += 3)
        memcpy(plain + length, at + mark, 3);
    const bool has_point = at < end && *at == notation.decimal;
    for (; at < end; at++, length++) {
        plain[length] = *at;
        if (has_point && (*at == 'D' || *at == 'd')) plain[length] = 'e';
    }
    return length;
}

/* For what nf_scan_real refuses: whether that was for its size alone. */
static bool is_too_large(const char *at, const char *end, char decimal) {
    int64_t digits = count_digits(at, end);
    at += digits;
    if (at < end && *at == decimal) {
        const int64_t fraction = count_digits(at + 1, end);
        digits += fraction;
        at += 1 + fraction;
    }
    if (digits == 0 || at == end) return digits > 0;
    if (*at != 'e' && *at != 'E') return false;
    at += at + 1 < end && at[1] == '+' ? 2 : 1;
    return at < end && count_digits(at, end) == end - at;
}

static bool read_plain(const char *at, const char *end, char decimal, nf_dtype dtype,
                       double *value) {
    union {
        double f64;
        float f32;
    } real = {0};
    const char *stop = nf_scan_real(at, end, decimal, dtype, &real);
    *value = !stop ? INFINITY : dtype == NF_FLOAT32 ? real.f32 : real.f64;
    return stop ? stop == end : is_too_large(at, end, decimal);
}

static bool read_size(const char *at, const char *end, nf_notation notation, nf_dtype dtype,
                      double *size) {
    static const char *const infinities[] = {"inf", "infinity", "\u221E", NULL};
    if (at == end || !(nf_is_digit(*at) || *at == notation.decimal)) {
        *size = INFINITY;
        return nf_cell_is_one_of((nf_cell){.begin = at, .end = end}, infinities);
    }
    if (read_plain(at, end, notation.decimal, dtype, size)) return true;
    if (end - at > LONGEST_DRESSED) return false;
    char plain[LONGEST_DRESSED];
    const size_t length = undress(at, end, notation, plain);
    return read_plain(plain, plain + length, notation.decimal, dtype, size);
}

nf_cell_kind nf_read_cell(nf_cell cell, nf_notation notation, nf_dtype dtype, double *value) {
    static const char *const minus_signs[] = {"-", "\u2212", "\u2013", NULL};
    static const char *const missing[] = {"",     "na",   "nan", "?",  "n/a",  "#n/a",    "<na>",
                                          "null", "none", "-",   "--", "-nan", "missing", NULL};
    const size_t minus = mark_at(cell.begin, cell.end, minus_signs);
    const size_t sign = minus ? minus : cell.begin < cell.end && *cell.begin == '+';
    if (read_size(cell.begin + sign, cell.end, notation, dtype, value)) {
        if (minus) *value = -*value;
        return NF_CELL_NUMBER;
    }
    *value = NAN;
    return nf_cell_is_one_of(cell, missing) ? NF_CELL_MISSING : NF_CELL_WORD;
}

bool nf_resembles_number(nf_cell cell) {
    enum { LONGEST_UNIT = 5 };
    static const char *const before[] = {"(", "$", "\u20AC", "\u00A3", "\u00A5", "<", ">", "~",
                                         "-", "+", "\u2212", " ",      "'",      "[", NULL};
    static const char *const after[] = {")",      "]",      "%",      "-", " ",
                                        "\u00A0", "\u00B0", "\u20AC", NULL};
    const char *at = cell.begin;
    for (size_t mark; (mark = mark_at(at, cell.end, before)) > 0;) at += mark;
    if (count_digits(at, cell.end) == 0) return false;
    while (at < cell.end && (nf_is_digit(*at) || *at == '.' || *at == ',')) at++;
    if (at == cell.end) return true;
    if (cell.end - at > LONGEST_UNIT || mark_at(at, cell.end, after) == 0) return false;
    while (at < cell.end && !nf_is_digit(*at)) at++;
    return at == cell.end;
}

bool nf_resembles_time(nf_cell cell) {
    const int64_t first = count_digits(cell.begin, cell.end);
    const char *mark = cell.begin + first;
    if (first < 1 || first > 4 || mark == cell.end) return false;
    const int64_t second = count_digits(mark + 1, cell.end);
    const char *next = mark + 1 + second;
    if (second < 1 || second > 2) return false;
    if (*mark == ':') return first <= 2 && second == 2;
    if (*mark != '-' && *mark != '/' && *mark != '.') return false;
    if (next == cell.end) return *mark == '-' && first == 4 && second == 2;
    const int64_t third = *next == *mark ? count_digits(next + 1, cell.end) : 0;
    return first == 4 ? third == 1 || third == 2 : third == 4 || (third == 2 && *mark == '/');
}

/* Reads `mark`, unless it is 0, and then 1 to `most` digits. */
static bool take_field(nf_cell *rest, char mark, int64_t most, int64_t *field) {
    if (mark && (rest->begin == rest->end || *rest->begin != mark)) return false;
    const char *at = rest->begin + (mark != 0);
    const int64_t digits = nf_min(count_digits(at, rest->end), most);
    if (digits == 0) return false;
    rest->begin = at + digits;
    for (*field = 0; at < rest->begin; at++) *field = 10 * *field + (*at - '0');
    return true;
}

static int64_t count_days(int64_t year, int64_t month, int64_t day) {
    /* Years that start in March have their leap day last. */
    year -= month < 3;
    month = (month + 9) % 12;
    return 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day;
}

bool nf_read_compact_date(nf_cell cell, nf_instant *instant) {
    int64_t year, month, day;
    if (cell.end - cell.begin != 8 || !take_field(&cell, 0, 4, &year) ||
        !take_field(&cell, 0, 2, &month) || !take_field(&cell, 0, 2, &day) ||
        cell.begin != cell.end || month < 1 || month > 12 || day < 1 || day > 31)
        return false;
    *instant = (nf_instant){86400 * count_days(year, month, day), 0};
    return true;
}

static bool take_date(nf_cell *rest, int64_t *days) {
    int64_t year = 0, month = 0, day = 1;
    if (count_digits(rest->begin, rest->end) != 4 || !take_field(rest, 0, 4, &year)) return false;
    const char mark = rest->begin < rest->end && *rest->begin == '/' ? '/' : '-';
    if (!take_field(rest, mark, 2, &month) || month < 1 || month > 12) return false;
    (void)take_field(rest, mark, 2, &day);
    *days = count_days(year, month, day);
    return true;
}

static bool take_clock(nf_cell *rest, nf_instant *instant) {
    int64_t hours, minutes, seconds = 0;
    if (!take_field(rest, 0, 2, &hours) || !take_field(rest, ':', 2, &minutes)) return false;
    (void)take_field(rest, ':', 2, &seconds);
    instant->whole += 3600 * hours + 60 * minutes + seconds;
    if (rest->begin < rest->end && *rest->begin == '.') {
        const char *end = rest->begin + 1 + count_digits(rest->begin + 1, rest->end);
        if (!nf_scan_real(rest->begin, end, '.', NF_FLOAT64, &instant->rest)) return false;
        rest->begin = end;
    }
    if (rest->begin == rest->end) return true;
    const char zone = *rest->begin;
    if (zone == 'Z') return ++rest->begin == rest->end;
    if ((zone != '+' && zone != '-') || !take_field(rest, zone, 2, &hours)) return false;
    if (!take_field(rest, ':', 2, &minutes) && !take_field(rest, 0, 2, &minutes)) minutes = 0;
    instant->whole -= (zone == '+' ? 60 : -60) * (60 * hours + minutes);
    return rest->begin == rest->end;
}

static int64_t two_digits(const char *at) {
    return 10 * (at[0] - '0') + (at[1] - '0');
}

/* 2024-01-31 23:59:59, which long recordings have in every row. */
static bool read_common_time(nf_cell cell, nf_instant *instant) {
    static const unsigned char least[] = "0000-00-00 00:00:00", most[] = "9999-19-39T29:59:69";
    const char *at = cell.begin;
    if (cell.end - at != sizeof least - 1) return false;
    bool fits = at[10] == ' ' || at[10] == 'T';
    for (size_t place = 0; place < sizeof least - 1; place++)
        fits &= (unsigned char)(at[place] - least[place]) <= most[place] - least[place];
    const int64_t month = two_digits(at + 5);
    if (!fits || month < 1 || month > 12) return false;
    const int64_t days =
        count_days(100 * two_digits(at) + two_digits(at + 2), month, two_digits(at + 8));
    *instant = (nf_instant){86400 * days + 3600 * two_digits(at + 11) + 60 * two_digits(at + 14) +
                                two_digits(at + 17),
                            0};
    return true;
}

bool nf_read_instant(nf_cell cell, nf_notation notation, nf_instant *instant) {
    if (read_common_time(cell, instant)) return true;
    *instant = (nf_instant){0, 0};
    double number;
    if (!nf_resembles_time(cell) &&
        nf_read_cell(cell, notation, NF_FLOAT64, &number) == NF_CELL_NUMBER) {
        if (!(fabs(number) < 9e18)) return false;
        *instant = (nf_instant){(int64_t)floor(number), number - floor(number)};
        /* Counts of nanoseconds have more digits than a double. */
        if (count_digits(cell.begin, cell.end) == cell.end - cell.begin)
            (void)take_field(&cell, 0, cell.end - cell.begin, &instant->whole);
        return true;
    }
    nf_cell rest = cell;
    int64_t days;
    if (!take_date(&rest, &days)) return take_clock(&cell, instant);
    instant->whole = 86400 * days;
    if (rest.begin == rest.end) return true;
    const char mark = *rest.begin++;
    return (mark == 'T' || mark == ' ') && take_clock(&rest, instant);
}

nf_status nf_texts_add_label(nf_context *context, nf_texts *texts, nf_cell cell,
                             nf_notation notation) {
    double value;
    if (!memchr(cell.begin, notation.decimal, (size_t)(cell.end - cell.begin)) ||
        nf_read_cell(cell, notation, NF_FLOAT64, &value) != NF_CELL_NUMBER ||
        value != floor(value) || fabs(value) > 1e15)
        return nf_texts_add_cell(context, texts, cell);
    char whole[24];
    (void)snprintf(whole, sizeof whole, "%lld", (long long)value);
    return nf_texts_add_string(context, texts, whole);
}
