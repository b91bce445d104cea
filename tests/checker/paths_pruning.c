/* Floyd-Warshall must give the same bits with and without pruning, since the thread count bears on
 * which it does. The graphs are full of shortcuts that gain only the last bits. */
#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/array.h"
#include "paths_case.h"

typedef struct pruning_trial {
    trial base;
    nf_array weights;
    bool directed;
} pruning_trial;

static void print_case(const trial *base) {
    const pruning_trial *it = (const pruning_trial *)base;
    printf("  near ties: n %" PRId64 ", %s, directed %d\n", it->weights.shape[0],
           nf_dtype_name(it->weights.dtype), it->directed);
}

/* Most edges weigh about 2, as do the routes over two of the others. */
static nf_array draw_near_ties(checker *run, int64_t n, nf_dtype dtype) {
    const double epsilon = dtype == NF_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
    const int64_t rarity = random_between(run, 2, 30), spread = random_between(run, 1, 40);
    void *cells = allocate(n * n, nf_real_size(dtype));
    for (int64_t at = 0; at < n * n; at++) {
        const double excess = epsilon * (double)random_between(run, 0, spread);
        nf_set_real(cells, dtype, at, (one_in(run, rarity) ? 1 : 2) * (1 + excess));
    }
    return nf_array_2d(cells, dtype, n, n);
}

static bool solve(const pruning_trial *it, nf_pruning pruning, void *cells) {
    const int64_t n = it->weights.shape[0];
    const nf_array distances = nf_array_2d(cells, (nf_dtype)it->weights.dtype, n, n);
    nf_graph graph = NF_GRAPH_INIT;
    nf_paths_options options = NF_PATHS_OPTIONS_INIT;
    graph.weights = &it->weights;
    options.directed = it->directed;
    options.method = NF_PATHS_FLOYD_WARSHALL;
    nf_context *context = it->base.on->context;
    context->pruning = pruning;
    return succeeded(&it->base, "paths",
                     nf_shortest_paths(context, &graph, &options, &distances, NULL, NULL));
}

static bool forms_agree(const pruning_trial *it) {
    const int64_t n = it->weights.shape[0];
    const nf_dtype dtype = (nf_dtype)it->weights.dtype;
    void *whole = allocate(n * n, nf_real_size(dtype));
    void *pruned = allocate(n * n, nf_real_size(dtype));
    bool ok = solve(it, NF_PRUNE_NEVER, whole) && solve(it, NF_PRUNE_ALWAYS, pruned);
    for (int64_t at = 0; ok && at < n * n; at++)
        ok = same(&it->base, "pruned distance", at / n, at % n, nf_get_real(pruned, dtype, at),
                  nf_get_real(whole, dtype, at));
    free(whole);
    free(pruned);
    return ok;
}

void check_pruning(checker *run) {
    for (int repeat = 0; repeat < (run->quick ? 2 : 24); repeat++) {
        const int64_t n = random_between(run, 193, run->quick ? 260 : 660);
        pruning_trial it = {.weights = draw_near_ties(run, n, repeat % 2 ? NF_FLOAT32 : NF_FLOAT64),
                            .directed = !one_in(run, 4)};
        for (backend *on = run->backends; on < run->backends + run->backend_count; on++) {
            it.base = trial_open(run, on, print_case);
            count_check(&it.base, forms_agree(&it));
            trial_close(&it.base);
        }
        free(it.weights.data);
    }
}
