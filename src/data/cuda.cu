/* Passes over a strided source in GPU memory: scanning its range, and converting, z-normalising or
 * mapping it into contiguous (length, channels) series. */
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "data/extent.cuh"
#include "data/normalize.h"
#include "data/ops.h"
#include "data/rows.h"

namespace nf {
namespace {

/* All only grow from 0. Sizes of doubles order as their bits. */
struct findings {
    unsigned long long largest_size, inverted_first_bad;
    bool has_tiny;
};

/* Readers give an element by its number. With a known type, a loop's loads can overlap. */
template <class Stored>
struct plain_reader {
    const char *data;

    __device__ double operator()(int64_t at) const {
        const Stored value = reinterpret_cast<const Stored *>(data)[at];
        if constexpr (sizeof(Stored) == 2)
            return float(value);
        else
            return value;
    }
};

struct any_reader {
    nf_source source;
    int64_t size; /* of an element, or 0 if they are not contiguous */

    __device__ double operator()(int64_t at) const {
        return size ? nf_element(source.data + at * size, source.dtype)
                    : nf_source_element(&source, at);
    }
};

template <class Work>
nf_status with_reader(const nf_source &source, Work work) {
    const int64_t size = int64_t(nf_dtype_size(source.dtype));
    if (!nf_source_is_contiguous(&source, size)) return work(any_reader{source, 0});
    switch (source.dtype) {
    case NF_FLOAT32: return work(plain_reader<float>{source.data});
    case NF_FLOAT64: return work(plain_reader<double>{source.data});
    case NF_FLOAT16: return work(plain_reader<__half>{source.data});
    case NF_BFLOAT16: return work(plain_reader<__nv_bfloat16>{source.data});
    default: return work(any_reader{source, size});
    }
}

template <class Reader>
__global__ void scan_elements(Reader read, int64_t count, double tiny_size, findings *found) {
    unsigned long long largest = 0, inverted_first_bad = 0;
    bool has_tiny = false;
#pragma unroll 4
    for (int64_t at = first_item(); at < count; at += item_stride()) {
        const double value = read(at);
        has_tiny |= value != 0 && fabs(value) < tiny_size;
        if (isfinite(value))
            largest = max(largest, (unsigned long long)__double_as_longlong(fabs(value)));
        else
            inverted_first_bad = max(inverted_first_bad, ~(unsigned long long)at);
    }
    largest = warp_max(largest);
    if (lane_id() == 0 && largest > found->largest_size) atomicMax(&found->largest_size, largest);
    if (inverted_first_bad) atomicMax(&found->inverted_first_bad, inverted_first_bad);
    if (has_tiny) found->has_tiny = true;
}

nf_status scan(nf_context *context, const nf_source *source, nf_scan *scanned) {
    if ((source->dtype == NF_FLOAT32 || source->dtype == NF_FLOAT64) &&
        nf_source_is_contiguous(source, int64_t(nf_real_size(source->dtype)))) {
        nf_extent extent = {INFINITY, 0};
        NF_TRY(widen_extent(context, source->data, source->dtype,
                            source->samples * source->channels, &extent));
        *scanned = {-1, extent.most, extent.least < nf_tiny_size(source->dtype)};
        if (isfinite(extent.most)) return NF_OK;
    }
    const scope held(context);
    findings *on_gpu, found;
    NF_TRY(allocate_zeros(context, 1, "checking the values", &on_gpu));
    const int64_t count = source->samples * source->channels;
    NF_TRY(with_reader(*source, [&](auto read) {
        return launch_items(context, scan_elements<decltype(read)>, count, read, count,
                            nf_tiny_size(source->dtype), on_gpu);
    }));
    NF_TRY(download(context, &found, on_gpu, 1));
    scanned->first_not_finite = int64_t(~found.inverted_first_bad);
    memcpy(&scanned->magnitude, &found.largest_size, sizeof(double));
    scanned->has_tiny_values = found.has_tiny;
    return NF_OK;
}

template <class Reader>
__global__ void convert(Reader read, int64_t first, int64_t count, double factor, void *to,
                        nf_dtype dtype) {
    for (int64_t at = first_item(); at < count; at += item_stride())
        nf_set_real(to, dtype, at, read(first + at) * factor);
}

/* `starts` holds the offsets of the gathered series, from `origin`; NULL if lengths are equal. */
__global__ void normalize(nf_source source, nf_gather what, const int64_t *starts, int64_t origin) {
    const int64_t channels = source.channels;
    for (int64_t at = first_item(); at < what.count * channels; at += item_stride()) {
        const int64_t series = at / channels, channel = at % channels;
        const int64_t start = starts ? starts[series] - starts[0] : series * source.longest;
        const int64_t length = starts ? starts[series + 1] - starts[series] : source.longest;
        nf_normalize_channel(nf_source_sample(&source, origin + start) +
                                 channel * source.channel_stride,
                             source.dtype, source.sample_stride, length,
                             static_cast<char *>(what.values) +
                                 (start * channels + channel) * int64_t(nf_real_size(what.dtype)),
                             what.dtype, channels);
    }
}

/* `what.map` points to the GPU. */
template <class Reader>
__global__ void scale_values(Reader read, int64_t width, nf_gather what) {
    for (int64_t at = first_item(); at < what.count * width; at += item_stride()) {
        const int64_t column = at % width;
        nf_set_real(what.values, what.dtype, at,
                    nf_scaled_value(read(what.first * width + at), what.map.mean[column],
                                    what.map.scale[column]));
    }
}

nf_status scale_columns(nf_context *context, nf_gather what) {
    const int64_t width = what.source->longest;
    const scope held(context);
    double *mean, *scale;
    NF_TRY(upload(context, what.map.mean, width, "the scales", &mean));
    NF_TRY(upload(context, what.map.scale, width, "the scales", &scale));
    what.map = {false, mean, scale};
    return with_reader(*what.source, [&](auto read) {
        return launch_items(context, scale_values<decltype(read)>, what.count * width, read, width,
                            what);
    });
}

/* A warp a row. */
template <class T, class Reader>
__global__ void divide_by_norms(Reader read, int64_t width, int64_t first, int64_t count,
                                T *__restrict__ to, unsigned long long *inverted_first_bad) {
    static_assert(NF_NORM_SUMS == WARP, "each lane has one of the sums");
    constexpr bool DIVIDES = sizeof(T) == sizeof(double);
    for (int64_t row = first_item() / WARP; row < count; row += item_stride() / WARP) {
        const int64_t start = (first + row) * width;
        double largest = 0, squares = 0;
        if (DIVIDES) {
            for (int64_t at = lane_id(); at < width; at += WARP)
                largest = fmax(largest, fabs(read(start + at)));
            largest = warp_max(largest);
        }
        const auto value = [&](int64_t at) {
            return DIVIDES ? read(start + at) / largest : read(start + at);
        };
#pragma unroll 4
        for (int64_t at = lane_id(); at < width; at += WARP) {
            const double own = value(at);
            squares += own * own;
        }
        squares = lanes_sum(squares);
        if (!nf_has_direction(squares) && lane_id() == 0)
            atomicMax(inverted_first_bad, ~(unsigned long long)(first + row));
        const double factor = 1 / sqrt(squares);
#pragma unroll 4
        for (int64_t at = lane_id(); at < width; at += WARP)
            to[row * width + at] = T(value(at) * factor);
    }
}

nf_status to_unit_norm(nf_context *context, const nf_gather &what) {
    const scope held(context);
    unsigned long long *on_gpu, inverted_first_bad;
    NF_TRY(allocate_zeros(context, 1, "checking the values", &on_gpu));
    NF_TRY(with_reader(*what.source, [&](auto read) {
        return with_real(what.dtype, [&](auto real) {
            using T = decltype(real);
            return launch_items(context, divide_by_norms<T, decltype(read)>, what.count * WARP,
                                read, what.source->longest * what.source->channels, what.first,
                                what.count, static_cast<T *>(what.values), on_gpu);
        });
    }));
    NF_TRY(download(context, &inverted_first_bad, on_gpu, 1));
    if (inverted_first_bad) *what.first_bad = int64_t(~inverted_first_bad);
    return NF_OK;
}

nf_status gather(nf_context *context, const nf_gather *what) {
    if (what->map.mean) return scale_columns(context, *what);
    if (what->map.to_unit_norm) return to_unit_norm(context, *what);
    const nf_source *source = what->source;
    const int64_t origin = nf_source_start(source, what->first);
    if (!what->normalize) {
        const int64_t count =
            (nf_source_start(source, what->first + what->count) - origin) * source->channels;
        return with_reader(*source, [&](auto read) {
            return launch_items(context, convert<decltype(read)>, count, read,
                                origin * source->channels, count, ldexp(1.0, source->exponent),
                                what->values, what->dtype);
        });
    }
    const scope held(context);
    int64_t *starts = nullptr;
    if (source->offsets)
        NF_TRY(upload(context, source->offsets + what->first, what->count + 1, "the offsets",
                      &starts));
    return launch_items(context, normalize, what->count * source->channels, *source, *what, starts,
                        origin);
}

/* A block a series. */
__global__ void map_each_frame(nf_frame_map map, long long *first_zero) {
    for (int64_t position = blockIdx.x; position < map.to.count; position += gridDim.x) {
        const nf_slot slot = nf_set_slot(&map.to, position);
        for (int64_t at = threadIdx.x; at < slot.length; at += blockDim.x) {
            const long long zero = nf_map_frame(&map, slot, at);
            if (zero != INT64_MAX) atomicMin(first_zero, zero);
        }
    }
}

nf_status map_frames(nf_context *context, const nf_frame_map *map, int64_t *first_zero) {
    const scope held(context);
    long long *on_gpu, found = INT64_MAX;
    NF_TRY(upload(context, &found, 1, "checking the values", &on_gpu));
    NF_TRY(launch_items(context, map_each_frame, map->to.count * ITEM_THREADS, *map, on_gpu));
    if (map->steps & NF_UNIT_FRAMES) NF_TRY(download(context, &found, on_gpu, 1));
    *first_zero = found;
    return NF_OK;
}

} // namespace

const nf_series_ops *series_ops() {
    static const nf_series_ops ops = {scan, gather, map_frames};
    return &ops;
}

} // namespace nf
