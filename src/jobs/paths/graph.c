#include "jobs/paths/graph.h"

#include <float.h>
#include <inttypes.h>

#include "core/progress.h"
#include "core/threads.h"

static nf_status describe_dense(nf_context *context, const nf_array *weights,
                                nf_paths_graph *graph) {
    NF_TRY(nf_check_array(context, NF_NAME("graph"), weights));
    if (weights->ndim != 2)
        return nf_fail(context, NF_ERROR_VALUE,
                       "{graph} must have shape (n, n), but has %d dimension%s", weights->ndim,
                       weights->ndim == 1 ? "" : "s");
    if (weights->shape[0] != weights->shape[1])
        return nf_fail(context, NF_ERROR_VALUE,
                       "{graph} must be square, but has shape (%" PRId64 ", %" PRId64 ")",
                       weights->shape[0], weights->shape[1]);
    graph->weights = *weights;
    graph->n = weights->shape[0];
    return NF_OK;
}

static nf_status describe_sparse(nf_context *context, const nf_graph *given,
                                 nf_paths_graph *graph) {
    if (!given->offsets || !given->targets)
        return nf_fail(context, NF_ERROR_VALUE, "a sparse graph needs both offsets and targets");
    NF_TRY(nf_check_indices(context, NF_NAME("graph") ": offsets", given->offsets));
    NF_TRY(nf_check_indices(context, NF_NAME("graph") ": targets", given->targets));
    graph->offsets = *given->offsets;
    graph->targets = *given->targets;
    graph->n = graph->offsets.shape[0] - 1;
    graph->unweighted |= !given->weights;
    if (!given->weights) return NF_OK;
    NF_TRY(nf_check_array(context, NF_NAME("graph") ": weights", given->weights));
    graph->weights = *given->weights;
    if (graph->weights.ndim != 1 || graph->weights.shape[0] != graph->targets.shape[0])
        return nf_fail(context, NF_ERROR_VALUE,
                       "{graph}: weights must have shape (%" PRId64 "), as targets has",
                       graph->targets.shape[0]);
    return NF_OK;
}

/* What an array of `dtype` holds once `value` is stored in it, if that is a float type. */
static double as_stored(double value, int32_t dtype) {
    enum { HALF_DIGITS = 11, BFLOAT_DIGITS = 8 };
    if (dtype == NF_FLOAT32) return (float)value;
    if ((dtype != NF_FLOAT16 && dtype != NF_BFLOAT16) || !isfinite(value)) return value;
    const int digits = dtype == NF_FLOAT16 ? HALF_DIGITS : BFLOAT_DIGITS;
    int exponent;
    const double fraction = frexp(value, &exponent);
    return ldexp(rint(ldexp(fraction, digits)), exponent - digits);
}

nf_status nf_graph_describe(nf_context *context, const nf_graph *given,
                            const nf_paths_options *options, nf_paths_graph *graph) {
    if (!given) return nf_fail(context, NF_ERROR_VALUE, "{graph} is NULL");
    nf_graph parts = NF_GRAPH_INIT;
    NF_TRY(nf_read_struct(context, NF_NAME("graph"), given, NF_SIZE_THROUGH(nf_graph, targets),
                          &parts));
    *graph = (nf_paths_graph){
        .sparse = parts.offsets || parts.targets,
        .directed = options->directed != 0,
        .unweighted = options->unweighted != 0,
    };
    NF_TRY(graph->sparse ? describe_sparse(context, &parts, graph)
                         : describe_dense(context, parts.weights, graph));
    if (graph->n < 1) return nf_fail(context, NF_ERROR_VALUE, "{graph} has no nodes");
    if (graph->n > INT32_MAX)
        return nf_fail(context, NF_ERROR_VALUE, "{graph} has %" PRId64 " nodes; the limit is %d",
                       graph->n, INT32_MAX);
    if (graph->sparse && options->has_missing)
        return nf_fail(context, NF_ERROR_VALUE,
                       "`missing` is for dense graphs: in a sparse one, all that is stored is an "
                       "edge");
    graph->dtype = graph->weights.dtype == NF_FLOAT32 ? NF_FLOAT32 : NF_FLOAT64;
    graph->missing = options->has_missing ? as_stored(options->missing, graph->weights.dtype) : NAN;
    graph->refuses_zeros = !graph->sparse && !options->has_missing;
    graph->limit = (graph->dtype == NF_FLOAT32 ? FLT_MAX : DBL_MAX) / (2 * (double)graph->n);
    return NF_OK;
}

nf_status nf_graph_check_offsets(nf_context *context, const nf_paths_graph *graph) {
    if (nf_row_start(graph, 0) != 0 || nf_row_start(graph, graph->n) != graph->targets.shape[0])
        return nf_fail(context, NF_ERROR_VALUE,
                       "{graph}: offsets must run from 0 to the %" PRId64
                       " edges, not from %" PRId64 " to %" PRId64,
                       graph->targets.shape[0], nf_row_start(graph, 0),
                       nf_row_start(graph, graph->n));
    for (int64_t row = 0; row < graph->n; row++)
        if (nf_row_end(graph, row) < nf_row_start(graph, row))
            return nf_fail(context, NF_ERROR_VALUE, "{graph}: offsets fall after node %" PRId64,
                           row);
    return NF_OK;
}

nf_status nf_graph_check_edges(nf_context *context, const nf_paths_graph *graph) {
    for (int64_t row = 0; row < graph->n; row++) {
        if (row % NF_NODES_PER_POLL == 0) NF_TRY(nf_progress_add(context, 0, 0));
        for (int64_t at = nf_row_start(graph, row); at < nf_row_end(graph, row); at++) {
            const int64_t target = nf_entry_target(graph, at);
            if (target < 0 || target >= graph->n)
                return nf_fail(context, NF_ERROR_VALUE,
                               "{graph} has an edge from node %" PRId64 " to %" PRId64
                               ", but its nodes are 0 to %" PRId64,
                               row, target, graph->n - 1);
            if (isinf(nf_entry(graph, row, at)))
                return nf_fail(context, NF_ERROR_VALUE,
                               "{graph}: the edge from node %" PRId64 " to %" PRId64
                               " weighs NaN or infinity; leave it out of a sparse graph",
                               row, target);
        }
    }
    return NF_OK;
}

nf_status nf_graph_move(nf_context *context, nf_device device, nf_paths_graph *graph) {
    NF_TRY(nf_array_move(context, device, &graph->weights));
    NF_TRY(nf_array_move(context, device, &graph->offsets));
    return nf_array_move(context, device, &graph->targets);
}

nf_row_bands nf_bands_of(nf_context *context, int64_t n, double entries) {
    const double seconds_per_entry = 2e-9, least_entries = 8192;
    const double rows = least_entries * (double)n / (entries + (double)n);
    nf_row_bands bands = {.n = n, .rows = nf_round_up(1 + (int64_t)rows, NF_BAND_GRAIN)};
    bands.count = nf_ceil_div(n, bands.rows);
    bands.workers = nf_workers_for(context, bands.count, seconds_per_entry * (entries + (double)n));
    return bands;
}
