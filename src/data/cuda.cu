/* Passes over a strided source in GPU memory: scanning its range, and converting, z-normalising or
 * mapping it into contiguous (length, channels) series. */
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

__device__ double element_of(const nf_source &source, bool contiguous, int64_t size, int64_t at) {
    return contiguous ? nf_element(source.data + at * size, source.dtype)
                      : nf_source_element(&source, at);
}

__global__ void scan_elements(nf_source source, int64_t size, findings *found) {
    const bool contiguous = nf_source_is_contiguous(&source, size);
    unsigned long long largest = 0, inverted_first_bad = 0;
    const double tiny_size = nf_tiny_size(source.dtype);
    bool has_tiny = false;
    for (int64_t at = first_item(); at < source.samples * source.channels; at += item_stride()) {
        const double value = element_of(source, contiguous, size, at);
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
    NF_TRY(launch_items(context, scan_elements, source->samples * source->channels, *source,
                        int64_t(nf_dtype_size(source->dtype)), on_gpu));
    NF_TRY(download(context, &found, on_gpu, 1));
    scanned->first_not_finite = int64_t(~found.inverted_first_bad);
    memcpy(&scanned->magnitude, &found.largest_size, sizeof(double));
    scanned->has_tiny_values = found.has_tiny;
    return NF_OK;
}

__global__ void convert(nf_source source, int64_t size, int64_t first, int64_t count, double factor,
                        void *to, nf_dtype dtype) {
    const bool contiguous = nf_source_is_contiguous(&source, size);
    for (int64_t at = first_item(); at < count; at += item_stride())
        nf_set_real(to, dtype, at, element_of(source, contiguous, size, first + at) * factor);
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
__global__ void scale_columns(nf_source source, int64_t size, nf_gather what) {
    const bool contiguous = nf_source_is_contiguous(&source, size);
    const int64_t width = source.longest;
    for (int64_t at = first_item(); at < what.count * width; at += item_stride()) {
        const double value = element_of(source, contiguous, size, what.first * width + at);
        const int64_t column = at % width;
        nf_set_real(what.values, what.dtype, at,
                    nf_scaled_value(value, what.map.mean[column], what.map.scale[column]));
    }
}

/* A warp a row. */
template <class T>
__global__ void to_unit_norm(nf_source source, int64_t size, nf_gather what,
                             unsigned long long *inverted_first_zero) {
    static_assert(NF_NORM_SUMS == WARP, "each lane has one of the sums");
    const bool contiguous = nf_source_is_contiguous(&source, size);
    const int64_t width = source.longest * source.channels;
    for (int64_t row = first_item() / WARP; row < what.count; row += item_stride() / WARP) {
        const int64_t start = (what.first + row) * width;
        double largest = 0, squares = 0;
        if (sizeof(T) == sizeof(double)) {
            for (int64_t at = lane_id(); at < width; at += WARP)
                largest = fmax(largest, fabs(element_of(source, contiguous, size, start + at)));
            largest = warp_max(largest);
        }
        const auto value = [&](int64_t at) {
            const double given = element_of(source, contiguous, size, start + at);
            return largest > 0 ? given / largest : given;
        };
        for (int64_t at = lane_id(); at < width; at += WARP) {
            const double own = value(at);
            squares += own * own;
        }
        squares = lanes_sum(squares);
        if (squares == 0 && lane_id() == 0)
            atomicMax(inverted_first_zero, ~(unsigned long long)(what.first + row));
        const double factor = 1 / sqrt(squares);
        for (int64_t at = lane_id(); at < width; at += WARP)
            static_cast<T *>(what.values)[row * width + at] = T(value(at) * factor);
    }
}

nf_status map_rows(nf_context *context, nf_gather what) {
    const nf_source &source = *what.source;
    const int64_t size = int64_t(nf_dtype_size(source.dtype));
    const scope held(context);
    if (what.map.mean) {
        double *mean, *scale;
        NF_TRY(upload(context, what.map.mean, source.longest, "the scales", &mean));
        NF_TRY(upload(context, what.map.scale, source.longest, "the scales", &scale));
        what.map = {false, mean, scale};
        return launch_items(context, scale_columns, what.count * source.longest, source, size,
                            what);
    }
    unsigned long long *on_gpu, inverted_first_zero;
    NF_TRY(allocate_zeros(context, 1, "checking the values", &on_gpu));
    const auto kernel =
        with_real(what.dtype, [](auto real) { return to_unit_norm<decltype(real)>; });
    NF_TRY(launch_items(context, kernel, what.count * WARP, source, size, what, on_gpu));
    NF_TRY(download(context, &inverted_first_zero, on_gpu, 1));
    if (inverted_first_zero) *what.first_zero = int64_t(~inverted_first_zero);
    return NF_OK;
}

nf_status gather(nf_context *context, const nf_gather *what) {
    if (nf_maps_rows(&what->map)) return map_rows(context, *what);
    const nf_source *source = what->source;
    const int64_t origin = nf_source_start(source, what->first);
    if (!what->normalize) {
        const int64_t count =
            (nf_source_start(source, what->first + what->count) - origin) * source->channels;
        return launch_items(context, convert, count, *source, int64_t(nf_dtype_size(source->dtype)),
                            origin * source->channels, count, ldexp(1.0, source->exponent),
                            what->values, what->dtype);
    }
    const scope held(context);
    int64_t *starts = nullptr;
    if (source->offsets)
        NF_TRY(upload(context, source->offsets + what->first, what->count + 1, "the offsets",
                      &starts));
    return launch_items(context, normalize, what->count * source->channels, *source, *what, starts,
                        origin);
}

} // namespace

const nf_series_ops *series_ops() {
    static const nf_series_ops ops = {scan, gather};
    return &ops;
}

} // namespace nf
