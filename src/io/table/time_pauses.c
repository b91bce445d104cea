/* Finding the pace of a series' times, and listing the pauses in them, in one pass. */
#include "io/table/timing.h"

/* Times count from a Thursday, the first of January. */
bool nf_is_season_of_change(double seconds) {
    const double day = fmod(seconds / NF_DAY, 365.2425);
    return (day > 64 && day < 99) || (day > 241 && day < 313);
}

double nf_time_since_sunday(double seconds) {
    return fmod(seconds + 4 * NF_DAY, 7 * NF_DAY);
}

bool nf_is_time_of_change(const nf_steps_seen *steps, nf_instant time) {
    const double seconds = nf_instant_as_number(time);
    const double into_sunday = nf_time_since_sunday(seconds);
    return !steps->are_clocks && into_sunday >= NF_HOUR &&
           into_sunday < 4 * NF_HOUR + steps->pace.step && nf_is_season_of_change(seconds);
}

static void drop_short_pauses(nf_time_pace *pace) {
    nf_pause *list = (nf_pause *)pace->pauses.data;
    size_t kept = 0;
    pace->unlisted *= 2;
    for (int64_t at = 0; at < nf_pause_count(pace); at++)
        if (list[at].step > pace->unlisted) list[kept++] = list[at];
    pace->pauses.size = kept * sizeof *list;
}

static nf_status note_pause(nf_context *context, nf_steps_seen *steps, nf_row_step step) {
    enum { ALWAYS_LISTED = 1 << 16 };
    nf_time_pace *pace = &steps->pace;
    if (nf_moves_clocks(steps, step.length, NF_HOUR) && nf_is_time_of_change(steps, step.time)) {
        pace->springs++;
        return NF_OK;
    }
    if (pace->fell_at == step.position - 1) {
        step.length -= pace->fell_by;
        pace->behind -= pace->fell_by;
    }
    if (step.length <= pace->unlisted) return NF_OK;
    const nf_pause pause = {step.position, step.length,
                            nf_time_between(steps->start, step.time) + pace->behind};
    NF_TRY(nf_bytes_append(context, &pace->pauses, &pause, sizeof pause));
    /* Uneven times must not fill the memory of a stream. */
    if (nf_pause_count(pace) > ALWAYS_LISTED + steps->count / NF_STEPS_PER_HOLE)
        drop_short_pauses(pace);
    return NF_OK;
}

/* One wrong time makes a fall beside a pause, and the two cancel. */
static void note_fall(nf_time_pace *pace, nf_row_step step) {
    const double fall = pace->step - step.length;
    const int64_t count = nf_pause_count(pace);
    nf_pause *list = (nf_pause *)pace->pauses.data;
    if (count > 0 && list[count - 1].position == step.position - 1) {
        list[count - 1].step -= fall;
        list[count - 1].end -= fall;
        if (list[count - 1].step <= pace->unlisted) pace->pauses.size -= sizeof *list;
        return;
    }
    pace->fell_at = step.position;
    pace->fell_by = fall;
    pace->behind += fall;
}

nf_status nf_note_odd_step(nf_context *context, nf_steps_seen *steps, nf_row_step step) {
    nf_time_pace *pace = &steps->pace;
    if (step.length > pace->step) return note_pause(context, steps, step);
    if (nf_moves_clocks(steps, step.length, -NF_HOUR))
        pace->autumns++;
    else if (step.length < 0)
        note_fall(pace, step);
    else if (step.position > 1) /* a log's first step may lead from its start to the first tick */
        pace->shortfall = fmax(pace->shortfall, pace->step - step.length);
    return NF_OK;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void nf_sort_doubles(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, compare_doubles);
}

nf_status nf_note_early_step(nf_context *context, nf_steps_seen *steps, nf_row_step step) {
    if (steps->early_count == 0 && step.length <= 0) return NF_OK;
    steps->early[steps->early_count++] = step;
    double rises[NF_EARLY_STEPS];
    int count = 0;
    for (int at = 0; at < steps->early_count; at++)
        if (steps->early[at].length > 0) rises[count++] = steps->early[at].length;
    nf_sort_doubles(rises, count);
    const double median = rises[(count - 1) / 2];
    if (median == steps->pace.step) return nf_note_step(context, steps, step);
    nf_bytes_free(&steps->pace.pauses);
    steps->pace = (nf_time_pace){.step = median, .unlisted = 1.5 * median};
    for (int at = 0; at < steps->early_count; at++)
        NF_TRY(nf_note_step(context, steps, steps->early[at]));
    return NF_OK;
}
