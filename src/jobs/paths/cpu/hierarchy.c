/* Builds the hierarchy in rounds. Each contracts an independent set of the nodes that need the
 * fewest shortcuts. Unlike the usual order by simulated contraction, that takes about as long as
 * five searches, which suits a hierarchy that serves one call. */
#include "jobs/paths/cpu/hierarchy.h"

#include "core/memory.h"
#include "core/progress.h"
#include "core/threads.h"
#include "jobs/paths/cpu/shortcuts.h"

static const char WHAT[] = "the hierarchy";

/* What a round takes one core. */
static const double SECONDS_PER_ARC = 15e-9, SECONDS_PER_WITNESS = 1.2e-9;

enum {
    ROOM_PER_EDGE = 3,   /* of each kind of list */
    SCORES = 1024,       /* a node that needs more shortcuts stays in the core */
    CANDIDATE_SHARE = 2, /* a round looks at the half with the least scores */
    SMALLEST_CORE = 8
};

/* The edges of the contracted nodes, in the order of contraction. Their ends are nodes of the
 * caller's graph. */
typedef struct removed_arcs {
    int64_t *ends; /* of each list, after a 0 */
    nf_round_arc *arcs;
} removed_arcs;

typedef struct contraction {
    nf_round round;
    int64_t room, edges;
    int32_t *names; /* by node of the round: the caller's number */
    int32_t *in_degrees, *by_score;
    int64_t *next_down;         /* by node of the round: where its next edge goes in `down` */
    int32_t *order;             /* of contraction, by the caller's numbers */
    int64_t contracted, chosen; /* before this round, and in it */
    removed_arcs up, down;
} contraction;

static nf_status allocate_lists(nf_context *context, int64_t n, int64_t room, nf_arc_lists *lists) {
    lists->n = n;
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *lists->starts, WHAT, &lists->starts));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *lists->counts, WHAT, &lists->counts));
    return nf_alloc(context, NF_CPU, room, sizeof *lists->arcs, WHAT, &lists->arcs);
}

static nf_status allocate_removed(nf_context *context, int64_t n, int64_t room,
                                  removed_arcs *removed) {
    NF_TRY(nf_alloc(context, NF_CPU, n + 1, sizeof *removed->ends, WHAT, &removed->ends));
    removed->ends[0] = 0;
    return nf_alloc(context, NF_CPU, room, sizeof *removed->arcs, WHAT, &removed->arcs);
}

static nf_status start(nf_context *context, const nf_edges *out, contraction *work) {
    const int64_t n = out->n;
    nf_round *round = &work->round;
    round->stride = nf_ceil_div(n, NF_ALIGNMENT) * NF_ALIGNMENT;
    NF_TRY(allocate_lists(context, n, work->room, &round->graph));
    NF_TRY(allocate_lists(context, n, work->room, &round->merged));
    NF_TRY(allocate_removed(context, n, work->room, &work->up));
    NF_TRY(allocate_removed(context, n, work->room, &work->down));
    int32_t **lists[] = {&round->renumbered, &round->survivors, &work->names,
                         &work->in_degrees,  &work->by_score,   &work->order};
    for (size_t at = 0; at < NF_COUNT_OF(lists); at++)
        NF_TRY(nf_alloc(context, NF_CPU, n, sizeof(int32_t), WHAT, lists[at]));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof(int64_t), WHAT, &work->next_down));
    round->workers = nf_workers_with_room(context, nf_thread_count(context),
                                          (double)round->stride * sizeof(double));
    NF_TRY(nf_alloc_zeros(context, round->workers * round->stride, sizeof(double), WHAT,
                          &round->scratch));
    for (int32_t from = 0; from < n; from++) {
        work->names[from] = from;
        round->graph.starts[from] = work->edges;
        for (int64_t at = out->offsets[from]; at < out->offsets[from + 1]; at++)
            if (out->nodes[at] != from)
                round->graph.arcs[work->edges++] =
                    (nf_round_arc){nf_weight_at(out, at), out->nodes[at]};
        round->graph.counts[from] = (int32_t)(work->edges - round->graph.starts[from]);
    }
    return NF_OK;
}

