#include "dtw_case.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/options.h"
#include "data/normalize.h"
#include "vector_reference.h"

static double scale_of(const dtw_shape *shape) {
    const bool single = shape->dtype == NF_FLOAT32;
    if (shape->data == TINY) return single ? 1e-21 : 1e-158; /* squares are subnormal */
    if (shape->data == VAST) return single ? 1e12 : 1e140;
    return 1;
}

static double next_value(checker *run, const dtw_shape *shape, double before) {
    if (shape->data == TIES) return (double)random_between(run, 0, 2);
    if (shape->data == FAR_OFF) /* a few units in the last place apart */
        return (shape->dtype == NF_FLOAT32 ? 0x1p20 : 0x1p49) +
               (double)random_between(run, 0, 300) / 8;
    return before + scale_of(shape) * 1e-6 * (double)random_between(run, -1000000, 1000000);
}

static void fill_series(checker *run, const dtw_case *made, const side *into, int64_t index) {
    const dtw_shape *shape = &made->shape;
    void *series = side_series(made, into, into->values, index);
    const int64_t original = random_between(run, 0, index);
    const int64_t copied = shape->data == COPIES && original < index && !one_in(run, 4)
                               ? side_length(into, original) * shape->channels
                               : 0;
    for (int64_t at = 0; at < side_length(into, index) * shape->channels; at++) {
        const double before =
            at < shape->channels ? 0 : nf_get_real(series, shape->dtype, at - shape->channels);
        nf_set_real(series, shape->dtype, at,
                    at < copied ? nf_get_real(side_series(made, into, into->values, original),
                                              shape->dtype, at)
                                : next_value(run, shape, before));
    }
    bool is_zero = true;
    for (int64_t at = 0; at < side_length(into, index) * shape->channels; at++) {
        if (shape->stored)
            nf_set_real(series, shape->dtype, at,
                        as_stored(shape->stored, nf_get_real(series, shape->dtype, at)));
        is_zero &= nf_get_real(series, shape->dtype, at) == 0;
    }
    if (is_zero && shape->measure.metric == NF_METRIC_COSINE)
        nf_set_real(series, shape->dtype, 0, 1);
}

void dtw_side_compare(const dtw_case *made, const side *own) {
    const nf_dtype dtype = made->shape.dtype;
    const int64_t channels = made->shape.channels, size = (int64_t)nf_real_size(dtype);
    memcpy(own->compared, own->values, (size_t)(own->offsets[own->count] * channels * size));
    for (int64_t at = 0; made->shape.measure.metric == NF_METRIC_COSINE && at < own->count; at++)
        make_unit(side_series(made, own, own->compared, at), dtype,
                  side_length(own, at) * channels);
    for (int64_t at = 0; made->shape.measure.normalize && at < own->count; at++)
        for (int64_t channel = 0; channel < channels; channel++)
            nf_normalize_channel((char *)side_series(made, own, own->values, at) + channel * size,
                                 dtype, channels * size, side_length(own, at),
                                 (char *)side_series(made, own, own->compared, at) + channel * size,
                                 dtype, channels);
}

static side make_side(checker *run, const dtw_case *made, side_shape sizes) {
    const nf_dtype dtype = made->shape.dtype;
    const int64_t channels = made->shape.channels, size = (int64_t)nf_real_size(dtype);
    side own = {.count = sizes.count, .offsets = allocate(sizes.count + 1, sizeof(int64_t))};
    for (int64_t at = 0; at < own.count; at++)
        own.offsets[at + 1] = own.offsets[at] + random_between(run, sizes.shortest, sizes.longest);
    const int64_t elements = own.offsets[own.count] * channels;
    own.values = allocate(elements, (size_t)size);
    own.compared = allocate(elements, (size_t)size);
    for (int64_t at = 0; at < own.count; at++) fill_series(run, made, &own, at);
    dtw_side_compare(made, &own);
    return own;
}

