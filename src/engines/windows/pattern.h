/* One channel of a query, prepared for the filter and for measuring. */
#ifndef NF_ENGINES_WINDOWS_PATTERN_H
#define NF_ENGINES_WINDOWS_PATTERN_H

#include "core/context.h"
#include "engines/windows/reference.h"
#include "nearfar/search.h"

NF_BEGIN_C

enum { NF_MOST_FRAMES = 32 };

/* Its arrays lie on the device that computes. */
typedef struct nf_pattern {
    nf_probe probe;

    /* Estimates are multiples of this: the distance to a constant window, unless that is 0.
     * Constant windows then get exactly 1, and any number of them can be dismissed as ties. */
    double unit;
    double origin, mean; /* the query's mean is their sum */
    double size;         /* the norm of the centred query, in units */
    const double *shape; /* the centred query with norm 1, or zeros */

    bool dtw;
    int64_t radius;
    const double *lows, *highs; /* the envelope of probe.values, for LB_Keogh */
    /* PAA of the envelope and the values: their means over frames of `frame_length` samples, in
     * units and from the query's mean. */
    const double *paa_lows, *paa_highs, *paa_means;
    int frames, frame_length;
} nf_pattern;

/* Of the options, it reads normalize, metric and radius. Returns the doubles that the pattern's
 * arrays take, in whole cache lines. */
int64_t nf_pattern_plan(int64_t length, const nf_search_options *options, nf_pattern *pattern);

/* `query` is on the host, and has a sample every `stride` values. The arrays are written to `made`,
 * and the pattern points into `kept`, where the caller copies them. */
void nf_pattern_fill(const double *query, int64_t stride, double *made, double *kept,
                     nf_pattern *pattern);

NF_END_C

#endif
