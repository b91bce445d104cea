/* sample and sample_many on clouds of points, against the plain loop. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "dtw_case.h"
#include "dtw_reference.h"

enum { MOST_STARTS = 4 };

typedef struct cloud_case {
    dtw_case made; /* a series is a cloud, and its channels are the dimensions */
    nf_sample_options options;
    int64_t start[MOST_STARTS];
    int64_t *picks; /* (clouds, count), and -1 where there is none */
    double *scores;
} cloud_case;

typedef struct cloud_trial {
    trial base;
    const cloud_case *wanted;
} cloud_trial;

static void print_case(const trial *base) {
    const cloud_case *wanted = ((const cloud_trial *)base)->wanted;
    dtw_case_print(&wanted->made);
    printf("    count %" PRId64 ", threshold %g, rule %d, %" PRId64 " starting picks\n",
           wanted->options.count, wanted->options.threshold, wanted->options.rule,
           wanted->options.start_count);
}

static double distance_in(const dtw_case *made, int64_t cloud, int64_t i, int64_t j) {
    const char *points = side_series(made, &made->x, made->x.values, cloud);
    const int64_t size = made->shape.channels * (int64_t)nf_real_size(made->shape.dtype);
    double row[2];
    return nf_dtw_reference(&made->measure, points + i * size, 1, points + j * size, 1, row);
}

typedef struct one_cloud {
    const dtw_case *made;
    int64_t cloud;
} one_cloud;

static double between_points(const void *of, int64_t i, int64_t j) {
    const one_cloud *own = of;
    return distance_in(own->made, own->cloud, i, j);
}

static void make_case(checker *run, dtw_shape shape, int64_t most_picks, cloud_case *wanted) {
    wanted->made = dtw_case_of_values(run, shape);
    const dtw_case *made = &wanted->made;
    nf_sample_options *options = &wanted->options;
    *options = (nf_sample_options)NF_SAMPLE_OPTIONS_INIT;
    options->measure = &made->shape.measure;
    options->rule = one_in(run, 4) ? NF_RULE_CHAIN : NF_RULE_MAXMIN;
    options->start = wanted->start;
    const int64_t fewest = shape.x.shortest;
    options->start_count = random_between(run, 1, nf_min(fewest, MOST_STARTS));
    wanted->start[0] = random_between(run, 0, fewest - 1);
    for (int64_t at = 1; at < options->start_count; at++)
        wanted->start[at] = (wanted->start[at - 1] + fewest - 1) % fewest;
    options->count = options->start_count + random_between(run, 0, most_picks);
    /* A distance that occurs puts candidates exactly on the threshold. */
    options->has_threshold = one_in(run, 2);
    options->threshold = INFINITY;
    for (int draws = one_in(run, 2) ? 10 : 300; draws > 0; draws--)
        options->threshold =
            fmin(options->threshold,
                 distance_in(made, 0, wanted->start[0], random_between(run, 0, fewest - 1)));

    wanted->picks = allocate(made->x.count * options->count, sizeof *wanted->picks);
    wanted->scores = allocate(made->x.count * options->count, sizeof *wanted->scores);
    for (int64_t cloud = 0; cloud < made->x.count; cloud++) {
        int64_t *picks = wanted->picks + cloud * options->count;
        int64_t picked =
            plain_picks(side_length(&made->x, cloud), between_points, &(one_cloud){made, cloud},
                        options, picks, wanted->scores + cloud * options->count);
        for (; picked < options->count; picked++) picks[picked] = -1;
    }
}

static bool same_row(const cloud_trial *it, int64_t cloud, const int64_t *picks, const void *scores,
                     int64_t count) {
    const cloud_case *wanted = it->wanted;
    bool ok = true;
    for (int64_t at = 0; ok && at < wanted->options.count; at++) {
        const int64_t place = cloud * wanted->options.count + at;
        const double score = at < count ? nf_get_real(scores, wanted->made.shape.dtype, at) : NAN;
        ok = same(&it->base, "pick plus 1", cloud, at, at < count ? (double)picks[at] + 1 : 0,
                  (double)wanted->picks[place] + 1) &&
             (wanted->picks[place] < 0
                  ? isnan(score) || fail(&it->base, "a score without a pick is %g", score)
                  : same(&it->base, "score", cloud, at, score, wanted->scores[place]));
    }
    return ok;
}

