/* Neighbours among points: choosing the method, and measuring all pairs where none serves. */
#include "engines/nearest/cuda/neighbors.cuh"
#include "engines/nearest/scan.h"

namespace nf {
namespace {

/* In few dimensions, neighbours lie closer together than float16 can tell. */
constexpr int64_t LEAST_GEMM_WIDTH = 16, MOST_GEMM_WIDTH = 1 << 16;

} // namespace

nf_status offer_directly(nf_context *context, const nf_pair_block &all,
                         const nf_topk_lists &lists) {
    const size_t size = nf_real_size(all.measure->dtype);
    int64_t pairs = nf_min(1 << 25, all.rows.count * all.columns.count);
    while (pairs > 1 && !nf_memory_fits(context, NF_CUDA, double(pairs * size))) pairs /= 2;
    const int64_t height =
        nf_min(all.rows.count, nf_max(int64_t(sqrt(double(pairs))), pairs / all.columns.count));
    const int64_t width = pairs / height;
    const scope held(context);
    nf_pair_block block = all;
    NF_TRY(nf_alloc(context, NF_CUDA, pairs, size, "a block of distances", &block.distances));
    for (int64_t i = 0; i < all.rows.count; i += height) {
        block.rows.count = nf_min(height, all.rows.count - i);
        if (all.rows.slots)
            block.rows.slots = all.rows.slots + i;
        else
            block.rows = nf_set_slice(&all.rows, i, block.rows.count);
        for (int64_t j = 0; j < all.columns.count; j += width) {
            block.columns = nf_set_slice(&all.columns, j, nf_min(width, all.columns.count - j));
            NF_TRY(measure_diagonals(context, batch_of(context, block)));
            NF_TRY(topk_ops()->merge(context, &block, &lists));
            if (context->callback) NF_TRY(wait(context));
        }
    }
    return NF_OK;
}

bool points_prefer_pruning(const nf_context *context, const nf_pair_measure &measure,
                           const nf_source &x, const nf_source &y, int64_t k) {
    constexpr double LEAST_TREE_PAIRS = 3e8, LEAST_GEMM_WORK = 5e9;
    constexpr int64_t LEAST_TREE_QUERIES = 1024, LEAST_GEMM_QUERIES = 17;
    const int64_t d = y.longest * measure.channels;
    const double pairs = double(x.count) * double(y.count);
    if (x.offsets || y.offsets) return false;
    const bool is_dot = measure.metric == NF_METRIC_DOT;
    if (!is_dot && nf_suits_scan(context, x.count, y.count, d, k)) return true;
    if (!is_dot && d < LEAST_GEMM_WIDTH)
        return context->plan_for_large_job ||
               (pairs >= LEAST_TREE_PAIRS && x.count >= LEAST_TREE_QUERIES &&
                y.count >= nf_max(32 * (k + 64), k * k / 4)); /* it inserts one by one */
    return !measure.absolute && d >= LEAST_GEMM_WIDTH && d <= MOST_GEMM_WIDTH &&
           (context->plan_for_large_job ||
            (x.count >= LEAST_GEMM_QUERIES && y.count >= 8 * first_gemm_run(context, k) &&
             pairs * double(d) >= LEAST_GEMM_WORK));
}

nf_status search_points(nf_context *context, const nf_pair_block &block,
                        const nf_topk_lists &lists) {
    const int64_t d = block.columns.longest * block.columns.channels;
    if (block.measure->metric == NF_METRIC_DOT) return search_by_gemm(context, block, lists);
    if (!lists.skip_self &&
        nf_suits_scan(context, block.rows.count, block.columns.count, d, lists.k))
        return search_by_scan(context, block, lists);
    if (block.has_unusual_values) return *block.has_unusual_values = true, NF_OK;
    if (d < LEAST_GEMM_WIDTH) return search_by_tree(context, block, lists);
    const bool filters = !block.measure->absolute && d <= MOST_GEMM_WIDTH;
    return (filters ? search_by_gemm : offer_directly)(context, block, lists);
}

} // namespace nf
