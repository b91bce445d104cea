/* Runs shortest paths on random graphs by every method, and checks distances and routes. */
#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/array.h"
#include "paths_case.h"

typedef struct paths_trial {
    trial base;
    const paths_case *made;
    nf_paths_options options;
    held_graph held;
    int64_t rows, columns, *sources, *targets;
    bool with_routes;
} paths_trial;

static double limit_of(const paths_trial *it) {
    return it->options.has_max_distance ? it->options.max_distance : INFINITY;
}

static void print_case(const trial *base) {
    const paths_trial *it = (const paths_trial *)base;
    const paths_case *made = it->made;
    printf("  n %" PRId64 ", %" PRId64 " edges of kind %d, %s, directed %d, unweighted %d, %s, "
           "%s, %" PRId64 " rows, %" PRId64 " columns, limit %g, routes %d\n",
           made->n, made->edges, made->kind, nf_dtype_name((int32_t)made->dtype), made->directed,
           made->unweighted, it->held.graph.offsets ? "sparse" : "dense",
           nf_paths_method_name(it->options.method), it->rows, it->columns, limit_of(it),
           it->with_routes);
}

static bool close_to(const paths_trial *it, const char *what, int64_t i, int64_t j, double got) {
    const paths_case *made = it->made;
    const double expected = made->distances[i * made->n + j];
    const double epsilon = made->dtype == NF_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
    const double room = made->exact ? 0 : 32 * epsilon * (fabs(expected) + made->floor);
    if (got == INFINITY && expected + room > limit_of(it)) return true;
    if (got > limit_of(it) + room) return fail(&it->base, "%s %g is past the limit", what, got);
    if (got == expected ? !signbit(got) || got < 0
                        : isfinite(expected) && fabs(got - expected) <= room)
        return true;
    return fail(&it->base, "%s (%" PRId64 ", %" PRId64 ") is %.17g, not %.17g", what, i, j, got,
                expected);
}

/* `lengths` gets the weight of each node's route, by way of its ancestors'. */
static bool check_tree(const paths_trial *it, int64_t source, const int32_t *before,
                       double *lengths, int64_t *stack) {
    const int64_t n = it->made->n;
    for (int64_t node = 0; node < n; node++)
        lengths[node] = before[node] != NF_NO_NODE ? NAN : node == source ? 0 : INFINITY;
    for (int64_t node = 0; node < n; node++) {
        int64_t depth = 0;
        for (int64_t at = node; isnan(lengths[at]); at = before[at]) {
            if (depth == n || before[at] < 0 || before[at] >= n)
                return fail(&it->base, "the route (%" PRId64 ", %" PRId64 ") loops or strays",
                            source, node);
            stack[depth++] = at;
        }
        while (depth > 0) {
            const int64_t at = stack[--depth];
            lengths[at] = lengths[before[at]] + it->made->weights[before[at] * n + at];
            if (isinf(lengths[at]))
                return fail(&it->base, "the route (%" PRId64 ", %" PRId64 ") is no path", source,
                            at);
        }
        if (!close_to(it, "route", source, node, lengths[node])) return false;
    }
    return true;
}

static bool check_rows(const paths_trial *it, const void *distances, const int32_t *predecessors) {
    const int64_t n = it->made->n;
    double *lengths = allocate(n, sizeof *lengths);
    int64_t *stack = allocate(n, sizeof *stack);
    bool ok = true;
    for (int64_t row = 0; ok && row < it->rows; row++) {
        const int64_t source = it->sources ? it->sources[row] : row;
        for (int64_t at = 0; ok && at < it->columns; at++)
            ok = close_to(it, "distance", source, it->targets ? it->targets[at] : at,
                          nf_get_real(distances, it->made->dtype, row * it->columns + at));
        if (ok && it->with_routes)
            ok = check_tree(it, source, predecessors + row * n, lengths, stack);
    }
    free(lengths);
    free(stack);
    return ok;
}

/* A case's one negative cycle is the edge below 0 and its way back. */
static bool check_cycle(const paths_trial *it, nf_status status, int64_t node) {
    const int64_t n = it->made->n;
    const double *weights = it->made->weights;
    bool named = false;
    for (int64_t other = 0; node >= 0 && node < n && other < n; other++)
        named |= weights[node * n + other] < 0 || weights[other * n + node] < 0;
    return (status == NF_ERROR_VALUE && named) ||
           fail(&it->base, "a negative cycle gave status %d and node %" PRId64, status, node);
}

