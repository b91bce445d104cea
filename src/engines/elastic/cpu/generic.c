/* Template: the schedules for any rule of rules.h. Many pairs take a lane each, packed as (samples,
 * channels, lanes), and go row by row. One pair is a wavefront: a strip has a row in each lane, and
 * lane k is at column t - k in step t. */
#include "simd/simd.h"

#define nf_number nf_vec
#define NF_RULE NF_ALWAYS_INLINE
#define NF_NUMBER nf_vec_splat
#define nf_lesser nf_vec_min
#define nf_greater nf_vec_max
#define nf_magnitude nf_vec_abs
#include "engines/elastic/cpu/kernels.h"
#include "engines/nearest/cpu/pack.h"

typedef void moves_function(const nf_vec x[2], const nf_vec y[2], const nf_vec *parameters,
                            nf_vec costs[NF_MOVES]);

/* Once inlined, `moves` is a constant. */
typedef struct rule {
    moves_function *moves;
    nf_vec parameters[NF_MOST_RULE_PARAMETERS];
} rule;

NF_ALWAYS_INLINE rule rule_of(moves_function *moves, const nf_pair_measure *measure) {
    rule own = {.moves = moves};
    for (int at = 0; at < NF_MOST_RULE_PARAMETERS; at++)
        own.parameters[at] = nf_vec_splat((nf_real)measure->parameters[at]);
    return own;
}

NF_ALWAYS_INLINE nf_vec cell(const rule *by, const nf_vec x[2], const nf_vec y[2], nf_vec diagonal,
                             nf_vec up, nf_vec left) {
    nf_vec costs[NF_MOVES];
    by->moves(x, y, by->parameters, costs);
    return nf_vec_min_bits(
        nf_vec_min_bits(diagonal + costs[NF_MOVE_DIAGONAL], up + costs[NF_MOVE_DOWN]),
        left + costs[NF_MOVE_ACROSS]);
}

/* ---- Many pairs ---- */

typedef struct lane_bands {
    nf_band outer;    /* holds that of every lane */
    nf_vec low, high; /* of each */
} lane_bands;

static lane_bands find_bands(const nf_lane_pairs *pairs) {
    lane_bands bands = {.outer = {0, 0}};
    for (int lane = 0; lane < NF_LANES; lane++) {
        const nf_band own =
            nf_dtw_band(pairs->measure->radius, nf_group_lane(&pairs->x, lane).length,
                        nf_group_lane(&pairs->y, lane).length);
        bands.outer =
            (nf_band){nf_min(bands.outer.low, own.low), nf_max(bands.outer.high, own.high)};
        bands.low[lane] = (nf_real)own.low;
        bands.high[lane] = (nf_real)own.high;
    }
    return bands;
}

/* Replaces the sums of row i - 1 by those of row i, and returns how many they are. */
NF_ALWAYS_INLINE int64_t cross_row(const rule *by, bool bands_differ, const nf_lane_pairs *pairs,
                                   const lane_bands *bands, int64_t channel, int64_t i) {
    const int64_t channels = pairs->measure->channels, first = nf_max(0, i + bands->outer.low);
    const int64_t last = nf_min(pairs->y.longest - 1, i + bands->outer.high);
    const nf_vec *xs = (const nf_vec *)pairs->x.packed + channel;
    const nf_vec *ys = (const nf_vec *)pairs->y.packed + channel;
    const nf_vec x[2] = {xs[i * channels], xs[nf_max(0, i - 1) * channels]};
    const nf_vec infinity = nf_vec_splat(NF_REAL_INFINITY), low = bands->low, high = bands->high;
    nf_vec *sums = pairs->row, before = ys[nf_max(0, first - 1) * channels], left = infinity;
    nf_vec diagonal = first > 0 ? sums[first - 1] : i > 0 ? infinity : nf_vec_splat(0);
    for (int64_t j = first; j <= last; j++) {
        const nf_vec y[2] = {ys[j * channels], before}, up = sums[j];
        left = cell(by, x, y, diagonal, up, left);
        if (bands_differ)
            left = nf_vec_within(nf_vec_splat((nf_real)(j - i)), low, high, left, infinity);
        sums[j] = left;
        diagonal = up;
        before = y[0];
    }
    return nf_max(0, last - first + 1);
}

extern const nf_lane_kernels NF_VARIANT(nf_lane_kernels_for);

