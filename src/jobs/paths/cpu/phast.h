/* PHAST (Delling, Goldberg, Nowatzyk and Werneck, 2011) for a batch of sources, one per lane: climb
 * from the sources, search the core, and sweep down the hierarchy with
 *     d[v] = min over edges (u, v) from lower slots of d[u] + weight.
 * Labels are (slots, NF_SOURCE_BATCH). Part of the SIMD template trees.c. */
#ifndef NF_JOBS_PATHS_CPU_PHAST_H
#define NF_JOBS_PATHS_CPU_PHAST_H

enum { WORD_BITS = 64 };

static inline bool is_climbed(const nf_tree_workspace *workspace, int64_t slot) {
    return workspace->climbed[(uint64_t)slot / WORD_BITS] >> (uint64_t)slot % WORD_BITS & 1;
}

/* Labels outside the core hold nothing until a climb meets them, which saves a pass. */
static inline nf_vec *climb_to(const nf_tree_workspace *workspace, int64_t slot, nf_vec ceiling) {
    nf_vec *label = (nf_vec *)workspace->labels + slot * VECTORS;
    if (!is_climbed(workspace, slot)) EACH_VECTOR(v) label[v] = ceiling;
    workspace->climbed[slot / WORD_BITS] |= UINT64_C(1) << slot % WORD_BITS;
    return label;
}

/* Edges lead to lower slots, so a label is final when its turn comes. */
static void climb(const nf_edges *up, nf_vec ceiling, const nf_tree_workspace *workspace) {
    const nf_real *weights = up->weights;
    for (int64_t word = (up->n - 1) / WORD_BITS; word >= 0; word--) {
        for (uint64_t left = UINT64_MAX; workspace->climbed[word] & left;) {
            const int bit = WORD_BITS - 1 - __builtin_clzll(workspace->climbed[word] & left);
            const int64_t from = word * WORD_BITS + bit;
            const nf_vec *here = (nf_vec *)workspace->labels + from * VECTORS;
            left = (UINT64_C(1) << bit) - 1;
            for (int64_t at = up->offsets[from]; at < up->offsets[from + 1]; at++) {
                nf_vec *label = climb_to(workspace, up->nodes[at], ceiling);
                EACH_VECTOR(v) label[v] = nf_vec_min(label[v], here[v] + weights[at]);
            }
        }
    }
}

static nf_status search_core(const nf_edges *core, nf_vec ceiling,
                             const nf_tree_workspace *workspace) {
    nf_heap heap = empty_heap(workspace, core->n);
    for (int32_t slot = 0; slot < core->n; slot++) {
        const bool is_entry = is_climbed(workspace, slot);
        const nf_vec *label = climb_to(workspace, slot, ceiling);
        if (!is_entry) continue;
        nf_vec least = label[0];
        EACH_VECTOR(v) least = nf_vec_min(least, label[v]);
        nf_heap_offer(&heap, slot, nf_vec_least(least));
    }
    return scan_until_empty(core, NULL, heap, workspace);
}

static nf_status descend(const nf_hierarchy *hierarchy, nf_vec ceiling,
                         const nf_tree_workspace *workspace) {
    const nf_edges down = hierarchy->down;
    const nf_real *weights = down.weights;
    nf_vec *labels = workspace->labels;
    for (int64_t step = 0; step < hierarchy->swept_count; step++) {
        const int64_t to = hierarchy->swept[step];
        nf_vec least[VECTORS];
        EACH_VECTOR(v) least[v] = ceiling;
        if (is_climbed(workspace, to)) EACH_VECTOR(v) least[v] = labels[to * VECTORS + v];
        for (int64_t at = down.offsets[to], end = down.offsets[to + 1]; at < end; at++) {
            const nf_vec *from = labels + (int64_t)down.nodes[at] * VECTORS;
            EACH_VECTOR(v) least[v] = nf_vec_min(least[v], from[v] + weights[at]);
        }
        EACH_VECTOR(v) labels[to * VECTORS + v] = least[v];
        NF_TRY(poll(workspace, step + 1));
    }
    return NF_OK;
}

static nf_status sweep_batch(const nf_hierarchy *hierarchy, const nf_tree *trees, int count,
                             nf_tree_workspace *workspace) {
    const nf_vec ceiling = nf_vec_splat(ceiling_of(workspace));
    memset(workspace->climbed, 0,
           (size_t)nf_ceil_div(hierarchy->up.n, WORD_BITS) * sizeof(uint64_t));
    for (int lane = 0; lane < count; lane++)
        climb_to(workspace, hierarchy->slots[trees[lane].source],
                 ceiling)[lane / NF_LANES][lane % NF_LANES] = 0;
    climb(&hierarchy->up, ceiling, workspace);
    NF_TRY(search_core(&hierarchy->core, ceiling, workspace));
    NF_TRY(descend(hierarchy, ceiling, workspace));
    labels_to_rows(workspace, hierarchy->column_slots, trees, count);
    return NF_OK;
}

#endif