/* The shortcuts that a node needs at most. */
static int64_t score_of(const contraction *work, int64_t node) {
    return nf_min(SCORES, (int64_t)work->in_degrees[node] * work->round.graph.counts[node]);
}

/* Returns how many of `by_score` are candidates. */
static int64_t sort_by_score(const contraction *work) {
    const nf_arc_lists *graph = &work->round.graph;
    memset(work->in_degrees, 0, (size_t)graph->n * sizeof *work->in_degrees);
    for (int64_t from = 0; from < graph->n; from++)
        for (int32_t at = 0; at < graph->counts[from]; at++)
            work->in_degrees[graph->arcs[graph->starts[from] + at].node]++;
    int64_t firsts[SCORES + 2] = {0}, candidates = 0;
    for (int64_t node = 0; node < graph->n; node++) firsts[score_of(work, node) + 1]++;
    for (int score = 0; score < SCORES; score++) {
        firsts[score + 1] += firsts[score];
        if (firsts[score] * CANDIDATE_SHARE < graph->n) candidates = firsts[score + 1];
    }
    for (int32_t node = 0; node < graph->n; node++)
        work->by_score[firsts[score_of(work, node)]++] = node;
    return candidates;
}

/* Greedily, while the lists have room. The chosen come first in `by_score`, and are marked in
 * `renumbered`. Returns how many arcs the round will merge. */
static int64_t choose_nodes(contraction *work) {
    enum { FREE, BLOCKED };
    const nf_arc_lists *graph = &work->round.graph;
    const int64_t candidates = sort_by_score(work);
    int32_t *state = work->round.renumbered;
    int64_t *up = work->up.ends + work->contracted, *down = work->down.ends + work->contracted;
    int64_t merged = work->edges, chosen = 0;
    memset(state, 0, (size_t)graph->n * sizeof *state);
    for (int64_t at = 0; at < candidates; at++) {
        const int32_t node = work->by_score[at];
        if (state[node] != FREE) continue;
        const nf_round_arc *list = graph->arcs + graph->starts[node];
        const int64_t out = graph->counts[node], in = work->in_degrees[node];
        bool is_free = true;
        for (int64_t edge = 0; edge < out; edge++)
            is_free &= state[list[edge].node] != NF_CONTRACTED;
        if (!is_free) continue;
        const int64_t grown = merged + in * out - in - out;
        if (nf_max(grown, nf_max(up[chosen] + out, down[chosen] + in)) > work->room) break;
        for (int64_t edge = 0; edge < out; edge++) state[list[edge].node] = BLOCKED;
        state[node] = NF_CONTRACTED;
        merged = grown;
        up[chosen + 1] = up[chosen] + out;
        down[chosen + 1] = down[chosen] + in;
        work->by_score[chosen++] = node;
    }
    work->chosen = chosen;
    return merged;
}

/* Records the edges of the chosen nodes, and numbers the others anew. */
static void remove_chosen(contraction *work) {
    nf_round *round = &work->round;
    const nf_arc_lists *graph = &round->graph;
    for (int64_t at = 0; at < work->chosen; at++, work->contracted++) {
        const int32_t node = work->by_score[at];
        const nf_round_arc *list = graph->arcs + graph->starts[node];
        nf_round_arc *up = work->up.arcs + work->up.ends[work->contracted];
        for (int32_t edge = 0; edge < graph->counts[node]; edge++)
            up[edge] = (nf_round_arc){list[edge].weight, work->names[list[edge].node]};
        work->next_down[node] = work->down.ends[work->contracted];
        work->order[work->contracted] = work->names[node];
    }
    int32_t count = 0;
    for (int32_t from = 0; from < graph->n; from++) {
        if (round->renumbered[from] == NF_CONTRACTED) continue;
        const nf_round_arc *arc = graph->arcs + graph->starts[from];
        for (const nf_round_arc *end = arc + graph->counts[from]; arc < end; arc++)
            if (round->renumbered[arc->node] == NF_CONTRACTED)
                work->down.arcs[work->next_down[arc->node]++] =
                    (nf_round_arc){arc->weight, work->names[from]};
        work->names[count] = work->names[from];
        round->survivors[count] = from;
        round->renumbered[from] = count++;
    }
    round->survivor_count = count;
}

