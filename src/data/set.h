/* Series as kernels want them: contiguous (length, channels) reals on the device that computes. */
#ifndef NF_DATA_SET_H
#define NF_DATA_SET_H

#include "data/source.h"

NF_BEGIN_C

typedef struct nf_slot {
    int64_t start; /* in samples, from the set's values */
    int64_t length;
    int64_t index; /* in the caller's collection */
} nf_slot;

/* Positions in a set run by length, then by index, so that neighbours can share a vector or warp.
 * The values stay in the caller's order. */
typedef struct nf_series_set {
    const void *values;
    const nf_slot *slots;      /* beside the values; NULL if the collection is not ragged */
    const nf_slot *host_slots; /* the same on the host */
    int64_t count, shortest, longest, channels;
    int64_t first_index; /* without slots, the index of position 0 */
    nf_dtype dtype;
    int32_t samples_lost; /* each series is this much shorter than in its source */
} nf_series_set;

typedef enum nf_normalization {
    NF_AS_GIVEN = 0,
    NF_Z_SCORES = 1,  /* of each channel (normalize.h) */
    NF_UNIT_NORM = 2, /* of each whole series (rows.h), of one length; zeros are an error */
    /* These may be added to the first two, and follow them in this order (frames.h). */
    NF_SLOPES = 4,
    NF_UNIT_FRAMES = 8,
    NF_FRAME_MAPS = NF_SLOPES | NF_UNIT_FRAMES,
    NF_RESCALINGS = NF_Z_SCORES | NF_UNIT_NORM | NF_UNIT_FRAMES
} nf_normalization;

/* How much shorter a series is in its set than in its source. */
NF_INLINE int64_t nf_samples_lost(nf_normalization normalize) {
    return normalize & NF_SLOPES ? 2 : 0;
}

/* What nf_set_prepare makes of a source. */
typedef struct nf_set_form {
    nf_device device;
    nf_dtype dtype;
    nf_normalization normalize;
} nf_set_form;

/* Bytes that nf_set_prepare allocates for each sample: 0 if the source serves as it is. */
int64_t nf_set_bytes_per_sample(const nf_source *source, nf_set_form form);

/* Makes a set of series `first` to `first + count - 1`, in the current scope. */
nf_status nf_set_prepare(nf_context *context, const nf_source *source, int64_t first, int64_t count,
                         nf_set_form form, nf_series_set *set);

NF_INLINE nf_slot nf_slot_among(const nf_series_set *set, const nf_slot *slots, int64_t position) {
    if (slots) return slots[position];
    const nf_slot even = {position * set->longest, set->longest, set->first_index + position};
    return even;
}

/* For code on the set's device, and for the host whatever the device. */
NF_INLINE nf_slot nf_set_slot(const nf_series_set *set, int64_t position) {
    return nf_slot_among(set, set->slots, position);
}

static inline nf_slot nf_set_host_slot(const nf_series_set *set, int64_t position) {
    return nf_slot_among(set, set->host_slots, position);
}

NF_INLINE const void *nf_set_values(const nf_series_set *set, nf_slot slot) {
    return (const char *)set->values +
           (size_t)(slot.start * set->channels) * nf_real_size(set->dtype);
}

/* The positions `first` to `first + count - 1`, as a set. */
static inline nf_series_set nf_set_slice(const nf_series_set *set, int64_t first, int64_t count) {
    nf_series_set slice = *set;
    slice.count = count;
    if (set->slots) {
        slice.slots += first;
        slice.host_slots += first;
        slice.shortest = slice.host_slots[0].length;
        slice.longest = slice.host_slots[count - 1].length;
    } else {
        slice.values = nf_set_values(set, nf_set_host_slot(set, first));
        slice.first_index += first;
    }
    return slice;
}

/* The first position whose series has more than `length` samples in its source, or the count. */
static inline int64_t nf_set_first_longer(const nf_series_set *set, int64_t length) {
    int64_t low = 0, high = set->count;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (nf_set_host_slot(set, middle).length + set->samples_lost > length)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

NF_END_C

#endif
