/* Telling missing rows, or holes, from jitter and from the pauses of a schedule. */
#include "io/table/timing.h"

enum { HOUR = 3600, DAY = 86400, STEPS_PER_HOLE = 10 };

typedef struct pause {
    int64_t position;
    double step;
} pause;

static bool is_near(const nf_steps_seen *steps, double span, double other) {
    return fabs(span - other) < steps->pace / 2;
}

/* A schedule, such as a market's, resumes as long after the pause before as it did one or two
 * pauses ago. A single night is evidence too: it ends whole days after the last start. */
static void vote_on_schedule(nf_steps_seen *steps, nf_instant time, double step) {
    nf_pauses *pauses = &steps->pauses;
    const double period = nf_time_between(pauses->count ? pauses->resumed : steps->start, time);
    const bool is_night = steps->in_seconds && period - step < fmin(step, DAY) &&
                          is_near(steps, period, DAY * round(period / DAY));
    pauses->scheduled += is_night ? 2
                                  : is_near(steps, period, pauses->periods[0]) ||
                                        is_near(steps, period, pauses->periods[1]);
    pauses->periods[1] = pauses->periods[0];
    pauses->periods[0] = period;
    pauses->resumed = time;
}

/* Times count from a Thursday, the first of January. */
bool nf_is_time_of_change(const nf_steps_seen *steps, nf_instant time) {
    const double seconds = (double)time.whole + time.rest, day = fmod(seconds / DAY, 365.2425);
    const double into_sunday = fmod(seconds + 4 * DAY, 7 * DAY);
    return !steps->are_clocks && into_sunday >= HOUR && into_sunday < 4 * HOUR + steps->pace &&
           ((day > 64 && day < 99) || (day > 241 && day < 313));
}

static nf_status note_pause(nf_context *context, nf_steps_seen *steps, nf_instant time, double step,
                            int64_t position) {
    enum { ALWAYS_LISTED = 1 << 16 };
    nf_pauses *pauses = &steps->pauses;
    if (nf_moves_clocks(steps, step, HOUR) && nf_is_time_of_change(steps, time)) {
        steps->springs++;
        return NF_OK;
    }
    vote_on_schedule(steps, time, step);
    /* Times without a pace must not fill the memory of a stream. */
    pauses->are_many |= ++pauses->count > ALWAYS_LISTED + steps->count / STEPS_PER_HOLE;
    if (pauses->are_many) return NF_OK;
    if (pauses->fell_at == position - 1) step -= pauses->fell_by;
    return nf_bytes_append(context, &pauses->list, &(pause){position, step}, sizeof(pause));
}

/* One wrong time makes a fall beside a pause, and the two cancel. */
static void note_fall(nf_steps_seen *steps, double step, int64_t position) {
    nf_pauses *pauses = &steps->pauses;
    pauses->fell_at = position;
    pauses->fell_by = steps->pace - step;
    if (pauses->list.size == 0) return;
    pause *latest = (pause *)(pauses->list.data + pauses->list.size) - 1;
    if (latest->position == position - 1) latest->step -= pauses->fell_by;
}

/* A log's first step is often odd: from its start to the first tick, say. */
static nf_status change_pace(nf_context *context, nf_steps_seen *steps, double step) {
    nf_bytes_free(&steps->pauses.list);
    steps->pauses = (nf_pauses){0};
    steps->pace = step;
    steps->steady = 2;
    steps->steady_sum = nf_time_between(steps->before_latest, steps->latest) + step;
    steps->shortfall = 0;
    return steps->first > 1.5 * step
               ? note_pause(context, steps, steps->before_latest, steps->first, 1)
               : NF_OK;
}

nf_status nf_note_odd_step(nf_context *context, nf_steps_seen *steps, nf_instant time, double step,
                           int64_t position) {
    if (steps->count == 3 && /* and the second step is like it */
        fabs(nf_time_between(steps->start, steps->latest) - steps->first - step) < step / 2)
        return change_pace(context, steps, step);
    if (steps->pace <= 0) return NF_OK;
    if (step > steps->pace) return note_pause(context, steps, time, step, position);
    if (nf_moves_clocks(steps, step, -HOUR))
        steps->autumns++;
    else if (step < 0)
        note_fall(steps, step, position);
    else
        steps->shortfall = fmax(steps->shortfall, steps->pace - step);
    return NF_OK;
}

nf_status nf_list_holes(nf_context *context, const nf_steps_seen *steps, nf_bytes *holes) {
    const nf_pauses *pauses = &steps->pauses;
    if (pauses->are_many || 2 * pauses->scheduled > pauses->count ||
        STEPS_PER_HOLE * (steps->count - steps->steady) > steps->count)
        return NF_OK;
    /* Jitter makes steps as much longer as shorter. */
    const double usual = steps->steady_sum / (double)steps->steady;
    const double jitter = usual - (steps->pace - steps->shortfall);
    const pause *list = (const pause *)pauses->list.data;
    for (int64_t at = 0; at < pauses->count; at++) {
        /* Some countries put their clocks forward on other days. */
        if (list[at].step <= 1.75 * usual + jitter ||
            (steps->autumns > steps->springs && nf_moves_clocks(steps, list[at].step, HOUR)))
            continue;
        const nf_hole hole = {list[at].position, llround(fmin(list[at].step / usual, 1e12)) - 1};
        NF_TRY(nf_bytes_append(context, holes, &hole, sizeof hole));
    }
    return NF_OK;
}
