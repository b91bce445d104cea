#include "data/source.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/memory.h"
#include "data/ops.h"

/* Reads the axes from `axis` on as (samples) or (samples, channels). */
static nf_source describe(const char *name, const nf_array *array, int axis) {
    const bool has_channels = array->ndim > axis + 1;
    return (nf_source){
        .name = name,
        .array = array,
        .data = array->data,
        .dtype = (nf_dtype)array->dtype,
        .device = (nf_device)array->device,
        .count = axis == 1 ? array->shape[0] : 1,
        .channels = has_channels ? array->shape[axis + 1] : 1,
        .samples = (axis == 1 ? array->shape[0] : 1) * array->shape[axis],
        .shortest = array->shape[axis],
        .longest = array->shape[axis],
        .run_length = array->shape[axis],
        .run_stride = axis == 1 ? array->strides[0] : 0,
        .sample_stride = array->strides[axis],
        .channel_stride = has_channels ? array->strides[axis + 1] : 0,
    };
}

static nf_status check_sizes(nf_context *context, const nf_source *source) {
    if (source->count < 1)
        return nf_fail(context, NF_ERROR_VALUE, "%s holds no series", source->name);
    if (source->shortest < 1)
        return nf_fail(context, NF_ERROR_VALUE, "%s%s is empty", source->name,
                       source->is_series ? "" : ": series " NF_NAME("0"));
    if (source->longest > NF_MAX_LENGTH)
        return nf_fail(context, NF_ERROR_VALUE,
                       "%s has a series of %" PRId64 " samples; the limit is %d", source->name,
                       source->longest, NF_MAX_LENGTH);
    if (source->channels < 1 || source->channels > NF_MAX_CHANNELS)
        return nf_fail(context, NF_ERROR_VALUE, "%s has %" PRId64 " channels; it needs 1 to %d",
                       source->name, source->channels, NF_MAX_CHANNELS);
    return NF_OK;
}

static nf_status apply_offsets(nf_context *context, const nf_collection *collection,
                               nf_source *source) {
    const int64_t *offsets = collection->offsets;
    source->count = collection->count;
    if (source->count < 1) return NF_OK;
    source->shortest = INT64_MAX;
    source->longest = 0;
    for (int64_t at = 0; at < source->count; at++) {
        if (offsets[at] < 0 || offsets[at + 1] < offsets[at] || offsets[at + 1] > source->samples)
            return nf_fail(context, NF_ERROR_VALUE,
                           "%s: the offsets of series %" PRId64 " (%" PRId64 " to %" PRId64
                           ") are not a range within its %" PRId64 " samples",
                           source->name, at, offsets[at], offsets[at + 1], source->samples);
        const int64_t length = offsets[at + 1] - offsets[at];
        if (length == 0)
            return nf_fail(context, NF_ERROR_VALUE, "%s: series " NF_INDEX " is empty",
                           source->name, at);
        source->shortest = nf_min(source->shortest, length);
        source->longest = nf_max(source->longest, length);
    }
    source->data += offsets[0] * source->sample_stride;
    source->samples = source->run_length = offsets[source->count] - offsets[0];
    if (source->shortest < source->longest) source->offsets = offsets;
    return NF_OK;
}

nf_status nf_source_of_collection(nf_context *context, const char *name,
                                  const nf_collection *collection, nf_source *source) {
    if (!collection) return nf_fail(context, NF_ERROR_VALUE, "%s is NULL", name);
    const nf_array *values = &collection->values;
    NF_TRY(nf_check_array(context, name, values));
    const int axis = collection->offsets ? 0 : 1;
    if (values->ndim != axis + 1 && values->ndim != axis + 2)
        return nf_fail(context, NF_ERROR_VALUE, "%s must have shape %s, but has %d dimension%s",
                       name,
                       collection->offsets ? "(total) or (total, channels)"
                                           : "(n, length) or (n, length, channels)",
                       values->ndim, values->ndim == 1 ? "" : "s");
    *source = describe(name, values, axis);
    if (collection->offsets) NF_TRY(apply_offsets(context, collection, source));
    return check_sizes(context, source);
}

