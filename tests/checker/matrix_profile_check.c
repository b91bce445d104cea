/* Runs matrix profiles, motifs and discords on the series of search_case.c, and compares. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "distributed/partial.h"
#include "engines/topk/topk.h"
#include "search_case.h"

enum { MOST_K = 5 };

/* One recording. A join takes its first `split` samples as the series, and the rest as the other.
 */
typedef struct profile_case {
    search_case made;
    int64_t m, split, rows, columns;
    nf_matrix_profile_options options;
    double **distances; /* from each row to all columns; NULL for a row that goes unchecked */
    nf_ranked *nearest; /* (rows, k) */
    bool is_whole, has_windows;
} profile_case;

typedef struct profile_trial {
    trial base;
    const profile_case *of;
    nf_array series, other;
} profile_trial;

static void print_case(const trial *base) {
    const profile_case *of = ((const profile_trial *)base)->of;
    printf("    %" PRId64 " samples, split at %" PRId64 ", %" PRId64 " channels, m %" PRId64
           ", data %d, blemishes %d, normalize %d, side %d, k %" PRId64 ", exclusion %" PRId64 "\n",
           of->made.samples, of->split, of->made.channels, of->m, of->made.kind, of->made.blemishes,
           of->options.normalize, of->options.side, of->options.k, of->options.exclusion);
}

static bool is_admitted(const profile_case *of, int64_t row, int64_t column) {
    if (of->split) return true;
    return llabs(row - column) > of->options.exclusion &&
           of->options.side != (column < row ? NF_SIDE_RIGHT : NF_SIDE_LEFT);
}

static bool is_finite(const profile_case *of, int64_t window) {
    for (int64_t at = 0; at < of->m * of->made.channels; at++)
        if (!isfinite(of->made.series[window * of->made.channels + at])) return false;
    return true;
}

static bool any_is_finite(const profile_case *of, int64_t first, int64_t count) {
    for (int64_t window = first; window < first + count; window++)
        if (is_finite(of, window)) return true;
    return false;
}

/* The row's nearest that are not barred, with -1 after the last. `barred` may be NULL. */
static nf_ranked *ranked_for(const profile_case *of, int64_t row, const bool *barred) {
    nf_ranked *all = allocate(of->columns + MOST_K, sizeof *all);
    int64_t count = 0;
    for (int64_t column = 0; is_finite(of, row) && column < of->columns; column++) {
        const double distance = of->distances[row][of->split + column];
        if (isfinite(distance) && is_admitted(of, row, column) && !(barred && barred[column]))
            all[count++] = (nf_ranked){distance, column};
    }
    nf_sort_ranked(all, count);
    for (int64_t at = count; at < count + MOST_K; at++) all[at] = (nf_ranked){INFINITY, -1};
    return all;
}

static void measure_rows(checker *run, profile_case *of, double most_work) {
    const double work = (double)(of->rows * of->made.samples * of->m * of->made.channels);
    const int64_t k = of->options.k, odds = 1 + (int64_t)(work / most_work);
    of->is_whole = odds == 1;
    of->distances = allocate(of->rows, sizeof *of->distances);
    of->nearest = allocate(of->rows * k, sizeof *of->nearest);
    for (int64_t row = 0; row < of->rows; row++) {
        if (!one_in(run, odds)) continue;
        of->made.query_values = of->made.series + row * of->made.channels;
        of->distances[row] = search_case_profile(&of->made, 0);
        nf_ranked *all = ranked_for(of, row, NULL);
        memcpy(of->nearest + row * k, all, (size_t)k * sizeof *all);
        free(all);
    }
}

