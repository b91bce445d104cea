#include "search_case.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "dtw_reference.h"
#include "engines/windows/matches.h"
#include "engines/windows/reference.h"

enum { WALK, NOISE, PERIODIC, ROUNDED_SINE, BURSTS, FEW_LEVELS, GROWTH, KINDS };
enum { OFFSET = 1, SCALED = 2, SPIKES = 4, GAPS = 8, STEPS = 16 };

static double noise(checker *run) {
    return 1e-6 * (double)random_between(run, -1000000, 1000000);
}

static void fill_channel(checker *run, const search_case *made, int64_t length, double *to) {
    const int64_t period = random_between(run, 2, 2 * length + 2), step = made->channels;
    double level = 0;
    bool resting = false;
    for (int64_t at = 0; at < made->samples; at++) {
        resting ^= one_in(run, resting ? 5 * length : length + 1);
        switch (made->kind) {
        case WALK: level += noise(run); break;
        case NOISE: level = noise(run); break;
        case PERIODIC: level = at < period ? noise(run) : to[(at - period) * step]; break;
        case ROUNDED_SINE: level = sin(2 * M_PI * (double)at / (double)period); break;
        case BURSTS: level = resting ? 0.3 : one_in(run, 9) ? 0.1 + 0.2 : noise(run); break;
        case FEW_LEVELS: level = (double)random_between(run, 0, 2); break;
        default: level = noise(run) * exp((double)(at % (40 * period)) / (double)period);
        }
        to[at * step] = level;
    }
}

static void add_blemishes(checker *run, const search_case *made, int64_t length) {
    static const double scales[] = {1e-9, 1e9, 1e-200, 1e200, 1e-310};
    static const double spikes[] = {300, -1e5, 1e12, 9.97e36, -1.7e308};
    static const double gaps[] = {NAN, INFINITY, -INFINITY};
    const double scale = made->blemishes & SCALED ? RANDOM_OF(run, scales) : 1;
    const int64_t rarity = length * random_between(run, 1, 20) * made->channels;
    double offset = made->blemishes & OFFSET ? 1e9 : 0;
    for (int64_t at = 0; at < made->samples * made->channels; at++) {
        if (made->blemishes & STEPS && one_in(run, rarity)) offset = 1e7 * noise(run);
        double *value = &made->series[at];
        *value = (*value + offset) * scale;
        if (made->blemishes & SPIKES && one_in(run, rarity)) *value = RANDOM_OF(run, spikes);
        if (made->blemishes & GAPS && one_in(run, rarity)) *value = RANDOM_OF(run, gaps);
    }
}

void search_case_fill(checker *run, search_case *made, int64_t length) {
    made->kind = (int)random_between(run, 0, KINDS - 1);
    for (int flag = OFFSET; flag <= STEPS; flag *= 2) made->blemishes |= one_in(run, 5) ? flag : 0;
    made->series = allocate(made->samples * made->channels, sizeof(double));
    for (int64_t channel = 0; channel < made->channels; channel++)
        fill_channel(run, made, length, made->series + channel);
    add_blemishes(run, made, length);
}

/* A stretch of the series, as it is, roughened or flattened. */
static void make_query(checker *run, search_case *made, int64_t query) {
    const int64_t channels = made->channels;
    const double *from =
        made->series + random_between(run, 0, window_count(made, query) - 1) * channels;
    double *to = made->query_values + made->offsets[query] * channels;
    const bool flat = one_in(run, 10), rough = one_in(run, 2);
    for (int64_t at = 0; at < query_length(made, query) * channels; at++) {
        to[at] = from[flat ? at % channels : at];
        if (rough && !flat && at >= channels)
            to[at] += noise(run) * (from[at] - from[at - channels]);
        if (!isfinite(to[at])) to[at] = 0;
    }
}

static void add_channel(const search_case *made, int64_t query, int64_t channel, double *sums,
                        double *shares) {
    const int64_t m = query_length(made, query), channels = made->channels;
    double *values = allocate(3 * m + 1 + made->samples, sizeof *values);
    double *normalized = values + m, *row = normalized + m, *series = row + m + 1;
    for (int64_t at = 0; at < m; at++)
        values[at] = made->query_values[(made->offsets[query] + at) * channels + channel];
    for (int64_t at = 0; at < made->samples; at++)
        series[at] = made->series[at * channels + channel];
    nf_probe probe = {values, m, (nf_normalize)made->options.normalize, .scale = 1};
    if (probe.normalize != NF_NORMALIZE_Z) probe.scale = nf_scale_for_query(values, m);
    nf_normalize_probe(&probe, values);

    const nf_pair_measure measure = {NF_FLOAT64, 1, .radius = made->options.radius};
    for (int64_t at = 0; at < window_count(made, query); at++) {
        double distance;
        nf_window_form form;
        if (made->options.metric == NF_METRIC_EUCLIDEAN) {
            distance = nf_window_distance(&probe, series + at);
        } else if (nf_needs_dtw(&probe, series + at, &form, &distance)) {
            for (int64_t i = 0; i < m; i++) normalized[i] = nf_normalized(form, series[at + i]);
            distance = nf_distance_of_sum(
                &probe, nf_dtw_reference(&measure, values, m, normalized, m, row));
        }
        sums[at] += distance;
        shares[at] += distance / (double)channels;
    }
    free(values);
}

