/* The options of a measure, for every job that takes one. */
#include "core/options.h"

#include <string.h>

#include "engines/pairs/measure.h"

static const char *const METRICS[] = {"dtw", "euclidean", "msm",  "cosine", "dot",      "twe",
                                      "erp", "lcss",      "wdtw", "adtw",   "soft-dtw", NULL};

#define NF_OPTIONS_TYPE nf_measure
#define PARAMETER_WITHIN(least, most, text, metric)                                                \
    NF_NUMBER("", least, most, text), .choices = ((const char *const[]){metric, NULL})
static const nf_option ROWS[] = {
    {NF_OPTION(metric), .kind = NF_OPTION_CHOICE, .choices = METRICS,
     .help = "euclidean, cosine (1 - cos) and dot (minus the inner product) do not warp, and "
             "need equal lengths. The others' parameters, by default: msm:c=1, "
             "twe:nu=0.001,lmbda=1, erp:g=0, lcss:epsilon=1, wdtw:g=0.05, adtw:warp_penalty=1, "
             "soft-dtw:gamma=1"},
    {NF_OPTION(cost), NF_CHOICE("squared", "absolute", "euclidean", "cosine"),
     .help = "the cost of a pair of samples; the first two are summed over channels, and the "
             "others take the channels as a vector"},
    {NF_OPTION(root), NF_SWITCH, .help = "with squared cost, take the square root",
     .off = {"no_root", "leave the sum as it is"}},
    NF_RADIUS_ROWS(
        "warp by at most R samples, beyond the difference in length; or by a share of the "
        "longer length, such as 7%"),
    {NF_OPTION(itakura), NF_NUMBER("S", 1, 1e9, "from 1 to 1e9"),
     .help = "warp within Itakura's parallelogram, whose greatest slope is S"},
    {NF_OPTION(step), NF_CHOICE("symmetric1", "symmetric2", "asymmetric"),
     .help = "symmetric2 counts a diagonal step twice; asymmetric counts each sample of the "
             "first series once, and may skip one of the second"},
    {NF_OPTION(penalty), NF_NONNEGATIVE("P"), .help = "added for each step off the diagonal"},
    {NF_OPTION(normalize), NF_CHOICE("none", "z"),
     .help = "z: each series and channel to mean 0 and deviation 1"},
    {NF_OPTION(derivative), NF_SWITCH,
     .help = "compare the series' slopes, which the first and last sample lack"},
    {NF_OPTION(open_ends), NF_SWITCH,
     .help =
         "match all of the first series with any stretch of the second; not with a window or z"},
    {NF_OPTION(c), NF_PARAMETER_OF("msm")},
    {NF_OPTION(nu), NF_PARAMETER_OF("twe")},
    {NF_OPTION(lmbda), NF_PARAMETER_OF("twe")},
    {NF_OPTION_AS("g", gap), PARAMETER_WITHIN(-DBL_MAX, DBL_MAX, "finite", "erp")},
    {NF_OPTION(epsilon), NF_PARAMETER_OF("lcss")},
    {NF_OPTION_AS("g", steepness), NF_PARAMETER_OF("wdtw")},
    {NF_OPTION(warp_penalty), NF_PARAMETER_OF("adtw")},
    {NF_OPTION(gamma), PARAMETER_WITHIN(1e-20, 1e20, "from 1e-20 to 1e20", "soft-dtw")},
    {NF_OPTION(reserved), NF_RESERVED},
};

static bool has_radius(const nf_measure *options) {
    return options->radius != NF_NO_RADIUS || options->radius_percent >= 0;
}

static const char *foreign_to_vectors(const nf_measure *options) {
    if (options->itakura > 0) return "itakura";
    if (options->cost > NF_COST_ABSOLUTE) return "cost";
    if (options->metric == NF_METRIC_EUCLIDEAN) return NULL;
    if (has_radius(options)) return "radius";
    if (options->cost != NF_COST_SQUARED) return "cost";
    if (options->derivative) return "derivative";
    return options->normalize ? "normalize" : NULL;
}

