/* One pair of series at a time, strip by strip. */
#ifndef NF_ENGINES_ELASTIC_CPU_SWEEP_H
#define NF_ENGINES_ELASTIC_CPU_SWEEP_H

#include "engines/elastic/cpu/kernels.h"

/* Costs are in the time that lanes.c takes for a vector of cells. */
double nf_cost_in_seconds(const nf_context *context, const nf_pair_measure *measure, double cost);

typedef struct nf_sweep_plan {
    int64_t strip_rows; /* 1 takes the plain loop */
    double cost;
    int64_t most_workers; /* that the wavefront can keep busy */
} nf_sweep_plan;

nf_sweep_plan nf_plan_sweep(const nf_wave_kernels *kernels, int64_t rows, int64_t columns,
                            nf_band band, const nf_pair_measure *measure);

/* The matrix of x and y, with its borders in `sums`, which has room for both lengths. */
nf_dtw_region nf_whole_region(nf_isa isa, const nf_pair_measure *measure, nf_span x, nf_span y,
                              void *sums);

/* The place of the first least sum. */
int64_t nf_best_end(nf_dtype dtype, const void *sums, int64_t count);

/* From the last cell of an n x m matrix. */
double nf_distance_of_sum(const nf_pair_measure *measure, double sum, int64_t n, int64_t m);

/* Replaces `top` by the region's last row, and `left` by its last column. Each cell in the band
 * counts as `progress_per_cell`. It runs on the calling thread, and brings in others. */
nf_status nf_dtw_sweep(nf_context *context, const nf_dtw_region *region, double progress_per_cell);

typedef struct nf_sweeper {
    const nf_pair_measure *measure;
    void *borders; /* room for the sums of both lengths; the last row is left at its start */
    double progress_per_pair;
    nf_pace *pace; /* of a worker that sweeps alone; NULL brings in the others */
    void *scratch; /* that worker's, as for a strip */
} nf_sweeper;

nf_status nf_sweep_pair(nf_context *context, const nf_sweeper *sweeper, nf_span x, nf_span y,
                        double *distance);

#endif
