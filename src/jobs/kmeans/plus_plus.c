#include "jobs/kmeans/plus_plus.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/progress.h"
#include "engines/topk/topk.h"

/* So about this many rows speak for a candidate's gain. */
enum { ROWS_PER_CENTER = 40 };
enum { LEAST_SAMPLE = 1024, MOST_SAMPLE = 1 << 28, FIRST_EPOCH = 4 };

/* Gains are summed as integers, so their order plays no part. */
static const float GAIN_UNITS = 0x1p24F;

typedef struct estimate {
    float mass;  /* the potential that a sampled row stands for, in gain units */
    float share; /* of that, what the epoch's centres leave */
} estimate;

typedef struct gained_row {
    int32_t place;
    float share;
} gained_row;

typedef struct epoch {
    const nf_seeder *seeder;
    int trials;
    int64_t placed;  /* centres before this epoch */
    int64_t *chosen; /* the rows of its own */
    int64_t chosen_count;

    nf_sampling rule;
    nf_row_sample sample;
    estimate *estimates;
    int64_t whole, left; /* potential, in gain units */

    /* The draws in order: a time, and a place in the sample. */
    nf_ranked *draws;
    int64_t draw_count, next_draw;

    /* The draws whose gains are at hand. Those of `at` lie from starts[at] to starts[at + 1]. */
    int64_t *listed, *listed_rows, *starts;
    int64_t listed_count, gains_per_candidate;
    nf_gains gains;
    gained_row *gained;
} epoch;

/* One more than is usual, which makes up for estimating the gains. */
int nf_trials_for(int64_t k) {
    return 3 + (int)log((double)k);
}

static int64_t sample_size(const nf_seeder *seeder, int64_t centers) {
    return nf_max(nf_max(LEAST_SAMPLE, seeder->least_sample),
                  nf_min(MOST_SAMPLE, ROWS_PER_CENTER * centers));
}

/* Fewer than the sample's size, so that every row that is drawn is in the sample. */
static int64_t draws_for(int trials, int64_t centers) {
    return trials * (nf_min(centers, MOST_SAMPLE / ROWS_PER_CENTER) * 3 / 2 + 2);
}

/* A count of rare events passes this less than once in 10^15 times. */
static int64_t room_for(int64_t mean) {
    return mean + 8 * (int64_t)sqrt((double)mean) + 32;
}

int64_t nf_sample_room(const nf_seeder *seeder) {
    return nf_min(seeder->n, room_for(sample_size(seeder, seeder->k)));
}

static int64_t draw_room(const nf_seeder *seeder) {
    return room_for(draws_for(nf_trials_for(seeder->k), nf_max(FIRST_EPOCH, seeder->k / 2)));
}

double nf_plus_plus_bytes(const nf_seeder *seeder) {
    return (double)nf_sample_room(seeder) * (sizeof(nf_sampled_row) + sizeof(estimate)) +
           (double)draw_room(seeder) * sizeof(nf_ranked) +
           (double)seeder->gain_room * (sizeof(nf_gain) + sizeof(gained_row)) +
           (double)(seeder->k + 3 * seeder->most_candidates + 2) * sizeof(int64_t);
}

static nf_status open_epoch(nf_context *context, const nf_seeder *seeder, epoch *own) {
    const char *what = "the start";
    const int64_t rows = nf_sample_room(seeder), most = seeder->most_candidates;
    *own = (epoch){.seeder = seeder,
                   .trials = nf_trials_for(seeder->k),
                   .placed = 1,
                   .sample.room = rows,
                   .gains.room = seeder->gain_room};
    NF_TRY(nf_alloc(context, NF_CPU, seeder->k, sizeof(int64_t), what, &own->chosen));
    NF_TRY(nf_alloc(context, NF_CPU, rows, sizeof(nf_sampled_row), what, &own->sample.rows));
    NF_TRY(nf_alloc(context, NF_CPU, rows, sizeof(estimate), what, &own->estimates));
    NF_TRY(nf_alloc(context, NF_CPU, draw_room(seeder), sizeof(nf_ranked), what, &own->draws));
    NF_TRY(nf_alloc(context, NF_CPU, most, sizeof(int64_t), what, &own->listed));
    NF_TRY(nf_alloc(context, NF_CPU, most, sizeof(int64_t), what, &own->listed_rows));
    NF_TRY(nf_alloc(context, NF_CPU, most + 2, sizeof(int64_t), what, &own->starts));
    NF_TRY(nf_alloc(context, NF_CPU, own->gains.room, sizeof(nf_gain), what, &own->gains.items));
    return nf_alloc(context, NF_CPU, own->gains.room, sizeof(gained_row), what, &own->gained);
}

