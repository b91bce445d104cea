/* An indexed 4-ary min-heap of nodes with decrease-key, for Dijkstra's method. Keys and nodes are
 * parallel arrays, in which the children of i are 4 i + 1 to 4 i + 4. */
#ifndef NF_JOBS_PATHS_CPU_HEAP_H
#define NF_JOBS_PATHS_CPU_HEAP_H

#include <math.h>

#include "core/base.h"

enum { NF_HEAP_ARITY = 4, NF_NEVER_QUEUED = -1, NF_POPPED = -2 };

/* The NF_HEAP_ARITY keys past the size are infinite, so that every parent has four children. */
typedef struct nf_heap {
    double *keys;
    int32_t *nodes;
    int32_t *places; /* of each node, or one of the two sentinels */
    int64_t size;
} nf_heap;

static inline void nf_heap_put(nf_heap *heap, int64_t at, int32_t node, double key) {
    heap->keys[at] = key;
    heap->nodes[at] = node;
    heap->places[node] = (int32_t)at;
}

/* Adds the node, or lowers its key if the new one is less. */
static inline void nf_heap_offer(nf_heap *heap, int32_t node, double key) {
    int64_t at = heap->places[node];
    if (at < 0) {
        at = heap->size++;
        heap->keys[at + NF_HEAP_ARITY] = INFINITY;
    } else if (key >= heap->keys[at]) {
        return;
    }
    while (at > 0) {
        const int64_t parent = (int64_t)((uint64_t)(at - 1) / NF_HEAP_ARITY);
        if (heap->keys[parent] <= key) break;
        nf_heap_put(heap, at, heap->nodes[parent], heap->keys[parent]);
        at = parent;
    }
    nf_heap_put(heap, at, node, key);
}

static inline int32_t nf_heap_pop(nf_heap *heap) {
    const int64_t last = --heap->size;
    const int32_t top = heap->nodes[0], node = heap->nodes[last];
    const double key = heap->keys[last];
    heap->keys[last] = INFINITY;
    int64_t at = 0;
    for (int64_t first = 1; first < last; first = NF_HEAP_ARITY * at + 1) {
        /* Arithmetic in place of branches, which would be mispredicted. */
        const double *children = heap->keys + first;
        const int64_t left = children[1] < children[0], right = 2 + (children[3] < children[2]);
        const int64_t least =
            left + ((right - left) & -(int64_t)(children[right] < children[left]));
        if (children[least] >= key) break;
        nf_heap_put(heap, at, heap->nodes[first + least], children[least]);
        at = first + least;
    }
    if (last > 0) nf_heap_put(heap, at, node, key);
    heap->places[top] = NF_POPPED;
    return top;
}

#endif
