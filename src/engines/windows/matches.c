#include "engines/windows/matches.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/result.h"

static int by_position(const void *a, const void *b) {
    const nf_ranked *one = a, *other = b;
    return (one->index > other->index) - (one->index < other->index);
}

/* The positions taken, hashed by their stretch of `width` positions, which holds one at most. */
typedef struct taken_set {
    int64_t *slots; /* -1 if free */
    int64_t width;
    int bits;
} taken_set;

static int64_t *slot_of(const taken_set *set, int64_t stretch) {
    const uint64_t mask = ((uint64_t)1 << set->bits) - 1;
    uint64_t at = (uint64_t)stretch * 0x9e3779b97f4a7c15U >> (64 - set->bits);
    while (set->slots[at] >= 0 &&
           (uint64_t)(set->slots[at] - stretch * set->width) >= (uint64_t)set->width)
        at = (at + 1) & mask;
    return &set->slots[at];
}

static bool is_excluded(const taken_set *set, int64_t position) {
    const int64_t own = position / set->width, reach = set->width > 1;
    for (int64_t stretch = nf_max(0, own - reach); stretch <= own + reach; stretch++) {
        const int64_t taken = *slot_of(set, stretch);
        if (taken >= 0 && llabs(taken - position) < set->width) return true;
    }
    return false;
}

/* With `moved`, those taken also go there. `*last` is the last one taken. */
static nf_status take(nf_context *context, const nf_ranked *matches, int64_t *count, int64_t most,
                      int64_t apart, nf_ranked *moved, int64_t *last) {
    taken_set set = {.width = apart + 1, .bits = 2};
    while ((int64_t)1 << set.bits < 2 * nf_min(most, *count)) set.bits++;
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_alloc(context, NF_CPU, (int64_t)1 << set.bits, sizeof(int64_t), "the matches",
                    &set.slots));
    memset(set.slots, -1, sizeof(int64_t) << set.bits);
    int64_t taken = 0;
    for (int64_t at = 0; at < *count && taken < most; at++) {
        if (is_excluded(&set, matches[at].index)) continue;
        *slot_of(&set, matches[at].index / set.width) = matches[at].index;
        if (moved) moved[taken] = matches[at];
        taken++;
        *last = at;
    }
    *count = taken;
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_take_greedily(nf_context *context, nf_ranked *matches, int64_t *count, int64_t most,
                           int64_t apart) {
    int64_t last;
    return take(context, matches, count, most, apart, matches, &last);
}

/* Sorts those that came since the last time, and merges them in from the back. */
static nf_status sort_held(nf_context *context, nf_matches *matches) {
    nf_ranked *held = matches->held, *fresh;
    int64_t old = matches->sorted, added = matches->count - old;
    matches->sorted = matches->count;
    const bool merges = old > 0 && nf_memory_fits(context, NF_CPU, (double)added * sizeof *held);
    nf_sort_ranked(merges ? held + old : held, merges ? added : matches->count);
    if (!merges) return NF_OK;
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_alloc(context, NF_CPU, added, sizeof *fresh, "the matches", &fresh));
    memcpy(fresh, held + old, (size_t)added * sizeof *fresh);
    for (int64_t at = matches->count - 1; added > 0; at--)
        held[at] =
            old > 0 && nf_precedes(fresh[added - 1], held[old - 1]) ? held[--old] : fresh[--added];
    nf_scope_close(context, scope);
    return NF_OK;
}

/* A match excludes at most one of k windows that lie more than twice the exclusion apart. So the
 * k-th match is no worse than the last of them, whatever else turns up. */
nf_status nf_matches_tighten(nf_context *context, nf_matches *matches) {
    if (matches->count < matches->k) return NF_OK;
    NF_TRY(sort_held(context, matches));
    int64_t found = matches->count, last = 0;
    NF_TRY(take(context, matches->held, &found, matches->k, 2 * matches->exclusion, NULL, &last));
    if (found < matches->k) return NF_OK;
    matches->cutoff = matches->held[last];
    matches->count = matches->sorted = last + 1;
    return NF_OK;
}

