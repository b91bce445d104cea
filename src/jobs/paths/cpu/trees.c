/* SIMD template: breadth-first search and Dijkstra's method on CSR lists,
 *     d[v] = min over edges (u, v) of d[u] + weight,
 * and predecessors as the argmin. With Johnson's potentials p, the heap's keys are
 *     d[v] - p[v] + p[source].
 *
 * The multi-source forms take a batch, one source per lane. Their labels and parents are
 * (n, NF_SOURCE_BATCH), and are transposed into the result's rows at the end. */
#include "jobs/paths/cpu/trees.h"

#include <float.h>

#include "core/progress.h"
#include "jobs/paths/cpu/rows.h"

static inline nf_status poll(const nf_tree_workspace *workspace, int64_t nodes) {
    return nodes % NF_NODES_PER_POLL ? NF_OK
                                     : nf_progress_add(workspace->context, workspace->worker, 0);
}

/* One source's search. With targets it works in the workspace's row. If it needs no predecessors
 * either, it stops at the last target, and cleans only what it has touched for the next. */
typedef struct lone_search {
    nf_real *distances, ceiling;
    const bool *is_target; /* NULL if it does not stop there */
    int64_t targets_left, settled;
} lone_search;

static lone_search open_search(nf_tree tree, int64_t n, bool may_stop,
                               nf_tree_workspace *workspace) {
    const nf_wanted *wanted = &workspace->wanted;
    nf_real *distances = wanted->targets ? workspace->row : tree.distances;
    if (!workspace->is_clean) {
        for (int64_t node = 0; node < n; node++) distances[node] = NF_REAL_INFINITY;
        for (int64_t node = 0; node < n; node++) workspace->heap.places[node] = NF_NEVER_QUEUED;
    }
    distances[tree.source] = 0;
    for (int64_t node = 0; tree.predecessors && node < n; node++)
        tree.predecessors[node] = NF_NO_NODE;
    return (lone_search){distances, ceiling_of(workspace),
                         may_stop && !tree.predecessors ? wanted->is_target : NULL,
                         wanted->distinct_targets, 0};
}

/* Returns whether the search goes on. */
NF_ALWAYS_INLINE bool settle(lone_search *search, int32_t node, const nf_wanted *wanted) {
    if (search->is_target) search->targets_left -= search->is_target[node];
    return ++search->settled < wanted->most_settled && (!search->is_target || search->targets_left);
}

static void close_search(const lone_search *search, nf_tree tree, const int32_t *touched,
                         int64_t count, nf_tree_workspace *workspace) {
    const nf_wanted *wanted = &workspace->wanted;
    for (int64_t column = 0; wanted->targets && column < wanted->columns; column++)
        ((nf_real *)tree.distances)[column] = search->distances[wanted->targets[column]];
    workspace->settled = search->settled;
    workspace->is_clean = search->is_target != NULL;
    for (int64_t at = 0; workspace->is_clean && at < count; at++) {
        search->distances[touched[at]] = NF_REAL_INFINITY;
        workspace->heap.places[touched[at]] = NF_NEVER_QUEUED;
    }
}

/* For a node whose turn is near. Its offsets should have been fetched when it was found. */
NF_ALWAYS_INLINE void prefetch_list(const nf_edges *out, int32_t node, bool with_weights) {
    const int64_t first = out->offsets[node], end = out->offsets[node + 1];
    __builtin_prefetch(out->nodes + first);
    __builtin_prefetch(out->nodes + end);
    if (!with_weights) return;
    __builtin_prefetch((const nf_real *)out->weights + first);
    __builtin_prefetch((const nf_real *)out->weights + (first + end) / 2);
    __builtin_prefetch((const nf_real *)out->weights + end);
}

