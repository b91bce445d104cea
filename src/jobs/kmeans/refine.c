/* Leaving a local minimum: the least useful centres are moved to split the clusters with the
 * largest errors, or to the farthest row, and a run of Lloyd's method tells whether the inertia
 * fell. */
#include <stdlib.h>

#include "core/device.h"
#include "core/memory.h"
#include "core/progress.h"
#include "jobs/kmeans/fit.h"
#include "jobs/kmeans/mapping.h"
#include "nearfar/dtw.h"

/* The first attempt moves one centre in this many. Each failure halves that, and then single moves
 * go down the rankings until this many have failed. The last goes to the farthest row. */
enum { CENTERS_PER_MOVE = 10, PATIENCE = 4 };

/* A smaller share of the inertia is kept, but counts as a failure. */
static const double WORTHWHILE_GAIN = 1e-4;

/* How far from a cluster's centre its new neighbour starts, as a share of the cluster's radius. */
static const double SPLIT_OFFSET = 0.05;

typedef struct ranked {
    double key;
    int64_t cluster;
} ranked;

/* The best centres so far, and what is known of their clusters. All is on the host. */
typedef struct refining {
    nf_fit *fit;
    double *best, *attempt;
    int64_t *neighbors;
    double *radii;
    ranked *by_use, *by_error; /* the least useful first, and the worst first */
    bool *involved;
    uint64_t *errors, *errors_on_device;
} refining;

static int by_key(const void *left, const void *right) {
    const ranked *a = left, *b = right;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    return a->cluster < b->cluster ? -1 : 1;
}

/* A centre's use is what merging its cluster with the nearest would cost (Ward, 1963). */
static nf_status rank_by_use(nf_context *context, refining *state) {
    const nf_kmeans_job *job = &state->fit->table.job;
    nf_measure measure = NF_MEASURE_INIT;
    nf_neighbors_options options = NF_NEIGHBORS_OPTIONS_INIT;
    measure.metric = NF_METRIC_EUCLIDEAN;
    measure.root = 0;
    options.measure = &measure;
    double *squares = state->attempt;
    const nf_collection centers = {.values = nf_array_2d(state->best, NF_FLOAT64, job->k, job->d)};
    const nf_array indices = nf_array_2d(state->neighbors, NF_INT64, job->k, 1);
    const nf_array distances = nf_array_2d(squares, NF_FLOAT64, job->k, 1);

    const nf_scope scope = nf_scope_open(context);
    const nf_progress_span outer = nf_progress_enter(context, 0, 0);
    const nf_device_wish wish = nf_pin_device(context);
    const nf_status status = nf_neighbors(context, &centers, NULL, &options, &indices, &distances);
    nf_unpin_device(context, wish);
    NF_TRY(status);
    NF_TRY(nf_progress_leave(context, outer));
    nf_scope_close(context, scope);

    for (int64_t at = 0; at < job->k; at++) {
        const double own = state->fit->clusters[at].mass;
        const double other = state->fit->clusters[state->neighbors[at]].mass;
        state->by_use[at] = (ranked){own > 0 ? own * other / (own + other) * squares[at] : 0, at};
    }
    qsort(state->by_use, (size_t)job->k, sizeof(ranked), by_key);
    return NF_OK;
}

static nf_status rank_by_error(nf_context *context, refining *state, double inertia) {
    static const uint64_t zero = 0;
    const int64_t k = state->fit->table.job.k;
    const nf_measuring measuring = {.cluster_errors = state->errors_on_device,
                                    .error_unit = fmax(inertia * 0x1p-60, 0x1p-1000)};
    NF_TRY(nf_fill(context, context->device, state->errors_on_device, k, &zero, sizeof zero));
    NF_TRY(nf_measure_errors(context, state->fit, measuring, &inertia));
    NF_TRY(nf_copy(context, NF_CPU, state->errors, context->device, state->errors_on_device,
                   k * (int64_t)sizeof zero));
    for (int64_t at = 0; at < k; at++) {
        const double error = (double)state->errors[at] * measuring.error_unit;
        state->by_error[at] = (ranked){-error, at};
        state->radii[at] = error > 0 ? sqrt(error / state->fit->clusters[at].mass) : 0;
    }
    qsort(state->by_error, (size_t)k, sizeof(ranked), by_key);
    return NF_OK;
}

static nf_status keep_as_best(nf_context *context, refining *state, double inertia) {
    const nf_kmeans_job *job = &state->fit->table.job;
    NF_TRY(
        nf_copy(context, NF_CPU, state->best, context->device, job->centers, nf_center_bytes(job)));
    NF_TRY(rank_by_use(context, state));
    return rank_by_error(context, state, inertia);
}

static void split(refining *state, int64_t cluster, int64_t with) {
    const nf_kmeans_job *job = &state->fit->table.job;
    const double reach = SPLIT_OFFSET * state->radii[cluster] / sqrt((double)job->d);
    for (int64_t column = 0; column < job->d; column++) {
        const double value = state->best[cluster * job->d + column];
        const double offset = reach * (2 * nf_random_uniform(state->fit) - 1);
        const double shifted = nf_rounded_to(job->dtype, value + offset);
        state->attempt[with * job->d + column] = isfinite(shifted) ? shifted : value;
    }
}

