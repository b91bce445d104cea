/* Template: lower bounds on DTW sums, for candidates packed one a lane. A path crosses a small
 * square at each end of the matrix, which widens LB_Kim's first and last cell. Between the squares
 * it visits every row and column, each time costing at least the gap to the other series' envelope:
 * LB_Keogh. */
#include "engines/elastic/cpu/cell.h"
#include "engines/elastic/cpu/kernels.h"
#include "engines/windows/envelope.h"

static void envelop(const nf_group *group, int64_t channels, int64_t before, int64_t after,
                    int64_t count, nf_envelope envelope) {
    before = nf_min(before, count);
    const int64_t width = before + nf_min(after, group->longest) + 1;
    for (int64_t at = 0; at < channels; at++)
        nf_envelop((const nf_vec *)group->packed + at, group->longest, channels, before, width,
                   count, (nf_vec *)envelope.lower + at, (nf_vec *)envelope.upper + at);
}

/* The cheapest way from the corner at `x` and `y` to the far edges of its square. Samples are
 * `stride` elements apart, which is negative at the end of the matrix. */
NF_ALWAYS_INLINE nf_vec cross_square(bool absolute, const nf_bounding *pairs, const nf_real *x,
                                     const nf_vec *y, int64_t stride) {
    const int64_t side = pairs->corner, channels = pairs->measure->channels;
    const nf_vec far = nf_vec_splat(NF_REAL_INFINITY);
    const nf_vec penalty = nf_vec_splat((nf_real)pairs->measure->penalty);
    nf_vec sums[NF_LARGEST_CORNER], least = side > 0 ? far : nf_vec_splat(0);
    for (int64_t i = 0; i < side; i++) {
        nf_vec diagonal = i == 0 ? nf_vec_splat(0) : far, left = far;
        for (int64_t j = 0; j < side; j++) {
            const nf_vec up = i == 0 ? far : sums[j];
            left = best_penalized_predecessor(diagonal, up, left, penalty);
            left = add_cost(absolute, left, y[j * stride] - x[i * stride]);
            for (int64_t at = 1; at < channels; at++)
                left = add_cost(absolute, left, y[j * stride + at] - x[i * stride + at]);
            diagonal = up;
            sums[j] = left;
            if (i == side - 1) least = nf_vec_min(least, left);
        }
        least = nf_vec_min(least, left);
    }
    return least;
}

static void pack_tail(nf_bounding *pairs) {
    const int64_t channels = pairs->measure->channels;
    nf_group tails;
    nf_group_clear(&tails);
    for (int lane = 0; lane < NF_LANES; lane++) {
        const nf_span series = nf_group_lane(pairs->group, lane);
        const nf_real *end = (const nf_real *)series.values + series.length * channels;
        nf_group_add(&tails, (nf_span){end - pairs->corner * channels, pairs->corner});
    }
    pack_elements(&tails, 0, pairs->corner * channels, pairs->tail);
    pairs->has_tail = true;
}

NF_ALWAYS_INLINE nf_vec cross_last_square(bool absolute, nf_bounding *pairs) {
    const int64_t channels = pairs->measure->channels;
    const nf_group *group = pairs->group;
    const nf_vec *last = (const nf_vec *)group->packed + (group->longest - 1) * channels;
    if (group->shortest < group->longest && pairs->corner > 0) {
        if (!pairs->has_tail) pack_tail(pairs);
        last = (const nf_vec *)pairs->tail + (pairs->corner - 1) * channels;
    }
    const nf_real *query = pairs->query.values;
    return cross_square(absolute, pairs, query + (pairs->query.length - 1) * channels, last,
                        -channels);
}

NF_ALWAYS_INLINE nf_vec gap(nf_vec value, nf_vec lower, nf_vec upper) {
    return value - nf_vec_min(nf_vec_max(value, lower), upper);
}

