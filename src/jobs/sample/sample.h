/* What nf_sample_many takes from nf_sample. */
#ifndef NF_JOBS_SAMPLE_SAMPLE_H
#define NF_JOBS_SAMPLE_SAMPLE_H

#include "jobs/sample/ops.h"

/* Checks them, and fills in the default start and rule. The threshold is then 0 or more. */
nf_status nf_read_sample_options(nf_context *context, const nf_sample_options *given,
                                 nf_sample_options *options);

/* `holder` and `items` name the `count` candidates in the error, as in "X has series". */
nf_status nf_check_start(nf_context *context, const nf_sample_options *options, int64_t count,
                         const char *holder, const char *items);

/* The sizes and the rule of a selection in `count` clouds that are like `points`. */
nf_clouds nf_clouds_like(const nf_source *points, int64_t count, const nf_pair_measure *measure,
                         const nf_sample_options *options);

/* For rounds over all candidates. */
nf_job_size nf_estimate_rounds(nf_context *context, const nf_source *x,
                               const nf_pair_measure *measure, const nf_sample_options *options);

/* Selects on the device that computes. The picks are then indices, and the scores are distances. */
nf_status nf_select(nf_context *context, nf_source *x, const nf_pair_measure *measure,
                    const nf_sample_options *options, nf_selection *selection);

/* The whole of the rule pack. `x` is X, and `dtype` the working type. */
nf_status nf_pack(nf_context *context, const nf_collection *X, const nf_source *x, nf_dtype dtype,
                  const nf_sample_options *options, nf_result *result);

#endif
