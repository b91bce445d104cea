/* The line of the summary that names the measure. */
#ifndef CLI_OUTPUT_MEASURE_H
#define CLI_OUTPUT_MEASURE_H

#include "base.h"

void tell_measure(const nf_measure *measure);

/* What a search with these options measures. */
nf_measure measure_of_search(const nf_search_options *options);

#endif