/* Makes up to `moves` moves, after passing over some of the least useful centres and some of the
 * worst clusters. A moved centre's neighbour takes over its rows, and so must stay. */
static void plan_attempt(refining *state, int64_t moves, int64_t next_center,
                         int64_t next_cluster) {
    const nf_kmeans_job *job = &state->fit->table.job;
    memcpy(state->attempt, state->best, (size_t)nf_center_bytes(job));
    memset(state->involved, 0, (size_t)job->k * sizeof *state->involved);
    for (; moves > 0; moves--) {
        while (next_cluster < job->k && state->involved[state->by_error[next_cluster].cluster])
            next_cluster++;
        if (next_cluster >= job->k) return;
        const int64_t cluster = state->by_error[next_cluster].cluster;
        state->involved[cluster] = true;
        while (next_center < job->k && state->involved[state->by_use[next_center].cluster])
            next_center++;
        if (next_center >= job->k) return;
        const int64_t center = state->by_use[next_center].cluster;
        state->involved[center] = state->involved[state->neighbors[center]] = true;
        split(state, cluster, center);
    }
}

/* Of two equal centres one gets no rows, and is then given the farthest. A split would not find a
 * small group that lies far from its cluster's centre. */
static void plan_far_attempt(refining *state) {
    const nf_kmeans_job *job = &state->fit->table.job;
    const int64_t center = state->by_use[0].cluster;
    memcpy(state->attempt, state->best, (size_t)nf_center_bytes(job));
    memcpy(state->attempt + center * job->d, state->best + state->neighbors[center] * job->d,
           (size_t)job->d * sizeof *state->best);
}

static nf_status open_refining(nf_context *context, refining *state) {
    const nf_kmeans_job *job = &state->fit->table.job;
    const char *what = "refining";
    NF_TRY(nf_alloc(context, NF_CPU, nf_center_bytes(job), 1, what, &state->best));
    NF_TRY(nf_alloc(context, NF_CPU, nf_center_bytes(job), 1, what, &state->attempt));
    NF_TRY(nf_alloc(context, NF_CPU, job->k, sizeof *state->neighbors, what, &state->neighbors));
    NF_TRY(nf_alloc(context, NF_CPU, job->k, sizeof *state->radii, what, &state->radii));
    NF_TRY(nf_alloc(context, NF_CPU, job->k, sizeof *state->by_use, what, &state->by_use));
    NF_TRY(nf_alloc(context, NF_CPU, job->k, sizeof *state->by_error, what, &state->by_error));
    NF_TRY(nf_alloc(context, NF_CPU, job->k, sizeof *state->involved, what, &state->involved));
    NF_TRY(nf_alloc(context, NF_CPU, job->k, sizeof *state->errors, what, &state->errors));
    return nf_alloc(context, context->device, job->k, sizeof *state->errors, what,
                    &state->errors_on_device);
}

static nf_status upload_centers(nf_context *context, const nf_kmeans_job *job,
                                const double *centers) {
    return nf_copy(context, context->device, job->centers, NF_CPU, centers, nf_center_bytes(job));
}

nf_status nf_refine(nf_context *context, nf_fit *fit, nf_outcome *outcome) {
    const nf_kmeans_job *job = &fit->table.job;
    if (job->k == 1 || outcome->inertia == 0) return NF_OK;

    /* No scope: labelling may allocate what must outlast this. */
    refining state = {.fit = fit};
    NF_TRY(open_refining(context, &state));
    NF_TRY(keep_as_best(context, &state, outcome->inertia));
    int64_t moves = nf_max(1, job->k / CENTERS_PER_MOVE), failures = 0, moved;
    while (failures < PATIENCE && outcome->inertia > 0) {
        nf_outcome attempt;
        if (failures == PATIENCE - 1)
            plan_far_attempt(&state);
        else
            plan_attempt(&state, moves, failures / 2, failures % 2);
        double shift;
        if (fit->table.source.map.to_unit_norm)
            NF_TRY(nf_project_centers(context, job, NF_CPU, state.best, state.attempt, &shift));
        NF_TRY(upload_centers(context, job, state.attempt));
        NF_TRY(nf_run_lloyd(context, fit, &attempt));
        outcome->iterations += attempt.iterations;

        if (attempt.inertia < outcome->inertia * (1 - WORTHWHILE_GAIN))
            failures = 0;
        else if (moves > 1)
            moves /= 2;
        else
            failures++;
        if (attempt.inertia < outcome->inertia) {
            outcome->inertia = attempt.inertia;
            outcome->converged = attempt.converged;
            NF_TRY(keep_as_best(context, &state, attempt.inertia));
        }
    }
    NF_TRY(upload_centers(context, job, state.best));
    return nf_label_and_average(context, fit, &moved);
}
