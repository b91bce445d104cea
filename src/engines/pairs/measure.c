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

static double rounded(const nf_pair_measure *measure, double value) {
    /* Adding 0 drops the sign of -0, which would not order as the other sums do. */
    return (measure->dtype == NF_FLOAT32 ? (float)value : value) + 0.0;
}

static nf_status read_parameters(nf_context *context, const nf_measure *options,
                                 nf_pair_measure *measure) {
    double *to = measure->parameters;
    for (const nf_option *row = NULL; (row = nf_next_parameter(options->metric, row));) {
        const double value = nf_option_get(row, options).real;
        if (fabs(value) > largest_real(measure->dtype) / 2)
            return nf_fail(context, NF_ERROR_VALUE,
                           "the parameter %s is %g, which is too large for %s", row->name, value,
                           nf_dtype_name((int32_t)measure->dtype));
        *to++ = rounded(measure, value);
    }
    return NF_OK;
}

static nf_status check_rule_length(nf_context *context, const nf_pair_measure *measure,
                                   int64_t longest) {
    enum { LONGEST_COUNTED = 1 << 23, FLOAT32_WEIGHTS = 100, FLOAT64_WEIGHTS = 1000 };
    const bool single = measure->dtype == NF_FLOAT32;
    if (single && longest > LONGEST_COUNTED &&
        nf_has_trait(measure, NF_HAS_WEIGHTS | NF_COUNTS_DOWN))
        return nf_fail(
            context, NF_ERROR_VALUE,
            "in float32, the metric %s takes series of up to %d samples; use " NF_NAME("float64"),
            nf_metric_name(measure->metric), LONGEST_COUNTED);
    const double most =
        2 * (single ? FLOAT32_WEIGHTS : FLOAT64_WEIGHTS) / NF_LOG2_E / (double)longest;
    if (measure->metric != NF_METRIC_WDTW || measure->parameters[0] <= most) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "the parameter g is %g, so wdtw's weights underflow %s for series of %" PRId64
                   " samples; keep it below %.2g",
                   measure->parameters[0], nf_dtype_name((int32_t)measure->dtype), longest,
                   0.95 * most);
}

/* A rule has a cost of its own, and no root. */
static nf_status read_rule(nf_context *context, const nf_measure *options, int64_t longest,
                           nf_pair_measure *measure) {
    measure->metric = options->metric;
    const bool squared = nf_has_trait(measure, NF_SQUARED);
    measure->euclidean = !squared && measure->channels > 1 && !nf_has_trait(measure, NF_BY_CHANNEL);
    measure->absolute = !squared && !measure->euclidean;
    measure->root = false;
    NF_TRY(read_parameters(context, options, measure));
    if (options->metric == NF_METRIC_SOFT_DTW) {
        measure->parameters[0] = rounded(measure, options->gamma / NF_LOG2_E);
        measure->parameters[1] = rounded(measure, NF_LOG2_E / options->gamma);
    }
    return check_rule_length(context, measure, longest);
}

static nf_status read_dtw(nf_context *context, const nf_measure *options,
                          nf_pair_measure *measure) {
    if (options->metric == NF_METRIC_ADTW) {
        NF_TRY(read_parameters(context, options, measure));
        measure->penalty = measure->parameters[0];
        measure->parameters[0] = 0;
        measure->root = false;
    }
    if (options->cost == NF_COST_COSINE) measure->normalize |= NF_UNIT_FRAMES;
    if (options->cost == NF_COST_EUCLIDEAN)
        *(measure->channels > 1 ? &measure->euclidean : &measure->absolute) = true;
    /* A rule sums the channels in another order. So that a pair's bits do not depend on the lengths
     * of other series, a share then always takes the rule. */
    const bool has_share =
        measure->channels > 1 ? options->radius_percent > 0 : measure->radius_percent > 0;
    if (options->step != NF_STEP_SYMMETRIC1 || measure->euclidean || measure->itakura > 0 ||
        has_share)
        nf_pair_take_steps(measure, options->step);
    return NF_OK;
}

static bool is_symmetric_parallelogram(double slope, int64_t length) {
    const nf_parallelogram shape = nf_parallelogram_of(slope, length, length);
    for (int64_t j = 0; j < length; j++) {
        const nf_row_range rows = nf_parallelogram_rows(&shape, j);
        if (nf_parallelogram_rows(&shape, rows.first).last < j ||
            nf_parallelogram_rows(&shape, rows.last).first > j)
            return false;
    }
    return true;
}

