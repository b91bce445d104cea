/* Quicksort without branches on the data; qsort takes four times as long. */
#include "core/random.h"
#include "engines/topk/topk.h"

int64_t nf_partition(nf_ranked *items, int64_t count) {
    const int64_t chosen = (int64_t)(nf_random_at(0, (uint64_t)count) * (double)count);
    const nf_ranked pivot = items[chosen];
    items[chosen] = items[count - 1];
    int64_t before = 0;
    for (int64_t at = 0; at < count - 1; at++) {
        const nf_ranked own = items[at];
        items[at] = items[before];
        items[before] = own;
        before += nf_precedes(own, pivot);
    }
    items[count - 1] = items[before];
    items[before] = pivot;
    return before;
}

void nf_sort_ranked(nf_ranked *items, int64_t count) {
    enum { FEW = 12 };
    while (count > FEW) {
        const int64_t before = nf_partition(items, count), after = count - before - 1;
        nf_ranked *rest = items + before + 1;
        nf_sort_ranked(before < after ? items : rest, nf_min(before, after));
        if (before < after) items = rest;
        count = nf_max(before, after);
    }
    for (int64_t next = 1, at; next < count; next++) {
        const nf_ranked own = items[next];
        for (at = next; at > 0 && nf_precedes(own, items[at - 1]); at--) items[at] = items[at - 1];
        items[at] = own;
    }
}
