/* The neighbour graph, joined into one part, and its shortest paths. */
#include <inttypes.h>

#include "embed/job.h"

/* The series of part p are order[starts[p]] up to order[starts[p + 1]], and rise. */
typedef struct parts {
    int64_t count;
    int64_t *order, *starts;
} parts;

typedef struct bridge {
    int64_t from, to;
    double length;
} bridge;

static nf_status new_list(nf_context *context, int64_t count, int64_t **list) {
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof **list, "the graph", list));
    memset(*list, 0, (size_t)count * sizeof **list);
    return NF_OK;
}

static int64_t find_root(int64_t *parents, int64_t node) {
    while (parents[node] != node) node = parents[node] = parents[parents[node]];
    return node;
}

static nf_status find_parts(nf_context *context, const nf_embed_job *job, const int64_t *neighbors,
                            parts *found) {
    const int64_t n = job->n, k = job->options.neighbors;
    int64_t *parents, *part_of;
    NF_TRY(new_list(context, n, &parents));
    NF_TRY(new_list(context, n, &part_of));
    for (int64_t node = 0; node < n; node++) parents[node] = node;
    for (int64_t at = 0; at < n * k; at++) {
        const int64_t a = find_root(parents, at / k), b = find_root(parents, neighbors[at]);
        parents[nf_max(a, b)] = nf_min(a, b);
    }
    found->count = 0;
    for (int64_t node = 0; node < n; node++)
        part_of[node] = parents[node] == node ? found->count++ : part_of[parents[node]];
    NF_TRY(new_list(context, n, &found->order));
    NF_TRY(new_list(context, found->count + 2, &found->starts));
    for (int64_t node = 0; node < n; node++) found->starts[part_of[node] + 2]++;
    for (int64_t part = 2; part <= found->count; part++)
        found->starts[part] += found->starts[part - 1];
    for (int64_t node = 0; node < n; node++)
        found->order[found->starts[part_of[node] + 1]++] = node;
    return NF_OK;
}

static nf_places places_of(const parts *all, int64_t part) {
    return (nf_places){all->starts[part], all->starts[part + 1] - all->starts[part]};
}

/* The distance of a pair that is close to the closest, found by going to and fro between the parts.
 * It lets the search give up on most others early. */
