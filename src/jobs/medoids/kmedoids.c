/* nf_kmedoids. */
#include <inttypes.h>

#include "core/memory.h"
#include "core/options.h"
#include "core/progress.h"
#include "core/result.h"
#include "engines/pairs/job.h"
#include "jobs/medoids/medoids.h"

static nf_status check_k(nf_context *context, int64_t k, int64_t max_k, int64_t n) {
    NF_TRY(nf_check_least(context, "k", k, 1));
    if (max_k > 0 && (k < 2 || max_k < k))
        return nf_fail(context, NF_ERROR_VALUE,
                       "a range of {k} must rise from 2 or more, not from %" PRId64 " to %" PRId64,
                       k, max_k);
    if (nf_max(k, max_k) <= n) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "{k} is %s%" PRId64 ", but {X} has only %" PRId64 " series",
                   max_k > 0 ? "up to " : "", nf_max(k, max_k), n);
}

static nf_status find_matrix(nf_context *context, const nf_collection *X, int64_t k,
                             const nf_kmedoids_options *options, nf_square_matrix *matrix) {
    nf_pair_job job;
    if (options->precomputed) {
        NF_TRY(nf_square_source(context, X, &job.x));
        NF_TRY(check_k(context, k, options->max_k, job.x.count));
        return nf_square_read(context, &job.x, matrix);
    }
    NF_TRY(nf_pair_job_of_collections(context, X, NULL, options->measure, &job));
    NF_TRY(nf_pair_require_symmetry(context, &job.measure));
    const int64_t n = job.x.count;
    NF_TRY(check_k(context, k, options->max_k, n));
    nf_array distances = nf_array_2d(NULL, job.measure.dtype, n, n);
    NF_TRY(nf_alloc(context, NF_CPU, n, (size_t)n * nf_real_size(job.measure.dtype),
                    "the matrix of distances", &distances.data));
    *matrix = (nf_square_matrix){distances.data, n, job.measure.dtype};
    nf_distances_options all = NF_DISTANCES_OPTIONS_INIT;
    all.measure = options->measure;
    return nf_distances(context, X, NULL, &all, &distances);
}

static nf_status open_fit(nf_context *context, int64_t n, int64_t most_k, nf_medoid_fit *fit) {
    NF_TRY(nf_alloc(context, NF_CPU, most_k, sizeof *fit->medoids, "the medoids", &fit->medoids));
    return nf_alloc(context, NF_CPU, n, sizeof *fit->labels, "the labels", &fit->labels);
}

/* Leaves in `best` the first fit with the highest silhouette. */
static nf_status try_each_k(nf_context *context, const nf_square_matrix *matrix, int64_t least_k,
                            const nf_kmedoids_options *options, nf_medoid_fit *best,
                            nf_result *result) {
    const int64_t count = options->max_k - least_k + 1;
    nf_medoid_fit fit;
    double *scores;
    NF_TRY(open_fit(context, matrix->n, options->max_k, &fit));
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof *scores, "the silhouettes", &scores));
    for (int64_t at = 0; at < count; at++) {
        fit.k = least_k + at;
        NF_TRY(nf_fit_medoids(context, matrix, options, &fit));
        NF_TRY(nf_score_fit(context, matrix, &fit, &scores[at]));
        if (at > 0 && scores[at] <= scores[best->k - least_k]) continue;
        const nf_medoid_fit spare = *best;
        *best = fit;
        fit = spare;
    }
    return nf_result_copy_array(context, result, "silhouettes",
                                nf_array_1d(scores, NF_FLOAT64, count));
}

static nf_status cluster(nf_context *context, const nf_collection *X, int64_t k,
                         const nf_kmedoids_options *given, nf_result *result) {
    nf_kmedoids_options options;
    NF_TRY(nf_read_options(context, &nf_kmedoids_table, given, &options));
    nf_square_matrix matrix;
    NF_TRY(find_matrix(context, X, k, &options, &matrix));
    const int64_t most_k = nf_max(k, options.max_k);
    nf_medoid_fit fit = {.k = k};
    NF_TRY(open_fit(context, matrix.n, most_k, &fit));
    nf_progress_start(context, "runs", (double)options.n_init * (double)(most_k - k + 1));
    NF_TRY(options.max_k > 0 ? try_each_k(context, &matrix, k, &options, &fit, result)
                             : nf_fit_medoids(context, &matrix, &options, &fit));
    if (!fit.converged && options.max_iter > 0)
        nf_warn(context, "the medoids were still changing at {max_iter} %" PRId64,
                options.max_iter);
    NF_TRY(nf_result_copy_array(context, result, "medoids",
                                nf_array_1d(fit.medoids, NF_INT64, fit.k)));
    NF_TRY(nf_result_copy_array(context, result, "labels",
                                nf_array_1d(fit.labels, NF_INT64, matrix.n)));
    NF_TRY(
        nf_result_copy_array(context, result, "iterations", nf_array_1d(&fit.passes, NF_INT64, 1)));
    return nf_result_copy_array(context, result, "inertia",
                                nf_array_1d(&fit.inertia, NF_FLOAT64, 1));
}

nf_status nf_kmedoids(nf_context *context, const nf_collection *X, int64_t k,
                      const nf_kmedoids_options *options, nf_result **result) {
    NF_RETURN_RESULT(context, result, cluster(context, X, k, options, *result));
}
