#include "engines/elastic/cpu/topk.h"

#include "core/memory.h"

int64_t nf_topk_batch_size(nf_context *context, int64_t k, int64_t offers, int workers) {
    enum { SHORT_LIST = 32, LARGEST_BATCH = 1 << 16 };
    int64_t size = k <= SHORT_LIST ? 1 : nf_max(1, nf_min(nf_min(k / 2, offers), LARGEST_BATCH));
    while (size > 1 &&
           !nf_memory_fits(context, NF_CPU, 8.0 * workers * (double)size * sizeof(nf_neighbor)))
        size /= 2;
    return size;
}

static nf_neighbor entry(const nf_topk *list, int64_t rank) {
    const int64_t at = list->query * list->nearest->k + rank;
    return (nf_neighbor){nf_get_real(list->nearest->distances, list->dtype, at),
                         list->nearest->indices[at]};
}

static void set_entry(const nf_topk *list, int64_t rank, nf_neighbor neighbor) {
    const int64_t at = list->query * list->nearest->k + rank;
    nf_set_real(list->nearest->distances, list->dtype, at, neighbor.distance);
    list->nearest->indices[at] = neighbor.index;
}

void nf_topk_begin(nf_topk *list, int64_t query) {
    list->query = query;
    list->waiting = 0;
    list->bar = entry(list, list->nearest->k - 1);
}

/* A merge sort without branches on the data; qsort takes several times as long. */
const nf_neighbor *nf_sort_neighbors(nf_neighbor *from, nf_neighbor *to, int64_t count) {
    for (int64_t run = 1; run < count; run *= 2) {
        for (int64_t start = 0; start < count; start += 2 * run) {
            const int64_t middle = nf_min(start + run, count), end = nf_min(middle + run, count);
            int64_t a = start, b = middle, at = start;
            while (a < middle && b < end) {
                const int64_t second = nf_is_nearer(from[b], from[a]);
                to[at++] = from[a + second * (b - a)];
                a += 1 - second;
                b += second;
            }
            while (a < middle) to[at++] = from[a++];
            while (b < end) to[at++] = from[b++];
        }
        nf_neighbor *const sorted = to;
        to = from;
        from = sorted;
    }
    return from;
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

void nf_topk_merge(nf_topk *list) {
    if (list->waiting == 0) return;
    const nf_neighbor *batch =
        nf_sort_neighbors(list->batch, list->batch + list->batch_size, list->waiting);
    /* From the far end, so that it works in place. */
    for (int64_t held = entries_in_use(list), waiting = list->waiting; waiting > 0;) {
        const int64_t rank = held + waiting - 1;
        const bool keep = held > 0 && nf_is_nearer(batch[waiting - 1], entry(list, held - 1));
        const nf_neighbor farthest = keep ? entry(list, --held) : batch[--waiting];
        if (rank < list->nearest->k) set_entry(list, rank, farthest);
    }
    nf_topk_begin(list, list->query);
}
