/* nf_neighbors. */
#include "engines/pairs/neighbors.h"
#include "core/options.h"
#include "jobs/neighbors/shortlist.h"
#include <inttypes.h>

static nf_status check_request(nf_context *context, const nf_pair_job *job, int64_t k,
                               const nf_array *indices, const nf_array *distances) {
    const int64_t candidates = job->y.count - job->self;
    if (k > candidates)
        return nf_fail(context, NF_ERROR_VALUE,
                       "{k} is %" PRId64 ", but %s has only %" PRId64 " %s", k, job->y.name,
                       candidates, job->self ? "other series" : "series");
    NF_TRY(
        nf_check_output(context, "indices", indices, nf_array_2d(NULL, NF_INT64, job->x.count, k)));
    return nf_check_output(context, "distances", distances,
                           nf_array_2d(NULL, job->measure.dtype, job->x.count, k));
}

static nf_status find_neighbors(nf_context *context, const nf_collection *X, const nf_collection *Y,
                                const nf_neighbors_options *given, const nf_array *indices,
                                const nf_array *distances) {
    nf_neighbors_options options;
    NF_TRY(nf_read_options(context, &nf_neighbors_table, given, &options));
    nf_pair_job job;
    NF_TRY(nf_pair_job_of_collections(context, X, Y, options.measure, &job));
    NF_TRY(check_request(context, &job, options.k, indices, distances));
    bool done;
    NF_TRY(nf_search_shortlist(context, &job, indices, distances, &done));
    if (done) return NF_OK;
    NF_TRY(nf_offer_pairs(context, &job, false, indices, distances));

    int64_t overflow = -1;
    if (nf_pair_may_overflow(&job.measure, &job.x, &job.y))
        NF_TRY(nf_find_not_finite(context, distances, &overflow));
    if (overflow < 0) return NF_OK;
    return nf_pair_fail_overflow(context, &job.measure, &job.x, overflow / options.k, &job.y, -1);
}

nf_status nf_neighbors(nf_context *context, const nf_collection *X, const nf_collection *Y,
                       const nf_neighbors_options *options, const nf_array *indices,
                       const nf_array *distances) {
    NF_RETURN_JOB(context, find_neighbors(context, X, Y, options, indices, distances));
}
