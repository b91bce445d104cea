/* Passes over a strided source in host memory: scanning its range, and converting, z-normalising or
 * mapping it into contiguous (length, channels) series. */
#include "core/threads.h"
#include "data/normalize.h"
#include "data/ops.h"
#include "data/rows.h"

NF_DEFINE_DISPATCH(nf_map_kernels, nf_map_kernels_for)

enum { PIECE = 1 << 15 }; /* elements a task */

/* Sizes of doubles order as the upper halves of their bits, to within one step. */
static const int32_t NOT_FINITE = 0x7ff00000;

static int32_t size_rank(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (int32_t)(bits >> 32) & INT32_MAX;
}

static double size_above_rank(int32_t rank) {
    const uint64_t bits = ((uint64_t)rank + 1) << 32;
    double size;
    memcpy(&size, &bits, sizeof size);
    return size;
}

/* A table that is stored by columns, as a data frame is. Each is read for a band of rows. */
static inline void convert_columns(const nf_source *source, nf_dtype dtype, double factor,
                                   int64_t first, int64_t count, void *to) {
    enum { BAND = 8, AHEAD = 2 * BAND };
    const int64_t length = source->run_length, end = first + count;
    const int64_t first_row = first / length, last_row = end / length;
    const int64_t first_column = first % length, end_column = end % length;
    for (int64_t top = first_row; top <= last_row; top += BAND) {
        for (int64_t column = 0; column < length; column++) {
            const char *from = source->data + column * source->sample_stride;
            if (top + AHEAD < last_row)
                __builtin_prefetch(from + (top + AHEAD) * source->run_stride, 0, 2);
            const int64_t bottom = nf_min(top + BAND, last_row + (column < end_column));
            for (int64_t row = nf_max(top, first_row + (column < first_column)); row < bottom;
                 row++)
                nf_set_real(to, dtype, row * length + column - first,
                            nf_get_real(from, dtype, row) * factor);
        }
    }
}

/* Each run has one stride. */
static inline __attribute__((always_inline)) void convert_runs(const nf_source *source,
                                                               nf_dtype dtype, double factor,
                                                               int64_t first, int64_t count,
                                                               void *to) {
    const int64_t length = source->run_length, stride = source->sample_stride;
    if (source->run_stride == (int64_t)nf_real_size(dtype) && count >= 4 * length) {
        convert_columns(source, dtype, factor, first, count, to);
        return;
    }
    const char *run = source->data + first / length * source->run_stride;
    for (int64_t at = 0, start = first % length; at < count; start = 0, run += source->run_stride) {
        const char *from = run + start * stride;
        for (const int64_t end = nf_min(count, at + length - start); at < end; at++, from += stride)
            nf_set_real(to, dtype, at, nf_element(from, dtype) * factor);
    }
}

/* Converts `count` elements from `first` on, without a division for each. */
static void convert(nf_isa isa, const nf_source *source, double factor, int64_t first,
                    int64_t count, void *to, nf_dtype dtype) {
    if (nf_is_16_bit_real(source->dtype) && nf_source_is_contiguous(source, sizeof(uint16_t)) &&
        factor == 1) {
        nf_map_kernels_for(isa, dtype)
            ->widen((const uint16_t *)source->data + first, source->dtype, count, to);
        return;
    }
    const int64_t size = (int64_t)nf_dtype_size((int32_t)source->dtype);
    if (factor == 1 && nf_source_is_contiguous(source, size)) {
        nf_convert_elements(source->data + first * size, source->dtype, count, to, dtype);
        return;
    }
    if (source->dtype == dtype && source->channels == 1) {
        /* Constant types take the switch out of the loop. */
        if (dtype == NF_FLOAT32)
            convert_runs(source, NF_FLOAT32, factor, first, count, to);
        else
            convert_runs(source, NF_FLOAT64, factor, first, count, to);
        return;
    }
    int64_t sample = first / source->channels, channel = first % source->channels;
    int64_t left_in_run = source->run_length - sample % source->run_length;
    const char *from = nf_source_sample(source, sample);
    for (int64_t at = 0; at < count; at++) {
        nf_set_real(to, dtype, at,
                    nf_element(from + channel * source->channel_stride, source->dtype) * factor);
        if (++channel < source->channels || at + 1 == count) continue;
        channel = 0;
        sample++;
        if (--left_in_run > 0) {
            from += source->sample_stride;
        } else {
            from = nf_source_sample(source, sample);
            left_in_run = source->run_length;
        }
    }
}

