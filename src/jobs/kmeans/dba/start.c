/* The starting centres: random series, or greedy k-means++. */
#include "core/memory.h"
#include "core/progress.h"
#include "core/random.h"
#include "jobs/kmeans/dba/fit.h"

enum { MOST_TRIALS = 48 }; /* 2 + ln k, for any k */

typedef struct seeding {
    nf_series_fit *fit;
    double *closest; /* each series' distance from the centres so far; 1 or 0 for random draws */
    nf_centers candidates;
    int64_t *indices; /* (n, candidates), as nf_nearest_centers gives them */
    double *distances;
} seeding;

static double chance_of(const seeding *state, int64_t series) {
    return state->fit->weights[series] > 0 ? state->fit->weights[series] * state->closest[series]
                                           : 0;
}

/* Draws by weight times distance; or takes the first series, if none has a chance. */
static void draw_series(const seeding *state, int64_t count, int64_t *drawn) {
    nf_series_fit *fit = state->fit;
    double total = 0;
    for (int64_t at = 0; at < fit->x.count; at++) total += chance_of(state, at);
    for (int64_t draw = 0; draw < count; draw++) {
        const double passed = total * nf_random_at(fit->options.seed, fit->uniforms_drawn++);
        double running = 0;
        drawn[draw] = 0;
        while (fit->weights[drawn[draw]] == 0) drawn[draw]++;
        for (int64_t at = 0; at < fit->x.count && running <= passed; at++) {
            running += chance_of(state, at);
            if (chance_of(state, at) > 0) drawn[draw] = at;
        }
    }
}

static nf_status append(nf_context *context, const nf_series_fit *fit, const nf_centers *centers,
                        int64_t index, int64_t series) {
    centers->offsets[index + 1] = centers->offsets[index] + nf_series_length(fit, series);
    NF_TRY(nf_center_take(context, fit, centers, index, series));
    return nf_progress_add(context, 0, 0);
}

static nf_status pick_at_random(nf_context *context, const seeding *state) {
    for (int64_t cluster = 0, series; cluster < state->fit->centers.count; cluster++) {
        draw_series(state, 1, &series);
        state->closest[series] = 0;
        NF_TRY(append(context, state->fit, &state->fit->centers, cluster, series));
    }
    return NF_OK;
}

/* The candidate that leaves the least inertia. */
static int64_t best_candidate(const seeding *state) {
    const nf_series_fit *fit = state->fit;
    const int64_t trials = state->candidates.count;
    double inertias[MOST_TRIALS] = {0};
    for (int64_t series = 0; series < fit->x.count; series++)
        for (int64_t at = series * trials; fit->weights[series] > 0 && at < (series + 1) * trials;
             at++)
            inertias[state->indices[at]] +=
                fit->weights[series] * fmin(state->closest[series], state->distances[at]);
    int64_t best = 0;
    for (int64_t trial = 1; trial < trials; trial++)
        if (inertias[trial] < inertias[best]) best = trial;
    return best;
}

static nf_status pick_greedily(nf_context *context, seeding *state) {
    nf_series_fit *fit = state->fit;
    const int64_t n = fit->x.count, most = 2 + (int64_t)log((double)fit->centers.count);
    NF_TRY(nf_centers_open(context, fit, most, most * fit->x.longest, &state->candidates));
    NF_TRY(nf_alloc(context, NF_CPU, n * most, sizeof(int64_t), "the start", &state->indices));
    NF_TRY(nf_alloc(context, NF_CPU, n * most, sizeof(double), "the start", &state->distances));
    for (int64_t cluster = 0; cluster < fit->centers.count; cluster++) {
        const int64_t trials = state->candidates.count = cluster == 0 ? 1 : most;
        int64_t drawn[MOST_TRIALS] = {0};
        draw_series(state, trials, drawn);
        for (int64_t trial = 0; trial < trials; trial++)
            NF_TRY(append(context, fit, &state->candidates, trial, drawn[trial]));
        NF_TRY(nf_nearest_centers(context, fit, &state->candidates, trials, state->indices,
                                  state->distances));
        const int64_t best = best_candidate(state);
        NF_TRY(append(context, fit, &fit->centers, cluster, drawn[best]));
        for (int64_t series = 0; series < n; series++)
            for (int64_t at = series * trials; at < (series + 1) * trials; at++)
                if (state->indices[at] == best &&
                    (cluster == 0 || state->distances[at] < state->closest[series]))
                    state->closest[series] = state->distances[at];
    }
    return NF_OK;
}

nf_status nf_pick_centers(nf_context *context, nf_series_fit *fit) {
    static const double even = 1;
    const nf_scope scope = nf_scope_open(context);
    seeding state = {.fit = fit};
    NF_TRY(nf_alloc(context, NF_CPU, fit->x.count, sizeof even, "the start", &state.closest));
    NF_TRY(nf_fill(context, NF_CPU, state.closest, fit->x.count, &even, sizeof even));
    NF_TRY(fit->options.init == NF_INIT_RANDOM ? pick_at_random(context, &state)
                                               : pick_greedily(context, &state));
    nf_scope_close(context, scope);
    return NF_OK;
}