nf_status nf_source_of_table(nf_context *context, const char *name, const nf_array *table,
                             nf_source *source) {
    NF_TRY(nf_check_array(context, name, table));
    if (table->ndim != 2)
        return nf_fail(context, NF_ERROR_VALUE,
                       "%s must have shape (rows, columns), but has %d dimension%s", name,
                       table->ndim, table->ndim == 1 ? "" : "s");
    if (table->shape[0] < 1 || table->shape[1] < 1)
        return nf_fail(context, NF_ERROR_VALUE, "%s has no %s", name,
                       table->shape[0] < 1 ? "rows" : "columns");
    if (table->shape[1] > NF_MAX_LENGTH)
        return nf_fail(context, NF_ERROR_VALUE, "%s has %" PRId64 " columns; the limit is %d", name,
                       table->shape[1], NF_MAX_LENGTH);
    *source = describe(name, table, 1);
    source->is_table = true;
    return NF_OK;
}

nf_status nf_source_of_recording(nf_context *context, const char *name, const nf_array *series,
                                 nf_source *source) {
    NF_TRY(nf_check_array(context, name, series));
    if (series->ndim != 1 && series->ndim != 2)
        return nf_fail(context, NF_ERROR_VALUE,
                       "%s must have shape (length) or (length, channels), but has %d dimensions",
                       name, series->ndim);
    *source = describe(name, series, 0);
    source->is_series = true;
    return NF_OK;
}

nf_status nf_source_of_series(nf_context *context, const char *name, const nf_array *series,
                              nf_source *source) {
    NF_TRY(nf_source_of_recording(context, name, series, source));
    return check_sizes(context, source);
}

nf_source nf_source_channel(const nf_source *recording, int64_t channel) {
    nf_source one = *recording;
    one.data += channel * recording->channel_stride;
    one.count = recording->samples;
    one.channels = one.shortest = one.longest = 1;
    return one;
}

static nf_status fail_at_element(nf_context *context, const nf_source *source, int64_t element) {
    const int64_t sample = element / source->channels, channel = element % source->channels;
    union {
        double f64;
        float f32;
        uint16_t f16;
    } bits = {0};
    NF_TRY(nf_copy(context, NF_CPU, &bits, source->device,
                   nf_source_sample(source, sample) + channel * source->channel_stride,
                   (int64_t)nf_dtype_size((int32_t)source->dtype)));
    const char *kind = isnan(nf_element(&bits, source->dtype)) ? "NaN" : "infinity";

    if (source->is_table)
        return nf_fail(context, NF_ERROR_VALUE, "%s has %s in row " NF_INDEX ", column " NF_INDEX,
                       source->name, kind, sample / source->longest, sample % source->longest);
    int64_t index = 0;
    while (nf_source_start(source, index + 1) <= sample) index++;
    char series[48] = "", in_channel[48] = "";
    if (!source->is_series) (void)snprintf(series, sizeof series, ": series " NF_INDEX, index);
    if (source->channels > 1)
        (void)snprintf(in_channel, sizeof in_channel, ", channel %" PRId64, channel);
    return nf_fail(context, NF_ERROR_VALUE, "%s%s has %s at position %" PRId64 "%s", source->name,
                   series, kind, sample - nf_source_start(source, index), in_channel);
}

nf_status nf_source_check_values(nf_context *context, nf_source *source) {
    const bool whole = source->dtype >= NF_INT8 && source->dtype <= NF_UINT64;
    nf_scan scan = {.first_not_finite = -1, .magnitude = 0x1p64};
    if (!whole) NF_TRY(nf_series_ops_on(context, source->device)->scan(context, source, &scan));
    source->magnitude = scan.magnitude;
    source->has_tiny_values = scan.has_tiny_values;
    if (scan.first_not_finite < 0) return NF_OK;
    return fail_at_element(context, source, scan.first_not_finite);
}

static nf_array flattened(const nf_array *array) {
    nf_array flat = nf_array_1d(array->data, (nf_dtype)array->dtype, nf_element_count(array));
    flat.device = array->device;
    return flat;
}

nf_status nf_find_not_finite(nf_context *context, const nf_array *array, int64_t *element) {
    const nf_array flat = flattened(array);
    const nf_source source = describe("", &flat, 0);
    nf_scan scan = {.first_not_finite = -1};
    if (source.samples > 0)
        NF_TRY(nf_series_ops_on(context, source.device)->scan(context, &source, &scan));
    *element = scan.first_not_finite;
    return NF_OK;
}

nf_status nf_scale_array(nf_context *context, const nf_array *array, int exponent) {
    const nf_array flat = flattened(array);
    nf_source source = describe("", &flat, 0);
    source.exponent = exponent;
    if (exponent == 0 || source.samples == 0) return NF_OK;
    const nf_gather all = {
        .source = &source, .count = 1, .dtype = source.dtype, .values = array->data};
    return nf_series_ops_on(context, source.device)->gather(context, &all);
}
