/* Maps of the frames of a series, where a frame is a sample with all its channels.
 *
 * NF_SLOPES is Keogh and Pazzani's derivative, ((x[i] - x[i-1]) + (x[i+1] - x[i-1]) / 2) / 2, which
 * the first and last sample lack. NF_UNIT_FRAMES scales each frame to the norm 1 / sqrt(2), so that
 * the squared distance between two is 1 - cos. Both run in float64 and round once. The CPU and the
 * GPU both run this code, so their bits agree. */
#ifndef NF_DATA_FRAMES_H
#define NF_DATA_FRAMES_H

#include "data/set.h"

typedef struct nf_frame_map {
    const void *from; /* the values of `to` before the maps, with the samples that those lose */
    nf_series_set to;
    nf_normalization steps;
} nf_frame_map;

NF_INLINE double nf_frame_value(const nf_frame_map *map, int64_t element) {
    const nf_dtype dtype = map->to.dtype;
    const double before = nf_get_real(map->from, dtype, element);
    if (!(map->steps & NF_SLOPES)) return before;
    const double own = nf_get_real(map->from, dtype, element + map->to.channels);
    const double after = nf_get_real(map->from, dtype, element + 2 * map->to.channels);
    return ((own - before) + (after - before) / 2) / 2;
}

/* Writes one frame. Returns INT64_MAX; or, if it has no direction, its series' place in the
 * caller's order times NF_MAX_LENGTH, plus `sample`. */
NF_INLINE int64_t nf_map_frame(const nf_frame_map *map, nf_slot slot, int64_t sample) {
    const int64_t channels = map->to.channels, series = slot.index - map->to.first_index;
    const int64_t to = (slot.start + sample) * channels;
    const int64_t from = to + map->to.samples_lost * series * channels;
    double scale = 1, factor = 1;
    if (map->steps & NF_UNIT_FRAMES) {
        double largest = 0, squares = 0;
        for (int64_t at = 0; at < channels; at++) {
            const double size = fabs(nf_frame_value(map, from + at));
            largest = size > largest ? size : largest;
        }
        if (largest == 0) return series * NF_MAX_LENGTH + sample;
        scale = largest > 0x1p400 ? 0x1p-600 : largest < 0x1p-400 ? 0x1p600 : 1;
        for (int64_t at = 0; at < channels; at++) {
            const double value = nf_frame_value(map, from + at) * scale;
            squares += value * value;
        }
        factor = 1 / sqrt(2 * squares);
    }
    for (int64_t at = 0; at < channels; at++)
        nf_set_real((void *)map->to.values, map->to.dtype, to + at,
                    nf_frame_value(map, from + at) * scale * factor);
    return INT64_MAX;
}

#endif
