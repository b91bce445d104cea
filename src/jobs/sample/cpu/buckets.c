/* Template: bucket pruning (../clouds.h) in a k-d tree, with a node's children one a lane.
 *
 * Under max-min, a pick lowers the scores that it reaches, and the root then holds the next pick.
 * Under the chain rule, it drops the points within the threshold and shrinks their boxes. The next
 * pick is found by branch and bound, on the distance to each box's farthest corner. */
#include "jobs/sample/cpu/buckets.h"

#include "engines/nearest/cpu/boxes.h"

enum { FAN = NF_TREE_FAN, FAN_BITS = 4, OUT = -1 };
_Static_assert(FAN == 1 << FAN_BITS, "a place holds a child's rank at each level");

typedef struct pick {
    const nf_real *point;
    int64_t place;
    nf_real threshold; /* rounded up */
    bool absolute, root, chain;
} pick;

static pick pick_at(const nf_buckets *buckets, const void *point, int64_t place) {
    const nf_clouds *clouds = buckets->clouds;
    nf_real threshold = (nf_real)clouds->threshold;
    if (threshold < clouds->threshold)
        threshold = NF_BY_PRECISION(nextafterf, nextafter)(threshold, NF_REAL_INFINITY);
    return (pick){point,        place, threshold, clouds->measure->absolute, clouds->measure->root,
                  clouds->chain};
}

NF_ALWAYS_INLINE nf_vec *scores_of(const nf_buckets *buckets, int level, int64_t node) {
    return (nf_vec *)buckets->scores[level] + node * NODE_VECTORS;
}

NF_ALWAYS_INLINE int64_t leader_of(const nf_buckets *buckets, int level, int64_t child) {
    return level == 0 ? child : buckets->leaders[level][child];
}

NF_ALWAYS_INLINE void measure_children(nf_buckets *buckets, const pick *from, box_side side,
                                       int level, int64_t node, nf_vec *distances) {
    const nf_kd_tree *tree = &buckets->tree;
    buckets->visits++;
    sum_to_boxes(from->absolute, side, tree->width, from->point,
                 nf_tree_children(tree, &tree->levels[level], node), distances);
    if (!from->root) return;
    NF_UNROLL for (int part = 0; part < NODE_VECTORS; part++) {
        distances[part] = nf_vec_sqrt(distances[part]);
    }
}

/* Hands the best of a node's children to its parent. */
NF_ALWAYS_INLINE void promote(const nf_buckets *buckets, int level, int64_t node) {
    const int64_t *indices = buckets->tree.levels->least_index;
    const nf_vec *scores = scores_of(buckets, level, node);
    const nf_real best = greatest_child(scores);
    unsigned tied = children_from(scores, best);
    int64_t leader = leader_of(buckets, level, node * FAN + __builtin_ctz(tied));
    while ((tied &= tied - 1) && best >= 0) {
        const int64_t other = leader_of(buckets, level, node * FAN + __builtin_ctz(tied));
        leader = indices[other] < indices[leader] ? other : leader;
    }
    ((nf_real *)buckets->scores[level + 1])[node] = best;
    buckets->leaders[level + 1][node] = leader;
}

/* Fits a node's box to its live children. */
static void shrink(const nf_buckets *buckets, int level, int64_t node) {
    const nf_kd_tree *tree = &buckets->tree;
    if (level + 1 == tree->height) return;
    const nf_boxes children = nf_tree_children(tree, &tree->levels[level], node);
    const nf_vec *scores = scores_of(buckets, level, node), far = nf_vec_splat(NF_REAL_INFINITY);
    for (int64_t axis = 0; axis < tree->width; axis++) {
        const nf_vec *lower = (const nf_vec *)children.lower + axis * NODE_VECTORS;
        const nf_vec *upper = (const nf_vec *)children.upper + axis * NODE_VECTORS;
        nf_vec low[NODE_VECTORS], high[NODE_VECTORS];
        NF_UNROLL for (int part = 0; part < NODE_VECTORS; part++) {
            const nf_vec_bits is_out = (nf_vec_bits)(scores[part] < 0);
            low[part] = nf_vec_select(is_out, far, lower[part]);
            high[part] = nf_vec_select(is_out, -far, upper[part]);
        }
        const int64_t at = (node / FAN * tree->width + axis) * FAN + node % FAN;
        ((nf_real *)tree->levels[level + 1].lower)[at] = least_child(low);
        ((nf_real *)tree->levels[level + 1].upper)[at] = greatest_child(high);
    }
}