static double query_seconds(const nf_paths_job *job, const contraction *work, int64_t contracted,
                            int64_t core_edges) {
    return nf_paths_hierarchy_seconds(job, job->graph.n - contracted, core_edges,
                                      work->down.ends[contracted]);
}

/* Until a round costs more than it gains. Before it, the gain is taken to be that of leaving the
 * mean degree as it is. */
static nf_status run_rounds(nf_context *context, const nf_paths_job *job, bool insists,
                            contraction *work) {
    const nf_arc_lists *graph = &work->round.graph;
    while (graph->n > SMALLEST_CORE) {
        NF_TRY(nf_progress_add(context, 0, 0));
        const double merged = (double)choose_nodes(work), n = (double)graph->n;
        const double left = n - (double)work->chosen;
        const double seconds =
            merged * (SECONDS_PER_ARC +
                      SECONDS_PER_WITNESS * fmin(merged / fmax(1, left), NF_MOST_WITNESS_DEGREE));
        const double before = query_seconds(job, work, work->contracted, work->edges);
        const double hoped = query_seconds(job, work, work->contracted + work->chosen,
                                           (int64_t)((double)work->edges * left / n));
        const double least_share = 0.01; /* so that the rounds are few */
        if (left > (1 - least_share) * n || (!insists && before - hoped < seconds)) break;
        remove_chosen(work);
        NF_TRY(nf_add_shortcuts(context, &work->round, seconds));
        work->edges = 0;
        for (int64_t node = 0; node < graph->n; node++) work->edges += graph->counts[node];
        const double after = query_seconds(job, work, work->contracted, work->edges);
        if (!insists && before - after < seconds) break;
    }
    return NF_OK;
}

static nf_status allocate_edges(nf_context *context, int64_t n, int64_t room, nf_dtype dtype,
                                nf_edges *edges) {
    *edges = (nf_edges){.n = n, .dtype = dtype};
    NF_TRY(nf_alloc(context, NF_CPU, n + 1, sizeof *edges->offsets, WHAT, &edges->offsets));
    NF_TRY(nf_alloc(context, NF_CPU, room, sizeof *edges->nodes, WHAT, &edges->nodes));
    return nf_alloc(context, NF_CPU, room, nf_real_size(dtype), WHAT, &edges->weights);
}

/* `slots` renumbers the arcs' ends, unless it is NULL. */
static void append_list(const nf_edges *edges, int64_t slot, const nf_round_arc *arcs,
                        int64_t count, const int32_t *slots) {
    const int64_t first = edges->offsets[slot];
    for (int64_t at = 0; at < count; at++) {
        edges->nodes[first + at] = slots ? slots[arcs[at].node] : arcs[at].node;
        nf_set_real(edges->weights, edges->dtype, first + at, arcs[at].weight);
    }
    edges->offsets[slot + 1] = first + count;
}

static void list_by_slot(const removed_arcs *removed, const nf_hierarchy *hierarchy,
                         const nf_edges *edges) {
    for (int64_t slot = 0; slot <= hierarchy->core.n; slot++) edges->offsets[slot] = 0;
    for (int64_t slot = hierarchy->core.n; slot < edges->n; slot++) {
        const int64_t *ends = removed->ends + (edges->n - 1 - slot);
        append_list(edges, slot, removed->arcs + ends[0], ends[1] - ends[0], hierarchy->slots);
    }
}

