/* Setting up a scan. */
#include "jobs/search/scan.h"

#include <inttypes.h>

#include "core/cuda_module.h"
#include "core/device.h"
#include "core/memory.h"
#include "data/set.h"
#include "engines/elastic/band.h"

nf_status nf_scan_fail_too_long(nf_context *context, const nf_scan_job *job,
                                int64_t series_length) {
    const nf_source *queries = &job->queries;
    if (queries->count == 1)
        return nf_fail(context, NF_ERROR_VALUE,
                       "the query has %" PRId64 " samples, and the series only %" PRId64,
                       queries->longest, series_length);
    int64_t at = 0;
    while (nf_source_start(queries, at + 1) - nf_source_start(queries, at) < queries->longest) at++;
    return nf_fail(context, NF_ERROR_VALUE,
                   "query %" PRId64 " has %" PRId64 " samples, and the series only %" PRId64, at,
                   queries->longest, series_length);
}

nf_status nf_scan_set_series(nf_context *context, nf_scan_job *job, const nf_array *series) {
    NF_TRY(nf_source_of_recording(context, "series", series, &job->series));
    if (job->series.channels != job->queries.channels)
        return nf_fail(context, NF_ERROR_VALUE,
                       "the channels differ: %" PRId64 " in %s and %" PRId64 " in series",
                       job->queries.channels, job->queries.name, job->series.channels);
    if (job->series.samples >= job->queries.longest) return NF_OK;
    return nf_scan_fail_too_long(context, job, job->series.samples);
}

static int64_t radius_for(const nf_search_options *options, int64_t length) {
    return options->radius_percent < 0 ? options->radius
                                       : nf_radius_of_percent(options->radius_percent, length);
}

static nf_job_size estimate(const nf_scan_job *job, const nf_search_options *options,
                            const nf_array *output) {
    static const double FLOAT64_PER_CORE_SECOND = 5e9; /* operations that the GPU does as well */
    const nf_source *queries = &job->queries;
    const double values =
        (double)(job->feed.read ? job->feed.expected_length : job->series.samples) *
        (double)queries->channels;
    const double length = (double)queries->longest;
    const double radius = (double)radius_for(options, queries->longest);
    double core_seconds = 5e-9 * (1 + length / 5000) * (!output ? 1 : length < 32 ? 3 : 6);
    if (options->metric == NF_METRIC_DTW) /* about one window in a hundred needs all its cells */
        core_seconds += 5e-9 + 2e-12 * length * (radius < 0 ? length : fmin(length, 2 * radius));
    core_seconds *= values * (double)queries->count;
    /* Shortlists take a group of queries in one round trip. */
    const bool grouped = !output && options->metric != NF_METRIC_DTW && queries->channels == 1 &&
                         queries->shortest == queries->longest &&
                         nf_has_seeds(nf_matches_wanted(options), values);
    const int64_t trips = nf_ceil_div(queries->count, grouped ? NF_MOST_PATTERNS : 1);
    return (nf_job_size){.core_seconds = core_seconds,
                         .gpu = {.latency = 150e-6 * (double)trips,
                                 .h100_seconds = core_seconds / 150,
                                 .float64_operations = core_seconds * FLOAT64_PER_CORE_SECOND},
                         .moved_bytes = values * (output ? 16 : 8),
                         .returns_to_host = !output};
}

/* All arrays go to the device in one copy. Pattern `at` has those from starts[at] on. */
static nf_status fill_patterns(nf_context *context, nf_scan_job *job, const nf_series_set *set,
                               const int64_t *starts) {
    const int64_t channels = set->channels, total = starts[set->count * channels];
    double *kept;
    NF_TRY(nf_alloc(context, context->device, total, sizeof *kept, "the queries", &kept));
    const nf_scope scope = nf_scope_open(context);
    double *made = kept;
    if (context->device != NF_CPU)
        NF_TRY(nf_alloc_zeros(context, total, sizeof *made, "the queries", &made));
    for (int64_t at = 0; at < set->count * channels; at++) {
        const nf_slot slot = nf_set_slot(set, at / channels);
        const double *values = nf_set_values(set, slot);
        nf_pattern_fill(values + at % channels, channels, made + starts[at], kept + starts[at],
                        &job->patterns[slot.index * channels + at % channels]);
    }
    if (made != kept)
        NF_TRY(
            nf_copy(context, context->device, kept, NF_CPU, made, total * (int64_t)sizeof *kept));
    nf_scope_close(context, scope);
    return NF_OK;
}

