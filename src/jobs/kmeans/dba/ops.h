/* One pass of DTW barycentre averaging (DBA): each member of a cluster is warped to its centre, and
 * each sample of the centre sums what is matched with it. The CPU and the CUDA module each fill the
 * table, and both add in the order given here, so that their bits agree. */
#ifndef NF_JOBS_KMEANS_DBA_OPS_H
#define NF_JOBS_KMEANS_DBA_OPS_H

#include "engines/pairs/measure.h"

NF_BEGIN_C

enum { NF_BATCH_MEMBERS = 16, NF_PARTIAL_SUMS = 64 };

typedef struct nf_member {
    nf_slot slot;
    double weight;
} nf_member;

/* Members of one cluster. Their sums are (length of the centre, 1 + channels) doubles: the weight
 * matched with a sample, and then the weighted differences from it. Members add to them in turn,
 * each from the end of its path. */
typedef struct nf_batch {
    int64_t first, count;
    nf_slot center;
} nf_batch;

typedef struct nf_averaging {
    const nf_pair_measure *measure;
    nf_series_set series, centers;
    const nf_member *members; /* beside the series; all that follows is on the host */
    const nf_member *host_members;
    const nf_batch *batches;
    const int64_t *first_batch; /* of each cluster, and the end of the last */
    int64_t clusters;
    double *sums; /* (clusters, nf_sums_pitch) */
} nf_averaging;

NF_INLINE int64_t nf_sums_pitch(const nf_series_set *centers) {
    return centers->longest * (1 + centers->channels);
}

/* A partial sum over a cluster's `count` batches: every NF_PARTIAL_SUMS-th, from `part` on. The
 * partial sums are then added in order. */
NF_INLINE double nf_partial_sum(const double *sums, int64_t pitch, int64_t count, int64_t part) {
    double sum = 0;
    for (int64_t batch = part; batch < count; batch += NF_PARTIAL_SUMS) sum += sums[batch * pitch];
    return sum;
}

/* A band that holds that of every pair, in the series' sample less the centre's. */
static inline nf_band nf_outer_band(const nf_averaging *job) {
    const int64_t radius = job->measure->radius;
    const nf_band band = {nf_dtw_band(radius, job->centers.longest, job->series.shortest).low,
                          nf_dtw_band(radius, job->centers.shortest, job->series.longest).high};
    return band;
}

typedef struct nf_barycenter_ops {
    /* Fills job->sums, and counts progress in pairs; or clears `done`, if the series are too long
     * for all backpointers to be held. No distance may overflow. */
    nf_status (*sum)(nf_context *context, const nf_averaging *job, bool *done);
} nf_barycenter_ops;

extern const nf_barycenter_ops nf_barycenter_cpu_ops;

/* The same sums for series of any length and size, on either device, by nf_align's method. */
nf_status nf_sum_pair_by_pair(nf_context *context, const nf_averaging *job);

NF_END_C

#endif
