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

nf_status nf_start_centers(nf_context *context, nf_fit *fit) {
    const nf_kmeans_job *job = &fit->table.job;
    nf_progress_start(context, "starting centres", (double)job->k);
    return fit->table.is_seeded ? nf_seed_centers(context, fit)
                                : fit->draw_rows(context, fit, job->k, job->centers);
}
