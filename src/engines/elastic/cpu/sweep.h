/* One pair of series at a time, strip by strip. */
#ifndef NF_ENGINES_ELASTIC_CPU_SWEEP_H
#define NF_ENGINES_ELASTIC_CPU_SWEEP_H

#include "engines/elastic/cpu/kernels.h"

/* Costs are in the time that lanes.c takes for a vector of cells. */
double nf_cost_in_seconds(const nf_context *context, const nf_dtw_measure *measure, double cost);

typedef struct nf_sweep_plan {
    int64_t strip_rows; /* 1 takes the plain loop */
    double cost;
    int64_t most_workers; /* that the wavefront can keep busy */
} nf_sweep_plan;

nf_sweep_plan nf_plan_sweep(const nf_wave_kernels *kernels, int64_t rows, int64_t columns,
                            nf_band band, int64_t channels);

/* These replace `top` by the region's last row, and `left` by its last column. Each cell in the
 * band counts as `progress_per_cell`. The first runs on any worker, with scratch as for a strip;
 * the second runs on the calling thread, and brings in others. */
nf_status nf_dtw_sweep_alone(const nf_wave_kernels *kernels, const nf_dtw_region *region,
                             void *scratch, nf_pace *pace, double progress_per_cell);
nf_status nf_dtw_sweep(nf_context *context, const nf_dtw_region *region, double progress_per_cell);

/* The whole matrix of a pair, with its borders in `sums`, which has room for both lengths. Unless
 * the ends are open, x and y may change places. */
nf_dtw_region nf_region_of_pair(const nf_dtw_measure *measure, nf_span x, nf_span y, void *sums);

/* The distance, once such a region is swept. */
double nf_region_distance(const nf_dtw_region *region);

#endif
