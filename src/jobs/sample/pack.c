/* The rule pack: an independent set of the graph that joins series nearer than the threshold. */
#include "core/device.h"
#include "core/memory.h"
#include "core/progress.h"
#include "core/result.h"
#include "jobs/sample/independent.h"
#include "jobs/sample/sample.h"

static nf_status list_neighbours(nf_context *context, const nf_result *pairs, nf_adjacency *graph) {
    const nf_array *firsts = nf_result_array(pairs, "first");
    const int64_t *first = firsts->data, *second = nf_result_array(pairs, "second")->data;
    const int64_t edges = firsts->shape[0];
    NF_TRY(nf_alloc(context, NF_CPU, 2 * edges + 1, sizeof(uint32_t), "the pairs",
                    &graph->neighbours));
    int64_t *ends = graph->offsets;
    for (int64_t at = 0; at < edges; at++) {
        ends[first[at]]++;
        ends[second[at]]++;
    }
    for (int64_t node = 0; node < graph->count; node++) ends[node + 1] += ends[node];
    for (int64_t at = edges - 1; at >= 0; at--) {
        graph->neighbours[--ends[first[at]]] = (uint32_t)second[at];
        graph->neighbours[--ends[second[at]]] = (uint32_t)first[at];
    }
    return NF_OK;
}

/* With a threshold of 0 no pair is too near, but the call still checks the values. */
static nf_status build_graph(nf_context *context, const nf_collection *X,
                             const nf_sample_options *options, nf_adjacency *graph) {
    nf_pairs_options within = NF_PAIRS_OPTIONS_INIT;
    within.measure = options->measure;
    within.max_distance = nextafter(options->threshold, 0);
    within.has_max_distance = 1;
    NF_TRY(
        nf_alloc_zeros(context, graph->count + 1, sizeof(int64_t), "the pairs", &graph->offsets));
    nf_result *pairs;
    NF_TRY(nf_pairs(context, X, NULL, &within, &pairs));
    const nf_status status =
        options->threshold > 0 ? list_neighbours(context, pairs, graph) : NF_OK;
    nf_result_free(pairs);
    return status;
}

/* Each pick's distance to its nearest. */
static nf_status measure_picks(nf_context *context, const nf_source *x, const int64_t *picks,
                               const nf_measure *measure, const nf_array *distances) {
    const int64_t count = distances->shape[0];
    const nf_dtype dtype = (nf_dtype)distances->dtype;
    nf_set_real(distances->data, dtype, 0, INFINITY);
    if (count == 1) return NF_OK;
    nf_series_set all;
    int64_t *offsets, *nearest;
    char *values;
    NF_TRY(nf_choose_device(context, &x->array, 1, (nf_job_size){.core_seconds = 0}));
    NF_TRY(
        nf_set_prepare(context, x, 0, x->count, (nf_set_form){NF_CPU, dtype, NF_AS_GIVEN}, &all));
    NF_TRY(nf_alloc_zeros(context, count + 1, sizeof *offsets, "the picks", &offsets));
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof *nearest, "the picks", &nearest));
    for (int64_t at = 0; at < count; at++)
        offsets[at + 1] =
            offsets[at] + nf_source_start(x, picks[at] + 1) - nf_source_start(x, picks[at]);
    const int64_t size = x->channels * (int64_t)nf_real_size(dtype);
    NF_TRY(nf_alloc(context, NF_CPU, offsets[count], (size_t)size, "the picks", &values));
    for (int64_t at = 0; at < count; at++)
        memcpy(values + offsets[at] * size,
               (const char *)all.values + nf_source_start(x, picks[at]) * size,
               (size_t)((offsets[at + 1] - offsets[at]) * size));
    const nf_collection picked = {nf_array_2d(values, dtype, offsets[count], x->channels), offsets,
                                  count};
    const nf_array indices = nf_array_2d(nearest, NF_INT64, count, 1);
    const nf_array column = nf_array_2d(distances->data, dtype, count, 1);
    nf_neighbors_options options = NF_NEIGHBORS_OPTIONS_INIT;
    options.measure = measure;
    return nf_neighbors(context, &picked, NULL, &options, &indices, &column);
}

nf_status nf_pack(nf_context *context, const nf_collection *X, const nf_source *x, nf_dtype dtype,
                  const nf_sample_options *options, nf_result *result) {
    const int64_t limit = options->count > 0 ? nf_min(options->count, x->count) : x->count;
    nf_adjacency graph = {.count = x->count};
    bool *chosen;
    int64_t *picks, count = 0;
    NF_TRY(build_graph(context, X, options, &graph));
    NF_TRY(nf_alloc(context, NF_CPU, x->count, sizeof *chosen, "the picks", &chosen));
    NF_TRY(nf_alloc(context, NF_CPU, limit, sizeof *picks, "the picks", &picks));
    NF_TRY(nf_find_independent_set(context, &graph, options->start, options->start_count, limit,
                                   chosen));
    for (; count < options->start_count; count++) {
        picks[count] = options->start[count];
        chosen[picks[count]] = false;
    }
    for (int64_t node = 0; node < x->count && count < limit; node++)
        if (chosen[node]) picks[count++] = node;
    NF_TRY(nf_result_copy_array(context, result, "indices", nf_array_1d(picks, NF_INT64, count)));
    nf_array distances = nf_array_1d(NULL, dtype, count);
    NF_TRY(nf_place_output(context, &(nf_placing){.result = result}, "distances", &distances));
    /* The device that measured all the pairs is the one to report. */
    char used[sizeof context->device_used];
    memcpy(used, context->device_used, sizeof used);
    NF_TRY(measure_picks(context, x, picks, options->measure, &distances));
    memcpy(context->device_used, used, sizeof used);
    return NF_OK;
}
