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

static double chance_of(const seeding *it, int64_t series) {
    return it->fit->weights[series] > 0 ? it->fit->weights[series] * it->closest[series] : 0;
}

/* Draws by weight times distance; or takes the first series, if none has a chance. */
static void draw_series(const seeding *it, int64_t count, int64_t *drawn) {
    nf_series_fit *fit = it->fit;
    double total = 0;
    for (int64_t at = 0; at < fit->x.count; at++) total += chance_of(it, at);
    for (int64_t draw = 0; draw < count; draw++) {
        const double passed = total * nf_random_at(fit->options.seed, fit->shares_drawn++);
        double running = 0;
        drawn[draw] = 0;
        while (fit->weights[drawn[draw]] == 0) drawn[draw]++;
        for (int64_t at = 0; at < fit->x.count && running <= passed; at++) {
            running += chance_of(it, at);
            if (chance_of(it, at) > 0) drawn[draw] = at;
        }
    }
}

static nf_status append(nf_context *context, const nf_series_fit *fit, const nf_centers *centers,
                        int64_t index, int64_t series) {
    centers->offsets[index + 1] = centers->offsets[index] + nf_series_length(fit, series);
    NF_TRY(nf_center_take(context, fit, centers, index, series));
    return nf_progress_add(context, 0, 0);
}

static nf_status pick_at_random(nf_context *context, const seeding *it) {
    for (int64_t cluster = 0, series; cluster < it->fit->centers.count; cluster++) {
        draw_series(it, 1, &series);
        it->closest[series] = 0;
        NF_TRY(append(context, it->fit, &it->fit->centers, cluster, series));
    }
    return NF_OK;
}

/* The candidate that leaves the least inertia. */
static int64_t best_candidate(const seeding *it) {
    const nf_series_fit *fit = it->fit;
    const int64_t trials = it->candidates.count;
    double inertias[MOST_TRIALS] = {0};
    for (int64_t series = 0; series < fit->x.count; series++)
        for (int64_t at = series * trials; fit->weights[series] > 0 && at < (series + 1) * trials;
             at++)
            inertias[it->indices[at]] +=
                fit->weights[series] * fmin(it->closest[series], it->distances[at]);
    int64_t best = 0;
    for (int64_t trial = 1; trial < trials; trial++)
        if (inertias[trial] < inertias[best]) best = trial;
    return best;
}

static nf_status pick_greedily(nf_context *context, seeding *it) {
    nf_series_fit *fit = it->fit;
    const int64_t n = fit->x.count, most = 2 + (int64_t)log((double)fit->centers.count);
    NF_TRY(nf_centers_open(context, fit, most, most * fit->x.longest, &it->candidates));
    NF_TRY(nf_alloc(context, NF_CPU, n * most, sizeof(int64_t), "the start", &it->indices));
    NF_TRY(nf_alloc(context, NF_CPU, n * most, sizeof(double), "the start", &it->distances));
    for (int64_t cluster = 0; cluster < fit->centers.count; cluster++) {
        const int64_t trials = it->candidates.count = cluster == 0 ? 1 : most;
        int64_t drawn[MOST_TRIALS] = {0};
        draw_series(it, trials, drawn);
        for (int64_t trial = 0; trial < trials; trial++)
            NF_TRY(append(context, fit, &it->candidates, trial, drawn[trial]));
        NF_TRY(
            nf_nearest_centers(context, fit, &it->candidates, trials, it->indices, it->distances));
        const int64_t best = best_candidate(it);
        NF_TRY(append(context, fit, &fit->centers, cluster, drawn[best]));
        for (int64_t series = 0; series < n; series++)
            for (int64_t at = series * trials; at < (series + 1) * trials; at++)
                if (it->indices[at] == best &&
                    (cluster == 0 || it->distances[at] < it->closest[series]))
                    it->closest[series] = it->distances[at];
    }
    return NF_OK;
}

nf_status nf_pick_centers(nf_context *context, nf_series_fit *fit) {
    static const double even = 1;
    const nf_scope scope = nf_scope_open(context);
    seeding it = {.fit = fit};
    NF_TRY(nf_alloc(context, NF_CPU, fit->x.count, sizeof even, "the start", &it.closest));
    NF_TRY(nf_fill(context, NF_CPU, it.closest, fit->x.count, &even, sizeof even));
    NF_TRY(fit->options.init == NF_INIT_RANDOM ? pick_at_random(context, &it)
                                               : pick_greedily(context, &it));
    nf_scope_close(context, scope);
    return NF_OK;
}