static nf_status breadth_first(const nf_edges *out, double weight, nf_tree tree,
                               nf_tree_workspace *workspace) {
    enum { NODES_AHEAD = 4 };
    lone_search search = open_search(tree, out->n, true, workspace);
    nf_real *distances = search.distances;
    int32_t *queue = workspace->heap.nodes;
    int64_t size = 1;
    queue[0] = tree.source;
    for (int64_t head = 0; head < size && size < out->n; head++) {
        const int32_t from = queue[head];
        const nf_real there = distances[from] + (nf_real)weight;
        if (there >= search.ceiling || !settle(&search, from, &workspace->wanted)) break;
        if (head + NODES_AHEAD < size) prefetch_list(out, queue[head + NODES_AHEAD], false);
        for (int64_t at = out->offsets[from], end = out->offsets[from + 1]; at < end; at++) {
            const int32_t to = out->nodes[at];
            if (distances[to] < NF_REAL_INFINITY) continue;
            distances[to] = there;
            if (tree.predecessors) tree.predecessors[to] = from;
            queue[size++] = to;
            __builtin_prefetch(out->offsets + to);
        }
        NF_TRY(poll(workspace, head + 1));
    }
    if (size == out->n) search.settled = size;
    close_search(&search, tree, queue, size, workspace);
    return NF_OK;
}

static nf_status dijkstra(const nf_edges *out, const nf_long_real *potentials, nf_tree tree,
                          nf_tree_workspace *workspace) {
    const nf_real *weights = out->weights;
    lone_search search = open_search(tree, out->n, !potentials, workspace);
    nf_real *distances = search.distances;
    nf_heap heap = workspace->heap;
    nf_heap_offer(&heap, tree.source, 0);
    /* Keys with potentials may round to a tie, and settle a node too soon. It is reopened, but not
     * for what rounding could gain on a cycle of weight 0: the predecessors would then form that
     * cycle. */
    const nf_real cycle_error = (nf_real)out->n * NF_BY_PRECISION(FLT_EPSILON, DBL_EPSILON);
    nf_real noise = 0;
    while (heap.size > 0) {
        const int32_t from = nf_heap_pop(&heap);
        if (search.is_target) workspace->touched[search.settled] = from;
        if (!settle(&search, from, &workspace->wanted)) break;
        if (heap.size > 0) prefetch_list(out, heap.nodes[0], true);
        const nf_real here = distances[from], own_noise = cycle_error * (here < 0 ? -here : here);
        if (own_noise > noise) noise = own_noise;
        for (int64_t at = out->offsets[from], end = out->offsets[from + 1]; at < end; at++) {
            const int32_t to = out->nodes[at];
            const nf_real there = here + weights[at];
            if (there >= distances[to] || there >= search.ceiling) continue;
            if (heap.places[to] == NF_POPPED && distances[to] - there <= noise) continue;
            distances[to] = there;
            __builtin_prefetch(out->offsets + to);
            if (tree.predecessors) tree.predecessors[to] = from;
            nf_heap_offer(&heap, to,
                          potentials
                              ? there - nf_long_difference(potentials[to], potentials[tree.source])
                              : there);
        }
        NF_TRY(poll(workspace, search.settled));
    }
    for (int64_t at = 0; at < heap.size; at++) {
        heap.keys[at] = INFINITY;
        if (search.is_target) workspace->touched[search.settled + at] = heap.nodes[at];
    }
    close_search(&search, tree, workspace->touched, search.settled + heap.size, workspace);
    return NF_OK;
}

NF_ALWAYS_INLINE nf_vec_bits select_node(nf_vec_bits mask, int32_t node, nf_vec_bits otherwise) {
    return (mask & node) | (~mask & otherwise);
}

static void init_lanes(const nf_tree_workspace *workspace, const nf_tree *trees, int count,
                       int64_t n) {
    nf_real *labels = workspace->labels;
    nf_real_bits *parents = workspace->parents;
    const nf_real ceiling = ceiling_of(workspace);
    for (int64_t at = 0; at < n * NF_SOURCE_BATCH; at++) labels[at] = ceiling;
    for (int64_t at = 0; parents && at < n * NF_SOURCE_BATCH; at++) parents[at] = NF_NO_NODE;
    for (int lane = 0; lane < count; lane++)
        labels[(int64_t)trees[lane].source * NF_SOURCE_BATCH + lane] = 0;
}