NF_ALWAYS_INLINE nf_status measure_pairs(moves_function *moves, nf_lane_pairs *pairs,
                                         void *distances, int64_t stride) {
    const nf_pair_measure *measure = pairs->measure;
    const rule by = rule_of(moves, measure);
    const nf_group *x = &pairs->x, *y = &pairs->y;
    NF_VARIANT(nf_lane_kernels_for).pack(&pairs->x, measure->channels, false);
    NF_VARIANT(nf_lane_kernels_for).pack(&pairs->y, measure->channels, false);
    const lane_bands bands = find_bands(pairs);
    const bool bands_differ =
        measure->radius != NF_NO_RADIUS && (x->shortest < x->longest || y->shortest < y->longest);
    const int count = (int)nf_max(x->count, y->count);
    const double progress_per_row =
        pairs->progress_per_pair * count / (double)(x->longest * measure->channels);
    nf_vec *sums = pairs->row, totals = nf_vec_splat(0);
    for (int64_t channel = 0; channel < measure->channels; channel++) {
        for (int64_t j = 0; j < y->longest; j++) sums[j] = nf_vec_splat(NF_REAL_INFINITY);
        for (int64_t i = 0; i < x->longest; i++) {
            const int64_t cells = bands_differ ? cross_row(&by, true, pairs, &bands, channel, i)
                                               : cross_row(&by, false, pairs, &bands, channel, i);
            for (int lane = 0; i + 1 >= x->shortest && lane < count; lane++)
                if (nf_group_lane(x, lane).length == i + 1)
                    totals[lane] += sums[nf_group_lane(y, lane).length - 1][lane];
            NF_TRY(nf_pace_add(&pairs->pace, cells, progress_per_row));
        }
    }
    store_distances(totals, false, count, distances, stride);
    return NF_OK;
}

/* ---- One pair ---- */

/* Sample `at` of a region's x or y, which starts at `start` in its series. */
static inline nf_real sample_at(const nf_dtw_region *region, const void *samples, int64_t start,
                                int64_t at) {
    return ((const nf_real *)samples)[nf_max(-start, at) * region->measure->channels];
}

/* Up to a vector of rows from `row` on, over the columns where they meet the band. */
NF_ALWAYS_INLINE nf_status sweep_lanes(const rule *by, const nf_strip *strip, int64_t row, int rows,
                                       nf_real corner, nf_pace *pace) {
    enum { STEPS_PER_LEG = 256 };
    const nf_dtw_region region = *strip->region;
    const int64_t first = nf_max(0, row + region.band.low);
    const int64_t columns = nf_min(region.columns, row + rows + region.band.high) - first;
    const int64_t low = region.band.low + row - first, high = region.band.high + row - first;
    const nf_vec infinity = nf_vec_splat(NF_REAL_INFINITY);
    nf_real *left = (nf_real *)region.left + row;
    nf_vec x[2] = {{0}}, y[2], lanes = {0}, latest = infinity, diagonal = infinity;
    for (int lane = 0; lane < NF_LANES; lane++) lanes[lane] = (nf_real)lane;
    for (int lane = 0; lane < rows; lane++) {
        x[0][lane] = sample_at(&region, region.x, region.first_row, row + lane);
        x[1][lane] = sample_at(&region, region.x, region.first_row, row + lane - 1);
        if (first == 0) latest[lane] = left[lane];
        left[lane] = NF_REAL_INFINITY;
    }
    if (columns <= 0) return NF_OK;
    nf_real *top = (nf_real *)region.top + first;
    NF_TRY(nf_await_above(strip, first, pace));
    diagonal[0] = first == 0 ? corner : top[-1];
    y[0] = nf_vec_splat(sample_at(&region, region.y, region.first_column, first - 1));

    const int64_t steps = columns + rows - 1;
    const double progress_per_step =
        strip->progress_per_cell * (double)(rows * nf_min(columns, high - low + 1)) / (double)steps;
    for (int64_t from = 0, to; from < steps; from = to) {
        to = nf_min(steps, from + STEPS_PER_LEG);
        NF_TRY(nf_await_above(strip, first + to, pace));
        for (int64_t t = from; t < to; t++) {
            const int64_t column = nf_min(t, columns - 1);
            const nf_vec up = nf_vec_shift_in(latest, column == t ? top[t] : NF_REAL_INFINITY);
            y[1] = y[0];
            y[0] = nf_vec_shift_in(y[0], sample_at(&region, region.y, 0, first + column));
            nf_vec sums = cell(by, x, y, diagonal, up, latest);
            /* Lanes outside the band become infinite, and those outside the columns wait. */
            if (t > high || t - 2 * (int64_t)(rows - 1) < low)
                sums = nf_vec_within(lanes, nf_vec_splat((nf_real)(t - high) / 2),
                                     nf_vec_splat((nf_real)(t - low) / 2), sums, infinity);
            if (t < rows - 1 || t >= columns)
                sums = nf_vec_within(lanes, nf_vec_splat((nf_real)(t - columns + 1)),
                                     nf_vec_splat((nf_real)t), sums, latest);
            latest = sums;
            diagonal = up;
            if (t >= rows - 1) top[t - rows + 1] = sums[rows - 1];
        }
        if (strip->done)
            atomic_store_explicit(strip->done, first + to - rows + 1, memory_order_release);
        NF_TRY(nf_pace_add(pace, to - from, (double)(to - from) * progress_per_step));
    }
    for (int lane = 0; first + columns == region.columns && lane < rows; lane++)
        left[lane] = latest[lane];
    return NF_OK;
}

