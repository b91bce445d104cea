/* Points that recur often, by a small hash table in which each slot holds a majority vote. */
#include <string.h>

#include "core/memory.h"
#include "core/trace.h"
#include "engines/nearest/cpu/kernels.h"

/* Counts the surplus among every `step`th point. `is_surplus` may be NULL. */
static int64_t mark(const nf_series_set *points, int64_t step, int64_t enough, bool *is_surplus) {
    enum { BITS = 11 };
    struct {
        const char *values;
        int64_t count;
    } seen[1 << BITS] = {{0}};
    const size_t bytes = (size_t)(points->longest * points->channels) * nf_real_size(points->dtype);
    int64_t marked = 0;
    for (int64_t at = 0; at < points->count; at += step) {
        const char *values = nf_span_at(points, at).values;
        uint64_t hash = 0;
        for (size_t done = 0; done < bytes; done += sizeof(uint32_t)) {
            uint32_t word;
            memcpy(&word, values + done, sizeof word);
            hash = ((hash >> 32 | hash << 32) + word) * 0x9e3779b97f4a7c15;
        }
        const size_t slot = hash >> (64 - BITS);
        if (seen[slot].count == 0) seen[slot].values = values;
        const bool is_copy = memcmp(seen[slot].values, values, bytes) == 0;
        /* Others wear the count down, so it never exceeds that of the copies. */
        seen[slot].count += is_copy ? 1 : -1;
        const bool is_marked = is_copy && seen[slot].count > enough;
        if (is_surplus) is_surplus[at] = is_marked;
        marked += is_marked;
    }
    return marked;
}

nf_status nf_find_surplus(nf_context *context, const nf_series_set *points, int64_t enough,
                          bool **is_surplus) {
    enum { PROBED = 64, LEAST_REPEATS = 4 };
    *is_surplus = NULL;
    if (mark(points, (points->count / PROBED) | 1, 1, NULL) < LEAST_REPEATS ||
        !nf_memory_fits(context, NF_CPU, 2 * (double)points->count))
        return NF_OK;
    NF_TRY(nf_alloc(context, NF_CPU, points->count, sizeof(bool), "the copies", is_surplus));
    (void)mark(points, 1, enough, *is_surplus);
    nf_trace("a search for copies", true);
    return NF_OK;
}
