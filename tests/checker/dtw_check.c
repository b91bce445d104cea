/* Runs the DTW jobs on one case, and compares. */
#include <stdlib.h>

#include "dtw_case.h"

typedef struct dtw_trial {
    trial base;
    const dtw_case *made;
    laid_out x, y;
} dtw_trial;

static void print_case(const trial *base) {
    dtw_case_print(((const dtw_trial *)base)->made);
}

static const nf_collection *given_y(const dtw_trial *it) {
    return it->made->self ? NULL : &it->y.collection;
}

static bool check_distances(const dtw_trial *it) {
    const dtw_case *made = it->made;
    const nf_dtype dtype = made->shape.dtype;
    const int64_t n = made->x.count, m = made->y.count;
    nf_distances_options options = NF_DISTANCES_OPTIONS_INIT;
    options.measure = &made->shape.measure;
    options.condensed = made->self && !made->measure.open_ends && one_in(it->base.run, 3);
    nf_array view = options.condensed ? nf_array_1d(NULL, dtype, n * (n - 1) / 2)
                                      : nf_array_2d(NULL, dtype, n, m);
    const buffer out = open_output(&it->base, &view);
    bool ok = succeeded(&it->base, "distances",
                        nf_distances(it->base.on->context, &it->x.collection, given_y(it), &options,
                                     &view)) &&
              intact(&it->base, "distances", &out);
    for (int64_t i = 0, at = 0; ok && i < n; i++)
        for (int64_t j = options.condensed ? i + 1 : 0; ok && j < m; j++)
            ok = same(&it->base, options.condensed ? "condensed distance" : "distance", i, j,
                      nf_get_real(out.host, dtype, at++), made->distances[i * m + j]);
    buffer_close(&out);
    return ok;
}

static bool check_neighbors(const dtw_trial *it) {
    const dtw_case *made = it->made;
    const int64_t n = made->x.count, most = made->y.count - made->self;
    const int64_t k =
        random_between(it->base.run, 1, nf_min(most, one_in(it->base.run, 5) ? 100 : 3));
    const nf_neighbors_options options = {sizeof options, &made->shape.measure, k};
    nf_array index_view = nf_array_2d(NULL, NF_INT64, n, k);
    nf_array distance_view = nf_array_2d(NULL, made->shape.dtype, n, k);
    const buffer indices = open_output(&it->base, &index_view);
    const buffer distances = open_output(&it->base, &distance_view);
    bool ok = succeeded(&it->base, "neighbors",
                        nf_neighbors(it->base.on->context, &it->x.collection, given_y(it), &options,
                                     &index_view, &distance_view)) &&
              intact(&it->base, "neighbors", &indices) &&
              intact(&it->base, "neighbors", &distances);
    int64_t *expected = allocate(k, sizeof *expected);
    for (int64_t i = 0; ok && i < n; i++) {
        expected_neighbors(made, i, k, expected);
        for (int64_t rank = 0; ok && rank < k; rank++)
            ok = same(&it->base, "neighbour", i, rank,
                      (double)((int64_t *)indices.host)[i * k + rank], (double)expected[rank]) &&
                 same(&it->base, "neighbour's distance", i, rank,
                      nf_get_real(distances.host, made->shape.dtype, i * k + rank),
                      made->distances[i * made->y.count + expected[rank]]);
    }
    free(expected);
    buffer_close(&distances);
    buffer_close(&indices);
    return ok;
}

