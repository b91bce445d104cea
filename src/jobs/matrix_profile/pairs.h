/* What becomes of a pair of windows that the filter lets through. Shared by the CPU and GPU, whose
 * threads all work on the same lists.
 *
 * Measuring costs O(m), and most pairs that lead for a while are overtaken. So each query keeps k
 * *leaders*, known only by their intervals, and they are measured at the end. A pair that drops out
 * of the leaders is measured only if its interval still reaches the query's limit. */
#ifndef NF_JOBS_MATRIX_PROFILE_PAIRS_H
#define NF_JOBS_MATRIX_PROFILE_PAIRS_H

#include <string.h>

#include "jobs/matrix_profile/bounds.h"
#include "nearfar/matrix_profile.h"

typedef unsigned long long nf_mp_word; /* the type of CUDA's atomics */

/* A join, on one device. Rows are the queries' windows, and columns the candidates'. */
typedef struct nf_mp_join {
    nf_mp_series rows, columns; /* the same in a self-join */
    int64_t length, channels, k;
    int64_t exclusion; /* -1 between two series */
    nf_normalize normalize;
    nf_side side;
    double scale; /* turns a distance into the filter's units */
    double error; /* e of bounds.h */

    /* For each row. */
    nf_mp_word *limits;  /* the bits of a double: its k-th distance, squared, is no greater */
    nf_mp_word *leaders; /* k of them, in order */
    double *distances;   /* the k nearest that were measured; free places hold infinity */
    int64_t *indices;    /* and -1 */
    int *locks;          /* of those two */
} nf_mp_join;

/* Which windows of a pair (row, column) may gain the other as a neighbour. */
typedef struct nf_mp_pass {
    bool to_rows, to_columns;
    bool walks;       /* each tile is one diagonal, whose pairs are all considered */
    bool limits_only; /* its pairs will come again, so none need be kept or measured */
} nf_mp_pass;

/* ---- Atomics ---- */

NF_INLINE nf_mp_word nf_mp_load(const nf_mp_word *from) {
#ifdef __CUDA_ARCH__
    return *(const volatile nf_mp_word *)from;
#else
    return __atomic_load_n(from, __ATOMIC_RELAXED);
#endif
}

/* Returns the value before. */
NF_INLINE nf_mp_word nf_mp_lower(nf_mp_word *place, nf_mp_word value) {
#ifdef __CUDA_ARCH__
    return atomicMin(place, value);
#else
    nf_mp_word before = nf_mp_load(place);
    while (value < before && !__atomic_compare_exchange_n(place, &before, value, true,
                                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return before;
#endif
}

NF_INLINE void nf_mp_lock(int *lock) {
#ifdef __CUDA_ARCH__
    while (atomicExch(lock, 1)) __nanosleep(64);
    __threadfence();
#else
    while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE)) {
    }
#endif
}

NF_INLINE void nf_mp_unlock(int *lock) {
#ifdef __CUDA_ARCH__
    __threadfence();
    atomicExch(lock, 0);
#else
    __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
#endif
}

