/* Lists of nearest neighbours, for the jobs that build on nf_neighbors. */
#ifndef NF_DTW_NEIGHBORS_H
#define NF_DTW_NEIGHBORS_H

#include "dtw/job.h"

/* `count` lists of k free places on the device that computes, in the current scope. */
nf_status nf_dtw_nearest_open(nf_context *context, nf_dtype dtype, int64_t count, int64_t k,
                              nf_dtw_nearest *nearest);

/* Copies them to the host. */
nf_status nf_dtw_nearest_fetch(nf_context *context, const nf_dtw_nearest *nearest, nf_dtype dtype,
                               int64_t count, int64_t *indices, void *distances);

/* Offers the pairs of X and Y, or of X alone, to lists on the host, which may hold some already.
 * Lists beyond those of X are those of Y, whose series then number on from X's. An overflow stays
 * infinity. The lists' shapes are trusted. */
nf_status nf_dtw_improve_neighbors(nf_context *context, const nf_collection *X,
                                   const nf_collection *Y, const nf_measure *measure,
                                   const nf_array *indices, const nf_array *distances);

#endif
