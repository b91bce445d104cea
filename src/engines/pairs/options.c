/* The options of a measure, for every job that takes one. */
#include "core/options.h"

#include <string.h>

#include "engines/pairs/measure.h"

static const char *const METRICS[] = {"dtw", "euclidean", "msm", "cosine", "dot", NULL};

#define NF_OPTIONS_TYPE nf_measure
static const nf_option ROWS[] = {
    {NF_OPTION(metric), .kind = NF_OPTION_CHOICE, .choices = METRICS,
     .help = "euclidean, cosine (1 - cos) and dot (minus the inner product) do not warp, and "
             "need equal lengths; msm is move-split-merge, and msm:c=0.5 changes its c from 1"},
    {NF_OPTION(cost), NF_CHOICE("squared", "absolute"),
     .help = "the cost of a pair of samples, summed over channels"},
    {NF_OPTION(root), NF_SWITCH, .help = "with squared cost, take the square root",
     .off = {"no_root", "leave the sum as it is"}},
    {NF_OPTION(radius), NF_WHOLE("R", 0),
     .help = "warp by at most R samples, beyond the difference in length"},
    {NF_OPTION(penalty), NF_NONNEGATIVE("P"), .help = "added for each step off the diagonal"},
    {NF_OPTION(normalize), NF_CHOICE("none", "z"),
     .help = "z: each series and channel to mean 0 and deviation 1"},
    {NF_OPTION(open_ends), NF_SWITCH,
     .help =
         "match all of the first series with any stretch of the second; not with a radius or z"},
    {NF_OPTION(c), NF_PARAMETER_OF("msm")},
    {NF_OPTION(reserved), NF_RESERVED},
};

/* An option that is set, but that the metric refuses; or NULL. */
static const char *foreign_option(const nf_measure *options) {
    if (options->metric == NF_METRIC_DTW || options->metric == NF_METRIC_EUCLIDEAN) return NULL;
    if (options->open_ends) return "open_ends";
    if (options->penalty != 0) return "penalty";
    if (!nf_metric_takes_vectors(options->metric)) return NULL;
    if (options->radius != NF_NO_RADIUS) return "radius";
    if (options->cost != NF_COST_SQUARED) return "cost";
    return options->normalize ? "normalize" : NULL;
}

static nf_status check(nf_context *context, const void *given) {
    const nf_measure *options = given;
    if (foreign_option(options))
        return nf_fail(context, NF_ERROR_VALUE, "`%s` does not apply to the metric %s",
                       foreign_option(options), METRICS[options->metric]);
    if (options->open_ends && options->radius != NF_NO_RADIUS)
        return nf_fail(context, NF_ERROR_VALUE, "{open_ends} cannot be combined with {radius}");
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
    if (!measure.open_ends) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "%s cannot take {open_ends}, which is not symmetric",
                   user);
}

nf_status nf_require_distance(nf_context *context, const nf_measure *given, const char *user) {
    nf_measure measure;
    NF_TRY(nf_read_options(context, &nf_measure_table, given, &measure));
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
