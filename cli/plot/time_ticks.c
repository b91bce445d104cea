#include "plot/time_ticks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PROBES = 256, MINUTE = 60, HOUR = 3600, DAY = 86400, WEEK = 7 * DAY };
static const double MONTH = 30.44 * DAY;

/* For strptime. A clock may follow a date. */
static const char *const FORMS[] = {NULL /* a number */, "" /* a clock */, "%Y-%m-%d",
                                    "%Y/%m/%d",          "%d.%m.%Y",       "%d/%m/%Y",
                                    "%m/%d/%Y",          "%Y-%m",          "%Y%m%d"};
enum { NUMBER, CLOCK, COMPACT = COUNT_OF(FORMS) - 1 };

/* The times of evenly spaced samples. Those in between are interpolated. */
typedef struct probes {
    int count, form;
    double positions[PROBES], times[COUNT_OF(FORMS)][PROBES];
} probes;

/* Seconds on the file's own clock, whatever its zone; or the number; or NaN. */
static double read_time(const char *text, int form) {
    char *end;
    const double number = strtod(text, &end);
    if (form == NUMBER) return end > text && !*end ? number : NAN;
    struct tm time = {.tm_mday = 1, .tm_year = 70};
    const char *rest =
        form != COMPACT || strlen(text) == 8 ? strptime(text, FORMS[form], &time) : NULL;
    if (!rest || time.tm_year < -900) return NAN; /* a year of two digits is in doubt */
    if (!*rest) return (double)timegm(&time);
    rest = strptime(rest + (*rest == 'T'), "%H:%M", &time);
    if (!rest || strpbrk(rest, "Mm")) return NAN; /* AM and PM */
    return (double)timegm(&time) + (*rest == ':' ? strtod(rest + 1, NULL) : 0);
}

/* Clocks go back by an hour in autumn. */
static bool rises(const probes *own, int form) {
    const double *times = own->times[form];
    for (int at = 1; at < own->count; at++)
        if (!(times[at] >= times[at - 1] - (form > CLOCK ? HOUR : 0))) return false;
    return times[own->count - 1] > times[0] && isfinite(times[own->count - 1] - times[0]);
}

/* Whether the times rise in one form alone: 01/02/2024 may have two. */
static bool probe(recording *series, probes *own) {
    const int64_t length = series->info.length;
    own->count = (int)(length < PROBES ? length : PROBES);
    for (int at = 0; at < own->count; at++) {
        const int64_t position = (length - 1) * at / (own->count - 1);
        const char *text = time_at(series, position);
        own->positions[at] = (double)position;
        for (int form = 0; form <= COMPACT; form++)
            own->times[form][at] = text ? read_time(text, form) : NAN;
    }
    int fitting = 0;
    for (int form = rises(own, COMPACT) ? CLOCK : NUMBER; form <= COMPACT; form++)
        if (rises(own, form)) own->form = form, fitting++;
    return fitting == 1;
}

static void add_date(ticks *marks, range span, double time, const char *form, int decimals) {
    if (time < span.low || time > span.high || marks->count == MOST_TICKS) return;
    const double unit = pow(10, decimals), whole = floor(time + 0.5 / unit);
    const time_t seconds = (time_t)whole;
    struct tm date;
    char *text = marks->texts[marks->count];
    const size_t used = strftime(text, sizeof *marks->texts, form, gmtime_r(&seconds, &date));
    if (decimals > 0)
        (void)snprintf(text + used, sizeof *marks->texts - used, ".%0*.0f", decimals,
                       fabs(time - whole) * unit);
    marks->values[marks->count++] = time;
}

static ticks by_months(range span, double least) {
    const int months = least <= 3   ? (int)ceil(least)
                       : least <= 6 ? 6
                                    : 12 * (int)round_step(fmax(1, least / 12));
    const time_t start = (time_t)span.low;
    struct tm first;
    gmtime_r(&start, &first);
    ticks marks = {0};
    for (int at = 0; at <= MOST_TICKS; at++) {
        const int month = ((12 * (first.tm_year + 1900) + first.tm_mon) / months + at) * months;
        struct tm date = {.tm_mday = 1, .tm_mon = month % 12, .tm_year = month / 12 - 1900};
        add_date(&marks, span, (double)timegm(&date), months < 12 ? "%Y-%m" : "%Y", 0);
    }
    return marks;
}

static ticks by_calendar(range span, double pixels, bool has_dates) {
    static const int steps[] = {
        1,          2,          5,           10,          15,          30,   MINUTE,
        2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 2 * HOUR,
        3 * HOUR,   6 * HOUR,   12 * HOUR,   DAY,         2 * DAY,     WEEK, 2 * WEEK};
    const double each_pixel = (span.high - span.low) / pixels;
    const double least = each_pixel * (has_dates && each_pixel * TIME_ROOM <= DAY ? TIME_ROOM : 85);
    if (least > 2 * WEEK) return by_months(span, least / MONTH);
    double step = round_step(fmax(least, 1e-6));
    for (size_t at = COUNT_OF(steps); least > 0.5 && at-- > 0;)
        if (steps[at] >= least) step = steps[at];
    const char *form = step >= DAY ? "%Y-%m-%d"
                       : has_dates && step >= 1
                           ? (step >= MINUTE ? "%Y-%m-%d %H:%M" : "%Y-%m-%d %H:%M:%S")
                       : step >= MINUTE ? "%H:%M"
                                        : "%H:%M:%S";
    const double origin = step >= WEEK ? 4 * DAY : 0; /* a Monday */
    const double first = floor((span.low - origin) / step);
    ticks marks = {0};
    for (int at = 0; at <= MOST_TICKS; at++)
        add_date(&marks, span, origin + (first + at) * step, form,
                 (int)fmax(0, ceil(-log10(step) - 1e-9)));
    return marks;
}

ticks choose_time_ticks(recording *series, double pixels) {
    probes own;
    if (!series->info.has_times || series->info.length < 2 || !probe(series, &own))
        return (ticks){0};
    const double *times = own.times[own.form], *positions = own.positions;
    const range span = {times[0], times[own.count - 1]};
    ticks marks = own.form == NUMBER ? choose_ticks(padded(span, 0), pixels, 85, false)
                                     : by_calendar(span, pixels, own.form != CLOCK);
    int kept = 0, next = 1;
    for (int at = 0; at < marks.count; at++) {
        while (next + 1 < own.count && times[next] < marks.values[at]) next++;
        const double share = (marks.values[at] - times[next - 1]) / (times[next] - times[next - 1]);
        const double position =
            positions[next - 1] + (positions[next] - positions[next - 1]) * fmin(fmax(share, 0), 1);
        /* Where the recording pauses, several times fall on one place. The last is the right one
         * for what follows. */
        const double room = SMALL_FONT * text_width(marks.texts[at]) + 6;
        if (kept > 0 &&
            (position - marks.values[kept - 1]) / positions[own.count - 1] * pixels < room)
            kept--;
        marks.values[kept] = position;
        memmove(marks.texts[kept++], marks.texts[at], sizeof *marks.texts);
    }
    marks.count = kept;
    return marks;
}
