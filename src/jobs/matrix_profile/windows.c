/* Single windows against many others, by the calls of search.h. */
#include "core/device.h"
#include "core/memory.h"
#include "core/progress.h"
#include "core/trace.h"
#include "jobs/matrix_profile/job.h"

static nf_array slice(const nf_source *source, int64_t first, int64_t samples) {
    nf_array part = *source->array;
    part.data = (char *)part.data + first * part.strides[0];
    part.shape[0] = samples;
    return part;
}

/* The caller frees `*found`, also after a failure. */
static nf_status search(nf_context *context, const nf_collection *queries, const nf_array *series,
                        const nf_search_options *options, nf_result **found) {
    const nf_progress_span outer = nf_progress_enter(context, 0, 0);
    const nf_device_wish wish = nf_pin_device(context);
    const nf_status status = nf_search_many(context, queries, series, options, found);
    nf_unpin_device(context, wish);
    NF_TRY(status);
    return nf_progress_leave(context, outer);
}

nf_status nf_mp_search(nf_context *context, const nf_mp_request *request, nf_mp_query query,
                       nf_ranked *nearest, int64_t *count) {
    const int64_t offsets[] = {0, request->length};
    const nf_collection queries = {slice(&request->series, query.row, request->length), offsets, 1};
    const nf_array series =
        slice(&request->other, query.first, query.end - query.first + request->length - 1);
    nf_search_options options = NF_SEARCH_OPTIONS_INIT;
    options.k = query.k;
    options.max_distance = query.max_distance;
    options.has_max_distance = isfinite(query.max_distance);
    options.exclusion = 0;
    options.normalize = request->options.normalize;
    nf_result *found = NULL;
    const nf_status status = search(context, &queries, &series, &options, &found);
    if (status == NF_OK) {
        const nf_array *positions = nf_result_array(found, "positions");
        const double *distances = nf_result_array(found, "distances")->data;
        *count = positions->shape[0];
        for (int64_t at = 0; at < *count; at++)
            nearest[at] =
                (nf_ranked){distances[at], query.first + ((const int64_t *)positions->data)[at]};
    }
    nf_result_free(found);
    return status;
}

nf_status nf_mp_search_stretches(nf_context *context, const nf_mp_join *join,
                                 nf_mp_stretches stretches, nf_search_options options,
                                 nf_result **found) {
    const int64_t count = stretches.count, length = stretches.length, channels = join->channels;
    const nf_scope scope = nf_scope_open(context);
    double *copies;
    NF_TRY(nf_alloc(context, NF_CPU, count * length * channels, sizeof *copies, "the windows",
                    &copies));
    for (int64_t at = 0; at < count; at++)
        for (int64_t channel = 0; channel < channels; channel++)
            for (int64_t sample = 0; sample < length; sample++)
                copies[(at * length + sample) * channels + channel] =
                    nf_mp_window(&join->rows, channel, stretches.starts[at])[sample];
    const nf_collection queries = {nf_array_3d(copies, NF_FLOAT64, count, length, channels),
                                   .count = count};
    nf_array series = nf_array_2d((void *)nf_mp_window(&join->columns, 0, stretches.from),
                                  NF_FLOAT64, stretches.end - stretches.from, channels);
    series.strides[0] = sizeof(double);
    series.strides[1] = join->columns.stride * (int64_t)sizeof(double);
    options.normalize = (int32_t)join->normalize;
    NF_TRY(search(context, &queries, &series, &options, found));
    nf_scope_close(context, scope);
    return NF_OK;
}

static nf_status follow_matches(nf_context *context, nf_mp_job *job, const int32_t *rows,
                                int64_t first_column, const nf_result *found) {
    const nf_mp_join *join = &job->host;
    const nf_array *offsets = nf_result_array(found, "offsets");
    const int64_t *starts = offsets->data, *positions = nf_result_array(found, "positions")->data;
    const int64_t reach = nf_min(join->length * 3 / 4, job->tile_rows / 2);
    for (int64_t query = 0; query + 1 < offsets->shape[0]; query++) {
        const int64_t row = rows[query], first = nf_max(0, row - reach);
        const int64_t end = nf_min(join->rows.windows, row + nf_max(1, reach));
        for (int64_t at = starts[query]; at < starts[query + 1]; at++) {
            const int64_t column = first_column + positions[at];
            const nf_mp_tile tile = {(int32_t)first, (int32_t)(end - first),
                                     (int32_t)(column - row), 1};
            if (nf_mp_admits(join->side, join->exclusion, row, column))
                NF_TRY(nf_mp_queue(context, job, NF_MP_SCOUTING, tile));
        }
    }
    return NF_OK;
}

/* As in PreSCRIMP: windows that overlap a row tend to share its diagonals. */
nf_status nf_mp_scout(nf_context *context, nf_mp_job *job, const int32_t *rows, int64_t count,
                      nf_mp_rows columns) {
    const int64_t length = job->host.length;
    const nf_mp_stretches windows = {rows, count, length, columns.first,
                                     columns.first + columns.count + length - 1};
    nf_search_options options = NF_SEARCH_OPTIONS_INIT;
    options.k = 5; /* the row itself may be one */
    nf_result *found = NULL;
    nf_status status = nf_mp_search_stretches(context, &job->host, windows, options, &found);
    if (status == NF_OK) status = follow_matches(context, job, rows, columns.first, found);
    nf_result_free(found);
    nf_trace("matrix profile scouting", true);
    return status;
}

nf_status nf_mp_distance_profile(nf_context *context, const nf_mp_request *request, int64_t row,
                                 int64_t columns, double *distances) {
    const nf_array query = slice(&request->series, row, request->length);
    const nf_array series = slice(&request->other, 0, columns + request->length - 1);
    const nf_array output = nf_array_1d(distances, NF_FLOAT64, columns);
    const nf_profile_options options = {sizeof options, request->options.normalize};
    const nf_progress_span outer = nf_progress_enter(context, 0, 0);
    const nf_device_wish wish = nf_pin_device(context);
    const nf_status status = nf_distance_profile(context, &query, &series, &options, &output);
    nf_unpin_device(context, wish);
    NF_TRY(status);
    return nf_progress_leave(context, outer);
}
