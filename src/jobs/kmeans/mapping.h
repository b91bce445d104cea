/* Spherical and scaled k-means are the plain one on mapped rows (nf_row_map). This takes centres
 * into that space and back. */
#ifndef NF_JOBS_KMEANS_MAPPING_H
#define NF_JOBS_KMEANS_MAPPING_H

#include "jobs/kmeans/table.h"

/* Checks the options' scales, which may be NULL, and sets the map of `x`. Call nf_choose_device
 * before it. */
nf_status nf_read_row_map(nf_context *context, int32_t metric, const nf_array *mean,
                          const nf_array *scale, nf_source *x);

/* Makes `centers` a view of their mapped copy, on the host. */
nf_status nf_map_centers(nf_context *context, nf_row_map map, nf_source *centers);

/* Turns a fit's (k, d) centres of the working type, on the host, back to the units of X. A value of
 * `start`, which may be NULL, returns as it was if the fit left it alone. */
nf_status nf_unscale_centers(nf_context *context, const nf_kmeans_table *table,
                             const nf_array *start, void *centers);

/* Brings (k, d) `centers` to unit norm, rounded to the table's type, and sums their squared shifts
 * from `earlier`. One of zeros becomes the earlier. Both lie on `device`. */
nf_status nf_project_centers(nf_context *context, const nf_kmeans_job *job, nf_device device,
                             const double *earlier, double *centers, double *shift);

#endif
