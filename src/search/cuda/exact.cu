/* The GPU's steps that measure listed windows: the reference's own loops, a thread a window. */
#include "search/cuda/steps.cuh"

namespace nf::search {
namespace {

/* Few windows take as long as one, so they spread over as many multiprocessors as they can. */
constexpr int THREADS = WARP;

__global__ void measure_windows(nf_probe probe, nf_window_list list, const int *abandoned) {
    const int64_t at = first_item();
    if (at < list.count && !*abandoned)
        list.distances[at] = nf_window_distance(&probe, list.samples + list.windows[at]);
}

__global__ void choose_rows(nf_probe probe, nf_window_list list, nf_window_form *forms,
                            int32_t *kept, int *kept_count) {
    const int64_t at = first_item();
    nf_window_form form;
    const bool keeps = at < list.count && nf_needs_dtw(&probe, list.samples + list.windows[at],
                                                       &form, &list.distances[at]);
    const int row = append_place(kept_count, keeps);
    if (!keeps) return;
    kept[row] = int32_t(at);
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

unsigned blocks_for(const nf_window_list &list) {
    return unsigned(nf_ceil_div(list.count, THREADS));
}

} // namespace

nf_status measure(nf_context *context, const nf_window_list *list) {
    const scope held(context);
    nf_window_list on_gpu;
    NF_TRY(list_on_gpu(context, *list, &on_gpu));
    NF_TRY(launch(context, measure_windows, blocks_for(*list), THREADS, list->pattern->probe,
                  on_gpu, context->gpu->abandoned));
    return download(context, list->distances, on_gpu.distances, list->count);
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
    NF_TRY(launch(context, choose_rows, blocks_for(*list), THREADS, probe, on_gpu, forms,
                  kept_on_gpu, count_on_gpu));
    NF_TRY(launch_items(context, write_rows, list->count * probe.length, on_gpu, probe.length,
                        forms, kept_on_gpu, count_on_gpu, rows));
    NF_TRY(download(context, &count, count_on_gpu, 1));
    *kept_count = count;
    NF_TRY(download(context, kept, kept_on_gpu, count));
    return download(context, list->distances, on_gpu.distances, list->count);
}

} // namespace nf::search
