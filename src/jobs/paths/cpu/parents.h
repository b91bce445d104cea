/* Predecessors from distances, in the two stages of nf_tracing. Part of the SIMD template trees.c.
 */
#ifndef NF_JOBS_PATHS_CPU_PARENTS_H
#define NF_JOBS_PATHS_CPU_PARENTS_H

static bool is_tree(nf_tree tree, int64_t n, int32_t *scratch) {
    const nf_real *distances = tree.distances;
    for (int64_t node = 0; node < n; node++)
        if (tree.predecessors[node] == NF_NO_NODE && distances[node] < NF_REAL_INFINITY &&
            node != tree.source)
            return false;
    return nf_node_on_cycle(tree.predecessors, n, scratch) == NF_NO_NODE;
}

/* Returns a bit for each tree that must be grown anew. If every parent is nearer than its child,
 * there is no cycle to look for. */
static unsigned choose_parents(const nf_edges *in, const nf_tree *trees, int count,
                               nf_tree_workspace *workspace) {
    const nf_real *weights = in->weights;
    const nf_vec *labels = workspace->labels;
    nf_vec_bits *parents = workspace->parents;
    const nf_vec infinity = nf_vec_splat(NF_REAL_INFINITY);
    nf_vec_bits sources[VECTORS], in_doubt[VECTORS] = {0};
    for (int lane = 0; lane < NF_SOURCE_BATCH; lane++)
        sources[lane / NF_LANES][lane % NF_LANES] = trees[nf_min(lane, count - 1)].source;
    rows_to_labels(workspace, trees, count, in->n);
    for (int64_t to = 0; to < in->n; to++) {
        nf_vec least[VECTORS], of_parent[VECTORS];
        nf_vec_bits parent[VECTORS];
        EACH_VECTOR(v) {
            least[v] = of_parent[v] = infinity;
            parent[v] = (nf_vec_bits){0} + NF_NO_NODE;
        }
        for (int64_t at = in->offsets[to]; at < in->offsets[to + 1]; at++) {
            const int32_t from = in->nodes[at];
            EACH_VECTOR(v) {
                const nf_vec here = labels[(int64_t)from * VECTORS + v], there = here + weights[at];
                of_parent[v] = nf_vec_select(there < least[v], here, of_parent[v]);
                parent[v] = select_node(there < least[v], from, parent[v]);
                least[v] = nf_vec_min(least[v], there);
            }
        }
        EACH_VECTOR(v) {
            const nf_vec own = labels[to * VECTORS + v];
            in_doubt[v] |= (of_parent[v] >= own) & (own < infinity) & (sources[v] != (int32_t)to);
            parents[to * VECTORS + v] = parent[v];
        }
        if (poll(workspace, to) != NF_OK) return 0;
    }
    parents_to_rows(workspace, trees, count, in->n);
    unsigned suspect = 0;
    for (int lane = 0; lane < count; lane++) {
        trees[lane].predecessors[trees[lane].source] = NF_NO_NODE;
        if (in_doubt[lane / NF_LANES][lane % NF_LANES])
            suspect |= (unsigned)!is_tree(trees[lane], in->n, workspace->heap.nodes) << lane;
    }
    return suspect;
}

/* Returns whether it reached every node. */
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

static bool trace(const nf_edges *out, const nf_edges *in, const nf_tree *trees, int count,
                  double allowance, nf_tree_workspace *workspace) {
    const unsigned suspect = choose_parents(in, trees, count, workspace);
    bool complete = true;
    for (int lane = 0; lane < count; lane++)
        if (suspect >> lane & 1) complete &= regrow(out, trees[lane], allowance, workspace);
    return complete;
}

#endif
