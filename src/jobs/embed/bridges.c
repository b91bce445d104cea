/* Edges between the parts of the graph. Where finding the closest pairs means measuring many in
 * float64, float32 first finds the few series that can belong to such a pair. */
#include <float.h>

#include "jobs/embed/job.h"

/* Smaller parts repay neither a guess nor that filter. */
enum { LEAST_SIZE = 64 };

typedef struct bridging {
    const nf_embed_job *job;
    const nf_parts *parts;
    nf_embed_lineup exact, rough;
    bool has_rough;
    double relative, absolute; /* the errors of a rough distance, after its root if it has one */
} bridging;

static nf_places places_of(const nf_parts *parts, int64_t part) {
    return (nf_places){parts->starts[part], parts->starts[part + 1] - parts->starts[part]};
}

/* Rounding the samples moves each difference on a path by under FLT_EPSILON times the largest, and
 * so the path's norm by under the norm of those moves. Each term then adds a relative error. */
static nf_status open_rough(nf_context *context, bridging *it) {
    const nf_dtw_job *pairs = &it->job->pairs;
    NF_TRY(nf_embed_line_up(context, it->job, it->parts->order, NF_FLOAT32, &it->rough));
    const float *values = it->rough.copy.values.data;
    float largest = 0;
    for (int64_t at = 0; at < pairs->x.samples * pairs->x.channels; at++)
        if (fabsf(values[at]) > largest) largest = fabsf(values[at]);
    const double terms = 2 * (double)pairs->x.longest * (double)(pairs->x.channels + 1);
    it->relative = 2 * (terms + 8) * FLT_EPSILON;
    it->absolute = 2 * FLT_EPSILON * largest * (pairs->measure.absolute ? terms : sqrt(terms));
    /* Beyond these, squares could overflow or vanish. */
    it->has_rough =
        largest > 1e-9 && largest < 1e9 && pairs->measure.penalty < 1e18 && it->relative < 0.01;
    return NF_OK;
}

/* The rough distance that the closest pair has at most, if some pair has this one. */
static double with_margin(const bridging *it, double distance) {
    const nf_dtw_measure *measure = &it->job->pairs.measure;
    const bool squared = !measure->absolute && !measure->root;
    const double norm =
        ((squared ? sqrt(distance) : distance) + 2 * it->absolute) * (1 + 2 * it->relative);
    return squared ? norm * norm : norm;
}

/* The distance of a pair that is nearly the closest, found by going to and fro between the parts.
 * It lets the search give up on most others early. */
