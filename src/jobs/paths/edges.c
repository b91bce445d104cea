#include "jobs/paths/edges.h"

#include "core/memory.h"
#include "core/progress.h"
#include "core/threads.h"

/* Lists are made in three steps: this one, counting node i's edges in offsets[i + 1], and
 * allocate_lists. */
static nf_status start_counting(nf_context *context, int64_t n, nf_dtype dtype, nf_edges *edges) {
    *edges = (nf_edges){.n = n, .dtype = dtype};
    NF_TRY(nf_alloc_zeros(context, n + 1, sizeof(int64_t), "the edges", &edges->offsets));
    return NF_OK;
}

/* Leaves the start of list i in offsets[i + 1], which append moves on to its end. Several parts
 * share the lists, in their order, and the last one's offsets serve for the whole. */
static nf_status allocate_lists(nf_context *context, nf_edges *parts, int part_count) {
    int64_t total = 0;
    for (int64_t node = 0; node < parts->n; node++) {
        for (nf_edges *part = parts; part < parts + part_count; part++) {
            const int64_t count = part->offsets[node + 1];
            part->offsets[node + 1] = total;
            total += count;
        }
    }
    NF_TRY(nf_alloc(context, NF_CPU, total, sizeof(int32_t), "the edges", &parts->nodes));
    NF_TRY(
        nf_alloc(context, NF_CPU, total, nf_real_size(parts->dtype), "the edges", &parts->weights));
    for (nf_edges *part = parts + 1; part < parts + part_count; part++) {
        part->nodes = parts->nodes;
        part->weights = parts->weights;
    }
    return NF_OK;
}

/* Only counts, until the lists are allocated. */
static inline void append(const nf_edges *edges, int64_t from, int64_t to, double weight) {
    const int64_t at = edges->offsets[from + 1]++;
    if (!edges->nodes) return;
    edges->nodes[at] = (int32_t)to;
    nf_set_real(edges->weights, edges->dtype, at, weight);
}

/* Sets the pointer at `address` to the list's items as `dtype`, copied only if they are not. */
static nf_status borrow(nf_context *context, nf_array list, nf_dtype dtype, void *address) {
    const size_t size = nf_dtype_size((int32_t)dtype);
    void *items = list.data;
    if (list.dtype != (int32_t)dtype || list.strides[0] != (int64_t)size)
        NF_TRY(nf_alloc(context, NF_CPU, list.shape[0], size, "the edges", &items));
    memcpy(address, &items, sizeof items);
    for (int64_t at = 0; items != list.data && at < list.shape[0]; at++) {
        if (at % (NF_NODES_PER_POLL * NF_NODES_PER_POLL) == 0)
            NF_TRY(nf_progress_add(context, 0, 0));
        if (dtype == NF_INT32)
            ((int32_t *)items)[at] = (int32_t)nf_index_at(&list, at);
        else if (dtype == NF_INT64)
            ((int64_t *)items)[at] = nf_index_at(&list, at);
        else
            nf_set_real(items, dtype, at,
                        nf_element((char *)list.data + at * list.strides[0], (nf_dtype)list.dtype));
    }
    return NF_OK;
}

static nf_status borrow_lists(nf_context *context, const nf_paths_graph *graph, nf_edges *edges) {
    *edges = (nf_edges){.n = graph->n, .dtype = graph->dtype};
    NF_TRY(borrow(context, graph->offsets, NF_INT64, &edges->offsets));
    NF_TRY(borrow(context, graph->targets, NF_INT32, &edges->nodes));
    if (graph->unweighted) return NF_OK;
    return borrow(context, graph->weights, graph->dtype, &edges->weights);
}

typedef struct listing {
    const nf_paths_graph *graph;
    const void *distances;
    const nf_tracing *tracing;
    nf_edges *edges;
    nf_row_bands bands;
} listing;

static void list_row(const listing *job, int64_t from) {
    /* Copies, which the stores cannot alias. */
    const nf_paths_graph graph = *job->graph;
    const nf_edges edges = *job->edges;
    for (int64_t at = nf_row_start(&graph, from), end = nf_row_end(&graph, from); at < end; at++) {
        const int64_t to = nf_entry_target(&graph, at);
        const double weight = nf_weight_of(&graph, nf_entry(&graph, from, at));
        if (weight == INFINITY || to == from) continue;
        if (!job->distances ||
            nf_keeps_edge(job->tracing, weight,
                          nf_get_real(job->distances, graph.dtype, from * graph.n + to)))
            append(&edges, from, to, weight);
    }
}

static nf_status list_band(void *argument, int64_t index, int worker) {
    (void)worker;
    const listing *job = argument;
    const nf_row_band band = nf_band_at(job->bands, index);
    for (int64_t row = band.first; row < band.end; row++) list_row(job, row);
    return NF_OK;
}

static nf_status make_lists(nf_context *context, listing *job) {
    const nf_paths_graph *graph = job->graph;
    job->bands = nf_bands_of(context, graph->n, nf_graph_entries(graph));
    NF_TRY(start_counting(context, graph->n, graph->dtype, job->edges));
    NF_TRY(nf_parallel_for(context, job->bands.workers, job->bands.count, list_band, job));
    NF_TRY(allocate_lists(context, job->edges, 1));
    return nf_parallel_for(context, job->bands.workers, job->bands.count, list_band, job);
}

enum { MOST_PARTS = 4 }; /* each needs a count for every node */

