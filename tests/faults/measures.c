/* Scenarios for the rules, the loss, the medoids and the choice of a radius. */
#include <math.h>

#include "faults.h"

enum { SERIES = 12, LENGTH = 20, CHANNELS = 2, VALUES = SERIES * LENGTH * CHANNELS };

typedef struct inputs {
    double values[VALUES];
    int64_t offsets[SERIES + 1], classes[SERIES];
    nf_collection even, ragged;
    nf_array labels;
    nf_measure measure;
} inputs;

static void fill_inputs(inputs *given) {
    for (int64_t at = 0; at < VALUES; at++) given->values[at] = sin((double)(at * at % 1009));
    for (int64_t at = 0; at <= SERIES; at++) given->offsets[at] = 15 * at + at * at % 7;
    for (int64_t at = 0; at < SERIES; at++) given->classes[at] = at % 3;
    given->even =
        (nf_collection){.values = nf_array_3d(given->values, NF_FLOAT64, SERIES, LENGTH, CHANNELS)};
    given->ragged =
        (nf_collection){nf_array_2d(given->values, NF_FLOAT64, VALUES / CHANNELS, CHANNELS),
                        given->offsets, SERIES};
    given->labels = nf_array_1d(given->classes, NF_INT64, SERIES);
    given->measure = (nf_measure)NF_MEASURE_INIT;
}

nf_status run_measures(nf_context *context, int variant, double *digest) {
    inputs given;
    fill_inputs(&given);
    nf_measure *measure = &given.measure;
    nf_result *result;
    double reals[VALUES + SERIES];
    int64_t places[2][SERIES];
    nf_array output = nf_array_3d(reals + SERIES, NF_FLOAT64, SERIES, LENGTH, CHANNELS);
    nf_status status;
    switch (variant) {
    case MEDOIDS: {
        nf_kmedoids_options options = NF_KMEDOIDS_OPTIONS_INIT;
        options.measure = measure, options.max_k = 3;
        measure->metric = NF_METRIC_ERP, measure->derivative = 1;
        status = nf_kmedoids(context, &given.ragged, 2, &options, &result);
        return digest_result(status, &result, "labels", digest);
    }
    case SILHOUETTE: {
        const nf_silhouette_options options = {sizeof options, measure, 0, 0};
        measure->cost = NF_COST_COSINE;
        status = nf_silhouette(context, &given.ragged, &given.labels, &options, &result);
        return digest_result(status, &result, "values", digest);
    }
    case BEST_RADIUS:
        given.ragged.count = given.labels.shape[0] = 4;
        status = nf_best_radius(context, &given.ragged, &given.labels, measure, &result);
        return digest_result(status, &result, "errors", digest);
    case GIVEN_COSTS:
        output = nf_array_2d(given.values, NF_FLOAT64, VALUES / 4, 4);
        measure->step = NF_STEP_ASYMMETRIC;
        return digest_result(nf_align_costs(context, &output, measure, &result), &result, "path",
                             digest);
    case LOCATED: {
        const nf_array indices = nf_array_2d(given.classes, NF_INT64, SERIES, 1);
        const nf_array ends = nf_array_2d(places[1], NF_INT64, SERIES, 1);
        output = nf_array_2d(places[0], NF_INT64, SERIES, 1);
        measure->open_ends = 1;
        status = nf_locate(context, &given.ragged, &given.even, measure, &indices, &output, &ends);
        break;
    }
    default: {
        const nf_array losses = nf_array_1d(reals, NF_FLOAT64, SERIES);
        measure->metric = NF_METRIC_SOFT_DTW;
        status = nf_soft_dtw(context, &given.even, &given.even, measure, &losses, &output, NULL);
    }
    }
    if (status == NF_OK) *digest += digest_of(&output);
    return status;
}