static int32_t largest_rank(nf_isa isa, const nf_source *source, int64_t first, int64_t count,
                            bool *has_tiny) {
    const double tiny_size = nf_tiny_size(source->dtype);
    const nf_dtype dtype = nf_vector_type(source->dtype);
    const nf_map_kernels *kernels = nf_map_kernels_for(isa, dtype);
    const int64_t size = (int64_t)nf_real_size(dtype);
    if (source->dtype == dtype && nf_source_is_contiguous(source, size))
        return size_rank(
            kernels->largest_size(source->data + first * size, count, tiny_size, has_tiny));
    enum { PART = 2048 };
    union {
        float floats[PART];
        double doubles[PART];
    } converted;
    int32_t largest = 0;
    for (int64_t done = 0; done < count; done += PART) {
        const int64_t part = nf_min(count - done, PART);
        convert(isa, source, 1, first + done, part, &converted, dtype);
        largest = (int32_t)nf_max(
            largest, size_rank(kernels->largest_size(&converted, part, tiny_size, has_tiny)));
    }
    return largest;
}

typedef struct scan_job {
    nf_isa isa;
    const nf_source *source;
    int64_t elements;
    int64_t largest_rank, negated_first_bad, has_tiny; /* all only grow, atomically */
} scan_job;

static void raise_to(int64_t *shared, int64_t value) {
    int64_t seen = __atomic_load_n(shared, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(shared, &seen, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

static nf_status scan_piece(void *argument, int64_t piece, int worker) {
    (void)worker;
    scan_job *job = argument;
    int64_t at = piece * PIECE;
    bool has_tiny = false;
    const int32_t rank =
        largest_rank(job->isa, job->source, at, nf_min(PIECE, job->elements - at), &has_tiny);
    raise_to(&job->has_tiny, has_tiny);
    raise_to(&job->largest_rank, rank);
    if (rank < NOT_FINITE) return NF_OK;
    const int64_t last = nf_min(at + PIECE, job->elements) - 1;
    while (at < last && isfinite(nf_source_element(job->source, at))) at++;
    raise_to(&job->negated_first_bad, -at);
    return NF_OK;
}

static nf_status scan_in_order(nf_context *context, const nf_source *source, nf_scan *found) {
    scan_job job = {context->isa, source, source->samples * source->channels, 0, INT64_MIN, 0};
    const int64_t pieces = nf_ceil_div(job.elements, PIECE);
    const int workers = nf_workers_for(context, pieces, 0.5e-9 * (double)job.elements);
    NF_TRY(nf_parallel_for(context, workers, pieces, scan_piece, &job));
    found->first_not_finite = job.largest_rank < NOT_FINITE ? -1 : -job.negated_first_bad;
    found->magnitude = size_above_rank((int32_t)job.largest_rank);
    found->has_tiny_values = job.has_tiny;
    return NF_OK;
}

/* A table that is stored by columns is read as it lies, unless a bad value needs its place. */
static nf_status scan(nf_context *context, const nf_source *source, nf_scan *found) {
    const int64_t size = (int64_t)nf_dtype_size((int32_t)source->dtype);
    if (source->channels == 1 && source->run_length < source->samples &&
        source->run_stride == size) {
        nf_source by_columns = *source;
        by_columns.run_length = source->samples / source->run_length;
        by_columns.run_stride = source->sample_stride;
        by_columns.sample_stride = size;
        NF_TRY(scan_in_order(context, &by_columns, found));
        if (found->first_not_finite < 0) return NF_OK;
    }
    return scan_in_order(context, source, found);
}

typedef struct gather_job {
    nf_gather what;
    int64_t first_element, elements, series_per_task;
    nf_isa isa;
    int64_t negated_first_bad; /* the index of a series; it only grows, atomically */
} gather_job;

static void *gathered_at(const gather_job *job, int64_t element) {
    return (char *)job->what.values + (size_t)element * nf_real_size(job->what.dtype);
}

static nf_status convert_piece(void *argument, int64_t piece, int worker) {
    (void)worker;
    const gather_job *job = argument;
    const int64_t at = piece * PIECE;
    convert(job->isa, job->what.source, ldexp(1, job->what.source->exponent),
            job->first_element + at, nf_min(PIECE, job->elements - at), gathered_at(job, at),
            job->what.dtype);
    return NF_OK;
}

static void normalize_series(const gather_job *job, int64_t index) {
    const nf_source *source = job->what.source;
    const int64_t start = nf_source_start(source, index), channels = source->channels;
    const int64_t length = nf_source_start(source, index + 1) - start;
    const int64_t stride = source->sample_stride;
    for (int64_t channel = 0; channel < channels; channel++) {
        const char *from = nf_source_sample(source, start) + channel * source->channel_stride;
        void *to = gathered_at(job, start * channels + channel - job->first_element);
        /* Constant types take the switch out of the loops. */
        const nf_dtype dtype = job->what.dtype;
        if (source->dtype == NF_FLOAT32 && dtype == NF_FLOAT32)
            nf_normalize_channel(from, NF_FLOAT32, stride, length, to, NF_FLOAT32, channels);
        else if (source->dtype == NF_FLOAT64 && dtype == NF_FLOAT64)
            nf_normalize_channel(from, NF_FLOAT64, stride, length, to, NF_FLOAT64, channels);
        else
            nf_normalize_channel(from, source->dtype, stride, length, to, dtype, channels);
    }
}

static nf_status normalize_piece(void *argument, int64_t piece, int worker) {
    (void)worker;
    const gather_job *job = argument;
    const int64_t end = nf_min(job->what.count, (piece + 1) * job->series_per_task);
    for (int64_t at = piece * job->series_per_task; at < end; at++)
        normalize_series(job, job->what.first + at);
    return NF_OK;
}

static nf_status map_piece(void *argument, int64_t piece, int worker) {
    (void)worker;
    gather_job *job = argument;
    const nf_gather *what = &job->what;
    const nf_source *source = what->source;
    const int64_t width = source->longest * source->channels, first = piece * job->series_per_task;
    const int64_t count = nf_min(job->series_per_task, what->count - first);
    const int64_t size = (int64_t)nf_real_size(what->dtype),
                  start = job->first_element + first * width;
    void *to = gathered_at(job, first * width);
    const bool is_ready = source->dtype == what->dtype && nf_source_is_contiguous(source, size);
    if (!is_ready) convert(job->isa, source, 1, start, count * width, to, what->dtype);
    const void *from = is_ready ? source->data + start * size : to;

    const nf_map_kernels *kernels = nf_map_kernels_for(job->isa, what->dtype);
    if (what->map.mean) {
        kernels->scale(from, count, width, what->map.mean, what->map.scale, to);
        return NF_OK;
    }
    const int64_t done = kernels->to_unit_norm(from, count, width, to);
    if (done < count) raise_to(&job->negated_first_bad, -(what->first + first + done));
    return NF_OK;
}

static nf_status gather(nf_context *context, const nf_gather *what) {
    const nf_source *source = what->source;
    const int64_t start = nf_source_start(source, what->first);
    const int64_t samples = nf_source_start(source, what->first + what->count) - start;
    gather_job job = {*what,
                      start * source->channels,
                      samples * source->channels,
                      nf_max(1, PIECE / (source->longest * source->channels)),
                      context->isa,
                      INT64_MIN};
    const bool maps = nf_maps_rows(&what->map);
    const int64_t pieces = what->normalize || maps ? nf_ceil_div(what->count, job.series_per_task)
                                                   : nf_ceil_div(job.elements, PIECE);
    const double seconds = (what->normalize ? 6e-9 : 2e-9) * (double)job.elements;
    NF_TRY(nf_parallel_for(context, nf_workers_for(context, pieces, seconds), pieces,
                           what->normalize ? normalize_piece
                           : maps          ? map_piece
                                           : convert_piece,
                           &job));
    if (job.negated_first_bad > INT64_MIN) *what->first_bad = -job.negated_first_bad;
    return NF_OK;
}

typedef struct frames_job {
    const nf_frame_map *map;
    int64_t series_per_task;
    int64_t negated_first_zero; /* it only grows, atomically */
} frames_job;

static nf_status map_some_frames(void *argument, int64_t piece, int worker) {
    (void)worker;
    frames_job *job = argument;
    const nf_series_set *set = &job->map->to;
    const int64_t end = nf_min(set->count, (piece + 1) * job->series_per_task);
    int64_t first_zero = INT64_MAX;
    for (int64_t position = piece * job->series_per_task; position < end; position++) {
        const nf_slot slot = nf_set_slot(set, position);
        for (int64_t at = 0; at < slot.length; at++)
            first_zero = nf_min(first_zero, nf_map_frame(job->map, slot, at));
    }
    raise_to(&job->negated_first_zero, -first_zero);
    return NF_OK;
}

static nf_status map_frames(nf_context *context, const nf_frame_map *map, int64_t *first_zero) {
    const int64_t elements = map->to.longest * map->to.channels;
    frames_job job = {map, nf_max(1, PIECE / elements), -INT64_MAX};
    const int64_t pieces = nf_ceil_div(map->to.count, job.series_per_task);
    const int workers =
        nf_workers_for(context, pieces, 3e-9 * (double)elements * (double)map->to.count);
    NF_TRY(nf_parallel_for(context, workers, pieces, map_some_frames, &job));
    *first_zero = -job.negated_first_zero;
    return NF_OK;
}

const nf_series_ops nf_series_cpu_ops = {scan, gather, map_frames};
