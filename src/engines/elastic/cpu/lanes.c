/* Template: DTW of a vector of pairs, D[i, j] = cost(x[i], y[j]) + min(diagonal, up, left). Series
 * are packed as (samples, channels, lanes), a pair a lane. One row of sums is kept, and passes of
 * several rows cross it (passes.h). */
#include "engines/elastic/cpu/passes.h"

_Static_assert(NF_DTW_ROWS <= NF_LANE_MARGIN, "a slanting edge must end within the margin");
_Static_assert((int)NF_LANES <= (int)NF_MOST_LANES, "a group must have room for every lane");

static void pack_ragged_ends(const nf_group *group, int64_t channels) {
    nf_vec *packed = group->packed;
    for (int lane = 0; lane < NF_LANES; lane++) {
        const nf_span series = nf_group_lane(group, lane);
        const nf_real *values = series.values;
        int64_t at = group->shortest * channels;
        for (; at < series.length * channels; at++) packed[at][lane] = values[at];
        for (; at < group->longest * channels; at++) packed[at][lane] = packed[at - channels][lane];
    }
}

static void pack(nf_group *group, int64_t channels, bool is_y) {
    if (group->is_packed) return;
    group->is_packed = true;
    nf_vec *packed = group->packed;
    pack_elements(group, 0, group->shortest * channels, packed);
    if (group->shortest < group->longest) pack_ragged_ends(group, channels);
    for (int64_t at = 0; is_y && at < NF_LANE_MARGIN * channels; at++)
        packed[-1 - at] = packed[group->longest * channels + at] = nf_vec_splat(NF_REAL_INFINITY);
}

/* The state of a vector of pairs, between passes. */
typedef struct matrices {
    pass job;
    nf_vec cutoffs, results;
    nf_lane_pairs *pairs;
    flavor kind;
    int tallest;
    nf_band band;  /* holds that of every lane */
    int64_t alive; /* no path within the cutoffs runs left of this column */
    double progress_per_row;
} matrices;

static void find_own_bands(matrices *all) {
    const nf_lane_pairs *pairs = all->pairs;
    nf_band outer = {0, 0}, inner = all->band;
    for (int lane = 0; lane < NF_LANES; lane++) {
        const int64_t n = nf_group_lane(&pairs->x, lane).length;
        const int64_t m = nf_group_lane(&pairs->y, lane).length;
        const int64_t excess = m - n, radius = nf_radius_of(pairs->measure, n, m);
        const nf_band own = {nf_min(0, excess) - radius, nf_max(0, excess) + radius};
        outer = (nf_band){nf_min(outer.low, own.low), nf_max(outer.high, own.high)};
        inner = (nf_band){nf_max(inner.low, own.low), nf_min(inner.high, own.high)};
        all->job.low[lane] = (nf_real)own.low;
        all->job.high[lane] = (nf_real)own.high;
    }
    all->band = outer;
    all->job.shared = inner;
    if (inner.low != outer.low || inner.high != outer.high) all->kind = GENERAL;
}

static void start(matrices *all, nf_lane_pairs *pairs) {
    const nf_pair_measure *measure = pairs->measure;
    nf_group *x = &pairs->x, *y = &pairs->y;
    all->pairs = pairs;
    all->kind = measure->channels > 1 ? GENERAL : measure->penalty > 0 ? PENALIZED : PLAIN;
    all->band = all->job.shared = nf_band_over(nf_radius_of(measure, x->longest, y->longest), x, y);
    all->job.low = nf_vec_splat(-NF_REAL_INFINITY);
    all->job.high = all->results = all->cutoffs = nf_vec_splat(NF_REAL_INFINITY);
    if (measure->radius != NF_NO_RADIUS && (x->shortest < x->longest || y->shortest < y->longest))
        find_own_bands(all);
    all->tallest = (int)nf_min(all->kind == GENERAL ? GENERAL_ROWS : NF_DTW_ROWS,
                               (all->band.high - all->band.low + 1) / 2 + 1);
    while (!has_pass(all->kind, all->tallest, true)) all->tallest--;
    all->alive = 0;
    const bool lone = all->kind != GENERAL && x->count == 1;
    all->job.lone_x = lone ? x->series[0].values : NULL;
    if (!lone) pack(x, measure->channels, false);
    if (!y->is_packed) pack(y, measure->channels, measure->radius != NF_NO_RADIUS);
    all->job.y = y->packed;
    all->job.sums = pairs->row;
    all->job.channels = measure->channels;
    all->job.penalty = (nf_real)measure->penalty;

    const int count = (int)nf_max(x->count, y->count);
    all->progress_per_row = pairs->progress_per_pair * count / (double)x->longest;
    for (int lane = 0; pairs->cutoffs && lane < NF_LANES; lane++)
        all->cutoffs[lane] = (nf_real)pairs->cutoffs[nf_min(lane, count - 1)];
}

