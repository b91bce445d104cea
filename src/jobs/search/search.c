/* nf_search, nf_search_many and nf_search_feed. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/memory.h"
#include "core/options.h"
#include "core/result.h"
#include "core/trace.h"
#include "jobs/search/verify.h"

/* Farther than any two positions lie, with room to be doubled. */
static const int64_t FAR_APART = (int64_t)1 << 60;

typedef struct entry {
    int64_t length, index;
} entry;

typedef struct search {
    nf_scan_job job;
    nf_search_options options;
    bool is_part;  /* of a longer series, */
    int64_t first; /* where it starts at this position */
    entry *by_length;
    nf_matches *matches; /* by index */
    float *bounds[NF_MOST_PATTERNS], *of_channel[NF_MOST_PATTERNS];
    nf_packed_argmin *argmins[NF_MOST_PATTERNS];
    nf_window_shortlist *shortlists; /* NULL unless they may serve */
} search;

static double largest_unit(const nf_pattern *patterns, int64_t channels) {
    double unit = 0;
    for (int64_t channel = 0; channel < channels; channel++)
        unit = fmax(unit, patterns[channel].unit);
    return unit;
}

static const nf_pattern *patterns_of(const search *own, const entry *of) {
    return own->job.patterns + of->index * own->job.queries.channels;
}

static nf_filter filter_of(const search *own, const nf_series_chunk *chunk, const entry *group,
                           int count, int32_t windows, int64_t channel) {
    nf_filter filter = {chunk->channels[channel], windows, NF_FLOAT32, .pattern_count = count};
    for (int at = 0; at < count; at++) {
        filter.patterns[at] = patterns_of(own, &group[at]) + channel;
        filter.estimates[at] =
            own->job.queries.channels > 1 ? own->of_channel[at] : own->bounds[at];
        filter.argmins[at] = own->argmins[at];
    }
    return filter;
}

static nf_status bound_group(nf_context *context, const search *own, const nf_series_chunk *chunk,
                             const entry *group, int count, int32_t windows) {
    const int64_t channels = own->job.queries.channels;
    for (int64_t channel = 0; channel < channels; channel++) {
        const nf_filter filter = filter_of(own, chunk, group, count, windows, channel);
        NF_TRY(nf_estimate_windows(context, own->job.ops, filter));
        for (int at = 0; channels > 1 && at < count; at++) {
            const double share = filter.patterns[at]->unit / (double)channels /
                                 largest_unit(patterns_of(own, &group[at]), channels);
            const double margin = 1 - 0x1p-22 * (double)(channels + 2);
            const nf_pages estimates = {own->of_channel[at], NF_FLOAT32, windows, NF_USUAL_PAGE,
                                        NULL};
            NF_TRY(own->job.ops->accumulate(context, &estimates, share < 1e-15 ? 0 : share * margin,
                                            channel == 0, own->bounds[at]));
        }
    }
    return NF_OK;
}

static nf_status exclude_self_match(nf_context *context, const search *own,
                                    const nf_verifier *verifier, float *bounds) {
    if (own->options.own_position == NF_NO_POSITION) return NF_OK;
    const float never = INFINITY;
    const int64_t centre = nf_min(own->options.own_position, FAR_APART) - verifier->chunk->first;
    const int64_t first = nf_max(0, centre - verifier->matches->exclusion);
    const int64_t end = nf_min(verifier->windows, centre + verifier->matches->exclusion + 1);
    if (first >= end) return NF_OK;
    return nf_fill(context, context->device, bounds + first, end - first, &never, sizeof never);
}

static bool suits_shortlists(const nf_context *context, const search *own, int64_t windows) {
    const int64_t k = nf_matches_wanted(&own->options);
    return own->job.ops->shortlist && !context->plan_for_large_job && !own->job.patterns->dtw &&
           nf_has_seeds(k, (double)windows) && windows <= NF_GPU_CHUNK_WINDOWS;
}

/* Sets a bit of `*settled` for each query of the group that needs no further verifying. */
static nf_status try_shortlists(nf_context *context, const search *own,
                                const nf_series_chunk *chunk, const entry *group, int count,
                                int32_t windows, unsigned *settled) {
    nf_shortlisting job = {.samples = chunk->channels[0],
                           .apart = 2 * own->matches[group->index].exclusion,
                           .windows = windows,
                           .query_count = count,
                           .k = (int)own->matches->k};
    for (int at = 0; at < count; at++) {
        const nf_pattern *pattern = patterns_of(own, &group[at]);
        job.queries[at] =
            (nf_shortlist_query){pattern->probe, own->bounds[at], own->argmins[at], pattern->unit,
                                 own->matches[group[at].index].cutoff.distance};
    }
    NF_TRY(own->job.ops->shortlist(context, &job, own->shortlists));
    for (int at = 0; at < count; at++) {
        const nf_window_shortlist *found = own->shortlists + at;
        nf_matches *matches = &own->matches[group[at].index];
        if (*settled >> at & 1 || found->count > NF_SHORTLIST_ROOM) continue;
        if (found->cutoff < matches->cutoff.distance)
            matches->cutoff = (nf_ranked){found->cutoff, INT64_MAX};
        NF_TRY(nf_matches_keep(context, matches, chunk->first, found->windows, found->distances,
                               found->count));
        NF_TRY(nf_matches_tighten(context, matches));
        *settled |= 1U << at;
    }
    nf_trace("shortlists of windows", *settled != 0);
    return NF_OK;
}

