/* nf_motifs. Barring windows can only move a row's nearest neighbour away. So the profile stays a
 * lower bound, and a row whose neighbour was barred is swept again only if it could come first.
 * It is needed only up to a radius, which is widened if the motifs use up the pairs within it. */
#include <inttypes.h>

#include "core/memory.h"
#include "core/options.h"
#include "core/result.h"
#include "core/trace.h"
#include "engines/windows/matches.h"
#include "jobs/matrix_profile/job.h"

typedef struct motif_search {
    nf_mp_request request;
    nf_motifs_options options;
    nf_mp_lists lists; /* with k = 1 */
    double radius;     /* beyond this, they may lack neighbours */
    int64_t stretches; /* that the next radius is to take in */
    bool *barred;
    int64_t barred_count;
    nf_ranked *nearest; /* scratch, */
    bool *is_stale;     /* for each window */
} motif_search;

static void bar_around(motif_search *own, int64_t position) {
    const int64_t exclusion = own->request.options.exclusion;
    for (int64_t at = nf_max(0, position - exclusion);
         at <= nf_min(own->lists.windows - 1, position + exclusion); at++) {
        own->barred_count += !own->barred[at];
        own->barred[at] = true;
    }
}

/* The `wanted` nearest windows to a row that are neither barred nor in its exclusion zone. */
static nf_status find_nearest(nf_context *context, const motif_search *own, int64_t row,
                              int64_t wanted, int64_t *count) {
    const int64_t exclusion = own->request.options.exclusion;
    const int64_t k = nf_min(own->lists.windows, wanted + own->barred_count + 2 * exclusion + 1);
    const nf_mp_query query = {row, 0, own->lists.windows, k, own->options.max_distance};
    NF_TRY(nf_mp_search(context, &own->request, query, own->nearest, count));
    int64_t kept = 0;
    for (int64_t at = 0; at < *count; at++) {
        const int64_t index = own->nearest[at].index;
        if (!own->barred[index] && nf_mp_admits(NF_SIDE_BOTH, exclusion, row, index))
            own->nearest[kept++] = own->nearest[at];
    }
    *count = kept;
    return NF_OK;
}

static nf_status compute_profile(nf_context *context, motif_search *own) {
    nf_mp_clear_lists(own->lists);
    own->radius = own->options.max_distance;
    const int64_t stretches = nf_min(own->stretches, own->lists.windows);
    own->stretches = 4 * stretches;
    return nf_mp_find_closest(context, &own->request, own->barred, stretches, own->lists,
                              &own->radius);
}

/* Of the rows within the radius whose neighbour is not barred; or -1. */
static int64_t closest_known(const motif_search *own) {
    const nf_mp_lists lists = own->lists;
    int64_t closest = -1;
    for (int64_t row = 0; row < lists.windows; row++)
        if (lists.indices[row] >= 0 && lists.distances[row] <= own->radius &&
            (closest < 0 || lists.distances[row] < lists.distances[closest]) && !own->barred[row] &&
            !own->barred[lists.indices[row]])
            closest = row;
    return closest;
}

/* Finds a neighbour anew for each row that has lost one within `distance`. */
static nf_status repair(nf_context *context, const motif_search *own, double distance) {
    const nf_mp_lists lists = own->lists;
    bool any = false;
    for (int64_t row = 0; row < lists.windows; row++) {
        own->is_stale[row] = lists.indices[row] >= 0 && lists.distances[row] <= distance &&
                             !own->barred[row] && own->barred[lists.indices[row]];
        if (!own->is_stale[row]) continue;
        lists.distances[row] = INFINITY;
        lists.indices[row] = -1;
        any = true;
    }
    nf_trace("motif repair", any);
    if (!any) return NF_OK;
    return nf_mp_find_for_rows(context, &own->request, own->barred, own->is_stale, lists,
                               own->radius);
}

/* Sets `*row` to the first window of the closest pair that is left, or to -1. */
static nf_status find_closest(nf_context *context, motif_search *own, int64_t *row) {
    *row = closest_known(own);
    NF_TRY(repair(context, own, *row < 0 ? own->radius : own->lists.distances[*row]));
    while ((*row = closest_known(own)) < 0 && own->radius < own->options.max_distance)
        NF_TRY(compute_profile(context, own));
    return NF_OK;
}

