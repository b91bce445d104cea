/* nf_remote_kmeans: the usual driver over the CPU backend, in which each operation that reads rows
 * is replaced by a request to the workers. A chunk counts as one tile. */
#include "core/memory.h"
#include "distributed/shared.h"
#include "jobs/kmeans/cpu/state.h"
#include "jobs/kmeans/fit.h"
#include "jobs/kmeans/ranges.h"

typedef struct remote_fit {
    nf_fit fit; /* starts with the table, and that with the job */
    const nf_remote *remote;
    uint64_t *sums; /* as they arrive */
    double *plan;   /* an nf_kmeans_plan */
} remote_fit;

static const remote_fit *fit_of(const nf_kmeans_job *job) {
    _Static_assert(offsetof(remote_fit, fit.table.job) == 0, "the job leads to its fit");
    return (const remote_fit *)job;
}

static nf_numbers centers_of(const nf_kmeans_job *job) {
    return (nf_numbers){job->centers, job->k * job->d};
}

static nf_numbers points_of(const nf_kmeans_job *job, const nf_seeding *seeding) {
    return (nf_numbers){seeding->points, (1 + seeding->trials) * job->d};
}

/* A row that changes its cluster lowers the inertia, and so changes the sums. Unchanged sums thus
 * show convergence, and the workers need not keep labels. */
static nf_status label(nf_context *context, const nf_kmeans_job *job, nf_rows *rows) {
    (void)context, (void)rows;
    const remote_fit *own = fit_of(job);
    const nf_kmeans_cpu *cpu = job->state;
    const int64_t count = job->k * nf_sums_per_cluster(&job->grid, job->d);
    NF_TRY(NF_ASK(own->remote, "sums", own->sums, count, centers_of(job)));
    cpu->workers[0].moved = memcmp(cpu->sums, own->sums, (size_t)count * sizeof *own->sums) != 0;
    memcpy(cpu->sums, own->sums, (size_t)count * sizeof *own->sums);
    return NF_OK;
}

/* The answer is the sum, and then the clusters' errors if they are wanted. */
static nf_status measure(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                         const nf_measuring *how) {
    (void)context, (void)rows;
    const remote_fit *own = fit_of(job);
    const int64_t clusters = how->cluster_errors ? job->k : 0;
    NF_TRY(NF_ASK(own->remote, "errors", own->sums, 1 + clusters, centers_of(job),
                  {how->common_center, job->d}, {clusters ? &how->error_unit : NULL, 1}));
    memset(how->tiles, 0, (size_t)nf_tiles_of(job->n) * sizeof *how->tiles);
    memcpy(&how->tiles[0].sum, own->sums, sizeof(double));
    if (clusters) memcpy(how->cluster_errors, own->sums + 1, (size_t)clusters * sizeof *own->sums);
    return NF_OK;
}

static nf_status try_candidates(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                                const nf_seeding *seeding) {
    (void)context, (void)rows;
    return NF_ASK(fit_of(job)->remote, "potentials", seeding->potentials,
                  seeding->trials * nf_tiles_of(job->n), points_of(job, seeding));
}

static nf_status draw(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                      const nf_seeding *seeding) {
    (void)context, (void)rows;
    double chunks[NF_MOST_TRIALS], passed[NF_MOST_TRIALS];
    for (int trial = 0; trial < seeding->trials; trial++) {
        chunks[trial] = (double)seeding->draws[trial].place;
        passed[trial] = seeding->draws[trial].passed;
    }
    const nf_numbers points = points_of(job, seeding);
    return NF_ASK(fit_of(job)->remote, "candidates", seeding->points, points.count, points,
                  {chunks, seeding->trials}, {passed, seeding->trials});
}

static nf_status tell_plan(const remote_fit *own) {
    const nf_kmeans_job *job = &own->fit.table.job;
    memcpy(own->plan, &(nf_kmeans_plan){job->frame.scale, job->seeding_unit, job->grid},
           sizeof(nf_kmeans_plan));
    return NF_ASK(own->remote, "plan", NULL, 0, {own->plan, NF_PLAN_FIGURES + job->d});
}

/* The answer is the rows, and then how many uniforms have been drawn. */
static nf_status draw_rows(nf_context *context, nf_fit *fit, int64_t count, double *to) {
    const nf_kmeans_job *job = &fit->table.job;
    const double terms[] = {(double)count, (double)fit->uniforms_drawn,
                            (double)nf_sampler_most_rejections(&fit->table)};
    const nf_scope scope = nf_scope_open(context);
    double *answer;
    if (job->seeding_unit != 0) NF_TRY(tell_plan(fit_of(job))); /* a start begins here */
    NF_TRY(nf_alloc(context, NF_CPU, count * job->d + 1, sizeof *answer, "the start", &answer));
    NF_TRY(NF_ASK(fit_of(job)->remote, "random_rows", answer, count * job->d + 1,
                  {terms, NF_COUNT_OF(terms)}));
    memcpy(to, answer, (size_t)(count * job->d) * sizeof *to);
    fit->uniforms_drawn = (uint64_t)answer[count * job->d];
    nf_scope_close(context, scope);
    return NF_OK;
}

/* For each empty cluster the answer has a row's label, or NF_NO_LABEL, its weight and its values.
 */