static void write_top_border(const nf_lane_pairs *pairs) {
    nf_vec *sums = pairs->row;
    const nf_vec top = nf_vec_splat(pairs->measure->open_ends ? 0 : NF_REAL_INFINITY);
    const int64_t margin = pairs->measure->radius == NF_NO_RADIUS ? 0 : NF_LANE_MARGIN;
    for (int64_t j = -margin, end = pairs->y.longest + margin; j < end; j++) sums[j] = top;
    sums[-1] = nf_vec_splat(0);
}

/* Shapes the pass from row `i` on, and returns its height. */
static int plan_pass(matrices *all, int64_t i, int64_t rows_left) {
    pass *job = &all->job;
    const int64_t last_column = all->pairs->y.longest - 1;
    const int64_t last = nf_min(i + all->band.high, last_column);
    const bool right_slants = last < last_column;
    job->first_row = i;
    job->x = (const nf_vec *)all->pairs->x.packed + i * job->channels;
    job->right_slants = right_slants;
    job->last = last;
    /* Two middling passes hide more latency than a tall one and a low one. */
    int height = (int)nf_min(rows_left, all->tallest);
    if (all->kind == PLAIN && rows_left > height && rows_left < 2 * (int64_t)height)
        height = (int)(rows_left + 1) / 2;
    for (;; height--) {
        const bool left_slants = i + height - 1 + all->band.low > all->alive;
        const int64_t first = left_slants ? i + all->band.low : all->alive;
        if (height > 1 && (!has_pass(all->kind, height, left_slants || right_slants) ||
                           last - first + 1 < least_width(height, left_slants)))
            continue;
        job->left_slants = left_slants;
        job->first = first;
        return height;
    }
}

/* How often a planned pass keeps its shape, and may run without a look at cutoffs or progress. */
static int64_t count_repeats(const matrices *all, int height, int64_t rows_left) {
    enum { WIDE = 1024, ROWS_BETWEEN_REPORTS = 256, ROWS_BETWEEN_TRIMS = 8 };
    const pass *job = &all->job;
    if (height < all->tallest || (job->left_slants && !job->right_slants) ||
        (job->last - job->first) * job->channels > WIDE)
        return 1;
    int64_t rows = all->pairs->cutoffs ? ROWS_BETWEEN_TRIMS : ROWS_BETWEEN_REPORTS;
    if (!job->left_slants) rows = nf_min(rows, all->alive - all->band.low - job->first_row + 1);
    if (job->right_slants) rows = nf_min(rows, all->pairs->y.longest - 1 - job->last);
    if (rows_left > rows) return nf_max(1, (int)rows / height);
    /* Leftover rows share with the last pass. */
    return nf_max(1, (int)rows_left / height - ((int)rows_left % height != 0));
}

/* Drops the leading columns of row `i` that every lane has given up. False if that is all. */
static bool trim(matrices *all, int64_t i) {
    const nf_vec *ahead = all->pairs->ahead;
    nf_vec *sums = all->job.sums;
    const int64_t last = nf_min(i + all->band.high, all->pairs->y.longest - 1);
    for (int64_t j = nf_max(all->alive, i + all->band.low); j <= last; j++) {
        if (!nf_vec_all_above(ahead ? sums[j] + ahead[j] : sums[j], all->cutoffs)) return true;
        sums[j] = nf_vec_splat(NF_REAL_INFINITY);
        all->alive = j + 1;
    }
    return false;
}

/* Takes the results of the lanes whose x has `rows` samples. Returns the next such length. */
static int64_t collect(matrices *all, int64_t rows) {
    const nf_group *x = &all->pairs->x, *y = &all->pairs->y;
    const bool open = all->pairs->measure->open_ends;
    const nf_vec *sums = all->job.sums;
    nf_vec shared = sums[y->shortest - 1];
    for (int64_t j = 0; open && j < y->shortest; j++) shared = nf_vec_min_bits(shared, sums[j]);
    if (x->shortest == x->longest && y->shortest == y->longest) {
        all->results = shared;
        return rows;
    }
    int64_t next = x->longest;
    for (int lane = 0; lane < NF_LANES; lane++) {
        const int64_t n = nf_group_lane(x, lane).length, m = nf_group_lane(y, lane).length;
        if (n > rows) next = nf_min(next, n);
        if (n != rows) continue;
        nf_real result = open ? shared[lane] : sums[m - 1][lane];
        for (int64_t j = y->shortest; open && j < m; j++)
            result = sums[j][lane] < result ? sums[j][lane] : result;
        all->results[lane] = result;
    }
    return next;
}

