/* Dates and times of day. */
#include "io/text/values.h"

bool nf_resembles_time(nf_cell cell) {
    const int64_t first = nf_count_digits(cell.begin, cell.end);
    const char *mark = cell.begin + first;
    if (first == 8 && cell.end - mark > 4 && (*mark == 'T' || *mark == ' '))
        return nf_read_compact_date((nf_cell){.begin = cell.begin, mark}, &(nf_instant){0});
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
static inline bool take_field(nf_cell *rest, char mark, int64_t most, int64_t *field) {
    if (mark && (rest->begin == rest->end || *rest->begin != mark)) return false;
    const char *at = rest->begin + (mark != 0);
    const int64_t digits = nf_min(nf_count_digits(at, rest->end), most);
    if (digits == 0) return false;
    rest->begin = at + digits;
    for (*field = 0; at < rest->begin; at++) *field = 10 * *field + (*at - '0');
    return true;
}

static inline bool take_mark(nf_cell *rest, char mark) {
    if (rest->begin == rest->end || *rest->begin != mark) return false;
    rest->begin++;
    return true;
}

const char *nf_past_cell_marks(const char *at, const char *end) {
    while (at < end && !nf_is_digit(*at) && *at && strchr(" \t,;|\"", *at)) at++;
    return at;
}

/* Reads a field that stands in the next column. */
static bool take_next_field(nf_cell *rest, int64_t *field) {
    nf_cell next = {.begin = nf_past_cell_marks(rest->begin, rest->end), rest->end};
    if (next.begin == rest->begin || !take_field(&next, 0, 2, field)) return false;
    rest->begin = next.begin;
    return true;
}

static int64_t count_letters(const nf_cell *rest) {
    const char *at = rest->begin;
    while (at < rest->end && (*at | ' ') >= 'a' && (*at | ' ') <= 'z') at++;
    return at - rest->begin;
}

static inline bool take_word(nf_cell *rest, const char *words) {
    const char *end = rest->begin + count_letters(rest);
    if (end == rest->begin || !nf_cell_is((nf_cell){.begin = rest->begin, end}, words))
        return false;
    rest->begin = end;
    return true;
}

static nf_cell *past_blank(nf_cell *rest) {
    (void)take_mark(rest, ' ');
    return rest;
}

enum { LAST_HOUR = 24 }; /* a day may end at 24:00 */

/* A minute may have a leap second. */
static bool add_clock(int64_t hours, int64_t minutes, int64_t seconds, nf_instant *instant) {
    instant->whole += NF_HOUR * hours + 60 * minutes + seconds;
    return minutes < 60 && seconds <= 60;
}

static bool set_date(int64_t year, int64_t month, int64_t day, nf_instant *instant) {
    int64_t days;
    const bool exists = nf_count_days(year, month, day, &days);
    *instant = (nf_instant){NF_DAY * days, 0};
    return exists;
}

bool nf_read_compact_number(double number, nf_instant *instant) {
    enum { FIRST_YEAR = 1850, LAST_YEAR = 2099 }; /* others are more likely counts of seconds */
    if (!(number >= 1e5 && number < 1e14) || number != floor(number)) return false;
    int64_t year = (int64_t)number, scale = 1, fields[] = {1, 1, 0, 0, 0};
    int count = 0;
    for (; year / scale > 9999; scale *= 100) count++;
    for (int at = count - 1; at >= 0; at--, year /= 100) fields[at] = year % 100;
    return (count == 2 ? year >= 1000 : year >= FIRST_YEAR && year <= LAST_YEAR) &&
           set_date(year, fields[0], fields[1], instant) && fields[2] <= LAST_HOUR &&
           add_clock(fields[2], fields[3], fields[4], instant);
}

bool nf_read_compact_date(nf_cell cell, nf_instant *instant) {
    int64_t date;
    return nf_read_count(cell, &date) && nf_read_compact_number((double)date, instant);
}

/* In English, in full or by three letters. */
static inline bool take_month_name(nf_cell *rest, int64_t *month) {
    static const char *const names[] = {"jan|january", "feb|february", "mar|march",
                                        "apr|april",   "may",          "jun|june",
                                        "jul|july",    "aug|august",   "sep|sept|september",
                                        "oct|october", "nov|november", "dec|december"};
    if (count_letters(rest) < 3) return false;
    for (*month = 1; *month <= 12; ++*month)
        if (take_word(rest, names[*month - 1])) return true;
    return false;
}

static bool take_year(nf_cell *rest, int64_t *year) {
    return nf_count_digits(rest->begin, rest->end) == 4 && take_field(rest, 0, 4, year);
}

/* As in 2024-01-31, 2024/1/31, 20240131, and 2024,1,31 over several columns. */
static bool take_date(nf_cell *rest, nf_instant *instant) {
    int64_t year = 0, month = 0, day = 1;
    if (nf_count_digits(rest->begin, rest->end) == 8)
        return take_field(rest, 0, 8, &day) && nf_read_compact_number((double)day, instant);
    if (!take_year(rest, &year) || rest->begin == rest->end) return false;
    const char mark = *rest->begin;
    if (mark == '-' || mark == '/' || (mark == '.' && rest->end - rest->begin >= 6)) {
        if (!take_field(rest, mark, 2, &month)) return false;
        (void)take_field(rest, mark, 2, &day);
    } else {
        if (!take_next_field(rest, &month)) {
            rest->begin = nf_past_cell_marks(rest->begin, rest->end);
            if (!take_month_name(rest, &month)) return false;
        }
        (void)take_next_field(rest, &day);
    }
    return set_date(year, month, day, instant);
}

static nf_cell *past_date_marks(nf_cell *rest) {
    const char *at = rest->begin;
    while (at < rest->end && (*at == ' ' || (*at >= ',' && *at <= '/'))) at++; /* or - or . */
    rest->begin = at;
    return rest;
}

/* Two digits are taken as POSIX takes them. */
static int64_t full_year(int64_t year) {
    return year >= 100 ? year : year + (year < 69 ? 2000 : 1900);
}

/* As in 31.01.2024, 1/31/24, 31-Jan-2024 and January 31, 2024, after any weekday. The year may also
 * follow a clock, which is then what is left. */
static bool take_local_date(nf_cell *rest, nf_date_order order, nf_instant *instant) {
    int64_t fields[2], year;
    if (take_word(rest, "mon|tue|wed|thu|fri|sat|sun|monday|tuesday|wednesday|thursday|friday|"
                        "saturday|sunday"))
        (void)past_date_marks(rest);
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
    const char *day_end = rest->begin;
    if (past_date_marks(rest)->begin == day_end || !take_field(rest, 0, 4, &year)) return false;
    if (year <= LAST_HOUR && take_mark(rest, ':')) {
        nf_cell last = {.begin = rest->end - nf_min(sizeof "2024", rest->end - day_end), rest->end};
        *rest = (nf_cell){.begin = day_end, last.begin};
        if (!take_mark(&last, ' ') || !take_year(&last, &year)) return false;
    }
    return set_date(full_year(year), fields[order != NF_MONTH_FIRST],
                    fields[order == NF_MONTH_FIRST], instant);
}

/* The start of ISO 8601's week, which has the year's first Thursday if it is the first. */
static bool set_week(int64_t year, int64_t week, nf_instant *instant) {
    if (!set_date(year, 1, 4, instant)) return false;
    const int64_t since_monday = (instant->whole / NF_DAY % 7 + 10) % 7;
    instant->whole += NF_DAY * (7 * (week - 1) - since_monday);
    return week >= 1 && week <= 53;
}

bool nf_may_lack_year(nf_cell cell) {
    int64_t month;
    return take_month_name(&cell, &month) && take_mark(&cell, '-') && cell.end - cell.begin == 2;
}

/* The start of 2000Q1, Q1 2000, 2000M03, 2000-W09, Mar 2000, Mar-00, 03/2000 or
 * 2000-02-28/2000-03-05. */
static bool read_period(nf_cell cell, nf_instant *instant) {
    nf_cell rest = cell;
    if (take_date(&rest, instant) && take_mark(&rest, '/'))
        return take_date(&rest, &(nf_instant){0});
    rest = cell;
    int64_t year = 0, number;
    const bool year_leads = take_year(&rest, &year);
    const bool is_week = take_word(past_date_marks(&rest), "w"), is_quarter = take_word(&rest, "q");
    if (year_leads && !is_week && !is_quarter && !take_word(&rest, "m") &&
        nf_count_digits(rest.begin, rest.end) > 0)
        return false;
    if (!take_month_name(&rest, &number) && !take_field(&rest, 0, 2, &number)) return false;
    const char *marks = rest.begin;
    if (!year_leads &&
        (past_date_marks(&rest)->begin == marks ||
         !(nf_may_lack_year(cell) ? take_field(&rest, 0, 2, &year) : take_year(&rest, &year))))
        return false;
    return rest.begin == rest.end &&
           (is_week ? set_week(year, number, instant)
                    : set_date(full_year(year), is_quarter ? 3 * number - 2 : number, 1, instant));
}

/* All that is left: nothing, UTC, or an offset, whose name may follow. */
static bool take_zone(nf_cell *rest, nf_instant *instant) {
    int64_t hours, minutes = 0;
    (void)take_word(past_blank(rest), "z|utc|gmt");
    if (rest->begin == rest->end) return true;
    const char sign = *rest->begin;
    if ((sign != '+' && sign != '-') || !take_field(rest, sign, 2, &hours)) return false;
    if (!take_field(rest, ':', 2, &minutes)) (void)take_field(rest, 0, 2, &minutes);
    instant->whole -= (sign == '+' ? 60 : -60) * (60 * hours + minutes);
    const int64_t letters = count_letters(past_blank(rest));
    return letters == rest->end - rest->begin;
}

/* As in 09:30:00, 093000, and 9,30,0 over several columns. It may stop at the hour. */
static bool take_clock(nf_cell *rest, nf_instant *instant) {
    int64_t hours, fields[2] = {0};
    const int64_t digits = nf_count_digits(rest->begin, rest->end);
    if (digits == 3 || digits == 5 || !take_field(rest, 0, 2, &hours)) return false;
    int count = 0;
    while (count < 2 &&
           (take_field(rest, ':', 2, fields + count) || take_field(rest, 0, 2, fields + count) ||
            take_next_field(rest, fields + count)))
        count++;
    if (!add_clock(hours, fields[0], fields[1], instant)) return false;
    const char *point = rest->begin;
    if (count > 0 && (take_mark(rest, '.') || take_mark(rest, ','))) {
        rest->begin += nf_count_digits(rest->begin, rest->end);
        if (!nf_scan_real(point, rest->begin, *point, NF_FLOAT64, &instant->rest)) return false;
    }
    if (rest->begin == rest->end || (*rest->begin == 'Z' && rest->begin + 1 == rest->end))
        return true;
    const bool is_pm = take_word(past_blank(rest), "pm");
    if (is_pm || take_word(rest, "am")) {
        if (hours > 12) return false;
        instant->whole += NF_HOUR * (hours % 12 + 12 * (int64_t)is_pm - hours);
    }
    return take_zone(rest, instant);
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
static bool take_any_clock(nf_cell *rest, nf_instant *instant) {
    if (rest->begin == rest->end) return true;
    const char *date_end = rest->begin;
    if (!take_mark(rest, 'T') && !take_mark(rest, ':'))
        rest->begin = nf_past_cell_marks(rest->begin, rest->end);
    return rest->begin > date_end &&
           (nf_count_digits(rest->begin, rest->end) < 2 || two_digits(rest->begin) <= LAST_HOUR) &&
           take_clock(rest, instant);
}

/* As pandas and Python write them: 3 days 01:00:00, or -1 day, 23:00:00. */
static bool read_duration(nf_cell cell, nf_instant *instant) {
    int64_t days;
    const bool is_negative = take_mark(&cell, '-');
    if (!take_field(&cell, 0, 9, &days) || !take_word(past_blank(&cell), "day|days")) return false;
    *instant = (nf_instant){(is_negative ? -NF_DAY : NF_DAY) * days, 0};
    (void)take_mark(past_date_marks(&cell), '+');
    return cell.begin == cell.end || take_clock(&cell, instant);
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
    if (take_date(&rest, instant)) return take_any_clock(&rest, instant);
    const int64_t digits = nf_count_digits(cell.begin, cell.end);
    return digits <= 2 && digits < cell.end - cell.begin && cell.begin[digits] == ':' &&
           take_clock(&cell, instant);
}

bool nf_read_local_time(nf_cell cell, nf_date_order order, nf_instant *instant) {
    nf_cell rest = {.begin = cell.begin, cell.end};
    if (take_local_date(&rest, order, instant)) return take_any_clock(&rest, instant);
    return read_period(cell, instant) || read_duration(cell, instant);
}

double nf_rough_time(nf_cell cell, nf_notation notation) {
    const char *digit = cell.begin;
    while (digit < cell.end && !nf_is_digit(*digit)) digit++;
    nf_instant time;
    const bool is_time =
        digit < cell.end &&
        (nf_read_instant(cell, notation, &time) ||
         nf_read_local_time(cell, NF_MONTH_FIRST, &time) ||
         nf_read_local_time(cell, NF_DAY_FIRST, &time) ||
         take_local_date(&(nf_cell){.begin = cell.begin, cell.end}, NF_MONTH_FIRST, &time) ||
         take_local_date(&cell, NF_DAY_FIRST, &time));
    return is_time ? nf_instant_as_number(time) : NAN;
}

double nf_time_between(nf_instant earlier, nf_instant later) {
    int64_t whole;
    if (__builtin_sub_overflow(later.whole, earlier.whole, &whole))
        return (double)later.whole - (double)earlier.whole;
    return (double)whole + (later.rest - earlier.rest);
}