/* An option that is set, but that the metric refuses; or NULL. */
static const char *foreign_option(const nf_measure *options) {
    const int32_t metric = options->metric;
    if (metric == NF_METRIC_DTW) return NULL;
    if (options->step != NF_STEP_SYMMETRIC1) return "step";
    if (metric == NF_METRIC_EUCLIDEAN) return foreign_to_vectors(options);
    if (options->open_ends && metric != NF_METRIC_ADTW) return "open_ends";
    if (options->penalty != 0) return "penalty";
    if (nf_metric_takes_vectors(metric)) return foreign_to_vectors(options);
    if (metric == NF_METRIC_ADTW || options->cost == NF_COST_SQUARED) return NULL;
    return metric == NF_METRIC_MSM && options->cost == NF_COST_ABSOLUTE ? NULL : "cost";
}

static nf_status check_window_and_steps(nf_context *context, const nf_measure *options) {
    if (options->radius != NF_NO_RADIUS && options->radius_percent >= 0)
        return nf_fail(context, NF_ERROR_VALUE, "{radius} is given both in samples and as a share");
    if (options->itakura > 0 && has_radius(options))
        return nf_fail(context, NF_ERROR_VALUE, "{itakura} cannot be combined with {radius}");
    if (options->open_ends && has_radius(options))
        return nf_fail(context, NF_ERROR_VALUE, "{open_ends} cannot be combined with {radius}");
    if (options->open_ends && options->itakura > 0)
        return nf_fail(context, NF_ERROR_VALUE, "{open_ends} cannot be combined with {itakura}");
    if (options->step != NF_STEP_SYMMETRIC1 && options->penalty != 0)
        return nf_fail(context, NF_ERROR_VALUE, "`penalty` needs `step=\"symmetric1\"`");
    if (options->step == NF_STEP_SYMMETRIC2 && options->open_ends)
        return nf_fail(context, NF_ERROR_VALUE,
                       "`open_ends` cannot be combined with `step=\"symmetric2\"`, which would "
                       "favour short stretches; use `step=\"asymmetric\"`");
    return NF_OK;
}

static nf_status check(nf_context *context, const void *given) {
    const nf_measure *options = given;
    if (foreign_option(options))
        return nf_fail(context, NF_ERROR_VALUE, "`%s` does not apply to the metric %s",
                       foreign_option(options), METRICS[options->metric]);
    NF_TRY(check_window_and_steps(context, options));
    if (options->open_ends && options->normalize)
        return nf_fail(context, NF_ERROR_VALUE,
                       "`open_ends` cannot be combined with `normalize`, which would scale the "
                       "whole series and not the stretch that matches; use search with "
                       "`metric=\"dtw\"`, which normalises each window");
    return NF_OK;
}

const nf_option_table nf_measure_table = {NF_TABLE("measure", NF_MEASURE_INIT, reserved, ROWS),
                                          .check = check};

nf_status nf_require_symmetry(nf_context *context, const nf_measure *given, const char *user) {
    nf_measure measure;
    NF_TRY(nf_read_options(context, &nf_measure_table, given, &measure));
    if (measure.step == NF_STEP_ASYMMETRIC)
        return nf_fail(context, NF_ERROR_VALUE,
                       "%s cannot take `step=\"asymmetric\"`, which is not symmetric", user);
    if (!measure.open_ends) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "%s cannot take {open_ends}, which is not symmetric",
                   user);
}

nf_status nf_require_distance(nf_context *context, const nf_measure *given, const char *user) {
    nf_measure measure;
    NF_TRY(nf_read_options(context, &nf_measure_table, given, &measure));
    if (measure.metric == NF_METRIC_SOFT_DTW)
        return nf_fail(context, NF_ERROR_VALUE,
                       "%s cannot take `metric=\"soft-dtw\"`, which has no one path, can be "
                       "negative, and is not 0 from a series to itself; use `metric=\"dtw\"`",
                       user);
    if (measure.metric != NF_METRIC_DOT) return NF_OK;
    return nf_fail(
        context, NF_ERROR_VALUE,
        "%s cannot take `metric=\"dot\"`, which is not a distance; use `metric=\"cosine\"`", user);
}

const char *nf_metric_name(int32_t metric) {
    return METRICS[metric];
}

const nf_option *nf_next_parameter(int32_t metric, const nf_option *known) {
    for (const nf_option *row = known ? known + 1 : ROWS; row < ROWS + nf_measure_table.count;
         row++)
        for (int at = 0; row->kind == NF_OPTION_REAL && row->choices && row->choices[at]; at++)
            if (strcmp(row->choices[at], nf_metric_name(metric)) == 0) return row;
    return NULL;
}
