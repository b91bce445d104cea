/* Runs the filter over a chunk, and again over the runs of ill-conditioned windows. In a range of
 * its own, such a run is rid of the spike, level shift or gap that swamped it. */
#include "core/array.h"
#include "core/memory.h"
#include "engines/windows/ops.h"

/* Measuring fewer windows than this is faster than filtering them. */
static int32_t least_run(int64_t length) {
    return (int32_t)(8 + 1024 / length);
}

static nf_status run_filter(nf_context *context, const nf_windows_ops *ops, const nf_filter *filter,
                            bool *any_ill_conditioned) {
    if (filter->transform.segments == 1) return ops->filter(context, filter, any_ill_conditioned);
    nf_filter one = *filter;
    one.pattern_count = 1;
    for (int at = 0; at < filter->pattern_count; at++) {
        one.patterns[0] = filter->patterns[at];
        one.estimates[0] = filter->estimates[at];
        one.argmins[0] = filter->argmins[at];
        NF_TRY(ops->filter(context, &one, any_ill_conditioned));
    }
    return NF_OK;
}

static nf_status cut_runs(nf_context *context, const nf_range *runs, int64_t count, int64_t longest,
                          nf_filter *filter) {
    nf_range *ranges;
    filter->range_count = 0;
    for (int64_t at = 0; at < count; at++)
        filter->range_count += nf_ceil_div(runs[at].count, longest);
    NF_TRY(nf_alloc(context, NF_CPU, filter->range_count, sizeof *ranges, "the filter", &ranges));
    filter->ranges = ranges;
    for (const nf_range *run = runs; run < runs + count; run++) {
        const int32_t even = (int32_t)nf_ceil_div(run->count, nf_ceil_div(run->count, longest));
        for (int32_t done = 0; done < run->count; done += even)
            *ranges++ = (nf_range){run->first + done, (int32_t)nf_min(even, run->count - done)};
    }
    filter->range_count = ranges - filter->ranges;
    return NF_OK;
}

nf_status nf_refilter_windows(nf_context *context, const nf_windows_ops *ops, nf_filter filter,
                              bool *refiltered) {
    enum { SHORT_QUERY = 100 };
    const int64_t full_range = 2 * (int64_t)filter.transform.half_range;
    const int64_t length = filter.patterns[0]->probe.length;
    *refiltered = ops->mend_short_windows && length <= SHORT_QUERY && !filter.patterns[0]->dtw;
    if (*refiltered) return ops->mend_short_windows(context, &filter);
    const int32_t least = least_run(length);
    const nf_pages pages = {filter.estimates[0], filter.dtype, filter.windows, (int32_t)full_range,
                            NULL};
    const int64_t room = filter.windows / nf_max(least, nf_min(length, 64)) + 16;
    const nf_scope outer = nf_scope_open(context);
    nf_range *runs;
    NF_TRY(nf_alloc(context, NF_CPU, room, sizeof *runs, "the filter", &runs));
    /* A run that stays ill-conditioned holds the cause itself, so after two tries it is halved each
     * time. */
    bool any_ill_conditioned = true;
    for (int64_t round = 0, longest = full_range; any_ill_conditioned && longest >= least;
         round++) {
        int64_t count, windows = 0;
        NF_TRY(ops->find_ill_conditioned(context, &pages, least, runs, room, &count));
        if (count == 0) break;
        *refiltered = true;
        for (int64_t at = 0; at < count; at++) windows += runs[at].count;
        filter.transform = ops->choose_transform(context, filter.dtype, length, windows,
                                                 nf_min(longest, windows / count));
        longest = nf_min(longest, 2 * (int64_t)filter.transform.half_range);
        const nf_scope scope = nf_scope_open(context);
        NF_TRY(cut_runs(context, runs, count, longest, &filter));
        NF_TRY(run_filter(context, ops, &filter, &any_ill_conditioned));
        nf_scope_close(context, scope);
        if (round > 0) longest = nf_min(longest, windows / count) / 2;
    }
    nf_scope_close(context, outer);
    return NF_OK;
}

static nf_status mark_unknown(nf_context *context, const nf_filter *filter) {
    static const float narrow = NF_UNKNOWN;
    static const double wide = NF_UNKNOWN;
    const void *sentinel = filter->dtype == NF_FLOAT32 ? (const void *)&narrow : &wide;
    for (int at = 0; at < filter->pattern_count; at++)
        NF_TRY(nf_fill(context, context->device, filter->estimates[at], filter->windows, sentinel,
                       nf_real_size(filter->dtype)));
    return NF_OK;
}

nf_status nf_filter_windows(nf_context *context, const nf_windows_ops *ops, nf_filter *filter,
                            bool *any_ill_conditioned) {
    filter->transform =
        ops->choose_transform(context, filter->dtype, filter->patterns[0]->probe.length,
                              filter->windows, filter->windows);
    filter->ranges = NULL;
    filter->range_count = nf_ceil_div(filter->windows, 2 * (int64_t)filter->transform.half_range);
    return run_filter(context, ops, filter, any_ill_conditioned);
}

nf_status nf_estimate_windows(nf_context *context, const nf_windows_ops *ops, nf_filter filter) {
    enum { FEW_WINDOWS = 128 }; /* measuring these is faster than setting up an FFT */
    if (filter.windows <= FEW_WINDOWS && !filter.patterns[0]->dtw && !context->plan_for_large_job)
        return mark_unknown(context, &filter);
    bool any_ill_conditioned = false, refiltered;
    NF_TRY(nf_filter_windows(context, ops, &filter, &any_ill_conditioned));
    return any_ill_conditioned ? nf_refilter_windows(context, ops, filter, &refiltered) : NF_OK;
}