dtw_case dtw_case_of_values(checker *run, dtw_shape shape) {
    const nf_measure *given = &shape.measure;
    dtw_case made = {
        .shape = shape,
        .self = shape.y.count == 0,
        .measure = {.dtype = shape.dtype,
                    .channels = shape.channels,
                    .radius = nf_metric_takes_vectors(given->metric) ? 0 : given->radius,
                    .penalty = shape.dtype == NF_FLOAT32 ? (float)given->penalty : given->penalty,
                    .absolute = given->cost == NF_COST_ABSOLUTE,
                    .root = given->root && given->cost == NF_COST_SQUARED,
                    .open_ends = given->open_ends},
    };
    if (given->metric == NF_METRIC_MSM) {
        made.measure.metric = given->metric;
        made.measure.parameters[0] = shape.dtype == NF_FLOAT32 ? (float)given->c : given->c;
        made.measure.root = false;
    }
    if (given->metric == NF_METRIC_COSINE) made.measure.root = false;
    if (given->metric == NF_METRIC_DOT) made.measure.metric = given->metric;
    made.x = make_side(run, &made, shape.x);
    made.y = made.self ? made.x : make_side(run, &made, shape.y);
    return made;
}

dtw_case dtw_case_make(checker *run, dtw_shape shape) {
    dtw_case made = dtw_case_of_values(run, shape);
    made.distances = expected_distances(&made);
    return made;
}

static void free_side(const side *own) {
    free(own->offsets);
    free(own->values);
    free(own->compared);
}

void dtw_case_free(const dtw_case *made) {
    free_side(&made->x);
    if (!made->self) free_side(&made->y);
    free(made->distances);
}

void dtw_case_print(const dtw_case *made) {
    const dtw_shape *shape = &made->shape;
    const nf_measure *measure = &shape->measure;
    printf("    X %" PRId64 " of %" PRId64 "..%" PRId64 ", Y %" PRId64 " of %" PRId64 "..%" PRId64
           ", %" PRId64 " channels, %s, data %d, %s, %s, root %d, radius %" PRId64
           ", penalty %g, normalize %d, open ends %d\n",
           shape->x.count, shape->x.shortest, shape->x.longest, shape->y.count, shape->y.shortest,
           shape->y.longest, shape->channels,
           nf_dtype_name((int32_t)(shape->stored ? shape->stored : shape->dtype)), shape->data,
           nf_metric_name(measure->metric),
           measure->cost == NF_COST_SQUARED ? "squared" : "absolute", measure->root,
           measure->radius, measure->penalty, measure->normalize, measure->open_ends);
}

laid_out dtw_lay_out(checker *run, const dtw_case *made, const side *from, nf_device device) {
    const nf_dtype dtype =
        made->shape.stored && !one_in(run, 4) ? made->shape.stored : made->shape.dtype;
    const int64_t channels = made->shape.channels, samples = from->offsets[from->count];
    const int64_t size = (int64_t)nf_dtype_size((int32_t)dtype);
    /* Strided: channel by channel, backwards, with a gap after each value. */
    const bool strided = one_in(run, 4);
    const int64_t sample_step = strided ? -2 : channels, channel_step = strided ? 2 * samples : 1;
    const int64_t origin = strided ? 2 * (samples - 1) : 0;
    laid_out laid = {.memory = buffer_open(run, device, samples * channels * size << strided)};
    for (int64_t at = 0; at < samples * channels; at++)
        store_real(laid.memory.host, dtype,
                   origin + at / channels * sample_step + at % channels * channel_step,
                   nf_get_real(from->values, made->shape.dtype, at));
    buffer_send(run, &laid.memory);

    bool even = true;
    for (int64_t at = 1; at < from->count; at++) even &= side_length(from, at) == from->offsets[1];
    nf_array *values = &laid.collection.values;
    *values = (nf_array){.data = (char *)laid.memory.data + origin * size,
                         .dtype = (int32_t)dtype,
                         .device = (int32_t)device};
    if (even && !one_in(run, 4)) {
        values->shape[values->ndim] = from->count;
        values->strides[values->ndim++] = from->offsets[1] * sample_step * size;
        values->shape[values->ndim] = from->offsets[1];
    } else {
        laid.collection.offsets = from->offsets;
        laid.collection.count = from->count;
        values->shape[values->ndim] = samples;
    }
    values->strides[values->ndim++] = sample_step * size;
    if (channels > 1) {
        values->shape[values->ndim] = channels;
        values->strides[values->ndim++] = channel_step * size;
    }
    return laid;
}