static nf_status prepare_patterns(nf_context *context, nf_scan_job *job,
                                  const nf_search_options *options) {
    const nf_source *queries = &job->queries;
    const int64_t channels = queries->channels, count = queries->count * channels;
    nf_series_set set;
    int64_t *starts;
    NF_TRY(nf_set_prepare(context, queries, 0, queries->count,
                          (nf_set_form){NF_CPU, NF_FLOAT64, false}, &set));
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof(nf_pattern), "the queries", &job->patterns));
    NF_TRY(nf_alloc_zeros(context, count + 1, sizeof *starts, "the queries", &starts));
    for (int64_t at = 0; at < set.count; at++) {
        const nf_slot slot = nf_set_slot(&set, at);
        const double *values = nf_set_values(&set, slot);
        /* Looking at this copy first spares a GPU one round trip. */
        for (int64_t i = 0; i < slot.length * channels; i++)
            if (!isfinite(values[i])) return nf_source_check_values(context, &job->queries);
        nf_search_options own = *options;
        own.radius = radius_for(options, slot.length);
        nf_pattern *pattern = &job->patterns[slot.index * channels];
        for (int64_t *start = starts + at * channels; start < starts + (at + 1) * channels; start++)
            start[1] = start[0] + nf_pattern_plan(slot.length, &own, pattern++);
    }
    return fill_patterns(context, job, &set, starts);
}

static void size_chunks(nf_context *context, nf_scan_job *job, int64_t bytes_per_window) {
    /* On a GPU, one query's share stays with the context between calls. Several get more, because
     * each chunk costs every query a few round trips. */
    const double most_bytes = context->device == NF_CUDA
                                  ? 450e6 * (double)nf_min(job->queries.count, NF_MOST_PATTERNS)
                                  : 100e6;
    const int64_t length = job->queries.longest, channels = job->queries.channels;
    if (job->feed.read) {
        bytes_per_window += (int64_t)sizeof(double) * channels * (channels > 1 ? 2 : 1);
    } else {
        const nf_source channel = nf_source_channel(&job->series, 0);
        bytes_per_window +=
            channels *
            nf_set_bytes_per_sample(&channel, (nf_set_form){context->device, NF_FLOAT64, false});
    }
    int64_t windows =
        nf_min(job->ops->chunk_windows(context, job->dtype, length),
               nf_max(length, (int64_t)(most_bytes / (double)nf_max(1, bytes_per_window))));
    if (!job->feed.read) windows = nf_min(windows, job->series.samples - length + 1);
    /* As much memory again is left for the operations' scratch. */
    while (windows > 256 && !nf_memory_fits(context, context->device,
                                            2 * (double)windows * (double)bytes_per_window))
        windows /= 2;
    job->chunk_windows =
        nf_min(windows, context->longest_chunk ? context->longest_chunk : NF_MAX_LENGTH / 2);
}

nf_status nf_scan_start(nf_context *context, nf_scan_job *job, const nf_search_options *options,
                        const nf_array *output, int64_t bytes_per_window) {
    const nf_array *const arrays[] = {job->queries.array, job->series.array, output};
    NF_TRY(nf_choose_device(context, arrays, NF_COUNT_OF(arrays), estimate(job, options, output)));
    job->ops = context->device == NF_CUDA ? context->cuda->windows : &nf_windows_cpu_ops;
    NF_TRY(prepare_patterns(context, job, options));
    size_chunks(context, job, bytes_per_window);
    return NF_OK;
}

int64_t nf_scan_most_windows(const nf_scan_job *job) {
    return job->chunk_windows + job->queries.longest - job->queries.shortest;
}