static void read_window(const nf_measure *options, const nf_source *x, const nf_source *y,
                        nf_pair_measure *measure) {
    const int64_t lost = nf_samples_lost(measure->normalize);
    const int64_t longest = nf_max(x->longest, y->longest) - lost;
    if (options->radius_percent >= 0) {
        const int64_t least_longer = nf_max(x->shortest, y->shortest) - lost;
        measure->radius = nf_radius_of_percent(options->radius_percent, longest);
        if (nf_radius_of_percent(options->radius_percent, least_longer) < measure->radius) {
            measure->radius_percent = options->radius_percent;
            return;
        }
    }
    if (measure->radius >= nf_min(x->longest, y->longest) - lost - 1)
        measure->radius = NF_NO_RADIUS;
    measure->itakura = options->itakura;
    if (options->itakura > 0 && (nf_min(x->shortest, y->shortest) - lost < longest ||
                                 !is_symmetric_parallelogram(options->itakura, longest)))
        measure->directed = true;
}

static nf_status require_slopes(nf_context *context, const nf_source *source) {
    enum { LEAST = 3 };
    for (int64_t at = 0; source->shortest < LEAST; at++) {
        const int64_t length = nf_source_start(source, at + 1) - nf_source_start(source, at);
        if (length < LEAST)
            return nf_fail(context, NF_ERROR_VALUE,
                           "{derivative} needs %d samples or more, but %s has %" PRId64, LEAST,
                           name_series(source, at).text, length);
    }
    return NF_OK;
}

static nf_status read_vectors(nf_context *context, int32_t metric, const nf_source *x,
                              const nf_source *y, nf_pair_measure *measure) {
    NF_TRY(require_length_of_first(context, metric, x, x));
    NF_TRY(require_length_of_first(context, metric, x, y));
    measure->radius = 0;
    measure->open_ends = measure->directed =
        false; /* the only stretch of equal length is the whole */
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
        .directed = options.open_ends || options.step == NF_STEP_ASYMMETRIC,
        .normalize = options.normalize == NF_NORMALIZE_Z ? NF_Z_SCORES : NF_AS_GIVEN,
    };
    if (options.derivative) {
        NF_TRY(require_slopes(context, x));
        NF_TRY(require_slopes(context, y));
        measure->normalize |= NF_SLOPES;
    }
    if (nf_metric_takes_vectors(options.metric))
        return read_vectors(context, options.metric, x, y, measure);
    read_window(&options, x, y, measure);
    if (x == y) NF_TRY(nf_pair_require_symmetry(context, measure));
    if (options.metric == NF_METRIC_DTW || options.metric == NF_METRIC_ADTW)
        return read_dtw(context, &options, measure);
    return read_rule(context, &options, nf_max(x->longest, y->longest), measure);
}

nf_status nf_pair_require_symmetry(nf_context *context, const nf_pair_measure *measure) {
    if (!measure->directed) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "this job needs a symmetric measure, and {itakura} is that only for equal "
                   "lengths and round slopes, such as 1.5 or 2; use {radius}");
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

bool nf_pair_may_exceed(const nf_pair_measure *measure, const nf_source *x, const nf_source *y) {
    const double steps = (double)(x->longest + y->longest);
    const double parameters = fabs(measure->parameters[0]) + fabs(measure->parameters[1]);
    double gap = measure->normalize & NF_RESCALINGS ? 2 * sqrt(steps) : x->magnitude + y->magnitude;
    if (nf_has_trait(measure, NF_HAS_TERMS)) gap = 2 * gap + parameters;
    if (measure->normalize & NF_SLOPES) gap *= 1.5;
    const double cost = (measure->absolute ? gap : gap * gap) +
                        parameters * (nf_has_trait(measure, NF_HAS_WEIGHTS) ? 2 * steps : 1);
    const double step_cost = (double)measure->channels * cost + measure->penalty;
    /* A rounded sum grows by at most twice the term added. */
    return !(4 * steps * step_cost < largest_real(measure->dtype));
}

static bool may_lack_path(const nf_pair_measure *measure) {
    return measure->itakura > 0 || (nf_has_trait(measure, NF_SKIPS) && !measure->open_ends);
}

bool nf_pair_may_overflow(const nf_pair_measure *measure, const nf_source *x, const nf_source *y) {
    return may_lack_path(measure) || nf_pair_may_exceed(measure, x, y);
}

nf_status nf_pair_fail_overflow(nf_context *context, const nf_pair_measure *measure,
                                const nf_source *x, int64_t i, const nf_source *y, int64_t j) {
    if (may_lack_path(measure) && !nf_pair_may_exceed(measure, x, y))
        return nf_fail(
            context, NF_ERROR_VALUE, "no path from %s to %s fits %s", name_series(x, i).text,
            j < 0 ? "another" : name_series(y, j).text,
            measure->itakura > 0
                ? "the parallelogram; raise " NF_NAME("itakura")
                : "the asymmetric " NF_NAME("step") ", which needs the second series "
                                                    "to be less than twice as long as the first");
    return nf_fail(context, NF_ERROR_VALUE,
                   "the distance from %s to %s overflows %s; scale the data down%s",
                   name_series(x, i).text, j < 0 ? "another" : name_series(y, j).text,
                   nf_dtype_name((int32_t)measure->dtype),
                   measure->dtype == NF_FLOAT32 ? ", or use " NF_NAME("float64") : "");
}
