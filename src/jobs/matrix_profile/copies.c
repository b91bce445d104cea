/* Finds the windows that no query can tell apart, by a rolling hash (Karp and Rabin, 1987). They
 * tie, so that exactly periodic data would otherwise have each of them measured.
 *
 * Normalising starts from a window's differences to its first sample. So it is then enough that the
 * steps between samples are exactly equal, as on a ramp of whole numbers. */
#include "core/long_real.h"
#include "core/memory.h"
#include "core/progress.h"
#include "core/threads.h"
#include "core/trace.h"
#include "jobs/matrix_profile/job.h"

static const uint64_t MULTIPLIER = 0x9e3779b97f4a7c15U;

/* What must agree at one place of two windows. The reference may scale extreme samples first. */
static inline nf_long_real symbol(const double *sample, bool by_steps) {
    if (!by_steps) return (nf_long_real){sample[0], 0};
    nf_long_real step = {sample[1], 0};
    nf_long_add(&step, -sample[0]);
    return step;
}

typedef struct text {
    const nf_mp_series *series;
    int64_t channels, length; /* a window has `length` symbols in each channel */
    bool by_steps;
    uint64_t *hashes; /* of each window */
    int64_t per_task;
} text;

static inline uint64_t hash_at(const text *own, int64_t place) {
    uint64_t hash = 0;
    for (int64_t channel = 0; channel < own->channels; channel++) {
        const double *sample = nf_mp_window(own->series, channel, place);
        hash =
            (hash ^ nf_mp_bits(symbol(sample, own->by_steps).high + 0.0)) * MULTIPLIER; /* not -0 */
        hash ^= hash >> 29;
    }
    return hash;
}

static bool agree(const text *own, int64_t one, int64_t other, int64_t from) {
    for (int64_t channel = 0; channel < own->channels; channel++) {
        for (int64_t at = from; at < own->length; at++) {
            const nf_long_real a =
                symbol(nf_mp_window(own->series, channel, one + at), own->by_steps);
            const nf_long_real b =
                symbol(nf_mp_window(own->series, channel, other + at), own->by_steps);
            if (a.high != b.high || a.low != b.low) return false;
        }
    }
    return true;
}

static bool has_extremes(const nf_mp_join *join) {
    bool found = false;
    for (int64_t at = 0; at < join->channels * join->columns.stride; at++) {
        const double size = fabs(join->columns.samples[at]);
        found |= size <= DBL_MAX && nf_is_extreme(size);
    }
    return found;
}

static nf_status hash_task(void *argument, int64_t task, int worker) {
    (void)worker;
    const text *own = argument;
    const int64_t first = task * own->per_task;
    uint64_t hash = 0, leaving = 1;
    for (int64_t at = 0; at + 1 < own->length; at++) {
        hash = hash * MULTIPLIER + hash_at(own, first + at);
        leaving *= MULTIPLIER;
    }
    for (int64_t window = first; window < nf_min(own->series->windows, first + own->per_task);
         window++) {
        hash = hash * MULTIPLIER + hash_at(own, window + own->length - 1);
        own->hashes[window] = hash * MULTIPLIER;
        hash -= leaving * hash_at(own, window);
    }
    return NF_OK;
}

/* A slot holds half of a hash, and 1 more than the latest window that has it. */
typedef struct table {
    uint64_t *slots;
    int bits;
} table;

static nf_status open_table(nf_context *context, int64_t windows, table *own) {
    for (own->bits = 4; (int64_t)1 << own->bits < 2 * windows;) own->bits++;
    return nf_alloc_zeros(context, (int64_t)1 << own->bits, sizeof(uint64_t), "the windows",
                          &own->slots);
}

/* Returns the window that had the hash before, or -1. */
static int32_t exchange(table own, uint64_t hash, int32_t window) {
    uint64_t at = hash >> (64 - own.bits);
    while (own.slots[at] && own.slots[at] >> 32 != (uint32_t)hash)
        at = (at + 1) & (((uint64_t)1 << own.bits) - 1);
    const int32_t before = (int32_t)(uint32_t)own.slots[at] - 1;
    own.slots[at] = hash << 32 | (uint32_t)(window + 1);
    return before;
}

/* Looks only at the least hash of each run of windows, which recurs if long stretches do. */
static nf_status has_many_copies(nf_context *context, const text *own, bool *has) {
    enum { RUN = 32 };
    const int32_t windows = own->series->windows;
    table seen;
    NF_TRY(open_table(context, windows / RUN + 1, &seen));
    for (int32_t first = 0; !*has && first < windows; first += RUN) {
        uint64_t least = UINT64_MAX;
        for (int32_t at = first; at < nf_min(windows, first + RUN); at++)
            if (own->hashes[at] < least && !(own->series->flags[at] & NF_MP_SKIPPED))
                least = own->hashes[at];
        *has = least != UINT64_MAX && exchange(seen, least * MULTIPLIER, first) >= 0;
    }
    return NF_OK;
}

/* Writes each window's latest copy, or -1. */
static nf_status link_copies(nf_context *context, const text *own, int32_t *previous) {
    table seen;
    NF_TRY(open_table(context, own->series->windows, &seen));
    for (int32_t window = 0; window < own->series->windows; window++) {
        if (window % 4096 == 0) NF_TRY(nf_progress_add(context, 0, 0));
        previous[window] = -1;
        if (own->series->flags[window] & NF_MP_SKIPPED) continue;
        const int32_t found = exchange(seen, own->hashes[window], window);
        const bool continues = found > 0 && previous[window - 1] == found - 1;
        if (found >= 0 && agree(own, found, window, continues ? own->length - 1 : 0))
            previous[window] = found;
    }
    return NF_OK;
}

