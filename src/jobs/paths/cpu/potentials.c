/* Johnson's potentials: p[v] = min(0, min over edges (u, v) of p[u] + weight), on CSR lists. They
 * are the distances from a source that has an edge of weight 0 to every node, by Goldberg and
 * Radzik's (1993) form of Bellman-Ford: each pass takes the nodes in the topological order of the
 * edges that could lower a potential. Sums are double-double, so that rounding neither makes nor
 * hides a negative cycle. */
#include "core/memory.h"
#include "core/progress.h"
#include "jobs/paths/cpu/search.h"

/* A gain below this share of a potential may be rounding. */
static const double NOISE = 0x1p-100;

typedef struct bellman_ford {
    const nf_edges *out;
    nf_long_real *potentials;
    int32_t *parents, *walks;
    int32_t *fallen, *order, *stack; /* the first lists nodes to start the next pass from */
    int64_t *next_edges;             /* of the nodes on the stack */
    bool *has_fallen, *is_ordered;   /* the second until it is scanned */
    int64_t fallen_count, ordered_count, steps;
} bellman_ford;

/* By how much an edge would lower its end's potential, to `there`; 0 if within the noise. */
static double gain_of(const bellman_ford *state, int32_t from, int64_t edge, nf_long_real *there) {
    *there = state->potentials[from];
    nf_long_add(there, nf_get_real(state->out->weights, state->out->dtype, edge));
    *there = nf_long_tidy(*there);
    const double gain = nf_long_difference(state->potentials[state->out->nodes[edge]], *there);
    return fabs(gain) > NOISE * -(state->potentials[from].high + there->high) ? gain : 0;
}

static nf_status poll(nf_context *context, bellman_ford *state) {
    return ++state->steps % NF_NODES_PER_POLL ? NF_OK : nf_progress_add(context, 0, 0);
}

/* Depth first over the edges whose reduced cost is 0 or less. Nodes are listed in postorder. */
static nf_status order_from(nf_context *context, bellman_ford *state, int32_t root) {
    const nf_edges *out = state->out;
    state->stack[0] = root;
    state->next_edges[0] = out->offsets[root];
    state->is_ordered[root] = true;
    for (int64_t top = 0; top >= 0;) {
        const int32_t from = state->stack[top];
        const int64_t edge = state->next_edges[top]++;
        nf_long_real there;
        if (edge == out->offsets[from + 1]) {
            state->order[state->ordered_count++] = from;
            top--;
            NF_TRY(poll(context, state));
        } else if (!state->is_ordered[out->nodes[edge]] &&
                   gain_of(state, from, edge, &there) >= 0) {
            const int32_t to = state->stack[++top] = out->nodes[edge];
            state->next_edges[top] = out->offsets[to];
            state->is_ordered[to] = true;
        }
    }
    return NF_OK;
}

static void scan(bellman_ford *state, int32_t from) {
    const nf_edges *out = state->out;
    state->is_ordered[from] = false;
    for (int64_t edge = out->offsets[from]; edge < out->offsets[from + 1]; edge++) {
        const int32_t to = out->nodes[edge];
        nf_long_real there;
        if (gain_of(state, from, edge, &there) <= 0) continue;
        state->potentials[to] = there;
        state->parents[to] = from;
        if (state->is_ordered[to] || state->has_fallen[to]) continue;
        state->has_fallen[to] = true;
        state->fallen[state->fallen_count++] = to;
    }
}

static nf_status relax_all(nf_context *context, bellman_ford *state, int64_t *cycle_node) {
    for (int64_t checked_at = 0; state->fallen_count > 0;) {
        while (state->fallen_count > 0) {
            const int32_t root = state->fallen[--state->fallen_count];
            state->has_fallen[root] = false;
            if (!state->is_ordered[root]) NF_TRY(order_from(context, state, root));
        }
        while (state->ordered_count > 0) {
            scan(state, state->order[--state->ordered_count]);
            NF_TRY(poll(context, state));
        }
        /* A cycle among the parents is negative, and any negative cycle leads to one in time. */
        if (state->steps - checked_at < state->out->n && state->fallen_count > 0) continue;
        checked_at = state->steps;
        const int64_t on_cycle = nf_node_on_cycle(state->parents, state->out->n, state->walks);
        if (on_cycle != NF_NO_NODE) return nf_fail_negative_cycle(context, on_cycle, cycle_node);
    }
    return NF_OK;
}

nf_status nf_find_potentials(nf_context *context, const nf_edges *out, nf_long_real **potentials,
                             int64_t *cycle_node) {
    const char *what = "Johnson's potentials";
    const int64_t n = out->n;
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof **potentials, what, potentials));
    const nf_scope scope = nf_scope_open(context);
    bellman_ford state = {.out = out, .potentials = *potentials, .fallen_count = n};
    int32_t **lists[] = {&state.parents, &state.walks, &state.fallen, &state.order, &state.stack};
    for (size_t at = 0; at < NF_COUNT_OF(lists); at++)
        NF_TRY(nf_alloc(context, NF_CPU, n, sizeof(int32_t), what, lists[at]));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof(int64_t), what, &state.next_edges));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof(bool), what, &state.has_fallen));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof(bool), what, &state.is_ordered));
    for (int32_t node = 0; node < n; node++) {
        state.potentials[node] = (nf_long_real){0, 0};
        state.parents[node] = NF_NO_NODE;
        state.fallen[node] = node;
        state.has_fallen[node] = true;
        state.is_ordered[node] = false;
    }
    NF_TRY(relax_all(context, &state, cycle_node));
    nf_scope_close(context, scope);
    return NF_OK;
}