/* Shortlists measure ill-conditioned windows too. So they are queued right behind the filter, and
 * those windows are filtered again only if they were too many. */
static nf_status shortlist_group(nf_context *context, const search *own,
                                 const nf_series_chunk *chunk, const entry *group, int count,
                                 int32_t windows, unsigned *settled) {
    nf_filter filter = filter_of(own, chunk, group, count, windows, 0);
    NF_TRY(nf_filter_windows(context, own->job.ops, &filter, NULL));
    NF_TRY(try_shortlists(context, own, chunk, group, count, windows, settled));
    if (*settled == (1U << count) - 1) return NF_OK;
    bool refiltered;
    NF_TRY(nf_refilter_windows(context, own->job.ops, filter, &refiltered));
    return refiltered ? try_shortlists(context, own, chunk, group, count, windows, settled) : NF_OK;
}

static nf_status search_chunk(nf_context *context, const nf_series_chunk *chunk, void *state) {
    const search *own = state;
    const int64_t channels = own->job.queries.channels;
    const entry *end = own->by_length + own->job.queries.count;
    nf_series_chunk placed = *chunk;
    placed.first += own->first;
    int count;
    for (const entry *group = own->by_length; group < end; group += count) {
        for (count = 1; count < NF_MOST_PATTERNS && group + count < end &&
                        group[count].length == group->length;)
            count++;
        const int32_t windows = nf_chunk_windows(&own->job, chunk, group->length);
        if (windows == 0) break;
        unsigned settled = 0;
        NF_TRY(own->shortlists && suits_shortlists(context, own, windows)
                   ? shortlist_group(context, own, &placed, group, count, windows, &settled)
                   : bound_group(context, own, chunk, group, count, windows));
        for (int at = 0; at < count; at++) {
            if (settled >> at & 1) continue;
            const nf_pattern *patterns = patterns_of(own, &group[at]);
            const nf_verifier verifier = {own->job.ops,     &placed,
                                          patterns,         channels,
                                          own->bounds[at],  largest_unit(patterns, channels),
                                          windows,          &own->matches[group[at].index],
                                          own->argmins[at], chunk->last && !own->is_part};
            NF_TRY(exclude_self_match(context, own, &verifier, own->bounds[at]));
            NF_TRY(nf_verify(context, &verifier));
        }
    }
    return NF_OK;
}

static int by_length(const void *a, const void *b) {
    const entry *one = a, *other = b;
    if (one->length != other->length) return one->length < other->length ? -1 : 1;
    return (one->index > other->index) - (one->index < other->index);
}

static nf_status start(nf_context *context, search *own) {
    const nf_search_options *options = &own->options;
    const nf_source *queries = &own->job.queries;
    const int64_t group = nf_min(queries->count, NF_MOST_PATTERNS);
    const int64_t arrays = queries->channels > 1 ? 2 : 1;
    own->job.dtype = NF_FLOAT32;
    NF_TRY(
        nf_scan_start(context, &own->job, options, NULL, group * arrays * (int64_t)sizeof(float)));
    for (int64_t at = 0; at < group * arrays; at++)
        NF_TRY(nf_alloc(context, context->device, nf_scan_most_windows(&own->job), sizeof(float),
                        "the bounds",
                        at < group ? &own->bounds[at] : &own->of_channel[at - group]));
    /* Argmins hold only while the bounds stay as the filter wrote them. */
    const bool stay = queries->channels == 1 && options->own_position == NF_NO_POSITION;
    if (stay && group > 0 && suits_shortlists(context, own, own->job.chunk_windows))
        NF_TRY(
            nf_alloc(context, NF_CPU, group, sizeof *own->shortlists, "windows", &own->shortlists));
    const bool with_argmins = own->shortlists || (stay && own->job.chunk_windows > NF_LONG_CHUNK);
    for (int64_t at = 0; with_argmins && at < group; at++)
        NF_TRY(nf_alloc(context, context->device,
                        nf_ceil_div(nf_scan_most_windows(&own->job), NF_WINDOWS_PER_ARGMIN),
                        sizeof(nf_packed_argmin), "the bounds", &own->argmins[at]));

    NF_TRY(
        nf_alloc(context, NF_CPU, queries->count, sizeof(entry), "the queries", &own->by_length));
    NF_TRY(nf_alloc(context, NF_CPU, queries->count, sizeof(nf_matches), "the queries",
                    &own->matches));
    for (int64_t at = 0; at < queries->count; at++) {
        const int64_t length = nf_source_start(queries, at + 1) - nf_source_start(queries, at);
        own->by_length[at] = (entry){length, at};
        own->matches[at] = (nf_matches){
            .k = nf_matches_wanted(options),
            .exclusion = options->exclusion == NF_DEFAULT_EXCLUSION
                             ? nf_ceil_div(length, 4)
                             : nf_min(options->exclusion, FAR_APART),
            .cutoff = {options->has_max_distance ? fmin(options->max_distance, DBL_MAX) : DBL_MAX,
                       INT64_MAX},
            .first = own->first,
        };
    }
    qsort(own->by_length, (size_t)queries->count, sizeof(entry), by_length);
    return NF_OK;
}

