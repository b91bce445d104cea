/* The starting centres: random series, or k-means++ under DTW. */
#include "core/memory.h"
#include "core/progress.h"
#include "core/random.h"
#include "jobs/kmeans/dba/fit.h"
#include "jobs/kmeans/plus_plus.h"

typedef struct start {
    nf_series_fit *fit;
    double *potentials; /* of each series; at first its weight */
    int64_t first;      /* the series of the first centre */
    nf_centers candidates;
    int64_t *indices; /* (n, candidates), as nf_nearest_centers gives them */
    double *distances;
} start;

static int64_t draw_series(const start *state) {
    nf_series_fit *fit = state->fit;
    double total = 0;
    for (int64_t at = 0; at < fit->x.count; at++) total += state->potentials[at];
    const double passed = total * nf_random_at(fit->options.seed, fit->uniforms_drawn++);
    return nf_draw_among(state->potentials, fit->x.count, passed).place;
}

static nf_status append(nf_context *context, const nf_series_fit *fit, const nf_centers *centers,
                        int64_t index, int64_t series) {
    centers->offsets[index + 1] = centers->offsets[index] + nf_series_length(fit, series);
    NF_TRY(nf_center_take(context, fit, centers, index, series));
    return nf_progress_add(context, 0, 0);
}

static nf_status pick_at_random(nf_context *context, const start *state) {
    for (int64_t cluster = 0; cluster < state->fit->centers.count; cluster++) {
        const int64_t series = draw_series(state);
        state->potentials[series] = 0;
        NF_TRY(append(context, state->fit, &state->fit->centers, cluster, series));
    }
    return NF_OK;
}

static nf_status take_candidates(nf_context *context, void *user, nf_seeding *seeding,
                                 int64_t round) {
    (void)round;
    start *state = user;
    state->candidates.count = seeding->trials;
    for (int trial = 0; trial < seeding->trials; trial++) {
        int64_t *series = &seeding->draws[trial].place;
        if (*series == NF_NOWHERE) *series = state->first;
        NF_TRY(append(context, state->fit, &state->candidates, trial, *series));
    }
    return NF_OK;
}

static nf_status measure(nf_context *context, void *user, nf_seeding *seeding, int64_t round) {
    start *state = user;
    const nf_series_fit *fit = state->fit;
    const int64_t n = fit->x.count, count = state->candidates.count;
    NF_TRY(nf_nearest_centers(context, fit, &state->candidates, count, state->indices,
                              state->distances));
    for (int64_t series = 0; series < n; series++) {
        const double weight = fit->weights[series];
        for (int64_t trial = 0; trial < seeding->trials; trial++) {
            const int64_t at = series * count + trial % count;
            const double potential = weight > 0 ? weight * state->distances[at] : 0;
            seeding->potentials[(round == 0 ? trial : state->indices[at]) * n + series] =
                round == 0 ? potential : fmin(potential, state->potentials[series]);
        }
    }
    return NF_OK;
}

static nf_status choose(nf_context *context, void *user, nf_seeding *seeding, int64_t round) {
    start *state = user;
    const int64_t n = state->fit->x.count;
    nf_draw tried[NF_MOST_TRIALS];
    memcpy(tried, seeding->draws, (size_t)seeding->trials * sizeof *tried);
    const int best = nf_choose_candidate(seeding, n);
    memcpy(state->potentials, seeding->potentials + best * n, (size_t)n * sizeof(double));
    return append(context, state->fit, &state->fit->centers, round,
                  round == 0 ? state->first : tried[best].place);
}

static nf_status pick_greedily(nf_context *context, start *state) {
    nf_series_fit *fit = state->fit;
    const int64_t n = fit->x.count, trials = nf_trials_for(fit->centers.count);
    nf_seeding seeding;
    NF_TRY(nf_seeding_open(context, NF_CPU, (int)trials, n, &seeding));
    NF_TRY(nf_centers_open(context, fit, trials, trials * fit->x.longest, &state->candidates));
    NF_TRY(nf_alloc(context, NF_CPU, n * trials, sizeof(int64_t), "the start", &state->indices));
    NF_TRY(nf_alloc(context, NF_CPU, n * trials, sizeof(double), "the start", &state->distances));
    state->candidates.count = 1;
    NF_TRY(append(context, fit, &state->candidates, 0, state->first = draw_series(state)));
    const nf_seeder seeder = {
        measure, choose, take_candidates, state, fit->options.seed, &fit->uniforms_drawn};
    return nf_plus_plus(context, &seeder, fit->centers.count, &seeding);
}

nf_status nf_pick_centers(nf_context *context, nf_series_fit *fit) {
    const nf_scope scope = nf_scope_open(context);
    start state = {.fit = fit};
    NF_TRY(nf_alloc(context, NF_CPU, fit->x.count, sizeof(double), "the start", &state.potentials));
    memcpy(state.potentials, fit->weights, (size_t)fit->x.count * sizeof(double));
    NF_TRY(fit->options.init == NF_INIT_RANDOM ? pick_at_random(context, &state)
                                               : pick_greedily(context, &state));
    nf_scope_close(context, scope);
    return NF_OK;
}
