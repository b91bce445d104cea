/* The line of the summary that names the measure. */
#ifndef CLI_OUTPUT_MEASURE_H
#define CLI_OUTPUT_MEASURE_H

#include "plot/text.h"

void tell_measure(const nf_measure *measure);

/* Of a metric beyond DTW and the Euclidean, with its parameters. */
phrase rule_name(const nf_measure *measure);

/* Such as "cosine cost". */
const char *cost_name(const nf_measure *measure);

static inline bool has_band(const nf_measure *measure) {
    return (measure->radius != NF_NO_RADIUS || measure->radius_percent >= 0) &&
           measure->metric != NF_METRIC_EUCLIDEAN;
}

/* The window, the steps, the penalty, open ends and the derivative, as far as they are set. Each
 * starts with a comma. */
phrase warping_options(const nf_measure *measure);

/* What a search with these options measures. */
nf_measure measure_of_search(const nf_search_options *options);

/* The same for a matrix profile. */
nf_measure measure_of_windows(int32_t normalize);

#endif