/* Writes the motif that starts at `row` to `motif->held`, and bars its positions. */
static nf_status take_motif(nf_context *context, motif_search *own, int64_t row,
                            nf_matches *motif) {
    const int64_t exclusion = own->request.options.exclusion;
    const int64_t others = nf_min(own->options.matches, own->lists.windows) - 1;
    int64_t count = 1;
    own->nearest[0] = (nf_ranked){own->lists.distances[row], own->lists.indices[row]};
    if (others > 1) NF_TRY(find_nearest(context, own, row, others * (2 * exclusion + 1), &count));
    NF_TRY(nf_take_greedily(context, own->nearest, &count, others, exclusion));
    motif->held[0] = (nf_ranked){0, row};
    memcpy(motif->held + 1, own->nearest, (size_t)count * sizeof *own->nearest);
    motif->count = count + 1;
    for (int64_t at = 0; at < motif->count; at++) bar_around(own, motif->held[at].index);
    return NF_OK;
}

static nf_status copy_known(nf_context *context, const motif_search *own,
                            const nf_known_profile *given) {
    nf_mp_lists known;
    NF_TRY(nf_mp_read_known(context, &own->request, given, true, &known));
    for (int64_t row = 0; row < known.windows; row++) {
        const int64_t index = known.indices[row * known.k];
        if (index >= known.windows ||
            (index >= 0 && !nf_mp_admits(NF_SIDE_BOTH, own->request.options.exclusion, row, index)))
            return nf_fail(
                context, NF_ERROR_VALUE,
                "the known profile is not of this series and {exclusion}: window %" PRId64
                " has the neighbour %" PRId64,
                row, index);
        own->lists.distances[row] = known.distances[row * known.k];
        own->lists.indices[row] = index;
    }
    return nf_mp_choose_device(context, &own->request, 0);
}

static nf_status find_motifs(nf_context *context, const nf_array *series, int64_t length,
                             const nf_known_profile *known, const nf_motifs_options *given,
                             nf_result *result) {
    motif_search own = {.barred_count = 0};
    NF_TRY(nf_read_options(context, &nf_motifs_table, given, &own.options));
    if (!own.options.has_max_distance) own.options.max_distance = INFINITY;
    own.radius = own.options.max_distance;
    const nf_matrix_profile_options of_join = {sizeof of_join, 1, own.options.exclusion,
                                               own.options.normalize, NF_SIDE_BOTH};
    NF_TRY(nf_mp_read_request(context, series, length, NULL, &of_join, &own.request));
    const int64_t windows = own.request.windows, most = nf_min(own.options.count, windows / 2);
    own.stretches = most * (3 + nf_min(own.options.matches, windows) / 2);
    nf_matches *motifs;
    nf_ranked *positions; /* no window is in two motifs */
    NF_TRY(nf_alloc_zeros(context, most, sizeof *motifs, "the motifs", &motifs));
    NF_TRY(nf_alloc(context, NF_CPU, windows, sizeof *positions, "the motifs", &positions));
    NF_TRY(nf_alloc(context, NF_CPU, windows, sizeof *own.nearest, "the motifs", &own.nearest));
    NF_TRY(nf_alloc(context, NF_CPU, windows, sizeof(bool), "the motifs", &own.is_stale));
    NF_TRY(nf_alloc_zeros(context, windows, sizeof *own.barred, "the motifs", &own.barred));
    NF_TRY(nf_mp_open_lists(context, &own.request, &own.lists));
    NF_TRY(known ? copy_known(context, &own, known) : compute_profile(context, &own));

    int64_t count = 0;
    for (int64_t row; count < most; positions += motifs[count++].count) {
        NF_TRY(find_closest(context, &own, &row));
        if (row < 0) break;
        motifs[count].held = positions;
        NF_TRY(take_motif(context, &own, row, &motifs[count]));
    }
    return nf_matches_report(context, motifs, count, result);
}

nf_status nf_motifs(nf_context *context, const nf_array *series, int64_t m,
                    const nf_known_profile *known, const nf_motifs_options *options,
                    nf_result **result) {
    NF_RETURN_RESULT(context, result, find_motifs(context, series, m, known, options, *result));
}
