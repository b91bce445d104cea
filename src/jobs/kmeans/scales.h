/* The columns' weighted means and deviations. */
#ifndef NF_JOBS_KMEANS_SCALES_H
#define NF_JOBS_KMEANS_SCALES_H

#include "data/source.h"

/* Chooses the device and checks X and its weights, which may be NULL. `moments` gets the d means
 * and then the d deviations, on the host. The outputs, which may be NULL, only count for the
 * device. */
nf_status nf_find_column_moments(nf_context *context, nf_source *x, const nf_array *weights,
                                 const nf_array *const outputs[2], double **moments);

#endif
