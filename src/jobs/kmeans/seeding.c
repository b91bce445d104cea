/* k-means++ over the rows of a table. Distances are squared, direct and in float64. */
#include "core/memory.h"
#include "core/progress.h"
#include "jobs/kmeans/fit.h"

/* Of a call that lists gains. More would be no faster. */
enum { MOST_CANDIDATES = 4096, LEAST_CANDIDATES = 64, AMPLE_GAINS = 1 << 18 };

typedef struct table_seeding {
    nf_kmeans_table *table;
    double *candidates; /* on the device */
    int64_t *ranks;     /* beside `closest`, or NULL */
} table_seeding;

/* Copies rows as float64 to the device. */
static nf_status gather(nf_context *context, const nf_kmeans_table *table, const int64_t *rows,
                        int64_t count, double *to) {
    if (!nf_table_streams(table))
        return table->ops->gather(context, &table->job, &table->whole, rows, count, to);
    for (int64_t at = 0; at < count; at++)
        NF_TRY(nf_fetch_rows(context, &table->source, rows[at], 1, context->device,
                             to + at * table->job.d));
    return NF_OK;
}

static nf_status lower_block(nf_context *context, const nf_kmeans_table *table, nf_rows *rows,
                             void *lowering) {
    return table->ops->lower(context, &table->job, rows, lowering);
}

nf_status nf_lower_closest(nf_context *context, nf_kmeans_table *table, const double *points,
                           int64_t count, double *total) {
    const int64_t tiles = nf_tiles_of(table->job.n);
    const nf_scope scope = nf_scope_open(context);
    nf_lowering lowering = {points, count, NULL};
    NF_TRY(nf_alloc(context, NF_CPU, tiles, sizeof(double), "the start", &lowering.potentials));
    NF_TRY(nf_visit_all(context, table, (nf_visit){lower_block, &lowering, NF_CLOSEST}));
    *total = 0;
    for (int64_t tile = 0; tile < tiles; tile++) *total += lowering.potentials[tile];
    nf_scope_close(context, scope);
    return NF_OK;
}

static nf_status add_centers(nf_context *context, void *user, const int64_t *rows, int64_t first,
                             int64_t count, double *total) {
    nf_kmeans_table *table = ((table_seeding *)user)->table;
    double *centers = table->job.centers + first * table->job.d;
    NF_TRY(gather(context, table, rows, count, centers));
    if (total) NF_TRY(nf_lower_closest(context, table, centers, count, total));
    return nf_progress_add(context, 0, (double)count);
}

nf_status nf_rank_rows(nf_context *context, const nf_sum_grid *grid, const double *weights,
                       int64_t n, nf_device device, int64_t **ranks) {
    int64_t *on_host;
    NF_TRY(nf_alloc(context, NF_CPU, n, sizeof *on_host, "the start", &on_host));
    for (int64_t row = 0, rank = 0; row<n; rank += nf_grid_weight(grid, weights[row++])> 0)
        on_host[row] = rank;
    *ranks = on_host;
    if (device == NF_CPU) return NF_OK;
    NF_TRY(nf_alloc(context, device, n, sizeof *on_host, "the start", ranks));
    return nf_copy(context, device, *ranks, NF_CPU, on_host, n * (int64_t)sizeof *on_host);
}

/* A table that streams keeps `closest` on the host, where the sample comes out in order. */
static nf_status sample_rows(nf_context *context, void *user, const nf_sampling *rule,
                             nf_row_sample *sample) {
    const table_seeding *own = user;
    const nf_kmeans_table *table = own->table;
    const nf_kmeans_ops *ops = nf_table_streams(table) ? &nf_kmeans_cpu_ops : table->ops;
    nf_rows rows = table->whole;
    rows.ranks = own->ranks;
    if (nf_table_streams(table)) rows.weights = table->weights.values;
    return ops->sample(context, &table->job, &rows, rule, sample);
}

typedef struct block_listing {
    nf_seed_listing part;
    int64_t sample_count;
} block_listing;

static nf_status list_block(nf_context *context, const nf_kmeans_table *table, nf_rows *rows,
                            void *user) {
    block_listing *own = user;
    nf_seed_listing *part = &own->part;
    part->first = part->end;
    if (!nf_table_streams(table)) part->end = own->sample_count;
    while (part->end < own->sample_count && part->sample[part->end].row < rows->first + rows->count)
        part->end++;
    return part->first < part->end ? table->ops->list(context, &table->job, rows, part) : NF_OK;
}

