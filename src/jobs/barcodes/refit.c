/* The Viterbi path of one barcode, and ridge regression of its events on its levels. */
#include "jobs/barcodes/decoder.h"

enum { LONGEST_PATH = 3 * NF_MOST_STATES, SLACK = 8 };

typedef struct path {
    int first; /* event */
    int count;
    int events[NF_MOST_STATES], states[NF_MOST_STATES]; /* the emissions, last first */
} path;

static int emission(const nf_event *event, nf_state state) {
    const int difference = event->level - state.level;
    return event->step + (difference * difference * event->weight >> 16);
}

/* costs[t][s] is V before event t. The walk back repeats the comparisons of the recurrence. */
static void trace(const nf_state *states, int count, const nf_event *events, int end, path *found) {
    int16_t costs[LONGEST_PATH + 1][NF_MOST_STATES] = {{0}};
    int16_t arrivals[LONGEST_PATH + 1][NF_MOST_STATES + 1];
    const int first = (int)nf_max(0, end - 3 * count);
    events += first;
    end -= first;
    for (int s = 0; s < count; s++) costs[0][s] = NF_UNREACHED;
    for (int t = 0; t <= end; t++) {
        int arrive = events[t].entry;
        for (int s = 0; s < count; s++) {
            arrivals[t][s] = (int16_t)arrive;
            arrive += states[s].skip;
            arrive = costs[t][s] < arrive ? costs[t][s] : arrive;
        }
        arrivals[t][count] = (int16_t)arrive;
        for (int s = 0; t < end && s < count; s++) {
            const int stay = costs[t][s] + events[t].stay;
            const int step = arrivals[t][s] + emission(events + t, states[s]);
            costs[t + 1][s] = (int16_t)(stay < step ? stay : step);
        }
    }
    int t = end;
    found->count = 0;
    for (int s = count - 1; s >= 0 && t > 0; s--) {
        if (arrivals[t][s + 1] != costs[t][s]) continue;
        for (t--; t > 0 && costs[t + 1][s] == costs[t][s] + events[t].stay;) t--;
        found->events[found->count] = first + t;
        found->states[found->count++] = s;
    }
    found->first = first + t;
}

static void regress(const path *best, const nf_state *states, const nf_event *events,
                    nf_read_end *end) {
    /* The centiles' scale counts as much as ten events of a usual weight. */
    const float prior = 10 * 20000.0f, unit = NF_LEVEL_UNIT;
    float weights = prior, levels = 0, squares = prior, residuals = 0, products = 0;
    for (int at = 0; at < best->count; at++) {
        const nf_event *event = events + best->events[at];
        const float weight = event->weight, level = (float)states[best->states[at]].level / unit;
        const float residual = (float)event->level / unit - level;
        weights += weight;
        levels += weight * level;
        squares += weight * level * level;
        residuals += weight * residual;
        products += weight * level * residual;
    }
    const float determinant = weights * squares - levels * levels;
    const float slope = (weights * products - levels * residuals) / determinant;
    end->gain = 1 / fmaxf(1 + slope, 0.5f);
    end->offset = -(residuals - slope * levels) / weights * end->gain;
}

void nf_refit_end(const nf_state_table *table, uint64_t fit, const nf_event *events,
                  const nf_segments *segments, nf_read_end *end) {
    const int64_t barcode = nf_barcode_of_fit(fit);
    const nf_state_row *rows = nf_rows_of(table, barcode);
    nf_state states[NF_MOST_STATES] = {{0}};
    for (int s = 0; s < table->states; s++)
        states[s] =
            (nf_state){rows[s].levels[barcode % NF_BLOCK], rows[s].skips[barcode % NF_BLOCK]};
    path best;
    trace(states, table->states, events, (uint16_t)fit, &best);
    regress(&best, states, events, end);

    const int first = end->first + best.first, stop = end->first + (uint16_t)fit;
    end->start = end->stop = end->origin;
    for (int t = 0; t < stop; t++) {
        end->stop += (int64_t)segments->sizes[NF_EVENT_PAD + t];
        if (t < first) end->start = end->stop;
    }
    end->first = (int)nf_max(0, first - SLACK);
    end->count = (int)nf_min(stop + SLACK, segments->count) + 1 - end->first;
}
