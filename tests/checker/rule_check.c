/* The rules in nf_distances and nf_align; nf_soft_dtw; and nf_silhouette. */
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "rule_reference.h"

typedef struct rule_trial {
    trial base;
    const dtw_case *made;
    laid_out x, y;
} rule_trial;

static void print_case(const trial *base) {
    const dtw_case *made = ((const rule_trial *)base)->made;
    const nf_measure *measure = &made->shape.measure;
    dtw_case_print(made);
    printf("    cost %d, step %d, share %g, itakura %g, derivative %d, gamma %g\n", measure->cost,
           measure->step, measure->radius_percent, measure->itakura, measure->derivative,
           measure->gamma);
}

static bool has_powers(const dtw_case *made) {
    const int32_t metric = made->shape.measure.metric;
    return metric == NF_METRIC_WDTW || metric == NF_METRIC_SOFT_DTW;
}

static double epsilon_of(const dtw_case *made) {
    return made->shape.dtype == NF_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
}

static bool is_near(const rule_trial *it, const char *what, int64_t i, int64_t j, double got,
                    double expected, double tolerance) {
    return fabs(got - expected) <= tolerance || same(&it->base, what, i, j, got, expected);
}

static bool is_right(const rule_trial *it, const char *what, int64_t i, int64_t j, double got) {
    const dtw_case *made = it->made;
    const double expected = made->distances[i * made->y.count + j];
    if (!has_powers(made)) return same(&it->base, what, i, j, got, expected);
    const nf_measure *measure = &made->shape.measure;
    const double steps = (double)(side_length(&made->x, i) + side_length(&made->y, j));
    const double size =
        fabs(expected) + (measure->metric == NF_METRIC_SOFT_DTW ? steps * measure->gamma : 0);
    return is_near(it, what, i, j, got, expected, (40 + 4 * sqrt(steps)) * epsilon_of(made) * size);
}

static bool lacks_a_path(const dtw_case *made) {
    for (int64_t at = 0; at < made->x.count * made->y.count; at++)
        if (isinf(made->distances[at])) return true;
    return false;
}

static bool check_distances(const rule_trial *it) {
    const dtw_case *made = it->made;
    const int64_t n = made->x.count, m = made->y.count;
    const nf_distances_options options = {sizeof options, &made->shape.measure, 0};
    nf_array view = nf_array_2d(NULL, made->shape.dtype, n, m);
    const buffer out = open_output(&it->base, &view);
    const nf_status status = nf_distances(it->base.on->context, &it->x.collection,
                                          made->self ? NULL : &it->y.collection, &options, &view);
    /* The matrix is whole also where a missing path fails the call. */
    bool ok = (lacks_a_path(made) ? same(&it->base, "status", 0, 0, status, NF_ERROR_VALUE)
                                  : succeeded(&it->base, "distances", status)) &&
              intact(&it->base, "distances", &out);
    for (int64_t at = 0; ok && at < n * m; at++)
        ok = is_right(it, "distance", at / m, at % m, nf_get_real(out.host, made->shape.dtype, at));
    buffer_close(&out);
    return ok;
}

static bool check_align(const rule_trial *it) {
    const dtw_case *made = it->made;
    const nf_dtype dtype = made->shape.dtype;
    const nf_array x =
        nf_array_2d(made->x.values, dtype, side_length(&made->x, 0), made->shape.channels);
    const nf_array y =
        nf_array_2d(made->y.values, dtype, side_length(&made->y, 0), made->shape.channels);
    nf_result *result;
    if (!succeeded(&it->base, "align",
                   nf_align(it->base.on->context, &x, &y, &made->shape.measure, &result)))
        return false;
    const plain_pair pair = plain_pair_of(made, 0, 0);
    int64_t *expected = allocate(2 * (pair.n + pair.m), sizeof *expected);
    const int64_t steps = has_powers(made) ? 0 : plain_path(&pair, expected);
    const nf_array *path = nf_result_array(result, "path");
    bool ok = is_right(it, "align's distance", 0, 0,
                       *(double *)nf_result_array(result, "distance")->data) &&
              (has_powers(made) ||
               same(&it->base, "count of steps", 0, 0, (double)path->shape[0], (double)steps));
    for (int64_t at = 0; ok && at < 2 * steps; at++) {
        const int64_t wanted = expected[2 * (steps - 1 - at / 2) + at % 2];
        ok = same(&it->base, "path", at / 2, at % 2, (double)((int64_t *)path->data)[at],
                  (double)wanted);
    }
    free(expected);
    plain_pair_free(&pair);
    nf_result_free(result);
    return ok;
}