NF_INLINE nf_mp_word nf_mp_bits(double value) {
    nf_mp_word bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

NF_INLINE double nf_mp_real(nf_mp_word bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

NF_INLINE double nf_mp_limit(const nf_mp_join *join, int64_t row) {
    return nf_mp_real(nf_mp_load(&join->limits[row]));
}

/* ---- Measured neighbours ---- */

NF_INLINE bool nf_mp_admits(nf_side side, int64_t exclusion, int64_t query, int64_t candidate) {
    return (candidate < query - exclusion && side != NF_SIDE_RIGHT) ||
           (candidate > query + exclusion && side != NF_SIDE_LEFT);
}

/* Adds to a sorted list of k, unless the candidate is in it or too far. */
NF_INLINE void nf_mp_insert(volatile double *distances, volatile int64_t *indices, int64_t k,
                            double distance, int64_t candidate) {
    int64_t place = k;
    while (place > 0 && (distance < distances[place - 1] ||
                         (distance == distances[place - 1] && candidate < indices[place - 1])))
        place--;
    if (place == k || !(distance <= DBL_MAX) || (place > 0 && indices[place - 1] == candidate))
        return;
    for (int64_t at = k - 1; at > place; at--) {
        distances[at] = distances[at - 1];
        indices[at] = indices[at - 1];
    }
    distances[place] = distance;
    indices[place] = candidate;
}

NF_INLINE nf_mp_word nf_mp_limit_for(const nf_mp_join *join, double distance) {
    const double scaled = distance * join->scale;
    return nf_mp_bits(scaled * scaled * (1 + 0x1p-50) + DBL_MIN);
}

/* The sum of squares above which a pair cannot matter to a window with this limit. Sums too small
 * to be trusted lie below it. */
NF_INLINE double nf_mp_greatest_sum(const nf_mp_join *join, double limit) {
    return limit / join->scale / join->scale * (1 + 0x1p-48) + NF_LEAST_SQUARES;
}

NF_INLINE void nf_mp_record(const nf_mp_join *join, int64_t query, int64_t candidate,
                            double distance) {
    volatile double *distances = join->distances + query * join->k;
    nf_mp_lock(&join->locks[query]);
    nf_mp_insert(distances, join->indices + query * join->k, join->k, distance, candidate);
    const double kth = distances[join->k - 1];
    nf_mp_unlock(&join->locks[query]);
    nf_mp_lower(&join->limits[query], nf_mp_limit_for(join, kth));
}

NF_INLINE const double *nf_mp_window(const nf_mp_series *series, int64_t channel, int64_t window) {
    return series->samples + channel * series->stride + window;
}

NF_INLINE nf_formed_window nf_mp_formed(const nf_mp_join *join, const nf_mp_series *series,
                                        int64_t channel, int64_t window) {
    const nf_mp_form kept = series->forms[channel * series->windows + window];
    const double *samples = nf_mp_window(series, channel, window);
    const double origin = join->normalize == NF_NORMALIZE_NONE ? 0 : *samples;
    const nf_formed_window formed = {samples, {1, origin, kept.mean, kept.factor, false}};
    return formed;
}

/* ---- Leaders ----
 * From its top, a leader holds 32 bits of the interval's high end, rounded up and without the sign;
 * 3 bits for how far below that the low end may lie; and 30 bits for the candidate. */

#define NF_MP_NO_LEADER (~(nf_mp_word)0)
enum { NF_MP_INDEX_BITS = 30, NF_MP_WIDEST = 7 };

NF_INLINE double nf_mp_leader_high(nf_mp_word leader) {
    return nf_mp_real(leader >> 33 << 32);
}

NF_INLINE double nf_mp_low_at_width(double high, int width) {
    return width == NF_MP_WIDEST ? 0 : high * (1 - 0x1p-19 * (double)(1 << 3 * width));
}

NF_INLINE double nf_mp_leader_low(nf_mp_word leader) {
    return nf_mp_low_at_width(nf_mp_leader_high(leader), (int)(leader >> NF_MP_INDEX_BITS & 7));
}

NF_INLINE int32_t nf_mp_leader_index(nf_mp_word leader) {
    return (int32_t)(leader & ((1U << NF_MP_INDEX_BITS) - 1));
}

NF_INLINE nf_mp_word nf_mp_leader(nf_mp_interval interval, int32_t candidate) {
    const nf_mp_word top = (nf_mp_bits(interval.high) + 0xffffffffU) >> 32 << 33;
    int width = 0;
    while (nf_mp_low_at_width(nf_mp_leader_high(top), width) > interval.low) width++;
    return top | (nf_mp_word)width << NF_MP_INDEX_BITS | (nf_mp_word)candidate;
}

/* The leader's candidate, if it can still be among the query's k nearest; or -1. */
NF_INLINE int32_t nf_mp_contender(const nf_mp_join *join, int64_t query, nf_mp_word leader) {
    return leader != NF_MP_NO_LEADER && nf_mp_leader_low(leader) <= nf_mp_limit(join, query)
               ? nf_mp_leader_index(leader)
               : -1;
}

/* Whether the query has k neighbours at distance 0 that come before the candidate. Steps and spikes
 * of any height normalise to only a few different windows, so such ties can be many. */
NF_INLINE bool nf_mp_is_outranked(const nf_mp_join *join, int32_t query, int32_t candidate) {
    if (nf_mp_limit(join, query) > DBL_MIN) return false;
    const int64_t last = (query + 1) * join->k - 1;
#ifdef __CUDA_ARCH__
    /* A warp's pairs share their row, and would take its lock one by one. The last distance stays 0
     * once it is, so its index holds as soon as the writer of that 0 has left. */
    if (((volatile double *)join->distances)[last] != 0) return false;
    __threadfence();
    if (((volatile int *)join->locks)[query]) return false;
    __threadfence();
    return ((volatile int64_t *)join->indices)[last] < candidate;
#else
    nf_mp_lock(&join->locks[query]);
    const bool is_outranked = ((volatile double *)join->distances)[last] == 0 &&
                              ((volatile int64_t *)join->indices)[last] < candidate;
    nf_mp_unlock(&join->locks[query]);
    return is_outranked;
#endif
}

/* Puts a leader among the query's, and returns the one that drops out. Sets `*last` to the k-th,
 * unless there are fewer or the leader was there already. */
NF_INLINE nf_mp_word nf_mp_lead(const nf_mp_join *join, int32_t query, nf_mp_word leader,
                                nf_mp_word *last) {
    const int64_t k = join->k;
    nf_mp_word *leaders = join->leaders + query * k;
#ifndef __CUDA_ARCH__
    if (k > 1) { /* on the CPU, one lock is far quicker than k atomics */
        nf_mp_lock(&join->locks[query]);
        int64_t place = 0;
        for (int64_t left = k; left > 1; left -= left / 2)
            place += leaders[place + left / 2 - 1] < leader ? left / 2 : 0;
        const bool is_new = leaders[place] != leader;
        if (leaders[place] > leader) {
            const nf_mp_word dropped = leaders[k - 1];
            memmove(leaders + place + 1, leaders + place, (size_t)(k - 1 - place) * sizeof leader);
            leaders[place] = leader;
            leader = dropped;
        }
        if (is_new) *last = leaders[k - 1];
        nf_mp_unlock(&join->locks[query]);
        return leader;
    }
#endif
    /* Each place keeps the lesser of two, and passes the greater on. */
    for (int64_t at = 0; at < k && leader != NF_MP_NO_LEADER; at++) {
        const nf_mp_word before = nf_mp_lower(&leaders[at], leader);
        if (before == leader) break;
        if (at == k - 1) *last = before < leader ? before : leader;
        leader = before < leader ? leader : before;
    }
    return leader;
}

/* Offers a candidate. Returns one that must now be measured against the query, or -1. */
NF_INLINE int32_t nf_mp_offer(const nf_mp_join *join, nf_mp_pass pass, int32_t query,
                              int32_t candidate, nf_mp_interval interval) {
    if (interval.low > nf_mp_limit(join, query) || nf_mp_is_outranked(join, query, candidate))
        return -1;
    /* Ties go to the lowest index, so k copies on the same side of the query win. */
    const int32_t copy = join->columns.kth_copy ? join->columns.kth_copy[candidate] : -1;
    const bool has_copies =
        copy >= 0 && (join->exclusion < 0 || candidate < query || copy > query + join->exclusion);
    if (has_copies || (pass.limits_only && join->k == 1)) {
        nf_mp_lower(&join->limits[query], nf_mp_bits(interval.high));
        return -1;
    }

    const nf_mp_word offered = nf_mp_leader(interval, candidate);
    nf_mp_word last = NF_MP_NO_LEADER;
    const nf_mp_word dropped = nf_mp_lead(join, query, offered, &last);
    if (last == NF_MP_NO_LEADER) return -1;
    const bool leads_alone = join->k == 1 && last == offered;
    nf_mp_lower(&join->limits[query],
                nf_mp_bits(leads_alone ? interval.high : nf_mp_leader_high(last)));
    return nf_mp_contender(join, query, dropped);
}

/* ---- Pairs ---- */

NF_INLINE const double *nf_mp_filtered(const nf_mp_series *series, int64_t channel,
                                       int64_t window) {
    return series->filtered + channel * series->stride + window;
}

NF_INLINE double nf_mp_direct_product(const nf_mp_join *join, int64_t channel, int32_t row,
                                      int32_t column, int first, int step) {
    return nf_mp_product(
        nf_mp_filtered(&join->rows, channel, row), nf_mp_terms_of(&join->rows, channel, row)->mean,
        nf_mp_filtered(&join->columns, channel, column), join->length, first, step);
}

NF_INLINE nf_mp_interval nf_mp_bound_channel(const nf_mp_join *join, int64_t channel, int32_t row,
                                             int32_t column, double product) {
    const nf_mp_terms *one = nf_mp_terms_of(&join->rows, channel, row);
    const nf_mp_terms *other = nf_mp_terms_of(&join->columns, channel, column);
    double gap = 0;
    if (join->normalize == NF_NORMALIZE_NONE)
        gap = sqrt((double)join->length) *
              (*nf_mp_filtered(&join->rows, channel, row) -
               *nf_mp_filtered(&join->columns, channel, column) + (one->mean - other->mean));
    return nf_mp_interval_of(one, other, product, gap, join->error);
}

/* How much a mean of the channels' roots, squared, can err by rounding. */
NF_INLINE double nf_mp_channels_error(const nf_mp_join *join) {
    return (double)(join->channels + 8) * 0x1p-50;
}

/* `products` has one for each channel, `stride` apart. */
NF_INLINE nf_mp_interval nf_mp_bound(const nf_mp_join *join, int32_t row, int32_t column,
                                     const double *products, int64_t stride) {
    if (join->channels == 1) return nf_mp_bound_channel(join, 0, row, column, *products);
    double low = 0, high = 0;
    for (int64_t channel = 0; channel < join->channels; channel++) {
        const nf_mp_interval part =
            nf_mp_bound_channel(join, channel, row, column, products[channel * stride]);
        low += sqrt(part.low);
        high += sqrt(part.high);
    }
    const double share = 1 / (double)(join->channels * join->channels);
    const nf_mp_interval mean = {low * low * share * (1 - nf_mp_channels_error(join)),
                                 high * high * share * (1 + nf_mp_channels_error(join))};
    return mean;
}

/* Candidates to measure against the pair's row, and against its column; or -1. */
typedef struct nf_mp_near_ties {
    int32_t of_row, of_column;
} nf_mp_near_ties;

NF_INLINE nf_mp_near_ties nf_mp_consider(const nf_mp_join *join, nf_mp_pass pass, int32_t row,
                                         int32_t column, const double *products, int64_t stride) {
    const nf_mp_near_ties none = {-1, -1};
    const int flags = join->rows.flags[row] | join->columns.flags[column];
    if (flags & NF_MP_SKIPPED) return none;
    nf_mp_interval interval = {0, INFINITY};
    if (!(flags & NF_MP_UNBOUNDED)) interval = nf_mp_bound(join, row, column, products, stride);
    const nf_mp_near_ties ties = {
        pass.to_rows ? nf_mp_offer(join, pass, row, column, interval) : -1,
        pass.to_columns ? nf_mp_offer(join, pass, column, row, interval) : -1};
    return pass.limits_only ? none : ties;
}

NF_INLINE bool nf_mp_restarts(const nf_mp_join *join, int32_t row, int32_t column) {
    return ((join->rows.flags[row] | join->columns.flags[column]) & NF_MP_RESTART) != 0;
}

/* Moves a diagonal's products on to a pair. */
NF_INLINE void nf_mp_step_channels(const nf_mp_join *join, int32_t row, int32_t column,
                                   double *products, int64_t stride) {
    for (int64_t channel = 0; channel < join->channels; channel++)
        products[channel * stride] =
            nf_mp_step(products[channel * stride], nf_mp_terms_of(&join->rows, channel, row),
                       nf_mp_terms_of(&join->columns, channel, column));
}

/* ---- The tiles' test ----
 * A window's *reach* is half the greatest d^2, as the tiles compute it, that can matter to it. A
 * pair goes on if it is within the reach of either window. Under z with one channel that is tested
 * *by factors*, as c f_i + (reach - m) / f_j >= 0, or with i and j exchanged. */

NF_INLINE bool nf_mp_tests_by_factors(const nf_mp_join *join) {
    return join->normalize == NF_NORMALIZE_Z && join->channels == 1;
}

/* Infinite if all its pairs go on, and negative if none does for its sake. `seeks` says whether it
 * may gain neighbours here, of which none comes before `first_candidate`. */
NF_INLINE double nf_mp_reach(const nf_mp_join *join, const nf_mp_series *series, int32_t window,
                             bool seeks, int64_t first_candidate) {
    const int flags = series->flags[window];
    if (flags & (NF_MP_RESTART | NF_MP_UNBOUNDED)) return INFINITY;
    if (series->horizons) seeks &= first_candidate <= series->horizons[window];
    if (flags & NF_MP_SKIPPED || !seeks) return -DBL_MAX;
    const double limit = nf_mp_limit(join, window) * (1 + 2 * join->error);
    if (nf_mp_tests_by_factors(join)) return (limit + series->terms[window].margin) / 2;
    return limit * (0.5 + NF_MP_LEVEL_SHARE);
}

/* The reach, as the test takes it. With several channels, what their roots may add up to. */
NF_INLINE double nf_mp_bar(const nf_mp_join *join, const nf_mp_series *series, int32_t window,
                           bool seeks, int64_t first_candidate) {
    const double reach = nf_mp_reach(join, series, window, seeks, first_candidate);
    if (nf_mp_tests_by_factors(join)) return reach - (double)join->length;
    return join->channels == 1 || reach < 0 ? reach : sqrt(reach) * (double)join->channels;
}

/* A lower bound of w / 2. */
NF_INLINE double nf_mp_half_weight(const nf_mp_join *join, const nf_mp_terms *terms) {
    return join->normalize == NF_NORMALIZE_Z ? terms->weight / 2 - terms->slack
                                             : terms->half_weight;
}

#endif
