/* Verifies a chunk for one query: measures each window that its lower bound cannot dismiss. */
#ifndef NF_JOBS_SEARCH_VERIFY_H
#define NF_JOBS_SEARCH_VERIFY_H

#include "engines/windows/matches.h"
#include "jobs/search/scan.h"

/* One thread reads the summaries of all pages, so a chunk with more windows than this gets larger
 * pages. Only those can use argmins. */
enum { NF_LONG_CHUNK = 1 << 25 };

typedef struct nf_verifier {
    const nf_windows_ops *ops;
    const nf_series_chunk *chunk;
    const nf_pattern *patterns; /* one for each channel */
    int64_t channels;
    float *bounds; /* multiples of `unit` */
    double unit;
    int32_t windows;
    nf_matches *matches;
    const nf_packed_argmin *argmins; /* or NULL */
    bool ends_series;                /* no window follows these, in any chunk or part */
} nf_verifier;

nf_status nf_verify(nf_context *context, const nf_verifier *job);

/* The windows' mean distances over the channels. Those beyond the cut-off may be infinity. */
nf_status nf_measure_listed(nf_context *context, const nf_verifier *job, const int32_t *windows,
                            int64_t count, double *sums);

/* The greatest bound that does not put a window beyond `distance`, or with `strictly` at it. */
float nf_greatest_bound(double distance, double unit, bool strictly);

#endif
