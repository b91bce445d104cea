#include "output/measure.h"

#include <inttypes.h>

#include "flags/options.h"
#include "output/digits.h"
#include "output/terminal.h"

phrase rule_name(const nf_measure *measure) {
    phrase name = compose("%s", nf_metric_name(measure->metric));
    for (const nf_option *row = NULL; (row = nf_next_parameter(measure->metric, row));)
        name = compose("%s, %s=%s", name.text, row->name,
                       shortest_text(nf_option_get(row, measure).real, NF_FLOAT64).text);
    return name;
}

const char *cost_name(const nf_measure *measure) {
    static const char *const names[] = {[NF_COST_SQUARED] = "squared cost",
                                        [NF_COST_ABSOLUTE] = "absolute cost",
                                        [NF_COST_EUCLIDEAN] = "Euclidean cost",
                                        [NF_COST_COSINE] = "cosine cost"};
    return names[measure->cost];
}

static phrase window_name(const nf_measure *measure) {
    if (measure->itakura > 0)
        return compose(", Itakura slope %s", shortest_text(measure->itakura, NF_FLOAT64).text);
    if (!has_band(measure)) return compose("%s", "");
    if (measure->radius != NF_NO_RADIUS) return compose(", radius %" PRId64, measure->radius);
    return compose(", radius %s%%", shortest_text(measure->radius_percent, NF_FLOAT64).text);
}

phrase warping_options(const nf_measure *measure) {
    static const char *const steps[] = {[NF_STEP_SYMMETRIC1] = "",
                                        [NF_STEP_SYMMETRIC2] = ", step symmetric2",
                                        [NF_STEP_ASYMMETRIC] = ", step asymmetric"};
    if (measure->metric == NF_METRIC_EUCLIDEAN) /* it accepts the others, and ignores them */
        return compose("%s", measure->derivative ? ", derivative" : "");
    const bool penalized = measure->metric == NF_METRIC_DTW && measure->penalty > 0;
    return compose("%s%s%s%s%s%s", window_name(measure).text, steps[measure->step],
                   penalized ? ", penalty " : "",
                   penalized ? shortest_text(measure->penalty, NF_FLOAT64).text : "",
                   measure->open_ends ? ", open ends" : "",
                   measure->derivative ? ", derivative" : "");
}

static phrase metric_and_cost(const nf_measure *measure) {
    const bool is_squared = measure->cost == NF_COST_SQUARED;
    if (measure->metric == NF_METRIC_ADTW && !is_squared)
        return compose("%s, %s", rule_name(measure).text, cost_name(measure));
    if (measure->metric > NF_METRIC_EUCLIDEAN) return rule_name(measure);
    return compose("%s, %s%s",
                   measure->metric == NF_METRIC_DTW ? "DTW"
                   : is_squared                     ? "Euclidean"
                                                    : "no warping",
                   cost_name(measure),
                   !is_squared     ? ""
                   : measure->root ? " with root"
                                   : " without root");
}

void tell_measure(const nf_measure *measure) {
    static const char *const normalizations[] = {[NF_NORMALIZE_NONE] = "not normalised",
                                                 [NF_NORMALIZE_Z] = "z-normalised",
                                                 [NF_NORMALIZE_MEAN] = "means removed"};
    if (measure->metric == NF_METRIC_COSINE || measure->metric == NF_METRIC_DOT) {
        tell("measure: %s",
             measure->metric == NF_METRIC_DOT ? "minus the inner product" : "cosine");
        return;
    }
    const bool warps = measure->metric != NF_METRIC_EUCLIDEAN;
    const bool is_free = warps && !*window_name(measure).text;
    if (!warps && measure->open_ends)
        tell_warning("--open-ends has no effect: --metric euclidean compares whole series; "
                     "nearfar search finds a stretch");
    tell("measure: %s%s%s, %s", metric_and_cost(measure).text, is_free ? ", no band" : "",
         warping_options(measure).text, normalizations[measure->normalize]);
}

nf_measure measure_of_search(const nf_search_options *options) {
    nf_measure measure = NF_MEASURE_INIT;
    measure.metric = options->metric;
    measure.radius = options->radius;
    measure.radius_percent = options->radius_percent;
    measure.normalize = options->normalize;
    return measure;
}

nf_measure measure_of_windows(int32_t normalize) {
    nf_search_options options = NF_SEARCH_OPTIONS_INIT;
    options.normalize = normalize;
    return measure_of_search(&options);
}