static nf_status make_room(nf_context *context, nf_matches *matches) {
    const int64_t room = 2 * matches->room + 64;
    NF_TRY(nf_check_host_memory(context, (double)room * sizeof(nf_ranked), "the matches"));
    nf_ranked *held = realloc(matches->held, (size_t)room * sizeof *held);
    if (!held) return nf_fail(context, NF_ERROR_MEMORY, "out of memory for the matches");
    matches->held = held;
    matches->room = room;
    return NF_OK;
}

nf_status nf_matches_keep(nf_context *context, nf_matches *matches, int64_t first,
                          const int32_t *windows, const double *distances, int64_t count) {
    for (int64_t at = 0; at < count; at++) {
        const nf_ranked offered = {distances[at], first + windows[at]};
        if (!nf_precedes(offered, matches->cutoff)) continue;
        if (matches->count == matches->room) NF_TRY(make_room(context, matches));
        matches->held[matches->count++] = offered;
    }
    return NF_OK;
}

/* One pass in order of position. A window better than all within the exclusion is a match. */
static void drop_excluded(nf_matches *matches, int64_t frontier) {
    nf_ranked *held = matches->held;
    const int64_t count = matches->count, exclusion = matches->exclusion;
    int64_t kept = 0;
    for (int64_t at = 0, after; at < count; at = after) {
        const nf_ranked own = held[at];
        for (after = at + 1; after < count && held[after].index - own.index <= exclusion &&
                             !nf_precedes(held[after], own);)
            after++;
        bool sure = (matches->first == 0 || own.index - exclusion >= matches->first) &&
                    own.index + exclusion < frontier &&
                    (after == count || held[after].index - own.index > exclusion);
        int64_t before = kept;
        for (; sure && before > 0 && own.index - held[before - 1].index <= exclusion; before--)
            sure = !nf_precedes(held[before - 1], own);
        if (sure) kept = before;
        const int64_t staying = sure ? 1 : after - at;
        memmove(held + kept, held + at, (size_t)staying * sizeof *held);
        kept += staying;
    }
    matches->count = kept;
}

void nf_matches_prune(nf_matches *matches, int64_t frontier) {
    if (matches->exclusion == 0 || matches->count < 2 * matches->count_when_pruned + 1024) return;
    matches->sorted = 0;
    qsort(matches->held, (size_t)matches->count, sizeof *matches->held, by_position);
    int64_t before;
    do {
        before = matches->count;
        drop_excluded(matches, frontier);
    } while (matches->count < before - before / 16);
    matches->count_when_pruned = matches->count;
}

nf_status nf_matches_finish(nf_context *context, nf_matches *matches) {
    NF_TRY(sort_held(context, matches));
    return nf_take_greedily(context, matches->held, &matches->count, matches->k,
                            matches->exclusion);
}

nf_status nf_matches_report(nf_context *context, const nf_matches *matches, int64_t queries,
                            nf_result *result) {
    int64_t *offsets, *positions;
    double *distances;
    NF_TRY(nf_alloc(context, NF_CPU, queries + 1, sizeof *offsets, "the matches", &offsets));
    offsets[0] = 0;
    for (int64_t at = 0; at < queries; at++) offsets[at + 1] = offsets[at] + matches[at].count;
    const int64_t total = offsets[queries];
    NF_TRY(nf_alloc(context, NF_CPU, total, sizeof *positions, "the matches", &positions));
    NF_TRY(nf_alloc(context, NF_CPU, total, sizeof *distances, "the matches", &distances));
    for (int64_t at = 0; at < queries; at++) {
        for (int64_t rank = 0; rank < matches[at].count; rank++) {
            positions[offsets[at] + rank] = matches[at].held[rank].index;
            distances[offsets[at] + rank] = matches[at].held[rank].distance;
        }
    }
    NF_TRY(nf_result_copy_array(context, result, "offsets",
                                nf_array_1d(offsets, NF_INT64, queries + 1)));
    NF_TRY(nf_result_copy_array(context, result, "positions",
                                nf_array_1d(positions, NF_INT64, total)));
    return nf_result_copy_array(context, result, "distances",
                                nf_array_1d(distances, NF_FLOAT64, total));
}
