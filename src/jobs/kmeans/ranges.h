/* Checking the values and weights, and fitting the frame and the sums' grid to their sizes. */
#ifndef NF_JOBS_KMEANS_RANGES_H
#define NF_JOBS_KMEANS_RANGES_H

#include "jobs/kmeans/table.h"

/* Outside these sizes, float64 cannot hold the squared distances or their sum. */
#define NF_LARGEST_SIZE 1e140
#define NF_SMALLEST_SIZE 1e-120

/* kmeans.c: checks the options that clusters of rows and of series share. */
nf_status nf_check_runs(nf_context *context, int64_t n_init, bool has_start);

/* Checks the weights, which may be NULL, of `rows` rows. Call nf_choose_device before it. */
nf_status nf_read_weights(nf_context *context, const nf_array *array, int64_t rows,
                          nf_weights *weights);

double nf_weight_scale(double heaviest);
void nf_warn_of_light_weights(nf_context *context, const nf_weights *weights);

/* Sets the job's dtype. It checks `centers`, which may be NULL, and maps them as the rows. */
nf_status nf_choose_row_type(nf_context *context, nf_kmeans_table *table, nf_source *centers);

/* Refuses two different centres that no row could choose between. Their values are checked. */
nf_status nf_check_centers_apart(nf_context *context, const nf_source *centers);

/* Checks the rows' values on the way. */
nf_status nf_find_extent(nf_context *context, nf_kmeans_table *table, nf_extent *extent);

/* Sets the job's grid and its frame's scale, for rows and for centres up to `center_size`. */
nf_status nf_fit_ranges(nf_context *context, nf_kmeans_table *table, nf_extent extent,
                        double center_size);

#endif