nf_status nf_list_gains(nf_context *context, nf_kmeans_table *table, const nf_row_sample *sample,
                        const double *points, int64_t count, nf_gains *gains) {
    block_listing listing = {{points, count, sample->rows, 0, 0, gains}, sample->count};
    return nf_visit_all(context, table, (nf_visit){list_block, &listing, NF_NO_STATE});
}

static nf_status list_gains(nf_context *context, void *user, const nf_row_sample *sample,
                            const int64_t *candidates, int64_t count, nf_gains *gains) {
    const table_seeding *own = user;
    NF_TRY(gather(context, own->table, candidates, count, own->candidates));
    return nf_list_gains(context, own->table, sample, own->candidates, count, gains);
}

/* With the least room that works. */
static nf_seeder seeder_for(const nf_kmeans_table *table) {
    nf_seeder seeder = {add_centers,       sample_rows,
                        list_gains,        .n = table->weights.positive,
                        .k = table->job.k, .most_candidates = nf_trials_for(table->job.k)};
    seeder.gain_room = 2 * nf_sample_room(&seeder);
    return seeder;
}

/* On the device that computes. The GPU holds copies of the sample and the gains. */
static double bytes_of(const nf_seeder *seeder, int64_t d) {
    enum { BYTES_PER_VALUE = 12, PADDING = 16 }; /* for the filter's copy too */
    return nf_plus_plus_bytes(seeder) +
           BYTES_PER_VALUE * (double)seeder->most_candidates * (double)(d + PADDING);
}

double nf_seeding_bytes(const nf_kmeans_table *table) {
    const int64_t n = table->job.n;
    const nf_seeder seeder = seeder_for(table);
    return bytes_of(&seeder, table->job.d) + 8 * (double)(nf_tiles_of(n) + (seeder.n < n ? n : 0));
}

/* Takes more room while that leaves plenty, also for a block that streams. */
static void widen(nf_context *context, const nf_kmeans_table *table, nf_seeder *seeder) {
    const int64_t candidates = nf_min(MOST_CANDIDATES, nf_max(LEAST_CANDIDATES, 4 * seeder->k));
    const int64_t gains = nf_min(AMPLE_GAINS, 32 * seeder->gain_room);
    for (int64_t part = 1; part <= candidates; part *= 2) {
        nf_seeder wider = *seeder;
        wider.most_candidates = nf_max(seeder->most_candidates, candidates / part);
        wider.gain_room = nf_max(seeder->gain_room, gains / part);
        const double bytes = table->working_bytes + 2 * bytes_of(&wider, table->job.d);
        if (!nf_memory_fits(context, context->device, bytes)) continue;
        *seeder = wider;
        return;
    }
}

nf_status nf_seed_centers(nf_context *context, nf_fit *fit) {
    static const double far = INFINITY;
    nf_kmeans_table *table = &fit->table;
    const nf_kmeans_job *job = &table->job;
    const nf_device device = context->device;
    NF_TRY(fit->draw_rows(context, fit, 1, job->centers));
    if (job->k == 1) return NF_OK;

    const nf_scope scope = nf_scope_open(context);
    table_seeding own = {.table = table};
    nf_seeder seeder = seeder_for(table);
    widen(context, table, &seeder);
    seeder.user = &own;
    seeder.seed = fit->options.seed;
    seeder.uniforms_drawn = &fit->uniforms_drawn;
    NF_TRY(nf_alloc(context, device, seeder.most_candidates * job->d, sizeof(double), "the start",
                    &own.candidates));
    const nf_device home = nf_table_streams(table) ? NF_CPU : device;
    if (table->weights.values && table->weights.positive < job->n)
        NF_TRY(nf_rank_rows(context, &job->grid, table->weights.values, job->n, home, &own.ranks));
    NF_TRY(nf_fill(context, home, table->whole.closest, job->n, &far, sizeof far));
    double total;
    int64_t placed;
    NF_TRY(nf_lower_closest(context, table, job->centers, 1, &total));
    NF_TRY(nf_progress_add(context, 0, 1));
    NF_TRY(nf_plus_plus(context, &seeder, total, &placed));
    nf_scope_close(context, scope);

    /* If every row lies on a centre, the rest are copies, whose clusters stay empty. */
    for (int64_t count; placed < job->k; placed += count) {
        count = nf_min(placed, job->k - placed);
        NF_TRY(nf_copy(context, device, job->centers + placed * job->d, device, job->centers,
                       count * job->d * (int64_t)sizeof(double)));
    }
    return nf_progress_reach(context, (double)job->k);
}