static nf_status guess_gap(nf_context *context, const nf_embed_job *job,
                           const nf_embed_lineup *lineup, nf_places a, nf_places b, double *gap) {
    enum { HOPS = 3, LEAST_SIZE = 64 };
    *gap = INFINITY;
    if (job->holds_distances || nf_min(a.count, b.count) < LEAST_SIZE) return NF_OK;
    const nf_scope scope = nf_scope_open(context);
    nf_places from = {a.first, 1};
    for (int hop = 0; hop < HOPS; hop++) {
        const nf_places to = hop % 2 ? a : b;
        nf_embed_nearest nearest;
        NF_TRY(nf_embed_nearest_of(context, job, lineup, from, to, NULL, &nearest));
        *gap = nf_get_real(nearest.distances, job->dtype, 0);
        if (isinf(*gap)) break;
        from.first = to.first + nearest.indices[0];
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

/* One from each earlier part, between their closest series. */
static nf_status bridge_to(nf_context *context, const nf_embed_job *job, const parts *all,
                           const nf_embed_lineup *lineup, int64_t part, bridge *bridges) {
    const nf_places own = places_of(all, part), before = {0, own.first};
    double *bounds;
    NF_TRY(nf_doubles(context, before.count, &bounds));
    for (int64_t earlier = 0; earlier < part; earlier++) {
        double gap;
        NF_TRY(guess_gap(context, job, lineup, places_of(all, earlier), own, &gap));
        for (int64_t at = all->starts[earlier]; at < all->starts[earlier + 1]; at++)
            bounds[at] = gap;
    }
    nf_embed_nearest nearest;
    NF_TRY(nf_embed_nearest_of(context, job, lineup, before, own, bounds, &nearest));
    for (int64_t earlier = 0; earlier < part; earlier++) {
        bridge *best = &bridges[earlier];
        best->length = INFINITY;
        for (int64_t at = all->starts[earlier]; at < all->starts[earlier + 1]; at++) {
            const double length = nf_get_real(nearest.distances, job->dtype, at);
            if (length < best->length && nearest.indices[at] != INT64_MAX)
                *best =
                    (bridge){all->order[at], all->order[own.first + nearest.indices[at]], length};
        }
        if (isinf(best->length))
            return nf_dtw_fail_overflow(context, &job->pairs.measure, &job->pairs.x,
                                        all->order[own.first], &job->pairs.x, -1);
    }
    return NF_OK;
}

static nf_status find_bridges(nf_context *context, const nf_embed_job *job, const parts *all,
                              bridge *bridges) {
    const nf_scope outer = nf_scope_open(context);
    nf_embed_lineup lineup;
    NF_TRY(nf_embed_line_up(context, job, all->order, &lineup));
    for (int64_t part = 1; part < all->count; bridges += part++) {
        const nf_scope scope = nf_scope_open(context);
        NF_TRY(bridge_to(context, job, all, &lineup, part, bridges));
        nf_scope_close(context, scope);
    }
    nf_scope_close(context, outer);
    return NF_OK;
}

typedef struct edges {
    nf_array offsets, targets, weights;
} edges;

static nf_status list_edges(nf_context *context, const nf_embed_job *job, nf_embed_nearest nearest,
                            const bridge *bridges, int64_t bridge_count, edges *graph) {
    const int64_t n = job->n, k = job->options.neighbors, count = n * k + bridge_count;
    int64_t *offsets, *targets;
    void *weights;
    NF_TRY(new_list(context, n + 2, &offsets));
    NF_TRY(new_list(context, count, &targets));
    NF_TRY(nf_alloc(context, NF_CPU, count, nf_real_size(job->dtype), "the graph", &weights));
    for (int64_t at = 0; at < bridge_count; at++) offsets[bridges[at].from + 2]++;
    for (int64_t node = 0; node < n; node++) offsets[node + 2] += offsets[node + 1] + k;
    for (int64_t at = 0; at < count; at++) {
        const bridge edge = at < n * k ? (bridge){at / k, nearest.indices[at],
                                                  nf_get_real(nearest.distances, job->dtype, at)}
                                       : bridges[at - n * k];
        const int64_t place = offsets[edge.from + 1]++;
        targets[place] = edge.to;
        nf_set_real(weights, job->dtype, place, edge.length);
    }
    *graph = (edges){nf_array_1d(offsets, NF_INT64, n + 1), nf_array_1d(targets, NF_INT64, count),
                     nf_array_1d(weights, job->dtype, count)};
    return NF_OK;
}

static nf_status build_graph(nf_context *context, nf_embed_job *job, edges *graph) {
    nf_embed_nearest nearest;
    parts all;
    bridge *bridges;
    NF_TRY(nf_embed_neighbors(context, job, &nearest));
    NF_TRY(find_parts(context, job, nearest.indices, &all));
    const int64_t bridge_count = all.count * (all.count - 1) / 2;
    NF_TRY(nf_alloc(context, NF_CPU, bridge_count, sizeof *bridges,
                    "joining the parts of the graph; give more `neighbors`", &bridges));
    if (bridge_count > 0) {
        nf_warn(context,
                "the neighbour graph has %" PRId64 " parts, which are joined by their closest "
                "pairs; more `neighbors` may connect it",
                all.count);
        NF_TRY(find_bridges(context, job, &all, bridges));
    }
    return list_edges(context, job, nearest, bridges, bridge_count, graph);
}

nf_status nf_embed_geodesics(nf_context *context, nf_embed_job *job) {
    const nf_scope scope = nf_scope_open(context);
    edges lists;
    NF_TRY(build_graph(context, job, &lists));
    const nf_graph graph = {sizeof graph, &lists.weights, &lists.offsets, &lists.targets};
    const nf_array sources = nf_array_1d(job->landmarks, NF_INT64, job->geodesics.rows);
    const nf_array geodesics = nf_array_of_matrix(context, job->geodesics);
    nf_paths_options options = NF_PATHS_OPTIONS_INIT;
    options.directed = 0;
    options.sources = job->landmarks ? &sources : NULL;
    job->holds_distances = false;
    NF_TRY(nf_shortest_paths(context, &graph, &options, &geodesics, NULL, NULL));
    nf_scope_close(context, scope);
    return NF_OK;
}
