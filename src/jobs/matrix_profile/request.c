/* Checking what the caller gives, and placing what it gets. */
#include <inttypes.h>

#include "core/device.h"
#include "core/memory.h"
#include "core/options.h"
#include "core/result.h"
#include "data/set.h"
#include "jobs/matrix_profile/cpu/kernels.h"
#include "jobs/matrix_profile/job.h"

static nf_status read_series(nf_context *context, const char *name, const nf_array *array,
                             int64_t length, nf_source *source) {
    NF_TRY(nf_source_of_recording(context, name, array, source));
    if (source->samples > NF_MAX_LENGTH)
        return nf_fail(context, NF_ERROR_VALUE,
                       NF_NAME("%s") " has %" PRId64 " samples, and the most is 2^30", name,
                       source->samples);
    if (source->samples >= length) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "the window is too long: {m} is %" PRId64
                   ", and " NF_NAME("%s") " has only %" PRId64 " samples",
                   length, name, source->samples);
}

static nf_status read_other(nf_context *context, const nf_array *other, nf_mp_request *request) {
    NF_TRY(read_series(context, "other", other, request->length, &request->other));
    if (request->series.channels != request->other.channels)
        return nf_fail(context, NF_ERROR_VALUE,
                       "the channels differ: %" PRId64 " in {series} and %" PRId64 " in {other}",
                       request->series.channels, request->other.channels);
    const bool has_side = request->options.side != NF_SIDE_BOTH;
    if (!has_side && request->options.exclusion == NF_DEFAULT_EXCLUSION) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "%s is for one series alone, and {other} is given",
                   has_side ? NF_NAME("side") : NF_NAME("exclusion"));
}

nf_status nf_mp_read_request(nf_context *context, const nf_array *series, int64_t length,
                             const nf_array *other, const nf_matrix_profile_options *options,
                             nf_mp_request *request) {
    *request = (nf_mp_request){.is_self = !other, .length = length};
    NF_TRY(nf_read_options(context, &nf_matrix_profile_table, options, &request->options));
    if (length < 3)
        return nf_fail(context, NF_ERROR_VALUE,
                       "the window is too short: {m} is %" PRId64 ", and must be 3 or more",
                       length);
    NF_TRY(read_series(context, "series", series, length, &request->series));
    request->windows = request->series.samples - length + 1;
    if (other) return read_other(context, other, request);

    request->other = request->series;
    int64_t *exclusion = &request->options.exclusion;
    const bool is_default = *exclusion == NF_DEFAULT_EXCLUSION;
    *exclusion = is_default ? nf_ceil_div(length, 4) : nf_min(*exclusion, NF_MAX_LENGTH);
    if (!is_default || request->windows > *exclusion + 1) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "the window is too long: {m} is %" PRId64 ", and the %" PRId64
                   " samples of {series} hold no two windows more than %" PRId64 " apart",
                   length, request->series.samples, *exclusion);
}

static nf_array shape_of(nf_mp_lists lists, nf_dtype dtype) {
    return lists.k > 1 ? nf_array_2d(NULL, dtype, lists.windows, lists.k)
                       : nf_array_1d(NULL, dtype, lists.windows);
}

nf_status nf_mp_read_known(nf_context *context, const nf_mp_request *request,
                           const nf_known_profile *known, bool is_whole, nf_mp_lists *lists) {
    if (!known) return nf_fail(context, NF_ERROR_VALUE, "the known profile is NULL");
    const nf_array *distances = &known->distances, *indices = &known->indices;
    NF_TRY(nf_check_array(context, "the known distances", distances));
    const int64_t held = distances->ndim > 0 ? distances->shape[0] : 0;
    *lists = (nf_mp_lists){distances->data, indices->data,
                           is_whole ? request->windows : nf_min(held, request->windows),
                           !is_whole              ? request->options.k
                           : distances->ndim == 2 ? nf_max(1, distances->shape[1])
                                                  : 1};
    NF_TRY(
        nf_check_output(context, "the known distances", distances, shape_of(*lists, NF_FLOAT64)));
    NF_TRY(nf_check_output(context, "the known indices", indices, shape_of(*lists, NF_INT64)));
    if (distances->device != NF_CPU || indices->device != NF_CPU)
        return nf_fail(context, NF_ERROR_VALUE, "the known profile must lie on the host");
    for (int64_t at = 0; at < lists->windows * lists->k; at++) {
        const double distance = lists->distances[at];
        const int64_t index = lists->indices[at];
        if (distance == INFINITY ? index != -1
                                 : !(distance >= 0) || index < 0 || index >= NF_MAX_LENGTH)
            return nf_fail(context, NF_ERROR_VALUE,
                           "the known profile has distance %g and index %" PRId64
                           " at window %" PRId64,
                           distance, index, at / lists->k);
    }
    return NF_OK;
}

