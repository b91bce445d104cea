/* The starting centres: random series, or k-means++ under DTW. */
#include <math.h>

#include "core/memory.h"
#include "core/progress.h"
#include "jobs/kmeans/dba/fit.h"
#include "jobs/kmeans/plus_plus.h"

/* Distances are scaled down, so that their sums stay finite. FAR stands for one that overflows. */
static const double UNIT = 0x1p-64, FAR = 0x1p960;

typedef struct start {
    nf_series_fit *fit;
    double *closest;
    nf_centers candidates;
    int64_t *indices; /* (n, candidates), as nf_nearest_centers gives them */
    double *distances;
} start;

/* The series at which the running sum passes a random share, or else the last with weight. */
static int64_t draw_series(nf_series_fit *fit, const double *weights) {
    double passed = 0;
    for (int64_t at = 0; at < fit->x.count; at++) passed += weights[at];
    passed *= nf_random_at(fit->options.seed, fit->uniforms_drawn++);
    int64_t series = 0;
    for (int64_t at = 0; at < fit->x.count && passed >= 0; at++) {
        if (weights[at] > 0) series = at;
        passed -= weights[at];
    }
    return series;
}

static nf_status append(nf_context *context, const nf_series_fit *fit, const nf_centers *centers,
                        int64_t index, int64_t series) {
    centers->offsets[index + 1] = centers->offsets[index] + nf_series_length(fit, series);
    NF_TRY(nf_center_take(context, fit, centers, index, series));
    return nf_progress_add(context, 0, 0);
}

static nf_status pick_at_random(nf_context *context, nf_series_fit *fit) {
    double *weights;
    NF_TRY(nf_alloc(context, NF_CPU, fit->x.count, sizeof *weights, "the start", &weights));
    memcpy(weights, fit->weights, (size_t)fit->x.count * sizeof *weights);
    for (int64_t cluster = 0; cluster < fit->centers.count; cluster++) {
        const int64_t series = draw_series(fit, weights);
        weights[series] = 0;
        NF_TRY(append(context, fit, &fit->centers, cluster, series));
    }
    return NF_OK;
}

/* Finds each series' `k` nearest among these. */
static nf_status measure(nf_context *context, start *state, const int64_t *series, int64_t count,
                         int64_t k) {
    state->candidates.count = count;
    for (int64_t at = 0; at < count; at++)
        NF_TRY(append(context, state->fit, &state->candidates, at, series[at]));
    NF_TRY(nf_nearest_centers(context, state->fit, &state->candidates, k, state->indices,
                              state->distances));
    for (int64_t at = 0; at < state->fit->x.count * k; at++) state->distances[at] *= UNIT;
    return NF_OK;
}

static nf_status add_centers(nf_context *context, void *user, const int64_t *series, int64_t first,
                             int64_t count, double *total) {
    start *state = user;
    const nf_series_fit *fit = state->fit;
    const int64_t most = nf_trials_for(fit->centers.count);
    for (int64_t at = 0; at < count; at++)
        NF_TRY(append(context, fit, &fit->centers, first + at, series[at]));
    for (int64_t done = 0; total && done < count; done += most) {
        NF_TRY(measure(context, state, series + done, nf_min(most, count - done), 1));
        *total = 0;
        for (int64_t at = 0; at < fit->x.count; at++) {
            state->closest[at] = fmin(state->closest[at], state->distances[at]);
            *total += fit->weights[at] * state->closest[at];
        }
    }
    return NF_OK;
}

static nf_status sample_series(nf_context *context, void *user, const nf_sampling *rule,
                               nf_row_sample *sample) {
    const start *state = user;
    const double *weights = state->fit->weights;
    for (int64_t at = 0, rank = 0; at<state->fit->x.count; rank += weights[at++]> 0) {
        const nf_sampled_row row = {at, state->closest[at], weights[at] * state->closest[at],
                                    nf_uniform_of(rule, rank)};
        if (nf_is_sampled(rule, row) && sample->count < sample->room)
            sample->rows[sample->count++] = row;
    }
    return nf_progress_add(context, 0, 0);
}

static nf_status list_gains(nf_context *context, void *user, const nf_row_sample *sample,
                            const int64_t *series, int64_t count, nf_gains *gains) {
    start *state = user;
    NF_TRY(measure(context, state, series, count, count));
    for (int32_t place = 0; place < sample->count; place++) {
        const nf_sampled_row *own = &sample->rows[place];
        for (int64_t at = own->row * count; at < (own->row + 1) * count; at++) {
            if (state->distances[at] >= own->closest) break;
            gains->items[gains->count++] = (nf_gain){(int32_t)state->indices[at], place,
                                                     (float)(state->distances[at] / own->closest)};
        }
    }
    return NF_OK;
}

/* A distance is dear, so each call measures only one centre's candidates. It measures all series,
 * so the sample may as well hold nearly all. */
static nf_status pick_greedily(nf_context *context, nf_series_fit *fit) {
    const char *what = "the start";
    const int64_t n = fit->x.count, k = fit->centers.count, trials = nf_trials_for(k);
    int64_t weighed = 0;
    for (int64_t at = 0; at < n; at++) weighed += fit->weights[at] > 0;
    start state = {.fit = fit};
    nf_seeder seeder = {add_centers,
                        sample_series,
                        list_gains,
                        &state,
                        weighed,
                        k,
                        fit->options.seed,
                        &fit->uniforms_drawn,
                        .least_sample = 16 * weighed,
                        .most_candidates = trials};
    seeder.gain_room = 2 * trials * nf_sample_room(&seeder);
    NF_TRY(nf_centers_open(context, fit, trials, trials * fit->x.longest, &state.candidates));
    NF_TRY(nf_alloc(context, NF_CPU, n * trials, sizeof(int64_t), what, &state.indices));
    NF_TRY(nf_alloc(context, NF_CPU, n * trials, sizeof(double), what, &state.distances));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof(double), what, &state.closest));
    NF_TRY(nf_fill(context, NF_CPU, state.closest, n, &FAR, sizeof FAR));

    const int64_t first = draw_series(fit, fit->weights);
    double total = 0;
    int64_t placed;
    NF_TRY(add_centers(context, &state, &first, 0, 1, k > 1 ? &total : NULL));
    NF_TRY(nf_plus_plus(context, &seeder, total, &placed));
    for (; placed < k; placed++) NF_TRY(append(context, fit, &fit->centers, placed, first));
    return NF_OK;
}

nf_status nf_pick_centers(nf_context *context, nf_series_fit *fit) {
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(fit->options.init == NF_INIT_RANDOM ? pick_at_random(context, fit)
                                               : pick_greedily(context, fit));
    nf_scope_close(context, scope);
    return NF_OK;
}
