/* Distances from a source that has an edge of weight 0 to every node, by Goldberg and Radzik's
 * (1993) form of Bellman-Ford: each pass takes the nodes in the order of the edges that could gain.
 * Sums have twice the precision, so that rounding neither makes nor hides a negative cycle. */
#include "core/memory.h"
#include "core/progress.h"
#include "jobs/paths/cpu/search.h"

/* A gain below this share of a potential may be rounding. */
static const double NOISE = 0x1p-100;

typedef struct relaxing {
    const nf_edges *out;
    nf_long_real *potentials;
    int32_t *parents, *walks;
    int32_t *fallen, *order, *stack; /* the first lists nodes to start the next pass from */
    int64_t *next_edges;             /* of the nodes on the stack */
    bool *has_fallen, *is_ordered;   /* the second until it is scanned */
    int64_t fallen_count, ordered_count, steps;
} relaxing;

/* By how much an edge would lower its end's potential, to `there`; 0 if within the noise. */
static double gain_of(const relaxing *it, int32_t from, int64_t edge, nf_long_real *there) {
    *there = it->potentials[from];
    nf_long_add(there, nf_get_real(it->out->weights, it->out->dtype, edge));
    *there = nf_long_tidy(*there);
    const double gain = nf_long_difference(it->potentials[it->out->nodes[edge]], *there);
    return fabs(gain) > NOISE * -(it->potentials[from].high + there->high) ? gain : 0;
}

static nf_status poll(nf_context *context, relaxing *it) {
    return ++it->steps % NF_NODES_PER_POLL ? NF_OK : nf_progress_add(context, 0, 0);
}

/* Depth first over the edges that lose nothing. Nodes are listed as they are left. */
static nf_status order_from(nf_context *context, relaxing *it, int32_t root) {
    const nf_edges *out = it->out;
    it->stack[0] = root;
    it->next_edges[0] = out->offsets[root];
    it->is_ordered[root] = true;
    for (int64_t top = 0; top >= 0;) {
        const int32_t from = it->stack[top];
        const int64_t edge = it->next_edges[top]++;
        nf_long_real there;
        if (edge == out->offsets[from + 1]) {
            it->order[it->ordered_count++] = from;
            top--;
            NF_TRY(poll(context, it));
        } else if (!it->is_ordered[out->nodes[edge]] && gain_of(it, from, edge, &there) >= 0) {
            const int32_t to = it->stack[++top] = out->nodes[edge];
            it->next_edges[top] = out->offsets[to];
            it->is_ordered[to] = true;
        }
    }
    return NF_OK;
}

static void scan(relaxing *it, int32_t from) {
    const nf_edges *out = it->out;
    it->is_ordered[from] = false;
    for (int64_t edge = out->offsets[from]; edge < out->offsets[from + 1]; edge++) {
        const int32_t to = out->nodes[edge];
        nf_long_real there;
        if (gain_of(it, from, edge, &there) <= 0) continue;
        it->potentials[to] = there;
        it->parents[to] = from;
        if (it->is_ordered[to] || it->has_fallen[to]) continue;
        it->has_fallen[to] = true;
        it->fallen[it->fallen_count++] = to;
    }
}

static nf_status relax_all(nf_context *context, relaxing *it, int64_t *cycle_node) {
    for (int64_t checked_at = 0; it->fallen_count > 0;) {
        while (it->fallen_count > 0) {
            const int32_t root = it->fallen[--it->fallen_count];
            it->has_fallen[root] = false;
            if (!it->is_ordered[root]) NF_TRY(order_from(context, it, root));
        }
        while (it->ordered_count > 0) {
            scan(it, it->order[--it->ordered_count]);
            NF_TRY(poll(context, it));
        }
        /* A loop among the parents is a negative cycle, and each of those makes one in time. */
        if (it->steps - checked_at < it->out->n && it->fallen_count > 0) continue;
        checked_at = it->steps;
        const int64_t looped = nf_node_on_loop(it->parents, it->out->n, it->walks);
        if (looped != NF_NO_NODE) return nf_fail_negative_cycle(context, looped, cycle_node);
    }
    return NF_OK;
}

nf_status nf_find_potentials(nf_context *context, const nf_edges *out, nf_long_real **potentials,
                             int64_t *cycle_node) {
    const char *what = "Johnson's potentials";
    const int64_t n = out->n;
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof **potentials, what, potentials));
    const nf_scope scope = nf_scope_open(context);
    relaxing it = {.out = out, .potentials = *potentials, .fallen_count = n};
    int32_t **lists[] = {&it.parents, &it.walks, &it.fallen, &it.order, &it.stack};
    for (size_t at = 0; at < NF_COUNT_OF(lists); at++)
        NF_TRY(nf_alloc(context, NF_CPU, n, sizeof(int32_t), what, lists[at]));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof(int64_t), what, &it.next_edges));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof(bool), what, &it.has_fallen));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof(bool), what, &it.is_ordered));
    for (int32_t node = 0; node < n; node++) {
        it.potentials[node] = (nf_long_real){0, 0};
        it.parents[node] = NF_NO_NODE;
        it.fallen[node] = node;
        it.has_fallen[node] = true;
        it.is_ordered[node] = false;
    }
    NF_TRY(relax_all(context, &it, cycle_node));
    nf_scope_close(context, scope);
    return NF_OK;
}
