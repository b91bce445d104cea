/* A closure is judged by its peers: the same stretch of time on the nearest days, weeks or other
 * cycles. So a schedule may differ by weekday, and change over the years. */
#include "io/table/schedule.h"

#include "io/table/timing.h"

enum { MOST_HOLIDAYS = 3, WEEKEND = 2, WEEK = 7 };

static bool is_near(const nf_schedule *schedule, double time, double other) {
    return fabs(time - other) <= schedule->tolerance;
}

static const nf_closure *last_closure(const nf_schedule *schedule) {
    return schedule->closures + schedule->count - 1;
}

/* The last that has begun by then. */
static const nf_closure *closure_at(const nf_schedule *schedule, double time) {
    const nf_closure *low = schedule->closures;
    for (int64_t count = schedule->count; count > 1; count -= count / 2)
        if (low[count / 2].begin <= time) low += count / 2;
    return low;
}

/* The one that ends then, or NULL. */
static const nf_closure *closure_ending(const nf_schedule *schedule, double time) {
    const nf_closure *closure = closure_at(schedule, time - schedule->tolerance);
    return is_near(schedule, closure->end, time) ? closure : NULL;
}

static double open_until(const nf_schedule *schedule, double time) {
    const nf_closure *closure = closure_at(schedule, time);
    return closure->open_before + fmax(0, time - closure->end);
}

static double open_time(const nf_schedule *schedule, double begin, double end) {
    return open_until(schedule, end) - open_until(schedule, begin);
}

/* The fewest whole cycles that move a stretch clear of itself. */
static double clearing_shift(double begin, double end, double cycle) {
    return ceil((end - begin) / cycle) * cycle;
}

/* ---- Finding the cycles ---- */

typedef struct recurrence {
    int64_t count; /* of the closures that end whole cycles after another */
    double share;  /* theirs of the closed time; none counts for more than a cycle */
} recurrence;

static recurrence recurrence_of(const nf_schedule *schedule, double cycle) {
    const nf_closure *last = last_closure(schedule);
    recurrence found = {0};
    if (cycle <= 2 * schedule->tolerance || cycle >= last->begin) return found;
    double closed = 0;
    for (const nf_closure *own = schedule->closures + 1; own < last; own++) {
        const double length = fmin(own->end - own->begin, cycle);
        const double then = own->end - clearing_shift(own->begin, own->end, cycle);
        const nf_closure *earlier = closure_ending(schedule, then);
        closed += length;
        /* The recording's start counts only for a night, which is most of the cycle. */
        if (earlier && (earlier > schedule->closures || 2 * length > cycle))
            found = (recurrence){found.count + 1, found.share + length};
    }
    found.share /= closed;
    /* A few coincidences in a long recording are no schedule. */
    return 2 * (double)found.count * cycle >= last->open_before ? found : (recurrence){0};
}

static bool is_majority(const nf_schedule *schedule, recurrence found) {
    return found.count > 1 && 2 * found.count > schedule->count - 2;
}

/* Days and weeks need less proof than other cycles, so that many short outages do not hide them. */
static bool is_plausible(const nf_schedule *schedule, recurrence found) {
    return found.share >= 0.25 || is_majority(schedule, found);
}

static void try_calendar(nf_schedule *schedule, double day) {
    if (is_plausible(schedule, recurrence_of(schedule, day))) schedule->daily = day;
    if (is_plausible(schedule, recurrence_of(schedule, WEEK * day))) schedule->weekly = WEEK * day;
    schedule->day = schedule->daily > 0 || schedule->weekly > 0 ? day : 0;
}

/* The usual time from one closure's end to that of the one `ahead`. */
static double usual_cycle(const nf_schedule *schedule, int ahead) {
    enum { MOST = 255 };
    double cycles[MOST] = {0};
    const int count = (int)nf_min(MOST, nf_max(0, schedule->count - 1 - ahead));
    for (int at = 0; at < count; at++)
        cycles[at] = schedule->closures[at + ahead].end - schedule->closures[at].end;
    nf_sort_doubles(cycles, count);
    return cycles[count / 2];
}