typedef struct link {
    int32_t rank;   /* how many copies come before */
    int32_t anchor; /* the first copy; from rank k on, the k-th */
    int32_t next;
} link;

static void find_horizons(const nf_mp_join *join, const link *links, int32_t *horizons) {
    for (int32_t first = 0; first < join->columns.windows; first++) {
        int32_t admitted = first; /* the first copy beyond the exclusion zone */
        for (int32_t window = first; links[first].rank == 0 && window >= 0;
             window = links[window].next) {
            while (admitted >= 0 && admitted <= window + join->exclusion)
                admitted = links[admitted].next;
            int32_t kth = admitted;
            for (int64_t rank = 1; kth >= 0 && rank < join->k; rank++) kth = links[kth].next;
            horizons[window] = kth < 0 ? INT32_MAX : kth;
        }
    }
}

/* An exclusion zone cannot touch both a window's k latest copies and its first k, if they are far
 * enough apart. It is then no query's neighbour. Its own neighbours are at distance 0, and come no
 * later than the first k. So the first such window stands in for the rest, which are surplus. */
static void mark_surplus(const nf_mp_join *join, int32_t window, int32_t previous, int32_t anchor,
                         int32_t *stand_ins, uint8_t *flags) {
    if (join->exclusion < 0) {
        flags[window] |= NF_MP_ABSENT; /* between two series it is no query */
        return;
    }
    stand_ins[window] = stand_ins[previous] < 0 ? window : stand_ins[previous];
    if (stand_ins[window] == window) return;
    flags[window] |= NF_MP_SURPLUS;
    nf_mp_insert(join->distances + window * join->k, join->indices + window * join->k, join->k, 0,
                 anchor);
}

/* Turns the latest copies into the k-th latest. `others` gets the horizons or the stand-ins. */
static nf_status count_copies(nf_context *context, const nf_mp_join *join, int32_t *copies,
                              int32_t *others, uint8_t *flags) {
    link *links;
    NF_TRY(nf_alloc(context, NF_CPU, join->columns.windows, sizeof *links, "the windows", &links));
    for (int32_t window = 0; window < join->columns.windows; window++) {
        const int32_t previous = copies[window];
        links[window] = (link){0, window, -1};
        others[window] = -1;
        if (previous < 0) continue;
        links[previous].next = window;
        const int32_t rank = links[previous].rank + 1;
        links[window] = (link){rank, rank == join->k ? previous : links[previous].anchor, -1};
        copies[window] = rank < join->k    ? -1
                         : rank == join->k ? links[previous].anchor
                                           : links[copies[previous]].next;
        if (rank >= join->k && join->side != NF_SIDE_RIGHT &&
            copies[window] > links[window].anchor + 2 * join->exclusion)
            mark_surplus(join, window, previous, links[window].anchor, others, flags);
    }
    if (join->side == NF_SIDE_RIGHT) find_horizons(join, links, others);
    return NF_OK;
}

nf_status nf_mp_find_copies(nf_context *context, nf_mp_join *join, uint8_t *flags) {
    const nf_mp_series *columns = &join->columns;
    const bool by_steps = join->normalize != NF_NORMALIZE_NONE &&
                          (columns->filtered == columns->samples || !has_extremes(join));
    text own = {columns,  join->channels, join->length - by_steps,
                by_steps, NULL,           4096 + join->length};
    int32_t *copies, *others;
    NF_TRY(nf_alloc(context, NF_CPU, columns->windows, sizeof *others, "the windows", &others));
    NF_TRY(nf_alloc(context, NF_CPU, columns->windows, sizeof *copies, "the windows", &copies));
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(
        nf_alloc(context, NF_CPU, columns->windows, sizeof(uint64_t), "the windows", &own.hashes));
    const int64_t tasks = nf_ceil_div(columns->windows, own.per_task);
    NF_TRY(nf_parallel_for(
        context, nf_workers_for(context, tasks, 5e-9 * (double)(columns->windows * join->channels)),
        tasks, hash_task, &own));
    bool has_copies = false;
    NF_TRY(has_many_copies(context, &own, &has_copies));
    if (has_copies) {
        NF_TRY(link_copies(context, &own, copies));
        NF_TRY(count_copies(context, join, copies, others, flags));
        if (join->side == NF_SIDE_RIGHT) join->columns.horizons = others;
        if (join->side != NF_SIDE_RIGHT && join->exclusion >= 0) join->columns.stand_ins = others;
        join->columns.kth_copy = copies;
    }
    nf_scope_close(context, scope);
    nf_trace("matrix profile copies", has_copies);
    return NF_OK;
}

void nf_mp_complete_surplus(const nf_mp_join *join) {
    const int64_t k = join->k;
    for (int64_t row = 0; join->rows.stand_ins && row < join->rows.windows; row++) {
        if (!(join->rows.flags[row] & NF_MP_SURPLUS)) continue;
        const int64_t from = join->rows.stand_ins[row] * k;
        memcpy(join->distances + row * k, join->distances + from, (size_t)k * sizeof(double));
        memcpy(join->indices + row * k, join->indices + from, (size_t)k * sizeof(int64_t));
    }
}
