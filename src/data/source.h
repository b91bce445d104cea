/* The caller's collection or series, checked, in whatever type, strides and device it came. */
#ifndef NF_DATA_SOURCE_H
#define NF_DATA_SOURCE_H

#include "core/array.h"

NF_BEGIN_C

enum { NF_MAX_LENGTH = 1 << 30, NF_MAX_CHANNELS = 1 << 20 };

/* What is done to each row of a table before a job sees it. It rounds to nf_vector_type. */
typedef struct nf_row_map {
    bool to_unit_norm;
    const double *mean, *scale; /* on the host; or NULL. A value becomes (x - mean) / scale */
} nf_row_map;

NF_INLINE bool nf_maps_rows(const nf_row_map *map) {
    return map->to_unit_norm || map->mean;
}

NF_INLINE bool nf_is_16_bit_real(nf_dtype dtype) {
    return dtype == NF_FLOAT16 || dtype == NF_BFLOAT16;
}

/* The working type for vectors of this type. */
NF_INLINE nf_dtype nf_vector_type(nf_dtype dtype) {
    return dtype == NF_FLOAT32 || nf_is_16_bit_real(dtype) ? NF_FLOAT32 : NF_FLOAT64;
}

/* Samples are numbered through the whole collection, and elements as sample * channels + channel.
 * A ragged collection is one run of samples; otherwise each series is a run. */
typedef struct nf_source {
    const char *name; /* the argument, for errors */
    const nf_array *array;
    bool is_series; /* one series, and no collection */
    bool is_table;  /* errors speak of rows and columns */
    const char *data;
    nf_dtype dtype;
    nf_device device;
    int64_t count, channels, samples, shortest, longest;
    int64_t run_length, run_stride, sample_stride, channel_stride;
    const int64_t *offsets; /* on the host; NULL unless ragged */
    int exponent;           /* nf_set_prepare multiplies the values by 2^exponent */
    nf_row_map map;         /* and applies this */

    /* Set by nf_source_check_values. */
    double magnitude;     /* no value is larger in size */
    bool has_tiny_values; /* other than 0, below nf_tiny_size */
} nf_source;

/* Sizes of values. */
typedef struct nf_extent {
    double least; /* other than 0 */
    double most;  /* not finite if a value is not */
} nf_extent;

/* Unless a value is smaller than this, the square of a difference cannot underflow. */
NF_INLINE double nf_tiny_size(nf_dtype dtype) {
    return nf_vector_type(dtype) == NF_FLOAT32 ? 0x1p-40 : 0x1p-459;
}

/* These check shapes, and read no values. */
nf_status nf_source_of_collection(nf_context *context, const char *name,
                                  const nf_collection *collection, nf_source *source);
nf_status nf_source_of_series(nf_context *context, const char *name, const nf_array *series,
                              nf_source *source);

/* A table of shape (n, d), whose rows are the series. */
nf_status nf_source_of_table(nf_context *context, const char *name, const nf_array *table,
                             nf_source *source);

/* A series of any length, whose values may be anything. */
nf_status nf_source_of_recording(nf_context *context, const char *name, const nf_array *series,
                                 nf_source *source);

/* One channel of a recording, with each sample as a series, so that any stretch can be a set. */
nf_source nf_source_channel(const nf_source *recording, int64_t channel);

/* Refuses NaN and infinity, naming the first. Call nf_choose_device before it. */
nf_status nf_source_check_values(nf_context *context, nf_source *source);

/* The first element of a C-contiguous array of reals that is not finite, or -1. */
nf_status nf_find_not_finite(nf_context *context, const nf_array *array, int64_t *element);

/* Multiplies such an array by 2^exponent, in place. */
nf_status nf_scale_array(nf_context *context, const nf_array *array, int exponent);

/* The first sample of series `index`; with `count` as index, the end of the last. */
NF_INLINE int64_t nf_source_start(const nf_source *source, int64_t index) {
    return source->offsets ? source->offsets[index] - source->offsets[0] : index * source->longest;
}

NF_INLINE const char *nf_source_sample(const nf_source *source, int64_t sample) {
    return source->data + sample / source->run_length * source->run_stride +
           sample % source->run_length * source->sample_stride;
}

NF_INLINE double nf_source_element(const nf_source *source, int64_t element) {
    const char *sample = nf_source_sample(source, element / source->channels);
    return nf_element(sample + element % source->channels * source->channel_stride, source->dtype);
}

NF_INLINE bool nf_source_is_contiguous(const nf_source *source, int64_t element_size) {
    const int64_t sample_size = source->channels * element_size;
    return (source->channels == 1 || source->channel_stride == element_size) &&
           (source->run_length == 1 || source->sample_stride == sample_size) &&
           (source->run_length == source->samples ||
            source->run_stride == source->run_length * sample_size);
}

NF_END_C

#endif
