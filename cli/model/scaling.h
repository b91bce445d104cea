/* kmeans --scale: each column to mean 0 and deviation 1, and back. */
#ifndef CLI_MODEL_SCALING_H
#define CLI_MODEL_SCALING_H

#include "session.h"

typedef struct scaling {
    double *means, *deviations; /* a constant column has deviation 1 */
} scaling;

/* The weighted mean and population deviation. `weights` may be NULL. */
scaling measure_columns(session *job, const nf_array *table, const nf_array *weights);

/* Makes `table` a view of its scaled copy. */
void scale_table(session *job, scaling by, nf_array *table);

/* In place, of a C-contiguous table. */
void unscale_table(scaling by, const nf_array *table);

#endif
