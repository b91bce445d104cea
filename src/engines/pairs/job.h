/* What the jobs over pairs of series share: checking, choosing a device, and cutting into blocks.
 */
#ifndef NF_ENGINES_PAIRS_JOB_H
#define NF_ENGINES_PAIRS_JOB_H

#include "engines/pairs/ops.h"

typedef struct nf_dtw_job {
    nf_source x, y;
    nf_dtw_measure measure;
    bool self;            /* no Y was given, so y is x */
    bool mirrored;        /* measure each unordered pair once */
    int64_t k;            /* of a search for neighbours; otherwise 0 */
    bool has_tree;        /* that search would take one on the CPU */
    double largest_known; /* of the distances that its lists already hold */
    const nf_dtw_ops *ops;
} nf_dtw_job;

/* These check shapes and the measure. `Y` may be NULL. */
nf_status nf_dtw_job_of_collections(nf_context *context, const nf_collection *X,
                                    const nf_collection *Y, const nf_measure *measure,
                                    nf_dtw_job *job);
nf_status nf_dtw_job_of_pair(nf_context *context, const nf_array *x, const nf_array *y,
                             const nf_measure *measure, nf_dtw_job *job);

/* The table of the device that computes. */
const nf_dtw_ops *nf_dtw_ops_of(const nf_context *context);

/* Chooses the device, checks the values, and scales tiny ones up (underflow.h). The outputs may be
 * NULL. */
nf_status nf_dtw_job_start(nf_context *context, nf_dtw_job *job, const nf_array *output,
                           const nf_array *second_output);

typedef nf_status (*nf_dtw_visit)(nf_context *context, const nf_dtw_block *block, void *state);

/* Visits blocks that cover every pair once, and reports progress. With `measured`, they are small
 * and come with their distances; without, they are as large as memory allows. */
nf_status nf_dtw_job_run(nf_context *context, const nf_dtw_job *job, bool measured,
                         nf_dtw_visit visit, void *state);

#endif
