#include "jobs/search/near_ties.h"

#include "core/memory.h"
#include "core/threads.h"
#include "engines/windows/range.h"

static const double SECONDS_PER_BOUND = 1.5e-9; /* in one round of pruning */

static double length_of(const nf_verifier *job) {
    return (double)job->patterns->probe.length;
}

double nf_seconds_to_measure(nf_context *context, const nf_verifier *job, double windows) {
    const double seconds_per_sample =
        context->device == NF_CUDA ? 15e-12 : 1e-9 / nf_thread_count(context);
    return windows * (20e-9 + seconds_per_sample * length_of(job) * (double)job->channels);
}

double nf_seconds_to_refilter(nf_context *context, const nf_verifier *job) {
    const double length = length_of(job), samples = job->windows + 2 * length;
    return (double)job->channels *
           (context->device == NF_CUDA
                ? 150e-6 + samples * 50e-12 * fmax(1, length / 4000)
                : 50e-6 + samples * 12e-9 * fmax(1, length / 30000) / nf_thread_count(context));
}

double nf_seconds_to_prune(const nf_context *context, const nf_verifier *job, double open) {
    enum { USUAL_ROUNDS = 3 };
    const double copies = context->device == NF_CUDA ? 500e-6 + job->windows * 0.5e-9 : 0;
    return USUAL_ROUNDS * SECONDS_PER_BOUND * open + copies;
}

/* ---- Refiltering in float64 ---- */

static nf_status refilter_piece(nf_context *context, const nf_verifier *job, int32_t first,
                                int32_t windows, double *estimates, double *sums) {
    nf_pages pages = {estimates, NF_FLOAT64, windows, NF_USUAL_PAGE, NULL};
    for (int64_t channel = 0; channel < job->channels; channel++) {
        const nf_pattern *pattern = &job->patterns[channel];
        const nf_filter filter = {job->chunk->channels[channel] + first,
                                  windows,
                                  NF_FLOAT64,
                                  {pattern},
                                  {estimates},
                                  .pattern_count = 1};
        NF_TRY(nf_estimate_windows(context, job->ops, filter));
        const double share = pattern->unit / job->unit / (double)job->channels;
        if (job->channels > 1)
            NF_TRY(job->ops->accumulate(context, &pages, share, channel == 0, sums));
    }
    if (job->channels > 1) pages.estimates = sums;
    return job->ops->raise(context, &pages, 1 / job->unit, job->bounds + first);
}

nf_status nf_refilter_float64(nf_context *context, const nf_verifier *job) {
    enum { USUAL_PIECE = 1 << 23, LEAST_PIECE = 1024, AMPLE_BYTES = 48, TRANSFORM_BYTES = 1 << 17 };
    const int64_t length = job->patterns->probe.length;
    int64_t piece = nf_min(job->windows, nf_max(USUAL_PIECE, 16 * length));
    while (!nf_memory_fits(context, context->device,
                           AMPLE_BYTES * (double)(piece + length) + TRANSFORM_BYTES)) {
        if (piece <= LEAST_PIECE) return NF_OK;
        piece /= 2;
    }
    const nf_scope scope = nf_scope_open(context);
    double *estimates, *sums;
    NF_TRY(nf_alloc(context, context->device, piece, sizeof(double), "the bounds", &estimates));
    NF_TRY(nf_alloc(context, context->device, job->channels > 1 ? piece : 0, sizeof(double),
                    "the bounds", &sums));
    for (int64_t first = 0; first < job->windows; first += piece)
        NF_TRY(refilter_piece(context, job, (int32_t)first,
                              (int32_t)nf_min(piece, job->windows - first), estimates, sums));
    nf_scope_close(context, scope);
    return NF_OK;
}

/* ---- Exclusion pruning ---- */

/* A candidate has the least bound within the exclusion. Its rivals are the windows there, itself
 * included, whose bounds do not exceed its distance. The best of them is the winner. */