double *search_case_profile(const search_case *made, int64_t query) {
    double *profile = allocate(window_count(made, query), sizeof *profile);
    double *shares = allocate(window_count(made, query), sizeof *shares);
    for (int64_t channel = 0; channel < made->channels; channel++)
        add_channel(made, query, channel, profile, shares);
    for (int64_t at = 0; at < window_count(made, query); at++)
        profile[at] = isinf(profile[at]) ? shares[at] : profile[at] / (double)made->channels;
    free(shares);
    return profile;
}

static void choose_limits(checker *run, search_case *made) {
    nf_search_options *options = &made->options;
    const int64_t windows = window_count(made, 0);
    options->k = one_in(run, 4) ? 0 : random_between(run, 1, one_in(run, 5) ? 400 : 12);
    if (one_in(run, 3))
        options->exclusion = random_between(run, 0, one_in(run, 2) ? 3 : 3 * query_length(made, 0));
    if (one_in(run, 5)) options->own_position = random_between(run, 0, windows - 1);
    /* A distance that occurs puts windows exactly on the limit. */
    options->has_max_distance = one_in(run, 3);
    options->max_distance = INFINITY;
    for (int draws = one_in(run, 2) ? 1 : 100; draws > 0; draws--)
        options->max_distance =
            fmin(options->max_distance, made->profiles[0][random_between(run, 0, windows - 1)]);
}

search_case search_case_make(checker *run, int64_t most_samples, int64_t most_length,
                             double most_work) {
    search_case made;
    int64_t length;
    double work;
    do {
        made = (search_case){.options = NF_SEARCH_OPTIONS_INIT,
                             .channels = one_in(run, 5) ? random_between(run, 2, 3) : 1,
                             .queries = one_in(run, 4) ? random_between(run, 2, MOST_QUERIES) : 1};
        length = random_between(run, most_length / 8 + 1, most_length);
        made.samples = length + random_between(run, 0, one_in(run, 4) ? 40 : most_samples);
        if (one_in(run, 2)) made.options.normalize = (int32_t)random_between(run, 0, 2);
        work = (double)((made.samples - length + 1) * length * made.channels * made.queries);
        if (one_in(run, 3)) {
            made.options.metric = NF_METRIC_DTW;
            made.options.radius =
                random_between(run, NF_NO_RADIUS, one_in(run, 2) ? 3 : length / 8);
            work *= (double)(made.options.radius < 0 ? length : 2 * made.options.radius + 1);
        }
    } while (work > most_work);
    search_case_fill(run, &made, length);
    const int64_t spread = one_in(run, 2) ? 0 : nf_min(length - 1, 20);
    for (int64_t query = 0; query < made.queries; query++)
        made.offsets[query + 1] = made.offsets[query] + length - spread * one_in(run, 3);
    made.query_values = allocate(made.offsets[made.queries] * made.channels, sizeof(double));
    for (int64_t query = 0; query < made.queries; query++) {
        make_query(run, &made, query);
        made.profiles[query] = search_case_profile(&made, query);
    }
    choose_limits(run, &made);
    return made;
}

void search_case_free(const search_case *made) {
    free(made->series);
    free(made->query_values);
    for (int64_t query = 0; query < made->queries; query++) free(made->profiles[query]);
}

void search_case_print(const search_case *made) {
    const nf_search_options *options = &made->options;
    printf("    %" PRId64 " samples, %" PRId64 " channels, %" PRId64 " queries of about %" PRId64
           ", data %d, blemishes %d, normalize %d, metric %d, radius %" PRId64 ", k %" PRId64
           ", max_distance %g, exclusion %" PRId64 ", own position %" PRId64 "\n",
           made->samples, made->channels, made->queries, query_length(made, 0), made->kind,
           made->blemishes, options->normalize, options->metric, options->radius, options->k,
           options->has_max_distance ? options->max_distance : NAN, options->exclusion,
           options->own_position);
}

void bar_round(bool *barred, int64_t windows, int64_t position, int64_t exclusion) {
    for (int64_t at = nf_max(0, position - exclusion);
         at <= nf_min(windows - 1, position + exclusion); at++)
        barred[at] = true;
}

int64_t expected_matches(const search_case *made, int64_t query, int64_t *positions) {
    const nf_search_options *options = &made->options;
    const int64_t windows = window_count(made, query);
    const int64_t k = options->k ? options->k : options->has_max_distance ? windows : 1;
    const int64_t exclusion = options->exclusion == NF_DEFAULT_EXCLUSION
                                  ? (query_length(made, query) + 3) / 4
                                  : options->exclusion;
    nf_ranked *all = allocate(windows, sizeof *all);
    bool *barred = allocate(windows, sizeof *barred);
    for (int64_t at = 0; at < windows; at++) all[at] = (nf_ranked){made->profiles[query][at], at};
    nf_sort_ranked(all, windows);
    if (options->own_position != NF_NO_POSITION)
        bar_round(barred, windows, options->own_position, exclusion);
    int64_t count = 0;
    for (const nf_ranked *next = all; next < all + windows && count < k && isfinite(next->distance);
         next++) {
        if (options->has_max_distance && next->distance > options->max_distance) break;
        if (barred[next->index]) continue;
        positions[count++] = next->index;
        bar_round(barred, windows, next->index, exclusion);
    }
    free(barred);
    free(all);
    return count;
}
