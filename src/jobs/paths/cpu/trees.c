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
#include "jobs/paths/cpu/lanes.h"

enum { VECTORS = NF_SOURCE_BATCH / NF_LANES };
#define EACH_VECTOR(v) NF_UNROLL for (int(v) = 0; (v) < VECTORS; (v)++)

static inline nf_status poll(const nf_tree_workspace *workspace, int64_t nodes) {
    return nodes % NF_NODES_PER_POLL ? NF_OK
                                     : nf_progress_add(workspace->context, workspace->worker, 0);
}

static void init_tree(nf_tree tree, int64_t n) {
    nf_real *distances = tree.distances;
    for (int64_t node = 0; node < n; node++) distances[node] = NF_REAL_INFINITY;
    distances[tree.source] = 0;
    if (!tree.predecessors) return;
    for (int64_t node = 0; node < n; node++) tree.predecessors[node] = NF_NO_NODE;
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
    nf_real *distances = tree.distances;
    int32_t *queue = workspace->heap.nodes;
    init_tree(tree, out->n);
    queue[0] = tree.source;
    for (int64_t head = 0, size = 1; head < size && size < out->n; head++) {
        const int32_t from = queue[head];
        if (head + NODES_AHEAD < size) prefetch_list(out, queue[head + NODES_AHEAD], false);
        for (int64_t at = out->offsets[from], end = out->offsets[from + 1]; at < end; at++) {
            const int32_t to = out->nodes[at];
            if (distances[to] < NF_REAL_INFINITY) continue;
            distances[to] = distances[from] + (nf_real)weight;
            if (tree.predecessors) tree.predecessors[to] = from;
            queue[size++] = to;
            __builtin_prefetch(out->offsets + to);
        }
        NF_TRY(poll(workspace, head + 1));
    }
    return NF_OK;
}

static nf_heap empty_heap(const nf_tree_workspace *workspace, int64_t n) {
    for (int64_t node = 0; node < n; node++) workspace->heap.places[node] = NF_NEVER_QUEUED;
    return workspace->heap;
}

static nf_status dijkstra(const nf_edges *out, const nf_long_real *potentials, nf_tree tree,
                          nf_tree_workspace *workspace) {
    const nf_real *weights = out->weights;
    nf_real *distances = tree.distances;
    nf_heap heap = empty_heap(workspace, out->n);
    init_tree(tree, out->n);
    nf_heap_offer(&heap, tree.source, 0);
    /* Keys with potentials may round to a tie, and settle a node too soon. It is reopened, but not
     * for what rounding could gain on a cycle of weight 0: the predecessors would then form that
     * cycle. */
    const nf_real cycle_error = (nf_real)out->n * NF_BY_PRECISION(FLT_EPSILON, DBL_EPSILON);
    nf_real noise = 0;
    for (int64_t popped = 1; heap.size > 0; popped++) {
        const int32_t from = nf_heap_pop(&heap);
        if (heap.size > 0) prefetch_list(out, heap.nodes[0], true);
        const nf_real here = distances[from], own_noise = cycle_error * (here < 0 ? -here : here);
        if (own_noise > noise) noise = own_noise;
        for (int64_t at = out->offsets[from], end = out->offsets[from + 1]; at < end; at++) {
            const int32_t to = out->nodes[at];
            const nf_real there = here + weights[at];
            if (there >= distances[to]) continue;
            if (heap.places[to] == NF_POPPED && distances[to] - there <= noise) continue;
            distances[to] = there;
            __builtin_prefetch(out->offsets + to);
            if (tree.predecessors) tree.predecessors[to] = from;
            nf_heap_offer(&heap, to,
                          potentials
                              ? there - nf_long_difference(potentials[to], potentials[tree.source])
                              : there);
        }
        NF_TRY(poll(workspace, popped));
    }
    return NF_OK;
}

NF_ALWAYS_INLINE nf_vec_bits select_node(nf_vec_bits mask, int32_t node, nf_vec_bits otherwise) {
    return (mask & node) | (~mask & otherwise);
}

/* Lanes and rows are exchanged in blocks of nodes that stay in the L1 cache. */
enum { BLOCK_NODES = 64 };

static void lanes_to_rows(const nf_tree_workspace *workspace, const nf_tree *trees, int count,
                          int64_t n, bool with_distances) {
    const nf_real *labels = workspace->labels;
    const nf_real_bits *parents = workspace->parents;
    for (int64_t first = 0; first < n; first += BLOCK_NODES) {
        const int64_t end = nf_min(n, first + BLOCK_NODES);
        for (int lane = 0; lane < count; lane++) {
            const nf_tree tree = trees[lane];
            for (int64_t node = first; with_distances && node < end; node++)
                ((nf_real *)tree.distances)[node] = labels[node * NF_SOURCE_BATCH + lane];
            for (int64_t node = first; tree.predecessors && node < end; node++)
                tree.predecessors[node] = (int32_t)parents[node * NF_SOURCE_BATCH + lane];
        }
    }
}