/* A part takes the edges from a run of nodes. */
typedef struct transposing {
    nf_context *context;
    nf_edges edges, parts[MOST_PARTS];
    int part_count;
    bool symmetrize;
} transposing;

static nf_row_band nodes_of_part(const transposing *job, int64_t part) {
    const int64_t n = job->edges.n;
    return (nf_row_band){part * n / job->part_count, (part + 1) * n / job->part_count};
}

static nf_status count_transposed(void *argument, int64_t part, int worker) {
    const transposing *job = argument;
    const nf_edges edges = job->edges;
    const nf_row_band own = nodes_of_part(job, part);
    int64_t *counts = job->parts[part].offsets + 1;
    for (int64_t at = edges.offsets[own.first], end = edges.offsets[own.end]; at < end; at++) {
        if (at % (NF_NODES_PER_POLL * NF_NODES_PER_POLL) == 0)
            NF_TRY(nf_progress_add(job->context, worker, 0));
        counts[edges.nodes[at]]++;
    }
    for (int64_t node = own.first; job->symmetrize && node < own.end; node++)
        counts[node] += edges.offsets[node + 1] - edges.offsets[node];
    return NF_OK;
}

static nf_status append_transposed(void *argument, int64_t part, int worker) {
    enum { AHEAD = 24 };
    const transposing *job = argument;
    const nf_edges edges = job->edges, transposed = job->parts[part];
    const nf_row_band own = nodes_of_part(job, part);
    const bool symmetrize = job->symmetrize;
    const int64_t last = edges.offsets[edges.n] - 1, size = (int64_t)nf_real_size(edges.dtype);
    for (int64_t from = own.first, at = edges.offsets[from]; from < own.end; from++) {
        if (from % NF_NODES_PER_POLL == 0) NF_TRY(nf_progress_add(job->context, worker, 0));
        for (const int64_t end = edges.offsets[from + 1]; at < end; at++) {
            const int64_t later = transposed.offsets[edges.nodes[nf_min(at + AHEAD, last)] + 1];
            __builtin_prefetch(transposed.nodes + later, 1);
            __builtin_prefetch((char *)transposed.weights + later * size, 1);
            const double weight = nf_weight_at(&edges, at);
            append(&transposed, edges.nodes[at], from, weight);
            if (symmetrize) append(&transposed, from, edges.nodes[at], weight);
        }
    }
    return NF_OK;
}

static nf_status transpose(nf_context *context, const nf_edges *edges, bool symmetrize,
                           nf_edges *transposed) {
    /* Small lists stay in one core's cache. */
    const double seconds = 0.5e-9 * (double)edges->offsets[edges->n];
    const int parts = context->memory_limit ? 1 : nf_workers_for(context, MOST_PARTS, seconds);
    transposing job = {context, *edges, .part_count = parts, .symmetrize = symmetrize};
    for (int part = 0; part < parts; part++)
        NF_TRY(start_counting(context, edges->n, edges->dtype, &job.parts[part]));
    NF_TRY(nf_parallel_for(context, parts, parts, count_transposed, &job));
    NF_TRY(allocate_lists(context, job.parts, parts));
    *transposed = job.parts[parts - 1];
    return nf_parallel_for(context, parts, parts, append_transposed, &job);
}

nf_status nf_edges_reverse(nf_context *context, const nf_edges *edges, nf_edges *reversed) {
    return transpose(context, edges, false, reversed);
}

nf_status nf_edges_merge_parallel(nf_context *context, const nf_edges *edges) {
    const nf_scope scope = nf_scope_open(context);
    int64_t *latest; /* where the latest edge kept to each node lies */
    NF_TRY(nf_alloc(context, NF_CPU, edges->n, sizeof *latest, "the edges", &latest));
    for (int64_t node = 0; node < edges->n; node++) latest[node] = -1;
    for (int64_t from = 0, at = 0, kept = 0; from < edges->n; from++) {
        for (; at < edges->offsets[from + 1]; at++) {
            const int32_t to = edges->nodes[at];
            const double weight = nf_get_real(edges->weights, edges->dtype, at);
            if (latest[to] < edges->offsets[from])
                latest[to] = kept++;
            else if (nf_get_real(edges->weights, edges->dtype, latest[to]) <= weight)
                continue;
            edges->nodes[latest[to]] = to;
            nf_set_real(edges->weights, edges->dtype, latest[to], weight);
        }
        edges->offsets[from + 1] = kept;
        if (from % NF_NODES_PER_POLL == 0) NF_TRY(nf_progress_add(context, 0, 0));
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_edges_of_graph(nf_context *context, const nf_paths_graph *graph, const void *distances,
                            const nf_tracing *tracing, nf_edges *edges) {
    listing job = {.graph = graph, .distances = distances, .tracing = tracing, .edges = edges};
    NF_TRY(graph->sparse && !distances ? borrow_lists(context, graph, edges)
                                       : make_lists(context, &job));
    if (graph->directed) return NF_OK;
    const nf_edges stored = *edges;
    return transpose(context, &stored, true, edges);
}

/* Walks up from each node, until it meets one that a walk has passed. */
int64_t nf_node_on_cycle(const int32_t *parents, int64_t n, int32_t *walks) {
    for (int64_t node = 0; node < n; node++) walks[node] = NF_NO_NODE;
    for (int32_t start = 0; start < n; start++) {
        int32_t node = start;
        for (; node != NF_NO_NODE && walks[node] == NF_NO_NODE; node = parents[node])
            walks[node] = start;
        if (node != NF_NO_NODE && walks[node] == start) return node;
    }
    return NF_NO_NODE;
}
