/* Measures listed windows. Under DTW they are normalised into rows for the DTW kernels. */
#include "core/memory.h"
#include "core/progress.h"
#include "engines/pairs/job.h"
#include "jobs/search/scan.h"

typedef struct dtw_scratch {
    double *rows, *sums; /* on the device */
    double *host_sums;
    int32_t *kept;
} dtw_scratch;

static nf_series_set set_of(const double *values, int64_t count, int64_t length) {
    return (nf_series_set){.values = values,
                           .count = count,
                           .shortest = length,
                           .longest = length,
                           .channels = 1,
                           .dtype = NF_FLOAT64};
}

static nf_status warp_windows(nf_context *context, const nf_windows_ops *ops,
                              const nf_window_list *list, dtw_scratch scratch) {
    int64_t count;
    NF_TRY(ops->extract(context, list, scratch.rows, scratch.kept, &count));
    if (count == 0) return NF_OK;
    const nf_probe *probe = &list->pattern->probe;
    const int64_t radius = list->pattern->radius;
    const nf_pair_measure measure = {.dtype = NF_FLOAT64,
                                     .channels = 1,
                                     .radius = radius < probe->length - 1 ? radius : NF_NO_RADIUS};
    const nf_pair_block block = {.measure = &measure,
                                 .rows = set_of(probe->values, 1, probe->length),
                                 .columns = set_of(scratch.rows, count, probe->length),
                                 .distances = scratch.sums};
    const nf_progress_span outer = nf_progress_enter(context, 0, 0); /* pairs are no samples */
    NF_TRY(nf_pair_ops_of(context)->measure(context, &block));
    NF_TRY(nf_progress_leave(context, outer));
    NF_TRY(nf_copy(context, NF_CPU, scratch.host_sums, context->device, scratch.sums,
                   count * (int64_t)sizeof(double)));
    for (int64_t at = 0; at < count; at++)
        list->distances[scratch.kept[at]] = nf_distance_of_sum(probe, scratch.host_sums[at]);
    return NF_OK;
}

nf_status nf_measure_windows(nf_context *context, const nf_windows_ops *ops,
                             const nf_window_list *list) {
    if (list->count == 0) return NF_OK;
    if (!list->pattern->dtw) return ops->measure(context, list);

    const int64_t length = list->pattern->probe.length;
    const int64_t most_values = context->device == NF_CUDA ? 1 << 24 : 1 << 21;
    int64_t rows = nf_min(list->count, nf_max(1, most_values / length));
    while (rows > 1 &&
           !nf_memory_fits(context, context->device, 24.0 * (double)(rows * (length + 2))))
        rows /= 2;
    const nf_scope scope = nf_scope_open(context);
    dtw_scratch scratch;
    NF_TRY(nf_alloc(context, context->device, rows * length, sizeof(double), "windows",
                    &scratch.rows));
    NF_TRY(nf_alloc(context, context->device, rows, sizeof(double), "windows", &scratch.sums));
    NF_TRY(nf_alloc(context, NF_CPU, rows, sizeof(double), "windows", &scratch.host_sums));
    NF_TRY(nf_alloc(context, NF_CPU, rows, sizeof(int32_t), "windows", &scratch.kept));
    for (int64_t first = 0; first < list->count; first += rows) {
        nf_window_list part = *list;
        part.windows += first;
        part.distances += first;
        part.count = nf_min(rows, list->count - first);
        NF_TRY(warp_windows(context, ops, &part, scratch));
    }
    nf_scope_close(context, scope);
    return NF_OK;
}