static profile_case make_case(checker *run, int64_t most_windows, int64_t most_length,
                              double most_work) {
    profile_case of = {.m = random_between(run, nf_max(3, most_length / 8), most_length),
                       .options = NF_MATRIX_PROFILE_OPTIONS_INIT};
    of.rows = of.columns = random_between(run, 1, most_windows);
    if (one_in(run, 4)) {
        of.columns = random_between(run, 1, most_windows);
        of.split = of.rows + of.m - 1;
    } else {
        of.options.exclusion =
            one_in(run, 2) ? (of.m + 3) / 4 : random_between(run, 0, one_in(run, 2) ? 2 : 3 * of.m);
        of.options.side = one_in(run, 3) ? (int32_t)random_between(run, 1, 2) : NF_SIDE_BOTH;
    }
    if (one_in(run, 2)) of.options.normalize = (int32_t)random_between(run, 0, 2);
    if (one_in(run, 3)) of.options.k = random_between(run, 2, MOST_K);
    of.made = (search_case){.options = NF_SEARCH_OPTIONS_INIT,
                            .samples = of.split + of.columns + of.m - 1,
                            .channels = one_in(run, 5) ? random_between(run, 2, 3) : 1,
                            .offsets = {0, of.m}};
    of.made.options.normalize = of.options.normalize;
    search_case_fill(run, &of.made, of.m);
    of.has_windows = any_is_finite(&of, 0, of.rows) && any_is_finite(&of, of.split, of.columns);
    measure_rows(run, &of, most_work);
    return of;
}

static nf_known_profile known_in(const nf_result *result) {
    return (nf_known_profile){*nf_result_array(result, "distances"),
                              *nf_result_array(result, "indices")};
}

static const nf_array *other_of(const profile_trial *it) {
    return it->of->split ? &it->other : NULL;
}

/* The profile of the series' start, and then of all of it. */
static nf_status run_append(const profile_trial *it, int64_t added, nf_result **result) {
    nf_context *context = it->base.on->context;
    nf_array start = it->series;
    start.shape[0] -= added;
    nf_result *first;
    NF_TRY(nf_matrix_profile(context, &start, it->of->m, other_of(it), &it->of->options, &first));
    const nf_known_profile known = known_in(first);
    const nf_status status = nf_matrix_profile_append(context, &it->series, it->of->m, other_of(it),
                                                      &known, &it->of->options, result);
    nf_result_free(first);
    return status;
}

static nf_status run_in_halves(const profile_trial *it, nf_result **result) {
    nf_context *context = it->base.on->context;
    nf_result *halves[2] = {NULL, NULL};
    nf_status status = NF_OK;
    for (int part = 0; status == NF_OK && part < 2; part++)
        status = nf_partial_matrix_profile(context, &it->series, it->of->m, other_of(it), part, 2,
                                           &it->of->options, &halves[part]);
    if (status == NF_OK) {
        const nf_known_profile one = known_in(halves[0]), other = known_in(halves[1]);
        status = nf_partial_merge_profiles(context, &one, &other, result);
    }
    nf_result_free(halves[0]);
    nf_result_free(halves[1]);
    return status;
}

static nf_status run_profile(const profile_trial *it, nf_result **result) {
    checker *run = it->base.run;
    const int64_t added =
        random_between(run, 0, one_in(run, 2) ? nf_min(8, it->of->rows - 1) : it->of->rows - 1);
    if (one_in(run, 3) && any_is_finite(it->of, 0, it->of->rows - added))
        return run_append(it, added, result);
    if (one_in(run, 6)) return run_in_halves(it, result);
    return nf_matrix_profile(it->base.on->context, &it->series, it->of->m, other_of(it),
                             &it->of->options, result);
}

static bool check_lists(const profile_trial *it, nf_known_profile got) {
    const profile_case *of = it->of;
    bool ok = true;
    for (int64_t at = 0; ok && at < of->rows * of->options.k; at++) {
        const int64_t row = at / of->options.k, rank = at % of->options.k;
        ok = !of->distances[row] ||
             (same(&it->base, "distance", row, rank, ((const double *)got.distances.data)[at],
                   of->nearest[at].distance) &&
              same(&it->base, "index", row, rank, (double)((const int64_t *)got.indices.data)[at],
                   (double)of->nearest[at].index));
    }
    return ok;
}

