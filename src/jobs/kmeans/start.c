/* The starting centres: random rows, or greedy k-means++. */
#include "core/memory.h"
#include "core/progress.h"
#include "jobs/kmeans/fit.h"

/* Draws rows by weight without replacement, by rejecting those already taken. */
typedef struct weighted_sampler {
    nf_fit *fit;
    bool *taken;
    double *running;    /* prefix sums of the weights not taken at the time; NULL without weights */
    int64_t rejections; /* since then */
} weighted_sampler;

static void sum_weights(weighted_sampler *sampler) {
    const nf_kmeans_table *table = &sampler->fit->table;
    double sum = 0;
    for (int64_t row = 0; row < table->job.n; row++)
        sampler->running[row] = sum += sampler->taken[row] ? 0 : nf_table_weight(table, row);
    sampler->rejections = 0;
}

static int64_t row_at_quantile(const weighted_sampler *sampler, double quantile) {
    const int64_t n = sampler->fit->table.job.n;
    if (!sampler->running) return (int64_t)(quantile * (double)n);
    const double passed = quantile * sampler->running[n - 1];
    int64_t low = 0, high = n - 1;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (sampler->running[middle] > passed)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

int64_t nf_sampler_most_rejections(const nf_kmeans_table *table) {
    enum { ROWS_SUMMED_PER_DRAW = 64, LEAST_REJECTIONS = 1024 };
    return LEAST_REJECTIONS + table->weights.positive / ROWS_SUMMED_PER_DRAW;
}

static int64_t draw_row(weighted_sampler *sampler) {
    const int64_t most_rejections = nf_sampler_most_rejections(&sampler->fit->table);
    for (;;) {
        const int64_t row = row_at_quantile(sampler, nf_random_uniform(sampler->fit));
        if (!sampler->taken[row]) {
            sampler->taken[row] = true;
            return row;
        }
        if (sampler->running && ++sampler->rejections > most_rejections) sum_weights(sampler);
    }
}

nf_status nf_draw_rows(nf_context *context, nf_fit *fit, int64_t count, double *to) {
    const nf_kmeans_table *table = &fit->table;
    const int64_t n = table->job.n;
    const nf_scope scope = nf_scope_open(context);
    weighted_sampler sampler = {.fit = fit};
    NF_TRY(nf_alloc_zeros(context, n, sizeof *sampler.taken, "the start", &sampler.taken));
    if (table->weights.values) {
        NF_TRY(
            nf_alloc(context, NF_CPU, n, sizeof *sampler.running, "the start", &sampler.running));
        sum_weights(&sampler);
    }
    for (int64_t at = 0; at < count; at++) {
        NF_TRY(nf_fetch_rows(context, &table->source, draw_row(&sampler), 1, context->device,
                             to + at * table->job.d));
        NF_TRY(nf_progress_add(context, 0, 0));
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

static nf_status try_on_block(nf_context *context, const nf_kmeans_table *table, nf_rows *rows,
                              void *seeding) {
    return table->ops->try_candidates(context, &table->job, rows, seeding);
}

nf_status nf_try_candidates(nf_context *context, nf_kmeans_table *table, nf_seeding *seeding) {
    return nf_visit_all(context, table, (nf_visit){try_on_block, seeding, NF_CLOSEST});
}

static nf_status draw_from_block(nf_context *context, const nf_kmeans_table *table, nf_rows *rows,
                                 void *seeding) {
    return table->ops->draw(context, &table->job, rows, seeding);
}

/* If the rows stay on the device, the host synchronises only every ROUNDS_QUEUED rounds, which is
 * enough to see a cancel soon. */
nf_status nf_draw_candidates(nf_context *context, void *user, nf_seeding *seeding, int64_t round) {
    nf_kmeans_table *table = user;
    enum { ROUNDS_QUEUED = 32 };
    const nf_visit visit = {draw_from_block, seeding, NF_CLOSEST};
    nf_draw draws[NF_MOST_TRIALS];
    if (nf_table_streams(table) || round % ROUNDS_QUEUED == ROUNDS_QUEUED - 1)
        NF_TRY(nf_copy(context, NF_CPU, draws, context->device, seeding->draws,
                       seeding->trials * (int64_t)sizeof *draws));
    if (!nf_table_streams(table)) return nf_visit_all(context, table, visit);
    for (int trial = 0; trial < seeding->trials; trial++)
        NF_TRY(nf_visit_tile(context, table, nf_max(0, draws[trial].place), visit));
    return NF_OK;
}

nf_status nf_open_seeding(nf_context *context, const nf_kmeans_table *table, int trials,
                          nf_seeding *seeding) {
    static const float far = INFINITY;
    const nf_kmeans_job *job = &table->job;
    const nf_device device = context->device;
    NF_TRY(nf_fill(context, nf_table_streams(table) ? NF_CPU : device, table->whole.closest, job->n,
                   &far, sizeof far));
    NF_TRY(nf_seeding_open(context, device, trials, nf_tiles_of(job->n), seeding));
    return nf_alloc(context, device, (1 + trials) * job->d, sizeof(double), "the start",
                    &seeding->points);
}

static nf_status measure_round(nf_context *context, void *table, nf_seeding *seeding,
                               int64_t round) {
    (void)round;
    return nf_try_candidates(context, table, seeding);
}

static nf_status choose_center(nf_context *context, void *user, nf_seeding *seeding,
                               int64_t round) {
    const nf_kmeans_table *table = user;
    const nf_kmeans_job *job = &table->job;
    NF_TRY(table->ops->choose(context, job, seeding, job->centers + round * job->d));
    return nf_progress_add(context, 0, 1);
}

/* `potential` is what the centres leave. */
static nf_status seed_greedily(nf_context *context, nf_fit *fit, double *potential) {
    nf_kmeans_table *table = &fit->table;
    const nf_kmeans_job *job = &table->job;
    const nf_device device = context->device;
    const nf_scope scope = nf_scope_open(context);
    nf_seeding seeding;
    nf_progress_start(context, "starting centres", (double)job->k);
    NF_TRY(nf_open_seeding(context, table, nf_trials_for(job->k), &seeding));

    NF_TRY(fit->draw_rows(context, fit, 1, seeding.points));
    for (int trial = 1; trial <= seeding.trials; trial++)
        NF_TRY(nf_copy(context, device, seeding.points + trial * job->d, device, seeding.points,
                       job->d * (int64_t)sizeof(double)));
    const nf_seeder seeder = {measure_round, choose_center,     nf_draw_candidates,
                              table,         fit->options.seed, &fit->uniforms_drawn};
    NF_TRY(nf_plus_plus(context, &seeder, job->k, &seeding));
    double totals[NF_MOST_TRIALS];
    NF_TRY(nf_copy(context, NF_CPU, totals, device, seeding.totals,
                   seeding.trials * (int64_t)sizeof *totals));
    *potential = totals[0];
    for (int trial = 1; trial < seeding.trials; trial++)
        if (totals[trial] < *potential) *potential = totals[trial];
    nf_scope_close(context, scope);
    return NF_OK;
}

/* The frame rounds coarsely the rows that lie far from its origin. If the potential that k-means++
 * saw there is not the true inertia, this sets a seeding unit, which brings that inertia near 1. */
static nf_status check_frame(nf_context *context, nf_fit *fit, double potential) {
    /* Framed norms are below 2^57, so rounding moves a row by under 2^33: 1 / 64 of this root. */
    static const double SAFE_MEAN_POTENTIAL = 0x1p78, TOLERANCE = 0.01;
    nf_kmeans_job *job = &fit->table.job;
    if (potential > SAFE_MEAN_POTENTIAL * (double)fit->table.weights.positive) return NF_OK;
    int64_t moved;
    double inertia;
    NF_TRY(nf_label_and_average(context, fit, &moved));
    NF_TRY(nf_measure_errors(context, fit, (nf_measuring){0}, &inertia));
    const double seen = potential / job->frame.scale / job->frame.scale;
    if (inertia >= DBL_MIN && fabs(seen - inertia) > TOLERANCE * inertia)
        job->seeding_unit = ldexp(1, -ilogb(inertia));
    return NF_OK;
}

nf_status nf_start_centers(nf_context *context, nf_fit *fit) {
    const nf_kmeans_job *job = &fit->table.job;
    if (!fit->table.is_seeded) {
        nf_progress_start(context, "starting centres", (double)job->k);
        return fit->draw_rows(context, fit, job->k, job->centers);
    }
    const uint64_t first_uniform = fit->uniforms_drawn;
    double potential;
    if (job->seeding_unit == 0) {
        NF_TRY(seed_greedily(context, fit, &potential));
        NF_TRY(check_frame(context, fit, potential));
    }
    if (job->seeding_unit == 0) return NF_OK;
    fit->uniforms_drawn = first_uniform;
    return seed_greedily(context, fit, &potential);
}
