/* Giving each series its nearest centre, and each empty cluster a series. */
#include "core/memory.h"
#include "core/progress.h"
#include "engines/pairs/job.h"
#include "jobs/kmeans/dba/fit.h"

nf_status nf_nearest_centers(nf_context *context, const nf_series_fit *fit,
                             const nf_centers *centers, int64_t k, int64_t *indices,
                             double *distances) {
    const nf_dtype dtype = fit->measure.dtype;
    const nf_scope scope = nf_scope_open(context);
    nf_topk_lists nearest;
    NF_TRY(nf_topk_open(context, dtype, fit->x.count, k, &nearest));
    nf_pair_block all = {.measure = &fit->measure, .rows = fit->series};
    NF_TRY(nf_centers_prepare(context, fit, centers, &all.columns));
    const double pairs = (double)(fit->x.count * centers->count);
    const nf_progress_span outer = nf_progress_enter(context, pairs, pairs);
    NF_TRY(nf_offer_measured(context, &all, &nearest));
    NF_TRY(nf_progress_leave(context, outer));
    NF_TRY(nf_topk_fetch(context, &nearest, fit->x.count, indices, distances));
    /* Widens in place, from the end. */
    for (int64_t at = dtype == NF_FLOAT32 ? fit->x.count * k : 0; at-- > 0;) {
        float single;
        memcpy(&single, (const char *)distances + (size_t)at * sizeof single, sizeof single);
        distances[at] = single;
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

typedef struct labelling {
    bool *filled; /* by cluster */
    bool moved;
} labelling;

static nf_status relabel(nf_context *context, nf_series_fit *fit, labelling *state) {
    NF_TRY(nf_nearest_centers(context, fit, &fit->centers, 1, fit->new_labels, fit->errors));
    memset(state->filled, 0, (size_t)fit->centers.count * sizeof *state->filled);
    double inertia = 0;
    for (int64_t at = 0; at < fit->x.count; at++) {
        if (isinf(fit->errors[at]))
            return nf_pair_fail_overflow(context, &fit->measure, &fit->x, at, &fit->x, -1);
        const bool counts = fit->weights[at] > 0;
        state->moved |= counts && fit->labels[at] != fit->new_labels[at];
        fit->labels[at] = fit->new_labels[at];
        if (counts) state->filled[fit->new_labels[at]] = true;
        inertia += fit->weights[at] * fit->errors[at];
    }
    fit->inertia = inertia;
    fit->empty = 0;
    for (int64_t cluster = 0; cluster < fit->centers.count; cluster++)
        fit->empty += !state->filled[cluster];
    return NF_OK;
}

static int64_t farthest_series(const nf_series_fit *fit) {
    int64_t farthest = -1;
    for (int64_t at = 0; at < fit->x.count; at++)
        if (fit->weights[at] > 0 && fit->errors[at] > (farthest < 0 ? 0 : fit->errors[farthest]))
            farthest = at;
    return farthest;
}

/* No series' distance grows, since these centres had no members. So rounds that bring the farthest
 * series nearer must end. */
static nf_status reseed(nf_context *context, nf_series_fit *fit, labelling *state, bool *helped) {
    const int64_t farthest = farthest_series(fit);
    *helped = false;
    if (farthest < 0) return NF_OK;
    const double error = fit->errors[farthest];
    for (int64_t cluster = 0; cluster < fit->centers.count; cluster++) {
        if (state->filled[cluster]) continue;
        const int64_t series = farthest_series(fit);
        if (series < 0) break;
        NF_TRY(nf_center_take(context, fit, &fit->centers, cluster, series));
        NF_TRY(nf_progress_add(context, 0, 0));
        fit->errors[series] = 0;
    }
    NF_TRY(relabel(context, fit, state));
    *helped = fit->errors[farthest] < error;
    return NF_OK;
}

nf_status nf_label_series(nf_context *context, nf_series_fit *fit, bool *moved) {
    const nf_scope scope = nf_scope_open(context);
    labelling state = {0};
    NF_TRY(
        nf_alloc(context, NF_CPU, fit->centers.count, sizeof(bool), "the labels", &state.filled));
    NF_TRY(relabel(context, fit, &state));
    for (bool helped = true; helped && fit->empty > 0;)
        NF_TRY(reseed(context, fit, &state, &helped));
    *moved = state.moved;
    nf_scope_close(context, scope);
    return NF_OK;
}
