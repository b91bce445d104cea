/* The workers' calls for nearfar.distributed, which has checked the arguments. */
#include "binding.h"

#include "../../src/distributed/partial.h"

static PyObject *core_partial_neighbors(library_call *call) {
    nf_measure measure;
    const nf_collection *X, *Y;
    const nf_array *indices, *distances;
    if (!call_begin(call, &nf_measure_table, &measure, "CCAA", &X, &Y, &indices, &distances))
        return NULL;
    return call_finish(call,
                       nf_partial_neighbors(call->context, X, Y, &measure, indices, distances));
}

static PyObject *core_partial_search(library_call *call) {
    nf_search_options options;
    const nf_array *query, *part;
    int64_t first;
    if (!call_begin(call, &nf_search_table, &options, "AALL", &query, &part, &first,
                    &options.own_position))
        return NULL;
    return call_finish(
        call, nf_partial_search(call->context, query, part, first, &options, &call->result));
}

static PyObject *core_partial_matches(library_call *call) {
    const nf_array *positions, *distances;
    int64_t k, exclusion;
    int is_final;
    if (!call_begin(call, NULL, NULL, "AALLp", &positions, &distances, &k, &exclusion, &is_final))
        return NULL;
    return call_finish(call, nf_partial_matches(call->context, positions, distances, k, exclusion,
                                                is_final, &call->result));
}

static PyObject *core_partial_extent(library_call *call) {
    const nf_array *values;
    if (!call_begin(call, NULL, NULL, "A", &values)) return NULL;
    return call_finish(call, nf_partial_extent(call->context, values, &call->result));
}

static PyObject *core_partial_weights(library_call *call) {
    const nf_array *weights;
    double heaviest;
    if (!call_begin(call, NULL, NULL, "Ad", &weights, &heaviest)) return NULL;
    return call_finish(call, nf_partial_weights(call->context, weights, heaviest, &call->result));
}

static PyObject *core_partial_scales(library_call *call) {
    const nf_array *values, *weights;
    if (!call_begin(call, NULL, NULL, "AA", &values, &weights)) return NULL;
    return call_finish(call, nf_partial_scales(call->context, values, weights, &call->result));
}

static PyObject *core_partial_map(library_call *call) {
    const nf_array *values, *mapped;
    nf_assign_options options = NF_ASSIGN_OPTIONS_INIT;
    if (!call_begin(call, NULL, NULL, "AiAAA", &values, &options.metric, &options.mean,
                    &options.scale, &mapped))
        return NULL;
    return call_finish(call, nf_partial_map(call->context, values, &options, mapped));
}

static PyObject *core_partial_uniforms(library_call *call) {
    uint64_t seed, first;
    int64_t count;
    if (!call_begin(call, NULL, NULL, "KKL", &seed, &first, &count)) return NULL;
    return call_finish(call, nf_partial_uniforms(call->context, seed, first, count, &call->result));
}

static PyObject *core_partial_sums(library_call *call) {
    nf_kmeans_chunk chunk = {0};
    if (!call_begin(call, NULL, NULL, "AAAAA", &chunk.values, &chunk.weights, &chunk.plan,
                    &chunk.centers, &chunk.memo))
        return NULL;
    return call_finish(call, nf_partial_sums(call->context, &chunk, &call->result));
}

static PyObject *core_partial_errors(library_call *call) {
    nf_kmeans_chunk chunk = {0};
    const nf_array *common_center, *unit;
    if (!call_begin(call, NULL, NULL, "AAAAAAA", &chunk.values, &chunk.weights, &chunk.plan,
                    &chunk.centers, &common_center, &unit, &chunk.memo))
        return NULL;
    return call_finish(call, nf_partial_errors(call->context, &chunk, common_center,
                                               unit ? unit->data : NULL, &call->result));
}

static PyObject *core_partial_farthest(library_call *call) {
    nf_kmeans_chunk chunk = {0};
    const nf_array *clusters;
    double too_far;
    if (!call_begin(call, NULL, NULL, "AAAAAd", &chunk.values, &chunk.weights, &chunk.plan,
                    &chunk.centers, &clusters, &too_far))
        return NULL;
    return call_finish(
        call, nf_partial_farthest(call->context, &chunk, clusters, too_far, &call->result));
}

static PyObject *core_partial_lower(library_call *call) {
    nf_kmeans_chunk chunk = {0};
    const nf_array *closest;
    if (!call_begin(call, NULL, NULL, "AAAAA", &chunk.values, &chunk.weights, &chunk.plan,
                    &chunk.centers, &closest))
        return NULL;
    return call_finish(call, nf_partial_lower(call->context, &chunk, closest, &call->result));
}

static PyObject *core_partial_sample(library_call *call) {
    nf_kmeans_chunk closest = {0};
    const nf_array *rule;
    int64_t first_rank, room;
    if (!call_begin(call, NULL, NULL, "AAALAL", &closest.values, &closest.weights, &closest.plan,
                    &first_rank, &rule, &room))
        return NULL;
    return call_finish(
        call, nf_partial_sample(call->context, &closest, first_rank, rule, room, &call->result));
}

static PyObject *core_partial_gains(library_call *call) {
    nf_kmeans_chunk sampled = {0};
    const nf_array *closest;
    int64_t room;
    if (!call_begin(call, NULL, NULL, "AAAAL", &sampled.values, &sampled.plan, &sampled.centers,
                    &closest, &room))
        return NULL;
    return call_finish(call,
                       nf_partial_gains(call->context, &sampled, closest, room, &call->result));
}

static PyObject *core_partial_moments(library_call *call) {
    nf_pca_chunk chunk = {0};
    if (!call_begin(call, NULL, NULL, "AAAA", &chunk.values, &chunk.shift, &chunk.factor,
                    &chunk.low))
        return NULL;
    return call_finish(call, nf_partial_moments(call->context, &chunk, &call->result));
}

static PyObject *core_partial_square(library_call *call) {
    nf_pca_chunk chunk;
    int by_qr;
    if (!call_begin(call, NULL, NULL, "AAAApp", &chunk.values, &chunk.shift, &chunk.factor,
                    &chunk.low, &chunk.is_transposed, &by_qr))
        return NULL;
    return call_finish(call, nf_partial_square(call->context, &chunk, by_qr, &call->result));
}

static PyObject *core_partial_combine(library_call *call) {
    nf_pca_chunk chunk = {.is_transposed = 1};
    const nf_array *weights;
    if (!call_begin(call, NULL, NULL, "AAAAA", &chunk.values, &chunk.shift, &chunk.factor,
                    &chunk.low, &weights))
        return NULL;
    return call_finish(call, nf_partial_combine(call->context, &chunk, weights, &call->result));
}

job_function partial_jobs[] = {
    {JOB(partial_neighbors)}, {JOB(partial_search)},  {JOB(partial_matches)},
    {JOB(partial_extent)},    {JOB(partial_weights)}, {JOB(partial_uniforms)},
    {JOB(partial_sums)},      {JOB(partial_errors)},  {JOB(partial_farthest)},
    {JOB(partial_lower)},     {JOB(partial_sample)},  {JOB(partial_gains)},
    {JOB(partial_moments)},   {JOB(partial_square)},  {JOB(partial_combine)},
    {JOB(partial_scales)},    {JOB(partial_map)},     {.run = NULL}};
