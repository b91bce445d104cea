/* Giving empty clusters the rows farthest from their centres. */
#include "core/memory.h"
#include "core/progress.h"
#include "jobs/kmeans/fit.h"
#include "jobs/kmeans/reference.h"

typedef struct reseeding {
    nf_fit *fit;
    nf_measuring measuring;
    int64_t row;  /* the latest taken */
    double error; /* its own */
    int32_t cluster;
} reseeding;

static nf_status hand_over(nf_context *context, const nf_kmeans_table *table, nf_rows *rows,
                           void *user) {
    const reseeding *it = user;
    return table->ops->reseed(context, &table->job, rows, it->row, it->cluster);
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

/* Sets it->row and it->error; the second is 0 if no row is left. */
static nf_status find_farthest(nf_context *context, reseeding *it) {
    nf_kmeans_table *table = &it->fit->table;
    nf_tile_errors *tiles = it->fit->tiles;
    for (;;) {
        int64_t tile = 0;
        for (int64_t at = 1; at < nf_tiles_of(table->job.n); at++)
            if (tiles[at].farthest > tiles[tile].farthest) tile = at;

        /* A tile is measured again only when its runner-up wins too. */
        if (tiles[tile].farthest > 0 && tiles[tile].row == NF_NOWHERE)
            NF_TRY(nf_visit_tile(context, table, tile,
                                 (nf_visit){nf_measure_block, &it->measuring, NF_LABELS}));
        bool is_copy = false;
        if (it->error > 0 && tiles[tile].farthest == it->error)
            NF_TRY(are_copies(context, table, tiles[tile].row, it->row, &is_copy));
        if (!is_copy) {
            it->row = tiles[tile].row;
            it->error = tiles[tile].farthest;
            tiles[tile].farthest = tiles[tile].runner_up;
            tiles[tile].row = NF_NOWHERE;
            return NF_OK;
        }

        /* A copy's cluster would be empty again at once. */
        it->measuring.too_far = it->error;
        NF_TRY(
            nf_visit_all(context, table, (nf_visit){nf_measure_block, &it->measuring, NF_LABELS}));
    }
}

static nf_status take_farthest(nf_context *context, reseeding *it) {
    NF_TRY(find_farthest(context, it));
    if (it->error == 0) return NF_OK;
    NF_TRY(nf_visit_tile(context, &it->fit->table, it->row / NF_TILE_ROWS,
                         (nf_visit){hand_over, it, NF_LABELS}));
    return nf_progress_add(context, 0, 0);
}

nf_status nf_reseed(nf_context *context, nf_fit *fit, int64_t *count) {
    nf_kmeans_table *table = &fit->table;
    reseeding it = {.fit = fit, .measuring = {.tiles = fit->tiles}};
    *count = 0;
    NF_TRY(nf_visit_all(context, table, (nf_visit){nf_measure_block, &it.measuring, NF_LABELS}));
    for (; it.cluster < table->job.k; it.cluster++) {
        if (fit->clusters[it.cluster].mass > 0) continue;
        NF_TRY(take_farthest(context, &it));
        if (it.error == 0) break;
        ++*count;
    }
    return NF_OK;
}

nf_status nf_list_farthest(nf_context *context, nf_fit *fit, nf_farthest *list) {
    const int64_t wanted = list->count;
    reseeding it = {.fit = fit, .measuring = {.tiles = fit->tiles, .too_far = list->too_far}};
    NF_TRY(
        nf_visit_all(context, &fit->table, (nf_visit){nf_measure_block, &it.measuring, NF_LABELS}));
    for (list->count = 0; list->count < wanted; list->count++) {
        it.cluster = (int32_t)list->clusters[list->count];
        it.error = 0; /* so that no row counts as a copy */
        NF_TRY(take_farthest(context, &it));
        if (it.error == 0) break;
        list->rows[list->count] = it.row;
        list->errors[list->count] = it.error;
    }
    return NF_OK;
}
