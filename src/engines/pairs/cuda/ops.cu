/* The GPU's table of operations on pairs. */
#include "engines/nearest/cuda/neighbors.cuh"
#include "engines/pairs/cuda/measure.cuh"
#include "engines/pairs/ops.h"

namespace nf {
namespace {

double most_samples(const nf_series_set &set) {
    return double(set.count) * double(set.longest);
}

/* Waiting keeps the progress true. For a tiny block it would take longer than the work. */
nf_status measure(nf_context *context, const nf_pair_block *block) {
    constexpr double TINY_CELLS = 1e6;
    NF_TRY(measure_batch(context, batch_of(context, *block)));
    const bool is_tiny = most_samples(block->rows) * most_samples(block->columns) < TINY_CELLS;
    return context->callback && !is_tiny ? wait(context) : NF_OK;
}

bool prefers_pruning(const nf_context *context, const nf_pair_measure *measure, const nf_source *x,
                     const nf_source *y, int64_t k) {
    return nf_are_vectors(measure, x, y) ? points_prefer_pruning(context, *measure, *x, *y, k)
                                         : bounds_may_pay(measure, x, y, k);
}

nf_status prune(nf_context *context, const nf_pair_block *block, const nf_topk_lists *nearest,
                int64_t *served) {
    return block->measure->radius == 0 ? search_points(context, *block, *nearest)
                                       : search_by_bounds(context, block, nearest, served);
}

} // namespace

const nf_pair_ops *pair_ops() {
    static const nf_pair_ops ops = {measure, prefers_pruning, prune};
    return &ops;
}

} // namespace nf
