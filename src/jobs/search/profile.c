/* nf_distance_profile: MASS in float64, and the reference where its error bound is too wide. */
#include "core/memory.h"
#include "core/options.h"
#include "jobs/search/scan.h"

enum { PAGE = 1024, PAGES_AT_ONCE = 256 };

typedef struct profile {
    nf_scan_job job;
    const nf_array *output;
    double *estimates;
    double *sums; /* NULL if the output lies on the device that computes */
} profile;

static nf_status measure_marked(nf_context *context, const nf_windows_ops *ops,
                                const nf_pages *pages, nf_window_list list, double weight,
                                double *sums) {
    const nf_window_cutoff sentinels = {NF_ILL_CONDITIONED, NF_ILL_CONDITIONED, 0};
    const int64_t page_count = nf_ceil_div(pages->windows, PAGE);
    int64_t batch = nf_min(page_count, PAGES_AT_ONCE * (context->device == NF_CUDA ? 32 : 1));
    while (batch > 1 && !nf_memory_fits(context, context->device, 32.0 * PAGE * (double)batch))
        batch /= 2;
    const nf_scope scope = nf_scope_open(context);
    int32_t *named, *windows;
    NF_TRY(nf_alloc(context, NF_CPU, batch, sizeof *named, "pages", &named));
    NF_TRY(nf_alloc(context, NF_CPU, batch * PAGE, sizeof *windows, "windows", &windows));
    NF_TRY(nf_alloc(context, NF_CPU, batch * PAGE, sizeof(double), "windows", &list.distances));
    list.windows = windows;
    for (int64_t first = 0; first < page_count; first += batch) {
        const int64_t count = nf_min(batch, page_count - first);
        for (int64_t at = 0; at < count; at++) named[at] = (int32_t)(first + at);
        NF_TRY(ops->select(context, pages, named, count, sentinels, windows, &list.count));
        if (list.count == 0) continue;
        NF_TRY(ops->measure(context, &list));
        NF_TRY(ops->scatter(context, &list, weight, sums));
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

static nf_status profile_chunk(nf_context *context, const nf_series_chunk *chunk, void *state) {
    const profile *own = state;
    const nf_scan_job *job = &own->job;
    const int32_t windows = nf_chunk_windows(job, chunk, job->queries.longest);
    const double weight = 1 / (double)job->queries.channels;
    double *place = (double *)own->output->data + chunk->first;
    double *sums = own->sums ? own->sums : place;
    for (int64_t channel = 0; channel < job->queries.channels; channel++) {
        const nf_pattern *pattern = &job->patterns[channel];
        const nf_filter filter = {
            chunk->channels[channel], windows,           NF_FLOAT64, {pattern},
            {own->estimates},         .pattern_count = 1};
        const nf_pages pages = {own->estimates, NF_FLOAT64, windows, PAGE, NULL};
        const nf_window_list list = {pattern, filter.samples, .limit = INFINITY};
        NF_TRY(nf_estimate_windows(context, job->ops, filter));
        NF_TRY(job->ops->accumulate(context, &pages, weight * pattern->unit, channel == 0, sums));
        NF_TRY(measure_marked(context, job->ops, &pages, list, weight, sums));
    }
    if (sums == place) return NF_OK;
    return nf_copy(context, NF_CPU, place, context->device, sums, windows * (int64_t)sizeof *sums);
}

static nf_status find_profile(nf_context *context, const nf_array *query, const nf_array *series,
                              const nf_profile_options *given, const nf_array *distances) {
    nf_profile_options options;
    NF_TRY(nf_read_options(context, &nf_profile_table, given, &options));
    profile own = {.job.dtype = NF_FLOAT64, .output = distances};
    nf_scan_job *job = &own.job;
    NF_TRY(nf_source_of_series(context, "query", query, &job->queries));
    NF_TRY(nf_scan_set_series(context, job, series));
    NF_TRY(nf_check_output(
        context, "distances", distances,
        nf_array_1d(NULL, NF_FLOAT64, job->series.samples - job->queries.longest + 1)));

    nf_search_options as_search = NF_SEARCH_OPTIONS_INIT;
    as_search.normalize = (int32_t)options.normalize;
    NF_TRY(nf_scan_start(context, job, &as_search, distances, 2 * sizeof(double)));
    NF_TRY(nf_check_output_device(context, "distances", distances));
    NF_TRY(nf_alloc(context, context->device, job->chunk_windows, sizeof(double), "the profile",
                    &own.estimates));
    if (distances->device != (int32_t)context->device)
        NF_TRY(nf_alloc(context, context->device, job->chunk_windows, sizeof(double), "the profile",
                        &own.sums));
    return nf_scan_chunks(context, job, profile_chunk, &own);
}

nf_status nf_distance_profile(nf_context *context, const nf_array *query, const nf_array *series,
                              const nf_profile_options *options, const nf_array *distances) {
    NF_RETURN_JOB(context, find_profile(context, query, series, options, distances));
}