/* Spare lanes repeat the last tree. */
static void rows_to_lanes(const nf_tree_workspace *workspace, const nf_tree *trees, int count,
                          int64_t n) {
    nf_real *labels = workspace->labels;
    for (int64_t first = 0; first < n; first += BLOCK_NODES) {
        for (int lane = 0; lane < NF_SOURCE_BATCH; lane++) {
            const nf_real *distances = trees[nf_min(lane, count - 1)].distances;
            for (int64_t node = first; node < nf_min(n, first + BLOCK_NODES); node++)
                labels[node * NF_SOURCE_BATCH + lane] = distances[node];
        }
    }
}

static void init_lanes(const nf_tree_workspace *workspace, const nf_tree *trees, int count,
                       int64_t n) {
    nf_real *labels = workspace->labels;
    nf_real_bits *parents = workspace->parents;
    for (int64_t at = 0; at < n * NF_SOURCE_BATCH; at++) labels[at] = NF_REAL_INFINITY;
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
    lanes_to_rows(workspace, trees, count, out->n, true);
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

static nf_status dijkstra_batch(const nf_edges *out, const nf_tree *trees, int count,
                                nf_tree_workspace *workspace) {
    nf_vec *labels = workspace->labels;
    nf_vec_bits *parents = workspace->parents;
    nf_heap heap = empty_heap(workspace, out->n);
    init_lanes(workspace, trees, count, out->n);
    for (int lane = 0; lane < count; lane++) nf_heap_offer(&heap, trees[lane].source, 0);
    for (int64_t popped = 1; heap.size > 0; popped++) {
        const int32_t from = nf_heap_pop(&heap);
        if (parents)
            scan_batch(out, from, labels, parents, &heap);
        else
            scan_batch(out, from, labels, NULL, &heap);
        NF_TRY(poll(workspace, popped));
    }
    lanes_to_rows(workspace, trees, count, out->n, true);
    return NF_OK;
}

static bool is_tree(nf_tree tree, int64_t n, int32_t *scratch) {
    const nf_real *distances = tree.distances;
    for (int64_t node = 0; node < n; node++)
        if (tree.predecessors[node] == NF_NO_NODE && distances[node] < NF_REAL_INFINITY &&
            node != tree.source)
            return false;
    return nf_node_on_cycle(tree.predecessors, n, scratch) == NF_NO_NODE;
}

static unsigned choose_parents(const nf_edges *in, const nf_tree *trees, int count,
                               nf_tree_workspace *workspace) {
    const nf_real *weights = in->weights;
    const nf_vec *labels = workspace->labels;
    nf_vec_bits *parents = workspace->parents;
    rows_to_lanes(workspace, trees, count, in->n);
    for (int64_t to = 0; to < in->n; to++) {
        nf_vec least[VECTORS];
        nf_vec_bits parent[VECTORS];
        EACH_VECTOR(v) {
            least[v] = nf_vec_splat(NF_REAL_INFINITY);
            parent[v] = (nf_vec_bits){0} + NF_NO_NODE;
        }
        for (int64_t at = in->offsets[to]; at < in->offsets[to + 1]; at++) {
            const int32_t from = in->nodes[at];
            EACH_VECTOR(v) {
                const nf_vec there = labels[(int64_t)from * VECTORS + v] + weights[at];
                parent[v] = select_node(there < least[v], from, parent[v]);
                least[v] = nf_vec_min(least[v], there);
            }
        }
        EACH_VECTOR(v) parents[to * VECTORS + v] = parent[v];
        if (poll(workspace, to) != NF_OK) return 0;
    }
    lanes_to_rows(workspace, trees, count, in->n, false);
    unsigned suspect = 0;
    for (int lane = 0; lane < count; lane++) {
        trees[lane].predecessors[trees[lane].source] = NF_NO_NODE;
        suspect |= (unsigned)!is_tree(trees[lane], in->n, workspace->heap.nodes) << lane;
    }
    return suspect;
}

static bool regrow(const nf_edges *out, nf_tree tree, double allowance,
                   nf_tree_workspace *workspace) {
    const nf_real *weights = out->weights, *distances = tree.distances;
    int32_t *queue = workspace->heap.nodes, *before = tree.predecessors;
    int64_t reachable = 0, size = 1;
    for (int64_t node = 0; node < out->n; node++) {
        reachable += distances[node] < NF_REAL_INFINITY;
        before[node] = NF_NO_NODE;
    }
    queue[0] = before[tree.source] = tree.source;
    for (double tolerance = 0; size < reachable && tolerance < INFINITY;) {
        double refused = INFINITY;
        for (int64_t head = 0; head < size && size < reachable; head++) {
            const int32_t from = queue[head];
            if (poll(workspace, head) != NF_OK) return false;
            for (int64_t at = out->offsets[from], end = out->offsets[from + 1]; at < end; at++) {
                const int32_t to = out->nodes[at];
                const double slack =
                    nf_slack(distances[from] + weights[at], distances[to], allowance);
                if (slack >= refused || before[to] != NF_NO_NODE) continue;
                if (slack > tolerance) {
                    refused = slack;
                } else {
                    before[to] = from;
                    queue[size++] = to;
                }
            }
        }
        tolerance = NF_TOLERANCE_GROWTH * refused;
    }
    before[tree.source] = NF_NO_NODE;
    return size == reachable;
}

const nf_tree_kernels NF_VARIANT(nf_tree_kernels_for) = {
    breadth_first, dijkstra, breadth_first_batch, dijkstra_batch, choose_parents, regrow};