static bool check_call(const paths_trial *it) {
    const paths_case *made = it->made;
    nf_array distances = nf_array_2d(NULL, made->dtype, it->rows, it->columns);
    nf_array predecessors = nf_array_2d(NULL, NF_INT32, it->with_routes ? it->rows : 0, made->n);
    const buffer lengths = open_output(&it->base, &distances);
    const buffer trees = open_output(&it->base, &predecessors);
    nf_paths_summary summary = NF_PATHS_SUMMARY_INIT;
    const nf_status status =
        nf_shortest_paths(it->base.on->context, &it->held.graph, &it->options, &distances,
                          it->with_routes ? &predecessors : NULL, &summary);
    bool ok = intact(&it->base, "distances", &lengths) && intact(&it->base, "routes", &trees);
    if (!made->distances)
        ok = ok && check_cycle(it, status, summary.cycle_node);
    else
        ok =
            ok && succeeded(&it->base, "paths", status) && check_rows(it, lengths.host, trees.host);
    if (summary.edges != made->edges &&
        !(it->held.graph.offsets && summary.edges == 2 * made->edges))
        ok = fail(&it->base, "the summary has %" PRId64 " edges", summary.edges);
    buffer_close(&lengths);
    buffer_close(&trees);
    return ok;
}

static const nf_array *draw_nodes(checker *run, int64_t n, int64_t *count, int64_t **nodes,
                                  nf_array *list) {
    *count = random_between(run, 0, one_in(run, 2) ? 4 : 90);
    *nodes = allocate(*count, sizeof **nodes);
    for (int64_t at = 0; at < *count; at++) (*nodes)[at] = random_between(run, 0, n - 1);
    *list = nf_array_1d(*nodes, NF_INT64, *count);
    return list;
}

/* One of the distances, so that some lie right on it. */
static void draw_limit(paths_trial *it) {
    const paths_case *made = it->made;
    const int64_t cells = made->n * made->n;
    for (int64_t at = 0; at < cells; at++)
        if (made->weights[at] < 0) return;
    it->options.has_max_distance = true;
    it->options.max_distance = made->distances[random_between(it->base.run, 0, cells - 1)];
    it->with_routes &= it->options.method != NF_PATHS_FLOYD_WARSHALL;
}

static void run_trial(paths_trial *it, nf_paths_method method) {
    checker *run = it->base.run;
    const paths_case *made = it->made;
    it->options = (nf_paths_options)NF_PATHS_OPTIONS_INIT;
    it->options.directed = made->directed;
    it->options.unweighted = made->unweighted;
    it->options.method = (int32_t)method;
    it->with_routes = !one_in(run, 3);
    it->rows = it->columns = made->n;
    nf_array sources, targets;
    /* All sources of a large dense graph would take searches too long. */
    if (one_in(run, 4) || (method != NF_PATHS_FLOYD_WARSHALL && made->edges * made->n > 20000000))
        it->options.sources = draw_nodes(run, made->n, &it->rows, &it->sources, &sources);
    if (one_in(run, 4))
        it->options.targets = draw_nodes(run, made->n, &it->columns, &it->targets, &targets);
    if (one_in(run, 4)) draw_limit(it);
    hold_graph(&it->base, made, &it->options, &it->held);
    count_check(&it->base, check_call(it));
    it->options.sources = it->options.targets = NULL;
    release_graph(&it->held);
    free(it->sources);
    free(it->targets);
}

static void check_case(checker *run, const paths_case *made) {
    for (backend *on = run->backends; on < run->backends + run->backend_count; on++) {
        const nf_paths_method methods[] = {NF_PATHS_FLOYD_WARSHALL,
                                           one_in(run, 4) ? NF_PATHS_AUTO : NF_PATHS_DIJKSTRA,
                                           NF_PATHS_HIERARCHY};
        for (size_t at = 0; at < NF_COUNT_OF(methods); at++) {
            paths_trial it = {.base = trial_open(run, on, print_case), .made = made};
            run_trial(&it, methods[at]);
            trial_close(&it.base);
        }
    }
}

void check_paths(checker *run) {
    static const struct {
        int cases, quick_cases;
        int64_t fewest, most;
    } families[] = {
        {100, 20, 1, 12},   /* less than a tile */
        {100, 12, 13, 140}, /* one round or two */
        {40, 2, 193, 300},  /* 16-bit lanes */
        {8, 0, 380, 660},   /* several groups of rounds on the GPU */
    };
    /* Where no emulator slows the reference, even a quick run affords the large graphs. */
    const int least_cases = run->gpu_memory ? 8 : 0;
    for (size_t family = 0; family < NF_COUNT_OF(families); family++) {
        const int cases = run->quick ? families[family].quick_cases : families[family].cases;
        for (int repeat = 0; repeat < nf_max(cases, least_cases); repeat++) {
            const paths_case made = paths_case_make(
                run, random_between(run, families[family].fewest, families[family].most));
            check_case(run, &made);
            paths_case_free(&made);
        }
    }
    check_pruning(run);
}
