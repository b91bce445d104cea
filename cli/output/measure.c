#include "output/measure.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "flags/options.h"
#include "output/digits.h"
#include "output/terminal.h"

void tell_measure(const nf_measure *measure) {
    static const char *const normalizations[] = {[NF_NORMALIZE_NONE] = "not normalised",
                                                 [NF_NORMALIZE_Z] = "z-normalised",
                                                 [NF_NORMALIZE_MEAN] = "means removed"};
    const bool warps = measure->metric == NF_METRIC_DTW;
    const bool absolute = measure->cost == NF_COST_ABSOLUTE,
               penalized = warps && measure->penalty > 0;
    char band[48] = ", no band";
    if (measure->radius != NF_NO_RADIUS)
        (void)snprintf(band, sizeof band, ", radius %" PRId64, measure->radius);
    if (measure->metric > NF_METRIC_EUCLIDEAN) {
        char parameters[200] = "";
        for (const nf_option *row = NULL; (row = nf_next_parameter(measure->metric, row));)
            (void)snprintf(parameters + strlen(parameters), sizeof parameters - strlen(parameters),
                           ", %s=%s", row->name,
                           shortest_text(nf_option_get(row, measure).real, NF_FLOAT64).text);
        tell("measure: %s%s%s, %s", nf_metric_name(measure->metric), parameters, band,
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
         warps ? band : "", penalized ? ", penalty " : "",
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