static bool check_batch(const cloud_trial *it) {
    const dtw_case *made = &it->wanted->made;
    const int64_t count = it->wanted->options.count;
    laid_out clouds = dtw_lay_out(it->base.run, made, &made->x, random_place(&it->base));
    nf_array *values = &clouds.collection.values;
    if (made->shape.channels == 1) values->shape[values->ndim++] = 1;
    nf_array index_view = nf_array_2d(NULL, NF_INT64, made->x.count, count);
    nf_array score_view = nf_array_2d(NULL, made->shape.dtype, made->x.count, count);
    const buffer indices = open_output(&it->base, &index_view);
    const buffer scores = open_output(&it->base, &score_view);
    bool ok = succeeded(&it->base, "sample_many",
                        nf_sample_many(it->base.on->context, &clouds.collection,
                                       &it->wanted->options, &index_view, &score_view)) &&
              intact(&it->base, "sample_many", &indices) &&
              intact(&it->base, "sample_many", &scores);
    for (int64_t cloud = 0; ok && cloud < made->x.count; cloud++)
        ok = same_row(it, cloud, (int64_t *)indices.host + cloud * count,
                      (char *)scores.host + cloud * score_view.strides[0], count);
    buffer_close(&scores);
    buffer_close(&indices);
    buffer_close(&clouds.memory);
    return ok;
}

static bool check_first(const cloud_trial *it) {
    const dtw_case *made = &it->wanted->made;
    const nf_collection points = {.values =
                                      nf_array_2d(made->x.values, made->shape.dtype,
                                                  side_length(&made->x, 0), made->shape.channels)};
    nf_result *result;
    const bool ok =
        succeeded(&it->base, "sample",
                  nf_sample(it->base.on->context, &points, &it->wanted->options, &result)) &&
        same_row(it, 0, nf_result_array(result, "indices")->data,
                 nf_result_array(result, "distances")->data,
                 nf_result_array(result, "indices")->shape[0]);
    nf_result_free(result);
    return ok;
}

static void check_shape(checker *run, int64_t most_clouds, int64_t most_points,
                        int64_t most_picks) {
    static const int64_t widths[] = {1, 2, 2, 3, 3, 3, 3, 4, 6, 7, 8, 9};
    const int64_t longest = random_between(run, 1, most_points);
    dtw_shape shape = {
        .x = {random_between(run, 1, most_clouds),
              one_in(run, 2) ? longest : random_between(run, 1, longest), longest},
        .channels = RANDOM_OF(run, widths),
        .dtype = one_in(run, 3) ? NF_FLOAT64 : NF_FLOAT32,
        .measure = NF_MEASURE_INIT,
        .data = (data_kind)random_between(run, 0, DATA_KINDS - 1),
    };
    shape.measure.metric = NF_METRIC_EUCLIDEAN;
    shape.measure.cost = one_in(run, 3) ? NF_COST_ABSOLUTE : NF_COST_SQUARED;
    shape.measure.root = !one_in(run, 4);
    cloud_case wanted;
    make_case(run, shape, most_picks, &wanted);
    for (backend *on = run->backends; on < run->backends + run->backend_count; on++) {
        const cloud_trial it = {trial_open(run, on, print_case), &wanted};
        count_check(&it.base, check_batch(&it));
        count_check(&it.base, check_first(&it));
        trial_close(&it.base);
    }
    free(wanted.scores);
    free(wanted.picks);
    dtw_case_free(&wanted.made);
}

void check_clouds(checker *run) {
    static const struct {
        int cases;
        int64_t clouds, points, picks;
    } families[] = {
        {160, 6, 40, 50},    /* a node or two; more picks than points */
        {8, 300, 60, 20},    /* more clouds than a GPU has multiprocessors */
        {96, 3, 700, 400},   /* round the size that a GPU sorts */
        {32, 2, 9000, 150},  /* several levels, and several warps */
        {8, 1, 160000, 100}, /* several rows in a GPU's bucket */
    };
    for (size_t at = 0; at < NF_COUNT_OF(families); at++)
        for (int repeat = 0; repeat < families[at].cases / (run->quick ? 8 : 1); repeat++)
            check_shape(run, families[at].clouds, families[at].points, families[at].picks);
}
