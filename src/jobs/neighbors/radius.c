/* nf_best_radius: the leave-one-out errors of every radius, from the widest down (Tan et al.,
 * 2018).
 *
 * A narrower band never shortens a distance. So a series keeps its nearest neighbour while the band
 * holds their path, and after that while their distance stays below what the runner-up's was. Only
 * the other series are searched again. */
#include <inttypes.h>

#include "core/memory.h"
#include "core/options.h"
#include "core/progress.h"
#include "core/result.h"
#include "engines/pairs/job.h"

enum { LISTED = 3 }; /* the series itself, its neighbour and the runner-up */

typedef struct nearest {
    int64_t index;
    int64_t least_radius; /* that holds the path to it */
    double runner_up;     /* no other series is nearer than this */
} nearest;

typedef struct descent {
    nf_context *context;
    nf_measure measure;
    nf_source source;
    nf_series_set set; /* on the host, with the values as given */
    bool has_paths;
    nearest *known;
    int64_t *stale, stale_count; /* the series to search again */
} descent;

static nf_array series_at(const descent *own, int64_t index) {
    const int64_t start = nf_source_start(&own->source, index);
    return nf_array_2d(nf_set_values(&own->set, (nf_slot){.start = start}), own->set.dtype,
                       nf_source_start(&own->source, index + 1) - start, own->set.channels);
}

/* Measures a series against its neighbour at the present radius, and notes what their path needs.
 */
static nf_status follow_path(const descent *own, int64_t index, double *distance) {
    nearest *known = &own->known[index];
    const nf_array x = series_at(own, index), y = series_at(own, known->index);
    known->least_radius = own->measure.radius;
    if (!own->has_paths) return nf_dtw(own->context, &x, &y, &own->measure, distance);
    nf_result *result;
    NF_TRY(nf_align(own->context, &x, &y, &own->measure, &result));
    const nf_array *path = nf_result_array(result, "path");
    const int64_t *steps = path->data, excess = y.shape[0] - x.shape[0];
    known->least_radius = 0;
    for (int64_t at = 0; at < path->shape[0]; at++) {
        const int64_t offset = steps[2 * at + 1] - steps[2 * at];
        known->least_radius = nf_max(
            known->least_radius, nf_max(offset - nf_max(0, excess), nf_min(0, excess) - offset));
    }
    *distance = *(const double *)nf_result_array(result, "distance")->data;
    nf_result_free(result);
    return NF_OK;
}

static nf_status gather_stale(const descent *own, nf_collection *queries) {
    const int64_t frame_bytes = own->set.channels * (int64_t)nf_real_size(own->set.dtype);
    int64_t *offsets;
    char *values;
    NF_TRY(nf_alloc_zeros(own->context, own->stale_count + 1, sizeof *offsets, "the queries",
                          &offsets));
    for (int64_t at = 0; at < own->stale_count; at++)
        offsets[at + 1] = offsets[at] + series_at(own, own->stale[at]).shape[0];
    const int64_t samples = offsets[own->stale_count];
    NF_TRY(nf_alloc(own->context, NF_CPU, samples, (size_t)frame_bytes, "the queries", &values));
    for (int64_t at = 0; at < own->stale_count; at++)
        memcpy(values + offsets[at] * frame_bytes, series_at(own, own->stale[at]).data,
               (size_t)((offsets[at + 1] - offsets[at]) * frame_bytes));
    const nf_dtype dtype = own->set.dtype;
    *queries = own->source.offsets
                   ? (nf_collection){nf_array_2d(values, dtype, samples, own->set.channels),
                                     offsets, own->stale_count}
                   : (nf_collection){.values = nf_array_3d(values, dtype, own->stale_count,
                                                           own->set.longest, own->set.channels)};
    return NF_OK;
}

static nf_status search_stale(const descent *own, const nf_collection *X) {
    nf_context *context = own->context;
    nf_neighbors_options options = NF_NEIGHBORS_OPTIONS_INIT;
    options.measure = &own->measure;
    options.k = nf_min(LISTED, own->source.count);
    nf_array indices = nf_array_2d(NULL, NF_INT64, own->stale_count, options.k);
    nf_array distances = nf_array_2d(NULL, own->set.dtype, own->stale_count, options.k);
    const int64_t places = own->stale_count * options.k;
    NF_TRY(nf_alloc(context, NF_CPU, places, sizeof(int64_t), "the neighbours", &indices.data));
    NF_TRY(nf_alloc(context, NF_CPU, places, sizeof(double), "the neighbours", &distances.data));
    nf_collection queries;
    NF_TRY(gather_stale(own, &queries));
    NF_TRY(nf_neighbors(context, &queries, X, &options, &indices, &distances));
    for (int64_t at = 0; at < own->stale_count; at++) {
        const int64_t index = own->stale[at], *found = (int64_t *)indices.data + at * options.k;
        const int64_t first = found[0] == index;
        const int64_t second = first + 1 + (first + 1 < options.k && found[first + 1] == index);
        own->known[index].index = found[first];
        own->known[index].runner_up =
            second < options.k
                ? nf_get_real(distances.data, own->set.dtype, at * options.k + second)
                : INFINITY;
        double distance;
        NF_TRY(follow_path(own, index, &distance));
    }
    return NF_OK;
}

