/* Quicksort without branches on the data, down to parts that a bucket sort takes. */
#include <math.h>
#include <string.h>

#include "core/random.h"
#include "engines/topk/topk.h"

/* Moves those before a random pivot to the front, and returns its place. */
static int64_t partition(nf_ranked *items, int64_t count) {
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

enum { FEW = 12, MOST_DEALT = 1024 };

static void insertion_sort(nf_ranked *items, int64_t count) {
    for (int64_t next = 1, at; next < count; next++) {
        const nf_ranked own = items[next];
        for (at = next; at > 0 && nf_precedes(own, items[at - 1]); at--) items[at] = items[at - 1];
        items[at] = own;
    }
}

/* Deals the items to twice as many buckets, by their distances. False if many would share one.
 * Not inline, so that a recursion does not hold its buffers. */
static __attribute__((noinline)) bool deal(nf_ranked *items, int count) {
    double low = items->distance, high = low;
    for (int at = 1; at < count; at++) {
        low = items[at].distance < low ? items[at].distance : low;
        high = items[at].distance > high ? items[at].distance : high;
    }
    const double scale = (2 * count - 1) / (high - low);
    if (!(scale > 0 && scale < INFINITY)) return false;
    uint16_t starts[2 * MOST_DEALT + 1], buckets[MOST_DEALT];
    nf_ranked dealt[MOST_DEALT];
    memset(starts, 0, (size_t)(2 * count + 1) * sizeof *starts);
    int shared = 0; /* pairs in one bucket */
    for (int at = 0; at < count; at++) {
        const double place = (items[at].distance - low) * scale;
        buckets[at] = (uint16_t)(place > 0 ? place : 0);
        shared += starts[buckets[at] + 1]++;
    }
    if (shared > FEW * count) return false;
    for (int at = 1, sum = 0; at < 2 * count; at++) starts[at] = (uint16_t)(sum += starts[at]);
    for (int at = 0; at < count; at++) dealt[starts[buckets[at]]++] = items[at];
    memcpy(items, dealt, (size_t)count * sizeof *items);
    return true;
}

void nf_sort_ranked(nf_ranked *items, int64_t count) {
    while (count > FEW && !(count <= MOST_DEALT && deal(items, (int)count))) {
        const int64_t before = partition(items, count), after = count - before - 1;
        nf_ranked *rest = items + before + 1;
        nf_sort_ranked(before < after ? items : rest, nf_min(before, after));
        if (before < after) items = rest;
        count = nf_max(before, after);
    }
    insertion_sort(items, count);
}