static nf_status run_passes(matrices *all) {
    nf_lane_pairs *pairs = all->pairs;
    pass *job = &all->job;
    const pass_function *by_height = passes[all->kind][pairs->measure->absolute];
    const int64_t rows = pairs->x.longest;
    write_top_border(pairs);
    for (int64_t i = 0, stop = pairs->x.shortest; i < rows;) {
        const int height = plan_pass(all, i, stop - i);
        job->repeats = count_repeats(all, height, stop - i);
        by_height[height](job);
        const int64_t done = height * job->repeats;
        i += done;
        if (i == stop) stop = collect(all, i);
        NF_TRY(nf_pace_add(&pairs->pace, done * (job->last - job->first + 1) * job->channels,
                           (double)done * all->progress_per_row));
        if (pairs->cutoffs && i < rows && !trim(all, i - 1))
            return nf_pace_add(&pairs->pace, 0, (double)(rows - i) * all->progress_per_row);
    }
    return NF_OK;
}

static nf_status measure_pairs(nf_lane_pairs *pairs, void *distances, int64_t stride) {
    const int count = (int)nf_max(pairs->x.count, pairs->y.count);
    matrices all;
    start(&all, pairs);
    NF_TRY(run_passes(&all));
    store_distances(all.results, pairs->measure->root, count, distances, stride);
    return NF_OK;
}

/* Planning the passes of a small matrix takes a good part of the time that running them does. */
enum { MOST_KEPT_PASSES = 12 };

typedef struct kept_passes {
    pass jobs[MOST_KEPT_PASSES];
    pass_function functions[MOST_KEPT_PASSES];
    int count;
    int64_t work;
} kept_passes;

static bool keep_passes(matrices *all, kept_passes *kept) {
    enum { MOST_WORK = 1 << 18 };
    const int64_t rows = all->pairs->x.longest;
    pass *job = &all->job;
    kept->count = 0;
    kept->work = 0;
    for (int64_t i = 0; i < rows; kept->count++) {
        if (kept->count == MOST_KEPT_PASSES) return false;
        const int height = plan_pass(all, i, rows - i);
        job->repeats = count_repeats(all, height, rows - i);
        kept->jobs[kept->count] = *job;
        kept->functions[kept->count] = passes[all->kind][all->pairs->measure->absolute][height];
        kept->work += height * job->repeats * (job->last - job->first + 1);
        i += height * job->repeats;
    }
    return kept->work < MOST_WORK;
}

static nf_status measure_each(nf_lane_pairs *pairs, int64_t count, void *distances,
                              int64_t x_stride, int64_t lane_stride) {
    const nf_span first = pairs->x.series[0];
    const nf_group *y = &pairs->y;
    matrices all;
    kept_passes kept;
    start(&all, pairs);
    const bool reuse = count > 1 && all.job.lone_x && keep_passes(&all, &kept);
    for (int64_t at = 0; at < count; at++) {
        const nf_real *x = (const nf_real *)first.values + at * first.length * all.job.channels;
        nf_real *to = (nf_real *)distances + at * x_stride;
        __builtin_prefetch(to, 1);
        __builtin_prefetch(to + (y->count - 1) * lane_stride, 1);
        if (!reuse) {
            pairs->x.series[0].values = x;
            pairs->x.is_packed &= at == 0;
            NF_TRY(measure_pairs(pairs, to, lane_stride));
            continue;
        }
        write_top_border(pairs);
        for (int turn = 0; turn < kept.count; turn++) {
            kept.jobs[turn].lone_x = x;
            kept.functions[turn](&kept.jobs[turn]);
        }
        (void)collect(&all, first.length);
        store_distances(all.results, pairs->measure->root, y->count, to, lane_stride);
        NF_TRY(nf_pace_add(&pairs->pace, kept.work, pairs->progress_per_pair * y->count));
    }
    return NF_OK;
}

const nf_lane_kernels NF_VARIANT(nf_lane_kernels_for) = {NF_LANES, pack, measure_pairs,
                                                         measure_each};
