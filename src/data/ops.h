/* Passes over a source. Each runs on the device that holds the source. */
#ifndef NF_DATA_OPS_H
#define NF_DATA_OPS_H

#include "core/cuda_module.h"
#include "data/frames.h"

NF_BEGIN_C

typedef struct nf_scan {
    int64_t first_not_finite; /* an element, or -1 */
    double magnitude;         /* if all are finite, none is larger in size */
    bool has_tiny_values;
} nf_scan;

/* Series `first` to `first + count - 1`, to be written contiguously in the working type, and
 * either z-normalised, or mapped, or times 2^exponent of the source. */
typedef struct nf_gather {
    const nf_source *source;
    int64_t first, count;
    nf_dtype dtype;
    bool normalize;
    nf_row_map map;
    void *values;
    int64_t *first_bad; /* on the host; set if a series without a direction was to get unit norm */
} nf_gather;

typedef struct nf_series_ops {
    nf_status (*scan)(nf_context *context, const nf_source *source, nf_scan *scan);
    nf_status (*gather)(nf_context *context, const nf_gather *gather);
    /* Sets `first_zero` to the least that nf_map_frame returns. */
    nf_status (*map_frames)(nf_context *context, const nf_frame_map *map, int64_t *first_zero);
} nf_series_ops;

extern const nf_series_ops nf_series_cpu_ops;

static inline const nf_series_ops *nf_series_ops_on(const nf_context *context, nf_device device) {
    return device == NF_CUDA ? context->cuda->series : &nf_series_cpu_ops;
}

NF_END_C

#endif