static bool has_entry(const profile_trial *it, const nf_result *result, int64_t at,
                      nf_ranked expected) {
    const nf_array *positions = nf_result_array(result, "positions");
    if (at >= positions->shape[0]) return fail(&it->base, "only %" PRId64 " positions", at);
    return same(&it->base, "position", at, 0, (double)((const int64_t *)positions->data)[at],
                (double)expected.index) &&
           same(&it->base, "its distance", at, 0,
                ((const double *)nf_result_array(result, "distances")->data)[at],
                expected.distance);
}

static bool has_size(const profile_trial *it, const nf_result *result, int64_t size) {
    return same(&it->base, "count of positions", 0, 0,
                (double)nf_result_array(result, "positions")->shape[0], (double)size);
}

static int64_t bar_warmup(const profile_case *of, const double *distances, int64_t given,
                          bool *barred) {
    int64_t matched = 0, passed = 0, at = 0;
    for (int64_t row = 0; row < of->rows; row++)
        matched += isfinite(distances[row * of->options.k]) != 0;
    const int64_t wanted = !of->options.side         ? 0
                           : matched / 2 < 4 * of->m ? matched / 2
                                                     : 4 * of->m;
    for (; at < of->rows && (given == NF_DEFAULT_WARMUP ? passed < wanted : at < given); at++) {
        const int64_t row = of->options.side == NF_SIDE_RIGHT ? of->rows - 1 - at : at;
        barred[row] = true;
        passed += isfinite(distances[row * of->options.k]) != 0;
    }
    return at;
}

/* Against the profile, which has been checked. */
static bool check_discords(const profile_trial *it, const nf_known_profile *known) {
    const profile_case *of = it->of;
    nf_discords_options options = {sizeof options,        random_between(it->base.run, 1, 6),
                                   of->options.exclusion, of->options.normalize,
                                   of->options.side,      NF_DEFAULT_WARMUP};
    if (one_in(it->base.run, 3)) options.warmup = random_between(it->base.run, 0, of->rows + 1);
    nf_result *result;
    if (!succeeded(&it->base, "discords",
                   nf_discords(it->base.on->context, &it->series, of->m,
                               one_in(it->base.run, 5) ? known : NULL, &options, &result)))
        return false;
    const double *distances = known->distances.data;
    bool *barred = allocate(of->rows, sizeof *barred);
    bool ok = same(&it->base, "warm-up", 0, 0,
                   (double)*(const int64_t *)nf_result_array(result, "warmup")->data,
                   (double)bar_warmup(of, distances, options.warmup, barred));
    int64_t count = 0;
    for (; ok && count < options.count; count++) {
        nf_ranked top = {-1, -1};
        for (int64_t row = 0; row < of->rows; row++) {
            const double distance = distances[row * of->options.k];
            if (!barred[row] && isfinite(distance) && distance > top.distance)
                top = (nf_ranked){distance, row};
        }
        if (top.index < 0) break;
        bar_round(barred, of->rows, top.index, of->m);
        ok = has_entry(it, result, count, top) &&
             same(&it->base, "neighbour", count, 0,
                  (double)((const int64_t *)nf_result_array(result, "neighbors")->data)[count],
                  (double)((const int64_t *)known->indices.data)[top.index * of->options.k]);
    }
    ok = ok && has_size(it, result, count);
    free(barred);
    nf_result_free(result);
    return ok;
}

static int64_t closest_left(const profile_case *of, const bool *barred) {
    nf_ranked closest = {INFINITY, -1};
    for (int64_t row = 0; row < of->rows; row++)
        for (int64_t column = 0; !barred[row] && column < of->rows; column++)
            if (of->distances[row][column] < closest.distance && !barred[column] &&
                is_admitted(of, row, column) && is_finite(of, row))
                closest = (nf_ranked){of->distances[row][column], row};
    return closest.index;
}

