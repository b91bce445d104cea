/* A round is a sparse min-plus product: each edge (u, v) into a contracted node becomes the
 * shortcuts (u, w), one for each edge (v, w). Then every edge that has a witness is dropped: a path
 * of two edges, each lighter than it, that is no longer. By induction on the weight, dropping all
 * those at once changes no distance. */
#include "jobs/paths/cpu/shortcuts.h"

#include "core/threads.h"

enum { BAND = 256 };

/* `places` holds, for a node, 1 more than its place in the list. */
static inline int32_t merge_arc(nf_round_arc *list, int32_t count, double *places,
                                nf_round_arc arc) {
    const int32_t known = (int32_t)places[arc.node], at = known ? known - 1 : count;
    list[count] = arc;
    list[at].weight = arc.weight < list[at].weight ? arc.weight : list[at].weight;
    places[arc.node] = at + 1;
    return count + !known;
}

static void merge_list(const nf_round *round, int32_t from, double *places) {
    const nf_arc_lists *graph = &round->graph;
    const int32_t *renumbered = round->renumbered, old = round->survivors[from];
    nf_round_arc *list = round->merged.arcs + round->merged.starts[from];
    int32_t count = 0;
    const nf_round_arc *arc = graph->arcs + graph->starts[old];
    for (const nf_round_arc *end = arc + graph->counts[old]; arc < end; arc++) {
        if (renumbered[arc->node] != NF_CONTRACTED) {
            count =
                merge_arc(list, count, places, (nf_round_arc){arc->weight, renumbered[arc->node]});
            continue;
        }
        const nf_round_arc *onward = graph->arcs + graph->starts[arc->node];
        for (const nf_round_arc *last = onward + graph->counts[arc->node]; onward < last; onward++)
            if (onward->node != old)
                count = merge_arc(
                    list, count, places,
                    (nf_round_arc){arc->weight + onward->weight, renumbered[onward->node]});
    }
    for (int32_t at = 0; at < count; at++) places[list[at].node] = 0;
    round->merged.counts[from] = count;
}

/* `shortest` stays 0 for all but the neighbours, so the inner loop needs no branch. */
static void prune_list(const nf_round *round, int32_t from, double *shortest) {
    const nf_arc_lists *merged = &round->merged;
    const nf_round_arc *list = merged->arcs + merged->starts[from],
                       *end = list + merged->counts[from];
    for (const nf_round_arc *arc = list; arc < end; arc++) shortest[arc->node] = INFINITY;
    for (const nf_round_arc *arc = list; arc < end; arc++) {
        if (merged->counts[arc->node] > NF_MOST_WITNESS_DEGREE) continue;
        const double first = arc->weight;
        const nf_round_arc *onward = merged->arcs + merged->starts[arc->node];
        for (const nf_round_arc *last = onward + merged->counts[arc->node]; onward < last;
             onward++) {
            const double second = onward->weight, sum = first + second;
            const double length = sum > (first > second ? first : second) ? sum : INFINITY;
            const double known = shortest[onward->node];
            shortest[onward->node] = length < known ? length : known;
        }
    }
    nf_round_arc *kept = round->graph.arcs + merged->starts[from];
    int32_t count = 0;
    for (const nf_round_arc *arc = list; arc < end; arc++) {
        kept[count] = *arc;
        count += arc->weight < shortest[arc->node];
        shortest[arc->node] = 0;
    }
    round->graph.starts[from] = merged->starts[from];
    round->graph.counts[from] = count;
}

static nf_status merge_band(void *argument, int64_t band, int worker) {
    const nf_round *round = argument;
    for (int64_t at = band * BAND; at < nf_min(round->survivor_count, (band + 1) * BAND); at++)
        merge_list(round, (int32_t)at, round->scratch + worker * round->stride);
    return NF_OK;
}

static nf_status prune_band(void *argument, int64_t band, int worker) {
    const nf_round *round = argument;
    for (int64_t at = band * BAND; at < nf_min(round->survivor_count, (band + 1) * BAND); at++)
        prune_list(round, (int32_t)at, round->scratch + worker * round->stride);
    return NF_OK;
}

nf_status nf_add_shortcuts(nf_context *context, nf_round *round, double seconds) {
    const nf_arc_lists *graph = &round->graph;
    for (int64_t at = 0, total = 0; at < round->survivor_count; at++) {
        const int32_t old = round->survivors[at];
        round->merged.starts[at] = total;
        const nf_round_arc *arc = graph->arcs + graph->starts[old];
        for (const nf_round_arc *end = arc + graph->counts[old]; arc < end; arc++)
            total += round->renumbered[arc->node] == NF_CONTRACTED ? graph->counts[arc->node] : 1;
    }
    const int64_t bands = nf_ceil_div(round->survivor_count, BAND);
    const int workers = (int)nf_min(round->workers, nf_workers_for(context, bands, seconds));
    NF_TRY(nf_parallel_for(context, workers, bands, merge_band, round));
    round->graph.n = round->survivor_count;
    return nf_parallel_for(context, workers, bands, prune_band, round);
}
