/* The GPU's operations on listed windows: the Euclidean distance by the loops of reference.h, one
 * warp a window. For DTW, the normalised windows become rows of a (kept, m) matrix. */
#include <algorithm>

#include "engines/windows/cuda/ops.cuh"

namespace nf::search {
namespace {

/* Exactly periodic data lists many copies, and comparing is far cheaper than measuring. */
constexpr double COPY_OF_FIRST = -1;

__device__ bool are_copies(const double *one, const double *other, int64_t length) {
    constexpr int IN_FLIGHT = 4;
    for (int64_t first = 0; first < length; first += IN_FLIGHT * WARP) {
        bool same = true;
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++) {
            const int64_t at = nf_min(first + k * WARP + lane_id(), length - 1);
            same &= __double_as_longlong(one[at]) == __double_as_longlong(other[at]);
        }
        if (!__all_sync(ALL_LANES, same)) return false;
    }
    return true;
}

__global__ void measure_windows(nf_probe probe, nf_window_list list, const int *abandoned) {
    if (__any_sync(ALL_LANES, *abandoned)) return;
    const double *window = list.samples + list.windows[blockIdx.x];
    const bool is_copy =
        blockIdx.x > 0 && are_copies(window, list.samples + list.windows[0], probe.length);
    const double distance = is_copy ? COPY_OF_FIRST : nf_window_distance(&probe, window);
    if (lane_id() == 0) list.distances[blockIdx.x] = distance;
}

__global__ void choose_rows(nf_probe probe, nf_window_list list, nf_window_form *forms,
                            int32_t *kept, int *kept_count) {
    nf_window_form form;
    double distance;
    const bool keeps =
        nf_needs_dtw(&probe, list.samples + list.windows[blockIdx.x], &form, &distance);
    if (lane_id() != 0) return;
    list.distances[blockIdx.x] = distance;
    if (!keeps) return;
    const int row = atomicAdd(kept_count, 1);
    kept[row] = int32_t(blockIdx.x);
    forms[row] = form;
}

__global__ void write_rows(nf_window_list list, int64_t length, const nf_window_form *forms,
                           const int32_t *kept, const int *kept_count, double *rows) {
    for (int64_t at = first_item(); at < *kept_count * length; at += item_stride()) {
        const int64_t row = at / length;
        rows[at] = nf_normalized(forms[row], list.samples[list.windows[kept[row]] + at % length]);
    }
}

nf_status list_on_gpu(nf_context *context, const nf_window_list &list, nf_window_list *copied) {
    int32_t *windows;
    NF_TRY(upload(context, list.windows, list.count, "windows", &windows));
    *copied = list;
    copied->windows = windows;
    return allocate(context, list.count, "windows", &copied->distances);
}

} // namespace

nf_status measure(nf_context *context, const nf_window_list *list) {
    const scope held(context);
    nf_window_list on_gpu;
    NF_TRY(list_on_gpu(context, *list, &on_gpu));
    NF_TRY(launch(context, measure_windows, unsigned(list->count), WARP, list->pattern->probe,
                  on_gpu, context->gpu->abandoned));
    NF_TRY(download(context, list->distances, on_gpu.distances, list->count));
    std::replace(list->distances + 1, list->distances + list->count, COPY_OF_FIRST,
                 list->distances[0]);
    return NF_OK;
}

nf_status extract(nf_context *context, const nf_window_list *list, double *rows, int32_t *kept,
                  int64_t *kept_count) {
    const scope held(context);
    const nf_probe &probe = list->pattern->probe;
    nf_window_list on_gpu;
    nf_window_form *forms;
    int32_t *kept_on_gpu;
    int *count_on_gpu, count;
    NF_TRY(list_on_gpu(context, *list, &on_gpu));
    NF_TRY(allocate(context, list->count, "windows", &forms));
    NF_TRY(allocate(context, list->count, "windows", &kept_on_gpu));
    NF_TRY(allocate_zeros(context, 1, "windows", &count_on_gpu));
    NF_TRY(launch(context, choose_rows, unsigned(list->count), WARP, probe, on_gpu, forms,
                  kept_on_gpu, count_on_gpu));
    NF_TRY(launch_items(context, write_rows, list->count * probe.length, on_gpu, probe.length,
                        forms, kept_on_gpu, count_on_gpu, rows));
    NF_TRY(download(context, &count, count_on_gpu, 1));
    *kept_count = count;
    NF_TRY(download(context, kept, kept_on_gpu, count));
    return download(context, list->distances, on_gpu.distances, list->count);
}

} // namespace nf::search
