/* The neighbour graph, joined into one connected component by union-find and bridges, and its
 * shortest paths. */
#include <inttypes.h>

#include "jobs/embed/job.h"

static nf_status new_list(nf_context *context, int64_t count, int64_t **list) {
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof **list, "the graph", list));
    memset(*list, 0, (size_t)count * sizeof **list);
    return NF_OK;
}

static int64_t find_root(int64_t *parents, int64_t node) {
    while (parents[node] != node) node = parents[node] = parents[parents[node]];
    return node;
}

static void unite(int64_t *parents, int64_t node, int64_t other) {
    const int64_t a = find_root(parents, node), b = find_root(parents, other);
    parents[nf_max(a, b)] = nf_min(a, b);
}

static void list_parts(const int64_t *parents, int64_t n, nf_parts *found) {
    int64_t *part_of = found->part_of;
    found->count = 0;
    for (int64_t node = 0; node < n; node++)
        part_of[node] = parents[node] == node ? found->count++ : part_of[parents[node]];
    memset(found->starts, 0, (size_t)(found->count + 2) * sizeof *found->starts);
    for (int64_t node = 0; node < n; node++) found->starts[part_of[node] + 2]++;
    for (int64_t part = 2; part <= found->count; part++)
        found->starts[part] += found->starts[part - 1];
    for (int64_t node = 0; node < n; node++)
        found->order[found->starts[part_of[node] + 1]++] = node;
}

/* Under Euclidean distance, a copy of an earlier series can only tie with it, and ties go to the
 * earlier one. So it is in no bridge. */
static void drop_copies(const nf_embed_job *job, nf_embed_nearest nearest, nf_parts *parts) {
    const nf_pair_measure *measure = &job->pairs.measure;
    if (measure->metric != NF_METRIC_DTW || measure->radius != 0 || job->pairs.x.offsets) return;
    for (int64_t part = 0, at = 0, kept = 0; part < parts->count; part++) {
        for (; at < parts->starts[part + 1]; at++) {
            const int64_t series = parts->order[at], first = series * job->options.neighbors;
            if (nf_get_real(nearest.distances, job->dtype, first) > 0 ||
                nearest.indices[first] > series)
                parts->order[kept++] = series;
        }
        parts->starts[part + 1] = kept;
    }
}

/* Edges between each two parts would grow with the square of their number. So while there are
 * many, as when each series has more copies than neighbours, each joins only its nearest. */
static nf_status join_parts(nf_context *context, const nf_embed_job *job, nf_embed_nearest nearest,
                            nf_edge **bridges, int64_t *count) {
    enum { MANY_PARTS = 256, LINKS_OF_ALL_ROUNDS = 4 /* 1 + 3/4 + 9/16 + ... */ };
    const int64_t n = job->n, k = job->options.neighbors;
    int64_t *parents;
    nf_parts parts;
    NF_TRY(new_list(context, n, &parents));
    NF_TRY(new_list(context, n, &parts.part_of));
    NF_TRY(new_list(context, n, &parts.order));
    NF_TRY(new_list(context, n + 2, &parts.starts));
    for (int64_t node = 0; node < n; node++) parents[node] = node;
    for (int64_t at = 0; at < n * k; at++) unite(parents, at / k, nearest.indices[at]);
    list_parts(parents, n, &parts);
    if (parts.count == 1) return NF_OK;

    const bool many = parts.count > MANY_PARTS;
    nf_warn(context,
            "the neighbour graph has %" PRId64 " parts, which are joined %s; more `neighbors` may "
            "connect it",
            parts.count, many ? "to their nearest" : "by their closest pairs");
    const int64_t last = nf_min(parts.count, MANY_PARTS);
    NF_TRY(nf_alloc(context, NF_CPU,
                    (many ? LINKS_OF_ALL_ROUNDS * parts.count * k : 0) + last * (last - 1) / 2,
                    sizeof **bridges, "the graph", bridges));
    while (parts.count > MANY_PARTS) {
        int64_t at = *count;
        NF_TRY(nf_embed_links(context, job, &parts, *bridges, count));
        for (; at < *count; at++) unite(parents, (*bridges)[at].from, (*bridges)[at].to);
        list_parts(parents, n, &parts);
    }
    drop_copies(job, nearest, &parts);
    if (parts.count > 1) NF_TRY(nf_embed_bridges(context, job, &parts, *bridges + *count));
    *count += parts.count * (parts.count - 1) / 2;
    return NF_OK;
}

typedef struct edges {
    nf_array offsets, targets, weights;
} edges;

static nf_status list_edges(nf_context *context, const nf_embed_job *job, nf_embed_nearest nearest,
                            const nf_edge *bridges, int64_t bridge_count, edges *graph) {
    const int64_t n = job->n, k = job->options.neighbors, count = n * k + bridge_count;
    int64_t *offsets, *targets;
    void *weights;
    NF_TRY(new_list(context, n + 2, &offsets));
    NF_TRY(new_list(context, count, &targets));
    NF_TRY(nf_alloc(context, NF_CPU, count, nf_real_size(job->dtype), "the graph", &weights));
    for (int64_t at = 0; at < bridge_count; at++) offsets[bridges[at].from + 2]++;
    for (int64_t node = 0; node < n; node++) offsets[node + 2] += offsets[node + 1] + k;
    for (int64_t at = 0; at < count; at++) {
        const nf_edge edge = at < n * k ? (nf_edge){at / k, nearest.indices[at],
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
    nf_edge *bridges = NULL;
    int64_t bridge_count = 0;
    NF_TRY(nf_embed_neighbors(context, job, &nearest));
    NF_TRY(join_parts(context, job, nearest, &bridges, &bridge_count));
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
