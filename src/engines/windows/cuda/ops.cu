/* The GPU's table of search operations, and its linear passes over the estimates: sums, argmin and
 * selection by threshold. Estimates are one array by window, and a warp takes a page. */
#include "engines/windows/cuda/ops.cuh"
#include "engines/windows/range.h"

namespace nf::search {
namespace {

int64_t chunk_windows(nf_context *, nf_dtype, int64_t) {
    return NF_GPU_CHUNK_WINDOWS;
}

template <class... Parameters, class... Arguments>
nf_status launch_pages(nf_context *context, void (*kernel)(Parameters...), int64_t pages,
                       const Arguments &...arguments) {
    return launch(context, kernel, unsigned(nf_ceil_div(pages, ITEM_THREADS / WARP)), ITEM_THREADS,
                  arguments...);
}

/* Calls `visit(window, estimate)` in all lanes, and goes at least one past the last window, with
 * NaN. */
template <class T, class Visit>
__device__ void walk(const nf_pages &pages, int64_t first, int32_t count, Visit visit) {
    constexpr int IN_FLIGHT = 8;
    const int64_t end = nf_min(pages.windows, first + count);
    for (int64_t at = first + lane_id(); at - lane_id() <= end; at += IN_FLIGHT * WARP) {
        T estimates[IN_FLIGHT];
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++)
            estimates[k] = at + k * WARP < end
                               ? static_cast<const T *>(pages.estimates)[at + k * WARP]
                               : T(NAN);
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++) visit(int32_t(at + k * WARP), estimates[k]);
    }
}

template <class T>
__global__ void list_ill_conditioned(nf_pages pages, int32_t least, nf_range *runs, int room,
                                     int *count) {
    int32_t start = -1;
    walk<T>(pages, first_item() / WARP * pages.size, pages.size, [&](int32_t window, T estimate) {
        const unsigned ill_conditioned = __ballot_sync(ALL_LANES, estimate == NF_ILL_CONDITIONED);
        for (unsigned turns = ill_conditioned ^ (ill_conditioned << 1 | (start >= 0)); turns;
             turns &= turns - 1) {
            const int32_t at = window - lane_id() + __ffs(int(turns)) - 1;
            if (start >= 0 && at - start >= least && lane_id() == 0) {
                const int place = atomicAdd(count, 1);
                if (place < room) runs[place] = {start, at - start};
            }
            start = start >= 0 ? -1 : at;
        }
    });
}

/* Fetches a list that a kernel appended to. */
template <class T>
nf_status download_list(nf_context *context, const T *items, const int *listed, int64_t room, T *to,
                        int64_t *count) {
    int all;
    NF_TRY(download(context, &all, listed, 1));
    *count = nf_min(all, room);
    return download(context, to, items, *count);
}

nf_status find_ill_conditioned(nf_context *context, const nf_pages *pages, int32_t least,
                               nf_range *runs, int64_t room, int64_t *count) {
    const scope held(context);
    nf_range *on_gpu;
    int *listed;
    NF_TRY(allocate(context, room, "the filter", &on_gpu));
    NF_TRY(allocate_zeros(context, 1, "the filter", &listed));
    const auto kernel =
        with_real(pages->dtype, [](auto real) { return list_ill_conditioned<decltype(real)>; });
    NF_TRY(launch_pages(context, kernel, nf_ceil_div(pages->windows, pages->size), *pages, least,
                        on_gpu, int(room), listed));
    return download_list(context, on_gpu, listed, room, runs, count);
}

template <class T>
__global__ void add_weighted(nf_pages from, T weight, bool first, void *sums) {
    T *to = static_cast<T *>(sums);
    for (int64_t at = first_item(); at < from.windows; at += item_stride()) {
        const T estimate = static_cast<const T *>(from.estimates)[at];
        to[at] = (first ? 0 : to[at]) + NF_WEIGHTED(estimate, weight);
    }
}

nf_status accumulate(nf_context *context, const nf_pages *estimates, double weight, bool first,
                     void *sums) {
    return with_real(estimates->dtype, [&](auto real) {
        using T = decltype(real);
        return launch_items(context, add_weighted<T>, estimates->windows, *estimates, T(weight),
                            first, sums);
    });
}

__global__ void raise_all(nf_pages from, double one, float *bounds) {
    for (int64_t at = first_item(); at < from.windows; at += item_stride())
        bounds[at] =
            nf_raised_bound(bounds[at], static_cast<const double *>(from.estimates)[at], one);
}

nf_status raise_bounds(nf_context *context, const nf_pages *estimates, double one, float *bounds) {
    return launch_items(context, raise_all, estimates->windows, *estimates, one, bounds);
}