static void fill_hierarchy(const contraction *work, nf_hierarchy *hierarchy) {
    const nf_arc_lists *core = &work->round.graph;
    const int64_t n = hierarchy->up.n;
    hierarchy->core.n = core->n;
    hierarchy->core.offsets[0] = 0;
    for (int32_t slot = 0; slot < core->n; slot++) {
        hierarchy->slots[work->names[slot]] = slot;
        append_list(&hierarchy->core, slot, core->arcs + core->starts[slot], core->counts[slot],
                    NULL);
    }
    for (int64_t at = 0; at < work->contracted; at++)
        hierarchy->slots[work->order[at]] = (int32_t)(n - 1 - at);
    list_by_slot(&work->up, hierarchy, &hierarchy->up);
    list_by_slot(&work->down, hierarchy, &hierarchy->down);
}

/* As in restricted PHAST (Delling, Goldberg and Werneck, 2011). `is_needed` is scratch. */
static void restrict_to_columns(const nf_paths_job *job, int32_t *is_needed,
                                nf_hierarchy *hierarchy) {
    const nf_edges *down = &hierarchy->down;
    memset(is_needed, 0, (size_t)down->n * sizeof *is_needed);
    for (int64_t column = 0; column < job->columns; column++) {
        const int32_t slot = hierarchy->slots[job->targets ? job->targets[column] : column];
        hierarchy->column_slots[column] = slot;
        is_needed[slot] = true;
    }
    for (int64_t slot = down->n - 1; job->targets && slot >= 0; slot--)
        for (int64_t at = down->offsets[slot]; is_needed[slot] && at < down->offsets[slot + 1];
             at++)
            is_needed[down->nodes[at]] = true;
    for (int32_t slot = (int32_t)hierarchy->core.n; slot < down->n; slot++)
        if (is_needed[slot]) hierarchy->swept[hierarchy->swept_count++] = slot;
}

nf_status nf_contract(nf_context *context, const nf_paths_job *job, const nf_edges *out,
                      bool insists, nf_hierarchy *hierarchy) {
    const int64_t n = out->n, edges = out->offsets[n];
    contraction work = {.room = ROOM_PER_EDGE * edges + 1};
    const double bytes_per_node = 128 + 2 * 16 * sizeof(double); /* with one worker's labels */
    const double bytes_per_room = 4 * sizeof(nf_round_arc) + 3 * (sizeof(int32_t) + sizeof(double));
    *hierarchy = (nf_hierarchy){.slots = NULL};
    if (edges > INT32_MAX ||
        !nf_memory_fits(context, NF_CPU,
                        bytes_per_node * (double)n + bytes_per_room * (double)work.room +
                            (double)job->columns * sizeof(int32_t)))
        return NF_OK;

    /* The pages of these that stay unused are never touched. */
    const nf_scope unless_dropped = nf_scope_open(context);
    nf_hierarchy built = {.slots = NULL};
    NF_TRY(allocate_edges(context, n, work.room, out->dtype, &built.core));
    NF_TRY(allocate_edges(context, n, work.room, out->dtype, &built.up));
    NF_TRY(allocate_edges(context, n, work.room, out->dtype, &built.down));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof(int32_t), WHAT, &built.slots));
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof(int32_t), WHAT, &built.swept));
    NF_TRY(nf_alloc(context, NF_CPU, job->columns, sizeof(int32_t), WHAT, &built.column_slots));

    const nf_scope scratch = nf_scope_open(context);
    NF_TRY(start(context, out, &work));
    NF_TRY(run_rounds(context, job, insists, &work));
    const bool gains = insists || query_seconds(job, &work, work.contracted, work.edges) <
                                      nf_paths_trees_seconds(job, n, edges);
    if (gains) {
        fill_hierarchy(&work, &built);
        restrict_to_columns(job, work.by_score, &built);
        *hierarchy = built;
    }
    nf_scope_close(context, gains ? scratch : unless_dropped);
    return NF_OK;
}
