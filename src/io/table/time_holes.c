/* Telling missing rows, or holes, from jitter, from the pauses of a schedule, and from the spread
 * of uneven times. */
#include "io/table/schedule.h"
#include "io/table/timing.h"

/* What counts as a pause. */
typedef struct yardstick {
    double usual, longest; /* of the other steps */
} yardstick;

/* Jitter makes steps as much longer as shorter. */
static yardstick of_steady_times(const nf_time_pace *pace) {
    const double usual = pace->steady_sum / (double)pace->steady;
    return (yardstick){usual, 1.75 * usual + usual - (pace->step - pace->shortfall)};
}

static double elapsed(const nf_steps_seen *steps) {
    return nf_time_between(steps->start, steps->latest) + steps->pace.behind;
}

/* Outages stand apart from the longest tenth of the steps: past a break in their lengths, or far
 * above them. A break is wider than an octave, so the steps need sorting only by octaves. */
static yardstick of_uneven_times(const nf_steps_seen *steps) {
    enum { OCTAVES = 64, BREAK = 4, FAR = 50 };
    struct {
        int64_t count;
        double least, most;
    } octaves[OCTAVES] = {{0}};
    const nf_time_pace *pace = &steps->pace;
    const nf_pause *list = (const nf_pause *)pace->pauses.data;
    int64_t longer = nf_pause_count(pace), ordinary = steps->count;
    for (int64_t at = 0; at < longer; at++) {
        const double step = list[at].step;
        const int own = (int)fmax(0, fmin(logb(step / pace->unlisted), OCTAVES - 1));
        octaves[own].least = octaves[own].count++ ? fmin(octaves[own].least, step) : step;
        octaves[own].most = fmax(octaves[own].most, step);
    }
    double reach = pace->unlisted, decile = reach, time = elapsed(steps);
    for (int at = 0; at < OCTAVES; longer -= octaves[at++].count) {
        const bool is_common = NF_STEPS_PER_HOLE * longer > steps->count;
        if (is_common || octaves[at].least <= BREAK * reach) reach = fmax(reach, octaves[at].most);
        if (is_common) decile = reach;
    }
    const double longest = fmin(BREAK * reach, FAR * decile);
    for (int64_t at = 0; at < nf_pause_count(pace); at++) {
        if (list[at].step <= longest) continue;
        time -= list[at].step;
        ordinary--;
    }
    return (yardstick){time > 0 ? time / (double)ordinary : pace->step, longest};
}

/* Some countries put their clocks forward on other days. */
static bool is_closure(const nf_steps_seen *steps, yardstick by, const nf_pause *pause) {
    return pause->step > by.longest && !(steps->pace.autumns > steps->pace.springs &&
                                         nf_moves_clocks(steps, pause->step, NF_HOUR));
}

static nf_status find_schedule(nf_context *context, const nf_steps_seen *steps, yardstick by,
                               nf_schedule *schedule) {
    const nf_pause *list = (const nf_pause *)steps->pace.pauses.data;
    const int64_t pauses = nf_pause_count(&steps->pace);
    nf_closure *closures;
    NF_TRY(nf_alloc(context, NF_CPU, pauses + 2, sizeof *closures, "the pauses", &closures));
    nf_closure *latest = closures;
    *latest = (nf_closure){-INFINITY, 0, 0};
    for (int64_t at = 0; at <= pauses; at++) {
        if (at < pauses && !is_closure(steps, by, list + at)) continue;
        const double begin =
            by.usual + (at < pauses ? list[at].end - list[at].step : elapsed(steps));
        latest[1] = (nf_closure){begin, at < pauses ? list[at].end : INFINITY,
                                 latest->open_before + begin - latest->end};
        latest++;
    }
    *schedule = (nf_schedule){closures, latest + 1 - closures, .tolerance = by.longest - by.usual,
                              .origin = nf_instant_as_number(steps->start),
                              .in_seconds = steps->in_seconds};
    nf_find_schedule(schedule);
    return NF_OK;
}

