/* Telling missing rows, or holes, from jitter and from the pauses of a schedule. */
#include "io/table/timing.h"

enum { HOUR = 3600, DAY = 86400, STEPS_PER_HOLE = 10 };

typedef struct pause {
    int64_t position;
    double step;
} pause;

static bool is_near(const nf_steps_seen *steps, double span, double other) {
    return fabs(span - other) < steps->first / 2;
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

nf_status nf_note_pause(nf_context *context, nf_steps_seen *steps, nf_instant time, double step,
                        int64_t position) {
    enum { ALWAYS_LISTED = 1 << 16 };
    nf_pauses *pauses = &steps->pauses;
    vote_on_schedule(steps, time, step);
    /* Times without a pace must not fill the memory of a stream. */
    pauses->are_many |= ++pauses->count > ALWAYS_LISTED + steps->count / STEPS_PER_HOLE;
    if (pauses->are_many) return NF_OK;
    return nf_bytes_append(context, &pauses->list, &(pause){position, step}, sizeof(pause));
}

nf_status nf_list_holes(nf_context *context, const nf_steps_seen *steps, nf_bytes *holes) {
    const nf_pauses *pauses = &steps->pauses;
    if (pauses->are_many || 2 * pauses->scheduled > pauses->count ||
        STEPS_PER_HOLE * (steps->count - steps->steady) > steps->count)
        return NF_OK;
    /* Jitter, and a clock that is put back in autumn, make steps as much longer as shorter. */
    const double usual = steps->steady_sum / (double)steps->steady;
    const double jitter = usual - fmax(steps->least, steps->in_seconds ? -HOUR : 0);
    const pause *list = (const pause *)pauses->list.data;
    for (int64_t at = 0; at < pauses->count; at++) {
        if (list[at].step <= 1.75 * usual + jitter) continue;
        const nf_hole hole = {list[at].position, llround(fmin(list[at].step / usual, 1e12)) - 1};
        NF_TRY(nf_bytes_append(context, holes, &hole, sizeof hole));
    }
    return NF_OK;
}