static nf_status guess_gap(nf_context *context, const nf_embed_job *job,
                           const nf_embed_lineup *lineup, nf_places a, nf_places b, double *gap) {
    enum { HOPS = 3 };
    *gap = INFINITY;
    if (job->holds_distances || nf_min(a.count, b.count) < LEAST_SIZE) return NF_OK;
    const nf_scope scope = nf_scope_open(context);
    nf_places from = {a.first, 1};
    for (int hop = 0; hop < HOPS; hop++) {
        const nf_places to = hop % 2 ? a : b;
        nf_embed_nearest nearest;
        NF_TRY(nf_embed_nearest_of(context, job, lineup, from, to, 1, NULL, &nearest));
        *gap = nf_get_real(nearest.distances, lineup->dtype, 0);
        if (isinf(*gap)) break;
        from.first = to.first + nearest.indices[0];
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

/* Lowers `best` to the closest pair in `nearest`, which holds one for each of `rows`. */
static void take_closest(const bridging *it, nf_places rows, nf_places columns,
                         const int64_t *indices, const void *distances, nf_edge *best) {
    const int64_t *order = it->parts->order;
    for (int64_t at = 0; at < rows.count; at++) {
        const double length = nf_get_real(distances, it->job->dtype, at);
        if (length < best->length && indices[at] != INT64_MAX)
            *best = (nf_edge){order[rows.first + at], order[columns.first + indices[at]], length};
    }
}

/* Measures the runs of rows whose rough distance is near the least. */
static nf_status settle(nf_context *context, const bridging *it, nf_places rows, nf_places columns,
                        nf_embed_nearest rough, nf_edge *best) {
    const float *distances = rough.distances;
    const int64_t end = rows.first + rows.count;
    float least = INFINITY;
    for (int64_t at = rows.first; at < end; at++)
        if (distances[at] < least) least = distances[at];
    const double most = with_margin(it, least);
    for (nf_places run = {rows.first, 0}; run.first < end; run.first += run.count + 1) {
        run.count = 0;
        for (int64_t at = run.first;
             at < end && rough.indices[at] != INT64_MAX && distances[at] <= most; at++)
            run.count++;
        if (run.count == 0) continue;
        const nf_scope scope = nf_scope_open(context);
        nf_embed_nearest exact;
        NF_TRY(nf_embed_nearest_of(context, it->job, &it->exact, run, columns, 1, NULL, &exact));
        take_closest(it, run, columns, exact.indices, exact.distances, best);
        nf_scope_close(context, scope);
    }
    return NF_OK;
}

static nf_status bridge_to(nf_context *context, const bridging *it, int64_t part,
                           nf_edge *bridges) {
    const nf_embed_job *job = it->job;
    const nf_places own = places_of(it->parts, part), before = {0, own.first};
    const bool filters = it->has_rough && own.count >= LEAST_SIZE;
    const nf_embed_lineup *lineup = filters ? &it->rough : &it->exact;
    double *bounds;
    NF_TRY(nf_doubles(context, before.count, &bounds));
    for (int64_t earlier = 0; earlier < part; earlier++) {
        const nf_places rows = places_of(it->parts, earlier);
        double gap;
        NF_TRY(guess_gap(context, job, lineup, rows, own, &gap));
        if (filters) gap = with_margin(it, gap);
        for (int64_t at = 0; at < rows.count; at++) bounds[rows.first + at] = gap;
    }
    nf_embed_nearest nearest;
    NF_TRY(nf_embed_nearest_of(context, job, lineup, before, own, 1, bounds, &nearest));
    for (int64_t earlier = 0; earlier < part; earlier++) {
        const nf_places rows = places_of(it->parts, earlier);
        bridges[earlier].length = INFINITY;
        if (filters)
            NF_TRY(settle(context, it, rows, own, nearest, &bridges[earlier]));
        else
            take_closest(it, rows, own, nearest.indices + rows.first,
                         (char *)nearest.distances + (size_t)rows.first * nf_real_size(job->dtype),
                         &bridges[earlier]);
        if (isinf(bridges[earlier].length))
            return nf_dtw_fail_overflow(context, &job->pairs.measure, &job->pairs.x,
                                        it->parts->order[own.first], &job->pairs.x, -1);
    }
    return NF_OK;
}

nf_status nf_embed_bridges(nf_context *context, const nf_embed_job *job, const nf_parts *parts,
                           nf_edge *bridges) {
    const nf_scope outer = nf_scope_open(context);
    bridging it = {.job = job, .parts = parts};
    NF_TRY(nf_embed_line_up(context, job, parts->order, job->dtype, &it.exact));
    if (job->dtype == NF_FLOAT64 && !job->holds_distances) NF_TRY(open_rough(context, &it));
    for (int64_t part = 1; part < parts->count; bridges += part++) {
        const nf_scope scope = nf_scope_open(context);
        NF_TRY(bridge_to(context, &it, part, bridges));
        nf_scope_close(context, scope);
    }
    nf_scope_close(context, outer);
    return NF_OK;
}

/* The first series of each part, and then the others. */
static void list_firsts_first(const nf_embed_job *job, const nf_parts *parts, int64_t *order) {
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
    nf_embed_lineup lineup;
    nf_embed_nearest nearest;
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *order, "the graph", &order));
    NF_TRY(nf_alloc_zeros(context, parts->count, sizeof(int64_t), "the graph", &latest_visitor));
    list_firsts_first(job, parts, order);
    NF_TRY(nf_embed_line_up(context, job, order, job->dtype, &lineup));
    NF_TRY(nf_embed_nearest_of(context, job, &lineup, (nf_places){0, parts->count},
                               (nf_places){0, n}, reach, NULL, &nearest));
    for (int64_t part = 0; part < parts->count; part++) {
        const int64_t end = *count + k;
        latest_visitor[part] = part + 1;
        for (int64_t at = part * reach; at < (part + 1) * reach && *count < end; at++) {
            const double length = nf_get_real(nearest.distances, job->dtype, at);
            if (isinf(length))
                return nf_dtw_fail_overflow(context, &job->pairs.measure, &job->pairs.x,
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
