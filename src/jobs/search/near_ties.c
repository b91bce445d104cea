#include "jobs/search/near_ties.h"

#include "core/memory.h"
#include "core/threads.h"
#include "jobs/search/range.h"

static const double SECONDS_TO_SCAN = 1.5e-9; /* a bound, in one round of claims */

static double length_of(const nf_sifting *it) {
    return (double)it->patterns->probe.length;
}

double nf_seconds_to_measure(nf_context *context, const nf_sifting *it, double windows) {
    const double sample = context->device == NF_CUDA ? 15e-12 : 1e-9 / nf_thread_count(context);
    return windows * (20e-9 + sample * length_of(it) * (double)it->channels);
}

double nf_seconds_to_sharpen(nf_context *context, const nf_sifting *it) {
    const double length = length_of(it), samples = it->windows + 2 * length;
    return (double)it->channels *
           (context->device == NF_CUDA
                ? 150e-6 + samples * 50e-12 * fmax(1, length / 4000)
                : 50e-6 + samples * 12e-9 * fmax(1, length / 30000) / nf_thread_count(context));
}

double nf_seconds_to_claim(const nf_context *context, const nf_sifting *it, double open) {
    enum { USUAL_ROUNDS = 3 };
    const double copies = context->device == NF_CUDA ? 500e-6 + it->windows * 0.5e-9 : 0;
    return USUAL_ROUNDS * SECONDS_TO_SCAN * open + copies;
}

/* ---- Sharpening ---- */

static nf_status sharpen_piece(nf_context *context, const nf_sifting *it, int32_t first,
                               int32_t windows, double *estimates, double *sums) {
    nf_pages pages = {estimates, NF_FLOAT64, windows, NF_USUAL_PAGE, NULL};
    for (int64_t channel = 0; channel < it->channels; channel++) {
        const nf_pattern *pattern = &it->patterns[channel];
        const nf_filter filter = {it->chunk->channels[channel] + first,
                                  windows,
                                  NF_FLOAT64,
                                  {pattern},
                                  {estimates},
                                  .pattern_count = 1};
        NF_TRY(nf_estimate_windows(context, it->ops, filter));
        const double share = pattern->unit / it->unit / (double)it->channels;
        if (it->channels > 1)
            NF_TRY(it->ops->accumulate(context, &pages, share, channel == 0, sums));
    }
    if (it->channels > 1) pages.estimates = sums;
    return it->ops->raise(context, &pages, 1 / it->unit, it->bounds + first);
}

nf_status nf_sharpen_bounds(nf_context *context, const nf_sifting *it) {
    enum { USUAL_PIECE = 1 << 23, LEAST_PIECE = 1024, AMPLE_BYTES = 48, TRANSFORM_BYTES = 1 << 17 };
    const int64_t length = it->patterns->probe.length;
    int64_t piece = nf_min(it->windows, nf_max(USUAL_PIECE, 16 * length));
    while (!nf_memory_fits(context, context->device,
                           AMPLE_BYTES * (double)(piece + length) + TRANSFORM_BYTES)) {
        if (piece <= LEAST_PIECE) return NF_OK;
        piece /= 2;
    }
    const nf_scope scope = nf_scope_open(context);
    double *estimates, *sums;
    NF_TRY(nf_alloc(context, context->device, piece, sizeof(double), "the bounds", &estimates));
    NF_TRY(nf_alloc(context, context->device, it->channels > 1 ? piece : 0, sizeof(double),
                    "the bounds", &sums));
    for (int64_t first = 0; first < it->windows; first += piece)
        NF_TRY(sharpen_piece(context, it, (int32_t)first,
                             (int32_t)nf_min(piece, it->windows - first), estimates, sums));
    nf_scope_close(context, scope);
    return NF_OK;
}

/* ---- Claiming ---- */

/* A candidate has the least bound within the exclusion. Its rivals are the windows there, itself
 * included, whose bounds do not exceed its distance. The best of them is the winner. */
typedef struct claiming {
    const nf_sifting *it;
    float *bounds; /* on the host */
    float most;    /* a greater bound lies beyond the cut-off */
    int64_t saved; /* in this round: windows barred within that, less the rivals measured */
    int64_t count, room, rival_room;
    int32_t *candidates, *rivals;
    int64_t *ends; /* of each candidate's rivals */
    double *distances, *rival_distances;
} claiming;

typedef struct stretch {
    int64_t first, end;
} stretch;

static stretch round_about(const nf_sifting *it, int64_t window) {
    const int64_t exclusion = it->matches->exclusion;
    return (stretch){nf_max(0, window - exclusion), nf_min(it->windows, window + exclusion + 1)};
}

static bool sees_all_round(const nf_sifting *it, int64_t window) {
    const int64_t exclusion = it->matches->exclusion;
    return (it->chunk->first == 0 || window >= exclusion) &&
           (it->ends_series || window + exclusion < it->windows);
}

static bool any_within(const claiming *own, stretch some, double distance) {
    for (int64_t at = some.first; at < some.end; at++)
        if (own->bounds[at] * own->it->unit <= distance) return true;
    return false;
}

/* Bars its surroundings if nothing in them that is left unmeasured could beat it. */
static bool claim(claiming *own, int64_t candidate, int64_t winner, double distance) {
    const stretch measured = round_about(own->it, candidate), zone = round_about(own->it, winner);
    if (own->bounds[winner] == INFINITY || !sees_all_round(own->it, winner) ||
        any_within(own, (stretch){zone.first, measured.first}, distance) ||
        any_within(own, (stretch){measured.end, zone.end}, distance))
        return false;
    for (int64_t at = zone.first; at < zone.end; at++) {
        own->saved += own->bounds[at] <= own->most;
        own->bounds[at] = INFINITY;
    }
    return true;
}

