/* The CPU's table of DTW steps, and the tables of the templates behind them. */
#include "engines/elastic/cpu/ops.h"

#include "engines/elastic/cpu/kernels.h"
#include "engines/elastic/cpu/points.h"

NF_DEFINE_DISPATCH(nf_bound_kernels, nf_bound_kernels_for)
NF_DEFINE_DISPATCH(nf_box_kernels, nf_box_kernels_for)
NF_DEFINE_DISPATCH(nf_diagonal_kernels, nf_diagonal_kernels_for)
NF_DEFINE_DISPATCH(nf_lane_kernels, nf_lane_kernels_for)
NF_DEFINE_DISPATCH(nf_wave_kernels, nf_wave_kernels_for)
NF_DEFINE_FLOAT_DISPATCH(nf_product_kernels, nf_product_kernels_for)

static int64_t block_pairs(nf_context *context, const nf_dtw_measure *measure, double work) {
    (void)context, (void)measure, (void)work;
    return NF_CPU_BLOCK_PAIRS;
}

const nf_dtw_ops nf_dtw_cpu_ops = {
    block_pairs,      nf_dtw_cpu_measure,         nf_dtw_cpu_place,
    nf_dtw_cpu_merge, nf_dtw_cpu_prefers_pruning, nf_dtw_cpu_prune,
};