void nf_find_schedule(nf_schedule *schedule) {
    /* Plain numbers may count any unit from days to nanoseconds. */
    static const double days[] = {1, 24, 24 * 60, NF_DAY, NF_DAY * 1e3, NF_DAY * 1e6, NF_DAY * 1e9};
    for (size_t at = 0; at < NF_COUNT_OF(days) && schedule->day == 0; at++)
        if (!schedule->in_seconds || days[at] == NF_DAY) try_calendar(schedule, days[at]);
    for (int ahead = 1; ahead <= 2 && schedule->other == 0; ahead++) {
        const double cycle = usual_cycle(schedule, ahead);
        if (is_majority(schedule, recurrence_of(schedule, cycle))) schedule->other = cycle;
    }
}

/* ---- Judging a closure ---- */

/* Edges drift, as sunrise does, and years differ by a day. */
static double slack_of(const nf_schedule *schedule, double length, double cycle) {
    return schedule->tolerance + 0.01 * fmin(length, schedule->day > 0 ? schedule->day : cycle);
}

static bool has_closure(const nf_schedule *schedule, double begin, double end, double slack) {
    const nf_closure *closure = closure_at(schedule, (begin + end) / 2);
    return fabs(closure->begin - begin) <= slack && fabs(closure->end - end) <= slack;
}

/* In UTC, summer time moves a whole closure by an hour. */
static bool has_moved(const nf_schedule *schedule, double begin, double end) {
    const double hour = schedule->day / 24;
    return hour > 0 && 2 * (end - begin) >= hour &&
           (has_closure(schedule, begin - hour, end - hour, schedule->tolerance) ||
            has_closure(schedule, begin + hour, end + hour, schedule->tolerance));
}

/* The open time in a peer of `own`. NaN if that tells nothing: it lies amid a longer closure, or
 * past an end of the recording. */
static double open_in_peer(const nf_schedule *schedule, const nf_closure *own, double begin,
                           double end, double slack) {
    const double open = open_time(schedule, begin, end);
    if (open <= slack) {
        const nf_closure *peer = closure_at(schedule, (begin + end) / 2);
        return peer == own || (peer->begin < begin - slack && peer->end > end + slack) ? NAN : 0;
    }
    if (begin < -slack || end > last_closure(schedule)->begin + slack) return NAN;
    return has_moved(schedule, begin, end) ? 0 : open;
}

/* The median over the nearest peers of a part of `own`; NaN if it has none. */
static double usually_open(const nf_schedule *schedule, const nf_closure *own, double begin,
                           double end, double cycle) {
    enum { PEERS = 7, MOST_TRIED = 16 };
    const double slack = slack_of(schedule, end - begin, cycle);
    double opens[PEERS];
    int count = 0;
    for (int tried = 0; cycle > 0 && tried < MOST_TRIED && count < PEERS; tried++) {
        const int further = tried / 2;
        const double shift =
            (tried % 2 ? 1 : -1) * (clearing_shift(begin, end, cycle) + further * cycle);
        /* Where nights drift, the next one is the only good peer, and no coincidence. */
        if (further == 0 && 4 * (end - begin) > cycle &&
            has_closure(schedule, begin + shift, end + shift, slack))
            return 0;
        opens[count] = open_in_peer(schedule, own, begin + shift, end + shift, slack);
        count += !isnan(opens[count]);
    }
    nf_sort_doubles(opens, count);
    return count > 0 ? opens[count / 2] : NAN;
}

/* Whether the weeks around show that the clocks did not move: it ends as it did before, or not as
 * it does later. */
static bool keeps_the_hours(const nf_schedule *schedule, const nf_closure *own) {
    const double hour = schedule->day / 24, week = WEEK * schedule->day;
    for (int weeks = 1; weeks <= 2 && schedule->tolerance < hour; weeks++)
        if (closure_ending(schedule, own->end - weeks * week) ||
            closure_ending(schedule, own->end + weeks * week - hour))
            return true;
    return false;
}

