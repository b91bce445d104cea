/* Least degree first, and then simulated annealing. A step draws a node, and puts it in the set in
 * place of its chosen neighbours: always if there is none, often for one, and seldom for two.
 * The work is counted, not timed, so the result is the same on any machine. */
#include "jobs/sample/independent.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/progress.h"
#include "core/random.h"

enum { NONE = -1 };
static const uint32_t BARRED = 1U << 31; /* the tightness of a starting node and its neighbours */
static const double SWAP_CHANCE = 0.5, FIRST_HEAT = 0.02; /* with one chosen neighbour, and two */

typedef struct search {
    const nf_adjacency *graph;
    bool *chosen;
    uint32_t *tightness; /* chosen neighbours */
    int64_t size;
    double work;
} search;

static int64_t degree_of(const nf_adjacency *graph, int64_t node) {
    return graph->offsets[node + 1] - graph->offsets[node];
}

static void flip(search *state, int64_t node) {
    const int change = state->chosen[node] ? -1 : 1;
    uint32_t *tightness = state->tightness;
    state->chosen[node] = change > 0;
    state->size += change;
    state->work += (double)degree_of(state->graph, node);
    for (int64_t edge = state->graph->offsets[node]; edge < state->graph->offsets[node + 1]; edge++)
        tightness[state->graph->neighbours[edge]] += (uint32_t)change;
}

/* Free nodes, in a doubly linked list for each number of free neighbours. */
typedef struct buckets {
    int64_t *heads, *next, *previous, *degrees; /* a degree is NONE once the node has left */
    int64_t lowest;
} buckets;

static void enter(buckets *lists, int64_t node, int64_t degree) {
    lists->degrees[node] = degree;
    lists->previous[node] = NONE;
    lists->next[node] = lists->heads[degree];
    if (lists->next[node] != NONE) lists->previous[lists->next[node]] = node;
    lists->heads[degree] = node;
    lists->lowest = nf_min(lists->lowest, degree);
}

static int64_t leave(const buckets *lists, int64_t node) {
    const int64_t degree = lists->degrees[node], next = lists->next[node];
    const int64_t previous = lists->previous[node];
    *(previous == NONE ? lists->heads + degree : lists->next + previous) = next;
    if (next != NONE) lists->previous[next] = previous;
    lists->degrees[node] = NONE;
    return degree;
}

static void strike(const nf_adjacency *graph, buckets *lists, int64_t node) {
    if (lists->degrees[node] == NONE) return;
    (void)leave(lists, node);
    for (int64_t edge = graph->offsets[node]; edge < graph->offsets[node + 1]; edge++) {
        const int64_t other = graph->neighbours[edge];
        if (lists->degrees[other] != NONE) enter(lists, other, leave(lists, other) - 1);
    }
}

static nf_status take_least_degrees(nf_context *context, search *state) {
    const nf_adjacency *graph = state->graph;
    const int64_t count = graph->count;
    const nf_scope scope = nf_scope_open(context);
    int64_t *memory;
    NF_TRY(nf_alloc(context, NF_CPU, 4 * count, sizeof *memory, "the degrees", &memory));
    buckets lists = {memory, memory + count, memory + 2 * count, memory + 3 * count, 0};
    for (int64_t node = 0; node < count; node++) lists.heads[node] = NONE;
    for (int64_t node = count - 1; node >= 0; node--) enter(&lists, node, degree_of(graph, node));
    for (int64_t node = 0; node < count; node++)
        if (state->tightness[node]) strike(graph, &lists, node);
    while (lists.lowest < count) {
        const int64_t node = lists.heads[lists.lowest];
        if (node == NONE) {
            lists.lowest++;
            continue;
        }
        flip(state, node);
        strike(graph, &lists, node);
        for (int64_t edge = graph->offsets[node]; edge < graph->offsets[node + 1]; edge++)
            strike(graph, &lists, graph->neighbours[edge]);
        if (state->size % 64 == 0) NF_TRY(nf_progress_add(context, 0, 0));
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

static void put_in(search *state, int64_t node) {
    const uint32_t *other = state->graph->neighbours + state->graph->offsets[node];
    for (; state->tightness[node] > 0; other++)
        if (state->chosen[*other]) flip(state, *other);
    flip(state, node);
}

/* Each sweep offers every node once, and keeps the best set at its end. */
static nf_status anneal(nf_context *context, search *state, int64_t enough, bool *best) {
    const int64_t count = state->graph->count;
    const double budget = fmin(8 * (double)count * (double)count + 1e5, 1e9);
    int64_t best_size = state->size;
    uint64_t drawn = 0;
    memcpy(best, state->chosen, (size_t)count);
    nf_progress_start(context, "steps", budget);
    for (state->work = 0; state->work < budget && best_size < enough;) {
        const double left = 1 - state->work / budget, heat = FIRST_HEAT * left * left;
        for (int64_t node = 0; node < count; node++) {
            const uint32_t tightness = state->tightness[node];
            if (tightness > 2 || state->chosen[node]) continue;
            if (tightness == 0 || nf_random_at(0, drawn++) < (tightness == 1 ? SWAP_CHANCE : heat))
                put_in(state, node);
        }
        state->work += 4 * (double)count;
        if (state->size > best_size) memcpy(best, state->chosen, (size_t)count);
        best_size = nf_max(best_size, state->size);
        NF_TRY(nf_progress_reach(context, fmin(state->work, budget)));
    }
    return NF_OK;
}

nf_status nf_find_independent_set(nf_context *context, const nf_adjacency *graph,
                                  const int64_t *start, int64_t start_count, int64_t enough,
                                  bool *chosen) {
    search state = {.graph = graph, .size = start_count};
    NF_TRY(nf_alloc_zeros(context, graph->count, sizeof(bool), "the picks", &state.chosen));
    NF_TRY(nf_alloc_zeros(context, graph->count, sizeof(uint32_t), "the picks", &state.tightness));
    for (int64_t at = 0; at < start_count; at++) {
        state.chosen[start[at]] = true;
        state.tightness[start[at]] = BARRED;
        for (int64_t edge = graph->offsets[start[at]]; edge < graph->offsets[start[at] + 1]; edge++)
            state.tightness[graph->neighbours[edge]] = BARRED;
    }
    NF_TRY(take_least_degrees(context, &state));
    NF_TRY(anneal(context, &state, enough, chosen));
    /* A sweep may have freed a node that it had passed. */
    for (int64_t node = 0; node < graph->count; node++)
        if (state.chosen[node] != chosen[node]) flip(&state, node);
    for (int64_t node = 0; node < graph->count; node++)
        if (!state.chosen[node] && state.tightness[node] == 0) flip(&state, node);
    memcpy(chosen, state.chosen, (size_t)graph->count);
    return NF_OK;
}
