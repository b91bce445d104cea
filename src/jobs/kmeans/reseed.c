/* Giving empty clusters the rows farthest from their centres. */
#include "core/memory.h"
#include "core/progress.h"
#include "engines/nearest/reference.h"
#include "jobs/kmeans/fit.h"

typedef struct reseeding {
    nf_fit *fit;
    nf_measuring measuring;
    int64_t row;  /* the latest taken */
    double error; /* its own */
    int32_t cluster;
} reseeding;

static nf_status reseed_cluster(nf_context *context, const nf_kmeans_table *table, nf_rows *rows,
                                void *user) {
    const reseeding *state = user;
    return table->ops->reseed(context, &table->job, rows, state->row, state->cluster);
}

static nf_status are_copies(nf_context *context, const nf_kmeans_table *table, int64_t row,
                            int64_t other, bool *equal) {
    const int64_t d = table->job.d;
    const nf_scope scope = nf_scope_open(context);
    double *values;
    NF_TRY(nf_alloc(context, NF_CPU, 2 * d, sizeof *values, "the farthest rows", &values));
    NF_TRY(nf_fetch_rows(context, &table->source, row, 1, NF_CPU, values));
    NF_TRY(nf_fetch_rows(context, &table->source, other, 1, NF_CPU, values + d));
    *equal = nf_squared_distance(values, NF_FLOAT64, values + d, d) == 0;
    nf_scope_close(context, scope);
    return NF_OK;
}

/* Sets state->row and state->error; the error is 0 if no row is left. */
static nf_status find_farthest(nf_context *context, reseeding *state) {
    nf_kmeans_table *table = &state->fit->table;
    nf_tile_errors *tiles = state->fit->tiles;
    for (;;) {
        int64_t tile = 0;
        for (int64_t at = 1; at < nf_tiles_of(table->job.n); at++)
            if (tiles[at].farthest > tiles[tile].farthest) tile = at;

        /* A tile is measured again only when its runner-up wins too. */
        if (tiles[tile].farthest > 0 && tiles[tile].row == NF_NOWHERE)
            NF_TRY(nf_visit_tile(context, table, tile,
                                 (nf_visit){nf_measure_block, &state->measuring, NF_LABELS}));
        bool is_copy = false;
        if (state->error > 0 && tiles[tile].farthest == state->error)
            NF_TRY(are_copies(context, table, tiles[tile].row, state->row, &is_copy));
        if (!is_copy) {
            state->row = tiles[tile].row;
            state->error = tiles[tile].farthest;
            tiles[tile].farthest = tiles[tile].runner_up;
            tiles[tile].row = NF_NOWHERE;
            return NF_OK;
        }

        /* A duplicate row's cluster would be empty again at once. */
        state->measuring.too_far = state->error;
        NF_TRY(nf_visit_all(context, table,
                            (nf_visit){nf_measure_block, &state->measuring, NF_LABELS}));
    }
}

static nf_status take_farthest(nf_context *context, reseeding *state) {
    NF_TRY(find_farthest(context, state));
    if (state->error == 0) return NF_OK;
    NF_TRY(nf_visit_tile(context, &state->fit->table, state->row / NF_TILE_ROWS,
                         (nf_visit){reseed_cluster, state, NF_LABELS}));
    return nf_progress_add(context, 0, 0);
}

nf_status nf_reseed(nf_context *context, nf_fit *fit, int64_t *count) {
    nf_kmeans_table *table = &fit->table;
    reseeding state = {.fit = fit, .measuring = {.tiles = fit->tiles}};
    *count = 0;
    NF_TRY(nf_visit_all(context, table, (nf_visit){nf_measure_block, &state.measuring, NF_LABELS}));
    for (; state.cluster < table->job.k; state.cluster++) {
        if (fit->clusters[state.cluster].mass > 0) continue;
        NF_TRY(take_farthest(context, &state));
        if (state.error == 0) break;
        ++*count;
    }
    return NF_OK;
}

nf_status nf_list_farthest(nf_context *context, nf_fit *fit, nf_farthest *list) {
    const int64_t wanted = list->count;
    reseeding state = {.fit = fit, .measuring = {.tiles = fit->tiles, .too_far = list->too_far}};
    NF_TRY(nf_visit_all(context, &fit->table,
                        (nf_visit){nf_measure_block, &state.measuring, NF_LABELS}));
    for (list->count = 0; list->count < wanted; list->count++) {
        state.cluster = (int32_t)list->clusters[list->count];
        state.error = 0; /* so that no row counts as a copy */
        NF_TRY(take_farthest(context, &state));
        if (state.error == 0) break;
        list->rows[list->count] = state.row;
        list->errors[list->count] = state.error;
    }
    return NF_OK;
}
