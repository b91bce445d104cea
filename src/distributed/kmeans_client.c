/* nf_remote_kmeans: the usual driver over the CPU backend, in which each operation that reads rows
 * is replaced by a request to the workers. A chunk counts as one tile. */
#include "core/memory.h"
#include "distributed/shared.h"
#include "jobs/kmeans/cpu/state.h"
#include "jobs/kmeans/fit.h"
#include "jobs/kmeans/mapping.h"
#include "jobs/kmeans/ranges.h"

typedef struct remote_fit {
    nf_fit fit; /* starts with the table, and that with the job */
    const nf_remote_kmeans_ops *remote;
    void *user;
    uint64_t *sums; /* as they arrive */
    double *plan;   /* an nf_kmeans_plan */
} remote_fit;

static const remote_fit *fit_of(const nf_kmeans_job *job) {
    _Static_assert(offsetof(remote_fit, fit.table.job) == 0, "the job leads to its fit");
    return (const remote_fit *)job;
}

#define REQUEST(job, operation, ...) fit_of(job)->remote->operation(fit_of(job)->user, __VA_ARGS__)

static nf_array plan_of(const nf_kmeans_job *job) {
    const nf_kmeans_plan plan = {job->frame.scale, job->grid};
    return nf_vector_of(memcpy(fit_of(job)->plan, &plan, sizeof plan), NF_PLAN_FIGURES + job->d);
}

static nf_array rows_of(const nf_kmeans_job *job, const double *values, int64_t count) {
    return nf_array_2d(values, NF_FLOAT64, count, job->d);
}

/* A row that changes its cluster lowers the inertia, and so changes the sums. Unchanged sums thus
 * show convergence, and the workers need not keep labels. */
static nf_status label(nf_context *context, const nf_kmeans_job *job, nf_rows *rows) {
    (void)context, (void)rows;
    const remote_fit *own = fit_of(job);
    const nf_kmeans_cpu *cpu = job->state;
    const int64_t count = job->k * nf_sums_per_cluster(&job->grid, job->d);
    NF_TRY(REQUEST(job, sums, plan_of(job), rows_of(job, job->centers, job->k),
                   nf_array_1d(own->sums, NF_UINT64, count)));
    cpu->workers[0].moved = memcmp(cpu->sums, own->sums, (size_t)count * sizeof *own->sums) != 0;
    memcpy(cpu->sums, own->sums, (size_t)count * sizeof *own->sums);
    return NF_OK;
}

static nf_status measure(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                         const nf_measuring *how) {
    (void)context, (void)rows;
    memset(how->tiles, 0, (size_t)nf_tiles_of(job->n) * sizeof *how->tiles);
    return REQUEST(job, errors, plan_of(job), rows_of(job, job->centers, job->k),
                   nf_vector_of(how->common_center, job->d),
                   nf_vector_of(how->cluster_errors ? &how->error_unit : NULL, 1),
                   nf_vector_of(&how->tiles[0].sum, 1),
                   nf_array_1d(how->cluster_errors, NF_UINT64, job->k));
}

static nf_status lower(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                       const nf_lowering *lowering) {
    (void)context, (void)rows;
    return REQUEST(job, lower, plan_of(job), rows_of(job, lowering->points, lowering->count),
                   nf_vector_of(lowering->potentials, nf_tiles_of(job->n)));
}

static nf_status sample(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                        const nf_sampling *rule, nf_row_sample *found) {
    (void)context, (void)rows;
    return REQUEST(job, sample, plan_of(job), nf_array_1d(rule, NF_UINT64, sizeof *rule / 8),
                   nf_array_2d(found->rows, NF_INT64, found->room, sizeof *found->rows / 8),
                   nf_array_1d(&found->count, NF_INT64, 1));
}

static nf_status list(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                      const nf_seed_listing *listing) {
    (void)context, (void)rows;
    nf_gains *found = listing->gains;
    return REQUEST(job, gains, plan_of(job), rows_of(job, listing->points, listing->count),
                   nf_array_2d(found->items, NF_INT32, found->room, sizeof *found->items / 4),
                   nf_array_1d(&found->count, NF_INT64, 1));
}

static nf_status gather(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                        const int64_t *picks, int64_t count, double *to) {
    (void)context, (void)rows;
    return REQUEST(job, gather, nf_array_1d(picks, NF_INT64, count), rows_of(job, to, count));
}

static nf_status draw_rows(nf_context *context, nf_fit *fit, int64_t count, double *to) {
    (void)context;
    const nf_kmeans_job *job = &fit->table.job;
    const int64_t most_rejections = nf_sampler_most_rejections(&fit->table);
    return REQUEST(job, random_rows, nf_array_1d(&most_rejections, NF_INT64, 1),
                   nf_array_1d(&fit->uniforms_drawn, NF_UINT64, 1), rows_of(job, to, count));
}

