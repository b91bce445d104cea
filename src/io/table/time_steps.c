/* Watching whether the times of a series advance evenly. */
#include "io/table/timing.h"

/* Clocks jitter and are rounded, and months differ. */
static bool is_even(const nf_steps_seen *steps, double step) {
    const bool monthly = steps->in_seconds && fabs(steps->first) >= 28 * NF_DAY;
    return fabs(step - steps->first) <= (monthly ? 3 * NF_DAY : 0.05 * fabs(steps->first));
}

static nf_time_mark mark_of(const nf_stamp *stamp, int64_t position) {
    return (nf_time_mark){position, nf_excerpt_of(stamp->text, stamp->text + stamp->length)};
}

/* As where digits such as 2350, 31032020 or 12312020 go on to the next day, month or year. */
static bool may_wrap(nf_instant time) {
    static const double ends[][2] = {
        {23, 24},         {364, 366},           {2300, 2400},        {82800, NF_DAY},
        {230000, 240000}, {12280000, 12320000}, {28000000, 32000000}};
    const double number = nf_instant_as_number(time);
    for (size_t at = 0; at < NF_COUNT_OF(ends); at++)
        if (number >= ends[at][0] && number <= ends[at][1]) return true;
    return false;
}

/* A fall to the first time is a restart. Another may be a slip, so it counts once the times have
 * stayed behind for some rows; for dates before the first, two are enough. */
static void watch_for_restart(nf_steps_seen *steps, const nf_stamp *stamp, nf_instant time,
                              double step, int64_t position) {
    enum { ROWS_BEHIND = 8 };
    if (steps->are_clocks || steps->restart.position) return;
    if (nf_time_between(steps->before_fall, time) > 0) steps->fall.position = 0;
    const bool is_early = steps->in_seconds && nf_time_between(steps->start, steps->latest) < 0;
    if (steps->fall.position && (is_early || position + 1 >= steps->fall.position + ROWS_BEHIND))
        steps->restart = steps->fall;
    if (step >= 0 || steps->restart.position) return;
    if (nf_time_between(steps->start, time) == 0) steps->restart = mark_of(stamp, position);
    if (steps->fall.position || nf_moves_clocks(steps, step, -NF_HOUR) ||
        (!steps->in_seconds && may_wrap(steps->latest)))
        return;
    steps->fall = mark_of(stamp, position);
    steps->before_fall = steps->before_latest; /* the latest may be the slip */
}

static inline nf_status add_step(nf_context *context, nf_steps_seen *steps, const nf_stamp *stamp,
                                 nf_instant time, int64_t position) {
    static const double CENTURY = 36525.0 * NF_DAY;
    double step = nf_time_between(steps->latest, time);
    /* Two digits put the year after 68 a century back. */
    if (!stamp->understood && step < -0.9 * CENTURY) step += CENTURY;
    if (step < 0 || steps->fall.position) watch_for_restart(steps, stamp, time, step, position);
    if (position > steps->latest_position + 1) step /= (double)(position - steps->latest_position);
    if (!steps->has_step) steps->first = steps->least = steps->most = step;
    steps->has_step = true;
    steps->count++;
    if (step < steps->least) steps->least = step;
    if (step > steps->most) steps->most = step;
    if (!is_even(steps, step) && steps->uneven++ == 0)
        steps->first_uneven = mark_of(stamp, position);
    const nf_row_step taken = {position, step, time};
    return steps->early_count < NF_EARLY_STEPS ? nf_note_early_step(context, steps, taken)
                                               : nf_note_step(context, steps, taken);
}

static inline nf_status watch(nf_context *context, nf_time_steps *both, nf_date_order order,
                              const nf_stamp *stamp, int64_t position) {
    nf_steps_seen *steps = both->by_order + order;
    const nf_cell cell = {.begin = stamp->text, stamp->text + stamp->length};
    nf_instant local;
    if (!stamp->understood && !nf_read_local_time(cell, order, &local)) {
        steps->unread++;
        if (!*steps->first_unread.text && !nf_cell_is(cell, "nat") &&
            nf_kind_of_cell(cell, NF_POINT_NOTATION) == NF_CELL_WORD)
            steps->first_unread = nf_excerpt_of_cell(cell);
        return NF_OK;
    }
    const nf_instant *read = stamp->understood ? &stamp->instant : &local;
    const nf_instant time = {read->whole, read->rest};
    if (steps->has_latest) {
        NF_TRY(add_step(context, steps, stamp, time, position));
    } else {
        const nf_cell first = nf_trimmed(cell.begin, cell.end);
        steps->in_seconds = both->counts_seconds || !stamp->understood || nf_resembles_time(first);
        steps->are_clocks = nf_is_clock(first);
        if (nf_may_lack_year(first)) steps->first_yearless = nf_excerpt_of_cell(first);
        steps->start = steps->latest = time;
    }
    steps->has_latest = true;
    steps->before_latest = steps->latest;
    steps->latest = time;
    steps->latest_position = position;
    return NF_OK;
}