static nf_status narrow_to(descent *own, const nf_collection *X, int64_t radius) {
    own->measure.radius = radius;
    own->stale_count = 0;
    for (int64_t index = 0; index < own->source.count; index++) {
        const nearest *known = &own->known[index];
        if (known->index >= 0 && known->least_radius <= radius) continue;
        double distance = INFINITY;
        if (known->index >= 0) NF_TRY(follow_path(own, index, &distance));
        if (!(distance < known->runner_up)) own->stale[own->stale_count++] = index;
    }
    const nf_scope scope = nf_scope_open(own->context);
    if (own->stale_count > 0) NF_TRY(search_stale(own, X));
    nf_scope_close(own->context, scope);
    return NF_OK;
}

static nf_status open_descent(nf_context *context, const nf_collection *X, const nf_array *labels,
                              const nf_measure *given, descent *own) {
    nf_measure *measure = &own->measure;
    NF_TRY(nf_read_options(context, &nf_measure_table, given, measure));
    if (nf_metric_takes_vectors(measure->metric) || measure->radius != NF_NO_RADIUS ||
        measure->radius_percent >= 0 || measure->itakura > 0 || measure->open_ends)
        return nf_fail(context, NF_ERROR_VALUE,
                       "choosing a radius needs a {metric} that warps, and no {radius}, {itakura} "
                       "or {open_ends}");
    nf_pair_job job;
    NF_TRY(nf_pair_job_of_collections(context, X, NULL, measure, &job));
    NF_TRY(nf_check_labels(context, labels, job.x.count));
    if (job.x.count < 2)
        return nf_fail(context, NF_ERROR_VALUE, "leaving one out needs two series or more in {X}");
    own->source = job.x;
    own->has_paths = !nf_may_be_negative(measure->metric) &&
                     !(nf_has_trait(&job.measure, NF_BY_CHANNEL) && job.x.channels > 1);
    NF_TRY(nf_pair_job_start_on_cpu(context, &job));
    const int64_t n = job.x.count;
    NF_TRY(nf_set_prepare(context, &own->source, 0, n,
                          (nf_set_form){.device = NF_CPU, .dtype = job.measure.dtype}, &own->set));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *own->known, "the neighbours", &own->known));
    for (int64_t index = 0; index < n; index++) own->known[index] = (nearest){.index = -1};
    return nf_alloc(context, NF_CPU, n, sizeof *own->stale, "the neighbours", &own->stale);
}

static nf_status choose_radius(nf_context *context, const nf_collection *X, const nf_array *labels,
                               const nf_measure *given, nf_result *result) {
    descent own = {.context = context};
    NF_TRY(open_descent(context, X, labels, given, &own));
    const int64_t radii = own.source.longest, *classes = labels->data;
    int64_t *errors, best = radii - 1;
    NF_TRY(nf_alloc_zeros(context, radii, sizeof *errors, "the errors", &errors));
    nf_progress_start(context, "radii", (double)radii);
    for (int64_t radius = radii - 1; radius >= 0; radius--) {
        const nf_progress_span outer = nf_progress_enter(context, 0, 0);
        NF_TRY(narrow_to(&own, X, radius));
        NF_TRY(nf_progress_leave(context, outer));
        NF_TRY(nf_progress_add(context, 0, 1));
        for (int64_t index = 0; index < own.source.count; index++)
            errors[radius] += classes[own.known[index].index] != classes[index];
        if (errors[radius] <= errors[best]) best = radius;
    }
    NF_TRY(nf_result_copy_array(context, result, "radius", nf_array_1d(&best, NF_INT64, 1)));
    return nf_result_copy_array(context, result, "errors", nf_array_1d(errors, NF_INT64, radii));
}

nf_status nf_best_radius(nf_context *context, const nf_collection *X, const nf_array *labels,
                         const nf_measure *measure, nf_result **result) {
    NF_RETURN_RESULT(context, result, choose_radius(context, X, labels, measure, *result));
}
