/* Centres on the host. */
#include "core/memory.h"
#include "data/normalize.h"
#include "jobs/kmeans/dba/fit.h"

nf_status nf_centers_open(nf_context *context, const nf_series_fit *fit, int64_t count,
                          int64_t samples, nf_centers *centers) {
    centers->count = count;
    NF_TRY(nf_alloc(context, NF_CPU, count + 1, sizeof(int64_t), "the centres", &centers->offsets));
    centers->offsets[0] = 0;
    return nf_alloc(context, NF_CPU, samples, (size_t)nf_sample_bytes(fit), "the centres",
                    &centers->values);
}

void nf_centers_copy(const nf_series_fit *fit, nf_centers *to, const nf_centers *from) {
    memcpy(to->offsets, from->offsets, (size_t)(from->count + 1) * sizeof(int64_t));
    memcpy(to->values, from->values, (size_t)(from->offsets[from->count] * nf_sample_bytes(fit)));
}

nf_status nf_center_take(nf_context *context, const nf_series_fit *fit, const nf_centers *centers,
                         int64_t index, int64_t series) {
    const int64_t size = nf_sample_bytes(fit), n = nf_series_length(fit, series);
    const int64_t m = nf_center_length(centers, index);
    const nf_scope scope = nf_scope_open(context);
    char *from, *to = nf_center_values(fit, centers, index);
    NF_TRY(nf_alloc(context, NF_CPU, n, (size_t)size, "a series", &from));
    NF_TRY(nf_copy(context, NF_CPU, from, context->device,
                   (const char *)fit->series.values + nf_source_start(&fit->x, series) * size,
                   n * size));
    /* The nearest sample: unlike interpolation, repeating costs nothing under DTW. */
    for (int64_t at = 0; at < m; at++)
        memcpy(to + at * size, from + (2 * at + 1) * n / (2 * m) * size, (size_t)size);
    if (n != m) nf_center_normalize(fit, to, fit->measure.dtype, m);
    nf_scope_close(context, scope);
    return NF_OK;
}

void nf_center_normalize(const nf_series_fit *fit, void *values, nf_dtype dtype, int64_t length) {
    const int64_t size = (int64_t)nf_real_size(dtype), channels = fit->measure.channels;
    for (int64_t channel = 0; fit->measure.normalize && channel < channels; channel++) {
        char *first = (char *)values + channel * size;
        nf_normalize_channel(first, dtype, channels * size, length, first, dtype, channels);
    }
}

nf_status nf_centers_prepare(nf_context *context, const nf_series_fit *fit,
                             const nf_centers *centers, nf_series_set *set) {
    const nf_collection collection = {nf_array_2d(centers->values, fit->measure.dtype,
                                                  centers->offsets[centers->count],
                                                  fit->measure.channels),
                                      centers->offsets, centers->count};
    nf_source source;
    NF_TRY(nf_source_of_collection(context, "the centres", &collection, &source));
    return nf_set_prepare(context, &source, 0, centers->count,
                          nf_pair_form(&fit->measure, context->device), set);
}