/* ---- Drawing ---- */

/* Each row is drawn at the times of a Poisson process, whose rate is its part of the potential. So
 * in order of time, the draws are independent, and there is one in each unit of time. */
static void draw_until(epoch *own, double end) {
    const int64_t room = draw_room(own->seeder);
    own->draw_count = own->next_draw = own->listed_count = own->whole = 0;
    for (int64_t place = 0; place < own->sample.count; place++) {
        const nf_sampled_row *row = &own->sample.rows[place];
        const double rate = row->potential / own->rule.total, mass = rate * own->rule.size;
        own->estimates[place] = (estimate){(float)(mass > 1 ? mass : 1) * GAIN_UNITS, 1};
        own->whole += (int64_t)own->estimates[place].mass;

        const double first = row->uniform;
        if (first >= rate * end) continue;
        double time = -log1p(-first) / rate;
        for (uint64_t later = 0; time < end && own->draw_count < room; later++) {
            own->draws[own->draw_count++] = (nf_ranked){time, place};
            time -= log1p(-nf_random_at((uint64_t)(first * 0x1p53), later)) / rate;
        }
    }
    own->left = own->whole;
    nf_sort_ranked(own->draws, own->draw_count);
}

/* Its uniform follows those of the rows. */
static bool is_accepted(const epoch *own, int64_t draw) {
    return nf_uniform_of(&own->rule, own->seeder->n + draw) <
           own->estimates[own->draws[draw].index].share;
}

/* ---- Listing what the draws would gain ---- */

static void group_by_candidate(epoch *own) {
    const nf_gain *items = own->gains.items, *end = items + own->gains.count;
    int64_t *starts = own->starts;
    memset(starts, 0, (size_t)(own->listed_count + 2) * sizeof *starts);
    for (const nf_gain *gain = items; gain < end; gain++) starts[gain->candidate + 2]++;
    for (int64_t at = 2; at < own->listed_count + 2; at++) starts[at] += starts[at - 1];
    for (const nf_gain *gain = items; gain < end; gain++)
        own->gained[starts[gain->candidate + 1]++] = (gained_row){gain->place, gain->share};
}

/* Lists the next draws after the first `kept` that are listed. Shares only fall, so a draw that
 * would be rejected now is passed over. */
static nf_status list_more(nf_context *context, epoch *own, int64_t kept) {
    const nf_seeder *seeder = own->seeder;
    const int64_t first_draw = own->next_draw;
    do {
        const int64_t fitting = own->gains.room / 2 / own->gains_per_candidate;
        const int64_t most = nf_max(kept + 1, nf_min(seeder->most_candidates, fitting));
        own->listed_count = kept;
        for (own->next_draw = first_draw;
             own->next_draw < own->draw_count && own->listed_count < most; own->next_draw++)
            if (is_accepted(own, own->next_draw)) own->listed[own->listed_count++] = own->next_draw;
        if (own->listed_count == kept) return NF_OK;
        for (int64_t at = 0; at < own->listed_count; at++)
            own->listed_rows[at] = own->sample.rows[own->draws[own->listed[at]].index].row;
        own->gains.count = 0;
        NF_TRY(seeder->list(context, seeder->user, &own->sample, own->listed_rows,
                            own->listed_count, &own->gains));
        own->gains_per_candidate = own->gains.count / own->listed_count + 1;
    } while (own->gains.count > own->gains.room);
    group_by_candidate(own);
    return nf_progress_add(context, 0, 0);
}

