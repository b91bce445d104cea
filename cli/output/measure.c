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

void tell_measure(const nf_measure *measure) {
    static const char *const normalizations[] = {[NF_NORMALIZE_NONE] = "not normalised",
                                                 [NF_NORMALIZE_Z] = "z-normalised",
                                                 [NF_NORMALIZE_MEAN] = "means removed"};
    const bool warps = measure->metric == NF_METRIC_DTW;
    const bool absolute = measure->cost == NF_COST_ABSOLUTE,
               penalized = warps && measure->penalty > 0;
    const phrase band =
        has_band(measure) ? compose(", radius %" PRId64, measure->radius) : compose(", no band");
    if (measure->metric == NF_METRIC_COSINE || measure->metric == NF_METRIC_DOT) {
        tell("measure: %s",
             measure->metric == NF_METRIC_DOT ? "minus the inner product" : "cosine");
        return;
    }
    if (measure->metric > NF_METRIC_EUCLIDEAN) {
        tell("measure: %s%s, %s", rule_name(measure).text, band.text,
             normalizations[measure->normalize]);
        return;
    }
    tell("measure: %s, %s%s%s%s%s, %s",
         warps      ? "DTW"
         : absolute ? "no warping"
                    : "Euclidean",
         absolute        ? "absolute cost"
         : measure->root ? "squared cost with root"
                         : "squared cost without root",
         warps ? band.text : "", penalized ? ", penalty " : "",
         penalized ? shortest_text(measure->penalty, NF_FLOAT64).text : "",
         measure->open_ends ? ", open ends" : "", normalizations[measure->normalize]);
}

nf_measure measure_of_search(const nf_search_options *options) {
    nf_measure measure = NF_MEASURE_INIT;
    measure.metric = options->metric;
    measure.radius = options->radius;
    measure.normalize = options->normalize;
    return measure;
}

nf_measure measure_of_windows(int32_t normalize) {
    nf_search_options options = NF_SEARCH_OPTIONS_INIT;
    options.normalize = normalize;
    return measure_of_search(&options);
}
