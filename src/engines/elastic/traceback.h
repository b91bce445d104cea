/* The warping path of one pair, as nf_align finds it. */
#ifndef NF_ENGINES_ELASTIC_TRACEBACK_H
#define NF_ENGINES_ELASTIC_TRACEBACK_H

#include "engines/elastic/cpu/kernels.h"

typedef struct nf_dtw_path {
    int64_t (*steps)[2]; /* in the current scope */
    int64_t count;
    double sum; /* without the root; if it is infinite, the steps mean nothing */
} nf_dtw_path;

/* For series on the host, as a set holds them. It counts about one pair of progress. */
nf_status nf_dtw_trace(nf_context *context, const nf_pair_measure *measure, nf_span x, nf_span y,
                       nf_dtw_path *found);

#endif
