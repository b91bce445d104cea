/* Single series of a collection, and how far apart the picks of a selection lie. */
#ifndef CLI_PICKS_H
#define CLI_PICKS_H

#include "session.h"

/* Where series `index` starts among the samples, and its length. */
int64_t series_start(const nf_collection *series, int64_t index);
int64_t series_length(const nf_collection *series, int64_t index);

/* A series as (length, channels), and one of a collection likewise. */
nf_array with_channels(nf_array series);
nf_array series_view(const nf_collection *series, int64_t index);

/* The least distance between two of the first input's series `picks`; infinity if there is one. */
double least_distance(session *job, const nf_array *picks);

#endif