static nf_status report(nf_context *context, const search *own, nf_result *result) {
    const int64_t rule[] = {own->matches->k, own->matches->exclusion};
    if (own->is_part)
        NF_TRY(nf_result_copy_array(context, result, "rule", nf_array_1d(rule, NF_INT64, 2)));
    for (int64_t at = 0; !own->is_part && at < own->job.queries.count; at++)
        NF_TRY(nf_matches_finish(context, &own->matches[at]));
    return nf_matches_report(context, own->matches, own->job.queries.count, result);
}

/* The job's queries, and its series or feed, are set. */
static nf_status run(nf_context *context, search *own, const nf_search_options *given,
                     nf_result *result) {
    own->options = (nf_search_options)NF_SEARCH_OPTIONS_INIT;
    NF_TRY(nf_read_options(context, &nf_search_table, given, &own->options));
    NF_TRY(start(context, own));
    nf_status status = nf_scan_chunks(context, &own->job, search_chunk, own);
    if (status == NF_OK) status = report(context, own, result);
    for (int64_t at = 0; at < own->job.queries.count; at++) free(own->matches[at].held);
    return status;
}

static nf_status search_one(nf_context *context, search own, const nf_array *query,
                            const nf_array *series, const nf_search_options *options,
                            nf_result *result) {
    NF_TRY(nf_source_of_series(context, "query", query, &own.job.queries));
    NF_TRY(nf_scan_set_series(context, &own.job, series));
    return run(context, &own, options, result);
}

nf_status nf_search(nf_context *context, const nf_array *query, const nf_array *series,
                    const nf_search_options *options, nf_result **result) {
    const search whole = {.is_part = false};
    NF_RETURN_RESULT(context, result, search_one(context, whole, query, series, options, *result));
}

nf_status nf_search_part(nf_context *context, const nf_array *query, const nf_array *part,
                         int64_t first, const nf_search_options *options, nf_result **result) {
    const search own = {.is_part = true, .first = first};
    NF_RETURN_RESULT(context, result, search_one(context, own, query, part, options, *result));
}

static nf_status read_feed(nf_context *context, const nf_feed *given, nf_feed *feed) {
    *feed = (nf_feed)NF_FEED_INIT;
    NF_TRY(
        nf_read_struct(context, "series", given, NF_SIZE_THROUGH(nf_feed, expected_length), feed));
    return feed->read ? NF_OK : nf_fail(context, NF_ERROR_VALUE, "series has no read function");
}

/* In `series`, or if `is_fed` in `feed`. */
static nf_status search_many(nf_context *context, const nf_collection *queries, bool is_fed,
                             const nf_array *series, const nf_feed *feed,
                             const nf_search_options *options, nf_result *result) {
    search own = {.by_length = NULL};
    NF_TRY(nf_source_of_collection(context, "queries", queries, &own.job.queries));
    NF_TRY(is_fed ? read_feed(context, feed, &own.job.feed)
                  : nf_scan_set_series(context, &own.job, series));
    return run(context, &own, options, result);
}

nf_status nf_search_many(nf_context *context, const nf_collection *queries, const nf_array *series,
                         const nf_search_options *options, nf_result **result) {
    NF_RETURN_RESULT(context, result,
                     search_many(context, queries, false, series, NULL, options, *result));
}

nf_status nf_search_feed(nf_context *context, const nf_collection *queries, const nf_feed *series,
                         const nf_search_options *options, nf_result **result) {
    NF_RETURN_RESULT(context, result,
                     search_many(context, queries, true, NULL, series, options, *result));
}
