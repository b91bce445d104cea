/* Neighbours with pruning: by the k-d tree, the GEMM filter or the lower-bound cascade. Whether one
 * pays depends on the values, so each serves what it can, and the rest is measured in full. */

#include "core/trace.h"
#include "engines/elastic/cpu/cascade.h"
#include "engines/nearest/cpu/kernels.h"
#include "engines/pairs/cpu/ops.h"
#include "engines/pairs/job.h"

bool nf_pair_cpu_has_sure_tree(const nf_pair_measure *measure, const nf_source *x,
                               const nf_source *y, int64_t k) {
    const int64_t width = y->longest * measure->channels;
    return nf_are_points(measure, x, y) && width <= 4 &&
           nf_tree_may_pay(measure, x->count, y->count, width, k);
}

static bool prefers_pruning(const nf_context *context, const nf_pair_measure *measure,
                            const nf_source *x, const nf_source *y, int64_t k) {
    enum { LEAST_CELLS = 400, LEAST_CELLS_PER_ROW = 4, LEAST_CANDIDATES = 64, LARGEST_K = 256 };
    enum { CANDIDATES_PER_NEIGHBOR = 16 };
    (void)context;
    const int64_t n = x->samples / x->count, m = y->samples / y->count;
    if (nf_are_vectors(measure, x, y))
        return nf_tree_may_pay(measure, x->count, y->count, n * measure->channels, k) ||
               nf_gemm_filter_may_pay(measure, x->count, y->count, n * measure->channels, k);
    const double cells = nf_dtw_cells(measure->radius, n, m);
    /* With open ends, nearly every stretch of y is a good start, so bounds are weak. */
    return measure->metric == NF_METRIC_DTW && !measure->open_ends && cells >= LEAST_CELLS &&
           cells >= LEAST_CELLS_PER_ROW * (double)nf_max(n, m) && k <= LARGEST_K &&
           y->count >= nf_max(LEAST_CANDIDATES, CANDIDATES_PER_NEIGHBOR * k);
}

/* ---- Without pruning ---- */

/* With `upper`, rows and columns are one set. */
static nf_status measure_all(nf_context *context, const nf_pair_measure *measure,
                             const nf_series_set *rows, const nf_series_set *columns, bool upper,
                             const nf_topk_lists *nearest) {
    const nf_pair_block block = {measure, *rows, *columns, .mirrored = upper, .upper = upper};
    return nf_offer_measured(context, &block, nearest);
}

static bool is_symmetric(const nf_pair_block *block, const nf_topk_lists *nearest) {
    return nearest->skip_self && block->rows.first_index == block->columns.first_index &&
           block->rows.count == block->columns.count;
}

static nf_status measure_rows_from(nf_context *context, const nf_pair_block *block, int64_t first,
                                   const nf_topk_lists *nearest) {
    if (first == block->rows.count) return NF_OK;
    const nf_series_set rest = nf_set_slice(&block->rows, first, block->rows.count - first);
    if (!is_symmetric(block, nearest))
        return measure_all(context, block->measure, &rest, &block->columns, false, nearest);
    NF_TRY(measure_all(context, block->measure, &rest, &rest, true, nearest));
    if (first == 0) return NF_OK;
    const nf_series_set served = nf_set_slice(&block->rows, 0, first);
    return measure_all(context, block->measure, &rest, &served, false, nearest);
}

/* ---- Among points ---- */

static nf_status prune_points(nf_context *context, const nf_pair_block *block,
                              const nf_topk_lists *nearest) {
    const nf_pair_measure *measure = block->measure;
    const int64_t queries = block->rows.count, candidates = block->columns.count;
    const int64_t width = block->rows.longest * measure->channels;
    int64_t served = 0, filtered = 0;
    if (nf_tree_may_pay(measure, queries, candidates, width, nearest->k))
        NF_TRY(nf_search_tree(context, block, nearest, &served));
    nf_trace(served < queries ? "the k-d tree on trial" : "the k-d tree", served > 0);
    if (!nf_gemm_filter_may_pay(measure, queries - served, candidates, width, nearest->k))
        return measure_rows_from(context, block, served, nearest);

    nf_pair_block rest = *block;
    rest.rows = nf_set_slice(&block->rows, served, queries - served);
    NF_TRY(nf_gemm_filter(context, &rest, nearest, &filtered));
    nf_trace("the GEMM filter", filtered > 0);
    if (filtered == candidates) return NF_OK;
    rest.columns = nf_set_slice(&block->columns, filtered, candidates - filtered);
    if (filtered == 0) return measure_rows_from(context, block, served, nearest);
    if (is_symmetric(block, nearest) && filtered >= served) {
        NF_TRY(measure_all(context, measure, &rest.columns, &rest.columns, true, nearest));
        rest.rows = nf_set_slice(&block->rows, served, filtered - served);
    }
    return measure_all(context, measure, &rest.rows, &rest.columns, false, nearest);
}

static nf_status prune(nf_context *context, const nf_pair_block *block,
                       const nf_topk_lists *nearest) {
    const nf_pair_measure *measure = block->measure;
    if (nf_pair_is_diagonal(measure, &block->rows, &block->columns) && !block->columns.slots)
        return prune_points(context, block, nearest);
    int64_t served;
    NF_TRY(nf_search_cascade(context, block, nearest, is_symmetric(block, nearest), &served));
    nf_trace("lower bounds", served > 0);
    return measure_rows_from(context, block, served, nearest);
}

const nf_pair_ops nf_pair_cpu_ops = {nf_pair_cpu_measure, prefers_pruning, prune};