/* ---- Choosing ---- */

static int64_t gain_from(const epoch *own, gained_row row) {
    const estimate now = own->estimates[row.place];
    const int64_t gain = (int64_t)(now.mass * (now.share - row.share));
    return gain > 0 ? gain : 0;
}

/* A candidate is in the sample because it was drawn, so it stands for itself alone. */
static int64_t gain_of(const epoch *own, int64_t at) {
    const int64_t place = own->draws[own->listed[at]].index;
    const double mass = own->sample.rows[place].potential / own->rule.total * own->rule.size;
    int64_t sum = mass < 1 ? (int64_t)((mass - 1) * own->estimates[place].share * GAIN_UNITS) : 0;
    for (int64_t item = own->starts[at]; item < own->starts[at + 1]; item++)
        sum += gain_from(own, own->gained[item]);
    return sum;
}

static void choose(epoch *own, int64_t at) {
    for (int64_t item = own->starts[at]; item < own->starts[at + 1]; item++) {
        const gained_row row = own->gained[item];
        float *share = &own->estimates[row.place].share;
        own->left -= gain_from(own, row);
        *share = row.share < *share ? row.share : *share;
    }
    own->chosen[own->chosen_count++] = own->listed_rows[at];
}

/* It ends with the draws, or when so little potential is left that the sample is too thin. */
static nf_status choose_centers(nf_context *context, epoch *own) {
    int64_t at = 0;
    while (own->placed + own->chosen_count < own->seeder->k && own->left >= own->whole / 4) {
        int64_t best = -1, best_gain = INT64_MIN;
        for (int tried = 0; tried < own->trials; at++) {
            if (at == own->listed_count) {
                if (best >= 0) own->listed[0] = own->listed[best], best = 0;
                NF_TRY(list_more(context, own, at = best + 1));
                if (at == own->listed_count) return NF_OK;
            }
            if (!is_accepted(own, own->listed[at])) continue;
            const int64_t gain = gain_of(own, at);
            if (gain > best_gain) best = at, best_gain = gain;
            tried++;
        }
        choose(own, best);
    }
    return NF_OK;
}

static nf_status run_epoch(nf_context *context, epoch *own, int64_t wanted, double total) {
    const nf_seeder *seeder = own->seeder;
    own->rule = (nf_sampling){seeder->seed, *seeder->uniforms_drawn, total,
                              (double)sample_size(seeder, own->placed + wanted)};
    own->sample.count = own->chosen_count = 0;
    NF_TRY(seeder->sample(context, seeder->user, &own->rule, &own->sample));
    draw_until(own, (double)draws_for(own->trials, wanted));
    *seeder->uniforms_drawn += (uint64_t)(seeder->n + own->draw_count);
    own->gains_per_candidate = own->sample.count / own->placed + 1;
    return choose_centers(context, own);
}

nf_status nf_plus_plus(nf_context *context, const nf_seeder *seeder, double total,
                       int64_t *placed) {
    const nf_scope scope = nf_scope_open(context);
    epoch own;
    NF_TRY(open_epoch(context, seeder, &own));
    while (own.placed < seeder->k && total > 0) {
        /* Epochs double the centres, unless the potential falls so fast that they end early. */
        const int64_t doubling = nf_max(FIRST_EPOCH, nf_min(own.placed, 2 * own.chosen_count));
        NF_TRY(run_epoch(context, &own, nf_min(doubling, seeder->k - own.placed), total));
        const int64_t first = own.placed;
        own.placed += own.chosen_count;
        if (own.chosen_count > 0)
            NF_TRY(seeder->add(context, seeder->user, own.chosen, first, own.chosen_count,
                               own.placed < seeder->k ? &total : NULL));
    }
    *placed = own.placed;
    nf_scope_close(context, scope);
    return NF_OK;
}
