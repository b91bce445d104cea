#include "engines/topk/topk.h"

#include "core/cuda_module.h"
#include "core/memory.h"

nf_status nf_topk_clear(nf_context *context, const nf_topk_lists *lists, int64_t count) {
    const int64_t places = count * lists->k, no_index = INT64_MAX;
    const float far32 = INFINITY;
    const double far64 = INFINITY;
    NF_TRY(nf_fill(context, context->device, lists->indices, places, &no_index, sizeof no_index));
    return nf_fill(context, context->device, lists->distances, places,
                   lists->dtype == NF_FLOAT32 ? (const void *)&far32 : (const void *)&far64,
                   nf_real_size(lists->dtype));
}

nf_status nf_topk_open(nf_context *context, nf_dtype dtype, int64_t count, int64_t k,
                       nf_topk_lists *lists) {
    *lists = (nf_topk_lists){.k = k, .dtype = dtype};
    NF_TRY(nf_alloc(context, context->device, count * k, sizeof(int64_t), "the neighbours",
                    &lists->indices));
    NF_TRY(nf_alloc(context, context->device, count * k, nf_real_size(dtype), "the neighbours",
                    &lists->distances));
    return nf_topk_clear(context, lists, count);
}

nf_status nf_topk_fetch(nf_context *context, const nf_topk_lists *lists, int64_t count,
                        int64_t *indices, void *distances) {
    const int64_t places = count * lists->k;
    NF_TRY(nf_copy(context, NF_CPU, indices, context->device, lists->indices,
                   places * (int64_t)sizeof *indices));
    return nf_copy(context, NF_CPU, distances, context->device, lists->distances,
                   places * (int64_t)nf_real_size(lists->dtype));
}

const nf_topk_ops *nf_topk_ops_of(const nf_context *context) {
    return context->device == NF_CUDA ? context->cuda->topk : &nf_topk_cpu_ops;
}

nf_status nf_topk_offer_rows(nf_context *context, const nf_topk_lists *lists, int64_t first,
                             int64_t rows, int64_t columns, void *distances) {
    const nf_pair_block block = {
        .rows = {.count = rows, .first_index = first, .dtype = lists->dtype},
        .columns = {.count = columns},
        .distances = distances};
    return nf_topk_ops_of(context)->merge(context, &block, lists);
}

int64_t nf_topk_batch_size(nf_context *context, int64_t k, int64_t offers, int workers) {
    enum { SHORT_LIST = 32, LARGEST_BATCH = 1 << 16 };
    int64_t size = k <= SHORT_LIST ? 1 : nf_max(1, nf_min(nf_min(k / 2, offers), LARGEST_BATCH));
    while (size > 1 &&
           !nf_memory_fits(context, NF_CPU, 4.0 * workers * (double)size * sizeof(nf_ranked)))
        size /= 2;
    return size;
}

static nf_ranked entry(const nf_topk *list, int64_t rank) {
    const int64_t at = list->query * list->nearest->k + rank;
    return (nf_ranked){nf_get_real(list->nearest->distances, list->nearest->dtype, at),
                       list->nearest->indices[at]};
}

void nf_topk_begin(nf_topk *list, int64_t query) {
    list->query = query;
    list->waiting = 0;
    list->kth = entry(list, list->nearest->k - 1);
}

static int64_t entries_in_use(const nf_topk *list) {
    const int64_t *indices = list->nearest->indices + list->query * list->nearest->k;
    int64_t low = 0, high = list->nearest->k;
    if (indices[high - 1] != INT64_MAX) return high;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (indices[middle] == INT64_MAX)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* From the far end, so that it works in place. */
static inline __attribute__((always_inline)) void merge_sorted(const nf_topk *list,
                                                               nf_dtype dtype) {
    const int64_t k = list->nearest->k;
    int64_t *indices = list->nearest->indices + list->query * k;
    void *distances =
        (char *)list->nearest->distances + (size_t)(list->query * k) * nf_real_size(dtype);
    const nf_ranked *batch = list->batch;
    int64_t held = entries_in_use(list), waiting = list->waiting;
    /* Those that drop out. */
    for (int64_t surplus = held + waiting - k; surplus > 0 && waiting > 0; surplus--) {
        const bool drops_held = held > 0 && nf_precedes(batch[waiting - 1], entry(list, held - 1));
        held -= drops_held;
        waiting -= !drops_held;
    }
    while (waiting > 0) {
        const nf_ranked own = batch[--waiting];
        for (; held > 0; held--) {
            const nf_ranked other = {nf_get_real(distances, dtype, held - 1), indices[held - 1]};
            if (other.distance < own.distance ||
                (other.distance == own.distance && other.index <= own.index))
                break;
            nf_set_real(distances, dtype, held + waiting, other.distance);
            indices[held + waiting] = other.index;
        }
        nf_set_real(distances, dtype, held + waiting, own.distance);
        indices[held + waiting] = own.index;
    }
}

void nf_topk_merge(nf_topk *list) {
    if (list->waiting == 0) return;
    if (list->waiting > 1) nf_sort_ranked(list->batch, list->waiting);
    if (list->nearest->dtype == NF_FLOAT32)
        merge_sorted(list, NF_FLOAT32);
    else
        merge_sorted(list, NF_FLOAT64);
    nf_topk_begin(list, list->query);
}
