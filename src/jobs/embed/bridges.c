/* Edges between the parts (connected components) of the graph: bichromatic closest pairs. Where
 * finding the closest pairs means measuring many in float64, float32 first finds the few series
 * that can belong to such a pair. */
#include <float.h>

#include "jobs/embed/job.h"

/* For smaller parts, neither guess_gap nor that filter pays. */
enum { LEAST_SIZE = 64 };

typedef struct bridge_search {
    const nf_embed_job *job;
    const nf_parts *parts;
    nf_embed_permuted exact, approx;
    bool has_approx;
    double relative, absolute; /* errors of an approximate distance, as a norm */
} bridge_search;

static nf_embed_range range_of(const nf_parts *parts, int64_t part) {
    return (nf_embed_range){parts->starts[part], parts->starts[part + 1] - parts->starts[part]};
}

/* Rounding the samples moves each difference on a path by under FLT_EPSILON times the largest, and
 * so the path's norm by under the norm of those moves. Each term then adds a relative error. */
static nf_status open_approx(nf_context *context, bridge_search *state) {
    const nf_pair_job *pairs = &state->job->pairs;
    NF_TRY(nf_embed_permute(context, state->job, state->parts->order, NF_FLOAT32, &state->approx));
    const float *values = state->approx.copy.values.data;
    float largest = 0;
    for (int64_t at = 0; at < pairs->x.samples * pairs->x.channels; at++)
        if (fabsf(values[at]) > largest) largest = fabsf(values[at]);
    const double terms = 2 * (double)pairs->x.longest * (double)(pairs->x.channels + 1);
    state->relative = 2 * (terms + 8) * FLT_EPSILON;
    state->absolute = 2 * FLT_EPSILON * largest * (pairs->measure.absolute ? terms : sqrt(terms));
    /* The bound is DTW's. Beyond these sizes, squares could overflow or vanish. */
    state->has_approx = pairs->measure.metric == NF_METRIC_DTW && largest > 1e-9 && largest < 1e9 &&
                        pairs->measure.penalty < 1e18 &&
                        !(pairs->measure.normalize & NF_FRAME_MAPS) && state->relative < 0.01;
    return NF_OK;
}

/* An upper bound of the closest pair's approximate distance, given that of any pair. */
static double with_margin(const bridge_search *state, double distance) {
    const nf_pair_measure *measure = &state->job->pairs.measure;
    const bool squared = !measure->absolute && !measure->root;
    const double norm =
        ((squared ? sqrt(distance) : distance) + 2 * state->absolute) * (1 + 2 * state->relative);
    return squared ? norm * norm : norm;
}

/* The distance of a pair that is nearly the closest, found by alternating nearest-neighbour
 * searches. It lets the search give up on most others early. */
