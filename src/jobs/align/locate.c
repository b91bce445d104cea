/* nf_locate. One sweep of each pair finds where its match ends. The path is then traced through a
 * stretch before that end, which doubles until it holds a path of the same sum. */
#include <inttypes.h>

#include "core/memory.h"
#include "core/progress.h"
#include "engines/elastic/cpu/evaluator.h"
#include "engines/elastic/cpu/sweep.h"
#include "engines/elastic/traceback.h"
#include "engines/pairs/job.h"

typedef struct locating {
    nf_context *context;
    nf_pair_job job;
    nf_series_set x, y;
    int64_t k;
    const int64_t *indices;
    int64_t *starts, *ends;
    double *sums;
    nf_evaluators evaluators;
} locating;

static nf_span series_of(const nf_source *source, const nf_series_set *set, int64_t index) {
    const int64_t lost = set->samples_lost, start = nf_source_start(source, index);
    const nf_slot slot = {start - lost * index, nf_source_start(source, index + 1) - start - lost,
                          0};
    return (nf_span){nf_set_values(set, slot), slot.length};
}

static nf_status find_end(void *argument, int64_t pair, int worker) {
    const locating *own = argument;
    const nf_pair_measure *measure = &own->job.measure;
    nf_evaluator *evaluator = nf_evaluator_of(&own->evaluators, worker);
    const nf_sweeper sweeper = {measure, evaluator->borders, 0.5, &evaluator->pairs.pace,
                                evaluator->wave_scratch};
    const nf_span y = series_of(&own->job.y, &own->y, own->indices[pair]);
    double distance;
    NF_TRY(nf_sweep_pair(own->context, &sweeper, series_of(&own->job.x, &own->x, pair / own->k), y,
                         &distance));
    own->ends[pair] = nf_best_end(measure->dtype, sweeper.borders, y.length) + 1;
    own->sums[pair] = nf_get_real(sweeper.borders, measure->dtype, own->ends[pair] - 1);
    return NF_OK;
}

static nf_status find_start(nf_context *context, const locating *own, int64_t pair) {
    const nf_pair_measure *measure = &own->job.measure;
    const nf_span x = series_of(&own->job.x, &own->x, pair / own->k);
    const char *y = series_of(&own->job.y, &own->y, own->indices[pair]).values;
    const int64_t frame_bytes = measure->channels * (int64_t)nf_real_size(measure->dtype);
    for (int64_t length = 2 * x.length;; length *= 2) {
        const int64_t first = nf_max(0, own->ends[pair] - length);
        const nf_scope scope = nf_scope_open(context);
        nf_dtw_path path;
        NF_TRY(nf_dtw_trace(context, measure, x,
                            (nf_span){y + first * frame_bytes, own->ends[pair] - first}, &path));
        /* A path along the stretch's first column might have gone on to the left. */
        const bool is_whole = first == 0 || (path.sum == own->sums[pair] && path.steps[0][1] > 1);
        if (is_whole) own->starts[pair] = first + path.steps[0][1];
        nf_scope_close(context, scope);
        if (is_whole) return NF_OK;
    }
}

/* A traceback allocates, so a worker needs a context of its own for it. */
static nf_status find_start_alone(void *argument, int64_t pair, int worker) {
    const locating *own = argument;
    nf_context inner = {.wanted_device = NF_CPU, .wanted_threads = 1, .isa = own->context->isa};
    NF_TRY(nf_call_begin(&inner));
    const nf_status status = nf_call_end(&inner, find_start(&inner, own, pair));
    if (status != NF_OK) return nf_fail(own->context, status, "%s", inner.error.text);
    return nf_progress_add(own->context, worker, 0.5);
}

/* Short pairs are dealt to the threads. These share a long one, which must stay open to a cancel.
 */
