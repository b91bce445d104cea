/* Watching whether the times of a series advance evenly. */
#include "io/stream/stream.h"

enum { DAY = 86400 };

/* Clocks jitter and are rounded, and months differ. */
static bool is_even(const nf_steps_seen *steps, double step) {
    const bool monthly = steps->in_seconds && fabs(steps->first) >= 28 * DAY;
    return fabs(step - steps->first) <= (monthly ? 3 * DAY : 0.05 * fabs(steps->first));
}

static void add_step(nf_steps_seen *steps, const nf_stamp *stamp, int64_t position) {
    const double step = nf_time_between(steps->latest, stamp->instant) /
                        (double)(position - steps->latest_position);
    if (!steps->has_step) steps->first = steps->least = steps->most = step;
    steps->has_step = true;
    if (step < 0 && steps->has_dates && !steps->restart &&
        nf_time_between(steps->start, stamp->instant) <= 0) {
        steps->restart = position;
        steps->restart_time = nf_excerpt_of(stamp->text, stamp->text + stamp->length);
    }
    steps->sum += step;
    steps->count++;
    if (step < steps->least) steps->least = step;
    if (step > steps->most) steps->most = step;
    if (is_even(steps, step) || steps->uneven++ > 0) return;
    steps->first_uneven = position;
    steps->uneven_time = nf_excerpt_of(stamp->text, stamp->text + stamp->length);
}

static void watch(nf_steps_seen *steps, const nf_table *table, nf_date_order order,
                  int64_t position) {
    for (int64_t row = 0; row < table->rows; row++) {
        nf_stamp stamp = ((const nf_stamp *)table->stamps.data)[row];
        const nf_cell cell = {.begin = stamp.text, stamp.text + stamp.length};
        if (!stamp.understood && !nf_read_local_time(cell, order, &stamp.instant)) {
            steps->unread++;
            continue;
        }
        if (steps->has_latest) {
            add_step(steps, &stamp, position + row);
        } else {
            const nf_cell first = nf_trimmed(cell.begin, cell.end);
            steps->in_seconds = table->has_compact_dates || nf_resembles_time(first);
            steps->has_dates = steps->in_seconds && !nf_is_clock(first);
            steps->start = stamp.instant;
        }
        steps->has_latest = true;
        steps->latest = stamp.instant;
        steps->latest_position = position + row;
    }
}

void nf_watch_steps(nf_time_steps *steps, const nf_table *table, int64_t position) {
    nf_steps_seen *both = steps->by_order;
    bool is_plain = !steps->has_local_dates;
    for (int64_t row = 0; is_plain && row < table->rows; row++)
        is_plain = ((const nf_stamp *)table->stamps.data)[row].understood;
    steps->has_local_dates = !is_plain;
    watch(both + NF_DAY_FIRST, table, NF_DAY_FIRST, position);
    if (is_plain)
        both[NF_MONTH_FIRST] = both[NF_DAY_FIRST];
    else
        watch(both + NF_MONTH_FIRST, table, NF_MONTH_FIRST, position);
}

/* The order in which more dates exist, or else in which fewer steps are uneven. */
static int compare_orders(const nf_time_steps *steps) {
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

nf_status nf_refuse_restart(nf_context *context, const char *name, const nf_time_steps *both) {
    const nf_steps_seen *steps = both->by_order + (compare_orders(both) > 0);
    if (!steps->restart) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s: the times start again at position %" PRId64
                   " (%s), so it may hold several series; keep the rows of one, or name the "
                   "`time_column` to take them in the file's order",
                   name, steps->restart, steps->restart_time.text);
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

void nf_warn_of_steps(nf_context *context, const char *name, const nf_time_steps *both) {
    const nf_steps_seen *steps = both->by_order + (compare_orders(both) > 0);
    if (steps->uneven > 0 || (steps->has_step && steps->first == 0))
        nf_warn(context,
                "%s has uneven time steps, from %s to %s, first at position %" PRId64
                " (%s); a window counts rows, not time",
                name, describe(steps, steps->least).text, describe(steps, steps->most).text,
                steps->uneven > 0 ? steps->first_uneven : 1,
                steps->uneven > 0 ? steps->uneven_time.text : "all times are the same");
}
