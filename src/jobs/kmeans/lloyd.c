/* Lloyd's iterations, and when they stop. */
#include "core/memory.h"
#include "core/progress.h"
#include "jobs/kmeans/fit.h"
#include "jobs/kmeans/mapping.h"

static nf_status label_block(nf_context *context, const nf_kmeans_table *table, nf_rows *rows,
                             void *user) {
    (void)user;
    return table->ops->label(context, &table->job, rows);
}

nf_status nf_label_rows(nf_context *context, nf_kmeans_table *table) {
    NF_TRY(table->ops->set_centers(context, &table->job));
    NF_TRY(nf_visit_all(context, table, (nf_visit){label_block, NULL, NF_LABELS}));
    table->has_own = true;
    return NF_OK;
}

static nf_status average(nf_context *context, nf_fit *fit, int64_t *moved) {
    return fit->table.ops->average(context, &fit->table.job, fit->means, fit->clusters, moved);
}

nf_status nf_label_and_average(nf_context *context, nf_fit *fit, int64_t *moved) {
    NF_TRY(nf_label_rows(context, &fit->table));
    return average(context, fit, moved);
}

nf_status nf_measure_block(nf_context *context, const nf_kmeans_table *table, nf_rows *rows,
                           void *measuring) {
    return table->ops->measure(context, &table->job, rows, measuring);
}

nf_status nf_measure_errors(nf_context *context, nf_fit *fit, nf_measuring measuring, double *sum) {
    measuring.tiles = fit->tiles;
    NF_TRY(nf_visit_all(context, &fit->table, (nf_visit){nf_measure_block, &measuring, NF_LABELS}));
    nf_long_real total = {0, 0};
    for (int64_t tile = 0; tile < nf_tiles_of(fit->table.job.n); tile++)
        nf_long_add(&total, fit->tiles[tile].sum);
    *sum = total.high + total.low;
    return NF_OK;
}

int64_t nf_count_empty(const nf_fit *fit) {
    int64_t empty = 0;
    for (int64_t at = 0; at < fit->table.job.k; at++) empty += fit->clusters[at].mass == 0;
    return empty;
}

/* The table's mean follows from the clusters', so its variance costs one pass. */
static nf_status find_least_shift(nf_context *context, nf_fit *fit) {
    const nf_kmeans_job *job = &fit->table.job;
    const int64_t d = job->d;
    fit->least_shift = 0;
    if (fit->options.tol == 0) return NF_OK;

    const nf_scope scope = nf_scope_open(context);
    double *means, *mean, mass = 0, errors;
    NF_TRY(nf_alloc(context, NF_CPU, nf_center_bytes(job), 1, "the centres", &means));
    NF_TRY(nf_copy(context, NF_CPU, means, context->device, fit->means, nf_center_bytes(job)));
    for (int64_t at = 0; at < job->k; at++) {
        if (fit->clusters[at].mass == 0) continue;
        mass += fit->clusters[at].mass;
        const double share = fit->clusters[at].mass / mass, *next = means + at * d;
        for (int64_t column = 0; column < d; column++)
            means[column] =
                share == 1 ? next[column] : means[column] + share * (next[column] - means[column]);
    }
    NF_TRY(nf_alloc(context, context->device, d, sizeof *mean, "the mean", &mean));
    NF_TRY(nf_copy(context, context->device, mean, NF_CPU, means, d * (int64_t)sizeof *mean));
    NF_TRY(nf_measure_errors(context, fit, (nf_measuring){.common_center = mean}, &errors));
    fit->least_shift = fit->options.tol * (errors / mass / (double)d);
    nf_scope_close(context, scope);
    return NF_OK;
}

/* Gives the summed squared shift. */
static nf_status move_to_means(nf_context *context, nf_fit *fit, double *shift) {
    nf_kmeans_job *job = &fit->table.job;
    double *const earlier = job->centers;
    job->centers = fit->means;
    fit->means = earlier;
    if (fit->table.source.map.to_unit_norm)
        return nf_project_centers(context, job, context->device, earlier, job->centers, shift);
    *shift = 0;
    for (int64_t at = 0; at < job->k; at++) *shift += fit->clusters[at].shift;
    return NF_OK;
}

nf_status nf_run_lloyd(nf_context *context, nf_fit *fit, nf_outcome *outcome) {
    *outcome = (nf_outcome){0};
    nf_progress_start(context, "iterations", 0);
    for (;;) {
        int64_t moved, reseeded = 0;
        NF_TRY(nf_label_and_average(context, fit, &moved));
        if (nf_count_empty(fit) > 0) NF_TRY(fit->reseed(context, fit, &reseeded));
        const bool at_max_iter = outcome->iterations == fit->options.max_iter;
        if (reseeded == 0 && (outcome->converged || at_max_iter)) break;
        outcome->converged = false;
        /* The loop terminates: a centre that alone lies on a row keeps it while no other centre
         * moves. */
        if (at_max_iter) continue;

        /* A run's first labels may equal an earlier run's, while its centres are not yet means. */
        const bool are_means = outcome->iterations > 0;
        outcome->iterations++;
        if (are_means && moved == 0 && reseeded == 0) {
            outcome->converged = true;
            break;
        }
        if (reseeded > 0) NF_TRY(average(context, fit, &moved));
        if (fit->least_shift < 0) NF_TRY(find_least_shift(context, fit));
        double shift;
        NF_TRY(move_to_means(context, fit, &shift));
        outcome->converged = shift <= fit->least_shift && reseeded == 0;
        NF_TRY(nf_progress_add(context, 0, 1));
    }
    return nf_measure_errors(context, fit, (nf_measuring){0}, &outcome->inertia);
}
