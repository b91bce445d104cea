/* The least and greatest values in a sliding window: of vectors in a SIMD template, and of doubles
 * elsewhere. */
#ifndef NF_ENGINES_WINDOWS_ENVELOPE_H
#define NF_ENGINES_WINDOWS_ENVELOPE_H

#ifdef NF_SIMD_NAME
#include "simd/simd.h"
typedef nf_vec nf_enveloped;
#define NF_LOWER nf_vec_min
#define NF_HIGHER nf_vec_max
#else
#include <math.h>

#include "core/base.h"
typedef double nf_enveloped;
#define NF_LOWER fmin
#define NF_HIGHER fmax
#endif

/* Window j, for j below `count`, has `width` samples from j - `before` on, as far as they exist.
 * All three arrays have an item every `stride`.
 *
 * Windows are cut where they cross a multiple of their width, so that each is a suffix of one
 * block and a prefix of the next, whatever the width (van Herk, 1992). */
static inline void nf_envelop(const nf_enveloped *samples, int64_t length, int64_t stride,
                              int64_t before, int64_t width, int64_t count, nf_enveloped *lower,
                              nf_enveloped *upper) {
    for (int64_t block = 0; block < count; block += width) {
        const int64_t end = nf_min(count, block + width);
        const nf_enveloped shared =
            samples[nf_min(block + width - 1 - before, length - 1) * stride];
        nf_enveloped low = shared, high = shared;
        for (int64_t j = block + width - 1; j >= block; j--) {
            const nf_enveloped sample = samples[nf_max(0, nf_min(j - before, length - 1)) * stride];
            low = NF_LOWER(low, sample);
            high = NF_HIGHER(high, sample);
            if (j >= end) continue;
            lower[j * stride] = low;
            upper[j * stride] = high;
        }
        low = high = shared;
        for (int64_t j = block + 1; j < end; j++) {
            const nf_enveloped sample =
                samples[nf_min(j + width - 1 - before, length - 1) * stride];
            low = NF_LOWER(low, sample);
            high = NF_HIGHER(high, sample);
            lower[j * stride] = NF_LOWER(lower[j * stride], low);
            upper[j * stride] = NF_HIGHER(upper[j * stride], high);
        }
    }
}

#endif