static void begin(nf_buckets *buckets, const bool *taken) {
    const nf_kd_tree *tree = &buckets->tree;
    for (int64_t place = 0; place < tree->levels->count; place++)
        ((nf_real *)buckets->scores[0])[place] =
            taken[tree->levels->least_index[place]] ? OUT : NF_REAL_INFINITY;
    for (int level = 0; level < tree->height; level++) {
        const int64_t count = tree->levels[level].count;
        for (int64_t spare = count; spare % FAN; spare++) {
            ((nf_real *)buckets->scores[level])[spare] = OUT;
            if (level > 0) buckets->leaders[level][spare] = 0;
        }
        for (int64_t node = 0; node * FAN < count; node++) promote(buckets, level, node);
    }
}

NF_ALWAYS_INLINE void apply_to_points(nf_buckets *buckets, const pick *from, int64_t node) {
    nf_vec distances[NODE_VECTORS], *scores = scores_of(buckets, 0, node);
    measure_children(buckets, from, TO_POINT, 0, node, distances);
    NF_UNROLL for (int part = 0; part < NODE_VECTORS; part++) {
        scores[part] = from->chain ? nf_vec_select((nf_vec_bits)(distances[part] < from->threshold),
                                                   nf_vec_splat(OUT), scores[part])
                                   : nf_vec_min(scores[part], distances[part]);
    }
    promote(buckets, 0, node);
    if (from->chain) shrink(buckets, 0, node);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most NF_MOST_TREE_LEVELS deep */
static void apply_to_boxes(nf_buckets *buckets, const pick *from, int level, int64_t node) {
    const nf_vec *scores = scores_of(buckets, level, node);
    const nf_vec reach = nf_vec_splat(from->chain ? from->threshold : NF_REAL_INFINITY);
    nf_vec distances[NODE_VECTORS];
    measure_children(buckets, from, TO_NEAREST, level, node, distances);
    const int64_t holder = from->place < 0 ? -FAN : from->place >> (FAN_BITS * level);
    unsigned reached = (unsigned)(holder / FAN == node) << (holder & (FAN - 1));
    NF_UNROLL for (int part = 0; part < NODE_VECTORS; part++) {
        reached |= nf_lanes_below(distances[part], nf_vec_min(scores[part], reach))
                   << (part * NF_LANES);
    }
    if (!reached) return;
    for (; reached; reached &= reached - 1) {
        const int64_t child = node * FAN + __builtin_ctz(reached);
        if (level == 1)
            apply_to_points(buckets, from, child);
        else
            apply_to_boxes(buckets, from, level - 1, child);
    }
    promote(buckets, level, node);
    if (from->chain) shrink(buckets, level, node);
}

static void apply(nf_buckets *buckets, const void *point, int64_t place) {
    const pick from = pick_at(buckets, point, place);
    if (place >= 0) ((nf_real *)buckets->scores[0])[place] = OUT;
    if (buckets->tree.height == 1)
        apply_to_points(buckets, &from, 0);
    else
        apply_to_boxes(buckets, &from, buckets->tree.height - 1, 0);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most NF_MOST_TREE_LEVELS deep */
static void find_farthest(nf_buckets *buckets, const pick *from, int level, int64_t node,
                          nf_bucket_pick *best) {
    const int64_t *indices = buckets->tree.levels->least_index;
    const nf_vec *scores = scores_of(buckets, level, node);
    nf_vec bounds[NODE_VECTORS];
    measure_children(buckets, from, TO_FARTHEST, level, node, bounds);
    NF_UNROLL for (int part = 0; part < NODE_VECTORS; part++) {
        bounds[part] = nf_vec_min(bounds[part], scores[part]);
    }
    for (nf_real bound; (bound = greatest_child(bounds)) >= 0 && bound >= best->score;) {
        const int child = __builtin_ctz(children_from(bounds, bound));
        const int64_t leader = leader_of(buckets, level, node * FAN + child);
        bounds[child / NF_LANES][child % NF_LANES] = OUT;
        if (bound == best->score && indices[leader] > indices[best->place]) continue;
        if (level == 0)
            *best = (nf_bucket_pick){bound, leader};
        else
            find_farthest(buckets, from, level - 1, node * FAN + child, best);
    }
}

static nf_bucket_pick choose(nf_buckets *buckets, const void *latest) {
    const int top = buckets->tree.height;
    if (!buckets->clouds->chain)
        return (nf_bucket_pick){*(nf_real *)buckets->scores[top], *buckets->leaders[top]};
    const pick from = pick_at(buckets, latest, -1);
    nf_bucket_pick best = {OUT, 0};
    find_farthest(buckets, &from, top - 1, 0, &best);
    return best;
}

const nf_bucket_kernels NF_VARIANT(nf_bucket_kernels_for) = {begin, apply, choose};
