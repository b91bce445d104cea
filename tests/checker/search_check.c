/* Runs searches and profiles on random cases, and compares. */

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "search_case.h"

typedef struct search_trial {
    trial base;
    const search_case *made;
    nf_array series;
    int64_t fed;
} search_trial;

static void print_case(const trial *base) {
    search_case_print(((const search_trial *)base)->made);
}

static nf_status feed_unevenly(void *user, double *samples, int64_t room, int64_t *count) {
    search_trial *it = user;
    const int64_t channels = it->made->channels;
    *count = nf_min(random_between(it->base.run, 1, room), it->made->samples - it->fed);
    memcpy(samples, it->made->series + it->fed * channels,
           (size_t)(*count * channels) * sizeof *samples);
    it->fed += *count;
    return NF_OK;
}

static nf_array query_array(const search_case *made, int64_t samples) {
    return nf_array_2d(made->query_values, NF_FLOAT64, samples, made->channels);
}

static nf_status run_search(search_trial *it, nf_result **result) {
    const search_case *made = it->made;
    nf_context *context = it->base.on->context;
    const nf_collection queries = {query_array(made, made->offsets[made->queries]), made->offsets,
                                   made->queries};
    const nf_feed feed = {sizeof feed, feed_unevenly, it, 0};
    if (one_in(it->base.run, 4))
        return nf_search_feed(context, &queries, &feed, &made->options, result);
    if (made->queries > 1)
        return nf_search_many(context, &queries, &it->series, &made->options, result);
    return nf_search(context, &queries.values, &it->series, &made->options, result);
}

static bool check_matches(search_trial *it) {
    const search_case *made = it->made;
    nf_result *result;
    if (!succeeded(&it->base, "search", run_search(it, &result))) return false;
    const int64_t *offsets = nf_result_array(result, "offsets")->data;
    const int64_t *positions = nf_result_array(result, "positions")->data;
    const double *distances = nf_result_array(result, "distances")->data;
    int64_t *expected = allocate(made->samples, sizeof *expected);
    bool ok = true;
    for (int64_t query = 0; ok && query < made->queries; query++) {
        const int64_t count = expected_matches(made, query, expected), first = offsets[query];
        for (int64_t rank = 0; ok && rank < nf_min(count, offsets[query + 1] - first); rank++)
            ok = same(&it->base, "match", query, rank, (double)positions[first + rank],
                      (double)expected[rank]) &&
                 same(&it->base, "match's distance", query, rank, distances[first + rank],
                      made->profiles[query][expected[rank]]);
        ok = ok && same(&it->base, "count of matches", query, 0,
                        (double)(offsets[query + 1] - first), (double)count);
    }
    free(expected);
    nf_result_free(result);
    return ok;
}

static bool check_profile(const search_trial *it) {
    const search_case *made = it->made;
    const nf_array query = query_array(made, query_length(made, 0));
    const nf_profile_options options = {sizeof options, made->options.normalize};
    nf_array view = nf_array_1d(NULL, NF_FLOAT64, window_count(made, 0));
    const buffer out = open_output(&it->base, &view);
    bool ok = succeeded(&it->base, "profile",
                        nf_distance_profile(it->base.on->context, &query, &it->series, &options,
                                            &view)) &&
              intact(&it->base, "profile", &out);
    for (int64_t at = 0; ok && at < view.shape[0]; at++) {
        const double got = ((double *)out.host)[at], expected = made->profiles[0][at];
        ok = (isfinite(expected) && fabs(got - expected) <= 1e-6 * fmax(1, expected)) ||
             same(&it->base, "profile", 0, at, got, expected);
    }
    buffer_close(&out);
    return ok;
}

static void run_trial(search_trial *it) {
    const search_case *made = it->made;
    const int64_t bytes = made->samples * made->channels * (int64_t)sizeof(double);
    const buffer series = buffer_open(it->base.run, random_place(&it->base), bytes);
    memcpy(series.host, made->series, (size_t)bytes);
    buffer_send(it->base.run, &series);
    it->series = nf_array_2d(series.data, NF_FLOAT64, made->samples, made->channels);
    it->series.device = (int32_t)series.device;

    /* The limit leaves room for the queries and the matches, but only for a small transform. */
    nf_context *context = it->base.on->context;
    const int64_t limit = (it->base.on->device == NF_CUDA ? 600000 : 250000) +
                          made->offsets[made->queries] * made->channels * 250 +
                          40 * made->samples * made->queries;
    context->memory_limit = one_in(it->base.run, 3) ? limit : 0;
    context->longest_chunk =
        one_in(it->base.run, 2)
            ? random_between(it->base.run, 1 + made->samples / 20, made->samples)
            : 0;
    count_check(&it->base, check_matches(it));
    if (made->options.metric == NF_METRIC_EUCLIDEAN) count_check(&it->base, check_profile(it));
    context->memory_limit = context->longest_chunk = 0;
    buffer_close(&series);
}

void check_search(checker *run) {
    static const struct {
        int cases;
        int64_t samples, length;
        double most_work;
    } families[] = {
        {200, 3000, 7, 1e6},    /* queries of 1, 2, 3 */
        {500, 6000, 60, 2e6},   /* every kind of data and option */
        {100, 60000, 100, 6e6}, /* many ranges, pages and batches */
        {60, 20000, 1500, 2e7}, /* larger transforms */
        {16, 3000, 60000, 6e7}, /* queries in segments */
    };
    for (size_t family = 0; family < NF_COUNT_OF(families); family++) {
        for (int repeat = 0; repeat < families[family].cases / (run->quick ? 8 : 1); repeat++) {
            const search_case made =
                search_case_make(run, families[family].samples, families[family].length,
                                 families[family].most_work / (run->quick ? 4 : 1));
            for (backend *on = run->backends; on < run->backends + run->backend_count; on++) {
                search_trial it = {.base = trial_open(run, on, print_case), .made = &made};
                run_trial(&it);
                trial_close(&it.base);
            }
            search_case_free(&made);
        }
    }
}
