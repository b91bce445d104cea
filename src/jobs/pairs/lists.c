/* Joining by the search for the k nearest. Each list starts full of placeholders at the limit, so
 * the search's filters and lower bounds prune against that from the first pair on. A row whose list
 * fills up may have more pairs, and is measured in full. */
#include "core/cuda_module.h"
#include "core/memory.h"
#include "core/progress.h"
#include "engines/pairs/prune.h"
#include "jobs/pairs/join.h"

static nf_status open_lists(nf_context *context, const nf_pair_block *strip, int64_t k,
                            double limit, nf_topk_lists *lists) {
    const nf_dtype dtype = strip->measure->dtype;
    double placeholder[1];
    nf_set_real(placeholder, dtype, 0, limit);
    NF_TRY(nf_topk_open(context, dtype, strip->rows.count, k, lists));
    return nf_fill(context, context->device, lists->distances, strip->rows.count * k, placeholder,
                   nf_real_size(dtype));
}

static nf_status keep_on_cpu(nf_found_pairs *found, const nf_listed_pairs *listed, bool *are_full) {
    for (int64_t row = 0; row < listed->rows; row++) {
        are_full[row] = nf_list_is_full(&listed->lists, row);
        const int64_t *indices = listed->lists.indices + row * listed->lists.k;
        nf_close_pair pair;
        for (int64_t place = 0; !are_full[row] && indices[place] != INT64_MAX; place++)
            if (nf_join_keeps_listed(&found->join, listed, row, place, &pair))
                NF_TRY(nf_found_add(found, 0, pair));
    }
    return NF_OK;
}

static nf_status keep_on_gpu(nf_found_pairs *found, const nf_listed_pairs *listed, bool *are_full) {
    nf_context *context = found->context;
    nf_close_pair *pairs;
    int64_t count;
    NF_TRY(nf_alloc(context, NF_CUDA, listed->rows * listed->lists.k, sizeof *pairs, "the pairs",
                    &pairs));
    NF_TRY(
        context->cuda->join->compact_lists(context, &found->join, listed, pairs, &count, are_full));
    return nf_found_download(found, pairs, count);
}

static nf_status join_strip(nf_found_pairs *found, const nf_pair_block *strip, int64_t k) {
    nf_context *context = found->context;
    const int64_t rows = strip->rows.count;
    int64_t *crowded, crowded_count = 0;
    NF_TRY(nf_alloc(context, NF_CPU, rows, sizeof *crowded, "a list of series", &crowded));
    const nf_scope scope = nf_scope_open(context);
    bool *are_full;
    NF_TRY(nf_alloc(context, NF_CPU, rows, sizeof *are_full, "a list of series", &are_full));
    nf_listed_pairs listed = {.first_index = strip->rows.first_index, .rows = rows};
    nf_pair_block renumbered = *strip;
    renumbered.rows.first_index = 0;
    NF_TRY(open_lists(context, strip, k, found->join.limit, &listed.lists));
    NF_TRY(nf_prune_block(context, &renumbered, &listed.lists));
    NF_TRY((context->device == NF_CPU ? keep_on_cpu : keep_on_gpu)(found, &listed, are_full));
    for (int64_t row = 0; row < rows; row++)
        if (are_full[row]) crowded[crowded_count++] = row;
    nf_scope_close(context, scope);
    return nf_join_rows(found, strip, crowded, crowded_count);
}

/* The search takes each pair of a set twice, so strips of its rows skip the columns before them. */
nf_status nf_join_by_lists(nf_found_pairs *found, const nf_pair_block *block, int64_t k) {
    enum { STRIPS = 8, LEAST_ROWS = 512, MOST_PLACES = 1 << 23, BYTES_PER_PLACE = 24 };
    nf_context *context = found->context;
    const int64_t rows = block->rows.count;
    int64_t most = block->upper ? nf_max(LEAST_ROWS, nf_ceil_div(rows, STRIPS)) : rows;
    most = nf_min(most, MOST_PLACES / k);
    while (most > 1 &&
           !nf_memory_fits(context, context->device, 2.0 * BYTES_PER_PLACE * (double)(most * k)))
        most /= 2;
    const int64_t step = nf_ceil_div(rows, nf_ceil_div(rows, most));
    for (int64_t first = 0; first < rows; first += step) {
        const int64_t skipped = block->upper ? first : 0, count = nf_min(step, rows - first);
        const nf_pair_block strip = {
            block->measure, nf_set_slice(&block->rows, first, count),
            nf_set_slice(&block->columns, skipped, block->columns.count - skipped), .upper = false};
        const double repeated = block->upper ? (double)count * (double)(count + 1) / 2 : 0;
        const nf_scope scope = nf_scope_open(context);
        const nf_progress_span outer =
            nf_progress_enter(context, nf_pairs_in(&strip) - repeated, nf_pairs_in(&strip));
        NF_TRY(join_strip(found, &strip, k));
        NF_TRY(nf_progress_leave(context, outer));
        nf_scope_close(context, scope);
    }
    return NF_OK;
}