typedef struct exclusion_pruner {
    const nf_verifier *job;
    float *bounds; /* on the host */
    float most;    /* a greater bound lies beyond the cut-off */
    int64_t saved; /* in this round: survivors excluded, less the rivals measured */
    int64_t count, room, rival_room;
    int32_t *candidates, *rivals;
    int64_t *ends; /* of each candidate's rivals */
    double *distances, *rival_distances;
} exclusion_pruner;

typedef struct stretch {
    int64_t first, end;
} stretch;

static stretch exclusion_zone(const nf_verifier *job, int64_t window) {
    const int64_t exclusion = job->matches->exclusion;
    return (stretch){nf_max(0, window - exclusion), nf_min(job->windows, window + exclusion + 1)};
}

static bool zone_is_complete(const nf_verifier *job, int64_t window) {
    const int64_t exclusion = job->matches->exclusion;
    return (job->chunk->first == 0 || window >= exclusion) &&
           (job->ends_series || window + exclusion < job->windows);
}

static bool any_within(const exclusion_pruner *pruner, stretch some, double distance) {
    for (int64_t at = some.first; at < some.end; at++)
        if (pruner->bounds[at] * pruner->job->unit <= distance) return true;
    return false;
}

/* Excludes the winner's zone if no unmeasured window in it could beat the winner. */
static bool prune_zone(exclusion_pruner *pruner, int64_t candidate, int64_t winner,
                       double distance) {
    const stretch measured = exclusion_zone(pruner->job, candidate),
                  zone = exclusion_zone(pruner->job, winner);
    if (pruner->bounds[winner] == INFINITY || !zone_is_complete(pruner->job, winner) ||
        any_within(pruner, (stretch){zone.first, measured.first}, distance) ||
        any_within(pruner, (stretch){measured.end, zone.end}, distance))
        return false;
    for (int64_t at = zone.first; at < zone.end; at++) {
        pruner->saved += pruner->bounds[at] <= pruner->most;
        pruner->bounds[at] = INFINITY;
    }
    return true;
}

/* Lists the rivals of the candidates from `first` on, as far as there is room. Returns their end.
 */
static int64_t list_rivals(const exclusion_pruner *pruner, int64_t first, int64_t *count) {
    for (*count = 0; first < pruner->count; first++) {
        const int32_t candidate = pruner->candidates[first];
        const stretch zone = exclusion_zone(pruner->job, candidate);
        if (*count + zone.end - zone.first > pruner->rival_room) break;
        const double distance = fmin(pruner->distances[first], DBL_MAX), unit = pruner->job->unit;
        for (int64_t at = zone.first; at < zone.end; at++)
            if (pruner->bounds[at] * unit <= distance && at != candidate)
                pruner->rivals[(*count)++] = (int32_t)at;
        pruner->ends[first] = *count;
    }
    return first;
}

static nf_status decide_candidates(nf_context *context, exclusion_pruner *pruner) {
    NF_TRY(nf_measure_listed(context, pruner->job, pruner->candidates, pruner->count,
                             pruner->distances));
    int64_t accepted = 0;
    for (int64_t at = 0, rivals; at < pruner->count;) {
        const int64_t end = list_rivals(pruner, at, &rivals);
        NF_TRY(nf_measure_listed(context, pruner->job, pruner->rivals, rivals,
                                 pruner->rival_distances));
        pruner->saved -= rivals;
        for (int64_t rival = 0; at < end; at++) {
            nf_ranked winner = {pruner->distances[at], pruner->candidates[at]};
            for (; rival < pruner->ends[at]; rival++) {
                const nf_ranked other = {pruner->rival_distances[rival], pruner->rivals[rival]};
                if (nf_precedes(other, winner)) winner = other;
            }
            if (!prune_zone(pruner, pruner->candidates[at], winner.index, winner.distance))
                continue;
            pruner->candidates[accepted] = (int32_t)winner.index;
            pruner->distances[accepted++] = winner.distance;
        }
    }
    pruner->count = 0;
    return nf_matches_keep(context, pruner->job->matches, pruner->job->chunk->first,
                           pruner->candidates, pruner->distances, accepted);
}

/* Walks downhill from `*at` to a window that none of the next ones within the exclusion undercuts,
 * and on past those. Returns whether it is a candidate. */