/* Returns false if the page has no argmins, or a sentinel among them. */
__device__ bool summarize_argmins(const nf_pages &pages, int32_t first, nf_page_summary *summary) {
    if (!pages.argmins || pages.size % NF_WINDOWS_PER_ARGMIN != 0) return false;
    const int32_t end = min(pages.windows, first + pages.size);
    nf_page_summary own = *summary;
    for (int32_t at = first; at < end; at += NF_WINDOWS_PER_ARGMIN) {
        const nf_packed_argmin argmin = pages.argmins[at / NF_WINDOWS_PER_ARGMIN];
        if (argmin < 0) return false;
        const float estimate = estimate_of(argmin);
        const int32_t where = int32_t(argmin);
        own.least = fmin(own.least, estimate);
        if (where >= first && where < end && estimate < own.best)
            own = {own.least, estimate, where};
    }
    *summary = own;
    return true;
}

__global__ void summarize_pages(nf_pages pages, nf_page_summary *summaries) {
    const int64_t page = first_item() / WARP;
    if (page * pages.size >= pages.windows) return;
    nf_page_summary own = {INFINITY, INFINITY, int32_t(page * pages.size)};
    const auto meet = [&](float best, int32_t where) {
        if (best < own.best || (best == own.best && where < own.where))
            own = {own.least, best, where};
    };
    if (!summarize_argmins(pages, own.where, &own))
        walk<float>(pages, page * pages.size, pages.size, [&](int32_t window, float estimate) {
            own.least = fmin(own.least, estimate);
            if (estimate >= 0) meet(estimate, window);
        });
    for (int apart = WARP / 2; apart > 0; apart /= 2)
        meet(__shfl_xor_sync(ALL_LANES, own.best, apart),
             __shfl_xor_sync(ALL_LANES, own.where, apart));
    own.least = -warp_max(-own.least);
    if (lane_id() == 0) summaries[page] = own;
}

nf_status summarize(nf_context *context, const nf_pages *pages, nf_page_summary *summaries) {
    const scope held(context);
    const int64_t count = nf_ceil_div(pages->windows, pages->size);
    nf_page_summary *on_gpu;
    NF_TRY(allocate(context, count, "pages", &on_gpu));
    NF_TRY(launch_pages(context, summarize_pages, count, *pages, on_gpu));
    return download(context, summaries, on_gpu, count);
}

/* Few pages are named as a rule, so each is shared among several warps. */
constexpr int PART = 1024;

template <class T>
__global__ void list_kept(nf_pages pages, const int32_t *named, int64_t named_count,
                          nf_window_cutoff cutoff, int32_t *windows, int *count) {
    const int64_t parts = nf_ceil_div(pages.size, PART), part = first_item() / WARP;
    if (part / parts >= named_count) return;
    const int32_t skipped = int32_t(part % parts) * PART;
    const int64_t first = int64_t(named[part / parts]) * pages.size + skipped;
    walk<T>(pages, first, min(PART, pages.size - skipped), [&](int32_t window, T estimate) {
        const bool keeps = nf_cutoff_keeps(cutoff, window, float(estimate));
        const int place = append_place(count, keeps);
        if (keeps) windows[place] = window;
    });
}

nf_status select_windows(nf_context *context, const nf_pages *pages, const int32_t *named,
                         int64_t named_count, nf_window_cutoff cutoff, int32_t *windows,
                         int64_t *count) {
    const scope held(context);
    const int64_t room = named_count * pages->size;
    int32_t *named_on_gpu, *on_gpu;
    int *listed;
    NF_TRY(upload(context, named, named_count, "pages", &named_on_gpu));
    NF_TRY(allocate(context, room, "windows", &on_gpu));
    NF_TRY(allocate_zeros(context, 1, "windows", &listed));
    const auto kernel =
        with_real(pages->dtype, [](auto real) { return list_kept<decltype(real)>; });
    NF_TRY(launch_pages(context, kernel, named_count * nf_ceil_div(pages->size, PART), *pages,
                        named_on_gpu, named_count, cutoff, on_gpu, listed));
    return download_list(context, on_gpu, listed, room, windows, count);
}

__global__ void add_listed(const int32_t *windows, const double *distances, int64_t count,
                           double weight, double *sums) {
    for (int64_t at = first_item(); at < count; at += item_stride())
        sums[windows[at]] += weight * distances[at];
}

nf_status scatter(nf_context *context, const nf_window_list *list, double weight, double *sums) {
    const scope held(context);
    int32_t *windows;
    double *distances;
    NF_TRY(upload(context, list->windows, list->count, "windows", &windows));
    NF_TRY(upload(context, list->distances, list->count, "windows", &distances));
    return launch_items(context, add_listed, list->count, windows, distances, list->count, weight,
                        sums);
}

} // namespace
} // namespace nf::search

const nf_windows_ops *nf::windows_ops() {
    using namespace search;
    static const nf_windows_ops ops = {
        choose_transform, chunk_windows,     filter,    find_ill_conditioned,
        accumulate,       raise_bounds,      summarize, select_windows,
        measure,          extract,           scatter,   shortlist,
        screen,           mend_short_windows};
    return &ops;
}
