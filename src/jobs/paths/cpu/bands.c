/* The CPU's operations that pass once over the graph or the matrix, a band of rows per task.
 * passes.c has their kernels. */
#include <stdatomic.h>

#include "core/memory.h"
#include "core/threads.h"
#include "jobs/paths/cpu/ops.h"
#include "jobs/paths/cpu/passes.h"

typedef struct pass {
    const nf_pass_kernels *kernels;
    const nf_paths_graph *graph;
    const nf_paths_matrix *matrix;
    nf_survey *of_worker;
    nf_row_bands bands;
    atomic_bool flawed, asymmetric;
} pass;

static nf_status survey_band(void *argument, int64_t band, int worker) {
    pass *job = argument;
    nf_survey survey = job->of_worker[worker];
    if (!job->kernels->survey(job->graph, nf_band_at(job->bands, band), &survey))
        job->flawed = true;
    job->of_worker[worker] = survey;
    return NF_OK;
}

nf_status nf_paths_cpu_survey(nf_context *context, const nf_paths_graph *graph, nf_survey *survey) {
    pass job = {.kernels = nf_pass_kernels_for(context->isa, graph->dtype),
                .graph = graph,
                .bands = nf_bands_of(context, graph->n, nf_graph_entries(graph))};
    const int workers = job.bands.workers;
    NF_TRY(
        nf_alloc(context, NF_CPU, workers, sizeof *survey, "checking the graph", &job.of_worker));
    *survey = nf_empty_survey();
    for (int worker = 0; worker < workers; worker++) job.of_worker[worker] = *survey;
    NF_TRY(nf_parallel_for(context, workers, job.bands.count, survey_band, &job));
    for (int worker = 0; worker < workers; worker++)
        nf_survey_merge(survey, &job.of_worker[worker]);
    return job.flawed ? nf_graph_check_edges(context, graph) : NF_OK;
}

/* Tasks that run at once take bands far apart, so that they do not fault on the same new page. */
static nf_status load_band(void *argument, int64_t task, int worker) {
    (void)worker;
    const pass *job = argument;
    const int64_t workers = job->bands.workers, stretch = job->bands.count / workers;
    const int64_t band =
        task < stretch * workers ? task % workers * stretch + task / workers : task;
    job->kernels->load(job->graph, nf_band_at(job->bands, band), job->matrix);
    return NF_OK;
}

static nf_status pair_band(void *argument, int64_t index, int worker) {
    (void)worker;
    pass *job = argument;
    const nf_row_band band = nf_band_at(job->bands, index);
    if (!job->graph->directed)
        job->kernels->take_lesser(job->matrix, band);
    else if (!job->asymmetric && !job->kernels->is_symmetric(job->matrix, band))
        job->asymmetric = true;
    return NF_OK;
}

static nf_status mirror_band(void *argument, int64_t band, int worker) {
    (void)worker;
    const pass *job = argument;
    job->kernels->mirror(job->matrix, nf_band_at(job->bands, band));
    return NF_OK;
}

static nf_status pass_over_matrix(nf_context *context, nf_task task, pass *job) {
    const int64_t n = job->matrix->n;
    job->kernels = nf_pass_kernels_for(context->isa, job->matrix->dtype);
    job->bands = nf_bands_of(context, n, (double)(n * n));
    return nf_parallel_for(context, job->bands.workers, job->bands.count, task, job);
}

nf_status nf_paths_cpu_load(nf_context *context, const nf_paths_graph *graph,
                            nf_paths_matrix *matrix) {
    pass job = {.graph = graph, .matrix = matrix};
    NF_TRY(pass_over_matrix(context, load_band, &job));
    NF_TRY(pass_over_matrix(context, pair_band, &job));
    matrix->symmetric = !job.asymmetric;
    return NF_OK;
}

nf_status nf_paths_cpu_mirror(nf_context *context, const nf_paths_matrix *matrix) {
    pass job = {.matrix = matrix};
    return pass_over_matrix(context, mirror_band, &job);
}
