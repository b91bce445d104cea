/* Passes over a strided source in GPU memory: scanning its range, and converting or z-normalising
 * it into contiguous (length, channels) series. */
#include "cuda/gpu.cuh"
#include "data/normalize.h"
#include "data/ops.h"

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

nf_status gather(nf_context *context, const nf_gather *what) {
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
