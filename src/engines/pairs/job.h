/* What the jobs over pairs of series share: checking, choosing a device, and cutting into blocks.
 */
#ifndef NF_ENGINES_PAIRS_JOB_H
#define NF_ENGINES_PAIRS_JOB_H

#include "engines/pairs/ops.h"

typedef struct nf_pair_job {
    nf_source x, y;
    nf_pair_measure measure;
    bool self;            /* no Y was given, so y is x */
    bool mirrored;        /* measure each unordered pair once */
    int64_t k;            /* of a search for neighbours; otherwise 0 */
    bool has_tree;        /* that search would take one on the CPU */
    double largest_known; /* of the distances that its lists already hold */
    bool skips_checks;    /* of the values, as the search will notice any that need them */
    const nf_pair_ops *ops;
} nf_pair_job;

/* These check shapes and the measure. `Y` may be NULL. */
nf_status nf_pair_job_of_collections(nf_context *context, const nf_collection *X,
                                     const nf_collection *Y, const nf_measure *measure,
                                     nf_pair_job *job);
nf_status nf_pair_job_of_series(nf_context *context, const nf_array *x, const nf_array *y,
                                const nf_measure *measure, nf_pair_job *job);

/* The table of the device that computes. */
const nf_pair_ops *nf_pair_ops_of(const nf_context *context);

/* Chooses the device, checks the values, and scales tiny ones up (underflow.h). The outputs may be
 * NULL. */
nf_status nf_pair_job_start(nf_context *context, nf_pair_job *job, const nf_array *output,
                            const nf_array *second_output);

/* The same for a job that runs on the CPU whatever the device. */
nf_status nf_pair_job_start_on_cpu(nf_context *context, nf_pair_job *job);

/* Checks that there is an int64 on the host for each of `count` series. */
nf_status nf_check_labels(nf_context *context, const nf_array *labels, int64_t count);

/* The most that a block should hold, given nf_dtw_work_per_pair. */
int64_t nf_pairs_per_block(const nf_context *context, const nf_pair_measure *measure, double work);

typedef nf_status (*nf_pair_visit)(nf_context *context, const nf_pair_block *block, void *state);

/* Visits blocks that cover every pair once, and reports progress. With `measured`, they are small
 * and come with their distances; without, they are as large as memory allows. */
nf_status nf_pair_job_run(nf_context *context, const nf_pair_job *job, bool measured,
                          nf_pair_visit visit, void *state);

/* Measures a block of any size in pieces, and visits each. */
nf_status nf_visit_measured(nf_context *context, const nf_pair_block *all, nf_pair_visit visit,
                            void *state);

/* The same, to offer its pairs to the lists. */
nf_status nf_offer_measured(nf_context *context, const nf_pair_block *all,
                            const nf_topk_lists *nearest);

#endif