void nf_mp_clear_lists(nf_mp_lists lists) {
    for (int64_t at = 0; at < lists.windows * lists.k; at++) {
        lists.distances[at] = INFINITY;
        lists.indices[at] = -1;
    }
}

nf_status nf_mp_place_lists(nf_context *context, nf_result *result, nf_mp_lists *lists) {
    NF_TRY(nf_check_host_memory(context, 16 * (double)lists->windows * (double)lists->k,
                                "the matrix profile"));
    const nf_placing in_result = {.result = result};
    nf_array distances = shape_of(*lists, NF_FLOAT64), indices = shape_of(*lists, NF_INT64);
    NF_TRY(nf_place_output(context, &in_result, "distances", &distances));
    NF_TRY(nf_place_output(context, &in_result, "indices", &indices));
    lists->distances = distances.data;
    lists->indices = indices.data;
    nf_mp_clear_lists(*lists);
    return NF_OK;
}

nf_status nf_mp_open_lists(nf_context *context, const nf_mp_request *request, nf_mp_lists *lists) {
    *lists = (nf_mp_lists){.windows = request->windows, .k = 1};
    NF_TRY(nf_alloc(context, NF_CPU, lists->windows, sizeof(double), "the matrix profile",
                    &lists->distances));
    NF_TRY(nf_alloc(context, NF_CPU, lists->windows, sizeof(int64_t), "the matrix profile",
                    &lists->indices));
    nf_mp_clear_lists(*lists);
    return NF_OK;
}

nf_status nf_mp_choose_device(nf_context *context, const nf_mp_request *request, double pairs) {
    const double channels = (double)request->series.channels, work = pairs * channels;
    const double windows =
        (double)(request->series.samples + (request->is_self ? 0 : request->other.samples));
    const double bytes = windows * (100 * channels + 24 * (double)request->options.k);
    nf_job_size size = {.core_seconds =
                            work * nf_mp_core_seconds(context->isa, request->series.channels),
                        .gpu = nf_mp_gpu_work(work, request->series.channels),
                        .moved_bytes = bytes,
                        .resident_bytes = bytes};
    size.gpu.latency = 1e-3;
    const nf_array *const arrays[] = {request->series.array, request->other.array};
    return nf_choose_device(context, arrays, NF_COUNT_OF(arrays), size);
}

nf_status nf_mp_copy_samples(nf_context *context, const nf_source *source, nf_mp_samples *samples) {
    *samples = (nf_mp_samples){NULL, source->samples, source->samples + NF_MP_PADDING};
    NF_TRY(nf_alloc(context, NF_CPU, samples->stride * source->channels, sizeof(double),
                    "the series", &samples->values));
    for (int64_t at = 0; at < source->channels; at++) {
        const nf_scope scope = nf_scope_open(context);
        const nf_source channel = nf_source_channel(source, at);
        nf_series_set set;
        NF_TRY(nf_set_prepare(context, &channel, 0, source->samples,
                              (nf_set_form){NF_CPU, NF_FLOAT64, NF_AS_GIVEN}, &set));
        double *to = samples->values + at * samples->stride;
        memcpy(to, set.values, (size_t)source->samples * sizeof *to);
        memset(to + source->samples, 0, NF_MP_PADDING * sizeof *to);
        nf_scope_close(context, scope);
    }
    return NF_OK;
}