/* In UTC, the closure in which the clocks move differs by an hour. Plain numbers show no season. */
static bool is_hour_of_change(const nf_schedule *schedule, const nf_closure *own, double span) {
    const double length = own->end - own->begin, end = schedule->origin + own->end;
    if (schedule->day == 0 || !is_near(schedule, span, schedule->day / 24) ||
        keeps_the_hours(schedule, own))
        return false;
    return schedule->in_seconds
               ? nf_is_season_of_change(end) && nf_time_since_sunday(end) < NF_DAY + length
               : length > schedule->day;
}

/* Of a part of `own`: 0 if some cycle has it closed, or else what the longest one tells. */
static double missed_in(const nf_schedule *schedule, const nf_closure *own, double begin,
                        double end) {
    const double cycles[] = {schedule->other, schedule->daily, schedule->weekly};
    double missed = end - begin;
    for (size_t at = 0; at < NF_COUNT_OF(cycles); at++) {
        const double open = usually_open(schedule, own, begin, end, cycles[at]);
        if (open == 0 || (end - begin > 2 * open && is_hour_of_change(schedule, own, open)))
            return 0;
        if (!isnan(open)) missed = open;
    }
    return missed;
}

/* A weekday may have longer hours than the others. The open time that the nearest weeks on both
 * sides agree on, or 0. */
static double missed_on_weekday(const nf_schedule *schedule, const nf_closure *own) {
    const double slack = slack_of(schedule, own->end - own->begin, schedule->weekly);
    double agreed = 0;
    for (int tried = 0; tried < 4; tried++) {
        const int weeks = (tried % 2 ? 1 : -1) * (1 + tried / 2);
        const double shift = weeks * schedule->weekly;
        const double open =
            open_in_peer(schedule, own, own->begin + shift, own->end + shift, slack);
        if (tried == 0) agreed = open;
        if (!is_near(schedule, open, agreed) && !(isnan(open) && abs(weeks) > 1)) return 0;
    }
    return is_hour_of_change(schedule, own, agreed) ? 0 : agreed;
}

/* What is left of the `missed` time without holidays: a few whole days, which end when the
 * schedule's days do. */
static double less_holidays(const nf_schedule *schedule, const nf_closure *own, double missed) {
    const double day = schedule->day;
    const double days = floor((own->end - own->begin + fmin(schedule->tolerance, day / 2)) / day);
    const double usual_day = fmax(open_time(schedule, own->begin - day, own->begin),
                                  open_time(schedule, own->end, own->end + day));
    if (days < 1 || days > MOST_HOLIDAYS + WEEKEND ||
        (days > MOST_HOLIDAYS && missed > (MOST_HOLIDAYS + 0.5) * usual_day))
        return missed;
    const double night = own->end - own->begin - days * day;
    /* That night may fall on a weekend, where any end would fit. */
    if (night > schedule->tolerance && !is_hour_of_change(schedule, own, fmin(night, day - night)))
        return missed_in(schedule, own, own->end - fmin(night, 2 * schedule->tolerance),
                         own->end) == 0
                   ? missed_in(schedule, own, own->begin, own->begin + night)
                   : missed;
    /* Without nights, the weekends before and after show when a day starts. */
    for (int ahead = -2 * WEEK; ahead <= 2 * WEEK; ahead++)
        if (ahead && closure_ending(schedule, own->end + ahead * day)) return 0;
    return missed;
}

/* A short recording has no second weekend to compare. Its time zone may not be known. */
static bool is_only_weekend(const nf_schedule *schedule, const nf_closure *own) {
    return schedule->in_seconds && last_closure(schedule)->begin < 2 * WEEK * NF_DAY &&
           is_near(schedule, own->end - own->begin, WEEKEND * NF_DAY) &&
           fabs(nf_time_since_sunday(schedule->origin + own->end) - NF_DAY) < 0.5 * NF_DAY;
}

double nf_missed_time(const nf_schedule *schedule, const nf_closure *closure) {
    if (is_only_weekend(schedule, closure)) return 0;
    double missed = missed_in(schedule, closure, closure->begin, closure->end);
    if (missed == 0 && schedule->weekly > 0) missed = missed_on_weekday(schedule, closure);
    return missed > 0 && schedule->day > 0 ? less_holidays(schedule, closure, missed) : missed;
}
