/* The CPU's table of DTW steps. */
#include "dtw/steps.h"

#include "core/memory.h"
#include "core/progress.h"
#include "dtw/reference.h"

static int64_t block_pairs(nf_context *context, const nf_dtw_measure *measure, double work) {
    (void)context, (void)measure, (void)work;
    return 1 << 20;
}

static nf_status measure(nf_context *context, const nf_dtw_block *block) {
    const nf_scope scope = nf_scope_open(context);
    double *row;
    NF_TRY(nf_alloc(context, NF_CPU, block->columns.longest + 1, sizeof *row, "a row", &row));
    for (int64_t i = 0; i < block->rows.count; i++) {
        for (int64_t j = block->upper ? i + 1 : 0; j < block->columns.count; j++) {
            const nf_slot x = nf_set_slot(&block->rows, i), y = nf_set_slot(&block->columns, j);
            nf_set_real(block->distances, block->measure->dtype, i * block->columns.count + j,
                        nf_dtw_reference(block->measure, nf_set_values(&block->rows, x), x.length,
                                         nf_set_values(&block->columns, y), y.length, row));
            NF_TRY(nf_progress_add(context, 0, 1));
        }
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

static nf_status place(nf_context *context, const nf_dtw_block *block, const nf_dtw_matrix *to) {
    (void)context;
    const nf_dtype dtype = block->measure->dtype;
    for (int64_t i = 0; i < block->rows.count; i++) {
        const int64_t a = nf_set_slot(&block->rows, i).index;
        if (block->upper && !to->condensed)
            nf_set_real(to->distances, dtype, nf_dtw_matrix_at(to, a, a), 0);
        for (int64_t j = block->upper ? i + 1 : 0; j < block->columns.count; j++) {
            const int64_t b = nf_set_slot(&block->columns, j).index;
            const double distance =
                nf_get_real(block->distances, dtype, i * block->columns.count + j);
            nf_set_real(to->distances, dtype, nf_dtw_matrix_at(to, a, b), distance);
            if (block->mirrored)
                nf_set_real(to->distances, dtype, nf_dtw_matrix_at(to, b, a), distance);
        }
    }
    return NF_OK;
}

static void offer(const nf_dtw_nearest *nearest, nf_dtype dtype, int64_t query, int64_t index,
                  double distance) {
    if (nearest->skip_self && query == index) return;
    const int64_t first = query * nearest->k, end = first + nearest->k;
    int64_t at = end;
    for (; at > first; at--) {
        const double held = nf_get_real(nearest->distances, dtype, at - 1);
        if (held < distance || (held == distance && nearest->indices[at - 1] < index)) break;
        if (at == end) continue;
        nf_set_real(nearest->distances, dtype, at, held);
        nearest->indices[at] = nearest->indices[at - 1];
    }
    if (at == end) return;
    nf_set_real(nearest->distances, dtype, at, distance);
    nearest->indices[at] = index;
}

static nf_status merge(nf_context *context, const nf_dtw_block *block, const nf_dtw_nearest *to) {
    (void)context;
    const nf_dtype dtype = block->measure->dtype;
    for (int64_t i = 0; i < block->rows.count; i++) {
        const int64_t a = nf_set_slot(&block->rows, i).index;
        for (int64_t j = block->upper ? i + 1 : 0; j < block->columns.count; j++) {
            const int64_t b = nf_set_slot(&block->columns, j).index;
            const double distance =
                nf_get_real(block->distances, dtype, i * block->columns.count + j);
            offer(to, dtype, a, b, distance);
            if (block->mirrored) offer(to, dtype, b, a, distance);
        }
    }
    return NF_OK;
}

static bool prefers_pruning(const nf_dtw_measure *measure, const nf_source *x, const nf_source *y,
                            int64_t k) {
    (void)measure, (void)x, (void)y, (void)k;
    return false;
}

const nf_dtw_steps nf_dtw_cpu_steps = {block_pairs, measure, place, merge, prefers_pruning, NULL};