NF_ALWAYS_INLINE nf_status sweep(moves_function *moves, const nf_strip *strip, nf_pace *pace) {
    const rule by = rule_of(moves, strip->region->measure);
    nf_real corner = (nf_real)strip->corner;
    for (int64_t row = strip->first_row, end = row + strip->rows; row < end; row += NF_LANES) {
        const int rows = (int)nf_min(NF_LANES, end - row);
        const nf_real next_corner = ((const nf_real *)strip->region->left)[row + rows - 1];
        NF_TRY(sweep_lanes(&by, strip, row, rows, corner, pace));
        corner = next_corner;
    }
    if (strip->done) atomic_store_explicit(strip->done, INT64_MAX, memory_order_release);
    return NF_OK;
}

NF_ALWAYS_INLINE void find_costs(moves_function *moves, const nf_dtw_region *region, int64_t i,
                                 int64_t j, double *to) {
    nf_vec x[2], y[2], costs[NF_MOVES];
    for (int back = 0; back < 2; back++) {
        x[back] = nf_vec_splat(sample_at(region, region->x, region->first_row, i - back));
        y[back] = nf_vec_splat(sample_at(region, region->y, region->first_column, j - back));
    }
    moves(x, y, rule_of(moves, region->measure).parameters, costs);
    for (int move = 0; move < NF_MOVES; move++) to[move] = costs[move][0];
}

NF_ALWAYS_INLINE void fill(moves_function *moves, const nf_dtw_region *region, void *sums) {
    nf_real *row = (nf_real *)sums + 1;
    row[-1] = (nf_real)region->corner;
    memcpy(row, region->top, (size_t)region->columns * sizeof *row);
    for (int64_t i = 0; i < region->rows; i++) {
        const nf_real *above = row;
        const int64_t first = nf_max(0, i + region->band.low);
        const int64_t last = nf_max(-1, nf_min(region->columns - 1, i + region->band.high));
        row += nf_region_pitch(region);
        row[first - 1] = first ? NF_REAL_INFINITY : ((const nf_real *)region->left)[i];
        for (int64_t j = first; j <= last; j++) {
            double costs[NF_MOVES];
            find_costs(moves, region, i, j, costs);
            const nf_real diagonal = above[j - 1] + (nf_real)costs[NF_MOVE_DIAGONAL];
            const nf_real down = above[j] + (nf_real)costs[NF_MOVE_DOWN];
            const nf_real across = row[j - 1] + (nf_real)costs[NF_MOVE_ACROSS];
            const nf_real aside = down < across ? down : across;
            row[j] = diagonal < aside ? diagonal : aside;
        }
        if (last < region->columns - 1) row[last + 1] = NF_REAL_INFINITY;
    }
}

/* The strips need none, but without any they would not be shared among threads. */
static int64_t least_scratch(int64_t channels) {
    (void)channels;
    return sizeof(nf_vec);
}

#define DEFINE_KERNELS(metric, stem, work)                                                         \
    static nf_status stem##_measure(nf_lane_pairs *pairs, void *distances, int64_t stride) {       \
        return measure_pairs(stem##_moves, pairs, distances, stride);                              \
    }                                                                                              \
    static nf_status stem##_sweep(const nf_strip *strip, nf_pace *pace) {                          \
        return sweep(stem##_moves, strip, pace);                                                   \
    }                                                                                              \
    static void stem##_fill(const nf_dtw_region *region, void *sums) {                             \
        fill(stem##_moves, region, sums);                                                          \
    }                                                                                              \
    static void stem##_costs(const nf_dtw_region *region, int64_t i, int64_t j, double *to) {      \
        find_costs(stem##_moves, region, i, j, to);                                                \
    }
#define NAME_KERNELS(metric, stem, work)                                                           \
    [metric] = {{.lanes = NF_LANES, .measure = stem##_measure},                                    \
                {NF_LANES, 1, 1, least_scratch, stem##_sweep, stem##_fill, stem##_costs}},

NF_EACH_RULE(DEFINE_KERNELS)
static const nf_rule_kernels by_metric[] = {NF_EACH_RULE(NAME_KERNELS)};
const nf_rule_table NF_VARIANT(nf_rule_table_for) = {by_metric};
