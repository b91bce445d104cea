/* Walks a series, held or fed, in overlapping chunks. */
#include <inttypes.h>

#include "core/memory.h"
#include "core/progress.h"
#include "data/set.h"
#include "jobs/search/scan.h"

int32_t nf_chunk_windows(const nf_scan_job *job, const nf_series_chunk *chunk, int64_t length) {
    return (int32_t)(chunk->last ? nf_max(0, chunk->samples - length + 1) : job->chunk_windows);
}

/* The chunk's samples start at sample `from` of `source`. */
static nf_status visit_chunk(nf_context *context, const nf_source *source, int64_t from,
                             nf_series_chunk chunk, nf_chunk_visit visit, void *state) {
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_alloc(context, NF_CPU, source->channels, sizeof(double *), "the series",
                    &chunk.channels));
    for (int64_t at = 0; at < source->channels; at++) {
        const nf_source channel = nf_source_channel(source, at);
        nf_series_set set;
        NF_TRY(nf_set_prepare(context, &channel, from, chunk.samples,
                              (nf_set_form){context->device, NF_FLOAT64, false}, &set));
        chunk.channels[at] = set.values;
    }
    NF_TRY(visit(context, &chunk, state));
    nf_scope_close(context, scope);
    return nf_progress_reach(context, (double)(chunk.first + chunk.samples));
}

static nf_status scan_held(nf_context *context, const nf_scan_job *job, nf_chunk_visit visit,
                           void *state) {
    const int64_t total = job->series.samples, full = job->chunk_windows + job->queries.longest - 1;
    nf_progress_start(context, "samples", (double)total);
    for (nf_series_chunk chunk = {.first = 0}; !chunk.last; chunk.first += job->chunk_windows) {
        chunk.samples = nf_min(full, total - chunk.first);
        chunk.last = chunk.first + chunk.samples == total;
        NF_TRY(visit_chunk(context, &job->series, chunk.first, chunk, visit, state));
    }
    return NF_OK;
}

static nf_status fill_chunk(nf_context *context, const nf_scan_job *job, double *buffer,
                            int64_t full, nf_series_chunk *chunk) {
    while (chunk->samples < full && !chunk->last) {
        const int64_t room = full - chunk->samples, position = chunk->first + chunk->samples;
        int64_t count = -1;
        context->may_retry = false;
        const nf_status status = job->feed.read(
            job->feed.user, buffer + chunk->samples * job->queries.channels, room, &count);
        if (status != NF_OK)
            return nf_fail(context, status, "the series' feed failed at position %" PRId64,
                           position);
        if (count < 0 || count > room)
            return nf_fail(context, NF_ERROR_VALUE,
                           "the series' feed gave %" PRId64 " samples, with room for %" PRId64,
                           count, room);
        chunk->samples += count;
        chunk->last = count == 0;
        NF_TRY(nf_progress_add(context, 0, 0));
    }
    return NF_OK;
}

static nf_status scan_fed(nf_context *context, const nf_scan_job *job, nf_chunk_visit visit,
                          void *state) {
    const int64_t channels = job->queries.channels, overlap = job->queries.longest - 1;
    const int64_t full = job->chunk_windows + overlap;
    double *buffer;
    NF_TRY(nf_alloc(context, NF_CPU, full * channels, sizeof *buffer, "the series", &buffer));
    const nf_array view = nf_array_2d(buffer, NF_FLOAT64, full, channels);
    nf_source source;
    NF_TRY(nf_source_of_recording(context, "series", &view, &source));
    nf_progress_start(context, "samples", (double)nf_max(0, job->feed.expected_length));
    for (nf_series_chunk chunk = {.first = 0};; chunk.first += job->chunk_windows) {
        NF_TRY(fill_chunk(context, job, buffer, full, &chunk));
        if (chunk.first == 0 && chunk.samples <= overlap)
            return nf_scan_fail_too_long(context, job, chunk.samples);
        if (chunk.samples > 0) NF_TRY(visit_chunk(context, &source, 0, chunk, visit, state));
        if (chunk.last) return NF_OK;
        memmove(buffer, buffer + job->chunk_windows * channels,
                (size_t)(overlap * channels) * sizeof *buffer);
        chunk.samples = overlap;
    }
}

nf_status nf_scan_chunks(nf_context *context, const nf_scan_job *job, nf_chunk_visit visit,
                         void *state) {
    return (job->feed.read ? scan_fed : scan_held)(context, job, visit, state);
}
