/* Farthest-point sampling: the backend ops behind nf_sample. The CPU and the CUDA module each fill
 * this table.
 *
 * A round applies one pick: it measures the live candidates against it, and drops those under the
 * threshold. A candidate's score is its distance from that pick under the chain rule, and from its
 * nearest pick under max-min. Once every pick is applied, the live candidate with the highest score
 * is the next; ties go to the lowest index, which in a ragged set is not the lowest position. A
 * pick is never a candidate. */
#ifndef NF_JOBS_SAMPLE_OPS_H
#define NF_JOBS_SAMPLE_OPS_H

#include "core/cuda_module.h"
#include "engines/pairs/measure.h"
#include "jobs/sample/clouds.h"

NF_BEGIN_C

typedef struct nf_selection {
    nf_pair_measure measure;
    nf_series_set set;
    bool chain;
    double threshold; /* compared with distances as doubles; 0 drops nothing */
    int64_t limit;    /* the most picks */

    /* On the host, with room for `limit`. The starting picks are there from the beginning. */
    int64_t *picks; /* positions in the set */
    double *scores; /* those that won them */
    int64_t picked;

    int64_t live; /* candidates not known to be dropped; 0 once no further pick is possible */
    void *state;  /* the backend's own */
} nf_selection;

enum { NF_LONGEST_FUSED = 45 * 32 };

/* Whether the GPU can run many rounds in one launch (cuda/fused.cu). */
static inline bool nf_sample_can_fuse(const nf_pair_measure *measure, int64_t shortest,
                                      int64_t longest) {
    return measure->metric == NF_METRIC_DTW && measure->dtype == NF_FLOAT32 &&
           measure->channels == 1 && measure->penalty == 0 && measure->radius == NF_NO_RADIUS &&
           shortest == longest && longest <= NF_LONGEST_FUSED;
}

typedef struct nf_sample_ops {
    /* Allocates the state, in the call's scope. */
    nf_status (*begin)(nf_context *context, nf_selection *selection);

    /* Runs one round or more, never past the limit, and updates the picks and `live`. It polls
     * for a cancel, and leaves the counting of progress to the driver. */
    nf_status (*advance)(nf_context *context, nf_selection *selection);

    /* Whole selections in place of those two, where nf_takes_buckets. */
    nf_status (*pick_in_clouds)(nf_context *context, const nf_clouds *clouds);
} nf_sample_ops;

extern const nf_sample_ops nf_sample_cpu_ops;

static inline const nf_sample_ops *nf_sample_ops_of(const nf_context *context) {
    return context->device == NF_CUDA ? context->cuda->sample : &nf_sample_cpu_ops;
}

NF_END_C

#endif