static nf_status find_starts(locating *own, int64_t pairs) {
    const double most_cells_alone = 2e8;
    nf_context *context = own->context;
    for (int64_t pair = 0; pair < pairs; pair++)
        if (isinf(own->sums[pair]))
            return nf_pair_fail_overflow(context, &own->job.measure, &own->job.x, pair / own->k,
                                         &own->job.y, own->indices[pair]);
    const double cells = (double)own->x.longest * (double)own->y.longest * (double)own->x.channels;
    if (cells <= most_cells_alone && context->memory_limit == 0)
        return nf_parallel_for(context, own->evaluators.workers, pairs, find_start_alone, own);
    for (int64_t pair = 0; pair < pairs; pair++) {
        const nf_progress_span outer = nf_progress_enter(context, 0.5, 1);
        NF_TRY(find_start(context, own, pair));
        NF_TRY(nf_progress_leave(context, outer));
    }
    return NF_OK;
}

static nf_status check_arrays(nf_context *context, const nf_pair_job *job, const nf_array *indices,
                              const nf_array *starts, const nf_array *ends) {
    NF_TRY(nf_check_array(context, "indices", indices));
    const nf_array wanted =
        nf_array_2d(NULL, NF_INT64, job->x.count, indices->ndim == 2 ? indices->shape[1] : 1);
    NF_TRY(nf_check_output(context, "indices", indices, wanted));
    NF_TRY(nf_check_output(context, "starts", starts, wanted));
    NF_TRY(nf_check_output(context, "ends", ends, wanted));
    if (indices->device != NF_CPU || starts->device != NF_CPU || ends->device != NF_CPU)
        return nf_fail(context, NF_ERROR_VALUE, "indices, starts and ends must be on the host");
    const int64_t *values = indices->data;
    for (int64_t at = 0; at < job->x.count * wanted.shape[1]; at++)
        if (values[at] < 0 || values[at] >= job->y.count)
            return nf_fail(context, NF_ERROR_VALUE,
                           "indices holds %" PRId64 ", but %s has series 0 to %" PRId64, values[at],
                           job->y.name, job->y.count - 1);
    return NF_OK;
}

static nf_status locate(nf_context *context, const nf_collection *X, const nf_collection *Y,
                        const nf_measure *given, const nf_array *indices, const nf_array *starts,
                        const nf_array *ends) {
    locating own = {.context = context};
    nf_pair_job *job = &own.job;
    NF_TRY(nf_pair_job_of_collections(context, X, Y, given, job));
    if (!job->measure.open_ends)
        return nf_fail(context, NF_ERROR_VALUE,
                       "a match has a position only with {open_ends}, under a metric that warps");
    NF_TRY(check_arrays(context, job, indices, starts, ends));
    NF_TRY(nf_pair_job_start_on_cpu(context, job));
    const nf_set_form form = nf_pair_form(&job->measure, NF_CPU);
    NF_TRY(nf_set_prepare(context, &job->x, 0, job->x.count, form, &own.x));
    own.y = own.x;
    if (Y) NF_TRY(nf_set_prepare(context, &job->y, 0, job->y.count, form, &own.y));
    own.k = indices->shape[1];
    own.indices = indices->data, own.starts = starts->data, own.ends = ends->data;

    const int64_t pairs = job->x.count * own.k;
    const double work = (double)pairs * nf_dtw_work_per_pair(&job->measure, &job->x, &job->y);
    const double seconds_per_trace = 4e-6;
    NF_TRY(nf_alloc(context, NF_CPU, pairs, sizeof *own.sums, "the matches", &own.sums));
    NF_TRY(nf_evaluators_open(context, &job->measure, own.x.longest, own.y.longest, false,
                              nf_workers_for(context, pairs,
                                             nf_pair_core_seconds(context, &job->measure, work) +
                                                 seconds_per_trace * (double)pairs),
                              0, &own.evaluators));
    nf_progress_start(context, "matches", (double)pairs);
    NF_TRY(nf_parallel_for(context, own.evaluators.workers, pairs, find_end, &own));
    NF_TRY(find_starts(&own, pairs));
    for (int64_t pair = 0; pair < pairs; pair++) own.ends[pair] += own.y.samples_lost;
    return NF_OK;
}

nf_status nf_locate(nf_context *context, const nf_collection *X, const nf_collection *Y,
                    const nf_measure *measure, const nf_array *indices, const nf_array *starts,
                    const nf_array *ends) {
    NF_RETURN_JOB(context, locate(context, X, Y, measure, indices, starts, ends));
}
