/* Dates and times of day. */
#include "io/text/values.h"

const char *nf_past_cell_marks(const char *at, const char *end) {
    while (at < end && *at && strchr(" \t,;|\"", *at)) at++;
    return at;
}

bool nf_resembles_time(nf_cell cell) {
    const int64_t first = nf_count_digits(cell.begin, cell.end);
    const char *mark = cell.begin + first;
    if (first < 1 || first > 4 || mark == cell.end) return false;
    const int64_t second = nf_count_digits(mark + 1, cell.end);
    const char *next = mark + 1 + second;
    if (second < 1 || second > 2) return false;
    if (*mark == ':') return first <= 2 && second == 2;
    if (*mark != '-' && *mark != '/' && *mark != '.') return false;
    if (next == cell.end) return *mark == '-' && first == 4 && second == 2;
    const int64_t third = *next == *mark ? nf_count_digits(next + 1, cell.end) : 0;
    return first == 4 ? third == 1 || third == 2 : third == 4 || (third == 2 && *mark == '/');
}

bool nf_is_clock(nf_cell cell) {
    return nf_resembles_time(cell) && cell.begin[nf_count_digits(cell.begin, cell.end)] == ':';
}

/* Reads `mark`, unless it is 0, and then 1 to `most` digits. */
static bool take_field(nf_cell *rest, char mark, int64_t most, int64_t *field) {
    if (mark && (rest->begin == rest->end || *rest->begin != mark)) return false;
    const char *at = rest->begin + (mark != 0);
    const int64_t digits = nf_min(nf_count_digits(at, rest->end), most);
    if (digits == 0) return false;
    rest->begin = at + digits;
    for (*field = 0; at < rest->begin; at++) *field = 10 * *field + (*at - '0');
    return true;
}

enum { LAST_HOUR = 24 }; /* a day may end at 24:00 */

/* A minute may have a leap second. */
static bool add_clock(int64_t hours, int64_t minutes, int64_t seconds, nf_instant *instant) {
    instant->whole += 3600 * hours + 60 * minutes + seconds;
    return minutes < 60 && seconds <= 60;
}

static bool set_date(int64_t year, int64_t month, int64_t day, nf_instant *instant) {
    int64_t days;
    const bool exists = nf_count_days(year, month, day, &days);
    *instant = (nf_instant){86400 * days, 0};
    return exists;
}

bool nf_read_compact_number(double number, nf_instant *instant) {
    if (!(number >= 1e7 && number < 1e8) || number != floor(number)) return false;
    const int64_t date = (int64_t)number;
    return set_date(date / 10000, date / 100 % 100, date % 100, instant);
}

bool nf_read_compact_date(nf_cell cell, nf_instant *instant) {
    int64_t date;
    return cell.end - cell.begin == 8 && nf_read_count(cell, &date) &&
           nf_read_compact_number((double)date, instant);
}

static bool take_date(nf_cell *rest, nf_instant *instant) {
    int64_t year = 0, month = 0, day = 1;
    if (nf_count_digits(rest->begin, rest->end) != 4 || !take_field(rest, 0, 4, &year))
        return false;
    const char mark = rest->begin < rest->end && *rest->begin == '/' ? '/' : '-';
    if (!take_field(rest, mark, 2, &month)) return false;
    (void)take_field(rest, mark, 2, &day);
    return set_date(year, month, day, instant);
}

/* In English, in full or by three letters. */
static bool take_month_name(nf_cell *rest, int64_t *month) {
    static const char *const names[] = {"jan|january", "feb|february", "mar|march",
                                        "apr|april",   "may",          "jun|june",
                                        "jul|july",    "aug|august",   "sep|sept|september",
                                        "oct|october", "nov|november", "dec|december"};
    nf_cell word = {.begin = rest->begin, rest->begin};
    while (word.end < rest->end && (*word.end | ' ') >= 'a' && (*word.end | ' ') <= 'z') word.end++;
    for (*month = 1; word.end > word.begin && *month <= 12; ++*month) {
        if (!nf_cell_is(word, names[*month - 1])) continue;
        rest->begin = word.end;
        return true;
    }
    return false;
}

static nf_cell *past_date_marks(nf_cell *rest) {
    while (rest->begin < rest->end && *rest->begin && strchr(" ,-./", *rest->begin)) rest->begin++;
    return rest;
}

/* As in 31.01.2024, 1/31/24, 31-Jan-2024 and January 31, 2024. A year of two digits is taken as
 * POSIX takes it. */
static bool take_local_date(nf_cell *rest, nf_date_order order, nf_instant *instant) {
    int64_t fields[2], year;
    if (take_month_name(rest, fields)) {
        order = NF_MONTH_FIRST;
        if (!take_field(past_date_marks(rest), 0, 2, fields + 1)) return false;
    } else {
        if (!take_field(rest, 0, 2, fields) || rest->begin == rest->end) return false;
        const char mark = *rest->begin;
        if (take_month_name(past_date_marks(rest), fields + 1))
            order = NF_DAY_FIRST;
        else if ((mark != '/' && mark != '.' && mark != '-') ||
                 (mark == '.' && order == NF_MONTH_FIRST) || !take_field(rest, 0, 2, fields + 1))
            return false;
    }
    const char *before_year = rest->begin;
    if (past_date_marks(rest)->begin == before_year || !take_field(rest, 0, 4, &year)) return false;
    if (year < 100) year += year < 69 ? 2000 : 1900;
    return set_date(year, fields[order != NF_MONTH_FIRST], fields[order == NF_MONTH_FIRST],
                    instant);
}

