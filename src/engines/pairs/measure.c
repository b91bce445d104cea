#include "engines/pairs/measure.h"
#include "core/options.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>

static double largest_real(nf_dtype dtype) {
    return dtype == NF_FLOAT32 ? FLT_MAX : DBL_MAX;
}

typedef struct series_name {
    char text[64];
} series_name;

static series_name name_series(const nf_source *source, int64_t index) {
    series_name name;
    if (source->is_series)
        (void)snprintf(name.text, sizeof name.text, "%s", source->name);
    else
        (void)snprintf(name.text, sizeof name.text, "series " NF_INDEX " of %s", index,
                       source->name);
    return name;
}

static nf_status require_length_of_first(nf_context *context, int32_t metric, const nf_source *x,
                                         const nf_source *source) {
    const int64_t wanted = nf_source_start(x, 1);
    for (int64_t at = 0; at < (source->offsets ? source->count : 1); at++) {
        const int64_t length = nf_source_start(source, at + 1) - nf_source_start(source, at);
        if (length != wanted)
            return nf_fail(context, NF_ERROR_VALUE,
                           "the %s metric needs equal lengths, but %s has %" PRId64
                           " samples and %s has %" PRId64,
                           nf_metric_name(metric), name_series(x, 0).text, wanted,
                           name_series(source, at).text, length);
    }
    return NF_OK;
}

/* A rule's costs are absolute, and have no root. */
static nf_status read_rule(nf_context *context, const nf_measure *options,
                           nf_pair_measure *measure) {
    measure->metric = options->metric;
    measure->absolute = true;
    measure->root = false;
    double *to = measure->parameters;
    for (const nf_option *row = NULL; (row = nf_next_parameter(options->metric, row));) {
        const double value = nf_option_get(row, options).real;
        if (value > largest_real(measure->dtype))
            return nf_fail(context, NF_ERROR_VALUE,
                           "the parameter %s is %g, which is too large for %s", row->name, value,
                           nf_dtype_name((int32_t)measure->dtype));
        *to++ = fabs(measure->dtype == NF_FLOAT32 ? (float)value : value);
    }
    return NF_OK;
}

static nf_status read_vectors(nf_context *context, int32_t metric, const nf_source *x,
                              const nf_source *y, nf_pair_measure *measure) {
    NF_TRY(require_length_of_first(context, metric, x, x));
    NF_TRY(require_length_of_first(context, metric, x, y));
    measure->radius = 0;
    measure->open_ends = false; /* the only stretch of equal length is the whole */
    if (metric != NF_METRIC_EUCLIDEAN) measure->root = false;
    if (metric == NF_METRIC_COSINE) measure->normalize = NF_UNIT_NORM;
    if (metric == NF_METRIC_DOT) measure->metric = NF_METRIC_DOT;
    return NF_OK;
}

static bool is_single(int32_t metric, const nf_source *source) {
    return (nf_metric_takes_vectors(metric) ? nf_vector_type(source->dtype) : source->dtype) ==
           NF_FLOAT32;
}

nf_status nf_pair_read_measure(nf_context *context, const nf_measure *given, const nf_source *x,
                               const nf_source *y, nf_pair_measure *measure) {
    nf_measure options;
    NF_TRY(nf_read_options(context, &nf_measure_table, given, &options));
    const nf_dtype dtype =
        is_single(options.metric, x) && is_single(options.metric, y) ? NF_FLOAT32 : NF_FLOAT64;
    if (options.penalty > largest_real(dtype))
        return nf_fail(context, NF_ERROR_VALUE, "`penalty` is %g, which is too large for %s",
                       options.penalty, nf_dtype_name((int32_t)dtype));
    if (x->channels != y->channels)
        return nf_fail(context, NF_ERROR_VALUE,
                       "the channels differ: %s has %" PRId64 " and %s has %" PRId64, x->name,
                       x->channels, y->name, y->channels);

    *measure = (nf_pair_measure){
        .dtype = dtype,
        .channels = x->channels,
        .radius = options.radius,
        .penalty = fabs(dtype == NF_FLOAT32 ? (float)options.penalty : options.penalty),
        .absolute = options.cost == NF_COST_ABSOLUTE,
        .root = options.root && options.cost == NF_COST_SQUARED,
        .open_ends = options.open_ends != 0,
        .normalize = options.normalize == NF_NORMALIZE_Z ? NF_Z_SCORES : NF_AS_GIVEN,
    };
    if (nf_metric_takes_vectors(options.metric))
        return read_vectors(context, options.metric, x, y, measure);
    if (measure->radius >= nf_min(x->longest, y->longest) - 1) measure->radius = NF_NO_RADIUS;
    return options.metric == NF_METRIC_DTW ? NF_OK : read_rule(context, &options, measure);
}

nf_status nf_pair_check_products(nf_context *context, const nf_pair_measure *measure,
                                 const nf_source *x, const nf_source *y) {
    const double terms = (double)(x->longest * x->channels);
    if (measure->metric != NF_METRIC_DOT ||
        2 * terms * (x->magnitude * y->magnitude) < largest_real(measure->dtype))
        return NF_OK;
    return nf_fail(
        context, NF_ERROR_VALUE,
        "%s has values so large that inner products may overflow %s; scale the data down%s",
        x->magnitude >= y->magnitude ? x->name : y->name, nf_dtype_name((int32_t)measure->dtype),
        measure->dtype == NF_FLOAT32 ? ", or use " NF_NAME("float64") : "");
}

bool nf_pair_may_overflow(const nf_pair_measure *measure, const nf_source *x, const nf_source *y) {
    const double steps = (double)(x->longest + y->longest);
    const double gap = measure->normalize ? 2 * sqrt(steps) : x->magnitude + y->magnitude;
    double cost = measure->absolute ? gap : gap * gap;
    for (int at = 0; at < NF_MOST_RULE_PARAMETERS; at++) cost += measure->parameters[at];
    const double step_cost = (double)measure->channels * cost + measure->penalty;
    /* A rounded sum grows by at most twice the term added. */
    return !(4 * steps * step_cost < largest_real(measure->dtype));
}

nf_status nf_pair_fail_overflow(nf_context *context, const nf_pair_measure *measure,
                                const nf_source *x, int64_t i, const nf_source *y, int64_t j) {
    return nf_fail(context, NF_ERROR_VALUE,
                   "the distance from %s to %s overflows %s; scale the data down%s",
                   name_series(x, i).text, j < 0 ? "another" : name_series(y, j).text,
                   nf_dtype_name((int32_t)measure->dtype),
                   measure->dtype == NF_FLOAT32 ? ", or use " NF_NAME("float64") : "");
}
