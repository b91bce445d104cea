/* Runs the DTW jobs on one case, and compares. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/memory.h"
#include "dtw_case.h"

/* One case on one back end. */
typedef struct trial {
    checker *run;
    const dtw_case *made;
    backend *on;
    laid_out x, y;
} trial;

static NF_PRINTF(2) bool fail(const trial *it, const char *format, ...) {
    enum { MOST_SHOWN = 20 };
    if (it->on->failed >= MOST_SHOWN) return false;
    const nf_context *context = it->on->context;
    printf("FAIL %s (%d threads, memory limit %" PRId64 ", full GPU %d): ", it->on->name,
           context->wanted_threads, context->memory_limit, context->plan_for_full_gpu);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
    dtw_case_print(it->made);
    return false;
}

static bool succeeded(const trial *it, const char *job, nf_status status) {
    return status == NF_OK || fail(it, "%s: %s", job, nf_context_error(it->on->context));
}

static bool same(const trial *it, const char *what, int64_t i, int64_t j, double got,
                 double expected) {
    return (got == expected && !signbit(got)) ||
           fail(it, "%s (%" PRId64 ", %" PRId64 ") is %.17g, not %.17g", what, i, j, got, expected);
}

static bool intact(const trial *it, const char *what, const buffer *memory) {
    return buffer_fetch(it->run, memory) || fail(it, "%s: a guard zone was written", what);
}

static nf_device random_place(const trial *it) {
    return it->on->device == NF_CUDA && one_in(it->run, 2) ? NF_CUDA : NF_CPU;
}

static buffer open_output(const trial *it, nf_array *view) {
    const int64_t count = view->shape[0] * (view->ndim > 1 ? view->shape[1] : 1);
    const buffer memory =
        buffer_open(it->run, random_place(it), count * (int64_t)nf_dtype_size(view->dtype));
    view->data = memory.data;
    view->device = (int32_t)memory.device;
    return memory;
}

static const nf_collection *given_y(const trial *it) {
    return it->made->self ? NULL : &it->y.collection;
}

static bool check_distances(const trial *it) {
    const dtw_case *made = it->made;
    const nf_dtype dtype = made->shape.dtype;
    const int64_t n = made->x.count, m = made->y.count;
    nf_distances_options options = NF_DISTANCES_OPTIONS_INIT;
    options.measure = &made->shape.measure;
    options.condensed = made->self && !made->measure.open_ends && one_in(it->run, 3);
    nf_array view = options.condensed ? nf_array_1d(NULL, dtype, n * (n - 1) / 2)
                                      : nf_array_2d(NULL, dtype, n, m);
    const buffer out = open_output(it, &view);
    bool ok =
        succeeded(it, "distances",
                  nf_distances(it->on->context, &it->x.collection, given_y(it), &options, &view)) &&
        intact(it, "distances", &out);
    for (int64_t i = 0, at = 0; ok && i < n; i++)
        for (int64_t j = options.condensed ? i + 1 : 0; ok && j < m; j++)
            ok = same(it, options.condensed ? "condensed distance" : "distance", i, j,
                      nf_get_real(out.host, dtype, at++), made->distances[i * m + j]);
    buffer_close(&out);
    return ok;
}

static bool check_neighbors(const trial *it) {
    const dtw_case *made = it->made;
    const int64_t n = made->x.count, most = made->y.count - made->self;
    const int64_t k = random_between(it->run, 1, nf_min(most, one_in(it->run, 5) ? 100 : 3));
    const nf_neighbors_options options = {sizeof options, &made->shape.measure, k};
    nf_array index_view = nf_array_2d(NULL, NF_INT64, n, k);
    nf_array distance_view = nf_array_2d(NULL, made->shape.dtype, n, k);
    const buffer indices = open_output(it, &index_view);
    const buffer distances = open_output(it, &distance_view);
    bool ok = succeeded(it, "neighbors",
                        nf_neighbors(it->on->context, &it->x.collection, given_y(it), &options,
                                     &index_view, &distance_view)) &&
              intact(it, "neighbors", &indices) && intact(it, "neighbors", &distances);
    int64_t *expected = allocate(k, sizeof *expected);
    for (int64_t i = 0; ok && i < n; i++) {
        expected_neighbors(made, i, k, expected);
        for (int64_t rank = 0; ok && rank < k; rank++)
            ok = same(it, "neighbour", i, rank, (double)((int64_t *)indices.host)[i * k + rank],
                      (double)expected[rank]) &&
                 same(it, "neighbour's distance", i, rank,
                      nf_get_real(distances.host, made->shape.dtype, i * k + rank),
                      made->distances[i * made->y.count + expected[rank]]);
    }
    free(expected);
    buffer_close(&distances);
    buffer_close(&indices);
    return ok;
}