static nf_status reseed(nf_context *context, nf_fit *fit, int64_t *count) {
    const nf_kmeans_job *job = &fit->table.job;
    const int64_t empty = nf_count_empty(fit),
                  row_bytes = job->d * (int64_t)nf_real_size(job->dtype);
    const nf_scope scope = nf_scope_open(context);
    int64_t *clusters;
    int32_t *labels;
    double *weights;
    char *values;
    NF_TRY(nf_alloc(context, NF_CPU, empty, sizeof *clusters, "the farthest rows", &clusters));
    NF_TRY(nf_alloc(context, NF_CPU, empty, sizeof *labels, "the farthest rows", &labels));
    NF_TRY(nf_alloc(context, NF_CPU, empty, sizeof *weights, "the farthest rows", &weights));
    NF_TRY(nf_alloc(context, NF_CPU, empty * row_bytes, 1, "the farthest rows", &values));
    for (int64_t cluster = 0, at = 0; cluster < job->k; cluster++)
        if (fit->clusters[cluster].mass == 0) clusters[at++] = cluster;
    for (int64_t at = 0; at < empty; at++) labels[at] = NF_NO_LABEL;
    NF_TRY(REQUEST(job, farthest, plan_of(job), rows_of(job, job->centers, job->k),
                   nf_array_1d(clusters, NF_INT64, empty), nf_array_1d(labels, NF_INT32, empty),
                   nf_vector_of(weights, empty), nf_array_2d(values, job->dtype, empty, job->d)));
    const nf_rows rows = {.count = empty, .values = values, .weights = weights, .labels = labels};
    for (*count = 0; *count < empty && labels[*count] != NF_NO_LABEL; ++*count)
        NF_TRY(nf_cpu_reseed(context, job, &rows, *count, (int32_t)clusters[*count]));
    nf_scope_close(context, scope);
    return NF_OK;
}

/* Asks for the sizes of values and weights, and for a sample. */
static nf_status make_plan(nf_context *context, remote_fit *own, double center_size) {
    nf_kmeans_table *table = &own->fit.table;
    nf_kmeans_job *job = &table->job;
    nf_extent extents[2] = {0};
    int64_t counts[2] = {0};
    NF_TRY(REQUEST(job, survey, nf_array_2d(extents, NF_FLOAT64, 2, 2),
                   nf_array_1d(counts, NF_INT64, 2)));
    table->weights = (nf_weights){.positive = counts[0], .extent = extents[1]};
    NF_TRY(nf_check_k(context, job->k, table->weights.positive, " with weight"));
    nf_warn_of_light_weights(context, &table->weights);
    NF_TRY(nf_fit_ranges(context, table, extents[0], center_size));

    const int64_t count = nf_origin_rows(job->n, job->d), figures = NF_PLAN_FIGURES + job->d;
    double *sample, *plan;
    NF_TRY(nf_alloc(context, NF_CPU, count * job->d, sizeof *sample, "the origin", &sample));
    NF_TRY(nf_alloc(context, NF_CPU, figures, sizeof *plan, "the origin", &plan));
    NF_TRY(REQUEST(job, spaced_rows, rows_of(job, sample, count)));
    job->frame.origin = plan + NF_PLAN_FIGURES;
    nf_find_origin(sample, count, job->d, job->dtype, job->frame.scale, plan + NF_PLAN_FIGURES);
    own->plan = plan;
    table->block_rows = job->n = counts[1] * NF_TILE_ROWS;
    return NF_OK;
}

static nf_status open_remote(nf_context *context, remote_fit *own, nf_source *start) {
    nf_kmeans_table *table = &own->fit.table;
    nf_kmeans_job *job = &table->job;
    job->n = table->source.count;
    job->d = table->source.longest;
    const nf_kmeans_options *options = &own->fit.options;
    NF_TRY(
        nf_read_row_map(context, options->metric, options->mean, options->scale, &table->source));
    NF_TRY(nf_choose_row_type(context, table, start));
    NF_TRY(make_plan(context, own, start ? start->magnitude : 0));
    NF_TRY(nf_alloc(context, NF_CPU, job->n, sizeof(double), "the start", &table->whole.closest));
    NF_TRY(nf_alloc(context, NF_CPU, job->k * nf_sums_per_cluster(&job->grid, job->d),
                    sizeof *own->sums, "the sums", &own->sums));
    NF_TRY(nf_kmeans_table_begin(context, table, start));
    return nf_allocate_fit(context, &own->fit);
}

static nf_status cluster(nf_context *context, const nf_array *X, remote_fit own, int64_t k,
                         const nf_kmeans_options *options, const nf_array *centers,
                         nf_kmeans_summary *summary) {
    nf_kmeans_ops ops = nf_kmeans_cpu_ops;
    ops.label = label;
    ops.measure = measure;
    ops.lower = lower;
    ops.sample = sample;
    ops.list = list;
    ops.gather = gather;
    nf_source start;
    NF_TRY(nf_describe_fit(context, X, k, options, &own.fit, &start));
    own.fit.table.ops = &ops;
    own.fit.draw_rows = draw_rows;
    own.fit.reseed = reseed;
    NF_TRY(open_remote(context, &own, options->start ? &start : NULL));
    return nf_run_fit(context, &own.fit, NULL, centers, summary);
}

nf_status nf_remote_kmeans(nf_context *context, const nf_array *X, const nf_remote_kmeans_ops *ops,
                           void *user, int64_t k, const nf_kmeans_options *options,
                           const nf_array *centers, nf_kmeans_summary *summary) {
    NF_TRY(nf_call_begin(context));
    const remote_fit own = {.remote = ops, .user = user};
    return nf_call_end(context, cluster(context, X, own, k, options, centers, summary));
}