/* The nodes that some source of a batch reaches at one distance. */
typedef struct frontier {
    int32_t *nodes;
    int64_t size;
    int parity;
    nf_real distance;
} frontier;

static inline void join_frontier(frontier *joined, nf_reached *reached, int32_t node,
                                 unsigned lanes) {
    if (!reached[node].by_level[joined->parity]) joined->nodes[joined->size++] = node;
    reached[node].by_level[joined->parity] |= (uint16_t)lanes;
    reached[node].ever |= (uint16_t)lanes;
}

/* Returns how many labels it set. */
static int64_t expand(const nf_edges *out, int32_t from, frontier *next,
                      const nf_tree_workspace *workspace) {
    nf_real *labels = workspace->labels;
    nf_real_bits *parents = workspace->parents;
    nf_reached *reached = workspace->reached;
    const int32_t *nodes = out->nodes;
    const unsigned lanes = reached[from].by_level[!next->parity];
    int64_t set = 0;
    reached[from].by_level[!next->parity] = 0;
    for (int64_t at = out->offsets[from], end = out->offsets[from + 1]; at < end; at++) {
        unsigned fresh = lanes & ~(unsigned)reached[nodes[at]].ever;
        if (fresh) join_frontier(next, reached, nodes[at], fresh);
        for (; fresh; fresh &= fresh - 1, set++) {
            const int64_t label = (int64_t)nodes[at] * NF_SOURCE_BATCH + __builtin_ctz(fresh);
            labels[label] = next->distance;
            if (parents) parents[label] = from;
        }
    }
    return set;
}

/* Offers the lanes to every neighbour, reached or not; `keep_unvisited` then keeps the new ones. */
static void flood(const nf_edges *out, int32_t from, int parity, nf_reached *reached) {
    const int32_t *nodes = out->nodes;
    const uint16_t lanes = reached[from].by_level[!parity];
    reached[from].by_level[!parity] = 0;
    for (int64_t at = out->offsets[from], end = out->offsets[from + 1]; at < end; at++)
        reached[nodes[at]].by_level[parity] |= lanes;
}

/* Returns how many labels it set. */
static int64_t keep_unvisited(int64_t n, frontier *next, const nf_tree_workspace *workspace) {
    const nf_vec distance = nf_vec_splat(next->distance);
    nf_vec *labels = workspace->labels;
    const nf_vec_bits bits = nf_lane_bits();
    int64_t set = 0, size = 0;
    for (int32_t node = 0; node < n; node++, labels += VECTORS) {
        nf_reached *here = workspace->reached + node;
        const uint16_t fresh = here->by_level[next->parity] & ~here->ever;
        here->by_level[next->parity] = fresh;
        here->ever |= fresh;
        next->nodes[size] = node;
        size += fresh != 0;
        set += __builtin_popcount(fresh);
        EACH_VECTOR(v) {
            labels[v] = nf_vec_select((bits << (v * NF_LANES) & fresh) != 0, distance, labels[v]);
        }
    }
    next->size = size;
    return set;
}

/* In a wide level the branches of `expand` are unpredictable. But it alone gives parents, and stops
 * within a level, which spares most edges of a dense graph. */
static bool floods(const nf_edges *out, const frontier *now, const nf_tree_workspace *workspace) {
    enum { WIDE_SHARE = 4, MOST_DEGREE = 64 };
    return !workspace->parents && now->size * WIDE_SHARE >= out->n &&
           out->offsets[out->n] <= MOST_DEGREE * out->n;
}