static bool check_sample(const trial *it) {
    const dtw_case *made = it->made;
    const int64_t n = made->x.count;
    int64_t start[3];
    nf_sample_options options = NF_SAMPLE_OPTIONS_INIT;
    options.measure = &made->shape.measure;
    options.rule = one_in(it->run, 2) ? NF_RULE_CHAIN : NF_RULE_MAXMIN;
    options.start = start;
    options.start_count = random_between(it->run, 1, nf_min(n, NF_COUNT_OF(start)));
    start[0] = random_between(it->run, 0, n - 1);
    for (int64_t at = 1; at < options.start_count; at++) start[at] = (start[at - 1] + n - 1) % n;
    /* A distance that occurs puts candidates exactly on the threshold. */
    options.has_threshold = !one_in(it->run, 3);
    options.threshold = INFINITY;
    for (int draws = one_in(it->run, 2) ? 3 : 20; draws > 0; draws--)
        options.threshold =
            fmin(options.threshold, made->distances[random_between(it->run, 0, n * n - 1)]);
    if (!options.has_threshold || one_in(it->run, 3))
        options.count = random_between(it->run, options.start_count, n);

    int64_t *picks = allocate(n, sizeof *picks);
    double *scores = allocate(n, sizeof *scores);
    const int64_t count = expected_picks(made, &options, picks, scores);
    nf_result *result;
    bool ok =
        succeeded(it, "sample", nf_sample(it->on->context, &it->x.collection, &options, &result));
    const nf_array *indices = nf_result_array(result, "indices");
    const nf_array *distances = nf_result_array(result, "distances");
    ok = ok && same(it, "count of picks by rule", options.rule, 0, (double)indices->shape[0],
                    (double)count);
    for (int64_t at = 0; ok && at < count; at++)
        ok = same(it, "pick by rule", options.rule, at, (double)((int64_t *)indices->data)[at],
                  (double)picks[at]) &&
             same(it, "score by rule", options.rule, at,
                  nf_get_real(distances->data, made->shape.dtype, at), scores[at]);
    nf_result_free(result);
    free(scores);
    free(picks);
    return ok;
}

static nf_array first_series(const dtw_case *made, const side *of) {
    return nf_array_2d(of->values, made->shape.dtype, side_length(of, 0), made->shape.channels);
}

static bool check_pair(const trial *it) {
    const nf_array x = first_series(it->made, &it->made->x);
    const nf_array y = first_series(it->made, &it->made->y);
    double distance;
    return succeeded(it, "dtw",
                     nf_dtw(it->on->context, &x, &y, &it->made->shape.measure, &distance)) &&
           same(it, "dtw", 0, 0, distance, it->made->distances[0]);
}

static bool check_align(const trial *it) {
    const dtw_case *made = it->made;
    const nf_array x = first_series(made, &made->x), y = first_series(made, &made->y);
    int64_t *expected = allocate(2 * (x.shape[0] + y.shape[0]), sizeof *expected);
    const int64_t steps = expected_path(made, 0, 0, expected);
    nf_result *result;
    bool ok =
        succeeded(it, "align", nf_align(it->on->context, &x, &y, &made->shape.measure, &result));
    const nf_array *path = nf_result_array(result, "path");
    ok = ok &&
         same(it, "align's distance", 0, 0, *(double *)nf_result_array(result, "distance")->data,
              made->distances[0]) &&
         same(it, "count of steps", 0, 0, (double)path->shape[0], (double)steps);
    for (int64_t at = 0; ok && at < 2 * steps; at++)
        ok = same(it, "path", at / 2, at % 2, (double)((int64_t *)path->data)[at],
                  (double)expected[at]);
    nf_result_free(result);
    free(expected);
    return ok;
}

static void count(const trial *it, bool ok) {
    it->on->passed += ok;
    it->on->failed += !ok;
}

/* Room for the scratch of a few series but, in a large case, not for all of the data. */
static int64_t small_memory_limit(const dtw_case *made) {
    const dtw_shape *shape = &made->shape;
    const int64_t longest = nf_max(shape->x.longest, shape->y.longest);
    return 60000 + 2000 * longest * (shape->channels + 1) + 1600 * shape->x.count;
}

static void run_trial(trial *it) {
    static const int threads[] = {1, 2, 3, 7};
    const dtw_case *made = it->made;
    nf_context *context = it->on->context;
    require(context, nf_context_set_threads(context, RANDOM_OF(it->run, threads)));
    context->plan_for_full_gpu = made->shape.gpu_only || one_in(it->run, 2);
    it->x = dtw_lay_out(it->run, made, &made->x, random_place(it));
    it->y = dtw_lay_out(it->run, made, &made->y, random_place(it));

    context->memory_limit = one_in(it->run, 3) ? small_memory_limit(made) : 0;
    count(it, check_distances(it));
    if (made->y.count > made->self) count(it, check_neighbors(it));
    context->memory_limit = 0;
    if (made->self && !made->measure.open_ends) count(it, check_sample(it));
    count(it, check_pair(it));
    if (it->on->device == NF_CPU && side_length(&made->x, 0) * side_length(&made->y, 0) < 1 << 24)
        count(it, check_align(it));
    buffer_close(&it->y.memory);
    buffer_close(&it->x.memory);
}

void check_dtw_shape(checker *run, dtw_shape shape) {
    if (shape.gpu_only && !run->gpu_memory) return;
    const dtw_case made = dtw_case_make(run, shape);
    for (backend *on = run->backends; on < run->backends + run->backend_count; on++) {
        if (shape.gpu_only && on->device != NF_CUDA) continue;
        const nf_scope scope = run->gpu_memory ? nf_scope_open(run->gpu_memory) : NULL;
        trial it = {.run = run, .made = &made, .on = on};
        run_trial(&it);
        if (run->gpu_memory) nf_scope_close(run->gpu_memory, scope);
    }
    dtw_case_free(&made);
}