static bool check_pairs(const dtw_trial *it) {
    const dtw_case *made = it->made;
    const int64_t n = made->x.count, m = made->y.count;
    /* A distance that occurs puts pairs exactly on the limit. More draws keep fewer. */
    nf_pairs_options options = {sizeof options, &made->shape.measure, INFINITY, true, 0};
    for (int64_t draws = random_between(it->base.run, 0, one_in(it->base.run, 3) ? 3 : m);
         draws > 0; draws--)
        options.max_distance =
            fmin(options.max_distance, made->distances[random_between(it->base.run, 0, n * m - 1)]);
    if (one_in(it->base.run, 4) && options.max_distance != 0)
        options.max_distance = nextafter(options.max_distance, -INFINITY);
    int64_t count = 0;
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = made->self ? i + 1 : 0; j < m; j++)
            count += made->distances[i * m + j] <= options.max_distance;

    nf_context *context = it->base.on->context;
    const int64_t memory_limit = context->memory_limit;
    if (memory_limit > 0) context->memory_limit += 16 * (2 * count + n + m);
    nf_result *result;
    bool ok = succeeded(&it->base, "pairs",
                        nf_pairs(context, &it->x.collection, given_y(it), &options, &result));
    const nf_array *first = nf_result_array(result, "first"),
                   *second = nf_result_array(result, "second");
    const nf_array *distances = nf_result_array(result, "distances");
    ok = ok && same(&it->base, "count of pairs", 0, 0, (double)first->shape[0], (double)count);
    for (int64_t i = 0, at = 0; ok && i < n; i++)
        for (int64_t j = made->self ? i + 1 : 0; ok && j < m; j++) {
            if (made->distances[i * m + j] > options.max_distance) continue;
            ok =
                same(&it->base, "first", i, j, (double)((int64_t *)first->data)[at], (double)i) &&
                same(&it->base, "second", i, j, (double)((int64_t *)second->data)[at], (double)j) &&
                same(&it->base, "pair's distance", i, j,
                     nf_get_real(distances->data, made->shape.dtype, at),
                     made->distances[i * m + j]);
            at++;
        }
    context->memory_limit = memory_limit;
    nf_result_free(result);
    return ok;
}

static bool check_sample(const dtw_trial *it) {
    const dtw_case *made = it->made;
    const int64_t n = made->x.count;
    int64_t start[3];
    nf_sample_options options = NF_SAMPLE_OPTIONS_INIT;
    options.measure = &made->shape.measure;
    options.rule = one_in(it->base.run, 2) ? NF_RULE_CHAIN : NF_RULE_MAXMIN;
    options.start = start;
    options.start_count = random_between(it->base.run, 1, nf_min(n, NF_COUNT_OF(start)));
    start[0] = random_between(it->base.run, 0, n - 1);
    for (int64_t at = 1; at < options.start_count; at++) start[at] = (start[at - 1] + n - 1) % n;
    /* A distance that occurs puts candidates exactly on the threshold. */
    options.has_threshold = !one_in(it->base.run, 3);
    options.threshold = INFINITY;
    for (int draws = one_in(it->base.run, 2) ? 3 : 20; draws > 0; draws--)
        options.threshold =
            fmin(options.threshold, made->distances[random_between(it->base.run, 0, n * n - 1)]);
    if (!options.has_threshold || one_in(it->base.run, 3))
        options.count = random_between(it->base.run, options.start_count, n);

    int64_t *picks = allocate(n, sizeof *picks);
    double *scores = allocate(n, sizeof *scores);
    const int64_t count = expected_picks(made, &options, picks, scores);
    nf_result *result;
    bool ok = succeeded(&it->base, "sample",
                        nf_sample(it->base.on->context, &it->x.collection, &options, &result));
    const nf_array *indices = nf_result_array(result, "indices");
    const nf_array *distances = nf_result_array(result, "distances");
    ok = ok && same(&it->base, "count of picks by rule", options.rule, 0, (double)indices->shape[0],
                    (double)count);
    for (int64_t at = 0; ok && at < count; at++)
        ok = same(&it->base, "pick by rule", options.rule, at,
                  (double)((int64_t *)indices->data)[at], (double)picks[at]) &&
             same(&it->base, "score by rule", options.rule, at,
                  nf_get_real(distances->data, made->shape.dtype, at), scores[at]);
    nf_result_free(result);
    free(scores);
    free(picks);
    return ok;
}

static nf_array first_series(const dtw_case *made, const side *of) {
    return nf_array_2d(of->values, made->shape.dtype, side_length(of, 0), made->shape.channels);
}

