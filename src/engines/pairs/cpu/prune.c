/* The CPU prunes by the k-d tree, the GEMM filter or the lower-bound cascade. */

#include "engines/pairs/prune.h"
#include "core/trace.h"
#include "engines/elastic/cpu/cascade.h"
#include "engines/nearest/cpu/kernels.h"
#include "engines/pairs/cpu/ops.h"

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
    return nf_is_banded_dtw(measure) && !measure->open_ends && cells >= LEAST_CELLS &&
           cells >= LEAST_CELLS_PER_ROW * (double)nf_max(n, m) && k <= LARGEST_K &&
           y->count >= nf_max(LEAST_CANDIDATES, CANDIDATES_PER_NEIGHBOR * k);
}

static nf_status prune_points(nf_context *context, const nf_pair_block *block,
                              const nf_topk_lists *nearest, int64_t *done) {
    const nf_pair_measure *measure = block->measure;
    const int64_t queries = block->rows.count, candidates = block->columns.count;
    const int64_t width = block->rows.longest * measure->channels;
    int64_t served = 0, filtered = 0;
    if (nf_tree_may_pay(measure, queries, candidates, width, nearest->k))
        NF_TRY(nf_search_tree(context, block, nearest, &served));
    nf_trace(served < queries ? "the k-d tree on trial" : "the k-d tree", served > 0);
    *done = served;
    if (!nf_gemm_filter_may_pay(measure, queries - served, candidates, width, nearest->k))
        return NF_OK;

    nf_pair_block rest = *block;
    rest.rows = nf_set_slice(&block->rows, served, queries - served);
    NF_TRY(nf_gemm_filter(context, &rest, nearest, &filtered));
    nf_trace("the GEMM filter", filtered > 0);
    if (filtered > 0) *done = queries;
    if (filtered == 0 || filtered == candidates) return NF_OK;
    rest.columns = nf_set_slice(&block->columns, filtered, candidates - filtered);
    if (nf_is_symmetric_search(block, nearest) && filtered >= served) {
        NF_TRY(nf_offer_sets(context, measure, &rest.columns, &rest.columns, true, nearest));
        rest.rows = nf_set_slice(&block->rows, served, filtered - served);
    }
    return nf_offer_sets(context, measure, &rest.rows, &rest.columns, false, nearest);
}

static nf_status prune(nf_context *context, const nf_pair_block *block,
                       const nf_topk_lists *nearest, int64_t *served) {
    const nf_pair_measure *measure = block->measure;
    if (nf_pair_is_diagonal(measure, &block->rows, &block->columns) && !block->columns.slots)
        return prune_points(context, block, nearest, served);
    NF_TRY(
        nf_search_cascade(context, block, nearest, nf_is_symmetric_search(block, nearest), served));
    nf_trace("lower bounds", *served > 0);
    return NF_OK;
}

const nf_pair_ops nf_pair_cpu_ops = {nf_pair_cpu_measure, prefers_pruning, prune};