static bool take_clock(nf_cell *rest, int64_t last_hour, nf_instant *instant) {
    int64_t hours, minutes, seconds = 0;
    if (!take_field(rest, 0, 2, &hours) || !take_field(rest, ':', 2, &minutes)) return false;
    (void)take_field(rest, ':', 2, &seconds);
    if (hours > last_hour || !add_clock(hours, minutes, seconds, instant)) return false;
    if (rest->begin < rest->end && *rest->begin == '.') {
        const char *end = rest->begin + 1 + nf_count_digits(rest->begin + 1, rest->end);
        if (!nf_scan_real(rest->begin, end, '.', NF_FLOAT64, &instant->rest)) return false;
        rest->begin = end;
    }
    if (rest->begin == rest->end) return true;
    const nf_cell half = nf_trimmed(rest->begin, rest->end);
    if (nf_cell_is(half, "am|pm")) {
        instant->whole += 3600 * (hours % 12 + 12 * (int64_t)nf_cell_is(half, "pm") - hours);
        return hours <= 12;
    }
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

/* Whether each of eight characters lies in its range of ASCII. A borrow clears a top bit. */
static inline bool lie_between(const char *text, const char *least, const char *most) {
    const uint64_t tops = 0x8080808080808080;
    uint64_t word, low, high;
    memcpy(&word, text, sizeof word);
    memcpy(&low, least, sizeof low);
    memcpy(&high, most, sizeof high);
    return (~word & ((word | tops) - low) & ((high | tops) - word) & tops) == tops;
}

/* 2024-01-31 23:59:59, which long recordings have in every row. */
static bool read_common_time(nf_cell cell, nf_instant *instant) {
    static const char least[] = "0000-00-00 00:00:00", most[] = "9999-19-39T29:59:69";
    const char *at = cell.begin;
    if (cell.end - at != sizeof least - 1) return false;
    return (at[10] == ' ' || at[10] == 'T') && lie_between(at, least, most) &&
           lie_between(at + 8, least + 8, most + 8) &&
           lie_between(at + 11, least + 11, most + 11) && two_digits(at + 11) <= LAST_HOUR &&
           set_date(100 * two_digits(at) + two_digits(at + 2), two_digits(at + 5),
                    two_digits(at + 8), instant) &&
           add_clock(two_digits(at + 11), two_digits(at + 14), two_digits(at + 17), instant);
}

/* What follows a date: nothing, or a clock, which may be in the next cell. */
static bool take_any_clock(nf_cell rest, nf_instant *instant) {
    if (rest.begin == rest.end) return true;
    const char *clock =
        *rest.begin == 'T' ? rest.begin + 1 : nf_past_cell_marks(rest.begin, rest.end);
    return clock > rest.begin &&
           take_clock(&(nf_cell){.begin = clock, rest.end}, LAST_HOUR, instant);
}

bool nf_read_instant(nf_cell cell, nf_notation notation, nf_instant *instant) {
    if (read_common_time(cell, instant)) return true;
    *instant = (nf_instant){0, 0};
    if (!notation.missing && nf_read_count(cell, &instant->whole)) return true;
    instant->whole = 0;
    double number;
    if (!nf_resembles_time(cell) &&
        nf_read_cell(cell, notation, NF_FLOAT64, &number) == NF_CELL_NUMBER) {
        if (!(fabs(number) < 9e18)) return false;
        *instant = (nf_instant){(int64_t)floor(number), number - floor(number)};
        /* Counts of nanoseconds have more digits than a double. */
        if (nf_count_digits(cell.begin, cell.end) == cell.end - cell.begin)
            (void)take_field(&cell, 0, cell.end - cell.begin, &instant->whole);
        return true;
    }
    nf_cell rest = cell;
    if (!take_date(&rest, instant)) return take_clock(&cell, INT64_MAX, instant);
    return take_any_clock(rest, instant);
}

bool nf_read_local_time(nf_cell cell, nf_date_order order, nf_instant *instant) {
    return take_local_date(&cell, order, instant) && take_any_clock(cell, instant);
}

double nf_rough_time(nf_cell cell, nf_notation notation) {
    nf_instant time;
    const bool is_time =
        nf_read_instant(cell, notation, &time) ||
        take_local_date(&(nf_cell){.begin = cell.begin, cell.end}, NF_MONTH_FIRST, &time) ||
        take_local_date(&cell, NF_DAY_FIRST, &time);
    return is_time ? (double)time.whole + time.rest : NAN;
}

double nf_time_between(nf_instant earlier, nf_instant later) {
    int64_t whole;
    if (__builtin_sub_overflow(later.whole, earlier.whole, &whole))
        return (double)later.whole - (double)earlier.whole;
    return (double)whole + (later.rest - earlier.rest);
}