static bool check_silhouette(const rule_trial *it) {
    const dtw_case *made = it->made;
    const int64_t n = made->x.count, k = random_between(it->base.run, 2, n);
    int64_t *labels = allocate(n, sizeof *labels);
    double *sums = allocate(2 * k, sizeof *sums), *sizes = sums + k;
    for (int64_t at = 0; at < n; at++)
        sizes[labels[at] = at < k ? at : random_between(it->base.run, 0, k - 1)]++;
    const nf_silhouette_options options = {sizeof options, &made->shape.measure, 0, 0};
    const nf_array view = nf_array_1d(labels, NF_INT64, n);
    nf_result *result;
    bool ok =
        succeeded(&it->base, "silhouette",
                  nf_silhouette(it->base.on->context, &it->x.collection, &view, &options, &result));
    for (int64_t i = 0; ok && i < n; i++) {
        memset(sums, 0, (size_t)k * sizeof *sums);
        for (int64_t j = 0; j < n; j++) sums[labels[j]] += made->distances[i * n + j];
        double apart = INFINITY;
        for (int64_t other = 0; other < k; other++)
            if (other != labels[i]) apart = fmin(apart, sums[other] / sizes[other]);
        const double within =
            sizes[labels[i]] > 1 ? sums[labels[i]] / (sizes[labels[i]] - 1) : apart;
        ok = is_near(it, "silhouette", i, 0, ((double *)nf_result_array(result, "values")->data)[i],
                     within == apart ? 0 : (apart - within) / fmax(apart, within), 1e-12);
    }
    nf_result_free(result);
    free(sums);
    free(labels);
    return ok;
}

static bool is_gradient_right(const rule_trial *it, const buffer *found, int64_t pair,
                              const double *expected, int64_t count) {
    double largest = 1;
    for (int64_t at = 0; at < count; at++) largest = fmax(largest, fabs(expected[at]));
    /* A share errs by the rounding of the sums over gamma. */
    const double sums = fabs(it->made->distances[pair * (it->made->y.count + 1)]);
    const double tolerance =
        (1000 + 30 * sums / it->made->shape.measure.gamma) * epsilon_of(it->made) * largest;
    bool ok = true;
    for (int64_t at = 0; ok && at < count; at++)
        ok = is_near(it, "gradient", pair, at,
                     nf_get_real(found->host, it->made->shape.dtype, pair * count + at),
                     expected[at], tolerance);
    return ok;
}

