/* The caller's graph, checked, and how both devices read it. */
#ifndef NF_JOBS_PATHS_GRAPH_H
#define NF_JOBS_PATHS_GRAPH_H

#include "data/views.h"
#include "nearfar/paths.h"

NF_BEGIN_C

/* Row i holds the entries from nf_row_start(i) up to nf_row_end(i): all n of a dense row, or the
 * stored ones of a sparse row. */
typedef struct nf_paths_graph {
    nf_array weights, offsets, targets; /* those that are absent are all zeros */
    int64_t n;
    nf_dtype dtype; /* the working type */
    double missing; /* NaN if there is no such value */
    double limit;   /* of a weight's size, so that no sum overflows */
    bool sparse, directed, unweighted;
    bool refuses_zeros;
} nf_paths_graph;

/* Checks the shapes and types; no element is read. */
nf_status nf_graph_describe(nf_context *context, const nf_graph *given,
                            const nf_paths_options *options, nf_paths_graph *graph);

/* These check the elements of a sparse graph on the host. The survey calls the second, once it has
 * met an edge that is wrong. */
nf_status nf_graph_check_offsets(nf_context *context, const nf_paths_graph *graph);
nf_status nf_graph_check_edges(nf_context *context, const nf_paths_graph *graph);

/* nf_array_move for each of its arrays. */
nf_status nf_graph_move(nf_context *context, nf_device device, nf_paths_graph *graph);

NF_INLINE int64_t nf_row_start(const nf_paths_graph *graph, int64_t row) {
    return graph->sparse ? nf_index_at(&graph->offsets, row) : 0;
}

NF_INLINE int64_t nf_row_end(const nf_paths_graph *graph, int64_t row) {
    return graph->sparse ? nf_index_at(&graph->offsets, row + 1) : graph->n;
}

NF_INLINE int64_t nf_entry_target(const nf_paths_graph *graph, int64_t at) {
    return graph->sparse ? nf_index_at(&graph->targets, at) : at;
}

NF_INLINE const char *nf_entry_address(const nf_paths_graph *graph, int64_t row, int64_t at) {
    const int64_t *strides = graph->weights.strides;
    return (const char *)graph->weights.data +
           (graph->sparse ? at * strides[0] : row * strides[0] + at * strides[1]);
}

/* Infinity for no edge. Adding 0 turns -0 into 0, so that the bits agree everywhere. */
NF_INLINE double nf_entry(const nf_paths_graph *graph, int64_t row, int64_t at) {
    const nf_dtype dtype = (nf_dtype)graph->weights.dtype;
    const double stored = dtype ? nf_element(nf_entry_address(graph, row, at), dtype) : 1;
    return stored < INFINITY && stored != graph->missing ? stored + 0.0 : INFINITY;
}

NF_INLINE double nf_weight_of(const nf_paths_graph *graph, double entry) {
    return graph->unweighted && entry < INFINITY ? 1 : entry;
}

/* A loop over nodes and their edges looks for a cancel after this many. */
enum { NF_NODES_PER_POLL = 1024 };

/* A parallel pass over n rows gives each task a band of them. */
enum { NF_BAND_GRAIN = 32 };
typedef struct nf_row_bands {
    int64_t n, rows, count;
    int workers;
} nf_row_bands;
nf_row_bands nf_bands_of(nf_context *context, int64_t n, double entries);

typedef struct nf_row_band {
    int64_t first, end;
} nf_row_band;

NF_INLINE nf_row_band nf_band_at(nf_row_bands bands, int64_t index) {
    const nf_row_band band = {index * bands.rows, nf_min(bands.n, (index + 1) * bands.rows)};
    return band;
}

/* How many entries the rows hold in all. */
NF_INLINE double nf_graph_entries(const nf_paths_graph *graph) {
    return graph->sparse ? (double)graph->targets.shape[0] : (double)graph->n * (double)graph->n;
}

NF_END_C

#endif