static bool check_motifs(const profile_trial *it, const nf_known_profile *known) {
    const profile_case *of = it->of;
    checker *run = it->base.run;
    const double some = of->nearest[random_between(run, 0, of->rows - 1) * of->options.k].distance;
    const nf_motifs_options options = {sizeof options,
                                       random_between(run, 1, 5),
                                       random_between(run, 2, 6),
                                       some,
                                       of->options.exclusion,
                                       one_in(run, 3),
                                       of->options.normalize};
    nf_result *result;
    if (!succeeded(&it->base, "motifs",
                   nf_motifs(it->base.on->context, &it->series, of->m,
                             one_in(run, 2) ? known : NULL, &options, &result)))
        return false;
    const double most = options.has_max_distance ? some : INFINITY;
    bool *barred = allocate(of->rows, sizeof *barred), ok = true, is_near = true;
    int64_t size = 0;
    for (int64_t motif = 0, row;
         ok && is_near && motif < options.count && (row = closest_left(of, barred)) >= 0; motif++) {
        nf_ranked *all = ranked_for(of, row, barred);
        is_near = all->distance <= most;
        const int64_t end = size + options.matches;
        if (is_near) ok = has_entry(it, result, size++, (nf_ranked){0, row});
        bar_round(barred, of->rows, row, options.exclusion);
        for (const nf_ranked *next = all;
             ok && size < end && next->index >= 0 && next->distance <= most; next++) {
            if (barred[next->index]) continue;
            ok = has_entry(it, result, size++, *next);
            bar_round(barred, of->rows, next->index, options.exclusion);
        }
        free(all);
    }
    ok = ok && has_size(it, result, size);
    free(barred);
    nf_result_free(result);
    return ok;
}

static void run_checks(const profile_trial *it) {
    const profile_case *of = it->of;
    nf_result *result = NULL;
    const nf_status status = run_profile(it, &result);
    if (!succeeded(&it->base, "matrix profile", status)) {
        count_check(&it->base, false);
        return;
    }
    const nf_known_profile known = known_in(result);
    count_check(&it->base, check_lists(it, known));
    if (!of->split) count_check(&it->base, check_discords(it, &known));
    if (!of->split && of->is_whole && of->options.side == NF_SIDE_BOTH)
        count_check(&it->base, check_motifs(it, &known));
    nf_result_free(result);
}

static void run_trial(profile_trial *it) {
    const profile_case *of = it->of;
    const int64_t channels = of->made.channels,
                  bytes = of->made.samples * channels * (int64_t)sizeof(double);
    const buffer samples = buffer_open(it->base.run, random_place(&it->base), bytes);
    memcpy(samples.host, of->made.series, (size_t)bytes);
    buffer_send(it->base.run, &samples);
    it->series = nf_array_2d(samples.data, NF_FLOAT64, of->rows + of->m - 1, channels);
    it->other = nf_array_2d((double *)samples.data + of->split * channels, NF_FLOAT64,
                            of->columns + of->m - 1, channels);
    it->series.device = it->other.device = (int32_t)samples.device;

    nf_context *context = it->base.on->context;
    context->memory_limit = 0;
    context->longest_chunk =
        one_in(it->base.run, 2)
            ? random_between(it->base.run, 1 + of->made.samples / 20, of->made.samples)
            : 0;
    run_checks(it);
    context->longest_chunk = 0;
    buffer_close(&samples);
}

void check_matrix_profile(checker *run) {
    static const struct {
        int cases;
        int64_t windows, length;
    } families[] = {
        {192, 150, 8},  /* every kind of data and option */
        {128, 300, 24}, /* several bands on the CPU */
        {32, 4000, 40}, /* and on the GPU */
        {16, 800, 400},
    };
    for (size_t family = 0; family < NF_COUNT_OF(families); family++) {
        for (int repeat = 0; repeat < families[family].cases / (run->quick ? 16 : 1); repeat++) {
            const profile_case of =
                make_case(run, families[family].windows, families[family].length, 3e6);
            for (backend *on = run->backends;
                 of.has_windows && on < run->backends + run->backend_count; on++) {
                profile_trial it = {.base = trial_open(run, on, print_case), .of = &of};
                run_trial(&it);
                trial_close(&it.base);
            }
            for (int64_t row = 0; row < of.rows; row++) free(of.distances[row]);
            free(of.distances);
            free(of.nearest);
            free(of.made.series);
        }
    }
}