/* At one element: from the group to the query's envelope, or from the query to the group's. */
NF_ALWAYS_INLINE nf_vec gap_at(const nf_bounding *pairs, bool of_group, int64_t at) {
    if (!of_group)
        return gap(nf_vec_splat(((const nf_real *)pairs->query.values)[at]),
                   ((const nf_vec *)pairs->envelope.lower)[at],
                   ((const nf_vec *)pairs->envelope.upper)[at]);
    const int64_t own = at * NF_LANES + pairs->query_lane;
    return gap(((const nf_vec *)pairs->group->packed)[at],
               nf_vec_splat(((const nf_real *)pairs->query_envelope.lower)[own]),
               nf_vec_splat(((const nf_real *)pairs->query_envelope.upper)[own]));
}

/* Adds the gaps between the squares, until every lane exceeds the cutoff. */
NF_ALWAYS_INLINE nf_vec add_gaps(bool absolute, const nf_bounding *pairs, bool of_group, nf_vec sum,
                                 nf_vec cutoff, int64_t *work) {
    enum { RUN = 16 };
    const int64_t channels = pairs->measure->channels, first = pairs->corner * channels;
    const int64_t end =
        (of_group ? pairs->group->shortest : pairs->query.length) * channels - first;
    int64_t at = first;
    for (; at + RUN <= end && !nf_vec_all_above(sum, cutoff); at += RUN) {
        nf_vec even = nf_vec_splat(0), odd = even;
        NF_UNROLL for (int step = 0; step < RUN; step += 2) {
            even = add_cost(absolute, even, gap_at(pairs, of_group, at + step));
            odd = add_cost(absolute, odd, gap_at(pairs, of_group, at + step + 1));
        }
        sum += even + odd;
    }
    if (at + RUN > end)
        for (; at < end; at++) sum = add_cost(absolute, sum, gap_at(pairs, of_group, at));
    *work += at - first;
    return sum;
}

NF_ALWAYS_INLINE int64_t bound_by_cost(bool absolute, nf_bounding *pairs, nf_vec cutoff,
                                       void *bounds) {
    enum { CALL_WORK = 30, WORK_PER_SQUARE_CELL = 2 };
    const int64_t channels = pairs->measure->channels;
    const nf_vec ends =
        cross_square(absolute, pairs, pairs->query.values, pairs->group->packed, channels) +
        cross_last_square(absolute, pairs);
    int64_t work = CALL_WORK + 2 * pairs->corner * pairs->corner * channels * WORK_PER_SQUARE_CELL;
    const nf_vec by_columns = add_gaps(absolute, pairs, true, ends, cutoff, &work);
    if (nf_vec_all_above(by_columns, cutoff)) return -work;
    if (!pairs->has_envelope)
        envelop(pairs->group, channels, -pairs->band.low, pairs->band.high, pairs->envelope_rows,
                pairs->envelope);
    pairs->has_envelope = true;
    const nf_vec by_rows = add_gaps(absolute, pairs, false, ends, cutoff, &work);
    nf_vec_store(bounds, nf_vec_max(by_columns, by_rows));
    return work;
}

static int64_t bound(nf_bounding *pairs, double cutoff, void *bounds) {
    const nf_vec cutoffs = nf_vec_splat((nf_real)cutoff);
    return pairs->measure->absolute ? bound_by_cost(true, pairs, cutoffs, bounds)
                                    : bound_by_cost(false, pairs, cutoffs, bounds);
}

static void look_ahead(nf_bounding *pairs, void *vectors) {
    const bool absolute = pairs->measure->absolute;
    const int64_t channels = pairs->measure->channels;
    const int64_t end = pairs->group->shortest - pairs->corner;
    nf_vec *ahead = vectors;
    for (int64_t j = end; j < pairs->group->longest; j++) ahead[j] = nf_vec_splat(0);
    nf_vec sum = pairs->corner > 0 ? cross_last_square(absolute, pairs) : nf_vec_splat(0);
    for (int64_t j = end - 1; j >= 0; j--) {
        ahead[j] = sum;
        for (int64_t at = j * channels; at < (j + 1) * channels; at++)
            sum = add_cost(absolute, sum, gap_at(pairs, true, at));
    }
}

const nf_bound_kernels NF_VARIANT(nf_bound_kernels_for) = {envelop, bound, look_ahead};
