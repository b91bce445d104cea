/* Watching whether the times of a series advance evenly. */
#include "io/table/timing.h"

enum { DAY = 86400 };

/* Clocks jitter and are rounded, and months differ. */
static bool is_even(const nf_steps_seen *steps, double step) {
    const bool monthly = steps->in_seconds && fabs(steps->first) >= 28 * DAY;
    return fabs(step - steps->first) <= (monthly ? 3 * DAY : 0.05 * fabs(steps->first));
}

static nf_time_mark mark_of(const nf_stamp *stamp, int64_t position) {
    return (nf_time_mark){position, nf_excerpt_of(stamp->text, stamp->text + stamp->length)};
}

/* A fall to the first time is a restart. One to before it may be a slip, or the wrap of digits such
 * as 31032020 or 2350, so that counts only for dates, and if the next is early too. */
static void watch_for_restart(nf_steps_seen *steps, const nf_stamp *stamp, nf_instant time,
                              double step, int64_t position) {
    if (steps->are_clocks || steps->restart.position) return;
    if (steps->fall.position && nf_time_between(steps->before_fall, time) <= 0)
        steps->restart = steps->fall;
    steps->fall.position = 0;
    if (step >= 0 || steps->restart.position) return;
    const double since_start = nf_time_between(steps->start, time);
    if (since_start == 0) steps->restart = mark_of(stamp, position);
    if (since_start >= 0 || !steps->in_seconds) return;
    steps->fall = mark_of(stamp, position);
    steps->before_fall = steps->latest;
}

static inline void add_step(nf_steps_seen *steps, const nf_stamp *stamp, nf_instant time,
                            int64_t position) {
    static const double CENTURY = 36525.0 * DAY;
    double step = nf_time_between(steps->latest, time);
    /* Two digits put the year after 68 a century back. */
    if (!stamp->understood && step < -0.9 * CENTURY) step += CENTURY;
    if (step < 0 || steps->fall.position) watch_for_restart(steps, stamp, time, step, position);
    if (position > steps->latest_position + 1) step /= (double)(position - steps->latest_position);
    if (!steps->has_step) steps->first = steps->least = steps->most = step;
    steps->has_step = true;
    steps->sum += step;
    steps->count++;
    if (step < steps->least) steps->least = step;
    if (step > steps->most) steps->most = step;
    if (!is_even(steps, step) && steps->uneven++ == 0)
        steps->first_uneven = mark_of(stamp, position);
}

static inline void watch(nf_time_steps *both, nf_date_order order, const nf_stamp *stamp,
                         double clock, int64_t position) {
    nf_steps_seen *steps = both->by_order + order;
    const nf_cell cell = {.begin = stamp->text, stamp->text + stamp->length};
    nf_instant local;
    if (!stamp->understood && !nf_read_local_time(cell, order, &local)) {
        steps->unread++;
        return;
    }
    const nf_instant *read = stamp->understood ? &stamp->instant : &local;
    const nf_instant time = {read->whole, read->rest + clock};
    if (steps->has_latest) {
        add_step(steps, stamp, time, position);
    } else {
        const nf_cell first = nf_trimmed(cell.begin, cell.end);
        steps->in_seconds = both->counts_seconds || nf_resembles_time(first);
        steps->are_clocks = nf_is_clock(first);
        steps->start = time;
    }
    steps->has_latest = true;
    steps->latest = time;
    steps->latest_position = position;
}

void nf_watch_time(nf_time_steps *steps, const nf_stamp *stamp, double clock, int64_t position) {
    if (!stamp->understood && !steps->has_local_dates) {
        steps->by_order[NF_MONTH_FIRST] = steps->by_order[NF_DAY_FIRST];
        steps->has_local_dates = true;
    }
    watch(steps, NF_DAY_FIRST, stamp, clock, position);
    if (steps->has_local_dates) watch(steps, NF_MONTH_FIRST, stamp, clock, position);
}

int64_t nf_skip_known_steps(nf_time_steps *steps, const double *times, int64_t count) {
    nf_steps_seen *seen = steps->by_order;
    const double least = fmax(seen->least, 0), most = seen->most;
    int64_t last = seen->latest_position;
    while (seen->has_step && !seen->fall.position && last + 1 < count &&
           times[last + 1] - times[last] >= least && times[last + 1] - times[last] <= most)
        last++;
    seen->latest.rest = times[last];
    seen->latest_position = last;
    return last;
}

/* The order in which more dates exist, or else in which fewer steps are uneven. */
static int compare_orders(const nf_time_steps *steps) {
    if (!steps->has_local_dates) return -1;
    const nf_steps_seen *one = steps->by_order, *other = one + 1;
    const int64_t excess =
        one->unread != other->unread ? one->unread - other->unread : one->uneven - other->uneven;
    return (excess > 0) - (excess < 0);
}

static double even_step(const nf_steps_seen *steps) {
    return steps->in_seconds && steps->uneven == 0 && steps->sum > 0 ? steps->sum / steps->count
                                                                     : 0;
}

double nf_even_step(const nf_time_steps *steps) {
    const int better = compare_orders(steps);
    const double step = even_step(steps->by_order + (better > 0));
    /* A dozen days could be as many months. */
    return better != 0 || step == even_step(steps->by_order + 1) ? step : 0;
}

nf_status nf_refuse_restart(nf_context *context, const nf_columns *columns,
                            const nf_load_options *options, const nf_time_steps *steps) {
    const nf_time_mark *restart = &steps->by_order[compare_orders(steps) > 0].restart;
    if (!restart->position || options->time_column) return NF_OK;
    const bool is_nameless =
        columns->time < columns->index_count && !*columns->headings[columns->time];
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s: the times start again at position %" PRId64
                   " (%s), so it may hold several series; keep the rows of one, or %sname the "
                   "`time_column` to take them in this order",
                   columns->source, restart->position, restart->time.text,
                   is_nameless ? "make the index a column and " : "");
}

typedef struct step_text {
    char text[40];
} step_text;

static step_text describe(const nf_steps_seen *steps, double step) {
    static const struct {
        double seconds;
        const char *name;
    } units[] = {{DAY, " d"}, {3600, " h"}, {60, " min"}, {1, " s"}};
    size_t unit = 0;
    while (unit + 1 < NF_COUNT_OF(units) &&
           (!steps->in_seconds || fabs(step) < units[unit].seconds))
        unit++;
    step_text described = {""};
    nf_print(described.text, "%.4g%s", step / units[unit].seconds,
             steps->in_seconds ? units[unit].name : "");
    return described;
}

nf_steps_text nf_describe_steps(const nf_time_steps *steps) {
    const nf_steps_seen *seen = steps->by_order + (compare_orders(steps) > 0);
    nf_steps_text described = {""};
    if (seen->uneven > 0 || (seen->has_step && seen->first == 0))
        nf_print(described.text,
                 "has uneven time steps, from %s to %s, first at position %" PRId64
                 " (%s); a window counts rows, not time",
                 describe(seen, seen->least).text, describe(seen, seen->most).text,
                 seen->uneven > 0 ? seen->first_uneven.position : 1,
                 seen->uneven > 0 ? seen->first_uneven.time.text : "all times are the same");
    return described;
}