static bool find_local_minimum(const exclusion_pruner *pruner, int64_t *at, int32_t *window) {
    const float *bounds = pruner->bounds;
    const int64_t start = *at;
    int64_t least = start, next = start + 1;
    for (int64_t end = exclusion_zone(pruner->job, least).end; next < end; next++) {
        if (bounds[next] >= bounds[least]) continue;
        least = next;
        end = exclusion_zone(pruner->job, least).end;
    }
    *at = next;
    *window = (int32_t)least;
    for (int64_t before = start - 1; before >= exclusion_zone(pruner->job, least).first; before--)
        if (bounds[before] <= bounds[least]) return false;
    return zone_is_complete(pruner->job, least);
}

/* `*scanned` counts the windows in open pages. */
static nf_status run_round(nf_context *context, exclusion_pruner *pruner, const nf_pages *pages,
                           const nf_page_summary *summaries, int64_t *scanned) {
    *scanned = pruner->saved = 0;
    for (int64_t page = 0, at = 0; page * pages->size < pages->windows; page++) {
        if (summaries[page].least > pruner->most) continue;
        *scanned += pages->size;
        const int64_t end = nf_min(pages->windows, (page + 1) * pages->size);
        for (at = nf_max(at, page * pages->size); at < end;) {
            if (pruner->bounds[at] > pruner->most)
                at++;
            else if (find_local_minimum(pruner, &at, &pruner->candidates[pruner->count]) &&
                     ++pruner->count == pruner->room)
                NF_TRY(decide_candidates(context, pruner));
        }
    }
    return decide_candidates(context, pruner);
}

nf_status nf_prune_exclusions(nf_context *context, const nf_verifier *job, const nf_pages *pages,
                              const nf_page_summary *summaries) {
    enum { USUAL_ROOM = 1 << 14, AMPLE_BYTES = 80 };
    const int64_t zone = nf_min(job->windows, 2 * job->matches->exclusion + 1);
    const int64_t bytes = job->windows * (int64_t)sizeof(float);
    const bool copies = context->device != NF_CPU;
    exclusion_pruner pruner = {
        job, job->bounds, nf_greatest_bound(job->matches->cutoff.distance, job->unit, false),
        .room = nf_min(USUAL_ROOM, nf_ceil_div(job->windows, job->matches->exclusion + 1))};
    pruner.rival_room = pruner.room + zone;
    if (!nf_memory_fits(context, context->device, AMPLE_BYTES * (double)pruner.rival_room) ||
        (copies && !nf_memory_fits(context, NF_CPU, 2 * (double)bytes)))
        return NF_OK;

    const char *what = "windows";
    const nf_scope scope = nf_scope_open(context);
    if (copies) NF_TRY(nf_alloc(context, NF_CPU, bytes, 1, what, &pruner.bounds));
    if (copies)
        NF_TRY(nf_copy(context, NF_CPU, pruner.bounds, context->device, job->bounds, bytes));
    NF_TRY(nf_alloc(context, NF_CPU, pruner.room, sizeof *pruner.candidates, what,
                    &pruner.candidates));
    NF_TRY(nf_alloc(context, NF_CPU, pruner.room, sizeof *pruner.ends, what, &pruner.ends));
    NF_TRY(nf_alloc(context, NF_CPU, pruner.room, sizeof(double), what, &pruner.distances));
    NF_TRY(
        nf_alloc(context, NF_CPU, pruner.rival_room, sizeof *pruner.rivals, what, &pruner.rivals));
    NF_TRY(nf_alloc(context, NF_CPU, pruner.rival_room, sizeof(double), what,
                    &pruner.rival_distances));
    int64_t scanned;
    do NF_TRY(run_round(context, &pruner, pages, summaries, &scanned));
    while (nf_seconds_to_measure(context, job, (double)pruner.saved) >
           SECONDS_PER_BOUND * (double)scanned);
    if (copies)
        NF_TRY(nf_copy(context, context->device, job->bounds, NF_CPU, pruner.bounds, bytes));
    nf_scope_close(context, scope);
    return nf_matches_tighten(context, job->matches);
}
