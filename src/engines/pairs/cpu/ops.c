/* The CPU's table of operations on pairs. */
#include "engines/pairs/cpu/ops.h"

static int64_t block_pairs(nf_context *context, const nf_pair_measure *measure, double work) {
    (void)context, (void)measure, (void)work;
    return NF_CPU_BLOCK_PAIRS;
}

const nf_pair_ops nf_pair_cpu_ops = {
    block_pairs,
    nf_pair_cpu_measure,
    nf_pair_cpu_prefers_pruning,
    nf_pair_cpu_prune,
};