static nf_status guess_gap(nf_context *context, const nf_embed_job *job,
                           const nf_embed_permuted *permuted, nf_embed_range a, nf_embed_range b,
                           double *gap) {
    enum { HOPS = 3 };
    *gap = INFINITY;
    if (job->holds_distances || nf_min(a.count, b.count) < LEAST_SIZE) return NF_OK;
    const nf_scope scope = nf_scope_open(context);
    nf_embed_range from = {a.first, 1};
    for (int hop = 0; hop < HOPS; hop++) {
        const nf_embed_range to = hop % 2 ? a : b;
        nf_embed_nearest nearest;
        NF_TRY(nf_embed_nearest_of(context, job, permuted, from, to, 1, NULL, &nearest));
        *gap = nf_get_real(nearest.distances, permuted->dtype, 0);
        if (isinf(*gap)) break;
        from.first = to.first + nearest.indices[0];
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

/* Lowers `best` to the closest pair in the lists, which hold one for each of `rows`. */
static void take_closest(const bridge_search *state, nf_embed_range rows, nf_embed_range columns,
                         const int64_t *indices, const void *distances, nf_edge *best) {
    const int64_t *order = state->parts->order;
    for (int64_t at = 0; at < rows.count; at++) {
        const double length = nf_get_real(distances, state->job->dtype, at);
        if (length < best->length && indices[at] != INT64_MAX)
            *best = (nf_edge){order[rows.first + at], order[columns.first + indices[at]], length};
    }
}

/* Measures the runs of rows whose approximate distance is near the least. */
static nf_status verify_closest(nf_context *context, const bridge_search *state,
                                nf_embed_range rows, nf_embed_range columns,
                                nf_embed_nearest approx, nf_edge *best) {
    const float *distances = approx.distances;
    const int64_t end = rows.first + rows.count;
    float least = INFINITY;
    for (int64_t at = rows.first; at < end; at++)
        if (distances[at] < least) least = distances[at];
    const double most = with_margin(state, least);
    for (nf_embed_range run = {rows.first, 0}; run.first < end; run.first += run.count + 1) {
        run.count = 0;
        for (int64_t at = run.first;
             at < end && approx.indices[at] != INT64_MAX && distances[at] <= most; at++)
            run.count++;
        if (run.count == 0) continue;
        const nf_scope scope = nf_scope_open(context);
        nf_embed_nearest exact;
        NF_TRY(
            nf_embed_nearest_of(context, state->job, &state->exact, run, columns, 1, NULL, &exact));
        take_closest(state, run, columns, exact.indices, exact.distances, best);
        nf_scope_close(context, scope);
    }
    return NF_OK;
}

static nf_status bridge_to(nf_context *context, const bridge_search *state, int64_t part,
                           nf_edge *bridges) {
    const nf_embed_job *job = state->job;
    const nf_embed_range own = range_of(state->parts, part), before = {0, own.first};
    const bool filters = state->has_approx && own.count >= LEAST_SIZE;
    const nf_embed_permuted *permuted = filters ? &state->approx : &state->exact;
    double *bounds;
    NF_TRY(nf_doubles(context, before.count, &bounds));
    for (int64_t earlier = 0; earlier < part; earlier++) {
        const nf_embed_range rows = range_of(state->parts, earlier);
        double gap;
        NF_TRY(guess_gap(context, job, permuted, rows, own, &gap));
        if (filters) gap = with_margin(state, gap);
        for (int64_t at = 0; at < rows.count; at++) bounds[rows.first + at] = gap;
    }
    nf_embed_nearest nearest;
    NF_TRY(nf_embed_nearest_of(context, job, permuted, before, own, 1, bounds, &nearest));
    for (int64_t earlier = 0; earlier < part; earlier++) {
        const nf_embed_range rows = range_of(state->parts, earlier);
        bridges[earlier].length = INFINITY;
        if (filters)
            NF_TRY(verify_closest(context, state, rows, own, nearest, &bridges[earlier]));
        else
            take_closest(state, rows, own, nearest.indices + rows.first,
                         (char *)nearest.distances + (size_t)rows.first * nf_real_size(job->dtype),
                         &bridges[earlier]);
        if (isinf(bridges[earlier].length))
            return nf_pair_fail_overflow(context, &job->pairs.measure, &job->pairs.x,
                                         state->parts->order[own.first], &job->pairs.x, -1);
    }
    return NF_OK;
}

nf_status nf_embed_bridges(nf_context *context, const nf_embed_job *job, const nf_parts *parts,
                           nf_edge *bridges) {
    const nf_scope outer = nf_scope_open(context);
    bridge_search state = {.job = job, .parts = parts};
    NF_TRY(nf_embed_permute(context, job, parts->order, job->dtype, &state.exact));
    if (job->dtype == NF_FLOAT64 && !job->holds_distances &&
        job->pairs.measure.normalize != NF_UNIT_NORM)
        NF_TRY(open_approx(context, &state));
    for (int64_t part = 1; part < parts->count; bridges += part++) {
        const nf_scope scope = nf_scope_open(context);
        NF_TRY(bridge_to(context, &state, part, bridges));
        nf_scope_close(context, scope);
    }
    nf_scope_close(context, outer);
    return NF_OK;
}

/* The first series of each part, and then the others. */
static void list_representatives_first(const nf_embed_job *job, const nf_parts *parts,
                                       int64_t *order) {
    for (int64_t at = 0, part = 0, other = parts->count; at < job->n; at++)
        order[at == parts->starts[part] ? part++ : other++] = parts->order[at];
}

nf_status nf_embed_links(nf_context *context, const nf_embed_job *job, const nf_parts *parts,
                         nf_edge *links, int64_t *count) {
    /* Lists as long as k + 1 parts of the mean size lead out of at least half of the parts. */
    const int64_t n = job->n, k = job->options.neighbors;
    const int64_t reach = nf_min(n, nf_ceil_div((k + 1) * n, parts->count));
    const nf_scope scope = nf_scope_open(context);
    int64_t *order;
    int64_t *latest_visitor; /* of each part, counted from 1 */
    nf_embed_permuted permuted;
    nf_embed_nearest nearest;
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *order, "the graph", &order));
    NF_TRY(nf_alloc_zeros(context, parts->count, sizeof(int64_t), "the graph", &latest_visitor));
    list_representatives_first(job, parts, order);
    NF_TRY(nf_embed_permute(context, job, order, job->dtype, &permuted));
    NF_TRY(nf_embed_nearest_of(context, job, &permuted, (nf_embed_range){0, parts->count},
                               (nf_embed_range){0, n}, reach, NULL, &nearest));
    for (int64_t part = 0; part < parts->count; part++) {
        const int64_t end = *count + k;
        latest_visitor[part] = part + 1;
        for (int64_t at = part * reach; at < (part + 1) * reach && *count < end; at++) {
            const double length = nf_get_real(nearest.distances, job->dtype, at);
            if (isinf(length))
                return nf_pair_fail_overflow(context, &job->pairs.measure, &job->pairs.x,
                                             order[part], &job->pairs.x, -1);
            const int64_t series = order[nearest.indices[at]], other = parts->part_of[series];
            if (latest_visitor[other] == part + 1) continue;
            latest_visitor[other] = part + 1;
            links[(*count)++] = (nf_edge){order[part], series, length};
        }
    }
    nf_scope_close(context, scope);
    return NF_OK;
}