static bool check_loss(const rule_trial *it) {
    const dtw_case *made = it->made;
    const nf_dtype dtype = made->shape.dtype;
    const int64_t count = made->x.count, channels = made->shape.channels;
    const side *const sides[] = {&made->x, &made->y};
    nf_collection batches[2];
    nf_array losses = nf_array_1d(NULL, dtype, count), gradients[2];
    const buffer out = open_output(&it->base, &losses);
    buffer found[2];
    bool wanted[2];
    for (int at = 0; at < 2; at++) {
        const int64_t length = side_length(sides[at], 0);
        batches[at] = (nf_collection){
            .values = nf_array_3d(sides[at]->values, dtype, count, length, channels)};
        nf_array flat = nf_array_1d(NULL, dtype, count * length * channels);
        found[at] = open_output(&it->base, &flat);
        gradients[at] = nf_array_3d(flat.data, dtype, count, length, channels);
        gradients[at].device = flat.device;
        wanted[at] = !one_in(it->base.run, 4);
    }
    bool ok = succeeded(&it->base, "soft_dtw",
                        nf_soft_dtw(it->base.on->context, &batches[0], &batches[1],
                                    &made->shape.measure, &losses, wanted[0] ? &gradients[0] : NULL,
                                    wanted[1] ? &gradients[1] : NULL)) &&
              intact(&it->base, "losses", &out) && intact(&it->base, "gradient", &found[0]) &&
              intact(&it->base, "gradient", &found[1]);
    for (int64_t at = 0; ok && at < count; at++) {
        const plain_pair pair = plain_pair_of(made, at, at);
        double *expected = allocate((pair.n + pair.m) * channels, sizeof *expected);
        plain_gradients(&pair, expected, expected + pair.n * channels);
        ok = is_right(it, "loss", at, at, nf_get_real(out.host, dtype, at)) &&
             (!wanted[0] || is_gradient_right(it, &found[0], at, expected, pair.n * channels)) &&
             (!wanted[1] || is_gradient_right(it, &found[1], at, expected + pair.n * channels,
                                              pair.m * channels));
        free(expected);
        plain_pair_free(&pair);
    }
    buffer_close(&found[1]);
    buffer_close(&found[0]);
    buffer_close(&out);
    return ok;
}

static void run_trial(rule_trial *it) {
    const dtw_case *made = it->made;
    const nf_measure *measure = &made->shape.measure;
    it->x = dtw_lay_out(it->base.run, made, &made->x, random_place(&it->base));
    it->y = dtw_lay_out(it->base.run, made, &made->y, random_place(&it->base));
    const int64_t longest = nf_max(made->shape.x.longest, made->shape.y.longest);
    it->base.on->context->memory_limit =
        one_in(it->base.run, 4) ? 100000 + 2000 * longest * (made->shape.channels + 1) : 0;
    count_check(&it->base, check_distances(it));
    it->base.on->context->memory_limit = 0;
    if (it->base.on->device == NF_CPU && measure->metric != NF_METRIC_SOFT_DTW &&
        isfinite(made->distances[0]))
        count_check(&it->base, check_align(it));
    if (made->self && made->x.count > 1 && !has_powers(made) && !measure->open_ends &&
        measure->itakura == 0 && measure->step != NF_STEP_ASYMMETRIC)
        count_check(&it->base, check_silhouette(it));
    buffer_close(&it->y.memory);
    buffer_close(&it->x.memory);
}

static void check_shape(checker *run, dtw_shape shape, bool is_loss) {
    dtw_case made = dtw_case_of_values(run, shape);
    const int64_t m = made.y.count;
    made.distances = allocate(made.x.count * m, sizeof *made.distances);
    for (int64_t at = 0; at < made.x.count * m; at += is_loss ? m + 1 : 1) {
        const plain_pair pair = plain_pair_of(&made, at / m, at % m);
        made.distances[at] = pair.distance;
        plain_pair_free(&pair);
    }
    for (backend *on = run->backends; on < run->backends + run->backend_count; on++) {
        rule_trial it = {.base = trial_open(run, on, print_case), .made = &made};
        on->context->memory_limit = 0;
        if (is_loss)
            count_check(&it.base, check_loss(&it));
        else
            run_trial(&it);
        trial_close(&it.base);
    }
    dtw_case_free(&made);
}

