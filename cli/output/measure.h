/* The line of the summary that names the measure. */
#ifndef CLI_OUTPUT_MEASURE_H
#define CLI_OUTPUT_MEASURE_H

#include "plot/text.h"

void tell_measure(const nf_measure *measure);

/* Of a metric beyond DTW and the Euclidean, with its parameters. */
phrase rule_name(const nf_measure *measure);

static inline bool has_band(const nf_measure *measure) {
    return measure->radius != NF_NO_RADIUS && measure->metric != NF_METRIC_EUCLIDEAN;
}

/* What a search with these options measures. */
nf_measure measure_of_search(const nf_search_options *options);

/* The same for a matrix profile. */
nf_measure measure_of_windows(int32_t normalize);

#endif