static bool check_pair(const dtw_trial *it) {
    const nf_array x = first_series(it->made, &it->made->x);
    const nf_array y = first_series(it->made, &it->made->y);
    double distance;
    return succeeded(&it->base, "dtw",
                     nf_dtw(it->base.on->context, &x, &y, &it->made->shape.measure, &distance)) &&
           same(&it->base, "dtw", 0, 0, distance, it->made->distances[0]);
}

static bool check_align(const dtw_trial *it) {
    const dtw_case *made = it->made;
    const nf_array x = first_series(made, &made->x), y = first_series(made, &made->y);
    int64_t *expected = allocate(2 * (x.shape[0] + y.shape[0]), sizeof *expected);
    const int64_t steps = expected_path(made, 0, 0, expected);
    nf_result *result;
    bool ok = succeeded(&it->base, "align",
                        nf_align(it->base.on->context, &x, &y, &made->shape.measure, &result));
    const nf_array *path = nf_result_array(result, "path");
    ok = ok &&
         same(&it->base, "align's distance", 0, 0,
              *(double *)nf_result_array(result, "distance")->data, made->distances[0]) &&
         same(&it->base, "count of steps", 0, 0, (double)path->shape[0], (double)steps);
    for (int64_t at = 0; ok && at < 2 * steps; at++)
        ok = same(&it->base, "path", at / 2, at % 2, (double)((int64_t *)path->data)[at],
                  (double)expected[at]);
    nf_result_free(result);
    free(expected);
    return ok;
}

/* Room for the scratch of a few series but, in a large case, not for all of the data. */
static int64_t small_memory_limit(const dtw_case *made) {
    const dtw_shape *shape = &made->shape;
    const int64_t longest = nf_max(shape->x.longest, shape->y.longest);
    return 60000 + 2000 * longest * (shape->channels + 1) + 1600 * shape->x.count;
}

static void run_trial(dtw_trial *it) {
    const dtw_case *made = it->made;
    nf_context *context = it->base.on->context;
    context->plan_for_large_job |= made->shape.gpu_only;
    it->x = dtw_lay_out(it->base.run, made, &made->x, random_place(&it->base));
    it->y = dtw_lay_out(it->base.run, made, &made->y, random_place(&it->base));

    context->memory_limit = one_in(it->base.run, 3) ? small_memory_limit(made) : 0;
    count_check(&it->base, check_distances(it));
    if (made->y.count > made->self) count_check(&it->base, check_neighbors(it));
    if (!made->self || !made->measure.open_ends) count_check(&it->base, check_pairs(it));
    if (one_in(it->base.run, 4)) {
        /* A limit that may be too low must give the right answer or a memory error. */
        context->memory_limit = random_between(it->base.run, 1000, 80000);
        it->base.may_run_short = true;
        const bool ok = made->y.count > made->self && one_in(it->base.run, 2) ? check_neighbors(it)
                                                                              : check_distances(it);
        if (context->failure != NF_ERROR_MEMORY) count_check(&it->base, ok);
        it->base.may_run_short = false;
    }
    context->memory_limit = 0;
    const bool is_distance = made->measure.metric != NF_METRIC_DOT;
    if (made->self && is_distance && !made->measure.open_ends)
        count_check(&it->base, check_sample(it));
    count_check(&it->base, check_pair(it));
    if (it->base.on->device == NF_CPU && is_distance &&
        (made->measure.metric == NF_METRIC_DTW || made->measure.channels == 1) &&
        side_length(&made->x, 0) * side_length(&made->y, 0) < 1 << 24)
        count_check(&it->base, check_align(it));
    buffer_close(&it->y.memory);
    buffer_close(&it->x.memory);
}

void check_dtw_shape(checker *run, dtw_shape shape) {
    if (shape.gpu_only && !run->gpu_memory) return;
    if (run->cases++ % run->shards != run->shard) return;
    const dtw_case made = dtw_case_make(run, shape);
    for (backend *on = run->backends; on < run->backends + run->backend_count; on++) {
        if (shape.gpu_only && on->device != NF_CUDA) continue;
        dtw_trial it = {.base = trial_open(run, on, print_case), .made = &made};
        on->context->plan_for_large_job |= shape.as_large_job;
        run_trial(&it);
        trial_close(&it.base);
    }
    dtw_case_free(&made);
}