static nf_status reseed(nf_context *context, nf_fit *fit, int64_t *count) {
    const nf_kmeans_job *job = &fit->table.job;
    const int64_t width = 2 + job->d, empty = nf_count_empty(fit);
    const nf_scope scope = nf_scope_open(context);
    double *clusters, *answer;
    void *values;
    NF_TRY(nf_alloc(context, NF_CPU, empty, sizeof *clusters, "the farthest rows", &clusters));
    NF_TRY(nf_alloc(context, NF_CPU, empty * width, sizeof *answer, "the farthest rows", &answer));
    NF_TRY(nf_alloc(context, NF_CPU, job->d, sizeof(double), "the farthest rows", &values));
    for (int64_t cluster = 0, at = 0; cluster < job->k; cluster++)
        if (fit->clusters[cluster].mass == 0) clusters[at++] = (double)cluster;
    NF_TRY(NF_ASK(fit_of(job)->remote, "farthest", answer, empty * width, centers_of(job),
                  {clusters, empty}));
    for (*count = 0; *count < empty && answer[0] != NF_NO_LABEL; ++*count, answer += width) {
        int32_t earlier = (int32_t)answer[0];
        for (int64_t at = 0; at < job->d; at++) nf_set_real(values, job->dtype, at, answer[2 + at]);
        const nf_rows row = {
            .count = 1, .values = values, .weights = answer + 1, .labels = &earlier};
        NF_TRY(nf_cpu_reseed(context, job, &row, 0, (int32_t)clusters[*count]));
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

/* Asks for the sizes of values and weights, and for a sample; and then tells the plan. */
static nf_status agree_on_plan(nf_context *context, remote_fit *own, double center_size) {
    nf_kmeans_table *table = &own->fit.table;
    nf_kmeans_job *job = &table->job;
    struct {
        nf_extent values, weights; /* the second is 0 without weights */
        double positive, chunks;
    } survey;
    NF_TRY(NF_ASK(own->remote, "survey", &survey, sizeof survey / sizeof(double), {NULL, 0}));
    table->weights = (nf_weights){.positive = (int64_t)survey.positive, .extent = survey.weights};
    NF_TRY(nf_check_k(context, job->k, table->weights.positive, " with weight"));
    nf_warn_of_light_weights(context, &table->weights);
    NF_TRY(nf_fit_ranges(context, table, survey.values, center_size));

    const int64_t count = nf_origin_rows(job->n, job->d), figures = NF_PLAN_FIGURES + job->d;
    const double terms[] = {(double)count};
    double *sample, *plan;
    NF_TRY(nf_alloc(context, NF_CPU, count * job->d, sizeof *sample, "the origin", &sample));
    NF_TRY(nf_alloc(context, NF_CPU, figures, sizeof *plan, "the origin", &plan));
    NF_TRY(NF_ASK(own->remote, "spaced_rows", sample, count * job->d, {terms, 1}));
    job->frame.origin = plan + NF_PLAN_FIGURES;
    nf_find_origin(sample, count, job->d, job->dtype, job->frame.scale, plan + NF_PLAN_FIGURES);
    own->plan = plan;
    table->block_rows = job->n = (int64_t)survey.chunks * NF_TILE_ROWS;
    return tell_plan(own);
}

static nf_status open_remote(nf_context *context, remote_fit *own, nf_source *start) {
    nf_kmeans_table *table = &own->fit.table;
    nf_kmeans_job *job = &table->job;
    job->n = table->source.count;
    job->d = table->source.longest;
    NF_TRY(nf_choose_row_type(context, table, start));
    NF_TRY(agree_on_plan(context, own, start ? start->magnitude : 0));
    NF_TRY(nf_alloc(context, NF_CPU, job->n, sizeof(float), "the start", &table->whole.closest));
    NF_TRY(nf_alloc(context, NF_CPU, job->k * nf_sums_per_cluster(&job->grid, job->d),
                    sizeof *own->sums, "the sums", &own->sums));
    NF_TRY(nf_kmeans_table_begin(context, table, start));
    return nf_allocate_fit(context, &own->fit);
}

static nf_status cluster(nf_context *context, const nf_remote *X, int64_t k,
                         const nf_kmeans_options *options, const nf_array *centers,
                         nf_kmeans_summary *summary) {
    nf_kmeans_ops ops = nf_kmeans_cpu_ops;
    ops.label = label;
    ops.measure = measure;
    ops.try_candidates = try_candidates;
    ops.draw = draw;
    remote_fit own = {.remote = X};
    nf_source start;
    NF_TRY(nf_describe_fit(context, &X->shape, k, options, &own.fit, &start));
    own.fit.table.ops = &ops;
    own.fit.draw_rows = draw_rows;
    own.fit.reseed = reseed;
    NF_TRY(open_remote(context, &own, options->start ? &start : NULL));
    return nf_run_fit(context, &own.fit, NULL, centers, summary);
}

nf_status nf_remote_kmeans(nf_context *context, const nf_remote *X, int64_t k,
                           const nf_kmeans_options *options, const nf_array *centers,
                           nf_kmeans_summary *summary) {
    NF_TRY(nf_call_begin(context));
    return nf_call_end(context, cluster(context, X, k, options, centers, summary));
}