/* Lists the rivals of the candidates from `first` on, as far as there is room. Returns their end.
 */
static int64_t list_rivals(const claiming *own, int64_t first, int64_t *count) {
    for (*count = 0; first < own->count; first++) {
        const int32_t candidate = own->candidates[first];
        const stretch zone = round_about(own->it, candidate);
        if (*count + zone.end - zone.first > own->rival_room) break;
        const double distance = fmin(own->distances[first], DBL_MAX), unit = own->it->unit;
        for (int64_t at = zone.first; at < zone.end; at++)
            if (own->bounds[at] * unit <= distance && at != candidate)
                own->rivals[(*count)++] = (int32_t)at;
        own->ends[first] = *count;
    }
    return first;
}

static nf_status decide_candidates(nf_context *context, claiming *own) {
    NF_TRY(nf_measure_listed(context, own->it, own->candidates, own->count, own->distances));
    int64_t claimed = 0;
    for (int64_t at = 0, rivals; at < own->count;) {
        const int64_t end = list_rivals(own, at, &rivals);
        NF_TRY(nf_measure_listed(context, own->it, own->rivals, rivals, own->rival_distances));
        own->saved -= rivals;
        for (int64_t rival = 0; at < end; at++) {
            nf_match winner = {own->distances[at], own->candidates[at]};
            for (; rival < own->ends[at]; rival++) {
                const nf_match other = {own->rival_distances[rival], own->rivals[rival]};
                if (nf_match_precedes(other, winner)) winner = other;
            }
            if (!claim(own, own->candidates[at], winner.position, winner.distance)) continue;
            own->candidates[claimed] = (int32_t)winner.position;
            own->distances[claimed++] = winner.distance;
        }
    }
    own->count = 0;
    return nf_matches_keep(context, own->it->matches, own->it->chunk->first, own->candidates,
                           own->distances, claimed);
}

/* Walks downhill from `*at` to a window that none of the next ones within the exclusion undercuts,
 * and on past those. Returns whether it is a candidate. */
static bool walk_to_least(const claiming *own, int64_t *at, int32_t *window) {
    const float *bounds = own->bounds;
    const int64_t start = *at;
    int64_t least = start, next = start + 1;
    for (int64_t end = round_about(own->it, least).end; next < end; next++) {
        if (bounds[next] >= bounds[least]) continue;
        least = next;
        end = round_about(own->it, least).end;
    }
    *at = next;
    *window = (int32_t)least;
    for (int64_t before = start - 1; before >= round_about(own->it, least).first; before--)
        if (bounds[before] <= bounds[least]) return false;
    return sees_all_round(own->it, least);
}

/* `*scanned` counts the windows in open pages. */
static nf_status run_round(nf_context *context, claiming *own, const nf_pages *pages,
                           const nf_page_summary *summaries, int64_t *scanned) {
    *scanned = own->saved = 0;
    for (int64_t page = 0, at = 0; page * pages->size < pages->windows; page++) {
        if (summaries[page].least > own->most) continue;
        *scanned += pages->size;
        const int64_t end = nf_min(pages->windows, (page + 1) * pages->size);
        for (at = nf_max(at, page * pages->size); at < end;) {
            if (own->bounds[at] > own->most)
                at++;
            else if (walk_to_least(own, &at, &own->candidates[own->count]) &&
                     ++own->count == own->room)
                NF_TRY(decide_candidates(context, own));
        }
    }
    return decide_candidates(context, own);
}

nf_status nf_claim_matches(nf_context *context, const nf_sifting *it, const nf_pages *pages,
                           const nf_page_summary *summaries) {
    enum { USUAL_ROOM = 1 << 14, AMPLE_BYTES = 80 };
    const int64_t zone = nf_min(it->windows, 2 * it->matches->exclusion + 1);
    const int64_t bytes = it->windows * (int64_t)sizeof(float);
    const bool copies = context->device != NF_CPU;
    claiming own = {
        it, it->bounds, nf_greatest_bound(it->matches->cutoff.distance, it->unit, false),
        .room = nf_min(USUAL_ROOM, nf_ceil_div(it->windows, it->matches->exclusion + 1))};
    own.rival_room = own.room + zone;
    if (!nf_memory_fits(context, context->device, AMPLE_BYTES * (double)own.rival_room) ||
        (copies && !nf_memory_fits(context, NF_CPU, 2 * (double)bytes)))
        return NF_OK;

    const char *what = "windows";
    const nf_scope scope = nf_scope_open(context);
    if (copies) NF_TRY(nf_alloc(context, NF_CPU, bytes, 1, what, &own.bounds));
    if (copies) NF_TRY(nf_copy(context, NF_CPU, own.bounds, context->device, it->bounds, bytes));
    NF_TRY(nf_alloc(context, NF_CPU, own.room, sizeof *own.candidates, what, &own.candidates));
    NF_TRY(nf_alloc(context, NF_CPU, own.room, sizeof *own.ends, what, &own.ends));
    NF_TRY(nf_alloc(context, NF_CPU, own.room, sizeof(double), what, &own.distances));
    NF_TRY(nf_alloc(context, NF_CPU, own.rival_room, sizeof *own.rivals, what, &own.rivals));
    NF_TRY(nf_alloc(context, NF_CPU, own.rival_room, sizeof(double), what, &own.rival_distances));
    int64_t scanned;
    do NF_TRY(run_round(context, &own, pages, summaries, &scanned));
    while (nf_seconds_to_measure(context, it, (double)own.saved) >
           SECONDS_TO_SCAN * (double)scanned);
    if (copies) NF_TRY(nf_copy(context, context->device, it->bounds, NF_CPU, own.bounds, bytes));
    nf_scope_close(context, scope);
    return nf_matches_tighten(context, it->matches);
}