nf_status nf_watch_time(nf_context *context, nf_time_steps *steps, const nf_stamp *stamp,
                        int64_t position) {
    if (!stamp->understood && !steps->has_local_dates) {
        steps->by_order[NF_MONTH_FIRST] = steps->by_order[NF_DAY_FIRST];
        steps->by_order[NF_MONTH_FIRST].pace.pauses = (nf_bytes){0};
        steps->has_local_dates = true;
    }
    NF_TRY(watch(context, steps, NF_DAY_FIRST, stamp, position));
    return steps->has_local_dates ? watch(context, steps, NF_MONTH_FIRST, stamp, position) : NF_OK;
}

void nf_time_steps_free(nf_time_steps *steps) {
    for (int order = 0; order < NF_DATE_ORDERS; order++)
        nf_bytes_free(&steps->by_order[order].pace.pauses);
    nf_bytes_free(&steps->holes);
    nf_bytes_free(&steps->judged);
}

int64_t nf_skip_known_steps(nf_time_steps *steps, const double *times, int64_t count) {
    nf_steps_seen *seen = steps->by_order;
    nf_time_pace *pace = &seen->pace;
    const double least = pace->step - fmin(pace->shortfall, 0.5 * pace->step),
                 most = fmin(seen->most, 1.5 * pace->step);
    const int64_t first = seen->latest_position;
    int64_t last = first;
    while (seen->early_count == NF_EARLY_STEPS && !seen->fall.position && last + 1 < count &&
           times[last + 1] - times[last] >= least && times[last + 1] - times[last] <= most)
        last++;
    if (last == first) return last;
    seen->count += last - first;
    pace->steady += last - first;
    pace->steady_sum += times[last] - times[first];
    seen->before_latest.rest = times[last - 1];
    seen->latest.rest = times[last];
    seen->latest_position = last;
    return last;
}

static int compare_orders(const nf_time_steps *steps) {
    if (!steps->has_local_dates) return -1;
    const nf_steps_seen *one = steps->by_order, *other = one + 1;
    const int64_t excess =
        one->unread != other->unread ? one->unread - other->unread : one->uneven - other->uneven;
    return (excess > 0) - (excess < 0);
}

const nf_steps_seen *nf_likely_steps(const nf_time_steps *steps) {
    return steps->by_order + (compare_orders(steps) > 0);
}

/* Days such as Mar-15 and Mar-16 were read as years. */
static bool lacks_years(const nf_steps_seen *steps) {
    return *steps->first_yearless.text && steps->pace.step > 300.0 * NF_DAY;
}

static double even_step(const nf_time_steps *both, const nf_steps_seen *steps) {
    const nf_time_pace *pace = &steps->pace;
    const int64_t explained = nf_hole_count(both) + pace->springs + pace->autumns;
    return steps->in_seconds && !lacks_years(steps) && steps->uneven == explained &&
                   pace->steady > 0
               ? pace->steady_sum / (double)pace->steady
               : 0;
}

double nf_even_step(const nf_time_steps *steps) {
    const double step = even_step(steps, nf_likely_steps(steps));
    /* A dozen days could be as many months. */
    return compare_orders(steps) != 0 || step == even_step(steps, steps->by_order + 1) ? step : 0;
}

nf_status nf_judge_steps(nf_context *context, const nf_columns *columns,
                         const nf_load_options *options, nf_time_steps *steps) {
    if (lacks_years(nf_likely_steps(steps))) return NF_OK;
    const nf_time_mark *restart = &nf_likely_steps(steps)->restart;
    if (!restart->position || options->time_column) return nf_list_holes(context, steps);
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
    } units[] = {{NF_DAY, " d"}, {NF_HOUR, " h"}, {60, " min"}, {1, " s"}};
    size_t unit = 0;
    while (unit + 1 < NF_COUNT_OF(units) &&
           (!steps->in_seconds || fabs(step) < units[unit].seconds))
        unit++;
    step_text described = {""};
    nf_print(described.text, "%.4g%s", step / units[unit].seconds,
             steps->in_seconds ? units[unit].name : "");
    return described;
}

nf_steps_text nf_describe_unchecked(const nf_time_steps *steps) {
    const nf_steps_seen *seen = nf_likely_steps(steps);
    nf_steps_text described = {""};
    const char *unread = lacks_years(seen) ? seen->first_yearless.text : seen->first_unread.text;
    if (steps->lacks_parts)
        nf_print(described.text, "has its times in several columns, which are not understood "
                                 "together, so they are not checked for missing rows");
    else if (*unread)
        nf_print(described.text,
                 "has times such as '%s', which are not understood, so they are "
                 "not checked for missing rows",
                 unread);
    return described;
}

nf_steps_text nf_describe_steps(const nf_time_steps *steps) {
    const nf_steps_seen *seen = nf_likely_steps(steps);
    nf_steps_text described = {""};
    if (!lacks_years(seen) && (seen->uneven > 0 || (seen->has_step && seen->first == 0)))
        nf_print(described.text,
                 "has uneven time steps, from %s to %s, first at position %" PRId64
                 " (%s); a window counts rows, not time",
                 describe(seen, seen->least).text, describe(seen, seen->most).text,
                 seen->uneven > 0 ? seen->first_uneven.position : 1,
                 seen->uneven > 0 ? seen->first_uneven.time.text : "all times are the same");
    return described;
}
