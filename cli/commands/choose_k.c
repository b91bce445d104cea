/* -k 2-8: clustering for each k, and keeping that with the best silhouette. */
#include <inttypes.h>

#include "commands/clustering.h"

void check_range_of_k(const settings *given) {
    if (!given->kmedoids.max_k) return;
    if (init_file(given)) fail_usage("a range of -k cannot be combined with --init FILE");
    if (given->reading.weight_column)
        fail_usage("a range of -k cannot be combined with --weight-column, which the silhouette "
                   "does not heed");
}

void tell_silhouettes(const session *job, const double *scores, int64_t kept) {
    for (int64_t k = job->given.clusters; k <= job->given.kmedoids.max_k; k++)
        tell("k = %" PRId64 ": silhouette %.4f%s", k, scores[k - job->given.clusters],
             k == kept ? ", the best" : "");
}

static void cluster_into(session *job, int64_t k, const k_trial *trial, const nf_array *labels) {
    const nf_collection *X = &job->inputs[0].series;
    if (trial->of_rows) {
        const nf_array centers =
            allocate_matrix(job, X->values.dtype, k, X->values.shape[1], "the centres");
        check_job(job,
                  nf_kmeans(job->context, &X->values, k, trial->of_rows, labels, &centers, NULL));
        return;
    }
    check_job(job,
              nf_kmeans_series(job->context, X, k, trial->of_series, labels, &job->result, NULL));
    nf_result_free(job->result);
    job->result = NULL;
}

int64_t choose_k(session *job, const k_trial *trial, const nf_array *labels) {
    const settings *given = &job->given;
    const int64_t least = given->clusters, most = given->kmedoids.max_k;
    if (most > labels->shape[0])
        fail("-k is up to %" PRId64 ", but %s has only %" PRId64 " rows", most, job->inputs[0].name,
             labels->shape[0]);
    nf_measure measure = given->measure;
    measure.metric = given->center_metric;
    nf_silhouette_options options = NF_SILHOUETTE_OPTIONS_INIT;
    options.measure = &measure;
    double *scores = allocate(job, (double)(most - least + 1), sizeof *scores, "the silhouettes");
    int64_t best = least;
    for (int64_t k = least; k <= most; k++) {
        cluster_into(job, k, trial, labels);
        check_job(job,
                  nf_silhouette(job->context, &trial->compared, labels, &options, &job->result));
        scores[k - least] = *(const double *)nf_result_array(job->result, "score")->data;
        nf_result_free(job->result);
        job->result = NULL;
        if (scores[k - least] > scores[best - least]) best = k;
    }
    tell_silhouettes(job, scores, best);
    return best;
}
