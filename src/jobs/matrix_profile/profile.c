/* nf_matrix_profile. */
#include "core/memory.h"
#include "core/progress.h"
#include "core/result.h"
#include "jobs/matrix_profile/job.h"

/* Scouts give far lower limits than probes, and so spare many of the pairs that lead for a while.
 */
static nf_status find_first_limits(nf_context *context, const nf_mp_request *request,
                                   nf_mp_job *job, nf_mp_region region) {
    enum { SCOUTS = 128 };
    const int64_t windows = request->windows, length = request->length, part = SCOUTS * length;
    const bool is_plain = request->is_self && region.rows.first == 0 && job->host.k == 1 &&
                          request->options.side == NF_SIDE_BOTH && !job->host.rows.kth_copy;
    if (!is_plain || !nf_mp_can_scout(context, request) ||
        (windows < 3 * part && !context->plan_for_large_job))
        return nf_mp_probe(context, job, region);
    for (int64_t first = 0; first < windows; first += part) {
        const int64_t end = nf_min(windows, first + part), start = nf_max(0, end - part);
        int32_t rows[SCOUTS];
        int64_t count = 0;
        for (int64_t row = first + length / 2; row < end; row += length)
            if (!(job->host.rows.flags[row] & NF_MP_SKIPPED)) rows[count++] = (int32_t)row;
        if (count > 0)
            NF_TRY(nf_mp_scout(context, job, rows, count,
                               (nf_mp_rows){(int32_t)start, (int32_t)(end - start)}));
    }
    return nf_mp_flush(context, job, NF_MP_SCOUTING);
}

nf_status nf_mp_compute(nf_context *context, const nf_mp_request *request, nf_mp_share share,
                        nf_mp_lists lists) {
    const nf_mp_region region = nf_mp_region_from(request, share.first_row);
    const double pairs = nf_mp_pairs_in(request, region) / (double)share.parts;
    NF_TRY(nf_mp_choose_device(context, request, pairs));
    nf_progress_start(context, "pairs", pairs);
    const nf_scope scope = nf_scope_open(context);
    nf_mp_job job;
    NF_TRY(nf_mp_open(context, request, share.barred, lists, &job));
    job.part = share.part;
    job.parts = share.parts;
    NF_TRY(find_first_limits(context, request, &job, region));
    NF_TRY(nf_mp_queue_region(context, &job, region));
    NF_TRY(nf_mp_flush(context, &job, region.pass));
    NF_TRY(nf_mp_settle(context, &job, (nf_mp_rows){0, (int32_t)lists.windows}));
    nf_mp_complete_surplus(&job.host);
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_mp_profile_part(nf_context *context, const nf_array *series, int64_t length,
                             const nf_array *other, nf_mp_share share,
                             const nf_matrix_profile_options *options, nf_result *result) {
    nf_mp_request request;
    NF_TRY(nf_mp_read_request(context, series, length, other, options, &request));
    nf_mp_lists lists = {.windows = request.windows, .k = request.options.k};
    NF_TRY(nf_mp_place_lists(context, result, &lists));
    return nf_mp_compute(context, &request, share, lists);
}

nf_status nf_matrix_profile(nf_context *context, const nf_array *series, int64_t m,
                            const nf_array *other, const nf_matrix_profile_options *options,
                            nf_result **result) {
    const nf_mp_share whole = {.parts = 1};
    NF_RETURN_RESULT(context, result,
                     nf_mp_profile_part(context, series, m, other, whole, options, *result));
}