static nf_status breadth_first_batch(const nf_edges *out, double weight, const nf_tree *trees,
                                     int count, nf_tree_workspace *workspace) {
    frontier now = {workspace->heap.nodes, 0, 0, 0};
    init_lanes(workspace, trees, count, out->n);
    memset(workspace->reached, 0, (size_t)out->n * sizeof *workspace->reached);
    for (int lane = 0; lane < count; lane++)
        join_frontier(&now, workspace->reached, trees[lane].source, 1U << lane);
    for (int64_t unset = count * (out->n - 1), scanned = 0; now.size > 0 && unset > 0;) {
        if (now.distance + (nf_real)weight >= ceiling_of(workspace)) break;
        frontier next = {now.parity ? workspace->heap.nodes : workspace->heap.places, 0,
                         !now.parity, now.distance + (nf_real)weight};
        const bool flooding = floods(out, &now, workspace);
        for (int64_t at = 0; at < now.size && unset > 0; at++) {
            if (flooding)
                flood(out, now.nodes[at], next.parity, workspace->reached);
            else
                unset -= expand(out, now.nodes[at], &next, workspace);
            NF_TRY(poll(workspace, ++scanned));
        }
        if (flooding) unset -= keep_unvisited(out->n, &next, workspace);
        now = next;
    }
    labels_to_rows(workspace, workspace->wanted.targets, trees, count);
    parents_to_rows(workspace, trees, count, out->n);
    return NF_OK;
}

/* A node's key is the least of its labels that fell since it was last scanned. That label is final
 * when it is popped, so a node is scanned at most once a lane; with sources near each other, two or
 * three times in all. Parents change only with a strict gain, so they never close a cycle. */
NF_ALWAYS_INLINE void scan_batch(const nf_edges *out, int32_t from, nf_vec *labels,
                                 nf_vec_bits *parents, nf_heap *heap) {
    const nf_real *weights = out->weights;
    const int32_t *nodes = out->nodes;
    const nf_vec infinity = nf_vec_splat(NF_REAL_INFINITY);
    nf_vec here[VECTORS];
    EACH_VECTOR(v) here[v] = labels[(int64_t)from * VECTORS + v];
    for (int64_t at = out->offsets[from], end = out->offsets[from + 1]; at < end; at++) {
        const int64_t to = (int64_t)nodes[at] * VECTORS;
        const nf_vec weight = nf_vec_splat(weights[at]);
        nf_vec_bits gains[VECTORS], any = {0};
        EACH_VECTOR(v) any |= gains[v] = here[v] + weight < labels[to + v];
        if (!nf_vec_any(any)) continue;
        nf_vec least = infinity;
        EACH_VECTOR(v) {
            const nf_vec there = here[v] + weight;
            labels[to + v] = nf_vec_min(there, labels[to + v]);
            least = nf_vec_min(least, nf_vec_select(gains[v], there, infinity));
            if (parents) parents[to + v] = select_node(gains[v], from, parents[to + v]);
        }
        nf_heap_offer(heap, nodes[at], nf_vec_least(least));
    }
}

static nf_heap empty_heap(const nf_tree_workspace *workspace, int64_t n) {
    for (int64_t node = 0; node < n; node++) workspace->heap.places[node] = NF_NEVER_QUEUED;
    return workspace->heap;
}

static nf_status scan_until_empty(const nf_edges *out, nf_vec_bits *parents, nf_heap heap,
                                  const nf_tree_workspace *workspace) {
    for (int64_t popped = 1; heap.size > 0; popped++) {
        const int32_t from = nf_heap_pop(&heap);
        if (parents)
            scan_batch(out, from, workspace->labels, parents, &heap);
        else
            scan_batch(out, from, workspace->labels, NULL, &heap);
        NF_TRY(poll(workspace, popped));
    }
    return NF_OK;
}

static nf_status dijkstra_batch(const nf_edges *out, const nf_tree *trees, int count,
                                nf_tree_workspace *workspace) {
    nf_heap heap = empty_heap(workspace, out->n);
    init_lanes(workspace, trees, count, out->n);
    for (int lane = 0; lane < count; lane++) nf_heap_offer(&heap, trees[lane].source, 0);
    NF_TRY(scan_until_empty(out, workspace->parents, heap, workspace));
    labels_to_rows(workspace, workspace->wanted.targets, trees, count);
    parents_to_rows(workspace, trees, count, out->n);
    return NF_OK;
}

#include "jobs/paths/cpu/parents.h"
#include "jobs/paths/cpu/phast.h"

const nf_tree_kernels NF_VARIANT(nf_tree_kernels_for) = {
    breadth_first, dijkstra, breadth_first_batch, dijkstra_batch, sweep_batch, trace};
