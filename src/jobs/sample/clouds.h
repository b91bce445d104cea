/* Farthest-point sampling in clouds of points in few dimensions, with bucket pruning.
 *
 * Points that lie close together share a bucket, which keeps its box and its highest score. A pick
 * lowers no score in a bucket whose box is at least that far away. The distance to a box takes the
 * steps of that to a point, and rounding keeps order, so skipping the bucket is exact. */
#ifndef NF_JOBS_SAMPLE_CLOUDS_H
#define NF_JOBS_SAMPLE_CLOUDS_H

#include "core/device.h"
#include "data/pairs.h"

NF_BEGIN_C

/* A selection in each cloud, as ops.h defines it. */
typedef struct nf_clouds {
    const nf_pair_measure *measure; /* L1 or L2 */
    const void *points;             /* (total, width) reals, on the device that computes */
    const int64_t *offsets;         /* on the host; from 0, with the total last */
    int64_t count, width, longest, total;

    bool chain;
    double threshold;
    int64_t limit;
    const int64_t *start; /* on the host; the same in each cloud */
    int64_t start_count;

    /* (count, limit), on the device that computes. Places beyond a cloud's picks are not written.
     */
    int64_t *picks;
    void *scores;
} nf_clouds;

enum { NF_WIDEST_GPU_CLOUD = 7, NF_LONGEST_GPU_CLOUD = 1 << 26 };
enum { NF_WIDEST_IN_REGISTERS = 3, NF_LONGEST_IN_REGISTERS = 8192 };

/* Whether a GPU holds each cloud in a block's registers, and needs no buckets. */
static inline bool nf_fits_registers(const nf_clouds *clouds) {
    return clouds->measure->dtype == NF_FLOAT32 && clouds->width <= NF_WIDEST_IN_REGISTERS &&
           clouds->longest <= NF_LONGEST_IN_REGISTERS;
}

/* These four read only the sizes and the rule. */
nf_gpu_work nf_buckets_gpu_work(const nf_clouds *clouds, int multiprocessors);
double nf_buckets_core_seconds(const nf_clouds *clouds);

/* Replaces the parts of an estimate for rounds, on the devices where buckets pay. */
void nf_estimate_buckets(nf_context *context, const nf_clouds *clouds, nf_job_size *size);

/* Whether they are faster than rounds on the device that computes, and fit there. */
bool nf_takes_buckets(nf_context *context, const nf_clouds *clouds);

/* Fills the outputs, with -1 and NaN where a cloud has no further pick. Progress counts places. */
nf_status nf_pick_in_clouds(nf_context *context, const nf_clouds *clouds);

NF_END_C

#endif