/* Also counts the pauses that a schedule explains. */
static nf_status list_by(nf_context *context, const nf_steps_seen *steps, yardstick by,
                         nf_bytes *judged, int64_t *scheduled) {
    judged->size = 0;
    nf_schedule schedule;
    NF_TRY(find_schedule(context, steps, by, &schedule));
    const nf_pause *list = (const nf_pause *)steps->pace.pauses.data;
    const nf_closure *closure = schedule.closures;
    for (int64_t at = 0; at < nf_pause_count(&steps->pace); at++) {
        NF_TRY(nf_poll(context, at));
        if (!is_closure(steps, by, list + at)) continue;
        const double missed = nf_missed_time(&schedule, ++closure);
        const bool has_time_of_day = steps->in_seconds && (missed > 0 || schedule.day > 0);
        const nf_judged_pause pause = {
            (double)list[at].position,
            missed > 0 ? round(fmax(1, fmin(missed / by.usual, 1e12))) : 0, list[at].step,
            schedule.tolerance, has_time_of_day ? schedule.origin + list[at].end : NAN};
        *scheduled += missed == 0;
        NF_TRY(nf_bytes_append(context, judged, &pause, sizeof pause));
    }
    return NF_OK;
}

/* Whether nine steps in ten are steady or scheduled. */
static bool are_steady(const nf_steps_seen *steps, int64_t scheduled) {
    return NF_STEPS_PER_HOLE * (steps->count - steps->pace.steady - scheduled) <= steps->count;
}

/* Whether the times keep to a grid, which proves each lost row, however many there are. Events
 * would share a tick or miss the grid, and a slower pace would repeat its step. */
static bool keep_to_grid(const nf_steps_seen *steps) {
    enum { LEAST_STEPS = 100 };
    const nf_time_pace *pace = &steps->pace;
    if (steps->count < LEAST_STEPS || 2 * pace->steady <= steps->count ||
        pace->shortfall > 0.1 * pace->step)
        return false;
    const nf_pause *list = (const nf_pause *)pace->pauses.data;
    const double tick = of_steady_times(pace).usual;
    int64_t off_grid = 0, repeats = 0;
    for (int64_t at = 0; at < nf_pause_count(pace); at++) {
        off_grid += fabs(remainder(list[at].step, tick)) > 0.1 * tick;
        repeats += at > 0 && list[at].position == list[at - 1].position + 1 &&
                   fabs(list[at].step - list[at - 1].step) < 0.5 * tick;
    }
    return NF_STEPS_PER_HOLE * off_grid <= nf_pause_count(pace) &&
           2 * repeats < nf_pause_count(pace);
}

static nf_status judge_pauses(nf_context *context, const nf_steps_seen *steps, nf_bytes *judged) {
    const nf_time_pace *pace = &steps->pace;
    int64_t scheduled = 0;
    if (nf_pause_count(pace) == 0) return NF_OK;
    if (are_steady(steps, nf_pause_count(pace))) {
        NF_TRY(list_by(context, steps, of_steady_times(pace), judged, &scheduled));
        if (are_steady(steps, scheduled) || keep_to_grid(steps)) return NF_OK;
    }
    return list_by(context, steps, of_uneven_times(steps), judged, &scheduled);
}

nf_status nf_list_holes(nf_context *context, nf_time_steps *steps) {
    NF_TRY(judge_pauses(context, nf_likely_steps(steps), &steps->judged));
    const nf_judged_pause *list = (const nf_judged_pause *)steps->judged.data;
    for (size_t at = 0; at < steps->judged.size / sizeof *list; at++) {
        const nf_hole hole = {(int64_t)list[at].position, (int64_t)list[at].rows};
        if (hole.rows > 0) NF_TRY(nf_bytes_append(context, &steps->holes, &hole, sizeof hole));
    }
    return NF_OK;
}