static nf_measure random_measure(checker *run, int64_t length) {
    static const int32_t metrics[] = {NF_METRIC_DTW,  NF_METRIC_DTW,     NF_METRIC_DTW,
                                      NF_METRIC_TWE,  NF_METRIC_ERP,     NF_METRIC_LCSS,
                                      NF_METRIC_WDTW, NF_METRIC_SOFT_DTW};
    static const double sizes[] = {0, 0.1, 1, 3}, gammas[] = {0.01, 1, 30},
                        slopes[] = {1, 1.37, 2, 5};
    nf_measure measure = NF_MEASURE_INIT;
    measure.metric = RANDOM_OF(run, metrics);
    measure.nu = RANDOM_OF(run, sizes) / 10;
    measure.lmbda = measure.epsilon = RANDOM_OF(run, sizes);
    measure.gap = RANDOM_OF(run, sizes) - 1;
    measure.steepness = RANDOM_OF(run, sizes) * 3 / (double)length;
    measure.gamma = RANDOM_OF(run, gammas);
    measure.derivative = one_in(run, 6);
    measure.normalize = one_in(run, 6);
    const int64_t window = random_between(run, 0, 5);
    if (window == 0) measure.radius = random_between(run, 0, one_in(run, 2) ? 5 : length);
    if (window == 1) measure.radius_percent = (double)random_between(run, 1, 40);
    if (window == 2) measure.itakura = RANDOM_OF(run, slopes);
    if (measure.metric != NF_METRIC_DTW) return measure;
    measure.root = one_in(run, 2);
    measure.step = (int32_t)random_between(run, NF_STEP_SYMMETRIC1, NF_STEP_ASYMMETRIC);
    measure.cost = (int32_t)random_between(run, NF_COST_SQUARED, NF_COST_EUCLIDEAN);
    measure.open_ends =
        window > 2 && !measure.normalize && measure.step != NF_STEP_SYMMETRIC2 && one_in(run, 2);
    if (measure.step != NF_STEP_SYMMETRIC1) return measure;
    /* Otherwise DTW's own kernels would serve, which sum channels and break ties in their way. */
    if (window != 1 && window != 2) measure.cost = NF_COST_EUCLIDEAN;
    measure.penalty = one_in(run, 2) ? 0.25 : 0;
    return measure;
}

static dtw_shape random_shape(checker *run, int64_t count, int64_t length) {
    static const int64_t channels[] = {2, 3, 5, 17};
    dtw_shape shape = {
        .channels = one_in(run, 3) ? RANDOM_OF(run, channels) : 1,
        .dtype = one_in(run, 2) ? NF_FLOAT32 : NF_FLOAT64,
        .measure = random_measure(run, length),
        .data = (data_kind)random_between(run, WALKS, COPIES),
    };
    const int64_t least = shape.measure.derivative ? 3 : 1;
    const int64_t shared = random_between(run, least, length);
    for (int at = 0; at < 2; at++) {
        const int64_t longest = one_in(run, 3) ? random_between(run, least, length) : shared;
        *(at ? &shape.y : &shape.x) =
            (side_shape){random_between(run, 1, count),
                         one_in(run, 3) ? random_between(run, least, longest) : longest, longest};
    }
    return shape;
}

void check_rules(checker *run) {
    static const struct {
        int cases;
        int64_t count, length;
    } families[] = {{1500, 4, 12},  {500, 24, 30}, {20, 150, 6},
                    {120, 12, 100}, {160, 2, 400}, {24, 1, 1500}};
    const int divisor = run->quick ? 10 : 1;
    for (size_t at = 0; at < NF_COUNT_OF(families); at++)
        for (int repeat = 0; repeat < families[at].cases / divisor; repeat++) {
            dtw_shape shape = random_shape(run, families[at].count, families[at].length);
            if (families[at].length >= 100) shape.channels = nf_min(shape.channels, 3);
            if (one_in(run, 3)) shape.y.count = 0;
            check_shape(run, shape, false);
        }
    for (int repeat = 0; repeat < 240 / divisor; repeat++) {
        const int64_t length = repeat % 12 == 0 ? 1400 : repeat % 3 == 0 ? 300 : 40;
        dtw_shape shape = random_shape(run, length > 40 ? 2 : 9, length);
        shape.measure = (nf_measure)NF_MEASURE_INIT;
        shape.measure.metric = NF_METRIC_SOFT_DTW;
        shape.measure.gamma = one_in(run, 2) ? 0.3 : 20;
        if (one_in(run, 2))
            shape.measure.radius = random_between(run, 0, one_in(run, 2) ? 3 : length / 4);
        if (length == 40 && one_in(run, 8)) shape.channels = 70;
        if (length > 300) shape.channels = nf_min(shape.channels, 2);
        shape.x.shortest = shape.x.longest, shape.y.shortest = shape.y.longest;
        shape.y.count = shape.x.count;
        check_shape(run, shape, true);
    }
}
